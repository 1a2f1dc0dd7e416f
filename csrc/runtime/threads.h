/* Java's threads. Each is a system thread, and one at a time holds the VM's lock. This module also
 * implements scope_enter and scope_leave. */
#ifndef RUNTIME_THREADS_H
#define RUNTIME_THREADS_H

#include "runtime/runtime.h"

/* About how many calls and loop iterations lie between two safepoints. */
enum { FULL_FUEL = 20000 };

/* Called when a thread's fuel runs out, after it has been refilled. Lets the host and other threads in now
 * and then. False, with an error that cannot be caught, when the code must stop. Does nothing during boot. */
bool thread_safepoint(Thread *thread);

/* For a long loop in C: spends fuel as one of Java's does, and has the safepoint when that runs out. Sticky.
 */
static inline bool thread_step(Thread *thread)
{
    if (thread->error || --thread->java->fuel >= 0)
        return !thread->error;
    thread->java->fuel = FULL_FUEL;
    return thread_safepoint(thread);
}

/* Gives up the lock until threads_wake is called with `key`, or `until` on os_now's clock if that is not 0,
 * or for no reason. False as thread_safepoint is. */
bool thread_sleep_on(Thread *thread, const void *key, uint64_t until);
void threads_wake(Runtime *runtime, const void *key);

/* For the boot: makes the thread groups and the main Thread object. Initializes what that needs. */
bool threads_create_main(Thread *thread);
/* For the collector, which has added to `pending_references`. Runs no Java code and allocates no object. */
void threads_notice_references(Thread *thread);
/* As heap_collect, and then waits until the references that this cleared are enqueued. */
bool threads_collect(Thread *thread, bool thorough);
/* Waits until the JDK's common cleaner has nothing to do. */
bool threads_await_cleaner(Thread *thread);
/* As a launcher does after `main`: waits until every thread that Java started and that is no daemon has
 * ended. Those threads see the caller's Thread object end. */
bool threads_await_all(Thread *thread);
/* Whether Java has system threads of its own, which the child of a fork would lack. */
bool threads_are_running(const Runtime *runtime);

/* The interpreter's part of a JavaThread that is otherwise zero. */
bool stack_create(Thread *thread, JavaThread *java);
void stack_free(JavaThread *java);

#endif
