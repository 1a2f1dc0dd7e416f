/* The Field type. */
#include "python/member.h"
#include "link/layout.h"
#include "model/descriptor.h"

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

static PyObject *field_get_offset(MemberObject *self, void *Py_UNUSED(unused))
{
    Call call;
    if (!call_begin(&call, member_vm(self)))
        return NULL;
    prepare_fields(call.thread, self->field->owner);
    return vm_unpin(call.owner, call_leave(&call) ? PyLong_FromUnsignedLong(self->field->offset) : NULL);
}

static PyObject *primitive_to_py(char kind, const void *address)
{
    switch (kind) {
    case 'Z':
        return PyBool_FromLong(*(const uint8_t *)address);
    case 'B':
        return PyLong_FromLong(*(const int8_t *)address);
    case 'C':
        return PyUnicode_FromOrdinal(*(const uint16_t *)address);
    case 'S':
        return PyLong_FromLong(*(const int16_t *)address);
    case 'I':
        return PyLong_FromLong(*(const int32_t *)address);
    case 'J':
        return PyLong_FromLongLong(*(const int64_t *)address);
    case 'F':
        return PyFloat_FromDouble(*(const float *)address);
    default:
        return PyFloat_FromDouble(*(const double *)address);
    }
}

static PyObject *static_value(const Field *field)
{
    char kind = field->def->descriptor->text[0];
    if (!kind_is_reference(kind))
        return primitive_to_py(kind, field->owner->statics + field->offset);
    return field->def->constant
               ? py_text(symbol_text(pool_symbol(field->owner->def->pool, field->def->constant)))
               : Py_NewRef(Py_None);
}

static PyObject *field_get_value(MemberObject *self, void *Py_UNUSED(unused))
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
    return vm_unpin(call.owner, call_leave(&call) ? static_value(field) : NULL);
}

static PyGetSetDef field_getset[] = {
    MEMBER_GETTERS,
    {"offset", (getter)field_get_offset, NULL, "Where it is in an instance, or among its class's statics.",
     NULL},
    {"value", (getter)field_get_value, NULL, "What a static holds now. Its class must be linked.", NULL},
    {0},
};

static PyType_Slot field_slots[] = {
    {Py_tp_doc, "A field of a class."},
    {Py_tp_getset, field_getset},
    MEMBER_SLOTS,
    {0, NULL},
};

PyType_Spec field_spec = {
    .name = "classloader.Field",
    .basicsize = sizeof(MemberObject),
    .flags = WRAPPER_FLAGS,
    .slots = field_slots,
};
