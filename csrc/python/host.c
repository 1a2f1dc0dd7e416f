/* Python as the core's host: the GIL, signals, the standard streams, and the threads that Java starts. */
#include "python/objects.h"

#include <unistd.h>

/* What `Thread.host` is on a thread of Java's until it first needs Python, which most never do. */
static const char no_state_yet;

static thread_local bool started_by_java;
static thread_local PyThreadStateToken *token; /* of such a thread, once it has needed Python */

bool on_java_thread()
{
    return started_by_java;
}

static void detach(Thread *thread)
{
    if (!thread->host)
        thread->host = PyEval_SaveThread();
}

/* Once Python has begun to exit, the thread waits for good, as Python's own daemon threads do. */
static void attach_first(const VmObject *owner)
{
    PyInterpreterGuard *guard = PyInterpreterGuard_FromView(owner->interpreter);
    while (!guard)
        pause();
    token = PyThreadState_Ensure(guard);
    PyInterpreterGuard_Close(guard);
    if (!token)
        Py_FatalError("no memory for the state of a thread");
}

void thread_attach(Thread *thread)
{
    if (thread->host == &no_state_yet)
        attach_first(owner_of(thread->vm));
    else if (thread->host)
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
    if (token && !Py_IsFinalizing()) {
        thread_attach(thread);
        PyThreadState_Release(token);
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
    PyObject *stream = NULL;
    bool ok = text && PySys_GetOptionalAttrString(descriptor == 2 ? "stderr" : "stdout", &stream) >= 0 &&
              (!stream || stream == Py_None || PyFile_WriteObject(text, stream, Py_PRINT_RAW) == 0);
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
