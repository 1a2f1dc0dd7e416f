#include "loader/thread.h"

#include "base/os.h"
#include "loader/misses.h"

enum {
    POLL_INTERVAL = 20 * 1000 * 1000, /* nanoseconds, as are the next two */
    TIME_SLICE = 2 * 1000 * 1000,
    LONGEST_ROUND = 20 * TIME_SLICE, /* slices shrink so that a long queue takes about this long */
    STACK_ASSUMED = 16 * 1024,       /* may be used before asking how large the stack is */
    STACK_RESERVE = 96 * 1024,       /* left for the deepest leaf, and for the host */
};

/* A thread without the lock: asleep on a key, or in the queue, where only the first contends for the mutex.
 * Waking moves it from one to the other, so its place does not depend on when the system next runs it. */
typedef struct Waiter {
    struct Waiter *next;
    const void *key; /* NULL once it is in the queue */
    pthread_cond_t first;
} Waiter;

static Waiter **sleepers_of(Turns *turns, const void *key)
{
    return &turns->sleepers[hash_pointer(key) % COUNT_OF(turns->sleepers)];
}

static void enqueue(Turns *turns, Waiter *waiter)
{
    waiter->key = NULL;
    waiter->next = NULL;
    *(turns->first ? &turns->last->next : &turns->first) = waiter;
    turns->last = waiter;
    turns->waiting++;
    if (turns->first == waiter)
        pthread_cond_signal(&waiter->first);
}

/* Queues the sleepers of one list that have `key`, or all of them, those that have slept longest first. */
static void wake_list(Turns *turns, Waiter **link, const void *key)
{
    Waiter *woken = NULL;
    for (Waiter *waiter; (waiter = *link);) {
        if (key && waiter->key != key) {
            link = &waiter->next;
            continue;
        }
        *link = waiter->next;
        waiter->next = woken;
        woken = waiter;
    }
    for (Waiter *next; woken; woken = next) {
        next = woken->next;
        enqueue(turns, woken);
    }
}

void thread_wake(VM *vm, const void *key)
{
    Turns *turns = &vm->turns;
    pthread_mutex_lock(&turns->lock);
    if (key)
        wake_list(turns, sleepers_of(turns, key), key);
    for (size_t i = 0; !key && i < COUNT_OF(turns->sleepers); i++)
        wake_list(turns, &turns->sleepers[i], NULL);
    pthread_mutex_unlock(&turns->lock);
}

static void release_held_back(VM *vm)
{
    if (vm->turns.held_back && vm->turns.open) {
        vm->turns.held_back = 0;
        thread_wake(vm, &vm->turns.open);
    }
}

static void sleep_until_queued(Turns *turns, Waiter *waiter, uint64_t until)
{
    Waiter **link = sleepers_of(turns, waiter->key);
    waiter->next = *link;
    *link = waiter;
    while (waiter->key && os_wait(&waiter->first, &turns->lock, until))
        continue;
    if (!waiter->key)
        return;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
    enqueue(turns, waiter);
}

/* Gives up the lock if it is `held`, sleeps if there is a `key`, and gets the lock by way of the queue. */
static void take_turn(Thread *thread, bool held, const void *key, uint64_t until)
{
    VM *vm = thread->vm;
    Turns *turns = &vm->turns;
    Waiter waiter = {.key = key};
    os_condition_init(&waiter.first);
    vm->host->detach(thread);
    if (held)
        release_held_back(vm);
    pthread_mutex_lock(&turns->lock);
    if (held)
        pthread_mutex_unlock(&vm->lock);
    if (key)
        sleep_until_queued(turns, &waiter, until);
    else
        enqueue(turns, &waiter);
    while (turns->first != &waiter)
        os_wait(&waiter.first, &turns->lock, 0);
    pthread_mutex_unlock(&turns->lock);

    pthread_mutex_lock(&vm->lock);
    pthread_mutex_lock(&turns->lock);
    turns->first = waiter.next;
    turns->waiting--;
    if (turns->first)
        pthread_cond_signal(&turns->first->first);
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_destroy(&waiter.first);
    turns->began = os_now();
}

/* Whether no call of the host waits for what this thread is doing. */
static bool is_unattended(const Thread *thread)
{
    return thread->background && !thread->nested;
}

/* Due whenever a thread has got the lock. */
static void hold_back(Thread *thread)
{
    VM *vm = thread->vm;
    while (is_unattended(thread) && !vm->turns.open && !vm->closed) {
        vm->turns.held_back++;
        take_turn(thread, true, &vm->turns.open, 0);
    }
}

void thread_lock(Thread *thread)
{
    if (pthread_mutex_trylock(&thread->vm->lock) != 0)
        take_turn(thread, false, NULL, 0);
    hold_back(thread);
}

void thread_unlock(Thread *thread)
{
    release_held_back(thread->vm);
    pthread_mutex_unlock(&thread->vm->lock);
}

