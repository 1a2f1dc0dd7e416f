#include "base/error.h"

/* The one error that needs no memory. It has no references, which marks it as never to be written. */
static const Error no_memory = {.kind = ERROR_NO_MEMORY, .offset = -1, .message = "out of memory"};

static bool is_writable(const Error *error)
{
    return error && error->references;
}

bool fail_no_memory(Error **slot)
{
    error_clear(slot);
    *slot = (Error *)&no_memory;
    return false;
}

bool vfail(Error **slot, ErrorKind kind, const char *format, va_list arguments)
{
    Buffer text = {};
    buffer_vformat(&text, format, arguments);
    char *message = buffer_detach(&text);
    Error *error = message ? malloc(sizeof *error) : NULL;
    if (!error) {
        free(message);
        return fail_no_memory(slot);
    }
    *error = (Error){.kind = kind, .offset = -1, .references = 1, .message = message};
    error_clear(slot);
    *slot = error;
    return false;
}

bool fail(Error **slot, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfail(slot, kind, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_because(Error **slot, ErrorKind kind, const char *format, ...)
{
    Error *cause = error_take(slot);
    va_list arguments;
    va_start(arguments, format);
    vfail(slot, kind, format, arguments);
    va_end(arguments);
    if (is_writable(*slot))
        (*slot)->cause = cause;
    else
        error_clear(&cause);
    return false;
}

bool fail_again(Error **slot, Error *error)
{
    error_retain(error);
    error_clear(slot);
    *slot = error;
    return false;
}

bool fail_with_copy(Error **slot, const Error *error)
{
    Error *copy = error_plain_copy(error);
    if (!copy)
        return fail_no_memory(slot);
    error_clear(slot);
    *slot = copy;
    return false;
}

size_t error_size(const Error *error)
{
    size_t size = 0;
    for (; error; error = error->cause) {
        size += sizeof *error + strlen(error->message);
        for (int i = 0; i < DETAIL_COUNT; i++)
            size += error->details[i] ? strlen(error->details[i]) : 0;
    }
    return size;
}

bool error_collect(size_t *total, const Error *error, Error **problem)
{
    *total += error_size(error);
    return *total <= MAX_COLLECTED_ERROR_BYTES ||
           fail(problem, ERROR_LIMIT, "there are too many failures to list: they take more than %d MiB",
                MAX_COLLECTED_ERROR_BYTES >> 20);
}

/* Details are help, so one that memory cannot hold is left out and the error stays what it was. */
static void extend_detail(Error *error, ErrorDetail detail, const char *format, va_list arguments)
{
    Buffer text = {};
    if (error->details[detail])
        buffer_format(&text, "%s\n", error->details[detail]);
    buffer_vformat(&text, format, arguments);
    free(error->details[detail]);
    error->details[detail] = buffer_detach(&text);
}

void error_detail(Error *error, ErrorDetail detail, const char *format, ...)
{
    if (!is_writable(error) || error->details[detail])
        return;
    va_list arguments;
    va_start(arguments, format);
    extend_detail(error, detail, format, arguments);
    va_end(arguments);
}

void error_offset(Error *error, uint32_t offset)
{
    if (is_writable(error) && error->offset < 0)
        error->offset = (int32_t)offset;
}

void error_note(Error *error, const char *format, ...)
{
    if (!is_writable(error))
        return;
    va_list arguments;
    va_start(arguments, format);
    extend_detail(error, DETAIL_NOTES, format, arguments);
    va_end(arguments);
}

void error_missed_in(Error *error, uint32_t loader)
{
    if (is_writable(error))
        error->missed_in = loader;
}

void error_suppress(Error *error, Error *other)
{
    if (is_writable(error) && VECTOR_PUSH(&error->suppressed, other))
        error_retain(other);
}

Error *error_plain_copy(const Error *error)
{
    Error *first = NULL;
    for (Error **link = &first; error; link = &(*link)->cause, error = error->cause) {
        fail(link, error->kind, "%s", error->message);
        if (!is_writable(*link)) {
            error_clear(&first);
            break;
        }
        (*link)->offset = error->offset;
        (*link)->missed_in = error->missed_in;
        for (int i = 0; i < DETAIL_COUNT; i++)
            if (error->details[i])
                error_detail(*link, (ErrorDetail)i, "%s", error->details[i]);
    }
    return first;
}

Error *error_retain(Error *error)
{
    if (is_writable(error))
        error->references++;
    return error;
}

void error_clear(Error **slot)
{
    for (Error *error = error_take(slot), *cause; is_writable(error) && !--error->references; error = cause) {
        cause = error->cause;
        if (error->foreign)
            error->foreign->release(error->foreign);
        if (error->thrown)
            error->thrown->release(error->thrown);
        for (int i = 0; i < DETAIL_COUNT; i++)
            free(error->details[i]);
        for (size_t i = 0; i < error->suppressed.count; i++)
            error_clear(&error->suppressed.items[i]);
        free((void *)error->suppressed.items);
        free(error->message);
        free(error);
    }
}

const char *error_kind_name(ErrorKind kind)
{
    static const char *const names[] = {
#define X(kind, name) name,
        ERROR_KINDS(X)
#undef X
    };
    return names[kind];
}
