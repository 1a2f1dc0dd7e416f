/* What a loader's classes may cost by inheriting. Each has tables of its interfaces, virtual methods and
 * reference fields, inherited ones too, so a class of fifty bytes could take megabytes and seconds. */
#ifndef LOADER_INHERITANCE_H
#define LOADER_INHERITANCE_H

#include "model/loader.h"

/* Fails with a LimitError, and charges nothing, when the loader of `cls` cannot afford it. */
bool charge_table_bytes(Thread *thread, const Class *cls, uint64_t bytes);

/* The work of preparing one class, in the VM's `steps`. */
typedef struct Effort {
    uint64_t start, charged;
} Effort;

static inline Effort effort_begin(const VM *vm)
{
    return (Effort){vm->steps, vm->steps};
}

/* Charges the steps since the last call. False, with a LimitError, once there have been too many. */
bool charge_effort(Thread *thread, const Class *cls, Effort *effort);

#endif
