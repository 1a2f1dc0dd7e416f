/* What getClassLoadingLock returns: a loader's claim to one name, for Python to hold. */
#include "python/objects.h"
#include "loader/thread.h"

typedef struct Held {
    Claim claim;
    struct Held *next;
} Held;

typedef struct LockObject {
    PyObject_HEAD
    LoaderObject *loader;
    Buffer name;
    Held *held; /* each holds a reference to this object, since the VM points at it */
} LockObject;

PyObject *loader_get_lock(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    PyObject *name = name_argument(args, keywords);
    if (!name || !loader_bind_default(self) || !vm_pin(self->owner))
        return NULL;
    PyTypeObject *type = self->owner->state->lock_type;
    LockObject *lock = (LockObject *)type->tp_alloc(type, 0);
    if (lock)
        lock->loader = (LoaderObject *)Py_NewRef(self);
    if (lock && !class_name_from_py(&lock->name, name))
        Py_CLEAR(lock);
    return vm_unpin(self->owner, (PyObject *)lock);
}

static PyObject *lock_enter(LockObject *self, PyObject *)
{
    Call call;
    if (!call_begin(&call, self->loader->owner))
        return NULL;
    Held *held = malloc(sizeof *held);
    if (!held) {
        fail_no_memory(&call.thread->error);
    } else if (claim_acquire(call.thread, &held->claim, self->loader->loader, buffer_text(&self->name))) {
        thread_attach(call.thread);
        held->next = self->held;
        self->held = held;
        Py_INCREF(self);
    } else {
        free(held);
    }
    return call_return_none(&call);
}

static PyObject *lock_exit(LockObject *self, PyObject *)
{
    Held **link = &self->held;
    while (*link && !pthread_equal((*link)->claim.owner, pthread_self()))
        link = &(*link)->next;
    Held *held = *link;
    if (!held) {
        PyErr_SetString(PyExc_RuntimeError, "this thread does not hold the lock");
        return NULL;
    }
    *link = held->next;
    /* A closed VM that other calls are still leaving has the claim on its list all the same. */
    VmObject *owner = self->loader->owner;
    PyObject *result = Py_NewRef(Py_None);
    if (owner->vm) {
        Call call;
        owner->pins++;
        call_enter(&call, owner);
        claim_release(owner->vm, &held->claim);
        Py_SETREF(result, call_return_none(&call));
    }
    free(held);
    Py_DECREF(self);
    return result;
}

static int lock_traverse(LockObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->loader);
    return 0;
}

static void lock_dealloc(LockObject *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->loader);
    buffer_free(&self->name);
    release_object(self);
}

static PyMethodDef lock_methods[] = {
    {"__enter__", AS_METHOD(lock_enter), METH_NOARGS, NULL},
    {"__exit__", AS_METHOD(lock_exit), METH_VARARGS, NULL},
    {},
};

static PyType_Slot lock_slots[] = {
    {Py_tp_doc, "One loader's lock for one class name."},
    {Py_tp_traverse, (void *)lock_traverse},
    {Py_tp_dealloc, (void *)lock_dealloc},
    {Py_tp_methods, lock_methods},
    {},
};

PyType_Spec lock_spec = {
    .name = "classloader._core.ClassLoadingLock",
    .basicsize = sizeof(LockObject),
    .flags = WRAPPER_FLAGS,
    .slots = lock_slots,
};
