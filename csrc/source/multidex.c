/* Opens the DEX files of a path or of bytes, for dex/file.h. An archive's are classes.dex, classes2.dex and
 * so on up to the first that is missing; they are inflated and checked on several threads. */
#include <libdeflate.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os.h"
#include "dex/file.h"
#include "source/archive.h"
#include "source/kinds.h"
#include "source/storage.h"

enum {
    MAX_THREADS = 8,
    BYTES_PER_THREAD = 256 << 10,
    MAX_TOTAL_SIZE = 1 << 30,
    MAX_FILES = 1000,
};

/* Later JDKs refuse the padding that aligns an APK's entries. */
constexpr Release LENIENT_ZIP_RULES = RELEASE_8;

typedef struct Part {
    const Member *member;
    size_t place;
    DexFiles files;
    Error *error;
} Part;

typedef struct Multidex {
    const Archive *archive;
    const char *path;
    VECTOR(Part) parts;
    atomic_size_t next;
} Multidex;

static bool open_part(const Multidex *multidex, Part *part, Reader *reader)
{
    Text bytes;
    Error **error = &part->error;
    if (!archive_read(multidex->archive, part->member, reader, &bytes, error) ||
        (libdeflate_crc32(0, bytes.data, bytes.length) != part->member->crc &&
         !fail(error, ERROR_IO, "its CRC is wrong")))
        return (*error)->kind != ERROR_NO_MEMORY &&
               fail_because(error, (*error)->kind, "Failed to extract '%.*s' from '%s': %s",
                            TEXT_ARGS(part->member->name), multidex->path, (*error)->message);
    return dex_adopt(buffer_detach(&reader->plain), bytes.length, multidex->path, part->place, &part->files,
                     error);
}

static void *open_parts(void *argument)
{
    Multidex *multidex = argument;
    Reader reader = {};
    for (size_t i; (i = atomic_fetch_add(&multidex->next, 1)) < multidex->parts.count;)
        open_part(multidex, &multidex->parts.items[i], &reader);
    reader_free(&reader);
    return NULL;
}

static int larger_first(const void *a, const void *b)
{
    uint64_t first = ((const Part *)a)->member->size, second = ((const Part *)b)->member->size;
    return (first < second) - (first > second);
}

static int by_place(const void *a, const void *b)
{
    size_t first = ((const Part *)a)->place, second = ((const Part *)b)->place;
    return (first > second) - (first < second);
}

static void open_in_parallel(Multidex *multidex, uint64_t total)
{
    pthread_t threads[MAX_THREADS - 1];
    size_t started = 0, count = multidex->parts.count, processors = os_processors();
    qsort(multidex->parts.items, count, sizeof(Part), larger_first);
    while (started < COUNT_OF(threads) && started + 1 < processors && started + 1 < count &&
           started < total / BYTES_PER_THREAD &&
           pthread_create(&threads[started], NULL, open_parts, multidex) == 0)
        started++;
    open_parts(multidex);
    while (started)
        pthread_join(threads[--started], NULL);
    qsort(multidex->parts.items, count, sizeof(Part), by_place);
}

static bool list_parts(Multidex *multidex, uint64_t *total, Error **error)
{
    char name[40] = "classes.dex";
    for (const Member *member;
         multidex->parts.count <= MAX_FILES && (member = archive_find(multidex->archive, text_of(name)));) {
        if (member->size > MAX_TOTAL_SIZE - *total)
            return fail(error, ERROR_LIMIT, "'%s' holds more than %d MiB of DEX", multidex->path,
                        MAX_TOTAL_SIZE >> 20);
        *total += member->size;
        Part part = {.member = member, .place = multidex->parts.count};
        if (!VECTOR_PUSH(&multidex->parts, part))
            return fail_no_memory(error);
        (void)snprintf(name, sizeof name, "classes%zu.dex", multidex->parts.count + 1);
    }
    return multidex->parts.count || fail(error, ERROR_IO, "Entry not found");
}

/* Locations count files, and an earlier entry may have been a container of several. */
static bool keep_file(DexFile *file, const char *path, size_t place, DexFiles *files, Error **error)
{
    if (place == MAX_FILES)
        return fail(error, ERROR_LIMIT, "'%s' holds more than %d DEX files", path, MAX_FILES);
    free(file->location);
    file->location = dex_location(path, place);
    if (!file->location || !VECTOR_PUSH(files, file))
        return fail_no_memory(error);
    dex_retain(file);
    return true;
}

/* Frees the archive, which is NULL after a failure. */
static bool open_archive(Archive *archive, const char *path, DexFiles *files, Error **error)
{
    if (!archive)
        return (*error)->kind == ERROR_LIMIT && fail_with_context(error, ERROR_LIMIT, "cannot open %s", path);
    Multidex multidex = {.archive = archive, .path = path};
    uint64_t total = 0;
    bool opened = list_parts(&multidex, &total, error);
    if (opened && multidex.parts.count)
        open_in_parallel(&multidex, total);
    for (size_t i = 0, place = 0; i < multidex.parts.count; i++) {
        Part *part = &multidex.parts.items[i];
        for (size_t j = 0; j < part->files.count; j++) {
            opened = opened && keep_file(part->files.items[j], path, place++, files, error);
            dex_release(part->files.items[j]);
        }
        opened = opened && (!part->error || fail_again(error, part->error));
        error_clear(&part->error);
        free(part->files.items);
    }
    free(multidex.parts.items);
    archive_free(archive);
    return opened;
}

static bool is_archive(Text start)
{
    return text_starts_with(start, TEXT("PK"));
}

static bool check_size(uint64_t size, const char *path, Error **error)
{
    return size <= SOURCE_MAX_ENTRY_SIZE ||
           fail(error, ERROR_LIMIT, "'%s' is larger than %d MiB", path, SOURCE_MAX_ENTRY_SIZE >> 20);
}

bool dex_open_bytes(Text bytes, const char *location, DexFiles *files, Error **error)
{
    if (is_archive(bytes))
        return open_archive(archive_open_bytes(bytes, LENIENT_ZIP_RULES, error), location, files, error);
    return check_size(bytes.length, location, error) &&
           dex_adopt(text_copy(bytes), bytes.length, location, 0, files, error);
}

bool dex_open_path(const char *path, DexFiles *files, Error **error)
{
    struct stat status;
    int descriptor = file_open(path, &status, error);
    if (descriptor < 0)
        return false;
    Buffer bytes = {};
    bool opened = file_read(descriptor, 0, 4, &bytes, error);
    if (opened && is_archive(buffer_text(&bytes))) {
        opened = open_archive(archive_open(path, LENIENT_ZIP_RULES, error), path, files, error);
    } else if (opened) {
        opened = check_size((uint64_t)status.st_size, path, error) &&
                 file_read(descriptor, 0, (size_t)status.st_size, &bytes, error);
        size_t size = bytes.length;
        opened = opened && dex_adopt(buffer_detach(&bytes), size, path, 0, files, error);
    }
    buffer_free(&bytes);
    close(descriptor);
    return opened;
}
