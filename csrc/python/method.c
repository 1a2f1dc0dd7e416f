/* The Method type. */
#include "python/member.h"

PyObject *method_wrap(Method *method)
{
    const MethodDef *def = method->def;
    uint32_t position = (uint32_t)(def - method->owner->def->methods);
    return member_new(owner_of(method->owner->loader->vm)->state->method_type, method->owner,
                      &(MemberObject){.method = &method->owner->methods[position],
                                      .name = def->name,
                                      .descriptor = def->descriptor,
                                      .position = position,
                                      .flags = def->flags});
}

Method *method_unwrap(VmObject *owner, PyObject *object)
{
    if (!Py_IS_TYPE(object, owner->state->method_type))
        PyErr_Format(PyExc_TypeError, "expected a classloader.Method, not %s", Py_TYPE(object)->tp_name);
    else if (member_vm((MemberObject *)object) != owner)
        PyErr_SetString(PyExc_ValueError, "the method belongs to another VM");
    else
        return ((MemberObject *)object)->method;
    return NULL;
}

static PyGetSetDef method_getset[] = {MEMBER_GETTERS, {0}};

static PyType_Slot method_slots[] = {
    {Py_tp_doc, "A method or initializer of a class."},
    {Py_tp_getset, method_getset},
    MEMBER_SLOTS,
    {0, NULL},
};

PyType_Spec method_spec = {
    .name = "classloader.Method",
    .basicsize = sizeof(MemberObject),
    .flags = WRAPPER_FLAGS,
    .slots = method_slots,
};
