/* The attributes of the class itself (JVMS 4.7). */
#include "base/table.h"
#include "classfile/parser_state.h"

enum { INNER_CLASS_ROW = 8 };

/* An attribute whose contents HotSpot reads after the whole list. `start` is NULL when there is none. */
typedef struct Deferred {
    const uint8_t *start;
    uint32_t length;
} Deferred;

typedef struct DeferredAttributes {
    Deferred inner_classes, nest_members, record, permitted_subclasses;
} DeferredAttributes;

static bool defer(Parser *p, const Attributes *list, Deferred *deferred)
{
    *deferred = (Deferred){take(p, list->length), list->length};
    return deferred->start != NULL;
}

static bool ends_here(const Parser *p, Deferred attribute)
{
    return p->in.at == attribute.start + attribute.length;
}

static bool parse_source_file(Parser *p, const Attributes *list)
{
    uint32_t index;
    if (list->length != 2)
        return reject(p, "Wrong SourceFile attribute length");
    if (!check_attribute_once(p, list) || !take_u2(p, &index))
        return false;
    p->def.source_file = utf8_at(p, index);
    return p->def.source_file || reject(p, "Invalid SourceFile attribute at constant pool index %u", index);
}

static bool parse_enclosing_method(Parser *p, uint32_t length)
{
    if (length != 4 && !is_jdk_8(p))
        return reject(p, "Wrong EnclosingMethod attribute length %u", length);
    const uint8_t *bytes = take(p, 4);
    if (!bytes)
        return false;
    uint32_t owner = load_u2(bytes), method = load_u2(bytes + 2);
    if (!has_tag(p, owner, TAG_CLASS))
        return reject(p, "Invalid %sclass index in EnclosingMethod attribute",
                      owner ? "or out-of-bounds " : "");
    return !method || has_tag(p, method, TAG_NAME_AND_TYPE) ||
           reject(p, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
}

static bool parse_nest_host(Parser *p, uint32_t length)
{
    uint32_t index;
    if (length != 2)
        return reject(p, "Wrong NestHost attribute length");
    if (!take_u2(p, &index))
        return false;
    p->def.nest_host = class_at(p, index);
    return p->def.nest_host || reject(p, "Nest-host class_info_index %u has bad constant type", index);
}

/* JVMS 4.4, table C. */
static bool is_loadable(Tag tag)
{
    return (tag >= TAG_INTEGER && tag <= TAG_STRING) || (tag >= TAG_METHOD_HANDLE && tag <= TAG_DYNAMIC);
}

static bool parse_bootstrap_method(Parser *p, const uint8_t *end)
{
    const uint8_t *header = take(p, 4);
    if (!header)
        return false;
    if (!has_tag(p, load_u2(header), TAG_METHOD_HANDLE))
        return reject(p, "bootstrap_method_index %u has bad constant type", load_u2(header));
    ptrdiff_t count = load_u2(header + 2);
    if (2 * count > end - p->in.at)
        return reject(p, "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value");
    for (; count; count--) {
        uint32_t argument = cursor_u2(&p->in);
        if (!is_loadable(pool_tag(&p->pool, argument)))
            return reject(p, "argument_index %u has bad constant type", argument);
    }
    return true;
}

static bool parse_bootstrap_methods(Parser *p, uint32_t length)
{
    if (length < 2)
        return reject(p, "Invalid BootstrapMethods attribute length %u", length);
    if (cursor_left(&p->in) < length)
        return reject_truncated(p);
    const uint8_t *end = p->in.at + length;
    uint32_t count = cursor_u2(&p->in);
    if (count < p->bootstraps_named)
        return reject(p, "Short length on BootstrapMethods");
    if (!VECTOR_RESERVE(&p->memory->bootstraps, count))
        return fail_no_memory(p->error);
    for (uint32_t i = 0; i < count; i++) {
        p->memory->bootstraps.items[i] = position(p);
        if (!parse_bootstrap_method(p, end))
            return false;
    }
    p->def.bootstraps = p->memory->bootstraps.items;
    p->def.bootstrap_count = count;
    return p->in.at == end || reject(p, "Bad length on BootstrapMethods");
}

static bool parse_class_attribute(Parser *p, const Attributes *list, DeferredAttributes *deferred)
{
    switch (list->kind) {
    case ATTRIBUTE_SOURCE_FILE:
        return parse_source_file(p, list);
    case ATTRIBUTE_INNER_CLASSES:
        return check_attribute_once(p, list) && defer(p, list, &deferred->inner_classes);
    case ATTRIBUTE_ENCLOSING_METHOD:
        return check_attribute_once(p, list) && parse_enclosing_method(p, list->length);
    case ATTRIBUTE_BOOTSTRAP_METHODS:
        return check_attribute_once(p, list) && parse_bootstrap_methods(p, list->length);
    case ATTRIBUTE_NEST_MEMBERS:
        if (p->def.nest_host)
            return reject(p, "Conflicting NestHost and NestMembers attributes");
        return check_attribute_once(p, list) && defer(p, list, &deferred->nest_members);
    case ATTRIBUTE_NEST_HOST:
        if (deferred->nest_members.start)
            return reject(p, "Conflicting NestMembers and NestHost attributes");
        return check_attribute_once(p, list) && parse_nest_host(p, list->length);
    case ATTRIBUTE_RECORD:
        return check_attribute_once(p, list) && defer(p, list, &deferred->record);
    case ATTRIBUTE_PERMITTED_SUBCLASSES:
        if (p->def.flags & ACC_FINAL)
            return fail(p->error, ERROR_CLASS_FORMAT,
                        "PermittedSubclasses attribute in final class file %.*s", TEXT_ARGS(p->name));
        p->def.sealed = true;
        return check_attribute_once(p, list) && defer(p, list, &deferred->permitted_subclasses);
    default:
        return parse_common_attribute(p, list, &p->def.flags);
    }
}

static bool check_inner_class(Parser *p, const uint8_t *row, uint16_t *flags)
{
    uint32_t inner = load_u2(row), outer = load_u2(row + 2), name = load_u2(row + 4);
    if (!has_tag(p, inner, TAG_CLASS))
        return reject(p, "inner_class_info_index %u has bad constant type", inner);
    if (outer && !has_tag(p, outer, TAG_CLASS))
        return reject(p, "outer_class_info_index %u has bad constant type", outer);
    if (outer && pool_symbol(&p->pool, outer)->text[0] == '[')
        return reject(p, "Outer class is an array class");
    if (name && !has_tag(p, name, TAG_UTF8))
        return reject(p, "inner_name_index %u has bad constant type", name);
    if (inner == outer && p->strict)
        return reject(p, "Class is both outer and inner class");
    *flags = load_u2(row + 6);
    return check_class_flags(p, flags, true);
}

/* Finds whether the chain of outer classes loops, from any row up to `last`. */
static bool find_outer_loop(Parser *p, const uint8_t *rows, uint32_t count, const uint8_t *last, bool *loops)
{
    Table row_of = {}, reached_from = {};
    bool ok = table_reserve(&row_of, count) && table_reserve(&reached_from, count);
    for (size_t i = count; ok && i--;)
        table_put(&row_of, class_at(p, load_u2(rows + i * INNER_CLASS_ROW)),
                  (void *)(rows + i * INNER_CLASS_ROW));
    for (const uint8_t *start = rows; ok && !*loops && start <= last; start += INNER_CLASS_ROW) {
        const uint8_t *row = start;
        if (table_get(&reached_from, row))
            continue;
        while (row && !table_get(&reached_from, row)) {
            table_put(&reached_from, row, (void *)start);
            row = load_u2(row + 2) ? table_get(&row_of, class_at(p, load_u2(row + 2))) : NULL;
        }
        *loops = row && table_get(&reached_from, row) == start;
    }
    table_free(&row_of);
    table_free(&reached_from);
    return ok || fail_no_memory(p->error);
}

/* HotSpot drops the attribute at the first row that starts a loop or shares its class with a later row. It is
 * an error only if there is no loop, and the next row for that class is the same throughout. */
static bool check_repeated_inner_class(Parser *p, const uint8_t *rows, uint32_t count)
{
    const uint8_t *first = NULL;
    if (!reset_keys(p, &p->memory->keys, count))
        return false;
    for (size_t i = count; i--;)
        if (!keyset_add(&p->memory->keys, load_u2(rows + i * INNER_CLASS_ROW)))
            first = rows + i * INNER_CLASS_ROW;
    if (!first)
        return true;
    const uint8_t *second = first + INNER_CLASS_ROW;
    while (load_u2(second) != load_u2(first))
        second += INNER_CLASS_ROW;
    uint16_t first_flags = 0, second_flags = 0;
    bool loops = false;
    if (!check_inner_class(p, first, &first_flags) || !check_inner_class(p, second, &second_flags) ||
        !find_outer_loop(p, rows, count, first, &loops))
        return false;
    return loops || first_flags != second_flags || load_u4(first + 2) != load_u4(second + 2) ||
           reject(p, "Duplicate entry in InnerClasses attribute");
}

static bool parse_inner_classes(Parser *p, Deferred attribute)
{
    uint32_t count;
    uint16_t flags;
    const uint8_t *rows = take_rows(p, INNER_CLASS_ROW, &count);
    if (!rows)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!check_inner_class(p, rows + i * INNER_CLASS_ROW, &flags))
            return false;
    if (!p->strict || p->def.major < VERSION_JAVA_5)
        return true;
    return (count < 2 || check_repeated_inner_class(p, rows, count)) &&
           (ends_here(p, attribute) || reject(p, "Wrong InnerClasses attribute length"));
}

