/* What each thread is doing. A thread lists the monitors that it has entered, but not in which frames: that
 * is worked out here from the frames' code, so that running pays nothing for it. */
#include "base/os.h"
#include "classfile/attributes.h"
#include "classfile/code.h"
#include "dex/step.h"
#include "runtime/inspect.h"
#include "runtime/reflect/sites.h"
#include "runtime/threads/scheduler.h"
#include "runtime/translate/routine.h"

/* A walk over a routine. `depths` has one more than the monitors held before each instruction reached. */
typedef struct Nesting {
    uint32_t *depths, *pending;
    size_t count;
} Nesting;

static void reach(Nesting *nesting, size_t at, uint32_t depth)
{
    if (!nesting->depths[at]) {
        nesting->depths[at] = depth ? depth : 1;
        nesting->pending[nesting->count++] = (uint32_t)at;
    }
}

static void follow(Nesting *nesting, const Routine *routine, const Code *code, size_t at)
{
    const Instruction *instruction = &routine->code[at];
    const Place *place = &routine->places[at];
    uint32_t depth = nesting->depths[at];
    for (uint32_t i = 0; !place->unguarded && i < routine->catch_count; i++) {
        const Catch *handler = &routine->catches[i];
        if (place->offset < handler->start || place->offset >= handler->end)
            continue;
        reach(nesting, handler->target, depth);
        if (!handler->type)
            break;
    }
    /* The bytecode tells these from a call's arguments, and from a synchronized method's own monitor. */
    unsigned opcode = code_step(code, place->offset).opcode;
    if (instruction->operation == DO_LOCK && opcode == OP_MONITORENTER)
        depth++;
    if (instruction->operation == DO_UNLOCK && opcode == OP_MONITOREXIT)
        depth--;
    if (place->leads & LEADS_ON && at + 1 < routine->length)
        reach(nesting, at + 1, depth);
    if (place->leads & LEADS_TO_TARGET)
        reach(nesting, (size_t)(instruction->x.target - routine->code), depth);
    if (place->leads & LEADS_TO_CASES) {
        reach(nesting, instruction->x.cases->otherwise, depth);
        for (uint32_t i = 0; i < instruction->x.cases->count; i++)
            reach(nesting, instruction->x.cases->items[i].target, depth);
    }
}

/* How many monitors the frame has entered and not left. */
static size_t monitors_of(Thread *thread, const Frame *frame)
{
    const Routine *routine = frame->routine;
    size_t at = (size_t)(frame->pc - routine->code), count = 0;
    /* DEX code takes the lock of a synchronized method with an instruction of its own. */
    bool locks = routine->method->def->flags & ACC_SYNCHRONIZED && !class_is_dex(routine->method->owner);
    for (size_t i = 0; locks && i < at && !count; i++)
        count = routine->code[i].operation == DO_LOCK;
    if (routine->is_native || !routine->catch_count)
        return count;
    uint32_t *depths = calloc(routine->length, 2 * sizeof *depths);
    if (!depths)
        return fail_no_memory(&thread->error);
    Nesting nesting = {depths, depths + routine->length, 0};
    Code code = code_of(routine->method->owner->def, routine->method->def);
    reach(&nesting, 0, 1);
    while (nesting.count && !depths[at])
        follow(&nesting, routine, &code, nesting.pending[--nesting.count]);
    count += depths[at] ? depths[at] - 1 : 0;
    free(depths);
    return count;
}

static bool in_registers(const Frame *frame, const Object *object)
{
    for (size_t i = 0; i < frame->routine->register_count; i++)
        if (frame->registers[i].o == object)
            return true;
    return false;
}

static int64_t id_of(Thread *thread, const Object *object)
{
    return GET(thread, object, "java/lang/Thread.tid").j;
}

static const Object *monitor_owner(const Runtime *runtime, const Object *object)
{
    const JavaThread *java = runtime->threads;
    while (java && !monitor_is_owner(java, object))
        java = java->next;
    return java ? java->object : NULL;
}

/* Looks at the name first, so as to load nothing. */
static const Object *synchronizer_owner(Thread *thread, const Object *object)
{
    for (const Class *cls = object->cls; cls; cls = cls->super)
        if (!strcmp(cls->name->text, "java/util/concurrent/locks/AbstractOwnableSynchronizer"))
            return GET(thread, object,
                       "java/util/concurrent/locks/AbstractOwnableSynchronizer.exclusiveOwnerThread")
                .o;
    return NULL;
}

