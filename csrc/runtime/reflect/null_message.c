/* The message of a NullPointerException that an instruction threw (JEP 358), in HotSpot's words. */
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"
#include "runtime/reflect/origins.h"
#include "runtime/reflect/sites.h"

/* How many steps of an access path are shown; and how many in all, since indexes do not count as steps. */
enum { MAX_DETAIL = 5, MAX_TERMS = 1000 };

typedef struct Message {
    Buffer text;
    const Method *method;
    Origins origins;
    unsigned terms;
} Message;

static void describe_owner(Message *m, MemberRef member)
{
    const Symbol *name = pool_symbol(m->origins.pool, member.owner);
    bool familiar = SYMBOL_IS(name, "java/lang/Object") || SYMBOL_IS(name, "java/lang/String");
    buffer_format(&m->text, "~%s.%s", name->text + (familiar ? strlen("java/lang/") : 0), member.name->text);
}

static void describe_call(Message *m, MemberRef member)
{
    describe_owner(m, member);
    buffer_append(&m->text, TEXT("("));
    Text rest = text_slice(symbol_text(member.descriptor), 1, member.descriptor->length);
    for (const char *separator = ""; rest.data[0] != ')'; separator = ", ") {
        Buffer type = {};
        describe_type(&type, descriptor_next(&rest));
        bool familiar = text_starts_with(buffer_text(&type), TEXT("java.lang.Object")) ||
                        text_starts_with(buffer_text(&type), TEXT("java.lang.String"));
        buffer_format(&m->text, "%s%s", separator,
                      buffer_string(&type) + (familiar ? strlen("java.lang.") : 0));
        buffer_free(&type);
    }
    buffer_append(&m->text, TEXT(")"));
}

/* From the LocalVariableTable, or NULL. */
static const Symbol *local_name(const Message *m, uint32_t offset, uint32_t slot)
{
    AttributeWalk walk = attributes_at(m->method->owner->def, m->origins.code.attributes);
    while (attribute_find(&walk, TEXT("LocalVariableTable"))) {
        for (size_t at = 2; at + 10 <= walk.contents.length; at += 10) {
            const uint8_t *row = (const uint8_t *)walk.contents.data + at;
            uint32_t start = load_u2(row), name = load_u2(row + 4);
            if (offset >= start && offset <= start + load_u2(row + 2) && load_u2(row + 8) == slot &&
                pool_tag(walk.pool, name) == TAG_UTF8)
                return pool_utf8(walk.pool, name);
        }
    }
    return NULL;
}

/* Which parameter arrives in a local, counting from 1; or 0. */
static unsigned parameter_number(const Message *m, uint32_t slot)
{
    const Signature *signature = signature_of(m->origins.pool->symbols, m->method->def->descriptor);
    uint32_t at = !(m->method->def->flags & ACC_STATIC);
    for (unsigned i = 0; signature && i < signature->count && at <= slot; i++) {
        at += kind_slots(signature->parameters[i].kind);
        if (slot < at)
            return i + 1;
    }
    return 0;
}

static void describe_local(Message *m, uint32_t offset, uint64_t written)
{
    uint32_t slot = instruction_local(m->origins.code.bytes + offset);
    const Symbol *name = local_name(m, offset, slot);
    bool untouched = slot < 64 && !(written >> slot & 1);
    if (name)
        buffer_append(&m->text, symbol_text(name));
    else if (untouched && !slot && !(m->method->def->flags & ACC_STATIC))
        buffer_append(&m->text, TEXT("this"));
    else if (untouched && parameter_number(m, slot))
        buffer_format(&m->text, "<parameter%u>", parameter_number(m, slot));
    else
        buffer_format(&m->text, "<local%u>", slot);
}

/* Where the value `depth` slots below the top of the stack before `offset` was pushed. */
static uint32_t origin_of(const Message *m, uint32_t offset, uint32_t depth)
{
    const OriginState *state = m->origins.states[offset];
    return state && depth < state->depth ? state->origins[state->depth - 1 - depth] : NO_ORIGIN;
}

static bool is_call(Opcode opcode)
{
    return opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEINTERFACE;
}

