/* Collecting across both heaps.
 *
 * The VM owns every loader's Python object, and every function that Java holds. Neither collector can see
 * that such an object is garbage, since the way to it may lead back and forth between the heaps. So we mark
 * both together: as in Python's own collector, an object is a root when its count of references is more than
 * those from the objects looked at. The VM lets go of what stays unmarked. A loader's memory goes only once
 * its Python object has, so a finalizer that revives one finds it whole. */
#include "python/running.h"

#include "runtime/heap/marker.h"
#include "runtime/heap/space.h"
#include "runtime/threads.h"

/* A collection is due when this many loaders, or bytes of classes, have been added, and as many as survived.
 */
enum { FEWEST_LOADERS = 200, FEWEST_BYTES = 32 << 20 };

typedef struct Node {
    PyObject *object;
    Py_ssize_t outside;         /* its references from what is not a node */
    const PyObject *counted_in; /* the last frame that was seen to refer to it */
    bool alive;
} Node;

/* No Python runs while one exists, and it has both the GIL and the VM's lock. */
typedef struct Trial {
    VmObject *owner;
    Table places; /* an object to one more than its place among the nodes */
    Table shared; /* the dicts of modules, which are alive and lead almost everywhere */
    VECTOR(Node) nodes;
    VECTOR(PyObject *) pending;
    const PyObject *frame; /* the generator or coroutine whose references are being counted, if any */
    Marker marker;
    bool failed;
} Trial;

static Node *find_node(const Trial *trial, const void *object)
{
    uintptr_t place = object ? (uintptr_t)table_get(&trial->places, object) : 0;
    return place ? &trial->nodes.items[place - 1] : NULL;
}

static Node *add_node(Trial *trial, PyObject *object)
{
    if (!object || !PyObject_IS_GC(object) || PyModule_Check(object) || table_get(&trial->shared, object) ||
        PyObject_TypeCheck(object, trial->owner->state->vm_type))
        return NULL;
    if (!find_node(trial, object))
        trial->failed |=
            !VECTOR_PUSH(&trial->nodes, (Node){.object = object, .outside = Py_REFCNT(object)}) ||
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            !table_put(&trial->places, object, (void *)trial->nodes.count);
    return find_node(trial, object);
}

/* A suspended frame reports what its stack has borrowed from its locals, though only the local has a count.
 */
static int count_reference(PyObject *object, void *context)
{
    Trial *trial = context;
    Node *node = add_node(trial, object);
    if (node && (!trial->frame || node->counted_in != trial->frame)) {
        node->outside--;
        node->counted_in = trial->frame;
    }
    return 0;
}

/* The function that is attached to the object in this slot of the heap's table, or NULL. */
static Carried *function_at(const Trial *trial, uint32_t slot)
{
    Foreign *attached = trial->owner->vm->runtime->heap->attachments.slots[slot].value;
    return attached && attached->release == carried_drop ? (Carried *)attached : NULL;
}

static uint32_t attachment_slots(const Trial *trial)
{
    const Heap *heap = trial->owner->vm->runtime->heap;
    return heap ? heap->attachments.capacity : 0;
}

static void gather_nodes(Trial *trial)
{
    VmObject *owner = trial->owner;
    PyObject *modules = PyImport_GetModuleDict(), *module;
    for (Py_ssize_t position = 0; PyDict_Check(modules) && PyDict_Next(modules, &position, NULL, &module);)
        if (PyModule_Check(module) && PyModule_GetDict(module))
            trial->failed |= !table_put(&trial->shared, PyModule_GetDict(module), module);
    for (Py_ssize_t i = ROLE_CUSTOM; i < PyList_GET_SIZE(owner->loaders); i++)
        count_reference(PyList_GET_ITEM(owner->loaders, i), trial);
    for (uint32_t i = 0; i < attachment_slots(trial); i++)
        if (function_at(trial, i))
            count_reference(function_at(trial, i)->object, trial);
    for (uint32_t i = 0; i < owner->wrappers.capacity; i++)
        add_node(trial, owner->wrappers.slots[i].value);
    for (size_t i = 0; i < trial->nodes.count; i++) {
        PyObject *object = trial->nodes.items[i].object;
        bool has_frame = PyGen_Check(object) || PyCoro_CheckExact(object) || PyAsyncGen_CheckExact(object);
        trial->frame = has_frame ? object : NULL;
        if (PyObject_GC_IsTracked(object))
            Py_TYPE(object)->tp_traverse(object, count_reference, trial);
    }
}

static int revive(PyObject *object, void *context)
{
    Trial *trial = context;
    Node *node = find_node(trial, object);
    if (node && !node->alive) {
        node->alive = true;
        marker_note(&trial->marker, holder_of(object, HOLDER_HOST));
        trial->failed |= !VECTOR_PUSH(&trial->pending, object);
    }
    return 0;
}

