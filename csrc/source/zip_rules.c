#include "source/zip_rules.h"

#include "source/spelling.h"

/* Record sizes and field offsets, from PKWARE's APPNOTE 4.3.7 to 4.3.16. */
enum {
    END_SIZE = 22,
    END_DISK_COUNT = 8,
    END_COUNT = 10,
    END_DIRECTORY_SIZE = 12,
    END_DIRECTORY_OFFSET = 16,
    END_COMMENT_LENGTH = 20,
    LOCATOR_SIZE = 20,
    LOCATOR_OFFSET = 8,
    LOCATOR_DISKS = 16,
    END64_SIZE = 56,
    END64_REST = 4,
    END64_DISK_COUNT = 24,
    END64_COUNT = 32,
    END64_DIRECTORY_SIZE = 40,
    END64_DIRECTORY_OFFSET = 48,
    HEADER_SIZE = 46,
    HEADER_FLAGS = 8,
    HEADER_METHOD = 10,
    HEADER_CRC = 16,
    HEADER_PACKED_SIZE = 20,
    HEADER_PLAIN_SIZE = 24,
    HEADER_NAME_LENGTH = 28,
    HEADER_EXTRA_LENGTH = 30,
    HEADER_COMMENT_LENGTH = 32,
    HEADER_DISK = 34,
    HEADER_LOCAL_OFFSET = 42,
    LOCAL_NAME_LENGTH = 26,
    LOCAL_EXTRA_LENGTH = 28,
};
enum { FLAG_ENCRYPTED = 1, METHOD_STORED = 0, METHOD_DEFLATED = 8, EXTRA_ZIP64 = 1, EXTRA_HEADER_SIZE = 4 };
/* The first releases to check names and extra fields, and to want a zip64 field of the exact size. */
enum { CHECKS_ENTRIES = 9, EXACT_ZIP64 = 22 };
/* The first release to check comments, and when the earlier ones began to. */
enum { CHECKS_COMMENTS = 21, CHECKS_COMMENTS_QUARTER = 21 };

typedef struct Search {
    Storage *storage;
    Window window;
    uint64_t offset, size;
    Error **error;
} Search;

/* Positions count from the search's offset. */
typedef struct End {
    uint64_t position;      /* of the end record */
    uint64_t directory_end; /* the same, or that of the zip64 end record */
    uint64_t directory_size, directory_offset, count;
} End;

