/* The Field type. */
#include "python/attributes.h"
#include "python/member.h"
#include "link/layout.h"
#include "runtime/reflection.h"

PyObject *field_wrap(Field *field)
{
    const FieldDef *def = field->def;
    return member_new(owner_of(field->owner->loader->vm)->state->field_type, field->owner,
                      &(MemberObject){.field = field,
                                      .name = def->name,
                                      .descriptor = def->descriptor,
                                      .position = (uint32_t)(def - field->owner->def->fields),
                                      .flags = def->flags});
}

static PyObject *field_get_offset(MemberObject *self, void *)
{
    Call call;
    if (!call_begin(&call, member_vm(self)))
        return NULL;
    prepare_fields(call.thread, self->field->owner);
    return vm_unpin(call.owner, call_leave(&call) ? PyLong_FromUnsignedLong(self->field->offset) : NULL);
}

static char kind_of(const Field *field)
{
    return field->def->descriptor->text[0];
}

PyObject *field_read(VmObject *owner, Field *field, const Object *object)
{
    Run run;
    Thread *thread = run_begin(&run, owner);
    if (!thread)
        return NULL;
    bool ok = !(field->def->flags & ACC_STATIC) || initialize_class(thread, field->owner);
    return run_return(&run, kind_of(field), ok ? field_get(thread, object, field) : NO_VALUE, NULL);
}

/* A final field can be set where reflection could set it. The VM relies on the JDK's private ones. */
static bool check_writable(const Field *field)
{
    bool internal = member_is_internal(field->owner, field->def->flags);
    bool final = field->def->flags & ACC_FINAL && (internal || field_is_trusted_final(field));
    if (!final && !(internal && !field->owner->loader->parent &&
                    text_starts_with(symbol_text(field->owner->name), TEXT("java/lang/"))))
        return true;
    PyObject *name = py_text(symbol_text(field->def->name));
    if (name)
        PyErr_Format(PyExc_AttributeError, "field %R is %s", name, final ? "final" : "internal to the VM");
    Py_XDECREF(name);
    return false;
}

bool field_write(VmObject *owner, Field *field, Object *object, PyObject *given)
{
    Reading reading = {.owner = owner};
    Argument argument;
    Run run;
    const Signature *signature = signature_of(owner->vm->symbols, field->def->descriptor);
    if (!signature)
        return PyErr_NoMemory();
    bool ok = check_writable(field) && argument_read(&reading, given, &argument);
    Thread *thread = ok ? run_enter(&run, owner) : NULL;
    Buffer refusal = {};
    if (thread && (!(field->def->flags & ACC_STATIC) || initialize_class(thread, field->owner))) {
        Value value = argument_assign(thread, &argument,
                                      type_or_missing(thread, field->owner, signature->result), &refusal);
        if (!thread->error && !refusal.length)
            field_set(object, field, value);
    }
    ok = thread && check_refusal(run_leave(&run), &refusal);
    reading_free(&reading);
    return ok;
}

/* False, with a TypeError, unless the field is static or `given` has it. */
static bool holder_from_py(const MemberObject *self, PyObject *given, Object **holder)
{
    *holder = object_in(member_vm(self), given);
    if (self->flags & ACC_STATIC || object_is(*holder, self->field->owner))
        return true;
    PyErr_Format(PyExc_TypeError, "%R needs an instance of %R", self, self->owner);
    return false;
}

static PyObject *field_get_method(MemberObject *self, PyObject *args, PyObject *keywords)
{
    PyObject *given = Py_None;
    Object *holder;
    VmObject *owner = member_vm(self);
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O:get", (char *[]){"obj", NULL}, &given) ||
        !vm_pin(owner))
        return NULL;
    return vm_unpin(owner,
                    holder_from_py(self, given, &holder) ? field_read(owner, self->field, holder) : NULL);
}

static PyObject *field_set_method(MemberObject *self, PyObject *args)
{
    PyObject *first, *second = NULL;
    Object *holder;
    VmObject *owner = member_vm(self);
    if (!PyArg_UnpackTuple(args, "set", 1, 2, &first, &second) || !vm_pin(owner))
        return NULL;
    bool ok = holder_from_py(self, second ? first : Py_None, &holder) &&
              field_write(owner, self->field, holder, second ? second : first);
    return vm_unpin(owner, ok ? Py_NewRef(Py_None) : NULL);
}

static PyObject *field_get_value(MemberObject *self, void *)
{
    Call call;
    if (!call_begin(&call, member_vm(self)))
        return NULL;
    const Field *field = self->field;
    if (!(self->flags & ACC_STATIC))
        fail(&call.thread->error, ERROR_VALUE, "~%s.%s is an instance field: only a static has one value",
             field->owner->name->text, self->name->text);
    else if (field->owner->state < STATE_LINKED)
        fail(&call.thread->error, ERROR_FOREIGN,
             "~%s is not prepared, so its statics have no values: link() it first", field->owner->name->text);
    Value value = call.thread->error ? NO_VALUE : field_get(call.thread, NULL, field);
    Exported exported = export_value(call.thread, kind_of(field), value);
    /* A constant string stays in the pool until its class is initialized. */
    bool in_pool = exported.kind == 'V' &&
                   pool_tag(field->owner->def->pool, field->def->constant) == TAG_STRING &&
                   field->owner->state < STATE_INITIALIZING;
    if (!call_leave(&call)) {
        exported_release(exported);
        return vm_unpin(call.owner, NULL);
    }
    return vm_unpin(call.owner,
                    in_pool ? py_text(symbol_text(pool_symbol(field->owner->def->pool, field->def->constant)))
                            : py_exported(call.owner, exported));
}

static PyMethodDef field_methods[] = {
    {"get", AS_METHOD(field_get_method), METH_VARARGS | METH_KEYWORDS,
     "get($self, /, obj=None)\n--\n\nIts value in `obj`. For a static, initializes the class."},
    {"set", AS_METHOD(field_set_method), METH_VARARGS,
     "set($self, /, *args)\n--\n\nset(obj, value), or for a static set(value), which initializes the class."},
    {},
};

static PyGetSetDef field_getset[] = {
    MEMBER_GETTERS,
    {"offset", (getter)field_get_offset, NULL, "Where it is in an instance, or among its class's statics.",
     NULL},
    {"value", (getter)field_get_value, NULL, "What a static holds now. Its class must be linked.", NULL},
    {},
};

static PyType_Slot field_slots[] = {
    {Py_tp_doc, "A field of a class."},
    {Py_tp_getset, field_getset},
    {Py_tp_methods, field_methods},
    MEMBER_SLOTS,
    {},
};

PyType_Spec field_spec = {
    .name = "classloader.Field",
    .basicsize = sizeof(MemberObject),
    .flags = WRAPPER_FLAGS,
    .slots = field_slots,
};
