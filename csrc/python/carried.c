/* The Python objects that the core holds. */
#include "python/running.h"

void carried_drop(Foreign *foreign)
{
    Carried *carried = (Carried *)foreign;
    carried->next_dropped = atomic_load(&carried->owner->dropped);
    while (!atomic_compare_exchange_weak(&carried->owner->dropped, &carried->next_dropped, carried)) {
    }
}

Carried *carry(VmObject *owner, PyObject *object)
{
    Carried *carried = malloc(sizeof *carried);
    if (!carried)
        return NULL;
    *carried = (Carried){.handle.foreign = {carried_drop},
                         .object = Py_NewRef(object),
                         .owner = owner,
                         .next = owner->carried,
                         .link = &owner->carried};
    if (carried->next)
        carried->next->link = &carried->next;
    owner->carried = carried;
    return carried;
}

void vm_release_dropped(VmObject *owner)
{
    if (!atomic_load_explicit(&owner->dropped, memory_order_relaxed))
        return;
    for (Carried *carried = atomic_exchange(&owner->dropped, NULL), *next; carried; carried = next) {
        next = carried->next_dropped;
        *carried->link = carried->next;
        if (carried->next)
            carried->next->link = carried->link;
        Py_DECREF(carried->object);
        free(carried);
    }
}

int vm_traverse_carried(const VmObject *owner, visitproc visit, void *arg)
{
    for (const Carried *carried = owner->carried; carried; carried = carried->next)
        Py_VISIT(carried->object);
    return 0;
}
