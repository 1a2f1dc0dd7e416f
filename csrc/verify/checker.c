/* The type checker's pass over a method, and its rules for instructions (JVMS 4.10.1.6, 4.10.1.9). */
#include "verify/checker.h"

static bool reject_local_type(Checker *c, uint32_t index, VType wanted)
{
    return reject_type(c, (Evidence){c->locals[index], FROM_LOCAL, index}, by_rule(wanted),
                       "Bad local variable type");
}

/* `wanted` is a primitive type or VT_ANY_REFERENCE. A pair of slots is never split, so one tells all. */
static inline bool check_local(Checker *c, uint32_t index, VType wanted)
{
    if (type_is_wide(wanted) && index + 1 >= c->local_count)
        return reject_local(c, index, "get long/double overflows locals");
    if (UNLIKELY(index >= c->v->code.max_locals))
        return reject_local(c, index, "Local variable table overflow");
    VType type = c->locals[index];
    return (wanted == VT_ANY_REFERENCE ? type_is_reference(type) : type == wanted) ||
           reject_local_type(c, index, wanted);
}

static inline bool load(Checker *c, uint32_t index, VType wanted)
{
    if (!check_local(c, index, wanted))
        return false;
    return type_is_wide(wanted) ? push_value(c, wanted) : push(c, c->locals[index]);
}

/* Like pop_value, but blames the lower slot of a long or double, as HotSpot does outside calls, field
 * accesses and returns. */
static inline bool pop_operand(Checker *c, VType type)
{
    if (type_is_wide(type) && c->top > c->stack)
        c->top--; /* a pair of slots is never split, so the lower tells all */
    return pop(c, type);
}

/* Like push_value, but an overflow leaves the operands in place for the message. */
static inline bool push_result(Checker *c, VType type)
{
    return type_is_wide(type) && c->limit - c->top < 2 ? reject_stack_size(c, true) : push_value(c, type);
}

/* Handlers see the locals as they are before a store. */
static bool store(Checker *c, uint32_t index, VType wanted)
{
    if (!check_due_handlers(c) || !(wanted == VT_ANY_REFERENCE ? pop_reference(c) : pop_operand(c, wanted)))
        return false;
    VType type = *c->top, *locals = c->locals;
    uint32_t last = index + type_is_wide(type);
    if (last >= c->v->code.max_locals)
        return reject_local(c, index, "Local variable table overflow");
    if (locals[index] == type)
        return true;
    if (type_is_wide_end(locals[index]))
        locals[index - 1] = VT_TOP;
    if (type_is_wide(locals[last]))
        locals[last + 1] = VT_TOP;
    locals[last] = type_end(type);
    locals[index] = type;
    if (last >= c->local_count)
        c->local_count = last + 1;
    if (c->v->code.handler_count)
        c->handlers_due = c->v->offset + 1;
    return true;
}

static inline VType type_of_effect(char letter)
{
    return letter == 'A' ? VT_ANY_REFERENCE : type_of_primitive(letter);
}

/* A load, a store or iinc, in any of its forms. */
static bool check_local_access(Checker *c, const uint8_t *at)
{
    unsigned opcode = *at == OP_WIDE ? at[1] : *at;
    const OpcodeInfo *info = &opcode_info[opcode];
    uint32_t index = instruction_local(at);
    if (opcode == OP_RET)
        return *at == OP_WIDE ? reject_code(c, "Bad wide instruction")
                              : reject_code(c, "Bad instruction: %02x", opcode);
    if (opcode == OP_IINC)
        return check_local(c, index, VT_INT);
    return info->pops[0] ? store(c, index, type_of_effect(info->pops[0]))
                         : load(c, index, type_of_effect(info->pushes[0]));
}

/* For an instruction whose entry in the opcode list tells all, which none that pushes a reference does. */
static bool apply_effect(Checker *c, unsigned opcode)
{
    const OpcodeInfo *info = &opcode_info[opcode];
    for (size_t i = !!info->pops[0] + !!info->pops[1]; i--;)
        if (!(info->pops[i] == 'A' ? pop_reference(c) : pop_operand(c, type_of_primitive(info->pops[i]))))
            return false;
    return !info->pushes[0] || push_result(c, type_of_primitive(info->pushes[0]));
}

