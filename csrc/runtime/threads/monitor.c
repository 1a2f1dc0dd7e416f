/* A monitor that is let go wakes the first thread that is blocked on it, and others may take it before that
 * one runs. A thread that has lost it so is handed it the next time: none starves, and no convoy forms. */
#include "base/os.h"
#include "runtime/threads/scheduler.h"

/* A thread that is blocked on a monitor, or in its wait set. It lives on that thread's C stack. */
typedef struct Entrant {
    struct Entrant *next;
    Object *object;
    Runner *runner;
    bool blocked, woken, starving;
} Entrant;

static void add_entrant(Scheduler *scheduler, Entrant *entrant)
{
    Entrant **link = &scheduler->entrants;
    while (*link)
        link = &(*link)->next;
    *link = entrant;
}

static void remove_entrant(Scheduler *scheduler, const Entrant *entrant)
{
    Entrant **link = &scheduler->entrants;
    while (*link != entrant)
        link = &(*link)->next;
    *link = entrant->next;
}

static Entrant *first_blocked(const Scheduler *scheduler, const Object *object)
{
    Entrant *entrant = scheduler->entrants;
    while (entrant && !(entrant->object == object && entrant->blocked))
        entrant = entrant->next;
    return entrant;
}

Object *monitor_awaited(const Scheduler *scheduler, const Runner *runner)
{
    const Entrant *entrant = scheduler->entrants;
    while (entrant && entrant->runner != runner)
        entrant = entrant->next;
    return entrant ? entrant->object : NULL;
}

/* Makes the monitor free, or the next thread's. */
static void pass_on(Runtime *runtime, Object *object)
{
    Entrant *next = first_blocked(runtime->scheduler, object);
    object->lock = next && next->starving ? next->runner->java.lock_id | LOCK_CONTENDED : 0;
    if (next) {
        next->woken = true;
        threads_wake(runtime, next->runner);
    }
}

static void release(Runtime *runtime, Object *object)
{
    if (object->lock & LOCK_CONTENDED)
        pass_on(runtime, object);
    else
        object->lock = 0;
}

static bool is_available(const JavaThread *java, const Object *object)
{
    return !object->lock || monitor_is_owner(java, object);
}

/* Waits for the monitor, unless there is an error, and takes `entrant` off the list. Then enters `count`
 * times if the monitor is available, even after an error. */
static bool acquire(Thread *thread, Entrant *entrant, uint32_t count)
{
    Scheduler *scheduler = runtime_of(thread)->scheduler;
    Object *object = entrant->object;
    entrant->blocked = true;
    while (!thread->error && !is_available(thread->java, object)) {
        object->lock |= LOCK_CONTENDED;
        entrant->starving = entrant->woken;
        runner_set_status(thread, entrant->runner, STATUS_BLOCKED);
        thread_sleep_on(thread, entrant->runner, 0);
    }
    remove_entrant(scheduler, entrant);
    uint32_t contended = first_blocked(scheduler, object) ? LOCK_CONTENDED : 0;
    bool available = is_available(thread->java, object);
    object->lock = (available ? thread->java->lock_id | count : object->lock) | contended;
    runner_set_status(thread, entrant->runner, STATUS_RUNNABLE);
    return available;
}

bool monitor_enter_slowly(Thread *thread, Object *object)
{
    JavaThread *java = thread->java;
    if (thread->error)
        return false;
    /* Code that leaves what it enters has a register for each, so its stack ends first. */
    if (java->held.count >= runtime_of(thread)->options.max_stack / sizeof(Value))
        return fail(&thread->error, ERROR_STACK_OVERFLOW, "the thread holds %zu monitors", java->held.count);
    if (!VECTOR_PUSH(&java->held, object))
        return fail_no_memory(&thread->error);
    if (!object->lock) {
        object->lock = java->lock_id + 1;
    } else if (!monitor_is_owner(java, object)) {
        Entrant entrant = {.object = object, .runner = runner_of(thread)};
        add_entrant(runtime_of(thread)->scheduler, &entrant);
        if (acquire(thread, &entrant, 1) && thread->error)
            release(runtime_of(thread), object);
    } else if ((object->lock & LOCK_COUNT) == LOCK_COUNT) {
        fail(&thread->error, ERROR_STACK_OVERFLOW, "a monitor was entered %d times over", LOCK_COUNT);
    } else {
        object->lock++;
    }
    if (thread->error)
        java->held.count--;
    return !thread->error;
}

/* An entry of `held` is not owned if a wait was cancelled while another thread had the monitor. */
static void leave(Thread *thread, Object *object)
{
    if (monitor_is_owner(thread->java, object) && !(--object->lock & LOCK_COUNT))
        release(runtime_of(thread), object);
}

static bool not_owner(Thread *thread)
{
    throw_new(thread, "java/lang/IllegalMonitorStateException", "current thread is not owner");
    return false;
}

bool monitor_check_owner(Thread *thread, const Object *object)
{
    return monitor_is_owner(thread->java, object) || not_owner(thread);
}

bool monitor_exit_slowly(Thread *thread, Object *object)
{
    JavaThread *java = thread->java;
    size_t after = java->held.count;
    while (after && java->held.items[after - 1] != object)
        after--;
    spend_fuel(java, (java->held.count - after) * sizeof(Value));
    if (!after)
        return not_owner(thread);
    for (; after < java->held.count; after++)
        java->held.items[after - 1] = java->held.items[after];
    java->held.count--;
    leave(thread, object);
    return true;
}

void monitors_abandon(Thread *thread, size_t count)
{
    JavaThread *java = thread->java;
    while (java->held.count > count)
        leave(thread, java->held.items[--java->held.count]);
}

bool monitor_wait(Thread *thread, Object *object, uint64_t until)
{
    Entrant entrant = {.object = object, .runner = runner_of(thread)};
    uint32_t count = object->lock & LOCK_COUNT;
    add_entrant(runtime_of(thread)->scheduler, &entrant);
    release(runtime_of(thread), object);
    runner_set_status(thread, entrant.runner, until ? STATUS_WAITING_TIMED : STATUS_WAITING);
    while (!entrant.blocked && !is_interrupted(thread) && (!until || os_now() < until) &&
           thread_sleep_on(thread, entrant.runner, until))
        continue;
    bool notified = entrant.blocked;
    acquire(thread, &entrant, count);
    return notified;
}

void monitor_notify(Thread *thread, Object *object, bool all)
{
    Runtime *runtime = runtime_of(thread);
    for (Entrant *entrant = runtime->scheduler->entrants; entrant; entrant = entrant->next) {
        if (entrant->object != object || entrant->blocked)
            continue;
        entrant->blocked = true;
        runner_set_status(thread, entrant->runner, STATUS_BLOCKED);
        if (object->lock)
            object->lock |= LOCK_CONTENDED;
        else
            threads_wake(runtime, entrant->runner);
        if (!all)
            return;
    }
}
