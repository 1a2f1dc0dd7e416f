#include "model/descriptor.h"

/* JVMS 4.3.3 allows 255 parameters in a declaration; a reference may name more, and never resolves. */
enum { USUAL_PARAMETERS = 32 };

const char *primitive_name(char kind)
{
    static const char kinds[] = PRIMITIVE_KINDS;
    static const char *const names[] = {"byte", "char",  "double",  "float", "int",
                                        "long", "short", "boolean", "void"};
    const char *found = kind ? strchr(kinds, kind) : NULL;
    return found ? names[found - kinds] : NULL;
}

unsigned kind_size(char kind)
{
    switch (kind) {
    case 'B':
    case 'Z':
        return 1;
    case 'C':
    case 'S':
        return 2;
    case 'D':
    case 'J':
        return 8;
    default:
        return 4;
    }
}

Text descriptor_next(Text *descriptor)
{
    size_t end = 0;
    while (end + 1 < descriptor->length && descriptor->data[end] == '[')
        end++;
    if (descriptor->data[end] == 'L') {
        const char *semicolon = memchr(descriptor->data + end, ';', descriptor->length - end);
        end = semicolon ? (size_t)(semicolon - descriptor->data) : descriptor->length - 1;
    }
    Text type = text_slice(*descriptor, 0, end + 1);
    *descriptor = text_slice(*descriptor, end + 1, descriptor->length);
    return type;
}

size_t name_dimensions(Text name)
{
    size_t count = 0;
    while (count < name.length && name.data[count] == '[')
        count++;
    return count;
}

Text name_element(Text name)
{
    size_t dimensions = name_dimensions(name);
    if (!dimensions)
        return name;
    return name.length > dimensions + 1 ? text_slice(name, dimensions + 1, name.length - 1) : TEXT("");
}

static bool parse_type(SymbolTable *symbols, Text *rest, Type *type, Signature *signature)
{
    Text text = descriptor_next(rest);
    *type = (Type){0, text.data[0]};
    if (!kind_is_reference(type->kind))
        return true;
    Text name = type->kind == 'L' && text.length > 1 ? text_slice(text, 1, text.length - 1) : text;
    Text element = name_element(name);
    if (element.length && !text_starts_with(element, TEXT("java/")))
        signature->only_java = false;
    return symbols_intern_all(symbols, &name, 1, &type->name);
}

const Signature *signature_parse(SymbolTable *symbols, Symbol *descriptor)
{
    Text rest = symbol_text(descriptor);
    alignas(Signature) char usual[sizeof(Signature) + USUAL_PARAMETERS * sizeof(Type)];
    Signature *signature = (Signature *)usual;
    *signature = (Signature){.only_java = true};
    bool ok = true;
    if (rest.data[0] == '(') {
        size_t most = rest.length;
        for (rest = text_slice(rest, 1, rest.length); ok && rest.length > 2 && rest.data[0] != ')';) {
            if (signature->count == USUAL_PARAMETERS) {
                signature = malloc(sizeof(Signature) + most * sizeof(Type));
                if (!signature)
                    return NULL;
                memcpy(signature, usual, sizeof usual);
            }
            Type *parameter = &signature->parameters[signature->count++];
            ok = parse_type(symbols, &rest, parameter, signature);
            unsigned slots = signature->slots + kind_slots(parameter->kind);
            signature->slots = slots < UINT16_MAX ? (uint16_t)slots : UINT16_MAX;
        }
        rest = text_slice(rest, 1, rest.length);
    }
    ok = ok && parse_type(symbols, &rest, &signature->result, signature);
    SymbolId id =
        ok ? symbols_keep(symbols, signature, sizeof(Signature) + signature->count * sizeof(Type)) : 0;
    if ((char *)signature != usual)
        free(signature);
    if (!id)
        return NULL;
    atomic_store_explicit(&descriptor->detail, id, memory_order_release);
    return symbols_address(symbols, id);
}

void describe_type(Buffer *out, Text descriptor)
{
    size_t dimensions = name_dimensions(descriptor);
    const char *primitive = primitive_name(descriptor.data[dimensions]);
    if (primitive)
        buffer_append(out, text_of(primitive));
    else if (descriptor.length > dimensions + 1)
        buffer_append_replacing(out, text_slice(descriptor, dimensions + 1, descriptor.length - 1), '/', '.');
    while (dimensions--)
        buffer_append(out, TEXT("[]"));
}

void describe_method(Buffer *out, const Symbol *owner, const Symbol *name, const Symbol *descriptor)
{
    Text parameters = text_slice(symbol_text(descriptor), 1, descriptor->length), result = parameters;
    while (result.data[0] != ')')
        descriptor_next(&result);
    describe_type(out, text_slice(result, 1, result.length));
    buffer_format(out, " ~%s%s%s(", owner ? owner->text : "", owner ? "." : "", name->text);
    for (bool first = true; parameters.data[0] != ')'; first = false) {
        buffer_append(out, first ? TEXT("") : TEXT(", "));
        describe_type(out, descriptor_next(&parameters));
    }
    buffer_append(out, TEXT(")"));
}
