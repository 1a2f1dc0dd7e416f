#include "base/buffer.h"

#include <stdio.h>

bool vector_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t count = *capacity ? *capacity * 2 : 64 / item_size, size;
    if (count < wanted)
        count = wanted;
    if (ckd_mul(&size, count, item_size))
        return false;
    void *items;
    memcpy((void *)&items, items_address, sizeof items);
    void *moved = realloc(items, size);
    if (!moved)
        return false;
    items = moved;
    memcpy(items_address, (void *)&items, sizeof items);
    *capacity = count;
    return true;
}

char *buffer_extend(Buffer *buffer, size_t size)
{
    size_t wanted = buffer->length + size + 1;
    if (buffer->failed || wanted <= size ||
        (wanted > buffer->capacity && !vector_grow((void *)&buffer->data, &buffer->capacity, wanted, 1))) {
        buffer->failed = true;
        return NULL;
    }
    buffer->length += size;
    buffer->data[buffer->length] = '\0';
    return buffer->data + buffer->length - size;
}

void buffer_append(Buffer *buffer, Text text)
{
    char *room = buffer_extend(buffer, text.length);
    if (room && text.length)
        memcpy(room, text.data, text.length);
}

void buffer_append_number(Buffer *buffer, uint64_t value, unsigned size)
{
    char *bytes = buffer_extend(buffer, size);
    for (unsigned i = 0; bytes && i < size; i++)
        bytes[i] = (char)(value >> (8 * (size - 1 - i)));
}

void buffer_append_replacing(Buffer *buffer, Text text, char from, char to)
{
    char *room = buffer_extend(buffer, text.length);
    for (size_t i = 0; room && i < text.length; i++)
        room[i] = (char)(text.data[i] == from ? to : text.data[i]);
}

/* Appends the number or character that the conversion at `format` takes; returns its last letter. */
static const char *append_number(Buffer *buffer, const char *format, va_list *arguments)
{
    char conversion[16] = {}, digits[64];
    size_t length = strcspn(format, "cduxX") + 1;
    memcpy(conversion, format, length < sizeof conversion ? length : sizeof conversion - 1);
    if (strpbrk(conversion, "zl")) // NOLINT(bugprone-branch-clone): the types differ
        snprintf(digits, sizeof digits, conversion, va_arg(*arguments, long long));
    else
        snprintf(digits, sizeof digits, conversion, va_arg(*arguments, int));
    buffer_append(buffer, text_of(digits));
    return format + length - 1;
}

static void append_binary_name(Buffer *buffer, Text name)
{
    /* An internal name has a dot only before the number of a hidden class, where Java shows a slash. */
    Text stem = text_before_last(name, '.');
    bool hidden = stem.length && text_starts_with(text_slice(name, stem.length, name.length), TEXT(".0x"));
    size_t start = buffer->length;
    buffer_append_replacing(buffer, name, '/', '.');
    if (hidden && !buffer->failed)
        buffer->data[start + stem.length] = '/';
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    for (const char *p = format; *p; p++) {
        bool dotted = p[0] == '~' && p[1] == '%';
        p += dotted;
        if (*p != '%') {
            size_t plain = strcspn(p + 1, "~%");
            buffer_append(buffer, (Text){p, plain + 1});
            p += plain;
        } else if (p[1] == '%') {
            buffer_append(buffer, (Text){++p, 1});
        } else if (p[1] == 's' || p[1] == '.') {
            bool counted = p[1] == '.';
            size_t length = counted ? (size_t)va_arg(rest, int) : 0;
            const char *string = va_arg(rest, const char *);
            (dotted ? append_binary_name : buffer_append)(buffer,
                                                          counted ? (Text){string, length} : text_of(string));
            p += counted ? 3 : 1;
        } else {
            p = append_number(buffer, p, &rest);
        }
    }
    va_end(rest);
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_string(const Buffer *buffer)
{
    return buffer->length && !buffer->failed ? buffer->data : "";
}

char *buffer_detach(Buffer *buffer)
{
    char *string = buffer_extend(buffer, 0) ? buffer->data : NULL;
    if (!string)
        free(buffer->data);
    *buffer = (Buffer){};
    return string;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){};
}

char *text_copy(Text text)
{
    Buffer buffer = {};
    buffer_append(&buffer, text);
    return buffer_detach(&buffer);
}
