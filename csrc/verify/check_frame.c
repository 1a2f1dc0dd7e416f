/* Assignability of types and of frames (JVMS 4.10.1.2, 4.10.1.4). */
#include "verify/checker.h"

VType type_named_by(Verifier *v, Text text)
{
    if (text.length < 2 || !verifier_spend(v, text.length))
        return 0;
    return verifier_intern(v, text.data[0] == 'L' ? text_slice(text, 1, text.length - 1) : text);
}

static bool array_is_assignable(Verifier *v, Text from, Text to)
{
    size_t shared = 0;
    while (from.data[shared] == '[' && to.data[shared] == '[')
        shared++;
    if (!shared || !verifier_spend(v, shared))
        return false;
    /* JDK 8 takes an int for any narrower type even as the element of an array. */
    if (to.data[shared] != 'L')
        return v->vm->feature <= 8 && from.data[shared] == 'I' && strchr("ZBCS", to.data[shared]);
    VType element = type_named_by(v, text_slice(from, shared, from.length));
    VType wanted = type_named_by(v, text_slice(to, shared, to.length));
    return element && wanted &&
           (wanted == v->space->known.object || ask(v, ASK_ASSIGNABLE, wanted, element, 0));
}

bool differing_is_assignable(Verifier *v, VType from, VType to)
{
    if (!type_is_initialized(from | to) || to == VT_NULL)
        return false;
    if (from == VT_NULL || to == v->space->known.object)
        return true;
    const Symbol *wanted = verifier_symbol(v, to);
    if (wanted->text[0] == '[')
        return array_is_assignable(v, symbol_text(verifier_symbol(v, from)), symbol_text(wanted));
    return ask(v, ASK_ASSIGNABLE, to, from, 0);
}

bool pop_differing(Checker *c, VType wanted)
{
    if (UNLIKELY(c->top == c->stack))
        return reject_stack_size(c, false);
    return differing_is_assignable(c->v, *--c->top, wanted) ||
           reject_type(c, last_popped(c), by_rule(wanted), "Bad type on operand stack");
}

Frame current_frame(const Checker *c)
{
    return (Frame){c->locals,      c->stack,
                   c->local_count, (size_t)(c->top - c->stack),
                   c->v->offset,   c->this_uninitialized};
}

Frame declared_frame(const Checker *c, const MapFrame *frame)
{
    const Workspace *space = c->v->space;
    return (Frame){space->map_locals.items + frame->locals,
                   space->map_stacks.items + frame->stack,
                   frame->local_count,
                   frame->stack_count,
                   frame->offset,
                   frame->this_uninitialized};
}

bool enter_method(Checker *c)
{
    Verifier *v = c->v;
    const Signature *signature = verifier_signature(v, v->method->descriptor);
    if (!signature)
        return false;
    /* The parser has seen to it that the arguments fit, unless it trusted the class. */
    size_t size = v->code.max_locals > signature->slots ? v->code.max_locals : signature->slots + 1U;
    if (!verifier_spend(v, size) || !VERIFIER_RESERVE(v, &v->space->slots, size + 1 + v->code.max_stack))
        return false;
    VType *local = c->locals = v->space->slots.items;
    c->locals[size] = VT_NOTHING;
    c->top = c->top_before = c->stack = c->locals + size + 1;
    c->limit = c->stack + v->code.max_stack;
    bool has_this = !(v->method->flags & ACC_STATIC);
    c->this_uninitialized = has_this && v->method->name == v->vm->known.init && v->super_name;
    if (has_this)
        *local++ = c->this_uninitialized ? VT_UNINITIALIZED_THIS : c->this_type;
    for (size_t i = 0; i < signature->count; i++) {
        VType type = *local++ = type_of(signature->parameters[i]);
        if (type_is_wide(type))
            *local++ = type_end(type);
    }
    c->local_count = (size_t)(local - c->locals);
    while (local < c->stack - 1)
        *local++ = VT_TOP;
    c->result = type_of(signature->result);
    c->handlers_due = v->code.handler_count ? 0 : SIZE_MAX;
    return true;
}

/* `count` when there is none. */
static size_t first_mismatch(Verifier *v, const VType *from, const VType *to, size_t count)
{
    size_t i = 0;
    while (i < count && is_assignable(v, from[i], to[i]))
        i++;
    return i;
}

