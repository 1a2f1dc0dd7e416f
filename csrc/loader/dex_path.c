#include "loader/dex_path.h"

#include "base/unicode.h"
#include "dex/convert.h"
#include "loader/describe.h"
#include "loader/loader.h"
#include "loader/machine.h"
#include "loader/thread.h"

/* A DEX file does not say how large a class is, so the workers take each for a large one. */
constexpr uint32_t LARGE_CLASS_SIZE = 32 << 10;
constexpr uint32_t MOST_WORK_AHEAD = 4 * LARGE_CLASS_SIZE;

static DexPath *path_of(Loader *loader, Error **error)
{
    if (!loader->dex && !(loader->dex = calloc(1, sizeof *loader->dex)))
        fail_no_memory(error);
    return loader->dex;
}

static bool list_classes(Arena *arena, DexSource *source)
{
    Buffer name = {};
    bool ok = true;
    for (uint32_t i = 0; ok && i < source->dex->classes.count; i++) {
        buffer_clear(&name);
        unicode_append_standard(&name, dex_class_name(source->dex, i));
        buffer_append(&name, TEXT(".class"));
        File *file = &source->files[i];
        *file = (File){{arena_string(arena, buffer_text(&name)), name.length},
                       {&source->source, file, LARGE_CLASS_SIZE}};
        ok = !name.failed && file->name.data;
    }
    buffer_free(&name);
    return ok;
}

static DexSource *known_source(const DexPath *path, const DexFile *dex)
{
    for (size_t i = 0; path && i < path->known.count; i++)
        if (path->known.items[i]->dex == dex)
            return path->known.items[i];
    return NULL;
}

static DexSource *source_of(Loader *loader, DexFile *dex, Error **error)
{
    DexSource *source = known_source(loader->dex, dex);
    if (source || !path_of(loader, error))
        return source;
    DexSource made = {.source = {dex->location, SOURCE_DEX},
                      .dex = dex,
                      .files = arena_alloc(&loader->arena, dex->classes.count * sizeof(File)),
                      .paid = arena_alloc(&loader->arena, dex->classes.count * sizeof(bool)),
                      .allowance = dex_allowance(dex)};
    source = made.files && made.paid ? arena_copy(&loader->arena, &made, sizeof made) : NULL;
    if (!source || !list_classes(&loader->arena, source) || !VECTOR_PUSH(&loader->dex->known, source)) {
        fail_no_memory(error);
        return NULL;
    }
    dex_retain(dex);
    return source;
}

static const char *take_string(Text *strings)
{
    const char *first = strings->data;
    *strings = text_slice(*strings, strlen(first) + 1, strings->length);
    return first;
}

static bool replace_resources(Loader *loader, Text paths, Error **error)
{
    loader->vm->path_changes++;
    if (loader->path) {
        if (!VECTOR_PUSH(&loader->dex->retired, loader->path))
            return fail_no_memory(error);
        classpath_close(loader->path);
    }
    /* Android ignores a manifest's Class-Path and a jar's signatures here, as a boot path does. */
    loader->path = classpath_new(jdk_release(loader->vm->jdk), true, &loader->vm->warnings);
    bool ok = loader->path || fail_no_memory(error);
    while (ok && paths.length)
        ok = classpath_add(loader->path, take_string(&paths), error);
    return ok;
}

static void forget_open_failures(DexPath *path)
{
    while (path->open_failures.count)
        error_clear(&path->open_failures.items[--path->open_failures.count]);
}

static bool replace_open_failures(DexPath *path, Text messages, Error **error)
{
    forget_open_failures(path);
    while (messages.length) {
        if (!VECTOR_PUSH(&path->open_failures, NULL))
            return fail_no_memory(error);
        fail(&path->open_failures.items[path->open_failures.count - 1], ERROR_IO, "%s",
             take_string(&messages));
    }
    return true;
}

