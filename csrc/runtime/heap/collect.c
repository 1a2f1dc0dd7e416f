/* A collection, and unloading. One that runs out of memory for its own lists changes nothing. */
#include "base/os.h"
#include "loader/unload.h"
#include "runtime/boot.h"
#include "runtime/class_space.h"
#include "runtime/heap/marker.h"
#include "runtime/heap/space.h"
#include "runtime/interpret/interpret.h"
#include "runtime/threads.h"

/* Nothing is ever finalized, so a referent that is not marked is dead to every kind of reference at once. */
static bool clear_references(const Marker *marker)
{
    Runtime *runtime = marker->runtime;
    const Object *before = runtime->pending_references;
    for (size_t i = 0; i < marker->references.count; i++) {
        Object *reference = marker->references.items[i];
        Ref *referent = object_at(reference, marker->referent);
        if (heap_is_marked(runtime->heap, ref_target(reference, *referent)))
            continue;
        *referent = 0;
        *(Ref *)object_at(reference, marker->discovered) = ref_of(runtime->pending_references);
        runtime->pending_references = reference;
    }
    return runtime->pending_references != before;
}

static bool release_if_dead(const void *object, void *attachment, void *heap)
{
    if (heap_is_marked(heap, object))
        return false;
    ((Foreign *)attachment)->release(attachment);
    return true;
}

static bool is_unloading(const void *cls, void *, void *)
{
    return !((const Class *)cls)->loader->alive;
}

/* An address that is freed may come back as another class's, so every cache of addresses is purged. */
static void unload(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (!loaders_are_unloading(thread->vm))
        return;
    table_remove_where(&runtime->failures, is_unloading, NULL);
    table_remove_where(&runtime->adapters, is_unloading, NULL);
    call_caches_clear(runtime);
    field_cache_free(runtime);
    boot_forget_unloading(runtime);
    class_space_forget_unloading(runtime);
    loaders_unload(thread);
}

static void sweep(Thread *thread, Marker *marker)
{
    Runtime *runtime = runtime_of(thread);
    Heap *heap = runtime->heap;
    free(heap->marks);
    heap->marks = marker->marks;
    marker->marks = NULL;
    bool cleared = clear_references(marker);
    strings_sweep(runtime);
    table_remove_where(&heap->attachments, release_if_dead, heap);
    heap_sweep(runtime);
    heap->collections++;
    if (cleared)
        threads_notice_references(thread);
}

void heap_await_cleaners(Thread *thread, size_t size)
{
    Heap *heap = runtime_of(thread)->heap;
    HeapStats stats = heap_stats(runtime_of(thread));
    if (thread->error || size > stats.limit)
        return;
    /* It starts early, since an allocation in the heap cannot wait like this. */
    size_t wanted = stats.used + heap->charged + size;
    heap->requested += size;
    if (wanted > stats.limit || (wanted > stats.limit / 4 * 3 && heap->requested > stats.limit / 16)) {
        heap->requested = 0;
        if (threads_collect(thread, false))
            threads_await_cleaner(thread);
    }
}

void heap_collect(Thread *thread, bool thorough)
{
    Runtime *runtime = runtime_of(thread);
    const VM *vm = thread->vm;
    uint64_t start = os_now();
    Marker marker = marker_begin(runtime, thorough, NULL);
    for (size_t i = 0; i < vm->loaders.count; i++)
        if (vm->loaders.items[i]->host)
            mark_loader(&marker, vm->loaders.items[i]);
    marker_drain(&marker);
    if (!marker.failed && runtime->heap)
        sweep(thread, &marker);
    if (!marker.failed)
        unload(thread);
    marker_free(&marker);
    if (runtime->heap)
        runtime->heap->collection_time += os_now() - start;
    if (thread->java)
        thread->java->fuel = 0;
}
