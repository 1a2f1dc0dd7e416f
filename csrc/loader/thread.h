/* The VM's lock, and the claims that outlast it.
 *
 * One thread works in a VM at a time. It gives the lock up around every call into the host and every wait,
 * so no pointer into a growable table survives a call that can load a class.
 *
 * Threads that find the lock taken get it in the order in which they came. A background thread gets it only
 * while `turns.open` is not zero, or for a call that the host makes on that thread, or once the VM is closed.
 */
#ifndef LOADER_THREAD_H
#define LOADER_THREAD_H

#include "model/vm.h"

/* Takes the lock and returns the calling system thread's Thread: the one that an outer call made, or else
 * `fresh`, which must then live until the matching thread_leave. */
Thread *thread_enter(VM *vm, Thread *fresh);
/* The same for a system thread that the VM has just started. Calls the host's thread_begin. */
void thread_enter_background(VM *vm, Thread *fresh);
void thread_leave(Thread *thread, const Thread *fresh);

void thread_lock(Thread *thread);
void thread_unlock(Thread *thread);
/* Lets each thread that wants the lock have a turn. The second does so only once a time slice is used up. */
void thread_yield(Thread *thread);
void thread_share(Thread *thread);
/* Gives up the lock until thread_wake is called with `key`, or `until` on os_now's clock if that is not 0, or
 * for no reason. Ends with a thread_poll. */
bool thread_wait(Thread *thread, const void *key, uint64_t until);
/* A NULL key wakes every thread. */
void thread_wake(VM *vm, const void *key);
/* False, with an error, once the VM is closed. Due after anything that gave the lock up. */
bool thread_check_open(Thread *thread);
/* For long work: now and then lets the host and other threads in. False when the work must end. */
bool thread_poll(Thread *thread);
/* For work that is nearly always short: adds to the VM's `steps`, each a few nanoseconds, and polls only when
 * many have gone by. */
static inline bool thread_pace(Thread *thread, uint64_t steps)
{
    constexpr uint64_t STEPS_BETWEEN_POLLS = 1 << 22;
    VM *vm = thread->vm;
    vm->steps += steps;
    if (LIKELY(vm->steps - vm->paced_steps < STEPS_BETWEEN_POLLS))
        return true;
    vm->paced_steps = vm->steps;
    return thread_poll(thread);
}

/* False when the C stack is nearly used up: with a StackOverflowError if Java code is running, else a
 * LimitError. Due before each recursion that input drives. */
bool thread_check_stack(Thread *thread);

/* A system thread's exclusive, re-entrant right to load one name through one loader. */
typedef struct Claim {
    struct Claim *next;
    const Loader *loader;
    Text name;
    pthread_t owner;
    bool owns_rest; /* all later claims in the list are known to have its owner */
    bool waited;    /* other threads ran before it was taken */
} Claim;

/* Waits for other threads' claims to the name, unless that would deadlock. `claim` and `name` must live
 * until claim_release. False when the wait was interrupted. */
bool claim_acquire(Thread *thread, Claim *claim, const Loader *loader, Text name);
void claim_release(VM *vm, Claim *claim);

/* Why loading happens, for traces: the reason, as in "superclass of", and the class that it is about. */
static inline Trigger trigger_push(Thread *thread, const char *reason, const Symbol *name)
{
    Trigger outer = thread->trigger;
    thread->trigger = (Trigger){reason, name};
    return outer;
}

#endif
