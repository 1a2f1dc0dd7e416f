/* The constant pool (JVMS 4.4), in HotSpot's three passes: the entries, the indexes in them, their text. */
#include "classfile/parser_state.h"

/* The bytes after the tag, the first version that allows the tag, and the first JDK that knows it. */
static const struct {
    uint8_t size, version, feature;
} layouts[] = {
    [TAG_UTF8] = {2},
    [TAG_INTEGER] = {4},
    [TAG_FLOAT] = {4},
    [TAG_LONG] = {8},
    [TAG_DOUBLE] = {8},
    [TAG_CLASS] = {2},
    [TAG_STRING] = {2},
    [TAG_FIELD] = {4},
    [TAG_METHOD] = {4},
    [TAG_INTERFACE_METHOD] = {4},
    [TAG_NAME_AND_TYPE] = {4},
    [TAG_METHOD_HANDLE] = {3, VERSION_JAVA_7},
    [TAG_METHOD_TYPE] = {2, VERSION_JAVA_7},
    [TAG_DYNAMIC] = {4, VERSION_JAVA_11, 11},
    [TAG_INVOKE_DYNAMIC] = {4, VERSION_JAVA_7},
    [TAG_MODULE] = {2, VERSION_JAVA_9},
    [TAG_PACKAGE] = {2, VERSION_JAVA_9},
};

static bool check_tag(Parser *p, unsigned tag)
{
    bool of_module = tag == TAG_MODULE || tag == TAG_PACKAGE;
    if (tag >= COUNT_OF(layouts) || !layouts[tag].size || p->dialect.feature < layouts[tag].feature ||
        (of_module && p->def.major < layouts[tag].version)) {
        reject(p, "Unknown constant tag %u", tag);
        return false;
    }
    if (p->def.major < layouts[tag].version)
        return reject(p, "Class file version does not support constant tag %u", tag);
    if (of_module && !p->module_tag)
        p->module_tag = (Tag)tag;
    return true;
}

/* Reads the entry at `*index`, of any kind but Utf8, and leaves `*index` at its last slot. */
static bool parse_entry(Parser *p, uint32_t *index)
{
    unsigned tag = cursor_u1(&p->in);
    if (!check_tag(p, tag))
        return false;
    size_t size = layouts[tag].size;
    if (size == 8 && *index + 1 >= p->pool.count)
        return reject(p, "Invalid constant pool entry %u", *index);
    if (cursor_left(&p->in) <= size)
        return reject_truncated(p);
    const uint8_t *bytes = take(p, size);
    uint32_t *values = p->memory->values.items;
    values[*index] = size == 2   ? load_u2(bytes)
                     : size == 3 ? (uint32_t)bytes[0] << 16 | load_u2(bytes + 1)
                                 : load_u4(bytes);
    if (size == 8) {
        values[++*index] = load_u4(bytes + 4);
        p->memory->tags.items[*index] = TAG_NONE;
    }
    return true;
}

/* Each entry makes sure of one byte beyond itself, the next tag. The common kinds are read here. */
static bool parse_entries(Parser *p)
{
    ParseMemory *memory = p->memory;
    uint32_t *values = memory->values.items, *string_indexes = memory->string_indexes.items;
    uint8_t *tags = memory->tags.items;
    Text *strings = memory->strings.items;
    const uint8_t *at = p->in.at, *end = p->in.end;
    size_t string_count = 0;
    bool ok = true;
    values[0] = tags[0] = TAG_NONE;
    for (uint32_t i = 1, count = p->pool.count; i < count; i++) {
        unsigned tag = tags[i] = at[0];
        size_t left = (size_t)(end - at);
        if (tag == TAG_UTF8) {
            size_t length = left > 3 ? load_u2(at + 1) : 0;
            if (UNLIKELY(left <= 3 + length)) {
                ok = reject_truncated(p);
                break;
            }
            string_indexes[string_count] = i;
            strings[string_count++] = (Text){(const char *)at + 3, length};
            at += 3 + length;
        } else if (tag >= TAG_CLASS && tag <= TAG_NAME_AND_TYPE && left > 5) {
            bool one_index = tag <= TAG_STRING;
            values[i] = load_u4(at + 1) >> (one_index ? 16 : 0);
            at += one_index ? 3 : 5;
        } else {
            uint32_t last = i;
            p->in.at = at;
            ok = parse_entry(p, &last);
            if (!ok)
                break;
            at = p->in.at;
            i = last;
        }
    }
    p->in.at = at;
    memory->strings.count = string_count;
    return ok;
}

