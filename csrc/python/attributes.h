/* Java's fields and methods as the attributes of an object, or of a class's `static`.
 * Where a function takes a class and a `receiver`, a NULL receiver means the statics. */
#ifndef PYTHON_ATTRIBUTES_H
#define PYTHON_ATTRIBUTES_H

#include "python/overloads.h"

/* `self` is the Python object that was asked, whose own attributes come second. */
PyObject *attribute_get(PyObject *self, ClassObject *cls, JavaObject *receiver, PyObject *name);
int attribute_set(ClassObject *cls, JavaObject *receiver, PyObject *name, PyObject *value);
PyObject *attribute_names(ClassObject *cls, bool only_static);
/* Makes the class's caches, which last as long as its loader. The VM is pinned. */
bool class_make_caches(ClassObject *cls);
/* Its constructors as one callable. A new reference. */
PyObject *class_constructors(ClassObject *cls);
/* False, with an InstantiationError, for an interface, an abstract class, an array or a primitive type. */
bool check_instantiable(ClassObject *cls);

/* Active uses. `object` is an instance of the field's class, and is ignored for a static. */
PyObject *field_read(VmObject *owner, Field *field, const Object *object);
bool field_write(VmObject *owner, Field *field, Object *object, PyObject *given);

#endif
