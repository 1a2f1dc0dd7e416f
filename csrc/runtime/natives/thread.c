/* Thread, and the ways in which a thread waits. */
#include "loader/thread.h"

#include <sched.h>

#include "base/os.h"
#include "runtime/natives/natives.h"
#include "runtime/off_heap.h"
#include "runtime/threads/scheduler.h"

enum { MILLISECOND = 1000 * 1000 };

/* The time, on os_now's clock, that lies so many units of nanoseconds ahead; at most a century or so. */
static uint64_t after(int64_t count, int64_t unit)
{
    const int64_t longest = INT64_MAX / 2;
    return os_now() + (uint64_t)(count > longest / unit ? longest : count * unit);
}

/* Throws if the thread's interrupt is set, and clears it. */
static bool take_interrupt(Thread *thread, const char *message)
{
    if (!is_interrupted(thread))
        return false;
    SET(thread, thread->java->object, "java/lang/Thread.interrupted", int_value(false));
    throw_new(thread, "java/lang/InterruptedException", message ? "%s" : NULL, message);
    return true;
}

/* An ordinary thread carries each virtual one for all of its life. */
static const Class *virtual_class(Thread *thread)
{
    return known_class(thread, "java/lang/BaseVirtualThread");
}

static Value negative_timeout(Thread *thread)
{
    return throw_new(thread, "java/lang/IllegalArgumentException", "timeout value is negative");
}

NATIVE(current_thread)
{
    return object_value(thread->java->object);
}

NATIVE(yield)
{
    /* A thread that is only just starting is not yet in the queue for the lock. */
    sched_yield();
    if (runtime_of(thread)->phase == BOOTED)
        thread_yield(thread);
    thread_safepoint(thread);
    return NO_VALUE;
}

static Value sleep_for(Thread *thread, int64_t count, int64_t unit)
{
    if (count < 0)
        return negative_timeout(thread);
    uint64_t until = after(count, unit);
    if (!count)
        yield(thread, NULL);
    const char *message = object_is(thread->java->object, virtual_class(thread)) ? NULL : "sleep interrupted";
    runner_set_status(thread, runner_of(thread), STATUS_SLEEPING);
    while (!thread->error && !take_interrupt(thread, message) && os_now() < until)
        thread_sleep_on(thread, runner_of(thread), until);
    runner_set_status(thread, runner_of(thread), STATUS_RUNNABLE);
    return NO_VALUE;
}

NATIVE(sleep_milliseconds)
{
    return sleep_for(thread, args[0].j, MILLISECOND);
}

NATIVE(sleep_nanoseconds)
{
    return sleep_for(thread, args[0].j, 1);
}

NATIVE(start)
{
    start_thread(thread, args[0].o);
    return NO_VALUE;
}

NATIVE(holds_lock)
{
    return args[0].o ? int_value(monitor_is_owner(thread->java, args[0].o)) : throw_null_pointer(thread);
}

static Value give_permit(Thread *thread, const Object *object)
{
    Runner *runner = object && object->cls->role == OBJECT_THREAD ? runner_of_object(object) : NULL;
    if (runner) {
        runner->permit = true;
        threads_wake(runtime_of(thread), runner);
    }
    return NO_VALUE;
}

NATIVE(interrupt)
{
    return give_permit(thread, args[0].o);
}

NATIVE(unpark)
{
    return give_permit(thread, args[1].o);
}

NATIVE(park)
{
    Runner *runner = runner_of(thread);
    bool absolute = args[1].i;
    int64_t time = args[2].j;
    if (absolute && time > 0)
        time -= wall_clock_milliseconds();
    if (!runner->permit && (time > 0 || (!time && !absolute)) && !is_interrupted(thread)) {
        uint64_t until = time ? after(time, absolute ? MILLISECOND : 1) : 0;
        runner_set_status(thread, runner, until ? STATUS_PARKED_TIMED : STATUS_PARKED);
        while (thread_sleep_on(thread, runner, until) && !runner->permit && (!until || os_now() < until))
            continue;
        runner_set_status(thread, runner, STATUS_RUNNABLE);
    }
    runner->permit = false;
    return NO_VALUE;
}

static bool is_listed(const JavaThread *java, const Class *virtual)
{
    return java->object && !object_is(java->object, virtual);
}

