/* The frame of a Code attribute (JVMS 4.7.3) and its tables. Instructions and stack maps are the
 * verifier's. */
#include "classfile/parser_state.h"

enum { MAX_CODE_LENGTH = 65535, HANDLER_ROW = 8, LINE_ROW = 4, VARIABLE_ROW = 10 };

typedef struct CodeLimits {
    uint32_t length, locals;
} CodeLimits;

static bool parse_handlers(Parser *p, CodeLimits code)
{
    uint32_t count;
    const uint8_t *row = take_rows(p, HANDLER_ROW, &count);
    if (!row)
        return false;
    for (uint32_t i = 0; i < count; i++, row += HANDLER_ROW) {
        uint32_t start = load_u2(row), end = load_u2(row + 2), type = load_u2(row + 6);
        if (start >= end || end > code.length)
            return reject(p, "Illegal exception table range");
        if (load_u2(row + 4) >= code.length)
            return reject(p, "Illegal exception table handler");
        if (type && !has_tag(p, type, TAG_CLASS))
            return reject(p, "Catch type in exception table has bad constant type");
    }
    return true;
}

/* The rows of a table that must fill its attribute; `what` names it in the error. */
static inline const uint8_t *take_table(Parser *p, const Attributes *list, size_t row_size, uint32_t *count,
                                        const char *what)
{
    if (!take_u2(p, count))
        return NULL;
    if (list->length == 2 + *count * row_size)
        return take(p, *count * row_size);
    reject(p, "%s has wrong length", what);
    return NULL;
}

static bool parse_line_numbers(Parser *p, const Attributes *list, CodeLimits code)
{
    uint32_t count;
    const uint8_t *row = take_table(p, list, LINE_ROW, &count, "LineNumberTable attribute");
    if (!row)
        return false;
    for (uint32_t i = 0; i < count; i++, row += LINE_ROW)
        if (load_u2(row) >= code.length)
            return reject(p, "Invalid pc in LineNumberTable");
    return true;
}

static const char *table_name(bool generic)
{
    return generic ? "LocalVariableTypeTable" : "LocalVariableTable";
}

static inline bool check_variable(Parser *p, const uint8_t *row, bool generic, CodeLimits code)
{
    uint32_t start = load_u2(row), length = load_u2(row + 2), slot = load_u2(row + 8);
    Symbol *name = utf8_at(p, load_u2(row + 4)), *descriptor = utf8_at(p, load_u2(row + 6));
    if (start >= code.length)
        return reject(p, "Invalid start_pc %u in %s", start, table_name(generic));
    if (start + length > code.length)
        return reject(p, "Invalid length %u in %s", length, table_name(generic));
    if (!name || !descriptor)
        return reject(p, "%s index %u in %s has bad constant type", name ? "Signature" : "Name",
                      load_u2(row + (name ? 6 : 4)), table_name(generic));
    if (!check_name(p, name, SYNTAX_FIELD_NAME) || (!generic && !check_field_descriptor(p, name, descriptor)))
        return false;
    bool wide = !generic && (descriptor->text[0] == 'J' || descriptor->text[0] == 'D');
    return slot + wide < code.locals || reject(p, "Invalid index %u in %s", slot, table_name(generic));
}

static bool parse_variables(Parser *p, const Attributes *list, CodeLimits code)
{
    if (!p->strict)
        return take(p, list->length) != NULL;
    VariableTable table = {.generic = list->kind == ATTRIBUTE_VARIABLE_TYPES};
    table.rows = take_table(p, list, VARIABLE_ROW, &table.count, table_name(table.generic));
    if (!table.rows)
        return false;
    for (size_t i = 0; i < table.count; i++)
        if (!check_variable(p, table.rows + i * VARIABLE_ROW, table.generic, code))
            return false;
    /* NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): the macro's && orders its uses of the count */
    return VECTOR_PUSH(&p->memory->variable_tables, table) || fail_no_memory(p->error);
}

