/* The JavaObject type. */
#include "python/running.h"

#include <structmember.h>

PyObject *object_wrap(VmObject *owner, Handle *handle)
{
    Object *object = handle->object;
    JavaObject *self = NULL, *present = table_get(&owner->wrappers, object);
    PyObject *cls = present ? NULL : class_wrap(object->cls);
    if (cls && (self = PyObject_GC_New(JavaObject, owner->state->object_type))) {
        self->cls = (ClassObject *)Py_NewRef(cls);
        self->object = object;
        self->handle = handle;
        self->weak_references = NULL;
        PyObject_GC_Track(self);
    }
    Py_XDECREF(cls);
    if (!self) {
        handle_release(handle);
        return Py_XNewRef(present);
    }
    /* The allocations can collect garbage, and so run code that wraps the same object. */
    if ((present = table_get(&owner->wrappers, object)))
        Py_SETREF(self, (JavaObject *)Py_NewRef(present));
    else if (!table_put(&owner->wrappers, object, self))
        Py_SETREF(self, (JavaObject *)PyErr_NoMemory());
    return (PyObject *)self;
}

static int object_traverse(JavaObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->cls);
    return 0;
}

static void object_dealloc(JavaObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    VmObject *owner = class_vm(self->cls);
    PyObject_GC_UnTrack(self);
    if (owner->vm) {
        if (table_get(&owner->wrappers, self->object) == self)
            table_remove(&owner->wrappers, self->object);
        handle_release(self->handle);
    }
    if (self->weak_references)
        PyObject_ClearWeakRefs((PyObject *)self);
    Py_DECREF(self->cls);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyMemberDef object_members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(JavaObject, weak_references), READONLY, NULL},
    {0},
};

static PyType_Slot object_slots[] = {
    {Py_tp_doc, "A Java object. Its methods and fields are its attributes."},
    {Py_tp_traverse, (void *)object_traverse},
    {Py_tp_dealloc, (void *)object_dealloc},
    {Py_tp_members, object_members},
    {0, NULL},
};

PyType_Spec object_spec = {
    .name = "classloader.JavaObject",
    .basicsize = sizeof(JavaObject),
    .flags = WRAPPER_FLAGS,
    .slots = object_slots,
};
