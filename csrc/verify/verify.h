/* Bytecode verification (JVMS 4.10), as HotSpot does it.
 *
 * Nearly all of the work needs no other class. A precheck does that part on any thread: it takes the answer
 * to each question about the class hierarchy to be yes, and records the question. verify_class then asks
 * them in order, loading what HotSpot would load, and goes over the code again only after a no. */
#ifndef VERIFY_VERIFY_H
#define VERIFY_VERIFY_H

#include "model/vm.h"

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
 * ahead, or is at fault, or memory runs out; verify_class then does all the work and reports the error. */
Precheck *verify_precheck(const VM *vm, const ClassDef *def, VerifyScratch *scratch);
/* Takes NULL too. */
void precheck_free(Precheck *precheck);
void verify_scratch_free(VerifyScratch *scratch);

#endif
