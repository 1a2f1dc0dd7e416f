#include "scan/references.h"

#include "loader/thread.h"

typedef bool Visitor(Thread *thread, const Method *user, Use use, void *context);

static bool visit_uses(Thread *thread, const Class *cls, Visitor *visitor, void *context)
{
    Uses uses = {};
    bool ok = true;
    for (uint32_t i = 0; ok && i < cls->def->method_count; i++) {
        ok =
            thread_poll(thread) && (method_uses(cls->def, &cls->def->methods[i], &uses) ||
                                    fail_uses(&thread->error, cls->def, uses_are_excessive(cls->def, &uses)));
        for (size_t j = 0; ok && j < uses.count; j++)
            ok = visitor(thread, &cls->methods[i], uses.items[j], context);
    }
    free(uses.items);
    return ok;
}

typedef struct Listing {
    References *references;
    Table seen;
    size_t error_bytes;
} Listing;

static const void *key_of(Use use, bool failed)
{
    uintptr_t key =
        (uintptr_t)use.index << 16 | (uintptr_t)use.opcode << 8 | (uintptr_t)use.kind << 1 | failed;
    return (const void *)key; // NOLINT(performance-no-int-to-ptr)
}

static bool list_use(Thread *thread, const Method *user, Use use, void *context)
{
    Listing *listing = context;
    Reference reference = {.user = user, .use = use};
    if (table_get(&listing->seen, key_of(use, true)))
        return true;
    bool failed = !link_use(thread, user, use, &reference.target);
    if (failed && !error_is_verdict(thread->error))
        return false;
    if (table_get(&listing->seen, key_of(use, failed)))
        return true;
    if (!error_collect(&listing->error_bytes, thread->error, &thread->error))
        return false;
    reference.error = thread->error;
    if (!table_put(&listing->seen, key_of(use, failed), listing) ||
        !VECTOR_PUSH(listing->references, reference))
        return fail_no_memory(&thread->error);
    thread->error = NULL;
    return true;
}

bool class_list_references(Thread *thread, Class *cls, References *references)
{
    Listing listing = {.references = references};
    bool ok = visit_uses(thread, cls, list_use, &listing);
    table_free(&listing.seen);
    return ok;
}

void references_free(References *references)
{
    for (size_t i = 0; i < references->count; i++)
        error_clear(&references->items[i].error);
    free(references->items);
}

static bool resolve_use(Thread *thread, const Method *user, Use use, void *context)
{
    return link_use(thread, user, use, context);
}

bool class_resolve_all(Thread *thread, Class *cls)
{
    return visit_uses(thread, cls, resolve_use, &(Target){});
}
