#include "source/classpath.h"

#include "source/directory.h"
#include "source/jar.h"
#include "source/manifest_url.h"
#include "source/opener.h"
#include "source/spelling.h"

/* The first release that passes over a Class-Path URL with a bad escape, where earlier ones throw. */
enum { SKIPS_BAD_ESCAPES = 25 };

constexpr int MAX_MENTIONED_PATHS = 10'000;

/* A path that manifests name, however often. */
typedef struct Mention {
    Text key;           /* its UrlKind in one byte, then the path */
    size_t last_naming; /* the value of `namings` when it was last stacked */
    bool tried;
} Mention;

/* A path that no lookup has got to yet. */
typedef struct Pending {
    Text path;            /* NUL-terminated; the URL itself when it names no file */
    PathSource *ready;    /* a mapping or a copy, which needs no opening */
    const char *named_by; /* the jar whose manifest names it, or NULL */
    UrlKind url;          /* when `named_by` is set */
    Mention *mention;     /* likewise */
} Pending;

struct ClassPath {
    Opener opener;
    Buffer *warnings;
    bool follows_links, closed;
    Arena arena;
    VECTOR(Pending) added; /* a queue, from `next_added` on */
    size_t next_added;
    VECTOR(Pending) referred; /* by manifests: a stack, which goes before the queue */
    NameIndex mentions;
    size_t namings; /* how many Class-Paths have been read */
    NameIndex seen; /* the paths that were tried */
    VECTOR(PathSource *) sources;
    VECTOR(Directory *) directories;
    NameIndex index; /* the Files of all sources, in search order */
    /* The Files of the first `listed_directories`, in search order, as they were last listed. */
    NameIndex listed;
    size_t listed_directories;
    unsigned trusting; /* see classpath_trust_listings */
    VECTOR(Skipped) skipped;
};

ClassPath *classpath_new(Release release, bool boot, Buffer *warnings)
{
    ClassPath *path = malloc(sizeof *path);
    if (path)
        *path = (ClassPath){.opener = {.release = release, .boot = boot}, .warnings = warnings};
    return path;
}

void classpath_follow_links(ClassPath *path)
{
    path->follows_links = true;
}

void classpath_close(ClassPath *path)
{
    path->closed = true;
    opener_close(&path->opener);
    for (size_t i = 0; i < path->directories.count; i++)
        path->directories.items[i]->closed = true;
}

void classpath_free(ClassPath *path)
{
    if (!path)
        return;
    for (size_t i = path->next_added; i < path->added.count; i++) {
        if (path->added.items[i].ready)
            path_source_free(path->added.items[i].ready);
    }
    for (size_t i = 0; i < path->sources.count; i++)
        path_source_free(path->sources.items[i]);
    opener_free(&path->opener);
    names_free(&path->seen);
    names_free(&path->mentions);
    names_free(&path->index);
    names_free(&path->listed);
    arena_free(&path->arena);
    free(path->added.items);
    free(path->referred.items);
    free((void *)path->sources.items);
    free((void *)path->directories.items);
    free(path->skipped.items);
    free(path);
}

/* Its `data` is NULL when memory runs out. */
static Text keep(ClassPath *path, Text text)
{
    return (Text){arena_string(&path->arena, text), text.length};
}

bool classpath_add(ClassPath *path, const char *file, Error **error)
{
    Pending pending = {.path = keep(path, text_of(file))};
    return (pending.path.data && VECTOR_PUSH(&path->added, pending)) || fail_no_memory(error);
}

void classpath_describe(const ClassPath *path, Buffer *out)
{
    const char *separator = "";
    for (size_t i = 0; i < path->added.count; i++) {
        if (path->added.items[i].path.data) {
            buffer_format(out, "%s%s", separator, path->added.items[i].path.data);
            separator = ":";
        }
    }
}

bool classpath_was_added(const ClassPath *path, const char *file)
{
    for (size_t i = 0; i < path->added.count; i++) {
        if (path->added.items[i].path.data && strcmp(path->added.items[i].path.data, file) == 0)
            return true;
    }
    return false;
}

bool classpath_add_memory(ClassPath *path, const char *name, const MemoryFile *files, size_t count,
                          Error **error)
{
    if (!VECTOR_RESERVE(&path->added, path->added.count + 1))
        return fail_no_memory(error);
    PathSource *source = memory_new(name, files, count, error);
    return source && VECTOR_PUSH(&path->added, (Pending){.ready = source});
}

