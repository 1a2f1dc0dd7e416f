#include "base/unicode.h"

static uint32_t next_sequence(Text *text)
{
    const uint8_t *bytes = (const uint8_t *)text->data;
    size_t length = bytes[0] < 0xC0 ? 1 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    bool valid = length <= text->length && (bytes[0] < 0x80 || length > 1) && bytes[0] < 0xF8;
    uint32_t character = length == 1 ? bytes[0] : bytes[0] & (0x7FU >> length);
    for (size_t i = 1; valid && i < length; i++) {
        valid = (bytes[i] & 0xC0) == 0x80;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    valid = valid && character <= 0x10FFFF;
    *text = text_slice(*text, valid ? length : 1, text->length);
    return valid ? character : 0xDC00U + bytes[0];
}

uint32_t unicode_next(Text *text)
{
    uint32_t high = next_sequence(text);
    if (high >> 10 != 0xD800 >> 10 || !text->length)
        return high;
    Text rest = *text;
    uint32_t low = next_sequence(&rest);
    if (low >> 10 != 0xDC00 >> 10)
        return high;
    *text = rest;
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

static void append_sequence(Buffer *buffer, uint32_t character, size_t length)
{
    uint8_t *bytes = (uint8_t *)buffer_extend(buffer, length);
    if (!bytes)
        return;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = 0x80 | (character & 0x3F);
    bytes[0] = (uint8_t)(length == 1 ? character : 0xF00U >> length | character);
}

size_t unicode_to_utf16(uint32_t character, uint16_t *units)
{
    if (character <= UINT16_MAX) {
        units[0] = (uint16_t)character;
        return 1;
    }
    units[0] = (uint16_t)(0xD800 + ((character - 0x10000) >> 10));
    units[1] = (uint16_t)(0xDC00 + (character & 0x3FF));
    return 2;
}

void unicode_append_modified(Buffer *buffer, uint32_t character)
{
    uint16_t units[2];
    for (size_t i = 0, count = unicode_to_utf16(character, units); i < count; i++)
        append_sequence(buffer, units[i], units[i] ? unicode_length(units[i]) : 2);
}

void unicode_append_standard(Buffer *buffer, Text modified)
{
    if (text_is_ascii(modified)) {
        buffer_append(buffer, modified);
        return;
    }
    while (modified.length) {
        uint32_t character = unicode_next(&modified);
        append_sequence(buffer, character, unicode_length(character));
    }
}
