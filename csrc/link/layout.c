#include "link/layout.h"

#include "loader/inheritance.h"
#include "model/descriptor.h"

/* A gap comes only from aligning a field, and best fit leaves at most one of each size. */
enum { MAX_GAPS = 7 };

typedef struct Gap {
    uint32_t start, end;
} Gap;

typedef struct Layout {
    uint32_t end;
    uint32_t references_end; /* the same, when the last field is a reference */
    uint32_t gap_count;
    Gap gaps[MAX_GAPS];
} Layout;

static uint32_t align(uint32_t offset, uint32_t size)
{
    return (offset + size - 1) & ~(size - 1);
}

static void add_gap(Layout *layout, uint32_t start, uint32_t end)
{
    if (start < end && layout->gap_count < MAX_GAPS)
        layout->gaps[layout->gap_count++] = (Gap){start, end};
}

/* Of two gaps of one size, HotSpot takes the later. */
static bool is_better(const Gap *gap, const Gap *other)
{
    uint32_t size = gap->end - gap->start, other_size = other->end - other->start;
    return size < other_size || (size == other_size && gap->start > other->start);
}

static uint32_t place(Layout *layout, uint32_t size)
{
    Gap *best = NULL;
    for (Gap *gap = layout->gaps; gap < layout->gaps + layout->gap_count; gap++)
        if (align(gap->start, size) + size <= gap->end && (!best || is_better(gap, best)))
            best = gap;
    Gap taken = best ? *best : (Gap){layout->end, 0};
    uint32_t offset = align(taken.start, size);
    if (best)
        *best = layout->gaps[--layout->gap_count];
    else
        layout->end = offset + size;
    add_gap(layout, taken.start, offset);
    add_gap(layout, offset + size, taken.end);
    return offset;
}

/* Fields are placed by rank: primitive ones of 8, 4, 2 and 1 bytes, then references. */
enum { REFERENCE_RANK = 4, RANK_COUNT };
/* The first release that keeps references next to those of the superclass. */
constexpr int JOINS_REFERENCES = 25;

static unsigned rank_of(const FieldDef *def)
{
    char kind = def->descriptor->text[0];
    return kind_is_reference(kind) ? REFERENCE_RANK : 3 - (unsigned)__builtin_ctz(kind_size(kind));
}

/* Places every field, and returns how many instance fields are references. */
static uint32_t place_fields(Class *cls, Layout *instance, Layout *statics)
{
    uint32_t references = 0, count = cls->def->field_count;
    unsigned ranks = 0;
    for (uint32_t i = 0; i < count; i++)
        ranks |= 1U << rank_of(&cls->def->fields[i]);
    bool references_first =
        cls->loader->vm->feature >= JOINS_REFERENCES && instance->references_end == instance->end;
    for (unsigned turn = 0; turn < RANK_COUNT; turn++) {
        unsigned rank = (turn + (references_first ? REFERENCE_RANK : 0)) % RANK_COUNT;
        for (uint32_t i = 0; (ranks >> rank & 1) && i < count; i++) {
            const FieldDef *def = &cls->def->fields[i];
            if (rank_of(def) != rank)
                continue;
            bool is_static = def->flags & ACC_STATIC;
            cls->fields[i].offset =
                place(is_static ? statics : instance, kind_size(def->descriptor->text[0]));
            if (is_static || rank != REFERENCE_RANK)
                continue;
            references++;
            if (cls->fields[i].offset + kind_size('L') == instance->end)
                instance->references_end = instance->end;
        }
    }
    return references;
}

