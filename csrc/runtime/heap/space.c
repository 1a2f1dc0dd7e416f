/* Blocks and cells. */
#include "runtime/heap/space.h"

#include "base/os.h"

enum {
    FIRST_THRESHOLD = 16 << 20, /* bytes allocated before the first collection, and at least between two */
    OVERDRAFT = 2 << 20,        /* past the limit, for making the OutOfMemoryError */
    GROWTH = OS_HUGE_PAGE / BLOCK_SIZE,
    MARK_WORDS_PER_BLOCK = BLOCK_SIZE / 8 / 64,
    POISON = 0xDB,
};

static const uint16_t larger_sizes[] = {144,  160,  192,  224,  256,  320,   384,  448,
                                        512,  640,  768,  1024, 1256, 1632,  2048, 2728,
                                        3272, 4096, 5456, 6552, 8192, 10920, 16384};

static_assert(TINY_SIZE / 8 + 1 + COUNT_OF(larger_sizes) == SIZE_CLASSES, "a size class for each size");

unsigned size_class_of(size_t size)
{
    if (size <= TINY_SIZE)
        return (unsigned)(size + 7) / 8;
    for (unsigned i = 0; i < COUNT_OF(larger_sizes); i++)
        if (size <= larger_sizes[i])
            return TINY_SIZE / 8 + 1 + i;
    return 0;
}

bool heap_create(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (runtime->heap)
        return true;
    /* Twice the limit, so that a large object finds room between others that cannot move. */
    size_t size = 2 * runtime->options.max_heap + (size_t)4 * OVERDRAFT;
    size =
        (size < MAX_HEAP_SIZE + OVERDRAFT ? size : MAX_HEAP_SIZE + OVERDRAFT) / OS_HUGE_PAGE * OS_HUGE_PAGE;
    Heap *heap = calloc(1, sizeof *heap);
    char *start = heap ? os_reserve(size) : NULL;
    if (!start) {
        free(heap);
        return fail_no_memory(&thread->error);
    }
    *heap = (Heap){
        .start = start, .block_count = (uint32_t)(size / BLOCK_SIZE), .high_water = 1, .lowest_free = 1};
    for (unsigned i = 0; i < SIZE_CLASSES; i++)
        heap->bumps[i].size = i <= TINY_SIZE / 8 ? i * 8 : larger_sizes[i - TINY_SIZE / 8 - 1];
    runtime->heap = heap;
    runtime->near = start;
    return true;
}

void heap_free(Runtime *runtime)
{
    Heap *heap = runtime->heap;
    if (!heap)
        return;
    handles_free(heap);
    os_unreserve(heap->start, (size_t)heap->block_count * BLOCK_SIZE);
    free(heap->blocks);
    free(heap->marks);
    free(heap);
    runtime->heap = NULL;
}

static char *block_start(const Heap *heap, uint32_t block)
{
    return heap->start + (size_t)block * BLOCK_SIZE;
}

/* Makes the first `count` blocks usable. */
static bool grow(Heap *heap, uint32_t count)
{
    if (count <= heap->usable)
        return true;
    count = (count + GROWTH - 1) / GROWTH * GROWTH;
    Block *blocks = count <= heap->block_count ? realloc(heap->blocks, count * sizeof *blocks) : NULL;
    if (!blocks)
        return false;
    heap->blocks = blocks;
    memset(blocks + heap->usable, 0, (count - heap->usable) * sizeof *blocks);
    /* A VM that does little should not pay for a huge page. */
    if (!os_commit(block_start(heap, heap->usable), (size_t)(count - heap->usable) * BLOCK_SIZE,
                   heap->usable))
        return false;
    heap->usable = count;
    return true;
}

static bool has_room(const Thread *thread, size_t size)
{
    const Runtime *runtime = runtime_of(thread);
    const Heap *heap = runtime->heap;
    size_t limit = runtime->options.max_heap + (thread->java->may_overdraw ? OVERDRAFT : 0);
    return size <= limit && (size_t)heap->blocks_used * BLOCK_SIZE + heap->charged <= limit - size;
}

/* The first of `count` zeroed blocks, or 0. */
static uint32_t take_blocks(Thread *thread, uint32_t count, BlockUse use)
{
    Heap *heap = runtime_of(thread)->heap;
    if (!has_room(thread, (size_t)count * BLOCK_SIZE))
        return 0;
    while (heap->lowest_free < heap->high_water && heap->blocks[heap->lowest_free].use)
        heap->lowest_free++;
    uint32_t first = heap->lowest_free;
    for (uint32_t block = first; block < heap->high_water && block < first + count; block++)
        if (heap->blocks[block].use)
            first = block + 1;
    uint32_t end = first + count;
    if (!grow(heap, end))
        return 0;
    if (first < heap->high_water)
        memset(block_start(heap, first), 0,
               (size_t)((end < heap->high_water ? end : heap->high_water) - first) * BLOCK_SIZE);
    for (uint32_t block = first; block < end; block++)
        heap->blocks[block] = (Block){block == first ? use : BLOCK_CONTINUED, 0, count};
    heap->high_water = end > heap->high_water ? end : heap->high_water;
    heap->blocks_used += count;
    heap->allocated += (size_t)count * BLOCK_SIZE;
    return first;
}

/* Finds the next run of dead cells in the blocks that the last collection left. */
static bool sweep_some(Heap *heap, Bump *bump)
{
    for (;;) {
        while (bump->sweep != bump->sweep_end && heap_is_marked(heap, bump->sweep))
            bump->sweep += bump->size;
        if (bump->sweep != bump->sweep_end)
            break;
        if (!bump->unswept)
            return false;
        bump->sweep = block_start(heap, bump->unswept);
        bump->sweep_end = bump->sweep + (size_t)(BLOCK_SIZE / bump->size) * bump->size;
        bump->unswept = heap->blocks[bump->unswept].next;
    }
    bump->next = bump->sweep;
    while (bump->sweep != bump->sweep_end && !heap_is_marked(heap, bump->sweep))
        bump->sweep += bump->size;
    bump->end = bump->sweep;
    memset(bump->next, 0, (size_t)(bump->end - bump->next));
    heap->allocated += (size_t)(bump->end - bump->next);
    return true;
}

