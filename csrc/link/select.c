#include "link/select.h"

#include "link/dispatch.h"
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

Method *select_special(Thread *thread, Class *from, Class *named, Method *resolved)
{
    if (method_is_initializer(resolved))
        return resolved;
    Symbol *name = resolved->def->name, *descriptor = resolved->def->descriptor;
    bool through_super = !class_is_interface(named) && named != from && class_is_subclass(from, named);
    Class *start = through_super ? from->super : named;
    Method *method = through_super ? class_find_method(start, name, descriptor) : resolved;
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
    Buffer message = {0};
    describe_member(&message, thread->vm, named, name, descriptor);
    fail_with(thread, ERROR_ABSTRACT_METHOD, &message);
    error_about(thread->error, (method ? method : resolved)->owner);
    return NULL;
}

Method *select_special_of_handle(Thread *thread, Class *from, Class *named, Method *resolved)
{
    Method *selected = select_special(thread, from, named, resolved);
    if (selected || thread->error->kind != ERROR_INCOMPATIBLE_CLASS_CHANGE)
        return selected;
    error_clear(&thread->error);
    return resolved;
}

static void fail_abstract(Thread *thread, const Class *receiver, const Method *resolved,
                          const Method *selected)
{
    Symbol *name = resolved->def->name, *descriptor = resolved->def->descriptor;
    Buffer message = {0};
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

Method *select_virtual(Thread *thread, Class *receiver, Method *resolved)
{
    Method *selected = select_method(receiver, resolved);
    if (!selected) {
        fail(&thread->error, ERROR_INCOMPATIBLE_CLASS_CHANGE,
             "Class ~%s does not implement the requested interface ~%s", receiver->name->text,
             resolved->owner->name->text);
    } else if (selected->conflict) {
        fail_conflict(thread,
                      class_find_interface_methods(receiver, resolved->def->name, resolved->def->descriptor));
    } else if (class_is_interface(resolved->owner) && !(selected->def->flags & (ACC_PUBLIC | ACC_PRIVATE))) {
        Buffer message = {0};
        describe_member(&message, thread->vm, receiver, resolved->def->name, resolved->def->descriptor);
        fail_with(thread, ERROR_ILLEGAL_ACCESS, &message);
        error_about(thread->error, resolved->owner);
    } else if (selected->def->flags & ACC_ABSTRACT) {
        fail_abstract(thread, receiver, resolved, selected);
    } else {
        return selected;
    }
    return NULL;
}
