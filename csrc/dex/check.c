/* The header, the map, and the walk over the sections. */
#include "dex/check.h"

#include <libdeflate.h>

enum { HEADER_SIZE = 0x70, CONTAINER_HEADER_SIZE = 0x78, MAP_ENTRY_SIZE = 12, WORK_PER_BYTE = 64 };
/* Offsets in the header. */
enum {
    AT_CHECKSUM = 8,
    AT_SIGNATURE = 12,
    AT_FILE_SIZE = 32,
    AT_HEADER_SIZE = 36,
    AT_ENDIAN = 40,
    AT_LINK = 44,
    AT_MAP = 52,
    AT_IDS = 56,
    AT_DATA = 104,
    AT_CONTAINER_SIZE = 112,
    AT_HEADER_OFFSET = 116,
};

static const struct {
    const char *name;
    uint16_t code;
    uint8_t alignment, size;
} kinds[] = {
#define X(name, ...) {#name, __VA_ARGS__},
    DEX_SECTIONS(X)
#undef X
};

bool dex_reject(DexCheck *check, const char *format, ...)
{
    Buffer detail = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&detail, format, arguments);
    va_end(arguments);
    fail(check->error, ERROR_IO, "Failure to verify dex file '%s': %s", check->file->location,
         buffer_string(&detail));
    buffer_free(&detail);
    return false;
}

bool dex_spend(DexCheck *check, uint32_t entries)
{
    if (entries > check->work)
        return fail(check->error, ERROR_LIMIT, "'%s' shares its lists of types too often to be checked",
                    check->file->location);
    check->work -= entries;
    return true;
}

static DexTable header_table(const DexCheck *check, size_t at)
{
    return (DexTable){dex_u4(check->header + at), dex_u4(check->header + at + 4)};
}

static DexTable id_table(const DexCheck *check, DexSection section)
{
    return header_table(check, AT_IDS + 8 * (size_t)(section - SECTION_STRING_IDS));
}

static bool check_magic(DexCheck *check, size_t left)
{
    const char *magic = (const char *)check->header, *location = check->file->location;
    if (left >= 4 && !memcmp(magic, "cdex", 4))
        return fail(check->error, ERROR_IO, "'%s' is compact DEX, a device's own format, which is not read",
                    location);
    if (left < HEADER_SIZE)
        return fail(check->error, ERROR_IO, "Invalid or truncated dex file '%s'", location);
    if (memcmp(magic, "dex\n", 4) != 0)
        return fail(check->error, ERROR_IO, "Unrecognized magic number in '%s'", location);
    static const char versions[][4] = {"035", "037", "038", "039", "040", "041"};
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (!memcmp(magic + 4, versions[i], 4))
            check->file->version = (magic[5] - '0') * 10 + magic[6] - '0';
    return check->file->version || fail(check->error, ERROR_IO, "Unrecognized version number in '%s': %.*s",
                                        location, (int)strnlen(magic + 4, 3), magic + 4);
}

static bool check_place(DexCheck *check, DexTable table, unsigned alignment, const char *name)
{
    if (!table.count && table.offset)
        return dex_reject(check, "Offset(%u) should be zero when size is zero for %s.", table.offset, name);
    if (table.offset >= check->file->size)
        return dex_reject(check, "Offset(%u) should be within file size(%zu) for %s.", table.offset,
                          check->file->size, name);
    return table.offset % alignment == 0 ||
           dex_reject(check, "Offset(%u) should be aligned by %u for %s.", table.offset, alignment, name);
}

