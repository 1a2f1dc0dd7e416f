/* Records of what a VM does. An event owns its text, so a trace keeps no class or loader alive. */
#ifndef LOADER_TRACE_H
#define LOADER_TRACE_H

#include "model/loader.h"

typedef struct Event {
    const char *kind;    /* "delegate", "define", "link"... */
    Text name;           /* in internal form */
    const char *loader;  /* its name */
    const char *trigger; /* "superclass of a.B"; NULL for a direct request */
    uint64_t time;       /* nanoseconds since the trace began */
} Event;

typedef struct Trace {
    VECTOR(Event) events;
    Arena text;
    uint64_t start;
    bool incomplete; /* memory ran out for an event */
} Trace;

/* NULL when memory runs out. */
Trace *trace_start(VM *vm);
/* Forgets the events so far. */
void trace_clear(Trace *trace);
/* Frees the trace too. */
void trace_stop(VM *vm, Trace *trace);
void traces_free(VM *vm);

void trace_record(const Thread *thread, const char *kind, Text name, const Loader *loader);

static inline void trace_event(const Thread *thread, const char *kind, Text name, const Loader *loader)
{
    if (UNLIKELY(thread->vm->traces.count))
        trace_record(thread, kind, name, loader);
}

#endif