static bool reject_operand(Checker *c, VType wanted, unsigned opcode)
{
    return reject_type(c, last_popped(c), wanted == VT_NOTHING ? NO_EVIDENCE : by_rule(wanted),
                       "Bad type on operand stack in %s", opcode_info[opcode].mnemonic);
}

/* A stack map can put top on the stack. Only JDK 8 lets it be moved. */
static inline bool is_category_1(const Checker *c, VType type)
{
    return LIKELY(type_is_narrow(type)) || (type == VT_TOP && c->v->vm->feature <= 8);
}

static inline bool pop_narrow(Checker *c)
{
    return pop(c, is_category_1(c, c->top[-1]) ? c->top[-1] : VT_ANY_NARROW);
}

/* pop, dup, swap and their like. */
static bool shuffle(Checker *c, unsigned opcode)
{
    const OpcodeInfo *info = &opcode_info[opcode];
    VType taken[4] = {};
    for (size_t count = 0; info->pops[count];) {
        if (!shuffle_cuts_at(opcode, count + 1)) {
            if (!pop_any(c))
                return false;
            VType type = taken[count++] = *c->top;
            if (type_is_wide_end(type)) {
                taken[count++] = *--c->top;
                continue;
            }
            if (!is_category_1(c, type))
                return reject_operand(c, VT_NOTHING, opcode);
        }
        if (!pop_narrow(c))
            return false;
        taken[count++] = *c->top;
    }
    for (const char *slot = info->pushes; *slot; slot++)
        if (!push(c, taken[*slot - '1']))
            return false;
    return true;
}

static VType primitive_array(Checker *c, char kind)
{
    return verifier_intern(c->v, (Text){(char[]){'[', kind}, 2});
}

/* Pops an index, and an array of the kind that the instruction needs, or null. */
static bool pop_element_place(Checker *c, unsigned opcode)
{
    if (!pop(c, VT_INT) || !pop_reference(c))
        return false;
    char kind = array_access_kind(opcode);
    char found = (char)(type_is_array(c->v, *c->top) ? verifier_symbol(c->v, *c->top)->text[1] : 0);
    if (*c->top == VT_NULL || found == kind ||
        (kind == 'A' ? kind_is_reference(found) : kind == 'B' && found == 'Z'))
        return true;
    return reject_operand(c,
                          kind == 'A'   ? VT_ANY_REFERENCE
                          : kind == 'B' ? VT_NOTHING
                                        : primitive_array(c, kind),
                          opcode);
}

static bool check_array_load(Checker *c, unsigned opcode)
{
    if (!pop_element_place(c, opcode))
        return false;
    if (opcode != OP_AALOAD)
        return push_result(c, type_of_primitive(array_access_kind(opcode)));
    if (*c->top == VT_NULL)
        return push(c, VT_NULL);
    Text array = symbol_text(verifier_symbol(c->v, *c->top));
    VType component = type_named_by(c->v, text_slice(array, 1, array.length));
    return !c->v->stopped && push(c, component ? component : VT_TOP);
}

static bool check_array_store(Checker *c, unsigned opcode)
{
    VType value =
        opcode == OP_AASTORE ? c->v->space->known.object : type_of_primitive(array_access_kind(opcode));
    return pop_operand(c, value) && pop_element_place(c, opcode);
}

static bool check_constant(Checker *c, unsigned opcode, uint32_t index)
{
    Verifier *v = c->v;
    Tag tag = pool_tag(&v->pool, index);
    VType type = verifier_constant_type(v, tag);
    if (tag == TAG_DYNAMIC) {
        const Signature *signature = verifier_signature(v, pool_member(&v->pool, index).descriptor);
        if (!signature)
            return false;
        type = type_of(signature->result);
    }
    return type && type_is_wide(type) == (opcode == OP_LDC2_W) ? push_value(c, type)
                                                               : reject_constant(c, index);
}

static bool push_array_of(Checker *c, VType component)
{
    Verifier *v = c->v;
    const Symbol *name = verifier_symbol(v, component);
    Buffer *text = &v->space->text;
    bool nested = name->text[0] == '[';
    if (nested && v->vm->feature > 8 && strspn(name->text, "[") >= MAX_DIMENSIONS)
        return reject_code(c, "Illegal anewarray instruction, array has more than 255 dimensions");
    buffer_clear(text);
    buffer_append(text, nested ? TEXT("[") : TEXT("[L"));
    buffer_append(text, symbol_text(name));
    buffer_append(text, nested ? TEXT("") : TEXT(";"));
    VType array = text->failed ? verifier_no_memory(v) : verifier_intern(v, buffer_text(text));
    return array && verifier_spend(v, name->length) && push(c, array);
}

