/* The attributes that only reflection reads. The parser leaves some of their contents unchecked, as HotSpot
 * does, so everything here checks its indexes. Each function that takes a Thread is sticky. */
#ifndef RUNTIME_REFLECT_METADATA_H
#define RUNTIME_REFLECT_METADATA_H

#include "classfile/attributes.h"
#include "runtime/java.h"
#include "runtime/reflection.h"

#define ILLEGAL_ARGUMENT "java/lang/IllegalArgumentException"

/* The word in the names of a type's accessors, and its descriptor. */
#define PRIMITIVE_TYPES(X) \
    X(Boolean, "Z")        \
    X(Byte, "B") X(Char, "C") X(Short, "S") X(Int, "I") X(Long, "J") X(Float, "F") X(Double, "D")

/* The contents of the attribute in the table at `offset`; `at` is NULL when there is none. */
Cursor attribute_contents(const Class *cls, uint32_t offset, Text name);
/* The same for an attribute that means nothing before Java 5. */
Cursor java_5_attribute(const Class *cls, uint32_t offset, Text name);
Cursor record_attribute(const Class *cls);

/* A byte[] of an attribute that holds annotations, and the String of a Signature; or NULL. */
Object *annotation_bytes(Thread *thread, const Class *cls, uint32_t offset, Text name);
Object *generic_signature(Thread *thread, const Class *cls, uint32_t offset);

#define ANNOTATIONS TEXT("RuntimeVisibleAnnotations")
#define TYPE_ANNOTATIONS TEXT("RuntimeVisibleTypeAnnotations")

/* A row of InnerClasses (JVMS 4.7.6): pool indexes, then flags. */
typedef struct InnerClass {
    uint32_t inner, outer, name, flags;
} InnerClass;

/* Its rows, for inner_class_next. */
Cursor inner_classes(const Class *cls);
bool inner_class_next(Cursor *rows, InnerClass *row);
/* Whether the pool entry is a class that has the name of `named`. */
bool pool_names_class(const Class *cls, uint32_t index, const Class *named);

/* These give NULL, without an error, for an entry of another kind. The string is interned. */
Class *pool_class(Thread *thread, Class *cls, uint32_t index);
Object *pool_string(Thread *thread, const Class *cls, uint32_t index);

/* A Class[] of nulls, and one of these classes. */
Object *class_array_new(Thread *thread, size_t length);
Object *class_array_from(Thread *thread, Class *const *classes, size_t count);

#endif
