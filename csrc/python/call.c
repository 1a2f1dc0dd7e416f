/* Entering and leaving the core: the VM's lifetime, its lock and the GIL. */
#include "python/running.h"
#include "loader/machine.h"
#include "loader/thread.h"
#include "scan/load_all.h"

bool watcher_notify(const Watcher *watcher)
{
    const Progress *progress = watcher->progress;
    PyObject *result = PyObject_CallFunction(watcher->callback, "snn", progress->phase,
                                             (Py_ssize_t)progress->done, (Py_ssize_t)progress->total);
    Py_XDECREF(result);
    return result;
}

void *call_watch(Call *call, Watcher *watcher)
{
    void *outer = call->thread->watcher;
    call->thread->watcher = watcher->callback == Py_None ? NULL : watcher;
    python_host.detach(call->thread);
    return outer;
}

bool vm_pin(VmObject *owner)
{
    if (owner->vm && !owner->closed) {
        owner->pins++;
        return true;
    }
    PyObject *type = exception_type(owner->state, ERROR_CLOSED);
    if (type)
        PyErr_SetString(type, owner->closed ? "the VM is closed" : "the VM's __init__ has not run");
    return false;
}

static void free_core(VM *vm)
{
    if (vm->runtime) {
        /* Java's threads may need the GIL in order to end. */
        PyThreadState *state = vm->runtime->phase == NOT_BOOTED ? NULL : PyEval_SaveThread();
        runtime_free(vm);
        if (state)
            PyEval_RestoreThread(state);
    }
    vm_free(vm);
}

/* Python's queue of pending calls is short, so one call serves every VM that waits. */
static int close_on_main_thread(void *context)
{
    const ModuleState *state = context;
    for (VmObject *owner = state->vms; owner;) {
        if (!owner->left_to_main_thread) {
            owner = owner->next;
            continue;
        }
        owner->left_to_main_thread = false;
        vm_close(owner);
        Py_DECREF(owner);
        owner = state->vms;
    }
    return 0;
}

static void free_if_idle(VmObject *owner)
{
    VM *vm = owner->vm;
    if (!vm || owner->pins)
        return;
    /* Freeing waits for Java's threads, so one of them leaves it to Python's main thread. */
    if (on_java_thread() && vm->runtime && vm->runtime->phase != NOT_BOOTED) {
        if (!owner->left_to_main_thread)
            Py_INCREF(owner);
        owner->left_to_main_thread = true;
        Py_AddPendingCall(close_on_main_thread, owner->state);
        return;
    }
    owner->vm = NULL;
    table_free(&owner->wrappers);
    /* At exit the system frees it faster. */
    if (!Py_IsFinalizing())
        free_core(vm);
    vm_release_dropped(owner);
    PyObject *loaders = owner->loaders;
    owner->loaders = NULL;
    for (Py_ssize_t i = 0; loaders && i < PyList_GET_SIZE(loaders); i++)
        if (PyList_GET_ITEM(loaders, i) != Py_None)
            loader_drop_caches((LoaderObject *)PyList_GET_ITEM(loaders, i));
    Py_XDECREF(loaders);
    Py_CLEAR(owner->misses);
}

PyObject *vm_unpin(VmObject *owner, PyObject *result)
{
    vm_release_dropped(owner);
    owner->pins--;
    if (owner->closed)
        free_if_idle(owner);
    return result;
}

void vm_close(VmObject *owner)
{
    owner->closed = true;
    owner->epoch++;
    if (owner->vm)
        owner->vm->closed = true;
    free_if_idle(owner);
}

void call_enter(Call *call, VmObject *owner)
{
    call->owner = owner;
    call->thread = thread_enter(owner->vm, &call->fresh);
    thread_attach(&call->fresh);
}

bool call_begin(Call *call, VmObject *owner)
{
    if (!vm_pin(owner))
        return false;
    call_enter(call, owner);
    return true;
}

static bool show_warnings(ModuleState *state, Text warnings)
{
    bool ok = true;
    for (const char *at = warnings.data; ok && at < warnings.data + warnings.length; at += strlen(at) + 1) {
        PyObject *result = package_call(state, PACKAGE_WARN, "(N)", py_string(at));
        ok = result;
        Py_XDECREF(result);
    }
    return ok;
}

bool call_leave(Call *call)
{
    VmObject *owner = call->owner;
    Error *error = call->thread->error ? take_described_error(call->thread) : NULL;
    Buffer warnings = owner->vm->warnings;
    owner->vm->warnings = (Buffer){};
    thread_leave(call->thread, &call->fresh);
    thread_attach(call->thread);
    if (!error && !warnings.data)
        return true;
    bool ok = !warnings.length || show_warnings(owner->state, buffer_text(&warnings));
    buffer_free(&warnings);
    if (ok && error)
        return py_raise_in(owner->state, owner, &error);
    error_clear(&error);
    return ok;
}

PyObject *call_return_class(Call *call, Class *cls)
{
    return vm_unpin(call->owner, call_leave(call) ? class_wrap(cls) : NULL);
}

PyObject *call_return_none(Call *call)
{
    return call_return_class(call, NULL);
}
