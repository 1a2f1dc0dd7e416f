/* Verification of DEX code, by type inference. As on ART, only malformed code is a VerifyError. Where the
 * answer depends on a class that does not load, the instruction checks its operand when it runs. */
#ifndef VERIFY_DEX_H
#define VERIFY_DEX_H

#include "classfile/code.h"
#include "dex/instruction.h"
#include "model/loader.h"

/* What is known of each unit of a method's code. */
enum { UNIT_START = 1, UNIT_TARGET = 2, UNIT_REACHED = 4 };

/* Before the instruction at `offset`, a register must be seen to hold null or an instance of a class. */
typedef struct LateCheck {
    uint32_t offset, reg;
    Symbol *type;
} LateCheck;

/* Zero to begin with. */
typedef struct DexFacts {
    uint8_t *units;
    VECTOR(LateCheck) checks; /* in the order of the code */
} DexFacts;

/* Both load classes, and so can run the host's code. */
bool verify_dex_method(Thread *thread, const Method *method, DexFacts *facts);
/* After a failure, `judged` says whether the error is the verifier's own, about the code. */
bool verify_dex_class(Thread *thread, Class *cls, bool *judged);
void dex_facts_free(DexFacts *facts);

#endif