static bool map_references(Thread *thread, Class *cls, uint32_t added)
{
    uint32_t count = cls->super ? cls->super->reference_count : 0;
    cls->reference_offsets = cls->super ? cls->super->reference_offsets : NULL;
    cls->reference_count = count + added;
    if (!added)
        return true;
    size_t size = cls->reference_count * sizeof(uint32_t);
    if (!charge_table_bytes(thread, cls, size))
        return false;
    uint32_t *offsets = arena_alloc(&cls->loader->arena, size);
    if (!offsets)
        return fail_no_memory(&thread->error);
    if (cls->reference_offsets)
        memcpy(offsets, cls->reference_offsets, count * sizeof *offsets);
    for (uint32_t i = 0; i < cls->def->field_count; i++)
        if (!(cls->def->fields[i].flags & ACC_STATIC) && rank_of(&cls->def->fields[i]) == REFERENCE_RANK)
            offsets[count++] = cls->fields[i].offset;
    cls->reference_offsets = offsets;
    return true;
}

static void store_constant(Class *cls, const Field *field)
{
    const Pool *pool = cls->def->pool;
    uint32_t index = field->def->constant;
    char kind = field->def->descriptor->text[0];
    void *address = cls->statics + field->offset;
    if (kind_is_reference(kind))
        return;
    if (kind_size(kind) == 8)
        *(uint64_t *)address = pool_bits64(pool, index);
    else if (kind_size(kind) == 4)
        *(uint32_t *)address = pool_bits32(pool, index);
    else if (kind_size(kind) == 2)
        *(uint16_t *)address = (uint16_t)pool_bits32(pool, index);
    else
        *(uint8_t *)address = (uint8_t)(pool_bits32(pool, index) & (kind == 'Z' ? 1 : 0xFF));
}

static ObjectRole role_of(const Class *cls)
{
    static const char *const names[] = {
        [OBJECT_SOFT_REFERENCE] = "java/lang/ref/SoftReference",
        [OBJECT_WEAK_REFERENCE] = "java/lang/ref/WeakReference",
        [OBJECT_PHANTOM_REFERENCE] = "java/lang/ref/PhantomReference",
        [OBJECT_MIRROR] = "java/lang/Class",
        [OBJECT_LOADER] = "java/lang/ClassLoader",
        [OBJECT_THREAD] = "java/lang/Thread",
        [OBJECT_MEMBER_NAME] = "java/lang/invoke/MemberName",
    };
    for (unsigned role = 1; cls->loader->role == ROLE_BOOT && role < COUNT_OF(names); role++)
        if (!strcmp(cls->name->text, names[role]))
            return (ObjectRole)role;
    return cls->super ? (ObjectRole)cls->super->role : OBJECT_PLAIN;
}

static bool lay_out(Thread *thread, Class *cls)
{
    static const Layout header_only = {.end = OBJECT_HEADER_SIZE};
    Arena *arena = &cls->loader->arena;
    const Layout *layout = cls->super ? cls->super->layout : &header_only;
    Layout instance = *layout, statics = {};
    cls->role = role_of(cls);
    /* Each such class extends Object, so this lands at OBJECT_LINK_OFFSET. */
    if (cls->role >= OBJECT_MIRROR && cls->depth == 1)
        place(&instance, sizeof(void *));
    uint32_t references = place_fields(cls, &instance, &statics);
    if (!map_references(thread, cls, references))
        return false;
    if (memcmp(&instance, layout, sizeof instance) != 0)
        layout = arena_copy(arena, &instance, sizeof instance);
    cls->instance_size = align(instance.end, OBJECT_ALIGNMENT);
    cls->statics_size = statics.end;
    cls->statics = statics.end ? arena_alloc(arena, statics.end) : NULL;
    if (!layout || (statics.end && !cls->statics))
        return fail_no_memory(&thread->error);
    for (uint32_t i = 0; cls->statics && i < cls->def->field_count; i++)
        if (cls->def->fields[i].constant)
            store_constant(cls, &cls->fields[i]);
    cls->layout = layout;
    return true;
}

bool prepare_fields(Thread *thread, Class *cls)
{
    while (!cls->layout) {
        Class *highest = cls;
        while (highest->super && !highest->super->layout)
            highest = highest->super;
        if (!lay_out(thread, highest))
            return false;
    }
    return true;
}
