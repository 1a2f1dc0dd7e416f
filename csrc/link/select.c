#include "link/select.h"

#include "link/dispatch.h"
#include "link/stub.h"
#include "loader/describe.h"
#include "model/descriptor.h"

static void fail_conflict(Thread *thread, InterfaceMethods found)
{
    fail(&thread->error, ERROR_INCOMPATIBLE_CLASS_CHANGE, "Conflicting default methods: %s.%s %s.%s",
         found.first->owner->name->text, found.first->def->name->text, found.other->owner->name->text,
         found.other->def->name->text);
    error_about(thread->error, found.first->owner);
    error_about(thread->error, found.other->owner);
}

static Class *special_start(const Class *from, Class *named)
{
    return !class_is_interface(named) && named != from && class_is_subclass(from, named) ? from->super
                                                                                         : named;
}

Method *select_special(Thread *thread, Class *from, Class *named, Method *resolved)
{
    if (method_is_initializer(resolved))
        return resolved;
    Symbol *name = resolved->def->name, *descriptor = resolved->def->descriptor;
    Class *start = special_start(from, named);
    Method *method = start != named ? class_find_method(start, name, descriptor) : resolved;
    while (method && (method->def->flags & ACC_STATIC))
        method = class_find_method(method->owner->super, name, descriptor);
    if (!method || (class_is_interface(method->owner) && method->owner != start)) {
        InterfaceMethods found = class_find_interface_methods(start, name, descriptor);
        if (found.other) {
            fail_conflict(thread, found);
            return NULL;
        }
        method = found.first;
    }
    if (method && !(method->def->flags & ACC_ABSTRACT))
        return method;
    /* HotSpot names the resolved method when its search of the superclasses finds none at all. */
    bool missing = !method && named != from && !class_is_interface(named) && thread->vm->feature > 8;
    Buffer message = {};
    describe_member(&message, thread->vm, missing ? resolved->owner : named, name, descriptor);
    fail_with(thread, ERROR_ABSTRACT_METHOD, &message);
    error_about(thread->error, (method ? method : resolved)->owner);
    return NULL;
}

Method *link_special(Thread *thread, Class *from, Class *named, Method *resolved)
{
    bool stub = class_has_stub(special_start(from, named), resolved->def->name, resolved->def->descriptor);
    return stub ? resolved : select_special(thread, from, named, resolved);
}

static void fail_abstract(Thread *thread, const Class *receiver, const Method *resolved,
                          const Method *selected)
{
    Symbol *name = resolved->def->name, *descriptor = resolved->def->descriptor;
    Buffer message = {};
    if (thread->vm->feature <= 8) {
        describe_member(&message, thread->vm, receiver, name, descriptor);
    } else {
        buffer_format(
            &message,
            "Receiver class ~%s does not define or inherit an implementation of the resolved method '%s",
            receiver->name->text, resolved->def->flags & ACC_ABSTRACT ? "abstract " : "");
        describe_method(&message, NULL, name, descriptor);
        buffer_format(&message, "' of %s ~%s.", class_kind_word(resolved->owner),
                      resolved->owner->name->text);
        if (selected != resolved && !class_is_interface(resolved->owner)) {
            buffer_append(&message, TEXT(" Selected method is 'abstract "));
            describe_method(&message, selected->owner->name, name, descriptor);
            buffer_append(&message, TEXT("'."));
        }
    }
    fail_with(thread, ERROR_ABSTRACT_METHOD, &message);
    error_about(thread->error, resolved->owner);
}

/* After JDK 8, HotSpot leaves two kinds of itable entry empty: a conflict (until JDK 25), and a default
 * that a private method hides from a class whose own interfaces do not bring it again. */
static bool misses_itable(const VM *vm, Class *receiver, const Method *selected)
{
    if (vm->feature <= 8 || !class_is_interface(selected->owner) || !method_is_virtual(selected))
        return false;
    if (selected->conflict && vm->feature < 25)
        return true;
    const Symbol *name = selected->def->name, *descriptor = selected->def->descriptor;
    const Method *nearest = class_find_method(receiver, name, descriptor);
    if (!nearest || (nearest->def->flags & ACC_STATIC))
        return false;
    for (Class *super = receiver->super; super; super = super->super)
        if (class_has_stub(super, name, descriptor))
            return true;
    return !class_interfaces_bring(receiver, name, descriptor);
}

/* HotSpot's search for an interface's method starts afresh above each static one, and so meets a stub there
 * that it would otherwise pass over. Returns the class with that stub, or NULL. */
static Class *stub_above_static(Class *cls, const MethodDef *def)
{
    if (class_has_stub(cls, def->name, def->descriptor))
        return NULL;
    for (; cls->super; cls = cls->super) {
        const Method *method = class_declared_method(cls, def->name, def->descriptor);
        if (method && method_is_virtual(method))
            return NULL;
        if (method && (method->def->flags & (ACC_STATIC | ACC_PRIVATE)) == ACC_STATIC &&
            class_has_stub(cls->super, def->name, def->descriptor))
            return cls->super;
    }
    return NULL;
}

Method *select_virtual(Thread *thread, Class *receiver, Method *resolved)
{
    Method *selected = select_method(receiver, resolved);
    bool through_itable = selected && class_is_interface(resolved->owner);
    /* On JDK 8, a private method of a class gets in the way of an interface's. */
    Method *nearest =
        through_itable && thread->vm->feature <= 8 ? first_instance_method(receiver, resolved->def) : NULL;
    if (nearest)
        selected = nearest;
    Class *stubbed = through_itable ? stub_above_static(receiver, resolved->def) : NULL;
    bool empty_entry = through_itable && misses_itable(thread->vm, receiver, selected);
    if (stubbed) {
        InterfaceMethods found =
            class_find_interface_methods(stubbed, resolved->def->name, resolved->def->descriptor);
        if (found.other && (thread->vm->feature <= 8 || thread->vm->feature >= 25))
            fail_conflict(thread, found);
        else
            fail_abstract(thread, receiver, resolved, resolved);
    } else if (!selected) {
        fail(&thread->error, ERROR_INCOMPATIBLE_CLASS_CHANGE,
             "Class ~%s does not implement the requested interface ~%s", receiver->name->text,
             resolved->owner->name->text);
    } else if (!empty_entry && selected->conflict) {
        fail_conflict(thread,
                      class_find_interface_methods(receiver, resolved->def->name, resolved->def->descriptor));
    } else if (!empty_entry && through_itable && selected != resolved &&
               !(selected->def->flags & ACC_PUBLIC)) {
        Buffer message = {};
        describe_member(&message, thread->vm, receiver, resolved->def->name, resolved->def->descriptor);
        fail_with(thread, ERROR_ILLEGAL_ACCESS, &message);
        error_about(thread->error, resolved->owner);
    } else if (empty_entry || (selected->def->flags & ACC_ABSTRACT)) {
        fail_abstract(thread, receiver, resolved, selected);
    } else {
        return selected;
    }
    return NULL;
}
