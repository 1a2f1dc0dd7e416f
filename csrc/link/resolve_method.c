/* Method and interface method resolution (JVMS 5.4.3.3 and 5.4.3.4). */
#include "link/resolve.h"
#include "link/stub.h"
#include "loader/access.h"
#include "loader/constraints.h"
#include "loader/describe.h"
#include "model/descriptor.h"

/* One instruction's use of one reference. */
typedef struct Call {
    Thread *thread;
    Class *from, *named;
    MemberRef ref;
    Opcode opcode;
    bool interface_tag;
} Call;

bool method_is_polymorphic(const VM *vm, const Method *method)
{
    const Symbol *owner = method->owner->name;
    return (owner == vm->known.method_handle || owner == vm->known.var_handle) &&
           (method->def->flags & (ACC_NATIVE | ACC_VARARGS)) == (ACC_NATIVE | ACC_VARARGS) &&
           text_starts_with(symbol_text(method->def->descriptor), TEXT("([Ljava/lang/Object;)"));
}

static Method *find_polymorphic(const VM *vm, Class *cls, const Symbol *name)
{
    if (cls->name != vm->known.method_handle && cls->name != vm->known.var_handle)
        return NULL;
    for (uint32_t i = 0; i < cls->def->method_count; i++)
        if (cls->methods[i].def->name == name && method_is_polymorphic(vm, &cls->methods[i]))
            return &cls->methods[i];
    return NULL;
}

static Method *look_up(const Call *call)
{
    Class *named = call->named;
    const Symbol *name = call->ref.name, *descriptor = call->ref.descriptor;
    Method *method = class_find_method(named, name, descriptor);
    /* Of Object's methods, an interface has only the public instance ones. */
    bool hidden = method && class_is_interface(named) && method->owner != named &&
                  (method->def->flags & (ACC_PUBLIC | ACC_STATIC)) != ACC_PUBLIC;
    if (hidden)
        method = NULL;
    if (!method)
        method = find_polymorphic(call->thread->vm, named, name);
    if (method)
        return method;
    InterfaceMethods found = class_find_interface_methods(named, name, descriptor);
    /* On JDK 8, such a method of Object still keeps the interface from inheriting a default. */
    if (hidden && call->thread->vm->feature <= 8 && found.any && !(found.any->def->flags & ACC_ABSTRACT))
        return NULL;
    return found.first ? found.first : found.any;
}

/* The class that HotSpot takes for the method's own. */
static Class *declarer(const Call *call, const Method *method)
{
    bool stub = class_is_interface(method->owner) &&
                class_has_stub(call->named, call->ref.name, call->ref.descriptor);
    return stub ? call->named : method->owner;
}

/* Fails with `before`, the method as the reference names it, and `after`. */
static bool refuse(const Call *call, ErrorKind kind, const char *before, const char *after)
{
    Buffer message = {};
    buffer_append(&message, text_of(before));
    describe_member(&message, call->thread->vm, call->named, call->ref.name, call->ref.descriptor);
    buffer_append(&message, text_of(after));
    fail_with(call->thread, kind, &message);
    error_about(call->thread->error, call->named);
    return false;
}

static bool refuse_missing(const Call *call)
{
    if (!class_is_dex(call->from))
        return refuse(call, ERROR_NO_SUCH_METHOD, "", "");
    bool direct = call->named == call->from || call->ref.name == call->thread->vm->known.init;
    const char *kind = call->opcode == OP_INVOKESTATIC      ? "static"
                       : call->opcode == OP_INVOKEINTERFACE ? "interface"
                       : call->opcode == OP_INVOKEVIRTUAL   ? "virtual"
                       : direct                             ? "direct"
                                                            : "super";
    Buffer message = {};
    buffer_format(&message, "No %s method %s%s ", kind, call->ref.name->text, call->ref.descriptor->text);
    describe_dex_search(&message, call->named, "super classes");
    fail_with(call->thread, ERROR_NO_SUCH_METHOD, &message);
    error_about(call->thread->error, call->named);
    return false;
}

static bool check_kind_of_class(const Call *call)
{
    bool interface = class_is_interface(call->named);
    if (call->opcode == (interface ? OP_INVOKEVIRTUAL : OP_INVOKEINTERFACE)) {
        fail(&call->thread->error, ERROR_INCOMPATIBLE_CLASS_CHANGE, "Found %s ~%s, but %s was expected",
             interface ? "interface" : "class", call->named->name->text, interface ? "class" : "interface");
        error_about(call->thread->error, call->named);
        return false;
    }
    return interface == call->interface_tag || class_is_dex(call->from) || call->thread->vm->feature <= 8 ||
           refuse(call, ERROR_INCOMPATIBLE_CLASS_CHANGE, "Method ",
                  interface ? " must be InterfaceMethodref constant" : " must be Methodref constant");
}

