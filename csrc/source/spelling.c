#include "source/spelling.h"

#include "base/unicode.h"

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool caseless_starts_with(Text text, Text prefix)
{
    if (text.length < prefix.length)
        return false;
    for (size_t i = 0; i < prefix.length; i++) {
        if (lower(text.data[i]) != lower(prefix.data[i]))
            return false;
    }
    return true;
}

bool caseless_ends_with(Text text, Text suffix)
{
    return text.length >= suffix.length &&
           caseless_starts_with(text_after(text, text.length - suffix.length), suffix);
}

bool caseless_equal(Text a, Text b)
{
    return a.length == b.length && caseless_starts_with(a, b);
}

bool caseless_contains(Text text, Text part)
{
    for (size_t i = 0; i < text.length; i++) {
        if (caseless_starts_with(text_after(text, i), part))
            return true;
    }
    return false;
}

bool is_standard_utf8(Text text)
{
    if (text_is_ascii(text))
        return true;
    while (text.length) {
        size_t before = text.length;
        uint32_t c = unicode_next(&text);
        if (before - text.length != unicode_length(c) || (c >= 0xD800 && c <= 0xDFFF))
            return false;
    }
    return true;
}

bool append_normal_path(Buffer *buffer, Text path)
{
    size_t root = buffer->length;
    bool inside = true;
    while (path.length && !buffer->failed) {
        Text segment = text_take_until(&path, '/');
        if (text_equal(segment, TEXT(".."))) {
            inside = inside && buffer->length > root;
            buffer->length = root + text_before_last(text_after(buffer_text(buffer), root), '/').length;
            buffer_extend(buffer, 0);
        } else if (segment.length && !text_equal(segment, TEXT("."))) {
            buffer_append(buffer, TEXT("/"));
            buffer_append(buffer, segment);
        }
    }
    return inside;
}