bool classpath_add_copy(ClassPath *path, const char *name, size_t file_length, Text bytes, Error **error)
{
    if (!VECTOR_RESERVE(&path->added, path->added.count + 1))
        return fail_no_memory(error);
    PathSource *source = opener_open_copy(&path->opener, text_of(name), file_length, bytes, error);
    return source && VECTOR_PUSH(&path->added, (Pending){.ready = source});
}

size_t classpath_skipped(const ClassPath *path, const Skipped **skipped)
{
    *skipped = path->skipped.items;
    return path->skipped.count;
}

/* Turns the ERROR_IO in `error` into a warning. */
static bool skip(ClassPath *path, const Pending *pending, bool missing, Error **error)
{
    const char *reason = keep(path, text_of((*error)->message)).data;
    error_clear(error);
    if (!reason ||
        !VECTOR_PUSH(&path->skipped, (Skipped){pending->path.data, reason, missing, pending->named_by}))
        return fail_no_memory(error);
    buffer_format(path->warnings, "skipped class path entry %s: %s", pending->path.data, reason);
    if (pending->named_by)
        buffer_format(path->warnings, " (it is in the Class-Path of %s)", pending->named_by);
    buffer_append(path->warnings, (Text){"", 1});
    return true;
}

static Mention *mention_of(ClassPath *path, Text key, Error **error)
{
    Mention *mention = (Mention *)names_last(&path->mentions, key);
    if (mention)
        return mention;
    if (path->mentions.nodes.count == MAX_MENTIONED_PATHS) {
        fail(error, ERROR_LIMIT, "the manifests on its class path name more than %d paths",
             MAX_MENTIONED_PATHS);
        return NULL;
    }
    mention = arena_copy(&path->arena, &(Mention){.key = keep(path, key)}, sizeof *mention);
    if (mention && mention->key.data && names_add(&path->mentions, mention))
        return mention;
    fail_no_memory(error);
    return NULL;
}

/* Stacks what one URL names, unless that would change nothing. `file` and `key` are scratch. */
static bool refer_to(ClassPath *path, const Jar *jar, Text location, Text url, Buffer *file, Buffer *key,
                     Error **error)
{
    buffer_clear(file);
    buffer_clear(key);
    UrlKind kind = url_resolve(location, url, file);
    if (kind == URL_UNKNOWN_PROTOCOL)
        return fail(error, ERROR_IO, "its Class-Path has %.*s, a URL of an unknown protocol", TEXT_ARGS(url));
    buffer_append_number(key, kind, 1);
    buffer_append(key, kind == URL_JAR || kind == URL_DIRECTORY ? buffer_text(file) : url);
    if (file->failed || key->failed)
        return fail_no_memory(error);
    Mention *mention = mention_of(path, buffer_text(key), error);
    if (!mention || mention->tried || mention->last_naming == path->namings)
        return mention;
    mention->last_naming = path->namings;
    Pending pending = {text_after(mention->key, 1), NULL, jar->base.source.name, kind, mention};
    return VECTOR_PUSH(&path->referred, pending) || fail_no_memory(error);
}

/* Stacks the paths that a jar's manifest names, so that the first is on top. */
static bool refer(ClassPath *path, const Jar *jar, Text location, Error **error)
{
    Buffer file = {}, key = {};
    size_t first = path->referred.count;
    bool done = true;
    path->namings++;
    for (Text list = jar->class_path, url; done && list.length && (url = url_take(&list)).length;)
        done = refer_to(path, jar, location, url, &file, &key, error);
    buffer_free(&file);
    buffer_free(&key);
    if (!done)
        path->referred.count = first;
    for (size_t low = first, high = path->referred.count; low + 1 < high; low++, high--) {
        Pending swapped = path->referred.items[low];
        path->referred.items[low] = path->referred.items[high - 1];
        path->referred.items[high - 1] = swapped;
    }
    return done;
}

static bool reserve_for(ClassPath *path, const PathSource *source, Error **error)
{
    return (VECTOR_RESERVE(&path->sources, path->sources.count + 1) &&
            VECTOR_RESERVE(&path->directories, path->directories.count + 1) &&
            names_reserve(&path->index, source->count)) ||
           fail_no_memory(error);
}

/* Needs reserve_for. */
static void install(ClassPath *path, PathSource *source)
{
    source->position = path->sources.count;
    source->directories_before = path->directories.count;
    path->sources.items[path->sources.count++] = source;
    if (source->source.kind == SOURCE_DIRECTORY)
        path->directories.items[path->directories.count++] = (Directory *)source;
    for (size_t i = 0; i < source->count; i++)
        names_add(&path->index, &source->files[i]);
}

