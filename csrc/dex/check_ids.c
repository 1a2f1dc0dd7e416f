/* The tables of strings, types, protos, members, method handles and call sites, each before its users. */
#include "base/unicode.h"
#include "dex/check.h"
#include "model/descriptor.h"

/* By UTF-16 units. Modified UTF-8 has the same order but for NUL, which alone starts with C0. */
static bool string_precedes(const uint8_t *a, const uint8_t *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *b && (!*a || *a == 0xC0 ? *a != *b : *b != 0xC0 && *a < *b);
}

static bool check_strings(DexCheck *check)
{
    const DexFile *file = check->file;
    const uint8_t *last = NULL;
    for (uint32_t i = 0; i < file->strings.count; i++) {
        uint32_t offset = dex_u4(dex_row(file, file->strings, i, 4));
        if (!dex_check_offset(check, offset, SECTION_STRING_DATA, "string data"))
            return false;
        Cursor cursor = dex_cursor(file, offset);
        dex_uleb(&cursor);
        if (last && !string_precedes(last, cursor.at))
            return dex_reject(check, "Out-of-order string_ids: %u then %u", i - 1, i);
        last = cursor.at;
    }
    return true;
}

static bool is_wide_name_character(uint32_t c)
{
    return c >= 0xA0 && !(c >= 0x200B && c <= 0x200F) && !(c >= 0x2028 && c <= 0x202E) &&
           !(c >= 0xD800 && c <= 0xDFFF) && !(c >= 0xFFF0 && c <= 0xFFFF);
}

/* Takes a SimpleName off the front. False when there is none. ART allows the spaces of 040 in any version. */
static bool take_simple_name(Text *text)
{
    static const uint32_t ascii[4] = {0, 1U | 1U << ('$' - 32) | 1U << ('-' - 32) | 0x3FFU << ('0' - 32),
                                      0x3FFFFFFU << 1 | 1U << ('_' - 64), 0x3FFFFFFU << 1};
    Text rest = *text;
    while (rest.length) {
        uint8_t byte = (uint8_t)*rest.data;
        Text after = text_slice(rest, 1, rest.length);
        if (UNLIKELY(byte >= 0x80)) {
            Text wide = rest;
            if (!is_wide_name_character(unicode_next(&wide)))
                break;
            after = wide;
        } else if (!(ascii[byte / 32] >> byte % 32 & 1)) {
            break;
        }
        rest = after;
    }
    bool taken = rest.length < text->length;
    *text = rest;
    return taken;
}

static bool take_character(Text *text, char c)
{
    if (!text->length || *text->data != c)
        return false;
    *text = text_slice(*text, 1, text->length);
    return true;
}

static bool is_descriptor(Text text)
{
    size_t dimensions = 0;
    while (take_character(&text, '['))
        dimensions++;
    if (dimensions > MAX_DIMENSIONS)
        return false;
    if (!take_character(&text, 'L'))
        return text.length == 1 && strchr(dimensions ? "ZBSCIJFD" : "ZBSCIJFDV", *text.data);
    do {
        if (!take_simple_name(&text))
            return false;
    } while (take_character(&text, '/'));
    return text_equal(text, TEXT(";"));
}

static bool is_member_name(Text text)
{
    bool special = take_character(&text, '<');
    return (take_simple_name(&text) || special) && text_equal(text, special ? TEXT(">") : TEXT(""));
}

/* No class file can hold a longer one, and each of its many uses would cost that much. */
static bool check_length(DexCheck *check, size_t length)
{
    return length <= UINT16_MAX ||
           fail(check->error, ERROR_LIMIT, "'%s' has a name or a descriptor of more than %d bytes",
                check->file->location, UINT16_MAX);
}

static bool check_types(DexCheck *check)
{
    const DexFile *file = check->file;
    for (uint32_t i = 0, last = 0; i < file->types.count; i++) {
        uint32_t string = dex_u4(dex_row(file, file->types, i, 4));
        if (!dex_check_index(check, string, file->strings, "type_id.descriptor"))
            return false;
        Text descriptor = dex_string(file, string);
        if (!is_descriptor(descriptor))
            return dex_reject(check, "Invalid type descriptor: '%.*s'", TEXT_ARGS(descriptor));
        if (i && string <= last)
            return dex_reject(check, "Out-of-order type_ids: %x then %x", last, string);
        if (!check_length(check, descriptor.length))
            return false;
        check->initials[i] = *descriptor.data;
        check->lengths[i] = (uint16_t)descriptor.length;
        last = string;
    }
    return true;
}

static bool shorty_matches(const DexCheck *check, DexProto proto, DexList parameters)
{
    Text shorty = dex_string(check->file, proto.shorty);
    if (shorty.length != (size_t)parameters.count + 1)
        return false;
    for (uint32_t i = 0; i <= parameters.count; i++) {
        char initial = check->initials[i ? dex_list_type(parameters, i - 1) : proto.return_type];
        if (shorty.data[i] != (initial == '[' ? 'L' : initial) || (i && initial == 'V'))
            return false;
    }
    return true;
}

