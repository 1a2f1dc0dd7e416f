/* What a method's own control flow says about a failure at one of its instructions. */
#ifndef SCAN_GUARDS_H
#define SCAN_GUARDS_H

#include "base/error.h"
#include "classfile/code.h"

/* A set of the errors that linking can throw. */
typedef uint32_t ErrorSet;

enum { ERROR_SET_BITS = ERROR_VERIFY - ERROR_CLASS_NOT_FOUND + 1, ALL_ERRORS = (1 << ERROR_SET_BITS) - 1 };

/* Any other kind counts as a LinkageError. */
static inline ErrorSet error_set_of(ErrorKind kind)
{
    bool listed = kind >= ERROR_CLASS_NOT_FOUND && kind <= ERROR_VERIFY;
    return 1U << ((listed ? kind : ERROR_LINKAGE) - ERROR_CLASS_NOT_FOUND);
}

/* A handler that catches some of those errors and can go on without throwing. */
typedef struct Guard {
    uint16_t start, end;
    ErrorSet catches;
    bool blanket; /* it catches Error or Throwable, and so was not written with linkage in mind */
} Guard;

/* Zero is ready for use, and it can be used again. */
typedef struct Guards {
    VECTOR(Guard) list;
    VECTOR(struct Caught) by_offset; /* up to the end of the last guard */
    VECTOR(uint32_t) pending;
    Buffer seen;
} Guards;

/* Safe on unverified code. False when memory runs out. */
bool guards_find(Guards *guards, const ClassDef *def, const Code *code);
/* What is caught at `offset`. Of an error that arises `in_callee`, a blanket handler is taken to expect
 * only a missing class, as when it probes for a library: it could otherwise excuse a whole program. */
ErrorSet guards_at(const Guards *guards, uint32_t offset, bool in_callee);
void guards_free(Guards *guards);

/* A walk forwards through a method's code. Zero is its start. */
typedef struct Certainty {
    uint32_t offset;
    uint32_t skipped_to; /* an earlier instruction can jump or return past all that is before this */
} Certainty;

/* Whether every run of the method that does not throw gets to `offset`. The offsets must not decrease. */
bool is_unconditional(Certainty *walk, const Code *code, uint32_t offset);

#endif
