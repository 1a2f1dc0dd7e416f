/* Names, between Java's strings and the loaders' spellings. */
#include "runtime/system/system.h"

#include "loader/describe.h"

bool request_of_string(Thread *thread, const Object *name, Buffer *out)
{
    string_append(out, runtime_of(thread), name);
    for (size_t i = 0; !out->failed && i < out->length; i++)
        out->data[i] = exchange_separator(out->data[i]);
    return check_buffer(thread, out);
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
    string_append_standard(out, runtime_of(thread), name);
    return check_buffer(thread, out);
}