static bool check_sizes(DexCheck *check, size_t start)
{
    const uint8_t *header = check->header;
    bool container = check->file->version >= DEX_CONTAINER_VERSION;
    size_t left = check->file->size - start;
    uint32_t size = dex_u4(header + AT_FILE_SIZE), expected = container ? CONTAINER_HEADER_SIZE : HEADER_SIZE;
    if (container ? size > left || size < expected : size != left || start)
        return dex_reject(check, "Bad file size (%zu, expected %u)", left, size);
    uint32_t checksum = libdeflate_adler32(1, header + AT_SIGNATURE, size - AT_SIGNATURE);
    if (checksum != dex_u4(header + AT_CHECKSUM))
        return dex_reject(check, "Bad checksum (%08x, expected %08x)", checksum,
                          dex_u4(header + AT_CHECKSUM));
    if (dex_u4(header + AT_ENDIAN) != 0x12345678)
        return dex_reject(check, "Unexpected endian_tag: %x", dex_u4(header + AT_ENDIAN));
    if (dex_u4(header + AT_HEADER_SIZE) != expected)
        return dex_reject(check, "Bad header size: %u expected %u", dex_u4(header + AT_HEADER_SIZE),
                          expected);
    return !container ||
           (dex_u4(header + AT_CONTAINER_SIZE) == check->file->size &&
            dex_u4(header + AT_HEADER_OFFSET) == start && start % 4 == 0) ||
           dex_reject(check, "Bad container size or header offset in the header at %zu", start);
}

static bool check_header(DexCheck *check)
{
    uint32_t map = dex_u4(check->header + AT_MAP);
    if (!check_place(check, header_table(check, AT_LINK), 1, "link") ||
        !check_place(check, (DexTable){map, map}, 4, "map") ||
        !check_place(check, header_table(check, AT_DATA), 1, "data"))
        return false;
    for (DexSection section = SECTION_STRING_IDS; section <= SECTION_CLASS_DEFS; section++) {
        DexTable table = id_table(check, section);
        if (!check_place(check, table, 4, kinds[section].name))
            return false;
        if ((section == SECTION_TYPE_IDS || section == SECTION_PROTO_IDS) && table.count > UINT16_MAX)
            return dex_reject(check, "Size(%u) should not exceed limit(65535) for %s.", table.count,
                              kinds[section].name);
    }
    return true;
}

/* Notes where each section starts, and gives them in the file's order. */
static bool read_map(DexCheck *check, uint32_t start, DexSection order[SECTION_COUNT], uint32_t *count)
{
    Cursor cursor = dex_cursor(check->file, dex_u4(check->header + AT_MAP));
    const uint8_t *entry = cursor_take(&cursor, 4);
    *count = entry ? dex_u4(entry) : 0;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < *count; i++) {
        if (!(entry = cursor_take(&cursor, MAP_ENTRY_SIZE)))
            return dex_reject(check, "The map reaches past the end of the file");
        DexSection section = 0;
        while (section < SECTION_COUNT && kinds[section].code != dex_u2(entry))
            section++;
        if (section == SECTION_COUNT || seen >> section & 1)
            return dex_reject(check, "%s map section type %x",
                              section == SECTION_COUNT ? "Unknown" : "Duplicate", dex_u2(entry));
        uint32_t offset = dex_u4(entry + 8);
        if (offset >= check->file->size || (i && offset <= check->sections[order[i - 1]].start))
            return dex_reject(check, "Map item out of order or after end of file: %x", offset);
        seen |= 1U << section;
        order[i] = section;
        check->sections[section].count = dex_u4(entry + 4);
        check->sections[section].start = offset;
    }
    for (DexSection section = SECTION_HEADER; section <= SECTION_MAP; section++) {
        if (section == SECTION_CALL_SITES || section == SECTION_METHOD_HANDLES)
            continue;
        DexTable table = section == SECTION_HEADER ? (DexTable){1, start}
                         : section == SECTION_MAP  ? (DexTable){1, dex_u4(check->header + AT_MAP)}
                                                   : id_table(check, section);
        if (table.count != check->sections[section].count || table.offset != check->sections[section].start)
            return dex_reject(check, "The map and the header disagree about %s", kinds[section].name);
    }
    return true;
}

static bool skip_padding(DexCheck *check, Cursor *cursor, size_t size)
{
    for (; size; size--)
        if (cursor_u1(cursor))
            return dex_reject(check, "Non-zero padding before %x",
                              (unsigned)(cursor->at - check->file->base));
    return true;
}