static bool intern_strings(Parser *p)
{
    ParseMemory *memory = p->memory;
    const Text *strings = memory->strings.items;
    const SymbolId *ids = memory->string_ids.items;
    size_t count = memory->strings.count;
    if (!symbols_intern_all(p->pool.symbols, strings, count, memory->string_ids.items))
        return fail_no_memory(p->error);
    for (size_t i = 0; i < count; i++)
        memory->values.items[memory->string_indexes.items[i]] = ids[i];
    for (size_t i = 0; p->strict && i < count; i++) {
        Symbol *symbol = symbol_at(p->pool.symbols, ids[i]);
        if (symbol_facts(symbol) & FACT_UTF8)
            continue;
        if (utf8_is_legal(strings[i], false))
            symbol_add_facts(symbol, FACT_UTF8);
        else if (p->def.major >= VERSION_SHORTEST_UTF8 || !utf8_is_legal(strings[i], true))
            return reject(p, "Illegal UTF8 string in constant pool");
    }
    return true;
}

static inline bool check_index(Parser *p, uint32_t index, Tag tag)
{
    return LIKELY(has_tag(p, index, tag)) || reject(p, "Invalid constant pool index %u", index);
}

static bool check_handle_index(Parser *p, uint32_t index)
{
    uint32_t kind = pool_first(&p->pool, index), member = pool_second(&p->pool, index);
    if (!member || member >= p->pool.count)
        return reject(p, "Invalid constant pool index %u", member);
    if (kind < HANDLE_GET_FIELD || kind > HANDLE_INVOKE_INTERFACE)
        return reject(p, "Bad method handle kind at constant pool index %u", index);
    Tag wanted = kind <= HANDLE_PUT_STATIC         ? TAG_FIELD
                 : kind == HANDLE_INVOKE_INTERFACE ? TAG_INTERFACE_METHOD
                                                   : TAG_METHOD;
    bool either_method =
        (kind == HANDLE_INVOKE_STATIC || kind == HANDLE_INVOKE_SPECIAL) && p->def.major >= VERSION_JAVA_8;
    if (has_tag(p, member, wanted) || (either_method && has_tag(p, member, TAG_INTERFACE_METHOD)))
        return true;
    return fail(p->error, ERROR_CLASS_FORMAT, "Invalid constant pool index %u in class file %.*s (not %s)",
                member, TEXT_ARGS(p->name),
                wanted == TAG_FIELD    ? "a field"
                : wanted == TAG_METHOD ? "a method"
                                       : "an interface method");
}

INLINE bool check_indexes(Parser *p, uint32_t index, Tag tag)
{
    uint32_t first = pool_first(&p->pool, index), second = pool_second(&p->pool, index);
    switch (tag) {
    case TAG_FIELD:
    case TAG_METHOD:
    case TAG_INTERFACE_METHOD:
        return check_index(p, first, TAG_CLASS) && check_index(p, second, TAG_NAME_AND_TYPE);
    case TAG_NAME_AND_TYPE:
        return check_index(p, first, TAG_UTF8) && check_index(p, second, TAG_UTF8);
    case TAG_CLASS:
    case TAG_STRING:
    case TAG_METHOD_TYPE:
    case TAG_MODULE:
    case TAG_PACKAGE:
        return check_index(p, second, TAG_UTF8);
    case TAG_METHOD_HANDLE:
        return check_handle_index(p, index);
    case TAG_DYNAMIC:
    case TAG_INVOKE_DYNAMIC:
        if (first >= p->bootstraps_named)
            p->bootstraps_named = first + 1;
        return check_index(p, second, TAG_NAME_AND_TYPE);
    default:
        return true;
    }
}

