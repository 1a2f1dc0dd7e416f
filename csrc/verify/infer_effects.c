/* What each instruction needs of the state before it, and makes of it (JVMS 4.9.2, 4.10.2). The sorts of all
 * its operands are checked before any of their classes, which may have to be loaded. */
#include "verify/inference.h"

enum { MOST_ARGUMENTS = 255 };

static bool push_value(Inference *n, State *s, VType type)
{
    return infer_push(n, &s->stack, type) &&
           (!type_is_wide(type) || infer_push(n, &s->stack, type_end(type)));
}

/* Pops the top value into `type`, if it is `acceptable`. */
static bool pop_if(Inference *n, State *s, bool acceptable, const char *wanted, VType *type)
{
    if (!s->stack->height)
        return infer_reject(n, "Unable to pop operand off an empty stack");
    if (!acceptable)
        return infer_reject(n, "Expecting to find %s on stack", wanted);
    if (type_is_wide_end(s->stack->type))
        s->stack = s->stack->below;
    *type = s->stack->type;
    s->stack = s->stack->below;
    return true;
}

/* `kind` is a descriptor's first character, or A. */
static bool pop_kind(Inference *n, State *s, char kind, VType *type)
{
    if (kind == 'A' || kind_is_reference(kind))
        return pop_if(n, s, type_is_initialized(s->stack->type), "object/array", type);
    VType wanted = type_of_primitive(kind);
    if (s->stack->type == (type_is_wide(wanted) ? type_end(wanted) : wanted))
        return pop_if(n, s, true, "", type);
    return pop_if(n, s, false, wanted == VT_INT ? "integer" : primitive_name(kind), type);
}

static bool drop(Inference *n, State *s, char kind)
{
    VType type;
    return pop_kind(n, s, kind, &type);
}

static bool require(Inference *n, VType found, VType wanted, const char *message)
{
    return found == wanted || lattice_is_assignable(n, found, wanted) ||
           infer_mismatch(n, found, wanted, message);
}

static bool touch_local(Inference *n, State *s, uint32_t index)
{
    size_t size = s->call_count * n->call_size, word = 1 + index / 32, i = word;
    uint32_t bit = 1U << index % 32;
    while (i < size && s->calls[i] & bit)
        i += n->call_size;
    if (i >= size)
        return verifier_spend(n->v, s->call_count);
    uint32_t *calls = infer_allocate(n, size * sizeof *calls);
    if (!calls)
        return false;
    s->calls = memcpy(calls, s->calls, size * sizeof *calls);
    for (; i < size; i += n->call_size)
        calls[i] |= bit;
    return true;
}

/* Gives the state locals of its own, at least `count` of them. */
static VType *own_locals(Inference *n, State *s, uint32_t count)
{
    count = count > s->local_count ? count : s->local_count;
    VType *locals = infer_allocate(n, count * sizeof *locals);
    if (!locals)
        return NULL;
    s->locals = memcpy(locals, s->locals, s->local_count * sizeof *locals);
    while (s->local_count < count)
        locals[s->local_count++] = VT_TOP;
    return locals;
}

static bool is_meant(VType type, VType from)
{
    return from == VT_NOTHING ? type_is_uninitialized(type) && type != VT_UNINITIALIZED_THIS : type == from;
}

static bool replace_on_stack(Inference *n, State *s, VType from, VType to)
{
    size_t count = 0, height = s->stack->height;
    for (const StackSlot *slot = s->stack; slot->height; slot = slot->below)
        if (is_meant(slot->type, from))
            count = height - slot->height + 1;
    StackSlot *copy = count ? infer_allocate(n, count * sizeof *copy) : NULL;
    if (!copy)
        return !count && verifier_spend(n->v, height);
    for (size_t i = 0; i < count; i++, s->stack = s->stack->below) {
        const StackSlot *slot = s->stack;
        copy[i] = (StackSlot){is_meant(slot->type, from) ? to : slot->type, slot->height,
                              i + 1 < count ? &copy[i + 1] : slot->below};
    }
    s->stack = copy;
    return verifier_spend(n->v, height);
}

bool infer_replace(Inference *n, State *s, VType from, VType to, bool touch)
{
    VType *locals = NULL;
    for (uint32_t i = 0; i < s->local_count; i++) {
        if (!is_meant(s->locals[i], from))
            continue;
        locals = locals ? locals : own_locals(n, s, 0);
        if (!locals || (touch && !touch_local(n, s, i)))
            return false;
        locals[i] = to;
    }
    return verifier_spend(n->v, s->local_count) && replace_on_stack(n, s, from, to);
}

