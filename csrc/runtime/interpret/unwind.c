/* Exceptions on their way to a handler, and what else the interpreter seldom does. */
#include "link/resolve.h"
#include "loader/describe.h"
#include "runtime/interpret/interpret.h"

/* A catch type that does not resolve replaces `exception`, which becomes NULL if that cannot be caught. */
static const Catch *find_catch(Thread *thread, const Frame *frame, Object **exception)
{
    const Routine *routine = frame->routine;
    const Place *place = frame_place(frame);
    for (uint32_t i = 0; *exception && !place->unguarded && i < routine->catch_count; i++) {
        const Catch *candidate = &routine->catches[i];
        if (place->offset < candidate->start || place->offset >= candidate->end)
            continue;
        const Class *type =
            candidate->type ? resolve_class(thread, routine->method->owner, candidate->type) : NULL;
        if (thread->error)
            *exception = catch_error(thread);
        else if (!type || class_is_subclass((*exception)->cls, type))
            return candidate;
    }
    return NULL;
}

Frame *unwind(Thread *thread, Frame *frame, Object *exception)
{
    exception = exception ? keep_local(thread, exception) : catch_error(thread);
    for (; frame->routine->method; frame = frame->caller) {
        thread->java->frame = frame;
        const Catch *found = find_catch(thread, frame, &exception);
        if (found) {
            frame->pc = frame->routine->code + found->target;
            frame->registers[frame->routine->caught].o = exception;
            return frame;
        }
    }
    thread->java->frame = frame;
    if (exception)
        throw_object(thread, exception);
    return NULL;
}

void fail_cast(Thread *thread, const Class *from, const Class *to)
{
    Buffer message = {};
    buffer_format(&message, "class ~%s cannot be cast to class ~%s ", from->name->text, to->name->text);
    describe_places(&message, from, to);
    check_buffer(thread, &message);
    throw_new(thread, "java/lang/ClassCastException", "%s", buffer_string(&message));
    buffer_free(&message);
}
