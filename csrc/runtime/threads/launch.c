/* The system threads that Java starts, and the JDK's housekeeping, which has them only while it has work. */
#include <signal.h>
#include <unistd.h>

#include "loader/thread.h"
#include "runtime/threads/scheduler.h"

/* As much as a host's code expects to have. Only the pages in use take memory. */
enum { C_STACK_SIZE = 8 << 20 };

typedef struct SystemThread {
    struct SystemThread *next;
    pthread_t id;
    VM *vm;
    Runner *runner;
    atomic_bool finished;
} SystemThread;

static bool launch(Thread *thread, Runner *runner);

/* Drops the thread's error, which the host hears of if Java could not have caught it. True if Java could. */
static bool dismiss_error(Thread *thread)
{
    bool catchable = !thread->error || error_is_catchable(thread->error);
    if (!catchable && !thread->vm->closed)
        scheduler_deliver(runtime_of(thread), thread->error);
    error_clear(&thread->error);
    return catchable;
}

static void run_started(Thread *thread)
{
    Value self = object_value(thread->java->object);
    CALL(thread, "java/lang/Thread.run()V", self);
    Object *uncaught = thread->error ? catch_error(thread) : NULL;
    if (uncaught)
        CALL(thread, "java/lang/Thread.dispatchUncaughtException(Ljava/lang/Throwable;)V", self,
             object_value(uncaught));
    dismiss_error(thread);
    monitors_abandon(thread, 0);
    if (thread_check_open(thread))
        CALL(thread, "java/lang/Thread.exit()V", self);
    dismiss_error(thread);
    /* A joiner tests isAlive and then waits, both under this monitor. */
    if (thread_check_open(thread))
        monitor_enter_slowly(thread, self.o);
    dismiss_error(thread);
    runner_unbind(thread, runner_of(thread));
}

/* The queue of the common cleaner, if there is something in it. */
static Object *cleaner_work(Thread *thread)
{
    const Runner *cleaner = runtime_of(thread)->scheduler->cleaner;
    if (!cleaner)
        return NULL;
    const Field *task = known_field(thread, "java/lang/Thread$FieldHolder.task");
    task = task ? task : known_field(thread, "java/lang/Thread.target");
    Object *owner = field_get(thread, thread_fields(thread, cleaner->java.object), task).o;
    if (!object_is(owner, known_class(thread, "jdk/internal/ref/CleanerImpl")))
        return NULL;
    Object *queue = GET(thread, owner, "jdk/internal/ref/CleanerImpl.queue").o;
    return GET(thread, queue, "java/lang/ref/ReferenceQueue.head").o ? queue : NULL;
}

/* A failure leaves the work for the next collection to notice. */
static void rouse(Thread *thread, Runner *runner)
{
    if (!runner || runner->launched)
        return;
    Error *error = error_take(&thread->error);
    launch(thread, runner);
    error_clear(&thread->error);
    thread->error = error;
}

static void run_reference_handler(Thread *thread)
{
    const Runtime *runtime = runtime_of(thread);
    while (runtime->pending_references && !thread->error)
        CALL(thread, "java/lang/ref/Reference.processPendingReferences()V", NO_VALUE);
    if (dismiss_error(thread) && cleaner_work(thread))
        rouse(thread, runtime->scheduler->cleaner);
}

static void run_cleaner(Thread *thread)
{
    for (Object *queue; (queue = cleaner_work(thread));) {
        Value reference =
            CALL(thread, "java/lang/ref/ReferenceQueue.poll()Ljava/lang/ref/Reference;", object_value(queue));
        if (!object_is(reference.o, known_class(thread, "jdk/internal/ref/PhantomCleanable")))
            return;
        CALL(thread, "jdk/internal/ref/PhantomCleanable.clean()V", reference);
        if (!dismiss_error(thread))
            return;
        thread->java->locals.count = 0;
    }
}

static ThreadStatus idle_status(RunnerKind kind)
{
    return kind == RUNNER_CLEANER     ? STATUS_WAITING_TIMED
           : kind == RUNNER_FINALIZER ? STATUS_WAITING
                                      : STATUS_RUNNABLE;
}

static void run(Thread *thread, Runner *runner)
{
    Runtime *runtime = runtime_of(thread);
    thread->java = &runner->java;
    if (thread_check_open(thread))
        (runner->kind == RUNNER_STARTED   ? run_started
         : runner->kind == RUNNER_CLEANER ? run_cleaner
                                          : run_reference_handler)(thread);
    dismiss_error(thread);
    monitors_abandon(thread, 0);
    thread->java = NULL;
    runner->java.locals.count = 0;
    runner->launched = false;
    runtime->scheduler->launched--;
    if (runner->kind != RUNNER_STARTED) {
        threads_wake(runtime, &runner->launched);
        return;
    }
    runtime->scheduler->keeping_alive -= runner->keeps_alive;
    threads_wake(runtime, &runtime->scheduler->keeping_alive);
    runner_free(runtime, runner);
}

static void *system_thread_main(void *argument)
{
    SystemThread *self = argument;
    Thread thread;
    thread_enter_background(self->vm, &thread);
    run(&thread, self->runner);
    thread_leave(&thread, &thread);
    self->vm->host->thread_end(&thread);
    self->finished = true;
    return NULL;
}

