/* Running Java code from Python: the wrappers of Java's objects, and what crosses between the two heaps.
 *
 * Python holds a Java object by a Handle, and the core holds a Python object by a Carried. Letting go of
 * either needs neither the GIL nor the VM's lock. */
#ifndef PYTHON_RUNNING_H
#define PYTHON_RUNNING_H

#include "python/objects.h"
#include "runtime/java.h"

/* A Python object that the core holds. Its VM's object owns the reference, and reports it to Python's
 * collector. */
typedef struct Carried {
    Handle handle; /* no root: only `foreign` is used, and `object` where this stands as Error.thrown */
    PyObject *object;
    VmObject *owner;
    struct Carried *next, **link, *next_dropped;
} Carried;

/* Needs the GIL. NULL, without an exception, when memory runs out. */
Carried *carry(VmObject *owner, PyObject *object);

/* Its `release`, which needs no GIL. */
void carried_drop(Foreign *foreign);

static inline void carried_release(Carried *carried)
{
    if (carried)
        carried->handle.foreign.release(&carried->handle.foreign);
}

/* One Java object is one of these at a time. */
typedef struct JavaObject {
    PyObject_HEAD
    ClassObject *cls;
    Object *object;
    Handle *handle;
    bool is_array;
} JavaObject;

static inline VmObject *class_vm(const ClassObject *cls)
{
    return cls->loader->owner;
}

/* Consumes the handle. The VM is pinned. */
PyObject *object_wrap(VmObject *owner, Handle *handle);

/* NULL unless `given` is a Java object of this VM. */
static inline Object *object_in(const VmObject *owner, PyObject *given)
{
    const JavaObject *self = (JavaObject *)given;
    return Py_IS_TYPE(given, owner->state->object_type) && class_vm(self->cls) == owner ? self->object : NULL;
}

/* What Python is told of a throwable. It stands as Error.thrown. */
typedef struct Description {
    Handle alias;
    Handle *root; /* until the exception takes it */
    Buffer stack;
} Description;

/* Takes the thread's error, with a Description of each throwable in it, and with their causes. Runs Java. */
Error *take_described_error(Thread *thread);
bool error_is_described(const Error *error);

/* A call that runs Java code. */
typedef struct Run {
    Call call;
    Scope scope;
} Run;

/* Takes the lock of a pinned VM and enters a scope. NULL with an exception, and then without the lock. */
Thread *run_enter(Run *run, VmObject *owner);
/* As call_leave. */
bool run_leave(Run *run);
/* Pins the VM first. It is not pinned after a failure. */
Thread *run_begin(Run *run, VmObject *owner);

/* The methods of VM, Class and JavaObject that have files of their own. */
PyObject *vm_gc(VmObject *self, PyObject *unused);
PyObject *vm_histogram(VmObject *self, PyObject *unused);
PyObject *vm_threads(VmObject *self, PyObject *unused);
PyObject *vm_stub(VmObject *self, PyObject *args);
PyObject *array_subscript(JavaObject *self, PyObject *key);
int array_assign(JavaObject *self, PyObject *key, PyObject *given);
PyObject *array_bytes(JavaObject *self, PyObject *unused);
PyObject *class_new(ClassObject *self, PyObject *const *args, Py_ssize_t count);
PyObject *class_get_static(ClassObject *self, void *unused);
PyObject *class_get_mirror(ClassObject *self, void *unused);
PyObject *class_is_instance(ClassObject *self, PyObject *given);
PyObject *class_cast(ClassObject *self, PyObject *given);
PyObject *class_initialize(ClassObject *self, PyObject *unused);
/* The module's function: the paths that a VM withheld from Java code, each ended by a NUL. */
PyObject *refused_reads(PyObject *module, PyObject *given);
PyObject *class_run_main(ClassObject *self, PyObject *args);

#endif
