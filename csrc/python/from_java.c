/* Java's values as Python's. */
#include "python/values.h"

Exported export_value(Thread *thread, char kind, Value value)
{
    if (thread->error || (kind_is_reference(kind) && !value.o))
        return (Exported){.kind = 'V'};
    if (!kind_is_reference(kind) || (kind = unbox(thread, value.o, &value)))
        return (Exported){.kind = kind, .value = value};
    Handle *handle = handle_new(thread, value.o);
    return (Exported){.kind = handle ? 'L' : 'V', .handle = handle};
}

void exported_release(Exported exported)
{
    if (exported.kind == 'L')
        handle_release(exported.handle);
}

/* A string never changes or moves, so its handle is enough to read it. */
static PyObject *py_java_string(const Runtime *runtime, const Object *string)
{
    Characters characters = string_characters(runtime, string);
    Py_ssize_t length = (Py_ssize_t)characters.length;
    if (!characters.utf16)
        return PyUnicode_DecodeLatin1((const char *)characters.latin1, length, NULL);
    int order = PY_LITTLE_ENDIAN ? -1 : 1;
    return PyUnicode_DecodeUTF16((const char *)characters.utf16, 2 * length, "surrogatepass", &order);
}

static PyObject *py_object(VmObject *owner, Handle *handle)
{
    const Object *object = handle->object;
    if (object->cls != owner->vm->runtime->string_class)
        return object_wrap(owner, handle);
    PyObject *string = py_java_string(owner->vm->runtime, object);
    handle_release(handle);
    return string;
}

PyObject *py_exported(VmObject *owner, Exported exported)
{
    switch (exported.kind) {
    case 'V':
        Py_RETURN_NONE;
    case 'Z':
        return PyBool_FromLong(exported.value.i);
    case 'C':
        return PyUnicode_FromOrdinal((uint16_t)exported.value.i);
    case 'J':
        return PyLong_FromLongLong(exported.value.j);
    case 'F':
        return PyFloat_FromDouble(exported.value.f);
    case 'D':
        return PyFloat_FromDouble(exported.value.d);
    case 'L':
        return py_object(owner, exported.handle);
    default:
        return PyLong_FromLong(exported.value.i);
    }
}

PyObject *py_exported_tuple(VmObject *owner, const Exported *items, size_t count, bool ok)
{
    PyObject *tuple = ok ? PyTuple_New((Py_ssize_t)count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (!tuple) {
            exported_release(items[i]);
            continue;
        }
        PyObject *item = py_exported(owner, items[i]);
        PyTuple_SET_ITEM(tuple, i, item);
        if (!item)
            Py_CLEAR(tuple);
    }
    return tuple;
}

bool check_refusal(bool ok, Buffer *refusal)
{
    if (!refusal->data && !refusal->failed)
        return ok;
    PyObject *message = ok ? py_take_text(refusal) : NULL;
    if (message)
        PyErr_SetObject(PyExc_TypeError, message);
    Py_XDECREF(message);
    buffer_free(refusal);
    return false;
}

PyObject *run_return(Run *run, char kind, Value value, Buffer *refusal)
{
    VmObject *owner = run->call.owner;
    Exported result = export_value(run->call.thread, kind, value);
    bool ok = run_leave(run);
    if (refusal ? check_refusal(ok, refusal) : ok)
        return vm_unpin(owner, py_exported(owner, result));
    exported_release(result);
    return vm_unpin(owner, NULL);
}
