/* Type checking of the instructions that name a field or a method (JVMS 4.10.1.9). */
#include "verify/checker.h"

enum { INTERFACE_BODY_VERSION = 52 };

/* JVMS 4.10.1.8, for the receiver that was just popped. */
static bool check_protected(Checker *c, VType owner, VType receiver, uint32_t index, const char *instruction)
{
    return receiver == c->this_type || !may_name_superclass(c->v, owner) ||
           ask(c->v, ASK_PROTECTED, owner, receiver, index) ||
           reject_type(c, last_popped(c), by_rule(c->this_type), "Bad access to protected data in %s",
                       instruction);
}

static bool check_putfield(Checker *c, VType owner, uint32_t index)
{
    if (!pop_any(c))
        return false;
    VType receiver = *c->top;
    if (receiver == VT_UNINITIALIZED_THIS && verifier_owns_field(c->v, index))
        return true;
    if (!is_assignable(c->v, receiver, owner))
        return reject_type(c, last_popped(c), in_pool(owner, index), "Bad type on operand stack in putfield");
    return check_protected(c, owner, receiver, index, c->v->vm->feature <= 8 ? "getfield" : "putfield");
}

bool check_field_access(Checker *c, const uint8_t *at)
{
    Verifier *v = c->v;
    uint32_t index = load_u2(at + 1);
    if (pool_tag(&v->pool, index) != TAG_FIELD)
        return reject_constant(c, index);
    MemberRef field = pool_member(&v->pool, index);
    VType owner = pool_symbol_id(&v->pool, field.owner);
    if (owner != c->this_type && (*at >= OP_GETFIELD || v->vm->feature <= 8) && type_is_array(v, owner))
        return reject_type(c, in_pool(owner, index), NO_EVIDENCE,
                           "Expecting reference to class in class ~%s at constant pool index %u",
                           v->def->name->text, index);
    const Signature *signature = verifier_signature(v, field.descriptor);
    if (!signature)
        return false;
    VType type = type_of(signature->result);
    switch (*at) {
    case OP_GETSTATIC:
        return push_value(c, type);
    case OP_PUTSTATIC:
        return pop_value(c, type);
    case OP_GETFIELD:
        return pop(c, owner) && check_protected(c, owner, *c->top, index, "getfield") && push_value(c, type);
    default:
        return pop_value(c, type) && check_putfield(c, owner, index);
    }
}

/* Handlers must accept the locals both as they are before the call and as they are after it. */
static bool initialize_this(Checker *c, VType owner)
{
    if (owner != c->this_type && owner != c->v->super_name)
        return reject_type(c, by_rule(owner), by_rule(c->this_type), "Bad <init> method call");
    if (c->v->vm->quarter < DROPS_RETHROW_RULE && !check_handlers_throw(c))
        return false;
    if (!check_handlers(c, true) || !replace_type(c, VT_UNINITIALIZED_THIS, c->this_type))
        return false;
    c->this_uninitialized = false;
    return check_handlers(c, true);
}

static bool check_initializer_call(Checker *c, VType owner, uint32_t index)
{
    Verifier *v = c->v;
    if (!pop_reference(c))
        return false;
    VType object = *c->top;
    if (object == VT_UNINITIALIZED_THIS)
        return initialize_this(c, owner);
    if (!type_is_uninitialized(object))
        return reject_type(c, last_popped(c), NO_EVIDENCE, "Bad operand type when invoking <init>");
    /* A stack map may name a `new` that has not been checked yet. */
    uint32_t class_index = load_u2(v->code.bytes + (object - VT_UNINITIALIZED) + 1);
    if (pool_tag(&v->pool, class_index) != TAG_CLASS)
        return reject_constant(c, class_index);
    Evidence made = in_pool(pool_symbol_id(&v->pool, class_index), class_index);
    if (made.type != owner)
        return reject_type(c, made, in_pool(owner, index), "Call to wrong <init> method");
    if (may_name_superclass(v, owner) && !ask(v, ASK_PROTECTED, owner, owner, index))
        return reject_type(c, made, by_rule(c->this_type), "Bad access to protected <init> method");
    return check_due_handlers(c) && replace_type(c, object, owner);
}

