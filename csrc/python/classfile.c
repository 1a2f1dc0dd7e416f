#include "python/classfile.h"

#include "python/classfile_member.h"
#include "base/cursor.h"
#include "classfile/pack.h"
#include "classfile/parser.h"
#include "source/source.h"

typedef struct ClassFileObject {
    PyObject_HEAD
    Contents *contents;
    PyObject *members[2]; /* tuples of the fields and the methods, made on first use */
} ClassFileObject;

/* Takes over `def` and `symbols`. A NULL def stands for the error in `error`. */
static PyObject *classfile_new(ModuleState *state, ClassDef *def, SymbolTable *symbols, PyObject *source,
                               Error **error)
{
    if (!def) {
        symbols_free(symbols);
        return symbols ? py_raise(state, error) : PyErr_NoMemory();
    }
    Contents *contents = contents_new(state, def, source);
    ClassFileObject *self = contents ? PyObject_New(ClassFileObject, state->classfile_type) : NULL;
    if (!self) {
        Py_XDECREF(contents);
        return NULL;
    }
    self->contents = contents;
    self->members[0] = self->members[1] = NULL;
    return (PyObject *)self;
}

PyObject *classfile_from_def(ModuleState *state, const ClassDef *def)
{
    Error *error = NULL;
    SymbolTable *symbols = symbols_new(def->pool->count);
    return classfile_new(state, symbols ? classdef_copy(def, symbols, &error) : NULL, symbols, NULL, &error);
}

static void classfile_dealloc(ClassFileObject *self)
{
    Py_DECREF(self->contents);
    Py_XDECREF(self->members[0]);
    Py_XDECREF(self->members[1]);
    release_object(self);
}

static PyObject *get_name(ClassFileObject *self, void *)
{
    return py_class_name(symbol_text(self->contents->def->name));
}

static PyObject *get_superclass(ClassFileObject *self, void *)
{
    const Symbol *name = self->contents->def->super_name;
    return name ? py_class_name(symbol_text(name)) : Py_NewRef(Py_None);
}

static PyObject *get_interfaces(ClassFileObject *self, void *)
{
    SymbolList interfaces = self->contents->def->interfaces;
    PyObject *names = PyList_New(0);
    for (uint32_t i = 0; names && i < interfaces.count; i++)
        if (!py_append(names, py_class_name(symbol_text(interfaces.items[i]))))
            Py_CLEAR(names);
    return names;
}

static PyObject *get_source_file(ClassFileObject *self, void *)
{
    const Symbol *name = self->contents->def->source_file;
    return name ? py_text(symbol_text(name)) : Py_NewRef(Py_None);
}

static PyObject *get_version(ClassFileObject *self, void *)
{
    return Py_BuildValue("(HH)", self->contents->def->major, self->contents->def->minor);
}

static PyObject *get_major_version(ClassFileObject *self, void *)
{
    return PyLong_FromLong(self->contents->def->major);
}

static PyObject *get_minor_version(ClassFileObject *self, void *)
{
    return PyLong_FromLong(self->contents->def->minor);
}

static PyObject *get_flags(ClassFileObject *self, void *)
{
    return PyLong_FromLong(load_u2(self->contents->def->bytes));
}

static PyObject *members(ClassFileObject *self, bool methods)
{
    if (!self->members[methods])
        Py_XSETREF(self->members[methods], member_infos(self->contents, methods));
    return self->members[methods] ? PySequence_List(self->members[methods]) : NULL;
}

static PyObject *get_fields(ClassFileObject *self, void *)
{
    return members(self, false);
}

static PyObject *get_methods(ClassFileObject *self, void *)
{
    return members(self, true);
}

static PyObject *get_constants(ClassFileObject *self, void *)
{
    PyObject *pool = contents_pool(self->contents);
    PyObject *constants = pool ? PyList_New(0) : NULL;
    for (uint32_t i = 1; constants && i < self->contents->def->pool->count; i++)
        if (pool_tag(self->contents->def->pool, i) != TAG_NONE &&
            !py_append(constants, PySequence_GetItem(pool, i)))
            Py_CLEAR(constants);
    return constants;
}

static PyObject *get_attributes(ClassFileObject *self, void *)
{
    return contents_decode(self->contents, PACKAGE_DECODE_ATTRIBUTES, "class",
                           self->contents->def->attributes);
}

static PyObject *get_annotations(ClassFileObject *self, void *)
{
    return contents_decode(self->contents, PACKAGE_DECODE_ANNOTATIONS, "class",
                           self->contents->def->attributes);
}

static PyObject *classfile_repr(ClassFileObject *self)
{
    const ClassDef *def = self->contents->def;
    PyObject *name = get_name(self, NULL);
    PyObject *repr = name ? PyUnicode_FromFormat("<ClassFile %R version=%u.%u fields=%u methods=%u>", name,
                                                 def->major, def->minor, def->field_count, def->method_count)
                          : NULL;
    Py_XDECREF(name);
    return repr;
}

