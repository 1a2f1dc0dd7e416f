/* The system calls behind java.nio.file. Java passes their flags as this system numbers them. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "runtime/files/arguments.h"
#include "runtime/off_heap.h"

#ifdef __APPLE__
#define STATUS_TIME(status, kind) (status)->st_##kind##timespec
#else
#define STATUS_TIME(status, kind) (status)->st_##kind##tim
#endif

static Value unix_result(Thread *thread, int64_t result)
{
    if (result >= 0)
        return long_value(result);
    return throw_object(thread,
                        NEW(thread, "sun/nio/fs/UnixException.<init>(I)V", int_value((int32_t)-result)));
}

/* The empty path, which names nothing, unless a terminated one is at `address`. */
static const char *path_at(Thread *thread, int64_t address)
{
    int64_t room = off_heap_room(runtime_of(thread), address);
    const char *path = room ? off_heap_at(thread, address, room) : NULL;
    return path && memchr(path, 0, (size_t)room) ? path : "";
}

static Value bytes_result(Thread *thread, Text bytes)
{
    return object_value(bytes_new(thread, bytes));
}

static void describe(Thread *thread, Object *attributes, const struct stat *status)
{
#define PUT(field, value) \
    SET(thread, attributes, "sun/nio/fs/UnixFileAttributes." field, long_value((int64_t)(value)))
    PUT("st_mode", status->st_mode);
    PUT("st_ino", status->st_ino);
    PUT("st_dev", status->st_dev);
    PUT("st_rdev", status->st_rdev);
    PUT("st_nlink", status->st_nlink);
    PUT("st_uid", status->st_uid);
    PUT("st_gid", status->st_gid);
    PUT("st_size", status->st_size);
    PUT("st_atime_sec", STATUS_TIME(status, a).tv_sec);
    PUT("st_atime_nsec", STATUS_TIME(status, a).tv_nsec);
    PUT("st_mtime_sec", STATUS_TIME(status, m).tv_sec);
    PUT("st_mtime_nsec", STATUS_TIME(status, m).tv_nsec);
    PUT("st_ctime_sec", STATUS_TIME(status, c).tv_sec);
    PUT("st_ctime_nsec", STATUS_TIME(status, c).tv_nsec);
#undef PUT
}

static int describe_path(Thread *thread, const Value *args, bool follow)
{
    Place place;
    int result = files_find(thread, path_at(thread, args[0].j), follow, &place);
    if (result == 0)
        describe(thread, args[1].o, &place.status);
    return result;
}

NATIVE(stat_or_throw)
{
    return unix_result(thread, describe_path(thread, args, true));
}

NATIVE(stat_or_errno)
{
    return int_value(-describe_path(thread, args, true));
}

NATIVE(stat_link)
{
    return unix_result(thread, describe_path(thread, args, false));
}

NATIVE(stat_descriptor)
{
    struct stat status;
    int result = files_status(thread, args[0].i, &status);
    if (result == 0)
        describe(thread, args[1].o, &status);
    return unix_result(thread, result);
}

NATIVE(stat_mode)
{
    Place place;
    bool found = files_find(thread, path_at(thread, args[0].j), true, &place) == 0;
    return int_value(found ? (int32_t)place.status.st_mode : 0);
}

NATIVE(exists)
{
    return int_value(files_access(thread, path_at(thread, args[0].j), F_OK) == 0);
}

NATIVE(access_or_throw)
{
    return unix_result(thread, files_access(thread, path_at(thread, args[0].j), args[1].i));
}

NATIVE(access_or_errno)
{
    return int_value(-files_access(thread, path_at(thread, args[0].j), args[1].i));
}

NATIVE(real_path)
{
    Place place;
    int result = files_find(thread, path_at(thread, args[0].j), true, &place);
    return result < 0 ? unix_result(thread, result) : bytes_result(thread, text_of(place.real));
}

NATIVE(read_link)
{
    Place place;
    char target[PATH_MAX];
    int result = files_find(thread, path_at(thread, args[0].j), false, &place);
    if (result < 0)
        return unix_result(thread, result);
    ssize_t length = readlink(place.real, target, sizeof target);
    return length < 0 ? unix_result(thread, -errno) : bytes_result(thread, (Text){target, (size_t)length});
}

NATIVE(open_path)
{
    int flags = args[1].i;
    if ((flags & O_ACCMODE) != O_RDONLY || flags & (O_CREAT | O_TRUNC))
        return unix_result(thread, -EACCES);
    return unix_result(thread, files_open(thread, path_at(thread, args[0].j), !(flags & O_NOFOLLOW)));
}

NATIVE(close_descriptor)
{
    return unix_result(thread, files_close(thread, args[0].i));
}

NATIVE(read_descriptor)
{
    void *bytes = off_heap_at(thread, args[1].j, args[2].i);
    if (!bytes)
        return NO_VALUE;
    return unix_result(thread, files_read(thread, args[0].i, bytes, (size_t)args[2].i, AT_POSITION));
}