static PathSource *open_pending(ClassPath *path, const Pending *pending, bool *missing, Error **error)
{
    if (!pending->named_by)
        return opener_open(&path->opener, pending->path.data, EXPECT_ANY, missing, error);
    if (pending->url == URL_REMOTE)
        fail(error, ERROR_IO, "it is not a local file");
    else if (pending->url == URL_BAD_ESCAPE && path->opener.release.feature >= SKIPS_BAD_ESCAPES)
        fail(error, ERROR_IO, "it has a malformed %% escape");
    else if (pending->url == URL_BAD_ESCAPE)
        fail(error, ERROR_ILLEGAL_ARGUMENT, "malformed %% escape in %s, in the Class-Path of %s",
             pending->path.data, pending->named_by);
    else
        return opener_open(&path->opener, pending->path.data,
                           pending->url == URL_JAR ? EXPECT_JAR : EXPECT_DIRECTORY, missing, error);
    return NULL;
}

/* Installs or skips a path. `location` is what its manifest's URLs are relative to. */
static bool try_path(ClassPath *path, const Pending *pending, Text location, Error **error)
{
    bool missing = false;
    PathSource *source = open_pending(path, pending, &missing, error);
    if (source && reserve_for(path, source, error) &&
        (source->source.kind != SOURCE_ARCHIVE || refer(path, (Jar *)source, location, error))) {
        install(path, source);
        return true;
    }
    if (source)
        path_source_free(source);
    if ((*error)->kind == ERROR_LIMIT)
        return fail_with_context(error, ERROR_LIMIT, "cannot open %s", pending->path.data);
    return (*error)->kind == ERROR_IO && skip(path, pending, missing, error);
}

/* A path is tried once, however often it is named. */
static bool try_new_path(ClassPath *path, const Pending *pending, Error **error)
{
    char *real = path->follows_links && !pending->named_by ? realpath(pending->path.data, NULL) : NULL;
    Text location = real ? keep(path, text_of(real)) : pending->path;
    free(real);
    const Text *record = location.data ? arena_copy(&path->arena, &location, sizeof location) : NULL;
    if (!record || !names_reserve(&path->seen, 1))
        return fail_no_memory(error);
    if (names_find(&path->seen, location) || (pending->mention && pending->mention->tried))
        return true;
    size_t before = path->sources.count;
    if (!try_path(path, pending, location, error))
        return false;
    if (pending->mention)
        pending->mention->tried = true;
    /* What a manifest named wrongly, such as a directory without its slash, may yet be named rightly. */
    if (!pending->named_by || path->sources.count > before)
        names_add(&path->seen, record);
    return true;
}

static bool has_pending(const ClassPath *path)
{
    return !path->closed && (path->referred.count || path->next_added < path->added.count);
}

/* Opens or skips one pending path. One that meets a limit, or a lack of memory, stays pending. */
static bool advance(ClassPath *path, Error **error)
{
    bool referred = path->referred.count;
    Pending pending =
        referred ? path->referred.items[--path->referred.count] : path->added.items[path->next_added++];
    if (pending.ready ? reserve_for(path, pending.ready, error) : try_new_path(path, &pending, error)) {
        if (pending.ready)
            install(path, pending.ready);
        return true;
    }
    if ((*error)->kind == ERROR_ILLEGAL_ARGUMENT)
        return false;
    if (referred)
        path->referred.items[path->referred.count++] = pending;
    else
        path->next_added--;
    return false;
}

static const PathSource *source_of(const File *file)
{
    return (const PathSource *)file->entry.source;
}

static size_t position_of(const File *file)
{
    return source_of(file)->position;
}

void classpath_trust_listings(ClassPath *path, bool trust)
{
    path->trusting += trust ? 1 : -1;
}

/* How many directories a search for `name` need not probe. */
static size_t directories_to_skip(const ClassPath *path, Text name)
{
    if (!path->trusting || !path->listed_directories || !text_ends_with(name, TEXT(".class")))
        return 0;
    const NameNode *copies[] = {names_find(&path->listed, name), names_find(&path->index, name)};
    size_t count = copies[0] || copies[1] ? path->listed_directories : 0;
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        size_t before = copies[i] ? source_of(copies[i]->record)->directories_before : SIZE_MAX;
        count = before < count ? before : count;
    }
    return count;
}

