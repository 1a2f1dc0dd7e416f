/* Descriptors whose types are resolved, and the conversions that a lambda may make between such types. */
#ifndef RUNTIME_INVOKE_SHAPE_H
#define RUNTIME_INVOKE_SHAPE_H

#include "runtime/runtime.h"
#include "runtime/writer.h"

/* What a MethodType holds. For a field's descriptor, the type is the result. */
typedef struct Shape {
    Symbol *descriptor;
    Class *result;
    unsigned count, slots;
    Class *parameters[UINT8_MAX + 1]; /* with room for a receiver */
} Shape;

/* Resolves each type as `from` means it, with access checks (JVMS 5.4.3.5). Sticky. */
bool shape_resolve(Thread *thread, Class *from, Symbol *descriptor, Shape *shape);

/* The first character of a type's descriptor; L for any reference. */
static inline char class_kind(const Class *type)
{
    return (char)(type->primitive ? type->primitive : 'L');
}

/* Whether widening, boxing or unboxing leads from one type to the other, or with `may_cast` a cast and these.
 */
bool type_adapts(Thread *thread, const Class *from, const Class *to, bool may_cast);
/* Converts the value on top of the stack, for types that have passed that test. */
void emit_conversion(Writer *writer, const Class *from, const Class *to);

#endif
