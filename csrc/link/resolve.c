/* What all kinds of resolution share, and that of classes (JVMS 5.4.3.1). */
#include "link/resolve.h"

#include "loader/access.h"
#include "loader/describe.h"
#include "loader/loader.h"
#include "loader/thread.h"
#include "model/descriptor.h"

void *resolution_recall(Thread *thread, uintptr_t resolution)
{
    void *pointer = (void *)(resolution & ~(uintptr_t)RESOLUTION_FAILED); // NOLINT(performance-no-int-to-ptr)
    if (!(resolution & RESOLUTION_FAILED))
        return pointer;
    fail_with_copy(&thread->error, pointer);
    return NULL;
}

/* A miss that has passed through the host's code keeps its cause there, and a copy would have none. */
static void restore_cause(Error *failure)
{
    if (failure->kind == ERROR_NO_CLASS_DEF_FOUND && !failure->cause && !strchr(failure->message, ' '))
        fail(&failure->cause, ERROR_CLASS_NOT_FOUND, "~%s", failure->message);
}

void *resolution_settle(Thread *thread, Class *cls, uint32_t index, void *target)
{
    if (!target && !error_is_linkage(thread->error))
        return NULL;
    if (!cls->resolutions)
        cls->resolutions = arena_alloc(&cls->loader->arena, cls->def->pool->count * sizeof *cls->resolutions);
    if (!cls->resolutions) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    if (cls->resolutions[index]) {
        error_clear(&thread->error);
        return resolution_recall(thread, cls->resolutions[index]);
    }
    if (target) {
        cls->resolutions[index] = (uintptr_t)target;
        return target;
    }
    Error *failure = loader_keep_failure(cls->loader, thread->error, &thread->error);
    if (!failure)
        return NULL;
    if (thread->vm->feature <= 8)
        error_clear(&failure->cause);
    else if (thread->error->foreign)
        restore_cause(failure);
    cls->resolutions[index] = (uintptr_t)failure | RESOLUTION_FAILED;
    return NULL;
}

Class *resolve_class_name(Thread *thread, Class *from, Symbol *name)
{
    if (name == from->def->name)
        return from;
    Trigger outer = trigger_push(thread, "reference from", from->name);
    Class *cls = loader_load_for(thread, from, name);
    thread->trigger = outer;
    return cls && check_class_access(thread, from, class_element(cls)) ? cls : NULL;
}

Class *resolve_class(Thread *thread, Class *from, uint32_t index)
{
    uintptr_t known = resolution_of(from, index);
    if (known)
        return resolution_recall(thread, known);
    return resolution_settle(thread, from, index,
                             resolve_class_name(thread, from, pool_symbol(from->def->pool, index)));
}

bool resolve_descriptor(Thread *thread, Class *from, Symbol *descriptor)
{
    SymbolTable *symbols = thread->vm->symbols;
    const Signature *signature = signature_of(symbols, descriptor);
    if (!signature)
        return fail_no_memory(&thread->error);
    for (unsigned i = 0; i <= signature->count; i++) {
        Type type = i < signature->count ? signature->parameters[i] : signature->result;
        if (type.name && !resolve_class_name(thread, from, symbol_at(symbols, type.name)))
            return false;
    }
    return true;
}