static bool check_method_access(const Call *call, const Method *method)
{
    Thread *thread = call->thread;
    unsigned flags = method->def->flags;
    bool allowed = call->named->kind == CLASS_ARRAY && method->def->name == thread->vm->known.clone;
    if (!allowed && !member_access(thread, call->from, call->named, method->owner, flags, &allowed))
        return false;
    if (allowed)
        return true;
    Buffer message = {};
    if (thread->vm->feature <= 8)
        buffer_append(&message, TEXT("tried to access method "));
    else
        buffer_format(&message, "class ~%s tried to access %s%smethod ", call->from->name->text,
                      flags & ACC_ABSTRACT ? "abstract " : "", access_word(flags));
    describe_member(&message, thread->vm, method->owner, method->def->name, method->def->descriptor);
    buffer_append(&message, TEXT(" "));
    if (thread->vm->feature <= 8)
        buffer_format(&message, "from class ~%s", call->from->name->text);
    else
        describe_places(&message, call->from, method->owner);
    describe_nest_errors(&message, call->from, method->owner, flags);
    fail_with(thread, ERROR_ILLEGAL_ACCESS, &message);
    error_about(thread->error, method->owner);
    return false;
}

static bool constrain_method(const Call *call, const Method *method)
{
    const Class *from = call->from, *owner = declarer(call, method);
    const Symbol *type;
    if (!constrain_descriptor(call->thread, method->def->descriptor, from->loader, owner->loader, &type))
        return false;
    if (!type)
        return true;
    Buffer message = {};
    buffer_format(&message, "loader constraint violation: when resolving %smethod ",
                  class_is_interface(call->named) ? "interface " : "");
    describe_member(&message, call->thread->vm, call->named, call->ref.name, call->ref.descriptor);
    buffer_format(&message,
                  " the class loader %s of the current class, %s, and the class loader %s for the method's "
                  "defining class, %s, have different Class objects for the type %s used in the signature (",
                  from->loader->label, from->name->text, owner->loader->label, owner->name->text, type->text);
    return fail_constraint(call->thread, &message, from, owner, type);
}

/* ART takes an indirect superinterface too. */
static bool may_call_super(const Class *from, const Class *interface)
{
    if (class_is_dex(from) && class_implements(from, interface))
        return true;
    for (uint32_t i = 0; i < from->interface_count; i++)
        if (from->interfaces[i] == interface)
            return true;
    return from == interface;
}

static bool check_special(const Call *call, const Method *method)
{
    Thread *thread = call->thread;
    Buffer message = {};
    ErrorKind kind = ERROR_NO_SUCH_METHOD;
    if (method_is_initializer(method) && method->owner != call->named) {
        if (class_is_dex(call->from))
            return refuse_missing(call);
        buffer_format(&message, "~%s: method ", call->named->name->text);
        describe_member(&message, thread->vm, NULL, call->ref.name, call->ref.descriptor);
        buffer_append(&message, TEXT(" not found"));
    } else if (class_is_interface(call->named) && !may_call_super(call->from, call->named)) {
        kind = ERROR_INCOMPATIBLE_CLASS_CHANGE;
        buffer_append(&message, TEXT("Interface method reference: "));
        describe_member(&message, thread->vm, call->named, call->ref.name, call->ref.descriptor);
        buffer_format(&message, ", is %s superinterface of ~%s",
                      thread->vm->feature >= 25 ? "not in a direct" : "in an indirect",
                      call->from->name->text);
    } else {
        return true;
    }
    fail_with(thread, kind, &message);
    error_about(thread->error, call->named);
    return false;
}

static bool refuse_staticness(const Call *call, const Method *method)
{
    Call declared = *call;
    bool modern = call->thread->vm->feature > 8;
    bool interface = class_is_interface(call->named) && call->opcode != OP_INVOKESTATIC;
    if (modern && !interface)
        declared.named = declarer(call, method);
    return refuse(&declared, ERROR_INCOMPATIBLE_CLASS_CHANGE,
                  call->opcode == OP_INVOKESTATIC ? "Expected static method "
                  : interface                     ? "Expected instance not static method "
                                                  : "Expecting non-static method ",
                  "");
}

static bool check_method_use(const Call *call, const Method *method)
{
    if (call->opcode == OP_INVOKESPECIAL && !check_special(call, method))
        return false;
    if ((call->opcode == OP_INVOKESTATIC) != !!(method->def->flags & ACC_STATIC))
        return refuse_staticness(call, method);
    return call->opcode != OP_INVOKEINTERFACE || !(method->def->flags & ACC_PRIVATE) ||
           call->thread->vm->feature > 8 ||
           refuse(call, ERROR_INCOMPATIBLE_CLASS_CHANGE,
                  "private interface method requires invokespecial, not invokeinterface: method ", "");
}

static Method *resolve_afresh(const Call *call, uint32_t index)
{
    Method *method = look_up(call);
    if (!method) {
        refuse_missing(call);
        return NULL;
    }
    bool ok = check_method_access(call, method) && constrain_method(call, method) &&
              (!method_is_polymorphic(call->thread->vm, method) ||
               resolve_descriptor(call->thread, call->from, call->ref.descriptor));
    return ok ? resolution_settle(call->thread, call->from, index, method) : NULL;
}

Method *resolve_method(Thread *thread, Class *from, uint32_t index, Opcode opcode)
{
    const Pool *pool = from->def->pool;
    MemberRef ref = pool_member(pool, index);
    Call call = {thread, from,   resolve_class(thread, from, ref.owner),
                 ref,    opcode, pool_tag(pool, index) == TAG_INTERFACE_METHOD};
    if (!call.named || !check_kind_of_class(&call))
        return NULL;
    uintptr_t known = resolution_of(from, index);
    Method *method = known ? resolution_recall(thread, known) : resolve_afresh(&call, index);
    return method && check_method_use(&call, method) ? method : NULL;
}
