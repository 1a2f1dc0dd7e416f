/* The ClassLoader type: its life, its data, and the table of its methods. */
#include "python/counterpart.h"
#include "python/objects.h"

#include "loader/loader.h"
#include "source/classpath.h"

static LoaderObject *allocate(PyTypeObject *type)
{
    LoaderObject *self = (LoaderObject *)type->tp_alloc(type, 0);
    if (self && !((self->entries = PyList_New(0)) && (self->history = PyList_New(0)) &&
                  (self->kept = PyList_New(0)) && (self->answers = PyDict_New())))
        Py_CLEAR(self);
    return self;
}

static PyObject *loader_type_new(PyTypeObject *type, PyObject *, PyObject *)
{
    LoaderObject *self = allocate(type);
    if (self && !(self->home = package_call(module_state_of(type), PACKAGE_ENTERED_VM, "()")))
        Py_CLEAR(self);
    return (PyObject *)self;
}

/* Ties the two together, once the VM's list holds the object. */
static void adopt(VmObject *owner, LoaderObject *self, Loader *loader)
{
    self->owner = (VmObject *)Py_NewRef(owner);
    self->loader = loader;
    loader->host = self;
}

LoaderObject *loader_wrap(Loader *loader)
{
    if (loader->host)
        return loader->host;
    VmObject *owner = owner_of(loader->vm);
    LoaderObject *self = allocate(owner->state->loader_type);
    if (self && (self->name = py_string(loader->name)) &&
        PyList_Append(owner->loaders, (PyObject *)self) == 0) {
        self->made_by_java = loader->role == ROLE_CUSTOM;
        adopt(owner, self, loader);
    }
    Py_XDECREF(self);
    return loader->host;
}

static const char *type_name(LoaderObject *self)
{
    const char *type = Py_TYPE(self)->tp_name, *dot = strrchr(type, '.');
    return dot ? dot + 1 : type;
}

bool loader_remember(LoaderObject *self, const char *kind, PyObject *what)
{
    return what && py_append(self->history, Py_BuildValue("(sN)", kind, what));
}

/* Makes the C loader. */
static bool create(LoaderObject *self, LoaderObject *parent, const char *name, bool child_first)
{
    Call call;
    VmObject *owner = parent->owner;
    if (!vm_collect_if_due(owner) || !call_begin(&call, owner))
        return false;
    Error **error = &call.thread->error;
    if (self->owner) {
        fail(error, ERROR_VALUE,
             "this loader already has a parent: call ClassLoader.__init__ once, before any use");
    } else if (PyList_Append(owner->loaders, (PyObject *)self) < 0) {
        PyErr_Clear();
        fail_no_memory(error);
    } else {
        Loader *loader = loader_new(owner->vm, parent->loader, type_name(self), name, error);
        if (loader) {
            loader->child_first = child_first;
            adopt(owner, self, loader);
        } else {
            PySequence_DelItem(owner->loaders, PyList_GET_SIZE(owner->loaders) - 1);
        }
    }
    bool ok = call_leave(&call) && (self->name || (self->name = py_string(self->loader->name)));
    vm_unpin(owner, NULL);
    return ok;
}

/* The loader that `parent` stands for: NULL is the current app loader, and None its boot loader. */
static LoaderObject *choose_parent(LoaderObject *self, PyObject *parent)
{
    ModuleState *state = module_state_of(Py_TYPE(self));
    if (parent && is_java_loader(state, parent))
        return (LoaderObject *)counterpart_of(state, parent);
    if (parent && parent != Py_None) {
        if (parent != (PyObject *)self && PyObject_TypeCheck(parent, state->loader_type))
            return loader_bind_default((LoaderObject *)parent) ? (LoaderObject *)Py_NewRef(parent) : NULL;
        PyErr_Format(PyExc_TypeError, "parent must be another ClassLoader or None, not %s",
                     Py_TYPE(parent)->tp_name);
        return NULL;
    }
    PyObject *vm = self->home && self->home != Py_None ? Py_NewRef(self->home)
                                                       : package_call(state, PACKAGE_CURRENT_VM, "()");
    PyObject *loader = vm ? PyObject_GetAttrString(vm, parent ? "boot" : "app") : NULL;
    LoaderObject *chosen = loader && loader != Py_None ? choose_parent(self, loader) : NULL;
    Py_XDECREF(vm);
    Py_XDECREF(loader);
    return chosen;
}

