#include "loader/walk.h"

#include "loader/loader.h"
#include "loader/search.h"
#include "loader/thread.h"

typedef struct Walk {
    Thread *thread;
    Text name;
    bool resource, ended;
    Steps *steps;
} Walk;

static bool add_step(Walk *walk, const Loader *loader, const char *outcome, const Source *source)
{
    return VECTOR_PUSH(walk->steps, (Step){loader, outcome, source}) || fail_no_memory(&walk->thread->error);
}

static bool look_at_sources(Walk *walk, Loader *loader, const Route *route)
{
    if (!walk->resource && loader->find_class && !add_step(walk, loader, "overridden", NULL))
        return false;
    Entry entry = {};
    EntryList files = {};
    bool ok = walk->resource ? search_files(walk->thread, loader, walk->name, FIRST_RESOURCE, &files)
                             : search_class(walk->thread, loader, walk->name, route, &entry);
    const Source *source = files.count ? files.items[0].source : entry.source;
    free(files.items);
    walk->ended = source;
    return ok && add_step(walk, loader, source ? "found" : "missed", source);
}

static bool visit(Walk *walk, Loader *loader)
{
    bool overridden = !walk->resource && loader->load_class;
    if (!thread_check_stack(walk->thread) || (overridden && !add_step(walk, loader, "overridden", NULL)))
        return false;
    const Class *cached = walk->resource ? NULL : loader_find_loaded(loader, walk->name);
    if (cached) {
        walk->ended = true;
        return (cached->loader == loader || add_step(walk, loader, "delegated", NULL)) &&
               add_step(walk, cached->loader, "cached", cached->source);
    }
    Route route;
    bool ok = (walk->resource ? route_resource : route_class)(walk->thread, loader, walk->name, &route);
    for (Loader **next = route.order; ok && !walk->ended && *next; next++)
        ok = *next == loader ? look_at_sources(walk, loader, &route)
                             : add_step(walk, loader, "delegated", NULL) && visit(walk, *next);
    return ok;
}

bool loader_walk(Thread *thread, Loader *loader, Text name, bool resource, Steps *steps)
{
    return visit(&(Walk){thread, name, resource, false, steps}, loader);
}
