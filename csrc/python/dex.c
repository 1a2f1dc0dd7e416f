/* DexFile, DexClass, DexField and DexMethod. Each holds a reference to the file and decodes when asked. */
#include "python/dex_decode.h"

typedef struct DexView {
    DexObject object;
    uint32_t number;             /* of the class */
    uint32_t index, flags, code; /* of a member */
    uint32_t value;              /* the offset of a static field's, or 0 */
} DexView;

static DexDecoder decoder_of(DexView *self)
{
    return (DexDecoder){.state = PyType_GetModuleState(Py_TYPE(self)), .file = self->object.file};
}

static DexClass class_of(const DexView *self)
{
    return dex_class(self->object.file, self->number);
}

static DexView *new_view(PyTypeObject *type, DexFile *file, uint32_t number)
{
    DexView *view = (DexView *)type->tp_alloc(type, 0);
    if (view) {
        view->object.file = dex_retain(file);
        view->number = number;
    }
    return view;
}

static void dealloc(DexObject *self)
{
    dex_release(self->file);
    release_object(self);
}

static PyObject *wrap_files(PyTypeObject *type, DexFiles *files)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; i < files->count; i++) {
        DexObject *object = list ? (DexObject *)type->tp_alloc(type, 0) : NULL;
        if (object)
            object->file = dex_retain(files->items[i]);
        if (list && !py_append(list, (PyObject *)object))
            Py_CLEAR(list);
        dex_release(files->items[i]);
    }
    free(files->items);
    return list;
}

static PyObject *file_open(PyTypeObject *type, PyObject *args)
{
    const char *location;
    Py_buffer bytes = {};
    if (!PyArg_ParseTuple(args, "y|y*", &location, &bytes))
        return NULL;
    DexFiles files = {};
    Error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    if (bytes.obj)
        dex_open_bytes((Text){bytes.buf, (size_t)bytes.len}, location, &files, &error);
    else
        dex_open_path(location, &files, &error);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&bytes);
    PyObject *list = wrap_files(type, &files), *result = NULL;
    if (list && error && error->kind != ERROR_IO)
        py_raise(module_state_of(type), &error);
    else if (list)
        result = Py_BuildValue("(ON)", list, py_string(error ? error->message : NULL));
    Py_XDECREF(list);
    error_clear(&error);
    return result;
}

static PyObject *file_find(DexObject *self, PyObject *name)
{
    Buffer internal = {};
    bool valid = class_name_from_py(&internal, name);
    uint32_t number = valid ? dex_find_class(self->file, buffer_text(&internal)) : DEX_NO_INDEX;
    buffer_free(&internal);
    if (number == DEX_NO_INDEX)
        return valid ? Py_NewRef(Py_None) : NULL;
    return (PyObject *)new_view(module_state_of(Py_TYPE(self))->dex_class_type, self->file, number);
}

static PyObject *file_location(DexObject *self, void *)
{
    return PyUnicode_DecodeFSDefault(self->file->location);
}

static PyObject *file_version(DexObject *self, void *)
{
    return PyLong_FromLong(self->file->version);
}

static PyObject *file_classes(DexObject *self, void *only_names)
{
    PyTypeObject *type = module_state_of(Py_TYPE(self))->dex_class_type;
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < self->file->classes.count; i++)
        if (!py_append(list, only_names ? py_class_name(dex_class_name(self->file, i))
                                        : (PyObject *)new_view(type, self->file, i)))
            Py_CLEAR(list);
    return list;
}

static PyObject *class_name(DexView *self, void *)
{
    return py_class_name(dex_class_name(self->object.file, self->number));
}

static PyObject *class_flags(DexView *self, void *)
{
    return PyLong_FromUnsignedLong(class_of(self).flags);
}

static PyObject *class_superclass(DexView *self, void *)
{
    return py_dex_type(self->object.file, class_of(self).superclass);
}

static PyObject *class_source_file(DexView *self, void *)
{
    uint32_t string = class_of(self).source_file;
    return string == DEX_NO_INDEX ? Py_NewRef(Py_None) : py_text(dex_string(self->object.file, string));
}

static PyObject *class_interfaces(DexView *self, void *)
{
    DexList types = dex_list(self->object.file, class_of(self).interfaces);
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < types.count; i++)
        if (!py_append(list, py_dex_type(self->object.file, dex_list_type(types, i))))
            Py_CLEAR(list);
    return list;
}

