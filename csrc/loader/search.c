#include "loader/search.h"

#include "base/unicode.h"
#include "loader/dex_path.h"
#include "loader/loader.h"
#include "loader/machine.h"
#include "loader/thread.h"

/* The name of the file that holds a class, in the VM's workbench. */
static bool class_file_name(Thread *thread, Text request, Text *name)
{
    Buffer *file = &thread->vm->workbench->file;
    buffer_clear(file);
    unicode_append_standard(file, request);
    for (char *dot = file->data;
         !file->failed && (dot = memchr(dot, '.', (size_t)(file->data + file->length - dot)));)
        *dot = '/';
    buffer_append(file, TEXT(".class"));
    *name = buffer_text(file);
    return !file->failed || fail_no_memory(&thread->error);
}

static bool is_listed_package(const Loader *loader, Text name)
{
    for (size_t i = 0; i < loader->parent_first.count; i++) {
        Text package = loader->parent_first.items[i];
        if (text_starts_with(name, package) &&
            (!package.length || name.length == package.length || name.data[package.length] == '/'))
            return true;
    }
    return false;
}

static bool is_jdk_file(Thread *thread, Text name, bool *found)
{
    VM *vm = thread->vm;
    Entry entry = {};
    const Module *module;
    *found = text_starts_with(name, TEXT("java/"));
    if (*found)
        return true;
    if (!jdk_package_module(vm->jdk, text_before_last(name, '/'), &module, &thread->error))
        return false;
    *found = module && module_find(module, name, &entry);
    /* JDK 8 keeps its classes on class paths, among files such as manifests that every jar has. */
    bool on_path = vm->feature <= 8 && !text_starts_with(name, TEXT("META-INF/"));
    for (Loader *loader = vm->platform; on_path && loader && !*found; loader = loader->parent) {
        if (!classpath_find(loader->path, name, &entry, &thread->error))
            return false;
        *found = entry.source;
    }
    return true;
}

static Route parent_first(Loader *loader)
{
    return loader->parent ? (Route){.order = {loader->parent, loader}} : (Route){.order = {loader}};
}

static bool delegates_last(const Loader *loader)
{
    return loader->dex && loader->dex->role >= DEX_LAST;
}

static Route parent_last(Loader *loader, bool with_parent)
{
    return (Route){.order = {loader->vm->boot, loader, with_parent ? loader->parent : NULL}};
}

bool route_resource(Thread *thread, Loader *loader, Text name, Route *route)
{
    *route =
        delegates_last(loader) ? parent_last(loader, loader->dex->role == DEX_LAST) : parent_first(loader);
    if (!loader->child_first || is_listed_package(loader, name))
        return true;
    bool from_jdk;
    if (!is_jdk_file(thread, name, &from_jdk))
        return false;
    if (!from_jdk)
        *route = (Route){.order = {loader, loader->parent}};
    return true;
}

bool route_class(Thread *thread, Loader *loader, Text request, Route *route)
{
    *route = delegates_last(loader) ? parent_last(loader, loader->parent->role != ROLE_BOOT)
                                    : parent_first(loader);
    if (loader->role == ROLE_CUSTOM) {
        Text file;
        return !loader->child_first || is_listed_package(loader, request) ||
               (class_file_name(thread, request, &file) && route_resource(thread, loader, file, route));
    }
    /* The built-in loaders go straight to the one whose module owns the package, child or parent. */
    const Module *module;
    if (!jdk_package_module(thread->vm->jdk, text_before_last(request, '/'), &module, &thread->error))
        return false;
    /* Android has no platform loader: its boot loader serves java.sql too. */
    bool android = loader->dex && loader->dex->role == DEX_BOOT;
    if (module && (loader->role != ROLE_BOOT || module->role <= (android ? ROLE_PLATFORM : ROLE_BOOT)))
        *route = (Route){{module_loader(thread->vm, module)}, module};
    return true;
}

static bool pace_opening(void *thread)
{
    constexpr uint64_t STEPS_FOR_A_JAR = 1 << 20;
    return thread_pace(thread, STEPS_FOR_A_JAR);
}

