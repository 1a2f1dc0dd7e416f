/* The VM type. classloader.VM derives from it, and finds the JDK and expands class paths. */
#include "python/objects.h"
#include "loader/machine.h"
#include "loader/trace.h"

static PyObject *vm_type_new(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(keywords))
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
    return (PyObject *)self;
}

/* Encodes a sequence of str as the system encodes file names. */
static bool string_list(Arena *arena, PyObject *sequence, StringList *list)
{
    PyObject *items = PySequence_Tuple(sequence);
    if (!items)
        return false;
    size_t count = (size_t)PyTuple_GET_SIZE(items);
    const char **strings = (const char **)arena_alloc(arena, count * sizeof *strings);
    bool ok = strings || PyErr_NoMemory();
    for (size_t i = 0; ok && i < count; i++) {
        PyObject *bytes = NULL;
        ok = PyUnicode_FSConverter(PyTuple_GET_ITEM(items, i), (void *)&bytes) &&
             ((strings[i] = arena_string(arena, text_of(PyBytes_AS_STRING(bytes)))) || PyErr_NoMemory());
        Py_XDECREF(bytes);
    }
    Py_DECREF(items);
    *list = (StringList){strings, count};
    return ok;
}

static bool start(VmObject *self, const VmOptions *options)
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
    bool ok = (self->loaders = PyList_New(0)) && (self->misses = PyList_New(0)) &&
              loader_wrap(self, vm->boot) && loader_wrap(self, vm->platform) && loader_wrap(self, vm->app);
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
                            "add_exports", "add_opens", "enable_preview", NULL};
    PyObject *home, *classpath, *boot_append, *ext_dirs, *modules, *exports, *opens;
    int preview;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&OOOOOOp", names, PyUnicode_FSConverter, &home,
                                     &classpath, &boot_append, &ext_dirs, &modules, &exports, &opens,
                                     &preview))
        return -1;
    Arena arena = {0};
    StringList directories;
    VmOptions options = {.java_home = PyBytes_AS_STRING(home),
                         .ext_dirs = ext_dirs == Py_None ? NULL : &directories,
                         .enable_preview = preview,
                         .host = &self->host};
    bool ok = (ext_dirs == Py_None || string_list(&arena, ext_dirs, &directories)) &&
              string_list(&arena, modules, &options.jdk.add_modules) &&
              string_list(&arena, exports, &options.jdk.add_exports) &&
              string_list(&arena, opens, &options.jdk.add_opens) && start(self, &options) && vm_pin(self);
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
    return 0;
}

static int vm_clear(VmObject *self)
{
    vm_close(self);
    return 0;
}

static void vm_dealloc(VmObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    vm_close(self);
    if (self->link)
        *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *vm_close_method(VmObject *self, PyObject *Py_UNUSED(unused))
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

static PyObject *vm_get_loaders(VmObject *self, void *Py_UNUSED(unused))
{
    return vm_pin(self) ? vm_unpin(self, PySequence_List(self->loaders)) : NULL;
}

static PyObject *vm_get_java_version(VmObject *self, void *Py_UNUSED(unused))
{
    return vm_pin(self) ? vm_unpin(self, PyLong_FromLong(self->vm->feature)) : NULL;
}

static PyObject *vm_get_closed(VmObject *self, void *Py_UNUSED(unused))
{
    return PyBool_FromLong(self->closed || !self->vm);
}

static PyObject *vm_stats(VmObject *self, PyObject *Py_UNUSED(unused))
{
    Call call;
    if (!call_begin(&call, self))
        return NULL;
    Stats stats = self->vm->stats;
    if (!call_leave(&call))
        return vm_unpin(self, NULL);
    typedef unsigned long long Count;
    return vm_unpin(
        self,
        Py_BuildValue("{sK sK sK sK sd sK sd sn sK}", "classes_loaded", (Count)stats.classes_loaded,
                      "classes_linked", (Count)stats.classes_linked, "bytes_loaded",
                      (Count)stats.bytes_loaded, "delegations", (Count)stats.delegations, "delegation_time",
                      (double)stats.delegation_time / 1e9, "find_class_calls", (Count)stats.find_class_calls,
                      "find_class_time", (double)stats.find_class_time / 1e9, "loaders",
                      PyList_GET_SIZE(self->loaders), "symbols", (Count)symbols_count(self->vm->symbols)));
}

static PyObject *vm_start_trace(VmObject *self, PyObject *Py_UNUSED(unused))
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
    Trace drained = {0};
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
    Buffer name = {0};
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

static PyObject *vm_misses(VmObject *self, PyObject *Py_UNUSED(unused))
{
    if (!vm_pin(self))
        return NULL;
    PyObject *alive = PyList_New(0);
    for (Py_ssize_t i = 0; alive && i < PyList_GET_SIZE(self->misses); i++) {
        PyObject *exception = PyObject_CallNoArgs(PyList_GET_ITEM(self->misses, i));
        if (exception == Py_None)
            Py_DECREF(exception);
        else if (!py_append(alive, exception))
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
    {0},
};

static PyMethodDef vm_methods[] = {
    {"close", AS_METHOD(vm_close_method), METH_NOARGS, "close($self, /)\n--\n\nFrees the VM."},
    {"_stats", AS_METHOD(vm_stats), METH_NOARGS, NULL},
    {"_start_trace", AS_METHOD(vm_start_trace), METH_NOARGS, NULL},
    {"_drain_trace", AS_METHOD(vm_drain_trace), METH_VARARGS, NULL},
    {"_unresolved_module", AS_METHOD(vm_unresolved_module), METH_O, NULL},
    {"_misses", AS_METHOD(vm_misses), METH_NOARGS, NULL},
    {0},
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
    {0, NULL},
};

PyType_Spec vm_spec = {
    .name = "classloader._core.VM",
    .basicsize = sizeof(VmObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = vm_slots,
};