static PyObject *class_members(DexView *self, void *methods)
{
    DexFile *file = self->object.file;
    ModuleState *state = decoder_of(self).state;
    DexClass item = class_of(self);
    Cursor values = dex_cursor(file, item.static_values);
    uint32_t value_count = item.static_values ? dex_uleb(&values) : 0;
    PyObject *list = PyList_New(0);
    for (DexMembers member = dex_members(file, item.data); list && dex_next_member(&member);) {
        if ((member.group >= DEX_DIRECT_METHODS) != (methods != NULL))
            continue;
        DexView *view =
            new_view(methods ? state->dex_method_type : state->dex_field_type, file, self->number);
        if (!py_append(list, (PyObject *)view)) {
            Py_CLEAR(list);
            break;
        }
        view->index = member.index;
        view->flags = member.flags;
        view->code = member.code;
        if (member.group == DEX_STATIC_FIELDS && member.taken <= value_count) {
            view->value = (uint32_t)(values.at - file->base);
            dex_value(&values);
        }
    }
    return list;
}

static DexAnnotated target_of(DexView *self)
{
    const ModuleState *state = decoder_of(self).state;
    return Py_IS_TYPE(self, state->dex_class_type)   ? DEX_ON_CLASS
           : Py_IS_TYPE(self, state->dex_field_type) ? DEX_ON_FIELD
                                                     : DEX_ON_METHOD;
}

static PyObject *view_annotations(DexView *self, void *)
{
    return py_dex_annotations(decoder_of(self), dex_annotations(self->object.file, class_of(self).annotations,
                                                                target_of(self), self->index));
}

static PyObject *method_parameter_annotations(DexView *self, void *)
{
    const DexFile *file = self->object.file;
    DexList sets = dex_annotations(file, class_of(self).annotations, DEX_ON_PARAMETERS, self->index);
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < sets.count; i++)
        if (!py_append(list, py_dex_annotations(decoder_of(self), dex_list(file, dex_list_offset(sets, i)))))
            Py_CLEAR(list);
    return list;
}

static PyObject *member_name(DexView *self, void *)
{
    const DexFile *file = self->object.file;
    DexTable table = target_of(self) == DEX_ON_FIELD ? file->fields : file->methods;
    return py_text(dex_string(file, dex_member_id(file, table, self->index).name));
}

static PyObject *member_descriptor(DexView *self, void *)
{
    const DexFile *file = self->object.file;
    return target_of(self) == DEX_ON_FIELD ? py_text(dex_type(file, dex_field_id(file, self->index).type))
                                           : py_dex_proto(file, dex_method_id(file, self->index).type);
}

static PyObject *member_flags(DexView *self, void *)
{
    return PyLong_FromUnsignedLong(self->flags);
}

static PyObject *field_value(DexView *self, void *)
{
    Cursor cursor = dex_cursor(self->object.file, self->value);
    return self->value ? py_dex_value(decoder_of(self), &cursor) : Py_NewRef(Py_None);
}

static DexCode code_of(const DexView *self)
{
    return self->code ? dex_code(self->object.file, self->code) : (DexCode){};
}

static PyObject *method_registers(DexView *self, void *)
{
    return PyLong_FromUnsignedLong(code_of(self).registers);
}

static PyObject *method_instructions(DexView *self, void *)
{
    return py_dex_instructions(decoder_of(self), code_of(self));
}

static PyObject *method_handlers(DexView *self, void *)
{
    return py_dex_handlers(decoder_of(self), code_of(self));
}

static PyObject *method_lines(DexView *self, void *)
{
    return py_dex_lines(decoder_of(self), code_of(self));
}

static PyObject *view_repr(DexView *self)
{
    static const char *const formats[] = {"<DexClass %R>", "<DexField %R>", "<DexMethod %R>"};
    PyObject *name = (target_of(self) == DEX_ON_CLASS ? class_name : member_name)(self, NULL);
    PyObject *repr = name ? PyUnicode_FromFormat(formats[target_of(self)], name) : NULL;
    Py_XDECREF(name);
    return repr;
}

