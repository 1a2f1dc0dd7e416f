/* Live objects by class. Straight after a collection, each mark bit is the start of one. */
#include "runtime/heap/space.h"
#include "runtime/inspect.h"

typedef struct Tally {
    const Class *cls;
    int64_t instances, bytes;
    struct Tally *next;
} Tally;

typedef struct Census {
    Arena arena;
    Table by_class;
    Tally *tallies;
} Census;

static bool count_object(Census *census, const Object *object)
{
    Tally *tally = table_get(&census->by_class, object->cls);
    if (!tally) {
        tally =
            arena_copy(&census->arena, &(Tally){.cls = object->cls, .next = census->tallies}, sizeof *tally);
        if (!tally || !table_put(&census->by_class, object->cls, tally))
            return false;
        census->tallies = tally;
    }
    tally->instances++;
    tally->bytes += (int64_t)((object_size(object) + OBJECT_ALIGNMENT - 1) & ~(size_t)(OBJECT_ALIGNMENT - 1));
    return true;
}

static bool count_marked(Census *census, const Heap *heap)
{
    size_t words = (size_t)heap->high_water * (BLOCK_SIZE / 8 / 64);
    for (size_t i = 0; i < words; i++)
        for (uint64_t bits = heap->marks[i]; bits; bits &= bits - 1)
            if (!count_object(census,
                              (const Object *)(heap->start + (i * 64 + (size_t)__builtin_ctzll(bits)) * 8)))
                return false;
    return true;
}

void inspect_heap(Thread *thread, Buffer *out)
{
    const Runtime *runtime = runtime_of(thread);
    if (runtime->phase != BOOTED)
        return;
    uint64_t collections = runtime->heap->collections;
    heap_collect(thread, false);
    Census census = {};
    /* A collection that ran out of memory has left the marks of the one before. */
    if (runtime->heap->collections == collections || !count_marked(&census, runtime->heap))
        fail_no_memory(&thread->error);
    for (const Tally *tally = census.tallies; tally; tally = tally->next) {
        cells_of_class(out, tally->cls);
        cell_text(out, tally->cls->loader->name);
        cell_number(out, tally->instances);
        cell_number(out, tally->bytes);
        row_end(out);
    }
    table_free(&census.by_class);
    arena_free(&census.arena);
}
