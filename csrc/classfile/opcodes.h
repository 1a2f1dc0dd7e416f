/* The instruction set. Every table about instructions is made from the one list in opcodes.def. */
#ifndef CLASSFILE_OPCODES_H
#define CLASSFILE_OPCODES_H

#include "base/text.h"

typedef enum Opcode {
#define OPCODE(code, name, ...) OP_##name = (code),
#include "classfile/opcodes.def"
    OPCODE_COUNT
} Opcode;

/* What follows an opcode, and the length of the whole instruction; 0 when that varies. */
#define OPERAND_FORMATS(X)                                                             \
    X(NONE, 1)                                                                         \
    X(LOCAL_0, 1) /* the opcode implies a local */                                     \
    X(LOCAL_1, 1)                                                                      \
    X(LOCAL_2, 1)                                                                      \
    X(LOCAL_3, 1)                                                                      \
    X(LOCAL, 2)           /* u1 local; u2 after `wide` */                              \
    X(INCREMENT, 3)       /* u1 local, s1 amount; u2 and s2 after `wide` */            \
    X(BYTE, 2)            /* s1 value */                                               \
    X(SHORT, 3)           /* s2 value */                                               \
    X(ARRAY_TYPE, 2)      /* u1: see newarray_kind */                                  \
    X(BRANCH, 3)          /* s2 distance */                                            \
    X(FAR_BRANCH, 5)      /* s4 distance */                                            \
    X(TABLE, 0)           /* see Switch in code.h */                                   \
    X(LOOKUP, 0)          /* likewise */                                               \
    X(WIDE, 0)            /* the opcode that it widens, and that one's operands */     \
    X(NARROW_CONSTANT, 2) /* u1 pool index; every format below starts with a u2 one */ \
    X(CONSTANT, 3)                                                                     \
    X(CLASS, 3)                                                                        \
    X(DIMENSIONS, 4) /* a class, u1 dimensions */                                      \
    X(FIELD, 3)                                                                        \
    X(METHOD, 3)                                                                       \
    X(INTERFACE_METHOD, 5) /* then u1 argument slots, u1 zero */                       \
    X(CALL_SITE, 5)        /* then u2 zero */

typedef enum Operands {
#define X(format, length) OPERANDS_##format,
    OPERAND_FORMATS(X)
#undef X
} Operands;

/* Where control goes next. It can fall through only from the first two, and come back after a jsr. */
typedef enum Flow {
    FLOW_NEXT,
    FLOW_BRANCH,
    FLOW_JSR,
    FLOW_JUMP,
    FLOW_SWITCH,
    FLOW_RET,
    FLOW_RETURN,
    FLOW_THROW,
} Flow;

/* `pops` and `pushes` list values with the top of the stack last: I, J, F and D as in descriptors, A for a
 * reference, R for a return address, ? for whatever the operands say. In the instructions that move slots
 * whatever their type, a digit is a slot, counted from the top. */
typedef struct OpcodeInfo {
    const char *mnemonic; /* NULL for a byte that is no opcode */
    uint8_t length;       /* 0 when it varies, or for a byte that is no opcode */
    uint8_t operands;     /* an Operands */
    uint8_t flow;         /* a Flow */
    char pops[5], pushes[7];
} OpcodeInfo;

extern const OpcodeInfo opcode_info[256];

/* The descriptor of the elements that newarray's operand asks for; 0 for an invalid operand. */
static inline char newarray_kind(uint8_t operand)
{
    return (char)(operand >= 4 && operand <= 11 ? "ZCFDBSIJ"[operand - 4] : 0);
}

#endif
