/* The methods of ClassLoader that add to its sources, and that report on them without loading. */
#include "python/objects.h"
#include "loader/loader.h"
#include "loader/search.h"
#include "loader/walk.h"

static const char memory_name[] = "<memory>";

static bool add_path(LoaderObject *self, PyObject *entry)
{
    PyObject *path = NULL;
    Call call;
    bool ok = PyUnicode_FSConverter(entry, (void *)&path) && call_begin(&call, self->owner);
    if (ok) {
        if (loader_path(self->loader, &call.thread->error))
            classpath_add(self->loader->path, PyBytes_AS_STRING(path), &call.thread->error);
        ok = call_leave(&call) && PyList_Append(self->entries, entry) == 0;
        vm_unpin(self->owner, NULL);
    }
    Py_XDECREF(path);
    return ok;
}

/* Points `file` at the bytes of one (name, bytes) pair. */
static bool memory_file(Arena *arena, PyObject *pair, MemoryFile *file)
{
    PyObject *name, *bytes;
    Buffer text = {};
    bool ok = PyArg_ParseTuple(pair, "US", &name, &bytes) && file_name_from_py(&text, name);
    if (ok)
        *file = (MemoryFile){{arena_string(arena, buffer_text(&text)), text.length},
                             {PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes)}};
    buffer_free(&text);
    return ok && (file->name.data || PyErr_NoMemory());
}

static bool add_mapping(LoaderObject *self, PyObject *mapping)
{
    PyObject *pairs = PyDict_Items(mapping);
    if (!pairs)
        return false;
    Arena arena = {};
    size_t count = (size_t)PyList_GET_SIZE(pairs);
    MemoryFile *files = arena_alloc(&arena, count * sizeof *files);
    bool ok = files || PyErr_NoMemory();
    for (size_t i = 0; ok && files && i < count; i++)
        ok = memory_file(&arena, PyList_GET_ITEM(pairs, i), &files[i]);
    /* A copy of a directory says which. */
    PyObject *name = !ok                          ? NULL
                     : PyDict_CheckExact(mapping) ? py_string(memory_name)
                                                  : PyObject_GetAttrString(mapping, "source");
    PyObject *encoded = NULL;
    Call call;
    if ((ok = name && PyUnicode_FSConverter(name, (void *)&encoded) && call_begin(&call, self->owner))) {
        if (loader_path(self->loader, &call.thread->error))
            classpath_add_memory(self->loader->path, PyBytes_AS_STRING(encoded), files, count,
                                 &call.thread->error);
        ok = call_leave(&call) && PyList_Append(self->entries, name) == 0;
        vm_unpin(self->owner, NULL);
    }
    arena_free(&arena);
    Py_XDECREF(name);
    Py_XDECREF(encoded);
    Py_DECREF(pairs);
    return ok;
}

/* `copy` is an ArchiveCopy of classloader._archive. */
static bool add_copy(LoaderObject *self, PyObject *copy)
{
    PyObject *name, *file = NULL, *bytes, *encoded = NULL;
    Call call;
    bool ok = PyArg_ParseTuple(copy, "UO&S", &name, PyUnicode_FSConverter, (void *)&file, &bytes) &&
              PyUnicode_FSConverter(name, (void *)&encoded) && call_begin(&call, self->owner);
    if (ok) {
        size_t file_length = (size_t)Py_MIN(PyBytes_GET_SIZE(file), PyBytes_GET_SIZE(encoded));
        if (loader_path(self->loader, &call.thread->error))
            classpath_add_copy(self->loader->path, PyBytes_AS_STRING(encoded), file_length,
                               (Text){PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes)},
                               &call.thread->error);
        ok = call_leave(&call) && PyList_Append(self->entries, name) == 0;
        vm_unpin(self->owner, NULL);
    }
    Py_XDECREF(file);
    Py_XDECREF(encoded);
    return ok;
}

bool loader_add_entries(LoaderObject *self, PyObject *entries)
{
    PyObject *items = loader_bind_default(self) ? PySequence_Tuple(entries) : NULL;
    bool ok = items;
    for (Py_ssize_t i = 0; ok && i < PyTuple_GET_SIZE(items); i++) {
        PyObject *entry = PyTuple_GET_ITEM(items, i);
        ok = (PyDict_Check(entry)    ? add_mapping
              : PyTuple_Check(entry) ? add_copy
                                     : add_path)(self, entry) &&
             loader_remember(self, "entry", Py_NewRef(entry));
        self->owner->epoch++;
    }
    Py_XDECREF(items);
    return ok;
}