/* `kind` is as in the opcode list. */
static bool read_local(Inference *n, const State *s, uint32_t index, char kind)
{
    VType wanted = type_of_primitive(kind);
    if (type_is_wide(wanted)) {
        if (index + 1 >= s->local_count)
            return infer_reject(n, "Accessing value from uninitialized register pair %u/%u", index,
                                index + 1);
        return (s->locals[index] == wanted && s->locals[index + 1] == type_end(wanted)) ||
               infer_reject(n, "Register pair %u/%u contains wrong type", index, index + 1);
    }
    if (index >= s->local_count)
        return infer_reject(n, "Accessing value from uninitialized register %u", index);
    VType type = s->locals[index];
    if (type_is_return_address(type))
        return kind == 'R' || infer_reject(n, "Cannot load return address from register %u", index);
    return (kind == 'A' ? type_is_reference(type) : kind != 'R' && type == wanted) ||
           infer_reject(n, "Register %u contains wrong type", index);
}

static bool write_local(Inference *n, State *s, uint32_t index, char kind)
{
    VType type = s->stack->type;
    bool special = kind == 'A' && (type_is_uninitialized(type) || type_is_return_address(type));
    if (!(special ? pop_if(n, s, true, "", &type) : pop_kind(n, s, kind, &type)))
        return false;
    uint32_t last = index + type_is_wide(type);
    VType end = type_is_wide(type) ? type_end(type) : type;
    if (last < s->local_count && s->locals[index] == type && s->locals[last] == end)
        return true;
    VType *locals = own_locals(n, s, last + 1);
    if (locals) {
        locals[index] = type;
        locals[last] = end;
    }
    return locals;
}

/* A load, a store, iinc or ret, in any of its forms. */
static bool use_local(Inference *n, State *s, const uint8_t *at)
{
    unsigned opcode = *at == OP_WIDE ? at[1] : *at;
    const OpcodeInfo *info = &opcode_info[opcode];
    uint32_t index = instruction_local(at);
    char kind = (char)(opcode == OP_RET ? 'R' : opcode == OP_IINC ? 'I' : info->pops[0] | info->pushes[0]);
    if (!(info->pops[0] ? write_local(n, s, index, kind) : read_local(n, s, index, kind)) ||
        (info->pushes[0] && !push_value(n, s, s->locals[index])))
        return false;
    return !s->call_count || (touch_local(n, s, index) && touch_local(n, s, index + kind_slots(kind) - 1));
}

static bool shuffle(Inference *n, State *s, unsigned opcode)
{
    const OpcodeInfo *info = &opcode_info[opcode];
    VType taken[4] = {};
    for (size_t count = 0; info->pops[count]; s->stack = s->stack->below) {
        if (!s->stack->height)
            return pop_if(n, s, false, "", taken);
        taken[count++] = s->stack->type;
        if (type_is_wide_end(s->stack->type) && shuffle_cuts_at(opcode, count))
            return infer_reject(n, "Attempt to split long or double on the stack");
    }
    for (const char *slot = info->pushes; *slot; slot++)
        if (!infer_push(n, &s->stack, taken[*slot - '1']))
            return false;
    return true;
}

static const char *array_wanted(const Inference *n, char kind)
{
    static const char kinds[] = "IJFDABCS";
    static const char *const names[] = {"array of ints",
                                        "array of longs",
                                        "array of floats",
                                        "array of doubles",
                                        "array of objects or arrays",
                                        "array of bytes or Booleans",
                                        "array of chars",
                                        "array of shorts"};
    if (lattice_primitive(n, 'Z') == (VType)kind)
        return "array of bytes";
    return names[strchr(kinds, kind) - kinds];
}

static bool access_array(Inference *n, State *s, unsigned opcode)
{
    char kind = array_access_kind(opcode);
    bool is_store = opcode >= OP_IASTORE;
    if ((is_store && !drop(n, s, kind)) || !drop(n, s, 'I'))
        return false;
    VType array = s->stack->type;
    bool fits = kind == 'A' ? dimensions_of(array) && array - DIMENSION >= FIRST_CLASS_ELEMENT
                            : array - DIMENSION == (VType)kind || (kind == 'B' && array - DIMENSION == 'Z');
    if (!pop_if(n, s, fits || array == VT_NULL, array_wanted(n, kind), &array))
        return false;
    return is_store || push_value(n, s,
                                  kind != 'A' ? type_of_primitive(kind)
                                  : array     ? array - DIMENSION
                                              : VT_NULL);
}

/* JVMS 4.10.1.8. */
static bool check_protected(Inference *n, VType owner, VType receiver, uint32_t index)
{
    Verifier *v = n->v;
    SymbolId owner_name = lattice_name(n, owner), receiver_name = lattice_name(n, receiver);
    if (receiver == n->this_type || receiver == VT_NULL || !owner_name || !may_name_superclass(v, owner_name))
        return true;
    if (!v->thread && receiver_name)
        return ask(v, ASK_UNGUARDED_OR_OWN, owner_name, receiver_name, index);
    return ask(v, ASK_UNGUARDED, owner_name, VT_NULL, index) ||
           require(n, receiver, n->this_type, "Bad access to protected data");
}

