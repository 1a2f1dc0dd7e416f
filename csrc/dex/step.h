/* One instruction of either format, as far as a scan of references and control flow needs it. Offsets are in
 * the format's own units. */
#ifndef DEX_STEP_H
#define DEX_STEP_H

#include "classfile/code.h"
#include "dex/instruction.h"

typedef struct Step {
    uint32_t length;  /* 0 when there is no whole instruction */
    uint32_t index;   /* into the pool, unchecked; 0 when it has none */
    int32_t distance; /* of a branch or a jump */
    uint8_t opcode;   /* the Opcode that links the same way */
    uint8_t flow;
} Step;

Step dalvik_step(const Code *code, uint32_t offset);

static inline uint32_t code_end(const Code *code)
{
    return code->length >> code->is_dex;
}

/* Safe on any bytes. It is inlined so that a caller pays only for the fields that it reads. */
INLINE Step code_step(const Code *code, uint32_t offset)
{
    if (UNLIKELY(code->is_dex))
        return dalvik_step(code, offset);
    uint32_t length = offset < code->length ? instruction_length(code, offset) : 0;
    if (!length)
        return (Step){};
    const uint8_t *at = code->bytes + offset;
    uint8_t flow = opcode_info[*at].flow;
    return (Step){length, instruction_pool_index(at),
                  flow == FLOW_BRANCH || flow == FLOW_JUMP ? instruction_distance(at) : 0, *at, flow};
}

#endif
