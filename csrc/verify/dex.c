/* The walk over a DEX method: its static checks, then passes over the code until no type changes. */
#include "loader/describe.h"
#include "loader/thread.h"
#include "verify/dex_inference.h"
#include "verify/verify.h"

bool dex_refuse(DexInference *d, const char *format, ...)
{
    const Class *cls = d->method->owner;
    const MethodDef *def = d->method->def;
    Buffer message = {};
    buffer_format(&message, "Verifier rejected class ~%s: ", cls->name->text);
    describe_method(&message, cls->name, def->name, def->descriptor);
    buffer_format(&message, " failed to verify: [0x%x] ", d->offset);
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    fail_with(d->thread, ERROR_VERIFY, &message);
    error_detail(d->thread->error, DETAIL_METHOD, "%s%s", def->name->text, def->descriptor->text);
    error_offset(d->thread->error, d->offset);
    d->judged = d->thread->error->kind == ERROR_VERIFY;
    return false;
}

static bool decode(DexInference *d)
{
    return dex_decode(d->code.bytes, d->units, d->offset, &d->instruction) ||
           dex_refuse(d, "invalid or incomplete instruction");
}

static bool check_operands(DexInference *d)
{
    static const uint8_t tags[] = {[INDEX_STRING] = TAG_STRING,
                                   [INDEX_TYPE] = TAG_CLASS,
                                   [INDEX_FIELD] = TAG_FIELD,
                                   [INDEX_METHOD] = TAG_METHOD,
                                   [INDEX_CALL_SITE] = TAG_INVOKE_DYNAMIC,
                                   [INDEX_METHOD_HANDLE] = TAG_METHOD_HANDLE,
                                   [INDEX_PROTO] = TAG_METHOD_TYPE};
    const DexInstruction *instruction = &d->instruction;
    for (uint32_t i = 0; i < instruction->register_count; i++)
        if (dex_register(instruction, i) >= d->register_count)
            return dex_refuse(d, "register index out of range (%u >= %u)", dex_register(instruction, i),
                              d->register_count);
    Tag tag = pool_tag(d->pool, instruction->index);
    return !instruction->info->index ||
           (tag == TAG_INTERFACE_METHOD ? TAG_METHOD : tag) == tags[instruction->info->index] ||
           dex_refuse(d, "bad index in %s", instruction->info->mnemonic);
}

typedef bool TargetVisitor(DexInference *d, int64_t target);

static bool visit_targets(DexInference *d, TargetVisitor *visit)
{
    const DexInstruction *instruction = &d->instruction;
    if (instruction->family == FAMILY_IF || instruction->family == FAMILY_GOTO)
        return visit(d, d->offset + instruction->literal);
    Payload payload;
    if (instruction->info->layout != LAYOUT_31T)
        return true;
    if (!dex_payload(d->code.bytes, d->units, d->offset, instruction, &payload))
        return dex_refuse(d, "%s has no valid data table", instruction->info->mnemonic);
    d->work_left -= payload.kind == PAYLOAD_ARRAY ? 0 : payload.count;
    for (uint32_t i = 0; payload.kind != PAYLOAD_ARRAY && i < payload.count; i++) {
        if (i && payload_key(&payload, i - 1) >= payload_key(&payload, i))
            return dex_refuse(d, "a switch's keys are not in order");
        if (!visit(d, (int64_t)d->offset + payload_distance(&payload, i)))
            return false;
    }
    return true;
}

static bool has_work_left(DexInference *d)
{
    int64_t done = d->paced - d->work_left;
    d->paced = d->work_left;
    if (d->work_left >= 0 && d->arena.size <= MAX_VERIFY_BYTES)
        return thread_pace(d->thread, (uint64_t)done);
    Buffer message = {};
    describe_verify_limit(&message, d->method->owner->def);
    fail_with(d->thread, ERROR_LIMIT, &message);
    error_detail(d->thread->error, DETAIL_METHOD, "%s%s", d->method->def->name->text,
                 d->method->def->descriptor->text);
    d->judged = d->thread->error->kind == ERROR_LIMIT;
    return false;
}

static bool mark_target(DexInference *d, int64_t target)
{
    if (target < 0 || target >= d->units || !(d->facts->units[target] & UNIT_START))
        return dex_refuse(d, "invalid branch target %lld", (long long)target);
    d->facts->units[target] |= UNIT_TARGET;
    return true;
}

static bool check_structure(DexInference *d)
{
    for (d->offset = 0; d->offset < d->units; d->offset += d->instruction.length) {
        if (!decode(d) || !check_operands(d))
            return false;
        d->facts->units[d->offset] = UNIT_START;
        d->tests_types |= d->instruction.family == FAMILY_INSTANCE_OF;
    }
    for (d->offset = 0; d->offset < d->units; d->offset += d->instruction.length)
        if (!decode(d) || !visit_targets(d, mark_target) || !has_work_left(d))
            return false;
    d->offset = 0;
    for (uint32_t i = 0; i < d->code.handler_count; i++) {
        Handler handler = code_handler(&d->code, i);
        if (!mark_target(d, handler.target))
            return false;
        if (handler.catch_type && pool_tag(d->pool, handler.catch_type) != TAG_CLASS)
            return dex_refuse(d, "bad catch type");
    }
    return mark_target(d, 0);
}

static bool merge_into(DexInference *d, int64_t target)
{
    size_t count = d->register_count + EXTRA_REGISTERS;
    Content *state = d->states[target];
    bool changed = !state;
    d->work_left -= (int64_t)count * (state ? 1 : 4);
    if (!has_work_left(d))
        return false;
    if (!state && !(d->states[target] = arena_copy(&d->arena, d->registers, count * sizeof *state)))
        return fail_no_memory(&d->thread->error);
    for (size_t i = 0; state && i < count; i++) {
        Content before = state[i];
        if (before != d->registers[i] && !join_contents(d, &state[i], d->registers[i]))
            return false;
        changed |= state[i] != before;
    }
    d->again |= changed && target <= d->offset;
    return true;
}

