#include "source/opener.h"

#include <errno.h>
#include <sys/stat.h>

#include "source/directory.h"
#include "source/jar.h"
#include "source/spelling.h"

/* HotSpot reads the boot class path with the C library that JDK 8 uses for every jar. */
constexpr Release BOOT_RULES = RELEASE_8;

constexpr int MAX_NESTING = 8;
/* Through links, and through /proc, one file has any number of names. */
constexpr int MAX_ALIASES = 8;

typedef struct Aliases {
    Text key; /* the bytes of `identity` */
    uint64_t identity[2];
    Text names[MAX_ALIASES];
    size_t count;
} Aliases;

typedef struct OpenArchive {
    Text path;
    Archive *archive;
} OpenArchive;

/* Where an archive is: in `outer`, else in `bytes`, else in the file of its name. */
typedef struct Origin {
    const Archive *outer;
    const Member *member;
    Text bytes;
} Origin;

/* Opens an archive, unless that was done before. */
static const Archive *open_archive(Opener *opener, Text path, Origin origin, Error **error)
{
    const OpenArchive *known = names_last(&opener->archives, path);
    if (known)
        return known->archive;
    OpenArchive *record = arena_alloc(&opener->arena, sizeof *record);
    const char *copy = arena_string(&opener->arena, path);
    if (!record || !copy || !names_reserve(&opener->archives, 1)) {
        fail_no_memory(error);
        return NULL;
    }
    Release rules = opener->boot ? BOOT_RULES : opener->release;
    record->path = (Text){copy, path.length};
    record->archive = origin.outer        ? archive_open_nested(origin.outer, origin.member, rules, error)
                      : origin.bytes.data ? archive_open_bytes(origin.bytes, rules, error)
                                          : archive_open(copy, rules, error);
    if (record->archive)
        names_add(&opener->archives, record);
    return record->archive;
}

static PathSource *whole_archive(const Opener *opener, Text path, const Archive *archive, Error **error)
{
    if (!archive)
        return NULL;
    return opener->boot ? jar_new_folder(path, archive, TEXT(""), error)
                        : jar_new(path, archive, opener->release.feature, error);
}

/* Where the next "!/" is, from `start` on; the length when there is none. */
static size_t next_separator(Text path, size_t start)
{
    const char *found = memmem(path.data + start, path.length - start, "!/", 2);
    return found ? (size_t)(found - path.data) : path.length;
}

static PathSource *open_folder(Text path, const Archive *archive, Text name, bool *missing, Error **error)
{
    Buffer folder = {};
    buffer_format(&folder, text_ends_with(name, TEXT("/")) ? "%.*s" : "%.*s/", TEXT_ARGS(name));
    PathSource *source = NULL;
    if (folder.failed)
        fail_no_memory(error);
    else
        source = jar_new_folder(path, archive, buffer_text(&folder), error);
    if (source && !source->count && !archive_find(archive, buffer_text(&folder))) {
        path_source_free(source);
        source = NULL;
        *missing = true;
        fail(error, ERROR_IO, "the archive holds no %.*s", TEXT_ARGS(name));
    }
    buffer_free(&folder);
    return source;
}

/* The first `end` bytes of the path name a file. Either "!/" follows, or nothing. */
static PathSource *open_nested(Opener *opener, Text path, size_t end, bool *missing, Error **error)
{
    const Archive *archive = open_archive(opener, text_slice(path, 0, end), (Origin){}, error);
    for (int depth = 1; archive && end + 2 < path.length; depth++) {
        size_t start = end + 2;
        end = next_separator(path, start);
        const Member *member = archive_find(archive, text_slice(path, start, end));
        if (!member || text_ends_with(member->name, TEXT("/")))
            return open_folder(path, archive, text_after(path, start), missing, error);
        if (depth > MAX_NESTING) {
            fail(error, ERROR_LIMIT, "archives are nested more than %d deep", MAX_NESTING);
            return NULL;
        }
        archive = open_archive(opener, text_slice(path, 0, end), (Origin){.outer = archive, .member = member},
                               error);
    }
    PathSource *source = whole_archive(opener, path, archive, error);
    /* The launchers that read nested jars do not follow their Class-Path. */
    if (source)
        ((Jar *)source)->class_path = (Text){};
    return source;
}

