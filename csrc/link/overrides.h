/* The loading constraints that preparation imposes (JVMS 5.4.2). */
#ifndef LINK_OVERRIDES_H
#define LINK_OVERRIDES_H

#include "loader/inheritance.h"

/* `vtable` is the one that `cls` is about to get; its itable is set already. Loads nothing. */
bool constrain_overrides(Thread *thread, Class *cls, Method *const *vtable, Effort *effort);

#endif