/* Looks among the sources that are open. The first `*probed` directories lack the name. */
static bool find_in_open(ClassPath *path, Text name, size_t *probed, Entry *entry, Error **error)
{
    *entry = (Entry){};
    if (path->closed)
        return true;
    const NameNode *node = names_find(&path->index, name);
    size_t end = node ? source_of(node->record)->directories_before : path->directories.count;
    for (; *probed < end; ++*probed) {
        if (!directory_find(path->directories.items[*probed], name, entry, error))
            return false;
        if (entry->source)
            return true;
    }
    if (node)
        *entry = ((const File *)node->record)->entry;
    return true;
}

bool classpath_find_paced(ClassPath *path, Text name, Pacer pacer, Entry *entry, Error **error)
{
    size_t probed = directories_to_skip(path, name);
    bool done = find_in_open(path, name, &probed, entry, error);
    if (!done || entry->source || !has_pending(path))
        return done;
    char *copy = text_copy(name);
    done = copy || fail_no_memory(error);
    while (done && !entry->source && has_pending(path))
        done = advance(path, error) && (!pacer.pace || pacer.pace(pacer.context)) &&
               find_in_open(path, (Text){copy, name.length}, &probed, entry, error);
    free(copy);
    return done;
}

bool classpath_find(ClassPath *path, Text name, Entry *entry, Error **error)
{
    return classpath_find_paced(path, name, (Pacer){}, entry, error);
}

bool classpath_find_all(ClassPath *path, Text name, EntryList *entries, Error **error)
{
    while (has_pending(path)) {
        if (!advance(path, error))
            return false;
    }
    const NameNode *node = names_find(&path->index, name);
    for (size_t probed = 0; !path->closed && (node || probed < path->directories.count);) {
        Directory *directory = probed < path->directories.count ? path->directories.items[probed] : NULL;
        Entry entry;
        if (node && (!directory || position_of(node->record) < directory->base.position)) {
            entry = ((const File *)node->record)->entry;
            node = names_next(&path->index, node);
        } else if (directory_find(directory, name, &entry, error)) {
            probed++;
        } else {
            return false;
        }
        if (entry.source && !VECTOR_PUSH(entries, entry))
            return fail_no_memory(error);
    }
    return true;
}

bool classpath_source(ClassPath *path, size_t position, const Source **source, Error **error)
{
    *source = NULL;
    while (position >= path->sources.count && has_pending(path)) {
        if (!advance(path, error))
            return false;
    }
    if (position < path->sources.count && !path->closed)
        *source = &path->sources.items[position]->source;
    return true;
}

/* Indexes the listings of the first `count` directories, as far as they are whole and memory lasts. */
static void index_listings(ClassPath *path, size_t count)
{
    for (; path->listed_directories < count; path->listed_directories++) {
        const Directory *directory = path->directories.items[path->listed_directories];
        if (!directory->listing_is_whole || !names_reserve(&path->listed, directory->last_listing.count))
            return;
        for (size_t i = 0; i < directory->last_listing.count; i++)
            names_add(&path->listed, &directory->last_listing.items[i]);
    }
}

static bool list_directory(ClassPath *path, Directory *directory, Pacer pacer, FileList *files, Error **error)
{
    const File *before = directory->last_listing.items;
    size_t number = directory->base.directories_before;
    bool done = directory_files(directory, pacer, files, error);
    if (number < path->listed_directories && (files->items != before || !directory->listing_is_whole)) {
        names_free(&path->listed);
        path->listed_directories = 0;
    }
    index_listings(path, number + 1);
    return done;
}

bool classpath_files(ClassPath *path, const Source *source, Pacer pacer, FileList *files, Error **error)
{
    PathSource *own = path->sources.items[((const PathSource *)source)->position];
    if (source->kind == SOURCE_DIRECTORY)
        return list_directory(path, (Directory *)own, pacer, files, error);
    *files = (FileList){own->files, own->listed};
    return true;
}

bool classpath_wins(ClassPath *path, const File *file)
{
    size_t position = position_of(file);
    const NameNode *node = names_find(&path->index, file->name),
                   *listed = names_find(&path->listed, file->name);
    if (path->closed || (node && node->record != file && position_of(node->record) <= position) ||
        (listed && position_of(listed->record) < position))
        return false;
    for (size_t i = path->listed_directories; i < source_of(file)->directories_before; i++) {
        if (directory_has(path->directories.items[i], file->name))
            return false;
    }
    return true;
}
