/* Classes that running code defines: through a ClassLoader, through a Lookup, and those of the VM's own. */
#include "runtime/class_space.h"
#include "runtime/off_heap.h"
#include "runtime/system/system.h"
#include "runtime/writer.h"

#include "link/link.h"
#include "loader/access.h"
#include "loader/define.h"
#include "loader/loader.h"

/* The flags of ClassLoader.defineClass0. */
enum { DEFINE_NESTMATE = 1, DEFINE_HIDDEN = 2 };

static Class *define_in_nest(Thread *thread, Class *lookup, Text name, Text bytes, bool nestmate,
                             Spender spender)
{
    if (thread->error || (nestmate && !class_nest_host(thread, lookup)) ||
        !class_space_begin(thread, spender))
        return NULL;
    Class *cls = define_hidden(thread, lookup, name, bytes);
    class_space_end(thread, cls);
    if (!cls)
        return NULL;
    cls->domain = lookup->domain;
    if (nestmate)
        cls->nest_host = lookup->nest_host;
    return cls;
}

Class *define_hidden_class(Thread *thread, Class *lookup, Text bytes, bool nestmate)
{
    Class *cls = define_in_nest(thread, lookup, TEXT(""), bytes, nestmate, SPENDER_VM);
    if (cls) {
        cls->state = STATE_VERIFIED;
        cls->type_checked = true;
    }
    return cls && link_class(thread, cls, NULL) ? cls : NULL;
}

/* `args` are an array, an offset and a length. */
static Text array_range(Thread *thread, const Value *args)
{
    const Object *array = args[0].o;
    int32_t offset = args[1].i, length = args[2].i;
    if (!array)
        throw_null_pointer(thread);
    else if (length < 0)
        throw_new(thread, "java/lang/ArrayIndexOutOfBoundsException", NULL);
    else if (offset < 0 || offset > array->length - length)
        throw_new(thread, "java/lang/ArrayIndexOutOfBoundsException",
                  "Array region %d..%lld out of bounds for length %d", offset, (long long)offset + length,
                  array->length);
    else
        return (Text){(const char *)array_data(array) + offset, (size_t)length};
    return TEXT("");
}

/* Unlike a request, the name of a class to define may have slashes for its dots. */
static bool internal_name(Thread *thread, const Object *name, Buffer *out)
{
    if (!request_of_string(thread, name, out))
        return false;
    for (char *dot = out->data; dot && (dot = strchr(dot, '.'));)
        *dot = '/';
    return true;
}

/* A file's URL is shown as the path that it would be on a class path. */
static const Source *label_of(Thread *thread, Loader *loader, const Object *location)
{
    Buffer buffer = {};
    string_read(thread, location, &buffer);
    Text name = buffer_text(&buffer);
    if (text_starts_with(name, TEXT("file:/")))
        name = text_slice(name, strlen("file:"), name.length);
    const Source *source =
        name.length && !thread->error ? loader_label_source(loader, name, &thread->error) : NULL;
    buffer_free(&buffer);
    return source;
}

/* Its source is `location` if that is not null, and else `source`. */
static Class *define_named(Thread *thread, Loader *loader, const Object *name, Text bytes, Object *domain,
                           const Object *location, const Source *source)
{
    if (!class_space_begin(thread, SPENDER_PROGRAM))
        return NULL;
    Buffer request = {};
    source = location ? label_of(thread, loader, location) : source;
    Class *cls = internal_name(thread, name, &request)
                     ? define_for_java(thread, loader, buffer_text(&request), bytes, source)
                     : NULL;
    buffer_free(&request);
    class_space_end(thread, cls);
    /* A loader tends to give one domain to many classes in a row. */
    bool kept = cls && loader->kept.count && loader->kept.items[loader->kept.count - 1] == domain;
    if (cls && (kept || keep_with_loader(thread, loader, domain)))
        cls->domain = domain;
    return cls;
}

static Value define_through_loader(Thread *thread, const Value *args, Text bytes)
{
    Loader *loader = loader_of_object(thread, args[0].o);
    return object_value(
        class_mirror(thread, define_named(thread, loader, args[1].o, bytes, args[5].o, args[6].o, NULL)));
}

NATIVE(define_from_array)
{
    return define_through_loader(thread, args, array_range(thread, args + 2));
}

