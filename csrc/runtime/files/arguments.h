/* What the natives of files, channels and zip streams share: their arguments, checked, and their failures. */
#ifndef RUNTIME_FILES_ARGUMENTS_H
#define RUNTIME_FILES_ARGUMENTS_H

#include "runtime/files/files.h"
#include "runtime/natives/natives.h"

/* Spells a String as the system does. False for null, which throws. A name that no file can have, being too
 * long or holding a NUL, becomes the empty one. */
bool path_of_string(Thread *thread, const Object *string, char path[PATH_MAX]);
/* The number in a FileDescriptor; -1 for null. */
int descriptor_number(Thread *thread, const Object *descriptor);
/* Part of a byte[]. NULL, with an exception, for null or a range that is not all inside. */
char *byte_range(Thread *thread, const Object *array, int32_t offset, int32_t length);
/* Gives a result of files.h that is not negative, and throws an IOException for one that is. */
Value io_result(Thread *thread, int64_t result);
/* A native for whatever would change the file system: it throws an IOException. */
Value native_io_denied(Thread *thread, const Value *args);
/* Closes a descriptor, and does nothing for -1. The second is a native that takes the number first. */
Value close_unless_absent(Thread *thread, int descriptor);
Value native_close_number(Thread *thread, const Value *args);

/* Later releases wrap many natives, and add a 0 to their names. */
#define BIND_BOTH(name, descriptor, function) \
    BIND(name descriptor, function), BIND(name "0" descriptor, function)

/* Defines a native that gives an int or a long. */
#define CONSTANT_NATIVE(name, value)         \
    NATIVE(name)                             \
    {                                        \
        return long_value((int64_t)(value)); \
    }

#endif
