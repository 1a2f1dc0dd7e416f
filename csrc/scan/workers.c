#include "scan/workers.h"

#include <sched.h>
#include <signal.h>

enum { PENDING, RUNNING, DONE, TAKEN };

enum {
    RUN = 16,             /* neighbouring jobs that a thread takes together */
    RUN_WEIGHT = 1 << 20, /* but no more than make this much, so that waiting for them is short */
    JOBS_PER_WORKER = 128,
    MAX_WORKERS = 63,
    MAX_WEIGHT_AHEAD = 96 << 20,
    WORKER_STACK = 1 << 20,
};

struct Workers {
    JobFunction *function;
    const void *context;
    unsigned wanted, count;
    pthread_t ids[MAX_WORKERS];
    Tools tools; /* the calling thread's */

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    VECTOR(Job *) jobs;
    size_t next;
    int64_t ahead; /* the weight of jobs handed out, less that of jobs taken */
    bool stopping;

    int64_t taken; /* weight that the calling thread has yet to subtract from `ahead` */
};

static bool claim(Job *job, int state)
{
    int pending = PENDING;
    return atomic_load_explicit(&job->state, memory_order_relaxed) == PENDING &&
           atomic_compare_exchange_strong(&job->state, &pending, state);
}

static bool has_work(const Workers *workers)
{
    return workers->next < workers->jobs.count && workers->ahead < MAX_WEIGHT_AHEAD;
}

/* Does the next run of jobs. Takes the lock held, and releases it. */
static void do_next_run(Workers *workers, Tools *tools)
{
    Job *run[RUN];
    size_t count = 0;
    for (int64_t most = workers->ahead + RUN_WEIGHT;
         count < RUN && workers->ahead < most && has_work(workers);) {
        run[count] = workers->jobs.items[workers->next++];
        workers->ahead += run[count++]->weight;
    }
    pthread_mutex_unlock(&workers->lock);
    /* Claimed all at once, so that the calling thread finds other work and does not race through this run. */
    size_t mine = 0;
    for (size_t i = 0; i < count; i++)
        if (claim(run[i], RUNNING))
            run[mine++] = run[i];
    for (size_t i = 0; i < mine; i++) {
        run[i]->result = workers->function(workers->context, run[i], tools);
        atomic_store_explicit(&run[i]->state, DONE, memory_order_release);
    }
}

static void tools_free(Tools *tools)
{
    workbench_free(&tools->workbench);
    verify_scratch_free(&tools->verify);
    sketcher_free(&tools->sketcher);
}

static void *work(void *argument)
{
    Workers *workers = argument;
    Tools tools = {};
    for (;;) {
        pthread_mutex_lock(&workers->lock);
        while (!workers->stopping && !has_work(workers))
            pthread_cond_wait(&workers->changed, &workers->lock);
        if (workers->stopping)
            break;
        do_next_run(workers, &tools);
    }
    pthread_mutex_unlock(&workers->lock);
    tools_free(&tools);
    return NULL;
}

/* A worker that cannot start is only less help. Signals stay with the host's threads. */
static void start_workers(Workers *workers, size_t jobs)
{
    sigset_t all, before;
    pthread_attr_t attributes;
    if (workers->count >= workers->wanted || workers->count >= jobs / JOBS_PER_WORKER ||
        pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (workers->count < workers->wanted && workers->count < jobs / JOBS_PER_WORKER &&
           pthread_create(&workers->ids[workers->count], &attributes, work, workers) == 0)
        workers->count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

Workers *workers_new(unsigned threads, JobFunction *function, const void *context)
{
    Workers *workers = malloc(sizeof *workers);
    if (!workers)
        return NULL;
    *workers = (Workers){.function = function,
                         .context = context,
                         .wanted = threads > MAX_WORKERS ? MAX_WORKERS : threads - 1};
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->changed, NULL);
    return workers;
}

bool workers_add(Workers *workers, Job *first, size_t count, size_t stride)
{
    pthread_mutex_lock(&workers->lock);
    bool ok = VECTOR_RESERVE(&workers->jobs, workers->jobs.count + count);
    for (size_t i = 0; ok && i < count; i++)
        workers->jobs.items[workers->jobs.count++] = (Job *)((char *)first + i * stride);
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
    start_workers(workers, workers->jobs.count);
    return ok;
}

/* Takes the lock, and lets the workers go further ahead by what the calling thread has taken. */
static void lock_and_report(Workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    bool stalled = !has_work(workers);
    workers->ahead -= workers->taken;
    workers->taken = 0;
    if (stalled && has_work(workers))
        pthread_cond_broadcast(&workers->changed);
}

void *workers_take(Workers *workers, Job *job, bool wanted)
{
    if (atomic_load_explicit(&job->state, memory_order_relaxed) == TAKEN)
        return NULL;
    workers->taken += job->weight;
    if (workers->taken > MAX_WEIGHT_AHEAD / 64) {
        lock_and_report(workers);
        pthread_mutex_unlock(&workers->lock);
    }
    if (claim(job, TAKEN))
        return wanted ? workers->function(workers->context, job, &workers->tools) : NULL;
    while (atomic_load_explicit(&job->state, memory_order_acquire) != DONE) {
        lock_and_report(workers);
        bool idle = !has_work(workers);
        do_next_run(workers, &workers->tools);
        if (idle)
            sched_yield();
    }
    atomic_store_explicit(&job->state, TAKEN, memory_order_relaxed);
    return job->result;
}

void workers_free(Workers *workers, void (*discard)(void *result))
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->count; i++)
        pthread_join(workers->ids[i], NULL);
    for (size_t i = 0; i < workers->next; i++)
        if (workers->jobs.items[i]->state == DONE)
            discard(workers->jobs.items[i]->result);
    tools_free(&workers->tools);
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->lock);
    free((void *)workers->jobs.items);
    free(workers);
}
