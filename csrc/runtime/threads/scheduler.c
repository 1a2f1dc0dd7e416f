/* The records of threads, the host's scopes, and safepoints. */
#include "runtime/threads/scheduler.h"

#include <unistd.h>

#include "base/os.h"
#include "loader/thread.h"
#include "runtime/boot.h"

enum { NORMAL_PRIORITY = 5 };

static bool check_running(Thread *thread)
{
    Runner *runner = runner_of(thread);
    if (!runner || runtime_of(thread)->phase == BOOTING)
        return true;
    if (runner->delivered) {
        error_clear(&thread->error);
        thread->error = error_take(&runner->delivered);
        return false;
    }
    return !runner->java.deadline || os_now() < runner->java.deadline ||
           fail(&thread->error, ERROR_TIMEOUT, "the call took longer than the VM's timeout of %llu ms",
                (unsigned long long)(runtime_of(thread)->options.timeout / 1000000));
}

bool thread_safepoint(Thread *thread)
{
    if (runtime_of(thread)->phase == BOOTING)
        return true;
    thread->vm->host->detach(thread);
    thread_share(thread);
    return thread_poll(thread);
}

bool thread_sleep_on(Thread *thread, const void *key, uint64_t until)
{
    uint64_t deadline = thread->java->deadline;
    return thread_wait(thread, key, deadline && (!until || deadline < until) ? deadline : until);
}

void threads_wake(Runtime *runtime, const void *key)
{
    thread_wake(runtime->vm, key);
}

void scheduler_deliver(Runtime *runtime, Error *error)
{
    for (JavaThread *java = runtime->threads; java; java = java->next) {
        Runner *runner = (Runner *)java;
        if (runner->kind == RUNNER_HOST && runner->scopes && !runner->delivered)
            runner->delivered = error_retain(error);
    }
    thread_wake(runtime->vm, NULL);
}

static uint32_t take_lock_id(Scheduler *scheduler)
{
    for (uint32_t i = 0; i < COUNT_OF(scheduler->lock_ids); i++) {
        if (~scheduler->lock_ids[i]) {
            uint32_t bit = (uint32_t)__builtin_ctzll(~scheduler->lock_ids[i]);
            scheduler->lock_ids[i] |= UINT64_C(1) << bit;
            return (i * 64 + bit) << LOCK_OWNER_SHIFT;
        }
    }
    return 0;
}

Runner *runner_new(Thread *thread, RunnerKind kind)
{
    Runtime *runtime = runtime_of(thread);
    Runner *runner = calloc(1, sizeof *runner);
    if (!runner) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    runner->kind = kind;
    runner->java.lock_id = take_lock_id(runtime->scheduler);
    if (!runner->java.lock_id) {
        free(runner);
        fail(&thread->error, ERROR_LIMIT, "more than %d threads use this VM", LOCK_IDS - 1);
        return NULL;
    }
    JavaThread **link = &runtime->threads;
    while (*link)
        link = &(*link)->next;
    *link = &runner->java;
    return runner;
}

void runner_free(Runtime *runtime, Runner *runner)
{
    Scheduler *scheduler = runtime->scheduler;
    JavaThread **link = &runtime->threads;
    while (*link != &runner->java)
        link = &(*link)->next;
    *link = runner->java.next;
    if (scheduler->recent == runner)
        scheduler->recent = NULL;
    if (runner->java.object)
        *object_link(runner->java.object) = NULL;
    uint32_t id = runner->java.lock_id >> LOCK_OWNER_SHIFT;
    scheduler->lock_ids[id / 64] &= ~(UINT64_C(1) << id % 64);
    stack_free(&runner->java);
    error_clear(&runner->delivered);
    free(runner);
}

void runner_set_status(Thread *thread, const Runner *runner, ThreadStatus status)
{
    Error *error = error_take(&thread->error);
    field_set(thread_fields(thread, runner->java.object), THREAD_FIELD(thread, "threadStatus"),
              int_value((int32_t)status));
    if (error) {
        error_clear(&thread->error);
        thread->error = error;
    }
}

void runner_bind(Thread *thread, Runner *runner, Object *object)
{
    runner->java.object = object;
    *object_link(object) = runner;
    SET(thread, object, "java/lang/Thread.eetop", long_value(1));
    runner_set_status(thread, runner, STATUS_RUNNABLE);
}

