#include "link/stub.h"

#include "model/loader.h"

static bool lacks_single_default(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    InterfaceMethods found = class_find_interface_methods(cls, name, descriptor);
    return found.any && (!found.first || found.other);
}

bool jdk8_considers_stub(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    const Method *nearest = class_find_method(cls, name, descriptor);
    bool hidden = nearest && (nearest->def->flags & (ACC_PRIVATE | ACC_STATIC)) == ACC_PRIVATE;
    for (Class *super = cls->super; super && super->has_defaults; super = super->super) {
        if (!class_interfaces_bring(super, name, descriptor))
            continue;
        if (!hidden)
            return true;
        if (lacks_single_default(super, name, descriptor))
            return false;
    }
    return (nearest && !hidden && nearest->owner != cls) || class_interfaces_bring(cls, name, descriptor);
}

bool class_has_stub(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    if (!cls->has_defaults || class_declared_method(cls, name, descriptor))
        return false;
    cls->loader->vm->steps += cls->depth;
    for (Class *ancestor = cls->super; ancestor; ancestor = ancestor->super) {
        const Method *method = class_declared_method(ancestor, name, descriptor);
        if (method && method_is_virtual(method) &&
            (!class_is_interface(cls) || (method->def->flags & ACC_PUBLIC)))
            return false;
    }
    return lacks_single_default(cls, name, descriptor) &&
           (cls->loader->vm->feature > 8 || jdk8_considers_stub(cls, name, descriptor));
}

Method *first_instance_method(Class *cls, const MethodDef *def)
{
    Method *method = class_has_stub(cls, def->name, def->descriptor)
                         ? NULL
                         : class_find_method(cls, def->name, def->descriptor);
    while (method && (method->def->flags & ACC_STATIC))
        method = class_find_method(method->owner->super, def->name, def->descriptor);
    return method;
}