/* A variable is known by its start, length, name and slot: all of its row but the descriptor. */
static uint64_t variable_key(const uint8_t *row)
{
    return hash_read((const char *)row, 4) | hash_read((const char *)row + 4, 2) << 32 |
           hash_read((const char *)row + 8, 2) << 48;
}

static bool check_variable_rows(Parser *p, const VariableTable *table)
{
    ParseMemory *memory = p->memory;
    for (size_t i = 0; i < table->count; i++) {
        const uint8_t *row = table->rows + i * VARIABLE_ROW;
        uint64_t key = variable_key(row);
        bool unmatched = table->generic && !*keyset_slot(&memory->variables, key);
        if (!unmatched && keyset_add(table->generic ? &memory->generic_variables : &memory->variables, key))
            continue;
        const char *name = pool_utf8(&p->pool, load_u2(row + 4))->text;
        if (unmatched)
            return fail(p->error, ERROR_CLASS_FORMAT,
                        "LVTT entry for '%s' in class file %.*s does not match any LVT entry", name,
                        TEXT_ARGS(p->name));
        return reject(p, "Duplicated %s attribute entry for '%s'", table_name(table->generic), name);
    }
    return true;
}

bool check_variable_tables(Parser *p)
{
    ParseMemory *memory = p->memory;
    const VariableTable *tables = memory->variable_tables.items;
    size_t table_count = memory->variable_tables.count, rows[2] = {0, 0};
    for (size_t i = 0; i < table_count; i++)
        rows[tables[i].generic] += tables[i].count;
    /* Without plain rows HotSpot does not look at the generic ones. */
    if (!rows[false] || rows[false] + rows[true] == 1 || p->def.major < VERSION_JAVA_5)
        return true;
    if (!reset_keys(p, &memory->variables, rows[false]) ||
        (rows[true] && !reset_keys(p, &memory->generic_variables, rows[true])))
        return false;
    for (int generic = false; generic <= true; generic++)
        for (size_t i = 0; i < table_count; i++)
            if (tables[i].generic == generic && !check_variable_rows(p, &tables[i]))
                return false;
    return true;
}

static bool parse_code_attribute(Parser *p, MethodDef *method, const Attributes *list, CodeLimits code)
{
    switch (list->kind) {
    case ATTRIBUTE_LINE_NUMBERS:
        return parse_line_numbers(p, list, code);
    case ATTRIBUTE_VARIABLES:
    case ATTRIBUTE_VARIABLE_TYPES:
        return parse_variables(p, list, code);
    case ATTRIBUTE_STACK_MAP_TABLE:
        if (list->length)
            method->stack_map = position(p) - 4;
        return check_attribute_once(p, list) && take(p, list->length);
    default:
        return take(p, list->length) != NULL;
    }
}

bool parse_code(Parser *p, MethodDef *method, uint32_t length, unsigned slots)
{
    method->code = position(p);
    p->memory->variable_tables.count = 0;
    const uint8_t *header = take(p, p->def.narrow_code ? 4 : 8);
    if (!header)
        return false;
    CodeLimits code = p->def.narrow_code ? (CodeLimits){load_u2(header + 2), header[1]}
                                         : (CodeLimits){load_u4(header + 4), load_u2(header + 2)};
    bool dex = p->options->from_dex;
    uint32_t size = code.length;
    code.length >>= dex;
    if (slots > code.locals && !dex)
        return reject(p, "Arguments can't fit into locals");
    if (!code.length || code.length > MAX_CODE_LENGTH)
        return reject(p, "Invalid method Code length %u", code.length);
    uint32_t left;
    if (!take(p, size) || !parse_handlers(p, code) || !take_u2(p, &left))
        return false;
    for (Attributes list = {.place = IN_CODE}; left; left--)
        if (!parse_attribute_header(p, &list) || !parse_code_attribute(p, method, &list, code))
            return false;
    return position(p) - method->code == length || reject(p, "Code segment has wrong length");
}
