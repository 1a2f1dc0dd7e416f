/* Where a method's instructions start, and the tables that must point at them (JVMS 4.7.3, 4.7.13). */
#include "verify/checker.h"

/* HotSpot steps over some invalid instructions here, and rejects them only when it comes to check their
 * types: its own private opcodes, and before JDK 25 a tableswitch whose bounds cross by a few. A fault in a
 * table therefore wins over them. 0 for the others. */
static uint32_t tolerated_length(const Verifier *v, uint32_t offset)
{
    static const char private_lengths[] = "133333333333333333144424330023133312";
    const Code *code = &v->code;
    unsigned opcode = code->bytes[offset];
    uint32_t operands = switch_operands(offset);
    int64_t length = 0;
    if (opcode == OP_TABLESWITCH && v->vm->feature < 25 && operands + 12 <= code->length) {
        int64_t low = (int32_t)load_u4(code->bytes + operands + 4);
        length = operands - offset + ((int32_t)load_u4(code->bytes + operands + 8) - low + 4) * 4;
    } else if (opcode == last_private_opcode(v)) {
        length = 1;
    } else if (opcode >= OPCODE_COUNT && opcode < last_private_opcode(v)) {
        length = private_lengths[opcode - OPCODE_COUNT] - '0';
    }
    return length > 0 && length <= code->length - offset ? (uint32_t)length : 0;
}

bool mark_instructions(Checker *c)
{
    Verifier *v = c->v;
    const Code code = v->code;
    uint32_t *marks = v->space->marks.items;
    for (uint32_t offset = 0, length; offset < code.length; offset += length) {
        length = instruction_length(&code, offset);
        if (UNLIKELY(!length))
            length = tolerated_length(v, offset);
        if (UNLIKELY(!length)) {
            v->offset = offset;
            return reject_code(c, "Bad instruction");
        }
        marks[offset] = MARK_START;
    }
    return true;
}

bool check_handler_table(Checker *c)
{
    Verifier *v = c->v;
    VType throwable = v->space->known.throwable;
    for (uint32_t i = 0; i < v->code.handler_count; i++) {
        Handler handler = code_handler(&v->code, i);
        v->offset = handler.target;
        if (!verifier_is_start(v, handler.start))
            return reject_format(c, "Illegal exception table start_pc %d", handler.start);
        if (!verifier_is_end(v, handler.end))
            return reject_format(c, "Illegal exception table end_pc %d", handler.end);
        if (!verifier_is_start(v, handler.target))
            return reject_format(c, "Illegal exception table handler_pc %d", handler.target);
        VType caught = handler.catch_type ? pool_symbol_id(&v->pool, handler.catch_type) : throwable;
        /* HotSpot loads Throwable now, so that catching an OutOfMemoryError will not have to. */
        if (handler.catch_type && caught == throwable && v->vm->feature >= 17 &&
            !ask(v, ASK_NOT_INTERFACE, throwable, VT_NULL, 0))
            return false;
        if (!is_assignable(v, caught, throwable))
            return reject_type(c, in_pool(caught, handler.catch_type), by_rule(throwable),
                               "Catch type is not a subclass of Throwable in exception handler %d",
                               handler.target);
    }
    v->offset = 0;
    return true;
}

static bool check_variable_table(Checker *c, Cursor table)
{
    enum { ENTRY_SIZE = 10 };
    cursor_u2(&table);
    for (const uint8_t *entry; (entry = cursor_take(&table, ENTRY_SIZE));) {
        uint32_t start = load_u2(entry), length = load_u2(entry + 2);
        if (!verifier_is_start(c->v, start))
            return reject_format(c, "Illegal local variable table start_pc %u", start);
        if (!verifier_is_end(c->v, start + length))
            return reject_format(c, "Illegal local variable table length %u", length);
    }
    return true;
}

bool check_variable_ranges(Checker *c)
{
    const Verifier *v = c->v;
    const uint8_t *at = v->def->bytes + v->code.attributes;
    uint32_t count = load_u2(at);
    /* The parser has covered these attributes. */
    for (at += 2; count--; at += 6 + (size_t)load_u4(at + 2))
        if (SYMBOL_IS(pool_utf8(&v->pool, load_u2(at)), "LocalVariableTable") &&
            !check_variable_table(c, cursor_over(at + 6, load_u4(at + 2))))
            return false;
    return true;
}
