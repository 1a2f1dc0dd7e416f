#include "dex/instruction.h"

#include "dex/items.h"

const DexOpcodeInfo dex_opcode_info[256] = {
#define DEX_OPCODE(code, name, mnemonic, layout, family, kind, like, index, throws) \
    [code] = {mnemonic, #layout[0] - '0', LAYOUT_##layout, FAMILY_##family,         \
              kind,     OP_##like,        INDEX_##index,   throws},
#include "dex/opcodes.def"
#undef DEX_OPCODE
};

static uint32_t unit_at(const uint8_t *at, size_t place)
{
    return dex_u2(at + 2 * place);
}

static uint32_t word_at(const uint8_t *at, size_t place)
{
    return dex_u4(at + 2 * place);
}

/* Its length in units; 0 unless a whole one is at `offset`. */
static uint32_t read_payload(const uint8_t *code, uint32_t units, uint32_t offset, Payload *payload)
{
    const uint8_t *at = code + (size_t)offset * 2;
    if (units - offset < 2 || at[0] || at[1] < PAYLOAD_PACKED || at[1] > PAYLOAD_ARRAY ||
        (at[1] == PAYLOAD_ARRAY && units - offset < 4))
        return 0;
    *payload = at[1] == PAYLOAD_ARRAY ? (Payload){PAYLOAD_ARRAY, word_at(at, 2), unit_at(at, 1), at + 8}
                                      : (Payload){(PayloadKind)at[1], unit_at(at, 1), 0, at + 4};
    uint64_t count = payload->count;
    uint64_t length = at[1] == PAYLOAD_PACKED   ? 4 + 2 * count
                      : at[1] == PAYLOAD_SPARSE ? 2 + 4 * count
                                                : 4 + (count * payload->width + 1) / 2;
    return length <= units - offset ? (uint32_t)length : 0;
}

static void set_registers(DexInstruction *out, uint32_t count, uint32_t a, uint32_t b, uint32_t c)
{
    out->register_count = count;
    out->registers[0] = a;
    out->registers[1] = b;
    out->registers[2] = c;
}

static void decode_operands(const uint8_t *at, DexInstruction *out)
{
    uint32_t byte = at[1], low = byte & 15, high = byte >> 4, second = out->length > 1 ? unit_at(at, 1) : 0;
    DexLayout layout = (DexLayout)out->info->layout;
    out->index = layout == LAYOUT_31C ? word_at(at, 1) : out->info->index ? second : 0;
    out->literal = layout == LAYOUT_10T   ? (int8_t)byte
                   : layout == LAYOUT_11N ? (int8_t)byte >> 4
                   : layout == LAYOUT_22B ? (int8_t)(second >> 8)
                   : layout == LAYOUT_21H
                       ? (int16_t)second * ((int64_t)1 << (out->info->kind == 'J' ? 48 : 16))
                   : layout == LAYOUT_51L ? (int64_t)((uint64_t)word_at(at, 3) << 32 | word_at(at, 1))
                   : out->length == 3     ? (int32_t)word_at(at, 1)
                                          : (int16_t)second;
    out->proto = out->length == 4 ? unit_at(at, 3) : 0;
    switch (layout) {
    case LAYOUT_10X:
    case LAYOUT_10T:
    case LAYOUT_20T:
    case LAYOUT_30T:
        break;
    case LAYOUT_11N:
    case LAYOUT_12X:
    case LAYOUT_22T:
    case LAYOUT_22S:
    case LAYOUT_22C:
        set_registers(out, layout == LAYOUT_11N ? 1 : 2, low, high, 0);
        break;
    case LAYOUT_22X:
        set_registers(out, 2, byte, second, 0);
        break;
    case LAYOUT_22B:
    case LAYOUT_23X:
        set_registers(out, layout == LAYOUT_22B ? 2 : 3, byte, second & 255, second >> 8);
        break;
    case LAYOUT_32X:
        set_registers(out, 2, second, unit_at(at, 2), 0);
        break;
    case LAYOUT_35C:
    case LAYOUT_45CC:
        out->register_count = high;
        for (unsigned i = 0; i < COUNT_OF(out->registers); i++)
            out->registers[i] = (unit_at(at, 2) | low << 16) >> 4 * i & 15;
        break;
    case LAYOUT_3RC:
    case LAYOUT_4RCC:
        set_registers(out, byte, unit_at(at, 2), 0, 0);
        out->is_range = true;
        break;
    default:
        set_registers(out, 1, byte, 0, 0);
    }
}

bool dex_decode(const uint8_t *code, uint32_t units, uint32_t offset, DexInstruction *instruction)
{
    if (offset >= units)
        return false;
    const uint8_t *at = code + (size_t)offset * 2;
    const DexOpcodeInfo *info = &dex_opcode_info[*at];
    *instruction = (DexInstruction){
        .info = info, .opcode = (DexOpcode)*at, .family = (DexFamily)info->family, .length = info->length};
    if (*at == DEX_NOP && at[1] >= PAYLOAD_PACKED && at[1] <= PAYLOAD_ARRAY) {
        instruction->family = FAMILY_PAYLOAD;
        instruction->length = read_payload(code, units, offset, &(Payload){.kind = PAYLOAD_ARRAY});
        return instruction->length;
    }
    if (!info->mnemonic || info->length > units - offset)
        return false;
    decode_operands(at, instruction);
    return instruction->is_range || instruction->register_count <= COUNT_OF(instruction->registers);
}

Flow dex_flow(const DexInstruction *instruction)
{
    DexFamily family = instruction->family;
    return family == FAMILY_IF                                  ? FLOW_BRANCH
           : family == FAMILY_GOTO                              ? FLOW_JUMP
           : family == FAMILY_SWITCH                            ? FLOW_SWITCH
           : family == FAMILY_RETURN                            ? FLOW_RETURN
           : family == FAMILY_THROW || family == FAMILY_PAYLOAD ? FLOW_THROW
                                                                : FLOW_NEXT;
}

bool dex_payload(const uint8_t *code, uint32_t units, uint32_t offset, const DexInstruction *user,
                 Payload *payload)
{
    int64_t start = offset + user->literal;
    PayloadKind kind = user->opcode == DEX_PACKED_SWITCH   ? PAYLOAD_PACKED
                       : user->opcode == DEX_SPARSE_SWITCH ? PAYLOAD_SPARSE
                                                           : PAYLOAD_ARRAY;
    return start >= 0 && start < units && start % 2 == 0 &&
           read_payload(code, units, (uint32_t)start, payload) && payload->kind == kind;
}

int32_t payload_key(const Payload *payload, uint32_t place)
{
    return (int32_t)(payload->kind == PAYLOAD_PACKED ? word_at(payload->data, 0) + place
                                                     : word_at(payload->data, 2 * (size_t)place));
}

int32_t payload_distance(const Payload *payload, uint32_t place)
{
    return (int32_t)word_at(payload->data,
                            2 * ((size_t)place + (payload->kind == PAYLOAD_PACKED ? 1 : payload->count)));
}
