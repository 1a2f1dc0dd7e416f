/* The methods of ClassLoader that find resources. Delegation goes through Python's attribute lookup, so
 * overrides take part. */
#include "python/objects.h"
#include "loader/search.h"

static PyObject *read_resource(ModuleState *state, const Entry *entry, Reader *reader)
{
    Text bytes;
    Error *error = NULL;
    if (!entry_read(entry, reader, &bytes, &error))
        return py_raise(state, &error);
    return package_call(state, PACKAGE_RESOURCE, "(NN)",
                        PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.length),
                        py_string(entry->source->name));
}

/* A list of the loader's own resources. */
static PyObject *find(LoaderObject *self, PyObject *given, Wanted wanted)
{
    if (given && self->made_by_java)
        return package_call(self->owner->state, PACKAGE_JAVA_RESOURCES, "(OOi)", self, given,
                            wanted == ALL_RESOURCES);
    Buffer name = {};
    Call call;
    PyObject *list = NULL;
    if (given && file_name_from_py(&name, given) && loader_bind_default(self) &&
        call_begin(&call, self->owner)) {
        EntryList entries = {};
        Reader reader = {};
        search_files(call.thread, self->loader, buffer_text(&name), wanted, &entries);
        size_t count = wanted == FIRST_RESOURCE && entries.count ? 1 : entries.count;
        list = call_leave(&call) ? PyList_New(0) : NULL;
        for (size_t i = 0; list && i < count; i++)
            if (!py_append(list, read_resource(self->owner->state, &entries.items[i], &reader)))
                Py_CLEAR(list);
        reader_free(&reader);
        free(entries.items);
        vm_unpin(self->owner, NULL);
    }
    buffer_free(&name);
    return list;
}

PyObject *loader_find_resources(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    return find(self, name_argument(args, keywords), ALL_RESOURCES);
}

/* Consumes the list. */
static PyObject *first_of(PyObject *list)
{
    PyObject *first = list ? Py_NewRef(PyList_GET_SIZE(list) ? PyList_GET_ITEM(list, 0) : Py_None) : NULL;
    Py_XDECREF(list);
    return first;
}

PyObject *loader_find_resource(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    return first_of(find(self, name_argument(args, keywords), FIRST_RESOURCE));
}

static bool add_resource(ModuleState *state, PyObject *list, PyObject *resource, const char *method)
{
    PyObject *type = package_name(state, PACKAGE_RESOURCE);
    if (!type)
        return false;
    if (PyObject_TypeCheck(resource, (PyTypeObject *)type))
        return PyList_Append(list, resource) == 0;
    PyErr_Format(PyExc_TypeError, "%s gave a %s, not a classloader.Resource", method,
                 Py_TYPE(resource)->tp_name);
    return false;
}

/* Calls one of the four methods on a loader, and appends what it finds. */
static bool ask(LoaderObject *loader, const char *method, PyObject *name, bool all, PyObject *list)
{
    PyObject *answer = PyObject_CallMethod((PyObject *)loader, method, "(O)", name);
    PyObject *items = !answer             ? NULL
                      : answer == Py_None ? PyTuple_New(0)
                      : all               ? PySequence_Tuple(answer)
                                          : PyTuple_Pack(1, answer);
    bool ok = items;
    for (Py_ssize_t i = 0; ok && i < PyTuple_GET_SIZE(items); i++)
        ok = add_resource(loader->owner->state, list, PyTuple_GET_ITEM(items, i), method);
    Py_XDECREF(answer);
    Py_XDECREF(items);
    return ok;
}

static bool copy_resource(PyObject *resource, ServedList *list)
{
    Served served = {};
    PyObject *data = PyObject_CallMethod(resource, "read", NULL);
    PyObject *source = data ? PyObject_GetAttrString(resource, "source") : NULL;
    char *bytes;
    Py_ssize_t size;
    bool ok = source && PyBytes_AsStringAndSize(data, &bytes, &size) == 0 &&
              (source == Py_None || text_from_py(&served.source, source, "a resource's source"));
    if (ok)
        buffer_append(&served.bytes, (Text){bytes, (size_t)size});
    ok = ok && ((!served.bytes.failed && VECTOR_PUSH(list, served)) || PyErr_NoMemory());
    if (!ok) {
        buffer_free(&served.source);
        buffer_free(&served.bytes);
    }
    Py_XDECREF(data);
    Py_XDECREF(source);
    return ok;
}

bool loader_serve(Thread *thread, Loader *loader, const char *method, bool all, Text name, ServedList *list)
{
    thread_attach(thread);
    LoaderObject *self = loader->host;
    PyObject *bound = self ? PyObject_GetAttrString((PyObject *)self, method) : NULL;
    bool overridden = bound && (!PyCFunction_Check(bound) || PyCFunction_GetSelf(bound) != (PyObject *)self);
    PyObject *given = overridden ? py_text(name) : NULL;
    PyObject *found = given ? PyList_New(0) : NULL;
    bool ok = found && ask(self, method, given, all, found);
    for (Py_ssize_t i = 0; ok && i < PyList_GET_SIZE(found); i++)
        ok = copy_resource(PyList_GET_ITEM(found, i), list);
    Py_XDECREF(bound);
    Py_XDECREF(given);
    Py_XDECREF(found);
    if (PyErr_Occurred())
        thread_catch(thread);
    callback_end(thread);
    return overridden;
}

/* A list of resources in delegation order: all of them, or at most the first. */
static PyObject *delegate(LoaderObject *self, PyObject *given, bool all)
{
    static const char *const methods[2][2] = {{"getResource", "findResource"},
                                              {"getResources", "findResources"}};
    Buffer name = {};
    Call call;
    PyObject *list = NULL;
    if (given && file_name_from_py(&name, given) && loader_bind_default(self) &&
        call_begin(&call, self->owner)) {
        Route route;
        route_resource(call.thread, self->loader, buffer_text(&name), &route);
        list = call_leave(&call) ? PyList_New(0) : NULL;
        Loader **end = route.order + COUNT_OF(route.order);
        for (Loader **next = route.order; list && next < end && *next && (all || !PyList_GET_SIZE(list));
             next++)
            if (!loader_wrap(*next) ||
                !ask((*next)->host, methods[all][*next == self->loader], given, all, list))
                Py_CLEAR(list);
        vm_unpin(self->owner, NULL);
    }
    buffer_free(&name);
    return list;
}

PyObject *loader_get_resources(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    return delegate(self, name_argument(args, keywords), true);
}

PyObject *loader_get_resource(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    return first_of(delegate(self, name_argument(args, keywords), false));
}