static const PyMethodDef file_methods[] = {
    {"_open", AS_METHOD(file_open), METH_VARARGS | METH_CLASS,
     "The files at a location, or in bytes if given, and why no more could be opened."},
    {"find", AS_METHOD(file_find), METH_O,
     "find($self, name, /)\n--\n\nThe class of a binary name, or None."},
    {},
};

static const PyGetSetDef file_getters[] = {
    {"location", (getter)file_location, NULL, "Such as 'app.apk!classes2.dex'.", NULL},
    {"version", (getter)file_version, NULL, "From 35 to 41.", NULL},
    {"classes", (getter)file_classes, NULL, "Its classes, in the file's order.", NULL},
    {"names", (getter)file_classes, NULL, "Their binary names.", "names"},
    {},
};

static const PyGetSetDef class_getters[] = {
    {"name", (getter)class_name, NULL, "Its binary name.", NULL},
    {"flags", (getter)class_flags, NULL, "Its access flags, as the file has them.", NULL},
    {"superclass", (getter)class_superclass, NULL, "A binary name, or None.", NULL},
    {"interfaces", (getter)class_interfaces, NULL, "Binary names.", NULL},
    {"source_file", (getter)class_source_file, NULL, "The name of its source file, or None.", NULL},
    {"fields", (getter)class_members, NULL, "The static ones, then the others.", NULL},
    {"methods", (getter)class_members, NULL, "The direct ones, then the virtual ones.", "methods"},
    {"annotations", (getter)view_annotations, NULL, "Those of dalvik.annotation too.", NULL},
    {},
};

#define MEMBER_GETTERS                                                                                      \
    {"name", (getter)member_name, NULL, "Its name.", NULL},                                                 \
        {"descriptor", (getter)member_descriptor, NULL, "Its type, as a class file would spell it.", NULL}, \
        {"flags", (getter)member_flags, NULL, "Its access flags, as the file has them.", NULL},             \
    {                                                                                                       \
        "annotations", (getter)view_annotations, NULL, "Those of dalvik.annotation too.", NULL              \
    }

static const PyGetSetDef field_getters[] = {
    MEMBER_GETTERS,
    {"value", (getter)field_value, NULL, "The initial value that the file gives it, or None.", NULL},
    {},
};

static const PyGetSetDef method_getters[] = {
    MEMBER_GETTERS,
    {"parameter_annotations", (getter)method_parameter_annotations, NULL, "A list for each parameter.", NULL},
    {"registers", (getter)method_registers, NULL, "How many its code uses.", NULL},
    {"instructions", (getter)method_instructions, NULL, "Its code, decoded. Offsets count 16-bit units.",
     NULL},
    {"handlers", (getter)method_handlers, NULL, "Its exception table.", NULL},
    {"lines", (getter)method_lines, NULL, "The source line that starts at each offset.", NULL},
    {},
};

static PyTypeObject *add_view_type(PyObject *module, const char *name, const char *doc,
                                   const PyGetSetDef *getters)
{
    PyType_Slot slots[] = {{Py_tp_doc, (void *)doc},
                           {Py_tp_dealloc, dealloc},
                           {Py_tp_repr, view_repr},
                           {Py_tp_getset, (void *)getters},
                           {}};
    return module_add_type(module, &(PyType_Spec){name, sizeof(DexView), 0, SEALED_TYPE_FLAGS, slots});
}

int dex_add_types(PyObject *module, ModuleState *state)
{
    PyType_Slot slots[] = {{Py_tp_dealloc, dealloc},
                           {Py_tp_methods, (void *)file_methods},
                           {Py_tp_getset, (void *)file_getters},
                           {}};
    PyType_Spec spec = {"classloader._core.DexFile", sizeof(DexObject), 0,
                        SEALED_TYPE_FLAGS | Py_TPFLAGS_BASETYPE, slots};
    bool added =
        (state->dex_type = module_add_type(module, &spec)) &&
        (state->dex_class_type =
             add_view_type(module, "classloader._core.DexClass", "A class of a DexFile.", class_getters)) &&
        (state->dex_field_type =
             add_view_type(module, "classloader._core.DexField", "A field of a DexClass.", field_getters)) &&
        (state->dex_method_type =
             add_view_type(module, "classloader._core.DexMethod", "A method of a DexClass.", method_getters));
    return added ? 0 : -1;
}
