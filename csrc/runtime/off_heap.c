#include "runtime/off_heap.h"

#include "runtime/java.h"

/* A block's number is its slot's, and above that how often the slot has been used, so that a stale address
 * seldom names a newer block. Slot 0 stays empty. */
enum { SLOT_BITS = 22, SLOT_MASK = (1 << SLOT_BITS) - 1, BLOCK_OVERHEAD = 32 };

typedef struct Block {
    char *bytes; /* NULL while the slot is free */
    uint32_t size, number;
    uint32_t next_free;
    bool borrowed;
} Block;

typedef struct OffHeap {
    VECTOR(Block) blocks;
    uint32_t first_free;
} OffHeap;

void off_heap_free(Runtime *runtime)
{
    OffHeap *memory = runtime->off_heap;
    if (!memory)
        return;
    for (size_t i = 0; i < memory->blocks.count; i++)
        if (!memory->blocks.items[i].borrowed)
            free(memory->blocks.items[i].bytes);
    free(memory->blocks.items);
    free(memory);
    runtime->off_heap = NULL;
}

static Block *take_slot(Runtime *runtime)
{
    if (!runtime->off_heap && !(runtime->off_heap = calloc(1, sizeof(OffHeap))))
        return NULL;
    OffHeap *memory = runtime->off_heap;
    while (!memory->first_free) {
        uint32_t slot = (uint32_t)memory->blocks.count;
        if (slot > SLOT_MASK || !VECTOR_PUSH(&memory->blocks, (Block){.number = slot}))
            return NULL;
        memory->first_free = slot;
    }
    Block *block = &memory->blocks.items[memory->first_free];
    memory->first_free = block->next_free;
    return block;
}

int64_t off_heap_allocate(Thread *thread, int64_t size)
{
    Runtime *runtime = runtime_of(thread);
    if (size >= 0 && size <= (int64_t)MAX_HEAP_SIZE) {
        if (!heap_charge(thread, (size_t)size + BLOCK_OVERHEAD))
            return 0;
        char *bytes = calloc(1, size ? (size_t)size : 1);
        Block *block = bytes ? take_slot(runtime) : NULL;
        if (block) {
            block->bytes = bytes;
            block->size = (uint32_t)size;
            return (int64_t)block->number << 32;
        }
        free(bytes);
        heap_refund(runtime, (size_t)size + BLOCK_OVERHEAD);
    }
    return throw_new(thread, "java/lang/OutOfMemoryError", "Unable to allocate %lld bytes", (long long)size)
        .j;
}

int64_t off_heap_borrow(Thread *thread, void *bytes, int64_t size)
{
    Block *block = !thread->error && size <= (int64_t)MAX_HEAP_SIZE ? take_slot(runtime_of(thread)) : NULL;
    if (!block)
        return throw_new(thread, "java/lang/OutOfMemoryError", "Unable to map %lld bytes", (long long)size).j;
    *block = (Block){.bytes = bytes, .size = (uint32_t)size, .number = block->number, .borrowed = true};
    return (int64_t)block->number << 32;
}

static Block *find_block(const Runtime *runtime, int64_t address)
{
    const OffHeap *memory = runtime->off_heap;
    uint32_t number = (uint32_t)((uint64_t)address >> 32), slot = number & SLOT_MASK;
    if (!memory || slot >= memory->blocks.count)
        return NULL;
    Block *block = &memory->blocks.items[slot];
    return block->bytes && block->number == number ? block : NULL;
}

bool off_heap_release(Thread *thread, int64_t address)
{
    if (thread->error || !address)
        return !thread->error;
    Runtime *runtime = runtime_of(thread);
    Block *block = find_block(runtime, address);
    if (!block || block->borrowed || (uint32_t)address) {
        throw_new(thread, "java/lang/InternalError", "the address is not that of allocated memory");
        return false;
    }
    heap_refund(runtime, (size_t)block->size + BLOCK_OVERHEAD);
    free(block->bytes);
    uint32_t number = (block->number + SLOT_MASK + 1) & INT32_MAX;
    *block = (Block){.number = number, .next_free = runtime->off_heap->first_free};
    runtime->off_heap->first_free = number & SLOT_MASK;
    return true;
}

void *off_heap_at(Thread *thread, int64_t address, int64_t length)
{
    if (thread->error)
        return NULL;
    const Block *block = find_block(runtime_of(thread), address);
    int64_t offset = (uint32_t)address;
    if (block && length >= 0 && length <= block->size - offset)
        return block->bytes + offset;
    if (!length)
        return thread;
    throw_new(thread, "java/lang/InternalError", "an unsafe memory access is outside allocated memory");
    return NULL;
}

int64_t off_heap_room(const Runtime *runtime, int64_t address)
{
    const Block *block = find_block(runtime, address);
    return block && (uint32_t)address < block->size ? block->size - (uint32_t)address : 0;
}
