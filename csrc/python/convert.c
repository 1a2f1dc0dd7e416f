/* Text and numbers between Python and the core. */
#include "python/objects.h"
#include "base/unicode.h"
#include "model/descriptor.h"

static PyObject *decode(Text text, bool exchange)
{
    if (text_is_ascii(text)) {
        PyObject *string = PyUnicode_New((Py_ssize_t)text.length, 127);
        char *out = string ? (char *)PyUnicode_1BYTE_DATA(string) : NULL;
        if (out && exchange)
            for (size_t i = 0; i < text.length; i++)
                out[i] = exchange_separator(text.data[i]);
        else if (out && text.length)
            memcpy(out, text.data, text.length);
        return string;
    }
    Py_UCS4 *characters = PyMem_New(Py_UCS4, text.length);
    if (!characters)
        return PyErr_NoMemory();
    Py_ssize_t count = 0;
    while (text.length) {
        uint32_t c = unicode_next(&text);
        characters[count++] = exchange && c < 0x80 ? (Py_UCS4)exchange_separator((char)c) : c;
    }
    PyObject *string = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, characters, count);
    PyMem_Free(characters);
    return string;
}

PyObject *py_text(Text text)
{
    return decode(text, false);
}

PyObject *py_take_text(Buffer *buffer)
{
    PyObject *text = buffer->failed ? PyErr_NoMemory() : py_text(buffer_text(buffer));
    buffer_free(buffer);
    return text;
}

PyObject *py_format(const char *format, ...)
{
    Buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    return py_take_text(&text);
}

PyObject *py_string(const char *string)
{
    return string ? py_text(text_of(string)) : Py_NewRef(Py_None);
}

PyObject *py_class_name(Text name)
{
    return decode(name, true);
}

PyObject *py_float_of_bits(uint32_t bits)
{
    return PyFloat_FromDouble(PyFloat_Unpack4((const char *)&bits, PY_LITTLE_ENDIAN));
}

PyObject *py_double_of_bits(uint64_t bits)
{
    return PyFloat_FromDouble(PyFloat_Unpack8((const char *)&bits, PY_LITTLE_ENDIAN));
}

bool text_from_py(Buffer *out, PyObject *string, const char *what)
{
    if (!PyUnicode_Check(string)) {
        PyErr_Format(PyExc_TypeError, "%s must be a str, not %s", what, Py_TYPE(string)->tp_name);
        return false;
    }
    Py_ssize_t length = PyUnicode_GET_LENGTH(string);
    Text ascii = {PyUnicode_DATA(string), (size_t)length};
    if (PyUnicode_IS_ASCII(string) && !text_contains(ascii, '\0'))
        buffer_append(out, ascii);
    else
        for (Py_ssize_t i = 0; i < length; i++)
            unicode_append_modified(out, PyUnicode_READ_CHAR(string, i));
    return !out->failed || PyErr_NoMemory();
}

bool class_name_from_py(Buffer *out, PyObject *string)
{
    size_t start = out->length;
    if (!text_from_py(out, string, "a class name"))
        return false;
    for (size_t i = start; i < out->length; i++)
        out->data[i] = exchange_separator(out->data[i]);
    return true;
}

bool file_name_from_py(Buffer *out, PyObject *string)
{
    Buffer modified = {};
    bool ok = text_from_py(&modified, string, "a file name");
    unicode_append_standard(out, buffer_text(&modified));
    buffer_free(&modified);
    return ok && (!out->failed || PyErr_NoMemory());
}

bool py_append(PyObject *list, PyObject *item)
{
    bool ok = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return ok;
}

bool py_put(PyObject *dict, PyObject *key, PyObject *value)
{
    bool ok = key && value && PyDict_SetItem(dict, key, value) == 0;
    Py_XDECREF(key);
    Py_XDECREF(value);
    return ok;
}

PyObject *name_argument(PyObject *args, PyObject *keywords)
{
    PyObject *name;
    return PyArg_ParseTupleAndKeywords(args, keywords, "U", (char *[]){"name", NULL}, &name) ? name : NULL;
}
