/* Each JVM instruction in the register form. */
#include "runtime/translate/translator.h"

static Instruction *produce(Translator *t, Operation operation, uint32_t b, uint32_t c, char kind, int64_t x)
{
    size_t producer = t->out.code.count;
    Instruction *instruction = emit_operation(&t->out, operation, writes_of(kind), next_home(t), b, c);
    instruction->x.value.j = x;
    push_result(t, producer, kind);
    return instruction;
}

static void produce_linked(Translator *t, Opcode opcode, uint32_t index, uint32_t b, uint32_t c, char kind)
{
    size_t producer = t->out.code.count;
    emit_linked(&t->out, opcode, index, writes_of(kind), next_home(t), b, c);
    push_result(t, producer, kind);
}

static bool commutes(Operation operation)
{
    return operation == DO_IADD || operation == DO_IMUL || operation == DO_LADD || operation == DO_LMUL ||
           operation == DO_AND || operation == DO_OR || operation == DO_XOR;
}

static void compute(Translator *t, Operation operation, const OpcodeInfo *info)
{
    char kind = info->pushes[0];
    if (!info->pops[1]) {
        produce(t, operation, pop_register(t, info->pops[0]), 0, kind, 0);
        return;
    }
    Operand right = pop_operand(t, info->pops[1]), left = pop_operand(t, info->pops[0]);
    if (left.kind == CONSTANT && commutes(operation)) {
        Operand other = left;
        left = right;
        right = other;
    }
    uint32_t b = operand_register(t, left);
    if (right.kind == CONSTANT && takes_constant(operation, right.value))
        produce(t, operation + 1, b, 0, kind, right.value);
    else
        produce(t, operation, b, operand_register(t, right), kind, 0);
}

/* `condition` counts from DO_IF_EQ. The branch is the instruction at `offset`. */
static void branch(Translator *t, unsigned condition, Operand left, Operand right, uint32_t offset)
{
    bool constant = right.kind != IN_REGISTER && right.value == (int32_t)right.value;
    uint32_t a = operand_register(t, left);
    int32_t other = constant ? (int32_t)right.value : (int32_t)operand_register(t, right);
    settle_from(t, 0);
    uint32_t label = reach(t, offset + instruction_distance(t->code.bytes + offset), t->depth, t->subroutine);
    emit_branch(&t->out, (constant ? DO_IF_EQ_K : DO_IF_EQ) + condition, a, other, label);
}

static void compare(Translator *t, unsigned condition, char kind, uint32_t offset)
{
    Operand right = pop_operand(t, kind);
    branch(t, condition, pop_operand(t, kind), right, offset);
}

/* A comparison of longs and the branch on its result are one operation. */
static bool fuse_comparison(Translator *t)
{
    uint32_t offset = t->next;
    Opcode opcode = (Opcode)t->code.bytes[offset];
    if (opcode < OP_IFEQ || opcode > OP_IFLE || t->marks[offset].is_target)
        return false;
    t->next += opcode_info[opcode].length;
    compare(t, opcode - OP_IFEQ, 'J', offset);
    return true;
}

static void choose(Translator *t)
{
    Switch choice = switch_at(&t->code, t->offset);
    uint32_t key = pop_register(t, 'I');
    settle_from(t, 0);
    bool loops = t->out.labels[t->offset + choice.default_distance];
    for (uint32_t i = 0; i < choice.count; i++)
        loops |= t->out.labels[t->offset + switch_distance(&choice, i)];
    if (loops)
        emit_operation(&t->out, DO_POLL, WRITES_NOTHING, 0, 0, 0);
    Cases *cases = emit_switch(&t->out, choice.is_table, key, choice.count);
    if (!cases)
        return;
    cases->otherwise = reach(t, t->offset + choice.default_distance, t->depth, t->subroutine);
    for (uint32_t i = 0; i < choice.count; i++)
        cases->items[i] =
            (struct Case){switch_key(&choice, i),
                          reach(t, t->offset + switch_distance(&choice, i), t->depth, t->subroutine)};
}

/* ireturn narrows to the method's own type (JVMS 6.5). The JDK's code, from javac, never needs that. */
static void narrow_result(Translator *t)
{
    const Method *method = t->out.method;
    const Symbol *descriptor = method->def->descriptor;
    char kind = descriptor->text[descriptor->length - 1];
    if (kind == 'I' || (method->owner->loader->role == ROLE_BOOT && method->owner->package->module))
        return;
    Operand value = pop_operand(t, 'I');
    if (value.kind == CONSTANT && (value.value == 0 || value.value == 1))
        push_operand(t, CONSTANT, value.value, 'I');
    else
        produce(t,
                kind == 'Z'   ? DO_AND_K
                : kind == 'B' ? DO_I2B
                : kind == 'C' ? DO_I2C
                              : DO_I2S,
                operand_register(t, value), 0, 'I', 1);
}