NATIVE(all_threads)
{
    const Runtime *runtime = runtime_of(thread);
    const Class *virtual = virtual_class(thread);
    Class *array_class = known_class(thread, "[Ljava/lang/Thread;");
    int32_t count = 0;
    for (const JavaThread *java = runtime->threads; java; java = java->next)
        count += is_listed(java, virtual);
    Object *array = array_new(thread, array_class, count);
    size_t index = 0;
    for (const JavaThread *java = runtime->threads; java && index < (size_t)count; java = java->next)
        if (is_listed(java, virtual))
            array_set(array, index++, java->object);
    return object_value(array);
}

NATIVE(scoped_value_cache)
{
    return object_value(thread->java->scoped_values);
}

NATIVE(set_scoped_value_cache)
{
    thread->java->scoped_values = args[0].o;
    return NO_VALUE;
}

NATIVE(next_id_address)
{
    Scheduler *scheduler = runtime_of(thread)->scheduler;
    if (!scheduler->next_id_address) {
        const Field *first = known_field(thread, "java/lang/Thread.PRIMORDIAL_TID");
        int64_t next = (first ? field_get(thread, NULL, first).j : 1) + 1;
        scheduler->next_id_address = off_heap_allocate(thread, sizeof next);
        int64_t *counter = off_heap_at(thread, scheduler->next_id_address, sizeof next);
        if (counter)
            *counter = next;
    }
    return long_value(scheduler->next_id_address);
}

/* What later JDKs answer themselves. */
NATIVE(unsupported)
{
    return throw_new(thread, "java/lang/UnsupportedOperationException", NULL);
}

NATIVE(object_wait)
{
    int64_t time = args[1].j;
    if (time < 0)
        return negative_timeout(thread);
    if (monitor_check_owner(thread, args[0].o) && !take_interrupt(thread, NULL) &&
        !monitor_wait(thread, args[0].o, time ? after(time, MILLISECOND) : 0))
        take_interrupt(thread, NULL);
    return NO_VALUE;
}

NATIVE(object_notify)
{
    if (monitor_check_owner(thread, args[0].o))
        monitor_notify(thread, args[0].o, false);
    return NO_VALUE;
}

NATIVE(object_notify_all)
{
    if (monitor_check_owner(thread, args[0].o))
        monitor_notify(thread, args[0].o, true);
    return NO_VALUE;
}

const Native thread_natives[] = {
    OF_CLASS("java/lang/Thread"),
    BIND("currentThread()Ljava/lang/Thread;", current_thread),
    BIND("currentCarrierThread()Ljava/lang/Thread;", current_thread),
    BIND("yield()V", yield),
    BIND("yield0()V", yield),
    BIND("sleep(J)V", sleep_milliseconds),
    BIND("sleep0(J)V", sleep_nanoseconds),
    BIND("sleepNanos0(J)V", sleep_nanoseconds),
    BIND("start0()V", start),
    BIND("holdsLock(Ljava/lang/Object;)Z", holds_lock),
    BIND("interrupt0()V", interrupt),
    BIND("getThreads()[Ljava/lang/Thread;", all_threads),
    BIND("getAllThreads()[Ljava/lang/Thread;", all_threads),
    BIND("scopedValueCache()[Ljava/lang/Object;", scoped_value_cache),
    BIND("setScopedValueCache([Ljava/lang/Object;)V", set_scoped_value_cache),
    BIND("getNextThreadIdOffset()J", next_id_address),
    BIND("stop0(Ljava/lang/Object;)V", unsupported),
    BIND("suspend0()V", unsupported),
    BIND("resume0()V", unsupported),
    /* The JDK searches the stack only for bindings that the VM has dropped, and this VM drops none. */
    BIND("findScopedValueBindings()Ljava/lang/Object;", native_zero),
    BIND("ensureMaterializedForStackWalk(Ljava/lang/Object;)V", native_zero),
    BIND("setPriority0(I)V", native_zero),
    BIND("setNativeName(Ljava/lang/String;)V", native_zero),
    BIND("clearInterruptEvent()V", native_zero),

    OF_CLASS("java/lang/Object"),
    BIND("wait(J)V", object_wait),
    BIND("wait0(J)V", object_wait),
    BIND("notify()V", object_notify),
    BIND("notifyAll()V", object_notify_all),

    OF_CLASS("jdk/internal/misc/Unsafe"),
    BIND("park(ZJ)V", park),
    BIND("unpark(Ljava/lang/Object;)V", unpark),

    OF_CLASS("jdk/internal/vm/ContinuationSupport"),
    BIND("isSupported0()Z", native_zero),
    {},
};
