/* Type inference's data-flow analysis (JVMS 4.10.2.2), subroutines included (JVMS 4.10.2.5). */
#include "verify/inference.h"

bool infer_reject(Inference *n, const char *format, ...)
{
    Verifier *v = n->v;
    if (!verifier_reports(v))
        return false;
    Buffer message = {};
    buffer_format(&message, "(class: %s, method: %s signature: %s) ", v->def->name->text,
                  v->method->name->text, v->method->descriptor->text);
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    return verifier_fail(v, ERROR_VERIFY, v->offset, &message);
}

/* The name of a class or an array; NULL for other types. */
static const Symbol *spell(Inference *n, VType type)
{
    if (type == VT_NULL || !type_is_initialized(type))
        return NULL;
    SymbolId element = lattice_name(n, type % DIMENSION);
    if (type < DIMENSION)
        return verifier_symbol(n->v, element);
    Buffer *text = &n->v->space->text;
    buffer_clear(text);
    for (unsigned i = dimensions_of(type); i--;)
        buffer_append(text, TEXT("["));
    if (element)
        buffer_format(text, "L%s;", verifier_symbol(n->v, element)->text);
    else
        buffer_format(text, "%c", (int)(type % DIMENSION));
    return text->failed ? NULL : symbol_intern(n->v->pool.symbols, buffer_text(text));
}

bool infer_mismatch(Inference *n, VType found, VType wanted, const char *message)
{
    infer_reject(n, "%s", message);
    return verifier_reports(n->v) && verifier_blame(n->v, spell(n, found), spell(n, wanted));
}

void *infer_allocate(Inference *n, size_t size)
{
    bool allowed = n->arena.size + size <= MAX_VERIFY_BYTES ? verifier_spend(n->v, size / sizeof(VType))
                                                            : verifier_over_limit(n->v);
    void *memory = allowed ? arena_alloc(&n->arena, size) : NULL;
    if (UNLIKELY(!memory))
        verifier_no_memory(n->v);
    return memory;
}

bool infer_push(Inference *n, const StackSlot **stack, VType type)
{
    StackSlot *slot = infer_allocate(n, sizeof *slot);
    if (slot) {
        *slot = (StackSlot){type, (*stack)->height + 1, *stack};
        *stack = slot;
    }
    return slot;
}

static void mark_changed(Inference *n, Instruction *instruction)
{
    instruction->changed = true;
    if (instruction < n->first_changed)
        n->first_changed = instruction;
}

static bool merge_stack(Inference *n, Instruction *to, const StackSlot *incoming)
{
    const StackSlot *known = to->state.stack, *a = known, *b = incoming;
    size_t height = known->height;
    if (incoming->height != height)
        return infer_reject(n, "Inconsistent stack height %u != %zu", incoming->height, height);
    for (; a != b && lattice_is_assignable(n, b->type, a->type); a = a->below, b = b->below)
        /* A long or double takes no part in this leniency, so that its slots stay together. */
        if (a->type == VT_TOP && type_is_wide_end(b->type))
            break;
    if (a == b)
        return verifier_spend(n->v, height - a->height);
    StackSlot *merged = infer_allocate(n, height * sizeof *merged);
    for (size_t i = 0; merged && i < height; i++, known = known->below, incoming = incoming->below) {
        merged[i] = (StackSlot){lattice_merge(n, known->type, incoming->type), known->height,
                                i + 1 < height ? &merged[i + 1] : known->below};
        if (merged[i].type == VT_TOP)
            return infer_reject(n, "Mismatched stack types");
    }
    if (merged)
        to->state.stack = merged;
    mark_changed(n, to);
    return merged;
}

static bool merge_locals(Inference *n, Instruction *to, const State *incoming)
{
    State *known = &to->state;
    if (known->local_count > incoming->local_count) {
        known->local_count = incoming->local_count;
        mark_changed(n, to);
    }
    if (known->locals == incoming->locals)
        return true;
    uint32_t i = 0, count = known->local_count;
    while (i < count && (incoming->locals[i] == known->locals[i] ||
                         lattice_is_assignable(n, incoming->locals[i], known->locals[i])))
        i++;
    if (i == count)
        return verifier_spend(n->v, count);
    VType *merged = infer_allocate(n, count * sizeof *merged);
    if (!merged)
        return false;
    memcpy(merged, known->locals, i * sizeof *merged);
    for (; i < count; i++)
        merged[i] = lattice_merge(n, incoming->locals[i], known->locals[i]);
    while (count && merged[count - 1] == VT_TOP)
        count--;
    known->locals = merged;
    known->local_count = count;
    mark_changed(n, to);
    return true;
}