static bool check_multianewarray(Checker *c, Evidence array, unsigned dimensions)
{
    size_t most = strspn(verifier_symbol(c->v, array.type)->text, "[");
    if (!most)
        return reject_type(c, array, NO_EVIDENCE,
                           "Illegal constant pool index in multianewarray instruction");
    if (!dimensions || dimensions > most)
        return reject_code(c, "Illegal dimension in multianewarray instruction: %u", dimensions);
    while (dimensions--)
        if (!pop(c, VT_INT))
            return false;
    return push(c, array.type);
}

/* An instruction that names a class. */
static bool check_class_use(Checker *c, const uint8_t *at)
{
    const Verifier *v = c->v;
    uint32_t index = load_u2(at + 1);
    if (pool_tag(&v->pool, index) != TAG_CLASS)
        return reject_constant(c, index);
    VType type = pool_symbol_id(&v->pool, index);
    switch (*at) {
    case OP_NEW:
        return type_is_array(v, type)
                   ? reject_type(c, in_pool(type, index), NO_EVIDENCE, "Illegal new instruction")
                   : push(c, VT_UNINITIALIZED + v->offset);
    case OP_ANEWARRAY:
        return pop(c, VT_INT) && push_array_of(c, type);
    case OP_MULTIANEWARRAY:
        return check_multianewarray(c, in_pool(type, index), at[3]);
    default:
        return pop(c, v->space->known.object) && push(c, *at == OP_CHECKCAST ? type : VT_INT);
    }
}

static bool check_newarray(Checker *c, char kind)
{
    if (!kind)
        return reject_code(c, "Illegal newarray instruction");
    VType array = primitive_array(c, kind);
    return array && pop(c, VT_INT) && push(c, array);
}

static bool check_switch(Checker *c)
{
    const Verifier *v = c->v;
    if (!switch_is_well_padded(v))
        return reject_code(c, "Nonzero padding byte in lookupswitch or tableswitch");
    if (!pop(c, VT_INT))
        return false;
    if (!instruction_length(&v->code, v->offset))
        return reject_code(c, "low must be less than or equal to high in tableswitch");
    Switch choice = switch_at(&v->code, v->offset);
    if (!switch_is_sorted(&choice))
        return reject_code(c, "Bad lookupswitch instruction");
    bool ok = check_jump(c, choice.default_distance);
    for (uint32_t i = 0; ok && i < choice.count; i++)
        ok = check_jump(c, switch_distance(&choice, i));
    return ok;
}

/* The value has been popped. */
static bool check_result(Checker *c)
{
    if (c->result != VT_TOP && is_assignable(c->v, *c->top, c->result))
        return true;
    const Signature *signature = verifier_signature(c->v, c->v->method->descriptor);
    if (!signature)
        return false;
    Evidence wanted = {c->result, FROM_SIGNATURE, (size_t)signature->result.kind};
    return reject_type(c, last_popped(c), wanted, "%s",
                       c->result != VT_TOP      ? "Bad return type"
                       : c->v->vm->feature <= 8 ? "Method expects a return value"
                                                : "Method does not expect a return value");
}

static bool check_void_return(Checker *c)
{
    if (c->result != VT_TOP)
        return reject_code(c, "Method expects a return value");
    return !c->this_uninitialized || c->v->method->name != c->v->vm->known.init ||
           reject_code(c, "Constructor must call super() or this() before return");
}

