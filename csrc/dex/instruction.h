/* Dalvik's instructions. Code is little-endian 16-bit units, which need not be aligned; offsets count units.
 *
 * A ClassDef of FORMAT_DEX keeps a method's code in the shape of a Code attribute (classfile/code.h):
 * `max_locals` is its number of registers and `max_stack` that of its arguments, `length` counts bytes, the
 * offsets of handlers and lines count units, and each instruction's index is one into the class's own pool.
 * There a polymorphic call names a method with the call's own descriptor. */
#ifndef DEX_INSTRUCTION_H
#define DEX_INSTRUCTION_H

#include "classfile/opcodes.h"

typedef enum DexOpcode {
#define DEX_OPCODE(code, name, ...) DEX_##name = (code),
#include "dex/opcodes.def"
#undef DEX_OPCODE
} DexOpcode;

/* The formats of the Dalvik specification. The first digit is the length in units. */
typedef enum DexLayout {
    LAYOUT_10X,
    LAYOUT_12X,
    LAYOUT_11N,
    LAYOUT_11X,
    LAYOUT_10T,
    LAYOUT_20T,
    LAYOUT_22X,
    LAYOUT_21T,
    LAYOUT_21S,
    LAYOUT_21H,
    LAYOUT_21C,
    LAYOUT_23X,
    LAYOUT_22B,
    LAYOUT_22T,
    LAYOUT_22S,
    LAYOUT_22C,
    LAYOUT_30T,
    LAYOUT_32X,
    LAYOUT_31I,
    LAYOUT_31T,
    LAYOUT_31C,
    LAYOUT_35C,
    LAYOUT_3RC,
    LAYOUT_45CC,
    LAYOUT_4RCC,
    LAYOUT_51L,
} DexLayout;

/* Instructions that differ only in a type, a size or an operator. */
typedef enum DexFamily {
    FAMILY_UNUSED,
    FAMILY_NOP,
    FAMILY_PAYLOAD, /* the data of a switch or of fill-array-data, which starts like a nop */
    FAMILY_MOVE,
    FAMILY_MOVE_RESULT,
    FAMILY_MOVE_EXCEPTION,
    FAMILY_RETURN,
    FAMILY_CONST,
    FAMILY_LOAD_CONSTANT,
    FAMILY_MONITOR,
    FAMILY_CHECK_CAST,
    FAMILY_INSTANCE_OF,
    FAMILY_LENGTH,
    FAMILY_NEW,
    FAMILY_NEW_ARRAY,
    FAMILY_FILLED_ARRAY,
    FAMILY_FILL,
    FAMILY_THROW,
    FAMILY_GOTO,
    FAMILY_SWITCH,
    FAMILY_IF,
    FAMILY_ARRAY_GET,
    FAMILY_ARRAY_PUT,
    FAMILY_FIELD,
    FAMILY_INVOKE,
    FAMILY_COMPUTE,
    FAMILY_COMPUTE_LITERAL, /* a subtraction among these is from the literal */
    FAMILY_NOT,
} DexFamily;

/* Which of a DEX file's tables an index is into. It is in the second unit; a jumbo string's takes two. */
typedef enum DexIndex {
    INDEX_NONE,
    INDEX_STRING,
    INDEX_TYPE,
    INDEX_FIELD,
    INDEX_METHOD,
    INDEX_CALL_SITE,
    INDEX_METHOD_HANDLE,
    INDEX_PROTO,
} DexIndex;

typedef struct DexOpcodeInfo {
    const char *mnemonic; /* NULL for a byte that is no opcode */
    uint8_t length, layout, family;
    char kind;    /* of the value that it moves: I for an int or a float, J for a long or a double, L... */
    uint8_t like; /* the JVM Opcode that computes or links the same way */
    uint8_t index;
    bool throws;
} DexOpcodeInfo;

extern const DexOpcodeInfo dex_opcode_info[256];

typedef struct DexInstruction {
    const DexOpcodeInfo *info;
    DexOpcode opcode;
    DexFamily family;
    uint32_t length;
    uint32_t registers[5]; /* in the order that they are written; of a range, only the first */
    uint32_t register_count;
    bool is_range;
    uint32_t index, proto; /* the second is a polymorphic call's */
    int64_t literal;       /* sign-extended and shifted into place; of a branch or a 31T, the distance */
} DexInstruction;

/* Safe on any bytes. False when `offset` is past the end, or the instruction there is unused or cut off. */
bool dex_decode(const uint8_t *code, uint32_t units, uint32_t offset, DexInstruction *instruction);

static inline uint32_t dex_register(const DexInstruction *instruction, uint32_t place)
{
    return instruction->is_range ? instruction->registers[0] + place
                                 : instruction->registers[place % COUNT_OF(instruction->registers)];
}

Flow dex_flow(const DexInstruction *instruction);

typedef enum PayloadKind { PAYLOAD_PACKED = 1, PAYLOAD_SPARSE, PAYLOAD_ARRAY } PayloadKind;

typedef struct Payload {
    PayloadKind kind;
    uint32_t count, width; /* the second in bytes, of an array's elements */
    const uint8_t *data;   /* a packed switch's first key, a sparse one's keys, or the elements */
} Payload;

/* The payload of the 31T instruction at `offset`. False unless a whole one of its kind is there, aligned. */
bool dex_payload(const uint8_t *code, uint32_t units, uint32_t offset, const DexInstruction *user,
                 Payload *payload);
int32_t payload_key(const Payload *payload, uint32_t place);
/* From the switch instruction. */
int32_t payload_distance(const Payload *payload, uint32_t place);

#endif
