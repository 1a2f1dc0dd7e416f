/* The natives of MethodHandleNatives. A MemberName describes a member by its class, name, type and flags;
 * resolving it corrects those, and points its hidden pointer to the Method or Field. */
#include "link/link.h"
#include "link/reference.h"
#include "link/resolve.h"
#include "link/select.h"
#include "loader/access.h"
#include "loader/constraints.h"
#include "loader/describe.h"
#include "runtime/natives/natives.h"
#include "runtime/off_heap.h"
#include "runtime/reflection.h"

#define MEMBER "java/lang/invoke/MemberName"

/* The mode of the public lookup, which stands for no class and so imposes no loading constraints. */
enum { MODE_UNCONDITIONAL = 32 };

typedef struct Request {
    Thread *thread;
    Class *caller; /* NULL for the JDK's trusted lookup */
    Class *named;
    Symbol *name, *descriptor;
    HandleKind kind;
    bool constrains;
} Request;

static void fill(Thread *thread, Object *member, void *target, Class *owner, HandleKind kind, unsigned flags)
{
    Object *mirror = class_mirror(thread, owner);
    if (!mirror)
        return;
    SET(thread, member, MEMBER ".clazz", object_value(mirror));
    SET(thread, member, MEMBER ".flags", int_value((int32_t)(flags | (unsigned)kind << KIND_SHIFT)));
    *object_link(member) = target;
}

static void fill_field(Thread *thread, Object *member, Field *field, bool setter)
{
    bool is_static = field->def->flags & ACC_STATIC;
    HandleKind kind = setter ? (is_static ? HANDLE_PUT_STATIC : HANDLE_PUT_FIELD)
                             : (is_static ? HANDLE_GET_STATIC : HANDLE_GET_FIELD);
    fill(thread, member, field, field->owner, kind,
         field->def->flags | IS_FIELD | (field_is_trusted_final(field) ? TRUSTED_FINAL : 0));
}

/* The kind becomes the way that the method is really reached from the class `named`. */
static void fill_method(Thread *thread, Object *member, Method *method, Class *named, bool special)
{
    unsigned flags = method->def->flags;
    Class *owner = method->owner;
    HandleKind kind = HANDLE_INVOKE_VIRTUAL;
    if (flags & ACC_STATIC)
        kind = HANDLE_INVOKE_STATIC;
    else if (special || !method_is_virtual(method) || ((flags | owner->flags) & ACC_FINAL))
        kind = HANDLE_INVOKE_SPECIAL;
    else if (class_is_interface(owner) && class_is_interface(named))
        kind = HANDLE_INVOKE_INTERFACE;
    else if (class_is_interface(owner))
        owner = named;
    flags |= method_is_initializer(method) ? IS_CONSTRUCTOR : IS_METHOD;
    fill(thread, member, method, owner, kind,
         flags | (method_is_caller_sensitive(method) ? CALLER_SENSITIVE : 0));
}

static void append_class(Buffer *out, const Object *mirror)
{
    const Class *cls = mirror ? mirror_class(mirror) : NULL;
    if (cls && cls->primitive)
        buffer_append(out, (Text){&cls->primitive, 1});
    else if (cls)
        buffer_format(out, cls->component ? "%s" : "L%s;", cls->name->text);
}

/* A MemberName's type is a MethodType, a Class or a descriptor. */
static void append_type(Thread *thread, Buffer *out, const Object *type)
{
    const Runtime *runtime = runtime_of(thread);
    if (type->cls == runtime->string_class) {
        string_append(out, runtime, type);
    } else if (type->cls == runtime->class_class) {
        append_class(out, type);
    } else if (object_is(type, known_class(thread, "java/lang/invoke/MethodType"))) {
        const Object *parameters = GET(thread, type, "java/lang/invoke/MethodType.ptypes").o;
        buffer_append(out, TEXT("("));
        for (int32_t i = 0; parameters && i < parameters->length; i++)
            append_class(out, array_get(parameters, (size_t)i));
        buffer_append(out, TEXT(")"));
        append_class(out, GET(thread, type, "java/lang/invoke/MethodType.rtype").o);
    }
}

