/* The VM type. classloader.VM derives from it, and finds the JDK and expands class paths. */
#include "python/running.h"
#include "loader/machine.h"
#include "loader/trace.h"
#include "runtime/threads.h"

static PyObject *vm_type_new(PyTypeObject *type, PyObject *, PyObject *)
{
    VmObject *self = (VmObject *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    ModuleState *state = module_state_of(type);
    self->state = state;
    self->host = python_host;
    self->next = state->vms;
    self->link = &state->vms;
    if (self->next)
        self->next->link = &self->next;
    state->vms = self;
    if (!(self->interpreter = PyInterpreterView_FromCurrent()))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static bool path_from_py(Buffer *out, PyObject *path)
{
    PyObject *bytes = NULL;
    if (!PyUnicode_FSConverter(path, (void *)&bytes))
        return false;
    buffer_append(out, text_of(PyBytes_AS_STRING(bytes)));
    Py_DECREF(bytes);
    return true;
}

static bool property_from_py(Buffer *out, PyObject *text)
{
    return text_from_py(out, text, "a property's name or value");
}

/* Encodes each item of a sequence. The list ends in NULL too. */
static bool encode_list(Arena *arena, PyObject *sequence, bool (*encode)(Buffer *, PyObject *),
                        StringList *list)
{
    PyObject *items = PySequence_Tuple(sequence);
    if (!items)
        return false;
    size_t count = (size_t)PyTuple_GET_SIZE(items);
    const char **strings = (const char **)arena_alloc(arena, (count + 1) * sizeof *strings);
    bool ok = strings || PyErr_NoMemory();
    for (size_t i = 0; ok && i < count; i++) {
        Buffer text = {};
        ok = encode(&text, PyTuple_GET_ITEM(items, i)) &&
             ((!text.failed && (strings[i] = arena_string(arena, buffer_text(&text)))) || PyErr_NoMemory());
        buffer_free(&text);
    }
    Py_DECREF(items);
    *list = (StringList){strings, count};
    return ok;
}

static bool string_list(Arena *arena, PyObject *sequence, StringList *list)
{
    return encode_list(arena, sequence, path_from_py, list);
}

/* `given` is what _running.runtime_options gives. */
static bool runtime_options(Arena *arena, PyObject *given, const VmOptions *vm, RuntimeOptions *options)
{
    PyObject *properties, *allow_read;
    unsigned long long heap, stack, timeout;
    unsigned collect_every;
    int jdk_linkers;
    StringList pairs, readable;
    if (!PyArg_ParseTuple(given, "OKKKOIp", &properties, &heap, &stack, &timeout, &allow_read, &collect_every,
                          &jdk_linkers) ||
        !encode_list(arena, properties, property_from_py, &pairs) ||
        !string_list(arena, allow_read, &readable))
        return false;
    *options = (RuntimeOptions){.max_heap = heap,
                                .max_stack = stack,
                                .timeout = timeout,
                                .java_home = vm->java_home,
                                .properties = pairs.items,
                                .allow_read = readable.items,
                                .add_modules = vm->jdk.add_modules.items,
                                .add_exports = vm->jdk.add_exports.items,
                                .add_opens = vm->jdk.add_opens.items,
                                .collect_every = collect_every,
                                .jdk_linkers = jdk_linkers};
    return true;
}

static bool start(VmObject *self, const VmOptions *options, const RuntimeOptions *running)
{
    if (self->vm || self->closed) {
        PyErr_SetString(PyExc_RuntimeError, "a VM cannot be initialized twice");
        return false;
    }
    Error *error = NULL;
    self->vm = vm_new(options, &error);
    if (!self->vm)
        return py_raise(self->state, &error);
    VM *vm = self->vm;
    bool ok = (runtime_new(vm, running, &error) || py_raise(self->state, &error)) &&
              (self->loaders = PyList_New(0)) && (self->misses = PyList_New(0)) && loader_wrap(vm->boot) &&
              loader_wrap(vm->platform) && loader_wrap(vm->app);
    /* Leaving a call shows the warnings that starting gave. */
    Call call;
    ok = ok && call_begin(&call, self);
    if (ok) {
        ok = call_leave(&call);
        vm_unpin(self, NULL);
    }
    if (!ok)
        vm_close(self);
    return ok;
}

static int vm_init(VmObject *self, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"java_home",   "classpath", "boot_append",    "ext_dirs", "add_modules",
                            "add_exports", "add_opens", "enable_preview", "running",  NULL};
    PyObject *home, *classpath, *boot_append, *ext_dirs, *modules, *exports, *opens, *running;
    int preview;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&OOOOOOpO!", names, PyUnicode_FSConverter, &home,
                                     &classpath, &boot_append, &ext_dirs, &modules, &exports, &opens,
                                     &preview, &PyTuple_Type, &running))
        return -1;
    Arena arena = {};
    StringList directories;
    RuntimeOptions runtime;
    VmOptions options = {.java_home = PyBytes_AS_STRING(home),
                         .ext_dirs = ext_dirs == Py_None ? NULL : &directories,
                         .enable_preview = preview,
                         .host = &self->host};
    bool ok = (ext_dirs == Py_None || string_list(&arena, ext_dirs, &directories)) &&
              string_list(&arena, modules, &options.jdk.add_modules) &&
              string_list(&arena, exports, &options.jdk.add_exports) &&
              string_list(&arena, opens, &options.jdk.add_opens) &&
              runtime_options(&arena, running, &options, &runtime) && start(self, &options, &runtime) &&
              vm_pin(self);
    arena_free(&arena);
    Py_DECREF(home);
    if (!ok)
        return -1;
    ok = loader_add_entries(self->vm->boot->host, boot_append) &&
         loader_add_entries(self->vm->app->host, classpath);
    vm_unpin(self, NULL);
    return ok ? 0 : -1;
}

