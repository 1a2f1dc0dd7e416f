#include "dex/items.h"

Text dex_string(const DexFile *file, uint32_t index)
{
    Cursor cursor = dex_cursor(file, dex_u4(dex_row(file, file->strings, index, 4)));
    dex_uleb(&cursor);
    return text_of((const char *)cursor.at);
}

Text dex_type(const DexFile *file, uint32_t index)
{
    return dex_string(file, dex_u4(dex_row(file, file->types, index, 4)));
}

Text dex_class_name(const DexFile *file, uint32_t number)
{
    Text descriptor = dex_type(file, dex_class(file, number).type);
    return text_slice(descriptor, 1, descriptor.length - 1);
}

void dex_append_proto(const DexFile *file, uint32_t index, Buffer *out)
{
    DexProto proto = dex_proto(file, index);
    DexList parameters = dex_list(file, proto.parameters);
    buffer_append(out, TEXT("("));
    for (uint32_t i = 0; i < parameters.count; i++)
        buffer_append(out, dex_type(file, dex_list_type(parameters, i)));
    buffer_append(out, TEXT(")"));
    buffer_append(out, dex_type(file, proto.return_type));
}

const char dex_debug_operands[DEX_DEBUG_SPECIAL][5] = {"", "n", "n", "rst", "rsts", "r", "r", "", "", "s"};

DexLines dex_lines(const DexFile *file, uint32_t offset)
{
    DexLines lines = {.cursor = dex_cursor(file, offset ? offset : UINT32_MAX)};
    lines.line = dex_uleb(&lines.cursor);
    for (uint32_t names = dex_uleb(&lines.cursor); names && !lines.cursor.overrun; names--)
        dex_uleb(&lines.cursor);
    return lines;
}

bool dex_next_line(DexLines *lines)
{
    enum { ADVANCE_PC = 1, ADVANCE_LINE, LINE_BASE = -4, LINE_RANGE = 15 };
    for (uint8_t opcode; (opcode = cursor_u1(&lines->cursor));) {
        if (opcode >= DEX_DEBUG_SPECIAL) {
            lines->address += (opcode - DEX_DEBUG_SPECIAL) / LINE_RANGE;
            lines->line += LINE_BASE + (opcode - DEX_DEBUG_SPECIAL) % LINE_RANGE;
            return true;
        }
        if (opcode == ADVANCE_PC)
            lines->address += dex_uleb(&lines->cursor);
        else if (opcode == ADVANCE_LINE)
            lines->line += dex_sleb(&lines->cursor);
        else
            for (const char *operand = dex_debug_operands[opcode]; *operand; operand++)
                dex_uleb(&lines->cursor);
    }
    return false;
}

DexValue dex_annotation(Cursor *cursor)
{
    uint32_t type = dex_uleb(cursor);
    return (DexValue){DEX_VALUE_ANNOTATION, type, dex_uleb(cursor)};
}

DexValue dex_value(Cursor *cursor)
{
    unsigned head = cursor_u1(cursor), size = (head >> 5) + 1, spare = (64 - 8 * size) & 63;
    DexValue value = {.kind = (DexValueKind)(head & 31)};
    if (value.kind == DEX_VALUE_ANNOTATION)
        return dex_annotation(cursor);
    if (value.kind >= DEX_VALUE_ARRAY) {
        value.count = value.kind == DEX_VALUE_ARRAY ? dex_uleb(cursor) : 0;
        value.bits = size - 1;
        return value;
    }
    for (unsigned i = 0; i < size; i++)
        value.bits |= (uint64_t)cursor_u1(cursor) << 8 * i;
    if (value.kind == DEX_VALUE_FLOAT || value.kind == DEX_VALUE_DOUBLE)
        value.bits = value.bits << spare >> (value.kind == DEX_VALUE_FLOAT ? 32 : 0);
    else if (value.kind <= DEX_VALUE_LONG && value.kind != DEX_VALUE_CHAR)
        value.bits = (uint64_t)((int64_t)(value.bits << spare) >> spare);
    return value;
}

void dex_skip_elements(Cursor *cursor, DexValue value)
{
    for (uint32_t i = 0; i < value.count; i++) {
        if (value.kind == DEX_VALUE_ANNOTATION)
            dex_uleb(cursor);
        dex_skip_elements(cursor, dex_value(cursor));
    }
}

DexList dex_annotations(const DexFile *file, uint32_t directory, DexAnnotated target, uint32_t index)
{
    const uint8_t *head = file->base + directory, *pairs = head + 16;
    if (!directory || target == DEX_ON_CLASS)
        return dex_list(file, directory ? dex_u4(head) : 0);
    for (size_t before = DEX_ON_FIELD; before < target; before++)
        pairs += 8 * (size_t)dex_u4(head + 4 * before);
    for (size_t low = 0, high = dex_u4(head + 4 * (size_t)target); low < high;) {
        size_t middle = (low + high) / 2;
        uint32_t found = dex_u4(pairs + 8 * middle);
        if (found == index)
            return dex_list(file, dex_u4(pairs + 8 * middle + 4));
        if (found < index)
            low = middle + 1;
        else
            high = middle;
    }
    return dex_list(file, 0);
}
