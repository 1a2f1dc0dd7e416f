#include "python/member.h"

PyObject *member_new(PyTypeObject *type, Class *owner, const MemberObject *model)
{
    PyObject *cls = class_wrap(owner);
    MemberObject *self = cls ? PyObject_GC_New(MemberObject, type) : NULL;
    if (!self) {
        Py_XDECREF(cls);
        return NULL;
    }
    PyObject header = self->ob_base;
    *self = *model;
    self->ob_base = header;
    self->owner = (ClassObject *)cls;
    PyObject_GC_Track(self);
    return (PyObject *)self;
}

int member_traverse(MemberObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->owner);
    Py_VISIT(self->callable);
    return 0;
}

void member_dealloc(MemberObject *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->callable);
    Py_DECREF(self->owner);
    release_object(self);
}

static bool is_field(const MemberObject *self)
{
    return Py_IS_TYPE(self, member_vm(self)->state->field_type);
}

static PyObject *annotations_of(const MemberObject *self)
{
    PyObject *file = PyObject_GetAttrString((PyObject *)self->owner, "classfile");
    PyObject *members = file ? PyObject_GetAttrString(file, is_field(self) ? "fields" : "methods") : NULL;
    PyObject *member = members ? PySequence_GetItem(members, self->position) : NULL;
    PyObject *annotations = member ? PyObject_GetAttrString(member, "annotations") : NULL;
    Py_XDECREF(file);
    Py_XDECREF(members);
    Py_XDECREF(member);
    return annotations;
}

static PyObject *read_data(const MemberObject *self, char initial)
{
    switch (initial) {
    case 'n':
        return py_text(symbol_text(self->name));
    case 'd':
        return py_text(symbol_text(self->descriptor));
    case 'f':
        return PyLong_FromLong(self->flags);
    case 'i':
        return PyBool_FromLong(self->flags & ACC_STATIC);
    case 'o':
        return Py_NewRef(self->owner);
    default:
        return annotations_of(self);
    }
}

PyObject *member_get(MemberObject *self, void *what)
{
    return vm_pin(member_vm(self)) ? vm_unpin(member_vm(self), read_data(self, *(const char *)what)) : NULL;
}

PyObject *member_repr(MemberObject *self)
{
    const char *kind = is_field(self) ? "Field" : "Method";
    if (member_vm(self)->closed)
        return PyUnicode_FromFormat("<%s, closed>", kind);
    PyObject *name = py_format("~%s.%s%s%s", self->owner->cls->name->text, self->name->text,
                               is_field(self) ? ":" : "", self->descriptor->text);
    PyObject *text = name ? PyUnicode_FromFormat("<%s %R>", kind, name) : NULL;
    Py_XDECREF(name);
    return text;
}

PyObject *member_compare(MemberObject *self, PyObject *other, int operation)
{
    if (!Py_IS_TYPE(other, Py_TYPE(self)) || (operation != Py_EQ && operation != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    const MemberObject *that = (MemberObject *)other;
    return PyBool_FromLong((self->owner == that->owner && self->position == that->position) ==
                           (operation == Py_EQ));
}

Py_hash_t member_hash(MemberObject *self)
{
    return (Py_hash_t)((hash_pointer(self->owner) + self->position) >> 1);
}
