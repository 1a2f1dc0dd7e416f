#include "link/stub.h"

bool class_has_stub(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    if (!cls->has_defaults || class_declared_method(cls, name, descriptor))
        return false;
    for (Class *ancestor = cls->super; ancestor; ancestor = ancestor->super) {
        const Method *method = class_declared_method(ancestor, name, descriptor);
        if (method && method_is_virtual(method) &&
            (!class_is_interface(cls) || (method->def->flags & ACC_PUBLIC)))
            return false;
    }
    InterfaceMethods found = class_find_interface_methods(cls, name, descriptor);
    return found.any && (!found.first || found.other);
}
