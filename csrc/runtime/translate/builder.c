#include "runtime/translate/builder.h"

enum {
    CONDITION_COUNT = DO_IF_EQ_K - DO_IF_EQ,
    TO_LOOP = DO_LOOP_EQ - DO_IF_EQ,
    MAX_REGISTERS = UINT16_MAX - FRAME_HEADER_SLOTS,
    MAX_MAP_WORDS = 8 << 20,
};

/* The instructions that only compute. */
static const uint8_t computations[OPCODE_COUNT] = {
#define SAME(name) [OP_##name] = DO_##name
    SAME(IADD),         SAME(ISUB),         SAME(IMUL),
    SAME(IDIV),         SAME(IREM),         SAME(ISHL),
    SAME(ISHR),         SAME(IUSHR),        SAME(LADD),
    SAME(LSUB),         SAME(LMUL),         SAME(LDIV),
    SAME(LREM),         SAME(LSHL),         SAME(LSHR),
    SAME(LUSHR),        SAME(FADD),         SAME(FSUB),
    SAME(FMUL),         SAME(FDIV),         SAME(FREM),
    SAME(DADD),         SAME(DSUB),         SAME(DMUL),
    SAME(DDIV),         SAME(DREM),         SAME(INEG),
    SAME(LNEG),         SAME(FNEG),         SAME(DNEG),
    SAME(LCMP),         SAME(FCMPL),        SAME(FCMPG),
    SAME(DCMPL),        SAME(DCMPG),        SAME(L2I),
    SAME(L2F),          SAME(L2D),          SAME(F2I),
    SAME(F2L),          SAME(F2D),          SAME(D2I),
    SAME(D2L),          SAME(D2F),          SAME(I2B),
    SAME(I2C),          SAME(I2S),
#undef SAME
    [OP_IAND] = DO_AND, [OP_LAND] = DO_AND, [OP_IOR] = DO_OR,
    [OP_LOR] = DO_OR,   [OP_IXOR] = DO_XOR, [OP_LXOR] = DO_XOR,
    [OP_I2F] = DO_L2F,  [OP_I2D] = DO_L2D,  [OP_ARRAYLENGTH] = DO_LENGTH,
};

Operation computation_of(Opcode opcode)
{
    return (Operation)computations[opcode];
}

bool takes_constant(Operation operation, int64_t constant)
{
    bool divides =
        operation == DO_IDIV || operation == DO_IREM || operation == DO_LDIV || operation == DO_LREM;
    return !divides || (constant != 0 && constant != -1);
}

bool is_object_constructor(const VM *vm, const Pool *pool, MemberRef ref)
{
    return ref.name == vm->known.init && ref.descriptor == vm->known.no_arguments &&
           pool_tag(pool, ref.owner) == TAG_CLASS && pool_symbol(pool, ref.owner) == vm->known.object;
}

Width width_of(char kind)
{
    static const char kinds[] = "ZBCSIJL";
    return (Width)(strchr(kinds, kind == 'F' ? 'I' : kind == 'D' ? 'J' : kind == '[' ? 'L' : kind) - kinds);
}

static Instruction *add(Builder *builder, Instruction instruction, Place place)
{
    if (builder->failed || !VECTOR_PUSH(&builder->code, instruction) ||
        !VECTOR_PUSH(&builder->places, place)) {
        builder->failed = true;
        return &builder->spare;
    }
    return &builder->code.items[builder->code.count - 1];
}

static Place place_of(const Builder *builder, Writes writes, unsigned leads)
{
    Place place = builder->here;
    place.writes = writes;
    place.leads = leads;
    return place;
}

/* For an instruction that neither throws nor collects, and may come between those of two others. */
static Place quiet_place(const Builder *builder, Writes writes, unsigned leads)
{
    Place place = place_of(builder, writes, leads);
    place.top = UINT16_MAX;
    place.unguarded = true;
    return place;
}

static Instruction instruction_of(unsigned operation, uint32_t a, uint32_t b, uint32_t c)
{
    return (Instruction){
        .operation = (uint16_t)operation, .a = (uint16_t)a, .b = (uint16_t)b, .c = (uint16_t)c};
}

