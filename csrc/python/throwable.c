/* Copies what an exception shows of a throwable: its message, stack and causes. */
#include "python/running.h"

enum { MAX_CAUSES = 32, MAX_FRAMES_SHOWN = 48 };

static void release_description(Foreign *foreign)
{
    Description *description = (Description *)foreign;
    handle_release(description->root);
    buffer_free(&description->stack);
    free(description);
}

bool error_is_described(const Error *error)
{
    return error->thrown && error->thrown->release == release_description;
}

/* The result of a method that a throwable may override; if that throws, the field that it stands for. */
static Object *ask(Thread *thread, Object *throwable, Method *method, const Field *field)
{
    if (thread->java && !thread->error) {
        Object *answer = call_method(thread, method, &(Value){.o = throwable}).o;
        if (!thread->error)
            return answer;
    }
    if (thread->error && error_is_catchable(thread->error))
        error_clear(&thread->error);
    return field_get(thread, throwable, field).o;
}

static void write_frames(Thread *thread, Buffer *out, Object *throwable)
{
    Object *frames =
        ask(thread, throwable,
            known_method(thread, "java/lang/Throwable.getStackTrace()[Ljava/lang/StackTraceElement;"), NULL);
    int32_t count = frames ? frames->length : 0;
    for (int32_t i = 0; i < count && i < MAX_FRAMES_SHOWN; i++) {
        Object *text = ask(thread, array_get(frames, (size_t)i),
                           known_method(thread, "java/lang/Object.toString()Ljava/lang/String;"), NULL);
        buffer_format(out, "\n\tat ");
        string_append(out, runtime_of(thread), text);
    }
    if (count > MAX_FRAMES_SHOWN)
        buffer_format(out, "\n\t... %d more", count - MAX_FRAMES_SHOWN);
}

/* A new error, without a cause, for the throwable that `error` holds. */
static Error *describe(Thread *thread, const Error *error, Object *throwable)
{
    Error *copy = NULL;
    Description *description = calloc(1, sizeof *description);
    if (!description) {
        fail_no_memory(&copy);
        return copy;
    }
    Buffer message = {};
    string_append(&message, runtime_of(thread),
                  ask(thread, throwable,
                      known_method(thread, "java/lang/Throwable.getMessage()Ljava/lang/String;"),
                      known_field(thread, "java/lang/Throwable.detailMessage")));
    description->alias.foreign.release = release_description;
    description->alias.object = throwable;
    description->root = handle_new(thread, throwable);
    buffer_format(&description->stack, "~%s%s%s", throwable->cls->name->text, message.length ? ": " : "",
                  buffer_string(&message));
    write_frames(thread, &description->stack, throwable);
    fail(&copy, error->kind, "%s", buffer_string(&message));
    buffer_free(&message);
    if (copy->kind == ERROR_NO_MEMORY) {
        release_description(&description->alias.foreign);
        return copy;
    }
    copy->thrown = &description->alias.foreign;
    copy->offset = error->offset;
    copy->missed_in = error->missed_in;
    for (int i = 0; i < DETAIL_COUNT; i++)
        if (error->details[i])
            error_detail(copy, (ErrorDetail)i, "%s", error->details[i]);
    return copy;
}

/* The error that throwing its cause would give. NULL when it has none, or the chain `seen` has it already. */
static Error *cause_of(Thread *thread, Object *throwable, const Error *seen)
{
    Object *cause =
        ask(thread, throwable, known_method(thread, "java/lang/Throwable.getCause()Ljava/lang/Throwable;"),
            known_field(thread, "java/lang/Throwable.cause"));
    for (; cause && seen; seen = seen->cause)
        if (error_throwable(seen) == cause)
            return NULL;
    if (!cause || thread->error)
        return NULL;
    throw_object(thread, cause);
    return error_take(&thread->error);
}

/* Replaces the error at `link`, in the chain at `first`, and gives it its causes. */
static void describe_chain(Thread *thread, Error *const *first, Error **link)
{
    for (int depth = 0; *link && !(*link)->foreign && (*link)->thrown && depth < MAX_CAUSES; depth++) {
        Error *original = *link;
        Object *throwable = error_throwable(original);
        *link = describe(thread, original, throwable);
        if (error_is_described(*link))
            (*link)->cause = cause_of(thread, throwable, *first);
        error_clear(&original);
        link = &(*link)->cause;
    }
}

Error *take_described_error(Thread *thread)
{
    Error *error = error_take(&thread->error), **link = &error;
    while (*link && !(*link)->foreign && !(*link)->thrown)
        link = &(*link)->cause;
    if (!*link || (*link)->foreign)
        return error;
    /* Without a scope, as after a failed boot, the fields still say most of it. */
    Scope scope;
    bool entered = runtime_of(thread)->phase == BOOTED && scope_enter(thread, &scope);
    describe_chain(thread, &error, link);
    if (entered)
        scope_leave(thread, &scope);
    /* Only an error that cannot be caught is left, such as Ctrl-C. */
    if (thread->error) {
        error_clear(&error);
        error = error_take(&thread->error);
    }
    return error;
}
