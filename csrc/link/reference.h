/* One use of a symbolic reference, linked as running it would link it, short of running any Java code. */
#ifndef LINK_REFERENCE_H
#define LINK_REFERENCE_H

#include "classfile/opcodes.h"
#include "model/loader.h"

/* What a reference stands for. A member comes with the class that the reference names. */
typedef struct Target {
    Class *cls;
    Field *field;
    Method *method; /* as resolved; for invokespecial, as selected */
} Target;

/* Whether the entry is a symbolic reference that this instruction can use. Verified code has no other
 * operands but numbers and strings. */
bool is_reference(const Pool *pool, Opcode opcode, uint32_t index);

/* Links an entry that has passed is_reference. A method handle's target is its member. For a dynamic entry,
 * this resolves its type alone: its bootstrap method and arguments are constants of their own. */
bool link_reference(Thread *thread, const Method *user, Opcode opcode, uint32_t index, Target *target);

/* The instruction that a kind of method handle behaves as (JVMS 5.4.3.5). */
Opcode handle_opcode(HandleKind kind);

#endif
