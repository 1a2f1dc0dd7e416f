/* The methods of ClassLoader that load and define classes. */
#include "python/objects.h"
#include "loader/define.h"
#include "loader/delegate.h"
#include "loader/describe.h"
#include "loader/loader.h"

typedef Class *Lookup(Thread *thread, Loader *loader, Text request);

/* Whether loadClass will give `cls` again, without running any override, for as long as the epoch lasts. */
static bool answer_is_stable(const Loader *loader, const Class *cls, Text request)
{
    if (loader_find_loaded(loader, request) == cls)
        return true;
    bool plain = !loader->find_class;
    while (plain && (loader = loader->parent))
        plain = !loader->load_class && !loader->find_class;
    return plain;
}

/* A name with slashes can find its file, and is then refused with NoClassDefFoundError, as on HotSpot. To the
 * caller that is a misspelt name like any other, so the help for a missing class replaces the notes. */
static void help_with_slashes(Error *error, const Loader *loader, Text request)
{
    /* In a request, dots and slashes have changed places. */
    if (!error || error->kind != ERROR_NO_CLASS_DEF_FOUND || error->foreign || !text_contains(request, '.'))
        return;
    free(error->details[DETAIL_NOTES]);
    error->details[DETAIL_NOTES] = NULL;
    error_missing(error, loader, request);
}

/* `stable` may be NULL. */
static PyObject *look_up(LoaderObject *self, PyObject *name, Lookup *lookup, bool *stable)
{
    Buffer request = {};
    Call call;
    PyObject *result = NULL;
    if (name && class_name_from_py(&request, name) && loader_begin(&call, self)) {
        Class *cls = lookup(call.thread, self->loader, buffer_text(&request));
        help_with_slashes(call.thread->error, self->loader, buffer_text(&request));
        if (!cls)
            fail_not_found(call.thread, self->loader, buffer_text(&request));
        else if (stable)
            *stable = answer_is_stable(self->loader, cls, buffer_text(&request));
        result = call_return_class(&call, cls);
    }
    buffer_free(&request);
    return result;
}

static PyObject *load_and_remember(LoaderObject *self, PyObject *name)
{
    bool stable = false;
    PyObject *cls = self->made_by_java ? look_up(self, name, loader_ask, NULL)
                                       : look_up(self, name, loader_delegate, &stable);
    if (!cls || !stable || !PyUnicode_CheckExact(name) || self->owner->tracing || self->owner->closed ||
        !self->answers)
        return cls;
    if (self->epoch != self->owner->epoch) {
        self->epoch = self->owner->epoch;
        PyDict_Clear(self->answers);
    }
    if (self->answers && PyDict_SetItem(self->answers, name, cls) < 0)
        Py_CLEAR(cls);
    return cls;
}

static PyObject *load_with_options(LoaderObject *self, PyObject *const *values, Py_ssize_t count,
                                   PyObject *names)
{
    PyObject *args = PyTuple_New(count), *keywords = PyDict_New(), *name, *cls = NULL;
    bool ok = args && keywords;
    for (Py_ssize_t i = 0; ok && i < count; i++)
        PyTuple_SET_ITEM(args, i, Py_NewRef(values[i]));
    for (Py_ssize_t i = 0; ok && names && i < PyTuple_GET_SIZE(names); i++)
        ok = PyDict_SetItem(keywords, PyTuple_GET_ITEM(names, i), values[count + i]) == 0;
    int resolve = false;
    if (ok && PyArg_ParseTupleAndKeywords(args, keywords, "O|p:loadClass",
                                          (char *[]){"name", "resolve", NULL}, &name, &resolve))
        cls = loader_load_class_method(self, &name, 1, NULL);
    Py_XDECREF(args);
    Py_XDECREF(keywords);
    if (cls && resolve) {
        PyObject *linked = class_link((ClassObject *)cls, NULL);
        if (!linked)
            Py_CLEAR(cls);
        Py_XDECREF(linked);
    }
    return cls;
}

PyObject *loader_load_class_method(LoaderObject *self, PyObject *const *args, Py_ssize_t count,
                                   PyObject *names)
{
    if (count != 1 || names)
        return load_with_options(self, args, count, names);
    if (self->owner && self->epoch == self->owner->epoch && self->answers && PyUnicode_CheckExact(args[0])) {
        PyObject *cls = PyDict_GetItemWithError(self->answers, args[0]);
        if (cls)
            return Py_NewRef(cls);
    }
    return load_and_remember(self, args[0]);
}