/* Text that no class has used is NULL, which matches no member. */
static Symbol *find_symbol(Thread *thread, const Object *name_or_type)
{
    Buffer text = {};
    append_type(thread, &text, name_or_type);
    Symbol *symbol = symbol_find(thread->vm->symbols, buffer_text(&text));
    check_buffer(thread, &text);
    buffer_free(&text);
    return symbol;
}

static Method *refuse(const Request *request, ErrorKind kind, const char *before)
{
    Buffer message = {};
    buffer_append(&message, text_of(before));
    describe_member(&message, request->thread->vm, request->named, request->name, request->descriptor);
    fail_with(request->thread, kind, &message);
    return NULL;
}

static bool constrain(const Request *request, const Class *owner)
{
    const Symbol *type = NULL;
    if (request->constrains && !constrain_descriptor(request->thread, request->descriptor,
                                                     request->caller->loader, owner->loader, &type))
        return false;
    if (!type)
        return true;
    Buffer message = {};
    buffer_format(&message,
                  "loader constraint violation: when resolving ~%s.%s, the class loaders %s and %s have "
                  "different Class objects for the type %s (",
                  owner->name->text, request->name->text, request->caller->loader->label,
                  owner->loader->label, type->text);
    return fail_constraint(request->thread, &message, request->caller, owner, type);
}

/* invokeBasic and the linkTo family, which the interpreter runs whatever their descriptor. The other
 * signature-polymorphic methods have no MemberName. */
static Method *find_intrinsic(const Request *request)
{
    Class *named = request->named;
    const VM *vm = request->thread->vm;
    if (named->name != vm->known.method_handle || !request->name ||
        !(SYMBOL_IS(request->name, "invokeBasic") ||
          text_starts_with(symbol_text(request->name), TEXT("linkTo"))))
        return NULL;
    for (uint32_t i = 0; i < named->def->method_count; i++)
        if (named->methods[i].def->name == request->name && method_is_polymorphic(vm, &named->methods[i]))
            return &named->methods[i];
    return NULL;
}

/* JVMS 5.4.3.3 and 5.4.3.4. */
static Method *look_up(const Request *request)
{
    Class *named = request->named;
    Method *method = class_find_method(named, request->name, request->descriptor);
    if (method && method->owner != named &&
        (method_is_initializer(method) ||
         (class_is_interface(named) && (method->def->flags & (ACC_PUBLIC | ACC_STATIC)) != ACC_PUBLIC)))
        method = NULL;
    if (method)
        return method_is_polymorphic(request->thread->vm, method) ? NULL : method;
    InterfaceMethods found = class_find_interface_methods(named, request->name, request->descriptor);
    return found.first ? found.first : found.any;
}

static bool may_call_special(const Class *caller, const Class *named)
{
    for (uint32_t i = 0; i < caller->interface_count; i++)
        if (caller->interfaces[i] == named)
            return true;
    return caller == named || !class_is_interface(named);
}

static bool check_access(const Request *request, const Method *method)
{
    bool allowed = !request->caller;
    if (!allowed && !member_access(request->thread, request->caller, request->named, method->owner,
                                   method->def->flags, &allowed))
        return false;
    if (allowed)
        return true;
    Request declared = *request;
    declared.descriptor = method->def->descriptor;
    return refuse(&declared, ERROR_ILLEGAL_ACCESS, "tried to access method ");
}

