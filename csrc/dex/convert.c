/* The outline of a converted class, its members and their code. The class-file parser reads the result. */
#include "dex/convert.h"

#include "dex/converter.h"

/* Java 8's: default methods and call sites, but no nests, and any method may set its class's final fields. */
enum { MAJOR_VERSION = 52 };

static void put_instructions(Converter *c, const DexCode *code)
{
    size_t size = 2 * (size_t)code->units;
    buffer_append_number(&c->body, size, 4);
    char *copy = buffer_extend(&c->body, size);
    if (!copy)
        return;
    memcpy(copy, code->instructions, size);
    DexInstruction instruction;
    for (uint32_t offset = 0; dex_decode(code->instructions, code->units, offset, &instruction);
         offset += instruction.length) {
        if (!instruction.info->index || !is_converting(c))
            continue;
        uint32_t index = entry_of_operand(c, &instruction);
        for (unsigned i = 0; i < (instruction.info->layout == LAYOUT_31C ? 4U : 2U); i++)
            copy[2 * (offset + 1) + i] = (char)(index >> 8 * i);
    }
}

static void put_handlers(Converter *c, const DexCode *code)
{
    Tally rows = tally_begin(c);
    c->skimmed += code->try_count;
    for (uint32_t i = 0; i < code->try_count && rows.count <= UINT16_MAX; i++)
        for (DexTry item = dex_try(c->file, code, i); item.start < item.end && dex_next_handler(&item);
             rows.count++) {
            uint32_t type = entry_of_class(c, item.type);
            put_u2(c, item.start);
            put_u2(c, item.end);
            put_u2(c, item.address);
            /* A type that is no class must not come to mean any: the parser refuses this index. */
            put_u2(c, type || item.type == DEX_NO_INDEX ? type : UINT16_MAX);
        }
    tally_end(c, rows);
}

static void put_lines(Converter *c, Tally *list, const DexCode *code)
{
    size_t start = attribute_begin(c, list, "LineNumberTable");
    Tally rows = tally_begin(c);
    DexLines lines = dex_lines(c->file, code->debug_info);
    while (rows.count < UINT16_MAX && dex_next_line(&lines) && lines.address < code->units) {
        if (lines.line > UINT16_MAX)
            continue;
        put_u2(c, lines.address);
        put_u2(c, lines.line);
        rows.count++;
    }
    c->skimmed += (size_t)(lines.cursor.at - dex_cursor(c->file, code->debug_info).at);
    tally_end(c, rows);
    attribute_end(c, start);
}

static void put_code(Converter *c, Tally *list, DexCode code)
{
    c->too_large |= code.units > UINT16_MAX;
    if (c->too_large)
        return;
    size_t start = attribute_begin(c, list, "Code");
    put_u2(c, code.ins);
    put_u2(c, code.registers);
    put_instructions(c, &code);
    put_handlers(c, &code);
    Tally attributes = tally_begin(c);
    if (code.debug_info)
        put_lines(c, &attributes, &code);
    tally_end(c, attributes);
    attribute_end(c, start);
}

static void put_field(Converter *c, const DexMembers *field, DexValue value)
{
    DexMemberId id = dex_field_id(c->file, field->index);
    put_u2(c, field->flags & UINT16_MAX);
    put_u2(c, entry_of_name(c, id.name));
    put_u2(c, entry_of_descriptor(c, id.type));
    Tally attributes = tally_begin(c);
    if (value.kind != DEX_VALUE_NULL)
        put_index_attribute(c, &attributes, "ConstantValue", entry_of_value(c, value));
    put_annotations(c, &attributes, DEX_ON_FIELD, field->index);
    tally_end(c, attributes);
}

static void put_method(Converter *c, const DexMembers *method)
{
    DexMemberId id = dex_method_id(c->file, method->index);
    put_u2(c, (method->flags & UINT16_MAX) |
                  (method->flags & DEX_ACC_DECLARED_SYNCHRONIZED ? ACC_SYNCHRONIZED : 0));
    put_u2(c, entry_of_name(c, id.name));
    put_u2(c, entry_of_signature(c, id.type));
    Tally attributes = tally_begin(c);
    if (method->code)
        put_code(c, &attributes, dex_code(c->file, method->code));
    put_annotations(c, &attributes, DEX_ON_METHOD, method->index);
    tally_end(c, attributes);
}