NATIVE(open_directory)
{
    return unix_result(thread, files_open_listing(thread, path_at(thread, args[0].j)));
}

NATIVE(read_directory)
{
    Text name = {};
    int result = files_next_name(thread, args[0].i, &name);
    return name.length ? bytes_result(thread, name) : unix_result(thread, result);
}

NATIVE(working_directory)
{
    const char *directory = files_directory(thread);
    return directory ? bytes_result(thread, text_of(directory)) : NO_VALUE;
}

NATIVE(describe_errno)
{
    return bytes_result(thread, text_of(strerror(args[0].i)));
}

NATIVE(denied)
{
    return unix_result(thread, -EACCES);
}

NATIVE(no_such_account)
{
    return int_value(-1);
}

/* Linux's struct inotify_event, which the watch service asks about before it is refused. */
static const int32_t WATCH_EVENT_OFFSETS[] = {0, 4, 8, 12, 16};

NATIVE(watch_event_size)
{
    return int_value(WATCH_EVENT_OFFSETS[COUNT_OF(WATCH_EVENT_OFFSETS) - 1]);
}

NATIVE(watch_event_offsets)
{
    Object *offsets = primitive_array_new(thread, 'I', COUNT_OF(WATCH_EVENT_OFFSETS));
    if (offsets)
        memcpy(array_data(offsets), WATCH_EVENT_OFFSETS, sizeof WATCH_EVENT_OFFSETS);
    return object_value(offsets);
}

#define ATTRIBUTES "Lsun/nio/fs/UnixFileAttributes;"

const Native nio_file_natives[] = {
    OF_CLASS("sun/nio/fs/UnixNativeDispatcher"),
    /* With no optional call on offer, the library leaves openat, extended attributes and birth times alone.
     */
    BIND("init()I", native_zero),
    BIND("getcwd()[B", working_directory),
    BIND("strerror(I)[B", describe_errno),
    BIND("stat0(J" ATTRIBUTES ")V", stat_or_throw),
    BIND("stat0(J" ATTRIBUTES ")I", stat_or_errno),
    BIND("lstat0(J" ATTRIBUTES ")V", stat_link),
    BIND_BOTH("fstat", "(I" ATTRIBUTES ")V", stat_descriptor),
    BIND("stat1(J)I", stat_mode),
    BIND("exists0(J)Z", exists),
    BIND("access0(JI)V", access_or_throw),
    BIND("access0(JI)I", access_or_errno),
    BIND("realpath0(J)[B", real_path),
    BIND("readlink0(J)[B", read_link),
    BIND("open0(JII)I", open_path),
    BIND("close0(I)V", close_descriptor),
    BIND_BOTH("read", "(IJI)I", read_descriptor),
    BIND("opendir0(J)J", open_directory),
    BIND_BOTH("readdir", "(J)[B", read_directory),
    BIND("closedir(J)V", close_descriptor),
    BIND("fchmodatNoFollowSupported0()Z", native_zero),
    /* An owner is then known by its number. */
    BIND("getpwuid(I)[B", denied),
    BIND("getgrgid(I)[B", denied),
    BIND("getpwnam0(J)I", no_such_account),
    BIND("getgrnam0(J)I", no_such_account),

    BIND("chmod0(JI)V", denied),
    BIND("chown0(JII)V", denied),
    BIND("dup(I)I", denied),
    BIND_BOTH("fchmod", "(II)V", denied),
    BIND("fchmodat0(IJII)V", denied),
    BIND_BOTH("fchown", "(III)V", denied),
    BIND("fgetxattr0(IJJI)I", denied),
    BIND("flistxattr(IJI)I", denied),
    BIND("fremovexattr0(IJ)V", denied),
    BIND("fsetxattr0(IJJI)V", denied),
    BIND_BOTH("futimens", "(IJJ)V", denied),
    BIND_BOTH("futimes", "(IJJ)V", denied),
    BIND("lchown0(JII)V", denied),
    BIND("link0(JJ)V", denied),
    BIND("lutimes0(JJJ)V", denied),
    BIND("mkdir0(JI)V", denied),
    BIND("mknod0(JIJ)V", denied),
    BIND("rename0(JJ)V", denied),
    BIND("rmdir0(J)V", denied),
    BIND("statvfs0(JLsun/nio/fs/UnixFileStoreAttributes;)V", denied),
    BIND("symlink0(JJ)V", denied),
    BIND("unlink0(J)V", denied),
    BIND("utimensat0(IJJJI)V", denied),
    BIND("utimes0(JJJ)V", denied),
    BIND_BOTH("write", "(IJI)I", denied),

    OF_CLASS("sun/nio/fs/LinuxNativeDispatcher"),
    BIND("init()V", native_zero),
    BIND("setmntent0(JJ)J", denied),

    OF_CLASS("sun/nio/fs/LinuxWatchService"),
    BIND("eventSize()I", watch_event_size),
    BIND("eventOffsets()[I", watch_event_offsets),
    BIND("inotifyInit()I", denied),
    {},
};
