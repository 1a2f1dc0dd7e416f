/* Each data item by itself. The sizes of the tables are known, but nothing in them is yet. */
#include "dex/check.h"

enum { MAX_COUNT = 65536 }; /* of handlers, parameters and registers */

static uint32_t take_u4(Cursor *cursor)
{
    const uint8_t *p = cursor_take(cursor, 4);
    return p ? dex_u4(p) : 0;
}

/* Empty after an overrun. */
static DexList take_entries(Cursor *cursor, uint32_t count, size_t size)
{
    const uint8_t *entries = cursor_take(cursor, count * size);
    return (DexList){entries ? count : 0, entries};
}

static bool check_type_list(DexCheck *check, Cursor *cursor)
{
    DexList list = take_entries(cursor, take_u4(cursor), 2);
    for (uint32_t i = 0; i < list.count; i++)
        if (!dex_check_index(check, dex_list_type(list, i), check->file->types, "type_list.type"))
            return false;
    return true;
}

static bool is_plain_ascii(const uint8_t *eight)
{
    uint64_t word;
    memcpy(&word, eight, 8);
    return !((word | (word - 0x0101010101010101)) & 0x8080808080808080);
}

static bool check_string(DexCheck *check, Cursor *cursor)
{
    for (uint32_t left = dex_uleb(cursor); left; left--) {
        for (; left > 8 && cursor_left(cursor) >= 8 && is_plain_ascii(cursor->at); left -= 8)
            cursor->at += 8;
        uint32_t first = cursor_u1(cursor);
        if (!first)
            return dex_reject(check, "String data shorter than indicated utf16_size");
        if (first < 0x80)
            continue;
        if (first < 0xC0 || first >= 0xF0)
            return dex_reject(check, "Illegal start byte %x in string data", first);
        uint32_t value = first & 0x1F;
        for (int more = first < 0xE0 ? 1 : 2; more; more--) {
            uint32_t byte = cursor_u1(cursor);
            if ((byte & 0xC0) != 0x80)
                return dex_reject(check, "Illegal continuation byte %x in string data", byte);
            value = value << 6 | (byte & 0x3F);
        }
        if (first < 0xE0 ? value && value < 0x80 : value < 0x800)
            return dex_reject(check, "Illegal representation for value %x in string data", value);
    }
    return !cursor_u1(cursor) || dex_reject(check, "String longer than indicated size");
}

static bool check_class_data(DexCheck *check, Cursor *cursor)
{
    const DexFile *file = check->file;
    DexMembers members = dex_members(file, (uint32_t)(cursor->at - file->base));
    for (uint32_t last = 0; !members.cursor.overrun && dex_next_member(&members); last = members.index) {
        bool is_field = members.group < DEX_DIRECT_METHODS;
        if (!dex_check_index(check, members.index, is_field ? file->fields : file->methods,
                             "class_data_item"))
            return false;
        if (members.taken > 1 && members.index < last)
            return dex_reject(check, "out-of-order member indexes %u and %u", last, members.index);
    }
    *cursor = members.cursor;
    return true;
}

/* Notes where each list of handlers starts. */
static bool check_handlers(DexCheck *check, const DexCode *code, Cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint32_t count = dex_uleb(cursor);
    if (!count || count >= MAX_COUNT)
        return dex_reject(check, "Invalid handlers_size: %u", count);
    for (check->handlers.count = 0; count && !cursor->overrun; count--) {
        if (!VECTOR_PUSH(&check->handlers, (uint32_t)(cursor->at - start)))
            return fail_no_memory(check->error);
        DexTry item = dex_handlers(*cursor);
        if (item.typed > MAX_COUNT)
            return dex_reject(check, "Invalid exception handler size: %u", item.typed);
        for (bool typed = item.typed; dex_next_handler(&item); typed = item.typed) {
            if (typed && !dex_check_index(check, item.type, check->file->types, "handler type_idx"))
                return false;
            if (item.address >= code->units)
                return dex_reject(check, "Invalid handler addr: %x", item.address);
        }
        *cursor = item.cursor;
    }
    return true;
}