void thread_yield(Thread *thread)
{
    const Turns *turns = &thread->vm->turns;
    if (turns->waiting || (turns->held_back && turns->open)) {
        take_turn(thread, true, NULL, 0);
        hold_back(thread);
    }
}

void thread_share(Thread *thread)
{
    const Turns *turns = &thread->vm->turns;
    uint64_t others = turns->waiting + turns->held_back, used = others ? os_now() - turns->began : 0;
    if (used >= TIME_SLICE || used * others >= LONGEST_ROUND)
        thread_yield(thread);
}

bool thread_wait(Thread *thread, const void *key, uint64_t until)
{
    if (!is_unattended(thread)) {
        uint64_t poll = os_now() + POLL_INTERVAL;
        thread->next_poll = thread->next_poll ? thread->next_poll : poll;
        until = until && until < poll ? until : poll;
    }
    if (!thread->vm->closed) {
        take_turn(thread, true, key, until);
        hold_back(thread);
    }
    return thread_poll(thread);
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
    if (thread) {
        thread->nested++;
        misses_forget(thread);
        return thread;
    }
    fresh->next = vm->threads;
    vm->threads = fresh;
    return fresh;
}

void thread_enter_background(VM *vm, Thread *fresh)
{
    *fresh = (Thread){.vm = vm, .id = pthread_self(), .background = true};
    fresh->stack_start = (uintptr_t)__builtin_frame_address(0);
    vm->host->thread_begin(fresh);
    thread_lock(fresh);
    fresh->next = vm->threads;
    vm->threads = fresh;
}

void thread_leave(Thread *thread, const Thread *fresh)
{
    if (thread == fresh) {
        Thread **link = &thread->vm->threads;
        while (*link != thread)
            link = &(*link)->next;
        *link = thread->next;
        table_free(&thread->too_deep);
    } else {
        thread->nested--;
    }
    misses_forget(thread);
    thread_unlock(thread);
}

bool thread_check_open(Thread *thread)
{
    return !thread->vm->closed || fail(&thread->error, ERROR_CLOSED, "the VM is closed");
}

static bool poll_host(Thread *thread)
{
    uint64_t now = os_now();
    if (!thread->next_poll)
        thread->next_poll = now + POLL_INTERVAL;
    if (now < thread->next_poll)
        return true;
    thread_unlock(thread);
    bool ok = thread->vm->host->poll(thread);
    /* Mutexes are not fair: but for the queue, a thread that waits could wait for all of a long call. */
    take_turn(thread, false, NULL, 0);
    thread->next_poll = os_now() + POLL_INTERVAL;
    return ok;
}

bool thread_poll(Thread *thread)
{
    const Turns *turns = &thread->vm->turns;
    return (is_unattended(thread) || poll_host(thread)) && thread_check_open(thread) &&
           (!turns->check || turns->check(thread));
}

bool thread_check_stack(Thread *thread)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (thread->stack_start < here + STACK_ASSUMED)
        return true;
    if (!thread->stack_end)
        thread->stack_end = os_stack_end();
    if (here > thread->stack_end + (thread->throwing ? STACK_RESERVE / 2 : STACK_RESERVE))
        return true;
    thread->upsets++;
    if (thread->java)
        return fail(&thread->error, ERROR_STACK_OVERFLOW, "%s", "");
    return fail(&thread->error, ERROR_LIMIT, "class loading is nested too deeply for this thread's stack");
}

static bool has_all_from(const Claim *claim, pthread_t owner)
{
    return !claim || (claim->owns_rest && pthread_equal(claim->owner, owner));
}

/* A deep hierarchy makes thousands of claims, all of one thread. */
static const Claim *find_rival(const VM *vm, const Claim *wanted)
{
    for (const Claim *claim = vm->claims; !has_all_from(claim, wanted->owner); claim = claim->next)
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
    /* The claim may be a background thread's, which must then be let run. */
    VM *vm = thread->vm;
    unsigned opens = !is_unattended(thread);
    vm->turns.open += opens;
    bool ok = thread_wait(thread, (const void *)&vm->claims, 0);
    vm->turns.open -= opens;
    return ok;
}

bool claim_acquire(Thread *thread, Claim *claim, const Loader *loader, Text name)
{
    VM *vm = thread->vm;
    *claim = (Claim){.loader = loader, .name = name, .owner = thread->id};
    const Claim *rival;
    while ((rival = find_rival(vm, claim)) && !would_deadlock(thread, rival)) {
        thread->awaiting = claim;
        claim->waited = true;
        bool ok = await_change(thread);
        thread->awaiting = NULL;
        if (!ok)
            return false;
    }
    /* A claim taken past a rival goes behind it, so that the rival's owner still counts as the holder. */
    Claim **link = rival ? &((Claim *)rival)->next : &vm->claims;
    for (Claim *other = rival ? vm->claims : NULL; other; other = other->next)
        other->owns_rest = false;
    claim->owns_rest = has_all_from(*link, claim->owner);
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
        thread_wake(vm, (const void *)&vm->claims);
}
