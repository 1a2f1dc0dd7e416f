/* Loading and linking everything that a loader has. The outcome is that of a serial loop, whatever the
 * number of threads: loadClass on each name in class-path and entry order, then link in the same order. */
#ifndef SCAN_LOAD_ALL_H
#define SCAN_LOAD_ALL_H

#include "model/loader.h"
#include "source/source.h"

/* How far the work is, for the host to read when it is polled. */
typedef struct Progress {
    const char *phase;
    size_t done, total;
} Progress;

typedef struct Outcome {
    Text request;
    Entry entry;  /* the loader's own first copy */
    Class *cls;   /* if it loaded */
    Error *error; /* if it failed to load or to link */
} Outcome;

/* Zero but for its first two fields to begin with. */
typedef struct Survey {
    unsigned threads;
    Progress *progress;
    VECTOR(Outcome) outcomes;
    size_t error_bytes;
    Arena arena;
} Survey;

/* Both are false only when the work must end: a verdict on a class goes into its outcome. */
bool survey_load(Thread *thread, Loader *loader, Survey *survey);
bool survey_link(Thread *thread, Survey *survey);
void survey_free(Survey *survey);

/* Whether a source's file holds a class that loadClass could be asked for. */
bool is_class_file(Text name);
/* The request for the class in such a file: its name without the suffix, in modified UTF-8. Its `data` is
 * NULL when memory runs out. */
Text class_file_request(Arena *arena, Text file);

#endif
