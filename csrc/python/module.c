/* classloader._core: its state, and its ties to the Python package. */
#include "python/classfile.h"
#include "python/counterpart.h"
#include "python/dex.h"
#include "python/running.h"
#include "runtime/threads.h"
#include "source/source.h"

static struct PyModuleDef module_def;

ModuleState *module_state_of(PyTypeObject *type)
{
    return PyModule_GetState(PyType_GetModuleByDef(type, &module_def));
}

PyTypeObject *module_add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromModuleAndSpec(module, spec, NULL);
    if (type && PyModule_AddType(module, type) < 0)
        Py_CLEAR(type);
    return type;
}

/* An import lets other threads in, and one of them may have filled the place meanwhile. */
static PyObject *keep(PyObject **place, PyObject *value)
{
    if (*place)
        Py_XDECREF(value);
    else
        *place = value;
    return value ? *place : NULL;
}

PyObject *package_name(ModuleState *state, PackageName name)
{
    static const char *const places[][2] = {
#define X(id, module, attribute) {"classloader." module, attribute},
        PACKAGE_NAMES(X)
#undef X
    };
    PyObject **place = &state->package_names[name];
    return *place ? *place : keep(place, PyImport_ImportModuleAttrString(places[name][0], places[name][1]));
}

PyObject *exception_type(ModuleState *state, ErrorKind kind)
{
    bool builtin =
        kind == ERROR_NO_MEMORY || kind == ERROR_IO || kind == ERROR_VALUE || kind == ERROR_FOREIGN;
    PyObject **place = &state->exceptions[kind];
    return *place ? *place
                  : keep(place, PyImport_ImportModuleAttrString(builtin ? "builtins" : "classloader._errors",
                                                                error_kind_name(kind)));
}

PyObject *package_call(ModuleState *state, PackageName name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *args = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *function = args ? package_name(state, name) : NULL;
    PyObject *result = function ? PyObject_CallObject(function, args) : NULL;
    Py_XDECREF(args);
    return result;
}

/* Only the forking thread lives on in the child, so a VM that any call was in, or that has threads of its
 * own, is beyond repair there. */
static PyObject *after_fork(PyObject *module, PyObject *)
{
    const ModuleState *state = PyModule_GetState(module);
    for (VmObject *owner = state->vms; owner; owner = owner->next) {
        if (owner->vm && (owner->pins || owner->vm->claims || threads_are_running(owner->vm->runtime))) {
            owner->closed = owner->vm->closed = true;
            owner->pins++;
        }
    }
    Py_RETURN_NONE;
}

static int register_after_fork(PyObject *module)
{
    static PyMethodDef definition = {"after_fork", after_fork, METH_NOARGS, NULL};
    PyObject *keywords = Py_BuildValue("{sN}", "after_in_child", PyCFunction_New(&definition, module));
    PyObject *function = keywords ? PyImport_ImportModuleAttrString("os", "register_at_fork") : NULL;
    PyObject *result = function ? PyObject_VectorcallDict(function, NULL, 0, keywords) : NULL;
    Py_XDECREF(keywords);
    Py_XDECREF(function);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static int module_exec(PyObject *module)
{
    ModuleState *state = PyModule_GetState(module);
    bool ok = true;
#define X(name) ok = ok && (state->strings.name = PyUnicode_InternFromString(#name));
    KEPT_STRINGS(X)
#undef X
    ok = ok && (state->vm_type = module_add_type(module, &vm_spec)) &&
         (state->loader_type = module_add_type(module, &loader_spec)) &&
         (state->lock_type = module_add_type(module, &lock_spec)) &&
         (state->class_type = module_add_type(module, &class_spec)) &&
         (state->field_type = module_add_type(module, &field_spec)) &&
         (state->method_type = module_add_type(module, &method_spec)) &&
         (state->object_type = module_add_type(module, &object_spec)) &&
         (state->callable_type = module_add_type(module, &callable_spec)) &&
         (state->statics_type = module_add_type(module, &statics_spec)) &&
         dex_add_types(module, state) == 0 &&
         PyModule_AddIntConstant(module, "MAX_FILE_SIZE", SOURCE_MAX_ENTRY_SIZE) == 0;
    return ok && classfile_add_types(module, state) == 0 ? register_after_fork(module) : -1;
}

static int module_traverse(PyObject *module, visitproc visit, void *arg)
{
    ModuleState *state = PyModule_GetState(module);
#define X(name) Py_VISIT(state->name);
    MODULE_TYPES(X)
#undef X
    for (int i = 0; i < PACKAGE_NAME_COUNT; i++)
        Py_VISIT(state->package_names[i]);
    for (int i = 0; i < ERROR_KIND_COUNT; i++)
        Py_VISIT(state->exceptions[i]);
    return 0;
}

static int module_clear(PyObject *module)
{
    ModuleState *state = PyModule_GetState(module);
#define X(name) Py_CLEAR(state->name);
    MODULE_TYPES(X)
#undef X
    for (int i = 0; i < PACKAGE_NAME_COUNT; i++)
        Py_CLEAR(state->package_names[i]);
    for (int i = 0; i < ERROR_KIND_COUNT; i++)
        Py_CLEAR(state->exceptions[i]);
    return 0;
}

static void module_free(void *module)
{
    ModuleState *state = PyModule_GetState(module);
    module_clear(module);
#define X(name) Py_CLEAR(state->strings.name);
    KEPT_STRINGS(X)
#undef X
    /* At exit a VM can outlast the module, and must not unlink itself from this state then. */
    if (state->vms)
        state->vms->link = NULL;
}

static PyMethodDef module_functions[] = {
    {"class_of", class_of_object, METH_O, "class_of($module, obj, /)\n--\n\nThe Class of a Java object."},
    {"counterpart", counterpart, METH_O, NULL},
    {"is_a", object_is_a, METH_VARARGS,
     "is_a($module, obj, name, /)\n--\n\nWhether a Java object has a supertype of this name."},
    {"read_manifest", read_manifest, METH_VARARGS, NULL},
    {"refused_reads", refused_reads, METH_O, NULL},
    {},
};

/* A pending call, which frees a VM that one of Java's threads closed, runs in the main interpreter. */
static PyModuleDef_Slot module_slots[] = {
    {Py_mod_exec, (void *)module_exec},
    {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED},
    {},
};

static struct PyModuleDef module_def = {
    PyModuleDef_HEAD_INIT,
    .m_name = "classloader._core",
    .m_doc = "The C core of classloader. Its public names are in the package itself.",
    .m_size = sizeof(ModuleState),
    .m_methods = module_functions,
    .m_slots = module_slots,
    .m_traverse = module_traverse,
    .m_clear = module_clear,
    .m_free = module_free,
};

PyMODINIT_FUNC PyInit__core()
{
    return PyModuleDef_Init(&module_def);
}
