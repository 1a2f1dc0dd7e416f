#include "loader/thread.h"

#include <sched.h>
#include <time.h>

#include "base/os.h"

enum {
    POLL_INTERVAL = 20 * 1000 * 1000, /* nanoseconds */
    STACK_ASSUMED = 16 * 1024,        /* may be used before asking how large the stack is */
    STACK_RESERVE = 64 * 1024,        /* left for the deepest leaf, and for the host */
};

void thread_lock(Thread *thread)
{
    VM *vm = thread->vm;
    if (pthread_mutex_trylock(&vm->lock) == 0)
        return;
    vm->host->detach(thread);
    atomic_fetch_add(&vm->waiting, 1);
    pthread_mutex_lock(&vm->lock);
    atomic_fetch_sub(&vm->waiting, 1);
}

void thread_unlock(Thread *thread)
{
    pthread_mutex_unlock(&thread->vm->lock);
}

static Thread *find_thread(const VM *vm, pthread_t id)
{
    Thread *thread = vm->threads;
    while (thread && !pthread_equal(thread->id, id))
        thread = thread->next;
    return thread;
}

Thread *thread_enter(VM *vm, Thread *fresh)
{
    *fresh = (Thread){.vm = vm, .id = pthread_self(), .stack_start = (uintptr_t)__builtin_frame_address(0)};
    thread_lock(fresh);
    Thread *thread = find_thread(vm, fresh->id);
    if (thread)
        return thread;
    fresh->next = vm->threads;
    vm->threads = fresh;
    return fresh;
}

void thread_leave(Thread *thread, const Thread *fresh)
{
    if (thread == fresh) {
        Thread **link = &thread->vm->threads;
        while (*link != thread)
            link = &(*link)->next;
        *link = thread->next;
    }
    thread_unlock(thread);
}

bool thread_check_open(Thread *thread)
{
    return !thread->vm->closed || fail(&thread->error, ERROR_CLOSED, "the VM is closed");
}

bool thread_poll(Thread *thread)
{
    VM *vm = thread->vm;
    uint64_t now = os_now();
    if (!thread->next_poll)
        thread->next_poll = now + POLL_INTERVAL;
    if (now < thread->next_poll)
        return thread_check_open(thread);
    thread_unlock(thread);
    bool ok = vm->host->poll(thread);
    vm->host->detach(thread);
    /* Mutexes are not fair: without this, a thread that waits could wait for all of a long call. */
    for (int i = 0; i < 1000 && vm->waiting; i++)
        sched_yield();
    thread_lock(thread);
    thread->next_poll = os_now() + POLL_INTERVAL;
    return ok && thread_check_open(thread);
}

bool thread_check_stack(Thread *thread)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (thread->stack_start < here + STACK_ASSUMED)
        return true;
    if (!thread->stack_end)
        thread->stack_end = os_stack_end();
    return here > thread->stack_end + STACK_RESERVE ||
           fail(&thread->error, ERROR_LIMIT, "class loading is nested too deeply for this thread's stack");
}

static const Claim *find_rival(const VM *vm, const Claim *wanted)
{
    for (const Claim *claim = vm->claims; claim; claim = claim->next)
        if (claim->loader == wanted->loader && text_equal(claim->name, wanted->name))
            return pthread_equal(claim->owner, wanted->owner) ? NULL : claim;
    return NULL;
}

/* Whether the owner of `rival` waits, through any number of threads, for this one. No cycle that leaves
 * this thread out can exist, since the thread that would have closed it did not wait. */
static bool would_deadlock(const Thread *thread, const Claim *rival)
{
    while (rival && !pthread_equal(rival->owner, thread->id)) {
        const Thread *owner = find_thread(thread->vm, rival->owner);
        rival = owner && owner->awaiting ? find_rival(thread->vm, owner->awaiting) : NULL;
    }
    return rival;
}

static bool await_change(Thread *thread)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + POLL_INTERVAL) / 1000000000;
    until.tv_nsec = (until.tv_nsec + POLL_INTERVAL) % 1000000000;
    thread->vm->host->detach(thread);
    pthread_cond_timedwait(&thread->vm->changed, &thread->vm->lock, &until);
    thread->awaiting = NULL;
    return thread_poll(thread);
}

bool claim_acquire(Thread *thread, Claim *claim, const Loader *loader, Text name)
{
    VM *vm = thread->vm;
    *claim = (Claim){NULL, loader, name, thread->id, false};
    const Claim *rival;
    while ((rival = find_rival(vm, claim)) && !would_deadlock(thread, rival)) {
        thread->awaiting = claim;
        claim->waited = true;
        if (!await_change(thread))
            return false;
    }
    /* A claim taken past a rival goes behind it, so that the rival's owner still counts as the holder. */
    Claim **link = rival ? &((Claim *)rival)->next : &vm->claims;
    claim->next = *link;
    *link = claim;
    return true;
}

void claim_release(VM *vm, Claim *claim)
{
    Claim **link = &vm->claims;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    if (vm->threads && vm->threads->next)
        pthread_cond_broadcast(&vm->changed);
}
