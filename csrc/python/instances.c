/* The methods of Class that make and test instances. */
#include "python/attributes.h"

PyObject *class_new(ClassObject *self, PyObject *const *args, Py_ssize_t count)
{
    VmObject *owner = class_vm(self);
    if (count == 1 && owner->vm && self->cls->component)
        return package_call(owner->state, PACKAGE_NEW_ARRAY, "(OO)", self, args[0]);
    PyObject *constructors = class_constructors(self);
    PyObject *instance = constructors ? PyObject_Vectorcall(constructors, args, (size_t)count, NULL) : NULL;
    Py_XDECREF(constructors);
    return instance;
}

PyObject *class_get_mirror(ClassObject *self, void *)
{
    Run run;
    Thread *thread = run_begin(&run, class_vm(self));
    return thread ? run_return(&run, 'L', object_value(class_mirror(thread, self->cls)), NULL) : NULL;
}

/* A string, number or boolean counts as the object that it would be in Java. */
static bool is_plain_value(PyObject *given)
{
    return PyUnicode_Check(given) || PyLong_Check(given) || PyFloat_Check(given);
}

typedef PyObject *Test(Run *run, const Argument *argument, Class *cls);

static PyObject *run_test(ClassObject *self, PyObject *given, Test *test)
{
    VmObject *owner = class_vm(self);
    if (!vm_pin(owner))
        return NULL;
    Reading reading = {.owner = owner};
    Argument argument;
    Run run;
    PyObject *result = argument_read(&reading, given, &argument) && run_begin(&run, owner)
                           ? test(&run, &argument, self->cls)
                           : NULL;
    reading_free(&reading);
    return vm_unpin(owner, result);
}

static PyObject *test_instance(Run *run, const Argument *argument, Class *cls)
{
    return run_return(
        run, 'Z', int_value(!cls->primitive && argument_fit(run->call.thread, argument, cls) <= FIT_BOXING),
        NULL);
}

PyObject *class_is_instance(ClassObject *self, PyObject *given)
{
    VmObject *owner = class_vm(self);
    if (is_plain_value(given))
        return run_test(self, given, test_instance);
    return vm_pin(owner) ? vm_unpin(owner, PyBool_FromLong(object_is(object_in(owner, given), self->cls)))
                         : NULL;
}

static void fail_cast(Thread *thread, const Argument *argument, const Class *cls)
{
    Buffer from = {};
    const Class *actual = argument->kind == ARGUMENT_OBJECT ? argument->value.o->cls : NULL;
    if (actual)
        buffer_format(&from, "~%s", actual->name->text);
    else
        argument_describe(&from, argument);
    fail(&thread->error, ERROR_CLASS_CAST, "Cannot cast %s to ~%s", buffer_string(&from), cls->name->text);
    buffer_free(&from);
    if (actual && actual->name == cls->name)
        error_note(thread->error, "The object's class was defined by loader %s, and this one by loader %s.",
                   actual->loader->label, cls->loader->label);
}

static PyObject *test_cast(Run *run, const Argument *argument, Class *cls)
{
    Thread *thread = run->call.thread;
    if (argument_fit(thread, argument, cls) == FIT_NONE && !thread->error)
        fail_cast(thread, argument, cls);
    return run_return(run, (char)(cls->primitive ? cls->primitive : 'L'),
                      argument_convert(thread, argument, cls), NULL);
}

PyObject *class_cast(ClassObject *self, PyObject *given)
{
    return run_test(self, given, test_cast);
}