static bool bind(LoaderObject *self, PyObject *given_parent)
{
    Buffer name = {};
    LoaderObject *parent = choose_parent(self, given_parent);
    int child_first =
        parent ? PyObject_HasAttrStringWithError((PyObject *)Py_TYPE(self), "_child_first") : -1;
    bool ok = child_first >= 0 && (!self->name || text_from_py(&name, self->name, "name")) &&
              create(self, parent, self->name ? buffer_string(&name) : NULL, child_first);
    Py_XDECREF(parent);
    buffer_free(&name);
    if (ok)
        Py_CLEAR(self->home);
    return ok;
}

bool loader_bind_default(LoaderObject *self)
{
    if (self->owner || bind(self, NULL))
        return true;
    /* Another thread may have been first. */
    if (self->owner)
        PyErr_Clear();
    return self->owner;
}

bool loader_begin(Call *call, LoaderObject *self)
{
    return loader_bind_default(self) && loader_refresh_hooks(self) && call_begin(call, self->owner);
}

static int loader_set_name(LoaderObject *self, PyObject *value, void *)
{
    Buffer name = {};
    Call call;
    if (!value)
        value = Py_None; /* Deleting the name is refused, as None is. */
    bool ok = text_from_py(&name, value, "name");
    if (ok && self->owner && (ok = call_begin(&call, self->owner))) {
        loader_rename(self->loader, NULL, buffer_string(&name), &call.thread->error);
        ok = call_leave(&call);
        vm_unpin(self->owner, NULL);
    }
    buffer_free(&name);
    if (ok)
        Py_XSETREF(self->name, Py_NewRef(value));
    return ok ? 0 : -1;
}

static int loader_init(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    PyObject *parent = NULL, *name = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O$O", (char *[]){"parent", "name", NULL}, &parent,
                                     &name) ||
        (name != Py_None && loader_set_name(self, name, NULL) < 0))
        return -1;
    return bind(self, parent) ? 0 : -1;
}

static int loader_traverse(LoaderObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->owner);
    Py_VISIT(self->home);
    Py_VISIT(self->name);
    Py_VISIT(self->entries);
    Py_VISIT(self->history);
    Py_VISIT(self->kept);
    Py_VISIT(self->answers);
    return 0;
}

void loader_drop_caches(LoaderObject *self)
{
    for (Py_ssize_t i = 0; self->kept && i < PyList_GET_SIZE(self->kept); i++)
        if (Py_IS_TYPE(PyList_GET_ITEM(self->kept, i), self->owner->state->class_type))
            class_drop_caches((ClassObject *)PyList_GET_ITEM(self->kept, i));
    if (self->kept)
        PyList_Clear(self->kept);
    Py_CLEAR(self->answers);
}

/* The tie to the VM stays, since wrappers reach the VM through it; the VM's own clearing breaks that cycle.
 */
static int loader_clear(LoaderObject *self)
{
    if (self->owner && self->owner->vm)
        self->loader->orphaned = true;
    Py_CLEAR(self->home);
    loader_drop_caches(self);
    return 0;
}

static void loader_dealloc(LoaderObject *self)
{
    PyObject_GC_UnTrack(self);
    if (self->owner && self->owner->vm) {
        self->loader->orphaned = true;
        self->loader->host = NULL;
    }
    PyObject_ClearWeakRefs((PyObject *)self);
    Py_CLEAR(self->home);
    loader_drop_caches(self);
    Py_XDECREF(self->name);
    Py_XDECREF(self->entries);
    Py_XDECREF(self->history);
    Py_XDECREF(self->kept);
    Py_XDECREF(self->owner);
    release_object(self);
}

static bool pin(LoaderObject *self)
{
    return loader_bind_default(self) && vm_pin(self->owner);
}

