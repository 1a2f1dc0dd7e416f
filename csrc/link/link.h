/* Verification and preparation (JVMS 5.4.1 and 5.4.2), each after that of the class's supertypes. Neither
 * failure is remembered: the next attempt starts again, as on HotSpot. */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include "model/loader.h"
#include "verify/verify.h"

/* Type checks that other threads have made ahead of time. */
typedef struct Prechecks {
    /* The class's precheck, for the caller to free; NULL when there is none. */
    Precheck *(*take)(struct Prechecks *prechecks, const Class *cls);
} Prechecks;

/* `prechecks` may be NULL. */
bool link_class(Thread *thread, Class *cls, Prechecks *prechecks);
/* Verifies without preparing. Unlike linking, it does not take a class of the boot loader on trust. */
bool link_verify_only(Thread *thread, Class *cls);

/* Whether linking runs the verifier on it. */
static inline bool needs_verification(const Class *cls)
{
    return cls->state < STATE_VERIFIED && cls->loader->role != ROLE_BOOT && !cls->loader->reflective;
}

#endif
