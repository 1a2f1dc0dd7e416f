/* Type inference's first pass over a method: where the instructions are, and whether their operands and the
 * exception table make sense. */
#include "verify/inference.h"

enum { CLASS_CONSTANT_VERSION = 49 };

/* Whether the instruction at hand, which has no valid length, would have one if the code went on. */
static bool is_cut_short(const Verifier *v)
{
    Code endless = v->code;
    endless.length = INT32_MAX;
    unsigned opcode = v->code.bytes[v->offset];
    uint32_t header_end = opcode == OP_TABLESWITCH    ? switch_operands(v->offset) + 12
                          : opcode == OP_LOOKUPSWITCH ? switch_operands(v->offset) + 8
                                                      : v->offset + 1 + (opcode == OP_WIDE);
    /* No more than the header is read. HotSpot takes a switch of more than 65,536 cases for illegal. */
    uint32_t length = header_end <= v->code.length ? instruction_length(&endless, v->offset) : 0;
    return length && (opcode_info[opcode].flow != FLOW_SWITCH ||
                      switch_at(&v->code, v->offset).count <= UINT16_MAX + 1);
}

static bool find_instructions(Inference *n)
{
    Verifier *v = n->v;
    uint32_t count = 0, *marks = v->space->marks.items;
    for (uint32_t length; v->offset < v->code.length; v->offset += length) {
        length = instruction_length(&v->code, v->offset);
        if (!length && is_cut_short(v))
            return infer_reject(n, "Code stops in the middle of instruction  starting at offset %u",
                                v->offset);
        if (!length)
            return infer_reject(n, "Illegal instruction found at offset %u", v->offset);
        marks[v->offset] = ++count;
    }
    if (!count)
        return infer_reject(n, "Empty code");
    n->instructions = n->end = infer_allocate(n, count * sizeof(Instruction));
    for (uint32_t offset = 0; n->end && offset < v->code.length; offset++)
        if (marks[offset])
            n->end++->offset = offset;
    return n->end;
}

static bool is_target(const Inference *n, int32_t distance)
{
    return verifier_is_start(n->v, (int64_t)n->v->offset + distance);
}

static bool check_branch(Inference *n, Instruction *instruction, const uint8_t *at)
{
    int32_t distance = instruction_distance(at);
    if (!is_target(n, distance))
        return infer_reject(n, "Illegal target of jump or branch");
    if (opcode_info[*at].flow == FLOW_JSR) {
        Instruction *subroutine = instruction_at(n, instruction->offset + (uint32_t)distance);
        instruction->previous_call = subroutine->last_call;
        subroutine->last_call = instruction;
    }
    return true;
}

static bool check_cases(Inference *n)
{
    Switch choice = switch_at(&n->v->code, n->v->offset);
    if (!switch_is_well_padded(n->v))
        return infer_reject(n, "Non zero padding bytes in switch");
    if (!switch_is_sorted(&choice))
        return infer_reject(n, "Unsorted lookup switch");
    if (!is_target(n, choice.default_distance))
        return infer_reject(n, "Illegal default target in switch");
    for (uint32_t i = 0; i < choice.count; i++)
        if (!is_target(n, switch_distance(&choice, i)))
            return infer_reject(n, "Illegal branch in tableswitch");
    return true;
}

/* A bit for each tag that the instruction's pool entry may have. */
static unsigned allowed_tags(const Verifier *v, unsigned opcode)
{
    if (opcode == OP_LDC2_W)
        return 1 << TAG_LONG | 1 << TAG_DOUBLE;
    if (opcode == OP_LDC || opcode == OP_LDC_W)
        return 1 << TAG_INTEGER | 1 << TAG_FLOAT | 1 << TAG_STRING |
               (unsigned)(v->def->major >= CLASS_CONSTANT_VERSION) << TAG_CLASS;
    unsigned operands = opcode_info[opcode].operands;
    return 1U << (operands == OPERANDS_FIELD              ? TAG_FIELD
                  : operands == OPERANDS_METHOD           ? TAG_METHOD
                  : operands == OPERANDS_INTERFACE_METHOD ? TAG_INTERFACE_METHOD
                                                          : TAG_CLASS);
}

static bool check_call(Inference *n, VType owner, const uint8_t *at)
{
    Verifier *v = n->v;
    MemberRef method = pool_member(&v->pool, load_u2(at + 1));
    if (method.name == v->vm->known.init)
        return *at == OP_INVOKESPECIAL || infer_reject(n, "Must call initializers using invokespecial");
    if (method.name->text[0] == '<')
        return infer_reject(n, "Illegal call to internal method");
    if (*at == OP_INVOKESPECIAL && owner != n->this_type && owner != n->super_type &&
        !(lattice_name(n, owner) && ask(v, ASK_SUPERCLASS, lattice_name(n, owner), VT_NULL, 0)))
        return infer_reject(n, "Illegal use of nonvirtual function call");
    if (*at != OP_INVOKEINTERFACE)
        return true;
    const Signature *signature = verifier_signature(v, method.descriptor);
    if (!signature || at[3] != signature->slots + 1)
        return infer_reject(n, "Inconsistent args_size for invokeinterface");
    return !at[4] || infer_reject(n, "Fourth operand byte of invokeinterface must be zero");
}

