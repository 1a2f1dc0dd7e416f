/* One chain of loaders: each Loader and its java.lang.ClassLoader, and how either asks the other for a class.
 */
#include "runtime/monitor.h"
#include "runtime/system/system.h"

#include "loader/delegate.h"
#include "loader/loader.h"
#include "loader/thread.h"

static void tie(Loader *loader, Object *object)
{
    if (!object)
        return;
    *object_link(object) = loader;
    if (loader->role != ROLE_BOOT)
        loader->object = object;
}

/* The JDK keeps the boot loader's modules and packages in an object too, which it never shows. */
static void tie_builtin_loaders(Thread *thread)
{
    VM *vm = thread->vm;
    if (vm->app->object || !initialize_class(thread, known_class(thread, "jdk/internal/loader/ClassLoaders")))
        return;
    tie(vm->boot, GET(thread, NULL, "jdk/internal/loader/ClassLoaders.BOOT_LOADER").o);
    tie(vm->platform, GET(thread, NULL, "jdk/internal/loader/ClassLoaders.PLATFORM_LOADER").o);
    tie(vm->app, GET(thread, NULL, "jdk/internal/loader/ClassLoaders.APP_LOADER").o);
}

Object *loader_object(Thread *thread, Loader *loader)
{
    if (thread->error || loader->role == ROLE_BOOT)
        return NULL;
    if (!loader->object)
        tie_builtin_loaders(thread);
    if (!loader->object && loader->role == ROLE_CUSTOM) {
        Object *object = host_loader_new(thread, loader);
        /* Its constructor ran Java code, during which another thread may have made one. */
        if (!loader->object)
            tie(loader, object);
    }
    return loader->object;
}

static Class *call_load_class(Thread *thread, Object *loader, Text request)
{
    Object *name = string_of_request(thread, request);
    bool locks = !GET(thread, loader, "java/lang/ClassLoader.parallelLockMap").o;
    size_t held = thread->java->held.count;
    if (thread->error || (locks && !monitor_enter_slowly(thread, loader)))
        return NULL;
    Object *mirror = CALL(thread, "java/lang/ClassLoader.loadClass(Ljava/lang/String;)Ljava/lang/Class;",
                          object_value(loader), object_value(name))
                         .o;
    monitors_abandon(thread, held);
    return mirror && !thread->error ? mirror_class(mirror) : NULL;
}

static Class *load_class_in_java(Thread *thread, Loader *loader, Text request)
{
    Scope scope;
    if (!scope_enter(thread, &scope))
        return NULL;
    Class *cls = call_load_class(thread, loader->object, request);
    scope_leave(thread, &scope);
    return cls;
}

/* Messages name it as the JDK's own do. */
static void take_label(Thread *thread, Loader *loader, const Object *object)
{
    Buffer label = {};
    if (string_read(thread, GET(thread, object, "java/lang/ClassLoader.nameAndId").o, &label) &&
        label.length) {
        free(loader->label);
        loader->label = buffer_detach(&label);
    }
    buffer_free(&label);
}

static Loader *adopt(Thread *thread, Object *object)
{
    Loader *parent = thread_check_stack(thread)
                         ? loader_of_object(thread, GET(thread, object, "java/lang/ClassLoader.parent").o)
                         : NULL;
    Buffer type = {}, name = {};
    buffer_format(&type, "~%s", object->cls->name->text);
    string_read(thread, GET(thread, object, "java/lang/ClassLoader.name").o, &name);
    Loader *loader = !check_buffer(thread, &type)
                         ? NULL
                         : loader_new(thread->vm, parent, buffer_string(&type),
                                      name.length ? buffer_string(&name) : NULL, &thread->error);
    buffer_free(&type);
    buffer_free(&name);
    if (!loader)
        return NULL;
    loader->made_in_java = true;
    loader->reflective = object->cls->loader->role == ROLE_BOOT &&
                         SYMBOL_IS(object->cls->name, "jdk/internal/reflect/DelegatingClassLoader");
    loader->load_class = loader->reflective ? NULL : load_class_in_java;
    take_label(thread, loader, object);
    tie(loader, object);
    return thread->error ? NULL : loader;
}

