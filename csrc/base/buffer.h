/* Growable storage on the C heap: byte buffers and typed vectors. Zero is the empty value of both. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdarg.h>
#include <stdlib.h>

#include "base/text.h"

/* Once an append runs out of memory `failed` stays set, so a writer checks once at the end. */
typedef struct Buffer {
    char *data;
    size_t length, capacity;
    bool failed;
} Buffer;

/* Adds `size` uninitialized bytes, followed by a NUL that is not counted. Returns them, or NULL. */
char *buffer_extend(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, Text text);
/* The low `size` bytes of `value`, big-endian. */
void buffer_append_number(Buffer *buffer, uint64_t value, unsigned size);
/* Appends `text` with every `from` changed to `to`. */
void buffer_append_replacing(Buffer *buffer, Text text, char from, char to);
/* As printf, for %s %.*s %c %d %u %x %zu %lld %llu (with flags and widths) and %%. Besides, `~` before
 * a %s or %.*s turns the slashes of that argument into dots: "class ~%s". */
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments);
/* The contents as a C string, valid until the next change; "" after a failure. */
const char *buffer_string(const Buffer *buffer);
/* Hands the contents to the caller to free, and empties the buffer. NULL after a failure. */
char *buffer_detach(Buffer *buffer);
void buffer_free(Buffer *buffer);

static inline Text buffer_text(const Buffer *buffer)
{
    return (Text){buffer_string(buffer), buffer->failed ? 0 : buffer->length};
}

/* Empties the buffer and keeps its memory. */
static inline void buffer_clear(Buffer *buffer)
{
    buffer->length = 0;
    buffer->failed = false;
}

/* A NUL-terminated copy for the caller to free, or NULL. */
char *text_copy(Text text);

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Both are false when memory runs out, and evaluate `vector` more than once. Free `items` when done. */
#define VECTOR_RESERVE(vector, wanted) \
    ((wanted) <= (vector)->capacity || \
     vector_grow((void *)&(vector)->items, &(vector)->capacity, (wanted), sizeof *(vector)->items))
#define VECTOR_PUSH(vector, ...)                    \
    (VECTOR_RESERVE(vector, (vector)->count + 1) && \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

bool vector_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size);

#endif