/* invokespecial reaches only this class, its direct superinterfaces and its superclasses. */
static bool check_special_owner(Checker *c, VType owner, Tag tag)
{
    Verifier *v = c->v;
    if (owner == c->this_type || owner == v->super_name)
        return true;
    if (!verifier_spend(v, v->def->interfaces.count))
        return false;
    for (uint32_t i = 0; i < v->def->interfaces.count; i++)
        if (v->def->interfaces.items[i] == verifier_symbol(v, owner))
            return true;
    if (!is_assignable(v, c->this_type, owner))
        return reject_code(
            c, "Bad invokespecial instruction: current class isn't assignable to reference class.");
    if (v->vm->feature < 25)
        return tag != TAG_INTERFACE_METHOD ||
               reject_code(c, "Bad invokespecial instruction: interface method reference is in an indirect "
                              "superinterface.");
    return owner == v->space->known.object || ask(v, ASK_NOT_INTERFACE, owner, VT_NULL, 0) ||
           reject_code(c, "Bad invokespecial instruction: interface method to invoke is not in a direct "
                          "superinterface.");
}

static bool is_callable(const Verifier *v, unsigned opcode, Tag tag)
{
    if (opcode >= OP_INVOKEINTERFACE)
        return tag == (opcode == OP_INVOKEINTERFACE ? TAG_INTERFACE_METHOD : TAG_INVOKE_DYNAMIC);
    return tag == TAG_METHOD || (tag == TAG_INTERFACE_METHOD && opcode != OP_INVOKEVIRTUAL &&
                                 v->def->major >= INTERFACE_BODY_VERSION);
}

static bool check_trailing_operands(Checker *c, const uint8_t *at, const Signature *signature)
{
    if (*at == OP_INVOKEDYNAMIC)
        return !load_u2(at + 3) ||
               reject_code(c, "Third and fourth operand bytes of invokedynamic must be zero");
    if (at[3] != signature->slots + 1)
        return reject_code(c, "Inconsistent args count operand in invokeinterface");
    return !at[4] || reject_code(c, "Fourth operand byte of invokeinterface must be zero");
}

bool check_invoke(Checker *c, const uint8_t *at)
{
    Verifier *v = c->v;
    unsigned opcode = *at;
    uint32_t index = load_u2(at + 1);
    Tag tag = pool_tag(&v->pool, index);
    if (!is_callable(v, opcode, tag))
        return reject_constant(c, index);
    MemberRef method = pool_member(&v->pool, index);
    const Signature *signature = verifier_signature(v, method.descriptor);
    if (!signature || (opcode >= OP_INVOKEINTERFACE && !check_trailing_operands(c, at, signature)))
        return false;
    VType owner = opcode == OP_INVOKEDYNAMIC ? VT_NULL : pool_symbol_id(&v->pool, method.owner);
    bool is_initializer = opcode == OP_INVOKESPECIAL && method.name == v->vm->known.init;
    if (!is_initializer && method.name->text[0] == '<')
        return reject_code(c, "Illegal call to internal method");
    if (!is_initializer && opcode == OP_INVOKESPECIAL && !check_special_owner(c, owner, tag))
        return false;

    for (size_t i = signature->count; i--;)
        if (!pop_value(c, type_of(signature->parameters[i])))
            return false;
    bool ok = true;
    if (opcode == OP_INVOKEVIRTUAL)
        ok = pop(c, owner) && check_protected(c, owner, *c->top, index, "invokevirtual");
    else if (is_initializer)
        ok = check_initializer_call(c, owner, index);
    else if (opcode == OP_INVOKESPECIAL || opcode == OP_INVOKEINTERFACE)
        ok = pop(c, opcode == OP_INVOKESPECIAL ? c->this_type : owner);
    if (!ok || signature->result.kind == 'V')
        return ok;
    return is_initializer ? reject_code(c, "Return type must be void in <init> method")
                          : push_value(c, type_of(signature->result));
}
