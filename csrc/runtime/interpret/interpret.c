/* The threaded interpreter. Signed arithmetic wraps, since the build asks for that. */
#include "runtime/interpret/interpret.h"

#include <math.h>

#include "base/os.h"
#include "runtime/heap/space.h"
#include "runtime/monitor.h"
#include "runtime/threads.h"

static inline int64_t to_integer(double value, int64_t least, int64_t most)
{
    return value >= (double)most ? most : value <= (double)least ? least : isnan(value) ? 0 : (int64_t)value;
}

/* `unordered` is the result when either is NaN. */
static inline int32_t order_of(double left, double right, int32_t unordered)
{
    return left > right ? 1 : left < right ? -1 : left == right ? 0 : unordered;
}

static inline bool is_subtype(const Class *from, const Class *to)
{
    if (from == to)
        return true;
    if (to->component)
        return class_is_subtype(from, to);
    if (!class_is_interface(to))
        return class_is_subclass(from, to);
    for (uint32_t i = 0; i < from->all_interface_count; i++)
        if (from->all_interfaces[i] == to)
            return true;
    return false;
}

static inline uint32_t look_up_case(const Cases *cases, int32_t key)
{
    const struct Case *first = cases->items;
    for (uint32_t count = cases->count; count > 1; count -= count / 2)
        first += first[count / 2].key <= key ? count / 2 : 0;
    return cases->count && first->key == key ? first->target : cases->otherwise;
}

static bool reach_safepoint(Thread *thread)
{
    thread->java->fuel = runtime_of(thread)->options.collect_every ? 1 : FULL_FUEL;
    heap_stress(thread);
    thread->java->fuel += !thread->java->fuel;
    return thread_safepoint(thread);
}

static Value call_timed(Thread *thread, NativeFunction *function, const Value *arguments)
{
    uint64_t tick = os_tick();
    Value result = function(thread, arguments);
    if (os_tick() != tick)
        thread->java->fuel = 0;
    return result;
}

// These macros take labels and make statements.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define A (frame->registers[pc->a])
#define B (frame->registers[pc->b])
#define C (frame->registers[pc->c])
#define X (pc->x.value)
#define ARGUMENT(slot) (frame->registers[pc[1].arguments[slot]])

#define DISPATCH() goto *handlers[pc->operation]
#define NEXT() goto *handlers[(++pc)->operation]
/* Due before anything that can collect, call or throw. */
#define SAVE() (frame->pc = pc, java->frame = frame)
#define REQUIRE(condition, otherwise) \
    if (UNLIKELY(!(condition)))       \
    goto otherwise
#define SPEND_FUEL() REQUIRE(--java->fuel >= 0, safepoint)

#define UNARY(name, result) \
    name:                   \
    A = (result);           \
    NEXT();
#define BINARY_FORM(label, operand, result) \
    label:                                  \
    {                                       \
        Value left = B, right = (operand);  \
        A = (result);                       \
        NEXT();                             \
    }