Instruction *emit_operation(Builder *builder, Operation operation, Writes writes, uint32_t a, uint32_t b,
                            uint32_t c)
{
    return add(builder, instruction_of(operation, a, b, c), place_of(builder, writes, LEADS_ON));
}

void emit_move(Builder *builder, uint32_t to, uint32_t from, Writes writes)
{
    if (to != from)
        add(builder, instruction_of(DO_MOVE, to, from, 0), quiet_place(builder, writes, LEADS_ON));
}

void emit_constant(Builder *builder, uint32_t to, int64_t value, Writes writes)
{
    add(builder, instruction_of(DO_CONST, to, 0, 0), quiet_place(builder, writes, LEADS_ON))->x.value.j =
        value;
}

Instruction *emit_linked(Builder *builder, unsigned opcode, uint32_t index, Writes writes, uint32_t a,
                         uint32_t b, uint32_t c)
{
    Place place = place_of(builder, writes, LEADS_ON);
    place.opcode = opcode;
    place.index = index;
    return add(builder, instruction_of(DO_LINK, a, b, c), place);
}

void emit_call(Builder *builder, unsigned opcode, uint32_t index, Writes writes, uint32_t result,
               const uint16_t *named, uint32_t rest)
{
    emit_linked(builder, opcode, index, writes, result, rest, builder->register_count + FRAME_HEADER_SLOTS);
    add(builder, instruction_of(named[0], named[1], named[2], named[3]),
        quiet_place(builder, WRITES_NOTHING, LEADS_ON));
}

Instruction *emit_end(Builder *builder, Operation operation, uint32_t a)
{
    return add(builder, instruction_of(operation, a, 0, 0), place_of(builder, WRITES_NOTHING, 0));
}

/* Until the routine is finished, x holds a label, or the complement of an instruction's number. */
static void add_transfer(Builder *builder, Instruction instruction, int64_t target, unsigned leads)
{
    instruction.x.value.j = target;
    add(builder, instruction, quiet_place(builder, WRITES_NOTHING, leads | LEADS_TO_TARGET));
}

/* Every cycle has a jump to a label that is bound already, so those jumps spend the fuel. */
void emit_branch(Builder *builder, Operation operation, uint32_t a, int32_t other, uint32_t label)
{
    Instruction branch =
        instruction_of(operation + (builder->labels[label] ? TO_LOOP : 0), a, (uint32_t)other, 0);
    if (operation >= DO_IF_EQ_K)
        branch.constant = other;
    add_transfer(builder, branch, label, LEADS_ON);
}

void emit_jump(Builder *builder, uint32_t label)
{
    uint32_t head = builder->labels[label];
    Instruction test = head && head <= builder->code.count ? builder->code.items[head - 1] : (Instruction){};
    if (test.operation < DO_IF_EQ || test.operation >= DO_LOOP_EQ) {
        add_transfer(builder, instruction_of(head ? DO_LOOP : DO_GOTO, 0, 0, 0), label, 0);
        return;
    }
    /* A loop that starts with its test repeats the opposite test at its end, which saves the jump. */
    static_assert(CONDITION_COUNT % 2 == 0, "each condition is beside its opposite");
    uint32_t exit = (uint32_t)test.x.value.j;
    test.operation = (uint16_t)(DO_LOOP_EQ + ((test.operation - DO_IF_EQ) ^ 1));
    add_transfer(builder, test, ~(int64_t)head, LEADS_ON);
    add_transfer(builder, instruction_of(builder->labels[exit] ? DO_LOOP : DO_GOTO, 0, 0, 0), exit, 0);
}

Cases *emit_switch(Builder *builder, bool is_table, uint32_t a, uint32_t count)
{
    Cases *cases =
        arena_alloc(&builder->method->owner->loader->arena, sizeof *cases + count * sizeof cases->items[0]);
    builder->failed |= !cases;
    if (cases)
        cases->count = count;
    add(builder, instruction_of(is_table ? DO_TABLE_SWITCH : DO_LOOKUP_SWITCH, a, 0, 0),
        place_of(builder, WRITES_NOTHING, LEADS_TO_CASES))
        ->x.cases = cases;
    return cases;
}

