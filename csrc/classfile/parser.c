/* The outline of a class file (JVMS 4.1). */
#include "classfile/parser.h"

#include "classfile/pack.h"
#include "classfile/parser_state.h"

enum {
    NEWEST_FEATURE = 25, /* whose rules apply when no JDK is named */
    VERSION_BEFORE_FEATURES = 44,
    PREVIEW_MINOR = 0xFFFF,
    MAX_FILE_SIZE = INT32_MAX,
};

#define MAGIC UINT32_C(0xCAFEBABE)

static bool reject_version(Parser *p, const char *compiled_with)
{
    return fail(p->error, ERROR_UNSUPPORTED_CLASS_VERSION,
                "%.*s (class file version %u.%u) was compiled with %s", TEXT_ARGS(p->name), p->def.major,
                p->def.minor, compiled_with);
}

static bool reject_newer_version(Parser *p, unsigned newest)
{
    if (is_jdk_8(p) && !p->options->expected_name.length)
        return fail(p->error, ERROR_UNSUPPORTED_CLASS_VERSION,
                    "Unsupported class file version %u.%u, this version of the Java Runtime only recognizes "
                    "class file versions up to %u.0",
                    p->def.major, p->def.minor, newest);
    return fail(p->error, ERROR_UNSUPPORTED_CLASS_VERSION,
                "%.*s has been compiled by a more recent version of the Java Runtime (class file version "
                "%u.%u), this version of the Java Runtime only recognizes class file versions up to %u.0",
                TEXT_ARGS(p->name), p->def.major, p->def.minor, newest);
}

static bool check_version(Parser *p)
{
    unsigned major = p->def.major, minor = p->def.minor;
    unsigned newest = VERSION_BEFORE_FEATURES + (unsigned)p->dialect.feature;
    if (major < VERSION_OLDEST)
        return is_jdk_8(p) ? reject_newer_version(p, newest) : reject_version(p, "an invalid major version");
    if (!p->options->feature)
        return true;
    if (major > newest || (is_jdk_8(p) && major == newest && minor))
        return reject_newer_version(p, newest);
    if (major < VERSION_JAVA_12 || !minor)
        return true;
    if (minor != PREVIEW_MINOR)
        return reject_version(p, "an invalid non-zero minor version");
    if (major != newest)
        return fail(p->error, ERROR_UNSUPPORTED_CLASS_VERSION,
                    "%.*s (class file version %u.%u) was compiled with preview features that are "
                    "unsupported. This version of the Java Runtime only recognizes preview features for "
                    "class file version %u.%u",
                    TEXT_ARGS(p->name), major, minor, newest, minor);
    return p->options->enable_preview ||
           fail(p->error, ERROR_UNSUPPORTED_CLASS_VERSION,
                "Preview features are not enabled for %.*s (class file version %u.%u). Try running with "
                "'--enable-preview'",
                TEXT_ARGS(p->name), major, minor);
}

/* Reads the version, and settles which rules apply. */
static bool parse_version(Parser *p)
{
    const uint8_t *header = take(p, 8);
    if (!header)
        return false;
    if (load_u4(header) != MAGIC)
        return reject(p, "Incompatible magic value %u", load_u4(header));
    p->def.minor = load_u2(header + 4);
    p->def.major = load_u2(header + 6);
    p->def.narrow_code = is_jdk_8(p) && p->def.major == VERSION_OLDEST && p->def.minor <= 2;
    p->dialect.identifiers = p->def.major < VERSION_JAVA_5;
    p->first_fact = p->dialect.identifiers ? 1 << SYNTAX_COUNT : 1;
    /* A version that is yet to come may allow what today's rules do not. */
    p->strict = !p->options->trusted && p->def.major <= VERSION_BEFORE_FEATURES + p->dialect.feature;
    p->strict_names = p->strict && !(p->options->system_loader && is_jdk_8(p));
    return check_version(p);
}

static bool check_this_class(Parser *p, uint32_t index)
{
    p->def.name = class_at(p, index);
    if (!p->def.name)
        return reject(p, "Invalid this class index %u in constant pool", index);
    Text expected = p->options->expected_name, found = symbol_text(p->def.name);
    if (is_jdk_8(p))
        p->name = found;
    if (found.data[0] == '[')
        return reject(p, "Bad class name");
    p->name = found;
    if (!expected.length || text_equal(expected, found))
        return true;
    return fail(p->error, ERROR_NO_CLASS_DEF_FOUND, "%.*s (wrong name: %.*s)", TEXT_ARGS(expected),
                TEXT_ARGS(found));
}

static bool check_superclass(Parser *p, uint32_t index)
{
    if (!index && (SYMBOL_IS(p->def.name, "java/lang/Object") || p->def.flags & ACC_MODULE))
        return true;
    p->def.super_name = class_at(p, index);
    if (!p->def.super_name)
        return reject(p, "Invalid superclass index %u", index);
    return p->def.super_name->text[0] != '[' || reject(p, "Bad superclass name");
}