static void put_members(Converter *c)
{
    Cursor values = dex_cursor(c->file, c->cls.static_values);
    uint32_t value_count = c->cls.static_values ? dex_uleb(&values) : 0, previous = 0;
    DexMembers member = dex_members(c->file, c->cls.data);
    bool more = dex_next_member(&member);
    for (DexGroup last = DEX_INSTANCE_FIELDS; last < DEX_GROUP_COUNT; last += 2) {
        Tally members = tally_begin(c);
        for (; more && member.group <= last && is_converting(c);
             previous = member.index, more = dex_next_member(&member)) {
            DexValue value = {.kind = DEX_VALUE_NULL};
            if (member.group == DEX_STATIC_FIELDS && member.taken <= value_count) {
                value = dex_value(&values);
                dex_skip_elements(&values, value);
            }
            if (member.taken > 1 && member.index == previous)
                continue;
            members.count++;
            if (last == DEX_INSTANCE_FIELDS)
                put_field(c, &member, value);
            else
                put_method(c, &member);
        }
        tally_end(c, members);
    }
}

static void put_class(Converter *c)
{
    put_u2(c, (c->cls.flags & (ACC_MODULE - 1)) | (c->cls.flags & ACC_INTERFACE ? ACC_ABSTRACT : 0));
    put_u2(c, entry_of_class(c, c->cls.type));
    put_u2(c, entry_of_class(c, c->cls.superclass));
    DexList interfaces = dex_list(c->file, c->cls.interfaces);
    put_u2(c, interfaces.count);
    for (uint32_t i = 0; i < interfaces.count && is_converting(c); i++)
        put_u2(c, entry_of_class(c, dex_list_type(interfaces, i)));
    put_members(c);
    Tally attributes = tally_begin(c);
    if (c->cls.source_file != DEX_NO_INDEX)
        put_index_attribute(c, &attributes, "SourceFile", entry_of_name(c, c->cls.source_file));
    put_annotations(c, &attributes, DEX_ON_CLASS, 0);
    if (c->bootstrap_count) {
        size_t start = attribute_begin(c, &attributes, "BootstrapMethods");
        put_u2(c, c->bootstrap_count);
        buffer_append(&c->body, buffer_text(&c->bootstraps));
        attribute_end(c, start);
    }
    tally_end(c, attributes);
}

/* Leaves the whole file in `pool`. */
static bool write_class(Converter *c, Text name, size_t *allowance, Error **error)
{
    /* Old files may have these. Any object passes for an interface, so their use would not be safe. */
    if (c->cls.flags & ACC_INTERFACE && dex_members(c->file, c->cls.data).counts[DEX_INSTANCE_FIELDS])
        return fail(error, ERROR_CLASS_FORMAT, "Interface ~%.*s in %s has an instance field", TEXT_ARGS(name),
                    c->file->location);
    buffer_append_number(&c->pool, UINT64_C(0xCAFEBABE) << 32 | MAJOR_VERSION, 8);
    size_t count_position = c->pool.length;
    buffer_append_number(&c->pool, 0, 2);
    put_class(c);
    size_t work = converter_work(c);
    *allowance -= work < *allowance ? work : *allowance;
    if (is_converting(c)) {
        c->pool.data[count_position] = (char)(c->pool_count >> 8);
        c->pool.data[count_position + 1] = (char)c->pool_count;
        buffer_append(&c->pool, buffer_text(&c->body));
    }
    if (!c->too_large && work > c->allowance)
        return fail(
            error, ERROR_LIMIT,
            "~%.*s in %s is too large: the file's classes expand to more than %d MiB and %d times its size",
            TEXT_ARGS(name), c->file->location, DEX_FREE_WORK >> 20, DEX_WORK_PER_BYTE);
    if (c->too_large)
        return fail(error, ERROR_LIMIT,
                    "~%.*s in %s is too large: a class may have at most 65535 constants, fields or methods, "
                    "a method as many code units or handlers, and a string as many bytes",
                    TEXT_ARGS(name), c->file->location);
    return (!c->no_memory && !c->pool.failed) || fail_no_memory(error);
}

ClassDef *dex_class_def(const DexFile *file, uint32_t number, SymbolTable *symbols, ParseScratch *scratch,
                        size_t *allowance, Error **error)
{
    Converter c = {.file = file,
                   .cls = dex_class(file, number),
                   .pool_count = 1,
                   .salt = symbols->key.words[0] | 1,
                   .allowance = *allowance};
    ParseOptions options = {
        .symbols = symbols, .trusted = true, .from_dex = true, .expected_name = dex_class_name(file, number)};
    ClassDef *def = write_class(&c, options.expected_name, allowance, error)
                        ? classfile_parse(buffer_text(&c.pool), &options, scratch, error)
                        : NULL;
    if (!def)
        error_detail(*error, DETAIL_CLASS, "%.*s", TEXT_ARGS(options.expected_name));
    buffer_free(&c.pool);
    buffer_free(&c.body);
    buffer_free(&c.bootstraps);
    buffer_free(&c.text);
    table_free(&c.entries);
    return def;
}
