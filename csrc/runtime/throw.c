/* The one place where errors become Java throwables, and throwables errors. */
#include "runtime/throw.h"

#include "link/link.h"
#include "loader/loader.h"
#include "runtime/backtrace.h"
#include "runtime/java.h"

/* Making a throwable can fail with another. Past this depth the error stays as it is. */
enum { MAX_THROWING = 8 };

/* The error that a throwable was made from, which knows more than its message. */
typedef struct Origin {
    Foreign foreign;
    Error *error;
    Runtime *runtime;
    size_t size; /* as counted against the heap's limit */
} Origin;

static void release_origin(Foreign *foreign)
{
    Origin *origin = (Origin *)foreign;
    heap_refund(origin->runtime, origin->size);
    error_clear(&origin->error);
    free(origin);
}

static void attach_origin(Thread *thread, const Object *throwable, Error *error)
{
    Origin *origin = thread->error ? NULL : malloc(sizeof *origin);
    if (!origin)
        return;
    *origin = (Origin){{release_origin},
                       error->foreign ? error_retain(error) : error_plain_copy(error),
                       runtime_of(thread),
                       sizeof *origin + error_size(error)};
    heap_count(origin->runtime, origin->size);
    heap_attach(thread, throwable, &origin->foreign);
}

static Error *origin_of(const Thread *thread, const Object *throwable)
{
    Foreign *attached = heap_attached(runtime_of(thread), throwable);
    return attached && attached->release == release_origin ? ((Origin *)attached)->error : NULL;
}

static ErrorKind kind_of(const Class *cls)
{
    static const Text package = {"java/lang/", 10};
    for (; cls->depth > 2; cls = cls->super) {
        if (!text_starts_with(symbol_text(cls->name), package))
            continue;
        for (int kind = ERROR_CLASS_NOT_FOUND; kind < ERROR_KIND_COUNT; kind++)
            if (!strcmp(cls->name->text + package.length, error_kind_name((ErrorKind)kind)))
                return (ErrorKind)kind;
    }
    return ERROR_THROWN;
}

/* Gives the error what its throwable's origin knew, or else the cause that resolution remembers. */
static void add_history(Thread *thread, Error *error, const Error *origin, const Object *cause)
{
    if (origin) {
        for (int i = 0; i < DETAIL_COUNT; i++)
            if (origin->details[i])
                error_detail(error, (ErrorDetail)i, "%s", origin->details[i]);
        error->offset = origin->offset;
        error->missed_in = origin->missed_in;
        error->cause = origin->cause ? error_plain_copy(origin->cause) : NULL;
    } else if (cause && error_is_linkage(error) && kind_of(cause->cls) != ERROR_THROWN) {
        Buffer message = {};
        string_read(thread, GET(thread, cause, "java/lang/Throwable.detailMessage").o, &message);
        fail(&error->cause, kind_of(cause->cls), "%s", buffer_string(&message));
        buffer_free(&message);
    }
}

Value throw_object(Thread *thread, Object *throwable)
{
    if (thread->error || !throwable)
        return throw_null_pointer(thread);
    Error *origin = origin_of(thread, throwable), *error = NULL;
    if (origin && (origin->foreign || origin->kind < ERROR_CLASS_NOT_FOUND)) {
        fail_again(&thread->error, origin);
        return NO_VALUE;
    }
    Buffer message = {};
    string_read(thread, GET(thread, throwable, "java/lang/Throwable.detailMessage").o, &message);
    spend_fuel(thread->java, message.length);
    Object *cause = GET(thread, throwable, "java/lang/Throwable.cause").o;
    fail(&error, kind_of(throwable->cls), "%s", buffer_string(&message));
    buffer_free(&message);
    Handle *handle = thread->error || error->kind == ERROR_NO_MEMORY ? NULL : handle_new(thread, throwable);
    if (handle) {
        error->thrown = &handle->foreign;
        add_history(thread, error, origin, cause == throwable ? NULL : cause);
        if (!thread->error)
            fail_again(&thread->error, error);
    } else {
        fail_no_memory(&thread->error);
    }
    error_clear(&error);
    return NO_VALUE;
}

