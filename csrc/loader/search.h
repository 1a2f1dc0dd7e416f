/* Where a loader looks for a name, and what it has itself. Nothing here loads a class or calls a hook, but
 * search_class and loader_source poll. */
#ifndef LOADER_SEARCH_H
#define LOADER_SEARCH_H

#include "model/loader.h"
#include "source/classpath.h"

/* The loaders to try, in order, ending in NULL. The loader itself stands for its own sources. */
typedef struct Route {
    Loader *order[4];
    const Module *module; /* for a built-in loader, the one that owns the class's package */
} Route;

bool route_class(Thread *thread, Loader *loader, Text request, Route *route);
/* `name` is a file name in standard UTF-8. */
bool route_resource(Thread *thread, Loader *loader, Text name, Route *route);

/* The file that the loader's own findClass would define. On a miss `entry->source` is NULL. */
bool search_class(Thread *thread, Loader *loader, Text request, const Route *route, Entry *entry);

typedef enum Wanted {
    FIRST_RESOURCE, /* as findResource gives it */
    ALL_RESOURCES,  /* as findResources gives them */
    ALL_COPIES,     /* those that a module keeps to itself too */
} Wanted;

/* Appends the loader's own copies of a file: those in its JDK modules, then those on its class path. */
bool search_files(Thread *thread, Loader *loader, Text name, Wanted wanted, EntryList *entries);

/* The loader's own source at `position`, its JDK modules first, and its files; NULL past the last. */
bool loader_source(Thread *thread, Loader *loader, size_t position, const Source **source, FileList *files);
/* Whether the loader looks for classes in this source of its own, and not only for resources. */
bool loader_takes_classes(const Loader *loader, const Source *source);
/* Whether `file`, from loader_source, is the first of the loader's own copies. Opens nothing. */
bool loader_prefers(const Loader *loader, const File *file);

#endif
