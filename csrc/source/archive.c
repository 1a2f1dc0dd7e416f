#include "source/archive.h"

#include <errno.h>
#include <libdeflate.h>
#include <zip.h>

#include "source/kinds.h"

/* A local header, with room for the usual extra fields. */
enum { LOCAL_HEADER_ROOM = 128 };

/* About what libzip and the indexes take. */
constexpr size_t MEMORY_FOR_AN_ENTRY = 400;

/* What libzip reads from. */
typedef struct ZipInput {
    Storage *storage;
    bool owns_storage;
    uint64_t start, size;
    ZipOutline outline;  /* its tail lasts only while the archive is being opened */
    uint64_t *allowance; /* the outermost archive's `own_allowance`: what may yet be unpacked */
    uint64_t own_allowance;
    pthread_mutex_t lock; /* guards what follows */
    zip_t *zip;
    zip_error_t zip_error;
    uint64_t position;
    Window *window; /* the reading thread's */
    Error **error;
} ZipInput;

/* Before the central directory libzip sees zeroes, so it cannot be misled by a nested jar's end record. */
static void read_outline(const ZipInput *input, uint8_t *bytes, size_t size)
{
    uint64_t tail = input->outline.tail_offset;
    size_t blank = input->position >= tail         ? 0
                   : tail - input->position < size ? tail - input->position
                                                   : size;
    memset(bytes, 0, blank);
    if (blank < size)
        memcpy(bytes + blank, input->outline.tail.data + (input->position + blank - tail), size - blank);
}

static uint64_t size_shown(const ZipInput *input)
{
    const ZipOutline *outline = &input->outline;
    return outline->tail.length ? outline->tail_offset + outline->tail.length : input->size;
}

