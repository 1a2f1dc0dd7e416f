#include "runtime/files/arguments.h"

#include <errno.h>

bool path_of_string(Thread *thread, const Object *string, char path[PATH_MAX])
{
    path[0] = '\0';
    if (!string)
        throw_null_pointer(thread);
    if (!string || thread->error)
        return false;
    Buffer standard = {};
    string_append_standard(&standard, runtime_of(thread), string);
    if (check_buffer(thread, &standard) && standard.length < PATH_MAX &&
        !text_contains(buffer_text(&standard), '\0'))
        memcpy(path, buffer_string(&standard), standard.length + 1);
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

Value native_io_denied(Thread *thread, const Value *)
{
    return io_result(thread, -EACCES);
}

Value close_unless_absent(Thread *thread, int descriptor)
{
    return descriptor == -1 ? NO_VALUE : io_result(thread, files_close(thread, descriptor));
}

Value native_close_number(Thread *thread, const Value *args)
{
    return close_unless_absent(thread, args[0].i);
}
