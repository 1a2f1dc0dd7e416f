/* Resources, found where the loaders find classes. */
#include "runtime/system/system.h"

#include "loader/search.h"
#include "source/jdk.h"

/* A list of the URLs of a loader's own copies of a file. `args` are the loader and the name. */
static Value own_urls(Thread *thread, const Value *args, Wanted wanted)
{
    Loader *loader = loader_of_object(thread, args[0].o);
    Buffer name = {0};
    EntryList entries = {0};
    if (resource_name(thread, args[1].o, &name))
        search_files(thread, loader, buffer_text(&name), wanted, &entries);
    Value list = object_value(NEW(thread, "java/util/ArrayList.<init>()V", NO_VALUE));
    for (size_t i = 0; i < entries.count && (!i || wanted != FIRST_RESOURCE); i++)
        CALL(thread, "java/util/ArrayList.add(Ljava/lang/Object;)Z", list,
             object_value(entry_url(thread, loader, &entries.items[i], buffer_text(&name))));
    free(entries.items);
    buffer_free(&name);
    return list;
}

static Value first_of_list(Thread *thread, Value list)
{
    return CALL(thread, "java/util/ArrayList.size()I", list).i
               ? CALL(thread, "java/util/ArrayList.get(I)Ljava/lang/Object;", list, int_value(0))
               : NO_VALUE;
}

static Value enumeration_of_list(Thread *thread, Value list)
{
    return CALL(thread, "java/util/Collections.enumeration(Ljava/util/Collection;)Ljava/util/Enumeration;",
                list);
}

Value find_own_resource(Thread *thread, const Value *args)
{
    return first_of_list(thread, own_urls(thread, args, FIRST_RESOURCE));
}

Value find_own_resources(Thread *thread, const Value *args)
{
    return enumeration_of_list(thread, own_urls(thread, args, ALL_RESOURCES));
}

static bool find_in_module(Thread *thread, const Loader *loader, Text module_name, Text name, Entry *entry)
{
    const Module *const *modules;
    size_t count;
    if (thread->error || !jdk_modules(thread->vm->jdk, &modules, &count, &thread->error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (modules[i]->role == loader->role && text_equal(text_of(modules[i]->name), module_name))
            return module_find(thread->vm->jdk, modules[i], name, entry);
    return false;
}

/* `args` are a built-in loader, the name of one of its modules or null, and a file's name. */
static bool find_for_module(Thread *thread, const Value *args, Buffer *name, Entry *entry)
{
    const Loader *loader = loader_of_object(thread, args[0].o);
    if (!resource_name(thread, args[2].o, name))
        return false;
    if (!args[1].o)
        return loader->path && classpath_find(loader->path, buffer_text(name), entry, &thread->error) &&
               entry->source;
    Buffer module = {0};
    string_append(&module, runtime_of(thread), args[1].o);
    bool found = find_in_module(thread, loader, buffer_text(&module), buffer_text(name), entry);
    buffer_free(&module);
    return found;
}

NATIVE(module_resource)
{
    Buffer name = {0};
    Entry entry;
    Object *url = find_for_module(thread, args, &name, &entry)
                      ? entry_url(thread, loader_of_object(thread, args[0].o), &entry, buffer_text(&name))
                      : NULL;
    buffer_free(&name);
    return object_value(url);
}

NATIVE(module_resource_stream)
{
    Buffer name = {0};
    Entry entry;
    bool found = find_for_module(thread, args, &name, &entry);
    buffer_free(&name);
    if (!found)
        return NO_VALUE;
    return object_value(
        NEW(thread, "java/io/ByteArrayInputStream.<init>([B)V", object_value(entry_bytes(thread, &entry))));
}

const Native resources_natives[] = {
    OF_CLASS("jdk/internal/loader/BuiltinClassLoader"),
    REPLACE("findResource(Ljava/lang/String;)Ljava/net/URL;", find_own_resource),
    REPLACE("findResources(Ljava/lang/String;)Ljava/util/Enumeration;", find_own_resources),
    REPLACE("findResource(Ljava/lang/String;Ljava/lang/String;)Ljava/net/URL;", module_resource),
    REPLACE("findResourceAsStream(Ljava/lang/String;Ljava/lang/String;)Ljava/io/InputStream;",
            module_resource_stream),
    {0},
};