static void leave(Translator *t, char kind)
{
    if (kind == 'I')
        narrow_result(t);
    if (t->out.method->def->flags & ACC_SYNCHRONIZED)
        emit_operation(&t->out, DO_UNLOCK, WRITES_NOTHING, t->lock, 0, 0);
    Operand value = kind ? pop_operand(t, kind) : (Operand){.kind = CONSTANT};
    if (value.kind == IN_REGISTER)
        emit_end(&t->out, DO_RETURN, (uint32_t)value.value);
    else
        emit_end(&t->out, DO_RETURN_K, 0)->x.value.j = value.value;
}

static void load_constant(Translator *t, uint32_t index)
{
    Tag tag = pool_tag(t->pool, index);
    if (tag == TAG_INTEGER || tag == TAG_FLOAT)
        push_operand(t, CONSTANT, (int32_t)pool_bits32(t->pool, index), 'I');
    else if (tag == TAG_LONG || tag == TAG_DOUBLE)
        push_operand(t, CONSTANT, (int64_t)pool_bits64(t->pool, index), 'J');
    else
        produce_linked(t, OP_LDC, index, 0, 0,
                       (char)(tag == TAG_DYNAMIC ? pool_member(t->pool, index).descriptor->text[0] : 'A'));
}

static void use_field(Translator *t, Opcode opcode, uint32_t index)
{
    char kind = pool_member(t->pool, index).descriptor->text[0];
    bool stores = opcode == OP_PUTFIELD || opcode == OP_PUTSTATIC;
    uint32_t value = stores ? pop_register(t, kind) : 0;
    uint32_t object = opcode == OP_GETFIELD || opcode == OP_PUTFIELD ? pop_register(t, 'A') : 0;
    if (stores)
        emit_linked(&t->out, opcode, index, WRITES_NOTHING, value, object, 0);
    else
        produce_linked(t, opcode, index, object, 0, kind);
}

static void invoke(Translator *t, Opcode opcode, uint32_t index)
{
    MemberRef ref = pool_member(t->pool, index);
    const Signature *signature = signature_of(t->pool->symbols, ref.descriptor);
    if (!signature) {
        t->out.failed = true;
        return;
    }
    if (is_object_constructor(t->out.thread->vm, t->pool, ref)) {
        pop_operand(t, 'A');
        return;
    }
    uint32_t slots = signature->slots + (opcode != OP_INVOKESTATIC && opcode != OP_INVOKEDYNAMIC);
    uint32_t first = t->depth - slots;
    uint16_t named[NAMED_ARGUMENTS] = {};
    if (slots > NAMED_ARGUMENTS)
        settle_from(t, first + NAMED_ARGUMENTS);
    for (uint32_t i = slots; i-- > 0;) {
        Operand argument = pop_operand(t, 'I');
        if (i < NAMED_ARGUMENTS)
            named[i] = (uint16_t)operand_register(t, argument);
    }
    size_t producer = t->out.code.count;
    char kind = signature->result.kind;
    emit_call(&t->out, opcode, index, writes_of(kind), next_home(t), named, next_home(t) + NAMED_ARGUMENTS);
    if (kind != 'V')
        push_result(t, producer, kind);
}

static void use_element(Translator *t, unsigned place, bool stores)
{
    /* In the order of the opcodes. A byte array may be a boolean one, which STORE_BOOLEAN looks at. */
    char kind = "IJFDLZCS"[place];
    uint32_t value = stores ? pop_register(t, kind) : 0;
    uint32_t index = pop_register(t, 'I'), array = pop_register(t, 'A');
    if (stores)
        emit_operation(&t->out, DO_STORE_BOOLEAN + width_of(kind), WRITES_NOTHING, value, array, index);
    else
        produce(t, DO_LOAD_BOOLEAN + width_of(kind), array, index, kind, 0);
}

static void use_class(Translator *t, Opcode opcode, const uint8_t *at)
{
    uint32_t index = opcode == OP_NEWARRAY ? at[1] : load_u2(at + 1);
    if (opcode == OP_NEW) {
        produce_linked(t, opcode, index, 0, 0, 'A');
    } else if (opcode == OP_MULTIANEWARRAY) {
        settle_from(t, t->depth - at[3]);
        for (unsigned i = 0; i < at[3]; i++)
            pop_operand(t, 'I');
        produce_linked(t, opcode, index, next_home(t), at[3], 'A');
    } else if (opcode == OP_CHECKCAST) {
        uint32_t object = pop_register(t, 'A');
        emit_linked(&t->out, opcode, index, WRITES_NOTHING, 0, object, 0);
        push_operand(t, IN_REGISTER, object, 'A');
    } else {
        produce_linked(t, opcode, index, pop_register(t, 'A'), 0, opcode == OP_INSTANCEOF ? 'I' : 'A');
    }
}

