#include "loader/unload.h"

#include "loader/constraints.h"
#include "loader/loader.h"
#include "loader/thread.h"
#include "loader/trace.h"

bool loaders_are_unloading(const VM *vm)
{
    for (size_t i = 0; i < vm->loaders.count; i++)
        if (!vm->loaders.items[i]->alive)
            return true;
    return false;
}

/* Makes each list again from those that stay, which keeps the work linear. */
static void forget_grantees(VM *vm)
{
    size_t kept = 0;
    for (size_t i = 0; i < vm->grantees.count; i++)
        *vm->grantees.items[i]->list = NULL;
    for (size_t i = 0; i < vm->grantees.count; i++) {
        Grantee *grantee = vm->grantees.items[i];
        if (grantee->owner->alive && grantee->loader->alive) {
            grantee->next = *grantee->list;
            *grantee->list = vm->grantees.items[kept++] = grantee;
        } else {
            free(grantee);
        }
    }
    vm->grantees.count = kept;
}

void loaders_unload(Thread *thread)
{
    VM *vm = thread->vm;
    constraints_forget_unloading(vm);
    forget_grantees(vm);
    Trigger outer = trigger_push(thread, NULL, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < vm->loaders.count; i++) {
        Loader *loader = vm->loaders.items[i];
        if (loader->alive) {
            vm->loaders.items[kept++] = loader;
            continue;
        }
        for (size_t j = 0; j < loader->defined.count; j++)
            trace_event(thread, "unload", symbol_text(loader->defined.items[j]->name), loader);
        vm->stats.classes_unloaded += loader->defined.count;
        vm->stats.loaders_unloaded++;
        loader_free(loader);
    }
    vm->loaders.count = kept;
    thread->trigger = outer;
}
