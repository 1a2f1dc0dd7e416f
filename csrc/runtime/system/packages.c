/* Packages and protection domains. A ClassLoader makes these as it defines a class. For the classes that are
 * defined in C they are made when Java first asks. */
#include "runtime/system/system.h"

#include "base/unicode.h"
#include "loader/loader.h"
#include "source/jar.h"

static Object *source_domain(Thread *thread, Loader *loader, const Source *source)
{
    Table *domains = &boot_of(thread)->domains;
    if (table_get(domains, source))
        return table_get(domains, source);
    Object *code = NEW(thread, "java/security/CodeSource.<init>(Ljava/net/URL;[Ljava/security/CodeSigner;)V",
                       object_value(source_url(thread, loader, source)), NO_VALUE);
    Object *domain =
        NEW(thread,
            "java/security/ProtectionDomain.<init>(Ljava/security/CodeSource;Ljava/security/"
            "PermissionCollection;Ljava/lang/ClassLoader;[Ljava/security/Principal;)V",
            object_value(code), object_value(NEW(thread, "java/security/Permissions.<init>()V", NO_VALUE)),
            object_value(loader_object(thread, loader)), NO_VALUE);
    if (!table_get(domains, source) && keep_with_loader(thread, loader, domain) &&
        !table_put(domains, source, domain))
        fail_no_memory(&thread->error);
    return table_get(domains, source);
}

/* NULL for the classes that have every permission. */
static Object *class_domain(Thread *thread, const Class *cls)
{
    if (cls->domain || cls->loader->role == ROLE_BOOT || cls->component)
        return cls->domain;
    if (cls->source)
        return source_domain(thread, cls->loader, cls->source);
    const Object *loader = loader_object(thread, cls->loader);
    return GET(thread, loader, "java/lang/ClassLoader.defaultDomain").o;
}

NATIVE(own_domain)
{
    return args[0].o ? object_value(class_domain(thread, mirror_class(args[0].o)))
                     : throw_null_pointer(thread);
}

/* A JDK without getProtectionDomain0 reads a field that the VM has filled, so its reader is replaced. */
NATIVE(public_domain)
{
    if (known_method(thread, "java/lang/Class.protectionDomain()Ljava/security/ProtectionDomain;"))
        return CALL(thread, "java/lang/Class.protectionDomain()Ljava/security/ProtectionDomain;", args[0]);
    Object *domain = class_domain(thread, mirror_class(args[0].o));
    if (domain || !initialize_class(thread, known_class(thread, "java/lang/Class$Holder")))
        return object_value(domain);
    return GET(thread, NULL, "java/lang/Class$Holder.allPermDomain");
}

static Object *manifest_string(Thread *thread, const Source *source, Text section, const char *attribute)
{
    if (!source || source->kind != SOURCE_ARCHIVE)
        return NULL;
    const Manifest *manifest = &((const Jar *)source)->manifest;
    Text value = manifest_value(manifest, section, text_of(attribute));
    if (!value.data)
        value = manifest_main_value(manifest, text_of(attribute));
    return value.data ? string_new(thread, value) : NULL;
}

static Object *package_from_manifest(Thread *thread, Object *loader, const Package *package, Object *name)
{
    static const char *const attributes[] = {"Specification-Title",    "Specification-Version",
                                             "Specification-Vendor",   "Implementation-Title",
                                             "Implementation-Version", "Implementation-Vendor"};
    Value arguments[COUNT_OF(attributes) + 3] = {object_value(name)}, *next = arguments + 1;
    Buffer section = {};
    unicode_append_standard(&section, symbol_text(package->name));
    buffer_append(&section, TEXT("/"));
    check_buffer(thread, &section);
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        *next++ = object_value(
            manifest_string(thread, package->first->source, buffer_text(&section), attributes[i]));
    buffer_free(&section);
    *next++ = object_value(package->sealed_by ? source_url(thread, package->first->loader, package->sealed_by)
                                              : NULL);
    *next = object_value(loader);
    return call_constructor(
        thread,
        known_method(thread, "java/lang/Package.<init>(Ljava/lang/String;Ljava/lang/String;Ljava/lang/"
                             "String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/"
                             "String;Ljava/net/URL;Ljava/lang/ClassLoader;)V"),
        arguments);
}

static Value package_map(Thread *thread, const Object *loader)
{
    return GET(thread, loader, "java/lang/ClassLoader.packages");
}

static Value define_package(Thread *thread, const Object *loader, Value name, Value module)
{
    return CALL(
        thread,
        "java/lang/ClassLoader.definePackage(Ljava/lang/String;Ljava/lang/Module;)Ljava/lang/Package;",
        object_value(loader), name, module);
}

/* Enters a package in its loader's map, unless that is Java's own business. Takes NULL. */
static void show_package(Thread *thread, Object *loader, Package *package)
{
    if (thread->error || !package || package->shown_to_java || !package->first || package->first->domain ||
        package->first->loader->role == ROLE_BOOT)
        return;
    Object *name = string_intern(thread, string_of_request(thread, symbol_text(package->name)));
    if (package->module || !package->name->length)
        define_package(thread, loader, object_value(name),
                       object_value(class_module_object(thread, package->first)));
    else
        CALL(thread,
             "java/util/concurrent/ConcurrentHashMap.putIfAbsent(Ljava/lang/Object;Ljava/lang/Object;)Ljava/"
             "lang/Object;",
             package_map(thread, loader), object_value(name),
             object_value(package_from_manifest(thread, loader, package, name)));
    package->shown_to_java = !thread->error;
}

