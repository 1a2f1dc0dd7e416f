/* Bytecode verification (JVMS 4.10), as HotSpot does it.
 *
 * Nearly all of the work needs no other class. A precheck does that part on any thread: it takes the answer
 * to each question about the class hierarchy to be yes, and records the question. verify_class then asks
 * them in order, loading what HotSpot would load, and goes over the code again only after a no. */
#ifndef VERIFY_VERIFY_H
#define VERIFY_VERIFY_H

#include "model/vm.h"

/* The steps of work that one class may take, each about one slot compared or copied: this many, and that many
 * for each byte of the class, up to the most. */
constexpr int VERIFY_FREE_STEPS = 1 << 22;
constexpr int VERIFY_STEPS_PER_BYTE = 1024;
constexpr int MAX_VERIFY_STEPS = 1 << 28;
/* In any one table. */
constexpr int MAX_VERIFY_BYTES = 64 << 20;

static inline int64_t verify_allowance(const ClassDef *def)
{
    int64_t steps = VERIFY_FREE_STEPS + (int64_t)def->file_size * VERIFY_STEPS_PER_BYTE;
    return steps < MAX_VERIFY_STEPS ? steps : MAX_VERIFY_STEPS;
}

/* Says that the class is past one of those. */
void describe_verify_limit(Buffer *out, const ClassDef *def);

typedef struct Precheck Precheck;

/* Working memory, which one thread may reuse for the classes of one VM. Zero is an empty one. */
typedef struct VerifyScratch {
    struct Workspace *workspace;
} VerifyScratch;

/* Verifies the methods of this one class; its supertypes and its state are the caller's concern.
 * `precheck` is one made from the class's def, or NULL. Loads classes, so it can run Python, which may
 * verify other classes. */
bool verify_class(Thread *thread, Class *cls, const Precheck *precheck);

/* Needs no lock: it touches only the def and the VM's fixed fields. NULL when the class cannot be checked
 * ahead in a short time, or is at fault, or memory runs out; verify_class then does all the work and reports
 * the error. */
Precheck *verify_precheck(const VM *vm, const ClassDef *def, VerifyScratch *scratch);
/* Takes NULL too. */
void precheck_free(Precheck *precheck);
void verify_scratch_free(VerifyScratch *scratch);

#endif
