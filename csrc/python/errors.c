/* The one place where errors become Python exceptions, and Python exceptions errors. */
#include "python/running.h"

static bool is_of_kind(ModuleState *state, PyObject *exception, ErrorKind kind)
{
    PyObject *type = exception_type(state, kind);
    PyErr_Clear();
    return type && PyErr_GivenExceptionMatches(exception, type);
}

/* The core treats one of our own exceptions as it would that error, and any other as a reason to stop. */
static ErrorKind kind_of(ModuleState *state, PyObject *exception)
{
    if (is_of_kind(state, exception, ERROR_CLASS_NOT_FOUND))
        return ERROR_CLASS_NOT_FOUND;
    /* Backwards, so that a subclass is tried before its base. */
    for (int kind = ERROR_KIND_COUNT - 1; kind > ERROR_CLASS_NOT_FOUND; kind--)
        if (is_of_kind(state, exception, (ErrorKind)kind))
            return (ErrorKind)kind;
    return is_of_kind(state, exception, ERROR_LIMIT) ? ERROR_LIMIT : ERROR_FOREIGN;
}

/* Java cannot catch an exception of the host's that has no message: see error_is_catchable. */
static void write_message(Buffer *out, ModuleState *state, PyObject *exception, ErrorKind kind)
{
    if (kind == ERROR_FOREIGN) {
        if (!PyErr_GivenExceptionMatches(exception, PyExc_Exception) ||
            is_of_kind(state, exception, ERROR_EXIT))
            return;
        buffer_format(out, "%s", Py_TYPE(exception)->tp_name);
    }
    PyObject *text = PyObject_Str(exception);
    if (text && PyUnicode_GET_LENGTH(text)) {
        buffer_format(out, "%s", out->length ? ": " : "");
        text_from_py(out, text, "a message");
    }
    Py_XDECREF(text);
    PyErr_Clear();
}

/* The throwable that the exception came from, as Error.thrown; NULL if it came from none of this VM's. */
static Foreign *carry_throwable(VmObject *owner, PyObject *exception)
{
    PyObject *throwable = PyObject_GetAttrString(exception, "throwable");
    Object *object = throwable && owner->vm ? object_in(owner, throwable) : NULL;
    const Class *root = object ? object->cls : NULL;
    while (root && root->name != owner->vm->known.throwable)
        root = root->super;
    Carried *carried = root ? carry(owner, throwable) : NULL;
    if (carried)
        carried->handle.object = object;
    Py_XDECREF(throwable);
    PyErr_Clear();
    return carried ? &carried->handle.foreign : NULL;
}

bool thread_catch(Thread *thread)
{
    VmObject *owner = owner_of(thread->vm);
    PyObject *exception = PyErr_GetRaisedException();
    ErrorKind kind = kind_of(owner->state, exception);
    Buffer message = {};
    write_message(&message, owner->state, exception, kind);
    Error *error = NULL;
    fail(&error, kind, "%s", buffer_string(&message));
    buffer_free(&message);
    Carried *carried = error->kind == kind ? carry(owner, exception) : NULL;
    if (carried) {
        error->foreign = &carried->handle.foreign;
        error->thrown = kind >= ERROR_CLASS_NOT_FOUND ? carry_throwable(owner, exception) : NULL;
    } else {
        fail_no_memory(&error);
    }
    Py_DECREF(exception);
    error_clear(&thread->error);
    thread->error = error;
    return false;
}

static bool set_attribute(PyObject *exception, const char *name, PyObject *value)
{
    bool ok = value && PyObject_SetAttrString(exception, name, value) == 0;
    Py_XDECREF(value);
    return ok;
}

static PyObject *lines_of(const char *text)
{
    PyObject *whole = py_string(text);
    PyObject *lines = whole ? PyObject_CallMethod(whole, "split", "s", "\n") : NULL;
    Py_XDECREF(whole);
    return lines;
}

static bool set_details(PyObject *exception, const Error *error)
{
    static const char *const names[DETAIL_COUNT] = {[DETAIL_CLASS] = "class_name", [DETAIL_METHOD] = "method",
                                                    [DETAIL_LOADER] = "loader",    [DETAIL_SOURCE] = "source",
                                                    [DETAIL_ENTRY] = "entry",      [DETAIL_TARGET] = "target",
                                                    [DETAIL_NOTES] = "_notes"};
    for (int i = 0; i < DETAIL_COUNT; i++) {
        const char *detail = error->details[i];
        if (detail &&
            !set_attribute(exception, names[i],
                           i == DETAIL_NOTES                         ? lines_of(detail)
                           : i == DETAIL_CLASS || i == DETAIL_TARGET ? py_class_name(text_of(detail))
                                                                     : py_string(detail)))
            return false;
    }
    return error->offset < 0 || set_attribute(exception, "offset", PyLong_FromLong(error->offset));
}

