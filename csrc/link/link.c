#include "link/link.h"

#include "link/dispatch.h"
#include "link/layout.h"
#include "loader/describe.h"
#include "loader/thread.h"
#include "loader/trace.h"

static bool run_verifier(Thread *thread, Class *cls, Prechecks *prechecks)
{
    Precheck *precheck = prechecks ? prechecks->take(prechecks, cls) : NULL;
    Trigger outer = trigger_push(thread, "verification of", cls->name);
    bool ok = verify_class(thread, cls, precheck);
    thread->trigger = outer;
    precheck_free(precheck);
    cls->type_checked |= ok;
    if (!ok && thread->error->missed_in && !thread->error->details[DETAIL_LOADER])
        error_note(thread->error, "The verifier needs it to check ~%s", cls->name->text);
    return ok;
}

/* Runs none of the host's code, so no other thread sees a class half prepared. */
static bool prepare(Thread *thread, Class *cls)
{
    if (!prepare_dispatch(thread, cls) || !prepare_fields(thread, cls))
        return false;
    cls->state = STATE_LINKED;
    thread->vm->stats.classes_linked++;
    trace_event(thread, "link", symbol_text(cls->name), cls->loader);
    return true;
}

static bool advance(Thread *thread, Class *cls, ClassState goal, Prechecks *prechecks)
{
    if (cls->state >= goal)
        return true;
    Trigger outer = trigger_push(thread, "supertype of", cls->name);
    bool ok = thread_check_stack(thread) && (!cls->super || advance(thread, cls->super, goal, prechecks));
    for (uint32_t i = 0; ok && i < cls->interface_count; i++)
        ok = advance(thread, cls->interfaces[i], goal, prechecks);
    thread->trigger = outer;
    ok = ok && (!needs_verification(cls) || run_verifier(thread, cls, prechecks));
    /* The verifier gives up the lock when it loads, so another thread may be ahead by now. */
    if (ok && cls->state < STATE_VERIFIED)
        cls->state = STATE_VERIFIED;
    ok = ok && (cls->state >= goal || prepare(thread, cls)) && thread_pace(thread, 0);
    if (!ok)
        error_in_class(thread->error, cls);
    return ok;
}

bool link_class(Thread *thread, Class *cls, Prechecks *prechecks)
{
    return advance(thread, cls, STATE_LINKED, prechecks);
}

bool link_verify_only(Thread *thread, Class *cls)
{
    if (cls->loader->role == ROLE_BOOT && !cls->type_checked && !run_verifier(thread, cls, NULL)) {
        error_in_class(thread->error, cls);
        return false;
    }
    return advance(thread, cls, STATE_VERIFIED, NULL);
}
