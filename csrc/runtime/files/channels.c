/* The natives of FileChannel and mapped buffers. */
#include <errno.h>
#include <unistd.h>

#include "runtime/files/arguments.h"
#include "runtime/off_heap.h"

/* Of sun.nio.ch.IOStatus. */
enum { STATUS_END = -1, STATUS_UNSUPPORTED = -4 };
enum { MAX_VECTORS = 1024, MAP_GRANULARITY = 4096 };

/* A struct iovec as Java lays it out. */
typedef struct Vector {
    int64_t address, length;
} Vector;

typedef int64_t Transfer(Thread *thread, int descriptor, Vector vector, int64_t offset);

static int64_t read_into(Thread *thread, int descriptor, Vector vector, int64_t offset)
{
    void *bytes = off_heap_at(thread, vector.address, vector.length);
    return bytes ? files_read(thread, descriptor, bytes, (size_t)vector.length, offset) : -EFAULT;
}

static int64_t write_from(Thread *thread, int descriptor, Vector vector, int64_t offset)
{
    if (offset != AT_POSITION)
        return -ESPIPE;
    const char *bytes = off_heap_at(thread, vector.address, vector.length);
    return bytes ? files_write(thread, descriptor, (Text){bytes, (size_t)vector.length}) : -EFAULT;
}

static int64_t transfer_one(Thread *thread, const Value *args, Transfer *transfer, int64_t offset)
{
    return transfer(thread, descriptor_number(thread, args[0].o), (Vector){args[1].j, args[2].i}, offset);
}

static int64_t transfer_each(Thread *thread, const Value *args, Transfer *transfer)
{
    int descriptor = descriptor_number(thread, args[0].o);
    int64_t total = 0;
    for (int64_t i = 0; i < args[2].i; i++) {
        Vector vector;
        const void *stored = off_heap_at(thread, args[1].j + i * (int64_t)sizeof vector, sizeof vector);
        if (!stored)
            return -EFAULT;
        memcpy(&vector, stored, sizeof vector);
        int64_t count = transfer(thread, descriptor, vector, AT_POSITION);
        if (count < 0)
            return count;
        total += count;
        if (count < vector.length)
            break;
    }
    return total;
}

static Value read_result(Thread *thread, int64_t count)
{
    return count ? io_result(thread, count) : int_value(STATUS_END);
}

NATIVE(read_one)
{
    return read_result(thread, transfer_one(thread, args, read_into, AT_POSITION));
}

NATIVE(read_at)
{
    return read_result(thread, transfer_one(thread, args, read_into, args[3].j));
}

NATIVE(read_each)
{
    return read_result(thread, transfer_each(thread, args, read_into));
}

NATIVE(write_one)
{
    return io_result(thread, transfer_one(thread, args, write_from, AT_POSITION));
}

NATIVE(write_at)
{
    return io_result(thread, transfer_one(thread, args, write_from, args[3].j));
}

NATIVE(write_each)
{
    return io_result(thread, transfer_each(thread, args, write_from));
}

/* A negative offset asks for the position. */
NATIVE(seek)
{
    int descriptor = descriptor_number(thread, args[0].o);
    bool asks = args[1].j < 0;
    return io_result(thread,
                     files_seek(thread, descriptor, asks ? 0 : args[1].j, asks ? SEEK_CUR : SEEK_SET));
}

NATIVE(size)
{
    return io_result(thread, files_size(thread, descriptor_number(thread, args[0].o)));
}

NATIVE(available)
{
    return io_result(thread, files_available(thread, descriptor_number(thread, args[0].o)));
}

static bool status_of(Thread *thread, const Object *descriptor, struct stat *status)
{
    io_result(thread, files_status(thread, descriptor_number(thread, descriptor), status));
    return !thread->error;
}

NATIVE(is_other)
{
    struct stat status;
    return int_value(status_of(thread, args[0].o, &status) && !S_ISREG(status.st_mode) &&
                     !S_ISDIR(status.st_mode));
}

NATIVE(close_descriptor)
{
    return close_unless_absent(thread, descriptor_number(thread, args[0].o));
}

/* A mapping is a copy: a real one would fault in the host's process if the file were truncated. */
static Value map_copy(Thread *thread, const Object *descriptor, int64_t offset, int64_t length)
{
    Vector rest = {off_heap_allocate(thread, length), length};
    int64_t address = rest.address, count = 1;
    while (address && rest.length && count > 0) {
        count = read_into(thread, descriptor_number(thread, descriptor), rest, offset + length - rest.length);
        rest = (Vector){rest.address + count, rest.length - count};
    }
    if (count >= 0)
        return long_value(address);
    off_heap_release(thread, address);
    return io_result(thread, count);
}

NATIVE(map_channel)
{
    return map_copy(thread, GET(thread, args[0].o, "sun/nio/ch/FileChannelImpl.fd").o, args[2].j, args[3].j);
}

NATIVE(map_descriptor)
{
    return map_copy(thread, args[0].o, args[2].j, args[3].j);
}

NATIVE(unmap)
{
    off_heap_release(thread, args[0].j);
    return NO_VALUE;
}

