/* The natives of java.io's streams, RandomAccessFile, FileDescriptor and Console. */
#include <errno.h>
#include <unistd.h>

#include "runtime/files/arguments.h"

enum { RANDOM_ACCESS_READ_WRITE = 2 };

static Object *descriptor_of(Thread *thread, const Object *stream)
{
    if (object_is(stream, known_class(thread, "java/io/FileOutputStream")))
        return GET(thread, stream, "java/io/FileOutputStream.fd").o;
    if (object_is(stream, known_class(thread, "java/io/FileInputStream")))
        return GET(thread, stream, "java/io/FileInputStream.fd").o;
    return GET(thread, stream, "java/io/RandomAccessFile.fd").o;
}

/* Throws when the stream is closed. The -1 that it then gives fails in files.h, which leaves that error. */
static int number_of(Thread *thread, const Object *stream)
{
    int number = descriptor_number(thread, descriptor_of(thread, stream));
    if (number == -1)
        throw_new(thread, "java/io/IOException", "Stream Closed");
    return number;
}

static int open_for_reading(Thread *thread, const char *path)
{
    struct stat status;
    int number = files_open(thread, path, true);
    if (number < 0 || files_status(thread, number, &status) < 0 || !S_ISDIR(status.st_mode))
        return number;
    files_close(thread, number);
    return -EISDIR;
}

static Value open_stream(Thread *thread, const Object *stream, const Object *name, bool writes)
{
    char path[PATH_MAX];
    if (!path_of_string(thread, name, path))
        return NO_VALUE;
    int number = writes ? -EACCES : open_for_reading(thread, path);
    if (number < 0) {
        Object *reason = string_new(thread, text_of(strerror(-number)));
        return throw_object(
            thread, NEW(thread, "java/io/FileNotFoundException.<init>(Ljava/lang/String;Ljava/lang/String;)V",
                        object_value(name), object_value(reason)));
    }
    SET(thread, descriptor_of(thread, stream), "java/io/FileDescriptor.fd", int_value(number));
    return NO_VALUE;
}

NATIVE(open_input)
{
    return open_stream(thread, args[0].o, args[1].o, false);
}

NATIVE(open_output)
{
    return open_stream(thread, args[0].o, args[1].o, true);
}

NATIVE(open_random_access)
{
    return open_stream(thread, args[0].o, args[1].o, args[2].i & RANDOM_ACCESS_READ_WRITE);
}

NATIVE(read_byte)
{
    uint8_t byte = 0;
    Value count = io_result(thread, files_read(thread, number_of(thread, args[0].o), &byte, 1, AT_POSITION));
    return int_value(count.i ? byte : -1);
}

NATIVE(read_bytes)
{
    char *bytes = byte_range(thread, args[1].o, args[2].i, args[3].i);
    if (!bytes || !args[3].i)
        return NO_VALUE;
    int64_t count = files_read(thread, number_of(thread, args[0].o), bytes, (size_t)args[3].i, AT_POSITION);
    return count ? io_result(thread, count) : int_value(-1);
}

NATIVE(write_byte)
{
    char byte = (char)args[1].i;
    return io_result(thread, files_write(thread, number_of(thread, args[0].o), (Text){&byte, 1}));
}

NATIVE(write_bytes)
{
    Text bytes = {byte_range(thread, args[1].o, args[2].i, args[3].i), (size_t)args[3].i};
    if (!bytes.data || !bytes.length)
        return NO_VALUE;
    return io_result(thread, files_write(thread, number_of(thread, args[0].o), bytes));
}

NATIVE(length)
{
    return io_result(thread, files_size(thread, number_of(thread, args[0].o)));
}

NATIVE(set_length)
{
    number_of(thread, args[0].o);
    return io_result(thread, -EINVAL); /* as for any file that is open only for reading */
}

NATIVE(position)
{
    return io_result(thread, files_seek(thread, number_of(thread, args[0].o), 0, SEEK_CUR));
}

NATIVE(seek)
{
    return io_result(thread, files_seek(thread, number_of(thread, args[0].o), args[1].j, SEEK_SET));
}

NATIVE(skip)
{
    int number = number_of(thread, args[0].o);
    int64_t start = files_seek(thread, number, 0, SEEK_CUR);
    return long_value(io_result(thread, files_seek(thread, number, args[1].j, SEEK_CUR)).j - start);
}

NATIVE(available)
{
    return io_result(thread, files_available(thread, number_of(thread, args[0].o)));
}

NATIVE(is_regular_file)
{
    struct stat status;
    int number = descriptor_number(thread, args[1].o);
    return int_value(files_status(thread, number, &status) == 0 && S_ISREG(status.st_mode));
}

NATIVE(close_descriptor)
{
    int number = descriptor_number(thread, args[0].o);
    SET(thread, args[0].o, "java/io/FileDescriptor.fd", int_value(-1));
    return close_unless_absent(thread, number);
}

/* Nothing is ever waiting to be written. */
NATIVE(sync_descriptor)
{
    if (files_size(thread, descriptor_number(thread, args[0].o)) < 0)
        throw_new(thread, "java/io/SyncFailedException", "sync failed");
    return NO_VALUE;
}

/* Only Windows has handles. */
NATIVE(get_handle)
{
    return long_value(-1);
}

const Native stream_natives[] = {
    OF_CLASS("java/io/FileDescriptor"),
    BIND("close0()V", close_descriptor),
    BIND("sync()V", sync_descriptor),
    BIND("sync0()V", sync_descriptor),
    BIND("getAppend(I)Z", native_zero),
    BIND("getHandle(I)J", get_handle),

    OF_CLASS("java/io/FileCleanable"),
    BIND("cleanupClose0(IJ)V", native_close_number),

    OF_CLASS("java/io/FileInputStream"),
    BIND("open0(Ljava/lang/String;)V", open_input),
    BIND("read0()I", read_byte),
    BIND("readBytes([BII)I", read_bytes),
    BIND("length0()J", length),
    BIND("position0()J", position),
    BIND("skip0(J)J", skip),
    BIND("available0()I", available),
    BIND("isRegularFile0(Ljava/io/FileDescriptor;)Z", is_regular_file),

    OF_CLASS("java/io/FileOutputStream"),
    BIND("open0(Ljava/lang/String;Z)V", open_output),
    BIND("write(IZ)V", write_byte),
    BIND("writeBytes([BIIZ)V", write_bytes),

    OF_CLASS("java/io/RandomAccessFile"),
    BIND("open0(Ljava/lang/String;I)V", open_random_access),
    BIND("read0()I", read_byte),
    BIND("readBytes([BII)I", read_bytes),
    BIND("readBytes0([BII)I", read_bytes),
    BIND("write0(I)V", write_byte),
    BIND("writeBytes([BII)V", write_bytes),
    BIND("writeBytes0([BII)V", write_bytes),
    BIND("getFilePointer()J", position),
    BIND("seek0(J)V", seek),
    BIND("length()J", length),
    BIND("length0()J", length),
    BIND("setLength(J)V", set_length),
    BIND("setLength0(J)V", set_length),

    /* No stream is a terminal. */
    OF_CLASS("java/io/Console"),
    BIND("istty()Z", native_zero),
    BIND("ttyStatus()I", native_zero),
    BIND("encoding()Ljava/lang/String;", native_zero),
    BIND("echo(Z)Z", native_io_denied),
    OF_CLASS("jdk/internal/io/JdkConsoleImpl"),
    BIND("echo(Z)Z", native_io_denied),
    {},
};
