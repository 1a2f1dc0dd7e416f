/* The type of a class's `static`. */
#include "python/attributes.h"

typedef struct Statics {
    PyObject_HEAD
    ClassObject *cls;
} Statics;

PyObject *class_get_static(ClassObject *self, void *)
{
    if (self->statics)
        return Py_NewRef(self->statics);
    VmObject *owner = class_vm(self);
    if (!vm_pin(owner))
        return NULL;
    PyTypeObject *type = owner->state->statics_type;
    Statics *statics = loader_refresh_hooks(self->loader) && class_make_caches(self)
                           ? (Statics *)type->tp_alloc(type, 0)
                           : NULL;
    if (statics) {
        statics->cls = (ClassObject *)Py_NewRef(self);
        Py_XSETREF(self->statics, Py_NewRef(statics));
    }
    return vm_unpin(owner, (PyObject *)statics);
}

static PyObject *statics_get(Statics *self, PyObject *name)
{
    return attribute_get((PyObject *)self, self->cls, NULL, name);
}

static int statics_set(Statics *self, PyObject *name, PyObject *value)
{
    return attribute_set(self->cls, NULL, name, value);
}

static PyObject *statics_dir(Statics *self, PyObject *)
{
    return attribute_names(self->cls, true);
}

static PyObject *statics_repr(Statics *self)
{
    return PyUnicode_FromFormat("<statics of %R>", self->cls);
}

static int statics_traverse(Statics *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->cls);
    return 0;
}

static void statics_dealloc(Statics *self)
{
    PyObject_GC_UnTrack(self);
    Py_DECREF(self->cls);
    release_object(self);
}

static PyMethodDef statics_methods[] = {{"__dir__", AS_METHOD(statics_dir), METH_NOARGS, NULL}, {}};

static PyType_Slot statics_slots[] = {
    {Py_tp_doc, "A class's static fields and methods, as attributes or by subscript."},
    {Py_tp_traverse, (void *)statics_traverse},
    {Py_tp_dealloc, (void *)statics_dealloc},
    {Py_tp_repr, (void *)statics_repr},
    {Py_tp_getattro, (void *)statics_get},
    {Py_tp_setattro, (void *)statics_set},
    {Py_mp_subscript, (void *)statics_get},
    {Py_mp_ass_subscript, (void *)statics_set},
    {Py_tp_methods, statics_methods},
    {},
};

PyType_Spec statics_spec = {
    .name = "classloader._core.Statics",
    .basicsize = sizeof(Statics),
    .flags = WRAPPER_FLAGS,
    .slots = statics_slots,
};