static bool proto_precedes(const DexFile *file, DexProto a, DexProto b)
{
    if (a.return_type != b.return_type)
        return a.return_type < b.return_type;
    DexList first = dex_list(file, a.parameters), second = dex_list(file, b.parameters);
    for (uint32_t i = 0; i < first.count && i < second.count; i++)
        if (dex_list_type(first, i) != dex_list_type(second, i))
            return dex_list_type(first, i) < dex_list_type(second, i);
    return first.count < second.count;
}

static size_t descriptor_length(const DexCheck *check, DexProto proto, DexList parameters)
{
    size_t length = strlen("()") + check->lengths[proto.return_type];
    for (uint32_t i = 0; i < parameters.count; i++)
        length += check->lengths[dex_list_type(parameters, i)];
    return length;
}

static bool check_protos(DexCheck *check)
{
    const DexFile *file = check->file;
    for (uint32_t i = 0; i < file->protos.count; i++) {
        DexProto proto = dex_proto(file, i);
        if (!dex_check_index(check, proto.shorty, file->strings, "proto_id.shorty") ||
            !dex_check_index(check, dex_u4(dex_row(file, file->protos, i, 12) + 4), file->types,
                             "proto_id.return_type") ||
            !dex_check_optional(check, proto.parameters, SECTION_TYPE_LISTS, "a type list"))
            return false;
        DexList parameters = dex_list(file, proto.parameters);
        if (!dex_spend(check, parameters.count) ||
            !check_length(check, descriptor_length(check, proto, parameters)))
            return false;
        if (!shorty_matches(check, proto, parameters))
            return dex_reject(check, "Shorty vs. type mismatch in proto_id %u", i);
        if (i && !proto_precedes(file, dex_proto(file, i - 1), proto))
            return dex_reject(check, "Out-of-order proto_ids at %u", i);
    }
    return true;
}

static bool check_member_name(DexCheck *check, uint32_t string, const char *what)
{
    Text name = dex_string(check->file, string);
    check->good_names[string] = true;
    return is_member_name(name) ? check_length(check, name.length)
                                : dex_reject(check, "Invalid %s name: '%s'", what, name.data);
}

static bool check_member_ids(DexCheck *check, bool methods)
{
    const DexFile *file = check->file;
    const char *what = methods ? "method_id" : "field_id";
    DexTable table = methods ? file->methods : file->fields;
    uint64_t last = 0;
    for (uint32_t i = 0; i < table.count; i++) {
        DexMemberId id = dex_member_id(file, table, i);
        if (!dex_check_index(check, id.owner, file->types, what) ||
            !dex_check_index(check, id.type, methods ? file->protos : file->types, what) ||
            !dex_check_index(check, id.name, file->strings, what))
            return false;
        char owner = check->initials[id.owner];
        if (methods ? owner != 'L' && owner != '[' : owner != 'L' || check->initials[id.type] == 'V')
            return dex_reject(check, "Invalid descriptor in %s %u", what, i);
        if (!check->good_names[id.name] && !check_member_name(check, id.name, methods ? "method" : "field"))
            return false;
        uint64_t key = (uint64_t)id.owner << 48 | (uint64_t)id.name << 16 | id.type;
        if (i && key <= last)
            return dex_reject(check, "Out-of-order %ss at %u", what, i);
        last = key;
    }
    return true;
}

static bool check_method_handles(DexCheck *check)
{
    const DexFile *file = check->file;
    for (uint32_t i = 0; i < file->method_handles.count; i++) {
        DexHandle handle = dex_method_handle(file, i);
        if (handle.kind > DEX_HANDLE_INVOKE_INTERFACE)
            return dex_reject(check, "Bad method handle type %x", (unsigned)handle.kind);
        if (!dex_check_index(check, handle.member,
                             handle.kind <= DEX_HANDLE_INSTANCE_GET ? file->fields : file->methods,
                             "method_handle_item"))
            return false;
    }
    return true;
}

static bool check_call_sites(DexCheck *check)
{
    const DexFile *file = check->file;
    for (uint32_t i = 0; i < file->call_sites.count; i++) {
        if (!dex_check_offset(check, dex_call_site(file, i), SECTION_ARRAYS, "a call site"))
            return false;
        Cursor cursor = dex_cursor(file, dex_call_site(file, i));
        if (dex_uleb(&cursor) < 3 || dex_value(&cursor).kind != DEX_VALUE_METHOD_HANDLE ||
            dex_value(&cursor).kind != DEX_VALUE_STRING || dex_value(&cursor).kind != DEX_VALUE_METHOD_TYPE)
            return dex_reject(check, "Call site %u lacks a method handle, a name or a method type", i);
    }
    return true;
}

bool dex_check_ids(DexCheck *check)
{
    return check_strings(check) && check_types(check) && check_protos(check) &&
           check_member_ids(check, false) && check_member_ids(check, true) && check_method_handles(check) &&
           check_call_sites(check);
}
