/* Where a hierarchy has default methods, HotSpot gives each class and interface a public method of its own
 * for every interface method that it inherits without a single implementation. That stub throws when it is
 * called. We make none, but answer as if they were there: a stub resolves without error, and it is its
 * class's loader that loading constraints bind. */
#ifndef LINK_STUB_H
#define LINK_STUB_H

#include "model/class.h"

bool class_has_stub(Class *cls, const Symbol *name, const Symbol *descriptor);

/* JDK 8 considers a stub where a class's own interfaces bring the method, and again in each subclass, until a
 * private method hides the stub. It also does so below a static method. */
bool jdk8_considers_stub(Class *cls, const Symbol *name, const Symbol *descriptor);

/* The first instance method like `def` in `cls` and its superclasses, even a private one. NULL if there is
 * none, or if `cls` has a stub. */
Method *first_instance_method(Class *cls, const MethodDef *def);

/* Whether `method`, from the vtable of `cls`, stands for a stub. */
static inline bool is_stub_in(const Class *cls, const Method *method)
{
    return cls->has_defaults && class_is_interface(method->owner) &&
           (method->conflict || (method->def->flags & ACC_ABSTRACT));
}

#endif
