/* The JavaObject type. What its protocols mean for collections is in classloader/_objects.py. */
#include "python/attributes.h"
#include "python/counterpart.h"

PyObject *object_wrap(VmObject *owner, Handle *handle)
{
    Object *object = handle->object;
    JavaObject *self = NULL, *present = table_get(&owner->wrappers, object);
    PyObject *cls = present ? NULL : class_wrap(object->cls);
    if (cls && (self = PyObject_GC_New(JavaObject, owner->state->object_type))) {
        self->cls = (ClassObject *)Py_NewRef(cls);
        self->object = object;
        self->handle = handle;
        self->is_array = object->cls->component;
        PyObject_GC_Track(self);
    }
    Py_XDECREF(cls);
    if (!self) {
        handle_release(handle);
        return Py_XNewRef(present);
    }
    if (!table_put(&owner->wrappers, object, self))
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
    VmObject *owner = class_vm(self->cls);
    PyObject_GC_UnTrack(self);
    if (owner->vm) {
        table_remove(&owner->wrappers, self->object);
        handle_release(self->handle);
    }
    PyObject_ClearWeakRefs((PyObject *)self);
    Py_DECREF(self->cls);
    release_object(self);
}

static ModuleState *state_of(const JavaObject *self)
{
    return class_vm(self->cls)->state;
}

static PyObject *object_get(JavaObject *self, PyObject *name)
{
    return attribute_get((PyObject *)self, self->cls, self, name);
}

static int object_set(JavaObject *self, PyObject *name, PyObject *value)
{
    return attribute_set(self->cls, self, name, value);
}

static PyObject *object_dir(JavaObject *self, PyObject *)
{
    return attribute_names(self->cls, false);
}

static PyObject *object_str(JavaObject *self)
{
    Run run;
    Thread *thread = run_begin(&run, class_vm(self->cls));
    if (!thread)
        return NULL;
    Value text = CALL(thread, "java/lang/Object.toString()Ljava/lang/String;", object_value(self->object));
    return run_return(&run, 'L', text.o ? text : object_value(string_new(thread, TEXT("null"))), NULL);
}

static PyObject *object_repr(JavaObject *self)
{
    return class_vm(self->cls)->closed ? PyUnicode_FromString("<JavaObject, closed>")
                                       : package_call(state_of(self), PACKAGE_DESCRIBE, "(O)", self);
}

/* Consumes an int or a bool; -1 for NULL. */
static Py_ssize_t number_of(PyObject *result)
{
    Py_ssize_t number = result ? PyLong_AsSsize_t(result) : -1;
    Py_XDECREF(result);
    return number;
}

static Py_hash_t object_hash_code(JavaObject *self)
{
    Run run;
    Thread *thread = run_begin(&run, class_vm(self->cls));
    if (!thread)
        return -1;
    Value hash = CALL(thread, "java/lang/Object.hashCode()I", object_value(self->object));
    return number_of(run_return(&run, 'I', hash.i == -1 ? int_value(-2) : hash, NULL));
}

static PyObject *object_compare(JavaObject *self, PyObject *other, int operation)
{
    return package_call(state_of(self), PACKAGE_COMPARE, "(OOi)", self, other, operation);
}

static Py_ssize_t object_length(JavaObject *self)
{
    VmObject *owner = class_vm(self->cls);
    if (self->is_array)
        return vm_pin(owner) ? number_of(vm_unpin(owner, PyLong_FromLong(self->object->length))) : -1;
    Py_ssize_t length = number_of(package_call(owner->state, PACKAGE_LENGTH, "(O)", self));
    if (length < 0 && !PyErr_Occurred())
        PyErr_SetString(PyExc_ValueError, "the Java object says that its size is negative");
    return length < 0 ? -1 : length;
}

static int object_truth(JavaObject *self)
{
    return (int)number_of(package_call(state_of(self), PACKAGE_TRUTH, "(O)", self));
}