static void follow_python(Trial *trial)
{
    for (size_t i = 0; i < trial->pending.count; i++) {
        PyObject *object = trial->pending.items[i];
        const LoaderObject *loader = (LoaderObject *)object;
        trial->marker.from = holder_of(object, HOLDER_HOST);
        mark_object(&trial->marker, object_in(trial->owner, object));
        if (PyObject_TypeCheck(object, trial->owner->state->loader_type) && loader->owner == trial->owner)
            mark_loader(&trial->marker, loader->loader);
        if (PyObject_GC_IsTracked(object))
            Py_TYPE(object)->tp_traverse(object, revive, trial);
    }
    trial->pending.count = 0;
}

static void follow_java(Trial *trial)
{
    const VM *vm = trial->owner->vm;
    Marker *marker = &trial->marker;
    marker_drain(marker);
    for (size_t i = 0; i < vm->loaders.count; i++) {
        marker->from = holder_of(vm->loaders.items[i], HOLDER_LOADER);
        if (vm->loaders.items[i]->alive)
            revive(vm->loaders.items[i]->host, trial);
    }
    for (uint32_t i = 0; !marker->failed && i < attachment_slots(trial); i++) {
        const Object *object = vm->runtime->heap->attachments.slots[i].key;
        marker->from = holder_of(object, HOLDER_OBJECT);
        if (function_at(trial, i) && marker_has(marker, object))
            revive(function_at(trial, i)->object, trial);
    }
}

static void follow_both(Trial *trial)
{
    do {
        follow_python(trial);
        follow_java(trial);
    } while (trial->pending.count);
}

/* The wrappers' handles are no roots while the wrappers are on trial. */
static void set_handles(const VmObject *owner, bool hold)
{
    for (uint32_t i = 0; i < owner->wrappers.capacity; i++) {
        const JavaObject *wrapper = owner->wrappers.slots[i].value;
        if (wrapper)
            wrapper->handle->object = hold ? wrapper->object : NULL;
    }
}

/* Java's roots come first, so that a path starts there if it can. References to `spared` make it no root. */
static void mark_both(Trial *trial, Table *paths, const void *spared)
{
    gather_nodes(trial);
    set_handles(trial->owner, false);
    trial->marker = marker_begin(trial->owner->vm->runtime, true, paths);
    set_handles(trial->owner, true);
    follow_both(trial);
    trial->marker.from = 0;
    for (size_t i = 0; i < trial->nodes.count; i++)
        if (trial->nodes.items[i].outside > 0 && trial->nodes.items[i].object != spared)
            revive(trial->nodes.items[i].object, trial);
    follow_both(trial);
    trial->failed |= trial->marker.failed;
}

static void trial_free(Trial *trial)
{
    marker_free(&trial->marker);
    table_free(&trial->places);
    table_free(&trial->shared);
    free(trial->nodes.items);
    free((void *)trial->pending.items);
}

/* Moves the VM's references to unmarked objects into `dropped`, which has room. */
static void let_go(Trial *trial, PyObject **dropped, size_t *count)
{
    PyObject *loaders = trial->owner->loaders;
    for (Py_ssize_t i = ROLE_CUSTOM; i < PyList_GET_SIZE(loaders); i++) {
        const Node *node = find_node(trial, PyList_GET_ITEM(loaders, i));
        if (node && !node->alive) {
            dropped[(*count)++] = node->object;
            PyList_SET_ITEM(loaders, i, Py_NewRef(Py_None));
        }
    }
    for (uint32_t i = 0; i < attachment_slots(trial); i++) {
        Carried *function = function_at(trial, i);
        const Node *node = function ? find_node(trial, function->object) : NULL;
        if (function && node && !node->alive) {
            dropped[(*count)++] = function->object;
            function->object = Py_NewRef(Py_None);
        }
    }
}

/* Makes the VM's list hold each loader that has an object, once. */
static void own_survivors(VmObject *owner, Error **error)
{
    const VM *vm = owner->vm;
    PyObject *old = owner->loaders;
    /* The new list holds all that the old one does, so the end of that runs no Python. */
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < vm->loaders.count; i++)
        if (vm->loaders.items[i]->host && PyList_Append(list, vm->loaders.items[i]->host) < 0)
            Py_CLEAR(list);
    if (list) {
        owner->loaders = list;
        Py_DECREF(old);
    } else {
        PyErr_Clear();
        fail_no_memory(error);
    }
}

static bool release_unreachable(VmObject *owner)
{
    Call call;
    if (!call_begin(&call, owner))
        return false;
    Trial trial = {.owner = owner};
    mark_both(&trial, NULL, NULL);
    size_t count = 0, most = (size_t)PyList_GET_SIZE(owner->loaders) + attachment_slots(&trial);
    PyObject **dropped = trial.failed ? NULL : (PyObject **)malloc(most * sizeof *dropped);
    if (dropped)
        let_go(&trial, dropped, &count);
    else
        fail_no_memory(&call.thread->error);
    trial_free(&trial);
    bool ok = call_leave(&call);
    while (dropped && count)
        Py_DECREF(dropped[--count]);
    free((void *)dropped);
    vm_unpin(owner, NULL);
    return ok;
}