/* From JDK 18 a name and a descriptor that do not go together are refused only where they are used. */
INLINE bool check_descriptor(Parser *p, const Symbol *name, Symbol *descriptor, bool of_method)
{
    if (!of_method)
        return check_field_descriptor(p, name, descriptor);
    return (name->text[0] != '<' || p->dialect.feature >= 18 ||
            check_initializer_descriptor(p, name, descriptor)) &&
           check_spelling(p, descriptor, SYNTAX_METHOD_DESCRIPTOR, name->text);
}

static bool reject_empty(Parser *p, uint32_t index)
{
    return fail(p->error, ERROR_CLASS_FORMAT, "Illegal zero length constant pool entry at %u in class %.*s",
                index, TEXT_ARGS(p->name));
}

/* JDK 8 leaves the name, and before version 51 the descriptor too, to the entries that use this one. */
INLINE bool check_name_and_type(Parser *p, uint32_t index)
{
    uint32_t name_index = pool_first(&p->pool, index), descriptor_index = pool_second(&p->pool, index);
    Symbol *name = pool_utf8(&p->pool, name_index), *descriptor = pool_utf8(&p->pool, descriptor_index);
    bool of_method = descriptor->text[0] == '(';
    if (is_jdk_8(p) && p->def.major < VERSION_JAVA_7)
        return true;
    if (!descriptor->length)
        return reject_empty(p, descriptor_index);
    if (!is_jdk_8(p)) {
        if (!name->length)
            return reject_empty(p, name_index);
        if (!check_name(p, name, of_method ? SYNTAX_METHOD_NAME : SYNTAX_FIELD_NAME))
            return false;
    }
    return check_descriptor(p, name, descriptor, of_method);
}

static uint32_t name_index_of(const Parser *p, uint32_t member)
{
    return pool_first(&p->pool, pool_second(&p->pool, member));
}

INLINE bool check_member(Parser *p, uint32_t index, Tag tag)
{
    MemberRef member = pool_member(&p->pool, index);
    bool of_method = tag != TAG_FIELD && tag != TAG_DYNAMIC;
    if (is_jdk_8(p) &&
        !(check_name(p, member.name, of_method ? SYNTAX_METHOD_NAME : SYNTAX_FIELD_NAME) &&
          (p->def.major >= VERSION_JAVA_7 || check_descriptor(p, member.name, member.descriptor, of_method))))
        return false;
    if (of_method != (member.descriptor->text[0] == '(')) {
        const char *what = of_method ? "Method" : tag == TAG_FIELD ? "Field" : "CONSTANT_Dynamic";
        return reject_descriptor(p, what, member.name->text, member.descriptor);
    }
    if (tag != TAG_METHOD || member.name->text[0] != '<' || !p->strict)
        return true;
    if (!SYMBOL_IS(member.name, "<init>"))
        return reject(p, "Bad method name at constant pool index %u", name_index_of(p, index));
    return p->dialect.feature < 18 || check_initializer_descriptor(p, member.name, member.descriptor);
}

static bool check_handle_name(Parser *p, uint32_t index)
{
    uint32_t kind = pool_first(&p->pool, index), name = name_index_of(p, pool_second(&p->pool, index));
    bool constructs = kind == HANDLE_NEW_INVOKE_SPECIAL;
    if (kind < HANDLE_INVOKE_VIRTUAL || kind == HANDLE_INVOKE_INTERFACE ||
        constructs == SYMBOL_IS(pool_utf8(&p->pool, name), "<init>"))
        return true;
    return reject(p, "Bad %s name at constant pool index %u", constructs ? "constructor" : "method", name);
}