/* The place of the subroutine at `offset` among a state's calls from `first` on; `call_count` for none. */
static uint32_t find_call(Inference *n, const State *state, uint32_t first, uint32_t offset)
{
    uint32_t i = first;
    while (i < state->call_count && state->calls[i * n->call_size] != offset)
        i++;
    n->v->steps_left -= i - first;
    return i;
}

/* Keeps the subroutines that are in progress on both paths, with the locals touched on either. */
static bool merge_calls(Inference *n, Instruction *to, const State *incoming)
{
    State *known = &to->state;
    if (!known->call_count || (known->calls == incoming->calls && known->call_count <= incoming->call_count))
        return true;
    Types *merged = &n->v->space->slots;
    size_t size = 0, most = known->call_count * n->call_size;
    if (!verifier_spend(n->v, most) || !VERIFIER_RESERVE(n->v, merged, most))
        return false;
    for (uint32_t i = 0, next = 0; i < known->call_count; i++) {
        const uint32_t *call = known->calls + i * n->call_size;
        uint32_t match = find_call(n, incoming, next, *call);
        if (match == incoming->call_count)
            continue;
        for (size_t word = 0; word < n->call_size; word++)
            merged->items[size++] = call[word] | incoming->calls[match * n->call_size + word];
        next = match + 1;
    }
    if (size == most && !memcmp(merged->items, known->calls, size * sizeof(uint32_t)))
        return true;
    uint32_t *calls = infer_allocate(n, size * sizeof *calls);
    if (!calls)
        return false;
    known->calls = memcpy(calls, merged->items, size * sizeof *calls);
    known->call_count = (uint32_t)(size / n->call_size);
    mark_changed(n, to);
    return true;
}

static bool merge_into(Inference *n, Instruction *to, const State *incoming)
{
    if (to == n->end)
        return infer_reject(n, "Falling off the end of the code");
    if (!to->state.stack) {
        to->state = *incoming;
        mark_changed(n, to);
        return true;
    }
    if (incoming->flags & ~to->state.flags) {
        to->state.flags |= incoming->flags;
        mark_changed(n, to);
    }
    return merge_stack(n, to, incoming->stack) && merge_locals(n, to, incoming) &&
           merge_calls(n, to, incoming) && !n->v->stopped && verifier_spend(n->v, 1);
}

/* After a subroutine, a local is as the subroutine left it if it touched it, and otherwise as at the jsr. */
static bool return_to(Inference *n, Instruction *ret, Instruction *jsr, uint32_t subroutine,
                      const State *state)
{
    if (jsr + 1 == n->end)
        return merge_into(n, n->end, state);
    if (jsr->ret && jsr->ret != ret)
        return infer_reject(n, "Multiple returns to single jsr");
    jsr->ret = ret;
    if (!jsr->state.stack)
        return verifier_spend(n->v, 1);
    State after = *state;
    after.call_count = find_call(n, state, 0, subroutine);
    if (after.call_count == state->call_count)
        return infer_reject(n, "Illegal return from subroutine");
    if (after.local_count < jsr->state.local_count)
        after.local_count = jsr->state.local_count;
    const uint32_t *touched = state->calls + after.call_count * n->call_size + 1;
    VType *locals = infer_allocate(n, after.local_count * sizeof *locals);
    for (uint32_t i = 0; locals && i < after.local_count; i++) {
        const State *source = touched[i / 32] >> i % 32 & 1 ? state : &jsr->state;
        locals[i] = i < source->local_count ? source->locals[i] : VT_TOP;
    }
    after.locals = locals;
    return locals && merge_into(n, jsr + 1, &after);
}

/* An uninitialized object neither enters nor leaves a subroutine. */
static bool cross_subroutine(Inference *n, Flow flow, State *state)
{
    return (flow != FLOW_JSR && flow != FLOW_RET) || infer_replace(n, state, VT_NOTHING, VT_TOP, false);
}

/* Whether a call of an initializer, which leaves the state `after`, is made on `this`. */
static bool initializes_this(const Instruction *instruction, const State *after)
{
    const StackSlot *receiver = instruction->state.stack;
    while (receiver->height > after->stack->height + 1)
        receiver = receiver->below;
    return receiver->type == VT_UNINITIALIZED_THIS;
}

static bool flow_to_handlers(Inference *n, const Instruction *from, Flow flow, const State *after)
{
    Verifier *v = n->v;
    const uint8_t *at = v->code.bytes + from->offset;
    bool is_initializer =
        *at == OP_INVOKESPECIAL && pool_member(&v->pool, load_u2(at + 1)).name == v->vm->known.init;
    bool is_own = is_initializer && initializes_this(from, after);
    for (uint32_t i = v->code.handler_count; i--;) {
        Handler handler = code_handler(&v->code, i);
        if (from->offset < handler.start || from->offset >= handler.end)
            continue;
        Instruction *to = instruction_at(n, handler.target);
        State state = from->state;
        state.stack = n->caught[i];
        if (!cross_subroutine(n, flow, &state) || !merge_into(n, to, &state))
            return false;
        /* An initializer may throw before or after it has done its work. */
        state = *after;
        state.stack = n->caught[i];
        state.flags |= is_own ? MUST_THROW : 0;
        if (is_initializer && !merge_into(n, to, &state))
            return false;
    }
    return verifier_spend(v, v->code.handler_count);
}

