/* Names, between Java's strings and the loaders' spellings. */
#include "runtime/system/system.h"

#include "base/unicode.h"
#include "loader/describe.h"

static bool check_buffer(Thread *thread, const Buffer *buffer)
{
    return !thread->error && (!buffer->failed || fail_no_memory(&thread->error));
}

bool request_of_string(Thread *thread, const Object *name, Buffer *out)
{
    string_append(out, runtime_of(thread), name);
    for (size_t i = 0; !out->failed && i < out->length; i++)
        out->data[i] = exchange_separator(out->data[i]);
    return check_buffer(thread, out);
}

Object *string_of_buffer(Thread *thread, Buffer *buffer)
{
    Object *string = check_buffer(thread, buffer) ? string_new(thread, buffer_text(buffer)) : NULL;
    buffer_free(buffer);
    return string;
}

Object *string_of_request(Thread *thread, Text request)
{
    Buffer name = {};
    describe_request(&name, request);
    return string_of_buffer(thread, &name);
}

bool resource_name(Thread *thread, const Object *name, Buffer *out)
{
    if (!name)
        throw_null_pointer(thread);
    Buffer modified = {};
    string_append(&modified, runtime_of(thread), name);
    unicode_append_standard(out, buffer_text(&modified));
    out->failed |= modified.failed;
    buffer_free(&modified);
    return check_buffer(thread, out);
}
