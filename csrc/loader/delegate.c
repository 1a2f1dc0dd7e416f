#include "loader/delegate.h"

#include "base/os.h"
#include "loader/define.h"
#include "loader/describe.h"
#include "loader/dex_path.h"
#include "loader/loader.h"
#include "loader/misses.h"
#include "loader/search.h"
#include "loader/thread.h"
#include "loader/trace.h"

static Class *call_hook(Thread *thread, LoaderHook *hook, Loader *loader, Text request)
{
    misses_forget(thread);
    return hook(thread, loader, request);
}

/* Runs a loader's findClass, or defines `entry`, while no other thread does so for the same name. */
static Class *find_exclusively(Thread *thread, Loader *loader, Text request, const Entry *entry)
{
    Claim claim;
    if (!claim_acquire(thread, &claim, loader, request))
        return NULL;
    Class *cls = claim.waited ? loader_find_loaded(loader, request) : NULL;
    if (!cls) {
        uint64_t start = thread->finding++ ? 0 : os_now();
        cls = entry ? define_from_entry(thread, loader, request, entry)
                    : call_hook(thread, loader->find_class, loader, request);
        if (!--thread->finding)
            thread->vm->stats.find_class_time += os_now() - start;
    }
    claim_release(thread->vm, &claim);
    return cls;
}

/* Whenever the lock is given up, another thread may get to a class first. `known` is how many classes the
 * loader had recorded when it last lacked this one. None is ever removed. */
static Class *loaded_meanwhile(const Loader *loader, Text request, uint32_t known)
{
    return loader->recorded.count == known ? NULL : loader_find_loaded(loader, request);
}

static Class *find_in_sources(Thread *thread, Loader *loader, Text request, const Route *route)
{
    Entry entry;
    uint32_t known = loader->recorded.count;
    if (!search_class(thread, loader, request, route, &entry) || !entry.source)
        return NULL;
    Class *cls = loaded_meanwhile(loader, request, known);
    return cls ? cls : find_exclusively(thread, loader, request, &entry);
}

Class *loader_find_own(Thread *thread, Loader *loader, Text request)
{
    Route route;
    return route_class(thread, loader, request, &route) ? find_in_sources(thread, loader, request, &route)
                                                        : NULL;
}

Class *loader_find_in_dex(Thread *thread, Loader *loader, DexFile *dex, Text request)
{
    Entry entry;
    if (!dex_path_entry(loader, dex, request, &entry, &thread->error) || !entry.source)
        return NULL;
    Class *cls = loader_find_loaded(loader, request);
    return cls ? cls : find_exclusively(thread, loader, request, &entry);
}

static Class *take_step(Thread *thread, Loader *loader, Loader *next, Text request, const Route *route,
                        uint32_t known)
{
    if (next != loader)
        return thread_check_stack(thread) ? loader_ask(thread, next, request) : NULL;
    Class *cls = loaded_meanwhile(loader, request, known);
    if (cls)
        return cls;
    thread->vm->stats.find_class_calls++;
    return loader->find_class ? find_exclusively(thread, loader, request, NULL)
                              : find_in_sources(thread, loader, request, route);
}

static Class *follow_route(Thread *thread, Loader *loader, Text request)
{
    uint32_t known = loader->recorded.count;
    Route route;
    if (!route_class(thread, loader, request, &route))
        return NULL;
    Class *cls = NULL;
    Error *earlier = NULL;
    for (size_t i = 0; i < COUNT_OF(route.order) && route.order[i] && !cls && is_miss(thread); i++) {
        earlier = error_take(&thread->error);
        cls = take_step(thread, loader, route.order[i], request, &route, known);
        /* An Android loader reports its own miss, whether it asks its parent first or last. */
        if (!cls && loader_is_android(loader) && route.order[i] != loader && is_miss(thread)) {
            error_clear(&thread->error);
            thread->error = error_take(&earlier);
        }
        /* Java drops the first miss. One that met an unreadable file explains more than a plain miss does. */
        if (!cls && !thread->error && earlier && earlier->cause && !earlier->foreign)
            thread->error = error_take(&earlier);
        error_clear(&earlier);
    }
    return cls;
}

Class *loader_delegate(Thread *thread, Loader *loader, Text request)
{
    Class *cls = loader_find_loaded(loader, request);
    if (cls)
        return cls;
    trace_event(thread, "delegate", request, loader);
    Stats *stats = &thread->vm->stats;
    stats->delegations++;
    uint64_t start = thread->delegating++ ? 0 : os_now();
    cls = follow_route(thread, loader, request);
    if (!--thread->delegating)
        stats->delegation_time += os_now() - start;
    return cls;
}

Class *loader_ask(Thread *thread, Loader *loader, Text request)
{
    if (!loader->load_class)
        return loader_delegate(thread, loader, request);
    if (loader->made_in_java)
        return call_hook(thread, loader->load_class, loader, request);
    Claim claim;
    if (!claim_acquire(thread, &claim, loader, request))
        return NULL;
    Class *cls = call_hook(thread, loader->load_class, loader, request);
    claim_release(thread->vm, &claim);
    return cls;
}

void fail_not_found(Thread *thread, const Loader *loader, Text request)
{
    if (thread->error)
        return;
    if (loader_is_android(loader)) {
        dex_path_fail_missing(thread, loader, request, NULL);
        return;
    }
    Buffer name = {};
    describe_request(&name, request);
    fail_with(thread, ERROR_CLASS_NOT_FOUND, &name);
    error_missing(thread->error, loader, request);
}
