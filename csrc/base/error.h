/* Errors as data. A function that can fail takes an `Error **` (or a Thread, which holds one), stores the
 * error there and returns false or NULL. An Error owns copies of all its text, so it outlives its VM. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/buffer.h"

/* Kind, and the name of the exception that stands for it in Python. Those from LINKAGE to VERIFY are
 * java.lang.LinkageError and its subclasses. */
#define ERROR_KINDS(X)                                                    \
    X(NO_MEMORY, "MemoryError")                                           \
    X(LIMIT, "LimitError")                                                \
    X(CLOSED, "ClosedError")                                              \
    X(NO_JDK, "JDKNotFoundError")                                         \
    X(IO, "OSError")                                                      \
    X(VALUE, "ValueError")                                                \
    X(TIMEOUT, "LimitError")                                              \
    X(EXIT, "SystemExitError") /* the message is the status */            \
    X(FOREIGN, "RuntimeError")                                            \
    X(CLASS_NOT_FOUND, "ClassNotFoundException")                          \
    X(THROWN, "JavaException") /* a throwable that is of no other kind */ \
    X(STACK_OVERFLOW, "StackOverflowError")                               \
    X(OUT_OF_MEMORY, "OutOfMemoryError")                                  \
    X(SECURITY, "SecurityException")                                      \
    X(ILLEGAL_ARGUMENT, "IllegalArgumentException")                       \
    X(CLASS_CAST, "ClassCastException")                                   \
    X(INTERNAL, "InternalError")                                          \
    X(LINKAGE, "LinkageError")                                            \
    X(BOOTSTRAP_METHOD, "BootstrapMethodError")                           \
    X(CLASS_CIRCULARITY, "ClassCircularityError")                         \
    X(CLASS_FORMAT, "ClassFormatError")                                   \
    X(UNSUPPORTED_CLASS_VERSION, "UnsupportedClassVersionError")          \
    X(EXCEPTION_IN_INITIALIZER, "ExceptionInInitializerError")            \
    X(INCOMPATIBLE_CLASS_CHANGE, "IncompatibleClassChangeError")          \
    X(ABSTRACT_METHOD, "AbstractMethodError")                             \
    X(ILLEGAL_ACCESS, "IllegalAccessError")                               \
    X(INSTANTIATION, "InstantiationError")                                \
    X(NO_SUCH_FIELD, "NoSuchFieldError")                                  \
    X(NO_SUCH_METHOD, "NoSuchMethodError")                                \
    X(NO_CLASS_DEF_FOUND, "NoClassDefFoundError")                         \
    X(UNSATISFIED_LINK, "UnsatisfiedLinkError")                           \
    X(VERIFY, "VerifyError")

typedef enum ErrorKind {
#define X(kind, name) ERROR_##kind,
    ERROR_KINDS(X)
#undef X
        ERROR_KIND_COUNT
} ErrorKind;

/* Where an error arose, and what it is about. Class names are in internal form. */
typedef enum ErrorDetail {
    DETAIL_CLASS,  /* the class at fault */
    DETAIL_METHOD, /* its method: name, then descriptor */
    DETAIL_LOADER,
    DETAIL_SOURCE, /* the jar or directory of the class at fault */
    DETAIL_ENTRY,  /* the file in it */
    DETAIL_TARGET, /* the other class involved: the missing one, the final superclass, the wrong type */
    DETAIL_NOTES,  /* what we know beyond HotSpot's message, a line each */
    DETAIL_COUNT
} ErrorDetail;

/* Something that a higher layer owns, carried through the core untouched. It may be released on any thread,
 * with no lock held. */
typedef struct Foreign {
    void (*release)(struct Foreign *foreign);
} Foreign;

typedef struct Error {
    ErrorKind kind;
    int32_t offset;              /* in DETAIL_METHOD's code, or -1 */
    _Atomic uint32_t references; /* the host lets go of an error without the VM's lock */
    uint32_t missed_in;          /* the id of the loader that could not find DETAIL_TARGET, or 0 */
    char *message;               /* modified UTF-8, with file names as the system gave them */
    char *details[DETAIL_COUNT]; /* NULL where unknown */
    struct Error *cause;
    VECTOR(struct Error *) suppressed;
    Foreign *foreign; /* the host's exception that it stands for */
    Foreign *thrown;  /* the Java throwable: see runtime/throw.h */
} Error;

/* Stores a new error in `slot`, releasing any that was there. Formats as buffer_format does. Always false,
 * for `return fail(...)`. */
bool fail(Error **slot, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
bool vfail(Error **slot, ErrorKind kind, const char *format, va_list arguments);
/* As `fail`, with the error that was in `slot` as the cause. */
bool fail_because(Error **slot, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Allocates nothing. */
bool fail_no_memory(Error **slot);
/* Stores another reference to `error`. */
bool fail_again(Error **slot, Error *error);

/* Stores an error_plain_copy, which the caller may add to. */
bool fail_with_copy(Error **slot, const Error *error);

/* Each message can hold names of 64 KB, and a small class can have thousands of faults. Whoever collects
 * errors adds each to a `total`. False past the limit, with `problem` set, which may be the slot that holds
 * `error`. */
constexpr int MAX_COLLECTED_ERROR_BYTES = 256 << 20;
bool error_collect(size_t *total, const Error *error, Error **problem);

/* Sets a detail unless it is known already: the innermost place is the most exact. */
void error_detail(Error *error, ErrorDetail detail, const char *format, ...) PRINTF_LIKE(3, 4);
void error_offset(Error *error, uint32_t offset);
void error_note(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

void error_missed_in(Error *error, uint32_t loader);
/* Throwable.addSuppressed, with a reference of its own to `other`. */
void error_suppress(Error *error, Error *other);

/* A copy, causes included, that holds no exception or throwable. NULL when memory runs out. */
Error *error_plain_copy(const Error *error);
/* About how many bytes it and its causes take. */
size_t error_size(const Error *error);
Error *error_retain(Error *error);
/* Releases the error in `slot`, if any, and empties it. */
void error_clear(Error **slot);
const char *error_kind_name(ErrorKind kind);

/* Takes the error out of `slot`. */
static inline Error *error_take(Error **slot)
{
    Error *error = *slot;
    *slot = NULL;
    return error;
}

static inline bool error_is_linkage(const Error *error)
{
    return error->kind >= ERROR_LINKAGE && error->kind <= ERROR_VERIFY;
}

/* Whether it is a verdict on a class, as opposed to a reason to stop working. */
static inline bool error_is_verdict(const Error *error)
{
    return error->kind >= ERROR_CLASS_NOT_FOUND || error->kind == ERROR_LIMIT || error->kind == ERROR_IO;
}

#endif
