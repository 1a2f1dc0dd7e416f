/* What a ClassFile and its members share: the def and its symbols, and the undecoded view of them that
 * classloader/classfile.py works on. It refers to none of its users, so there are no cycles to collect. */
#ifndef PYTHON_CLASSFILE_CONTENTS_H
#define PYTHON_CLASSFILE_CONTENTS_H

#include "python/module.h"

#include "model/classdef.h"

typedef struct Contents {
    PyObject_HEAD
    ClassDef *def;
    PyObject *source; /* the file's name, or NULL */
    PyObject *pool;   /* a list of Constant or None by index, made on first use */
} Contents;

extern const PyType_Spec contents_spec;

/* Takes over `def` and its symbol table, even when it fails. */
Contents *contents_new(ModuleState *state, ClassDef *def, PyObject *source);
/* A borrowed reference to the pool, or NULL with an exception. */
PyObject *contents_pool(Contents *self);
/* Calls a function of classloader.classfile on the attributes at `offset`. */
PyObject *contents_decode(Contents *self, PackageName decoder, const char *place, uint32_t offset);
/* A method's Code, or None. */
PyObject *contents_code(Contents *self, const MethodDef *method);

#endif
