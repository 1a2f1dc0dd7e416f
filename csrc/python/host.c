/* Python as the core's host: the GIL, signals, the standard streams, and the threads that Java starts. */
#include "python/objects.h"

/* What `Thread.host` is on a thread of Java's until it first needs Python, which most never do. */
static const char no_state_yet;

static thread_local bool started_by_java;

bool on_java_thread()
{
    return started_by_java;
}

static void detach(Thread *thread)
{
    if (!thread->host)
        thread->host = PyEval_SaveThread();
}

void thread_attach(Thread *thread)
{
    if (thread->host == &no_state_yet &&
        !(thread->host = PyThreadState_New(owner_of(thread->vm)->interpreter)))
        Py_FatalError("no memory for the state of a thread");
    if (thread->host)
        PyEval_RestoreThread(thread->host);
    thread->host = NULL;
}

static void thread_begin(Thread *thread)
{
    started_by_java = true;
    thread->host = (void *)&no_state_yet;
    owner_of(thread->vm)->java_threads++;
}

static void thread_end(Thread *thread)
{
    if (thread->host != &no_state_yet && Py_IsInitialized()) {
        thread_attach(thread);
        PyThreadState_Clear(PyThreadState_Get());
        PyThreadState_DeleteCurrent();
        thread->host = (void *)&no_state_yet;
    }
    owner_of(thread->vm)->java_threads--;
}

static bool poll(Thread *thread)
{
    /* Signals go to Python's main thread alone. */
    if (started_by_java && !thread->watcher)
        return true;
    thread_attach(thread);
    vm_release_dropped(owner_of(thread->vm));
    /* Calls that the callback makes are not to report to it in turn. */
    const Watcher *watcher = thread->watcher;
    thread->watcher = NULL;
    bool ok = PyErr_CheckSignals() == 0 && (!watcher || watcher_notify(watcher));
    thread->watcher = (void *)watcher;
    return ok || thread_catch(thread);
}

/* Keeps back the bytes of a last character that is not whole. */
static PyObject *decode(struct Undecoded *undecoded, Text bytes)
{
    Buffer all = {};
    buffer_append(&all, (Text){undecoded->bytes, undecoded->length});
    buffer_append(&all, bytes);
    Py_ssize_t used = 0;
    PyObject *text = all.failed ? PyErr_NoMemory()
                                : PyUnicode_DecodeUTF8Stateful(buffer_string(&all), (Py_ssize_t)all.length,
                                                               "replace", &used);
    undecoded->length = text ? all.length - (size_t)used : 0;
    memcpy(undecoded->bytes, buffer_string(&all) + used, undecoded->length);
    buffer_free(&all);
    return text;
}

static bool write_stream(Thread *thread, int descriptor, Text bytes)
{
    thread_attach(thread);
    PyObject *text = decode(&owner_of(thread->vm)->undecoded[descriptor == 2], bytes);
    PyObject *stream = Py_XNewRef(PySys_GetObject(descriptor == 2 ? "stderr" : "stdout"));
    bool ok = text && (!stream || stream == Py_None || PyFile_WriteObject(text, stream, Py_PRINT_RAW) == 0);
    Py_XDECREF(stream);
    Py_XDECREF(text);
    ok = ok || thread_catch(thread);
    callback_end(thread);
    return ok;
}

/* A thread of Java's may wait next, and nothing but a call from Python would release the GIL for it. */
void callback_end(Thread *thread)
{
    if (started_by_java)
        detach(thread);
}

const Host python_host = {.detach = detach,
                          .poll = poll,
                          .write = write_stream,
                          .thread_begin = thread_begin,
                          .thread_end = thread_end,
                          .serve = loader_serve};
