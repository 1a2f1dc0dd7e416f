/* The URLs of sources and their files. Modules, directories and jars have the JDK's own protocols. Any other
 * file is "resource:/SOURCE/NAME", with a handler that holds its bytes. */
#include "runtime/system/system.h"

#include "model/loader.h"
#include "source/jar.h"

static Value connection_bytes(Thread *thread, const Object *connection)
{
    return GET(thread, connection, "classloader/ResourceConnection.bytes");
}

NATIVE(connection_stream)
{
    return stream_of(thread, connection_bytes(thread, args[0].o).o);
}

NATIVE(connection_length)
{
    const Object *bytes = connection_bytes(thread, args[0].o).o;
    return long_value(bytes ? bytes->length : -1);
}

static const InjectedMember connection_members[] = {
    {ACC_PRIVATE, "bytes", "[B", NULL},
    {ACC_PUBLIC, "connect", "()V", native_zero},
    {ACC_PUBLIC, "getInputStream", "()Ljava/io/InputStream;", connection_stream},
    {ACC_PUBLIC, "getContentLengthLong", "()J", connection_length},
    {},
};

/* A URL that was made relative to one of ours has its handler, and names another of the loader's files. */
static Value open_neighbour(Thread *thread, const Object *handler, Value url, Value path)
{
    Value root = GET(thread, handler, "classloader/ResourceHandler.root"), found = NO_VALUE;
    if (CALL(thread, "java/lang/String.startsWith(Ljava/lang/String;)Z", path, root).i) {
        Value rest = CALL(thread, "java/lang/String.substring(I)Ljava/lang/String;", path,
                          CALL(thread, "java/lang/String.length()I", root));
        Value name = CALL(thread, "sun/net/www/ParseUtil.decode(Ljava/lang/String;)Ljava/lang/String;", rest);
        found = CALL(thread, "java/lang/ClassLoader.getResource(Ljava/lang/String;)Ljava/net/URL;",
                     GET(thread, handler, "classloader/ResourceHandler.loader"), name);
    }
    if (found.o)
        return CALL(thread, "java/net/URL.openConnection()Ljava/net/URLConnection;", found);
    return throw_object(thread, NEW(thread, "java/io/FileNotFoundException.<init>(Ljava/lang/String;)V",
                                    CALL(thread, "java/net/URL.toString()Ljava/lang/String;", url)));
}

NATIVE(open_connection)
{
    Value path = CALL(thread, "java/net/URL.getPath()Ljava/lang/String;", args[1]);
    Value own = GET(thread, args[0].o, "classloader/ResourceHandler.path");
    if (!CALL(thread, "java/lang/String.equals(Ljava/lang/Object;)Z", path, own).i)
        return open_neighbour(thread, args[0].o, args[1], path);
    Object *connection = object_new(thread, inject_class(thread, "classloader/ResourceConnection",
                                                         "java/net/URLConnection", connection_members));
    if (!connection)
        return NO_VALUE;
    call_exact(thread, known_method(thread, "java/net/URLConnection.<init>(Ljava/net/URL;)V"),
               (Value[]){object_value(connection), args[1]});
    SET(thread, connection, "classloader/ResourceConnection.bytes",
        GET(thread, args[0].o, "classloader/ResourceHandler.bytes"));
    return object_value(connection);
}

static const InjectedMember handler_members[] = {
    {ACC_PRIVATE, "loader", "Ljava/lang/ClassLoader;", NULL},
    {ACC_PRIVATE, "root", "Ljava/lang/String;", NULL},
    {ACC_PRIVATE, "path", "Ljava/lang/String;", NULL},
    {ACC_PRIVATE, "bytes", "[B", NULL},
    {ACC_PROTECTED, "openConnection", "(Ljava/net/URL;)Ljava/net/URLConnection;", open_connection},
    {},
};

/* The text, with what a URL's path cannot hold escaped. */
PRINTF_LIKE(2, 3) static Value encoded(Thread *thread, const char *format, ...)
{
    Buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    return CALL(thread, "sun/net/www/ParseUtil.encodePath(Ljava/lang/String;Z)Ljava/lang/String;",
                object_value(string_of_buffer(thread, &text)), int_value(false));
}