static const PyGetSetDef classfile_getters[] = {
    {"name", (getter)get_name, NULL, "The class's binary name.", NULL},
    {"version", (getter)get_version, NULL, "The class-file version, as (major, minor).", NULL},
    {"major_version", (getter)get_major_version, NULL, "The major version: 61 for Java 17.", NULL},
    {"minor_version", (getter)get_minor_version, NULL, "The minor version: 65535 with preview features.",
     NULL},
    {"flags", (getter)get_flags, NULL, "Its access flags, as the file has them.", NULL},
    {"superclass", (getter)get_superclass, NULL, "A binary name; None for Object and for a module.", NULL},
    {"interfaces", (getter)get_interfaces, NULL, "The binary names of its direct superinterfaces.", NULL},
    {"source_file", (getter)get_source_file, NULL, "Its SourceFile attribute, or None.", NULL},
    {"constants", (getter)get_constants, NULL, "The entries of the constant pool, each with its index.",
     NULL},
    {"fields", (getter)get_fields, NULL, "The fields that it declares.", NULL},
    {"methods", (getter)get_methods, NULL, "The methods that it declares.", NULL},
    {"attributes", (getter)get_attributes, NULL, "The class's attributes by name: decoded, or else bytes.",
     NULL},
    {"annotations", (getter)get_annotations, NULL, "The class's annotations, visible at run time or not.",
     NULL},
    {},
};

static const PyType_Slot classfile_slots[] = {
    {Py_tp_dealloc, classfile_dealloc},
    {Py_tp_repr, classfile_repr},
    {Py_tp_getset, (void *)classfile_getters},
    {Py_tp_doc, "A parsed class file. `parse` makes one."},
    {},
};

static const PyType_Spec classfile_spec = {"classloader.ClassFile", sizeof(ClassFileObject), 0,
                                           SEALED_TYPE_FLAGS, (PyType_Slot *)classfile_slots};

/* Puts the file's name before the message, and says what a mistaken file seems to be. */
static void locate(Error **error, Text bytes, const char *path)
{
    if (path && (*error)->kind != ERROR_NO_MEMORY) {
        Error *bare = error_take(error);
        fail(error, bare->kind, "%s: %s", path, bare->message);
        for (ErrorDetail detail = 0; detail < DETAIL_COUNT; detail++)
            if (bare->details[detail])
                error_detail(*error, detail, "%s", bare->details[detail]);
        error_detail(*error, DETAIL_SOURCE, "%s", path);
        error_clear(&bare);
    }
    if (text_starts_with(bytes, TEXT("PK\3\4")))
        error_note(*error, "This is a jar or zip archive, not a class file.");
}

/* `source` and `path` are the file's name as str and in the system's encoding, or both NULL. */
static PyObject *parse_buffer(ModuleState *state, PyObject *data, PyObject *source, const char *path)
{
    Py_buffer view;
    if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0)
        return NULL;
    Text bytes = {view.buf, (size_t)view.len};
    size_t pool_count = bytes.length >= 10 ? load_u2((const uint8_t *)bytes.data + 8) : 0;
    ParseOptions options = {.symbols = symbols_new(pool_count)};
    ParseScratch scratch = {};
    Error *error = NULL;
    ClassDef *def = NULL;
    if (bytes.length > SOURCE_MAX_ENTRY_SIZE)
        fail(&error, ERROR_LIMIT, "A class file may have at most %d MiB", SOURCE_MAX_ENTRY_SIZE >> 20);
    else if (options.symbols)
        def = classfile_parse(bytes, &options, &scratch, &error);
    if (error)
        locate(&error, bytes, path);
    parse_scratch_free(&scratch);
    PyBuffer_Release(&view);
    PyObject *classfile = classfile_new(state, def, options.symbols, source, &error);
    error_clear(&error);
    return classfile;
}

static PyObject *parse_file(ModuleState *state, PyObject *file)
{
    PyObject *source = NULL, *path = NULL, *data = NULL, *classfile = NULL;
    if (PyUnicode_FSDecoder(file, &source) && PyUnicode_FSConverter(source, &path))
        data = package_call(state, PACKAGE_READ_FILE, "(Oi)", source, SOURCE_MAX_ENTRY_SIZE + 1);
    if (data)
        classfile = parse_buffer(state, data, source, PyBytes_AS_STRING(path));
    Py_XDECREF(data);
    Py_XDECREF(path);
    Py_XDECREF(source);
    return classfile;
}

static PyObject *parse(PyObject *module, PyObject *arguments, PyObject *keywords)
{
    ModuleState *state = PyModule_GetState(module);
    PyObject *input;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:parse", (char *[]){"data_or_path", NULL},
                                     &input))
        return NULL;
    if (PyObject_CheckBuffer(input))
        return parse_buffer(state, input, NULL, NULL);
    int is_path = PyUnicode_Check(input) ? 1 : PyObject_HasAttrStringWithError(input, "__fspath__");
    if (is_path)
        return is_path > 0 ? parse_file(state, input) : NULL;
    return PyErr_Format(PyExc_TypeError, "parse() takes the bytes of a class file or its path, not %s",
                        Py_TYPE(input)->tp_name);
}

static const PyMethodDef functions[] = {
    {"parse", AS_METHOD(parse), METH_VARARGS | METH_KEYWORDS,
     "parse($module, /, data_or_path)\n--\n\n"
     "Reads a class file from a bytes-like object or a path. It needs no VM or JDK."},
    {},
};

int classfile_add_types(PyObject *module, ModuleState *state)
{
    PyTypeObject **types[] = {&state->contents_type, &state->classfile_type, &state->field_info_type,
                              &state->method_info_type};
    const PyType_Spec *specs[] = {&contents_spec, &classfile_spec, &field_info_spec, &method_info_spec};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        *types[i] = module_add_type(module, (PyType_Spec *)specs[i]);
        if (!*types[i])
            return -1;
    }
    return PyModule_AddFunctions(module, (PyMethodDef *)functions);
}