static zip_int64_t read_input(ZipInput *input, void *bytes, uint64_t size)
{
    if (size > size_shown(input) - input->position)
        size = size_shown(input) - input->position;
    if (input->outline.tail.length) {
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
        zip_int64_t position = zip_source_seek_compute_offset(input->position, size_shown(input), data,
                                                              length, &input->zip_error);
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
        status->size = size_shown(input);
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

static bool start_libzip(ZipInput *input, Error **error)
{
    zip_error_t cause;
    zip_error_init(&cause);
    errno = 0;
    zip_source_t *source = zip_source_function_create(serve_libzip, input, &cause);
    input->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    buffer_free(&input->outline.tail);
    input->position = 0;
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

bool archive_spend(const Archive *archive, uint64_t size, Error **error)
{
    const ZipInput *input = archive->input;
    if (size > *input->allowance)
        return fail(error, ERROR_LIMIT,
                    "it unpacks to more than %d MiB and %d times the size of its file, as a zip bomb does",
                    ARCHIVE_FREE_SIZE >> 20, ARCHIVE_MAX_RATIO);
    *input->allowance -= size;
    return true;
}

/* Entries can overlap, so the packed bytes count too. */
static uint64_t bytes_to_read(const Member *member)
{
    return member->size > member->packed_size ? member->size : member->packed_size;
}

static bool list_members(Archive *archive, Error **error)
{
    constexpr uint64_t SIZES = ZIP_STAT_SIZE | ZIP_STAT_COMP_SIZE;
    ZipInput *input = archive->input;
    archive->members = input->outline.members.items;
    archive->count = input->outline.members.count;
    if (!names_reserve(&archive->names, archive->count))
        return fail_no_memory(error);
    uint64_t readable = 0;
    for (size_t i = 0; i < archive->count; i++) {
        zip_stat_t status;
        if (zip_stat_index(input->zip, i, ZIP_FL_ENC_RAW, &status) != 0)
            return fail_libzip(error, zip_get_error(input->zip));
        Member *member = &archive->members[i];
        if ((status.valid & SIZES) != SIZES)
            return fail(error, ERROR_IO, "no size is recorded for %s", member->name.data);
        member->size = status.size;
        member->packed_size = status.comp_size;
        readable += bytes_to_read(member) <= SOURCE_MAX_ENTRY_SIZE ? bytes_to_read(member) : 0;
        names_add(&archive->names, member);
    }
    return archive_spend(archive, readable, error);
}

/* `outer` is NULL for a file of its own. Takes over a storage that is not that archive's, even on failure. */
static Archive *open_range(const Archive *outer, Storage *storage, uint64_t offset, uint64_t size,
                           Release release, Error **error)
{
    bool owned = !outer || storage != outer->input->storage;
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
    input->own_allowance = ARCHIVE_FREE_SIZE + ARCHIVE_MAX_RATIO * size;
    input->allowance = outer ? outer->input->allowance : &input->own_allowance;
    zip_error_init(&input->zip_error);
    if (zip_outline(storage, offset, size, release, &input->outline, error)) {
        input->start = input->outline.start;
        input->size = offset + size - input->start;
        if (archive_spend(archive, input->outline.members.count * MEMORY_FOR_AN_ENTRY, error) &&
            start_libzip(input, error) && list_members(archive, error))
            return archive;
    }
    archive_free(archive);
    return NULL;
}

Archive *archive_open(const char *path, Release release, Error **error)
{
    Storage *storage = storage_open(path, error);
    return storage ? open_range(NULL, storage, 0, storage->size, release, error) : NULL;
}

Archive *archive_open_bytes(Text bytes, Release release, Error **error)
{
    char *copy = text_copy(bytes);
    Storage *storage = copy || fail_no_memory(error) ? storage_adopt(copy, bytes.length, error) : NULL;
    return storage ? open_range(NULL, storage, 0, bytes.length, release, error) : NULL;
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
    zip_outline_free(&input->outline);
    free(input);
    names_free(&archive->names);
    free(archive);
}

/* Checks the local header, which libzip does not, and gives where the data starts, from `input->start`. It
 * also brings the `expected` bytes of data into the window, before the lock is taken. */
static bool locate(const ZipInput *input, const Member *member, Window *window, size_t expected,
                   uint64_t *offset, Error **error)
{
    const uint8_t *header =
        storage_view(input->storage, window, input->start + member->header, ZIP_LOCAL_HEADER_SIZE,
                     LOCAL_HEADER_ROOM + member->name.length + expected, error);
    if (!header)
        return false;
    *offset = member->header + zip_data_distance(header);
    if (*offset == member->header)
        return fail(error, ERROR_IO, "invalid LOC header (bad signature)");
    return (*offset <= input->size && member->packed_size <= input->size - *offset) ||
           fail(error, ERROR_IO, "it reaches past the end of the archive");
}

/* Needs the input's lock. */
static bool read_raw(zip_t *zip, size_t index, char *bytes, size_t size, Error **error)
{
    zip_file_t *file = zip_fopen_index(zip, index, ZIP_FL_COMPRESSED);
    if (!file)
        return fail_libzip(error, zip_get_error(zip));
    zip_int64_t count;
    size_t done = 0;
    while (done < size && (count = zip_fread(file, bytes + done, size - done)) > 0)
        done += (size_t)count;
    if (done < size && count < 0)
        fail_libzip(error, zip_file_get_error(file));
    else if (done < size)
        fail(error, ERROR_IO, "it reaches past the end of the archive");
    zip_fclose(file);
    return done == size;
}

static bool read_packed(const Archive *archive, const Member *member, Window *window, Buffer *packed,
                        Error **error)
{
    ZipInput *input = archive->input;
    uint64_t offset;
    if (member->header != UINT32_MAX && !locate(input, member, window, member->packed_size, &offset, error))
        return false;
    buffer_clear(packed);
    if (!buffer_extend(packed, member->packed_size))
        return fail_no_memory(error);
    Error *cause = NULL;
    pthread_mutex_lock(&input->lock);
    input->window = window;
    input->error = &cause;
    bool done =
        read_raw(input->zip, (size_t)(member - archive->members), packed->data, packed->length, error);
    input->window = NULL;
    input->error = NULL;
    pthread_mutex_unlock(&input->lock);
    if (!done && cause)
        fail_again(error, cause);
    error_clear(&cause);
    return done;
}

static bool unpack(const Archive *archive, const Member *member, size_t limit, Reader *reader, Text *bytes,
                   Error **error)
{
    if (bytes_to_read(member) > limit)
        return fail_too_large(error, limit);
    Buffer *packed = member->deflated ? &reader->packed : &reader->plain;
    if (!read_packed(archive, member, &reader->window, packed, error))
        return false;
    *bytes = (Text){packed->data, packed->length};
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

Archive *archive_open_nested(const Archive *outer, const Member *member, Release release, Error **error)
{
    Reader reader = {};
    Archive *nested = NULL;
    uint64_t offset;
    Text bytes = {};
    const ZipInput *input = outer->input;
    /* The outer archive has paid for each member that is small enough to be read as a file. */
    uint64_t size = bytes_to_read(member);
    uint64_t unpaid = size > SOURCE_MAX_ENTRY_SIZE && size <= SOURCE_MAX_NESTED_SIZE ? size : 0;
    if (!member->deflated && member->header != UINT32_MAX) {
        if (locate(input, member, &reader.window, 0, &offset, error) &&
            archive_spend(outer, member->packed_size, error))
            nested =
                open_range(outer, input->storage, input->start + offset, member->packed_size, release, error);
    } else if (archive_spend(outer, unpaid, error) &&
               read_member(outer, member, SOURCE_MAX_NESTED_SIZE, &reader, &bytes, error)) {
        Storage *storage = storage_adopt(buffer_detach(&reader.plain), bytes.length, error);
        nested = storage ? open_range(outer, storage, 0, bytes.length, release, error) : NULL;
    }
    reader_free(&reader);
    return nested;
}