bool dex_path_replace(Loader *loader, const DexElements *elements, Error **error)
{
    DexPath *path = path_of(loader, error);
    const char *description = arena_string(&loader->arena, elements->description);
    if (!path || !description || !VECTOR_RESERVE(&path->order, elements->files.count))
        return fail_no_memory(error);
    path->role = elements->role;
    path->description = description;
    path->order.count = 0;
    for (size_t i = 0; i < elements->files.count; i++) {
        DexSource *source = source_of(loader, elements->files.items[i], error);
        if (!source)
            return false;
        size_t place = 0;
        while (place < path->order.count && path->order.items[place] != source)
            place++;
        if (place == path->order.count)
            path->order.items[path->order.count++] = source;
    }
    return replace_open_failures(path, elements->failures, error) &&
           (!loader_is_android(loader) || replace_resources(loader, elements->resources, error));
}

void dex_path_free(DexPath *path)
{
    if (!path)
        return;
    forget_open_failures(path);
    for (size_t i = 0; i < path->known.count; i++)
        dex_release(path->known.items[i]->dex);
    for (size_t i = 0; i < path->retired.count; i++)
        classpath_free(path->retired.items[i]);
    table_free(&path->erroneous);
    free((void *)path->order.items);
    free((void *)path->known.items);
    free((void *)path->open_failures.items);
    free((void *)path->retired.items);
    free(path);
}

static Entry find_in(const DexSource *source, Text request)
{
    uint32_t number = dex_find_class(source->dex, request);
    return number == DEX_NO_INDEX ? (Entry){} : source->files[number].entry;
}

Entry dex_path_find(const DexPath *path, Text request)
{
    Entry entry = {};
    for (size_t i = 0; path && !entry.source && i < path->order.count; i++)
        entry = find_in(path->order.items[i], request);
    return entry;
}

bool dex_path_find_all(const DexPath *path, Text file, EntryList *entries)
{
    Buffer request = {};
    for (Text name = text_before_last(file, '.'); name.length;)
        unicode_append_modified(&request, unicode_next(&name));
    bool ok = !request.failed;
    for (size_t i = 0; ok && i < path->order.count; i++) {
        Entry entry = find_in(path->order.items[i], buffer_text(&request));
        ok = !entry.source || VECTOR_PUSH(entries, entry);
    }
    buffer_free(&request);
    return ok;
}

static uint32_t number_of(const Entry *entry)
{
    return (uint32_t)((const File *)entry->file - ((const DexSource *)entry->source)->files);
}

bool dex_path_wins(const DexPath *path, const File *file)
{
    const DexSource *source = (const DexSource *)file->entry.source;
    return dex_path_find(path, dex_class_name(source->dex, number_of(&file->entry))).source ==
           &source->source;
}

bool dex_path_entry(Loader *loader, DexFile *dex, Text request, Entry *entry, Error **error)
{
    const DexSource *source = source_of(loader, dex, error);
    *entry = source ? find_in(source, request) : (Entry){};
    return source;
}

ClassDef *dex_entry_parse_ahead(const Entry *entry, SymbolTable *symbols, ParseScratch *scratch,
                                Error **error)
{
    const DexSource *source = (const DexSource *)entry->source;
    if (source->exhausted)
        return NULL;
    return dex_class_def(source->dex, number_of(entry), symbols, scratch, &(size_t){MOST_WORK_AHEAD}, error);
}

ClassDef *dex_entry_parse(Thread *thread, const Entry *entry, ClassDef *ahead)
{
    DexSource *source = (DexSource *)entry->source;
    uint32_t number = number_of(entry);
    /* A class that could not be defined is converted again, and pays only once. */
    size_t *allowance = source->paid[number] ? &(size_t){dex_allowance(source->dex)} : &source->allowance;
    ClassDef *def = ahead;
    if (ahead && ahead->file_size <= *allowance) {
        *allowance -= ahead->file_size;
    } else {
        classdef_free(ahead);
        def = dex_class_def(source->dex, number, thread->vm->symbols, &thread->vm->workbench->parse,
                            allowance, &thread->error);
    }
    source->exhausted = !source->allowance;
    source->paid[number] |= def || *allowance;
    return def;
}

