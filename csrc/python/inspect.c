/* Snapshots of the heap and the threads, as lists of rows of text. */
#include "python/running.h"
#include "runtime/inspect.h"

static PyObject *py_rows(Text text)
{
    PyObject *rows = PyList_New(0);
    for (const char *at = text.data, *end = at + text.length; rows && at < end; at++) {
        PyObject *row = PyList_New(0);
        for (; row && *at != ROW_END; at += strlen(at) + 1)
            if (!py_append(row, py_string(at)))
                Py_CLEAR(row);
        if (!py_append(rows, row))
            Py_CLEAR(rows);
    }
    return rows;
}

static PyObject *snapshot(VmObject *self, void (*inspect)(Thread *, Buffer *))
{
    Call call;
    if (!call_begin(&call, self))
        return NULL;
    Buffer text = {};
    inspect(call.thread, &text);
    if (text.failed && !call.thread->error)
        fail_no_memory(&call.thread->error);
    PyObject *rows = call_leave(&call) ? py_rows(buffer_text(&text)) : NULL;
    buffer_free(&text);
    return vm_unpin(self, rows);
}

PyObject *vm_histogram(VmObject *self, PyObject *)
{
    return snapshot(self, inspect_heap);
}

PyObject *vm_threads(VmObject *self, PyObject *)
{
    return snapshot(self, inspect_threads);
}
