/* classloader.PythonLoader: how a loader that the host made appears in Java. */
#include "runtime/system/system.h"

#include "loader/delegate.h"
#include "loader/loader.h"
#include "loader/search.h"
#include "loader/thread.h"

static Value class_or_exception(Thread *thread, const Value *args, LoaderHook *how)
{
    if (!args[1].o)
        return throw_null_pointer(thread);
    Buffer request = {};
    Loader *loader = loader_of_object(thread, args[0].o);
    Class *cls =
        request_of_string(thread, args[1].o, &request) ? how(thread, loader, buffer_text(&request)) : NULL;
    if (!cls)
        fail_not_found(thread, loader, buffer_text(&request));
    buffer_free(&request);
    return object_value(class_mirror(thread, cls));
}

NATIVE(load_class)
{
    return class_or_exception(thread, args, loader_ask);
}

static Class *find_as_overridden(Thread *thread, Loader *loader, Text request)
{
    Class *cls = loader_find_loaded(loader, request);
    return cls ? cls : (loader->find_class ? loader->find_class : loader_find_own)(thread, loader, request);
}

NATIVE(find_class)
{
    return class_or_exception(thread, args, find_as_overridden);
}

/* Whether the host overrides one of the four resource methods, or failed. Then `result` is the method's. */
static bool ask_host(Thread *thread, const Value *args, const char *method, bool all, Value *result)
{
    Buffer name = {};
    ServedList served = {};
    Loader *loader = loader_of_object(thread, args[0].o);
    bool overridden = false;
    if (resource_name(thread, args[1].o, &name) && !loader->made_in_java) {
        thread_unlock(thread);
        overridden = thread->vm->host->serve(thread, loader, method, all, buffer_text(&name), &served);
        thread_lock(thread);
        if (!thread->error)
            thread_check_open(thread);
    }
    Value urls = overridden ? list_new(thread) : NO_VALUE;
    for (Served *item = served.items; served.count--; item++) {
        Text source = item->source.length ? buffer_text(&item->source) : text_of(loader->name);
        list_add(thread, urls,
                 bytes_url(thread, loader, source, buffer_text(&name), buffer_text(&item->bytes)));
        buffer_free(&item->source);
        buffer_free(&item->bytes);
    }
    free(served.items);
    buffer_free(&name);
    *result = overridden ? list_as_answer(thread, urls, all) : NO_VALUE;
    return overridden || thread->error;
}

NATIVE(find_resource)
{
    Value url;
    return ask_host(thread, args, "findResource", false, &url) ? url : find_own_resource(thread, args);
}

NATIVE(find_resources)
{
    Value urls;
    return ask_host(thread, args, "findResources", true, &urls) ? urls : find_own_resources(thread, args);
}

/* The loaders to ask for a resource: the parent and the loader itself, in its own order. */
static Route resource_route(Thread *thread, const Value *args)
{
    Route route = {};
    Buffer name = {};
    Loader *loader = loader_of_object(thread, args[0].o);
    if (resource_name(thread, args[1].o, &name))
        route_resource(thread, loader, buffer_text(&name), &route);
    buffer_free(&name);
    return route;
}

static Value ask_for_resource(Thread *thread, Loader *loader, const Value *args)
{
    if (loader->object == args[0].o)
        return find_resource(thread, args);
    if (loader->role == ROLE_BOOT)
        return CALL(thread, "jdk/internal/loader/BootLoader.findResource(Ljava/lang/String;)Ljava/net/URL;",
                    args[1]);
    return CALL(thread, "java/lang/ClassLoader.getResource(Ljava/lang/String;)Ljava/net/URL;",
                object_value(loader_object(thread, loader)), args[1]);
}

static Value ask_for_resources(Thread *thread, Loader *loader, const Value *args)
{
    if (loader->object == args[0].o)
        return find_resources(thread, args);
    if (loader->role == ROLE_BOOT)
        return CALL(thread,
                    "jdk/internal/loader/BootLoader.findResources(Ljava/lang/String;)Ljava/util/Enumeration;",
                    args[1]);
    return CALL(thread, "java/lang/ClassLoader.getResources(Ljava/lang/String;)Ljava/util/Enumeration;",
                object_value(loader_object(thread, loader)), args[1]);
}

NATIVE(get_resource)
{
    Value url;
    if (ask_host(thread, args, "getResource", false, &url))
        return url;
    Route route = resource_route(thread, args);
    for (size_t i = 0; !url.o && route.order[i]; i++)
        url = ask_for_resource(thread, route.order[i], args);
    return url;
}

NATIVE(get_resources)
{
    Value urls;
    if (ask_host(thread, args, "getResources", true, &urls))
        return urls;
    Route route = resource_route(thread, args);
    Object *parts = array_new(thread, known_class(thread, "[Ljava/util/Enumeration;"), COUNT_OF(route.order));
    for (size_t i = 0; route.order[i]; i++)
        array_set(parts, i, ask_for_resources(thread, route.order[i], args).o);
    return object_value(
        NEW(thread, "java/lang/CompoundEnumeration.<init>([Ljava/util/Enumeration;)V", object_value(parts)));
}

static const InjectedMember members[] = {
    {ACC_PROTECTED, "loadClass", "(Ljava/lang/String;Z)Ljava/lang/Class;", load_class},
    {ACC_PROTECTED, "findClass", "(Ljava/lang/String;)Ljava/lang/Class;", find_class},
    {ACC_PUBLIC, "getResource", "(Ljava/lang/String;)Ljava/net/URL;", get_resource},
    {ACC_PUBLIC, "getResources", "(Ljava/lang/String;)Ljava/util/Enumeration;", get_resources},
    {ACC_PROTECTED, "findResource", "(Ljava/lang/String;)Ljava/net/URL;", find_resource},
    {ACC_PROTECTED, "findResources", "(Ljava/lang/String;)Ljava/util/Enumeration;", find_resources},
    {},
};

Object *host_loader_new(Thread *thread, Loader *loader)
{
    Object *parent = loader_object(thread, loader->parent);
    Class *cls = inject_class(thread, "classloader/PythonLoader", "java/lang/ClassLoader", members);
    CALL(thread, "java/lang/ClassLoader$ParallelLoaders.register(Ljava/lang/Class;)Z",
         object_value(class_mirror(thread, cls)));
    Object *object = object_new(thread, cls);
    Object *name = *loader->name ? string_new(thread, text_of(loader->name)) : NULL;
    call_exact(
        thread,
        known_method(thread, "java/lang/ClassLoader.<init>(Ljava/lang/String;Ljava/lang/ClassLoader;)V"),
        (Value[]){object_value(object), object_value(name), object_value(parent)});
    return thread->error ? NULL : object;
}
