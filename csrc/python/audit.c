/* ClassLoader._audit: an audit's results as the records of classloader.checking.faults. */
#include "python/objects.h"

#include "base/os.h"
#include "classfile/attributes.h"
#include "scan/audit.h"

/* A longer path keeps its inner end. */
enum { MAX_PATH_FRAMES = 100 };

typedef struct Results {
    const Audit *audit;
    ModuleState *state;
    Table strings; /* from where a text is to its str, since most occur many times */
} Results;

static PyObject *shared(Results *results, const void *key, Text text, PyObject *(*convert)(Text))
{
    PyObject *string = key ? table_get(&results->strings, key) : Py_None;
    if (!string && (string = convert(text)) && !table_put(&results->strings, key, string))
        Py_SETREF(string, PyErr_NoMemory());
    return Py_XNewRef(string);
}

static PyObject *source_of(Results *results, const Source *source)
{
    return shared(results, source, text_of(source ? source->name : ""), py_text);
}

static PyObject *loader_name_of(Results *results, const Loader *loader)
{
    return shared(results, loader, text_of(loader->name), py_text);
}

static PyObject *text_or_none(Results *results, const Symbol *symbol)
{
    return shared(results, symbol, symbol ? symbol_text(symbol) : TEXT(""), py_text);
}

static PyObject *line_of(const Method *method, uint32_t offset)
{
    int32_t line = method ? method_line(method->owner->def, method->def, offset) : -1;
    return line < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(line);
}

static PyObject *path_to(Results *results, NodeId node)
{
    const Graph *graph = &results->audit->graph;
    PyObject *frames = PyList_New(0);
    while (frames && graph->nodes.items[node].via && PyList_GET_SIZE(frames) < MAX_PATH_FRAMES) {
        uint32_t offset = graph->nodes.items[node].via_offset;
        node = graph->nodes.items[node].via;
        const Method *method = graph_method_at(graph, node);
        if (method &&
            !py_append(frames, Py_BuildValue("(NNNN)",
                                             shared(results, method->owner, symbol_text(method->owner->name),
                                                    py_class_name),
                                             py_method_label(method->def), line_of(method, offset),
                                             source_of(results, method->owner->source))))
            Py_CLEAR(frames);
    }
    PyObject *path = frames && PyList_Reverse(frames) == 0 ? PyList_AsTuple(frames) : NULL;
    Py_XDECREF(frames);
    return path;
}

static PyObject *fault_to_py(Results *results, const Fault *fault)
{
    const Error *error = fault->error;
    const char *target = error->details[DETAIL_TARGET];
    if (!target && fault->target.cls)
        target = fault->target.cls->text;
    bool about_member = !error->missed_in;
    return package_call(
        results->state, PACKAGE_FAULT, "(ssNNNNNNNNNNNNiNN)", fault->phase,
        fault->error_name ? fault->error_name : error_kind_name(error->kind), py_string(error->message),
        py_string(error->details[DETAIL_NOTES]), py_class_name(fault->name),
        fault->method ? py_method_label(fault->method->def) : py_string(error->details[DETAIL_METHOD]),
        line_of(fault->method, fault->offset), source_of(results, fault->source),
        loader_name_of(results, fault->loader), target ? py_class_name(text_of(target)) : Py_NewRef(Py_None),
        text_or_none(results, about_member ? fault->target.name : NULL),
        text_or_none(results, about_member ? fault->target.descriptor : NULL),
        source_of(results, fault->target_source), source_of(results, fault->package_source),
        (int)fault->reach, PyBool_FromLong(fault->own), path_to(results, fault->node));
}

static PyObject *copy_to_py(Results *results, const Copy *copy)
{
    return package_call(results->state, PACKAGE_COPY, "(NNNNNNN)", py_class_name(copy->name),
                        source_of(results, copy->winner), loader_name_of(results, copy->winner_loader),
                        source_of(results, copy->source), loader_name_of(results, copy->loader),
                        PyBool_FromLong(copy->identical), PyBool_FromLong(copy->defined));
}

/* For each source, how many classes are taken from it and how many of those fail to load. */
static bool count_classes(Results *results, const Survey *survey, PyObject *counts)
{
    const Outcome *at = survey->outcomes.items, *end = at + survey->outcomes.count;
    while (at < end) {
        const Source *source = at->entry.source;
        Py_ssize_t classes = 0, failed = 0;
        for (; at < end && at->entry.source == source; at++, classes++)
            failed += !at->cls;
        if (!py_put(counts, source_of(results, source), Py_BuildValue("(nn)", classes, failed)))
            return false;
    }
    return true;
}

static PyObject *make_results(ModuleState *state, const Audit *audit)
{
    Results results = {audit, state, {}};
    int collecting = PyGC_Disable();
    PyObject *all = Py_BuildValue("([][]{})");
    bool ok = all;
    for (size_t i = 0; ok && i < audit->faults.count; i++)
        ok = py_append(PyTuple_GET_ITEM(all, 0), fault_to_py(&results, &audit->faults.items[i]));
    for (size_t i = 0; ok && i < audit->copies.count; i++)
        ok = py_append(PyTuple_GET_ITEM(all, 1), copy_to_py(&results, &audit->copies.items[i]));
    for (size_t i = 0; ok && i < audit->tiers.count; i++)
        ok = count_classes(&results, &audit->tiers.items[i].survey, PyTuple_GET_ITEM(all, 2));
    if (collecting)
        PyGC_Enable();
    for (uint32_t i = 0; i < results.strings.capacity; i++)
        Py_XDECREF((PyObject *)results.strings.slots[i].value);
    table_free(&results.strings);
    if (!ok)
        Py_CLEAR(all);
    return all;
}

static bool add_names(Audit *audit, PyObject *given, bool classes)
{
    PyObject *items = PySequence_Tuple(given);
    Buffer text = {};
    bool ok = items;
    for (Py_ssize_t i = 0; ok && i < PyTuple_GET_SIZE(items); i++) {
        buffer_clear(&text);
        if (!(ok = (classes ? class_name_from_py : file_name_from_py)(&text, PyTuple_GET_ITEM(items, i))))
            break;
        Symbol *name = symbol_intern(audit->loader->vm->symbols, buffer_text(&text));
        ok = (name && table_put(classes ? &audit->own_classes : &audit->own_sources, name, name) &&
              (!classes || VECTOR_PUSH(&audit->named, name))) ||
             PyErr_NoMemory();
    }
    buffer_free(&text);
    Py_XDECREF(items);
    return ok;
}

PyObject *loader_audit(LoaderObject *self, PyObject *args)
{
    PyObject *classes, *sources, *results = NULL;
    int every_class;
    Audit audit = {.threads = os_processors()};
    Watcher watcher = {Py_None, &audit.progress};
    if (!PyArg_ParseTuple(args, "OOpO", &classes, &sources, &every_class, &watcher.callback) ||
        !loader_bind_default(self) || !loader_refresh_hooks(self) || !vm_pin(self->owner))
        return NULL;
    audit.loader = self->loader;
    audit.every_class = every_class;
    if (add_names(&audit, classes, true) && add_names(&audit, sources, false)) {
        Call call;
        call_enter(&call, self->owner);
        void *outer = call_watch(&call, &watcher);
        audit_run(call.thread, &audit);
        call.thread->watcher = outer;
        results = call_leave(&call) ? make_results(self->owner->state, &audit) : NULL;
    }
    audit_free(&audit);
    return vm_unpin(self->owner, results);
}
