/* What each Dalvik instruction needs in its registers, and what it leaves there. */
#include "verify/dex_inference.h"

#define REGISTER(place) (d->instruction.registers[place])

static Content *extra(DexInference *d, unsigned which)
{
    return &d->registers[d->register_count + which];
}

static const Signature *signature_in(DexInference *d, Symbol *descriptor)
{
    const Signature *signature = signature_of(d->pool->symbols, descriptor);
    if (!signature)
        fail_no_memory(&d->thread->error);
    return signature;
}

static Symbol *intern(DexInference *d, Text text)
{
    d->work_left -= (int64_t)text.length;
    Symbol *symbol = symbol_intern(d->pool->symbols, text);
    if (!symbol)
        fail_no_memory(&d->thread->error);
    return symbol;
}

/* Whether an instruction for values of `kind` can move one of the type that starts with `letter`. */
static bool moves_kind(char kind, char letter)
{
    return kind == letter || (kind == 'I' && letter == 'F') || (kind == 'J' && letter == 'D') ||
           (kind == 'L' && letter == '[');
}

static bool read_any(DexInference *d, uint32_t reg, char kind)
{
    return kind == 'L' ? read_reference(d, reg, d->thread->vm->known.object)
                       : read_primitive(d, reg, (char)kind_slots(kind));
}

static bool is_uninitialized(Content content)
{
    return sort_of(content) == SORT_UNINITIALIZED || content == SORT_UNINITIALIZED_THIS;
}

static bool move(DexInference *d)
{
    Content content = d->registers[REGISTER(1)];
    char kind = d->instruction.info->kind;
    /* Compilers do move registers that hold nothing usable. */
    bool passes = (kind == 'L' && is_uninitialized(content)) || (kind != 'J' && content == SORT_NOTHING);
    return (passes || read_any(d, REGISTER(1), kind)) && write_register(d, REGISTER(0), content);
}

static bool move_extra(DexInference *d, unsigned which)
{
    Content content = *extra(d, which);
    char kind = (char)(holds_reference(content) ? 'L' : content >= SORT_LONG ? 'J' : 'I');
    if (!content || kind != d->instruction.info->kind)
        return dex_refuse(d, "%s has nothing of its kind to move", d->instruction.info->mnemonic);
    return write_register(d, REGISTER(0), content);
}

static bool leave(DexInference *d)
{
    const Signature *signature = signature_in(d, d->method->def->descriptor);
    if (!signature)
        return false;
    char kind = d->instruction.info->kind, letter = signature->result.kind;
    if (!moves_kind(kind, letter) && !(kind == 'I' && strchr("ZBCS", letter)))
        return dex_refuse(d, "%s not expected", d->instruction.info->mnemonic);
    if (*extra(d, EXTRA_UNCONSTRUCTED) != SORT_ZERO)
        return dex_refuse(d, "Constructor returning without calling superclass constructor");
    return kind == 'V' || read_typed(d, REGISTER(0), signature->result);
}

static bool compare(DexInference *d)
{
    Opcode like = (Opcode)d->instruction.info->like;
    bool equality = like == OP_IFEQ || like == OP_IFNE || like == OP_IF_ICMPEQ || like == OP_IF_ICMPNE;
    bool references = equality;
    for (uint32_t i = 0; i < d->instruction.register_count; i++)
        references &=
            holds_reference(d->registers[REGISTER(i)]) || is_uninitialized(d->registers[REGISTER(i)]);
    return references || (read_primitive(d, REGISTER(0), 'I') &&
                          (d->instruction.register_count < 2 || read_primitive(d, REGISTER(1), 'I')));
}

static bool compute(DexInference *d)
{
    const OpcodeInfo *like = &opcode_info[d->instruction.info->like];
    uint32_t count = d->instruction.family == FAMILY_COMPUTE && like->pops[1] ? 2 : 1;
    for (uint32_t i = 0; i < count; i++)
        if (!read_primitive(d, REGISTER(d->instruction.register_count - count + i), like->pops[i]))
            return false;
    return write_register(d, REGISTER(0), content_of_type(d, (Type){0, like->pushes[0]}));
}

/* Gives the type of the elements of the array in `reg`. Its kind is 0 for null, and its name is 0 for
 * references of which nothing is known. */
static bool element_type(DexInference *d, uint32_t reg, Type *type)
{
    Content content = d->registers[reg];
    Symbol *name = content_name(content);
    *type = (Type){};
    if (content == SORT_ZERO)
        return true;
    if (content == SORT_UNRESOLVED) {
        type->kind = 'L';
        name = intern(d, TEXT("[Ljava/lang/Object;"));
        return name && read_reference(d, reg, name);
    }
    if (!name || name->text[0] != '[')
        return dex_refuse(d, "%s on v%u, which holds no array", d->instruction.info->mnemonic, reg);
    name = intern(d, text_slice(symbol_text(name), 1, name->length));
    const Signature *signature = name ? signature_in(d, name) : NULL;
    if (signature)
        *type = signature->result;
    return signature;
}

