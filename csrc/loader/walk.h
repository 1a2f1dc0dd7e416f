/* The delegation walk that a request would take, worked out without loading anything. */
#ifndef LOADER_WALK_H
#define LOADER_WALK_H

#include "model/loader.h"

typedef struct Step {
    const Loader *loader;
    /* "cached" or "found", which end the walk; "delegated"; "missed"; or "overridden", where the host's code
     * could answer otherwise and the walk goes on as if it did not. */
    const char *outcome;
    const Source *source;
} Step;

typedef VECTOR(Step) Steps;

/* `name` is a request, or a resource's file name. */
bool loader_walk(Thread *thread, Loader *loader, Text name, bool resource, Steps *steps);

#endif