static PyObject *source_name(const Source *source)
{
    return py_string(source ? source->name : NULL);
}

/* The core knows nothing of resource overrides, so a step for each is put before that loader's first. */
static PyObject *steps_to_list(const Steps *steps, bool resource)
{
    PyObject *list = PyList_New(0);
    uint32_t deepest = UINT32_MAX;
    for (size_t i = 0; list && i < steps->count; i++) {
        const Step *step = &steps->items[i];
        int overridden = !loader_wrap((Loader *)step->loader) ? -1
                         : resource && step->loader->depth < deepest
                             ? loader_overrides_resources(step->loader->host)
                             : 0;
        deepest = step->loader->depth < deepest ? step->loader->depth : deepest;
        if (overridden < 0 ||
            (overridden &&
             !py_append(list, Py_BuildValue("(OsO)", step->loader->host, "overridden", Py_None))) ||
            !py_append(list,
                       Py_BuildValue("(OsN)", step->loader->host, step->outcome, source_name(step->source))))
            Py_CLEAR(list);
    }
    return list;
}

PyObject *loader_walk_steps(LoaderObject *self, PyObject *args)
{
    PyObject *given, *result = NULL;
    int resource;
    Buffer name = {};
    Call call;
    if (PyArg_ParseTuple(args, "Up", &given, &resource) &&
        (resource ? file_name_from_py : class_name_from_py)(&name, given) && loader_begin(&call, self)) {
        Steps steps = {};
        loader_walk(call.thread, self->loader, buffer_text(&name), resource, &steps);
        result = vm_unpin(self->owner, call_leave(&call) ? steps_to_list(&steps, resource) : NULL);
        free(steps.items);
    }
    buffer_free(&name);
    return result;
}

PyObject *loader_copies(LoaderObject *self, PyObject *given)
{
    Buffer name = {};
    Call call;
    PyObject *list = NULL;
    if (file_name_from_py(&name, given) && loader_begin(&call, self)) {
        EntryList entries = {};
        search_files(call.thread, self->loader, buffer_text(&name), ALL_COPIES, &entries);
        list = call_leave(&call) ? PyList_New(0) : NULL;
        for (size_t i = 0; list && i < entries.count; i++)
            if (!py_append(list, source_name(entries.items[i].source)))
                Py_CLEAR(list);
        free(entries.items);
        vm_unpin(self->owner, NULL);
    }
    buffer_free(&name);
    return list;
}

PyObject *loader_skipped(LoaderObject *self, PyObject *)
{
    Call call;
    if (!loader_begin(&call, self))
        return NULL;
    Arena arena = {};
    const Skipped *skipped = NULL;
    size_t count = self->loader->path ? classpath_skipped(self->loader->path, &skipped) : 0;
    skipped = count ? arena_copy(&arena, skipped, count * sizeof *skipped) : NULL;
    PyObject *list = !call_leave(&call) ? NULL : skipped || !count ? PyList_New(0) : PyErr_NoMemory();
    for (size_t i = 0; list && skipped && i < count; i++)
        if (!py_append(list, Py_BuildValue("(NNN)", py_string(skipped[i].path), py_string(skipped[i].reason),
                                           PyBool_FromLong(skipped[i].implicit))))
            Py_CLEAR(list);
    arena_free(&arena);
    return vm_unpin(self->owner, list);
}

static PyObject *file_sizes(FileList files)
{
    PyObject *sizes = PyDict_New();
    for (size_t i = 0; sizes && i < files.count; i++)
        if (!py_put(sizes, py_text(files.items[i].name), PyLong_FromUInt32(files.items[i].entry.size)))
            Py_CLEAR(sizes);
    return sizes;
}

PyObject *loader_files(LoaderObject *self, PyObject *)
{
    PyObject *list = PyList_New(0);
    for (size_t position = 0; list; position++) {
        Call call;
        if (!loader_begin(&call, self)) {
            Py_CLEAR(list);
            break;
        }
        const Source *source;
        FileList files;
        loader_source(call.thread, self->loader, position, &source, &files);
        if (!call_leave(&call) ||
            (source && !py_append(list, Py_BuildValue("(NN)", source_name(source), file_sizes(files)))))
            Py_CLEAR(list);
        vm_unpin(self->owner, NULL);
        if (!source)
            break;
    }
    return list;
}