static int vm_traverse(VmObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->loaders);
    Py_VISIT(self->misses);
    return vm_traverse_carried(self, visit, arg);
}

static int vm_clear(VmObject *self)
{
    vm_close(self);
    return 0;
}

static void vm_dealloc(VmObject *self)
{
    PyObject_GC_UnTrack(self);
    vm_close(self);
    if (self->link)
        *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    /* At exit Java's threads are left waiting, and they point here. */
    if (Py_IsFinalizing() && self->java_threads)
        return;
    if (self->interpreter)
        PyInterpreterView_Close(self->interpreter);
    release_object(self);
}

static PyObject *vm_close_method(VmObject *self, PyObject *)
{
    vm_close(self);
    Py_RETURN_NONE;
}

/* `role` points to the built-in loader's role. */
static PyObject *vm_get_loader(VmObject *self, void *role)
{
    return vm_pin(self) ? vm_unpin(self, Py_NewRef(PyList_GET_ITEM(self->loaders, *(LoaderRole *)role)))
                        : NULL;
}

/* A subclass's attributes are freed, which can run any Python, before our tp_dealloc hears of it. */
static bool is_dying(const Loader *loader)
{
    return loader->orphaned || (loader->host && Py_REFCNT(loader->host) == 0);
}

static PyObject *vm_get_loaders(VmObject *self, void *)
{
    Call call;
    if (!call_begin(&call, self))
        return NULL;
    /* Without its object a loader could be unloaded once the lock is given up. Making one runs no Python. */
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < self->vm->loaders.count; i++)
        if (!is_dying(self->vm->loaders.items[i]) &&
            !py_append(list, Py_XNewRef(loader_wrap(self->vm->loaders.items[i]))))
            Py_CLEAR(list);
    if (!call_leave(&call))
        Py_CLEAR(list);
    return vm_unpin(self, list);
}

static PyObject *vm_get_java_version(VmObject *self, void *)
{
    return vm_pin(self) ? vm_unpin(self, PyLong_FromLong(self->vm->feature)) : NULL;
}

static PyObject *vm_get_closed(VmObject *self, void *)
{
    return PyBool_FromLong(self->closed || !self->vm);
}

static PyObject *vm_stats(VmObject *self, PyObject *)
{
    Call call;
    if (!call_begin(&call, self))
        return NULL;
    Stats stats = self->vm->stats;
    HeapStats heap = heap_stats(self->vm->runtime);
    size_t loaders = self->vm->loaders.count;
    if (!call_leave(&call))
        return vm_unpin(self, NULL);
    typedef unsigned long long Count;
    return vm_unpin(
        self,
        Py_BuildValue("{sK sK sK sK sK sK sd sK sd sK sK sK sK sK sK sd}", "classes_loaded",
                      (Count)stats.classes_loaded, "classes_unloaded", (Count)stats.classes_unloaded,
                      "loaders_unloaded", (Count)stats.loaders_unloaded, "classes_linked",
                      (Count)stats.classes_linked, "bytes_loaded", (Count)stats.bytes_loaded, "delegations",
                      (Count)stats.delegations, "delegation_time", (double)stats.delegation_time / 1e9,
                      "find_class_calls", (Count)stats.find_class_calls, "find_class_time",
                      (double)stats.find_class_time / 1e9, "loaders", (Count)loaders, "symbols",
                      (Count)symbols_count(self->vm->symbols), "heap_used", (Count)heap.used,
                      "heap_committed", (Count)heap.committed, "heap_limit", (Count)heap.limit, "collections",
                      (Count)heap.collections, "collection_time", (double)heap.collection_time / 1e9));
}

static PyObject *vm_start_trace(VmObject *self, PyObject *)
{
    Call call;
    if (!call_begin(&call, self))
        return NULL;
    Trace *trace = trace_start(self->vm);
    if (!trace)
        fail_no_memory(&call.thread->error);
    self->tracing = self->vm->traces.count;
    self->epoch++;
    return vm_unpin(self, call_leave(&call) ? PyLong_FromVoidPtr(trace) : NULL);
}

