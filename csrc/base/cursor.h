/* The checked byte cursor. A read past the end gives zero and sets `overrun`, which stays set, so a
 * reader may take several items and check once. */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include "base/text.h"

typedef struct Cursor {
    const uint8_t *at, *end;
    bool overrun;
} Cursor;

/* Unchecked big-endian reads, for bytes that a cursor has already covered. */
static inline uint16_t load_u2(const uint8_t *p)
{
    return (uint16_t)(p[0] << 8 | p[1]);
}

static inline uint32_t load_u4(const uint8_t *p)
{
    return (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 | p[3];
}

static inline Cursor cursor_over(const void *bytes, size_t size)
{
    return (Cursor){bytes, (const uint8_t *)bytes + size, false};
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Steps over `size` bytes and returns the first, or NULL. */
static inline const uint8_t *cursor_take(Cursor *cursor, size_t size)
{
    if (UNLIKELY(cursor_left(cursor) < size)) {
        cursor->at = cursor->end;
        cursor->overrun = true;
        return NULL;
    }
    cursor->at += size;
    return cursor->at - size;
}

static inline uint8_t cursor_u1(Cursor *cursor)
{
    const uint8_t *p = cursor_take(cursor, 1);
    return p ? *p : 0;
}

static inline uint16_t cursor_u2(Cursor *cursor)
{
    const uint8_t *p = cursor_take(cursor, 2);
    return p ? load_u2(p) : 0;
}

static inline uint32_t cursor_u4(Cursor *cursor)
{
    const uint8_t *p = cursor_take(cursor, 4);
    return p ? load_u4(p) : 0;
}

#endif
