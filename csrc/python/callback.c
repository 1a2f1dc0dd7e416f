/* Python called from Java: a callable as a functional interface, and a stub as a method's body. */
#include "python/member.h"
#include "python/overloads.h"
#include "link/link.h"
#include "loader/thread.h"
#include "runtime/boot.h"
#include "runtime/natives/natives.h"
#include "runtime/writer.h"

/* Gives up the VM's lock meanwhile. Consumes `exported`, and reads the result unless `kind` is V. */
static void run_python(Thread *thread, Reading *reading, PyObject *function, const Exported *exported,
                       size_t count, char kind, Argument *result)
{
    VmObject *owner = reading->owner;
    thread_unlock(thread);
    thread_attach(thread);
    bool pinned = vm_pin(owner);
    PyObject *args = py_exported_tuple(owner, exported, count, pinned);
    PyObject *answer = args ? PyObject_Call(function, args, NULL) : NULL;
    Py_XDECREF(args);
    if (answer && kind == 'Z') {
        int truth = PyObject_IsTrue(answer);
        Py_SETREF(answer, truth < 0 ? NULL : PyBool_FromLong(truth));
    }
    bool ok = answer && (kind == 'V' || argument_read(reading, answer, result));
    /* What is read may point into the answer. */
    if (ok && kind != 'V' && result->kind != ARGUMENT_INTEGER && result->kind != ARGUMENT_BOOLEAN)
        ok = reading_keep(reading, Py_NewRef(answer));
    if (!ok)
        thread_catch(thread);
    Py_XDECREF(answer);
    if (pinned)
        vm_unpin(owner, NULL);
    callback_end(thread);
    thread_lock(thread);
    thread_check_open(thread);
}

static void throw_refusal(Thread *thread, const Method *method, Buffer *refusal)
{
    buffer_format(refusal, ", as the result of ");
    describe_method(refusal, method->owner->name, method->def->name, method->def->descriptor);
    thread_unlock(thread);
    thread_attach(thread);
    check_refusal(true, refusal);
    thread_catch(thread);
    callback_end(thread);
    thread_lock(thread);
}

/* Runs `function` for `method`. `args` are its parameters, after its receiver if that is passed on. */
static Value call_python(Thread *thread, PyObject *function, Method *method, bool passes_receiver,
                         const Value *args)
{
    const Signature *signature = signature_of(thread->vm->symbols, method->def->descriptor);
    Exported *exported = signature ? malloc((signature->count + 1) * sizeof *exported) : NULL;
    if (!exported) {
        fail_no_memory(&thread->error);
        return NO_VALUE;
    }
    size_t count = (size_t)signature->count + passes_receiver;
    for (size_t i = 0; i < count; i++)
        exported[i] = export_value(
            thread, (char)(i < passes_receiver ? 'L' : signature->parameters[i - passes_receiver].kind),
            args[i]);
    Reading reading = {.owner = owner_of(thread->vm)};
    Argument answer = {.kind = ARGUMENT_NULL};
    if (thread->error)
        py_exported_tuple(reading.owner, exported, count, false);
    else
        run_python(thread, &reading, function, exported, count, signature->result.kind, &answer);
    free(exported);
    Value result = NO_VALUE;
    Buffer refusal = {};
    if (!thread->error && signature->result.kind != 'V')
        result = argument_assign(thread, &answer, type_or_missing(thread, method->owner, signature->result),
                                 &refusal);
    if (kind_is_reference(signature->result.kind) && result.o)
        keep_local(thread, result.o);
    reading_free(&reading);
    if (!thread->error && (refusal.length || refusal.failed))
        throw_refusal(thread, method, &refusal);
    buffer_free(&refusal);
    return result;
}

/* Whether a class that implements `type` must write it. */
static bool needs_body(Class *type, const Method *method)
{
    const MethodDef *def = method->def;
    if (!(def->flags & ACC_ABSTRACT))
        return false;
    const Method *inherited = class_declared_method(type->super, def->name, def->descriptor);
    if (inherited && inherited->def->flags & ACC_PUBLIC)
        return false;
    const Method *own = class_declared_method(type, def->name, def->descriptor);
    if (own)
        return own == method;
    InterfaceMethods found = class_find_interface_methods(type, def->name, def->descriptor);
    return !found.first && found.any == method;
}

typedef struct Walk {
    uint32_t type, method;
} Walk;

