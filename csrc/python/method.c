/* The Method type. */
#include "python/attributes.h"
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

static PyObject *make_callable(MemberObject *self)
{
    Method *method = self->method;
    bool is_static = self->flags & ACC_STATIC;
    if (method_is_initializer(method) && self->name != member_vm(self)->vm->known.init)
        return PyErr_Format(PyExc_TypeError, "a class initializer cannot be called: use Class.initialize()");
    Callable *callable =
        !method_is_initializer(method) || check_instantiable(self->owner) ? callable_new(self->owner) : NULL;
    if (callable && !overloads_add(callable->overloads, method, !is_static && !method_is_initializer(method)))
        Py_SETREF(callable, (Callable *)PyErr_NoMemory());
    return (PyObject *)callable;
}

static PyObject *method_call(MemberObject *self, PyObject *args, PyObject *keywords)
{
    if (!self->callable) {
        PyObject *callable = vm_pin(member_vm(self)) ? vm_unpin(member_vm(self), make_callable(self)) : NULL;
        if (!callable)
            return NULL;
        if (self->callable)
            Py_DECREF(callable);
        else
            self->callable = callable;
    }
    return PyObject_Call(self->callable, args, keywords);
}

static PyGetSetDef method_getset[] = {MEMBER_GETTERS, {}};

static PyType_Slot method_slots[] = {
    {Py_tp_doc, "A method or initializer of a class. To call an instance method, pass the object first."},
    {Py_tp_call, (void *)method_call},
    {Py_tp_getset, method_getset},
    MEMBER_SLOTS,
    {},
};

PyType_Spec method_spec = {
    .name = "classloader.Method",
    .basicsize = sizeof(MemberObject),
    .flags = WRAPPER_FLAGS,
    .slots = method_slots,
};
