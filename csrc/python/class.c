/* The Class type. */
#include "python/counterpart.h"
#include "python/objects.h"

#include "python/classfile.h"
#include "python/running.h"
#include "link/layout.h"
#include "link/link.h"
#include "link/select.h"
#include "source/source.h"

PyObject *class_wrap(Class *cls)
{
    if (!cls || cls->host)
        return Py_NewRef(cls ? cls->host : Py_None);
    LoaderObject *loader = loader_wrap(cls->loader);
    ClassObject *self = loader ? PyObject_GC_New(ClassObject, loader->owner->state->class_type) : NULL;
    if (!self)
        return NULL;
    self->loader = (LoaderObject *)Py_NewRef(loader);
    self->cls = cls;
    self->members[0] = self->members[1] = self->statics = self->constructors = NULL;
    PyObject_GC_Track(self);
    cls->host = self;
    return (PyObject *)self;
}

PyObject *class_list(Class *const *classes, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        if (!py_append(list, class_wrap(classes[i])))
            Py_CLEAR(list);
    return list;
}

Class *class_unwrap(VmObject *owner, PyObject *object, const char *what)
{
    if (is_java_class(owner->state, object))
        return java_class_unwrap(owner, object, what);
    if (!Py_IS_TYPE(object, owner->state->class_type))
        PyErr_Format(PyExc_TypeError, "%s must be a classloader.Class, not %s", what,
                     Py_TYPE(object)->tp_name);
    else if (((ClassObject *)object)->loader->owner != owner)
        PyErr_Format(PyExc_ValueError, "%s is a class of another VM", what);
    else
        return ((ClassObject *)object)->cls;
    return NULL;
}

static int class_traverse(ClassObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->loader);
    Py_VISIT(self->members[0]);
    Py_VISIT(self->members[1]);
    Py_VISIT(self->statics);
    Py_VISIT(self->constructors);
    return 0;
}

void class_drop_caches(ClassObject *self)
{
    Py_CLEAR(self->members[0]);
    Py_CLEAR(self->members[1]);
    Py_CLEAR(self->statics);
    Py_CLEAR(self->constructors);
}

static int class_clear(ClassObject *self)
{
    class_drop_caches(self);
    return 0;
}

static void class_dealloc(ClassObject *self)
{
    PyObject_GC_UnTrack(self);
    if (self->loader->owner->vm)
        self->cls->host = NULL;
    PyObject_ClearWeakRefs((PyObject *)self);
    class_drop_caches(self);
    Py_DECREF(self->loader);
    release_object(self);
}

/* The getter of all data that never changes; `read` is the function below that reads it. */
static PyObject *class_get(ClassObject *self, void *read)
{
    VmObject *owner = self->loader->owner;
    return vm_pin(owner) ? vm_unpin(owner, ((PyObject * (*)(Class *)) read)(self->cls)) : NULL;
}

static PyObject *read_name(Class *cls)
{
    return py_class_name(symbol_text(cls->name));
}

static PyObject *read_loader(Class *cls)
{
    return Py_NewRef(cls->loader->host);
}

static PyObject *read_source(Class *cls)
{
    return py_string(cls->source ? cls->source->name : NULL);
}

static PyObject *read_module(Class *cls)
{
    return py_string(cls->package->module ? cls->package->module->name : NULL);
}

static PyObject *read_package(Class *cls)
{
    return py_class_name(symbol_text(cls->package->name));
}

static PyObject *read_flags(Class *cls)
{
    return PyLong_FromLong(cls->flags);
}

static PyObject *read_is_interface(Class *cls)
{
    return PyBool_FromLong(class_is_interface(cls));
}

static PyObject *read_component_type(Class *cls)
{
    return class_wrap(cls->component);
}

static PyObject *read_superclass(Class *cls)
{
    return class_wrap(class_is_interface(cls) ? NULL : cls->super);
}

static PyObject *read_interfaces(Class *cls)
{
    return class_list(cls->interfaces, cls->interface_count);
}

static PyObject *read_fields(Class *cls)
{
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < cls->def->field_count; i++)
        if (!py_append(list, field_wrap(&cls->fields[i])))
            Py_CLEAR(list);
    return list;
}

static PyObject *read_methods(Class *cls)
{
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < cls->def->method_count; i++)
        if (!py_append(list, method_wrap(&cls->methods[i])))
            Py_CLEAR(list);
    return list;
}