/* `message` may be NULL. */
static Object *construct(Thread *thread, Class *cls, const char *message)
{
    SymbolTable *symbols = thread->vm->symbols;
    Symbol *descriptor =
        message ? symbol_find(symbols, TEXT("(Ljava/lang/String;)V")) : thread->vm->known.no_arguments;
    Method *constructor =
        cls && descriptor ? class_declared_method(cls, thread->vm->known.init, descriptor) : NULL;
    Value argument = object_value(message ? string_new(thread, text_of(message)) : NULL);
    return call_constructor(thread, constructor, &argument);
}

static bool begin_throwing(Thread *thread)
{
    if (thread->throwing >= MAX_THROWING)
        return false;
    thread->throwing++;
    return true;
}

Value throw_new(Thread *thread, const char *name, const char *format, ...)
{
    if (thread->error)
        return NO_VALUE;
    Buffer message = {};
    va_list arguments;
    va_start(arguments, format);
    if (format)
        buffer_vformat(&message, format, arguments);
    va_end(arguments);
    if (message.failed) {
        fail_no_memory(&thread->error);
    } else if (begin_throwing(thread)) {
        Object *throwable =
            construct(thread, known_class(thread, name), format ? buffer_string(&message) : NULL);
        thread->throwing--;
        throw_object(thread, throwable);
    } else {
        fail(&thread->error, ERROR_LIMIT, "could not make a ~%s: %s", name, buffer_string(&message));
    }
    buffer_free(&message);
    return NO_VALUE;
}

Value throw_null_pointer(Thread *thread)
{
    return throw_new(thread, "java/lang/NullPointerException", NULL);
}

bool error_is_catchable(const Error *error)
{
    ErrorKind kind = error->kind;
    return kind != ERROR_TIMEOUT && kind != ERROR_CLOSED && kind != ERROR_EXIT && kind != ERROR_NO_MEMORY &&
           (kind != ERROR_FOREIGN || error->message[0]);
}

Object *error_throwable(const Error *error)
{
    return error->thrown ? atomic_load_explicit(&((Handle *)error->thrown)->object, memory_order_relaxed)
                         : NULL;
}

static Class *class_of_kind(Thread *thread, ErrorKind kind)
{
    static const char *const names[] = {
#define X(kind, name) "java/lang/" name,
        ERROR_KINDS(X)
#undef X
    };
    return known_class(thread, kind == ERROR_IO      ? "java/io/IOException"
                               : kind == ERROR_LIMIT ? "java/lang/InternalError"
                               : kind < ERROR_CLASS_NOT_FOUND || kind == ERROR_THROWN
                                   ? "java/lang/RuntimeException"
                                   : names[kind]);
}

/* For when there is no room to run a constructor. */
static Object *make_bare(Thread *thread, Class *cls, const char *message)
{
    bool outer = thread->java->may_overdraw;
    thread->java->may_overdraw = true;
    Object *throwable = object_new(thread, cls);
    if (throwable && *message)
        SET(thread, throwable, "java/lang/Throwable.detailMessage",
            object_value(string_literal(thread, text_of(message))));
    if (throwable)
        backtrace_fill(thread, throwable);
    thread->java->may_overdraw = outer;
    return throwable;
}

static Object *make_throwable(Thread *thread, Error *error)
{
    if (error->thrown)
        return keep_local(thread, error_throwable(error));
    Class *cls = class_of_kind(thread, error->kind);
    if (error->kind == ERROR_STACK_OVERFLOW || error->kind == ERROR_OUT_OF_MEMORY)
        return make_bare(thread, cls, error->message);
    Object *throwable = construct(thread, cls, error->message);
    if (error->cause)
        SET(thread, throwable, "java/lang/Throwable.cause",
            object_value(make_throwable(thread, error->cause)));
    attach_origin(thread, throwable, error);
    return throwable;
}

Object *catch_error(Thread *thread)
{
    for (int attempt = 0; attempt < 2 && error_is_catchable(thread->error) && begin_throwing(thread);
         attempt++) {
        Error *error = error_take(&thread->error);
        Object *throwable = make_throwable(thread, error);
        thread->throwing--;
        error_clear(&error);
        if (!thread->error)
            return throwable;
    }
    return NULL;
}