static bool use_element(DexInference *d)
{
    char kind = d->instruction.info->kind;
    Content array = d->registers[REGISTER(1)];
    Type type;
    if (!read_primitive(d, REGISTER(2), 'I') || !element_type(d, REGISTER(1), &type))
        return false;
    if (type.kind && !moves_kind(kind, type.kind))
        return dex_refuse(d, "array type in v%u incompatible with %s", REGISTER(1),
                          d->instruction.info->mnemonic);
    if (d->instruction.family == FAMILY_ARRAY_PUT)
        return kind == 'L' || !type.kind ? read_any(d, REGISTER(0), kind) : read_typed(d, REGISTER(0), type);
    /* A joined array's class may be one that this loader would not find by its name. */
    return write_register(
        d, REGISTER(0),
        !type.kind                 ? (kind == 'J'   ? SORT_WIDE_CONSTANT
                                      : kind == 'L' ? SORT_ZERO
                                                    : SORT_CONSTANT)
        : array == SORT_UNRESOLVED ? SORT_UNRESOLVED
        : sort_of(array) == SORT_LOADED && kind == 'L'
            ? content_of(SORT_LOADED, (uintptr_t)((Class *)content_detail(array))->component)
            : content_of_type(d, type));
}

static bool fill(DexInference *d)
{
    Payload payload;
    Type type;
    dex_payload(d->code.bytes, d->units, d->offset, &d->instruction, &payload);
    return element_type(d, REGISTER(0), &type) &&
           (!type.kind || (!kind_is_reference(type.kind) && kind_size(type.kind) == payload.width) ||
            dex_refuse(d, "array-data size mismatch"));
}

static bool make_array(DexInference *d, Symbol *name)
{
    if (name->text[0] != '[')
        return dex_refuse(d, "%s on ~%s, which is no array type", d->instruction.info->mnemonic, name->text);
    if (d->instruction.family == FAMILY_NEW_ARRAY)
        return read_primitive(d, REGISTER(1), 'I') && write_register(d, REGISTER(0), content_named(name));
    if (name->text[1] != 'I' && !kind_is_reference(name->text[1]))
        return dex_refuse(d, "filled-new-array is only for ints and references");
    for (uint32_t i = 0; i < d->instruction.register_count; i++)
        if (!read_any(d, dex_register(&d->instruction, i), (char)(name->text[1] == 'I' ? 'I' : 'L')))
            return false;
    d->result = content_named(name);
    return true;
}

static void replace_content(DexInference *d, Content old, Content new)
{
    d->work_left -= d->register_count;
    for (uint32_t reg = 0; reg < d->register_count; reg++)
        d->registers[reg] = d->registers[reg] == old ? new : d->registers[reg];
}

static bool make_object(DexInference *d, const Symbol *name)
{
    Content made = content_of(SORT_UNINITIALIZED, d->offset);
    replace_content(d, made, SORT_NOTHING);
    return name->text[0] == '[' ? dex_refuse(d, "new-instance on the array type ~%s", name->text)
                                : write_register(d, REGISTER(0), made);
}

static bool use_field(DexInference *d)
{
    MemberRef ref = pool_member(d->pool, d->instruction.index);
    Symbol *owner = pool_symbol(d->pool, ref.owner);
    const Signature *signature = signature_in(d, ref.descriptor);
    Opcode like = (Opcode)d->instruction.info->like;
    if (!signature)
        return false;
    if (!moves_kind(d->instruction.info->kind, signature->result.kind))
        return dex_refuse(d, "%s on the field %s of type %s", d->instruction.info->mnemonic, ref.name->text,
                          ref.descriptor->text);
    if (d->instruction.register_count == 2 &&
        !(d->registers[REGISTER(1)] == SORT_UNINITIALIZED_THIS && owner == d->method->owner->def->name) &&
        !read_reference(d, REGISTER(1), owner))
        return false;
    return like == OP_PUTFIELD || like == OP_PUTSTATIC
               ? read_typed(d, REGISTER(0), signature->result)
               : write_register(d, REGISTER(0), content_of_type(d, signature->result));
}

/* Optimizers inline constructors, and so skip those of the app's own superclasses. */
static bool may_construct(DexInference *d, Symbol *made, const Symbol *owner, bool is_this)
{
    if (made == owner)
        return true;
    const Class *cls = load_quietly(d, made);
    if (!cls)
        return !d->thread->error;
    while (cls->super && (cls->def->format == FORMAT_DEX || is_this) && cls->name != owner) {
        cls = cls->super;
        is_this = false;
    }
    return cls->name == owner ||
           dex_refuse(d, "a constructor of ~%s cannot initialize a ~%s", owner->text, made->text);
}

