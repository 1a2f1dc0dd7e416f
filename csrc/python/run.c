/* Entering Java from Python, and the two ways in that take no values: initialization and `main`. */
#include "python/running.h"
#include "link/link.h"
#include "runtime/boot.h"
#include "runtime/files/files.h"
#include "runtime/threads.h"

Thread *run_enter(Run *run, VmObject *owner)
{
    call_enter(&run->call, owner);
    if (scope_enter(run->call.thread, &run->scope))
        return run->call.thread;
    call_leave(&run->call);
    return NULL;
}

bool run_leave(Run *run)
{
    scope_leave(run->call.thread, &run->scope);
    return call_leave(&run->call);
}

Thread *run_begin(Run *run, VmObject *owner)
{
    if (!vm_pin(owner))
        return NULL;
    Thread *thread = run_enter(run, owner);
    if (!thread)
        vm_unpin(owner, NULL);
    return thread;
}

PyObject *class_initialize(ClassObject *self, PyObject *)
{
    Run run;
    Thread *thread = loader_refresh_hooks(self->loader) ? run_begin(&run, class_vm(self)) : NULL;
    if (!thread)
        return NULL;
    initialize_class(thread, self->cls);
    return vm_unpin(class_vm(self), run_leave(&run) ? Py_NewRef(Py_None) : NULL);
}

static Method *find_method(const Thread *thread, Class *cls, const char *name, const char *descriptor)
{
    const Symbol *named = symbol_find(thread->vm->symbols, text_of(name));
    const Symbol *typed = symbol_find(thread->vm->symbols, text_of(descriptor));
    Method *method = named && typed ? class_find_method(cls, named, typed) : NULL;
    return method || !named || !typed ? method : class_find_interface_methods(cls, named, typed).first;
}

/* JLS 12.1.4. From JDK 25 it need not be public or static, or take the arguments. */
static Method *find_main(Thread *thread, Class *cls)
{
    Method *main = find_method(thread, cls, "main", "([Ljava/lang/String;)V");
    bool flexible = thread->vm->feature >= 25;
    if (flexible && (!main || main->def->flags & ACC_PRIVATE))
        main = find_method(thread, cls, "main", "()V");
    unsigned needed = flexible ? 0 : ACC_PUBLIC | ACC_STATIC;
    if (main && (main->def->flags & (needed | ACC_PRIVATE)) == needed)
        return main;
    fail(&thread->error, ERROR_NO_SUCH_METHOD, "~%s has no method public static void main(String[])",
         cls->name->text);
    return NULL;
}

/* `texts` is `count` arguments, each ended by a NUL. */
static void call_main(Thread *thread, Class *cls, Method *main, const char *texts, Py_ssize_t count)
{
    Object *array = array_new(thread, known_class(thread, "[Ljava/lang/String;"), count);
    for (Py_ssize_t i = 0; i < count; i++, texts += strlen(texts) + 1)
        array_set(array, (size_t)i, string_new(thread, text_of(texts)));
    if (!initialize_class(thread, cls))
        return;
    if (main->def->flags & ACC_STATIC) {
        call_method(thread, main, (Value[]){object_value(array)});
        return;
    }
    Method *constructor = class_declared_method(cls, thread->vm->known.init, thread->vm->known.no_arguments);
    if (!constructor || constructor->def->flags & ACC_PRIVATE || cls->flags & ACC_ABSTRACT) {
        fail(&thread->error, ERROR_INSTANTIATION,
             "~%s needs a constructor without parameters for its main method", cls->name->text);
        return;
    }
    Object *instance = call_constructor(thread, constructor, &NO_VALUE);
    call_method(thread, main, (Value[]){object_value(instance), object_value(array)});
}

/* While it waits, the caller has a new Thread object, as a launcher's DestroyJavaVM. Python goes on using
 * that one, so it takes over the old one's name and context loader. */
static void await_the_end(Thread *thread, bool as_launcher)
{
    Field *fields[] = {known_field(thread, "java/lang/Thread.name"),
                       known_field(thread, "java/lang/Thread.contextClassLoader")};
    Object *before = keep_local(thread, thread->java->object);
    if (threads_await_all(thread) && as_launcher)
        runtime_run_shutdown_hooks(thread);
    for (size_t i = 0; before && i < COUNT_OF(fields); i++)
        field_set(thread->java->object, fields[i], field_get(thread, before, fields[i]));
}

/* Waits for the other threads even if `main` threw. Gives the exit status. */
static int finish_main(Thread *thread, bool as_launcher)
{
    if (thread->error && !error_is_catchable(thread->error))
        return 1;
    int status = thread->error != NULL;
    if (as_launcher && status) {
        Object *throwable = keep_local(thread, catch_error(thread));
        CALL(thread, "java/lang/Thread.dispatchUncaughtException(Ljava/lang/Throwable;)V",
             object_value(thread->java->object), object_value(throwable));
        /* What the handler throws is ignored. */
        if (thread->error && !error_is_catchable(thread->error))
            return 1;
        error_clear(&thread->error);
    }
    Error *error = error_take(&thread->error);
    await_the_end(thread, as_launcher);
    if (error && !thread->error)
        fail_again(&thread->error, error);
    error_clear(&error);
    return status;
}

PyObject *class_run_main(ClassObject *self, PyObject *args)
{
    PyObject *given, *result = NULL;
    int as_launcher = false;
    PyObject *items = PyArg_ParseTuple(args, "O|p", &given, &as_launcher) ? PySequence_Tuple(given) : NULL;
    Buffer texts = {};
    bool ok = items;
    for (Py_ssize_t i = 0; ok && i < PyTuple_GET_SIZE(items); i++) {
        ok = text_from_py(&texts, PyTuple_GET_ITEM(items, i), "an argument");
        buffer_append(&texts, (Text){"", 1});
    }
    ok = ok && (!texts.failed || PyErr_NoMemory()) && loader_refresh_hooks(self->loader);
    Run run;
    Thread *thread = ok ? run_begin(&run, class_vm(self)) : NULL;
    if (thread) {
        Method *main = link_class(thread, self->cls, NULL) ? find_main(thread, self->cls) : NULL;
        if (main)
            call_main(thread, self->cls, main, buffer_string(&texts), PyTuple_GET_SIZE(items));
        int status = main ? finish_main(thread, as_launcher) : 1;
        result = vm_unpin(class_vm(self), run_leave(&run) ? PyLong_FromLong(status) : NULL);
    }
    buffer_free(&texts);
    Py_XDECREF(items);
    return result;
}

PyObject *refused_reads(PyObject *module, PyObject *given)
{
    VmObject *owner;
    Call call;
    if (!PyArg_Parse(given, "O!", ((ModuleState *)PyModule_GetState(module))->vm_type, &owner) ||
        !call_begin(&call, owner))
        return NULL;
    Buffer paths = {};
    buffer_append(&paths, files_refused(runtime_of(call.thread)));
    PyObject *result =
        call_leave(&call) ? PyBytes_FromStringAndSize(paths.data, (Py_ssize_t)paths.length) : NULL;
    buffer_free(&paths);
    return vm_unpin(owner, result);
}
