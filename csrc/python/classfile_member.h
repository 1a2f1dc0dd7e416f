/* FieldInfo and MethodInfo: the members of a ClassFile. */
#ifndef PYTHON_CLASSFILE_MEMBER_H
#define PYTHON_CLASSFILE_MEMBER_H

#include "python/classfile_contents.h"

extern const PyType_Spec field_info_spec, method_info_spec;

/* A tuple of all the methods, or all the fields. */
PyObject *member_infos(Contents *contents, bool methods);

#endif