static int object_contains(JavaObject *self, PyObject *item)
{
    return (int)number_of(package_call(state_of(self), PACKAGE_CONTAINS, "(OO)", self, item));
}

static PyObject *object_iterate(JavaObject *self)
{
    return package_call(state_of(self), PACKAGE_ITERATE, "(O)", self);
}

static PyObject *object_reverse(JavaObject *self, PyObject *)
{
    return package_call(state_of(self), PACKAGE_REVERSE, "(O)", self);
}

static PyObject *object_subscript(JavaObject *self, PyObject *key)
{
    return self->is_array ? array_subscript(self, key)
                          : package_call(state_of(self), PACKAGE_GET_ITEM, "(OO)", self, key);
}

static int object_assign(JavaObject *self, PyObject *key, PyObject *value)
{
    if (self->is_array && value)
        return array_assign(self, key, value);
    PyObject *result = value ? package_call(state_of(self), PACKAGE_SET_ITEM, "(OOO)", self, key, value)
                             : package_call(state_of(self), PACKAGE_DELETE_ITEM, "(OO)", self, key);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

PyObject *class_of_object(PyObject *module, PyObject *given)
{
    const ModuleState *state = PyModule_GetState(module);
    if (!Py_IS_TYPE(given, state->object_type))
        return PyErr_Format(PyExc_TypeError, "expected a Java object, not a Python %s",
                            Py_TYPE(given)->tp_name);
    ClassObject *cls = ((JavaObject *)given)->cls;
    return vm_pin(class_vm(cls)) ? vm_unpin(class_vm(cls), Py_NewRef(cls)) : NULL;
}

PyObject *object_is_a(PyObject *module, PyObject *args)
{
    const ModuleState *state = PyModule_GetState(module);
    JavaObject *self;
    PyObject *given;
    Buffer name = {};
    PyObject *result = NULL;
    if (PyArg_ParseTuple(args, "O!U", state->object_type, &self, &given) &&
        class_name_from_py(&name, given) && vm_pin(class_vm(self->cls))) {
        const Class *type = self->cls->cls;
        for (uint32_t next = 1; type && !text_equal(symbol_text(type->name), buffer_text(&name)); next++)
            type = supertype_at(self->cls->cls, next);
        result = vm_unpin(class_vm(self->cls), PyBool_FromLong(type != NULL));
    }
    buffer_free(&name);
    return result;
}

static PyMethodDef object_methods[] = {
    {"__dir__", AS_METHOD(object_dir), METH_NOARGS, NULL},
    {"__reversed__", AS_METHOD(object_reverse), METH_NOARGS, NULL},
    {"__bytes__", AS_METHOD(array_bytes), METH_NOARGS, NULL},
    {},
};

static PyType_Slot object_slots[] = {
    {Py_tp_doc, "A Java object. Its methods and fields are its attributes."},
    {Py_tp_traverse, (void *)object_traverse},
    {Py_tp_dealloc, (void *)object_dealloc},
    {Py_tp_getattro, (void *)object_get},
    {Py_tp_setattro, (void *)object_set},
    {Py_tp_str, (void *)object_str},
    {Py_tp_repr, (void *)object_repr},
    {Py_tp_hash, (void *)object_hash_code},
    {Py_tp_richcompare, (void *)object_compare},
    {Py_tp_iter, (void *)object_iterate},
    {Py_nb_bool, (void *)object_truth},
    {Py_sq_contains, (void *)object_contains},
    {Py_mp_length, (void *)object_length},
    {Py_mp_subscript, (void *)object_subscript},
    {Py_mp_ass_subscript, (void *)object_assign},
    {Py_tp_methods, object_methods},
    {},
};

PyType_Spec object_spec = {
    .name = "classloader.JavaObject",
    .basicsize = sizeof(JavaObject),
    .flags = WRAPPER_FLAGS | Py_TPFLAGS_MANAGED_WEAKREF,
    .slots = object_slots,
};
