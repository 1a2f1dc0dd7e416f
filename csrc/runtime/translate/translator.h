/* What the parts of the class-file front end share. The code has been verified, or is the JDK's own.
 *
 * Each slot of the operand stack has a register, its *home*. A constant or a local that is pushed is only
 * noted, and the instruction that pops it reads it from where it is. At a label every slot is at home. */
#ifndef RUNTIME_TRANSLATE_TRANSLATOR_H
#define RUNTIME_TRANSLATE_TRANSLATOR_H

#include "classfile/code.h"
#include "runtime/translate/builder.h"

typedef enum OperandKind { IN_REGISTER, CONSTANT, NULL_CONSTANT, UPPER_HALF } OperandKind;

typedef struct Operand {
    int64_t value; /* a constant's bits, or a register */
    OperandKind kind;
    uint32_t home;
} Operand;

/* What is known of each offset, which is also its label. */
typedef struct Mark {
    uint16_t depth;
    uint16_t subroutine; /* one more than the place of the one that it is in, or 0 */
    bool is_target, queued, translated;
} Mark;

typedef struct Translator {
    Builder out;
    const Pool *pool;
    Code code;
    Mark *marks;
    VECTOR(uint32_t) queue;
    Operand *stack;
    uint32_t depth;
    uint32_t settled;          /* the slots below this are at home */
    uint32_t references;       /* added to a local that holds a reference; see subroutines.c */
    uint32_t lock, base;       /* registers: a synchronized method's monitor, and the first home */
    size_t result, result_end; /* the instructions that made the top slot, if nothing has followed them */
    uint32_t offset, next;
    uint16_t subroutine;
    VECTOR(struct Subroutine) subroutines;
    VECTOR(struct Return) returns;
} Translator;

/* operands.c. A `kind` is one of I, F, J, D and A; a long or double is two slots. */
void push_operand(Translator *t, OperandKind what, int64_t value, char kind);
/* Pushes what the instruction at `producer`, the latest, writes to the first free home. */
void push_result(Translator *t, size_t producer, char kind);
Operand pop_operand(Translator *t, char kind);
/* Emits a constant into its home if need be. */
uint32_t operand_register(Translator *t, Operand operand);
uint32_t pop_register(Translator *t, char kind);
/* Brings the slots from `first` up home. */
void settle_from(Translator *t, uint32_t first);
/* Due before a local's register is written. */
void settle_readers(Translator *t, uint32_t local);
void store_local(Translator *t, uint32_t local, char kind);
/* pop, dup, swap and their like. */
void shuffle(Translator *t, Opcode opcode);

static inline uint32_t next_home(const Translator *t)
{
    return t->base + t->depth;
}

/* bytecode.c: notes that control reaches `offset` with a settled stack, and gives its label. */
uint32_t reach(Translator *t, uint32_t offset, uint32_t depth, uint16_t subroutine);
/* instructions.c: translates the one at `t->offset`, and may move `t->next`. False if control cannot go on.
 */
bool translate_instruction(Translator *t);

/* subroutines.c */
void separate_references(Translator *t);
void translate_jsr(Translator *t, uint32_t target);
void translate_ret(Translator *t, uint32_t local);
/* Due after everything that is reached. */
void finish_subroutines(Translator *t);

#endif
