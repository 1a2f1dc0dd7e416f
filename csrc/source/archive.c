#include "source/archive.h"

#include <errno.h>
#include <libdeflate.h>
#include <zip.h>

#include "source/kinds.h"
#include "source/zip_rules.h"

/* A local header, with room for the usual extra fields. */
enum { LOCAL_HEADER_ROOM = 128 };

/* What libzip reads from. */
typedef struct ZipInput {
    Storage *storage;
    bool owns_storage;
    uint64_t start, size;
    pthread_mutex_t lock; /* guards what follows */
    zip_t *zip;
    zip_error_t zip_error;
    uint64_t position, last_read;
    const ZipOutline *outline; /* while it is being opened */
    Window *window;            /* the reading thread's, after that */
    Error **error;
} ZipInput;

/* Before the central directory libzip sees zeroes, so it cannot be misled by a nested jar's end record. */
static void read_outline(const ZipInput *input, uint8_t *bytes, size_t size)
{
    uint64_t tail = input->outline->tail_offset;
    size_t blank = input->position >= tail         ? 0
                   : tail - input->position < size ? tail - input->position
                                                   : size;
    memset(bytes, 0, blank);
    if (blank < size)
        memcpy(bytes + blank, input->outline->tail.data + (input->position + blank - tail), size - blank);
}

static zip_int64_t read_input(ZipInput *input, void *bytes, uint64_t size)
{
    if (size > input->size - input->position)
        size = input->size - input->position;
    if (input->outline) {
        read_outline(input, bytes, size);
    } else {
        const uint8_t *view = storage_view(input->storage, input->window, input->start + input->position,
                                           size, 0, input->error);
        if (!view) {
            zip_error_set(&input->zip_error, ZIP_ER_READ, 0);
            return -1;
        }
        memcpy(bytes, view, size);
    }
    if (size)
        input->last_read = input->position;
    input->position += size;
    return (zip_int64_t)size;
}

static zip_int64_t serve_libzip(void *state, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
    ZipInput *input = state;
    switch (command) {
    case ZIP_SOURCE_READ:
        return read_input(input, data, length);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t position =
            zip_source_seek_compute_offset(input->position, input->size, data, length, &input->zip_error);
        if (position < 0)
            return -1;
        input->position = (uint64_t)position;
        return 0;
    }
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)input->position;
    case ZIP_SOURCE_STAT: {
        zip_stat_t *status = data;
        zip_stat_init(status);
        status->size = input->size;
        status->valid = ZIP_STAT_SIZE;
        return sizeof *status;
    }
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&input->zip_error, data, length);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default: /* open, close and free have nothing to do */
        return 0;
    }
}

static bool fail_libzip(Error **error, zip_error_t *cause)
{
    if (zip_error_code_zip(cause) == ZIP_ER_MEMORY)
        return fail_no_memory(error);
    return fail(error, ERROR_IO, "%s", zip_error_strerror(cause));
}

static bool start_libzip(ZipInput *input, const ZipOutline *outline, Error **error)
{
    input->start = outline->start;
    input->size = outline->tail_offset + outline->tail.length;
    input->outline = outline;
    zip_error_t cause;
    zip_error_init(&cause);
    errno = 0;
    zip_source_t *source = zip_source_function_create(serve_libzip, input, &cause);
    input->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    input->outline = NULL;
    if (!input->zip) {
        /* libzip says "Not a zip archive" for some allocations that fail. */
        if (errno == ENOMEM)
            zip_error_set(&cause, ZIP_ER_MEMORY, 0);
        zip_source_free(source);
        fail_libzip(error, &cause);
    }
    zip_error_fini(&cause);
    return input->zip;
}

static bool list_members(Archive *archive, const ZipOutline *outline, Error **error)
{
    zip_t *zip = archive->input->zip;
    size_t count = outline->headers.count;
    if (zip_get_num_entries(zip, 0) != (zip_int64_t)count)
        return fail(error, ERROR_IO, "invalid END header (bad entry count)");
    archive->members = malloc((count + 1) * sizeof *archive->members);
    if (!archive->members || !names_reserve(&archive->names, count))
        return fail_no_memory(error);
    for (; archive->count < count; archive->count++) {
        zip_stat_t status;
        if (zip_stat_index(zip, archive->count, ZIP_FL_ENC_RAW, &status) != 0)
            return fail_libzip(error, zip_get_error(zip));
        Member *member = &archive->members[archive->count];
        *member = (Member){.name = text_of(status.name),
                           .size = status.size,
                           .packed_size = status.comp_size,
                           .header = outline->headers.items[archive->count],
                           .crc = status.crc,
                           .deflated = status.comp_method == ZIP_CM_DEFLATE};
        names_add(&archive->names, member);
    }
    return true;
}

/* Takes over the storage if `owned`, even on failure. */
static Archive *open_range(Storage *storage, bool owned, uint64_t offset, uint64_t size, int feature,
                           Error **error)
{
    Archive *archive = calloc(1, sizeof *archive);
    ZipInput *input = calloc(1, sizeof *input);
    if (!archive || !input || pthread_mutex_init(&input->lock, NULL) != 0) {
        free(archive);
        free(input);
        if (owned)
            storage_free(storage);
        fail_no_memory(error);
        return NULL;
    }
    archive->input = input;
    input->storage = storage;
    input->owns_storage = owned;
    zip_error_init(&input->zip_error);
    ZipOutline outline;
    bool opened = zip_outline(storage, offset, size, feature, &outline, error) &&
                  start_libzip(input, &outline, error) && list_members(archive, &outline, error);
    zip_outline_free(&outline);
    if (opened)
        return archive;
    archive_free(archive);
    return NULL;
}