/* A constructor may set its class's own fields before super(). HotSpot lets `this` be the value there too. */
static bool pop_for_field(Inference *n, State *s, const uint8_t *at, char kind, VType *type)
{
    if (*at != OP_PUTFIELD || s->stack->type != VT_UNINITIALIZED_THIS || !kind_is_reference(kind) ||
        !verifier_owns_field(n->v, load_u2(at + 1)))
        return pop_kind(n, s, kind, type);
    s->stack = s->stack->below;
    *type = n->this_type;
    return true;
}

static bool access_field(Inference *n, State *s, const uint8_t *at, VType owner)
{
    uint32_t index = load_u2(at + 1);
    const Signature *signature = verifier_signature(n->v, pool_member(&n->v->pool, index).descriptor);
    bool is_put = *at == OP_PUTFIELD || *at == OP_PUTSTATIC;
    VType value = VT_TOP, receiver = n->this_type;
    if (!signature)
        return false;
    VType type = is_put ? lattice_type(n, signature->result) : VT_TOP;
    if (is_put && !pop_for_field(n, s, at, signature->result.kind, &value))
        return false;
    if (*at >= OP_GETFIELD &&
        !(pop_for_field(n, s, at, 'L', &receiver) &&
          require(n, receiver, owner, "Incompatible type for getting or setting field") &&
          check_protected(n, owner, receiver, index)))
        return false;
    return is_put ? require(n, value, type, "Bad type in putfield/putstatic")
                  : push_value(n, s, lattice_type(n, signature->result));
}

static bool initialize(Inference *n, State *s, VType owner, VType object, uint32_t index)
{
    bool is_this = object == VT_UNINITIALIZED_THIS;
    if (is_this ? owner != n->this_type && owner != n->super_type
                : owner != instruction_at(n, object - VT_UNINITIALIZED)->operand)
        return infer_reject(n, "Call to wrong initialization method");
    if (is_this)
        s->flags &= (uint8_t)~UNCONSTRUCTED;
    bool unguarded = is_this || (n->v->vm->feature <= 8 && n->v->def->major < STACK_MAP_VERSION);
    return (unguarded || check_protected(n, owner, object, index)) &&
           infer_replace(n, s, object, is_this ? n->this_type : owner, true);
}

static bool check_receiver(Inference *n, const uint8_t *at, VType owner, VType receiver)
{
    uint32_t index = load_u2(at + 1);
    if (!require(n, receiver, owner, "Incompatible object argument for function call"))
        return false;
    if (*at == OP_INVOKESPECIAL &&
        !require(n, receiver, n->this_type, "Incompatible object argument for invokespecial"))
        return false;
    /* Arrays have a public clone(). */
    return *at == OP_INVOKEINTERFACE ||
           (owner == n->object && dimensions_of(receiver) &&
            pool_member(&n->v->pool, index).name == n->v->vm->known.clone) ||
           check_protected(n, owner, receiver, index);
}

static bool invoke(Inference *n, State *s, const uint8_t *at, VType owner)
{
    uint32_t index = load_u2(at + 1);
    MemberRef method = pool_member(&n->v->pool, index);
    const Signature *signature = verifier_signature(n->v, method.descriptor);
    if (!signature || signature->count + (*at != OP_INVOKESTATIC) > MOST_ARGUMENTS)
        return infer_reject(n, "Signature %s has too many arguments", method.descriptor->text);
    size_t count = signature->count;
    if (!verifier_spend(n->v, count))
        return false;
    VType parameters[MOST_ARGUMENTS], arguments[MOST_ARGUMENTS], receiver = VT_TOP;
    for (size_t i = 0; i < count; i++)
        parameters[i] = arguments[i] = lattice_type(n, signature->parameters[i]);
    for (size_t i = count; i--;)
        if (!pop_kind(n, s, signature->parameters[i].kind, &arguments[i]))
            return false;
    bool ok = true;
    const char *fresh = n->v->vm->feature >= 21 ? "uninitialized object" : "unitialized object";
    if (method.name == n->v->vm->known.init)
        ok = pop_if(n, s, type_is_uninitialized(s->stack->type), fresh, &receiver) &&
             initialize(n, s, owner, receiver, index);
    else if (*at != OP_INVOKESTATIC)
        ok = pop_kind(n, s, 'A', &receiver) && check_receiver(n, at, owner, receiver);
    for (size_t i = 0; ok && i < count; i++)
        ok = require(n, arguments[i], parameters[i], "Incompatible argument to function");
    return ok && (signature->result.kind == 'V' || push_value(n, s, lattice_type(n, signature->result)));
}