INLINE bool check_text(Parser *p, uint32_t index, Tag tag)
{
    switch (tag) {
    case TAG_CLASS: {
        /* Arrays' names are taken apart later, so they are checked even where other names are not. */
        Symbol *name = pool_symbol(&p->pool, index);
        return (!p->strict_names && name->length && name->text[0] != '[') ||
               check_spelling(p, name, SYNTAX_CLASS_NAME, NULL);
    }
    case TAG_NAME_AND_TYPE:
        return check_name_and_type(p, index);
    case TAG_FIELD:
    case TAG_METHOD:
    case TAG_INTERFACE_METHOD:
    case TAG_DYNAMIC:
    case TAG_INVOKE_DYNAMIC:
        return check_member(p, index, tag);
    case TAG_METHOD_HANDLE:
        return check_handle_name(p, index);
    case TAG_METHOD_TYPE:
        return check_spelling(p, pool_symbol(&p->pool, index), SYNTAX_METHOD_DESCRIPTOR, "type");
    default:
        return true;
    }
}

typedef bool EntryCheck(Parser *p, uint32_t index, Tag tag);

INLINE bool check_kind(Parser *p, EntryCheck *check, const uint16_t *last, Tag tag)
{
    const uint16_t *previous = p->memory->previous_of_kind.items;
    for (uint32_t i = last[tag]; i; i = previous[i])
        if (!check(p, i, tag))
            return false;
    return true;
}

INLINE bool check_kinds(Parser *p, EntryCheck *check, const uint16_t *last)
{
    bool ok = check_kind(p, check, last, TAG_CLASS) && check_kind(p, check, last, TAG_STRING) &&
              check_kind(p, check, last, TAG_NAME_AND_TYPE) && check_kind(p, check, last, TAG_FIELD) &&
              check_kind(p, check, last, TAG_METHOD) && check_kind(p, check, last, TAG_INTERFACE_METHOD);
    for (unsigned tag = TAG_METHOD_HANDLE; ok && tag < COUNT_OF(layouts); tag++)
        ok = check_kind(p, check, last, (Tag)tag);
    return ok;
}

/* Going through one kind at a time spares the processor a guess at every entry's. */
static bool check_kind_by_kind(Parser *p)
{
    uint16_t last[COUNT_OF(layouts)] = {}, *previous = p->memory->previous_of_kind.items;
    const uint8_t *tags = p->pool.tags;
    for (uint32_t i = 1, count = p->pool.count; i < count; i++) {
        previous[i] = last[tags[i]];
        last[tags[i]] = (uint16_t)i;
    }
    return check_kinds(p, check_indexes, last) && check_kinds(p, check_text, last);
}

/* Of several faults, finds the one that HotSpot meets first. */
[[gnu::cold]] static bool check_in_order(Parser *p)
{
    bool ok = true;
    for (uint32_t i = 1; ok && i < p->pool.count; i++)
        ok = check_indexes(p, i, (Tag)p->pool.tags[i]);
    for (uint32_t i = 1; ok && i < p->pool.count; i++)
        ok = check_text(p, i, (Tag)p->pool.tags[i]);
    return ok;
}

bool parse_pool(Parser *p)
{
    ParseMemory *memory = p->memory;
    if (cursor_left(&p->in) < 3)
        return reject_truncated(p);
    uint32_t count = cursor_u2(&p->in);
    if (!count)
        return reject(p, "Illegal constant pool size %u", count);
    if (!VECTOR_RESERVE(&memory->values, count) || !VECTOR_RESERVE(&memory->tags, count) ||
        !VECTOR_RESERVE(&memory->strings, count) || !VECTOR_RESERVE(&memory->string_indexes, count) ||
        !VECTOR_RESERVE(&memory->string_ids, count) || !VECTOR_RESERVE(&memory->previous_of_kind, count))
        return fail_no_memory(p->error);
    p->pool = (Pool){p->options->symbols, memory->values.items, memory->tags.items, count};

    /* An illegal string comes before whatever stopped the reading, and so its error replaces that one. */
    bool whole = parse_entries(p);
    if (!intern_strings(p) || !whole)
        return false;
    if (p->module_tag && p->options->feature)
        return true; /* the class's flags decide how it is refused */
    return check_kind_by_kind(p) || check_in_order(p);
}
