/* Which instruction pushed each value on a method's operand stack, for the message of a
 * NullPointerException. Like HotSpot, it does not go round a loop again for what a backward branch brings. */
#ifndef RUNTIME_REFLECT_ORIGINS_H
#define RUNTIME_REFLECT_ORIGINS_H

#include "classfile/code.h"
#include "model/vm.h"

enum { NO_ORIGIN = UINT16_MAX };

/* The state before an instruction. */
typedef struct OriginState {
    uint64_t written; /* which of the first 64 locals may have been stored to */
    uint32_t depth;
    uint16_t origins[]; /* an offset for each slot, from the bottom; NO_ORIGIN where paths disagree */
} OriginState;

typedef struct Origins {
    const Pool *pool;
    Code code;
    OriginState **states; /* for each offset; NULL where no instruction was reached */
} Origins;

/* The method has code, and its class is linked. False when memory runs out or the method is too large to be
 * worth it. Either way, origins_free is due. */
bool origins_find(Origins *origins, const Method *method);
void origins_free(Origins *origins);

/* The member that the field or invoke instruction at `at` names, and its type. NULL for a bad operand. */
const struct Signature *instruction_member(const Pool *pool, const uint8_t *at, MemberRef *member);

#endif