/* `item` is what messages call one of the classes. */
static bool parse_classes(Parser *p, SymbolVector *storage, SymbolList *classes, const char *item)
{
    const uint8_t *row = take_rows(p, 2, &classes->count);
    if (!row)
        return false;
    if (!VECTOR_RESERVE(storage, classes->count))
        return fail_no_memory(p->error);
    classes->items = storage->items;
    for (uint32_t i = 0; i < classes->count; i++, row += 2) {
        classes->items[i] = class_at(p, load_u2(row));
        if (!classes->items[i])
            return reject(p, "%s class_info_index %u has bad constant type", item, load_u2(row));
    }
    return true;
}

static bool parse_nest_members(Parser *p, Deferred attribute)
{
    return parse_classes(p, &p->memory->nest_members, &p->def.nest_members, "Nest member") &&
           (ends_here(p, attribute) || reject(p, "Wrong NestMembers attribute length"));
}

static bool parse_permitted_subclasses(Parser *p, Deferred attribute)
{
    return parse_classes(p, &p->memory->permitted_subclasses, &p->def.permitted_subclasses,
                         "Permitted subclass") &&
           (ends_here(p, attribute) || reject(p, "Wrong PermittedSubclasses attribute length"));
}

static bool parse_component(Parser *p)
{
    const uint8_t *header = take(p, 6);
    if (!header)
        return false;
    Symbol *name = utf8_at(p, load_u2(header)), *descriptor = utf8_at(p, load_u2(header + 2));
    if (!name)
        return reject(p, "Invalid constant pool index %u for name in Record attribute", load_u2(header));
    if (!check_name(p, name, SYNTAX_FIELD_NAME))
        return false;
    if (!descriptor)
        return reject(p, "Invalid constant pool index %u for descriptor in Record attribute",
                      load_u2(header + 2));
    bool ok = check_field_descriptor(p, name, descriptor);
    Attributes list = {.place = IN_COMPONENT};
    uint16_t flags = 0;
    for (uint32_t left = load_u2(header + 4); ok && left; left--)
        ok = parse_attribute_header(p, &list) && parse_common_attribute(p, &list, &flags);
    return ok;
}

