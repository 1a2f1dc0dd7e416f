#include "source/modules.h"

#include "base/table.h"
#include "source/module_roles.h"
#include "source/spelling.h"

enum { FIRST_MODULAR_RELEASE = 9, LAST_PLAUSIBLE_RELEASE = 1000 };

static SystemModule *module_new(Modules *modules, const char *name)
{
    Arena *arena = &modules->describer.arena;
    Text prefix = TEXT("jrt:/"), own = text_of(name);
    SystemModule *module = arena_alloc(arena, sizeof *module);
    char *url = arena_alloc(arena, prefix.length + own.length + 1);
    if (!module || !url)
        return NULL;
    memcpy(url, prefix.data, prefix.length);
    memcpy(url + prefix.length, own.data, own.length);
    module->module = (Module){.name = name, .role = module_role(name, modules->release.feature)};
    module->source = (ImageSource){{url, SOURCE_MODULE}, &modules->image, own};
    return module;
}

bool modules_open(Modules *modules, const char *image_path, Error **error)
{
    if (!image_open(&modules->image, image_path, error))
        return false;
    SystemModule *base = modules->base = module_new(modules, "java.base");
    if (!base)
        return fail_no_memory(error);
    if (!module_describe(&modules->describer, base, error))
        return false;
    char *rest;
    long feature = strtol(base->module.version ? base->module.version : "", &rest, 10);
    if (feature < FIRST_MODULAR_RELEASE || feature > LAST_PLAUSIBLE_RELEASE)
        return fail(error, ERROR_IO, "java.base does not state its version");
    long update = text_starts_with(text_of(rest), TEXT(".0.")) ? strtol(rest + strlen(".0."), NULL, 10) : 0;
    modules->release =
        release_of((int)feature, update > 0 && update < LAST_PLAUSIBLE_RELEASE ? (int)update : 0);
    base->resolved = true;
    /* So that an image that cannot be read is refused now, and not class by class. */
    Entry object;
    Text bytes;
    if (!image_find(&base->source, TEXT("java/lang/Object.class"), &object))
        return fail(error, ERROR_IO, "it has no java.lang.Object");
    return image_read(&object, &modules->describer.reader, &bytes, error);
}

void modules_free(Modules *modules)
{
    for (size_t i = 0; i < modules->all.count; i++) {
        if (modules->all.items[i] != modules->base)
            module_release(modules->all.items[i]);
    }
    if (modules->base)
        module_release(modules->base);
    free((void *)modules->all.items);
    free((void *)modules->resolved.items);
    describer_free(&modules->describer);
    image_close(&modules->image);
}

static int compare_modules(const void *a, const void *b)
{
    return names_compare(&(*(SystemModule *const *)a)->source.module,
                         &(*(SystemModule *const *)b)->source.module);
}

bool modules_list(Modules *modules, Error **error)
{
    if (modules->all.count)
        return true;
    if (!VECTOR_PUSH(&modules->all, modules->base))
        return fail_no_memory(error);
    for (size_t i = 0, count = image_module_count(&modules->image); i < count; i++) {
        const char *name = image_module_name(&modules->image, i);
        if (!strcmp(name, modules->base->module.name))
            continue;
        SystemModule *module = module_new(modules, name);
        if (!module || !VECTOR_PUSH(&modules->all, module)) {
            modules->all.count = 0;
            return fail_no_memory(error);
        }
    }
    qsort((void *)modules->all.items, modules->all.count, sizeof(SystemModule *), compare_modules);
    for (size_t i = 0; i < modules->all.count; i++)
        modules->all.items[i]->number = i;
    return true;
}

static int compare_name_to_module(const void *name, const void *module)
{
    return names_compare(name, &(*(SystemModule *const *)module)->source.module);
}

SystemModule *modules_find(const Modules *modules, Text name)
{
    if (text_equal(name, modules->base->source.module))
        return modules->base;
    SystemModule **found =
        modules->all.count ? (SystemModule **)bsearch(&name, (void *)modules->all.items, modules->all.count,
                                                      sizeof(SystemModule *), compare_name_to_module)
                           : NULL;
    return found ? *found : NULL;
}

