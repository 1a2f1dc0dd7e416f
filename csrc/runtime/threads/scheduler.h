/* What the parts of the threads module share. The VM's lock guards all of it. */
#ifndef RUNTIME_THREADS_SCHEDULER_H
#define RUNTIME_THREADS_SCHEDULER_H

#include <sys/types.h>

#include "runtime/java.h"
#include "runtime/monitor.h"
#include "runtime/threads.h"

enum {
    MAX_STARTED_THREADS = 2000,
    LOCK_IDS = 1 << (32 - LOCK_OWNER_SHIFT),
};

/* Values of Thread.threadStatus, whose bits are those of JVM TI's thread states. */
typedef enum ThreadStatus {
    STATUS_TERMINATED = 0x002,
    STATUS_RUNNABLE = 0x005,
    STATUS_SLEEPING = 0x0E1,
    STATUS_WAITING = 0x191,
    STATUS_WAITING_TIMED = 0x1A1,
    STATUS_PARKED = 0x291,
    STATUS_PARKED_TIMED = 0x2A1,
    STATUS_BLOCKED = 0x401,
} ThreadStatus;

/* Those from RUNNER_REFERENCE_HANDLER on have a system thread only while they have work. */
typedef enum RunnerKind {
    RUNNER_HOST,
    RUNNER_STARTED,
    RUNNER_REFERENCE_HANDLER,
    RUNNER_CLEANER,
    RUNNER_FINALIZER,
} RunnerKind;

/* Every JavaThread is one. It sleeps on its own address. */
typedef struct Runner {
    JavaThread java;
    RunnerKind kind;
    int64_t system_id; /* a host thread's os_thread_id */
    pthread_t id;      /* and what it is still known by after a fork */
    unsigned scopes;   /* that it has open */
    Error *delivered;  /* what ended another thread, and is to end this one's call */
    bool launched;     /* Java has started a system thread for it */
    bool keeps_alive;  /* threads_await_all waits for it */
    bool permit;       /* for park */
} Runner;

typedef struct Scheduler {
    Runner *recent; /* the host thread that last entered a scope */
    Runner *reference_handler, *cleaner;
    struct SystemThread *system_threads; /* not yet joined */
    struct Entrant *entrants;            /* at monitors, in order of arrival */
    unsigned launched, keeping_alive;    /* how many Runners are */
    pid_t process;
    Handle *main_group;
    int64_t next_id_address; /* of the counter from which Thread takes its ids */
    uint64_t lock_ids[LOCK_IDS / 64];
} Scheduler;

static inline Runner *runner_of(const Thread *thread)
{
    return (Runner *)thread->java;
}

/* Of a java.lang.Thread; NULL unless it is alive. */
static inline Runner *runner_of_object(const Object *object)
{
    return *object_link(object);
}

/* Adds to `runtime->threads` one that has no stack and no Thread object yet. NULL with an error. */
Runner *runner_new(Thread *thread, RunnerKind kind);
void runner_free(Runtime *runtime, Runner *runner);
/* Makes `object` its Thread, and alive. */
void runner_bind(Thread *thread, Runner *runner, Object *object);
/* Makes its Thread terminated, and tells those that join it. */
void runner_unbind(Thread *thread, Runner *runner);
void runner_set_status(Thread *thread, const Runner *runner, ThreadStatus status);
/* Has an error that cannot be caught end the host's calls. */
void scheduler_deliver(Runtime *runtime, Error *error);

/* What Thread.start0 does. */
bool start_thread(Thread *thread, Object *object);
/* Joins the system threads that have finished, or waits for `all`. */
void join_system_threads(Scheduler *scheduler, bool all);

/* Object.wait, until a time as for thread_sleep_on. True if a notification ended it, and not that time, an
 * interrupt or an error. */
bool monitor_wait(Thread *thread, Object *object, uint64_t until);
/* The caller need not own the monitor. */
void monitor_notify(Thread *thread, Object *object, bool all);
/* The object whose monitor it is blocked on or waits on, or NULL. */
Object *monitor_awaited(const Scheduler *scheduler, const Runner *runner);
/* False with an IllegalMonitorStateException. */
bool monitor_check_owner(Thread *thread, const Object *object);

static inline bool monitor_is_owner(const JavaThread *java, const Object *object)
{
    return (object->lock & ~(uint32_t)(LOCK_CONTENDED | LOCK_COUNT)) == java->lock_id;
}

static inline bool is_interrupted(Thread *thread)
{
    return GET(thread, thread->java->object, "java/lang/Thread.interrupted").i;
}

/* A field of Thread, which later JDKs keep in a holder. */
#define THREAD_FIELD(thread, name)                                   \
    (known_field(thread, "java/lang/Thread.holder")                  \
         ? known_field(thread, "java/lang/Thread$FieldHolder." name) \
         : known_field(thread, "java/lang/Thread." name))

/* The object that has the THREAD_FIELDs; NULL early in a Thread's constructor. */
static inline Object *thread_fields(Thread *thread, Object *object)
{
    const Field *holder = known_field(thread, "java/lang/Thread.holder");
    return holder ? field_get(thread, object, holder).o : object;
}

#endif
