/* Loading constraints (JVMS 5.3.4): sets of loaders that must mean the same class by a name. */
#ifndef LOADER_CONSTRAINTS_H
#define LOADER_CONSTRAINTS_H

#include "model/loader.h"

/* Constrains `a` and `b` to agree on every class that `descriptor` names. Where they already disagree it
 * stops, and sets `conflict` to that class or array type; else to NULL. Loads nothing; false when memory runs
 * out. */
bool constrain_descriptor(Thread *thread, Symbol *descriptor, Loader *a, Loader *b, const Symbol **conflict);

/* Ends a message about such a conflict with the places of the two classes, and fails with it. */
bool fail_constraint(Thread *thread, Buffer *message, const Class *a, const Class *b, const Symbol *conflict);

/* Fails if `loader` has recorded another class of that name, or a constraint demands one. */
bool check_recordable(Thread *thread, const Loader *loader, const Class *cls);
/* Makes `loader` an initiating loader of a class that has passed that check. False when memory runs out,
 * which it cannot once `loader->recorded` has room. */
bool record_class(Loader *loader, Class *cls);

/* Forgets the loaders that are not `alive`, and their classes. */
void constraints_forget_unloading(VM *vm);
void constraints_free(VM *vm);

#endif
