#include "loader/loader.h"

#include "loader/dex_path.h"
#include "source/jdk.h"

bool loader_rename(Loader *loader, const char *type, const char *name, Error **error)
{
    Buffer shown = {}, label = {};
    if (!name) {
        buffer_format(&shown, "%s@%x", type, loader->id);
        buffer_format(&label, "%s @%x", type, loader->id);
    } else {
        buffer_format(&shown, "%s", name);
        if (loader->role == ROLE_CUSTOM)
            buffer_format(&label, "'%s' @%x", name, loader->id);
        else
            buffer_format(&label, "'%s'", loader->role == ROLE_BOOT ? "bootstrap" : name);
    }
    if (shown.failed || label.failed) {
        buffer_free(&shown);
        buffer_free(&label);
        return fail_no_memory(error);
    }
    free(loader->name);
    free(loader->label);
    loader->name = shown.data;
    loader->label = label.data;
    return true;
}

Loader *loader_new(VM *vm, Loader *parent, const char *type, const char *name, Error **error)
{
    if (parent && parent->depth >= MAX_LOADER_DEPTH) {
        fail(error, ERROR_LIMIT, "a loader cannot have more than %d ancestors", MAX_LOADER_DEPTH);
        return NULL;
    }
    Loader *loader = VECTOR_RESERVE(&vm->loaders, vm->loaders.count + 1) ? malloc(sizeof *loader) : NULL;
    if (!loader) {
        fail_no_memory(error);
        return NULL;
    }
    /* The first three loaders of a VM are its built-in ones, in the order of their roles. */
    size_t place = vm->loaders.count;
    *loader = (Loader){.vm = vm,
                       .parent = parent,
                       .role = place < ROLE_CUSTOM ? (LoaderRole)place : ROLE_CUSTOM,
                       .id = (uint32_t)++vm->stats.loaders_made,
                       .depth = parent ? parent->depth + 1 : 0};
    if (!loader_rename(loader, type, name, error)) {
        free(loader);
        return NULL;
    }
    vm->loaders.items[vm->loaders.count++] = loader;
    return loader;
}

void loader_free(Loader *loader)
{
    for (size_t i = 0; i < loader->defined.count; i++)
        classdef_free(loader->defined.items[i]->def);
    for (size_t i = 0; i < loader->failures.count; i++)
        error_clear(&loader->failures.items[i]);
    classpath_free(loader->path);
    dex_path_free(loader->dex);
    table_free(&loader->recorded);
    table_free(&loader->packages);
    table_free(&loader->labels);
    arena_free(&loader->arena);
    free((void *)loader->defined.items);
    free((void *)loader->failures.items);
    free((void *)loader->kept.items);
    free(loader->parent_first.items);
    free(loader->name);
    free(loader->label);
    free(loader);
}

ClassPath *loader_path(Loader *loader, Error **error)
{
    loader->vm->path_changes++;
    if (!loader->path)
        loader->path =
            classpath_new(jdk_release(loader->vm->jdk), loader->role == ROLE_BOOT, &loader->vm->warnings);
    if (!loader->path)
        fail_no_memory(error);
    return loader->path;
}

bool loader_add_parent_first(Loader *loader, Text package, Error **error)
{
    Text copy = {arena_string(&loader->arena, package), package.length};
    return (copy.data && VECTOR_PUSH(&loader->parent_first, copy)) || fail_no_memory(error);
}

const Source *loader_label_source(Loader *loader, Text name, Error **error)
{
    Symbol *key = symbol_intern(loader->vm->symbols, name);
    Source *source = key ? table_get(&loader->labels, key) : NULL;
    if (source)
        return source;
    source = key ? arena_alloc(&loader->arena, sizeof *source) : NULL;
    if (!source || !table_put(&loader->labels, key, source)) {
        fail_no_memory(error);
        return NULL;
    }
    source->name = key->text;
    return source;
}

Error *loader_keep_failure(Loader *loader, const Error *error, Error **problem)
{
    if (!error_collect(&loader->failure_bytes, error, problem))
        return NULL;
    Error *copy = error_plain_copy(error);
    if (copy && VECTOR_PUSH(&loader->failures, copy))
        return copy;
    error_clear(&copy);
    fail_no_memory(problem);
    return NULL;
}

Package *loader_package_of(Loader *loader, Text name, Error **error)
{
    VM *vm = loader->vm;
    Text wanted = text_before_last(name, '/');
    /* Classes tend to come package by package. */
    Package *package =
        loader->defined.count ? loader->defined.items[loader->defined.count - 1]->package : NULL;
    if (package && text_equal(symbol_text(package->name), wanted))
        return package;
    Symbol *key = symbol_intern(vm->symbols, wanted);
    package = key ? table_get(&loader->packages, key) : NULL;
    if (package)
        return package;
    const Module *module = NULL;
    if (loader->role != ROLE_CUSTOM && !jdk_package_module(vm->jdk, wanted, &module, error))
        return NULL;
    package = key ? arena_alloc(&loader->arena, sizeof *package) : NULL;
    if (!package || !table_put(&loader->packages, key, package)) {
        fail_no_memory(error);
        return NULL;
    }
    package->name = key;
    package->module = module && module->role == loader->role ? module : NULL;
    return package;
}