static bool jump(Inference *n, const Instruction *from, int32_t distance, const State *state)
{
    return merge_into(n, instruction_at(n, from->offset + (uint32_t)distance), state);
}

static bool flow_to_cases(Inference *n, const Instruction *from, const State *state)
{
    Switch choice = switch_at(&n->v->code, from->offset);
    for (uint32_t i = choice.count; i--;)
        if (!jump(n, from, switch_distance(&choice, i), state))
            return false;
    return jump(n, from, choice.default_distance, state);
}

static bool flow_to_callers(Inference *n, Instruction *ret, uint32_t local, const State *state)
{
    uint32_t subroutine = state->locals[local] - VT_RETURN_ADDRESS;
    for (Instruction *jsr = instruction_at(n, subroutine)->last_call; jsr; jsr = jsr->previous_call)
        if (!return_to(n, ret, jsr, subroutine, state))
            return false;
    return true;
}

static bool visit(Inference *n, Instruction *instruction)
{
    Verifier *v = n->v;
    const uint8_t *at = v->code.bytes + instruction->offset;
    Flow flow = opcode_info[*at == OP_WIDE ? at[1] : *at].flow;
    State state = instruction->state;
    instruction->changed = false;
    v->offset = instruction->offset;
    if (!infer_effect(n, instruction, &state) || v->stopped)
        return false;
    if (state.stack->height > v->code.max_stack)
        return infer_reject(n, "Stack size too large");
    if (instruction->ret)
        mark_changed(n, instruction->ret);
    if ((v->code.handler_count && !flow_to_handlers(n, instruction, flow, &state)) ||
        !cross_subroutine(n, flow, &state))
        return false;
    if (flow <= FLOW_BRANCH && !merge_into(n, instruction + 1, &state))
        return false;
    if (flow >= FLOW_BRANCH && flow <= FLOW_JUMP)
        return jump(n, instruction, instruction_distance(at), &state);
    if (flow == FLOW_SWITCH)
        return flow_to_cases(n, instruction, &state);
    return flow != FLOW_RET || flow_to_callers(n, instruction, instruction_local(at), &state);
}

static bool set_first_state(Inference *n)
{
    Verifier *v = n->v;
    State *state = &n->instructions->state;
    const Signature *signature = verifier_signature(v, v->method->descriptor);
    VType *locals = signature ? infer_allocate(n, (signature->slots + 1U) * sizeof *locals) : NULL;
    if (!locals)
        return false;
    if (!(v->method->flags & ACC_STATIC)) {
        state->flags = v->method->name == v->vm->known.init && v->super_name ? UNCONSTRUCTED : 0;
        locals[state->local_count++] = state->flags ? VT_UNINITIALIZED_THIS : n->this_type;
    }
    for (size_t i = 0; i < signature->count; i++) {
        VType type = locals[state->local_count++] = lattice_type(n, signature->parameters[i]);
        if (type_is_wide(type))
            locals[state->local_count++] = type_end(type);
    }
    state->locals = locals;
    n->result = lattice_type(n, signature->result);
    n->call_size =
        2 + (v->code.max_locals > state->local_count ? v->code.max_locals : state->local_count) / 32;
    n->instructions->changed = true;
    return !v->stopped;
}

static bool infer_method(Inference *n, const MethodDef *method)
{
    if (!verifier_begin_method(n->v, method) || !infer_instructions(n) || !set_first_state(n))
        return false;
    for (Instruction *next = n->instructions; next < n->end; next = n->first_changed) {
        if (!verifier_spend(n->v, (size_t)(n->end - next)))
            return false;
        n->first_changed = n->end;
        for (; next < n->end; next++) {
            if (n->first_changed == next)
                n->first_changed = n->end;
            if (next->changed && !visit(n, next))
                return false;
        }
    }
    return true;
}

bool infer_types(Verifier *v)
{
    enum { KEPT_BYTES = 64 << 10 };
    Inference n = {.v = v};
    v->method = NULL;
    bool ok = lattice_open(&n);
    for (uint32_t i = 2 * v->def->method_count; ok && i--;) {
        if (n.arena.size > KEPT_BYTES)
            arena_free(&n.arena);
        const MethodDef *method = verifier_method_at(v, i);
        ok = !method || infer_method(&n, method);
    }
    arena_free(&n.arena);
    lattice_close(&n);
    return ok;
}
