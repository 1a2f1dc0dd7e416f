/* Finding what is alive: objects, and the loaders that they keep from being unloaded.
 *
 * An object keeps its class's loader. A loader keeps its parent, its object, its classes' mirrors, statics
 * and constants, and the loader of each class that it has recorded. This works in a VM that has no heap too.
 */
#ifndef RUNTIME_HEAP_MARKER_H
#define RUNTIME_HEAP_MARKER_H

#include "runtime/heap/heap.h"

/* The address of something that keeps other things alive, plus its kind. */
typedef uintptr_t Holder;
typedef enum HolderKind { HOLDER_OBJECT, HOLDER_LOADER, HOLDER_THREAD, HOLDER_HOST } HolderKind;

static inline Holder holder_of(const void *address, HolderKind kind)
{
    return (uintptr_t)address + kind;
}

static inline HolderKind holder_kind(Holder holder)
{
    return (HolderKind)(holder & 3);
}

static inline void *holder_address(Holder holder)
{
    return (void *)(holder & ~(Holder)3); // NOLINT(performance-no-int-to-ptr)
}

typedef struct Marker {
    Runtime *runtime;
    char *start;
    size_t size;
    uint64_t *marks;
    VECTOR(Holder) pending;
    VECTOR(Object *) references;   /* whose referents were not followed */
    uint32_t referent, discovered; /* offsets in a Reference; 0 until one is met */
    bool thorough;                 /* soft references keep nothing */
    bool failed;                   /* memory ran out, so the marks mean nothing */
    /* With `paths`, marking goes breadth first, and notes there what `from` was when each thing was reached.
     */
    Table *paths;
    Holder from;
    size_t done;
} Marker;

/* Marks every root but the loaders that the host holds, and clears the other loaders' `alive`. */
Marker marker_begin(Runtime *runtime, bool thorough, Table *paths);
void mark_object(Marker *marker, Object *object);
void mark_loader(Marker *marker, Loader *loader);
/* Marks all that the marked things keep. */
void marker_drain(Marker *marker);
void marker_free(Marker *marker);

static inline bool marker_has(const Marker *marker, const Object *object)
{
    size_t offset = (size_t)((const char *)object - marker->start);
    return marker->marks[offset / 512] >> (offset / 8 % 64) & 1;
}

/* What reached `held`; 0 for a root. */
Holder marker_holder(const Marker *marker, Holder held);
void marker_note(Marker *marker, Holder held);
/* Says how `holder`, which may be 0, keeps `held`. Neither is the host's. */
void describe_holding(Buffer *out, const Runtime *runtime, Holder holder, Holder held);

#endif
