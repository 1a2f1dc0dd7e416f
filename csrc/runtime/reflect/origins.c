#include "runtime/reflect/origins.h"

#include "model/descriptor.h"

enum { MAX_TOTAL_SLOTS = 1000000, MAX_PASSES = 64, TRACKED_LOCALS = 64, MAX_PUSHED = 6 };

typedef struct Pass {
    Origins *origins;
    OriginState *state; /* being stepped */
    size_t total_slots;
    bool added, failed;
} Pass;

const Signature *instruction_member(const Pool *pool, const uint8_t *at, MemberRef *member)
{
    uint32_t index = instruction_pool_index(at);
    Tag tag = pool_tag(pool, index);
    if (*at == OP_INVOKEDYNAMIC ? tag != TAG_INVOKE_DYNAMIC : tag < TAG_FIELD || tag > TAG_INTERFACE_METHOD)
        return NULL;
    *member = pool_member(pool, index);
    return signature_of(pool->symbols, member->descriptor);
}

static size_t state_size(uint32_t depth)
{
    return sizeof(OriginState) + depth * sizeof(uint16_t);
}

static void flow_to(Pass *pass, int64_t target)
{
    if (target < 0 || target >= pass->origins->code.length)
        return;
    OriginState *state = pass->state, *known = pass->origins->states[target];
    if (known) {
        known->written |= state->written;
        for (uint32_t i = 0; i < known->depth; i++)
            if (i >= state->depth || known->origins[i] != state->origins[i])
                known->origins[i] = NO_ORIGIN;
        return;
    }
    pass->total_slots += state->depth;
    known = pass->total_slots <= MAX_TOTAL_SLOTS ? malloc(state_size(state->depth)) : NULL;
    if (known)
        pass->origins->states[target] = memcpy(known, state, state_size(state->depth));
    pass->failed |= !known;
    pass->added = true;
}

static uint32_t slots_of(const char *kinds)
{
    uint32_t slots = 0;
    for (; *kinds; kinds++)
        slots += kind_slots(*kinds);
    return slots;
}

/* How many slots the instruction pops and pushes. */
static bool stack_effect(const Pool *pool, const uint8_t *at, uint32_t *pops, uint32_t *pushes)
{
    Opcode opcode = *at == OP_WIDE ? at[1] : *at;
    *pops = slots_of(opcode_info[opcode].pops);
    *pushes = slots_of(opcode_info[opcode].pushes);
    if (opcode == OP_LDC2_W)
        *pushes = 2;
    else if (opcode == OP_MULTIANEWARRAY)
        *pops = at[3];
    else if (opcode == OP_CHECKCAST)
        *pops = *pushes = 0;
    if (opcode < OP_GETSTATIC || opcode > OP_INVOKEDYNAMIC)
        return true;
    MemberRef member;
    const Signature *type = instruction_member(pool, at, &member);
    if (!type)
        return false;
    bool stores = opcode == OP_PUTSTATIC || opcode == OP_PUTFIELD;
    bool has_receiver = opcode >= OP_GETFIELD && opcode != OP_INVOKESTATIC && opcode != OP_INVOKEDYNAMIC;
    *pops = has_receiver + (stores ? kind_slots(type->result.kind) : type->slots);
    *pushes = stores ? 0 : kind_slots(type->result.kind);
    return true;
}

/* Applies an instruction to the pass's state. False for one that cannot run. */
static bool execute(Pass *pass, uint32_t offset)
{
    const Code *code = &pass->origins->code;
    const uint8_t *at = code->bytes + offset;
    OriginState *state = pass->state;
    uint32_t pops, pushes;
    if (!stack_effect(pass->origins->pool, at, &pops, &pushes) || pops > state->depth ||
        state->depth - pops + pushes > code->max_stack)
        return false;
    Opcode opcode = *at == OP_WIDE ? at[1] : *at;
    if (opcode >= OP_ISTORE && opcode <= OP_ASTORE_3 && instruction_local(at) < TRACKED_LOCALS)
        state->written |= (uint64_t)(pops == 2 ? 3 : 1) << instruction_local(at);
    uint16_t pushed[MAX_PUSHED];
    bool shuffles = opcode >= OP_DUP && opcode <= OP_SWAP;
    for (uint32_t i = 0; i < pushes; i++)
        pushed[i] = shuffles ? state->origins[state->depth - (uint32_t)(opcode_info[opcode].pushes[i] - '0')]
                             : (uint16_t)offset;
    memcpy(state->origins + state->depth - pops, pushed, pushes * sizeof *pushed);
    state->depth += pushes - pops;
    return true;
}

static void step(Pass *pass, uint32_t offset, uint32_t length)
{
    const Code *code = &pass->origins->code;
    const OriginState *before = pass->origins->states[offset];
    const uint8_t *at = code->bytes + offset;
    memcpy(pass->state, before, state_size(before->depth));
    if (!execute(pass, offset))
        return;
    Flow flow = opcode_info[*at == OP_WIDE ? at[1] : *at].flow;
    if (flow == FLOW_NEXT || flow == FLOW_BRANCH)
        flow_to(pass, offset + length);
    if (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_JSR)
        flow_to(pass, (int64_t)offset + instruction_distance(at));
    if (flow == FLOW_SWITCH) {
        Switch choice = switch_at(code, offset);
        flow_to(pass, (int64_t)offset + choice.default_distance);
        for (uint32_t i = 0; i < choice.count; i++)
            flow_to(pass, (int64_t)offset + switch_distance(&choice, i));
    }
}

/* Goes through the code once. True if it passed an instruction that nothing had reached yet. */
static bool sweep(Pass *pass)
{
    const Code *code = &pass->origins->code;
    bool skipped = false;
    pass->added = false;
    for (uint32_t offset = 0, length; offset < code->length; offset += length) {
        length = instruction_length(code, offset);
        if (!length)
            return false;
        if (pass->origins->states[offset])
            step(pass, offset, length);
        else
            skipped = true;
    }
    return skipped;
}

bool origins_find(Origins *origins, const Method *method)
{
    const ClassDef *def = method->owner->def;
    Code code = code_of(def, method->def);
    *origins = (Origins){def->pool, code, (OriginState **)calloc(code.length, sizeof(OriginState *))};
    Pass pass = {.origins = origins, .state = calloc(1, state_size(code.max_stack + 1))};
    pass.failed = !origins->states || !pass.state;
    if (!pass.failed) {
        flow_to(&pass, 0);
        pass.state->depth = 1;
        for (uint32_t i = 0; i < code.handler_count; i++) {
            pass.state->origins[0] = code_handler(&code, i).target;
            flow_to(&pass, pass.state->origins[0]);
        }
    }
    for (int i = 0; i < MAX_PASSES && !pass.failed && sweep(&pass) && pass.added; i++)
        continue;
    free(pass.state);
    return !pass.failed;
}

void origins_free(Origins *origins)
{
    for (uint32_t i = 0; origins->states && i < origins->code.length; i++)
        free(origins->states[i]);
    free((void *)origins->states);
}
