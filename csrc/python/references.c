/* Class.references and Class.resolve. */
#include "python/objects.h"

#include "link/link.h"
#include "scan/references.h"

static PyObject *symbol_or_none(const Symbol *symbol, PyObject *(*convert)(Text))
{
    return symbol ? convert(symbol_text(symbol)) : Py_NewRef(Py_None);
}

static PyObject *supertype_reference(ModuleState *state, const char *kind, Class *supertype)
{
    return package_call(state, PACKAGE_REFERENCE, "(sNOOOONO)", kind,
                        py_class_name(symbol_text(supertype->name)), Py_None, Py_None, Py_None, Py_None,
                        class_wrap(supertype), Py_None);
}

static PyObject *target_of(const Reference *reference)
{
    const Target *target = &reference->target;
    return reference->error ? Py_NewRef(Py_None)
           : target->field  ? field_wrap(target->field)
           : target->method ? method_wrap(target->method)
                            : class_wrap(target->cls);
}

PyObject *py_method_label(const MethodDef *def)
{
    return py_format("%s%s", def->name->text, def->descriptor->text);
}

static PyObject *code_reference(VmObject *owner, const Reference *reference)
{
    Use use = reference->use;
    UseNames names = use_names(reference->user->owner->def->pool, use);
    PyObject *error =
        reference->error ? py_exception(owner->state, owner, reference->error) : Py_NewRef(Py_None);
    if (!error)
        return NULL;
    const char *kind = use.kind == USE_CATCH       ? "catch"
                       : use.kind == USE_BOOTSTRAP ? "bootstrap"
                                                   : opcode_info[use.opcode].mnemonic;
    return package_call(owner->state, PACKAGE_REFERENCE, "(sNNNNiNN)", kind,
                        symbol_or_none(names.cls, py_class_name), symbol_or_none(names.name, py_text),
                        symbol_or_none(names.descriptor, py_text), py_method_label(reference->user->def),
                        use.offset, target_of(reference), error);
}

PyObject *class_references(ClassObject *self, void *)
{
    Call call;
    if (!loader_begin(&call, self->loader))
        return NULL;
    Class *cls = self->cls;
    ModuleState *state = call.owner->state;
    References references = {};
    class_list_references(call.thread, cls, &references);
    PyObject *list = call_leave(&call) ? PyList_New(0) : NULL;
    bool ok = list && (!cls->super || py_append(list, supertype_reference(state, "extends", cls->super)));
    for (uint32_t i = 0; ok && i < cls->interface_count; i++)
        ok = py_append(list, supertype_reference(state, "implements", cls->interfaces[i]));
    for (size_t i = 0; ok && i < references.count; i++)
        ok = py_append(list, code_reference(call.owner, &references.items[i]));
    if (!ok)
        Py_CLEAR(list);
    references_free(&references);
    return vm_unpin(call.owner, list);
}

PyObject *class_resolve(ClassObject *self, PyObject *)
{
    Call call;
    if (!loader_begin(&call, self->loader))
        return NULL;
    if (link_class(call.thread, self->cls, NULL))
        class_resolve_all(call.thread, self->cls);
    return call_return_none(&call);
}
