/* The uses that a method's code makes of symbolic references. */
#ifndef SCAN_USES_H
#define SCAN_USES_H

#include "link/reference.h"

typedef enum UseKind {
    USE_INSTRUCTION,
    USE_BOOTSTRAP, /* a bootstrap method or argument of the dynamic instruction at `offset` */
    USE_CATCH,     /* the type that the handler at `offset` catches */
} UseKind;

/* `opcode` is the instruction; for the other kinds ldc, which links them the same way. */
typedef struct Use {
    uint16_t index, offset;
    uint8_t opcode, kind;
} Use;

/* A vector of one method's uses. */
typedef struct Uses {
    Use *items;
    size_t count, capacity;
    size_t arguments; /* of bootstrap methods, looked at for the whole class */
} Uses;

/* Every method can use the same 65,535 bootstrap arguments. A class may have this many such uses, and that
 * many for each of its bytes. */
constexpr int FREE_ARGUMENT_USES = 1 << 16;
constexpr int ARGUMENT_USES_PER_BYTE = 4;

static inline bool uses_are_excessive(const ClassDef *def, const Uses *uses)
{
    return uses->arguments > FREE_ARGUMENT_USES + (size_t)ARGUMENT_USES_PER_BYTE * def->file_size;
}

/* Replaces the contents of `uses` with those of `method`: its instructions in order, a dynamic one after its
 * bootstrap method and arguments, then its handlers. A bootstrap method is listed at its first use in the
 * method alone. Safe on unverified code, of which it lists what makes sense. Needs no lock. False when memory
 * runs out or the uses are excessive. */
bool method_uses(const ClassDef *def, const MethodDef *method, Uses *uses);
/* Stores the error for one of those two. */
bool fail_uses(Error **error, const ClassDef *def, bool excessive);

/* Links one use, and says in any error where it is. */
bool link_use(Thread *thread, const Method *user, Use use, Target *target);

/* What a use names: NULL where it has no class, or no member. */
typedef struct UseNames {
    const Symbol *cls, *name, *descriptor;
} UseNames;

UseNames use_names(const Pool *pool, Use use);

#endif
