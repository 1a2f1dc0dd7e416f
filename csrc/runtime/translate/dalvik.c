/* The front end for DEX code. Its registers are ours, rotated so that the arguments come first. A label is an
 * offset in units. */
#include "model/descriptor.h"
#include "runtime/translate/builder.h"
#include "verify/dex.h"

/* Two registers for temporaries, then room to gather a call's arguments. */
enum { TEMPORARIES = 2 };

typedef struct Dalvik {
    Builder out;
    const Pool *pool;
    Code code;
    uint32_t units, offset, next;
    uint32_t temporary;
    DexInstruction instruction;
    DexFacts facts;
} Dalvik;

static uint32_t rotated(const Dalvik *t, uint32_t reg)
{
    return (reg + t->code.max_stack) % t->code.max_locals;
}

static uint32_t operand(const Dalvik *t, uint32_t place)
{
    return rotated(t, dex_register(&t->instruction, place));
}

/* Where the result of the current instruction goes. A move-result can only follow it, and is consumed. */
static uint32_t result_register(Dalvik *t)
{
    DexInstruction next;
    if (!dex_decode(t->code.bytes, t->units, t->next, &next) || next.family != FAMILY_MOVE_RESULT)
        return t->temporary;
    t->next += next.length;
    return rotated(t, next.registers[0]);
}

static void compute(Dalvik *t)
{
    const DexInstruction *instruction = &t->instruction;
    Opcode like = (Opcode)instruction->info->like;
    Operation operation = computation_of(like);
    Writes writes = writes_of(opcode_info[like].pushes[0]);
    uint32_t a = operand(t, 0), last = operand(t, instruction->register_count - 1);
    int64_t literal = instruction->family == FAMILY_NOT ? -1 : instruction->literal;
    if (like == OP_I2L) {
        emit_move(&t->out, a, last, writes);
    } else if (instruction->family == FAMILY_COMPUTE || instruction->family == FAMILY_LENGTH) {
        emit_operation(&t->out, operation, writes, a,
                       opcode_info[like].pops[1] ? operand(t, instruction->register_count - 2) : last, last);
    } else if (like != OP_ISUB && takes_constant(operation, literal)) {
        emit_operation(&t->out, operation + 1, writes, a, last, 0)->x.value.j = literal;
    } else {
        emit_constant(&t->out, t->temporary, literal, WRITES_PRIMITIVE);
        emit_operation(&t->out, operation, writes, a, like == OP_ISUB ? t->temporary : last,
                       like == OP_ISUB ? last : t->temporary);
    }
}

static void invoke(Dalvik *t)
{
    const DexInstruction *call = &t->instruction;
    uint16_t named[NAMED_ARGUMENTS] = {};
    uint32_t count = call->register_count, rest = count > NAMED_ARGUMENTS ? operand(t, NAMED_ARGUMENTS) : 0;
    for (uint32_t i = 0; i < count && i < NAMED_ARGUMENTS; i++)
        named[i] = (uint16_t)operand(t, i);
    /* The rotation can split a range. */
    if (count > NAMED_ARGUMENTS && operand(t, count - 1) < rest) {
        rest = t->temporary + TEMPORARIES;
        for (uint32_t i = NAMED_ARGUMENTS; i < count; i++)
            emit_move(&t->out, rest + i - NAMED_ARGUMENTS, operand(t, i), WRITES_COPY);
        t->out.here.top = UINT16_MAX;
    }
    MemberRef ref = pool_member(t->pool, call->index);
    if (is_object_constructor(t->out.thread->vm, t->pool, ref))
        return;
    Text descriptor = symbol_text(ref.descriptor);
    char kind = descriptor.data[text_before_last(descriptor, ')').length + 1];
    emit_call(&t->out, call->info->like, call->index, writes_of(kind), result_register(t), named, rest);
}

