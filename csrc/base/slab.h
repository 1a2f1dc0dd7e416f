/* Blocks that are freed one by one, yet made in bulk. Once a Slabs has given out a few megabytes it carves
 * them from huge pages, which saves most page faults; a slab goes back to the system with its last block. */
#ifndef BASE_SLAB_H
#define BASE_SLAB_H

#include "base/text.h"

/* One thread's. Zero is a fresh one. */
typedef struct Slabs {
    struct Slab *current;
    size_t used; /* of the current slab; before the first, the total so far */
} Slabs;

/* 8-aligned, or NULL. With no `slabs` the block comes from the C heap. */
void *slab_alloc(Slabs *slabs, size_t size);
/* Any thread may free a block, even after slabs_end. Takes NULL. */
void slab_free(const void *block);
void slabs_end(Slabs *slabs);

#endif