void join_system_threads(Scheduler *scheduler, bool all)
{
    bool forked = scheduler->process != getpid();
    for (SystemThread **link = &scheduler->system_threads, *system; (system = *link);) {
        if (!all && !system->finished) {
            link = &system->next;
            continue;
        }
        if (!forked)
            pthread_join(system->id, NULL);
        *link = system->next;
        free(system);
    }
}

/* Signals are the host's, so the new thread starts with all blocked but those that a fault raises. */
static bool create_system_thread(SystemThread *system)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, C_STACK_SIZE);
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool ok = pthread_create(&system->id, &attributes, system_thread_main, system) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return ok;
}

/* Allocates no object. False, maybe without an error, when there is no room for the thread. */
static bool launch(Thread *thread, Runner *runner)
{
    Scheduler *scheduler = runtime_of(thread)->scheduler;
    /* Once the VM is closed, the list of system threads is scheduler_free's. */
    if (!thread_check_open(thread) || (!runner->java.stack && !stack_create(thread, &runner->java)))
        return false;
    join_system_threads(scheduler, false);
    SystemThread *system = malloc(sizeof *system);
    if (!system)
        return false;
    *system = (SystemThread){.next = scheduler->system_threads, .vm = thread->vm, .runner = runner};
    if (!create_system_thread(system)) {
        free(system);
        return false;
    }
    scheduler->system_threads = system;
    scheduler->launched++;
    runner->launched = true;
    /* The host's thread_begin may need what this thread holds. */
    thread->vm->host->detach(thread);
    return true;
}

static RunnerKind kind_of_thread(Thread *thread, const Object *object)
{
    const Scheduler *scheduler = runtime_of(thread)->scheduler;
    const char *cls = object->cls->loader == thread->vm->boot ? object->cls->name->text : "";
    if (!strcmp(cls, "java/lang/ref/Reference$ReferenceHandler") && !scheduler->reference_handler)
        return RUNNER_REFERENCE_HANDLER;
    if (!strcmp(cls, "java/lang/ref/Finalizer$FinalizerThread"))
        return RUNNER_FINALIZER;
    const Object *name = GET(thread, object, "java/lang/Thread.name").o;
    if (strcmp(cls, "jdk/internal/misc/InnocuousThread") != 0 || !name || scheduler->cleaner)
        return RUNNER_STARTED;
    Characters text = string_characters(runtime_of(thread), name);
    return text.latin1 && text_equal((Text){(const char *)text.latin1, text.length}, TEXT("Common-Cleaner"))
               ? RUNNER_CLEANER
               : RUNNER_STARTED;
}

bool start_thread(Thread *thread, Object *object)
{
    Runtime *runtime = runtime_of(thread);
    Scheduler *scheduler = runtime->scheduler;
    if (runner_of_object(object)) {
        throw_new(thread, "java/lang/IllegalThreadStateException", NULL);
        return false;
    }
    RunnerKind kind = kind_of_thread(thread, object);
    bool daemon = field_get(thread, thread_fields(thread, object), THREAD_FIELD(thread, "daemon")).i;
    Runner *runner = thread->error ? NULL : runner_new(thread, kind);
    if (!runner)
        return false;
    if (kind == RUNNER_STARTED && (scheduler->launched >= MAX_STARTED_THREADS || !launch(thread, runner))) {
        runner_free(runtime, runner);
        if (thread->error && thread->error->kind == ERROR_NO_MEMORY)
            error_clear(&thread->error);
        throw_new(
            thread, "java/lang/OutOfMemoryError",
            "unable to create native thread: possibly out of memory or process/resource limits reached");
        return false;
    }
    runner_bind(thread, runner, object);
    runner_set_status(thread, runner, idle_status(kind));
    runner->keeps_alive = kind == RUNNER_STARTED && !daemon;
    scheduler->keeping_alive += runner->keeps_alive;
    if (kind == RUNNER_REFERENCE_HANDLER)
        scheduler->reference_handler = runner;
    if (kind == RUNNER_CLEANER)
        scheduler->cleaner = runner;
    return !thread->error;
}

void threads_notice_references(Thread *thread)
{
    const Runtime *runtime = runtime_of(thread);
    if (runtime->phase == BOOTED && runtime->pending_references)
        rouse(thread, runtime->scheduler->reference_handler);
}

static bool await_idle(Thread *thread, const Runner *runner)
{
    while (!thread->error && runner && runner != runner_of(thread) && runner->launched)
        thread_sleep_on(thread, &runner->launched, 0);
    return !thread->error;
}

bool threads_collect(Thread *thread, bool thorough)
{
    heap_collect(thread, thorough);
    threads_notice_references(thread);
    return await_idle(thread, runtime_of(thread)->scheduler->reference_handler) && thread_safepoint(thread);
}

bool threads_await_cleaner(Thread *thread)
{
    return await_idle(thread, runtime_of(thread)->scheduler->cleaner);
}

bool threads_are_running(const Runtime *runtime)
{
    return runtime && runtime->scheduler && runtime->scheduler->launched;
}
