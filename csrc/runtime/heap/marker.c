#include "runtime/heap/marker.h"

#include "loader/thread.h"
#include "runtime/heap/space.h"
#include "runtime/translate/routine.h"

// NOLINTBEGIN(performance-no-int-to-ptr)
void marker_note(Marker *marker, Holder held)
{
    if (marker->paths && marker->from)
        marker->failed |= !table_put(marker->paths, (void *)held, (void *)marker->from);
}

Holder marker_holder(const Marker *marker, Holder held)
{
    return (Holder)table_get(marker->paths, (void *)held);
}
// NOLINTEND(performance-no-int-to-ptr)

static inline void reach(Marker *marker, Holder held)
{
    marker->failed |= !VECTOR_PUSH(&marker->pending, held);
    if (UNLIKELY(marker->paths))
        marker_note(marker, held);
}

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
    reach(marker, holder_of(object, HOLDER_OBJECT));
}

static inline void mark_at(Marker *marker, const void *address)
{
    mark(marker, ref_target(marker->start, *(const Ref *)address));
}

void mark_object(Marker *marker, Object *object)
{
    mark(marker, object);
}

void mark_loader(Marker *marker, Loader *loader)
{
    if (LIKELY(loader->alive))
        return;
    loader->alive = true;
    reach(marker, holder_of(loader, HOLDER_LOADER));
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

static inline void follow_object(Marker *marker, Object *object)
{
    const Class *cls = object->cls;
    mark_loader(marker, cls->loader);
    if (cls->component) {
        const Ref *elements = array_data(object);
        for (int32_t i = cls->component->primitive ? 0 : object->length; i-- > 0;)
            mark_at(marker, &elements[i]);
        return;
    }
    if (cls->role == OBJECT_MIRROR && mirror_class(object))
        mark_loader(marker, mirror_class(object)->loader);
    else if (cls->role == OBJECT_LOADER && *object_link(object))
        mark_loader(marker, *object_link(object));
    uint32_t weak = cls->role ? discover(marker, object) : 0;
    for (uint32_t i = 0; i < cls->reference_count; i++)
        if (cls->reference_offsets[i] != weak)
            mark_at(marker, object_at(object, cls->reference_offsets[i]));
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
        if ((def->flags & ACC_STATIC) && kind_is_reference(kind))
            mark_at(marker, cls->statics + cls->fields[i].offset);
    }
}

static void follow_loader(Marker *marker, const Loader *loader)
{
    if (loader->parent)
        mark_loader(marker, loader->parent);
    for (uint32_t i = 0; i < loader->recorded.capacity; i++)
        if (loader->recorded.slots[i].value)
            mark_loader(marker, ((Class *)loader->recorded.slots[i].value)->loader);
    mark(marker, loader->object);
    for (size_t i = 0; i < loader->kept.count; i++)
        mark(marker, loader->kept.items[i]);
    for (size_t i = 0; i < loader->defined.count; i++)
        mark_class(marker, loader->defined.items[i]);
    for (uint32_t i = 0; i < loader->packages.capacity; i++)
        if (loader->packages.slots[i].value)
            mark(marker, ((Package *)loader->packages.slots[i].value)->module_object);
}

void marker_drain(Marker *marker)
{
    while (marker->done < marker->pending.count) {
        Holder holder = marker->pending.items[marker->paths ? marker->done++ : --marker->pending.count];
        marker->from = holder;
        if (LIKELY(holder_kind(holder) == HOLDER_OBJECT))
            follow_object(marker, holder_address(holder));
        else
            follow_loader(marker, holder_address(holder));
    }
}

static void mark_frame(Marker *marker, const Frame *frame)
{
    const uint64_t *map = frame_map(frame);
    mark_loader(marker, frame->routine->method->owner->loader);
    marker->failed |= !map;
    for (size_t i = 0; map && i < map_words(frame->routine); i++)
        for (uint64_t bits = map[i]; bits; bits &= bits - 1)
            mark(marker, frame->registers[i * 64 + (size_t)__builtin_ctzll(bits)].o);
}

static void mark_thread(Marker *marker, const JavaThread *java)
{
    marker->from = holder_of(java, HOLDER_THREAD);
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
    for (size_t i = 0; i < vm->loaders.count; i++) {
        vm->loaders.items[i]->alive = false;
        if (vm->loaders.items[i]->role != ROLE_CUSTOM)
            mark_loader(marker, vm->loaders.items[i]);
    }
    for (const Claim *claim = vm->claims; claim; claim = claim->next)
        mark_loader(marker, (Loader *)claim->loader);
    mark(marker, runtime->pending_references);
    for (size_t i = 0; i < COUNT_OF(vm->primitives); i++)
        if (vm->primitives[i])
            mark_class(marker, vm->primitives[i]);
    for (const JavaThread *java = runtime->threads; java; java = java->next)
        mark_thread(marker, java);
    marker->from = 0;
    for (size_t i = 0; heap && i < heap->handle_chunks.count; i++)
        for (size_t j = 0; j < HANDLES_PER_CHUNK; j++)
            mark(marker, atomic_load_explicit(&heap->handle_chunks.items[i][j].object, memory_order_relaxed));
}

Marker marker_begin(Runtime *runtime, bool thorough, Table *paths)
{
    const Heap *heap = runtime->heap;
    size_t size = heap ? (size_t)heap->high_water * BLOCK_SIZE : 0;
    Marker marker = {runtime,
                     heap ? heap->start : NULL,
                     size,
                     calloc(size / 512 + 1, sizeof(uint64_t)),
                     .thorough = thorough,
                     .paths = paths};
    marker.failed = !marker.marks;
    marker.size = marker.failed ? 0 : size;
    mark_roots(&marker);
    return marker;
}

void marker_free(Marker *marker)
{
    free(marker->marks);
    free(marker->pending.items);
    free((void *)marker->references.items);
}
