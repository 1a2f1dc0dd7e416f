/* StackWalker. A walk's place is attached to the walker, and good only while callStackWalk is running. */
#include "runtime/frames.h"
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"
#include "runtime/reflect/sites.h"

#define WALKER "java/lang/StackStreamFactory$AbstractStackWalker"

/* StackStreamFactory's modes. */
enum { FINDING_CALLER = 0x4, SHOW_HIDDEN = 0x20, LIVE_FRAMES = 0x100 };

typedef struct Walk {
    Foreign foreign;
    const JavaThread *walker; /* NULL once it has ended */
    const Frame *next;
} Walk;

/* Attached to a StackFrameInfo, whose class reference keeps the method alive. */
typedef struct FrameMethod {
    Foreign foreign;
    Method *method;
} FrameMethod;

static void walk_release(Foreign *walk)
{
    free(walk);
}

static void frame_method_release(Foreign *method)
{
    free(method);
}

static void *attached(const Thread *thread, const Object *object, void (*release)(Foreign *))
{
    Foreign *found = object ? heap_attached(runtime_of(thread), object) : NULL;
    return found && found->release == release ? found : NULL;
}

/* The object's attachment of this kind, which is zero when it is new. Sticky. */
static void *attach(Thread *thread, const Object *object, void (*release)(Foreign *), size_t size)
{
    Foreign *found = attached(thread, object, release);
    if (found || thread->error)
        return found;
    found = calloc(1, size);
    if (!found) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    found->release = release;
    return heap_attach(thread, object, found) ? found : NULL;
}

static int32_t member_flags(const Method *method)
{
    return method->def->flags | (method_is_caller_sensitive(method) ? CALLER_SENSITIVE : 0) |
           (method_is_hidden(method) ? HIDDEN_MEMBER : 0);
}

/* Newer JDKs have a ClassFrameInfo, which holds what the MemberName of older ones does. */
static void fill_class_info(Thread *thread, Object *info, const Method *method, const Object *holder)
{
    int32_t flags = GET(thread, info, "java/lang/ClassFrameInfo.flags").i | member_flags(method);
    SET(thread, info, "java/lang/ClassFrameInfo.flags", int_value(flags));
    SET(thread, info, "java/lang/ClassFrameInfo.classOrMemberName", object_value(holder));
}

static void fill_method_info(Thread *thread, Object *info, const Frame *frame)
{
    Method *method = frame_method(frame);
    Value mirror = object_value(class_mirror(thread, method->owner));
    Value name = name_value(thread, method->def->name);
    Value type = object_value(string_new(thread, symbol_text(method->def->descriptor)));
    Object *member = GET(thread, info, "java/lang/StackFrameInfo.memberName").o;
    if (member) {
        int32_t flags = member_flags(method) | (method_is_initializer(method) ? IS_CONSTRUCTOR : IS_METHOD);
        HandleKind kind = flags & ACC_STATIC ? HANDLE_INVOKE_STATIC : HANDLE_INVOKE_SPECIAL;
        SET(thread, member, "java/lang/invoke/MemberName.clazz", mirror);
        SET(thread, member, "java/lang/invoke/MemberName.name", name);
        SET(thread, member, "java/lang/invoke/MemberName.type", type);
        SET(thread, member, "java/lang/invoke/MemberName.flags",
            int_value(flags | (int32_t)kind << KIND_SHIFT));
    } else {
        member = object_new(thread, known_class(thread, "java/lang/invoke/ResolvedMethodName"));
        SET(thread, member, "java/lang/invoke/ResolvedMethodName.vmholder", mirror);
        SET(thread, info, "java/lang/StackFrameInfo.name", name);
        SET(thread, info, "java/lang/StackFrameInfo.type", type);
        fill_class_info(thread, info, method, member);
    }
    int32_t offset = frame_offset(frame);
    SET(thread, info, "java/lang/StackFrameInfo.bci", int_value(offset < 0 ? 0 : offset));
    FrameMethod *link = attach(thread, info, frame_method_release, sizeof *link);
    if (link)
        link->method = method;
}

static void fill_frame(Thread *thread, Object *frames, size_t index, const Frame *frame)
{
    const Method *method = frame_method(frame);
    Object *info = array_get(frames, index);
    if (frames->cls->component == runtime_of(thread)->class_class)
        array_set(frames, index, class_mirror(thread, method->owner));
    else if (object_is(info, known_class(thread, "java/lang/StackFrameInfo")))
        fill_method_info(thread, info, frame);
    else if (object_is(info, known_class(thread, "java/lang/ClassFrameInfo")))
        fill_class_info(thread, info, method, class_mirror(thread, method->owner));
    else
        throw_new(thread, "java/lang/InternalError", "no room for a stack frame");
}

/* Where frames go: in `frames`, from `start` up to `end`. */
typedef struct Batch {
    int32_t mode, start;
    int64_t end;
    Object *frames;
} Batch;

