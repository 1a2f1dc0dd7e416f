/* What the Field and Method types share. */
#ifndef PYTHON_MEMBER_H
#define PYTHON_MEMBER_H

#include "python/objects.h"

/* Two objects for one member are equal. */
typedef struct MemberObject {
    PyObject_HEAD
    ClassObject *owner;
    union {
        Field *field;
        Method *method;
    };
    PyObject *callable; /* a Method's, from its first call */
    const Symbol *name, *descriptor;
    uint32_t position; /* among its class's fields or methods */
    uint16_t flags;
} MemberObject;

static inline VmObject *member_vm(const MemberObject *self)
{
    return self->owner->loader->owner;
}

/* A new object of `type` with the fields of `model`, but for its owner. */
PyObject *member_new(PyTypeObject *type, Class *owner, const MemberObject *model);

int member_traverse(MemberObject *self, visitproc visit, void *arg);
void member_dealloc(MemberObject *self);
PyObject *member_repr(MemberObject *self);
PyObject *member_compare(MemberObject *self, PyObject *other, int operation);
Py_hash_t member_hash(MemberObject *self);
/* `what` is the attribute's name. */
PyObject *member_get(MemberObject *self, void *what);

#define MEMBER_DATA(name, doc) {name, (getter)member_get, NULL, doc, name}
#define MEMBER_GETTERS                                                                                     \
    MEMBER_DATA("name", "Its name."), MEMBER_DATA("descriptor", "Its type, as the class file spells it."), \
        MEMBER_DATA("flags", "Its access flags."), MEMBER_DATA("is_static", "Whether it is static."),      \
        MEMBER_DATA("owner", "The class that declares it."), MEMBER_DATA("annotations", "Its annotations.")

#define MEMBER_SLOTS                                                                    \
    {Py_tp_traverse, (void *)member_traverse}, {Py_tp_dealloc, (void *)member_dealloc}, \
        {Py_tp_repr, (void *)member_repr}, {Py_tp_richcompare, (void *)member_compare}, \
    {                                                                                   \
        Py_tp_hash, (void *)member_hash                                                 \
    }

#endif