static bool check_data_section(DexCheck *check, DexSection section, Cursor *cursor)
{
    const uint8_t *base = check->file->base;
    size_t mask = kinds[section].alignment - 1U;
    for (uint32_t i = check->sections[section].count; i && !cursor->overrun; i--) {
        if (!skip_padding(check, cursor, -(size_t)(cursor->at - base) & mask))
            return false;
        size_t offset = (size_t)(cursor->at - base);
        check->starts[offset / 8] |= 1U << offset % 8;
        if (!dex_check_item(check, section, cursor))
            return false;
    }
    DexTable data = header_table(check, AT_DATA);
    return check->file->version >= DEX_CONTAINER_VERSION ||
           (check->sections[section].start >= data.offset &&
            (uint64_t)(cursor->at - base) <= (uint64_t)data.offset + data.count) ||
           dex_reject(check, "Out-of-bounds data subsection %s", kinds[section].name);
}

static bool check_sections(DexCheck *check, const DexSection *order, uint32_t count)
{
    const DexFile *file = check->file;
    uint32_t end = 0;
    for (uint32_t i = 0; i < count; i++) {
        DexSection section = order[i];
        uint32_t start = check->sections[section].start;
        if (start < end)
            return dex_reject(check, "Section overlap or out-of-order map: %x, %x", end, start);
        /* In a container, other files' sections lie between. */
        Cursor gap = dex_cursor(file, end), cursor = dex_cursor(file, start);
        if (file->version < DEX_CONTAINER_VERSION && !skip_padding(check, &gap, start - end))
            return false;
        if (section == SECTION_HEADER)
            cursor_take(&cursor, dex_u4(check->header + AT_HEADER_SIZE));
        else if (section == SECTION_MAP)
            cursor_take(&cursor, 4 + (size_t)count * MAP_ENTRY_SIZE);
        else if (kinds[section].size)
            cursor_take(&cursor, (size_t)check->sections[section].count * kinds[section].size);
        else if (!check_data_section(check, section, &cursor))
            return false;
        if (cursor.overrun)
            return dex_reject(check, "Section %s reaches past the end of the file", kinds[section].name);
        end = check->sections[section].end = (uint32_t)(cursor.at - file->base);
    }
    return true;
}

static void set_tables(DexCheck *check)
{
    DexFile *file = check->file;
    DexTable *tables[] = {&file->strings, &file->types,   &file->protos,     &file->fields,
                          &file->methods, &file->classes, &file->call_sites, &file->method_handles};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        *tables[i] = (DexTable){check->sections[SECTION_STRING_IDS + i].count,
                                check->sections[SECTION_STRING_IDS + i].start};
}

/* Called once the sections are known to fit, so the sizes are bounded by the file's. */
static bool allocate_notes(DexCheck *check)
{
    size_t types = (size_t)check->file->types.count + 1;
    check->good_names = calloc((size_t)check->file->strings.count + 1, 1);
    check->initials = calloc(types, 1);
    check->lengths = calloc(types, sizeof *check->lengths);
    check->implementer = calloc(types, sizeof *check->implementer);
    check->file->class_of_type = calloc(types, sizeof *check->file->class_of_type);
    return (check->good_names && check->initials && check->lengths && check->implementer &&
            check->file->class_of_type) ||
           fail_no_memory(check->error);
}

bool dex_check(DexFile *file, size_t start, size_t *next, Error **error)
{
    DexCheck check = {.file = file,
                      .error = error,
                      .header = file->base + start,
                      .work = (uint64_t)file->size * WORK_PER_BYTE};
    DexSection order[SECTION_COUNT] = {};
    uint32_t count;
    if (!check_magic(&check, file->size - start) || !check_sizes(&check, start) || !check_header(&check) ||
        !read_map(&check, (uint32_t)start, order, &count))
        return false;
    set_tables(&check);
    *next = start + dex_u4(check.header + AT_FILE_SIZE);
    check.starts = calloc(file->size / 8 + 1, 1);
    bool passed = (check.starts || fail_no_memory(error)) && check_sections(&check, order, count) &&
                  allocate_notes(&check) && dex_check_ids(&check) && dex_check_classes(&check);
    free(check.starts);
    free(check.good_names);
    free(check.initials);
    free(check.lengths);
    free(check.implementer);
    free(check.handlers.items);
    return passed;
}
