#include "classfile/code.h"

Code code_of(const ClassDef *def, const MethodDef *method)
{
    const uint8_t *header = def->bytes + method->code;
    Code code;
    if (def->narrow_code) {
        code = (Code){.max_stack = header[0], .max_locals = header[1], .length = load_u2(header + 2)};
        code.bytes = header + 4;
    } else {
        code = (Code){.max_stack = load_u2(header), .max_locals = load_u2(header + 2)};
        code.length = load_u4(header + 4);
        code.bytes = header + 8;
    }
    code.is_dex = def->format == FORMAT_DEX;
    code.handler_count = load_u2(code.bytes + code.length);
    code.handlers = code.bytes + code.length + 2;
    code.attributes = (uint32_t)(code.handlers - def->bytes) + code.handler_count * 8;
    return code;
}

/* 0 when the header is cut off, or gives a negative number of cases. */
static int64_t switch_length(const Code *code, uint32_t offset)
{
    bool is_table = code->bytes[offset] == OP_TABLESWITCH;
    uint32_t operands = switch_operands(offset), cases = operands + (is_table ? 12 : 8);
    if (cases > code->length)
        return 0;
    int64_t count = (int32_t)load_u4(code->bytes + cases - 4);
    if (is_table)
        count += 1 - (int64_t)(int32_t)load_u4(code->bytes + operands + 4);
    return count < is_table ? 0 : cases - offset + count * (is_table ? 4 : 8);
}

uint32_t instruction_varying_length(const Code *code, uint32_t offset)
{
    const uint8_t *at = code->bytes + offset;
    uint32_t left = code->length - offset;
    int64_t length = 0;
    if (*at == OP_TABLESWITCH || *at == OP_LOOKUPSWITCH) {
        length = switch_length(code, offset);
    } else if (*at == OP_WIDE && left > 1) {
        const OpcodeInfo *widened = &opcode_info[at[1]];
        if (widened->operands == OPERANDS_LOCAL || widened->operands == OPERANDS_INCREMENT)
            length = (int64_t)widened->length * 2;
    }
    return length <= left ? (uint32_t)length : 0;
}

Switch switch_at(const Code *code, uint32_t offset)
{
    const uint8_t *operands = code->bytes + switch_operands(offset);
    int32_t default_distance = (int32_t)load_u4(operands);
    uint32_t second = load_u4(operands + 4);
    if (code->bytes[offset] == OP_LOOKUPSWITCH)
        return (Switch){operands + 8, second, 0, default_distance, false};
    return (Switch){operands + 12, load_u4(operands + 8) - second + 1, (int32_t)second, default_distance,
                    true};
}
