/* ClassLoader.load_all. */
#include "python/objects.h"

#include "base/os.h"
#include "scan/load_all.h"

static PyObject *make_result(VmObject *owner, const Survey *survey)
{
    /* Every object made here stays alive, so collecting among them would only waste time. */
    int collecting = PyGC_Disable();
    PyObject *classes = PyDict_New(), *errors = PyDict_New();
    bool ok = classes && errors;
    for (size_t i = 0; ok && i < survey->outcomes.count; i++) {
        const Outcome *outcome = &survey->outcomes.items[i];
        PyObject *value =
            outcome->error ? py_exception(owner->state, owner, outcome->error) : class_wrap(outcome->cls);
        ok = value && py_put(outcome->error ? errors : classes, py_class_name(outcome->request), value);
    }
    if (collecting)
        PyGC_Enable();
    PyObject *result = ok ? package_call(owner->state, PACKAGE_LOAD_RESULT, "(OO)", classes, errors) : NULL;
    Py_XDECREF(classes);
    Py_XDECREF(errors);
    return result;
}

/* A converter for "O&". None stands for all processors. */
static int thread_count_from_py(PyObject *given, unsigned *threads)
{
    Py_ssize_t count = given == Py_None ? os_processors() : PyNumber_AsSsize_t(given, NULL);
    if (count < 1 && !PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "threads must be at least 1, not %zd", count);
    *threads = count < INT_MAX ? (unsigned)count : INT_MAX;
    return count >= 1;
}

PyObject *loader_load_all(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    int link = false;
    Progress progress = {};
    Survey survey = {.threads = os_processors(), .progress = &progress};
    Watcher watcher = {Py_None, &progress};
    Call call;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$pO&O:load_all",
                                     (char *[]){"link", "threads", "progress", NULL}, &link,
                                     thread_count_from_py, &survey.threads, &watcher.callback))
        return NULL;
    if (self->made_by_java)
        return package_call(self->owner->state, PACKAGE_JAVA_LOAD_ALL, "(OiO)", self, link, watcher.callback);
    if (!loader_begin(&call, self))
        return NULL;
    Thread *thread = call.thread;
    void *outer = call_watch(&call, &watcher);
    if (survey_load(thread, self->loader, &survey) && link)
        survey_link(thread, &survey);
    thread->watcher = outer;
    bool ok = call_leave(&call) && (watcher.callback == Py_None || watcher_notify(&watcher));
    PyObject *result = ok ? make_result(self->owner, &survey) : NULL;
    survey_free(&survey);
    return vm_unpin(self->owner, result);
}
