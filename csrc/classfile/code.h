/* A method's Code attribute (JVMS 4.7.3), decoded on demand. The parser has checked the attribute's
 * layout but not its instructions: step through them with instruction_length, which is safe on any bytes,
 * and check each pool index with pool_tag. */
#ifndef CLASSFILE_CODE_H
#define CLASSFILE_CODE_H

#include "base/cursor.h"
#include "classfile/opcodes.h"
#include "model/classdef.h"

typedef struct Code {
    const uint8_t *bytes;
    const uint8_t *handlers; /* see code_handler */
    uint32_t length, handler_count;
    uint32_t max_stack, max_locals;
    uint32_t attributes; /* where its attribute count is in ClassDef.bytes */
    bool is_dex;         /* see dex/instruction.h */
} Code;

typedef struct Handler {
    uint16_t start, end, target;
    uint16_t catch_type; /* the pool index of a class; 0 for any */
} Handler;

/* `method->code` must not be 0. */
Code code_of(const ClassDef *def, const MethodDef *method);

static inline Handler code_handler(const Code *code, uint32_t index)
{
    const uint8_t *p = code->handlers + (size_t)index * 8;
    return (Handler){load_u2(p), load_u2(p + 2), load_u2(p + 4), load_u2(p + 6)};
}

uint32_t instruction_varying_length(const Code *code, uint32_t offset);

/* The length of the instruction at `offset`, which is below `code->length`. 0 when there is no such
 * instruction or it runs past the end. The functions below need an offset that has passed this one. */
static inline uint32_t instruction_length(const Code *code, uint32_t offset)
{
    uint32_t length = opcode_info[code->bytes[offset]].length;
    if (UNLIKELY(!length))
        return instruction_varying_length(code, offset);
    return length <= code->length - offset ? length : 0;
}

/* The pool index, itself unchecked, in the instruction that starts at `at`; 0 when it has none. */
static inline uint32_t instruction_pool_index(const uint8_t *at)
{
    unsigned operands = opcode_info[*at].operands;
    return operands > OPERANDS_NARROW_CONSTANT    ? load_u2(at + 1)
           : operands == OPERANDS_NARROW_CONSTANT ? at[1]
                                                  : 0;
}

/* The local that a load, store, iinc or ret uses, with or without `wide`. */
static inline uint32_t instruction_local(const uint8_t *at)
{
    unsigned operands = opcode_info[*at].operands;
    return operands <= OPERANDS_LOCAL_3 ? operands - OPERANDS_LOCAL_0
           : *at == OP_WIDE             ? load_u2(at + 2)
                                        : at[1];
}

/* How far a branch or jsr goes from its own start. */
static inline int32_t instruction_distance(const uint8_t *at)
{
    return opcode_info[*at].operands == OPERANDS_FAR_BRANCH ? (int32_t)load_u4(at + 1)
                                                            : (int16_t)load_u2(at + 1);
}

/* A tableswitch or lookupswitch. Distances are from the instruction's start. */
typedef struct Switch {
    const uint8_t *cases;
    uint32_t count;
    int32_t low; /* a table's first key */
    int32_t default_distance;
    bool is_table;
} Switch;

Switch switch_at(const Code *code, uint32_t offset);

static inline int32_t switch_key(const Switch *choice, uint32_t index)
{
    return (int32_t)(choice->is_table ? (uint32_t)choice->low + index
                                      : load_u4(choice->cases + (size_t)index * 8));
}

static inline int32_t switch_distance(const Switch *choice, uint32_t index)
{
    return (int32_t)load_u4(choice->cases + (choice->is_table ? (size_t)index * 4 : (size_t)index * 8 + 4));
}

/* Where the operands of the switch at `offset` start, after its padding. */
static inline uint32_t switch_operands(uint32_t offset)
{
    return (offset + 4) & ~3U;
}

#endif