static bool leave(Inference *n, State *s, unsigned opcode)
{
    VType value = VT_TOP;
    if (opcode == OP_RETURN && s->flags & UNCONSTRUCTED)
        return infer_reject(n, "Constructor must call super() or this()");
    if (s->flags & MUST_THROW)
        return infer_reject(n, "Cannot return normally");
    if (opcode != OP_RETURN && !pop_kind(n, s, opcode_info[opcode].pops[0], &value))
        return false;
    const char *message = "Wrong return type in function";
    return n->result == VT_TOP && value != VT_TOP ? infer_reject(n, "%s", message)
                                                  : require(n, value, n->result, message);
}

/* An earlier object from the same `new` must not pass for the fresh one. */
static bool create(Inference *n, State *s, VType object)
{
    const StackSlot *stack = s->stack;
    if (!infer_replace(n, s, object, VT_TOP, true))
        return false;
    return s->stack == stack ? push_value(n, s, object)
                             : infer_reject(n, "Uninitialized object on stack at creating point");
}

static bool call_subroutine(Inference *n, State *s, uint32_t offset)
{
    size_t size = s->call_count * n->call_size;
    uint32_t *calls = infer_allocate(n, (size + n->call_size) * sizeof *calls);
    if (!calls)
        return false;
    for (size_t i = 0; i < size; i += n->call_size) {
        if (s->calls[i] == offset)
            return infer_reject(n, "Recursive call to jsr entry");
        memcpy(calls + i, s->calls + i, n->call_size * sizeof *calls);
    }
    calls[size] = offset;
    s->calls = calls;
    s->call_count++;
    return push_value(n, s, VT_RETURN_ADDRESS + offset);
}

static VType constant_type(Inference *n, uint32_t index)
{
    VType type = verifier_constant_type(n->v, pool_tag(&n->v->pool, index));
    return type_is_initialized(type) ? lattice_named(n, type) : type;
}

static bool apply_effect(Inference *n, State *s, const OpcodeInfo *info)
{
    for (size_t i = strlen(info->pops); i--;)
        if (!drop(n, s, info->pops[i]))
            return false;
    return !info->pushes[0] || push_value(n, s, type_of_primitive(info->pushes[0]));
}

bool infer_effect(Inference *n, const Instruction *instruction, State *s)
{
    const uint8_t *at = n->v->code.bytes + instruction->offset;
    VType top = s->stack->type;
    switch (*at) {
    case OP_ACONST_NULL:
        return push_value(n, s, VT_NULL);
    case OP_LDC ... OP_LDC2_W:
        return push_value(n, s, constant_type(n, instruction_pool_index(at)));
    case OP_ILOAD ... OP_ALOAD_3:
    case OP_ISTORE ... OP_ASTORE_3:
    case OP_IINC:
    case OP_RET:
    case OP_WIDE:
        return use_local(n, s, at);
    case OP_IALOAD ... OP_SALOAD:
    case OP_IASTORE ... OP_SASTORE:
        return access_array(n, s, *at);
    case OP_POP ... OP_SWAP:
        return shuffle(n, s, *at);
    case OP_JSR:
    case OP_JSR_W:
        return call_subroutine(n, s, instruction->offset + (uint32_t)instruction_distance(at));
    case OP_IRETURN ... OP_RETURN:
        return leave(n, s, *at);
    case OP_GETSTATIC ... OP_PUTFIELD:
        return access_field(n, s, at, instruction->operand);
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE:
        return invoke(n, s, at, instruction->operand);
    case OP_NEW:
        return create(n, s, VT_UNINITIALIZED + instruction->offset);
    case OP_NEWARRAY:
        return drop(n, s, 'I') && push_value(n, s, DIMENSION + lattice_primitive(n, newarray_kind(at[1])));
    case OP_ANEWARRAY:
        return drop(n, s, 'I') && push_value(n, s, DIMENSION + instruction->operand);
    case OP_MULTIANEWARRAY:
        for (unsigned i = 0; i < at[3]; i++)
            if (!drop(n, s, 'I'))
                return false;
        return push_value(n, s, instruction->operand);
    case OP_ARRAYLENGTH:
        return pop_if(n, s, top == VT_NULL || dimensions_of(top), "array", &top) && push_value(n, s, VT_INT);
    case OP_ATHROW:
        return pop_if(n, s, top < DIMENSION, "object", &top) &&
               require(n, top, n->throwable, "Can only throw Throwable objects");
    case OP_CHECKCAST:
        return drop(n, s, 'A') && push_value(n, s, instruction->operand);
    case OP_IFNULL:
    case OP_IFNONNULL:
        return pop_if(n, s, type_is_reference(top), "object/array", &top);
    default:
        return apply_effect(n, s, &opcode_info[*at]);
    }
}
