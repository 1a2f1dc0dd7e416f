/* Choosing the callee of a virtual call or a method handle, and the caches of those choices. */
#include "link/resolve.h"
#include "runtime/interpret/interpret.h"

Routine *select_routine(Thread *thread, Frame *frame, Class *receiver)
{
    const Place *place = frame_place(frame);
    Class *from = frame->routine->method->owner;
    Method *resolved = resolve_method(thread, from, place->index, (Opcode)place->opcode);
    const Class *named = resolve_class(thread, from, pool_member(from->def->pool, place->index).owner);
    if (thread->error)
        return NULL;
    /* The verifier takes any object for an interface. */
    if (class_is_interface(named) && !class_is_subtype(receiver, named)) {
        fail(&thread->error, ERROR_INCOMPATIBLE_CLASS_CHANGE,
             "Class ~%s does not implement the requested interface ~%s", receiver->name->text,
             named->name->text);
        return NULL;
    }
    Method *selected = select_for(thread, receiver, resolved);
    Routine *routine = selected ? routine_of(thread, selected) : NULL;
    if (routine && receiver->loader->role == ROLE_CUSTOM && receiver->loader != from->loader &&
        !table_put(&runtime_of(thread)->foreign_calls, frame->pc, from->loader)) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    if (routine)
        *call_cache_entry(runtime_of(thread), frame->pc, receiver) =
            (CallCache){frame->pc, receiver, routine};
    return routine;
}

void call_caches_clear(Runtime *runtime)
{
    for (uint32_t i = 0; i < runtime->foreign_calls.capacity; i++)
        if (runtime->foreign_calls.slots[i].key)
            ((Instruction *)runtime->foreign_calls.slots[i].key)[1].x.cls = NULL;
    table_free(&runtime->foreign_calls);
    if (runtime->calls)
        memset(runtime->calls, 0, CALL_CACHE_SIZE * sizeof *runtime->calls);
}

static Method *method_of_member(Thread *thread, const Object *member)
{
    Method *method = member && member->cls->role == OBJECT_MEMBER_NAME ? *object_link(member) : NULL;
    if (!method)
        throw_new(thread, "java/lang/InternalError", "a method handle's member is not resolved");
    return method;
}

Routine *handle_routine(Thread *thread, Frame *frame)
{
    const Instruction *pc = frame->pc;
    Method *method = NULL;
    if (pc->operation == DO_CALL_MEMBER &&
        !(method = method_of_member(thread, call_argument(frame, (unsigned)pc->x.value.j).o)))
        return NULL;
    if (method && (method->def->flags & ACC_STATIC))
        return routine_of(thread, method);
    Object *receiver = call_argument(frame, 0).o;
    if (!receiver) {
        throw_null_pointer(thread);
        return NULL;
    }
    if (!method || method_is_polymorphic(thread->vm, method)) {
        const Object *form = GET(thread, receiver, "java/lang/invoke/MethodHandle.form").o;
        method = method_of_member(thread, GET(thread, form, "java/lang/invoke/LambdaForm.vmentry").o);
    } else if (pc[1].x.value.j) {
        method = select_for(thread, receiver->cls, method);
    }
    return method ? routine_of(thread, method) : NULL;
}