static PyObject *loader_get_name(LoaderObject *self, void *)
{
    return self->name || loader_bind_default(self) ? Py_NewRef(self->name ? self->name : Py_None) : NULL;
}

static PyObject *loader_get_parent(LoaderObject *self, void *)
{
    if (!pin(self))
        return NULL;
    Loader *parent = self->loader->parent;
    return vm_unpin(self->owner, Py_XNewRef(parent ? (PyObject *)loader_wrap(parent) : Py_None));
}

/* For a subclass whose __init__ assigns its parent instead of passing it on. */
static int loader_set_parent(LoaderObject *self, PyObject *parent, void *)
{
    if (parent && !self->owner)
        return bind(self, parent) ? 0 : -1;
    PyObject *present = loader_get_parent(self, NULL);
    if (present && present != parent)
        PyErr_SetString(PyExc_AttributeError, "a loader's parent cannot be changed");
    Py_XDECREF(present);
    return present && present == parent ? 0 : -1;
}

static PyObject *loader_get_vm(LoaderObject *self, void *)
{
    return loader_bind_default(self) ? Py_NewRef(self->owner) : NULL;
}

static PyObject *loader_get_classpath(LoaderObject *self, void *)
{
    if (self->made_by_java)
        return package_call(self->owner->state, PACKAGE_JAVA_CLASSPATH, "(O)", self);
    return pin(self) ? vm_unpin(self->owner, PySequence_List(self->entries)) : NULL;
}

static PyObject *loader_get_classes(LoaderObject *self, void *)
{
    Call call;
    if (!loader_begin(&call, self))
        return NULL;
    Arena arena = {};
    size_t count = self->loader->defined.count;
    Class **defined =
        (Class **)arena_copy(&arena, (void *)self->loader->defined.items, count * sizeof(Class *));
    PyObject *classes = !call_leave(&call) ? NULL : defined ? PyDict_New() : PyErr_NoMemory();
    for (size_t i = 0; classes && defined && i < count; i++)
        if (defined[i]->kind != CLASS_HIDDEN &&
            !py_put(classes, py_class_name(symbol_text(defined[i]->name)), class_wrap(defined[i])))
            Py_CLEAR(classes);
    arena_free(&arena);
    return vm_unpin(self->owner, classes);
}

static PyObject *loader_repr(LoaderObject *self)
{
    const char *state = self->owner && self->owner->closed ? ", closed" : "";
    return self->name ? PyUnicode_FromFormat("<%s %R%s>", type_name(self), self->name, state)
                      : PyUnicode_FromFormat("<%s>", type_name(self));
}

static PyObject *loader_parent_method(LoaderObject *self, PyObject *)
{
    return loader_get_parent(self, NULL);
}

static PyObject *loader_system_loader(PyTypeObject *type, PyObject *)
{
    PyObject *vm = package_call(module_state_of(type), PACKAGE_CURRENT_VM, "()");
    PyObject *app = vm ? PyObject_GetAttrString(vm, "app") : NULL;
    Py_XDECREF(vm);
    return app;
}

static PyObject *loader_resolve_class(LoaderObject *self, PyObject *cls)
{
    const ModuleState *state = module_state_of(Py_TYPE(self));
    if (is_java_class(state, cls))
        return PyObject_CallMethod((PyObject *)state->loader_type, "resolveClass", "(ON)", self,
                                   counterpart_of(state, cls));
    return loader_bind_default(self) && class_unwrap(self->owner, cls, "resolveClass's argument")
               ? class_link((ClassObject *)cls, NULL)
               : NULL;
}

static PyObject *loader_explain(LoaderObject *self, PyObject *args, PyObject *keywords)
{
    PyObject *name = name_argument(args, keywords);
    return name ? package_call(module_state_of(Py_TYPE(self)), PACKAGE_EXPLAIN, "(OO)", self, name) : NULL;
}

static PyObject *loader_as_context(LoaderObject *self, PyObject *)
{
    return package_call(module_state_of(Py_TYPE(self)), PACKAGE_AS_CONTEXT, "(O)", self);
}