static bool add_roots(Modules *modules, Text names, Error **error)
{
    while (names.length) {
        Text name = text_take_until(&names, ',');
        SystemModule *module = modules_find(modules, name);
        if (module) {
            module->resolved = true;
        } else if (text_equal(name, TEXT("ALL-SYSTEM"))) {
            for (size_t i = 0; i < modules->all.count; i++)
                modules->all.items[i]->resolved = true;
        } else if (name.length && !text_equal(name, TEXT("ALL-DEFAULT")) &&
                   !text_equal(name, TEXT("ALL-MODULE-PATH"))) {
            return fail(error, ERROR_VALUE, "Module %.*s not found", TEXT_ARGS(name));
        }
    }
    return true;
}

/* An incubator module is never resolved just because it provides a service. */
static bool is_bound(const SystemModule *module, const Table *used)
{
    for (size_t i = 0; !module->incubating && i < module->provides.count; i++) {
        if (table_get(used, module->provides.items[i]))
            return true;
    }
    return false;
}

/* Adds what the resolved modules require, and the providers of the services that they use. */
static bool close_graph(Modules *modules)
{
    Table used = {};
    bool done = true;
    for (size_t before = SIZE_MAX, size = 0; done && size != before;) {
        before = size;
        size = 0;
        for (size_t i = 0; i < modules->all.count; i++) {
            SystemModule *module = modules->all.items[i];
            module->resolved = module->resolved || is_bound(module, &used);
            if (!module->resolved)
                continue;
            size++;
            for (size_t j = 0; j < module->uses.count; j++)
                done = done && table_put(&used, module->uses.items[j], module);
            for (size_t j = 0; j < module->requirements.count; j++) {
                const Requirement *requirement = &module->requirements.items[j];
                SystemModule *required = modules_find(modules, symbol_text(requirement->module));
                if (required && !requirement->optional)
                    required->resolved = true;
            }
        }
    }
    table_free(&used);
    return done;
}

/* A module reads what it requires, and what those require transitively. `queue` has room for all modules. */
static void find_reads(const Modules *modules, const SystemModule *module, bool *reads,
                       const SystemModule **queue)
{
    size_t count = 0;
    queue[count++] = module;
    reads[module->number] = true;
    for (size_t next = 0; next < count; next++) {
        for (size_t i = 0; i < queue[next]->requirements.count; i++) {
            const Requirement *requirement = &queue[next]->requirements.items[i];
            const SystemModule *other = modules_find(modules, symbol_text(requirement->module));
            if (other && other->resolved && !reads[other->number] && (!next || requirement->transitive)) {
                reads[other->number] = true;
                queue[count++] = other;
            }
        }
    }
}

static bool finish_graph(Modules *modules)
{
    size_t count = modules->all.count;
    bool *reads = arena_alloc(&modules->describer.arena, count * count);
    const SystemModule **queue =
        (const SystemModule **)arena_alloc(&modules->describer.arena, count * sizeof(void *));
    if (!reads || !queue || !VECTOR_RESERVE(&modules->resolved, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        SystemModule *module = modules->all.items[i];
        if (module->resolved) {
            find_reads(modules, module, reads + i * count, queue);
            module->reads = reads + i * count;
            modules->resolved.items[modules->resolved.count++] = &module->module;
        }
    }
    return true;
}

bool modules_resolve(Modules *modules, StringList added, Error **error)
{
    if (modules->resolved.count)
        return true;
    if (!modules_list(modules, error))
        return false;
    for (size_t i = 0; i < modules->all.count; i++) {
        SystemModule *module = modules->all.items[i];
        if (!module_describe(&modules->describer, module, error))
            return false;
        module->resolved |= module->exports_api && !module->not_default;
    }
    for (size_t i = 0; i < added.count; i++) {
        if (!add_roots(modules, text_of(added.items[i]), error))
            return false;
    }
    return (close_graph(modules) && finish_graph(modules)) || fail_no_memory(error);
}
