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
    return true;
}

ErrorSet guards_at(const Guards *guards, uint32_t offset, bool in_callee)
{
    ErrorSet probes = error_set_of(ERROR_NO_CLASS_DEF_FOUND) | error_set_of(ERROR_UNSUPPORTED_CLASS_VERSION);
    ErrorSet caught = 0;
    for (size_t i = 0; i < guards->list.count; i++) {
        const Guard *guard = &guards->list.items[i];
        if (guard->start <= offset && offset < guard->end)
            caught |= guard->blanket && in_callee ? probes : guard->catches;
    }
    return caught;
}

void guards_free(Guards *guards)
{
    free(guards->list.items);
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
