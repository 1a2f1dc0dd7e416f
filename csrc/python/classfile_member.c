#include "python/classfile_member.h"

#include "base/cursor.h"

typedef struct MemberInfo {
    PyObject_HEAD
    Contents *contents;
    const Symbol *name, *descriptor;
    const MethodDef *method; /* NULL for a field */
    uint32_t attributes;
} MemberInfo;

PyObject *member_infos(Contents *contents, bool methods)
{
    ModuleState *state = PyType_GetModuleState(Py_TYPE(contents));
    const ClassDef *def = contents->def;
    uint32_t count = methods ? def->method_count : def->field_count;
    PyObject *members = PyTuple_New(count);
    for (uint32_t i = 0; members && i < count; i++) {
        MemberInfo *self =
            PyObject_New(MemberInfo, methods ? state->method_info_type : state->field_info_type);
        if (!self) {
            Py_CLEAR(members);
            break;
        }
        self->contents = (Contents *)Py_NewRef(contents);
        self->method = methods ? &def->methods[i] : NULL;
        self->name = methods ? def->methods[i].name : def->fields[i].name;
        self->descriptor = methods ? def->methods[i].descriptor : def->fields[i].descriptor;
        self->attributes = methods ? def->methods[i].attributes : def->fields[i].attributes;
        PyTuple_SET_ITEM(members, i, (PyObject *)self);
    }
    return members;
}

static void member_dealloc(MemberInfo *self)
{
    Py_DECREF(self->contents);
    release_object(self);
}

static PyObject *get_name(MemberInfo *self, void *)
{
    return py_text(symbol_text(self->name));
}

static PyObject *get_descriptor(MemberInfo *self, void *)
{
    return py_text(symbol_text(self->descriptor));
}

/* As the file has them: they stand three u2 before the attribute count. */
static PyObject *get_flags(MemberInfo *self, void *)
{
    return PyLong_FromLong(load_u2(self->contents->def->bytes + self->attributes - 6));
}

static PyObject *decode(MemberInfo *self, PackageName decoder)
{
    return contents_decode(self->contents, decoder, self->method ? "method" : "field", self->attributes);
}

static PyObject *get_annotations(MemberInfo *self, void *)
{
    return decode(self, PACKAGE_DECODE_ANNOTATIONS);
}

static PyObject *get_code(MemberInfo *self, void *)
{
    return contents_code(self->contents, self->method);
}

static PyObject *get_attributes(MemberInfo *self, void *)
{
    PyObject *attributes = decode(self, PACKAGE_DECODE_ATTRIBUTES);
    if (attributes && self->method && self->method->code) {
        PyObject *code = get_code(self, NULL);
        if (!code || PyDict_SetItemString(attributes, "Code", code) < 0)
            Py_CLEAR(attributes);
        Py_XDECREF(code);
    }
    return attributes;
}

/* `part` names one of the lists of a Code. */
static PyObject *get_code_part(MemberInfo *self, void *part)
{
    if (!self->method->code)
        return PyList_New(0);
    PyObject *code = get_code(self, NULL);
    PyObject *list = code ? PyObject_GetAttrString(code, part) : NULL;
    Py_XDECREF(code);
    return list;
}

static PyObject *member_repr(MemberInfo *self)
{
    PyObject *name = py_format("~%s.%s%s%s", self->contents->def->name->text, self->name->text,
                               self->method ? "" : ":", self->descriptor->text);
    PyObject *repr =
        name ? PyUnicode_FromFormat("<%sInfo %R>", self->method ? "Method" : "Field", name) : NULL;
    Py_XDECREF(name);
    return repr;
}

/* A field has those from FIELD_GETTERS on. */
enum { FIELD_GETTERS = 4 };
static const PyGetSetDef member_getters[] = {
    {"code", (getter)get_code, NULL, "Its Code attribute, or None.", NULL},
    {"instructions", (getter)get_code_part, NULL, "Its code, decoded.", "instructions"},
    {"handlers", (getter)get_code_part, NULL, "Its exception table.", "handlers"},
    {"lines", (getter)get_code_part, NULL, "The source line that starts at each offset.", "lines"},
    {"name", (getter)get_name, NULL, "Its name.", NULL},
    {"descriptor", (getter)get_descriptor, NULL, "Its type, as the class file spells it.", NULL},
    {"flags", (getter)get_flags, NULL, "Its access flags, as the file has them.", NULL},
    {"attributes", (getter)get_attributes, NULL, "Each attribute by name: decoded, or else bytes.", NULL},
    {"annotations", (getter)get_annotations, NULL, "Its annotations, visible at run time or not.", NULL},
    {},
};

static const PyType_Slot field_slots[] = {
    {Py_tp_doc, "A field of a ClassFile."},
    {Py_tp_dealloc, member_dealloc},
    {Py_tp_repr, member_repr},
    {Py_tp_getset, (void *)(member_getters + FIELD_GETTERS)},
    {},
};

static const PyType_Slot method_slots[] = {
    {Py_tp_doc, "A method of a ClassFile."},
    {Py_tp_dealloc, member_dealloc},
    {Py_tp_repr, member_repr},
    {Py_tp_getset, (void *)member_getters},
    {},
};

const PyType_Spec field_info_spec = {"classloader._core.FieldInfo", sizeof(MemberInfo), 0, SEALED_TYPE_FLAGS,
                                     (PyType_Slot *)field_slots};
const PyType_Spec method_info_spec = {"classloader._core.MethodInfo", sizeof(MemberInfo), 0,
                                      SEALED_TYPE_FLAGS, (PyType_Slot *)method_slots};
