/* The methods of ClassLoader that give it DEX files. */
#include "python/dex.h"
#include "python/objects.h"

#include "loader/delegate.h"
#include "loader/dex_path.h"

static bool take_files(ModuleState *state, PyObject *tuple, DexFiles *files)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        DexFile *file = py_dex_file(state, PyTuple_GET_ITEM(tuple, i));
        if (!file || !(VECTOR_PUSH(files, file) || PyErr_NoMemory()))
            return false;
    }
    return true;
}

static Text bytes_text(PyObject *bytes)
{
    return (Text){PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes)};
}

static bool is_string_list(Text strings)
{
    return !strings.length || !strings.data[strings.length - 1];
}

PyObject *loader_set_dex_elements(LoaderObject *self, PyObject *args)
{
    int role;
    PyObject *files, *description, *resources, *failures, *result = NULL;
    if (!PyArg_ParseTuple(args, "iO!SSS", &role, &PyTuple_Type, &files, &description, &resources,
                          &failures) ||
        !loader_bind_default(self))
        return NULL;
    DexElements elements = {
        (DexRole)role, {}, bytes_text(description), bytes_text(resources), bytes_text(failures)};
    if (role < DEX_BOOT || role > DEX_LAST_ISOLATED || !is_string_list(elements.resources) ||
        !is_string_list(elements.failures))
        return PyErr_Format(PyExc_ValueError, "these are not the parts of a DexPathList");
    Call call;
    if (take_files(self->owner->state, files, &elements.files) && call_begin(&call, self->owner)) {
        if (self->loader->role != (role == DEX_BOOT ? ROLE_BOOT : ROLE_CUSTOM) || self->made_by_java)
            fail(&call.thread->error, ERROR_VALUE, "loader %s cannot have a DexPathList", self->loader->name);
        else
            dex_path_replace(self->loader, &elements, &call.thread->error);
        result = call_return_none(&call);
        self->owner->epoch++;
    }
    free((void *)elements.files.items);
    return result;
}

/* Ends the call. As in ART, a class that lacks a supertype is no class, and `suppressed` is told why. */
static PyObject *suppress(Call *call, PyObject *suppressed)
{
    Error *miss = error_take(&call->thread->error);
    bool ok = call_leave(call) &&
              (suppressed == Py_None ||
               py_append(suppressed, py_exception(call->owner->state, call->owner, dex_path_reason(miss))));
    error_clear(&miss);
    return vm_unpin(call->owner, ok ? Py_NewRef(Py_None) : NULL);
}

PyObject *loader_define_from_dex(LoaderObject *self, PyObject *args)
{
    PyObject *given, *name, *suppressed, *result = NULL;
    if (!PyArg_ParseTuple(args, "OOO", &given, &name, &suppressed))
        return NULL;
    if (suppressed != Py_None && !PyList_Check(suppressed))
        return PyErr_Format(PyExc_TypeError, "suppressed must be a list or None, not %s",
                            Py_TYPE(suppressed)->tp_name);
    DexFile *file = py_dex_file(module_state_of(Py_TYPE(self)), given);
    Buffer request = {};
    Call call;
    if (file && class_name_from_py(&request, name) && loader_begin(&call, self)) {
        Class *cls = loader_find_in_dex(call.thread, self->loader, file, buffer_text(&request));
        const Error *error = call.thread->error;
        result = error && (error->kind == ERROR_CLASS_NOT_FOUND || error->kind == ERROR_NO_CLASS_DEF_FOUND)
                     ? suppress(&call, suppressed)
                     : call_return_class(&call, cls);
        self->owner->epoch++;
    }
    buffer_free(&request);
    return result;
}

PyObject *loader_has_defined_from(LoaderObject *self, PyObject *given)
{
    const DexFile *file = py_dex_file(module_state_of(Py_TYPE(self)), given);
    Call call;
    if (!file || !loader_begin(&call, self))
        return NULL;
    bool owns = dex_path_owns(self->loader->dex, file);
    return vm_unpin(self->owner, call_leave(&call) ? PyBool_FromLong(owns) : NULL);
}