/* The frames differ in slot `i` of the locals or the stack; or else in their stack sizes or their flags. */
[[gnu::cold]] static bool reject_match(Checker *c, const Frame *from, const MapFrame *declared, Origin origin,
                                       size_t i, const char *message)
{
    Frame to = declared_frame(c, declared);
    Fault fault = {.offset = to.offset, .current = from, .declared = &to};
    if (origin) {
        fault.found = (Evidence){(origin == FROM_LOCAL ? from->locals : from->stack)[i], origin, i};
        fault.wanted = (Evidence){(origin == FROM_LOCAL ? to.locals : to.stack)[i], origin, i};
    } else if (from->stack_count != to.stack_count) {
        fault.offset = from->offset;
        fault.reason = "Current frame's stack size doesn't match stackmap.";
    } else {
        fault.reason = "Current frame's flags are not assignable to stack map frame's.";
    }
    return check_fail(c, &fault, message, to.offset);
}

/* Whether control may pass from a frame to a declared one. `message` may take the offset of that. */
static inline bool check_match(Checker *c, const Frame *from, const MapFrame *declared, const char *message)
{
    Verifier *v = c->v;
    Frame to = declared_frame(c, declared);
    if (UNLIKELY(from->stack_count != to.stack_count))
        return reject_match(c, from, declared, FROM_NOWHERE, 0, message);
    size_t i = first_mismatch(v, from->locals, to.locals, to.local_count);
    if (UNLIKELY(i < to.local_count))
        return reject_match(c, from, declared, FROM_LOCAL, i, message);
    i = first_mismatch(v, from->stack, to.stack, to.stack_count);
    if (UNLIKELY(i < to.stack_count))
        return reject_match(c, from, declared, FROM_STACK, i, message);
    if (UNLIKELY(from->this_uninitialized && !to.this_uninitialized))
        return reject_match(c, from, declared, FROM_NOWHERE, 0, message);
    return verifier_spend(v, to.local_count + to.stack_count);
}

static bool check_target(Checker *c, const Frame *from, int32_t target, const char *message)
{
    const Verifier *v = c->v;
    uint32_t mark = (uint32_t)target < v->code.length ? v->space->marks.items[target] : 0;
    if (mark < MARK_FRAME)
        return check_fail(
            c, &(Fault){.offset = v->offset, .reason = "Expected stackmap frame at this location."},
            "Expecting a stackmap frame at branch target %d", target);
    return check_match(c, from, &v->space->frames.items[mark - MARK_FRAME], message);
}

bool enter_frame(Checker *c, const MapFrame *frame, bool falls_through)
{
    Frame from = current_frame(c), to = declared_frame(c, frame);
    c->top_before = c->top;
    if (falls_through && !check_match(c, &from, frame, "Instruction type does not match stack map"))
        return false;
    memcpy(c->locals, to.locals, to.local_count * sizeof(VType));
    for (size_t i = to.local_count; i < from.local_count; i++)
        c->locals[i] = VT_TOP;
    c->local_count = to.local_count;
    c->top = c->stack;
    for (size_t i = 0; i < to.stack_count; i++)
        *c->top++ = to.stack[i];
    c->this_uninitialized = to.this_uninitialized;
    locals_changed(c);
    return verifier_spend(c->v, from.local_count + to.local_count);
}

bool check_jump(Checker *c, int32_t distance)
{
    Frame from = current_frame(c);
    if ((distance < -UINT16_MAX || distance > UINT16_MAX) && c->v->vm->quarter >= BOUNDS_JUMPS)
        return check_fail(c, &(Fault){.reason = "Invalid stackmap specification.", .current = &from},
                          "Illegal target of jump or branch (bci %u + offset %d)", from.offset, distance);
    return check_target(c, &from, (int32_t)(from.offset + (uint32_t)distance),
                        "Inconsistent stackmap frames at branch target %u");
}

bool check_handlers(Checker *c, bool this_uninitialized)
{
    Verifier *v = c->v;
    VType caught;
    Frame from = {c->locals, &caught, c->local_count, 1, v->offset, this_uninitialized};
    c->handlers_due = SIZE_MAX;
    for (uint32_t i = 0; i < v->code.handler_count; i++) {
        Handler handler = code_handler(&v->code, i);
        if (handler.start > from.offset && handler.start < c->handlers_due)
            c->handlers_due = handler.start;
        if (handler.start > from.offset || handler.end <= from.offset)
            continue;
        if (!v->code.max_stack)
            return reject_stack_size(c, true);
        caught =
            handler.catch_type ? pool_symbol_id(&v->pool, handler.catch_type) : v->space->known.throwable;
        if (!check_target(c, &from, handler.target,
                          "Stack map does not match the one at exception handler %u"))
            return false;
    }
    return verifier_spend(v, v->code.handler_count);
}

bool replace_type(Checker *c, VType from, VType to)
{
    for (size_t i = 0; i < c->local_count; i++) {
        if (c->locals[i] == from) {
            c->locals[i] = to;
            locals_changed(c);
        }
    }
    for (VType *slot = c->stack; slot < c->top; slot++)
        if (*slot == from)
            *slot = to;
    return verifier_spend(c->v, c->local_count + (size_t)(c->top - c->stack));
}
