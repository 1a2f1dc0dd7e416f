/* Threads that work ahead of the calling one, on jobs that need no lock.
 *
 * Jobs are started in the order they were added. The calling thread asks for each result when it needs it,
 * and does the job itself if no worker has begun it, so results never depend on the number of threads. */
#ifndef SCAN_WORKERS_H
#define SCAN_WORKERS_H

#include "loader/machine.h"
#include "scan/sketch.h"
#include "verify/verify.h"

typedef struct Job {
    _Atomic int state;
    uint32_t weight; /* about the bytes that its result takes; 0 when that is negligible */
    void *result;
} Job;

/* One thread's scratch space. */
typedef struct Tools {
    Workbench workbench;
    VerifyScratch verify;
    Sketcher sketcher;
} Tools;

typedef void *JobFunction(const void *context, Job *job, Tools *tools);
typedef struct Workers Workers;

/* Up to `threads` - 1 workers start, as there are jobs for them. NULL when memory runs out. */
Workers *workers_new(unsigned threads, JobFunction *function, const void *context);
/* The jobs are `count` records of `stride` bytes that each begin with a zeroed Job but for its weight, and
 * outlive the workers. False when memory runs out. */
bool workers_add(Workers *workers, Job *first, size_t count, size_t stride);
/* The job's result, which the caller now owns; NULL if it was taken before. With `wanted` false, a job that
 * has not begun never will, and gives NULL. */
void *workers_take(Workers *workers, Job *job, bool wanted);
/* Ends the workers, and gives every result that was not taken to `discard`. */
void workers_free(Workers *workers, void (*discard)(void *result));

#endif
