/* java.lang.Module. The loaders know the boot layer before Java defines it, so for that only the objects are
 * noted. What comes later, such as a proxy's module or an added export, changes what code may access. */
#include "runtime/system/system.h"

#include "loader/loader.h"
#include "runtime/class_space.h"
#include "runtime/heap/space.h"

Object *class_module_object(Thread *thread, const Class *cls)
{
    if (cls->package->module)
        return cls->package->module_object;
    if (cls->loader->role == ROLE_BOOT)
        return CALL(thread, "jdk/internal/loader/BootLoader.getUnnamedModule()Ljava/lang/Module;", NO_VALUE)
            .o;
    const Object *loader = loader_object(thread, cls->loader);
    return GET(thread, loader, "java/lang/ClassLoader.unnamedModule").o;
}

static Loader *loader_of_module(Thread *thread, const Object *module)
{
    return loader_of_object(thread, GET(thread, module, "java/lang/Module.loader").o);
}

static Package *package_named(Thread *thread, Loader *loader, const Object *name, Buffer *scratch)
{
    if (!name)
        throw_null_pointer(thread);
    buffer_clear(scratch);
    request_of_string(thread, name, scratch);
    buffer_append(scratch, TEXT("/"));
    return check_buffer(thread, scratch) ? loader_package_of(loader, buffer_text(scratch), &thread->error)
                                         : NULL;
}

static const char *copy_string(Thread *thread, Loader *loader, const Object *string)
{
    Buffer text = {};
    const char *copy =
        string_read(thread, string, &text) ? arena_string(&loader->arena, buffer_text(&text)) : NULL;
    buffer_free(&text);
    if (!copy)
        fail_no_memory(&thread->error);
    return copy;
}

static Module *module_new(Thread *thread, Loader *loader, const Object *object, const Object *version)
{
    Module module = {.name = copy_string(thread, loader, GET(thread, object, "java/lang/Module.name").o),
                     .version = version ? copy_string(thread, loader, version) : NULL,
                     .role = ROLE_CUSTOM};
    Module *copy = thread->error ? NULL : arena_copy(&loader->arena, &module, sizeof module);
    if (!copy && !thread->error)
        fail_no_memory(&thread->error);
    return copy;
}

static void give_module(Thread *thread, const Class *cls)
{
    for (; cls; cls = cls->array)
        if (cls->mirror)
            SET(thread, cls->mirror, "java/lang/Class.module", object_value(cls->package->module_object));
}

/* Many classes have mirrors before java.base is defined. */
static void give_early_mirrors_their_module(Thread *thread)
{
    const VM *vm = thread->vm;
    for (size_t i = 0; i < vm->boot->defined.count; i++)
        give_module(thread, vm->boot->defined.items[i]);
    for (size_t i = 0; i < COUNT_OF(vm->primitives); i++)
        give_module(thread, vm->primitives[i]);
}

static bool check_package_free(Thread *thread, const Package *package, const Module *module)
{
    if (package->module)
        throw_new(thread, "java/lang/IllegalStateException",
                  "Package ~%s for module %s is already in another module, %s, defined to the class loader",
                  package->name->text, module->name, package->module->name);
    else if (package->first)
        throw_new(thread, "java/lang/IllegalStateException",
                  "Package ~%s for module %s is already in the unnamed module defined to the class loader",
                  package->name->text, module->name);
    return !thread->error;
}

typedef VECTOR(Package *) Packages;

static void gather_packages(Thread *thread, Loader *loader, const Object *names, Packages *packages)
{
    Buffer scratch = {};
    for (int32_t i = 0; names && i < names->length && !thread->error; i++) {
        Package *package = package_named(thread, loader, array_get(names, (size_t)i), &scratch);
        if (package && !VECTOR_PUSH(packages, package))
            fail_no_memory(&thread->error);
    }
    buffer_free(&scratch);
}

