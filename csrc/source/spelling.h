/* The text of file names, manifests and options. */
#ifndef SOURCE_SPELLING_H
#define SOURCE_SPELLING_H

#include "base/buffer.h"

static inline Text text_after(Text text, size_t start)
{
    return text_slice(text, start, text.length);
}

/* Takes what comes before the first `separator`, or everything, off the front of `text`. */
static inline Text text_take_until(Text *text, char separator)
{
    const char *found = text->length ? memchr(text->data, separator, text->length) : NULL;
    Text taken = {text->data, found ? (size_t)(found - text->data) : text->length};
    *text = text_after(*text, found ? taken.length + 1 : taken.length);
    return taken;
}

/* These ignore the case of ASCII letters, whatever the locale. */
bool caseless_starts_with(Text text, Text prefix);
bool caseless_ends_with(Text text, Text suffix);
bool caseless_equal(Text a, Text b);
bool caseless_contains(Text text, Text part);

/* Whether Java's strict decoder takes it: no surrogates and no overlong forms. */
bool is_standard_utf8(Text text);

/* Appends each segment of `path` after a slash, resolving "." and "..". False when the path climbs above
 * where it began, which then counts as the root. */
bool append_normal_path(Buffer *buffer, Text path);

#endif