static PyObject *events_of(const Trace *trace)
{
    PyObject *list = trace->incomplete ? PyErr_NoMemory() : PyList_New(0);
    for (size_t i = 0; list && i < trace->events.count; i++) {
        const Event *event = &trace->events.items[i];
        if (!py_append(list, Py_BuildValue("(sNNNd)", event->kind, py_class_name(event->name),
                                           py_string(event->loader), py_string(event->trigger),
                                           (double)event->time / 1e9)))
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *vm_drain_trace(VmObject *self, PyObject *args)
{
    unsigned long long address;
    int stop;
    Call call;
    if (!PyArg_ParseTuple(args, "Kp", &address, &stop) || !call_begin(&call, self))
        return NULL;
    Trace drained = {};
    for (size_t i = 0; i < self->vm->traces.count; i++) {
        Trace *trace = self->vm->traces.items[i];
        if ((uintptr_t)trace != address)
            continue;
        drained = *trace;
        *trace = (Trace){.start = drained.start};
        if (stop)
            trace_stop(self->vm, trace);
    }
    self->tracing = self->vm->traces.count;
    PyObject *events = call_leave(&call) ? events_of(&drained) : NULL;
    trace_clear(&drained);
    return vm_unpin(self, events);
}

static PyObject *vm_unresolved_module(VmObject *self, PyObject *package)
{
    Buffer name = {};
    Call call;
    PyObject *result = NULL;
    if (class_name_from_py(&name, package) && call_begin(&call, self)) {
        const Module *module = NULL;
        bool unresolved =
            jdk_package_module(self->vm->jdk, buffer_text(&name), &module, &call.thread->error) && !module;
        module = unresolved ? jdk_system_module(self->vm->jdk, buffer_text(&name)) : NULL;
        result = vm_unpin(self, call_leave(&call) ? py_string(module ? module->name : NULL) : NULL);
    }
    buffer_free(&name);
    return result;
}

static PyObject *vm_misses(VmObject *self, PyObject *)
{
    if (!vm_pin(self))
        return NULL;
    PyObject *alive = PyList_New(0);
    for (Py_ssize_t i = 0; alive && i < PyList_GET_SIZE(self->misses); i++) {
        PyObject *exception;
        if (PyWeakref_GetRef(PyList_GET_ITEM(self->misses, i), &exception) && !py_append(alive, exception))
            Py_CLEAR(alive);
    }
    return vm_unpin(self, alive);
}

static const LoaderRole roles[] = {ROLE_BOOT, ROLE_PLATFORM, ROLE_APP};

static PyGetSetDef vm_getset[] = {
    {"boot", (getter)vm_get_loader, NULL, "The bootstrap loader, which Java code sees as null.",
     (void *)&roles[0]},
    {"platform", (getter)vm_get_loader, NULL, "The platform loader; on JDK 8, the extension loader.",
     (void *)&roles[1]},
    {"app", (getter)vm_get_loader, NULL, "The loader of the class path.", (void *)&roles[2]},
    {"loaders", (getter)vm_get_loaders, NULL, "Every loader, in the order they were made.", NULL},
    {"java_version", (getter)vm_get_java_version, NULL, "The JDK's feature release, such as 17.", NULL},
    {"closed", (getter)vm_get_closed, NULL, "Whether the VM has been closed.", NULL},
    {},
};

static PyMethodDef vm_methods[] = {
    {"close", AS_METHOD(vm_close_method), METH_NOARGS, "close($self, /)\n--\n\nFrees the VM."},
    {"gc", AS_METHOD(vm_gc), METH_NOARGS,
     "gc($self, /)\n--\n\nCollects garbage, soft references included, and unloads each loader that nothing "
     "reaches."},
    {"_stub", AS_METHOD(vm_stub), METH_VARARGS, NULL},
    {"_stats", AS_METHOD(vm_stats), METH_NOARGS, NULL},
    {"_histogram", AS_METHOD(vm_histogram), METH_NOARGS, NULL},
    {"_threads", AS_METHOD(vm_threads), METH_NOARGS, NULL},
    {"_start_trace", AS_METHOD(vm_start_trace), METH_NOARGS, NULL},
    {"_drain_trace", AS_METHOD(vm_drain_trace), METH_VARARGS, NULL},
    {"_unresolved_module", AS_METHOD(vm_unresolved_module), METH_O, NULL},
    {"_misses", AS_METHOD(vm_misses), METH_NOARGS, NULL},
    {},
};

static PyType_Slot vm_slots[] = {
    {Py_tp_doc, "The C side of classloader.VM."},
    {Py_tp_new, (void *)vm_type_new},
    {Py_tp_init, (void *)vm_init},
    {Py_tp_traverse, (void *)vm_traverse},
    {Py_tp_clear, (void *)vm_clear},
    {Py_tp_dealloc, (void *)vm_dealloc},
    {Py_tp_getset, vm_getset},
    {Py_tp_methods, vm_methods},
    {},
};

PyType_Spec vm_spec = {
    .name = "classloader._core.VM",
    .basicsize = sizeof(VmObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = vm_slots,
};
