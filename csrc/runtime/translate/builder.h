/* Assembling a Routine. A front end names targets by label, and says which instruction each label is. */
#ifndef RUNTIME_TRANSLATE_BUILDER_H
#define RUNTIME_TRANSLATE_BUILDER_H

#include "classfile/opcodes.h"
#include "runtime/translate/routine.h"

/* Once memory has run out `failed` stays set, and what is emitted goes nowhere. */
typedef struct Builder {
    Thread *thread;
    Method *method;
    VECTOR(Instruction) code;
    VECTOR(Place) places;
    VECTOR(Catch) catches; /* their targets are labels */
    uint32_t *labels;      /* one more than each label's instruction, or 0 */
    Place here;            /* `offset`, `top` and `unguarded` for what is emitted next */
    uint32_t register_count, caught;
    bool failed;
    Instruction spare;
} Builder;

static inline Writes writes_of(char kind)
{
    return kind == 'J' || kind == 'D'               ? WRITES_WIDE
           : kind == 'A' || kind_is_reference(kind) ? WRITES_REFERENCE
                                                    : WRITES_PRIMITIVE;
}

/* The operation for a JVM instruction that only computes. */
Operation computation_of(Opcode opcode);
/* Whether the second of a pair of operations can be used with this operand. */
bool takes_constant(Operation operation, int64_t constant);
/* It does nothing, so a call of it is left out. */
bool is_object_constructor(const VM *vm, const Pool *pool, MemberRef ref);

/* The result is valid until the next one. */
Instruction *emit_operation(Builder *builder, Operation operation, Writes writes, uint32_t a, uint32_t b,
                            uint32_t c);
void emit_move(Builder *builder, uint32_t to, uint32_t from, Writes writes);
void emit_constant(Builder *builder, uint32_t to, int64_t value, Writes writes);
/* An instruction that is to be linked as `opcode` would link that pool entry. */
Instruction *emit_linked(Builder *builder, unsigned opcode, uint32_t index, Writes writes, uint32_t a,
                         uint32_t b, uint32_t c);
void emit_call(Builder *builder, unsigned opcode, uint32_t index, Writes writes, uint32_t result,
               const uint16_t *named, uint32_t rest);
/* A RETURN, RETURN_K, THROW, NATIVE or FAIL. */
Instruction *emit_end(Builder *builder, Operation operation, uint32_t a);
/* `operation` is an IF, which compares `a` with the register or the constant in `other`. */
void emit_branch(Builder *builder, Operation operation, uint32_t a, int32_t other, uint32_t label);
void emit_jump(Builder *builder, uint32_t label);
/* The caller fills in the cases, with labels for targets. NULL when memory runs out. */
Cases *emit_switch(Builder *builder, bool is_table, uint32_t a, uint32_t count);

/* For a synchronized method, whose monitor is kept in the register `lock`. The second comes after all else,
 * and makes `label` a handler that leaves the monitor. */
void emit_lock(Builder *builder, uint32_t lock);
void emit_unlock_handler(Builder *builder, uint32_t lock, uint32_t label);

static inline void builder_bind(Builder *builder, uint32_t label)
{
    builder->labels[label] = (uint32_t)builder->code.count + 1;
}

/* Makes the routine in the loader's arena, and frees the builder's lists. NULL with an error. */
Routine *builder_finish(Builder *builder);

/* Fails for a method whose frame maps would take too much memory or time. */
Routine *refuse_method(Thread *thread, const Method *method);

/* The front ends. The second verifies the method again, and so can run any code. */
Routine *translate_bytecode(Thread *thread, Method *method);
Routine *translate_dalvik(Thread *thread, Method *method);

#endif
