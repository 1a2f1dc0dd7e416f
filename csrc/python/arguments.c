/* Reads Python values into Arguments. */
#include "python/values.h"

PyObject *reading_keep(Reading *reading, PyObject *object)
{
    if (object && !reading->kept) {
        PyObject *list = PyList_New(0);
        reading->kept = list ? carry(reading->owner, list) : NULL;
        Py_XDECREF(list);
        if (!reading->kept)
            Py_SETREF(object, PyErr_NoMemory());
    }
    return object && py_append(reading->kept->object, object) ? object : NULL;
}

void reading_free(Reading *reading)
{
    for (const Function *function = reading->functions; function; function = function->next)
        carried_release(function->carried);
    carried_release(reading->kept);
    if (reading->arena.chunks)
        arena_free(&reading->arena);
}

static void read_string(PyObject *given, Argument *argument)
{
    Py_ssize_t length = PyUnicode_GET_LENGTH(given);
    bool is_char = length == 1 && PyUnicode_READ_CHAR(given, 0) <= UINT16_MAX;
    *argument = (Argument){.kind = ARGUMENT_STRING,
                           .holds = is_char ? HOLDS_CHAR : 0,
                           .width = (uint8_t)PyUnicode_KIND(given),
                           .length = (size_t)length,
                           .data = PyUnicode_DATA(given)};
}

static bool read_integer(Reading *reading, PyObject *given, Argument *argument)
{
    int overflow;
    long long n = PyLong_AsLongLongAndOverflow(given, &overflow);
    if (overflow) {
        PyObject *digits = reading_keep(
            reading, PyObject_CallMethod((PyObject *)&PyLong_Type, "__format__", "Os", given, "x"));
        if (!digits)
            return false;
        read_string(digits, argument);
        argument->kind = ARGUMENT_BIG_INTEGER;
        return true;
    }
    int holds = (n == (int8_t)n ? HOLDS_BYTE : 0) | (n == (int16_t)n ? HOLDS_SHORT : 0) |
                (n == (uint16_t)n ? HOLDS_CHAR : 0) | (n == (int32_t)n ? HOLDS_INT : 0);
    *argument = (Argument){.kind = ARGUMENT_INTEGER, .holds = (uint8_t)holds, .value = long_value(n)};
    return true;
}

/* `items` is a tuple that the reading keeps, or NULL with an exception. */
static bool read_items(Reading *reading, PyObject *items, ArgumentKind kind, Argument *argument)
{
    if (!items || Py_EnterRecursiveCall(" while converting a value for Java"))
        return false;
    size_t count = (size_t)PyTuple_GET_SIZE(items);
    Argument *parts = arena_alloc(&reading->arena, count * sizeof *parts);
    bool ok = parts || PyErr_NoMemory();
    for (size_t i = 0; ok && i < count; i++)
        ok = argument_read(reading, PyTuple_GET_ITEM(items, i), &parts[i]);
    Py_LeaveRecursiveCall();
    *argument = (Argument){.kind = (uint8_t)kind, .length = count, .items = parts};
    return ok;
}

/* Each key, then its value. */
static PyObject *flatten_mapping(PyObject *mapping)
{
    PyObject *copy = PyDict_New(), *key, *value;
    bool ok = copy && PyDict_Update(copy, mapping) == 0;
    PyObject *flat = ok ? PyTuple_New(2 * PyDict_GET_SIZE(copy)) : NULL;
    for (Py_ssize_t position = 0, i = 0; flat && PyDict_Next(copy, &position, &key, &value); i += 2) {
        PyTuple_SET_ITEM(flat, i, Py_NewRef(key));
        PyTuple_SET_ITEM(flat, i + 1, Py_NewRef(value));
    }
    Py_XDECREF(copy);
    return flat;
}

static uint8_t clamp(Py_ssize_t count)
{
    return (uint8_t)(count < 0 ? 0 : count > UINT8_MAX ? UINT8_MAX : count);
}

/* Only a function written in Python says how many arguments it takes. */
static bool read_callable(Reading *reading, PyObject *given, Argument *argument)
{
    Function *function = arena_alloc(&reading->arena, sizeof *function);
    if (!function || !(function->carried = carry(reading->owner, given)))
        return PyErr_NoMemory();
    function->next = reading->functions;
    reading->functions = function;
    *argument = (Argument){.kind = ARGUMENT_CALLABLE, .most = UINT8_MAX, .function = function};
    bool bound = PyMethod_Check(given);
    PyObject *plain = bound ? PyMethod_GET_FUNCTION(given) : given;
    if (PyFunction_Check(plain)) {
        const PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(plain);
        PyObject *defaults = PyFunction_GET_DEFAULTS(plain);
        argument->fewest = clamp(code->co_argcount - bound - (defaults ? PyTuple_GET_SIZE(defaults) : 0));
        argument->most = code->co_flags & CO_VARARGS ? UINT8_MAX : clamp(code->co_argcount - bound);
    }
    return true;
}