NATIVE(fill_file_key)
{
    struct stat status;
    if (status_of(thread, args[1].o, &status)) {
        SET(thread, args[0].o, "sun/nio/ch/FileKey.st_dev", long_value((int64_t)status.st_dev));
        SET(thread, args[0].o, "sun/nio/ch/FileKey.st_ino", long_value((int64_t)status.st_ino));
    }
    return NO_VALUE;
}

NATIVE(fill_key_array)
{
    struct stat status;
    if (!args[1].o || args[1].o->length < 2)
        return throw_new(thread, "java/lang/IllegalArgumentException", NULL);
    if (status_of(thread, args[0].o, &status))
        memcpy(array_data(args[1].o), (uint64_t[]){status.st_dev, status.st_ino}, 2 * sizeof(uint64_t));
    return NO_VALUE;
}

NATIVE(get_number)
{
    return int_value(descriptor_number(thread, args[0].o));
}

NATIVE(set_number)
{
    SET(thread, args[0].o, "java/io/FileDescriptor.fd", args[1]);
    return NO_VALUE;
}

/* Only has to be positive: nothing blocks, so no thread is ever signalled. */
NATIVE(current_thread)
{
    return long_value((int64_t)thread->java->lock_id + 1);
}

CONSTANT_NATIVE(descriptor_limit, files_limit())
CONSTANT_NATIVE(max_vectors, MAX_VECTORS)
CONSTANT_NATIVE(max_transfer, INT32_MAX)
CONSTANT_NATIVE(granularity, MAP_GRANULARITY)
CONSTANT_NATIVE(unsupported, STATUS_UNSUPPORTED)

#define FD "Ljava/io/FileDescriptor;"

/* The class that declares these differs between releases. */
#define DISPATCHER_NATIVES                                                                                   \
    BIND("init()V", native_zero), BIND("init0()V", native_zero), BIND("read0(" FD "JI)I", read_one),         \
        BIND("pread0(" FD "JIJ)I", read_at), BIND("readv0(" FD "JI)J", read_each),                           \
        BIND("write0(" FD "JI)I", write_one), BIND("pwrite0(" FD "JIJ)I", write_at),                         \
        BIND("writev0(" FD "JI)J", write_each), BIND("seek0(" FD "J)J", seek), BIND("size0(" FD ")J", size), \
        BIND("force0(" FD "Z)I", native_zero), BIND("truncate0(" FD "J)I", native_io_denied),                \
        BIND("lock0(" FD "ZJJZ)I", native_io_denied), BIND("setDirect0(" FD ")I", native_io_denied),         \
        BIND("closeIntFD(I)V", native_close_number)

const Native channel_natives[] = {
    OF_CLASS("sun/nio/ch/FileDispatcherImpl"),
    DISPATCHER_NATIVES,
    BIND("close0(" FD ")V", close_descriptor),
    BIND("canTransferToFromOverlappedMap0()Z", native_true),
    BIND("transferTo0(" FD "JJ" FD "Z)J", unsupported),
    BIND("transferFrom0(" FD FD "JJZ)J", unsupported),

    OF_CLASS("sun/nio/ch/UnixFileDispatcherImpl"),
    DISPATCHER_NATIVES,
    BIND("allocationGranularity0()J", granularity),
    BIND("available0(" FD ")I", available),
    BIND("isOther0(" FD ")Z", is_other),
    BIND("map0(" FD "IJJZ)J", map_descriptor),
    BIND("unmap0(JJ)I", unmap),

    OF_CLASS("sun/nio/ch/UnixDispatcher"),
    BIND("init()V", native_zero),
    BIND("close0(" FD ")V", close_descriptor),

    OF_CLASS("sun/nio/ch/FileChannelImpl"),
    BIND("initIDs()J", granularity),
    BIND("map0(IJJZ)J", map_channel),
    BIND("unmap0(JJ)I", unmap),
    BIND("transferTo0(" FD "JJ" FD ")J", unsupported),
    BIND("maxDirectTransferSize0()I", max_transfer),

    OF_CLASS("sun/nio/ch/FileKey"),
    BIND("init(" FD ")V", fill_file_key),
    BIND("init(" FD "[J)V", fill_key_array),

    OF_CLASS("sun/nio/ch/IOUtil"),
    BIND("fdVal(" FD ")I", get_number),
    BIND("setfdVal(" FD "I)V", set_number),
    BIND("fdLimit()I", descriptor_limit),
    BIND("iovMax()I", max_vectors),
    BIND("writevMax()J", max_transfer),
    BIND("makePipe(Z)J", native_io_denied),
    BIND("configureBlocking(" FD "Z)V", native_io_denied),

    OF_CLASS("sun/nio/ch/NativeThread"),
    BIND("init()V", native_zero),
    BIND_BOTH("current", "()J", current_thread),
    BIND_BOTH("signal", "(J)V", native_zero),
    BIND("supportPendingSignals0()Z", native_true),

    OF_CLASS("java/nio/MappedMemoryUtils"),
    BIND("isLoaded0(JJJ)Z", native_true),
    BIND("load0(JJ)V", native_zero),
    BIND("unload0(JJ)V", native_zero),
    BIND("force0(" FD "JJ)V", native_zero),
    {},
};
