#include "dex/step.h"

Step dalvik_step(const Code *code, uint32_t offset)
{
    DexInstruction instruction;
    if (!dex_decode(code->bytes, code_end(code), offset, &instruction))
        return (Step){};
    Flow flow = dex_flow(&instruction);
    uint8_t opcode = instruction.opcode == DEX_MONITOR_ENTER  ? OP_MONITORENTER
                     : instruction.opcode == DEX_MONITOR_EXIT ? OP_MONITOREXIT
                                                              : instruction.info->like;
    return (Step){instruction.length, instruction.index,
                  flow == FLOW_BRANCH || flow == FLOW_JUMP ? (int32_t)instruction.literal : 0, opcode,
                  (uint8_t)flow};
}
