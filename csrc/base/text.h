/* Borrowed runs of bytes. A Text owns nothing and need not end in NUL. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Text {
    const char *data;
    size_t length;
} Text;

#define TEXT(literal) ((Text){"" literal, sizeof(literal) - 1})
/* The two arguments that "%.*s" takes. */
#define TEXT_ARGS(text) (int)(text).length, (text).data
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define INLINE [[gnu::always_inline]] static inline
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static inline Text text_of(const char *string)
{
    return (Text){string, strlen(string)};
}

static inline Text text_slice(Text text, size_t start, size_t end)
{
    return (Text){text.data + start, end - start};
}

static inline bool text_starts_with(Text text, Text prefix)
{
    return text.length >= prefix.length && (!prefix.length || !memcmp(text.data, prefix.data, prefix.length));
}

static inline bool text_equal(Text a, Text b)
{
    return a.length == b.length && text_starts_with(a, b);
}

static inline bool text_ends_with(Text text, Text suffix)
{
    return text.length >= suffix.length &&
           text_equal(text_slice(text, text.length - suffix.length, text.length), suffix);
}

static inline bool text_contains(Text text, char c)
{
    return text.length && memchr(text.data, c, text.length);
}

/* What comes before the last `separator`; empty when there is none. */
static inline Text text_before_last(Text text, char separator)
{
    size_t end = text.length;
    while (end && text.data[end - 1] != separator)
        end--;
    return (Text){text.data, end ? end - 1 : 0};
}

#endif
