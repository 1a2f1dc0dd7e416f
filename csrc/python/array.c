/* The elements of a Java array. An array's length and class never change, so they are read without the lock.
 */
#include "python/values.h"

static void *element_at(const Object *array, Py_ssize_t index)
{
    return (char *)array_data(array) + ((size_t)index << array->cls->element_shift);
}

static Exported export_element(Thread *thread, const Object *array, Py_ssize_t index)
{
    return export_value(thread, array_kind(array),
                        value_load(array, element_at(array, index), array_kind(array)));
}

/* A tuple of `count` elements. */
static PyObject *read_elements(const JavaObject *self, Py_ssize_t start, Py_ssize_t step, Py_ssize_t count)
{
    VmObject *owner = class_vm(self->cls);
    Exported *items = PyMem_New(Exported, (size_t)count + 1);
    if (!items)
        return PyErr_NoMemory();
    Call call;
    call_enter(&call, owner);
    for (Py_ssize_t i = 0; i < count; i++)
        items[i] = export_element(call.thread, self->object, start + i * step);
    PyObject *tuple = py_exported_tuple(owner, items, (size_t)count, call_leave(&call));
    PyMem_Free(items);
    return tuple;
}

/* Counts from the end when it is negative. -1 with an exception. */
static Py_ssize_t index_from_py(const Object *array, PyObject *key)
{
    Py_ssize_t given = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (given == -1 && PyErr_Occurred())
        return -1;
    Py_ssize_t index = given < 0 ? given + array->length : given;
    if (index >= 0 && index < array->length)
        return index;
    PyErr_Format(PyExc_IndexError, "index %zd is out of bounds for length %d", given, (int)array->length);
    return -1;
}

PyObject *array_subscript(JavaObject *self, PyObject *key)
{
    VmObject *owner = class_vm(self->cls);
    if (!vm_pin(owner))
        return NULL;
    Py_ssize_t start, stop, step = 1, count = 1;
    bool sliced = PySlice_Check(key);
    if (sliced ? PySlice_Unpack(key, &start, &stop, &step) < 0
               : (start = index_from_py(self->object, key)) < 0)
        return vm_unpin(owner, NULL);
    if (sliced)
        count = PySlice_AdjustIndices(self->object->length, &start, &stop, step);
    PyObject *items = read_elements(self, start, step, count);
    if (items)
        Py_SETREF(items, sliced ? PySequence_List(items) : Py_NewRef(PyTuple_GET_ITEM(items, 0)));
    return vm_unpin(owner, items);
}

int array_assign(JavaObject *self, PyObject *key, PyObject *given)
{
    VmObject *owner = class_vm(self->cls);
    if (!vm_pin(owner))
        return -1;
    const Object *array = self->object;
    Py_ssize_t index = index_from_py(array, key);
    Reading reading = {.owner = owner};
    Argument argument;
    Run run;
    Thread *thread = index >= 0 && argument_read(&reading, given, &argument) ? run_enter(&run, owner) : NULL;
    Buffer refusal = {};
    if (thread) {
        Value value = argument_assign(thread, &argument, array->cls->component, &refusal);
        if (!thread->error && !refusal.length)
            value_store(element_at(array, index), array_kind(array), value);
    }
    bool ok = thread && check_refusal(run_leave(&run), &refusal);
    reading_free(&reading);
    vm_unpin(owner, NULL);
    return ok ? 0 : -1;
}

PyObject *array_bytes(JavaObject *self, PyObject *)
{
    VmObject *owner = class_vm(self->cls);
    if (!vm_pin(owner))
        return NULL;
    if (!self->is_array || array_kind(self->object) != 'B')
        return vm_unpin(owner, PyBytes_FromObject((PyObject *)self));
    PyBytesWriter *bytes = PyBytesWriter_Create(self->object->length);
    if (!bytes)
        return vm_unpin(owner, NULL);
    Call call;
    call_enter(&call, owner);
    memcpy(PyBytesWriter_GetData(bytes), array_data(self->object), (size_t)self->object->length);
    if (call_leave(&call))
        return vm_unpin(owner, PyBytesWriter_Finish(bytes));
    PyBytesWriter_Discard(bytes);
    return vm_unpin(owner, NULL);
}