void runner_unbind(Thread *thread, Runner *runner)
{
    Object *object = runner->java.object;
    if (!object)
        return;
    runner_set_status(thread, runner, STATUS_TERMINATED);
    SET(thread, object, "java/lang/Thread.eetop", long_value(0));
    *object_link(object) = NULL;
    runner->java.object = runner->java.scoped_values = NULL;
    monitor_notify(thread, object, true);
}

/* Gives the calling host thread a Thread object, which is current while its own constructor runs. */
static bool create_thread_object(Thread *thread, Object *group, const char *name)
{
    Class *cls = known_class(thread, "java/lang/Thread");
    Object *object = initialize_class(thread, cls) ? object_new(thread, cls) : NULL;
    if (!object)
        return false;
    runner_bind(thread, runner_of(thread), object);
    SET(thread, object, "java/lang/Thread.priority", int_value(NORMAL_PRIORITY));
    Method *constructor =
        name ? known_method(thread, "java/lang/Thread.<init>(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")
             : known_method(thread, "java/lang/Thread.<init>(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");
    Object *string = name ? string_new(thread, (Text){name, strlen(name)}) : NULL;
    call_exact(thread, constructor,
               (Value[]){object_value(object), object_value(group), object_value(string)});
    runner_set_status(thread, runner_of(thread), STATUS_RUNNABLE);
    return !thread->error;
}

bool threads_create_main(Thread *thread)
{
    Object *system = NEW(thread, "java/lang/ThreadGroup.<init>()V", NO_VALUE);
    Value parent = object_value(system), name = object_value(string_new(thread, TEXT("main")));
    Method *newer =
        known_method(thread, "java/lang/ThreadGroup.<init>(Ljava/lang/ThreadGroup;Ljava/lang/String;IZ)V");
    Object *group =
        newer
            ? call_constructor(thread, newer,
                               (Value[]){parent, name,
                                         GET(thread, system, "java/lang/ThreadGroup.maxPriority"),
                                         int_value(false)})
            : NEW(thread,
                  "java/lang/ThreadGroup.<init>(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V",
                  NO_VALUE, parent, name);
    if (thread->error)
        return false;
    runtime_of(thread)->scheduler->main_group = handle_new(thread, group);
    return create_thread_object(thread, group, "main");
}

/* Calls a method of ThreadGroup that exists only in a JDK whose groups list their threads. */
static void tell_group(Thread *thread, Object *object, Method *method)
{
    Object *group = GET(thread, object, "java/lang/Thread.group").o;
    if (method && group)
        call_exact(thread, method, (Value[]){object_value(group), object_value(object)});
}

static void leave_group(Thread *thread, Object *object)
{
    tell_group(thread, object,
               known_method(thread, "java/lang/ThreadGroup.threadTerminated(Ljava/lang/Thread;)V"));
}

static bool attach(Thread *thread, const char *name)
{
    const Handle *group = runtime_of(thread)->scheduler->main_group;
    if (create_thread_object(thread, group ? group->object : NULL, name))
        SET(thread, thread->java->object, "java/lang/Thread.contextClassLoader",
            object_value(loader_object(thread, thread->vm->app)));
    tell_group(thread, thread->java->object,
               known_method(thread, "java/lang/ThreadGroup.add(Ljava/lang/Thread;)V"));
    if (!thread->error)
        return true;
    Error *error = error_take(&thread->error);
    runner_unbind(thread, runner_of(thread));
    error_clear(&thread->error);
    thread->error = error;
    return false;
}

/* The host does not say when one of its threads ends, so each newcomer looks. */
static bool retire_ended_hosts(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    for (JavaThread *java = runtime->threads; java && !thread->error;) {
        Runner *runner = (Runner *)java;
        if (runner->kind != RUNNER_HOST || runner->scopes || os_thread_exists(runner->system_id)) {
            java = java->next;
            continue;
        }
        Object *object = java->object ? keep_local(thread, java->object) : NULL;
        runner_unbind(thread, runner);
        runner_free(runtime, runner);
        leave_group(thread, object);
        java = runtime->threads;
    }
    return !thread->error;
}

bool threads_await_all(Thread *thread)
{
    Scheduler *scheduler = runtime_of(thread)->scheduler;
    if (scheduler->keeping_alive && runner_of(thread)->kind == RUNNER_HOST) {
        Object *object = keep_local(thread, thread->java->object);
        runner_unbind(thread, runner_of(thread));
        if (attach(thread, "DestroyJavaVM"))
            leave_group(thread, object);
    }
    while (!thread->error && scheduler->keeping_alive > runner_of(thread)->keeps_alive)
        thread_sleep_on(thread, &scheduler->keeping_alive, 0);
    return !thread->error;
}

