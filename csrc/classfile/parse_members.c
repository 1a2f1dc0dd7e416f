/* Fields and methods (JVMS 4.5 and 4.6). */
#include "classfile/parser_state.h"
#include "model/descriptor.h"

enum { MEMBER_HEADER = 8, MAX_ARGUMENT_SLOTS = 255 };

/* Notes the name and descriptor in a member's checked header; false if an earlier member has them too. */
static bool is_first_declaration(Parser *p, const uint8_t *header)
{
    const uint32_t *ids = p->pool.values;
    return !p->strict ||
           keyset_add(&p->memory->keys, (uint64_t)ids[load_u2(header + 2)] << 32 | ids[load_u2(header + 4)]);
}

static bool reject_duplicate(Parser *p, const char *what, const Symbol *name, const Symbol *descriptor)
{
    return reject(p, "Duplicate %s name \"%s\" with signature \"~%s\"", what, name->text, descriptor->text);
}

static bool check_constant_type(Parser *p, const FieldDef *field)
{
    Tag wanted = TAG_INTEGER;
    switch (field->descriptor->text[0]) {
    case '[':
        return reject(p, "Unable to set initial value %u", field->constant);
    case 'L':
        if (p->options->from_dex && SYMBOL_IS(field->descriptor, "Ljava/lang/Class;") &&
            has_tag(p, field->constant, TAG_CLASS))
            return true;
        return (SYMBOL_IS(field->descriptor, "Ljava/lang/String;") &&
                has_tag(p, field->constant, TAG_STRING)) ||
               reject(p, "Bad string initial value");
    case 'J':
        wanted = TAG_LONG;
        break;
    case 'F':
        wanted = TAG_FLOAT;
        break;
    case 'D':
        wanted = TAG_DOUBLE;
        break;
    default:
        break;
    }
    return has_tag(p, field->constant, wanted) || reject(p, "Inconsistent constant value type");
}

static bool parse_constant_value(Parser *p, FieldDef *field, uint32_t length)
{
    if (!(field->flags & ACC_STATIC))
        return take(p, length) != NULL;
    if (field->constant)
        return reject(p, "Duplicate ConstantValue attribute");
    if (length != 2)
        return reject(p, "Invalid ConstantValue field attribute length %u", length);
    if (!take_u2(p, &field->constant))
        return false;
    if (!field->constant || field->constant >= p->pool.count)
        return reject(p, "Bad initial value index %u in ConstantValue attribute", field->constant);
    return check_constant_type(p, field);
}

static bool parse_field(Parser *p, FieldDef *field, const uint8_t *header)
{
    *field = (FieldDef){.name = utf8_at(p, load_u2(header + 2)),
                        .descriptor = utf8_at(p, load_u2(header + 4)),
                        .attributes = position(p) - 2,
                        .flags = load_u2(header)};
    if (!check_field_flags(p, &field->flags))
        return false;
    if (!field->name)
        return reject(p, "Invalid constant pool index %u for field name", load_u2(header + 2));
    if (!check_name(p, field->name, SYNTAX_FIELD_NAME))
        return false;
    if (!field->descriptor)
        return reject(p, "Invalid constant pool index %u for field signature", load_u2(header + 4));
    bool ok = check_field_descriptor(p, field->name, field->descriptor);
    Attributes list = {.place = IN_FIELD};
    for (uint32_t left = load_u2(header + 6); ok && left; left--)
        ok = parse_attribute_header(p, &list) &&
             (list.kind == ATTRIBUTE_CONSTANT_VALUE ? parse_constant_value(p, field, list.length)
                                                    : parse_common_attribute(p, &list, &field->flags));
    return ok;
}

bool parse_fields(Parser *p)
{
    ParseMemory *memory = p->memory;
    if (!take_u2(p, &p->def.field_count) || !reset_keys(p, &memory->keys, p->def.field_count))
        return false;
    if (!VECTOR_RESERVE(&memory->fields, p->def.field_count))
        return fail_no_memory(p->error);
    p->def.fields = memory->fields.items;
    const FieldDef *duplicate = NULL;
    for (uint32_t i = 0; i < p->def.field_count; i++) {
        const uint8_t *header = take(p, MEMBER_HEADER);
        if (!header || !parse_field(p, &memory->fields.items[i], header))
            return false;
        if (!is_first_declaration(p, header) && !duplicate)
            duplicate = &p->def.fields[i];
    }
    return !duplicate || reject_duplicate(p, "field", duplicate->name, duplicate->descriptor);
}

/* The locals that the arguments take, for a checked descriptor. Every method may have the same one, so a long
 * one is read only once. */
