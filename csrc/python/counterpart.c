#include "python/counterpart.h"

#include "python/running.h"
#include "runtime/boot.h"

static bool extends(const ModuleState *state, PyObject *given, const char *name)
{
    if (!Py_IS_TYPE(given, state->object_type) || class_vm(((JavaObject *)given)->cls)->closed)
        return false;
    const Class *cls = ((JavaObject *)given)->cls->cls;
    while (cls && !(cls->loader->role == ROLE_BOOT && strcmp(cls->name->text, name) == 0))
        cls = cls->super;
    return cls;
}

bool is_java_class(const ModuleState *state, PyObject *given)
{
    return extends(state, given, "java/lang/Class");
}

bool is_java_loader(const ModuleState *state, PyObject *given)
{
    return extends(state, given, "java/lang/ClassLoader");
}

PyObject *counterpart_of(const ModuleState *state, PyObject *given)
{
    bool is_class = is_java_class(state, given);
    if (!is_class && !is_java_loader(state, given))
        return Py_NewRef(given);
    JavaObject *self = (JavaObject *)given;
    VmObject *owner = class_vm(self->cls);
    Run run;
    Thread *thread = run_begin(&run, owner);
    if (!thread)
        return NULL;
    Class *cls = is_class ? mirror_class(self->object) : NULL;
    Loader *loader = is_class ? NULL : loader_of_object(thread, self->object);
    if (!run_leave(&run))
        return vm_unpin(owner, NULL);
    return vm_unpin(owner, loader ? Py_XNewRef((PyObject *)loader_wrap(loader)) : class_wrap(cls));
}

PyObject *counterpart(PyObject *module, PyObject *given)
{
    return counterpart_of(PyModule_GetState(module), given);
}

Class *java_class_unwrap(VmObject *owner, PyObject *given, const char *what)
{
    PyObject *wrapper = counterpart_of(owner->state, given);
    Class *cls = wrapper ? class_unwrap(owner, wrapper, what) : NULL;
    Py_XDECREF(wrapper);
    return cls;
}