/* Drops the references to exceptions that have died, whenever the list has doubled. */
static bool prune_misses(VmObject *owner)
{
    if (PyList_GET_SIZE(owner->misses) < 2 * owner->misses_pruned + 64)
        return true;
    Py_ssize_t kept = 0, count = PyList_GET_SIZE(owner->misses);
    PyObject **items = PySequence_Fast_ITEMS(owner->misses);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *reference = items[i], *exception;
        if (PyWeakref_GetRef(reference, &exception) > 0) {
            items[i] = items[kept];
            items[kept++] = reference;
            Py_DECREF(exception);
        }
    }
    owner->misses_pruned = kept;
    return PyList_SetSlice(owner->misses, kept, count, NULL) == 0;
}

/* 0 for a place that a collection has emptied. */
static uint32_t id_at(PyObject *loaders, Py_ssize_t place)
{
    PyObject *item = PyList_GET_ITEM(loaders, place);
    return item == Py_None ? 0 : ((LoaderObject *)item)->loader->id;
}

/* Borrowed, or NULL. The list is in order of id, but for emptied places and loaders that Java made, which
 * join it when Python first sees them. Those can mislead the bisection, so a scan has the last word. */
static PyObject *find_loader(PyObject *loaders, uint32_t id)
{
    for (Py_ssize_t low = 0, high = PyList_GET_SIZE(loaders); low < high;) {
        Py_ssize_t middle = low + (high - low) / 2;
        uint32_t found = id_at(loaders, middle);
        if (found == id)
            return PyList_GET_ITEM(loaders, middle);
        if (found < id)
            low = middle + 1;
        else
            high = middle;
    }
    for (Py_ssize_t i = PyList_GET_SIZE(loaders); i-- > 0;)
        if (id_at(loaders, i) == id)
            return PyList_GET_ITEM(loaders, i);
    return NULL;
}

/* Tells the exception which loader to ask for help, and the VM that it must do so before it closes. */
static bool offer_help(VmObject *owner, PyObject *exception, uint32_t loader_id)
{
    PyObject *loader = find_loader(owner->loaders, loader_id);
    if (!loader)
        return true;
    PyObject *reference = PyWeakref_NewRef(loader, NULL);
    bool ok = reference && PyObject_SetAttr(exception, owner->state->strings._missed_in, reference) == 0;
    Py_XDECREF(reference);
    return ok && prune_misses(owner) && py_append(owner->misses, PyWeakref_NewRef(exception, NULL));
}

static bool set_throwable(VmObject *owner, PyObject *exception, const Error *error)
{
    if (!set_attribute(exception, "java_name", py_class_name(symbol_text(error_throwable(error)->cls->name))))
        return false;
    if (!error_is_described(error))
        return true;
    Description *description = (Description *)error->thrown;
    Handle *root = description->root;
    description->root = NULL;
    return !root || (set_attribute(exception, "throwable", object_wrap(owner, root)) &&
                     set_attribute(exception, "java_stack", py_take_text(&description->stack)));
}

static PyObject *suppressed_list(ModuleState *state, VmObject *owner, const Error *error)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < error->suppressed.count; i++)
        if (!py_append(list, py_exception(state, owner, error->suppressed.items[i])))
            Py_CLEAR(list);
    return list;
}

PyObject *py_exception(ModuleState *state, VmObject *owner, const Error *error)
{
    if (error->foreign)
        return Py_NewRef(((Carried *)error->foreign)->object);
    PyObject *type = exception_type(state, error->kind);
    PyObject *message = !type ? NULL
                        : error->kind == ERROR_EXIT
                            ? PyUnicode_FromFormat("Java code exited with status %s", error->message)
                            : py_string(error->message);
    PyObject *exception = message ? PyObject_CallOneArg(type, message) : NULL;
    Py_XDECREF(message);
    bool ok = exception && set_details(exception, error) &&
              (!owner || !error->thrown || set_throwable(owner, exception, error)) &&
              (!owner || !error->missed_in || offer_help(owner, exception, error->missed_in));
    if (ok && error->kind == ERROR_EXIT)
        ok = set_attribute(exception, "status", PyLong_FromString(error->message, NULL, 10));
    if (ok && error->suppressed.count)
        ok = set_attribute(exception, "suppressed", suppressed_list(state, owner, error));
    if (ok && error->cause) {
        PyObject *cause = py_exception(state, owner, error->cause);
        ok = cause;
        if (ok)
            PyException_SetCause(exception, cause);
    }
    if (!ok)
        Py_CLEAR(exception);
    return exception;
}

PyObject *py_raise_in(ModuleState *state, VmObject *owner, Error **slot)
{
    PyObject *exception = py_exception(state, owner, *slot);
    if (exception && (*slot)->foreign)
        PyErr_SetRaisedException(Py_NewRef(exception));
    else if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    error_clear(slot);
    return NULL;
}

PyObject *py_raise(ModuleState *state, Error **slot)
{
    return py_raise_in(state, NULL, slot);
}
