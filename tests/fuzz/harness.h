/* What the targets that link classes share: one VM on the JDK at JAVA_HOME, and a loader for each input. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <stdio.h>

#include "link/link.h"
#include "loader/loader.h"
#include "loader/machine.h"
#include "loader/thread.h"
#include "loader/unload.h"

/* A VM never frees a symbol, so it is replaced now and then. */
enum { INPUTS_PER_VM = 5000 };

typedef void Exercise(Thread *thread, Loader *loader, Text input);

static void stay_attached(Thread *thread)
{
}

static bool carry_on(Thread *thread)
{
    return true;
}

static VM *new_vm(const Host *host)
{
    Error *error = NULL;
    const char *home = getenv("JAVA_HOME");
    VM *vm = home ? vm_new(&(VmOptions){.java_home = home, .host = host}, &error) : NULL;
    if (!vm) {
        fprintf(stderr, "%s\n", error ? error->message : "JAVA_HOME is not set");
        _Exit(2);
    }
    return vm;
}

static VM *current_vm()
{
    static const Host host = {.detach = stay_attached, .poll = carry_on};
    static VM *vm;
    static unsigned inputs;
    if (inputs++ % INPUTS_PER_VM)
        return vm;
    if (vm)
        vm_free(vm);
    return vm = new_vm(&host);
}

/* A step must leave an error exactly when it fails. */
static bool settle(Thread *thread, bool succeeded)
{
    if (succeeded == (thread->error != NULL))
        abort();
    error_clear(&thread->error);
    return succeeded;
}

static void with_new_loader(Exercise *exercise, Text input)
{
    VM *vm = current_vm();
    Thread fresh, *thread = thread_enter(vm, &fresh);
    Loader *loader = loader_new(vm, vm->boot, "Fuzz", NULL, &thread->error);
    if (!loader)
        abort();
    exercise(thread, loader, input);
    for (size_t i = 0; i < vm->loaders.count; i++)
        vm->loaders.items[i]->alive = vm->loaders.items[i] != loader;
    loaders_unload(thread);
    thread_leave(thread, &fresh);
}

#endif