static unsigned argument_slots(const Parser *p, const MethodDef *method)
{
    constexpr uint32_t LONG_DESCRIPTOR = 512;
    const char *at = method->descriptor->text + 1, *end = at + method->descriptor->length;
    unsigned slots = !(method->flags & ACC_STATIC);
    const Signature *known = method->descriptor->length > LONG_DESCRIPTOR
                                 ? signature_of(p->pool.symbols, method->descriptor)
                                 : NULL;
    if (known)
        return slots + known->slots;
    for (; *at != ')'; at++) {
        slots += *at == 'J' || *at == 'D' ? 2 : 1;
        while (*at == '[')
            at++;
        if (*at == 'L')
            at = memchr(at, ';', (size_t)(end - at));
    }
    return slots;
}

static bool parse_exceptions(Parser *p, uint32_t length)
{
    uint32_t count;
    const uint8_t *row = take_rows(p, 2, &count);
    if (!row)
        return false;
    for (uint32_t i = 0; i < count; i++, row += 2)
        if (!has_tag(p, load_u2(row), TAG_CLASS))
            return reject(p, "Exception name has bad type at constant pool %u", load_u2(row));
    return length == 2 + 2 * count || reject(p, "Exceptions attribute has wrong length");
}

static bool parse_method_parameters(Parser *p, uint32_t length)
{
    const uint8_t *count = take(p, 1);
    if (count && length != 1 + 4U * *count)
        return fail(p->error, ERROR_CLASS_FORMAT,
                    "Invalid MethodParameters method attribute length %u in class file", length);
    return count && take(p, length - 1);
}

static bool parse_method_attribute(Parser *p, MethodDef *method, const Attributes *list, unsigned slots)
{
    switch (list->kind) {
    case ATTRIBUTE_CODE:
        if (method->flags & (ACC_NATIVE | ACC_ABSTRACT))
            return reject(p, "Code attribute in native or abstract methods");
        return check_attribute_once(p, list) && parse_code(p, method, list->length, slots);
    case ATTRIBUTE_EXCEPTIONS:
        return check_attribute_once(p, list) && parse_exceptions(p, list->length);
    case ATTRIBUTE_METHOD_PARAMETERS:
        return check_attribute_once(p, list) && parse_method_parameters(p, list->length);
    default:
        return parse_common_attribute(p, list, &method->flags);
    }
}

static bool parse_method(Parser *p, MethodDef *method, const uint8_t *header)
{
    Symbol *name = utf8_at(p, load_u2(header + 2)), *descriptor = utf8_at(p, load_u2(header + 4));
    *method = (MethodDef){name, descriptor, .attributes = position(p) - 2, .flags = load_u2(header)};
    if (!name)
        return reject(p, "Illegal constant pool index %u for method name", load_u2(header + 2));
    if (!check_name(p, name, SYNTAX_METHOD_NAME))
        return false;
    if (!descriptor)
        return reject(p, "Illegal constant pool index %u for method signature", load_u2(header + 4));
    if (!check_method_flags(p, &method->flags, name) ||
        (name->text[0] == '<' && !check_initializer_descriptor(p, name, descriptor)) ||
        !check_spelling(p, descriptor, SYNTAX_METHOD_DESCRIPTOR, name->text))
        return false;
    unsigned slots = argument_slots(p, method);
    if (slots > MAX_ARGUMENT_SLOTS)
        return reject(p, "Too many arguments in method signature");
    Attributes list = {.place = IN_METHOD};
    for (uint32_t left = load_u2(header + 6); left; left--)
        if (!parse_attribute_header(p, &list) || !parse_method_attribute(p, method, &list, slots))
            return false;
    if (method->code)
        return check_variable_tables(p);
    return method->flags & (ACC_NATIVE | ACC_ABSTRACT) ||
           reject(p, "Absent Code attribute in method that is not native or abstract");
}

bool parse_methods(Parser *p)
{
    ParseMemory *memory = p->memory;
    if (!take_u2(p, &p->def.method_count) || !reset_keys(p, &memory->keys, p->def.method_count))
        return false;
    if (!VECTOR_RESERVE(&memory->methods, p->def.method_count))
        return fail_no_memory(p->error);
    p->def.methods = memory->methods.items;
    const MethodDef *duplicate = NULL;
    for (uint32_t i = 0; i < p->def.method_count; i++) {
        MethodDef *method = &memory->methods.items[i];
        const uint8_t *header = take(p, MEMBER_HEADER);
        if (!header)
            return false;
        if (!parse_method(p, method, header)) {
            if (method->name && method->descriptor)
                error_detail(*p->error, DETAIL_METHOD, "%s%s", method->name->text, method->descriptor->text);
            return false;
        }
        if (!is_first_declaration(p, header) && !duplicate)
            duplicate = method;
    }
    return !duplicate || reject_duplicate(p, "method", duplicate->name, duplicate->descriptor);
}