/* Gives the number of frames. */
static int32_t fill_batch(Thread *thread, Walk *walk, Batch batch)
{
    if (!batch.frames || batch.start < 0 || batch.end > batch.frames->length)
        return throw_new(thread, ILLEGAL_ARGUMENT, "not enough space in buffers").i;
    int32_t at = batch.start;
    for (; walk->next && at < batch.end && !thread->error; walk->next = frame_caller(walk->next)) {
        const Method *method = frame_method(walk->next);
        if ((!(batch.mode & SHOW_HIDDEN) || (batch.mode & FINDING_CALLER)) && method_is_hidden(method))
            continue;
        if ((batch.mode & FINDING_CALLER) && at == batch.start && method_is_caller_sensitive(method))
            throw_new(thread, "java/lang/UnsupportedOperationException",
                      "StackWalker::getCallerClass called from @CallerSensitive ~%s.%s%s method",
                      method->owner->name->text, method->def->name->text, method->def->descriptor->text);
        fill_frame(thread, batch.frames, (size_t)at++, walk->next);
    }
    return at - batch.start;
}

static bool is_walker_frame(Thread *thread, const Frame *frame)
{
    const Class *owner = frame_method(frame)->owner, *walker = known_class(thread, WALKER);
    return owner == walker || owner->super == walker || owner == known_class(thread, "java/lang/StackWalker");
}

/* doStackWalk wants the batch's size, or where it `counts` the number of frames. */
static Value begin_walk(Thread *thread, const Value *args, Batch batch, bool counts)
{
    if (batch.mode & LIVE_FRAMES)
        return throw_new(thread, "java/lang/UnsupportedOperationException",
                         "live stack frames are not supported");
    Walk *walk = attach(thread, args[0].o, walk_release, sizeof *walk);
    if (!walk || walk->walker)
        return throw_new(thread, "java/lang/InternalError", "the stack walk has begun already");
    walk->walker = thread->java;
    walk->next = frame_top(thread->java);
    while (walk->next && is_walker_frame(thread, walk->next))
        walk->next = frame_caller(walk->next);
    for (int32_t skip = args[2].i; skip > 0 && walk->next; skip--)
        walk->next = frame_caller(walk->next);
    int32_t count = fill_batch(thread, walk, batch);
    Value result = CALL(thread, WALKER ".doStackWalk(JIIII)Ljava/lang/Object;", args[0], long_value(1),
                        args[2], int_value(counts ? count : (int32_t)(batch.end - batch.start)),
                        int_value(batch.start), int_value(batch.start + count));
    walk->walker = NULL;
    return result;
}

static int32_t continue_walk(Thread *thread, const Object *walker, Batch batch)
{
    Walk *walk = attached(thread, walker, walk_release);
    if (!walk || walk->walker != thread->java)
        return throw_new(thread, "java/lang/InternalError", "doStackWalk: corrupted buffers").i;
    return fill_batch(thread, walk, batch);
}

/* `rest` is a number of frames, the start and the array. */
static Batch batch_by_count(Value mode, const Value *rest)
{
    return (Batch){mode.i, rest[1].i, rest[0].j + rest[1].j, rest[2].o};
}

/* `rest` is the end, the start and the array. */
static Batch batch_by_end(Value mode, const Value *rest)
{
    return (Batch){mode.i, rest[1].i, rest[0].j, rest[2].o};
}

NATIVE(walk_17)
{
    return begin_walk(thread, args, batch_by_count(args[1], args + 3), false);
}

NATIVE(walk_21)
{
    return begin_walk(thread, args, batch_by_count(args[1], args + 5), false);
}

NATIVE(walk_25)
{
    return begin_walk(thread, args, batch_by_end(args[1], args + 5), true);
}

NATIVE(fetch_17)
{
    return int_value(args[4].i + continue_walk(thread, args[0].o, batch_by_count(args[1], args + 3)));
}

NATIVE(fetch_25)
{
    return int_value(continue_walk(thread, args[0].o, batch_by_end(args[1], args + 4)));
}

NATIVE(init_element)
{
    const FrameMethod *link = attached(thread, args[1].o, frame_method_release);
    if (!link || !args[0].o)
        return throw_null_pointer(thread);
    site_describe(thread, (Site){link->method, GET(thread, args[1].o, "java/lang/StackFrameInfo.bci").i},
                  args[0].o);
    return NO_VALUE;
}

#define CONTINUATION "Ljdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;"

const Native stack_walk_natives[] = {
    OF_CLASS("java/lang/StackStreamFactory"),
    BIND("checkStackWalkModes()Z", native_true),
    OF_CLASS(WALKER),
    BIND("callStackWalk(JIII[Ljava/lang/Object;)Ljava/lang/Object;", walk_17),
    BIND("callStackWalk(JI" CONTINUATION "II[Ljava/lang/Object;)Ljava/lang/Object;", walk_21),
    BIND("callStackWalk(II" CONTINUATION "II[Ljava/lang/Object;)Ljava/lang/Object;", walk_25),
    BIND("fetchStackFrames(JJII[Ljava/lang/Object;)I", fetch_17),
    BIND("fetchStackFrames(IJIII[Ljava/lang/Object;)I", fetch_25),
    OF_CLASS("java/lang/StackTraceElement"),
    BIND("initStackTraceElement(Ljava/lang/StackTraceElement;Ljava/lang/StackFrameInfo;)V", init_element),
    {},
};