/* A folder's name may end in "!" too, so the archive is the first part that is a file. 0 when none is. */
static size_t outermost_archive(Text path)
{
    Buffer part = {};
    struct stat status;
    size_t end = next_separator(path, 0);
    for (; end < path.length; end = next_separator(path, end + 2)) {
        buffer_clear(&part);
        buffer_append(&part, text_slice(path, 0, end));
        if (stat(buffer_string(&part), &status) == 0 && S_ISREG(status.st_mode))
            break;
    }
    buffer_free(&part);
    return end < path.length ? end : 0;
}

static bool add_alias(Opener *opener, Text name, const struct stat *status, Error **error)
{
    Aliases fresh = {.identity = {status->st_dev, status->st_ino}};
    Aliases *aliases =
        (Aliases *)names_last(&opener->aliases, (Text){(char *)fresh.identity, sizeof fresh.identity});
    if (!aliases) {
        aliases = arena_copy(&opener->arena, &fresh, sizeof fresh);
        if (aliases)
            aliases->key = (Text){(char *)aliases->identity, sizeof aliases->identity};
        if (!aliases || !names_add(&opener->aliases, aliases))
            return fail_no_memory(error);
    }
    for (size_t i = 0; i < aliases->count; i++)
        if (text_equal(aliases->names[i], name))
            return true;
    if (aliases->count == MAX_ALIASES)
        return fail(error, ERROR_LIMIT, "manifests name it by more than %d paths", MAX_ALIASES);
    aliases->names[aliases->count++] = name;
    return true;
}

PathSource *opener_open(Opener *opener, const char *path, Expected expected, bool *missing, Error **error)
{
    Text name = text_of(path);
    struct stat status;
    *missing = false;
    if (stat(path, &status) != 0) {
        int code = errno;
        size_t end = expected == EXPECT_ANY ? outermost_archive(name) : 0;
        if (end)
            return open_nested(opener, name, end, missing, error);
        /* The JVM finds what is put there later. */
        if (expected == EXPECT_DIRECTORY)
            return directory_new(name, error);
        *missing = code == ENOENT || code == ENOTDIR;
        fail(error, ERROR_IO, "%s", *missing ? "no such file or directory" : strerror(code));
        return NULL;
    }
    if (expected != EXPECT_ANY && !add_alias(opener, name, &status, error))
        return NULL;
    if (S_ISDIR(status.st_mode) && expected != EXPECT_JAR)
        return directory_new(name, error);
    if (S_ISDIR(status.st_mode))
        fail(error, ERROR_IO, "it is a directory, which a Class-Path must name with a final slash");
    else if (expected == EXPECT_DIRECTORY)
        fail(error, ERROR_IO, "it is a file, but the Class-Path names it with a final slash");
    else
        return whole_archive(opener, name, open_archive(opener, name, (Origin){}, error), error);
    return NULL;
}

PathSource *opener_open_copy(Opener *opener, Text path, size_t file_length, Text bytes, Error **error)
{
    bool missing;
    if (!open_archive(opener, text_slice(path, 0, file_length), (Origin){.bytes = bytes}, error))
        return NULL;
    PathSource *source = open_nested(opener, path, file_length, &missing, error);
    if (source)
        ((Jar *)source)->is_copy = true;
    return source;
}

static Archive *archive_at(const Opener *opener, size_t index)
{
    return ((const OpenArchive *)opener->archives.nodes.items[index].record)->archive;
}

void opener_close(Opener *opener)
{
    for (size_t i = 0; i < opener->archives.nodes.count; i++)
        archive_close(archive_at(opener, i));
}

void opener_free(Opener *opener)
{
    for (size_t i = opener->archives.nodes.count; i--;)
        archive_free(archive_at(opener, i));
    names_free(&opener->archives);
    names_free(&opener->aliases);
    arena_free(&opener->arena);
}