/* Writes the expression that gave such a value. False when there are no words for it. */
static bool describe_value(Message *m, uint32_t offset, uint32_t depth, int detail)
{
    uint32_t origin = origin_of(m, offset, depth);
    if (detail <= 0 || origin == NO_ORIGIN || m->terms++ > MAX_TERMS)
        return false;
    const uint8_t *at = m->origins.code.bytes + origin;
    Opcode opcode = *at == OP_WIDE ? at[1] : *at;
    MemberRef member;
    if (opcode == OP_ILOAD || opcode == OP_ALOAD || (opcode >= OP_ILOAD_0 && opcode <= OP_ILOAD_3) ||
        (opcode >= OP_ALOAD_0 && opcode <= OP_ALOAD_3)) {
        describe_local(m, origin, m->origins.states[offset]->written);
    } else if (opcode == OP_ACONST_NULL) {
        buffer_append(&m->text, TEXT("null"));
    } else if (opcode >= OP_ICONST_M1 && opcode <= OP_ICONST_5) {
        buffer_format(&m->text, "%d", (int)opcode - OP_ICONST_0);
    } else if (opcode == OP_BIPUSH || opcode == OP_SIPUSH) {
        buffer_format(&m->text, "%d", opcode == OP_BIPUSH ? (int8_t)at[1] : (int16_t)load_u2(at + 1));
    } else if (opcode == OP_IALOAD || opcode == OP_AALOAD) {
        buffer_append(&m->text, describe_value(m, origin, 1, detail - 1) ? TEXT("[") : TEXT("<array>["));
        buffer_append(&m->text, describe_value(m, origin, 0, detail) ? TEXT("]") : TEXT("...]"));
    } else if (!instruction_member(m->origins.pool, at, &member) || opcode == OP_INVOKEDYNAMIC) {
        return false;
    } else if (opcode == OP_GETFIELD) {
        buffer_format(&m->text, "%s%s", describe_value(m, origin, 0, detail - 1) ? "." : "",
                      member.name->text);
    } else if (is_call(opcode) && member.descriptor->text[0] == '(') {
        describe_call(m, member);
    } else {
        describe_owner(m, member);
    }
    return true;
}

/* Writes what the instruction could not do, and gives how deep in the stack its null was. -1 for an
 * instruction that throws no such exception itself. */
static int describe_action(Message *m, const uint8_t *at)
{
    static const char *const elements[] = {"int",    "long",         "float", "double",
                                           "object", "byte/boolean", "char",  "short"};
    Opcode opcode = *at;
    if (opcode >= OP_IALOAD && opcode <= OP_SALOAD) {
        buffer_format(&m->text, "Cannot load from %s array", elements[opcode - OP_IALOAD]);
        return 1;
    }
    if (opcode >= OP_IASTORE && opcode <= OP_SASTORE) {
        buffer_format(&m->text, "Cannot store to %s array", elements[opcode - OP_IASTORE]);
        return opcode == OP_LASTORE || opcode == OP_DASTORE ? 3 : 2;
    }
    const char *words = opcode == OP_ARRAYLENGTH    ? "read the array length"
                        : opcode == OP_ATHROW       ? "throw exception"
                        : opcode == OP_MONITORENTER ? "enter synchronized block"
                        : opcode == OP_MONITOREXIT  ? "exit synchronized block"
                                                    : NULL;
    if (words) {
        buffer_format(&m->text, "Cannot %s", words);
        return 0;
    }
    MemberRef member;
    const Signature *type = instruction_member(m->origins.pool, at, &member);
    if (type && (opcode == OP_GETFIELD || opcode == OP_PUTFIELD)) {
        buffer_format(&m->text, "Cannot %s field \"%s\"", opcode == OP_GETFIELD ? "read" : "assign",
                      member.name->text);
        return opcode == OP_GETFIELD ? 0 : (int)kind_slots(type->result.kind);
    }
    if (!type || !is_call(opcode) || opcode == OP_INVOKESTATIC || member.name->text[0] == '<' ||
        member.descriptor->text[0] != '(')
        return -1;
    buffer_append(&m->text, TEXT("Cannot invoke \""));
    describe_call(m, member);
    buffer_append(&m->text, TEXT("\""));
    return type->slots;
}

static bool starts_instruction(const Code *code, uint32_t offset)
{
    uint32_t at = 0, length = 1;
    for (; length && at <= offset && at < code->length; at += length) {
        length = instruction_length(code, at);
        if (length && at == offset)
            return true;
    }
    return false;
}

NATIVE(get_message)
{
    Site site;
    if (!backtrace_origin(thread, args[0].o, &site) || !site.method->def->code ||
        site.method->owner->state < STATE_LINKED || class_is_dex(site.method->owner))
        return NO_VALUE;
    Message m = {.method = site.method};
    uint32_t offset = (uint32_t)site.offset;
    bool traced = origins_find(&m.origins, site.method);
    const Code *code = &m.origins.code;
    int depth = starts_instruction(code, offset) ? describe_action(&m, code->bytes + offset) : -1;
    uint32_t origin = traced && depth >= 0 ? origin_of(&m, offset, (uint32_t)depth) : NO_ORIGIN;
    if (origin != NO_ORIGIN) {
        buffer_format(&m.text, " because %s\"", is_call(code->bytes[origin]) ? "the return value of " : "");
        if (describe_value(&m, offset, (uint32_t)depth, MAX_DETAIL))
            buffer_append(&m.text, TEXT("\" is null"));
    }
    Object *message = depth >= 0 && !m.text.failed ? string_new(thread, buffer_text(&m.text)) : NULL;
    buffer_free(&m.text);
    origins_free(&m.origins);
    return object_value(message);
}

const Native null_message_natives[] = {
    OF_CLASS("java/lang/NullPointerException"),
    BIND("getExtendedNPEMessage()Ljava/lang/String;", get_message),
    {},
};
