/* Core reflection: the objects of java.lang.reflect, and what they stand for.
 * Each function here that takes a Thread is sticky. */
#ifndef RUNTIME_REFLECTION_H
#define RUNTIME_REFLECTION_H

#include "runtime/runtime.h"

/* MemberName.flags, above the member's modifiers. */
enum {
    IS_METHOD = 1 << 16,
    IS_CONSTRUCTOR = 1 << 17,
    IS_FIELD = 1 << 18,
    CALLER_SENSITIVE = 1 << 20,
    TRUSTED_FINAL = 1 << 21,
    HIDDEN_MEMBER = 1 << 22,
    KIND_SHIFT = 24,
    KIND_MASK = 15,
};

/* As Class.getModifiers, which for a nested class gives the flags in InnerClasses. */
int class_modifiers(const Class *cls);

/* A new java.lang.reflect.Method, or Constructor for <init>; a new Field. They load the types involved. */
Object *reflect_method(Thread *thread, Method *method);
Object *reflect_field(Thread *thread, Field *field);

/* What a Method or Constructor, or a Field, stands for. NULL with an exception for any other object. */
Method *reflected_method(Thread *thread, const Object *executable);
Field *reflected_field(Thread *thread, const Object *field);

/* Whether a final field stays so for reflection and method handles: a static, or a record's or hidden
 * class's. */
bool field_is_trusted_final(const Field *field);

/* Whether the VM relies on what the constructors of this very class establish. */
bool needs_constructor(Thread *thread, const Class *cls);

/* Whether one of the JDK's own methods has the annotation of this descriptor. False for anyone else's. */
bool method_has_vm_annotation(const Method *method, Text descriptor);
bool method_is_caller_sensitive(const Method *method);

#endif