static void fill_new_array(Dalvik *t)
{
    const DexInstruction *instruction = &t->instruction;
    uint32_t array = t->temporary, index = t->temporary + 1;
    Width width = width_of(pool_symbol(t->pool, instruction->index)->text[1]);
    t->out.here.top = (uint16_t)(t->temporary + TEMPORARIES);
    emit_constant(&t->out, array, instruction->register_count, WRITES_PRIMITIVE);
    emit_constant(&t->out, index, 0, WRITES_PRIMITIVE);
    emit_linked(&t->out, OP_MULTIANEWARRAY, instruction->index, WRITES_REFERENCE, array, array, 1);
    for (uint32_t i = 0; i < instruction->register_count; i++) {
        if (i)
            emit_constant(&t->out, index, i, WRITES_PRIMITIVE);
        emit_operation(&t->out, DO_STORE_BOOLEAN + width, WRITES_NOTHING, operand(t, i), array, index);
    }
    emit_move(&t->out, result_register(t), array, WRITES_COPY);
}

static void use_payload(Dalvik *t)
{
    Payload payload;
    dex_payload(t->code.bytes, t->units, t->offset, &t->instruction, &payload);
    if (payload.kind == PAYLOAD_ARRAY) {
        emit_constant(&t->out, t->temporary, payload.count, WRITES_PRIMITIVE);
        emit_operation(&t->out, DO_FILL, WRITES_NOTHING, 0, operand(t, 0), t->temporary)->x.address =
            (void *)payload.data;
        return;
    }
    bool loops = false;
    for (uint32_t i = 0; i < payload.count; i++)
        loops |= payload_distance(&payload, i) <= 0;
    if (loops)
        emit_operation(&t->out, DO_POLL, WRITES_NOTHING, 0, 0, 0);
    Cases *cases =
        emit_switch(&t->out, payload.kind == PAYLOAD_PACKED && payload.count, operand(t, 0), payload.count);
    if (!cases)
        return;
    cases->otherwise = t->next;
    for (uint32_t i = 0; i < payload.count; i++)
        cases->items[i] = (struct Case){payload_key(&payload, i), t->offset + payload_distance(&payload, i)};
}

static void use_pool(Dalvik *t)
{
    const DexInstruction *instruction = &t->instruction;
    Opcode like = (Opcode)instruction->info->like;
    bool writes = like != OP_PUTFIELD && like != OP_PUTSTATIC && like != OP_CHECKCAST;
    emit_linked(&t->out, like, instruction->index,
                writes ? writes_of(instruction->info->kind) : WRITES_NOTHING, operand(t, 0),
                operand(t, instruction->register_count - 1), like == OP_MULTIANEWARRAY);
}

static void branch(Dalvik *t)
{
    Opcode like = (Opcode)t->instruction.info->like;
    uint32_t target = (uint32_t)(t->offset + t->instruction.literal);
    if (t->instruction.family == FAMILY_GOTO)
        emit_jump(&t->out, target);
    else if (like >= OP_IF_ICMPEQ)
        emit_branch(&t->out, DO_IF_EQ + (like - OP_IF_ICMPEQ), operand(t, 0), (int32_t)operand(t, 1), target);
    else
        emit_branch(&t->out, DO_IF_EQ_K + (like - OP_IFEQ), operand(t, 0), 0, target);
}

