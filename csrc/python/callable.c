/* The JavaMethod type: a call from Python into Java. */
#include "python/overloads.h"

#include "link/link.h"

enum { USUAL_ARGUMENTS = 8, MAX_VALUES = 256 };

static Value invoke(Thread *thread, Choice choice, const JavaObject *receiver, Argument *arguments,
                    size_t count)
{
    const Candidate *candidate = choice.candidate;
    Method *method = candidate->method;
    Value values[MAX_VALUES], *next = values;
    values[0] = NO_VALUE;
    if (receiver && !(method->def->flags & ACC_STATIC))
        *next++ = object_value(receiver->object);
    size_t fixed = choice.variable ? candidate->count - 1 : count;
    for (size_t i = 0; i < fixed; i++)
        *next++ = argument_convert(thread, &arguments[i], candidate->types[i]);
    if (choice.variable) {
        Argument rest = {.kind = ARGUMENT_SEQUENCE, .length = count - fixed, .items = arguments + fixed};
        *next = argument_convert(thread, &rest, candidate->types[fixed]);
    }
    if (thread->error || (method->owner->state < STATE_LINKED && !link_class(thread, method->owner, NULL)))
        return NO_VALUE;
    Value result = method_is_initializer(method) ? object_value(call_constructor(thread, method, values))
                                                 : call_method(thread, method, values);
    const Value *passed = next - fixed;
    for (size_t i = 0; i < fixed && i < count; i++)
        if (arguments[i].writable && arguments[i].length)
            memcpy((void *)arguments[i].data, array_data(passed[i].o), arguments[i].length);
    return result;
}

/* JVMS 2.9.3. */
static bool is_polymorphic(const Thread *thread, const Method *method)
{
    const KnownSymbols *known = &thread->vm->known;
    return method->def->flags & ACC_NATIVE &&
           (method->owner->name == known->method_handle || method->owner->name == known->var_handle);
}

static PyObject *call_with(Callable *self, Argument *arguments, size_t count)
{
    Run run;
    Thread *thread = run_begin(&run, class_vm(self->cls));
    if (!thread)
        return NULL;
    Buffer refusal = {};
    Choice choice = overloads_choose(thread, self->overloads, arguments, count, &refusal);
    if (choice.candidate && is_polymorphic(thread, choice.candidate->method))
        buffer_format(&refusal, "only compiled code can call a signature-polymorphic method: use a "
                                "MethodHandle's invokeWithArguments");
    if (!choice.candidate || refusal.length)
        return run_return(&run, 'V', NO_VALUE, &refusal);
    Value result = invoke(thread, choice, self->receiver, arguments, count);
    const Candidate *chosen = choice.candidate;
    return run_return(&run,
                      (char)(method_is_initializer(chosen->method) ? 'L' : chosen->signature->result.kind),
                      result, NULL);
}

static PyObject *callable_call(PyObject *callable, PyObject *const *given, size_t flags, PyObject *names)
{
    Callable *self = (Callable *)callable;
    VmObject *owner = class_vm(self->cls);
    if (names && PyTuple_GET_SIZE(names))
        return PyErr_Format(PyExc_TypeError, "Java methods take no keyword arguments");
    if (!vm_pin(owner))
        return NULL;
    size_t count = (size_t)PyVectorcall_NARGS(flags);
    Reading reading = {.owner = owner};
    Argument usual[USUAL_ARGUMENTS];
    Argument *arguments =
        count <= USUAL_ARGUMENTS ? usual : arena_alloc(&reading.arena, count * sizeof *arguments);
    if (!arguments)
        return vm_unpin(owner, PyErr_NoMemory());
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = argument_read(&reading, given[i], &arguments[i]);
    PyObject *result = ok ? call_with(self, arguments, count) : NULL;
    reading_free(&reading);
    return vm_unpin(owner, result);
}

static Callable *allocate(ClassObject *cls)
{
    PyTypeObject *type = class_vm(cls)->state->callable_type;
    Callable *self = (Callable *)type->tp_alloc(type, 0);
    if (self) {
        self->vectorcall = callable_call;
        self->cls = (ClassObject *)Py_NewRef(cls);
    }
    return self;
}

Callable *callable_new(ClassObject *cls)
{
    Callable *self = allocate(cls);
    if (self && !(self->overloads = calloc(1, sizeof *self->overloads)))
        Py_SETREF(self, (Callable *)PyErr_NoMemory());
    return self;
}

PyObject *callable_bind(Callable *unbound, JavaObject *receiver)
{
    Callable *self = allocate(receiver->cls);
    if (self) {
        self->unbound = (Callable *)Py_NewRef(unbound);
        self->receiver = (JavaObject *)Py_NewRef(receiver);
        self->overloads = unbound->overloads;
    }
    return (PyObject *)self;
}

static int callable_traverse(Callable *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->cls);
    Py_VISIT(self->unbound);
    Py_VISIT(self->receiver);
    return 0;
}

static void callable_dealloc(Callable *self)
{
    PyObject_GC_UnTrack(self);
    if (!self->unbound && self->overloads) {
        overloads_free(self->overloads);
        free(self->overloads);
    }
    Py_XDECREF(self->receiver);
    Py_XDECREF(self->unbound);
    Py_DECREF(self->cls);
    release_object(self);
}

/* Each overload as Java declares it, on a line of its own. */
static PyObject *callable_get_doc(Callable *self, void *)
{
    if (!vm_pin(class_vm(self->cls)))
        return NULL;
    Buffer text = {};
    for (size_t i = 0; i < self->overloads->candidates.count; i++) {
        const Method *method = self->overloads->candidates.items[i].method;
        buffer_format(&text, "%s%s", i ? "\n" : "", method->def->flags & ACC_STATIC ? "static " : "");
        describe_method(&text, method->owner->name, method->def->name, method->def->descriptor);
    }
    return vm_unpin(class_vm(self->cls), py_take_text(&text));
}

static PyObject *callable_repr(Callable *self)
{
    if (class_vm(self->cls)->closed)
        return PyUnicode_FromString("<JavaMethod, closed>");
    PyObject *name = py_format("~%s.%s", self->cls->cls->name->text,
                               self->overloads->candidates.items[0].method->def->name->text);
    PyObject *text = name ? PyUnicode_FromFormat("<JavaMethod %R>", name) : NULL;
    Py_XDECREF(name);
    return text;
}

static PyGetSetDef callable_getset[] = {{"__doc__", (getter)callable_get_doc, NULL, NULL, NULL}, {}};

static PyMemberDef callable_members[] = {
    {"__vectorcalloffset__", Py_T_PYSSIZET, offsetof(Callable, vectorcall), Py_READONLY, NULL},
    {},
};

static PyType_Slot callable_slots[] = {
    {Py_tp_traverse, (void *)callable_traverse},
    {Py_tp_dealloc, (void *)callable_dealloc},
    {Py_tp_call, (void *)PyVectorcall_Call},
    {Py_tp_repr, (void *)callable_repr},
    {Py_tp_getset, callable_getset},
    {Py_tp_members, callable_members},
    {},
};

PyType_Spec callable_spec = {
    .name = "classloader._core.JavaMethod",
    .basicsize = sizeof(Callable),
    .flags = WRAPPER_FLAGS | Py_TPFLAGS_HAVE_VECTORCALL,
    .slots = callable_slots,
};