static Scheduler *need_scheduler(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (runtime->scheduler)
        return runtime->scheduler;
    if (!(runtime->scheduler = calloc(1, sizeof(Scheduler)))) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    runtime->scheduler->lock_ids[0] = 1;
    runtime->scheduler->process = getpid();
    thread->vm->turns.check = check_running;
    return runtime->scheduler;
}

/* In the child of a fork, the thread that forked has a new id, and the others are gone. */
static void notice_fork(const Runtime *runtime)
{
    Scheduler *scheduler = runtime->scheduler;
    if (scheduler->process == getpid())
        return;
    join_system_threads(scheduler, true);
    scheduler->process = getpid();
    for (JavaThread *java = runtime->threads; java; java = java->next) {
        Runner *runner = (Runner *)java;
        if (runner->kind == RUNNER_HOST && pthread_equal(runner->id, pthread_self()))
            runner->system_id = os_thread_id();
    }
}

static Runner *host_with_id(const Runtime *runtime, int64_t id)
{
    JavaThread *java = runtime->threads;
    while (java && ((Runner *)java)->system_id != id)
        java = java->next;
    return (Runner *)java;
}

static Runner *find_host(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (!need_scheduler(thread))
        return NULL;
    int64_t id = os_thread_id();
    Runner *runner = host_with_id(runtime, id);
    if (!runner) {
        notice_fork(runtime);
        runner = host_with_id(runtime, id);
    }
    if (!runner && (runner = runner_new(thread, RUNNER_HOST))) {
        runner->system_id = id;
        runner->id = thread->id;
        if (!stack_create(thread, &runner->java)) {
            runner_free(runtime, runner);
            return NULL;
        }
    }
    return runtime->scheduler->recent = runner;
}

static void start_clock(const Runtime *runtime, JavaThread *java)
{
    if (runtime->options.timeout && !java->deadline)
        java->deadline = os_now() + runtime->options.timeout;
}

/* What the entry to a scope seldom needs. */
static bool prepare_scope(Thread *thread, const Scope *scope)
{
    Runtime *runtime = runtime_of(thread);
    JavaThread *java = thread->java;
    bool ok = runtime->phase == BOOTED || runtime->phase == BOOTING || runtime_boot(thread);
    if (ok && runtime->phase == BOOTED) {
        start_clock(runtime, java);
        ok = java->object || (attach(thread, NULL) && retire_ended_hosts(thread));
        ok = ok && (!runtime->shutting_down || runtime_mend_shutdown(thread));
        /* Without this, a host that polls with short calls would wait for ever. */
        if (ok)
            thread_share(thread);
        ok = ok && thread_check_open(thread) && check_running(thread);
    }
    java->locals.count = scope->locals;
    if (!ok)
        scope_leave(thread, scope);
    return ok;
}

bool scope_enter(Thread *thread, Scope *scope)
{
    VM *vm = thread->vm;
    const Runtime *runtime = vm->runtime;
    Runner *runner = runner_of(thread);
    scope->outer = thread->java;
    if (!runner) {
        runner = runtime->scheduler ? runtime->scheduler->recent : NULL;
        if (!(runner && runner->system_id == os_thread_id()) && !(runner = find_host(thread)))
            return false;
        thread->java = &runner->java;
    }
    scope->locals = runner->java.locals.count;
    scope->deadline = runner->java.deadline;
    runner->scopes++;
    vm->turns.open++;
    if (runtime->phase != BOOTED || !runner->java.object || runner->delivered || vm->turns.held_back ||
        runtime->shutting_down)
        return prepare_scope(thread, scope);
    start_clock(runtime, &runner->java);
    return true;
}

void scope_leave(Thread *thread, const Scope *scope)
{
    Runner *runner = runner_of(thread);
    runner->java.locals.count = scope->locals;
    runner->java.deadline = scope->deadline;
    runner->scopes--;
    thread->vm->turns.open--;
    thread->java = scope->outer;
}

void scheduler_free(Runtime *runtime)
{
    Scheduler *scheduler = runtime->scheduler;
    VM *vm = runtime->vm;
    if (!scheduler)
        return;
    pthread_mutex_lock(&vm->lock);
    vm->closed = true;
    thread_wake(vm, NULL);
    pthread_mutex_unlock(&vm->lock);
    join_system_threads(scheduler, true);
    while (runtime->threads)
        runner_free(runtime, (Runner *)runtime->threads);
    handle_release(scheduler->main_group);
    vm->turns.check = NULL;
    free(scheduler);
    runtime->scheduler = NULL;
}
