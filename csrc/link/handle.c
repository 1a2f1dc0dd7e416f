#include "link/handle.h"

#include "link/link.h"
#include "link/resolve.h"
#include "link/select.h"
#include "loader/access.h"
#include "loader/describe.h"
#include "loader/loader.h"
#include "model/descriptor.h"

typedef struct Handle {
    Thread *thread;
    Class *from, *named;
    MemberRef ref;
    HandleKind kind;
    Class *owner; /* of the member; `named` until that is found */
    unsigned flags;
} Handle;

static bool is_field(const Handle *handle)
{
    return handle->kind <= HANDLE_PUT_STATIC;
}

static bool is_setter(const Handle *handle)
{
    return handle->kind == HANDLE_PUT_FIELD || handle->kind == HANDLE_PUT_STATIC;
}

static void describe_simple_type(Buffer *out, Text descriptor)
{
    Buffer full = {};
    describe_type(&full, descriptor);
    const char *name = buffer_string(&full), *dot = strrchr(name, '.');
    buffer_append(out, text_of(dot ? dot + 1 : name));
    buffer_free(&full);
}

/* As Class.getName or MethodType.toString spells the member's type. */
static void describe_member_type(Buffer *out, const Handle *handle)
{
    Text rest = symbol_text(handle->ref.descriptor);
    if (rest.data[0] == '[') {
        buffer_format(out, "~%s", handle->ref.descriptor->text);
    } else if (is_field(handle)) {
        describe_type(out, rest);
    } else {
        buffer_append(out, TEXT("("));
        rest = (Text){rest.data + 1, rest.length - 1};
        while (rest.data[0] != ')') {
            describe_simple_type(out, descriptor_next(&rest));
            buffer_append(out, rest.data[0] == ')' ? TEXT("") : TEXT(","));
        }
        buffer_append(out, TEXT(")"));
        describe_simple_type(out, (Text){rest.data + 1, rest.length - 1});
    }
}

/* How the member would be reached, which need not be how the handle asks for it. */
static const char *actual_kind(const Handle *handle)
{
    bool is_static = handle->flags & ACC_STATIC;
    if (is_setter(handle))
        return is_static ? "putStatic" : "putField";
    if (is_field(handle))
        return is_static ? "getStatic" : "getField";
    if (is_static)
        return "invokeStatic";
    if (handle_opcode(handle->kind) == OP_INVOKESPECIAL || (handle->flags & ACC_PRIVATE) ||
        ((handle->flags | handle->owner->flags) & ACC_FINAL))
        return "invokeSpecial";
    return handle->kind == HANDLE_INVOKE_INTERFACE ? "invokeInterface" : "invokeVirtual";
}

static void describe_handle(Buffer *out, const char *problem, const Handle *handle)
{
    buffer_format(out, "%s: ~%s.%s%s", problem, handle->owner->name->text, handle->ref.name->text,
                  is_field(handle) ? "/" : "");
    describe_member_type(out, handle);
    buffer_format(out, "/%s", actual_kind(handle));
}

static bool refuse(const Handle *handle, const char *problem)
{
    Buffer message = {};
    describe_handle(&message, problem, handle);
    if (handle->thread->vm->feature <= 8) {
        buffer_format(&message, ", from ~%s", handle->from->name->text);
    } else {
        buffer_format(&message, ", from %s ~%s (", class_is_interface(handle->from) ? "interface" : "class",
                      handle->from->name->text);
        describe_module(&message, handle->from);
        buffer_append(&message, TEXT(")"));
    }
    fail_with(handle->thread, ERROR_ILLEGAL_ACCESS, &message);
    error_about(handle->thread->error, handle->owner);
    return false;
}

/* Lookup lets four kinds of LinkageError through, and makes any other the cause of an IllegalAccessError. */
static bool fail_lookup(const Handle *handle)
{
    Error **slot = &handle->thread->error;
    ErrorKind kind = (*slot)->kind;
    if (!error_is_linkage(*slot) || kind == ERROR_ILLEGAL_ACCESS || kind == ERROR_ABSTRACT_METHOD ||
        kind == ERROR_NO_SUCH_FIELD || kind == ERROR_NO_SUCH_METHOD)
        return false;
    Buffer message = {};
    describe_handle(&message,
                    is_field(handle)                            ? "no such field"
                    : handle->kind == HANDLE_NEW_INVOKE_SPECIAL ? "no such constructor"
                                                                : "no such method",
                    handle);
    fail_because(slot, ERROR_ILLEGAL_ACCESS, "%s", buffer_string(&message));
    buffer_free(&message);
    error_about(*slot, handle->owner);
    return false;
}

static bool check_tag(const Handle *handle, uint32_t index, Tag tag)
{
    bool interface = class_is_interface(handle->named);
    if (tag == TAG_FIELD || interface == (tag == TAG_INTERFACE_METHOD) || class_is_dex(handle->from) ||
        handle->thread->vm->feature <= 8)
        return true;
    static const char *const tags[] = {"CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"};
    Buffer message = {};
    buffer_format(&message, "Inconsistent constant pool data in classfile for class %s. Method ",
                  handle->named->name->text);
    describe_member(&message, handle->thread->vm, NULL, handle->ref.name, handle->ref.descriptor);
    buffer_format(&message, " at index %u is %s and should be %s", index, tags[!interface], tags[interface]);
    fail_with(handle->thread, ERROR_INCOMPATIBLE_CLASS_CHANGE, &message);
    error_about(handle->thread->error, handle->named);
    return false;
}