static Object *url_new(Thread *thread, Value spec)
{
    return NEW(thread, "java/net/URL.<init>(Ljava/lang/String;)V", spec);
}

/* With no `contents`, the URL stands for the source itself. */
static Object *handled_url(Thread *thread, Loader *loader, Text source, Text name, const Object *contents)
{
    Object *handler = object_new(thread, inject_class(thread, "classloader/ResourceHandler",
                                                      "java/net/URLStreamHandler", handler_members));
    if (!handler)
        return NULL;
    const char *slash = text_starts_with(source, TEXT("/")) ? "" : "/";
    Value path = encoded(thread, "%s%.*s/%.*s", slash, TEXT_ARGS(source), TEXT_ARGS(name));
    SET(thread, handler, "classloader/ResourceHandler.root",
        encoded(thread, "%s%.*s/", slash, TEXT_ARGS(source)));
    SET(thread, handler, "classloader/ResourceHandler.loader", object_value(loader_object(thread, loader)));
    SET(thread, handler, "classloader/ResourceHandler.path", contents ? path : NO_VALUE);
    SET(thread, handler, "classloader/ResourceHandler.bytes", object_value(contents));
    return NEW(thread,
               "java/net/URL.<init>(Ljava/lang/String;Ljava/lang/String;ILjava/lang/String;Ljava/net/"
               "URLStreamHandler;)V",
               object_value(string_literal(thread, TEXT("resource"))),
               object_value(string_literal(thread, TEXT(""))), int_value(-1), path, object_value(handler));
}

Object *bytes_url(Thread *thread, Loader *loader, Text source, Text name, Text bytes)
{
    return handled_url(thread, loader, source, name, bytes_new(thread, bytes));
}

static bool is_plain_jar(const Source *source)
{
    return source->kind == SOURCE_ARCHIVE && !source_is_copy(source) && !strstr(source->name, "!/");
}

/* The URL of a directory's or jar's path, between `scheme` and the rest. As the application class loader
 * does, and no other, it follows symbolic links. */
static Object *path_url(Thread *thread, const Loader *loader, const char *scheme, const Source *source,
                        const char *separator, Text name)
{
    char *real = loader->role == ROLE_APP ? realpath(source->name, NULL) : NULL;
    Value spec =
        encoded(thread, "%s%s%s%.*s", scheme, real ? real : source->name, separator, TEXT_ARGS(name));
    free(real);
    return url_new(thread, spec);
}

Object *source_url(Thread *thread, Loader *loader, const Source *source)
{
    if (source->kind == SOURCE_MODULE)
        return url_new(thread, encoded(thread, "%s", source->name));
    if (source->kind == SOURCE_DIRECTORY || is_plain_jar(source))
        return path_url(thread, loader, "file:", source, is_plain_jar(source) ? "" : "/", TEXT(""));
    return handled_url(thread, loader, text_of(source->name), TEXT(""), NULL);
}

/* A multi-release jar's URL names the version that was chosen. */
static Object *jar_url(Thread *thread, const Loader *loader, const Entry *entry, Text name)
{
    if (manifest_main_value(&((const Jar *)entry->source)->manifest, TEXT("Multi-Release")).data)
        name = jar_entry_name(entry);
    return path_url(thread, loader, "jar:file:", entry->source, "!/", name);
}

Object *entry_bytes(Thread *thread, const Entry *entry)
{
    Reader reader = {};
    Text bytes;
    Object *array = !thread->error && entry_read(entry, &reader, &bytes, &thread->error)
                        ? bytes_new(thread, bytes)
                        : NULL;
    reader_free(&reader);
    return array;
}

Object *entry_url(Thread *thread, Loader *loader, const Entry *entry, Text name)
{
    const Source *source = entry->source;
    if (is_plain_jar(source))
        return jar_url(thread, loader, entry, name);
    if (source->kind == SOURCE_DIRECTORY)
        return path_url(thread, loader, "file:", source, "/", name);
    if (source->kind == SOURCE_MODULE)
        return url_new(thread, encoded(thread, "%s/%.*s", source->name, TEXT_ARGS(name)));
    return handled_url(thread, loader, text_of(source->name), name, entry_bytes(thread, entry));
}