PyObject *loader_find_class_method(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    PyObject *name = name_argument(args, keywords);
    PyObject *cls = name && self->made_by_java
                        ? package_call(self->owner->state, PACKAGE_JAVA_FIND_CLASS, "(OO)", self, name)
                        : look_up(self, name, loader_find_own, NULL);
    if (cls)
        self->owner->epoch++;
    return cls;
}

PyObject *loader_for_name_method(LoaderObject *self, PyObject *name)
{
    return look_up(self, name, loader_for_name, NULL);
}

PyObject *loader_find_loaded_method(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    Buffer request = {};
    Call call;
    PyObject *name = name_argument(args, keywords), *result = NULL;
    if (name && class_name_from_py(&request, name) && loader_bind_default(self) &&
        call_begin(&call, self->owner))
        result = call_return_class(&call, loader_find_loaded(self->loader, buffer_text(&request)));
    buffer_free(&request);
    return result;
}

static bool slice_of(const Py_buffer *data, Py_ssize_t offset, PyObject *given_length, Text *bytes)
{
    bool within = offset >= 0 && offset <= data->len;
    Py_ssize_t length = given_length != Py_None ? PyNumber_AsSsize_t(given_length, PyExc_IndexError)
                        : within                ? data->len - offset
                                                : 0;
    if (length == -1 && PyErr_Occurred())
        return false;
    if (!within || length < 0 || length > data->len - offset) {
        PyErr_Format(PyExc_IndexError, "offset %zd and length %zd are outside the %zd bytes of data", offset,
                     length, data->len);
        return false;
    }
    *bytes = (Text){(const char *)data->buf + offset, (size_t)length};
    return true;
}

static bool label_from_py(Buffer *label, PyObject *source)
{
    int is_path = PyObject_HasAttrStringWithError(source, "__fspath__");
    PyObject *text = is_path < 0 ? NULL : is_path ? PyOS_FSPath(source) : PyObject_Str(source);
    bool ok = text && text_from_py(label, text, "source");
    Py_XDECREF(text);
    return ok;
}

/* A ClassDef does not hold its whole file, so the bytes are kept: shared where they cannot change. */
static bool remember_definition(LoaderObject *self, PyObject *cls, PyObject *data, Text bytes)
{
    bool whole = data && PyBytes_CheckExact(data) && (size_t)PyBytes_GET_SIZE(data) == bytes.length;
    PyObject *file =
        whole ? Py_NewRef(data) : PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.length);
    PyObject *name = file ? PyObject_GetAttrString(cls, "name") : NULL;
    bool ok = name && loader_remember(self, "define", PyTuple_Pack(2, name, file));
    Py_XDECREF(file);
    Py_XDECREF(name);
    return ok;
}

PyObject *loader_define_class(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"name", "data", "offset", "length", "source", NULL};
    PyObject *name, *length = Py_None, *source = Py_None, *result = NULL;
    Py_buffer data;
    Py_ssize_t offset = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "Oy*|nO$O:defineClass", names, &name, &data, &offset,
                                     &length, &source))
        return NULL;
    Buffer request = {}, label = {};
    Text bytes;
    Call call;
    if (slice_of(&data, offset, length, &bytes) && (name == Py_None || class_name_from_py(&request, name)) &&
        (source == Py_None || label_from_py(&label, source)) && loader_begin(&call, self)) {
        Error **error = &call.thread->error;
        Text wanted = buffer_text(&request);
        const Source *from =
            source == Py_None ? NULL : loader_label_source(self->loader, buffer_text(&label), error);
        Class *cls = *error ? NULL
                            : define_from_bytes(call.thread, self->loader, name == Py_None ? NULL : &wanted,
                                                bytes, from);
        result = call_return_class(&call, cls);
        self->owner->epoch++;
        if (result && !remember_definition(self, result, data.obj, bytes))
            Py_CLEAR(result);
    }
    buffer_free(&request);
    buffer_free(&label);
    PyBuffer_Release(&data);
    return result;
}