static bool find_member(Handle *handle, uint32_t member, Target *target)
{
    Thread *thread = handle->thread;
    if (!link_class(thread, handle->named, NULL))
        return false;
    if (is_field(handle)) {
        target->field = resolve_field_of_handle(thread, handle->from, handle->named, handle->ref);
        if (!target->field)
            return false;
        handle->owner = target->field->owner;
        handle->flags = target->field->def->flags;
        return true;
    }
    Opcode opcode = handle_opcode(handle->kind);
    Method *method = resolve_method(thread, handle->from, member, opcode);
    if (method && opcode == OP_INVOKESPECIAL)
        method = link_special(thread, handle->from, handle->named, method);
    if (!method)
        return false;
    target->method = method;
    /* A virtual call reaches an interface's method through the named class's vtable, as that class's own. */
    bool adopted = opcode == OP_INVOKEVIRTUAL && class_is_interface(method->owner);
    handle->owner = adopted ? handle->named : method->owner;
    handle->flags = method->def->flags;
    return true;
}

/* Unlike the classes of a method's type, that of a field need not be accessible. */
static bool resolve_type(const Handle *handle)
{
    Thread *thread = handle->thread;
    if (!is_field(handle))
        return resolve_descriptor(thread, handle->from, handle->ref.descriptor);
    const Signature *signature = signature_of(thread->vm->symbols, handle->ref.descriptor);
    if (!signature)
        return fail_no_memory(&thread->error);
    return !signature->result.name ||
           loader_load_class(thread, handle->from->loader,
                             symbol_at(thread->vm->symbols, signature->result.name));
}

static bool fail_alias(const Handle *handle)
{
    const char *descriptor = handle->ref.descriptor->text;
    Buffer message = {};
    buffer_format(&message, "bad %s type alias: ", is_field(handle) ? "field" : "method");
    if (is_field(handle)) {
        const Signature *signature = signature_of(handle->thread->vm->symbols, handle->ref.descriptor);
        const Class *type = loader_recorded(handle->from->loader,
                                            symbol_at(handle->thread->vm->symbols, signature->result.name));
        buffer_append(&message, descriptor[0] == 'L' && type && class_is_interface(type) ? TEXT("interface ")
                                                                                         : TEXT("class "));
    }
    describe_member_type(&message, handle);
    buffer_format(&message, " not visible from %s ~%s",
                  class_is_interface(handle->owner) ? "interface" : "class", handle->owner->name->text);
    return fail_with(handle->thread, ERROR_LINKAGE, &message);
}

/* Each class in the descriptor must be the one that the member's loader gives when asked for it now. */
static bool check_types_visible(const Handle *handle, const Signature *signature)
{
    Thread *thread = handle->thread;
    Loader *loader = handle->owner->loader;
    for (unsigned i = 0; !signature->only_java && i <= signature->count; i++) {
        Type type = i ? signature->parameters[i - 1] : signature->result;
        if (!type.name)
            continue;
        Class *meant =
            loader_load_class(thread, handle->from->loader, symbol_at(thread->vm->symbols, type.name));
        if (!meant)
            return false;
        meant = class_element(meant);
        if (meant->primitive || meant->loader == loader)
            continue;
        Class *seen = loader_load_class(thread, loader, meant->name);
        if (!seen && !error_is_linkage(thread->error))
            return false;
        if (seen != meant)
            return fail_alias(handle);
    }
    return true;
}

static bool check_access(const Handle *handle)
{
    Class *from = handle->from, *named = handle->named, *owner = handle->owner;
    unsigned flags = handle->flags;
    if (named->kind == CLASS_ARRAY || (flags & ACC_PUBLIC) || from == owner)
        return true;
    bool allowed = from->package == owner->package;
    if (flags & ACC_PRIVATE) {
        if (!member_access(handle->thread, from, named, owner, flags, &allowed))
            return false;
    } else if ((flags & ACC_PROTECTED) && handle->kind != HANDLE_NEW_INVOKE_SPECIAL) {
        allowed |= class_is_subclass(from, owner) &&
                   (!(flags & ACC_STATIC) || class_is_subtype(from, named) || class_is_subtype(named, from));
    }
    return allowed || refuse(handle, class_access(from, owner) == ACCESS_NOT_PUBLIC ? "class is not public"
                                     : flags & ACC_PRIVATE                          ? "member is private"
                                     : flags & ACC_PROTECTED ? "member is protected"
                                                             : "member is private to package");
}

static bool check_use(const Handle *handle)
{
    bool wants_static = handle->kind == HANDLE_GET_STATIC || handle->kind == HANDLE_PUT_STATIC;
    if (is_field(handle) && wants_static != !!(handle->flags & ACC_STATIC))
        return refuse(handle, wants_static ? "expected a static field" : "expected a non-static field");
    if (is_setter(handle) && (handle->flags & ACC_FINAL))
        return refuse(handle, "unexpected set of a final field");
    return check_access(handle);
}

bool resolve_handle(Thread *thread, Class *from, uint32_t index, Target *target)
{
    const Pool *pool = from->def->pool;
    uint32_t member = pool_second(pool, index);
    MemberRef ref = pool_member(pool, member);
    Class *named = target->cls = resolve_class(thread, from, ref.owner);
    Handle handle = {thread, from, named, ref, (HandleKind)pool_first(pool, index), named, 0};
    if (!named || !check_tag(&handle, index, pool_tag(pool, member)))
        return false;
    /* After JDK 8 the JVM looks for the member before Lookup does, and so its errors arrive as they are. */
    bool early = thread->vm->feature > 8;
    if ((early && !find_member(&handle, member, target)) || !resolve_type(&handle))
        return false;
    if (!early && !find_member(&handle, member, target))
        return fail_lookup(&handle);
    bool polymorphic = target->method && method_is_polymorphic(thread->vm, target->method);
    if (!polymorphic && !check_types_visible(&handle, signature_of(thread->vm->symbols, ref.descriptor)))
        return fail_lookup(&handle);
    return check_use(&handle);
}
