/* Handles and attachments. */
#include "runtime/heap/space.h"

void handle_release(Handle *handle)
{
    if (!handle)
        return;
    _Atomic(Handle *) *released = &handle->heap->released_handles;
    atomic_store_explicit(&handle->object, NULL, memory_order_relaxed);
    handle->next = atomic_load_explicit(released, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(released, &handle->next, handle)) {
    }
}

static void release(Foreign *foreign)
{
    handle_release((Handle *)foreign);
}

static Handle *add_chunk(Heap *heap)
{
    Handle *chunk = calloc(HANDLES_PER_CHUNK, sizeof *chunk);
    if (!chunk || !VECTOR_PUSH(&heap->handle_chunks, chunk)) {
        free(chunk);
        return NULL;
    }
    for (size_t i = 0; i < HANDLES_PER_CHUNK; i++) {
        chunk[i].foreign.release = release;
        chunk[i].next = i + 1 < HANDLES_PER_CHUNK ? &chunk[i + 1] : NULL;
        chunk[i].heap = heap;
    }
    return chunk;
}

Handle *handle_new(Thread *thread, Object *object)
{
    Heap *heap = runtime_of(thread)->heap;
    Handle *handle = heap->free_handles ? heap->free_handles : atomic_exchange(&heap->released_handles, NULL);
    if (!handle && !(handle = add_chunk(heap))) {
        if (!thread->error)
            fail_no_memory(&thread->error);
        return NULL;
    }
    heap->free_handles = handle->next;
    atomic_store_explicit(&handle->object, object, memory_order_relaxed);
    return handle;
}

bool heap_attach(Thread *thread, const Object *object, Foreign *attachment)
{
    if (!thread->error && table_put(&runtime_of(thread)->heap->attachments, object, attachment))
        return true;
    attachment->release(attachment);
    return thread->error ? false : fail_no_memory(&thread->error);
}

Foreign *heap_attached(const Runtime *runtime, const Object *object)
{
    return object ? table_get(&runtime->heap->attachments, object) : NULL;
}

void handles_free(Heap *heap)
{
    /* Attachments first, since one may hold a handle. */
    for (uint32_t i = 0; i < heap->attachments.capacity; i++) {
        Foreign *attachment = heap->attachments.slots[i].value;
        if (attachment)
            attachment->release(attachment);
    }
    table_free(&heap->attachments);
    for (size_t i = 0; i < heap->handle_chunks.count; i++)
        free(heap->handle_chunks.items[i]);
    free((void *)heap->handle_chunks.items);
}
