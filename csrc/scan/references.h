/* Resolving every symbolic reference of one class, in the order of its code. */
#ifndef SCAN_REFERENCES_H
#define SCAN_REFERENCES_H

#include "scan/uses.h"

typedef struct Reference {
    const Method *user;
    Use use;
    Target target;
    Error *error;
} Reference;

typedef VECTOR(Reference) References;

/* Lists the first use of each entry by each kind of instruction, and its first use that fails. False only
 * when the work must end. */
bool class_list_references(Thread *thread, Class *cls, References *references);
void references_free(References *references);

/* Stops at the first failure. */
bool class_resolve_all(Thread *thread, Class *cls);

#endif
