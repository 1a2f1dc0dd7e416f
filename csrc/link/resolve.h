/* Resolution of symbolic references (JVMS 5.4.3), with the checks that each instruction adds when it is
 * linked (JVMS 6.5). Each takes the index of a pool entry of the right kind. They load classes, and neither
 * link nor initialize any. */
#ifndef LINK_RESOLVE_H
#define LINK_RESOLVE_H

#include "classfile/opcodes.h"
#include "model/loader.h"

Class *resolve_class(Thread *thread, Class *from, uint32_t index);
/* The class that `name` means to `from`, which must be allowed to use it. Remembers nothing. */
Class *resolve_class_name(Thread *thread, Class *from, Symbol *name);
/* `user` is the method that holds the instruction. */
Field *resolve_field(Thread *thread, Class *from, uint32_t index, Opcode opcode, const Method *user);
/* Finds the field and imposes its loading constraints; link/handle.h checks access to it and its use. */
Field *resolve_field_of_handle(Thread *thread, Class *from, Class *named, MemberRef ref);
Method *resolve_method(Thread *thread, Class *from, uint32_t index, Opcode opcode);
/* Resolves each class that a field or method descriptor names. */
bool resolve_descriptor(Thread *thread, Class *from, Symbol *descriptor);

/* JVMS 2.9.3. */
bool method_is_polymorphic(const VM *vm, const Method *method);

/* What a pool entry has resolved to: 0, a pointer, or that of an Error plus RESOLUTION_FAILED. */
enum { RESOLUTION_FAILED = 1 };

static inline uintptr_t resolution_of(const Class *cls, uint32_t index)
{
    return cls->resolutions ? cls->resolutions[index] : 0;
}

/* The target of a resolution that is not 0, or NULL with the error that it remembers. */
void *resolution_recall(Thread *thread, uintptr_t resolution);
/* Records `target`, or if that is NULL the thread's LinkageError, unless another thread has settled the
 * entry first. Returns what the entry now stands for, as resolution_recall does. */
void *resolution_settle(Thread *thread, Class *cls, uint32_t index, void *target);

#endif
