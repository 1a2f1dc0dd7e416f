/* The natives behind java.io.File. */
#include <unistd.h>

#include "base/os.h"
#include "runtime/files/arguments.h"

/* The constants of java.io.FileSystem. Its access modes are the system's. */
enum { EXISTS = 1, IS_REGULAR = 2, IS_DIRECTORY = 4 };
enum { NANOSECONDS_PER_MILLISECOND = 1000000 };

static bool path_of_file(Thread *thread, const Object *file, char path[PATH_MAX])
{
    return path_of_string(thread, GET(thread, file, "java/io/File.path").o, path);
}

static bool find(Thread *thread, const Object *file, Place *place)
{
    char path[PATH_MAX];
    return path_of_file(thread, file, path) && files_find(thread, path, true, place) == 0;
}

NATIVE(get_attributes)
{
    Place place;
    if (!find(thread, args[1].o, &place))
        return NO_VALUE;
    mode_t mode = place.status.st_mode;
    return int_value(EXISTS | (S_ISREG(mode) ? IS_REGULAR : 0) | (S_ISDIR(mode) ? IS_DIRECTORY : 0));
}

NATIVE(check_access)
{
    char path[PATH_MAX];
    return int_value(path_of_file(thread, args[1].o, path) && files_access(thread, path, args[2].i) == 0);
}

NATIVE(get_last_modified)
{
    Place place;
    if (!find(thread, args[1].o, &place))
        return NO_VALUE;
    return long_value((int64_t)os_modified(&place.status) / NANOSECONDS_PER_MILLISECOND);
}

NATIVE(get_length)
{
    Place place;
    return long_value(find(thread, args[1].o, &place) ? place.status.st_size : 0);
}

NATIVE(list)
{
    char path[PATH_MAX];
    Buffer names = {};
    Object *array = NULL;
    if (path_of_file(thread, args[1].o, path) && files_list(thread, path, &names) == 0) {
        int64_t count = 0;
        for (size_t i = 0; i < names.length; i++)
            count += !names.data[i];
        array = string_array_new(thread, count);
        const char *name = names.data;
        for (int64_t i = 0; i < count; i++, name += strlen(name) + 1)
            array_set(array, (size_t)i, string_new(thread, text_of(name)));
    }
    buffer_free(&names);
    return object_value(array);
}

/* Appends the names of `rest` to a path with no slash at its end, taking "." and ".." by their spelling. */
static void append_collapsed(Buffer *path, const char *rest)
{
    while (*rest) {
        Text name = {rest, strcspn(rest, "/")};
        rest += name.length + (rest[name.length] == '/');
        if (text_equal(name, TEXT("..")))
            path->length = text_before_last(buffer_text(path), '/').length;
        else if (name.length && !text_equal(name, TEXT(".")))
            buffer_format(path, "/%.*s", TEXT_ARGS(name));
    }
}

/* Links are resolved in the longest start of the path that can be seen. */
NATIVE(canonicalize)
{
    char path[PATH_MAX], start[PATH_MAX];
    if (!path_of_string(thread, args[1].o, path))
        return NO_VALUE;
    if (!path[0])
        return throw_new(thread, "java/io/IOException", "File name too long");
    memcpy(start, path, strlen(path) + 1);
    Place place;
    while (start[0] && files_find(thread, start, true, &place) < 0)
        start[text_before_last(text_of(start), '/').length] = '\0';
    Buffer canonical = {};
    append_collapsed(&canonical, start[0] ? place.real : "");
    append_collapsed(&canonical, path + strlen(start));
    check_buffer(thread, &canonical);
    Object *string = string_new(thread, canonical.length ? buffer_text(&canonical) : TEXT("/"));
    buffer_free(&canonical);
    return object_value(string);
}

NATIVE(get_name_max)
{
    return long_value(NAME_MAX);
}

const Native java_file_natives[] = {
    OF_CLASS("java/io/UnixFileSystem"),
    BIND("canonicalize0(Ljava/lang/String;)Ljava/lang/String;", canonicalize),
    BIND("getBooleanAttributes0(Ljava/io/File;)I", get_attributes),
    BIND("getNameMax0(Ljava/lang/String;)J", get_name_max),
    BIND_BOTH("checkAccess", "(Ljava/io/File;I)Z", check_access),
    BIND_BOTH("getLastModifiedTime", "(Ljava/io/File;)J", get_last_modified),
    BIND_BOTH("getLength", "(Ljava/io/File;)J", get_length),
    BIND_BOTH("list", "(Ljava/io/File;)[Ljava/lang/String;", list),
    /* These are refused, which all but the first report as false or zero. */
    BIND_BOTH("createFileExclusively", "(Ljava/lang/String;)Z", native_io_denied),
    BIND_BOTH("createDirectory", "(Ljava/io/File;)Z", native_zero),
    BIND_BOTH("getSpace", "(Ljava/io/File;I)J", native_zero),
    BIND_BOTH("setLastModifiedTime", "(Ljava/io/File;J)Z", native_zero),
    BIND_BOTH("setPermission", "(Ljava/io/File;IZZ)Z", native_zero),
    BIND_BOTH("setReadOnly", "(Ljava/io/File;)Z", native_zero),
    BIND("delete0(Ljava/io/File;)Z", native_zero),
    BIND("rename0(Ljava/io/File;Ljava/io/File;)Z", native_zero),
    {},
};