static PyObject *loader_html(LoaderObject *self, PyObject *)
{
    return package_call(module_state_of(Py_TYPE(self)), PACKAGE_LOADER_HTML, "(O)", self);
}

static PyObject *loader_add_entries_method(LoaderObject *self, PyObject *entries)
{
    return loader_add_entries(self, entries) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *loader_set_parent_first(LoaderObject *self, PyObject *packages)
{
    PyObject *items = PySequence_Tuple(packages), *result = items ? Py_NewRef(Py_None) : NULL;
    for (Py_ssize_t i = 0; result && i < PyTuple_GET_SIZE(items); i++) {
        Buffer name = {};
        Call call;
        Py_CLEAR(result);
        if (class_name_from_py(&name, PyTuple_GET_ITEM(items, i)) && loader_begin(&call, self)) {
            loader_add_parent_first(self->loader, buffer_text(&name), &call.thread->error);
            result = call_return_none(&call);
        }
        buffer_free(&name);
    }
    if (result && !loader_remember(self, "parent_first", Py_NewRef(items)))
        Py_CLEAR(result);
    Py_XDECREF(items);
    return result;
}

static PyObject *loader_close_sources(LoaderObject *self, PyObject *)
{
    Call call;
    if (self->owner && self->owner->closed)
        Py_RETURN_NONE;
    if (!loader_remember(self, "close", Py_NewRef(Py_None)) || !loader_begin(&call, self))
        return NULL;
    if (loader_path(self->loader, &call.thread->error))
        classpath_close(self->loader->path);
    return call_return_none(&call);
}

static PyGetSetDef loader_getset[] = {
    {"name", (getter)loader_get_name, (setter)loader_set_name, "The name that traces and errors call it by.",
     NULL},
    {"parent", (getter)loader_get_parent, (setter)loader_set_parent, "None for the boot loader alone.", NULL},
    {"vm", (getter)loader_get_vm, NULL, "The VM that it belongs to.", NULL},
    {"classpath", (getter)loader_get_classpath, NULL, "Its own entries, in order.", NULL},
    {"classes", (getter)loader_get_classes, NULL, "The classes that it has defined, by name.", NULL},
    {},
};

#define NAMED (METH_VARARGS | METH_KEYWORDS)

static PyMethodDef loader_methods[] = {
    {"loadClass", AS_METHOD(loader_load_class_method), METH_FASTCALL | METH_KEYWORDS,
     "loadClass($self, /, name, resolve=False)\n--\n\n"
     "The class of this binary name: from the cache, the parent or findClass. `resolve` also links it."},
    {"findClass", AS_METHOD(loader_find_class_method), NAMED,
     "findClass($self, /, name)\n--\n\n"
     "Defines the class from this loader's own sources. An override may return None for not found."},
    {"findLoadedClass", AS_METHOD(loader_find_loaded_method), NAMED,
     "findLoadedClass($self, /, name)\n--\n\n"
     "The class that this loader has defined, or that the VM has loaded through it; else None."},
    {"defineClass", AS_METHOD(loader_define_class), NAMED,
     "defineClass($self, /, name, data, offset=0, length=None, *, source=None)\n--\n\n"
     "Makes a class of this loader from a class file's bytes. `source` says where they came from."},
    {"resolveClass", AS_METHOD(loader_resolve_class), METH_O,
     "resolveClass($self, cls, /)\n--\n\nLinks the class."},
    {"getParent", AS_METHOD(loader_parent_method), METH_NOARGS,
     "getParent($self, /)\n--\n\nThe same as `parent`."},
    {"getClassLoadingLock", AS_METHOD(loader_get_lock), NAMED,
     "getClassLoadingLock($self, /, name)\n--\n\n"
     "A re-entrant lock, for `with`, that keeps other threads from defining this name in this loader."},
    {"getSystemClassLoader", AS_METHOD(loader_system_loader), METH_NOARGS | METH_CLASS,
     "getSystemClassLoader($type, /)\n--\n\nThe current VM's app loader."},
    {"getResource", AS_METHOD(loader_get_resource), NAMED,
     "getResource($self, /, name)\n--\n\nThe first file of this name, in delegation order; else None."},
    {"getResources", AS_METHOD(loader_get_resources), NAMED,
     "getResources($self, /, name)\n--\n\nEvery file of this name, in delegation order."},
    {"findResource", AS_METHOD(loader_find_resource), NAMED,
     "findResource($self, /, name)\n--\n\nThe first file of this name in this loader's own sources; else "
     "None."},
    {"findResources", AS_METHOD(loader_find_resources), NAMED,
     "findResources($self, /, name)\n--\n\nEvery file of this name in this loader's own sources."},
    {"load_all", AS_METHOD(loader_load_all), NAMED,
     "load_all($self, /, *, link=False, threads=None, progress=None)\n--\n\n"
     "Loads, and perhaps links, every class in this loader's own sources, on all cores.\n\n"
     "`progress(phase, done, total)` is called now and then."},
    {"explain", AS_METHOD(loader_explain), NAMED,
     "explain($self, /, name)\n--\n\nThe delegation walk for a class or a resource. Loads nothing."},
    {"as_context", AS_METHOD(loader_as_context), METH_NOARGS,
     "as_context($self, /)\n--\n\nFor `with`: makes it this thread's context class loader."},
    {"_audit", AS_METHOD(loader_audit), METH_VARARGS, NULL},
    {"why_alive", AS_METHOD(loader_why_alive), METH_NOARGS,
     "why_alive($self, /)\n--\n\nThe shortest path from a root that keeps the loader from being unloaded."},
    {"_repr_html_", AS_METHOD(loader_html), METH_NOARGS, NULL},
    {"_add_entries", AS_METHOD(loader_add_entries_method), METH_O, NULL},
    {"_set_parent_first", AS_METHOD(loader_set_parent_first), METH_O, NULL},
    {"_close_sources", AS_METHOD(loader_close_sources), METH_NOARGS, NULL},
    {"_for_name", AS_METHOD(loader_for_name_method), METH_O, NULL},
    {"_walk", AS_METHOD(loader_walk_steps), METH_VARARGS, NULL},
    {"_set_dex_elements", AS_METHOD(loader_set_dex_elements), METH_VARARGS, NULL},
    {"_define_from_dex", AS_METHOD(loader_define_from_dex), METH_VARARGS, NULL},
    {"_has_defined_from", AS_METHOD(loader_has_defined_from), METH_O, NULL},
    {"_skipped", AS_METHOD(loader_skipped), METH_NOARGS, NULL},
    {"_copies", AS_METHOD(loader_copies), METH_O, NULL},
    {"_files", AS_METHOD(loader_files), METH_NOARGS, NULL},
    {},
};

static PyMemberDef loader_members[] = {
    {"_made_by_java", Py_T_BOOL, offsetof(LoaderObject, made_by_java), Py_READONLY, NULL},
    {"_history", Py_T_OBJECT_EX, offsetof(LoaderObject, history), Py_READONLY, NULL},
    {},
};

static PyType_Slot loader_slots[] = {
    {Py_tp_doc, "ClassLoader(parent=..., *, name=None)\n--\n\n"
                "A class loader, as java.lang.ClassLoader. Override findClass, or loadClass.\n\n"
                "An omitted parent is the current VM's app loader, and None "
                "is its boot loader."},
    {Py_tp_new, (void *)loader_type_new},
    {Py_tp_init, (void *)loader_init},
    {Py_tp_traverse, (void *)loader_traverse},
    {Py_tp_clear, (void *)loader_clear},
    {Py_tp_dealloc, (void *)loader_dealloc},
    {Py_tp_repr, (void *)loader_repr},
    {Py_tp_getset, loader_getset},
    {Py_tp_methods, loader_methods},
    {Py_tp_members, loader_members},
    {},
};

PyType_Spec loader_spec = {
    .name = "classloader.ClassLoader",
    .basicsize = sizeof(LoaderObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE |
             Py_TPFLAGS_MANAGED_WEAKREF,
    .slots = loader_slots,
};