#define BINARY(name, result) BINARY_FORM(name, C, result) BINARY_FORM(name##_K, X, result)
#define DIVISION(name, make, member, operator, by_minus_one)                          \
    name:                                                                             \
    REQUIRE(C.member, division_by_zero);                                              \
    A = make(UNLIKELY(C.member == -1) ? (by_minus_one) : B.member operator C.member); \
    NEXT();                                                                           \
    BINARY_FORM(name##_K, X, make(left.member operator right.member))

#define BRANCH_FORM(label, condition, on_jump) \
    label:                                     \
    if (!(condition))                          \
        NEXT();                                \
    pc = pc->x.target;                         \
    on_jump;                                   \
    DISPATCH();
#define BRANCH(name, operator)                                     \
    BRANCH_FORM(IF_##name, A.j operator B.j, (void)0)              \
    BRANCH_FORM(IF_##name##_K, A.j operator pc->constant, (void)0) \
    BRANCH_FORM(LOOP_##name, A.j operator B.j, SPEND_FUEL())       \
    BRANCH_FORM(LOOP_##name##_K, A.j operator pc->constant, SPEND_FUEL())

#define CHECK_INDEX()           \
    REQUIRE(B.o, null_pointer); \
    REQUIRE((uint32_t)C.i < (uint32_t)B.o->length, out_of_bounds)
#define ELEMENT(type) ((type *)array_data(B.o) + C.j)
#define ACCESSES(width, kind, type)                                        \
    GET_##width : REQUIRE(B.o, null_pointer);                              \
    A = value_load(B.o, object_at(B.o, (size_t)X.j), kind);                \
    NEXT();                                                                \
    PUT_##width : REQUIRE(B.o, null_pointer);                              \
    value_store(object_at(B.o, (size_t)X.j), kind, A);                     \
    NEXT();                                                                \
    GET_STATIC_##width : A = value_load(heap->start, pc->x.address, kind); \
    NEXT();                                                                \
    PUT_STATIC_##width : value_store(pc->x.address, kind, A);              \
    NEXT();                                                                \
    LOAD_##width : CHECK_INDEX();                                          \
    A = value_load(B.o, ELEMENT(type), kind);                              \
    NEXT();
#define STORE(width, kind, type)         \
    STORE_##width : CHECK_INDEX();       \
    value_store(ELEMENT(type), kind, A); \
    NEXT();

/* Pushes the frame of `routine`. `finish` may add to its arguments. */
#define ENTER(finish)                                                                       \
    {                                                                                       \
        Frame *callee = (Frame *)((Value *)frame + pc->c);                                  \
        REQUIRE((char *)callee + routine->frame_size <= java->stack_limit, stack_overflow); \
        SPEND_FUEL();                                                                       \
        callee->registers[0] = ARGUMENT(0);                                                 \
        callee->registers[1] = ARGUMENT(1);                                                 \
        if (routine->argument_slots > 2) {                                                  \
            callee->registers[2] = ARGUMENT(2);                                             \
            callee->registers[3] = ARGUMENT(3);                                             \
            for (size_t i = NAMED_ARGUMENTS; i < routine->argument_slots; i++)              \
                callee->registers[i] = ((volatile Value *)&B)[i - NAMED_ARGUMENTS];         \
        }                                                                                   \
        finish;                                                                             \
        frame->pc = pc;                                                                     \
        callee->routine = routine;                                                          \
        callee->caller = frame;                                                             \
        frame = callee;                                                                     \
        pc = routine->entry;                                                                \
        DISPATCH();                                                                         \
    }
#define LEAVE(result)           \
    {                           \
        Value value = (result); \
        frame = frame->caller;  \
        pc = frame->pc;         \
        A = value;              \
        pc += CALL_LENGTH;      \
        DISPATCH();             \
    }

/* Merging the handlers' last jumps would leave the processor one to predict instead of one each. */
#if defined(__GNUC__) && !defined(__clang__)
__attribute__((optimize("no-crossjumping", "no-gcse", "no-tree-vectorize", "no-tree-slp-vectorize", "wrapv",
                        "no-strict-aliasing", "fp-contract=off")))
#endif
Value interpret(Thread *thread, Frame *frame)
{
    static const void *const handlers[] = {
#define OPERATION(name) &&name,
#include "runtime/translate/operations.def"
#undef OPERATION
    };
    JavaThread *const java = thread->java;
    Runtime *const runtime = runtime_of(thread);
    Heap *const heap = runtime->heap;
    const size_t locals = java->locals.count;
    Instruction *pc = frame->pc;
    Routine *routine;
    Object *object;
    DISPATCH();

    // clang-format off
    UNARY(MOVE, B)
    UNARY(CONST, X)
    BINARY(IADD, int_value(left.i + right.i))
    BINARY(ISUB, int_value(left.i - right.i))
    BINARY(IMUL, int_value(left.i * right.i))
    DIVISION(IDIV, int_value, i, /, -B.i)
    DIVISION(IREM, int_value, i, %, 0)
    BINARY(ISHL, int_value((int32_t)((uint32_t)left.i << (right.i & 31))))
    BINARY(ISHR, int_value(left.i >> (right.i & 31)))
    BINARY(IUSHR, int_value((int32_t)((uint32_t)left.i >> (right.i & 31))))
    BINARY(LADD, long_value(left.j + right.j))
    BINARY(LSUB, long_value(left.j - right.j))
    BINARY(LMUL, long_value(left.j * right.j))
    DIVISION(LDIV, long_value, j, /, -B.j)
    DIVISION(LREM, long_value, j, %, 0)
    BINARY(LSHL, long_value((int64_t)((uint64_t)left.j << (right.i & 63))))
    BINARY(LSHR, long_value(left.j >> (right.i & 63)))
    BINARY(LUSHR, long_value((int64_t)((uint64_t)left.j >> (right.i & 63))))
    BINARY(AND, long_value(left.j & right.j))
    BINARY(OR, long_value(left.j | right.j))
    BINARY(XOR, long_value(left.j ^ right.j))
    BINARY(FADD, float_value(left.f + right.f))
    BINARY(FSUB, float_value(left.f - right.f))
    BINARY(FMUL, float_value(left.f * right.f))
    BINARY(FDIV, float_value(left.f / right.f))
    BINARY(FREM, float_value(fmodf(left.f, right.f)))
    BINARY(DADD, double_value(left.d + right.d))
    BINARY(DSUB, double_value(left.d - right.d))
    BINARY(DMUL, double_value(left.d * right.d))
    BINARY(DDIV, double_value(left.d / right.d))
    BINARY(DREM, double_value(fmod(left.d, right.d)))
    BINARY(LCMP, int_value((left.j > right.j) - (left.j < right.j)))
    BINARY(FCMPL, int_value(order_of(left.f, right.f, -1)))
    BINARY(FCMPG, int_value(order_of(left.f, right.f, 1)))
    BINARY(DCMPL, int_value(order_of(left.d, right.d, -1)))
    BINARY(DCMPG, int_value(order_of(left.d, right.d, 1)))
    UNARY(INEG, int_value(-B.i))
    UNARY(LNEG, long_value(-B.j))
    UNARY(FNEG, float_value(-B.f))
    UNARY(DNEG, double_value(-B.d))
    UNARY(L2I, int_value(B.i))
    UNARY(L2F, float_value((float)B.j))
    UNARY(L2D, double_value((double)B.j))
    UNARY(F2I, long_value(to_integer(B.f, INT32_MIN, INT32_MAX)))
    UNARY(F2L, long_value(to_integer(B.f, INT64_MIN, INT64_MAX)))
    UNARY(F2D, double_value(B.f))
    UNARY(D2I, long_value(to_integer(B.d, INT32_MIN, INT32_MAX)))
    UNARY(D2L, long_value(to_integer(B.d, INT64_MIN, INT64_MAX)))
    UNARY(D2F, float_value((float)B.d))
    UNARY(I2B, int_value((int8_t)B.i))
    UNARY(I2C, int_value((uint16_t)B.i))
    UNARY(I2S, int_value((int16_t)B.i))

    BRANCH(EQ, ==) BRANCH(NE, !=) BRANCH(LT, <) BRANCH(GE, >=) BRANCH(GT, >) BRANCH(LE, <=)
    BRANCH_FORM(GOTO, true, (void)0)
    BRANCH_FORM(LOOP, true, SPEND_FUEL())

    ACCESSES(BOOLEAN, 'Z', int8_t)
    ACCESSES(BYTE, 'B', int8_t) STORE(BYTE, 'B', int8_t)
    ACCESSES(CHAR, 'C', uint16_t) STORE(CHAR, 'C', uint16_t)
    ACCESSES(SHORT, 'S', int16_t) STORE(SHORT, 'S', int16_t)
    ACCESSES(32, 'I', int32_t) STORE(32, 'I', int32_t)
    ACCESSES(64, 'J', int64_t) STORE(64, 'J', int64_t)
    ACCESSES(REFERENCE, 'L', Ref)
        // clang-format on

        STORE_BOOLEAN : CHECK_INDEX();
    *ELEMENT(int8_t) = (int8_t)(UNLIKELY(A.i & ~1) && B.o->cls->component->primitive == 'Z' ? A.i & 1 : A.i);
    NEXT();
STORE_REFERENCE:
    CHECK_INDEX();
    REQUIRE(!A.o || !B.o->cls->component->super || is_subtype(A.o->cls, B.o->cls->component), wrong_element);
    *ELEMENT(Ref) = ref_of(A.o);
    NEXT();
FILL:
    REQUIRE(B.o, null_pointer);
    REQUIRE(C.j <= B.o->length, out_of_bounds);
    memcpy(array_data(B.o), pc->x.address, (size_t)C.j << B.o->cls->element_shift);
    NEXT();
LENGTH:
    REQUIRE(B.o, null_pointer);
    A = int_value(B.o->length);
    NEXT();

POLL:
    SPEND_FUEL();
    NEXT();
TABLE_SWITCH:
    {
        const Cases *cases = pc->x.cases;
        uint32_t place = (uint32_t)A.i - (uint32_t)cases->items[0].key;
        pc = frame->routine->code + (place < cases->count ? cases->items[place].target : cases->otherwise);
        DISPATCH();
    }
LOOKUP_SWITCH:
    pc = frame->routine->code + look_up_case(pc->x.cases, A.i);
    DISPATCH();

NEW:
    object = bump_take(&heap->bumps[pc->b]);
    if (UNLIKELY(!object)) {
        SAVE();
        /* Another thread may link the instruction meanwhile, but not to another class. */
        REQUIRE(object = heap_allocate(thread, pc->x.cls->instance_size), failed);
    }
    object->cls = pc->x.cls;
    A.o = object;
    NEXT();
NEW_ARRAY:
    {
        size_t words = (sizeof(Object) + ((size_t)(uint32_t)B.i << pc->x.cls->element_shift) + 7) / 8;
        object = words <= TINY_SIZE / 8 ? bump_take(&heap->bumps[words]) : NULL;
        if (LIKELY(object)) {
            object->cls = pc->x.cls;
            object->length = B.i;
            A.o = object;
            NEXT();
        }
        SAVE();
        object = array_new(thread, pc->x.cls, B.i);
        goto allocated;
    }
NEW_ARRAYS:
    SAVE();
    object = nested_arrays_new(thread, pc->x.cls, &B, pc->c);
allocated:
    java->locals.count = locals;
    REQUIRE(object, failed);
    A.o = object;
    NEXT();
CAST:
    REQUIRE(!B.o || is_subtype(B.o->cls, pc->x.cls), wrong_class);
    NEXT();
INSTANCE_OF:
    A = int_value(B.o && is_subtype(B.o->cls, pc->x.cls));
    NEXT();
LOCK:
    REQUIRE(A.o, null_pointer);
    REQUIRE(monitor_enter_quickly(java, A.o) || (SAVE(), monitor_enter_slowly(thread, A.o)), failed);
    NEXT();
UNLOCK:
    REQUIRE(A.o, null_pointer);
    REQUIRE(monitor_exit_quickly(java, A.o) || (SAVE(), monitor_exit_slowly(thread, A.o)), failed);
    NEXT();

CALL_STATIC:
    routine = pc->x.routine;
    ENTER((void)0)
CALL_DIRECT:
    object = ARGUMENT(0).o;
    routine = pc->x.routine;
    REQUIRE(object, null_pointer);
    if (routine->getter)
        goto get_field;
    ENTER((void)0)
CALL_VIRTUAL:
    object = ARGUMENT(0).o;
    REQUIRE(object, null_pointer);
    if (UNLIKELY(object->cls != pc[1].x.cls)) {
        const CallCache *entry = call_cache_entry(runtime, pc, object->cls);
        routine = entry->routine;
        if (UNLIKELY(entry->site != pc || entry->cls != object->cls)) {
            SAVE();
            REQUIRE(routine = select_routine(thread, frame, object->cls), failed);
        }
        pc->x.routine = routine;
        pc[1].x.cls = object->cls;
    }
    routine = pc->x.routine;
    if (routine->getter)
        goto get_field;
    ENTER((void)0)
get_field:
    if (routine->getter == 'L')
        A = value_load(object, object_at(object, routine->getter_offset), 'L');
    else if (routine->getter == 'I')
        A = value_load(object, object_at(object, routine->getter_offset), 'I');
    else
        A = value_load(object, object_at(object, routine->getter_offset), routine->getter);
    pc += CALL_LENGTH;
    DISPATCH();
CALL_APPENDED:
    routine = pc->x.routine;
    ENTER(callee->registers[routine->argument_slots - 1] = pc[1].x.value)
CALL_HANDLE:
CALL_MEMBER:
    SAVE();
    REQUIRE(routine = handle_routine(thread, frame), failed);
    ENTER((void)0)
FORWARD:
    frame->routine = pc->x.routine;
    pc = frame->routine->entry;
    DISPATCH();
NATIVE:
    {
        SAVE();
        Value result = UNLIKELY(pc->c) ? call_timed(thread, pc->x.function, frame->registers)
                                       : pc->x.function(thread, frame->registers);
        java->locals.count = locals;
        REQUIRE(!thread->error, failed);
        if (LIKELY(!pc->b))
            LEAVE(result)
        A = result;
        NEXT();
    }
SHORTCUT:
    {
        Value result = NO_VALUE;
        if (pc->x.shortcut(runtime, java, frame->registers, &result))
            LEAVE(result)
        pc = frame->routine->code;
        DISPATCH();
    }
RETURN:
    LEAVE(A)
RETURN_K:
    LEAVE(X)
EXIT:
    return frame->registers[0];

LINK:
    {
        SAVE();
        Operation operation = link_instruction(thread, frame);
        java->locals.count = locals;
        REQUIRE(!thread->error, failed);
        if (operation == DO_LINK)
            NEXT();
        goto *handlers[operation];
    }
safepoint:
    SAVE();
    if (reach_safepoint(thread))
        DISPATCH();
    goto failed;

THROW:
    object = A.o;
    REQUIRE(object, null_pointer);
    SAVE();
    goto thrown;
FAIL:
    SAVE();
    if (!pc->x.error)
        throw_new(thread, "java/lang/InternalError", "a subroutine returns in a way that cannot be followed");
    else
        fail_with_copy(&thread->error, pc->x.error);
    goto failed;
null_pointer:
    SAVE();
    throw_null_pointer(thread);
    goto failed;
division_by_zero:
    SAVE();
    throw_new(thread, "java/lang/ArithmeticException", "/ by zero");
    goto failed;
out_of_bounds:
    SAVE();
    throw_new(thread, "java/lang/ArrayIndexOutOfBoundsException", "Index %d out of bounds for length %d", C.i,
              B.o->length);
    goto failed;
wrong_element:
    SAVE();
    throw_new(thread, "java/lang/ArrayStoreException", "~%s", A.o->cls->name->text);
    goto failed;
wrong_class:
    SAVE();
    fail_cast(thread, B.o->cls, pc->x.cls);
    goto failed;
stack_overflow:
    SAVE();
    fail(&thread->error, ERROR_STACK_OVERFLOW, "%s", "");
failed:
    object = NULL;
thrown:
    frame = unwind(thread, frame, object);
    java->locals.count = locals;
    if (!frame)
        return NO_VALUE;
    pc = frame->pc;
    SPEND_FUEL();
    DISPATCH();
}
// NOLINTEND(bugprone-macro-parentheses)