static PyObject *read_classfile(Class *cls)
{
    return cls->def->pool ? classfile_from_def(owner_of(cls->loader->vm)->state, cls->def)
                          : Py_NewRef(Py_None);
}

static PyObject *read_annotations(Class *cls)
{
    PyObject *file = read_classfile(cls);
    PyObject *annotations = !file             ? NULL
                            : file == Py_None ? PyList_New(0)
                                              : PyObject_GetAttrString(file, "annotations");
    Py_XDECREF(file);
    return annotations;
}

static PyObject *class_get_state(ClassObject *self, void *)
{
    static const char *const names[] = {"loaded",       "verified",    "linked",
                                        "initializing", "initialized", "erroneous"};
    VmObject *owner = self->loader->owner;
    Call call;
    if (!call_begin(&call, owner))
        return NULL;
    const char *name = names[self->cls->state];
    return vm_unpin(owner, call_leave(&call) ? package_call(owner->state, PACKAGE_STATE, "(s)", name) : NULL);
}

static PyObject *class_get_instance_size(ClassObject *self, void *)
{
    Call call;
    if (!call_begin(&call, self->loader->owner))
        return NULL;
    prepare_fields(call.thread, self->cls);
    return vm_unpin(call.owner, call_leave(&call) ? PyLong_FromUnsignedLong(self->cls->instance_size) : NULL);
}

static PyObject *class_get_vtable(ClassObject *self, void *)
{
    Call call;
    if (!loader_begin(&call, self->loader))
        return NULL;
    Class *cls = self->cls->kind == CLASS_ARRAY ? self->cls->super : self->cls;
    link_class(call.thread, cls, NULL);
    PyObject *list = call_leave(&call) ? PyList_New(0) : NULL;
    for (uint32_t i = 0; list && i < cls->vtable_length; i++)
        if (!py_append(list, method_wrap(cls->vtable[i])))
            Py_CLEAR(list);
    return vm_unpin(call.owner, list);
}

static PyObject *class_verify(ClassObject *self, PyObject *)
{
    Call call;
    if (!loader_begin(&call, self->loader))
        return NULL;
    link_verify_only(call.thread, self->cls);
    return call_return_none(&call);
}

PyObject *class_link(ClassObject *self, PyObject *)
{
    Call call;
    if (!loader_begin(&call, self->loader))
        return NULL;
    link_class(call.thread, self->cls, NULL);
    return call_return_none(&call);
}

static PyObject *class_select(ClassObject *self, PyObject *given)
{
    Method *resolved = method_unwrap(self->loader->owner, given), *selected = NULL;
    Call call;
    if (!resolved || !loader_begin(&call, self->loader))
        return NULL;
    Class *cls = self->cls->kind == CLASS_ARRAY ? self->cls->super : self->cls;
    if (class_is_interface(cls) ||
        (!class_is_interface(resolved->owner) && !class_is_subclass(cls, resolved->owner)))
        fail(&call.thread->error, ERROR_VALUE, "~%s is not a class that extends ~%s", cls->name->text,
             resolved->owner->name->text);
    else if (link_class(call.thread, cls, NULL))
        selected = select_virtual(call.thread, cls, resolved);
    return vm_unpin(call.owner, call_leave(&call) ? method_wrap(selected) : NULL);
}

static PyObject *class_is_assignable_from(ClassObject *self, PyObject *given)
{
    VmObject *owner = self->loader->owner;
    const Class *other = class_unwrap(owner, given, "the other class");
    return other && vm_pin(owner) ? vm_unpin(owner, PyBool_FromLong(class_is_subtype(other, self->cls)))
                                  : NULL;
}

static PyObject *class_html(ClassObject *self, PyObject *)
{
    return package_call(self->loader->owner->state, PACKAGE_CLASS_HTML, "(O)", self);
}

static PyObject *class_repr(ClassObject *self)
{
    if (self->loader->owner->closed)
        return PyUnicode_FromString("<Class, closed>");
    PyObject *name = class_get(self, (void *)read_name);
    PyObject *text = name ? PyUnicode_FromFormat("<Class %R of loader %R>", name, self->loader->name) : NULL;
    Py_XDECREF(name);
    return text;
}

#define DATA(name, doc) {#name, (getter)class_get, NULL, doc, (void *)read_##name}

