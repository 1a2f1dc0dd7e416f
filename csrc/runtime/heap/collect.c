/* Marking. A collection that runs out of memory for its own lists changes nothing. */
#include "base/os.h"
#include "runtime/heap/space.h"
#include "runtime/threads.h"
#include "runtime/translate/routine.h"

typedef struct Marker {
    Runtime *runtime;
    char *start;
    size_t size;
    uint64_t *marks;
    VECTOR(Object *) pending;
    VECTOR(Object *) references;   /* whose referents were not followed */
    uint32_t referent, discovered; /* offsets in a Reference; 0 until one is met */
    bool thorough, failed;
} Marker;

/* Takes null too, and the return address of a subroutine. */
static inline void mark(Marker *marker, Object *object)
{
    size_t offset = (uintptr_t)object - (uintptr_t)marker->start;
    if (offset >= marker->size)
        return;
    uint64_t *word = &marker->marks[offset / 512], bit = UINT64_C(1) << (offset / 8 % 64);
    if (*word & bit)
        return;
    *word |= bit;
    __builtin_prefetch(object);
    marker->failed |= !VECTOR_PUSH(&marker->pending, object);
}

static inline void mark_at(Marker *marker, const void *address)
{
    mark(marker, ref_target(marker->start, *(const Ref *)address));
}

static void find_reference_fields(Marker *marker, const Class *cls)
{
    while (cls->depth > 1)
        cls = cls->super;
    for (uint32_t i = 0; i < cls->def->field_count; i++) {
        if (SYMBOL_IS(cls->fields[i].def->name, "referent"))
            marker->referent = cls->fields[i].offset;
        else if (SYMBOL_IS(cls->fields[i].def->name, "discovered"))
            marker->discovered = cls->fields[i].offset;
    }
}

/* The offset of a referent that is not to be followed, or 0. */
static uint32_t discover(Marker *marker, Object *object)
{
    unsigned role = object->cls->role;
    if (role > OBJECT_PHANTOM_REFERENCE || (role == OBJECT_SOFT_REFERENCE && !marker->thorough))
        return 0;
    if (!marker->referent)
        find_reference_fields(marker, object->cls);
    if (*(Ref *)object_at(object, marker->referent))
        marker->failed |= !VECTOR_PUSH(&marker->references, object);
    return marker->referent;
}

static void drain(Marker *marker)
{
    while (marker->pending.count) {
        Object *object = marker->pending.items[--marker->pending.count];
        const Class *cls = object->cls;
        if (cls->component) {
            const Ref *elements = array_data(object);
            for (int32_t i = cls->component->primitive ? 0 : object->length; i-- > 0;)
                mark_at(marker, &elements[i]);
            continue;
        }
        uint32_t weak = cls->role ? discover(marker, object) : 0;
        for (uint32_t i = 0; i < cls->reference_count; i++)
            if (cls->reference_offsets[i] != weak)
                mark_at(marker, object_at(object, cls->reference_offsets[i]));
    }
}

static void mark_class(Marker *marker, const Class *cls)
{
    for (const Class *type = cls; type; type = type->array)
        mark(marker, type->mirror);
    /* Only its initializer, or Unsafe by way of the mirror, can be the first to fill a static. */
    if (!cls->statics || (cls->state < STATE_INITIALIZING && !cls->mirror))
        return;
    for (uint32_t i = 0; i < cls->def->field_count; i++) {
        const FieldDef *def = &cls->def->fields[i];
        char kind = def->descriptor->text[0];
        if ((def->flags & ACC_STATIC) && (kind == 'L' || kind == '['))
            mark_at(marker, cls->statics + cls->fields[i].offset);
    }
}

static void mark_loader(Marker *marker, const Loader *loader)
{
    mark(marker, loader->object);
    for (size_t i = 0; i < loader->kept.count; i++)
        mark(marker, loader->kept.items[i]);
    for (size_t i = 0; i < loader->defined.count; i++)
        mark_class(marker, loader->defined.items[i]);
    for (uint32_t i = 0; i < loader->packages.capacity; i++)
        if (loader->packages.slots[i].value)
            mark(marker, ((Package *)loader->packages.slots[i].value)->module_object);
}

static void mark_frame(Marker *marker, const Frame *frame)
{
    const uint64_t *map = frame_map(frame);
    marker->failed |= !map;
    for (size_t i = 0; map && i < map_words(frame->routine); i++)
        for (uint64_t bits = map[i]; bits; bits &= bits - 1)
            mark(marker, frame->registers[i * 64 + (size_t)__builtin_ctzll(bits)].o);
}

static void mark_thread(Marker *marker, const JavaThread *java)
{
    mark(marker, java->object);
    mark(marker, java->scoped_values);
    for (size_t i = 0; i < java->locals.count; i++)
        mark(marker, java->locals.items[i]);
    for (size_t i = 0; i < java->held.count; i++)
        mark(marker, java->held.items[i]);
    for (const Frame *frame = frame_top(java); frame; frame = frame_caller(frame))
        mark_frame(marker, frame);
}

static void mark_roots(Marker *marker)
{
    const Runtime *runtime = marker->runtime;
    const VM *vm = runtime->vm;
    const Heap *heap = runtime->heap;
    mark(marker, runtime->pending_references);
    for (size_t i = 0; i < COUNT_OF(vm->primitives); i++)
        if (vm->primitives[i])
            mark_class(marker, vm->primitives[i]);
    for (size_t i = 0; i < vm->loaders.count; i++)
        mark_loader(marker, vm->loaders.items[i]);
    for (const JavaThread *java = runtime->threads; java; java = java->next)
        mark_thread(marker, java);
    for (size_t i = 0; i < heap->handle_chunks.count; i++)
        for (size_t j = 0; j < HANDLES_PER_CHUNK; j++)
            mark(marker, atomic_load_explicit(&heap->handle_chunks.items[i][j].object, memory_order_relaxed));
}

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

static void release_attachments(Heap *heap)
{
    Table *table = &heap->attachments;
    for (uint32_t i = 0; i < table->capacity; i++) {
        /* A removal can move a later entry here. */
        while (table->slots[i].key && !heap_is_marked(heap, table->slots[i].key)) {
            Foreign *attachment = table->slots[i].value;
            table_remove(table, table->slots[i].key);
            attachment->release(attachment);
        }
    }
}

void heap_collect(Thread *thread, bool thorough)
{
    Runtime *runtime = runtime_of(thread);
    Heap *heap = runtime->heap;
    if (!heap || heap->high_water <= 1)
        return;
    uint64_t start = os_now();
    size_t size = (size_t)heap->high_water * BLOCK_SIZE;
    Marker marker = {runtime, heap->start, size, calloc(size / 512, sizeof(uint64_t)), .thorough = thorough};
    marker.failed = !marker.marks;
    if (!marker.failed) {
        mark_roots(&marker);
        drain(&marker);
    }
    free(marker.failed ? marker.marks : heap->marks);
    if (!marker.failed) {
        heap->marks = marker.marks;
        bool cleared = clear_references(&marker);
        strings_sweep(runtime);
        release_attachments(heap);
        heap_sweep(runtime);
        heap->collections++;
        if (cleared)
            threads_notice_references(thread);
    }
    free((void *)marker.pending.items);
    free((void *)marker.references.items);
    heap->collection_time += os_now() - start;
    if (thread->java)
        thread->java->fuel = 0;
}