static Object *try_allocate(Thread *thread, size_t size, unsigned size_class)
{
    Heap *heap = runtime_of(thread)->heap;
    Bump *bump = &heap->bumps[size_class];
    if (size_class && (bump->next != bump->end || sweep_some(heap, bump)))
        return bump_take(bump);
    uint32_t block = take_blocks(thread, (uint32_t)((size + BLOCK_SIZE - 1) / BLOCK_SIZE),
                                 size_class ? BLOCK_CELLS : BLOCK_LARGE);
    if (!block || !size_class)
        return block ? (Object *)block_start(heap, block) : NULL;
    heap->blocks[block].size_class = (uint8_t)size_class;
    bump->next = block_start(heap, block);
    bump->end = bump->next + (size_t)(BLOCK_SIZE / bump->size) * bump->size;
    return bump_take(bump);
}

void heap_stress(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (runtime->options.collect_every && runtime->phase == BOOTED &&
        ++runtime->heap->countdown >= runtime->options.collect_every) {
        runtime->heap->countdown = 0;
        heap_collect(thread, false);
    }
}

static void collect_if_due(Thread *thread)
{
    const Heap *heap = runtime_of(thread)->heap;
    if (heap->allocated > FIRST_THRESHOLD && heap->allocated > heap->live)
        heap_collect(thread, false);
}

static void fail_out_of_memory(Thread *thread)
{
    if (thread->java->may_overdraw)
        fail_no_memory(&thread->error);
    else
        fail(&thread->error, ERROR_OUT_OF_MEMORY, "Java heap space");
}

Object *heap_allocate(Thread *thread, size_t size)
{
    heap_stress(thread);
    collect_if_due(thread);
    unsigned size_class = size_class_of(size);
    Object *object = try_allocate(thread, size, size_class);
    for (int attempt = 0; !object && attempt < 2; attempt++) {
        heap_collect(thread, attempt);
        object = try_allocate(thread, size, size_class);
    }
    spend_fuel(thread->java, size);
    if (!object)
        fail_out_of_memory(thread);
    return object;
}

bool heap_charge(Thread *thread, size_t size)
{
    if (thread->error)
        return false;
    collect_if_due(thread);
    for (int attempt = 0; attempt < 2 && !has_room(thread, size); attempt++)
        heap_collect(thread, attempt);
    if (!has_room(thread, size)) {
        fail_out_of_memory(thread);
        return false;
    }
    heap_count(runtime_of(thread), size);
    return true;
}

void heap_count(Runtime *runtime, size_t size)
{
    runtime->heap->charged += size;
    runtime->heap->allocated += size;
}

void heap_refund(Runtime *runtime, size_t size)
{
    if (runtime->heap)
        runtime->heap->charged -= size;
}

/* So that a test soon notices a missing root. */
static void poison_dead_cells(Heap *heap, uint32_t block, size_t size)
{
    for (size_t offset = 0; offset + size <= BLOCK_SIZE; offset += size)
        if (!heap_is_marked(heap, block_start(heap, block) + offset))
            memset(block_start(heap, block) + offset, POISON, sizeof(Object));
}

void heap_sweep(Runtime *runtime)
{
    Heap *heap = runtime->heap;
    for (unsigned i = 0; i < SIZE_CLASSES; i++)
        heap->bumps[i] = (Bump){.size = heap->bumps[i].size};
    heap->live = heap->allocated = 0;
    heap->lowest_free = 1;
    /* Downwards, so that each list starts at its lowest block. */
    for (uint32_t place = heap->high_water; place-- > 1;) {
        Block *block = &heap->blocks[place];
        if (block->use != BLOCK_CELLS && block->use != BLOCK_LARGE)
            continue;
        size_t marked = 0;
        for (size_t i = 0; i < MARK_WORDS_PER_BLOCK; i++)
            marked += (size_t)__builtin_popcountll(heap->marks[(size_t)place * MARK_WORDS_PER_BLOCK + i]);
        uint32_t count = block->use == BLOCK_LARGE ? block->next : 1;
        Bump *bump = &heap->bumps[block->size_class];
        size_t size = block->use == BLOCK_LARGE ? (size_t)count * BLOCK_SIZE : bump->size;
        if (runtime->options.collect_every)
            poison_dead_cells(heap, place, size < BLOCK_SIZE ? size : BLOCK_SIZE);
        heap->live += marked * size;
        if (!marked) {
            memset(block, 0, count * sizeof *block);
            heap->blocks_used -= count;
        } else if ((marked + 1) * size <= BLOCK_SIZE) {
            block->next = bump->unswept;
            bump->unswept = place;
        }
    }
}

HeapStats heap_stats(const Runtime *runtime)
{
    const Heap *heap = runtime->heap;
    if (!heap)
        return (HeapStats){};
    size_t used = heap->live + heap->allocated, committed = (size_t)heap->usable * BLOCK_SIZE;
    for (unsigned i = 0; i < SIZE_CLASSES; i++)
        used -= (size_t)(heap->bumps[i].end - heap->bumps[i].next);
    committed = committed < runtime->options.max_heap ? committed : runtime->options.max_heap;
    return (HeapStats){used < committed ? used : committed, committed, runtime->options.max_heap,
                       heap->collections, heap->collection_time};
}
