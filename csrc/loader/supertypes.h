/* The part of deriving a class (JVMS 5.3.5) that needs its supertypes: loading them, and the rules on who
 * may extend what. */
#ifndef LOADER_SUPERTYPES_H
#define LOADER_SUPERTYPES_H

#include "model/loader.h"

/* Fails with a ClassCircularityError if this thread is loading the supertypes of that very class. */
bool check_not_circular(Thread *thread, const Loader *loader, const Symbol *name);

/* The innermost class whose supertypes this thread is loading, or NULL; and whether any has that name. */
const Class *class_awaiting_supertype(const Thread *thread);
bool is_awaiting_supertype(const Thread *thread, Text name);

/* `draft` is a class under construction, with its name, def, loader, package and flags, and room for its
 * direct interfaces. These fill in its interfaces and its superclass. */
bool load_interfaces(Thread *thread, Class *draft);
bool load_superclass(Thread *thread, Class *draft);
/* Final, sealed and inaccessible supertypes, and overrides of final methods. Loads nothing. */
bool check_supertypes(Thread *thread, Class *draft);

/* Fills in `depth`, `height` and `all_interfaces`. The last is the superclass's own array when that is
 * complete, and otherwise the caller's to free. */
bool gather_supertypes(Thread *thread, Class *draft);

#endif