/* After a failure the def has the interfaces that came before it. */
static bool parse_interfaces(Parser *p, uint32_t count)
{
    SymbolList *interfaces = &p->def.interfaces;
    if (!VECTOR_RESERVE(&p->memory->interfaces, count))
        return fail_no_memory(p->error);
    interfaces->items = p->memory->interfaces.items;
    for (uint32_t index; interfaces->count < count;) {
        if (!take_u2(p, &index))
            return false;
        Symbol *name = class_at(p, index);
        if (!name)
            return reject(p, "Interface name has bad constant pool index %u", index);
        if (name->text[0] == '[')
            return reject(p, "Bad interface name");
        interfaces->items[interfaces->count++] = name;
    }
    if (count < 2 || !p->strict)
        return true;
    if (!reset_keys(p, &p->memory->keys, count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!keyset_add(&p->memory->keys, (uintptr_t)interfaces->items[i]))
            return reject(p, "Duplicate interface name \"%s\"", interfaces->items[i]->text);
    return true;
}

/* Everything before the fields. */
static bool parse_header(Parser *p)
{
    if (!parse_version(p) || !parse_pool(p))
        return false;
    p->def.bytes = p->in.at;
    const uint8_t *header = take(p, 8);
    if (!header)
        return false;
    p->def.flags = load_u2(header);
    if (!check_class_flags(p, &p->def.flags, false))
        return false;
    if (p->module_tag && !(p->def.flags & ACC_MODULE))
        return reject(p, "Unknown constant tag %u", p->module_tag);
    return check_this_class(p, load_u2(header + 2)) && check_superclass(p, load_u2(header + 4)) &&
           parse_interfaces(p, load_u2(header + 6));
}

static bool check_end(Parser *p)
{
    if (cursor_left(&p->in))
        return fail(p->error, ERROR_CLASS_FORMAT, "Extra bytes at the end of class file %.*s",
                    TEXT_ARGS(p->name));
    if (p->def.interfaces.count && SYMBOL_IS(p->def.name, "java/lang/Object"))
        return reject(p, "java.lang.Object cannot implement an interface");
    if (p->def.flags & ACC_INTERFACE && p->def.super_name &&
        !SYMBOL_IS(p->def.super_name, "java/lang/Object"))
        return reject(p, "Interfaces must have java.lang.Object as superclass");
    p->def.size = position(p);
    return true;
}

static bool start(Parser *p, Text bytes, const ParseOptions *options, ParseScratch *scratch, Error **error)
{
    if (!scratch->memory)
        scratch->memory = calloc(1, sizeof *scratch->memory);
    *p = (Parser){
        .in = cursor_over(bytes.length ? bytes.data : "", bytes.length),
        .def = {.pool = &p->pool,
                .file_size = (uint32_t)bytes.length,
                .format = options->from_dex ? FORMAT_DEX : FORMAT_CLASSFILE},
        .options = options,
        .memory = scratch->memory,
        .error = error,
        .name = options->expected_name.length ? options->expected_name : TEXT("<Unknown>"),
        .dialect.feature = options->feature ? options->feature : NEWEST_FEATURE,
    };
    if (bytes.length > MAX_FILE_SIZE)
        return fail(error, ERROR_LIMIT, "A class file may have at most %d bytes", MAX_FILE_SIZE);
    return p->memory || fail_no_memory(error);
}

ClassDef *classfile_parse(Text bytes, const ParseOptions *options, ParseScratch *scratch, Error **error)
{
    Parser p;
    if (start(&p, bytes, options, scratch, error) && parse_header(&p) && parse_fields(&p) &&
        parse_methods(&p) && parse_class_attributes(&p) && check_end(&p))
        return classdef_pack(&p.def, scratch->bulk ? &scratch->slabs : NULL, error);
    if (options->expected_name.length || p.def.name)
        error_detail(*error, DETAIL_CLASS, "%.*s",
                     TEXT_ARGS(options->expected_name.length ? options->expected_name : p.name));
    return NULL;
}

ClassDef *classfile_parse_header(Text bytes, const ParseOptions *options, ParseScratch *scratch,
                                 Error **error)
{
    Parser p;
    Error *fault = NULL;
    if (start(&p, bytes, options, scratch, &fault))
        parse_header(&p);
    bool no_memory = fault && fault->kind == ERROR_NO_MEMORY;
    error_clear(&fault);
    if (no_memory)
        fail_no_memory(error);
    return no_memory || !p.def.interfaces.count ? NULL : classdef_pack(&p.def, NULL, error);
}

void parse_scratch_free(ParseScratch *scratch)
{
    slabs_end(&scratch->slabs);
    ParseMemory *memory = scratch->memory;
    if (!memory)
        return;
    void *blocks[] = {memory->values.items,
                      memory->string_indexes.items,
                      memory->string_ids.items,
                      memory->bootstraps.items,
                      memory->tags.items,
                      memory->previous_of_kind.items,
                      memory->strings.items,
                      memory->fields.items,
                      memory->methods.items,
                      memory->variable_tables.items,
                      memory->interfaces.items,
                      memory->nest_members.items,
                      memory->permitted_subclasses.items,
                      memory->keys.slots.items,
                      memory->variables.slots.items,
                      memory->generic_variables.slots.items,
                      memory};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
    scratch->memory = NULL;
}
