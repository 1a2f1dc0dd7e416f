#include "loader/misses.h"

#include "loader/delegate.h"
#include "loader/dex_path.h"
#include "loader/supertypes.h"

typedef struct Miss {
    struct Miss *next; /* of the same name */
    uint32_t loader;
    Error *error; /* NULL for a plain miss */
} Miss;

static const Miss *find_miss(const Thread *thread, const Loader *loader, const Symbol *name)
{
    const Miss *miss = table_get(&thread->misses, name);
    while (miss && miss->loader != loader->id)
        miss = miss->next;
    return miss;
}

static bool is_circular(const Miss *miss)
{
    return miss && miss->error && miss->error->kind == ERROR_CLASS_CIRCULARITY;
}

bool miss_recall(Thread *thread, const Loader *loader, const Symbol *name)
{
    const Miss *miss = thread->java ? NULL : find_miss(thread, loader, name);
    /* The error names the class by which a cycle was entered, which may be the one that needs this one. */
    const Class *heir = is_circular(miss) ? class_awaiting_supertype(thread) : NULL;
    if (heir && is_circular(find_miss(thread, heir->loader, heir->name)))
        miss = find_miss(thread, heir->loader, heir->name);
    if (miss && miss->error)
        fail_with_copy(&thread->error, miss->error);
    return miss;
}

/* What a load of `name` would have ended in, had no other been in progress. */
static Error *own_error(const Thread *thread, const Symbol *name)
{
    const Error *error = thread->error;
    if (error->kind != ERROR_CLASS_CIRCULARITY || !is_awaiting_supertype(thread, text_of(error->message)))
        return error_plain_copy(error);
    Error *own = NULL;
    fail(&own, ERROR_CLASS_CIRCULARITY, "%s", name->text);
    return own->kind == ERROR_CLASS_CIRCULARITY ? own : NULL;
}

/* It only saves time, so one that memory cannot hold is left out. */
void miss_remember(Thread *thread, const Loader *loader, const Symbol *name, unsigned upsets)
{
    const Error *error = thread->error;
    if (thread->java || upsets != thread->upsets || (error && !error_is_verdict(error)) ||
        (loader_is_android(loader) && is_miss(thread)) || find_miss(thread, loader, name))
        return;
    Error *too_many = NULL;
    Miss *miss = error_collect(&thread->miss_bytes, error, &too_many) ? malloc(sizeof *miss) : NULL;
    error_clear(&too_many);
    if (!miss)
        return;
    *miss = (Miss){table_get(&thread->misses, name), loader->id, error ? own_error(thread, name) : NULL};
    if ((error && !miss->error) || !table_put(&thread->misses, name, miss)) {
        error_clear(&miss->error);
        free(miss);
    }
}

void misses_forget(Thread *thread)
{
    thread->upsets++;
    for (uint32_t i = 0; i < thread->misses.capacity; i++) {
        for (Miss *miss = thread->misses.slots[i].value, *next; miss; miss = next) {
            next = miss->next;
            error_clear(&miss->error);
            free(miss);
        }
    }
    table_free(&thread->misses);
    thread->miss_bytes = 0;
}