static bool merge_into_handlers(DexInference *d)
{
    Content *extras = d->registers + d->register_count;
    d->work_left -= d->code.handler_count;
    for (uint32_t i = 0; i < d->code.handler_count; i++) {
        Handler handler = code_handler(&d->code, i);
        if (d->offset < handler.start || d->offset >= handler.end)
            continue;
        extras[EXTRA_RESULT] = SORT_NOTHING;
        extras[EXTRA_EXCEPTION] = content_named(handler.catch_type ? pool_symbol(d->pool, handler.catch_type)
                                                                   : d->thread->vm->known.throwable);
        if (!merge_into(d, handler.target))
            return false;
    }
    return has_work_left(d);
}

/* Sets `goes_on` to whether the next instruction follows. */
static bool step(DexInference *d, bool *goes_on)
{
    Content *extras = d->registers + d->register_count;
    d->facts->units[d->offset] |= UNIT_REACHED;
    d->result = SORT_NOTHING;
    d->work_left -= 4 + d->instruction.register_count;
    if (!has_work_left(d) || (d->instruction.info->throws && !merge_into_handlers(d)) ||
        !apply_instruction(d))
        return false;
    extras[EXTRA_RESULT] = extras[EXTRA_EXCEPTION] = SORT_NOTHING;
    if (!visit_targets(d, merge_into))
        return false;
    Flow flow = dex_flow(&d->instruction);
    uint32_t next = d->offset + d->instruction.length;
    *goes_on = flow == FLOW_NEXT || flow == FLOW_BRANCH || flow == FLOW_SWITCH;
    if (*goes_on && next >= d->units)
        return dex_refuse(d, "Can flow through to end of code area");
    if (*goes_on && (d->facts->units[next] & UNIT_TARGET))
        return merge_into(d, next);
    extras[EXTRA_RESULT] = d->result;
    return true;
}

static bool pass(DexInference *d)
{
    bool goes_on = false;
    d->again = false;
    d->facts->checks.count = 0;
    d->work_left -= d->units;
    for (d->offset = 0; d->offset < d->units; d->offset += d->instruction.length) {
        if (d->states[d->offset])
            memcpy(d->registers, d->states[d->offset],
                   (d->register_count + EXTRA_REGISTERS) * sizeof(Content));
        if (!decode(d) || ((goes_on || d->states[d->offset]) && !step(d, &goes_on)))
            return false;
    }
    return has_work_left(d);
}

static bool enter(DexInference *d)
{
    const MethodDef *def = d->method->def;
    const Class *cls = d->method->owner;
    const Signature *signature = signature_of(d->pool->symbols, def->descriptor);
    if (!signature)
        return fail_no_memory(&d->thread->error);
    uint32_t receiver = !(def->flags & ACC_STATIC), slots = receiver + signature->slots;
    if (slots != d->code.max_stack || slots > d->register_count)
        return dex_refuse(d, "expected %u argument registers, found %u", slots, d->code.max_stack);
    bool constructs = receiver && def->name == d->thread->vm->known.init;
    uint32_t reg = d->register_count - slots;
    if (receiver)
        d->registers[reg++] = constructs ? SORT_UNINITIALIZED_THIS : content_named(cls->def->name);
    for (unsigned i = 0; i < signature->count; reg += kind_slots(signature->parameters[i++].kind))
        write_register(d, reg, content_of_type(d, signature->parameters[i]));
    d->registers[d->register_count + EXTRA_UNCONSTRUCTED] = constructs ? SORT_NOTHING : SORT_ZERO;
    return merge_into(d, 0);
}

/* `d` has its thread and its work left, which goes from method to method. */
static bool infer_method(DexInference *d, const Method *method, DexFacts *facts)
{
    const ClassDef *def = method->owner->def;
    *d = (DexInference){d->thread,
                        method,
                        def->pool,
                        code_of(def, method->def),
                        .facts = facts,
                        .work_left = d->work_left,
                        .paced = d->work_left};
    d->units = d->code.length / 2;
    d->register_count = d->code.max_locals;
    facts->units = calloc(d->units + 1, 1);
    d->states = (Content **)arena_alloc(&d->arena, (d->units + 1) * sizeof *d->states);
    d->registers = arena_alloc(&d->arena, (d->register_count + EXTRA_REGISTERS) * sizeof *d->registers);
    bool ok = facts->units && d->states && d->registers ? check_structure(d) && enter(d)
                                                        : fail_no_memory(&d->thread->error);
    while (ok && d->states && d->again)
        ok = pass(d);
    arena_free(&d->arena);
    return ok;
}

bool verify_dex_method(Thread *thread, const Method *method, DexFacts *facts)
{
    DexInference d = {thread, .work_left = verify_allowance(method->owner->def)};
    return infer_method(&d, method, facts);
}

bool verify_dex_class(Thread *thread, Class *cls, bool *judged)
{
    DexInference d = {thread, .work_left = verify_allowance(cls->def)};
    bool ok = true;
    for (uint32_t i = 0; ok && i < cls->def->method_count; i++) {
        DexFacts facts = {};
        ok = !cls->def->methods[i].code || infer_method(&d, &cls->methods[i], &facts);
        dex_facts_free(&facts);
    }
    *judged = d.judged;
    return ok;
}

void dex_facts_free(DexFacts *facts)
{
    free(facts->units);
    free(facts->checks.items);
}