Loader *loader_of_object(Thread *thread, Object *object)
{
    if (object && !*object_link(object))
        tie_builtin_loaders(thread);
    if (thread->error)
        return NULL;
    return !object ? thread->vm->boot : *object_link(object) ? *object_link(object) : adopt(thread, object);
}

static Value mirror_or_null(Thread *thread, Class *cls)
{
    if (!cls && is_miss(thread))
        error_clear(&thread->error);
    return object_value(class_mirror(thread, cls));
}

static Value look_up(Thread *thread, Object *object, const Object *name, LoaderHook *how)
{
    Buffer request = {};
    Loader *loader = loader_of_object(thread, object);
    Class *cls =
        name && request_of_string(thread, name, &request) ? how(thread, loader, buffer_text(&request)) : NULL;
    buffer_free(&request);
    return mirror_or_null(thread, cls);
}

static Class *recorded(Thread *, Loader *loader, Text request)
{
    return loader_find_loaded(loader, request);
}

NATIVE(find_loaded_class)
{
    return look_up(thread, args[0].o, args[1].o, recorded);
}

NATIVE(find_bootstrap_class)
{
    return look_up(thread, NULL, args[0].o, loader_delegate);
}

NATIVE(load_class_or_null)
{
    return args[1].o ? look_up(thread, args[0].o, args[1].o, loader_delegate) : throw_null_pointer(thread);
}

NATIVE(find_on_class_path)
{
    return look_up(thread, args[0].o, args[1].o, loader_find_own);
}

NATIVE(find_in_module)
{
    return look_up(thread, args[0].o, args[2].o, loader_find_own);
}

NATIVE(for_name)
{
    if (!args[0].o)
        return throw_null_pointer(thread);
    Buffer request = {};
    Loader *loader = loader_of_object(thread, args[2].o);
    Class *cls = NULL;
    if (request_of_string(thread, args[0].o, &request)) {
        Text name = buffer_text(&request);
        cls = loader_for_name(thread, loader, name);
        /* Where no Java code throws it, HotSpot's exception has the name in internal form. */
        if (!cls && thread->error->kind == ERROR_CLASS_NOT_FOUND &&
            (loader->role == ROLE_BOOT || !is_plausible_name(name)) && !text_contains(name, '.'))
            fail(&thread->error, ERROR_CLASS_NOT_FOUND, "%.*s", TEXT_ARGS(name));
    }
    buffer_free(&request);
    if (cls && args[1].i)
        initialize_class(thread, cls);
    return object_value(class_mirror(thread, cls));
}

const Native loaders_natives[] = {
    OF_CLASS("java/lang/Class"),
    BIND("forName0(Ljava/lang/String;ZLjava/lang/ClassLoader;Ljava/lang/Class;)Ljava/lang/Class;", for_name),
    BIND("forName0(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;", for_name),
    OF_CLASS("java/lang/ClassLoader"),
    BIND("findLoadedClass0(Ljava/lang/String;)Ljava/lang/Class;", find_loaded_class),
    BIND("findBootstrapClass(Ljava/lang/String;)Ljava/lang/Class;", find_bootstrap_class),
    OF_CLASS("jdk/internal/loader/BuiltinClassLoader"),
    REPLACE("loadClassOrNull(Ljava/lang/String;Z)Ljava/lang/Class;", load_class_or_null),
    REPLACE("findClassOnClassPathOrNull(Ljava/lang/String;)Ljava/lang/Class;", find_on_class_path),
    REPLACE("findClassInModuleOrNull(Ljdk/internal/loader/BuiltinClassLoader$LoadedModule;Ljava/lang/"
            "String;)Ljava/lang/Class;",
            find_in_module),
    {},
};
