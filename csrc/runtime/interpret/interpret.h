/* The interpreter, and the slow paths that it leaves to other files. Calls between Java methods never recurse
 * in C. Each function here that takes a frame needs its `pc` saved, and the frame to be the thread's. */
#ifndef RUNTIME_INTERPRET_INTERPRET_H
#define RUNTIME_INTERPRET_INTERPRET_H

#include "runtime/translate/routine.h"

/* Room past the stack's limit, for arguments that are copied before the check and for a forwarded call. */
enum { STACK_SLACK = 8192, CALL_CACHE_SIZE = 2048 };

/* What the call sites that meet many classes have selected. */
typedef struct CallCache {
    const Instruction *site;
    const Class *cls;
    Routine *routine;
} CallCache;

static inline CallCache *call_cache_entry(const Runtime *runtime, const Instruction *site, const Class *cls)
{
    return &runtime->calls[(((uintptr_t)site >> 4) ^ hash_pointer(cls)) % CALL_CACHE_SIZE];
}

/* Due before loaders are unloaded. */
void call_caches_clear(Runtime *runtime);

/* Runs `frame`, whose caller is one of C's, to its end. */
Value interpret(Thread *thread, Frame *frame);

/* Resolves a LINK, fills in its operands and gives the operation to run. The instruction becomes that
 * operation for good, unless a class that it needs is still being initialized. DO_LINK with an error, or
 * after a cast or test of null, which resolves nothing. */
Operation link_instruction(Thread *thread, Frame *frame);
/* The callee of a CALL_VIRTUAL that the cache does not know. */
Routine *select_routine(Thread *thread, Frame *frame, Class *receiver);
/* The callee of a CALL_HANDLE or CALL_MEMBER. */
Routine *handle_routine(Thread *thread, Frame *frame);

/* Finds the handler for `exception`, or if that is NULL for the thread's error, and gives its frame with `pc`
 * and the exception in place. NULL, with an error, when it gets to C. */
Frame *unwind(Thread *thread, Frame *frame, Object *exception);

void fail_cast(Thread *thread, const Class *from, const Class *to);

static inline Value call_argument(const Frame *frame, unsigned slot)
{
    const Instruction *pc = frame->pc;
    return frame->registers[slot < NAMED_ARGUMENTS ? pc[1].arguments[slot] : pc->b + slot - NAMED_ARGUMENTS];
}

#endif