static void use_local(Translator *t, const OpcodeInfo *info, const uint8_t *at)
{
    uint32_t local = instruction_local(at);
    char kind = (char)(info->pops[0] ? info->pops[0] : info->pushes[0]);
    if (!kind) {
        settle_readers(t, local);
        emit_operation(&t->out, DO_IADD_K, WRITES_PRIMITIVE, local, local, 0)->x.value =
            int_value(*at == OP_WIDE ? (int16_t)load_u2(at + 4) : (int8_t)at[2]);
        return;
    }
    local += kind == 'A' ? t->references : 0;
    if (info->pops[0])
        store_local(t, local, kind);
    else
        push_operand(t, IN_REGISTER, local, kind);
}

static Value small_constant(Opcode opcode, const uint8_t *at)
{
    return opcode <= OP_ICONST_5   ? int_value((int32_t)opcode - OP_ICONST_0)
           : opcode <= OP_LCONST_1 ? long_value(opcode - OP_LCONST_0)
           : opcode <= OP_FCONST_2 ? float_value((float)(opcode - OP_FCONST_0))
           : opcode <= OP_DCONST_1
               ? double_value(opcode - OP_DCONST_0)
               : int_value(opcode == OP_BIPUSH ? (int8_t)at[1] : (int16_t)load_u2(at + 1));
}

static void translate_branch(Translator *t, Opcode opcode)
{
    if (opcode >= OP_IF_ICMPEQ && opcode <= OP_IF_ACMPNE)
        compare(t, opcode - (opcode < OP_IF_ACMPEQ ? OP_IF_ICMPEQ : OP_IF_ACMPEQ), 'I', t->offset);
    else
        branch(t, opcode - (opcode < OP_IFNULL ? OP_IFEQ : OP_IFNULL), pop_operand(t, 'I'),
               (Operand){.kind = CONSTANT}, t->offset);
}

static void translate_straight(Translator *t, Opcode opcode, const uint8_t *at)
{
    const OpcodeInfo *info = &opcode_info[opcode];
    if (info->operands >= OPERANDS_LOCAL_0 && info->operands <= OPERANDS_INCREMENT)
        use_local(t, info, at);
    else if (info->operands == OPERANDS_FIELD)
        use_field(t, opcode, load_u2(at + 1));
    else if (info->operands >= OPERANDS_METHOD)
        invoke(t, opcode, load_u2(at + 1));
    else if (opcode == OP_ACONST_NULL)
        push_operand(t, NULL_CONSTANT, 0, 'A');
    else if (opcode >= OP_ICONST_M1 && opcode <= OP_SIPUSH)
        push_operand(t, CONSTANT, small_constant(opcode, at).j, info->pushes[0]);
    else if (opcode >= OP_LDC && opcode <= OP_LDC2_W)
        load_constant(t, instruction_pool_index(at));
    else if (opcode >= OP_IALOAD && opcode <= OP_SALOAD)
        use_element(t, opcode - OP_IALOAD, false);
    else if (opcode >= OP_IASTORE && opcode <= OP_SASTORE)
        use_element(t, opcode - OP_IASTORE, true);
    else if (opcode >= OP_POP && opcode <= OP_SWAP)
        shuffle(t, opcode);
    else if (opcode == OP_I2L)
        push_operand(t, UPPER_HALF, 0, 'I');
    else if (opcode == OP_MONITORENTER || opcode == OP_MONITOREXIT)
        emit_operation(&t->out, opcode == OP_MONITORENTER ? DO_LOCK : DO_UNLOCK, WRITES_NOTHING,
                       pop_register(t, 'A'), 0, 0);
    else if (info->operands != OPERANDS_NONE)
        use_class(t, opcode, at);
    else if (opcode != OP_NOP && !(opcode == OP_LCMP && fuse_comparison(t)))
        compute(t, computation_of(opcode), info);
}

bool translate_instruction(Translator *t)
{
    const uint8_t *at = t->code.bytes + t->offset;
    Opcode opcode = (Opcode)at[*at == OP_WIDE];
    switch ((Flow)opcode_info[opcode].flow) {
    case FLOW_NEXT:
        translate_straight(t, opcode, at);
        return true;
    case FLOW_BRANCH:
        translate_branch(t, opcode);
        return true;
    case FLOW_JUMP:
        settle_from(t, 0);
        emit_jump(&t->out, reach(t, t->offset + instruction_distance(at), t->depth, t->subroutine));
        break;
    case FLOW_JSR:
        translate_jsr(t, t->offset + instruction_distance(at));
        break;
    case FLOW_RET:
        translate_ret(t, instruction_local(at));
        break;
    case FLOW_SWITCH:
        choose(t);
        break;
    case FLOW_RETURN:
        leave(t, opcode_info[opcode].pops[0]);
        break;
    case FLOW_THROW:
        emit_end(&t->out, DO_THROW, pop_register(t, 'A'));
        break;
    }
    return false;
}
