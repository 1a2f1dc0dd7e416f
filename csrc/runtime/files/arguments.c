#include "runtime/files/arguments.h"

#include <errno.h>

#include "base/unicode.h"

bool path_of_string(Thread *thread, const Object *string, char path[PATH_MAX])
{
    path[0] = '\0';
    if (!string)
        throw_null_pointer(thread);
    if (!string || thread->error)
        return false;
    Buffer modified = {}, standard = {};
    string_append(&modified, runtime_of(thread), string);
    unicode_append_standard(&standard, buffer_text(&modified));
    if (modified.failed || standard.failed)
        fail_no_memory(&thread->error);
    else if (standard.length < PATH_MAX && !text_contains(buffer_text(&standard), '\0'))
        memcpy(path, buffer_string(&standard), standard.length + 1);
    buffer_free(&modified);
    buffer_free(&standard);
    return !thread->error;
}

int descriptor_number(Thread *thread, const Object *descriptor)
{
    int number = GET(thread, descriptor, "java/io/FileDescriptor.fd").i;
    return descriptor && !thread->error ? number : -1;
}

char *byte_range(Thread *thread, const Object *array, int32_t offset, int32_t length)
{
    if (!array)
        throw_null_pointer(thread);
    else if (offset < 0 || length < 0 || length > array->length - offset)
        throw_new(thread, "java/lang/IndexOutOfBoundsException", NULL);
    else
        return (char *)array_data(array) + offset;
    return NULL;
}

Value io_result(Thread *thread, int64_t result)
{
    if (result < 0)
        return throw_new(thread, "java/io/IOException", "%s", strerror((int)-result));
    return long_value(result);
}

Value native_io_denied(Thread *thread, const Value *args)
{
    (void)args;
    return io_result(thread, -EACCES);
}
