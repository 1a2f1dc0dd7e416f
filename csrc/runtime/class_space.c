#include "runtime/class_space.h"

#include "model/loader.h"
#include "runtime/heap/heap.h"

/* Bytes charged before the first collection, and at least between two. */
enum { FIRST_THRESHOLD = 32 << 20 };

typedef struct ClassSpace {
    Table charges; /* a Loader to its bytes */
    size_t used, next_collection;
    size_t symbols;    /* their size when a definition last began or ended */
    unsigned defining; /* definitions in progress */
} ClassSpace;

void class_space_free(Runtime *runtime)
{
    if (runtime->class_space)
        table_free(&runtime->class_space->charges);
    free(runtime->class_space);
}

static ClassSpace *space_of(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (!runtime->class_space && !(runtime->class_space = calloc(1, sizeof(ClassSpace))))
        fail_no_memory(&thread->error);
    return runtime->class_space;
}

static bool is_full(const Runtime *runtime, Spender spender)
{
    size_t limit = runtime->options.max_heap > MIN_CLASS_SPACE ? runtime->options.max_heap : MIN_CLASS_SPACE;
    return runtime->class_space->used > limit + (spender == SPENDER_VM ? limit / 4 : 0);
}

static bool check_room(Thread *thread, Spender spender)
{
    return !is_full(runtime_of(thread), spender) || fail(&thread->error, ERROR_OUT_OF_MEMORY, "Metaspace");
}

bool class_space_admit(Thread *thread, Spender spender)
{
    ClassSpace *space = thread->error ? NULL : space_of(thread);
    if (!space)
        return false;
    bool full = is_full(runtime_of(thread), spender);
    if (full || space->used > space->next_collection + FIRST_THRESHOLD) {
        heap_collect(thread, full);
        space->next_collection = 2 * space->used;
    }
    return check_room(thread, spender);
}

bool class_space_admit_array(Thread *thread, const Class *component)
{
    if (!space_of(thread) || !check_room(thread, SPENDER_VM))
        return false;
    class_space_charge(thread, component->loader, sizeof *component + component->name->length);
    return true;
}

void class_space_charge(Thread *thread, const Loader *loader, size_t size)
{
    ClassSpace *space = runtime_of(thread)->class_space;
    size_t total = (uintptr_t)table_get(&space->charges, loader) + size;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (size && table_put(&space->charges, loader, (void *)total))
        space->used += size;
}

/* No symbol is ever freed. */
static void count_symbols(Thread *thread)
{
    ClassSpace *space = runtime_of(thread)->class_space;
    size_t size = symbols_size(thread->vm->symbols);
    space->used += space->defining ? size - space->symbols : 0;
    space->symbols = size;
}

bool class_space_begin(Thread *thread, Spender spender)
{
    if (!class_space_admit(thread, spender))
        return false;
    count_symbols(thread);
    runtime_of(thread)->class_space->defining++;
    return true;
}

/* About what the class takes once it is linked and has resolved all that it refers to. */
static size_t footprint(const Class *cls)
{
    const ClassDef *def = cls->def;
    size_t table_entries = def->pool->count;
    for (const Class *c = cls; c; c = c->super)
        table_entries += c->def->method_count + c->def->field_count;
    for (uint32_t i = 0; i < cls->all_interface_count; i++)
        table_entries += 2 * (size_t)cls->all_interfaces[i]->def->method_count + 2;
    return sizeof *cls + sizeof *def + def->file_size + table_entries * sizeof(void *) +
           def->field_count * (sizeof(Field) + sizeof(FieldDef)) +
           def->method_count * (sizeof(Method) + sizeof(MethodDef));
}

void class_space_end(Thread *thread, const Class *cls)
{
    count_symbols(thread);
    runtime_of(thread)->class_space->defining--;
    if (cls)
        class_space_charge(thread, cls->loader, footprint(cls));
}

static bool refund_if_unloading(const void *loader, void *charge, void *space)
{
    if (((const Loader *)loader)->alive)
        return false;
    ((ClassSpace *)space)->used -= (uintptr_t)charge;
    return true;
}

void class_space_forget_unloading(Runtime *runtime)
{
    if (runtime->class_space)
        table_remove_where(&runtime->class_space->charges, refund_if_unloading, runtime->class_space);
}