Archive *archive_open(const char *path, int feature, Error **error)
{
    Storage *storage = storage_open(path, error);
    return storage ? open_range(storage, true, 0, storage->size, feature, error) : NULL;
}

Archive *archive_open_bytes(Text bytes, int feature, Error **error)
{
    char *copy = text_copy(bytes);
    Storage *storage = copy || fail_no_memory(error) ? storage_adopt(copy, bytes.length, error) : NULL;
    return storage ? open_range(storage, true, 0, bytes.length, feature, error) : NULL;
}

void archive_close(Archive *archive)
{
    storage_close(archive->input->storage);
}

void archive_free(Archive *archive)
{
    ZipInput *input = archive->input;
    if (input->zip)
        zip_discard(input->zip);
    zip_error_fini(&input->zip_error);
    pthread_mutex_destroy(&input->lock);
    if (input->owns_storage)
        storage_free(input->storage);
    free(input);
    names_free(&archive->names);
    free(archive->members);
    free(archive);
}

/* libzip does not check the local header's signature. Looking at it also brings the `expected` bytes of data
 * into the window, before the lock is taken. */
static bool check_header(const ZipInput *input, const Member *member, Window *window, size_t expected,
                         Error **error)
{
    if (member->header == UINT32_MAX)
        return true;
    const uint8_t *header = storage_view(input->storage, window, input->start + member->header, 4,
                                         LOCAL_HEADER_ROOM + member->name.length + expected, error);
    return header &&
           (!memcmp(header, "PK\3\4", 4) || fail(error, ERROR_IO, "invalid LOC header (bad signature)"));
}

/* Finds where a member's data is in the storage. libzip has no call for that, so it is asked for the first
 * raw byte; the rest is then read with no lock and no copy. */
static bool locate(const Archive *archive, const Member *member, Window *window, size_t expected,
                   uint64_t *offset, Error **error)
{
    ZipInput *input = archive->input;
    if (!check_header(input, member, window, expected, error))
        return false;
    Error *cause = NULL;
    uint8_t first;
    pthread_mutex_lock(&input->lock);
    input->window = window;
    input->error = &cause;
    zip_file_t *file =
        zip_fopen_index(input->zip, (zip_uint64_t)(member - archive->members), ZIP_FL_COMPRESSED);
    bool found = file && (!member->packed_size || zip_fread(file, &first, 1) == 1);
    uint64_t position = input->last_read;
    if (!found && cause)
        fail_again(error, cause);
    else if (!found)
        fail_libzip(error, file ? zip_file_get_error(file) : zip_get_error(input->zip));
    if (file)
        zip_fclose(file);
    input->window = NULL;
    input->error = NULL;
    pthread_mutex_unlock(&input->lock);
    error_clear(&cause);
    *offset = input->start + position;
    return found && (member->packed_size <= input->size - position ||
                     fail(error, ERROR_IO, "it reaches past the end of the archive"));
}

static bool unpack(const Archive *archive, const Member *member, size_t limit, Reader *reader, Text *bytes,
                   Error **error)
{
    if (member->size > limit || member->packed_size > limit)
        return fail_too_large(error, limit);
    uint64_t offset;
    size_t size = (size_t)member->packed_size;
    if (!locate(archive, member, &reader->window, size, &offset, error))
        return false;
    const uint8_t *packed = storage_view(archive->input->storage, &reader->window, offset, size, 0, error);
    if (!packed)
        return false;
    *bytes = (Text){(const char *)packed, size};
    return member->deflated ? reader_inflate(reader, PACKING_DEFLATE, member->size, bytes, error)
                            : take_recorded_size(bytes, member->size, error);
}

static bool read_member(const Archive *archive, const Member *member, size_t limit, Reader *reader,
                        Text *bytes, Error **error)
{
    bool done = unpack(archive, member, limit, reader, bytes, error);
    const Storage *storage = archive->input->storage;
    if (LIKELY(!storage->changed) || storage->closed)
        return done;
    if (done ? libdeflate_crc32(0, bytes->data, bytes->length) == member->crc : (*error)->kind != ERROR_IO)
        return done;
    return fail(error, ERROR_IO, "the file has changed on disk since it was opened");
}

bool archive_read(const Archive *archive, const Member *member, Reader *reader, Text *bytes, Error **error)
{
    return read_member(archive, member, SOURCE_MAX_ENTRY_SIZE, reader, bytes, error);
}

Archive *archive_open_nested(const Archive *outer, const Member *member, int feature, Error **error)
{
    Reader reader = {};
    Archive *nested = NULL;
    uint64_t offset;
    Text bytes = {};
    if (!member->deflated) {
        if (locate(outer, member, &reader.window, 0, &offset, error))
            nested = open_range(outer->input->storage, false, offset, member->packed_size, feature, error);
    } else if (read_member(outer, member, SOURCE_MAX_NESTED_SIZE, &reader, &bytes, error)) {
        Storage *storage = storage_adopt(buffer_detach(&reader.plain), bytes.length, error);
        nested = storage ? open_range(storage, true, 0, bytes.length, feature, error) : NULL;
    }
    reader_free(&reader);
    return nested;
}