static void put_lock(Thread *thread, Buffer *out, const char *action, const Object *object,
                     const Object *owner)
{
    const Class *mirrored = object->cls->role == OBJECT_MIRROR ? mirror_class(object) : NULL;
    cell_text(out, "lock");
    cell_text(out, action);
    cell_number(out, (int64_t)(uintptr_t)object);
    cell_text(out, object->cls->name->text);
    cell_text(out, mirrored ? mirrored->name->text : NULL);
    cell_number(out, id_of(thread, owner));
    row_end(out);
}

static void put_frame(Buffer *out, const Frame *frame)
{
    const Method *method = frame_method(frame);
    const ClassDef *def = method->owner->def;
    int32_t offset = frame_offset(frame);
    cell_text(out, "frame");
    cells_of_class(out, method->owner);
    cell_text(out, method->def->name->text);
    cell_text(out, def->source_file ? def->source_file->text : NULL);
    cell_number(out, offset < 0 ? -1 : method_line(def, method->def, (uint32_t)offset));
    cell_number(out, (method->def->flags & ACC_NATIVE) != 0);
    row_end(out);
}

/* Says what the thread waits for, if anything. True if that is the last entry of its `held`. */
static bool put_awaited(Thread *thread, Buffer *out, const Runner *runner, int32_t status)
{
    const Runtime *runtime = runtime_of(thread);
    const Object *monitor = monitor_awaited(runtime->scheduler, runner);
    const Object *blocker = GET(thread, runner->java.object, "java/lang/Thread.parkBlocker").o;
    const Frame *top = frame_top(&runner->java);
    bool in_wait = top && !frame_method(top)->owner->super;
    if (monitor && status != STATUS_BLOCKED)
        put_lock(thread, out, "waiting on", monitor, NULL);
    else if (monitor)
        put_lock(thread, out, in_wait ? "waiting to re-lock in wait()" : "waiting to lock", monitor,
                 monitor_owner(runtime, monitor));
    else if (blocker && (status == STATUS_PARKED || status == STATUS_PARKED_TIMED))
        put_lock(thread, out, "parking to wait for", blocker, synchronizer_owner(thread, blocker));
    return monitor && status == STATUS_BLOCKED && !in_wait && runner->java.held.count;
}

static void put_stack(Thread *thread, Buffer *out, const Runner *runner, int32_t status)
{
    const JavaThread *java = &runner->java;
    const Frame *top = frame_top(java);
    size_t held = java->held.count;
    for (const Frame *frame = top; frame && !thread->error; frame = frame_caller(frame)) {
        if (frame == top || !method_is_hidden(frame_method(frame)))
            put_frame(out, frame);
        if (frame == top)
            held -= put_awaited(thread, out, runner, status);
        /* One that is in no register was entered by C, further in. */
        for (size_t own = held ? monitors_of(thread, frame) : 0; own && held;) {
            const Object *object = java->held.items[--held];
            put_lock(thread, out, "locked", object, monitor_owner(runtime_of(thread), object));
            own -= in_registers(frame, object);
        }
    }
    if (!top)
        held -= put_awaited(thread, out, runner, status);
    while (held--)
        put_lock(thread, out, "locked", java->held.items[held],
                 monitor_owner(runtime_of(thread), java->held.items[held]));
}

void inspect_threads(Thread *thread, Buffer *out)
{
    const Runtime *runtime = runtime_of(thread);
    for (const JavaThread *java = runtime->threads; java && runtime->phase == BOOTED; java = java->next) {
        const Runner *runner = (const Runner *)java;
        if (!java->object ||
            (runner->kind == RUNNER_HOST && !runner->scopes && !os_thread_exists(runner->system_id)))
            continue;
        const Object *fields = thread_fields(thread, java->object);
        int32_t status = field_get(thread, fields, THREAD_FIELD(thread, "threadStatus")).i;
        cell_text(out, "thread");
        string_append(out, runtime, GET(thread, java->object, "java/lang/Thread.name").o);
        cell_end(out);
        cell_number(out, id_of(thread, java->object));
        cell_number(out, field_get(thread, fields, THREAD_FIELD(thread, "daemon")).i);
        cell_number(out, field_get(thread, fields, THREAD_FIELD(thread, "priority")).i);
        cell_number(out, status);
        row_end(out);
        put_stack(thread, out, runner, status);
    }
}
