/* All that an audit needs from a class's code, which a worker can gather without the VM's lock. */
#ifndef SCAN_SKETCH_H
#define SCAN_SKETCH_H

#include "scan/guards.h"
#include "scan/uses.h"

typedef struct Stroke {
    Use use;
    uint16_t method; /* its place in the class */
    bool unconditional;
    ErrorSet caught, caught_in_callee; /* see guards_at */
} Stroke;

typedef struct Sketch {
    bool excessive; /* as in uses_are_excessive; it then has no strokes */
    size_t count;
    Stroke items[];
} Sketch;

/* One thread's scratch space. Zero is a fresh one. */
typedef struct Sketcher {
    VECTOR(Stroke) strokes;
    Uses uses;
    Guards guards;
    Slabs slabs;
    uint32_t recent[128]; /* by pool index, one more than the place of the latest stroke */
} Sketcher;

/* Lists each method's uses in order, without those that only repeat an earlier one. NULL when memory runs
 * out. */
Sketch *sketch_class(const ClassDef *def, Sketcher *sketcher);
/* Takes NULL. */
void sketch_free(void *sketch);
void sketcher_free(Sketcher *sketcher);

#endif
