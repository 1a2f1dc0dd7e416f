/* Modified UTF-8 (JVMS 4.4.7): NUL takes two bytes, and a supplementary character is two surrogates. */
#ifndef BASE_UNICODE_H
#define BASE_UNICODE_H

#include "base/buffer.h"

/* Takes one character off the front of a non-empty text in either modified or standard UTF-8. A pair of
 * surrogates is one character and a lone one stands for itself. A byte that starts no character gives
 * U+DC00 plus its value, as in Python's file names. */
uint32_t unicode_next(Text *text);
/* Writes a character as one unit of UTF-16 or two, and says which. */
size_t unicode_to_utf16(uint32_t character, uint16_t *units);
void unicode_append_modified(Buffer *buffer, uint32_t character);
/* Appends modified UTF-8 as the standard UTF-8 of archives and file names. */
void unicode_append_standard(Buffer *buffer, Text modified);

/* The bytes that a character takes in standard UTF-8. */
static inline size_t unicode_length(uint32_t character)
{
    return character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
}

static inline bool text_is_ascii(Text text)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < text.length; i++)
        bits |= (uint8_t)text.data[i];
    return bits < 0x80;
}

#endif
