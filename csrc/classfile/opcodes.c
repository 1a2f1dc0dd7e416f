#include "classfile/opcodes.h"

enum {
#define X(format, length) LENGTH_##format = (length),
    OPERAND_FORMATS(X)
#undef X
};

const OpcodeInfo opcode_info[256] = {
#define OPCODE(code, name, mnemonic, operands, flow, pops, pushes) \
    [code] = {mnemonic, LENGTH_##operands, OPERANDS_##operands, FLOW_##flow, {pops}, {pushes}},
#include "classfile/opcodes.def"
};