static bool parse_record(Parser *p, Deferred attribute)
{
    uint32_t left;
    bool ok = take_u2(p, &left);
    for (; ok && left; left--)
        ok = parse_component(p);
    return ok && (ends_here(p, attribute) || reject(p, "Record attribute has wrong length"));
}

/* As in HotSpot, the contents may run on past the attribute's length before that is checked. */
static bool resume(Parser *p, Deferred attribute, bool (*parse)(Parser *, Deferred))
{
    if (!attribute.start)
        return true;
    const uint8_t *after = p->in.at;
    p->in.at = attribute.start;
    bool ok = parse(p, attribute);
    p->in.at = after;
    return ok;
}

bool parse_class_attributes(Parser *p)
{
    DeferredAttributes deferred = {};
    uint32_t left;
    p->def.attributes = position(p);
    bool ok = take_u2(p, &left);
    for (Attributes list = {.place = IN_CLASS}; ok && left; left--)
        ok = parse_attribute_header(p, &list) && parse_class_attribute(p, &list, &deferred);
    return ok && resume(p, deferred.inner_classes, parse_inner_classes) &&
           resume(p, deferred.nest_members, parse_nest_members) && resume(p, deferred.record, parse_record) &&
           resume(p, deferred.permitted_subclasses, parse_permitted_subclasses) &&
           (p->def.bootstrap_count >= p->bootstraps_named || reject(p, "Missing BootstrapMethods attribute"));
}