static inline bool check_instruction(Checker *c, const uint8_t *at)
{
    unsigned opcode = *at;
    switch (opcode) {
    case OP_ACONST_NULL:
        return push(c, VT_NULL);
    case OP_ICONST_M1 ... OP_ICONST_5:
    case OP_BIPUSH:
    case OP_SIPUSH:
        return push(c, VT_INT);
    case OP_LDC ... OP_LDC2_W:
        return check_constant(c, opcode, instruction_pool_index(at));
    case OP_ALOAD:
        return load(c, at[1], VT_ANY_REFERENCE);
    case OP_ALOAD_0 ... OP_ALOAD_3:
        return load(c, opcode - OP_ALOAD_0, VT_ANY_REFERENCE);
    case OP_ILOAD ... OP_DLOAD:
    case OP_ILOAD_0 ... OP_DLOAD_3:
    case OP_ISTORE ... OP_ASTORE_3:
    case OP_IINC:
    case OP_RET:
    case OP_WIDE:
        return check_local_access(c, at);
    case OP_IALOAD ... OP_SALOAD:
        return check_array_load(c, opcode);
    case OP_IASTORE ... OP_SASTORE:
        return check_array_store(c, opcode);
    case OP_POP:
        return pop_narrow(c);
    case OP_DUP:
        return is_category_1(c, c->top[-1]) ? push(c, c->top[-1]) : pop_narrow(c);
    case OP_POP2:
    case OP_DUP_X1 ... OP_SWAP:
        return shuffle(c, opcode);
    case OP_IFEQ ... OP_GOTO:
    case OP_IFNULL ... OP_GOTO_W:
        return apply_effect(c, opcode) && check_jump(c, instruction_distance(at));
    case OP_TABLESWITCH:
    case OP_LOOKUPSWITCH:
        return check_switch(c);
    case OP_IRETURN ... OP_DRETURN:
        return pop_value(c, type_of_primitive(opcode_info[opcode].pops[0])) && check_result(c);
    case OP_ARETURN:
        return pop_reference(c) && check_result(c);
    case OP_RETURN:
        return check_void_return(c);
    case OP_GETSTATIC ... OP_PUTFIELD:
        return check_field_access(c, at);
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC:
        return check_invoke(c, at);
    case OP_NEW:
    case OP_ANEWARRAY:
    case OP_CHECKCAST:
    case OP_INSTANCEOF:
    case OP_MULTIANEWARRAY:
        return check_class_use(c, at);
    case OP_NEWARRAY:
        return check_newarray(c, newarray_kind(at[1]));
    case OP_ARRAYLENGTH:
        return pop_reference(c) &&
               (*c->top == VT_NULL || type_is_array(c->v, *c->top) ||
                reject_operand(c, VT_NOTHING, opcode)) &&
               push(c, VT_INT);
    case OP_ATHROW:
        return pop(c, c->v->space->known.throwable);
    case OP_JSR:
    case OP_JSR_W ... UINT8_MAX:
        return reject_code(c, "Bad instruction: %02x", opcode);
    default:
        return apply_effect(c, opcode);
    }
}

static bool reject_missing_frame(Checker *c, const MapFrame *next)
{
    const char *message = "Expecting a stack map frame";
    if (next->offset == UINT32_MAX)
        return reject_code(c, "%s", message);
    return check_fail(c,
                      &(Fault){.offset = c->v->offset, .reason = "Expected stackmap frame at this location."},
                      "%s", message);
}

static bool check_code(Checker *c)
{
    Verifier *v = c->v;
    const Code code = v->code;
    const MapFrame *frame = v->space->frames.items;
    bool falls_through = true;
    for (uint32_t offset = 0; offset < code.length;) {
        v->offset = offset;
        if (offset == frame->offset) {
            if (!enter_frame(c, frame++, falls_through))
                return false;
        } else if (UNLIKELY(!falls_through)) {
            return reject_missing_frame(c, frame);
        }
        c->top_before = c->top;
        const OpcodeInfo *info = &opcode_info[code.bytes[offset]];
        if (!check_instruction(c, code.bytes + offset) || !check_due_handlers(c))
            return false;
        falls_through = info->flow <= FLOW_BRANCH;
        offset += LIKELY(info->length) ? info->length : instruction_varying_length(&v->code, offset);
    }
    v->offset = code.length;
    return !falls_through || reject_code(c, "Control flow falls through code end");
}

bool check_types(Verifier *v)
{
    Checker c = {.v = v, .this_type = v->this_name};
    for (uint32_t i = 0; i < 2 * v->def->method_count; i++) {
        const MethodDef *method = verifier_method_at(v, i);
        if (method &&
            !(verifier_begin_method(v, method) && enter_method(&c) && mark_instructions(&c) &&
              check_handler_table(&c) && check_variable_ranges(&c) && read_stack_map(&c) && check_code(&c)))
            return false;
    }
    return true;
}
