/* `parse`, and the ClassFile that it returns. A ClassFile needs no VM. */
#ifndef PYTHON_CLASSFILE_H
#define PYTHON_CLASSFILE_H

#include "python/module.h"

#include "model/classdef.h"

/* Adds the types and `parse` to the module. -1 with an exception. */
int classfile_add_types(PyObject *module, ModuleState *state);
/* A ClassFile that depends on nothing of `def` or its VM. */
PyObject *classfile_from_def(ModuleState *state, const ClassDef *def);

#endif