static bool construct(DexInference *d, uint32_t reg, const Symbol *owner)
{
    Content content = d->registers[reg];
    bool is_this = content == SORT_UNINITIALIZED_THIS;
    DexInstruction maker;
    if (!is_uninitialized(content))
        return dex_refuse(d, "Expected initialization on uninitialized reference in v%u", reg);
    if (!is_this)
        dex_decode(d->code.bytes, d->units, (uint32_t)(content >> 4), &maker);
    Symbol *made = is_this ? d->method->owner->def->name : pool_symbol(d->pool, maker.index);
    if (!may_construct(d, made, owner, is_this))
        return false;
    replace_content(d, content, content_named(made));
    if (is_this)
        *extra(d, EXTRA_UNCONSTRUCTED) = SORT_ZERO;
    return true;
}

static bool invoke(DexInference *d)
{
    const DexInstruction *call = &d->instruction;
    Opcode like = (Opcode)call->info->like;
    MemberRef ref = pool_member(d->pool, call->index);
    const Signature *signature = signature_in(d, ref.descriptor);
    uint32_t slot = like != OP_INVOKESTATIC && like != OP_INVOKEDYNAMIC;
    bool constructs = ref.name == d->thread->vm->known.init && like == OP_INVOKESPECIAL;
    if (!signature)
        return false;
    if (ref.name->text[0] == '<' && !constructs)
        return dex_refuse(d, "%s cannot call %s", call->info->mnemonic, ref.name->text);
    if (call->register_count != slot + signature->slots)
        return dex_refuse(d, "Rejecting invocation, expected %u argument registers, found %u",
                          slot + signature->slots, call->register_count);
    for (unsigned i = 0; i < signature->count; slot += kind_slots(signature->parameters[i++].kind))
        if (!read_typed(d, dex_register(call, slot), signature->parameters[i]))
            return false;
    d->result = content_of_type(d, signature->result);
    if (like == OP_INVOKESTATIC || like == OP_INVOKEDYNAMIC)
        return true;
    Symbol *owner = pool_symbol(d->pool, ref.owner);
    if (constructs)
        return construct(d, REGISTER(0), owner);
    if (like == OP_INVOKEINTERFACE)
        return read_any(d, REGISTER(0), 'L');
    return read_reference(d, REGISTER(0), owner) &&
           (like != OP_INVOKESPECIAL || read_reference(d, REGISTER(0), d->method->owner->def->name));
}

static const Symbol *constant_class(const DexInference *d)
{
    const KnownSymbols *known = &d->thread->vm->known;
    DexIndex index = (DexIndex)d->instruction.info->index;
    return index == INDEX_STRING  ? known->string
           : index == INDEX_TYPE  ? known->class_
           : index == INDEX_PROTO ? known->method_type
                                  : known->method_handle;
}

bool apply_instruction(DexInference *d)
{
    const DexInstruction *instruction = &d->instruction;
    Symbol *named = instruction->info->index == INDEX_TYPE ? pool_symbol(d->pool, instruction->index) : NULL;
    switch (instruction->family) {
    case FAMILY_NOP:
    case FAMILY_GOTO:
        return true;
    case FAMILY_MOVE:
        return move(d);
    case FAMILY_MOVE_RESULT:
        return move_extra(d, EXTRA_RESULT);
    case FAMILY_MOVE_EXCEPTION:
        return move_extra(d, EXTRA_EXCEPTION);
    case FAMILY_RETURN:
        return leave(d);
    case FAMILY_CONST:
        return write_register(d, REGISTER(0),
                              instruction->info->kind == 'J' ? SORT_WIDE_CONSTANT
                              : instruction->literal         ? SORT_CONSTANT
                                                             : SORT_ZERO);
    case FAMILY_LOAD_CONSTANT:
        return write_register(d, REGISTER(0), content_named(constant_class(d)));
    case FAMILY_MONITOR:
        return read_any(d, REGISTER(0), 'L');
    case FAMILY_CHECK_CAST:
        return read_any(d, REGISTER(0), 'L') && write_register(d, REGISTER(0), content_named(named));
    case FAMILY_INSTANCE_OF:
        return read_any(d, REGISTER(1), 'L') && write_register(d, REGISTER(0), SORT_INT);
    case FAMILY_LENGTH:
        return element_type(d, REGISTER(1), &(Type){}) && write_register(d, REGISTER(0), SORT_INT);
    case FAMILY_NEW:
        return named && make_object(d, named);
    case FAMILY_NEW_ARRAY:
    case FAMILY_FILLED_ARRAY:
        return named && make_array(d, named);
    case FAMILY_FILL:
        return fill(d);
    case FAMILY_THROW:
        return read_reference(d, REGISTER(0), d->thread->vm->known.throwable);
    case FAMILY_SWITCH:
        return read_primitive(d, REGISTER(0), 'I');
    case FAMILY_IF:
        return compare(d);
    case FAMILY_ARRAY_GET:
    case FAMILY_ARRAY_PUT:
        return use_element(d);
    case FAMILY_FIELD:
        return use_field(d);
    case FAMILY_INVOKE:
        return invoke(d);
    case FAMILY_COMPUTE:
    case FAMILY_COMPUTE_LITERAL:
    case FAMILY_NOT:
        return compute(d);
    default:
        return dex_refuse(d, "encountered data table in instruction stream");
    }
}
