/* From Java's own Class and ClassLoader objects back to the Class and the loader that they stand for. */
#ifndef PYTHON_COUNTERPART_H
#define PYTHON_COUNTERPART_H

#include "python/objects.h"

/* Whether `given` is a java.lang.Class, or a java.lang.ClassLoader, of a VM that is open. */
bool is_java_class(const ModuleState *state, PyObject *given);
bool is_java_loader(const ModuleState *state, PyObject *given);

/* A new reference to what one of those stands for, or to `given` itself if it is anything else. */
PyObject *counterpart_of(const ModuleState *state, PyObject *given);
/* The same, as a function of the module. */
PyObject *counterpart(PyObject *module, PyObject *given);

/* As class_unwrap, for an object that is_java_class accepts. */
Class *java_class_unwrap(VmObject *owner, PyObject *given, const char *what);

#endif