/* NULL without an error when there is none. */
static Method *find_method(const Request *request)
{
    Thread *thread = request->thread;
    Class *named = request->named, *caller = request->caller;
    Opcode opcode = handle_opcode(request->kind);
    if (opcode == (class_is_interface(named) ? OP_INVOKEVIRTUAL : OP_INVOKEINTERFACE))
        return refuse(request, ERROR_INCOMPATIBLE_CLASS_CHANGE, "Wrong kind of class for method ");
    Method *method = look_up(request);
    if (!method || !check_access(request, method) || !constrain(request, method->owner))
        return NULL;
    if ((opcode == OP_INVOKESTATIC) != !!(method->def->flags & ACC_STATIC))
        return refuse(request, ERROR_INCOMPATIBLE_CLASS_CHANGE,
                      opcode == OP_INVOKESTATIC ? "Expected static method " : "Expecting non-static method ");
    if (opcode != OP_INVOKESPECIAL)
        return method;
    if (caller && !may_call_special(caller, named))
        return refuse(request, ERROR_INCOMPATIBLE_CLASS_CHANGE, "Not in a direct superinterface: ");
    return link_special(thread, caller ? caller : named, named, method);
}

/* Lookup itself checks access to a field. False without an error when there is no such member. */
static bool resolve_request(const Request *request, Object *member)
{
    Thread *thread = request->thread;
    bool spelled = request->name && request->descriptor && request->name != thread->vm->known.clinit;
    if (request->kind <= HANDLE_PUT_STATIC) {
        Field *field = spelled ? class_find_field(request->named, request->name, request->descriptor) : NULL;
        if (!field || !constrain(request, field->owner) || !link_class(thread, field->owner, NULL))
            return false;
        fill_field(thread, member, field, request->kind >= HANDLE_PUT_FIELD);
        return true;
    }
    Method *method = find_intrinsic(request);
    if (method && !check_access(request, method))
        return false;
    if (!method && spelled && request->descriptor->text[0] == '(')
        method = find_method(request);
    if (method)
        fill_method(thread, member, method, request->named, handle_opcode(request->kind) == OP_INVOKESPECIAL);
    return method;
}

NATIVE(resolve)
{
    Object *member = args[0].o;
    if (!member)
        return throw_new(thread, "java/lang/InternalError", "mname not resolved");
    if (*object_link(member))
        return args[0];
    const Object *mirror = GET(thread, member, MEMBER ".clazz").o,
                 *name = GET(thread, member, MEMBER ".name").o;
    const Object *type = GET(thread, member, MEMBER ".type").o;
    int32_t flags = GET(thread, member, MEMBER ".flags").i, kind = flags >> KIND_SHIFT & KIND_MASK;
    if (!mirror || !name || !type)
        return throw_new(thread, "java/lang/IllegalArgumentException", "nothing to resolve");
    if (!kind || kind > HANDLE_INVOKE_INTERFACE || (kind <= HANDLE_PUT_STATIC) != !!(flags & IS_FIELD))
        return throw_new(thread, "java/lang/InternalError", "obsolete MemberName format");

    Class *named = mirror_class(mirror), *caller = args[1].o ? mirror_class(args[1].o) : NULL;
    Request request = {thread,
                       caller,
                       named->component ? named->super : named,
                       find_symbol(thread, name),
                       find_symbol(thread, type),
                       (HandleKind)kind,
                       caller && !(args[2].i & MODE_UNCONDITIONAL)};
    if (!thread->error && !named->primitive && link_class(thread, request.named, NULL) &&
        resolve_request(&request, member))
        return args[0];
    bool speculative = args[3].i;
    if (speculative && thread->error && error_is_linkage(thread->error))
        error_clear(&thread->error);
    if (speculative || thread->error)
        return NO_VALUE;
    return flags & IS_FIELD ? throw_new(thread, "java/lang/NoSuchFieldError", "field resolution failed")
                            : throw_new(thread, "java/lang/NoSuchMethodError", "method resolution failed");
}

/* From a Field, Method or Constructor. */
NATIVE(init)
{
    Object *member = args[0].o, *reflected = args[1].o;
    if (!member || !reflected)
        return throw_new(thread, "java/lang/InternalError", "%s is null", member ? "target" : "mname");
    if (object_is(reflected, known_class(thread, "java/lang/reflect/Field"))) {
        Field *field = reflected_field(thread, reflected);
        if (field && link_class(thread, field->owner, NULL))
            fill_field(thread, member, field, false);
    } else {
        Method *method = reflected_method(thread, reflected);
        if (method && !method_is_polymorphic(thread->vm, method) && link_class(thread, method->owner, NULL))
            fill_method(thread, member, method, method->owner, false);
    }
    return NO_VALUE;
}

