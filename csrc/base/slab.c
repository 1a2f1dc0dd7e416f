#include "base/slab.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/os.h"

enum { SLAB_SIZE = OS_HUGE_PAGE, LARGEST_BLOCK = SLAB_SIZE / 16 };

/* Each block follows a pointer to its slab, or a NULL. */
typedef struct Slab {
    atomic_size_t holders; /* its blocks, and the Slabs that fills it */
} Slab;

static void let_go(Slab *slab)
{
    if (slab && atomic_fetch_sub(&slab->holders, 1) == 1)
        os_release(slab, SLAB_SIZE);
}

void *slab_alloc(Slabs *slabs, size_t size)
{
    size = (size + sizeof(Slab *) + 7) & ~(size_t)7;
    bool fits = slabs && size <= LARGEST_BLOCK;
    if (fits && slabs->used + size > SLAB_SIZE) {
        Slab *slab = os_allocate(SLAB_SIZE);
        if (!slab)
            return NULL;
        atomic_init(&slab->holders, 1);
        let_go(slabs->current);
        *slabs = (Slabs){slab, sizeof *slab};
    }
    Slab *slab = fits ? slabs->current : NULL;
    Slab **header = (Slab **)(slab ? (char *)slab + slabs->used : malloc(size));
    if (!header)
        return NULL;
    if (slab)
        atomic_fetch_add_explicit(&slab->holders, 1, memory_order_relaxed);
    if (fits)
        slabs->used += size;
    *header = slab;
    return (void *)(header + 1);
}

void slab_free(const void *block)
{
    Slab **header = block ? (Slab **)block - 1 : NULL;
    if (header && *header)
        let_go(*header);
    else
        free((void *)header);
}

void slabs_end(Slabs *slabs)
{
    let_go(slabs->current);
    *slabs = (Slabs){};
}