void emit_lock(Builder *builder, uint32_t lock)
{
    builder->here = (Place){.top = UINT16_MAX, .unguarded = true};
    if (builder->method->def->flags & ACC_STATIC)
        emit_linked(builder, OP_LDC, 0, WRITES_REFERENCE, lock, 0, 0);
    else
        emit_move(builder, lock, 0, WRITES_COPY);
    emit_operation(builder, DO_LOCK, WRITES_NOTHING, lock, 0, 0);
    builder->here.unguarded = false;
}

void emit_unlock_handler(Builder *builder, uint32_t lock, uint32_t label)
{
    builder->here = (Place){.top = UINT16_MAX, .unguarded = true};
    builder_bind(builder, label);
    emit_operation(builder, DO_UNLOCK, WRITES_NOTHING, lock, 0, 0);
    emit_end(builder, DO_THROW, builder->caught);
    builder->failed |= !VECTOR_PUSH(&builder->catches, (Catch){0, UINT32_MAX, label, 0});
}

static void bind_targets(const Builder *builder, Routine *routine)
{
    for (uint32_t i = 0; i < routine->length; i++) {
        Instruction *instruction = &routine->code[i];
        int64_t target = instruction->x.value.j;
        if (routine->places[i].leads & LEADS_TO_TARGET)
            instruction->x.target = routine->code + (target < 0 ? ~target : builder->labels[target] - 1);
        if (!(routine->places[i].leads & LEADS_TO_CASES))
            continue;
        Cases *cases = instruction->x.cases;
        cases->otherwise = builder->labels[cases->otherwise] - 1;
        for (uint32_t j = 0; j < cases->count; j++)
            cases->items[j].target = builder->labels[cases->items[j].target] - 1;
    }
}

static Routine *pack(Builder *builder)
{
    const Method *method = builder->method;
    const Signature *signature = signature_of(builder->thread->vm->symbols, method->def->descriptor);
    size_t length = builder->code.count, catch_count = builder->catches.count;
    Routine *routine = builder->failed || !signature
                           ? NULL
                           : arena_alloc(&method->owner->loader->arena,
                                         sizeof *routine + length * (sizeof(Instruction) + sizeof(Place)) +
                                             catch_count * sizeof(Catch));
    if (!routine)
        return NULL;
    Instruction *code = memcpy(routine + 1, builder->code.items, length * sizeof *code);
    Place *places = memcpy(code + length, builder->places.items, length * sizeof *places);
    Catch *catches = (Catch *)(places + length);
    for (size_t i = 0; i < catch_count; i++) {
        catches[i] = builder->catches.items[i];
        catches[i].target = builder->labels[catches[i].target] - 1;
    }
    *routine = (Routine){.entry = code,
                         .frame_size = (uint32_t)(sizeof(Frame) + builder->register_count * sizeof(Value)),
                         .argument_slots = (uint16_t)(signature->slots + !(method->def->flags & ACC_STATIC)),
                         .method = builder->method,
                         .code = code,
                         .places = places,
                         .catches = catches,
                         .length = (uint32_t)length,
                         .catch_count = (uint32_t)catch_count,
                         .register_count = (uint16_t)builder->register_count,
                         .caught = (uint16_t)builder->caught};
    bind_targets(builder, routine);
    return routine;
}

Routine *refuse_method(Thread *thread, const Method *method)
{
    fail(&thread->error, ERROR_LIMIT, "~%s.%s has too many locals for its length to be run",
         method->owner->name->text, method->def->name->text);
    return NULL;
}

Routine *builder_finish(Builder *builder)
{
    Thread *thread = builder->thread;
    if (builder->register_count > MAX_REGISTERS ||
        (builder->register_count / 64 + 1) * (builder->code.count + builder->catches.count) > MAX_MAP_WORDS)
        refuse_method(thread, builder->method);
    Routine *routine = thread->error ? NULL : pack(builder);
    if (!routine && !thread->error)
        fail_no_memory(&thread->error);
    free(builder->code.items);
    free(builder->places.items);
    free(builder->catches.items);
    return routine;
}