static bool collect_java(VmObject *owner)
{
    Call call;
    if (!call_begin(&call, owner))
        return false;
    Scope scope;
    VM *vm = owner->vm;
    own_survivors(owner, &call.thread->error);
    if (vm->runtime->phase != BOOTED) {
        heap_collect(call.thread, true);
    } else if (!call.thread->error && scope_enter(call.thread, &scope)) {
        threads_collect(call.thread, true);
        scope_leave(call.thread, &scope);
    }
    size_t loaders = vm->loaders.count;
    uint64_t bytes = vm->stats.bytes_loaded, kept = 0;
    for (size_t i = ROLE_CUSTOM; i < loaders; i++)
        kept += vm->loaders.items[i]->arena.size;
    bool ok = call_leave(&call);
    owner->loaders_due = loaders + (loaders > FEWEST_LOADERS ? loaders : FEWEST_LOADERS);
    owner->bytes_due = bytes + (kept > FEWEST_BYTES ? kept : FEWEST_BYTES);
    vm_unpin(owner, NULL);
    return ok;
}

static bool collect(VmObject *owner)
{
    if (owner->collecting)
        return true;
    owner->collecting = true;
    /* The first round frees what only dead Java objects held, such as an exception with its frames. */
    bool ok = collect_java(owner) && release_unreachable(owner);
    if (ok)
        PyGC_Collect();
    ok = ok && collect_java(owner);
    owner->collecting = false;
    return ok;
}

PyObject *vm_gc(VmObject *self, PyObject *)
{
    /* Python's own garbage could pass for roots. */
    PyGC_Collect();
    return collect(self) ? Py_NewRef(Py_None) : NULL;
}

bool vm_collect_if_due(VmObject *owner)
{
    Call call;
    if (!call_begin(&call, owner))
        return false;
    const VM *vm = owner->vm;
    bool due = vm->loaders.count > (owner->loaders_due ? owner->loaders_due : FEWEST_LOADERS) ||
               (vm->loaders.count > ROLE_CUSTOM + 1 &&
                vm->stats.bytes_loaded > (owner->bytes_due ? owner->bytes_due : FEWEST_BYTES));
    bool ok = call_leave(&call);
    vm_unpin(owner, NULL);
    return ok && (!due || collect(owner));
}

/* One step of a path, from the loader back: a Python object, or else a line of `words`. */
typedef struct Step {
    PyObject *object;
    size_t start, end;
} Step;

typedef VECTOR(Step) Path;

static bool trace_back(const Trial *trial, Loader *loader, Path *path, Buffer *words)
{
    const Marker *marker = &trial->marker;
    for (Holder held = holder_of(loader, HOLDER_LOADER), holder; loader->alive; held = holder) {
        holder = marker_holder(marker, held);
        Step step = {holder_kind(held) == HOLDER_HOST ? holder_address(held) : NULL, words->length, 0};
        /* A Python object and the Java thing that it wraps are one step. */
        if (!step.object && holder_kind(holder) != HOLDER_HOST)
            describe_holding(words, marker->runtime, holder, held);
        step.end = words->length;
        if ((step.object || step.end > step.start) && !VECTOR_PUSH(path, step))
            return false;
        Py_XINCREF(step.object);
        if (!holder || holder_kind(holder) == HOLDER_THREAD ||
            (holder_kind(holder) == HOLDER_LOADER && ((Loader *)holder_address(holder))->role != ROLE_CUSTOM))
            break;
    }
    return !words->failed;
}

PyObject *loader_why_alive(LoaderObject *self, PyObject *)
{
    Call call;
    PyGC_Collect();
    if (!loader_bind_default(self) || !call_begin(&call, self->owner))
        return NULL;
    Trial trial = {.owner = self->owner};
    Table paths = {};
    Path path = {};
    Buffer words = {};
    for (size_t i = 0; i < self->loader->defined.count; i++)
        add_node(&trial, self->loader->defined.items[i]->host);
    mark_both(&trial, &paths, self);
    if (trial.failed || !trace_back(&trial, self->loader, &path, &words))
        fail_no_memory(&call.thread->error);
    trial_free(&trial);
    table_free(&paths);
    PyObject *steps = call_leave(&call) ? PyList_New(0) : NULL;
    for (size_t i = path.count; i-- > 0;) {
        Step step = path.items[i];
        if (!steps)
            Py_XDECREF(step.object);
        else if (!py_append(steps, step.object
                                       ? step.object
                                       : py_text(text_slice(buffer_text(&words), step.start, step.end))))
            Py_CLEAR(steps);
    }
    free(path.items);
    buffer_free(&words);
    return vm_unpin(call.owner,
                    steps ? package_call(call.owner->state, PACKAGE_EXPLAIN_ALIVE, "(ON)", self, steps)
                          : NULL);
}
