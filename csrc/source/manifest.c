#include "source/manifest.h"

#include "source/spelling.h"

/* The JVM's line buffer, which must hold the line's end too, and the longest attribute name. */
enum { LINE_ROOM = 512, LONGEST_NAME = 70 };
/* The first release for which a carriage return alone ends a line. */
enum { BARE_RETURN_ENDS_LINE = 9 };

typedef struct Parser {
    Manifest *manifest;
    Text rest;
    bool bare_return;
    size_t line;
    Buffer joined;
} Parser;

static bool malformed(Parser *parser, const char *fault)
{
    parser->manifest->fault = fault;
    parser->manifest->fault_line = parser->line;
    return false;
}

/* False at a fault or the end. A last line that has no line end is lost, as it is on the JVM. */
static bool next_line(Parser *parser, Text *line)
{
    Text rest = parser->rest;
    size_t end = 0;
    while (end < rest.length && rest.data[end] != '\n' && (rest.data[end] != '\r' || !parser->bare_return))
        end++;
    parser->line++;
    if (end >= LINE_ROOM)
        return malformed(parser, "line too long");
    if (end == rest.length)
        return false;
    *line = text_slice(rest, 0, end && rest.data[end - 1] == '\r' ? end - 1 : end);
    parser->rest = text_after(rest, end + (text_starts_with(text_after(rest, end), TEXT("\r\n")) ? 2 : 1));
    return true;
}

/* Adds its continuation lines to `value`. False as next_line is, or when memory runs out. */
static bool join(Parser *parser, Text *value)
{
    if (!text_starts_with(parser->rest, TEXT(" ")))
        return true;
    buffer_clear(&parser->joined);
    buffer_append(&parser->joined, *value);
    for (Text line; text_starts_with(parser->rest, TEXT(" "));) {
        if (!next_line(parser, &line))
            return false;
        buffer_append(&parser->joined, text_after(line, 1));
    }
    *value =
        (Text){arena_string(&parser->manifest->arena, buffer_text(&parser->joined)), parser->joined.length};
    parser->joined.failed |= !value->data;
    return !parser->joined.failed;
}

static bool is_attribute_name(Text name)
{
    for (size_t i = 0; i < name.length; i++) {
        char c = name.data[i];
        if (!((c | 0x20) >= 'a' && (c | 0x20) <= 'z') && !(c >= '0' && c <= '9') && c != '-' && c != '_')
            return false;
    }
    return name.length && name.length <= LONGEST_NAME;
}

/* False when nothing more can be read after the section. */
static bool read_attributes(Parser *parser, Section *section)
{
    section->first = parser->manifest->attributes.count;
    for (Text line; next_line(parser, &line);) {
        section->bytes.length = (size_t)(parser->rest.data - section->bytes.data);
        if (!line.length)
            return true;
        if (line.data[0] == ' ')
            return malformed(parser, "misplaced continuation line");
        Text name = text_take_until(&line, ':');
        if (!text_starts_with(line, TEXT(" ")))
            return malformed(parser, "invalid header field");
        Attribute attribute = {name, text_after(line, 1)};
        if (!join(parser, &attribute.value))
            return false;
        if (!is_attribute_name(name))
            return malformed(parser, "invalid header field name");
        if (!VECTOR_PUSH(&parser->manifest->attributes, attribute)) {
            parser->joined.failed = true;
            return false;
        }
        section->bytes.length = (size_t)(parser->rest.data - section->bytes.data);
        section->count++;
    }
    return false;
}

static bool read_section(Parser *parser)
{
    Text line, prefix = TEXT("Name: ");
    if (!next_line(parser, &line))
        return false;
    if (!line.length)
        return true;
    if (!caseless_starts_with(line, prefix))
        return malformed(parser, "invalid manifest format");
    Section section = {.name = text_after(line, prefix.length), .bytes = line};
    if (!join(parser, &section.name))
        return false;
    bool more = read_attributes(parser, &section);
    parser->joined.failed |= !VECTOR_PUSH(&parser->manifest->sections, section);
    return more && !parser->joined.failed;
}

bool manifest_parse(Manifest *manifest, Text bytes, int feature)
{
    *manifest = (Manifest){};
    manifest->bytes = (Text){arena_string(&manifest->arena, bytes), bytes.length};
    if (!manifest->bytes.data)
        return false;
    Parser parser = {manifest, manifest->bytes, feature >= BARE_RETURN_ENDS_LINE, 0, {}};
    manifest->main.bytes.data = manifest->bytes.data;
    bool more = read_attributes(&parser, &manifest->main);
    manifest->fault_in_main = manifest->fault;
    while (more)
        more = read_section(&parser);
    bool done = !parser.joined.failed;
    buffer_free(&parser.joined);
    for (size_t i = 0; done && i < manifest->sections.count; i++)
        done = names_add(&manifest->names, &manifest->sections.items[i]);
    return done;
}

void manifest_free(Manifest *manifest)
{
    arena_free(&manifest->arena);
    names_free(&manifest->names);
    free(manifest->sections.items);
    free(manifest->attributes.items);
}

/* The last attribute of a name counts. */
Text manifest_section_value(const Manifest *manifest, const Section *section, Text name)
{
    for (size_t i = section->count; i--;) {
        const Attribute *attribute = &manifest->attributes.items[section->first + i];
        if (caseless_equal(attribute->name, name))
            return attribute->value;
    }
    return (Text){};
}

Text manifest_main_value(const Manifest *manifest, Text name)
{
    return manifest_section_value(manifest, &manifest->main, name);
}

Text manifest_value(const Manifest *manifest, Text section, Text name)
{
    Text value = {};
    const NameIndex *names = &manifest->names;
    for (const NameNode *node = names_find(names, section); node; node = names_next(names, node)) {
        Text later = manifest_section_value(manifest, node->record, name);
        value = later.data ? later : value;
    }
    return value;
}
