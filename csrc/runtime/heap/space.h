/* The heap's inside, for the collector and for the interpreter's allocation.
 *
 * The heap is a run of blocks. A small object is a cell in a block of one cell size; a large one has whole
 * blocks. Sweeping is lazy: allocation bumps through the runs of cells that the last collection left
 * unmarked. */
#ifndef RUNTIME_HEAP_SPACE_H
#define RUNTIME_HEAP_SPACE_H

#include "runtime/heap/heap.h"

enum {
    BLOCK_SIZE = 32 << 10,
    TINY_SIZE = 128, /* up to here, a size class is the size in words */
    SIZE_CLASSES = 40,
    HANDLES_PER_CHUNK = 256,
};

typedef enum BlockUse { BLOCK_FREE, BLOCK_CELLS, BLOCK_LARGE, BLOCK_CONTINUED } BlockUse;

typedef struct Block {
    uint8_t use, size_class;
    uint32_t next; /* of cells, the next block to sweep, or 0; of a large object, its number of blocks */
} Block;

/* Where objects of one size come from. */
typedef struct Bump {
    char *next, *end;        /* zeroed cells */
    char *sweep, *sweep_end; /* cells that have yet to be looked at */
    uint32_t unswept;        /* the first block of a list, or 0 */
    uint32_t size;
} Bump;

typedef struct Heap {
    Bump bumps[SIZE_CLASSES];
    char *start;
    Block *blocks; /* block 0 is never used, so that no Ref is 0 */
    uint32_t block_count, high_water, usable, lowest_free, blocks_used;
    uint64_t *marks;           /* a bit for each word below the high water of the last collection */
    size_t live, allocated;    /* bytes: at the last collection, and since */
    size_t charged, requested; /* bytes outside it: in all, and since the cleaners were last awaited */
    uint32_t countdown;        /* to the next collection that a test has asked for */
    uint64_t collections, collection_time;

    VECTOR(Handle *) handle_chunks;
    Handle *free_handles;
    _Atomic(Handle *) released_handles;
    Table attachments;
} Heap;

/* 0 for a large object. */
unsigned size_class_of(size_t size);
/* Zeroed memory, which is no root; NULL with an error. May collect. */
Object *heap_allocate(Thread *thread, size_t size);
/* Collects if a test has asked for that. */
void heap_stress(Thread *thread);
/* Frees the blocks that hold no marked object, and lists the others for sweeping. */
void heap_sweep(Runtime *runtime);
void handles_free(Heap *heap);

/* A zeroed cell, or NULL when heap_allocate is needed. */
static inline Object *bump_take(Bump *bump)
{
    char *cell = bump->next;
    if (UNLIKELY(cell == bump->end))
        return NULL;
    bump->next = cell + bump->size;
    return (Object *)cell;
}

static inline bool heap_is_marked(const Heap *heap, const void *cell)
{
    size_t word = (size_t)((const char *)cell - heap->start) / 8;
    return heap->marks[word / 64] >> (word % 64) & 1;
}

/* For the collector: forgets the interned strings that are not marked. */
void strings_sweep(Runtime *runtime);

#endif
