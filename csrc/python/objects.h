/* The Python objects that stand for a VM's parts, and the rules for calling into the core.
 *
 * A wrapper holds its VM's object, and points into C memory that close() frees; so each use pins the VM
 * first. Work that can change the VM also takes its lock. No Python runs under that lock: a call gives it up
 * before it makes its results, from data that does not change. */
#ifndef PYTHON_OBJECTS_H
#define PYTHON_OBJECTS_H

#include "python/module.h"

#include "model/loader.h"

typedef struct VmObject {
    PyObject_HEAD
    ModuleState *state;
    VM *vm;            /* NULL before __init__, and once freed */
    Host host;         /* the VM points here */
    PyObject *loaders; /* a list of their objects, the built-in ones first; None where one was let go */
    PyObject *misses;  /* weak references to exceptions whose help has yet to be worked out */
    Py_ssize_t misses_pruned;
    size_t pins;
    size_t tracing;
    size_t epoch; /* changes when a loader might answer a name differently than before */
    bool closed;
    bool left_to_main_thread;          /* to free it; that takes a reference */
    struct Carried *carried;           /* every Python object that the core holds */
    _Atomic(struct Carried *) dropped; /* those that it is done with, to release under the GIL */
    Table wrappers;                    /* a Java object to its JavaObject, without a reference */
    size_t loaders_due;                /* when to collect: see collect.c */
    uint64_t bytes_due;
    bool collecting;
    PyInterpreterView *interpreter;
    atomic_uint java_threads;
    struct Undecoded {
        char bytes[4];
        size_t length;
    } undecoded[2]; /* the start of a character that Java has yet to finish, on each stream */
    struct VmObject *next, **link;
} VmObject;

typedef struct LoaderObject {
    PyObject_HEAD
    VmObject *owner; /* NULL until it is bound to a parent */
    Loader *loader;
    PyObject *home;    /* until then, the VM of the `with` block that it was made in, if any */
    PyObject *name;    /* NULL until it is named or bound */
    PyObject *entries; /* a list of its class path's entries */
    PyObject *history; /* a list of what it has been given, from which `check` makes a replica */
    PyObject *kept;    /* a list of its classes that have caches, and of the stubs of their methods */
    PyObject *answers; /* a dict of what loadClass has answered since `epoch` */
    size_t epoch;
    unsigned overrides;
    bool made_by_java;
} LoaderObject;

typedef struct ClassObject {
    PyObject_HEAD
    LoaderObject *loader;
    Class *cls; /* whose `host` points back, without a reference */
    /* Caches, made on first use and dropped when the VM closes. */
    PyObject *members[2]; /* dicts of an instance's attributes, and of the static ones */
    PyObject *statics, *constructors;
} ClassObject;

/* Keeps the VM's memory until vm_unpin. False, with a ClosedError, when it is closed. */
bool vm_pin(VmObject *owner);
/* Returns `result`. */
PyObject *vm_unpin(VmObject *owner, PyObject *result);
/* Collects and unloads if many loaders have been made since the last time. */
bool vm_collect_if_due(VmObject *owner);
/* Frees the VM once nothing pins it. */
void vm_close(VmObject *owner);

typedef struct Call {
    VmObject *owner;
    Thread *thread;
    Thread fresh;
} Call;

/* Pins the VM and takes its lock. The GIL is held at first, and released if the work gets long. */
bool call_begin(Call *call, VmObject *owner);
/* Takes the lock of a VM that is pinned already. */
void call_enter(Call *call, VmObject *owner);
/* Gives up the lock, shows warnings and raises the thread's error. False with an exception. The VM stays
 * pinned. */
bool call_leave(Call *call);
/* Ends a call that gives None, or a class, which may be NULL for None. */
PyObject *call_return_none(Call *call);
PyObject *call_return_class(Call *call, Class *cls);

/* For code that the core calls: takes back the GIL, if this thread has released it. */
void thread_attach(Thread *thread);
/* Due after such code has run Python, before it takes the lock again. */
void callback_end(Thread *thread);
/* Moves the Python exception into `thread->error`. Always false. */
bool thread_catch(Thread *thread);
void vm_release_dropped(VmObject *owner);
int vm_traverse_carried(const VmObject *owner, visitproc visit, void *arg);
extern const Host python_host;
/* Whether some VM's Java code started the calling thread. */
bool on_java_thread(void);

static inline VmObject *owner_of(const VM *vm)
{
    return (VmObject *)((char *)vm->host - offsetof(VmObject, host));
}

