/* Dispatch tables, and selection (JVMS 5.4.5 and 5.4.6).
 *
 * Every virtual method that a class declares or inherits, from interfaces too, has a slot in its vtable.
 * A slot is *open* when any later method of the same name and descriptor overrides it; the slot of a
 * package-private method is open only to its runtime package. An itable maps each method of an interface to
 * an open slot, so a subclass shares the itables of all that it inherits. */
#ifndef LINK_DISPATCH_H
#define LINK_DISPATCH_H

#include "model/loader.h"

enum { MAX_VTABLE_LENGTH = 1000000 };

static inline bool is_package_private(const Method *method)
{
    return !(method->def->flags & (ACC_PUBLIC | ACC_PROTECTED));
}

/* Whether a method of `cls` overrides `method` without the help of one that `method` overrides in turn. */
static inline bool overrides_directly(const Class *cls, const Method *method)
{
    return !is_package_private(method) || method->owner->package == cls->package;
}

/* What an interface's method selects in `cls`, given the holder of its slot. */
Method *select_for_interface(Class *cls, Method *holder);

/* Builds both tables, and imposes the loading constraints of JVMS 5.4.2. The supertypes are prepared.
 * Loads nothing. */
bool prepare_dispatch(Thread *thread, Class *cls);

/* What a call of `resolved` runs on an instance of the prepared class `receiver`; NULL when that is no
 * subtype of the method's interface. The result may be abstract, or stand for a conflict. */
Method *select_method(Class *receiver, Method *resolved);

#endif