bool search_class(Thread *thread, Loader *loader, Text request, const Route *route, Entry *entry)
{
    if (loader_is_android(loader)) {
        *entry = dex_path_find(loader->dex, request);
        return true;
    }
    *entry = (Entry){};
    bool elsewhere = route->module && route->module->role != loader->role;
    if (elsewhere || (!route->module && !loader->path && !loader->dex) ||
        (loader->role == ROLE_BOOT && text_contains(request, '.')))
        return true;
    Text file;
    if (!class_file_name(thread, request, &file))
        return false;
    if (!route->module) {
        bool ok = !loader->path || classpath_find_paced(loader->path, file, (Pacer){pace_opening, thread},
                                                        entry, &thread->error);
        if (ok && !entry->source)
            *entry = dex_path_find(loader->dex, request);
        return ok;
    }
    if (!module_find(route->module, file, entry))
        *entry = (Entry){};
    return true;
}

static bool search_module(Thread *thread, const Loader *loader, const Module *module, Text name,
                          EntryList *entries)
{
    Entry entry;
    return module->role != loader->role || !module_find(module, name, &entry) ||
           VECTOR_PUSH(entries, entry) || fail_no_memory(&thread->error);
}

static bool search_modules(Thread *thread, const Loader *loader, Text name, Wanted wanted, EntryList *entries)
{
    Jdk *jdk = thread->vm->jdk;
    Text package = text_before_last(name, '/');
    const Module *owner, *const *modules;
    size_t count;
    if (!jdk_package_module(jdk, package, &owner, &thread->error))
        return false;
    if (owner) {
        bool visible = wanted == ALL_COPIES || text_ends_with(name, TEXT(".class")) ||
                       module_opens(owner, package, NULL);
        return !visible || search_module(thread, loader, owner, name, entries);
    }
    if (!jdk_modules(jdk, &modules, &count, &thread->error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!search_module(thread, loader, modules[i], name, entries))
            return false;
    return true;
}

bool search_files(Thread *thread, Loader *loader, Text name, Wanted wanted, EntryList *entries)
{
    size_t before = entries->count;
    if (loader->role != ROLE_CUSTOM && !search_modules(thread, loader, name, wanted, entries))
        return false;
    if (wanted == ALL_COPIES && loader->dex && text_ends_with(name, TEXT(".class"))) {
        if (!dex_path_find_all(loader->dex, name, entries))
            return fail_no_memory(&thread->error);
        if (loader_is_android(loader))
            return true;
    }
    if (!loader->path || (wanted == FIRST_RESOURCE && entries->count > before))
        return true;
    if (wanted != FIRST_RESOURCE)
        return classpath_find_all(loader->path, name, entries, &thread->error);
    Entry entry;
    return classpath_find(loader->path, name, &entry, &thread->error) &&
           (!entry.source || VECTOR_PUSH(entries, entry) || fail_no_memory(&thread->error));
}

static bool pace_listing(void *thread)
{
    constexpr uint64_t STEPS_FOR_A_FILE = 1024;
    return thread_pace(thread, STEPS_FOR_A_FILE);
}

bool loader_source(Thread *thread, Loader *loader, size_t position, const Source **source, FileList *files)
{
    Jdk *jdk = thread->vm->jdk;
    const Module *const *modules = NULL;
    size_t count = 0;
    *source = NULL;
    /* The app loader has a few of the JDK's tool modules, but to its users it is the class path. */
    if (loader->role < ROLE_APP && !jdk_modules(jdk, &modules, &count, &thread->error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (modules[i]->role == loader->role && position-- == 0) {
            *source = module_source(modules[i]);
            return module_files(jdk, modules[i], files, &thread->error);
        }
    }
    size_t dex_count = loader->dex ? loader->dex->order.count : 0;
    if (position < dex_count) {
        const DexSource *dex = loader->dex->order.items[position];
        *source = &dex->source;
        *files = (FileList){dex->files, dex->dex->classes.count};
        return true;
    }
    position -= dex_count;
    return !loader->path ||
           (classpath_source(loader->path, position, source, &thread->error) &&
            (!*source ||
             classpath_files(loader->path, *source, (Pacer){pace_listing, thread}, files, &thread->error)));
}

bool loader_takes_classes(const Loader *loader, const Source *source)
{
    return source->kind == SOURCE_DEX || !loader_is_android(loader);
}

bool loader_prefers(const Loader *loader, const File *file)
{
    SourceKind kind = file->entry.source->kind;
    return kind == SOURCE_MODULE ||
           (kind == SOURCE_DEX ? dex_path_wins(loader->dex, file) : classpath_wins(loader->path, file));
}
