#include "link/reference.h"

#include "link/handle.h"
#include "link/resolve.h"
#include "link/select.h"
#include "loader/describe.h"
#include "loader/thread.h"

bool is_reference(const Pool *pool, Opcode opcode, uint32_t index)
{
    Tag tag = pool_tag(pool, index);
    switch (opcode_info[opcode].operands) {
    case OPERANDS_NARROW_CONSTANT:
    case OPERANDS_CONSTANT:
        return tag == TAG_CLASS || tag == TAG_METHOD_TYPE || tag == TAG_METHOD_HANDLE || tag == TAG_DYNAMIC;
    case OPERANDS_CLASS:
    case OPERANDS_DIMENSIONS:
        return tag == TAG_CLASS;
    case OPERANDS_FIELD:
        return tag == TAG_FIELD;
    case OPERANDS_METHOD:
    case OPERANDS_INTERFACE_METHOD:
        return tag == TAG_METHOD || tag == TAG_INTERFACE_METHOD;
    case OPERANDS_CALL_SITE:
        return tag == TAG_INVOKE_DYNAMIC;
    default:
        return false;
    }
}

Opcode handle_opcode(HandleKind kind)
{
    static const uint8_t opcodes[] = {
        [HANDLE_GET_FIELD] = OP_GETFIELD,
        [HANDLE_GET_STATIC] = OP_GETSTATIC,
        [HANDLE_PUT_FIELD] = OP_PUTFIELD,
        [HANDLE_PUT_STATIC] = OP_PUTSTATIC,
        [HANDLE_INVOKE_VIRTUAL] = OP_INVOKEVIRTUAL,
        [HANDLE_INVOKE_STATIC] = OP_INVOKESTATIC,
        [HANDLE_INVOKE_SPECIAL] = OP_INVOKESPECIAL,
        [HANDLE_NEW_INVOKE_SPECIAL] = OP_INVOKESPECIAL,
        [HANDLE_INVOKE_INTERFACE] = OP_INVOKEINTERFACE,
    };
    return (Opcode)opcodes[kind];
}

static bool link_member(Thread *thread, Class *from, const Method *user, Opcode opcode, uint32_t index,
                        Target *target)
{
    const Pool *pool = from->def->pool;
    target->cls = resolve_class(thread, from, pool_first(pool, index));
    if (!target->cls)
        return false;
    if (pool_tag(pool, index) == TAG_FIELD) {
        target->field = resolve_field(thread, from, index, opcode, user);
        return target->field;
    }
    target->method = resolve_method(thread, from, index, opcode);
    if (target->method && opcode == OP_INVOKESPECIAL)
        target->method = link_special(thread, from, target->cls, target->method);
    return target->method;
}

static bool link_constant(Thread *thread, Class *from, uint32_t index, Target *target)
{
    const Pool *pool = from->def->pool;
    Tag tag = pool_tag(pool, index);
    uintptr_t known = resolution_of(from, index);
    if (known & RESOLUTION_FAILED)
        return resolution_recall(thread, known);
    bool ok = tag == TAG_METHOD_HANDLE
                  ? resolve_handle(thread, from, index, target)
                  : resolve_descriptor(thread, from,
                                       tag == TAG_METHOD_TYPE ? pool_symbol(pool, index)
                                                              : pool_member(pool, index).descriptor);
    if (!ok)
        resolution_settle(thread, from, index, NULL);
    return ok;
}

bool link_reference(Thread *thread, const Method *user, Opcode opcode, uint32_t index, Target *target)
{
    Class *from = user->owner;
    *target = (Target){};
    if (!thread_pace(thread, 1))
        return false;
    switch (pool_tag(from->def->pool, index)) {
    case TAG_CLASS:
        target->cls = resolve_class(thread, from, index);
        if (!target->cls || opcode != OP_NEW || !(target->cls->flags & (ACC_ABSTRACT | ACC_INTERFACE)))
            return target->cls;
        fail(&thread->error, ERROR_INSTANTIATION, "~%s", target->cls->name->text);
        error_about(thread->error, target->cls);
        return false;
    case TAG_FIELD:
    case TAG_METHOD:
    case TAG_INTERFACE_METHOD:
        return link_member(thread, from, user, opcode, index, target);
    default:
        return link_constant(thread, from, index, target);
    }
}