bool dex_path_owns(const DexPath *path, const DexFile *dex)
{
    const DexSource *source = known_source(path, dex);
    return source && source->registered;
}

/* ART keeps one cache of resolved references for a file, so only one loader can define from it. */
static bool register_source(Thread *thread, DexSource *source)
{
    const VM *vm = thread->vm;
    for (size_t i = 0; !source->registered && i < vm->loaders.count; i++) {
        if (dex_path_owns(vm->loaders.items[i]->dex, source->dex)) {
            fail(&thread->error, ERROR_INTERNAL,
                 "Attempt to register dex file %s with multiple class loaders", source->source.name);
            error_note(thread->error,
                       "Loader %s has defined a class from it. Open the file again, with addDexPath or a new "
                       "loader, and define nothing through that one.",
                       vm->loaders.items[i]->name);
            return false;
        }
    }
    source->registered = true;
    return true;
}

/* Points a miss at the class that is really absent. */
static void blame(Error *error, const Error *reason)
{
    for (int i = 0; i < DETAIL_NOTES; i++)
        if (reason->details[i])
            error_detail(error, (ErrorDetail)i, "%s", reason->details[i]);
    error_missed_in(error, reason->missed_in);
    if (reason->kind == ERROR_NO_CLASS_DEF_FOUND && reason->details[DETAIL_TARGET])
        error_note(error, "The class is there, but it could not be defined without ~%s",
                   reason->details[DETAIL_TARGET]);
}

void dex_path_wrap_miss(Thread *thread, Text request)
{
    fail_because(&thread->error, ERROR_CLASS_NOT_FOUND, "~%.*s", TEXT_ARGS(request));
    if (thread->error->cause)
        blame(thread->error, thread->error->cause);
}

bool dex_path_begin_define(Thread *thread, Loader *loader, Text request, const Entry *entry)
{
    const Table *erroneous = &loader->dex->erroneous;
    const Symbol *name = erroneous->count ? symbol_find(thread->vm->symbols, request) : NULL;
    Error *earlier = name ? table_get(erroneous, name) : NULL;
    if (!earlier)
        return register_source(thread, (DexSource *)entry->source);
    fail_again(&thread->error, earlier);
    dex_path_wrap_miss(thread, request);
    error_note(thread->error, "It failed earlier, and Android does not try a class twice in one loader");
    return false;
}

void dex_path_fail_define(Thread *thread, Loader *loader, Text request)
{
    if (thread->error->kind != ERROR_NO_CLASS_DEF_FOUND || !loader_is_android(loader))
        return;
    Error *kept = loader_keep_failure(loader, thread->error, &thread->error);
    Symbol *name = kept ? symbol_intern(thread->vm->symbols, request) : NULL;
    if (name && table_put(&loader->dex->erroneous, name, kept))
        dex_path_fail_missing(thread, loader, request, kept);
    else if (kept)
        fail_no_memory(&thread->error);
}

void dex_path_fail_missing(Thread *thread, const Loader *loader, Text request, Error *reason)
{
    const DexPath *path = loader->dex;
    Buffer message = {};
    buffer_append(&message, TEXT("Didn't find class \""));
    describe_request(&message, request);
    buffer_format(&message, "\" on path: %s", path->description);
    fail_with(thread, ERROR_CLASS_NOT_FOUND, &message);
    if (reason) {
        error_suppress(thread->error, reason);
        blame(thread->error, reason);
    } else {
        error_missing(thread->error, loader, request);
    }
    for (size_t i = 0; i < path->open_failures.count; i++) {
        error_suppress(thread->error, path->open_failures.items[i]);
        error_note(thread->error, "Suppressed: %s", path->open_failures.items[i]->message);
    }
}

Error *dex_path_reason(Error *error)
{
    if (!error || error->kind != ERROR_CLASS_NOT_FOUND || error->foreign || error->thrown)
        return error;
    Error *behind = error->suppressed.count ? error->suppressed.items[0] : error->cause;
    return behind && behind->kind == ERROR_NO_CLASS_DEF_FOUND ? behind : error;
}