/* The next method that an implementation of the interface must write, or NULL. */
static Method *next_abstract(Class *interface, Walk *walk)
{
    for (Class *type; (type = supertype_at(interface, walk->type)); walk->type++, walk->method = 0)
        while (walk->method < type->def->method_count)
            if (needs_body(interface, &type->methods[walk->method++]))
                return &type->methods[walk->method - 1];
    return NULL;
}

/* Erasure can leave the one method under several descriptors. */
Method *functional_method(Thread *thread, Class *type)
{
    if (!class_is_interface(type))
        return NULL;
    Walk walk = {};
    Method *first = next_abstract(type, &walk);
    const Signature *expected = first ? signature_of(thread->vm->symbols, first->def->descriptor) : NULL;
    for (Method *other; expected && (other = next_abstract(type, &walk));) {
        const Signature *signature = signature_of(thread->vm->symbols, other->def->descriptor);
        if (other->def->name != first->def->name || !signature || signature->count != expected->count)
            return NULL;
    }
    return expected ? first : NULL;
}

NATIVE(call_function)
{
    const Carried *carried = (Carried *)heap_attached(runtime_of(thread), args[0].o);
    if (!carried)
        return throw_new(thread, "java/lang/IllegalStateException",
                         "this object stands for no Python function");
    return call_python(thread, carried->object, native_data(thread), false, args + 1);
}

/* A hidden class beside the interface, whose methods are native. */
static Class *define_adapter(Thread *thread, Class *type)
{
    Buffer name = {}, bytes = {};
    buffer_format(&name, "%s$$Python", type->name->text);
    Writer writer;
    writer_begin(&writer, ACC_FINAL | ACC_SUPER | ACC_SYNTHETIC, buffer_text(&name),
                 TEXT("java/lang/Object"));
    writer_interface(&writer, symbol_text(type->name));
    Walk walk = {};
    for (const Method *method; (method = next_abstract(type, &walk));)
        writer_method(&writer, ACC_PUBLIC | ACC_NATIVE, symbol_text(method->def->name),
                      symbol_text(method->def->descriptor));
    Class *cls = writer_finish(&writer, &bytes, &thread->error) && check_buffer(thread, &name)
                     ? define_hidden_class(thread, type, buffer_text(&bytes), false)
                     : NULL;
    buffer_free(&name);
    buffer_free(&bytes);
    for (uint32_t i = 0; cls && i < cls->def->method_count; i++)
        if (!native_bind(thread, &cls->methods[i], call_function, &cls->methods[i]))
            return NULL;
    return cls && initialize_class(thread, cls) ? cls : NULL;
}

Object *function_object(Thread *thread, Function *function, Class *type)
{
    Table *adapters = &runtime_of(thread)->adapters;
    Class *cls = table_get(adapters, type);
    if (!cls && (cls = define_adapter(thread, type)) && !table_put(adapters, type, cls))
        fail_no_memory(&thread->error);
    Object *object = object_new(thread, cls);
    if (!object)
        return NULL;
    Carried *carried = function->carried;
    function->carried = NULL;
    return heap_attach(thread, object, &carried->handle.foreign) ? object : NULL;
}

typedef struct Stub {
    Method *method;
    PyObject *function; /* in the `kept` of its loader's object */
} Stub;

NATIVE(call_stub)
{
    const Stub *stub = native_data(thread);
    if (stub->method->owner->loader->orphaned)
        return throw_new(thread, "java/lang/IllegalStateException", "this method's stub has been collected");
    return call_python(thread, stub->function, stub->method, !(stub->method->def->flags & ACC_STATIC), args);
}

PyObject *vm_stub(VmObject *self, PyObject *args)
{
    PyObject *given, *function;
    Method *method = PyArg_ParseTuple(args, "OO", &given, &function) ? method_unwrap(self, given) : NULL;
    Run run;
    if (!method || !vm_pin(self))
        return NULL;
    Thread *thread = PyList_Append(((MemberObject *)given)->owner->loader->kept, function) == 0
                         ? run_begin(&run, self)
                         : NULL;
    if (!thread)
        return vm_unpin(self, NULL);
    Stub *stub = arena_copy(&method->owner->loader->arena, &(Stub){method, function}, sizeof *stub);
    if (!stub)
        fail_no_memory(&thread->error);
    else if (link_class(thread, method->owner, NULL))
        native_bind(thread, method, call_stub, stub);
    return vm_unpin(self, run_return(&run, 'V', NO_VALUE, NULL));
}
