#include "python/attributes.h"
#include "python/member.h"

bool class_make_caches(ClassObject *cls)
{
    if (cls->members[0])
        return true;
    PyObject *instance = PyDict_New(), *statics = instance ? PyDict_New() : NULL;
    bool ok = statics && PyList_Append(cls->loader->kept, (PyObject *)cls) == 0;
    if (ok && !cls->members[0]) {
        cls->members[0] = Py_NewRef(instance);
        cls->members[1] = Py_NewRef(statics);
    }
    Py_XDECREF(instance);
    Py_XDECREF(statics);
    return ok;
}

/* NULL when no class has a member of this name, or with an exception. Initializers are no attributes. */
static const Symbol *symbol_of(const ClassObject *cls, PyObject *name)
{
    Buffer text = {};
    const Symbol *symbol = text_from_py(&text, name, "a member's name")
                               ? symbol_find(class_vm(cls)->vm->symbols, buffer_text(&text))
                               : NULL;
    buffer_free(&text);
    return symbol && symbol->text[0] != '<' ? symbol : NULL;
}

static Field *find_field(Class *cls, const Symbol *name, bool only_static)
{
    Class *type;
    for (uint32_t next = 0; name && (type = supertype_at(cls, next)); next++)
        for (uint32_t i = 0; i < type->def->field_count; i++)
            if (type->def->fields[i].name == name &&
                (!only_static || type->def->fields[i].flags & ACC_STATIC))
                return &type->fields[i];
    return NULL;
}

static Callable *gather(ClassObject *cls, const Symbol *name, bool only_static)
{
    Callable *methods = callable_new(cls);
    if (methods && !overloads_gather(methods->overloads, cls->cls, name, only_static))
        Py_SETREF(methods, (Callable *)PyErr_NoMemory());
    return methods;
}

/* Methods hide a field of their name, unless only the field is public. */
static bool methods_come_first(const Overloads *overloads, const Field *field)
{
    for (size_t i = 0; i < overloads->candidates.count; i++)
        if (!field || !(field->def->flags & ACC_PUBLIC) ||
            overloads->candidates.items[i].method->def->flags & ACC_PUBLIC)
            return true;
    return false;
}

/* A JavaMethod or a Field; NULL, perhaps without an exception. */
static PyObject *find_member(ClassObject *cls, PyObject *given, bool only_static)
{
    if (!vm_pin(class_vm(cls)))
        return NULL;
    const Symbol *name = symbol_of(cls, given);
    Field *field = find_field(cls->cls, name, only_static);
    PyObject *member = name ? (PyObject *)gather(cls, name, only_static) : NULL;
    if (member && !methods_come_first(((Callable *)member)->overloads, field))
        Py_SETREF(member, field ? field_wrap(field) : NULL);
    if (member && !(class_make_caches(cls) && PyDict_SetItem(cls->members[only_static], given, member) == 0))
        Py_CLEAR(member);
    return vm_unpin(class_vm(cls), member);
}

static PyObject *raise_no_member(ClassObject *cls, bool only_static, const char *what, PyObject *name)
{
    PyObject *class_name = PyObject_GetAttrString((PyObject *)cls, "name");
    if (class_name)
        PyErr_Format(PyExc_AttributeError, "%U has no %s%s %R", class_name, only_static ? "static " : "",
                     what, name);
    Py_XDECREF(class_name);
    return NULL;
}

static bool is_special(PyObject *name)
{
    return PyUnicode_GET_LENGTH(name) > 4 && PyUnicode_READ_CHAR(name, 0) == '_' &&
           PyUnicode_READ_CHAR(name, 1) == '_' &&
           PyUnicode_READ_CHAR(name, PyUnicode_GET_LENGTH(name) - 1) == '_';
}

