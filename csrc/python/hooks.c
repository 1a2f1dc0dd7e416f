/* Overrides written in Python, as the core calls them. */
#include "python/objects.h"
#include "loader/thread.h"

enum { LOAD_CLASS = 1, FIND_CLASS = 2, RESOURCES = 4 };

static Class *call_hook(Thread *thread, Loader *loader, Text request, PyObject *method, const char *what)
{
    thread_unlock(thread);
    thread_attach(thread);
    VmObject *owner = owner_of(thread->vm);
    vm_release_dropped(owner);
    PyObject *self = Py_XNewRef(loader_wrap(loader)), *name = self ? py_class_name(request) : NULL;
    PyObject *result = name ? PyObject_CallMethodOneArg(self, method, name) : NULL;
    Class *cls = result && result != Py_None ? class_unwrap(owner, result, what) : NULL;
    Py_XDECREF(self);
    Py_XDECREF(name);
    Py_XDECREF(result);
    if (PyErr_Occurred())
        thread_catch(thread);
    callback_end(thread);
    thread_lock(thread);
    /* An exception of the hook's own says more than that the VM has closed. */
    if (thread->error && thread->error->kind != ERROR_CLASS_NOT_FOUND)
        return NULL;
    return thread_check_open(thread) ? cls : NULL;
}

static Class *load_class_hook(Thread *thread, Loader *loader, Text request)
{
    return call_hook(thread, loader, request, owner_of(thread->vm)->state->strings.loadClass,
                     "loadClass's result");
}

static Class *find_class_hook(Thread *thread, Loader *loader, Text request)
{
    return call_hook(thread, loader, request, owner_of(thread->vm)->state->strings.findClass,
                     "findClass's result");
}

/* Adds `bit` to `overrides` unless the attribute is the loader's own built-in method. */
static bool note_override(LoaderObject *self, PyObject *name, PyCFunction builtin, unsigned bit,
                          unsigned *overrides)
{
    PyObject *method = PyObject_GetAttr((PyObject *)self, name);
    if (!method)
        return false;
    if (!PyCFunction_Check(method) || PyCFunction_GetFunction(method) != builtin ||
        PyCFunction_GetSelf(method) != (PyObject *)self)
        *overrides |= bit;
    Py_DECREF(method);
    return true;
}

static bool refresh(LoaderObject *self)
{
    const ModuleState *state = self->owner->state;
    unsigned overrides = 0;
    if (!note_override(self, state->strings.loadClass, AS_METHOD(loader_load_class_method), LOAD_CLASS,
                       &overrides) ||
        !note_override(self, state->strings.findClass, AS_METHOD(loader_find_class_method), FIND_CLASS,
                       &overrides))
        return false;
    if (overrides == self->overrides)
        return true;
    Call call;
    call_enter(&call, self->owner);
    self->overrides = overrides;
    self->owner->epoch++;
    self->loader->load_class = overrides & LOAD_CLASS ? load_class_hook : NULL;
    self->loader->find_class = overrides & FIND_CLASS ? find_class_hook : NULL;
    return call_leave(&call);
}

/* Methods can be patched at any time, on a class or on one loader, and nothing reports it. */
bool loader_refresh_hooks(LoaderObject *self)
{
    if (!vm_pin(self->owner))
        return false;
    bool ok = true;
    for (const Loader *loader = self->loader; ok && loader->role == ROLE_CUSTOM; loader = loader->parent)
        ok = !loader->host || refresh(loader->host);
    vm_unpin(self->owner, NULL);
    return ok;
}

int loader_overrides_resources(LoaderObject *self)
{
    const ModuleState *state = self->owner->state;
    unsigned overrides = 0;
    bool ok = note_override(self, state->strings.getResource, AS_METHOD(loader_get_resource), RESOURCES,
                            &overrides) &&
              note_override(self, state->strings.findResource, AS_METHOD(loader_find_resource), RESOURCES,
                            &overrides);
    return ok ? overrides != 0 : -1;
}
