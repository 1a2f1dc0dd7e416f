#include "scan/guards.h"

#include "dex/step.h"

/* Past this many, a method's further handlers count as going on without a look at their code. */
enum { MAX_FOLLOWED_HANDLERS = 64 };

static ErrorSet errors_between(ErrorKind first, ErrorKind last)
{
    return (error_set_of(last) << 1) - error_set_of(first);
}

static ErrorSet errors_caught_by(Text type)
{
    if (!text_starts_with(type, TEXT("java/lang/")))
        return 0;
    Text name = text_slice(type, sizeof "java/lang/" - 1, type.length);
    if (text_equal(name, TEXT("Throwable")))
        return ALL_ERRORS;
    if (text_equal(name, TEXT("Exception")) || text_equal(name, TEXT("RuntimeException")))
        return error_set_of(ERROR_SECURITY);
    if (text_equal(name, TEXT("Error")) || text_equal(name, TEXT("LinkageError")))
        return errors_between(ERROR_LINKAGE, ERROR_VERIFY);
    if (text_equal(name, TEXT("IncompatibleClassChangeError")))
        return errors_between(ERROR_INCOMPATIBLE_CLASS_CHANGE, ERROR_NO_SUCH_METHOD);
    if (text_equal(name, TEXT("ClassFormatError")))
        return errors_between(ERROR_CLASS_FORMAT, ERROR_UNSUPPORTED_CLASS_VERSION);
    for (ErrorKind kind = ERROR_SECURITY; kind <= ERROR_VERIFY; kind++)
        if ((kind == ERROR_SECURITY || kind > ERROR_LINKAGE) &&
            text_equal(name, text_of(error_kind_name(kind))))
            return error_set_of(kind);
    return 0;
}

/* Sets `goes_on` to whether the code from `start` can do anything but end in a throw. */
static bool follow_handler(Guards *guards, const Code *code, uint32_t start, bool *goes_on)
{
    buffer_clear(&guards->seen);
    char *seen = buffer_extend(&guards->seen, code->length);
    guards->pending.count = 0;
    if (!seen || !VECTOR_PUSH(&guards->pending, start))
        return false;
    memset(seen, 0, code->length);
    *goes_on = false;
    while (guards->pending.count && !*goes_on) {
        uint32_t offset = guards->pending.items[--guards->pending.count];
        Step step = code_step(code, offset);
        if (!step.length || seen[offset])
            continue;
        seen[offset] = true;
        Flow flow = step.flow;
        uint32_t target = offset + (uint32_t)step.distance;
        *goes_on = flow == FLOW_RETURN || flow == FLOW_SWITCH || (flow == FLOW_JUMP && target < start);
        if (!VECTOR_PUSH(&guards->pending, target) ||
            (flow <= FLOW_JSR && !VECTOR_PUSH(&guards->pending, offset + step.length)))
            return false;
    }
    return true;
}

typedef struct Caught {
    ErrorSet here, in_callee;
} Caught;

static uint64_t rank_of(const Guard *guard)
{
    return (uint64_t)guard->catches << 32 | (uint64_t)guard->blanket << 16 | guard->start;
}

static int compare_guards(const void *a, const void *b)
{
    return (rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b));
}

/* Guards of one kind, of which there are few, go over each offset once between them. */
static bool tabulate(Guards *guards)
{
    Guard *list = guards->list.items;
    size_t count = guards->list.count, length = 0;
    for (size_t i = 0; i < count; i++)
        length = list[i].end > length ? list[i].end : length;
    if (!VECTOR_RESERVE(&guards->by_offset, length))
        return false;
    guards->by_offset.count = length;
    if (!length)
        return true;
    Caught *caught = memset(guards->by_offset.items, 0, length * sizeof *caught);
    ErrorSet probes = error_set_of(ERROR_NO_CLASS_DEF_FOUND) | error_set_of(ERROR_UNSUPPORTED_CLASS_VERSION);
    qsort(list, count, sizeof *list, compare_guards);
    for (size_t i = 0, offset = 0; i < count; i++) {
        if (offset < list[i].start || (i && rank_of(&list[i]) >> 16 != rank_of(&list[i - 1]) >> 16))
            offset = list[i].start;
        for (; offset < list[i].end; offset++) {
            caught[offset].here |= list[i].catches;
            caught[offset].in_callee |= list[i].blanket ? probes : list[i].catches;
        }
    }
    return true;
}

bool guards_find(Guards *guards, const ClassDef *def, const Code *code)
{
    guards->list.count = 0;
    for (uint32_t i = 0, followed = 0; i < code->handler_count; i++) {
        Handler handler = code_handler(code, i);
        if (pool_tag(def->pool, handler.catch_type) != TAG_CLASS)
            continue;
        const Symbol *type = pool_symbol(def->pool, handler.catch_type);
        Guard guard = {handler.start, handler.end, errors_caught_by(symbol_text(type)),
                       SYMBOL_IS(type, "java/lang/Throwable") || SYMBOL_IS(type, "java/lang/Error")};
        bool goes_on = guard.catches;
        if (goes_on && followed++ < MAX_FOLLOWED_HANDLERS &&
            !follow_handler(guards, code, handler.target, &goes_on))
            return false;
        if (goes_on && !VECTOR_PUSH(&guards->list, guard))
            return false;
    }
    return tabulate(guards);
}

ErrorSet guards_at(const Guards *guards, uint32_t offset, bool in_callee)
{
    if (offset >= guards->by_offset.count)
        return 0;
    return in_callee ? guards->by_offset.items[offset].in_callee : guards->by_offset.items[offset].here;
}

void guards_free(Guards *guards)
{
    free(guards->list.items);
    free(guards->by_offset.items);
    free(guards->pending.items);
    buffer_free(&guards->seen);
}

bool is_unconditional(Certainty *walk, const Code *code, uint32_t offset)
{
    for (Step step; walk->offset < offset && walk->skipped_to < UINT32_MAX; walk->offset += step.length) {
        step = code_step(code, walk->offset);
        if (!step.length || step.flow == FLOW_RETURN || step.flow == FLOW_SWITCH) {
            walk->skipped_to = UINT32_MAX;
        } else if (step.distance > 0) {
            uint32_t target = walk->offset + (uint32_t)step.distance;
            walk->skipped_to = target > walk->skipped_to ? target : walk->skipped_to;
        }
    }
    return walk->skipped_to <= offset;
}