static bool check_owner(const Reading *reading, const VmObject *owner, const char *what)
{
    if (owner != reading->owner)
        PyErr_Format(PyExc_ValueError, "the %s belongs to another VM", what);
    return owner == reading->owner;
}

static bool read_loader(Reading *reading, LoaderObject *loader, Argument *argument)
{
    if (!loader_bind_default(loader) || !check_owner(reading, loader->owner, "loader") ||
        !loader_refresh_hooks(loader))
        return false;
    *argument = (Argument){.kind = loader->loader->parent ? ARGUMENT_LOADER : ARGUMENT_NULL,
                           .loader = loader->loader};
    return true;
}

/* Reads `plain`, a new reference to what a value stands for, or NULL. */
static bool read_instead(Reading *reading, PyObject *plain, Argument *argument)
{
    return reading_keep(reading, plain) && argument_read(reading, plain, argument);
}

/* The view that the reading keeps stops the buffer from being resized. */
static bool read_buffer(Reading *reading, PyObject *given, Argument *argument)
{
    PyObject *view = reading_keep(reading, PyMemoryView_FromObject(given));
    if (!view)
        return false;
    const Py_buffer *buffer = PyMemoryView_GET_BUFFER(view);
    if (!PyBuffer_IsContiguous(buffer, 'C'))
        return read_instead(reading, PyBytes_FromObject(view), argument);
    *argument = (Argument){.kind = ARGUMENT_BYTES,
                           .writable = !buffer->readonly,
                           .length = (size_t)buffer->len,
                           .data = buffer->buf};
    return true;
}

static bool read_by_protocol(Reading *reading, PyObject *given, Argument *argument)
{
    const PyNumberMethods *number = Py_TYPE(given)->tp_as_number;
    if (PyByteArray_Check(given) || PyMemoryView_Check(given))
        return read_buffer(reading, given, argument);
    if (PyDict_Check(given) || PyType_HasFeature(Py_TYPE(given), Py_TPFLAGS_MAPPING))
        return read_items(reading, reading_keep(reading, flatten_mapping(given)), ARGUMENT_MAP, argument);
    if (PyCallable_Check(given))
        return read_callable(reading, given, argument);
    if (PySequence_Check(given) || Py_TYPE(given)->tp_iter)
        return read_items(reading, reading_keep(reading, PySequence_Tuple(given)),
                          PyAnySet_Check(given) ? ARGUMENT_SET : ARGUMENT_SEQUENCE, argument);
    if (number && (number->nb_index || number->nb_float))
        return read_instead(reading, number->nb_index ? PyNumber_Index(given) : PyNumber_Float(given),
                            argument);
    PyErr_Format(PyExc_TypeError, "Java has no counterpart of a Python %s", Py_TYPE(given)->tp_name);
    return false;
}

bool argument_read(Reading *reading, PyObject *given, Argument *argument)
{
    const ModuleState *state = reading->owner->state;
    if (given == Py_None) {
        *argument = (Argument){.kind = ARGUMENT_NULL};
    } else if (PyBool_Check(given)) {
        *argument = (Argument){.kind = ARGUMENT_BOOLEAN, .value = int_value(given == Py_True)};
    } else if (PyLong_Check(given)) {
        return read_integer(reading, given, argument);
    } else if (PyUnicode_Check(given)) {
        read_string(given, argument);
    } else if (Py_IS_TYPE(given, state->object_type)) {
        *argument = (Argument){.kind = ARGUMENT_OBJECT, .value.o = ((JavaObject *)given)->object};
        return check_owner(reading, class_vm(((JavaObject *)given)->cls), "object");
    } else if (PyFloat_Check(given)) {
        *argument = (Argument){.kind = ARGUMENT_FLOAT, .value = double_value(PyFloat_AS_DOUBLE(given))};
    } else if (PyBytes_Check(given)) {
        *argument = (Argument){.kind = ARGUMENT_BYTES,
                               .length = (size_t)PyBytes_GET_SIZE(given),
                               .data = PyBytes_AS_STRING(given)};
    } else if (Py_IS_TYPE(given, state->class_type)) {
        *argument = (Argument){.kind = ARGUMENT_CLASS, .cls = ((ClassObject *)given)->cls};
        return check_owner(reading, class_vm((ClassObject *)given), "class");
    } else if (PyObject_TypeCheck(given, state->loader_type)) {
        return read_loader(reading, (LoaderObject *)given, argument);
    } else {
        return read_by_protocol(reading, given, argument);
    }
    return true;
}