static Package *find_package(const Loader *loader, Text name)
{
    const Symbol *symbol = symbol_find(loader->vm->symbols, name);
    return symbol ? table_get(&loader->packages, symbol) : NULL;
}

/* The Package for an entry of the map, which may hold only a name and a module so far. */
static Value complete_package(Thread *thread, const Object *loader, const Object *entry)
{
    if (!entry || object_is(entry, known_class(thread, "java/lang/Package")))
        return object_value(entry);
    return define_package(thread, loader, GET(thread, entry, "java/lang/NamedPackage.name"),
                          GET(thread, entry, "java/lang/NamedPackage.module"));
}

NATIVE(package_of_class)
{
    if (!args[1].o)
        return throw_null_pointer(thread);
    const Class *cls = mirror_class(args[1].o);
    if (cls->primitive || cls->component)
        return NO_VALUE;
    show_package(thread, loader_object(thread, cls->loader), cls->package);
    Value name = CALL(thread, "java/lang/Class.getPackageName()Ljava/lang/String;", args[1]);
    return define_package(thread, args[0].o, name, GET(thread, args[1].o, "java/lang/Class.module"));
}

NATIVE(defined_package)
{
    if (!args[1].o)
        return throw_new(thread, "java/lang/NullPointerException", "name cannot be null");
    Buffer name = {};
    const Loader *loader = loader_of_object(thread, args[0].o);
    if (request_of_string(thread, args[1].o, &name))
        show_package(thread, args[0].o, find_package(loader, buffer_text(&name)));
    buffer_free(&name);
    Value entry =
        CALL(thread, "java/util/concurrent/ConcurrentHashMap.get(Ljava/lang/Object;)Ljava/lang/Object;",
             package_map(thread, args[0].o), args[1]);
    return complete_package(thread, args[0].o, entry.o);
}

NATIVE(package_stream)
{
    const Loader *loader = loader_of_object(thread, args[0].o);
    for (size_t i = 0; !thread->error && i < loader->defined.count; i++)
        show_package(thread, args[0].o, loader->defined.items[i]->package);
    Value values = CALL(thread, "java/util/concurrent/ConcurrentHashMap.values()Ljava/util/Collection;",
                        package_map(thread, args[0].o));
    Object *array = CALL(thread, "java/util/Collection.toArray()[Ljava/lang/Object;", values).o;
    for (int32_t i = 0; !thread->error && i < array->length; i++)
        array_set(array, (size_t)i, complete_package(thread, args[0].o, array_get(array, (size_t)i)).o);
    return CALL(thread, "java/util/Arrays.stream([Ljava/lang/Object;)Ljava/util/stream/Stream;",
                object_value(array));
}

NATIVE(boot_package_location)
{
    Buffer name = {};
    string_read(thread, args[0].o, &name);
    const Package *package = find_package(thread->vm->boot, buffer_text(&name));
    buffer_clear(&name);
    if (package && package->first && package->module) {
        buffer_format(&name, "jrt:/%s", package->module->name);
        return object_value(string_of_buffer(thread, &name));
    }
    buffer_free(&name);
    return NO_VALUE;
}

static bool opens_named_package(const Class *cls)
{
    return cls->package->first == cls && cls->package->module && cls->package->module->role == ROLE_BOOT;
}

NATIVE(boot_package_names)
{
    const Loader *boot = thread->vm->boot;
    size_t classes = boot->defined.count, count = 0;
    for (size_t i = 0; i < classes; i++)
        count += opens_named_package(boot->defined.items[i]);
    Object *names = string_array_new(thread, (int64_t)count);
    for (size_t i = 0, next = 0; i < classes; i++)
        if (opens_named_package(boot->defined.items[i]))
            array_set(names, next++, string_new(thread, symbol_text(boot->defined.items[i]->package->name)));
    return object_value(names);
}

const Native packages_natives[] = {
    OF_CLASS("java/lang/Class"),
    BIND("getProtectionDomain0()Ljava/security/ProtectionDomain;", own_domain),
    REPLACE("getProtectionDomain()Ljava/security/ProtectionDomain;", public_domain),
    OF_CLASS("java/security/AccessController"),
    BIND("getProtectionDomain(Ljava/lang/Class;)Ljava/security/ProtectionDomain;", own_domain),
    OF_CLASS("java/lang/ClassLoader"),
    REPLACE("definePackage(Ljava/lang/Class;)Ljava/lang/Package;", package_of_class),
    REPLACE("getDefinedPackage(Ljava/lang/String;)Ljava/lang/Package;", defined_package),
    REPLACE("packages()Ljava/util/stream/Stream;", package_stream),
    OF_CLASS("jdk/internal/loader/BootLoader"),
    BIND("getSystemPackageLocation(Ljava/lang/String;)Ljava/lang/String;", boot_package_location),
    BIND("getSystemPackageNames()[Ljava/lang/String;", boot_package_names),
    {},
};