static bool is_field(Thread *thread, const Object *member)
{
    return GET(thread, member, MEMBER ".flags").i & IS_FIELD;
}

/* Supplies the name and type that a resolved MemberName lacks. */
NATIVE(expand)
{
    Object *member = args[0].o;
    if (!member || !*object_link(member))
        return throw_new(thread, "java/lang/InternalError", "nothing to expand");
    const Field *field = is_field(thread, member) ? *object_link(member) : NULL;
    const Method *method = *object_link(member);
    if (!GET(thread, member, MEMBER ".name").o)
        SET(thread, member, MEMBER ".name", name_value(thread, field ? field->def->name : method->def->name));
    if (!GET(thread, member, MEMBER ".type").o)
        SET(thread, member, MEMBER ".type",
            name_value(thread, field ? field->def->descriptor : method->def->descriptor));
    return NO_VALUE;
}

static const Field *resolved_field(Thread *thread, const Object *member, bool is_static)
{
    const Field *field = member && is_field(thread, member) ? *object_link(member) : NULL;
    if (field && !!(field->def->flags & ACC_STATIC) == is_static)
        return field;
    throw_new(thread, "java/lang/InternalError", "%s field required", is_static ? "static" : "non-static");
    return NULL;
}

NATIVE(object_field_offset)
{
    const Field *field = resolved_field(thread, args[0].o, false);
    return field ? long_value(unsafe_field_offset(field)) : NO_VALUE;
}

NATIVE(static_field_offset)
{
    const Field *field = resolved_field(thread, args[0].o, true);
    return field ? long_value(unsafe_field_offset(field)) : NO_VALUE;
}

NATIVE(static_field_base)
{
    const Field *field = resolved_field(thread, args[0].o, true);
    return field ? object_value(class_mirror(thread, field->owner)) : NO_VALUE;
}

/* No translated code depends on a target, and the VM's lock orders the write. */
NATIVE(set_target)
{
    if (!args[0].o)
        return throw_null_pointer(thread);
    SET(thread, args[0].o, "java/lang/invoke/CallSite.target", args[1]);
    return NO_VALUE;
}

/* Reached only through core reflection: an instruction is linked to an adapter instead. */
NATIVE(invoke_reflectively)
{
    return throw_new(thread, "java/lang/UnsupportedOperationException",
                     "cannot reflectively invoke MethodHandle");
}

const Native member_name_natives[] = {
    OF_CLASS("java/lang/invoke/MethodHandleNatives"),
    BIND("init(L" MEMBER ";Ljava/lang/Object;)V", init),
    BIND("expand(L" MEMBER ";)V", expand),
    BIND("resolve(L" MEMBER ";Ljava/lang/Class;IZ)L" MEMBER ";", resolve),
    BIND("objectFieldOffset(L" MEMBER ";)J", object_field_offset),
    BIND("staticFieldOffset(L" MEMBER ";)J", static_field_offset),
    BIND("staticFieldBase(L" MEMBER ";)Ljava/lang/Object;", static_field_base),
    BIND("setCallSiteTargetNormal(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V", set_target),
    BIND("setCallSiteTargetVolatile(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V",
         set_target),
    BIND("clearCallSiteContext(Ljava/lang/invoke/MethodHandleNatives$CallSiteContext;)V", native_zero),
    OF_CLASS("java/lang/invoke/MethodHandle"),
    BIND("invoke([Ljava/lang/Object;)Ljava/lang/Object;", invoke_reflectively),
    BIND("invokeExact([Ljava/lang/Object;)Ljava/lang/Object;", invoke_reflectively),
    {},
};