static void translate_one(Dalvik *t)
{
    const DexInstruction *instruction = &t->instruction;
    char kind = instruction->info->kind;
    uint32_t a = instruction->register_count ? operand(t, 0) : 0;
    switch (instruction->family) {
    case FAMILY_NOP:
        break;
    case FAMILY_MOVE:
        emit_move(&t->out, a, operand(t, 1), kind == 'J' ? WRITES_WIDE : WRITES_COPY);
        break;
    case FAMILY_MOVE_EXCEPTION:
        emit_move(&t->out, a, t->out.caught, WRITES_COPY);
        break;
    case FAMILY_RETURN:
        emit_end(&t->out, kind == 'V' ? DO_RETURN_K : DO_RETURN, a);
        break;
    case FAMILY_THROW:
        emit_end(&t->out, DO_THROW, a);
        break;
    case FAMILY_CONST:
        /* Zero may be null. */
        emit_constant(&t->out, a, instruction->literal,
                      kind == 'I' && !instruction->literal ? WRITES_REFERENCE : writes_of(kind));
        break;
    case FAMILY_MONITOR:
        emit_operation(&t->out, instruction->opcode == DEX_MONITOR_ENTER ? DO_LOCK : DO_UNLOCK,
                       WRITES_NOTHING, a, 0, 0);
        break;
    case FAMILY_FILLED_ARRAY:
        fill_new_array(t);
        break;
    case FAMILY_FILL:
    case FAMILY_SWITCH:
        use_payload(t);
        break;
    case FAMILY_GOTO:
    case FAMILY_IF:
        branch(t);
        break;
    case FAMILY_ARRAY_GET:
        emit_operation(&t->out, DO_LOAD_BOOLEAN + width_of(kind), writes_of(kind), a, operand(t, 1),
                       operand(t, 2));
        break;
    case FAMILY_ARRAY_PUT:
        emit_operation(&t->out, DO_STORE_BOOLEAN + width_of(kind), WRITES_NOTHING, a, operand(t, 1),
                       operand(t, 2));
        break;
    case FAMILY_INVOKE:
        invoke(t);
        break;
    default:
        (instruction->info->index ? use_pool : compute)(t);
    }
}

static void translate_reached(Dalvik *t)
{
    const LateCheck *check = t->facts.checks.items, *end = check ? check + t->facts.checks.count : NULL;
    for (t->offset = 0; dex_decode(t->code.bytes, t->units, t->offset, &t->instruction);
         t->offset = t->next) {
        t->next = t->offset + t->instruction.length;
        if (!(t->facts.units[t->offset] & UNIT_REACHED))
            continue;
        builder_bind(&t->out, t->offset);
        t->out.here = (Place){
            .offset = t->offset, .top = (uint16_t)t->out.caught, .unguarded = !t->instruction.info->throws};
        for (; check != end && check->offset == t->offset; check++)
            emit_linked(&t->out, OP_CHECKCAST, 0, WRITES_NOTHING, 0, rotated(t, check->reg), 0)->x.address =
                check->type;
        translate_one(t);
    }
    for (uint32_t i = 0; i < t->code.handler_count; i++) {
        Handler handler = code_handler(&t->code, i);
        if (t->facts.units[handler.target] & UNIT_REACHED)
            t->out.failed |= !VECTOR_PUSH(
                &t->out.catches, (Catch){handler.start, handler.end, handler.target, handler.catch_type});
    }
}

Routine *translate_dalvik(Thread *thread, Method *method)
{
    const ClassDef *def = method->owner->def;
    Dalvik t = {.out = {thread, method}, .pool = def->pool, .code = code_of(def, method->def)};
    t.units = t.code.length / 2;
    t.out.caught = t.code.max_locals;
    t.temporary = t.out.caught + 1;
    uint32_t gathered = 0;
    for (uint32_t offset = 0; dex_decode(t.code.bytes, t.units, offset, &t.instruction);
         offset += t.instruction.length)
        if (t.instruction.is_range && t.instruction.register_count > gathered + NAMED_ARGUMENTS)
            gathered = t.instruction.register_count - NAMED_ARGUMENTS;
    t.out.register_count = t.temporary + TEMPORARIES + gathered;
    t.out.labels = calloc(t.units + 1, sizeof *t.out.labels);
    t.out.failed = !t.out.labels || !verify_dex_method(thread, method, &t.facts);
    if (!t.out.failed)
        translate_reached(&t);
    Routine *routine = builder_finish(&t.out);
    free(t.out.labels);
    dex_facts_free(&t.facts);
    return routine;
}
