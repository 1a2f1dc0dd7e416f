#include "source/directory.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "source/spelling.h"
#include "source/storage.h"

PathSource *directory_new(Text path, Error **error)
{
    return path_source_new(sizeof(Directory), SOURCE_DIRECTORY, path, error);
}

void directory_release(Directory *directory)
{
    names_free(&directory->names);
    buffer_free(&directory->path);
}

/* False when the name cannot be a file of the directory, or memory ran out. */
static bool spell_path(const Source *directory, Text name, Buffer *path)
{
    buffer_clear(path);
    buffer_append(path, text_of(directory->name));
    return !text_contains(name, '\0') && !text_starts_with(name, TEXT("/")) &&
           append_normal_path(path, name) && !path->failed;
}

static bool probe(Directory *directory, Text name, struct stat *status)
{
    return spell_path(&directory->base.source, name, &directory->path) &&
           stat(buffer_string(&directory->path), status) == 0;
}

bool directory_has(Directory *directory, Text name)
{
    struct stat status;
    return probe(directory, name, &status);
}

static bool make_entry(Directory *directory, Text name, const struct stat *status, Entry *entry,
                       Error **error)
{
    const Text *kept = names_last(&directory->names, name);
    if (!kept) {
        Text copy = {arena_string(&directory->base.arena, name), name.length};
        kept = copy.data ? arena_copy(&directory->base.arena, &copy, sizeof copy) : NULL;
        if (!kept || !names_add(&directory->names, kept))
            return fail_no_memory(error);
    }
    *entry = entry_of(&directory->base.source, kept, (uint64_t)status->st_size);
    return true;
}

bool directory_find(Directory *directory, Text name, Entry *entry, Error **error)
{
    struct stat status;
    *entry = (Entry){};
    if (probe(directory, name, &status))
        return make_entry(directory, name, &status, entry, error);
    return !directory->path.failed || fail_no_memory(error);
}

bool directory_read(const Entry *entry, Reader *reader, Text *bytes, Error **error)
{
    if (((const Directory *)entry->source)->closed)
        return fail(error, ERROR_IO, "its loader is closed");
    if (!spell_path(entry->source, *(const Text *)entry->file, &reader->plain))
        return fail_no_memory(error);
    struct stat status;
    int descriptor = file_open(buffer_string(&reader->plain), &status, error);
    if (descriptor < 0)
        return false;
    bool done = status.st_size > SOURCE_MAX_ENTRY_SIZE
                    ? fail_too_large(error, SOURCE_MAX_ENTRY_SIZE)
                    : file_read(descriptor, 0, (size_t)status.st_size, &reader->plain, error);
    close(descriptor);
    *bytes = buffer_text(&reader->plain);
    return done;
}

typedef struct Walk {
    Directory *directory;
    Buffer path;
    size_t root_length, depth, seen;
    struct {
        dev_t device;
        ino_t inode;
    } inside[DIRECTORY_MAX_DEPTH];
    VECTOR(File) files;
    bool has_gaps; /* it has left out something in which a probe could find a class file */
    Pacer pacer;
    Error **error;
} Walk;

static bool visit(Walk *walk);

/* A folder that cannot be listed counts as empty. */
static bool visit_folder(Walk *walk, const struct stat *status)
{
    for (size_t i = 0; i < walk->depth; i++) {
        if (walk->inside[i].device == status->st_dev && walk->inside[i].inode == status->st_ino) {
            walk->has_gaps = true;
            return true;
        }
    }
    if (walk->depth == DIRECTORY_MAX_DEPTH)
        return fail(walk->error, ERROR_LIMIT, "%s has folders more than %d deep",
                    walk->directory->base.source.name, DIRECTORY_MAX_DEPTH);
    DIR *folder = opendir(buffer_string(&walk->path));
    walk->has_gaps |= !folder;
    if (!folder && errno == ENOMEM)
        return fail_no_memory(walk->error);
    if (!folder)
        return (errno != EMFILE && errno != ENFILE) || fail(walk->error, ERROR_LIMIT, "cannot list %s: %s",
                                                            buffer_string(&walk->path), strerror(errno));
    walk->inside[walk->depth].device = status->st_dev;
    walk->inside[walk->depth++].inode = status->st_ino;
    size_t length = walk->path.length;
    bool going = true;
    for (const struct dirent *child = readdir(folder); going && child; child = readdir(folder)) {
        if (!strcmp(child->d_name, ".") || !strcmp(child->d_name, ".."))
            continue;
        walk->path.length = length;
        buffer_format(&walk->path, "/%s", child->d_name);
        going = visit(walk);
    }
    walk->depth--;
    closedir(folder);
    return going;
}

static bool visit(Walk *walk)
{
    struct stat status;
    if (walk->path.failed)
        return fail_no_memory(walk->error);
    if (++walk->seen > DIRECTORY_MAX_FILES)
        return fail(walk->error, ERROR_LIMIT, "%s holds more than %d files",
                    walk->directory->base.source.name, DIRECTORY_MAX_FILES);
    if (!walk->pacer.pace(walk->pacer.context))
        return false;
    if (stat(buffer_string(&walk->path), &status) != 0)
        return true;
    walk->has_gaps |= !S_ISREG(status.st_mode) && text_ends_with(buffer_text(&walk->path), TEXT(".class"));
    if (S_ISDIR(status.st_mode))
        return visit_folder(walk, &status);
    if (!S_ISREG(status.st_mode) || !walk->depth)
        return true;
    Entry entry = {};
    Text name = text_after(buffer_text(&walk->path), walk->root_length + 1);
    if (!make_entry(walk->directory, name, &status, &entry, walk->error) || !entry.file)
        return false;
    return VECTOR_PUSH(&walk->files, (File){*(const Text *)entry.file, entry}) || fail_no_memory(walk->error);
}

/* Listings live as long as the directory, so one that has not changed is shared. */
static bool keep_listing(Directory *directory, const File *files, size_t count)
{
    bool same = count == directory->last_listing.count;
    for (size_t i = 0; same && i < count; i++)
        same = files[i].entry.file == directory->last_listing.items[i].entry.file;
    if (same)
        return true;
    const File *copy = arena_copy(&directory->base.arena, files, count * sizeof *files);
    if (copy)
        directory->last_listing = (FileList){copy, count};
    return copy;
}

bool directory_files(Directory *directory, Pacer pacer, FileList *files, Error **error)
{
    Text root = text_of(directory->base.source.name);
    Walk walk = {.directory = directory, .root_length = root.length, .pacer = pacer, .error = error};
    buffer_append(&walk.path, root);
    bool done = visit(&walk);
    if (done && walk.files.count)
        qsort(walk.files.items, walk.files.count, sizeof(File), names_compare);
    done = done && (keep_listing(directory, walk.files.items, walk.files.count) || fail_no_memory(error));
    directory->listing_is_whole = done && !walk.has_gaps;
    *files = directory->last_listing;
    free(walk.files.items);
    buffer_free(&walk.path);
    return done;
}