NATIVE(define_from_buffer)
{
    int64_t address = GET(thread, args[2].o, "java/nio/Buffer.address").j;
    const char *data = off_heap_at(thread, address + args[3].i, args[4].i);
    /* A copy, since the block may go while Java code runs. */
    const Object *copy = thread->error ? NULL : bytes_new(thread, (Text){data, (size_t)args[4].i});
    return copy ? define_through_loader(thread, args, (Text){array_data(copy), (size_t)copy->length})
                : NO_VALUE;
}

/* Any code can get a Lookup in these packages of the boot loader. A class there could use the JDK's
 * internals, or take the name of one that the VM injects. */
static bool is_open_to_all(const Class *cls)
{
    const Module *module = cls->package->module;
    return cls->loader->role == ROLE_BOOT &&
           (module ? !strcmp(module->name, "jdk.unsupported") : SYMBOL_IS(cls->package->name, "classloader"));
}

NATIVE(define_through_lookup)
{
    enum { LOADER, LOOKUP, NAME, BYTES, DOMAIN = BYTES + 3, INITIALIZE, FLAGS, CLASS_DATA };
    if (!args[LOOKUP].o)
        return throw_null_pointer(thread);
    Class *lookup = mirror_class(args[LOOKUP].o), *cls = NULL;
    if (!(args[FLAGS].i & DEFINE_HIDDEN) && is_open_to_all(lookup))
        return throw_new(thread, "java/lang/SecurityException", "Prohibited package name: ~%s",
                         lookup->package->name->text);
    Text bytes = array_range(thread, args + BYTES);
    Buffer name = {};
    if (!(args[FLAGS].i & DEFINE_HIDDEN))
        cls = define_named(thread, lookup->loader, args[NAME].o, bytes, args[DOMAIN].o, NULL, lookup->source);
    else if (internal_name(thread, args[NAME].o, &name))
        cls = define_in_nest(thread, lookup, buffer_text(&name), bytes, args[FLAGS].i & DEFINE_NESTMATE,
                             lookup->loader->role == ROLE_BOOT ? SPENDER_VM : SPENDER_PROGRAM);
    buffer_free(&name);
    Object *mirror = class_mirror(thread, cls);
    if (!mirror)
        return NO_VALUE;
    SET(thread, mirror, "java/lang/Class.classData", args[CLASS_DATA]);
    if (args[INITIALIZE].i)
        initialize_class(thread, cls);
    else
        link_class(thread, cls, NULL);
    return object_value(mirror);
}

static Class *write_and_define(Thread *thread, const char *name, const char *super_name,
                               const InjectedMember *members)
{
    Writer writer;
    writer_begin(&writer, ACC_PUBLIC | ACC_FINAL | ACC_SUPER, text_of(name), text_of(super_name));
    for (const InjectedMember *member = members; member->name; member++) {
        if (member->function)
            writer_method(&writer, member->flags | ACC_NATIVE, text_of(member->name),
                          text_of(member->descriptor));
        else
            writer_field(&writer, member->flags, text_of(member->name), text_of(member->descriptor));
    }
    Buffer bytes = {};
    Class *cls = writer_finish(&writer, &bytes, &thread->error)
                     ? define_for_java(thread, thread->vm->boot, text_of(name), buffer_text(&bytes), NULL)
                     : NULL;
    buffer_free(&bytes);
    return cls;
}

Class *inject_class(Thread *thread, const char *name, const char *super_name, const InjectedMember *members)
{
    Class *cls = loader_find_loaded(thread->vm->boot, text_of(name));
    if (!cls && !thread->error) {
        cls = write_and_define(thread, name, super_name, members);
        if (!cls || !link_class(thread, cls, NULL))
            return NULL;
        Method *method = cls->methods;
        for (const InjectedMember *member = members; member->name; member++)
            if (member->function && !native_bind(thread, method++, member->function, NULL))
                return NULL;
    }
    return initialize_class(thread, cls) ? cls : NULL;
}

const Native definition_natives[] = {
    OF_CLASS("java/lang/ClassLoader"),
    BIND("defineClass0(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;[BIILjava/security/"
         "ProtectionDomain;ZILjava/lang/Object;)Ljava/lang/Class;",
         define_through_lookup),
    BIND("defineClass1(Ljava/lang/ClassLoader;Ljava/lang/String;[BIILjava/security/ProtectionDomain;Ljava/"
         "lang/String;)Ljava/lang/Class;",
         define_from_array),
    BIND("defineClass2(Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/nio/ByteBuffer;IILjava/security/"
         "ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;",
         define_from_buffer),
    {},
};