static PyGetSetDef class_getset[] = {
    DATA(name, "Its binary name."),
    DATA(loader, "Its defining loader."),
    DATA(source, "The jar, directory or module that it came from; None if that is not known."),
    DATA(module, "The name of its JDK module; None in an unnamed module."),
    DATA(package, "The name of its package."),
    DATA(flags, "Its access flags, as in the class file."),
    DATA(is_interface, "Whether it is an interface."),
    DATA(component_type, "An array's component type; else None."),
    DATA(superclass, "None for Object, an interface or a primitive type."),
    DATA(interfaces, "Its direct superinterfaces."),
    DATA(fields, "The fields that it declares."),
    DATA(methods, "The methods that it declares, initializers included."),
    DATA(classfile, "Its class file, parsed; None for an array or a primitive type."),
    DATA(annotations, "Its annotations."),
    {"static", (getter)class_get_static, NULL, "Its static fields and methods. Using one initializes it.",
     NULL},
    {"mirror", (getter)class_get_mirror, NULL, "Its java.lang.Class.", NULL},
    {"state", (getter)class_get_state, NULL, "How far it has come.", NULL},
    {"instance_size", (getter)class_get_instance_size, NULL, "The bytes that an instance takes.", NULL},
    {"vtable", (getter)class_get_vtable, NULL, "The method in each slot of its vtable. Links the class.",
     NULL},
    {"references", (getter)class_references, NULL,
     "Resolves each symbolic reference in its code, and lists them with their targets or errors.", NULL},
    {},
};

static PyMethodDef class_methods[] = {
    {"verify", AS_METHOD(class_verify), METH_NOARGS,
     "verify($self, /)\n--\n\nVerifies it and its supertypes."},
    {"link", AS_METHOD(class_link), METH_NOARGS,
     "link($self, /)\n--\n\nVerifies and prepares it and its supertypes."},
    {"initialize", AS_METHOD(class_initialize), METH_NOARGS,
     "initialize($self, /)\n--\n\nLinks it, and runs its superclasses' static initializers and its own."},
    {"new", AS_METHOD(class_new), METH_FASTCALL,
     "new($self, /, *args)\n--\n\nMakes an instance, with the constructor that javac would choose. An array "
     "class takes a length."},
    {"is_instance", AS_METHOD(class_is_instance), METH_O,
     "is_instance($self, obj, /)\n--\n\nAs Java's instanceof."},
    {"cast", AS_METHOD(class_cast), METH_O,
     "cast($self, obj, /)\n--\n\nThe object, or a Python value converted to this type; else a "
     "ClassCastException."},
    {"_run_main", AS_METHOD(class_run_main), METH_VARARGS, NULL},
    {"resolve", AS_METHOD(class_resolve), METH_NOARGS,
     "resolve($self, /)\n--\n\nLinks it, resolves every symbolic reference, and raises the first failure."},
    {"field", AS_METHOD(class_field), METH_VARARGS | METH_KEYWORDS,
     "field($self, /, name, descriptor=None)\n--\n\nThe one field of this name that it declares or "
     "inherits."},
    {"method", AS_METHOD(class_method), METH_VARARGS | METH_KEYWORDS,
     "method($self, /, name, descriptor=None)\n--\n\nThe one method of this name that it declares or "
     "inherits."},
    {"select", AS_METHOD(class_select), METH_O,
     "select($self, method, /)\n--\n\nWhat a virtual call of `method` runs on an instance. Links the class."},
    {"is_assignable_from", AS_METHOD(class_is_assignable_from), METH_O,
     "is_assignable_from($self, other, /)\n--\n\nWhether `other` is this class or a subtype of it."},
    {"_repr_html_", AS_METHOD(class_html), METH_NOARGS, NULL},
    {},
};

static PyType_Slot class_slots[] = {
    {Py_tp_doc, "A Java class, as one loader defined it. One class is one Python object."},
    {Py_tp_traverse, (void *)class_traverse},
    {Py_tp_clear, (void *)class_clear},
    {Py_tp_dealloc, (void *)class_dealloc},
    {Py_tp_repr, (void *)class_repr},
    {Py_tp_getset, class_getset},
    {Py_tp_methods, class_methods},
    {},
};

PyType_Spec class_spec = {
    .name = "classloader.Class",
    .basicsize = sizeof(ClassObject),
    .flags = WRAPPER_FLAGS | Py_TPFLAGS_MANAGED_WEAKREF,
    .slots = class_slots,
};