NATIVE(define_module)
{
    Boot *boot = boot_of(thread);
    Object *object = args[0].o;
    Loader *loader = loader_of_module(thread, object);
    Packages packages = {};
    if (class_space_begin(thread, SPENDER_PROGRAM)) {
        gather_packages(thread, loader, args[4].o, &packages);
        class_space_end(thread, NULL);
    }
    const Module *module = !boot->layer_ready && packages.count ? packages.items[0]->module : NULL;
    if (!module && loader && !thread->error) {
        module = module_new(thread, loader, object, args[2].o);
        for (size_t i = 0;
             module && i < packages.count && check_package_free(thread, packages.items[i], module);)
            i++;
    }
    if (keep_with_loader(thread, loader, object) && !table_put(&boot->modules, object, (void *)module))
        fail_no_memory(&thread->error);
    for (size_t i = 0; !thread->error && i < packages.count; i++) {
        packages.items[i]->module = module;
        packages.items[i]->module_object = object;
        packages.items[i]->exported_to_all = args[1].i;
    }
    free((void *)packages.items);
    if (!thread->error && boot->modules.count == 1)
        give_early_mirrors_their_module(thread);
    return NO_VALUE;
}

/* Adds `module` to a list that belongs to `owner`. */
static void grant(Thread *thread, Loader *owner, Grantee **list, const Object *module)
{
    const void *named = table_get(&boot_of(thread)->modules, module);
    const Loader *loader = loader_of_module(thread, module);
    if (thread->error)
        return;
    Grantee *added = malloc(sizeof *added);
    if (!added || !VECTOR_PUSH(&thread->vm->grantees, added)) {
        free(added);
        fail_no_memory(&thread->error);
        return;
    }
    *added = (Grantee){*list, named ? named : loader, list, owner, loader};
    *list = added;
}

static bool module_is_dead(const void *object, void *, void *heap)
{
    return !heap_is_marked(heap, object);
}

static bool domain_is_dead(const void *, void *object, void *heap)
{
    return !heap_is_marked(heap, object);
}

void boot_forget_unloading(Runtime *runtime)
{
    if (!runtime->boot || !runtime->heap)
        return;
    table_remove_where(&runtime->boot->modules, module_is_dead, runtime->heap);
    table_remove_where(&runtime->boot->domains, domain_is_dead, runtime->heap);
}

/* The record of a named module that is about to change; NULL when there is nothing to note. */
static Module *changing_module(const Thread *thread, const Object *object)
{
    const Boot *boot = boot_of(thread);
    return boot->layer_ready && object ? table_get(&boot->modules, object) : NULL;
}

NATIVE(add_reads)
{
    Module *module = changing_module(thread, args[0].o);
    if (module && args[1].o)
        grant(thread, loader_of_module(thread, args[0].o), &module->reads, args[1].o);
    else if (module)
        module->reads_unnamed = true;
    return NO_VALUE;
}

static Package *exported_package(Thread *thread, const Value *args)
{
    if (!changing_module(thread, args[0].o))
        return NULL;
    Buffer scratch = {};
    Package *package = package_named(thread, loader_of_module(thread, args[0].o), args[1].o, &scratch);
    buffer_free(&scratch);
    return package;
}

NATIVE(add_exports)
{
    Package *package = exported_package(thread, args);
    if (package && args[2].o)
        grant(thread, loader_of_module(thread, args[0].o), &package->exports, args[2].o);
    return NO_VALUE;
}

NATIVE(add_exports_to_all)
{
    Package *package = exported_package(thread, args);
    if (package)
        package->exported_to_all = true;
    return NO_VALUE;
}

NATIVE(add_exports_to_unnamed)
{
    Package *package = exported_package(thread, args);
    if (package)
        package->exported = true;
    return NO_VALUE;
}

const Native modules_natives[] = {
    OF_CLASS("java/lang/Module"),
    BIND("defineModule0(Ljava/lang/Module;ZLjava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V",
         define_module),
    BIND("addReads0(Ljava/lang/Module;Ljava/lang/Module;)V", add_reads),
    BIND("addExports0(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V", add_exports),
    BIND("addExportsToAll0(Ljava/lang/Module;Ljava/lang/String;)V", add_exports_to_all),
    BIND("addExportsToAllUnnamed0(Ljava/lang/Module;Ljava/lang/String;)V", add_exports_to_unnamed),
    OF_CLASS("jdk/internal/loader/BootLoader"),
    BIND("setBootLoaderUnnamedModule0(Ljava/lang/Module;)V", native_zero),
    {},
};