static int compare_offsets(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool check_code(DexCheck *check, Cursor *cursor)
{
    const uint8_t *head = cursor_take(cursor, 16);
    if (!head)
        return true;
    DexCode code = dex_code(check->file, (uint32_t)(head - check->file->base));
    if (code.ins > code.registers)
        return dex_reject(check, "ins_size (%u) > registers_size (%u)", code.ins, code.registers);
    /* Five arguments can be the same register. */
    if (code.outs > 5 && code.outs > code.registers)
        return dex_reject(check, "outs_size (%u) > registers_size (%u)", code.outs, code.registers);
    take_entries(cursor, code.units, 2);
    if (!code.try_count)
        return true;
    if (code.units % 2 && cursor_u2(cursor))
        return dex_reject(check, "Non-zero padding before a try_item");
    DexList tries = take_entries(cursor, code.try_count, 8);
    if (!check_handlers(check, &code, cursor))
        return false;
    for (uint32_t i = 0, end = 0; i < tries.count && !cursor->overrun; i++) {
        const uint8_t *item = tries.entries + 8 * (size_t)i;
        uint32_t start = dex_u4(item), handlers = dex_u2(item + 6);
        if (start < end || start >= code.units)
            return dex_reject(check, "Invalid or out-of-order try_item start_addr: %x", start);
        if (!bsearch(&handlers, check->handlers.items, check->handlers.count, 4, compare_offsets))
            return dex_reject(check, "Bogus handler offset: %x", handlers);
        end = start + dex_u2(item + 4);
        if (end > code.units)
            return dex_reject(check, "Invalid try_item insn_count: %x", end - start);
    }
    return true;
}

/* `operand` is from dex_debug_operands. */
static inline bool check_debug_operand(DexCheck *check, char operand, Cursor *cursor)
{
    uint32_t value = dex_uleb(cursor);
    if (operand == 'r')
        return value < MAX_COUNT || dex_reject(check, "Bad register in debug_info_item: %x", value);
    return operand == 'n' || !value ||
           dex_check_index(check, value - 1, operand == 't' ? check->file->types : check->file->strings,
                           "debug_info_item");
}

static bool check_debug_info(DexCheck *check, Cursor *cursor)
{
    dex_uleb(cursor);
    uint32_t parameters = dex_uleb(cursor);
    if (parameters > MAX_COUNT)
        return dex_reject(check, "Invalid parameters_size: %x", parameters);
    for (; parameters; parameters--)
        if (!check_debug_operand(check, 's', cursor))
            return false;
    for (uint8_t opcode; (opcode = cursor_u1(cursor));)
        if (opcode < DEX_DEBUG_SPECIAL)
            for (const char *operand = dex_debug_operands[opcode]; *operand; operand++)
                if (!check_debug_operand(check, *operand, cursor))
                    return false;
    return true;
}

static bool check_elements(DexCheck *check, Cursor *cursor, DexValue value, unsigned depth);

static bool check_value(DexCheck *check, Cursor *cursor, unsigned depth)
{
    /* How many values the three bits beside the kind may take; none where there is no such kind. */
    static const uint8_t arguments[32] = {
        [DEX_VALUE_BYTE] = 1,   [DEX_VALUE_SHORT] = 2,       [DEX_VALUE_CHAR] = 2,
        [DEX_VALUE_INT] = 4,    [DEX_VALUE_LONG] = 8,        [DEX_VALUE_FLOAT] = 4,
        [DEX_VALUE_DOUBLE] = 8, [DEX_VALUE_METHOD_TYPE] = 4, [DEX_VALUE_METHOD_HANDLE] = 4,
        [DEX_VALUE_STRING] = 4, [DEX_VALUE_TYPE] = 4,        [DEX_VALUE_FIELD] = 4,
        [DEX_VALUE_METHOD] = 4, [DEX_VALUE_ENUM] = 4,        [DEX_VALUE_ARRAY] = 1,
        [DEX_VALUE_NULL] = 1,   [DEX_VALUE_ANNOTATION] = 1,  [DEX_VALUE_BOOLEAN] = 2};
    unsigned head = cursor_left(cursor) ? *cursor->at : 0;
    if (head >> 5 >= arguments[head & 31])
        return dex_reject(check, "Bogus encoded_value type or size %x", head);
    DexValue value = dex_value(cursor);
    if (value.kind < DEX_VALUE_METHOD_TYPE || value.kind > DEX_VALUE_ENUM)
        return check_elements(check, cursor, value, depth + 1);
    const DexFile *file = check->file;
    const DexTable *tables[] = {&file->protos, &file->method_handles, &file->strings, &file->types,
                                &file->fields, &file->methods,        &file->fields};
    return dex_check_index(check, value.bits, *tables[value.kind - DEX_VALUE_METHOD_TYPE], "encoded_value");
}

static bool check_elements(DexCheck *check, Cursor *cursor, DexValue value, unsigned depth)
{
    if (depth > DEX_MAX_VALUE_DEPTH)
        return fail(check->error, ERROR_LIMIT, "'%s' nests values more than %d deep", check->file->location,
                    DEX_MAX_VALUE_DEPTH);
    bool named = value.kind == DEX_VALUE_ANNOTATION;
    if (named && !dex_check_index(check, value.bits, check->file->types, "encoded_annotation type_idx"))
        return false;
    for (uint32_t i = 0, last = 0; i < value.count && !cursor->overrun; i++) {
        if (named) {
            uint32_t name = dex_uleb(cursor);
            if (!dex_check_index(check, name, check->file->strings, "annotation_element name_idx"))
                return false;
            if (i && name <= last)
                return dex_reject(check, "Out-of-order annotation_element name_idx: %x then %x", last, name);
            last = name;
        }
        if (!check_value(check, cursor, depth))
            return false;
    }
    return true;
}

static bool check_directory(DexCheck *check, Cursor *cursor)
{
    const uint8_t *head = cursor_take(cursor, 16);
    for (size_t target = DEX_ON_FIELD; head && target <= DEX_ON_PARAMETERS; target++) {
        DexList pairs = take_entries(cursor, dex_u4(head + 4 * target), 8);
        DexTable table = target == DEX_ON_FIELD ? check->file->fields : check->file->methods;
        for (uint32_t i = 0; i < pairs.count; i++) {
            uint32_t index = dex_list_offset(pairs, 2 * i);
            if (!dex_check_index(check, index, table, "annotated member"))
                return false;
            if (i && index <= dex_list_offset(pairs, 2 * i - 2))
                return dex_reject(check, "Out-of-order member index for annotation: %x", index);
        }
    }
    return true;
}

/* Nothing reads the flags, so only the item's extent and its offsets are checked. */
static bool check_hidden_api(DexCheck *check, Cursor *cursor)
{
    uint32_t size = take_u4(cursor);
    DexList offsets = take_entries(cursor, check->file->classes.count, 4);
    uint64_t head = 4 + 4 * (uint64_t)offsets.count;
    if (size < head)
        return dex_reject(check, "Hiddenapi class data too short to store header");
    for (uint32_t i = 0; i < offsets.count; i++)
        if (dex_list_offset(offsets, i) > size)
            return dex_reject(check, "Hiddenapi class data offset out of bounds for class def %u", i);
    cursor_take(cursor, size - head);
    return true;
}

bool dex_check_item(DexCheck *check, DexSection section, Cursor *cursor)
{
    switch (section) {
    case SECTION_TYPE_LISTS:
        return check_type_list(check, cursor);
    case SECTION_CLASS_DATA:
        return check_class_data(check, cursor);
    case SECTION_CODE:
        return check_code(check, cursor);
    case SECTION_STRING_DATA:
        return check_string(check, cursor);
    case SECTION_DEBUG_INFO:
        return check_debug_info(check, cursor);
    case SECTION_ANNOTATIONS:
        return cursor_u1(cursor) <= DEX_VISIBILITY_SYSTEM
                   ? check_elements(check, cursor, dex_annotation(cursor), 0)
                   : dex_reject(check, "Bad annotation visibility");
    case SECTION_ARRAYS:
        return check_elements(check, cursor, (DexValue){DEX_VALUE_ARRAY, 0, dex_uleb(cursor)}, 0);
    case SECTION_DIRECTORIES:
        return check_directory(check, cursor);
    case SECTION_HIDDEN_API:
        return check_hidden_api(check, cursor);
    default: /* a list of offsets */
        take_entries(cursor, take_u4(cursor), 4);
        return true;
    }
}
