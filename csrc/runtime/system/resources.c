/* Resources, found where the loaders find classes. */
#include "runtime/system/system.h"

#include "loader/search.h"
#include "source/jdk.h"

/* A larger resource is streamed, and so takes no room on the heap. */
enum { MAX_EAGER_SIZE = 1 << 20 };

Value stream_of(Thread *thread, const Object *bytes)
{
    return object_value(NEW(thread, "java/io/ByteArrayInputStream.<init>([B)V", object_value(bytes)));
}

Value list_new(Thread *thread)
{
    return object_value(NEW(thread, "java/util/ArrayList.<init>()V", NO_VALUE));
}

void list_add(Thread *thread, Value list, const Object *url)
{
    CALL(thread, "java/util/ArrayList.add(Ljava/lang/Object;)Z", list, object_value(url));
}

Value list_as_answer(Thread *thread, Value list, bool all)
{
    if (all)
        return CALL(thread,
                    "java/util/Collections.enumeration(Ljava/util/Collection;)Ljava/util/Enumeration;", list);
    return CALL(thread, "java/util/ArrayList.size()I", list).i
               ? CALL(thread, "java/util/ArrayList.get(I)Ljava/lang/Object;", list, int_value(0))
               : NO_VALUE;
}

/* `args` are a loader and a file's name. */
static Value find_own(Thread *thread, const Value *args, bool all)
{
    Loader *loader = loader_of_object(thread, args[0].o);
    Buffer name = {};
    EntryList entries = {};
    if (resource_name(thread, args[1].o, &name))
        search_files(thread, loader, buffer_text(&name), all ? ALL_RESOURCES : FIRST_RESOURCE, &entries);
    Value list = list_new(thread);
    for (size_t i = 0; i < entries.count && (all || !i); i++)
        list_add(thread, list, entry_url(thread, loader, &entries.items[i], buffer_text(&name)));
    free(entries.items);
    buffer_free(&name);
    return list_as_answer(thread, list, all);
}

Value find_own_resource(Thread *thread, const Value *args)
{
    return find_own(thread, args, false);
}

Value find_own_resources(Thread *thread, const Value *args)
{
    return find_own(thread, args, true);
}

static bool find_in_module(Thread *thread, const Loader *loader, Text module_name, Text name, Entry *entry)
{
    const Module *const *modules;
    size_t count;
    if (thread->error || !jdk_modules(thread->vm->jdk, &modules, &count, &thread->error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (modules[i]->role == loader->role && text_equal(text_of(modules[i]->name), module_name))
            return module_find(modules[i], name, entry);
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
    Buffer module = {};
    string_read(thread, args[1].o, &module);
    bool found = find_in_module(thread, loader, buffer_text(&module), buffer_text(name), entry);
    buffer_free(&module);
    return found;
}

NATIVE(module_resource)
{
    Buffer name = {};
    Entry entry;
    Object *url = find_for_module(thread, args, &name, &entry)
                      ? entry_url(thread, loader_of_object(thread, args[0].o), &entry, buffer_text(&name))
                      : NULL;
    buffer_free(&name);
    return object_value(url);
}

NATIVE(module_resource_stream)
{
    Buffer name = {};
    Entry entry;
    bool found = find_for_module(thread, args, &name, &entry);
    buffer_free(&name);
    if (!found)
        return NO_VALUE;
    return stream_of(thread, entry_bytes(thread, &entry));
}

/* Reads what the application class loader would find in a jar, which spares Java opening that jar a second
 * time. */
static Object *read_from_jar(Thread *thread, const Value *args)
{
    Loader *app = thread->vm->app;
    if (args[0].o != app->object)
        return NULL;
    Buffer name = {};
    EntryList entries = {};
    Loader *order[] = {thread->vm->boot, thread->vm->platform, app};
    resource_name(thread, args[1].o, &name);
    for (size_t i = 0; i < COUNT_OF(order) && !entries.count && !thread->error; i++)
        search_files(thread, order[i], buffer_text(&name), FIRST_RESOURCE, &entries);
    const Entry *entry = entries.count ? entries.items : NULL;
    bool suits = entry && entry->source->kind == SOURCE_ARCHIVE && entry->size <= MAX_EAGER_SIZE;
    Object *bytes = suits ? entry_bytes(thread, entry) : NULL;
    /* Java has its own words for a damaged or badly signed file. */
    if (suits && thread->error && error_is_catchable(thread->error))
        error_clear(&thread->error);
    free(entries.items);
    buffer_free(&name);
    return bytes;
}

NATIVE(resource_stream)
{
    if (!args[1].o)
        return throw_null_pointer(thread);
    Object *bytes = read_from_jar(thread, args);
    if (bytes)
        return stream_of(thread, bytes);
    Value url =
        CALL(thread, "java/lang/ClassLoader.getResource(Ljava/lang/String;)Ljava/net/URL;", args[0], args[1]);
    if (!url.o)
        return NO_VALUE;
    const Class *io_exception = known_class(thread, "java/io/IOException");
    Value stream = CALL(thread, "java/net/URL.openStream()Ljava/io/InputStream;", url);
    Object *thrown = thread->error ? catch_error(thread) : NULL;
    return thrown && !object_is(thrown, io_exception) ? throw_object(thread, thrown) : stream;
}

const Native resources_natives[] = {
    OF_CLASS("java/lang/ClassLoader"),
    REPLACE("getResourceAsStream(Ljava/lang/String;)Ljava/io/InputStream;", resource_stream),
    OF_CLASS("jdk/internal/loader/BuiltinClassLoader"),
    REPLACE("findResource(Ljava/lang/String;)Ljava/net/URL;", find_own_resource),
    REPLACE("findResources(Ljava/lang/String;)Ljava/util/Enumeration;", find_own_resources),
    REPLACE("findResource(Ljava/lang/String;Ljava/lang/String;)Ljava/net/URL;", module_resource),
    REPLACE("findResourceAsStream(Ljava/lang/String;Ljava/lang/String;)Ljava/io/InputStream;",
            module_resource_stream),
    {},
};
