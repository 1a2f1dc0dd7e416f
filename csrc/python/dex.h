/* DexFile objects, and the views of their classes. */
#ifndef PYTHON_DEX_H
#define PYTHON_DEX_H

#include "python/module.h"
#include "dex/file.h"

typedef struct DexObject {
    PyObject_HEAD
    DexFile *file;
} DexObject;

/* The file of a DexFile object, borrowed; NULL with a TypeError for anything else. */
static inline DexFile *py_dex_file(ModuleState *state, PyObject *object)
{
    if (PyObject_TypeCheck(object, state->dex_type))
        return ((DexObject *)object)->file;
    PyErr_Format(PyExc_TypeError, "expected a DexFile, not %s", Py_TYPE(object)->tp_name);
    return NULL;
}

int dex_add_types(PyObject *module, ModuleState *state);

#endif
