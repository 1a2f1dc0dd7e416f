/* A thread's Java stack, and calls from C. */
#include "link/select.h"
#include "loader/thread.h"
#include "runtime/interpret/interpret.h"
#include "runtime/monitor.h"
#include "runtime/threads.h"

/* To the method that it calls, C looks like a caller whose next instruction is EXIT. Neither is written. */
static const Instruction from_c_code[CALL_LENGTH + 1] = {[CALL_LENGTH] = {.operation = DO_EXIT}};
static const Routine from_c = {.frame_size = sizeof(Frame) + sizeof(Value)};

bool stack_create(Thread *thread, JavaThread *java)
{
    Runtime *runtime = runtime_of(thread);
    if (!runtime->calls)
        runtime->calls = calloc(CALL_CACHE_SIZE, sizeof *runtime->calls);
    java->stack = runtime->calls ? malloc(runtime->options.max_stack + STACK_SLACK) : NULL;
    if (!java->stack)
        return fail_no_memory(&thread->error);
    java->stack_limit = java->stack + runtime->options.max_stack;
    java->fuel = FULL_FUEL;
    return true;
}

void stack_free(JavaThread *java)
{
    free(java->stack);
    free((void *)java->locals.items);
    free((void *)java->held.items);
}

static Frame *skip_c(Frame *frame)
{
    while (frame && !frame->routine->method)
        frame = frame->caller;
    return frame;
}

Frame *frame_top(const JavaThread *thread)
{
    return skip_c(thread->frame);
}

Frame *frame_caller(const Frame *frame)
{
    return skip_c(frame->caller);
}

Method *frame_method(const Frame *frame)
{
    return frame->routine->method;
}

int32_t frame_offset(const Frame *frame)
{
    return frame->routine->is_native ? -1 : (int32_t)frame_place(frame)->offset;
}

Value call_exact(Thread *thread, Method *method, const Value *arguments)
{
    Routine *routine = thread->error ? NULL : routine_of(thread, method);
    if (!routine)
        return NO_VALUE;
    JavaThread *java = thread->java;
    Frame *outer = java->frame;
    Frame *entry = (Frame *)(outer ? (char *)outer + outer->routine->frame_size : java->stack);
    Frame *frame = (Frame *)((char *)entry + from_c.frame_size);
    if ((char *)frame + routine->frame_size > java->stack_limit || !thread_check_stack(thread)) {
        fail(&thread->error, ERROR_STACK_OVERFLOW, "%s", "");
        return NO_VALUE;
    }
    *entry = (Frame){(Routine *)&from_c, (Instruction *)from_c_code, outer};
    *frame = (Frame){routine, routine->entry, entry};
    const Signature *signature = signature_of(thread->vm->symbols, method->def->descriptor);
    Value *slot = frame->registers;
    if (!(method->def->flags & ACC_STATIC))
        *slot++ = *arguments++;
    for (unsigned i = 0; i < signature->count; slot += kind_slots(signature->parameters[i++].kind))
        *slot = arguments[i];
    size_t held = java->held.count;
    Value result = interpret(thread, frame);
    java->frame = outer;
    /* An error that no handler sees skips monitorexit, and so can code that javac did not write. */
    if (UNLIKELY(java->held.count > held)) {
        monitors_abandon(thread, held);
        throw_new(thread, "java/lang/IllegalMonitorStateException", NULL);
    }
    if (UNLIKELY(thread->error))
        return NO_VALUE;
    return signature->result.name ? object_value(keep_local(thread, result.o)) : result;
}

static bool has_method(Thread *thread, const Method *method)
{
    return !thread->error &&
           (method || fail(&thread->error, ERROR_NO_SUCH_METHOD, "this JDK lacks ~%s, which the VM needs",
                           runtime_of(thread)->lacking));
}

Method *select_for(Thread *thread, Class *receiver, Method *method)
{
    return select_virtual(thread, receiver->component ? receiver->super : receiver, method);
}

Value call_method(Thread *thread, Method *method, const Value *arguments)
{
    if (!has_method(thread, method))
        return NO_VALUE;
    if (method->def->flags & ACC_STATIC) {
        if (method->owner->state != STATE_INITIALIZED)
            initialize_class(thread, method->owner);
    } else if (!arguments[0].o) {
        throw_null_pointer(thread);
    } else if (method_is_virtual(method)) {
        method = select_for(thread, arguments[0].o->cls, method);
    }
    return call_exact(thread, method, arguments);
}

Object *call_constructor(Thread *thread, Method *constructor, const Value *arguments)
{
    if (!has_method(thread, constructor))
        return NULL;
    Class *cls = constructor->owner;
    const Signature *signature = checked_signature(thread, constructor->def->descriptor);
    if (signature && cls->flags & ACC_ABSTRACT)
        fail(&thread->error, ERROR_INSTANTIATION, "~%s", cls->name->text);
    Object *object = signature && initialize_class(thread, cls) ? object_new(thread, cls) : NULL;
    if (!object)
        return NULL;
    Value all[signature->count + 1];
    all[0] = object_value(object);
    for (unsigned i = 0; i < signature->count; i++)
        all[i + 1] = arguments[i];
    call_exact(thread, constructor, all);
    return thread->error ? NULL : object;
}