/* Told now and then how far long work is. */
typedef struct Watcher {
    PyObject *callback;
    const struct Progress *progress;
} Watcher;

bool watcher_notify(const Watcher *watcher);
/* Begins long work, without the GIL. Returns what to put back in `thread->watcher` after it. */
void *call_watch(Call *call, Watcher *watcher);

/* These need the VM pinned. Each gives a new reference; None for NULL. */
PyObject *class_wrap(Class *cls);
PyObject *class_list(Class *const *classes, size_t count);
PyObject *field_wrap(Field *field);
PyObject *method_wrap(Method *method);
void class_drop_caches(ClassObject *self);
/* NULL, with an exception, unless `object` is a class of this VM. */
Class *class_unwrap(VmObject *owner, PyObject *object, const char *what);
Method *method_unwrap(VmObject *owner, PyObject *object);

/* A borrowed reference to its object, which is made on first use for a built-in loader or one of Java's. */
LoaderObject *loader_wrap(Loader *loader);
/* Binds the loader if its __init__ never did, notices changed overrides in it and its ancestors, and begins
 * a call. */
bool loader_begin(Call *call, LoaderObject *self);
void loader_drop_caches(LoaderObject *self);
bool loader_bind_default(LoaderObject *self);
bool loader_refresh_hooks(LoaderObject *self);
/* 1, 0, or -1 with an exception. */
int loader_overrides_resources(LoaderObject *self);
/* Host.serve. */
bool loader_serve(Thread *thread, Loader *loader, const char *method, bool all, Text name, ServedList *list);
/* Adds class-path entries: absolute paths, or dicts of file names to bytes. */
bool loader_add_entries(LoaderObject *self, PyObject *entries);
/* Appends (kind, what) to its history. Steals `what`, which may be NULL with an exception. */
bool loader_remember(LoaderObject *self, const char *kind, PyObject *what);

/* The methods of ClassLoader and Class that have files of their own. */
PyObject *loader_load_all(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_why_alive(LoaderObject *self, PyObject *unused);
PyObject *loader_audit(LoaderObject *self, PyObject *args);
PyObject *loader_get_resource(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_get_resources(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_find_resource(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_find_resources(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_get_lock(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_walk_steps(LoaderObject *self, PyObject *args);
PyObject *loader_copies(LoaderObject *self, PyObject *given);
PyObject *loader_set_dex_elements(LoaderObject *self, PyObject *args);
PyObject *loader_define_from_dex(LoaderObject *self, PyObject *args);
PyObject *loader_has_defined_from(LoaderObject *self, PyObject *given);
PyObject *loader_skipped(LoaderObject *self, PyObject *unused);
PyObject *loader_files(LoaderObject *self, PyObject *unused);
PyObject *loader_load_class_method(LoaderObject *self, PyObject *const *args, Py_ssize_t count,
                                   PyObject *names);
PyObject *loader_find_class_method(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_find_loaded_method(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_define_class(LoaderObject *self, PyObject *args, PyObject *keywords);
PyObject *loader_for_name_method(LoaderObject *self, PyObject *name);
PyObject *class_references(ClassObject *self, void *unused);
PyObject *class_resolve(ClassObject *self, PyObject *unused);
PyObject *class_link(ClassObject *self, PyObject *unused);
PyObject *class_field(ClassObject *self, PyObject *args, PyObject *keywords);
PyObject *class_method(ClassObject *self, PyObject *args, PyObject *keywords);

/* The one argument, called `name`, of many methods. A borrowed str, or NULL. */
PyObject *name_argument(PyObject *args, PyObject *keywords);
/* Appends a str as a file name in standard UTF-8. */
bool file_name_from_py(Buffer *out, PyObject *string);

/* A method's name, then its descriptor. */
PyObject *py_method_label(const MethodDef *def);

#define WRAPPER_FLAGS (SEALED_TYPE_FLAGS | Py_TPFLAGS_HAVE_GC)

extern PyType_Spec vm_spec, loader_spec, lock_spec, class_spec, field_spec, method_spec, object_spec,
    callable_spec, statics_spec;

/* The module's functions. */
PyObject *class_of_object(PyObject *module, PyObject *given);
PyObject *object_is_a(PyObject *module, PyObject *args);
/* A manifest's main attributes, why it is malformed or None, and at which line. */
PyObject *read_manifest(PyObject *module, PyObject *args);

#endif
