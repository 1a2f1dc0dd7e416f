#include "source/module_info.h"

#include "classfile/attributes.h"
#include "source/kinds.h"

enum { MODULE_OPEN = 0x20, REQUIRES_TRANSITIVE = 0x20, REQUIRES_STATIC = 0x40 };
/* The flags of the JDK's own ModuleResolution attribute. */
enum { DO_NOT_RESOLVE_BY_DEFAULT = 1, WARN_INCUBATING = 8 };
enum { EXPECTED_SYMBOLS = 512 };

typedef struct Reading {
    Describer *describer;
    SystemModule *module;
    const Pool *pool;
    Cursor in; /* a bad index counts as an overrun */
} Reading;

void describer_free(Describer *describer)
{
    arena_free(&describer->arena);
    if (describer->symbols)
        symbols_free(describer->symbols);
    parse_scratch_free(&describer->scratch);
    reader_free(&describer->reader);
}

bool module_grant(Describer *describer, SystemModule *module, Grant grant)
{
    const Grant *copy = arena_copy(&describer->arena, &grant, sizeof grant);
    return copy && names_add(&module->grants, copy);
}

void module_release(SystemModule *module)
{
    names_free(&module->grants);
    free(module->requirements.items);
    free((void *)module->uses.items);
    free((void *)module->provides.items);
}

/* NULL after an overrun. */
static const Symbol *read_name(Reading *reading, Tag tag)
{
    uint16_t index = cursor_u2(&reading->in);
    reading->in.overrun |= pool_tag(reading->pool, index) != tag;
    return reading->in.overrun ? NULL : pool_symbol(reading->pool, index);
}

/* The readers of the attribute's tables are false after an overrun, or when memory runs out. */

static bool read_requirements(Reading *reading)
{
    for (unsigned left = cursor_u2(&reading->in); left; left--) {
        const Symbol *name = read_name(reading, TAG_MODULE);
        uint16_t flags = cursor_u2(&reading->in);
        cursor_u2(&reading->in); /* the version it was compiled against */
        Requirement requirement = {name, flags & REQUIRES_TRANSITIVE, flags & REQUIRES_STATIC};
        if (!name || !VECTOR_PUSH(&reading->module->requirements, requirement))
            return false;
    }
    return true;
}

static bool read_grants(Reading *reading, bool opens)
{
    for (unsigned left = cursor_u2(&reading->in); left; left--) {
        const Symbol *package = read_name(reading, TAG_PACKAGE);
        cursor_u2(&reading->in); /* flags */
        unsigned targets = cursor_u2(&reading->in);
        if (!package)
            return false;
        Grant grant = {.package = symbol_text(package), .opens = opens};
        reading->module->exports_api |= !targets && !opens;
        if (!targets && !module_grant(reading->describer, reading->module, grant))
            return false;
        for (; targets; targets--) {
            const Symbol *target = read_name(reading, TAG_MODULE);
            if (!target)
                return false;
            grant.target = symbol_text(target);
            if (!module_grant(reading->describer, reading->module, grant))
                return false;
        }
    }
    return true;
}

static bool read_services(Reading *reading)
{
    for (unsigned left = cursor_u2(&reading->in); left; left--) {
        const Symbol *service = read_name(reading, TAG_CLASS);
        if (!service || !VECTOR_PUSH(&reading->module->uses, service))
            return false;
    }
    for (unsigned left = cursor_u2(&reading->in); left; left--) {
        const Symbol *service = read_name(reading, TAG_CLASS);
        cursor_take(&reading->in, (size_t)cursor_u2(&reading->in) * 2);
        if (!service || !VECTOR_PUSH(&reading->module->provides, service))
            return false;
    }
    return true;
}

/* Empty when the class has no such attribute. */
static Cursor attribute_contents(const ClassDef *def, Text name)
{
    AttributeWalk walk = attributes_at(def, def->attributes);
    return attribute_find(&walk, name) ? cursor_over(walk.contents.data, walk.contents.length)
                                       : cursor_over("", 0);
}

static bool read_attributes(Describer *describer, SystemModule *module, const ClassDef *def, Error **error)
{
    Cursor resolution = attribute_contents(def, TEXT("ModuleResolution"));
    uint16_t flags = cursor_u2(&resolution);
    module->not_default = flags & DO_NOT_RESOLVE_BY_DEFAULT;
    module->incubating = flags & WARN_INCUBATING;

    Reading reading = {describer, module, def->pool, attribute_contents(def, TEXT("Module"))};
    read_name(&reading, TAG_MODULE);
    module->open = cursor_u2(&reading.in) & MODULE_OPEN;
    uint16_t version = cursor_u2(&reading.in);
    if (pool_tag(def->pool, version) == TAG_UTF8)
        module->module.version = pool_utf8(def->pool, version)->text;
    bool done = read_requirements(&reading) && read_grants(&reading, false) && read_grants(&reading, true) &&
                read_services(&reading);
    if (reading.in.overrun)
        return fail(error, ERROR_IO, "its Module attribute is corrupt");
    return done || fail_no_memory(error);
}

static bool describe(Describer *describer, SystemModule *module, Error **error)
{
    Entry entry;
    Text bytes;
    if (!describer->symbols)
        describer->symbols = symbols_new(EXPECTED_SYMBOLS);
    if (!describer->symbols)
        return fail_no_memory(error);
    if (!image_find(&module->source, TEXT("module-info.class"), &entry))
        return fail(error, ERROR_IO, "the image has none");
    if (!image_read(&entry, &describer->reader, &bytes, error))
        return false;
    ParseOptions options = {.symbols = describer->symbols, .trusted = true};
    ClassDef *def = classfile_parse(bytes, &options, &describer->scratch, error);
    bool done = def && read_attributes(describer, module, def, error);
    classdef_free(def);
    return done;
}

bool module_describe(Describer *describer, SystemModule *module, Error **error)
{
    module->described = module->described || describe(describer, module, error);
    if (module->described || (*error)->kind == ERROR_NO_MEMORY)
        return module->described;
    return fail_with_context(error, ERROR_IO, "cannot read the description of module %s",
                             module->module.name);
}