static uint64_t little(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static void set_little(uint8_t *bytes, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

/* Copies the record at `position`, if it is there and starts with `signature`. */
static bool read_record(Search *search, uint64_t position, const char *signature, uint8_t *record,
                        size_t size)
{
    if (position > search->size || size > search->size - position)
        return false;
    Error *ignored = NULL;
    Window window = {};
    const uint8_t *bytes =
        storage_view(search->storage, &window, search->offset + position, size, 0, &ignored);
    bool found = bytes && !memcmp(bytes, signature, 4);
    if (found)
        memcpy(record, bytes, size);
    buffer_free(&window.bytes);
    error_clear(&ignored);
    return found;
}

/* An end record that does not end the file counts only if it points at real headers. */
static bool is_end(Search *search, const End *end, uint64_t comment_length)
{
    uint8_t record[4];
    uint64_t directory = end->position - end->directory_size;
    return end->position + END_SIZE + comment_length == search->size ||
           (read_record(search, directory, "PK\1\2", record, sizeof record) &&
            read_record(search, directory - end->directory_offset, "PK\3\4", record, sizeof record));
}

/* The locator's offset is taken from the start of the file, which is why the JVM cannot read a zip64
 * archive behind a script unless its offsets were adjusted. */
static void apply_zip64_end(Search *search, End *end)
{
    uint8_t locator[LOCATOR_SIZE], record[END64_SIZE];
    if (!read_record(search, end->position - LOCATOR_SIZE, "PK\6\7", locator, sizeof locator))
        return;
    uint64_t position = little(locator + LOCATOR_OFFSET, 8);
    if (position > end->position || !read_record(search, position, "PK\6\6", record, sizeof record))
        return;
    End wide = {end->position, position, little(record + END64_DIRECTORY_SIZE, 8),
                little(record + END64_DIRECTORY_OFFSET, 8), little(record + END64_COUNT, 8)};
    if ((end->directory_size == wide.directory_size || end->directory_size == UINT32_MAX) &&
        (end->directory_offset == wide.directory_offset || end->directory_offset == UINT32_MAX) &&
        (end->count == wide.count || end->count == UINT16_MAX))
        *end = wide;
}

/* Looks in the last `span` bytes. `end->position` stays UINT64_MAX when no end record is there. */
static bool search_end(Search *search, size_t span, End *end)
{
    span = span < search->size ? span : (size_t)search->size;
    uint64_t first = search->size - span;
    const uint8_t *bytes =
        storage_view(search->storage, &search->window, search->offset + first, span, 0, search->error);
    if (!bytes)
        return false;
    for (size_t left = span; left >= END_SIZE; left--) {
        const uint8_t *record = bytes + left - END_SIZE;
        if (memcmp(record, "PK\5\6", 4) != 0)
            continue;
        uint64_t position = first + left - END_SIZE, comment_length = little(record + END_COMMENT_LENGTH, 2);
        End candidate = {position, position, little(record + END_DIRECTORY_SIZE, 4),
                         little(record + END_DIRECTORY_OFFSET, 4), little(record + END_COUNT, 2)};
        if (!is_end(search, &candidate, comment_length))
            continue;
        if (position + END_SIZE + comment_length > search->size)
            return fail(search->error, ERROR_IO, "zip comment read failed (the file is cut short)");
        *end = candidate;
        break;
    }
    return true;
}

static bool find_end(Search *search, int feature, End *end)
{
    *end = (End){.position = UINT64_MAX};
    if (!search->size)
        return fail(search->error, ERROR_IO, "zip file is empty");
    if (!search_end(search, END_SIZE, end) ||
        (end->position == UINT64_MAX && !search_end(search, END_SIZE + UINT16_MAX, end)))
        return false;
    if (end->position == UINT64_MAX)
        return fail(search->error, ERROR_IO,
                    "zip END header not found (it is not a jar, or it is cut short)");
    apply_zip64_end(search, end);
    if (end->directory_size > end->directory_end)
        return fail(search->error, ERROR_IO, "invalid END header (bad central directory size)");
    if (end->directory_offset > end->directory_end - end->directory_size)
        return fail(search->error, ERROR_IO, "invalid END header (bad central directory offset)");
    if (feature >= CHECKS_ENTRIES && end->count > end->directory_size / HEADER_SIZE)
        return fail(search->error, ERROR_IO, "invalid END header (total entries count too large)");
    if (end->directory_size > ZIP_MAX_DIRECTORY_SIZE)
        return fail(search->error, ERROR_LIMIT, "its central directory is larger than %d MiB",
                    ZIP_MAX_DIRECTORY_SIZE >> 20);
    return true;
}

/* How large the header's saturated fields say that its zip64 field is. */
static size_t zip64_size(const uint8_t *header)
{
    size_t wide = (size_t)(little(header + HEADER_PLAIN_SIZE, 4) == UINT32_MAX) +
                  (little(header + HEADER_PACKED_SIZE, 4) == UINT32_MAX) +
                  (little(header + HEADER_LOCAL_OFFSET, 4) == UINT32_MAX);
    return 8 * wide + (little(header + HEADER_DISK, 2) == UINT16_MAX ? 4 : 0);
}

static const char *extra_fault(const uint8_t *header, const uint8_t *extra, size_t length, int feature)
{
    /* Up to three spare bytes may follow the last field. */
    while (length >= EXTRA_HEADER_SIZE) {
        size_t size = little(extra + 2, 2);
        if (size > length - EXTRA_HEADER_SIZE)
            return "invalid extra data field size";
        if (little(extra, 2) == EXTRA_ZIP64 && size != zip64_size(header) &&
            (feature >= EXACT_ZIP64 || (size != 8 && size != 16 && size != 24 && size != 28)))
            return "invalid zip64 extra data field size";
        extra += EXTRA_HEADER_SIZE + size;
        length -= EXTRA_HEADER_SIZE + size;
    }
    return NULL;
}

static const char *header_fault(const uint8_t *header, Text name, size_t extra_length, Text comment,
                                Release release)
{
    int feature = release.feature;
    uint64_t method = little(header + HEADER_METHOD, 2);
    if (header[HEADER_FLAGS] & FLAG_ENCRYPTED)
        return "encrypted entry";
    if (method != METHOD_STORED && method != METHOD_DEFLATED)
        return "bad compression method: only stored and deflated entries can be read";
    if (feature < CHECKS_ENTRIES)
        return NULL;
    if (feature >= EXACT_ZIP64 && HEADER_SIZE + name.length + extra_length + comment.length > UINT16_MAX)
        return "bad header size";
    bool checks_comments = feature >= CHECKS_COMMENTS || release.quarter >= CHECKS_COMMENTS_QUARTER;
    if (!is_standard_utf8(name) || (checks_comments && !is_standard_utf8(comment)))
        return "bad entry name or comment: it is not UTF-8";
    return extra_fault(header, header + HEADER_SIZE + name.length, extra_length, feature);
}

/* The values in the header's zip64 field, as many as it calls for; empty when it has no need of any, or none.
 */
static Text zip64_values(const uint8_t *header, const uint8_t *extra, size_t length)
{
    size_t wanted = zip64_size(header);
    for (size_t at = 0; wanted && at + EXTRA_HEADER_SIZE + wanted <= length;) {
        size_t size = little(extra + at + 2, 2);
        if (little(extra + at, 2) == EXTRA_ZIP64 && size >= wanted)
            return (Text){(const char *)extra + at + EXTRA_HEADER_SIZE, wanted};
        at += EXTRA_HEADER_SIZE + size;
    }
    return TEXT("");
}

/* Leaves libzip nothing to object to or act on but the sizes and the offset. Every entry is called deflated,
 * since libzip checks the CRC of a stored one even when it is read raw. */
static void append_header(Buffer *tail, const uint8_t *header, size_t number, Text zip64)
{
    constexpr size_t NAME_LENGTH = 6;
    static_assert(ZIP_MAX_ENTRIES < 1 << 4 * NAME_LENGTH);
    uint8_t copy[HEADER_SIZE + NAME_LENGTH + EXTRA_HEADER_SIZE] = "PK\1\2";
    set_little(copy + HEADER_METHOD, 2, METHOD_DEFLATED);
    memcpy(copy + HEADER_PACKED_SIZE, header + HEADER_PACKED_SIZE, 4);
    memcpy(copy + HEADER_PLAIN_SIZE, header + HEADER_PLAIN_SIZE, 4);
    memcpy(copy + HEADER_DISK, header + HEADER_DISK, 2);
    memcpy(copy + HEADER_LOCAL_OFFSET, header + HEADER_LOCAL_OFFSET, 4);
    size_t extra_length = zip64.length ? EXTRA_HEADER_SIZE + zip64.length : 0;
    set_little(copy + HEADER_NAME_LENGTH, 2, NAME_LENGTH);
    set_little(copy + HEADER_EXTRA_LENGTH, 2, extra_length);
    for (size_t i = 0; i < NAME_LENGTH; i++)
        copy[HEADER_SIZE + i] = 'a' + (number >> 4 * i & 15);
    set_little(copy + HEADER_SIZE + NAME_LENGTH, 2, EXTRA_ZIP64);
    set_little(copy + HEADER_SIZE + NAME_LENGTH + 2, 2, zip64.length);
    buffer_append(tail, (Text){(char *)copy, zip64.length ? sizeof copy : sizeof copy - EXTRA_HEADER_SIZE});
    buffer_append(tail, zip64);
}

static bool add_member(ZipOutline *outline, const uint8_t *header, Text name, Text zip64, Error **error)
{
    if (outline->members.count == ZIP_MAX_ENTRIES)
        return fail(error, ERROR_LIMIT, "it has more than %d entries", ZIP_MAX_ENTRIES);
    append_header(&outline->tail, header, outline->members.count, zip64);
    Member member = {.name = {arena_string(&outline->names, name), name.length},
                     .header = (uint32_t)little(header + HEADER_LOCAL_OFFSET, 4),
                     .crc = (uint32_t)little(header + HEADER_CRC, 4),
                     .deflated = little(header + HEADER_METHOD, 2) == METHOD_DEFLATED};
    return (member.name.data && VECTOR_PUSH(&outline->members, member)) || fail_no_memory(error);
}

static bool read_directory(ZipOutline *outline, const uint8_t *header, size_t size, Release release,
                           Error **error)
{
    const uint8_t *end = header + size;
    while (end - header >= HEADER_SIZE) {
        if (memcmp(header, "PK\1\2", 4) != 0)
            return fail(error, ERROR_IO, "invalid CEN header (bad signature)");
        size_t name_length = little(header + HEADER_NAME_LENGTH, 2);
        size_t extra_length = little(header + HEADER_EXTRA_LENGTH, 2);
        size_t comment_length = little(header + HEADER_COMMENT_LENGTH, 2);
        if (HEADER_SIZE + name_length + extra_length + comment_length > (size_t)(end - header))
            break;
        const uint8_t *extra = header + HEADER_SIZE + name_length;
        Text name = {(const char *)header + HEADER_SIZE, name_length};
        Text comment = {(const char *)extra + extra_length, comment_length};
        const char *fault = header_fault(header, name, extra_length, comment, release);
        if (fault)
            return fail(error, ERROR_IO, "invalid CEN header (%s) for %.*s", fault, TEXT_ARGS(name));
        if (!add_member(outline, header, name, zip64_values(header, extra, extra_length), error))
            return false;
        header = extra + extra_length + comment_length;
    }
    return header == end || fail(error, ERROR_IO, "invalid CEN header (bad header size)");
}

/* The JVM counts the entries itself, and ignores disk numbers. */
static void append_end_records(ZipOutline *outline)
{
    Buffer *tail = &outline->tail;
    uint8_t wide[END64_SIZE] = "PK\6\6", locator[LOCATOR_SIZE] = "PK\6\7", end[END_SIZE] = "PK\5\6";
    set_little(wide + END64_REST, 8, END64_SIZE - END64_REST - 8);
    set_little(wide + END64_DISK_COUNT, 8, outline->members.count);
    set_little(wide + END64_COUNT, 8, outline->members.count);
    set_little(wide + END64_DIRECTORY_SIZE, 8, tail->length);
    set_little(wide + END64_DIRECTORY_OFFSET, 8, outline->tail_offset);
    set_little(locator + LOCATOR_OFFSET, 8, outline->tail_offset + tail->length);
    set_little(locator + LOCATOR_DISKS, 4, 1);
    memset(end + END_DISK_COUNT, UINT8_MAX, END_COMMENT_LENGTH - END_DISK_COUNT);
    /* Sizes can spell an end record, and libzip reads the directory of each that it finds. The longest
     * comment puts them out of its reach. */
    Text directory = buffer_text(tail);
    size_t comment_length = memmem(directory.data, directory.length, end, 4) ? UINT16_MAX : 0;
    set_little(end + END_COMMENT_LENGTH, 2, comment_length);
    buffer_append(tail, (Text){(char *)wide, sizeof wide});
    buffer_append(tail, (Text){(char *)locator, sizeof locator});
    buffer_append(tail, (Text){(char *)end, sizeof end});
    char *comment = buffer_extend(tail, comment_length);
    if (comment)
        memset(comment, ' ', comment_length);
}

static bool read_outline(Search *search, Release release, ZipOutline *outline)
{
    End end;
    if (!find_end(search, release.feature, &end))
        return false;
    uint64_t directory = search->offset + end.directory_end - end.directory_size;
    outline->start = directory - end.directory_offset;
    outline->tail_offset = end.directory_offset;
    const uint8_t *bytes =
        storage_view(search->storage, &search->window, directory, end.directory_size, 0, search->error);
    if (!bytes || !read_directory(outline, bytes, end.directory_size, release, search->error))
        return false;
    append_end_records(outline);
    return !outline->tail.failed || fail_no_memory(search->error);
}

bool zip_outline(Storage *storage, uint64_t offset, uint64_t size, Release release, ZipOutline *outline,
                 Error **error)
{
    *outline = (ZipOutline){};
    Search search = {.storage = storage, .offset = offset, .size = size, .error = error};
    bool done = read_outline(&search, release, outline);
    buffer_free(&search.window.bytes);
    return done;
}

void zip_outline_free(ZipOutline *outline)
{
    buffer_free(&outline->tail);
    free(outline->members.items);
    arena_free(&outline->names);
}

size_t zip_data_distance(const uint8_t header[static ZIP_LOCAL_HEADER_SIZE])
{
    if (memcmp(header, "PK\3\4", 4) != 0)
        return 0;
    return ZIP_LOCAL_HEADER_SIZE + little(header + LOCAL_NAME_LENGTH, 2) +
           little(header + LOCAL_EXTRA_LENGTH, 2);
}