PyObject *attribute_get(PyObject *self, ClassObject *cls, JavaObject *receiver, PyObject *name)
{
    PyObject *members = cls->members[!receiver];
    PyObject *member = members ? Py_XNewRef(PyDict_GetItemWithError(members, name)) : NULL;
    if (!member) {
        if (PyErr_Occurred())
            return NULL;
        if (PyUnicode_Check(name) && is_special(name))
            return PyObject_GenericGetAttr(self, name);
        if (!(member = find_member(cls, name, !receiver)) && PyErr_Occurred())
            return NULL;
    }
    if (!member && receiver && receiver->is_array && PyUnicode_CompareWithASCIIString(name, "length") == 0)
        return PyObject_CallMethod(self, "__len__", NULL);
    if (!member)
        return raise_no_member(cls, !receiver, "method or field", name);
    if (!Py_IS_TYPE(member, class_vm(cls)->state->callable_type))
        Py_SETREF(member, field_read(class_vm(cls), ((MemberObject *)member)->field,
                                     receiver ? receiver->object : NULL));
    else if (receiver)
        Py_SETREF(member, callable_bind((Callable *)member, receiver));
    return member;
}

int attribute_set(ClassObject *cls, JavaObject *receiver, PyObject *name, PyObject *value)
{
    if (!value) {
        PyErr_SetString(PyExc_AttributeError, "a Java field cannot be deleted");
        return -1;
    }
    if (!vm_pin(class_vm(cls)))
        return -1;
    Field *field = find_field(cls->cls, symbol_of(cls, name), !receiver);
    if (!field && !PyErr_Occurred())
        raise_no_member(cls, !receiver, "field", name);
    bool ok = field && field_write(class_vm(cls), field, receiver ? receiver->object : NULL, value);
    vm_unpin(class_vm(cls), NULL);
    return ok ? 0 : -1;
}

static bool add_name(PyObject *names, const Class *type, const Symbol *name, unsigned flags, bool only_static)
{
    if (name->text[0] == '<' || flags & ACC_SYNTHETIC || member_is_internal(type, flags) ||
        (only_static && !(flags & ACC_STATIC)))
        return true;
    return py_put(names, py_text(symbol_text(name)), Py_NewRef(Py_None));
}

/* The JDK's internals can be reached, but are not offered. */
PyObject *attribute_names(ClassObject *cls, bool only_static)
{
    if (!vm_pin(class_vm(cls)))
        return NULL;
    PyObject *names = PyDict_New();
    bool ok =
        names && (only_static || !cls->cls->component || PyDict_SetItemString(names, "length", Py_None) == 0);
    const Class *type;
    for (uint32_t next = 0; ok && (type = supertype_at(cls->cls, next)); next++) {
        const ClassDef *def = type->def;
        for (uint32_t i = 0; ok && i < def->field_count; i++)
            ok = add_name(names, type, def->fields[i].name, def->fields[i].flags, only_static);
        for (uint32_t i = 0; ok && i < def->method_count; i++)
            if (!next || !class_is_interface(type) || !(def->methods[i].flags & ACC_STATIC))
                ok = add_name(names, type, def->methods[i].name, def->methods[i].flags, only_static);
    }
    PyObject *list = ok ? PyDict_Keys(names) : NULL;
    Py_XDECREF(names);
    return vm_unpin(class_vm(cls), list);
}

bool check_instantiable(ClassObject *cls)
{
    const Class *type = cls->cls;
    /* Only the VM makes a java.lang.Class. */
    if (!(type->flags & (ACC_ABSTRACT | ACC_INTERFACE)) && type->kind < CLASS_ARRAY &&
        type->name != type->loader->vm->known.class_)
        return true;
    Error *error = NULL;
    fail(&error, ERROR_INSTANTIATION, "~%s", type->name->text);
    return py_raise(class_vm(cls)->state, &error);
}

PyObject *class_constructors(ClassObject *cls)
{
    VmObject *owner = class_vm(cls);
    if (cls->constructors)
        return Py_NewRef(cls->constructors);
    if (!vm_pin(owner))
        return NULL;
    Callable *found =
        check_instantiable(cls) && class_make_caches(cls) ? gather(cls, owner->vm->known.init, false) : NULL;
    if (found && !found->overloads->candidates.count)
        Py_SETREF(found, (Callable *)PyErr_Format(PyExc_TypeError, "%R has no constructor", cls));
    if (found)
        Py_XSETREF(cls->constructors, Py_NewRef(found));
    return vm_unpin(owner, (PyObject *)found);
}
