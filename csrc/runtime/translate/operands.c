/* The operand stack, while a method is translated. */
#include "runtime/translate/translator.h"

/* At most this many slots are away from home, which bounds the searches below. */
enum { MAX_UNSETTLED = 24 };

static void move_operand(Translator *t, uint32_t to, Operand operand, Writes writes)
{
    if (operand.kind == IN_REGISTER)
        emit_move(&t->out, to, (uint32_t)operand.value, writes);
    else if (operand.kind == NULL_CONSTANT)
        emit_constant(&t->out, to, 0, WRITES_REFERENCE);
    else if (operand.kind == CONSTANT)
        emit_constant(&t->out, to, operand.value, writes == WRITES_WIDE ? WRITES_WIDE : WRITES_PRIMITIVE);
}

static void settle(Translator *t, uint32_t slot)
{
    uint32_t home = t->base + slot;
    move_operand(t, home, t->stack[slot], WRITES_COPY);
    if (t->stack[slot].kind != UPPER_HALF)
        t->stack[slot] = (Operand){home, IN_REGISTER, home};
}

static void push_slot(Translator *t, OperandKind what, int64_t value)
{
    t->stack[t->depth] = (Operand){value, what, next_home(t)};
    if (++t->depth - t->settled > MAX_UNSETTLED)
        settle(t, t->settled++);
}

void push_operand(Translator *t, OperandKind what, int64_t value, char kind)
{
    push_slot(t, what, value);
    if (kind_slots(kind) == 2)
        push_slot(t, UPPER_HALF, 0);
}

void push_result(Translator *t, size_t producer, char kind)
{
    t->result = producer;
    t->result_end = t->out.code.count;
    push_operand(t, IN_REGISTER, next_home(t), kind);
}

static Operand slot_at(const Translator *t, uint32_t slot)
{
    uint32_t home = t->base + slot;
    return slot < t->settled ? (Operand){home, IN_REGISTER, home} : t->stack[slot];
}

static void drop(Translator *t, uint32_t count)
{
    t->depth -= count;
    t->settled = t->settled < t->depth ? t->settled : t->depth;
}

Operand pop_operand(Translator *t, char kind)
{
    Operand operand = slot_at(t, t->depth - kind_slots(kind));
    drop(t, kind_slots(kind));
    return operand;
}

uint32_t operand_register(Translator *t, Operand operand)
{
    if (operand.kind == IN_REGISTER)
        return (uint32_t)operand.value;
    move_operand(t, operand.home, operand, WRITES_COPY);
    return operand.home;
}

uint32_t pop_register(Translator *t, char kind)
{
    return operand_register(t, pop_operand(t, kind));
}

void settle_from(Translator *t, uint32_t first)
{
    for (uint32_t slot = first > t->settled ? first : t->settled; slot < t->depth; slot++)
        settle(t, slot);
    if (first <= t->settled)
        t->settled = t->depth;
}

void settle_readers(Translator *t, uint32_t local)
{
    for (uint32_t slot = t->settled; slot < t->depth; slot++)
        if (t->stack[slot].kind == IN_REGISTER && t->stack[slot].value == local)
            settle(t, slot);
}

void store_local(Translator *t, uint32_t local, char kind)
{
    Operand operand = pop_operand(t, kind);
    for (unsigned i = 0; i < kind_slots(kind); i++)
        settle_readers(t, local + i);
    Instruction *producer = t->result_end && t->result_end == t->out.code.count && !t->out.failed
                                ? &t->out.code.items[t->result]
                                : NULL;
    if (producer && operand.kind == IN_REGISTER && operand.value == operand.home &&
        producer->a == operand.home)
        producer->a = (uint16_t)local;
    else
        move_operand(t, local, operand, kind == 'A' ? WRITES_COPY : writes_of(kind));
    t->result_end = 0;
}

void shuffle(Translator *t, Opcode opcode)
{
    const OpcodeInfo *info = &opcode_info[opcode];
    uint32_t popped = (uint32_t)strlen(info->pops), pushed = (uint32_t)strlen(info->pushes);
    uint32_t first = t->depth - popped;
    if (!pushed) {
        drop(t, popped);
    } else if (pushed == 2 * popped) {
        for (uint32_t slot = first; slot < first + popped; slot++)
            push_slot(t, slot_at(t, slot).kind, slot_at(t, slot).value);
    } else {
        /* Everything moves up, and then the slots that were on top are copied beneath. */
        uint32_t copied = opcode == OP_SWAP ? 1 : pushed - popped, home = t->base + first;
        settle_from(t, 0);
        for (uint32_t i = popped; i-- > 0;)
            emit_move(&t->out, home + i + copied, home + i, WRITES_COPY);
        for (uint32_t i = 0; i < copied; i++)
            emit_move(&t->out, home + i, home + popped + i, WRITES_COPY);
        t->depth = t->settled = first + pushed;
    }
}