static bool check_pool_operand(Inference *n, Instruction *instruction, const uint8_t *at)
{
    const Pool *pool = &n->v->pool;
    uint32_t index = instruction_pool_index(at);
    Tag tag = pool_tag(pool, index);
    if (*at == OP_INVOKEDYNAMIC)
        return infer_reject(n, "invokedynamic bytecode is not supported in this class file version");
    if (!index || index >= pool->count)
        return infer_reject(n, "Illegal constant pool index");
    if (!(allowed_tags(n->v, *at) >> tag & 1))
        return infer_reject(n, "Illegal type in constant pool");
    if (*at < OP_GETFIELD)
        return true;
    instruction->operand =
        lattice_named(n, pool_symbol_id(pool, tag == TAG_CLASS ? index : pool_first(pool, index)));
    unsigned dimensions = dimensions_of(instruction->operand);
    if (n->v->stopped)
        return false;
    if (tag == TAG_METHOD || tag == TAG_INTERFACE_METHOD)
        return check_call(n, instruction->operand, at);
    if (*at == OP_ANEWARRAY && dimensions == MAX_DIMENSIONS)
        return infer_reject(n, "Array with too many dimensions");
    if (*at == OP_NEW && dimensions)
        return infer_reject(n, "Illegal creation of multi-dimensional array");
    return *at != OP_MULTIANEWARRAY || (at[3] && at[3] <= dimensions) ||
           infer_reject(n, "Illegal dimension argument");
}

static bool check_operands(Inference *n, Instruction *instruction)
{
    const uint8_t *at = n->v->code.bytes + instruction->offset;
    const OpcodeInfo *info = &opcode_info[*at == OP_WIDE ? at[1] : *at];
    n->v->offset = instruction->offset;
    if (info->operands >= OPERANDS_NARROW_CONSTANT)
        return check_pool_operand(n, instruction, at);
    if (info->operands >= OPERANDS_LOCAL_0 && info->operands <= OPERANDS_INCREMENT)
        return instruction_local(at) + kind_slots((char)(info->pops[0] | info->pushes[0])) <=
                   n->v->code.max_locals ||
               infer_reject(n, "Illegal local variable number");
    if (info->operands == OPERANDS_BRANCH || info->operands == OPERANDS_FAR_BRANCH)
        return check_branch(n, instruction, at);
    if (info->flow == FLOW_SWITCH)
        return check_cases(n);
    return *at != OP_NEWARRAY || newarray_kind(at[1]) || infer_reject(n, "Bad type passed to newarray");
}

static bool reject_table(Inference *n, const char *part)
{
    infer_reject(n, "Illegal exception table %s", part);
    if (verifier_reports(n->v))
        n->v->thread->error->kind = ERROR_CLASS_FORMAT;
    return false;
}

static bool check_exception_table(Inference *n)
{
    Verifier *v = n->v;
    if (v->code.handler_count && !v->code.max_stack)
        return infer_reject(n, "Stack size too large");
    n->caught = infer_allocate(n, (v->code.handler_count + 1) * sizeof(const StackSlot *));
    for (uint32_t i = v->code.handler_count; n->caught && i--;) {
        Handler handler = code_handler(&v->code, i);
        v->offset = handler.target;
        if (handler.start >= handler.end || !verifier_is_start(v, handler.start) ||
            !verifier_is_end(v, handler.end))
            return reject_table(n, "range");
        if (!handler.target || !verifier_is_start(v, handler.target))
            return reject_table(n, "handler");
        VType type = handler.catch_type ? lattice_named(n, pool_symbol_id(&v->pool, handler.catch_type))
                                        : n->throwable;
        if (!lattice_is_assignable(n, type, n->throwable))
            return infer_mismatch(n, type, n->throwable, "catch_type not a subclass of Throwable");
        n->caught[i] = n->instructions->state.stack;
        if (!infer_push(n, &n->caught[i], type))
            return false;
    }
    return n->caught;
}

bool infer_instructions(Inference *n)
{
    static const StackSlot empty_stack = {VT_NOTHING, 0, &empty_stack};
    if (!find_instructions(n))
        return false;
    n->instructions->state.stack = &empty_stack;
    for (Instruction *instruction = n->instructions; instruction < n->end; instruction++)
        if (!check_operands(n, instruction))
            return false;
    return check_exception_table(n);
}
