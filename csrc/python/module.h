/* The extension module's state, and the conversions that all its types share. */
#ifndef PYTHON_MODULE_H
#define PYTHON_MODULE_H

#include <Python.h>

#include "base/error.h"

/* The heap types, each made by the file of its name. */
#define MODULE_TYPES(X) \
    X(contents_type)    \
    X(classfile_type)   \
    X(dex_type)         \
    X(dex_class_type)   \
    X(dex_field_type)   \
    X(dex_method_type)  \
    X(field_info_type)  \
    X(method_info_type) \
    X(vm_type)          \
    X(loader_type)      \
    X(lock_type)        \
    X(class_type)       \
    X(field_type)       \
    X(method_type)      \
    X(object_type)      \
    X(callable_type)    \
    X(statics_type)

/* What C needs from the Python package, imported on first use: id, module, attribute. */
#define PACKAGE_NAMES(X)                                       \
    X(READ_FILE, "_attributes", "read_file")                   \
    X(DECODE_POOL, "_attributes", "decode_pool")               \
    X(DECODE_ATTRIBUTES, "_attributes", "decode_attributes")   \
    X(DECODE_ANNOTATIONS, "_attributes", "decode_annotations") \
    X(DECODE_CODE, "_attributes", "decode_code")               \
    X(INSTRUCTION, "classfile", "Instruction")                 \
    X(ANNOTATION, "classfile", "Annotation")                   \
    X(CLASS_VALUE, "classfile", "ClassValue")                  \
    X(CONSTANT, "classfile", "Constant")                       \
    X(ENUM_VALUE, "classfile", "EnumValue")                    \
    X(HANDLER, "classfile", "Handler")                         \
    X(LINE, "classfile", "Line")                               \
    X(MEMBER_REF, "classfile", "MemberRef")                    \
    X(METHOD_HANDLE, "classfile", "MethodHandle")              \
    X(CURRENT_VM, "_vm", "current_vm")                         \
    X(ENTERED_VM, "_vm", "entered_vm")                         \
    X(JAVA_EXCEPTION, "_errors", "JavaException")              \
    X(WARN, "_classpath", "warn")                              \
    X(RESOURCE, "_records", "Resource")                        \
    X(LOAD_RESULT, "_records", "LoadResult")                   \
    X(REFERENCE, "_records", "Reference")                      \
    X(FAULT, "checking.faults", "Fault")                       \
    X(COPY, "checking.faults", "Copy")                         \
    X(EXPLAIN_ALIVE, "_alive", "explain_alive")                \
    X(STATE, "_state", "State")                                \
    X(EXPLAIN, "_explain", "explain")                          \
    X(LENGTH, "_objects", "length")                            \
    X(TRUTH, "_objects", "truth")                              \
    X(ITERATE, "_objects", "iterate")                          \
    X(REVERSE, "_objects", "reverse")                          \
    X(NEW_ARRAY, "_objects", "new_array")                      \
    X(CONTAINS, "_objects", "contains")                        \
    X(GET_ITEM, "_objects", "get_item")                        \
    X(SET_ITEM, "_objects", "set_item")                        \
    X(DELETE_ITEM, "_objects", "delete_item")                  \
    X(COMPARE, "_objects", "compare")                          \
    X(DESCRIBE, "_objects", "describe")                        \
    X(JAVA_CLASSPATH, "_java_loaders", "classpath")            \
    X(JAVA_FIND_CLASS, "_java_loaders", "find_class")          \
    X(JAVA_LOAD_ALL, "_java_loaders", "load_all")              \
    X(JAVA_RESOURCES, "_java_loaders", "resources")            \
    X(AS_CONTEXT, "_running", "AsContext")                     \
    X(LOADER_HTML, "display", "loader_html")                   \
    X(CLASS_HTML, "display", "class_html")

typedef enum PackageName {
#define X(id, module, attribute) PACKAGE_##id,
    PACKAGE_NAMES(X)
#undef X
        PACKAGE_NAME_COUNT
} PackageName;

/* Strings that are used often enough to keep. */
#define KEPT_STRINGS(X) X(loadClass) X(findClass) X(getResource) X(findResource) X(target) X(_missed_in)

typedef struct ModuleState {
#define X(name) PyTypeObject *name;
    MODULE_TYPES(X)
#undef X
    struct {
#define X(name) PyObject *name;
        KEPT_STRINGS(X)
#undef X
    } strings;
    PyObject *package_names[PACKAGE_NAME_COUNT];
    PyObject *exceptions[ERROR_KIND_COUNT];
    struct VmObject *vms; /* every live one, for the moment after a fork */
} ModuleState;

/* The state of the module that made `type` or one of its bases. */
ModuleState *module_state_of(PyTypeObject *type);
/* Makes a heap type and adds it to the module. A new reference, for the state to keep. */
PyTypeObject *module_add_type(PyObject *module, PyType_Spec *spec);
/* A borrowed reference, or NULL with an exception. */
PyObject *package_name(ModuleState *state, PackageName name);
/* Calls it with arguments given as for Py_BuildValue, in parentheses. */
PyObject *package_call(ModuleState *state, PackageName name, const char *format, ...);

/* For a type whose objects only C makes. */
#define SEALED_TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* The last steps of a heap type's tp_dealloc. */
static inline void release_object(void *self)
{
    PyTypeObject *type = Py_TYPE(self);
    type->tp_free(self);
    Py_DECREF(type);
}

/* Casts a function of any calling convention for a PyMethodDef. */
#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Modified or standard UTF-8, or a file name, as a str. Lone surrogates survive. */
PyObject *py_text(Text text);
/* The same for what a buffer holds. Frees the buffer. */
PyObject *py_take_text(Buffer *buffer);
/* The same for what buffer_format makes. */
PyObject *py_format(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same for a C string; None for NULL. */
PyObject *py_string(const char *string);
/* An internal name as a binary name: dots and slashes are exchanged. */
PyObject *py_class_name(Text name);
PyObject *py_float_of_bits(uint32_t bits);
PyObject *py_double_of_bits(uint64_t bits);
/* Appends a str as modified UTF-8. False with an exception; `what` names the argument in a TypeError. */
bool text_from_py(Buffer *out, PyObject *string, const char *what);
/* The same, with dots and slashes exchanged. */
bool class_name_from_py(Buffer *out, PyObject *string);
/* Appends `item`, which is a new reference or NULL, to a list and drops the reference. */
bool py_append(PyObject *list, PyObject *item);

/* The same for a key and a value, into a dict. */
bool py_put(PyObject *dict, PyObject *key, PyObject *value);

/* A borrowed reference, or NULL with an exception. */
PyObject *exception_type(ModuleState *state, ErrorKind kind);
/* The exception that `error` stands for, or NULL with another one set. `owner` may be NULL. */
PyObject *py_exception(ModuleState *state, struct VmObject *owner, const Error *error);
/* Raises the error in `slot` and clears it. Always NULL. The second is for an error of no VM. */
PyObject *py_raise_in(ModuleState *state, struct VmObject *owner, Error **slot);
PyObject *py_raise(ModuleState *state, Error **slot);

#endif
