/* Annotations as a class file has them (JVMS 4.7.16), and the attributes that Dalvik keeps as annotations.
 * Nothing has checked that those have the right shape, so whatever has not is left out. */
#include "dex/converter.h"

/* A value, and where its elements start. */
typedef struct Element {
    DexValue value;
    Cursor cursor;
} Element;

static const Element absent = {.value.kind = DEX_VALUE_NULL};

static Element next_element(Converter *c, Cursor *cursor)
{
    Element element = {.value = dex_value(cursor)};
    element.cursor = *cursor;
    dex_skip_elements(cursor, element.value);
    c->skimmed += 1 + (size_t)(cursor->at - element.cursor.at);
    return element;
}

static Text skim_string(Converter *c, uint32_t index)
{
    Text string = dex_string(c->file, index);
    c->skimmed += string.length;
    return string;
}

static Element annotation_at(const Converter *c, DexList set, uint32_t place, unsigned *visibility)
{
    Element annotation = {.cursor = dex_cursor(c->file, dex_list_offset(set, place))};
    *visibility = cursor_u1(&annotation.cursor);
    annotation.value = dex_annotation(&annotation.cursor);
    return annotation;
}

static Element element_named(Converter *c, Element annotation, Text name)
{
    for (uint32_t i = 0;
         annotation.value.kind == DEX_VALUE_ANNOTATION && i < annotation.value.count && is_converting(c);
         i++) {
        Text found = skim_string(c, dex_uleb(&annotation.cursor));
        Element element = next_element(c, &annotation.cursor);
        if (text_equal(found, name))
            return element;
    }
    return absent;
}

/* An element of a system annotation; `absent` unless it is of that kind. */
static Element find_element(Converter *c, DexList set, Text type, Text name, DexValueKind kind)
{
    c->skimmed += set.count;
    for (uint32_t i = 0; i < set.count && is_converting(c); i++) {
        unsigned visibility;
        Element annotation = annotation_at(c, set, i, &visibility);
        if (visibility != DEX_VISIBILITY_SYSTEM ||
            !text_equal(dex_type(c->file, (uint32_t)annotation.value.bits), type))
            continue;
        Element element = element_named(c, annotation, name);
        return element.value.kind == kind ? element : absent;
    }
    return absent;
}

#define SYSTEM(c, set, type, name, kind) \
    find_element(c, set, TEXT("Ldalvik/annotation/" type ";"), TEXT(name), DEX_VALUE_##kind)

static bool is_present(Element element)
{
    return element.value.kind != DEX_VALUE_NULL;
}

static uint32_t index_in(Element element)
{
    return (uint32_t)element.value.bits;
}

/* The next element of an array as a class; 0 if it is none. */
static uint32_t next_class(Converter *c, Element *array, uint32_t *type)
{
    Element element = next_element(c, &array->cursor);
    *type = index_in(element);
    return element.value.kind == DEX_VALUE_TYPE ? entry_of_class(c, *type) : 0;
}

/* The tag of an element_value; 0 for a kind that Java's annotations cannot hold. */
static char tag_of(Element element)
{
    static const char tags[DEX_VALUE_BOOLEAN + 1] = {
        [DEX_VALUE_BYTE] = 'B',   [DEX_VALUE_SHORT] = 'S',  [DEX_VALUE_CHAR] = 'C',
        [DEX_VALUE_INT] = 'I',    [DEX_VALUE_LONG] = 'J',   [DEX_VALUE_FLOAT] = 'F',
        [DEX_VALUE_DOUBLE] = 'D', [DEX_VALUE_STRING] = 's', [DEX_VALUE_TYPE] = 'c',
        [DEX_VALUE_ENUM] = 'e',   [DEX_VALUE_ARRAY] = '[',  [DEX_VALUE_ANNOTATION] = '@',
        [DEX_VALUE_BOOLEAN] = 'Z'};
    return tags[element.value.kind];
}

static void put_value(Converter *c, Element element);

/* An annotation or an array. The recursion is within DEX_MAX_VALUE_DEPTH. */
static void put_elements(Converter *c, Element whole)
{
    bool named = whole.value.kind == DEX_VALUE_ANNOTATION;
    if (named)
        put_u2(c, entry_of_descriptor(c, index_in(whole)));
    Tally elements = tally_begin(c);
    for (uint32_t i = 0; i < whole.value.count && is_converting(c); i++) {
        uint32_t name = named ? dex_uleb(&whole.cursor) : 0;
        Element element = next_element(c, &whole.cursor);
        if (!tag_of(element))
            continue;
        elements.count++;
        if (named)
            put_u2(c, entry_of_name(c, name));
        put_value(c, element);
    }
    tally_end(c, elements);
}

static void put_value(Converter *c, Element element)
{
    char tag = tag_of(element);
    uint32_t index = index_in(element);
    buffer_append_number(&c->body, (uint8_t)tag, 1);
    if (tag == '[' || tag == '@') {
        put_elements(c, element);
    } else if (tag == 'e') {
        put_u2(c, entry_of_descriptor(c, dex_field_id(c->file, index).type));
        put_u2(c, entry_of_name(c, dex_field_id(c->file, index).name));
    } else {
        put_u2(c, tag == 's'   ? entry_of_name(c, index)
                  : tag == 'c' ? entry_of_descriptor(c, index)
                               : entry_of_value(c, element.value));
    }
}

static bool has_visibility(Converter *c, DexList set, unsigned wanted)
{
    c->skimmed += set.count;
    for (uint32_t i = 0; i < set.count && is_converting(c); i++)
        if (c->file->base[dex_list_offset(set, i)] == wanted)
            return true;
    return false;
}

static void put_set(Converter *c, DexList set, unsigned wanted)
{
    Tally annotations = tally_begin(c);
    for (uint32_t i = 0; i < set.count && is_converting(c); i++) {
        unsigned visibility;
        Element annotation = annotation_at(c, set, i, &visibility);
        if (visibility == wanted) {
            annotations.count++;
            put_elements(c, annotation);
        }
    }
    tally_end(c, annotations);
}

static void put_parameter_sets(Converter *c, Tally *list, DexList sets, unsigned wanted)
{
    bool any = false;
    c->skimmed += sets.count;
    for (uint32_t i = 0; i < sets.count && sets.count <= UINT8_MAX; i++)
        any |= has_visibility(c, dex_list(c->file, dex_list_offset(sets, i)), wanted);
    if (!any)
        return;
    size_t start = attribute_begin(c, list,
                                   wanted == DEX_VISIBILITY_RUNTIME ? "RuntimeVisibleParameterAnnotations"
                                                                    : "RuntimeInvisibleParameterAnnotations");
    buffer_append_number(&c->body, sets.count, 1);
    for (uint32_t i = 0; i < sets.count; i++)
        put_set(c, dex_list(c->file, dex_list_offset(sets, i)), wanted);
    attribute_end(c, start);
}

static void put_signature(Converter *c, Tally *list, Element parts)
{
    buffer_clear(&c->text);
    for (uint32_t i = 0; i < parts.value.count && c->text.length <= UINT16_MAX; i++) {
        Element part = next_element(c, &parts.cursor);
        if (part.value.kind == DEX_VALUE_STRING)
            buffer_append(&c->text, dex_string(c->file, index_in(part)));
    }
    if (c->text.length)
        put_index_attribute(c, list, "Signature", entry_of_text(c, buffer_text(&c->text)));
}

static void put_exceptions(Converter *c, Tally *list, Element types)
{
    if (!is_present(types))
        return;
    size_t start = attribute_begin(c, list, "Exceptions");
    Tally rows = tally_begin(c);
    for (uint32_t i = 0, type; i < types.value.count && is_converting(c); i++) {
        uint32_t entry = next_class(c, &types, &type);
        rows.count += entry != 0;
        if (entry)
            put_u2(c, entry);
    }
    tally_end(c, rows);
    attribute_end(c, start);
}

static void put_parameters(Converter *c, Tally *list, DexList set)
{
    Element names = SYSTEM(c, set, "MethodParameters", "names", ARRAY);
    Element flags = SYSTEM(c, set, "MethodParameters", "accessFlags", ARRAY);
    if (!is_present(names) || names.value.count != flags.value.count || names.value.count > UINT8_MAX)
        return;
    size_t start = attribute_begin(c, list, "MethodParameters");
    buffer_append_number(&c->body, names.value.count, 1);
    for (uint32_t i = 0; i < names.value.count && is_converting(c); i++) {
        Element name = next_element(c, &names.cursor);
        put_u2(c, name.value.kind == DEX_VALUE_STRING ? entry_of_name(c, index_in(name)) : 0);
        put_u2(c, index_in(next_element(c, &flags.cursor)) & UINT16_MAX);
    }
    attribute_end(c, start);
}

/* The defaults of an annotation type's methods are all on its class. */
static void put_default(Converter *c, Tally *list, uint32_t method)
{
    if (!(c->cls.flags & ACC_ANNOTATION))
        return;
    DexList set = dex_annotations(c->file, c->cls.annotations, DEX_ON_CLASS, 0);
    Element value = element_named(c, SYSTEM(c, set, "AnnotationDefault", "value", ANNOTATION),
                                  dex_string(c->file, dex_method_id(c->file, method).name));
    if (!tag_of(value))
        return;
    size_t start = attribute_begin(c, list, "AnnotationDefault");
    put_value(c, value);
    attribute_end(c, start);
}

/* A row of InnerClasses, from the inner class's own annotations. */
static void put_inner_row(Converter *c, Tally *rows, uint32_t inner, uint32_t outer, DexList set)
{
    Element name = SYSTEM(c, set, "InnerClass", "name", STRING);
    rows->count++;
    put_u2(c, inner);
    put_u2(c, outer);
    put_u2(c, is_present(name) ? entry_of_name(c, index_in(name)) : 0);
    put_u2(c, index_in(SYSTEM(c, set, "InnerClass", "accessFlags", INT)) & (ACC_MODULE - 1));
}

/* Empty for a class of another file. */
static DexList annotations_of_type(const Converter *c, uint32_t type)
{
    Text descriptor = dex_type(c->file, type);
    uint32_t number = dex_find_class(c->file, text_slice(descriptor, 1, descriptor.length - 1));
    return number == DEX_NO_INDEX
               ? (DexList){}
               : dex_annotations(c->file, dex_class(c->file, number).annotations, DEX_ON_CLASS, 0);
}

static void put_nesting(Converter *c, Tally *list, DexList set)
{
    Element method = SYSTEM(c, set, "EnclosingMethod", "value", METHOD);
    Element owner = SYSTEM(c, set, "EnclosingClass", "value", TYPE);
    Element members = SYSTEM(c, set, "MemberClasses", "value", ARRAY);
    bool is_inner = is_present(SYSTEM(c, set, "InnerClass", "accessFlags", INT));
    bool is_member = !is_present(method) && is_present(SYSTEM(c, set, "InnerClass", "name", STRING));
    DexMemberId id = is_present(method)
                         ? dex_method_id(c->file, index_in(method))
                         : (DexMemberId){.owner = is_present(owner) ? index_in(owner) : DEX_NO_INDEX};
    uint32_t self = entry_of_class(c, c->cls.type), outer = entry_of_class(c, id.owner);
    if (outer && !is_member) {
        size_t start = attribute_begin(c, list, "EnclosingMethod");
        put_u2(c, outer);
        put_u2(c, is_present(method) ? entry_of_name_and_type(c, id, true) : 0);
        attribute_end(c, start);
    }
    if (!is_inner && !is_present(members))
        return;
    size_t start = attribute_begin(c, list, "InnerClasses");
    Tally rows = tally_begin(c);
    if (is_inner)
        put_inner_row(c, &rows, self, is_member ? outer : 0, set);
    for (uint32_t i = 0, type; i < members.value.count && is_converting(c); i++) {
        uint32_t inner = next_class(c, &members, &type);
        if (inner)
            put_inner_row(c, &rows, inner, self, annotations_of_type(c, type));
    }
    tally_end(c, rows);
    attribute_end(c, start);
}

void put_annotations(Converter *c, Tally *list, DexAnnotated target, uint32_t index)
{
    if (!c->cls.annotations)
        return;
    DexList set = dex_annotations(c->file, c->cls.annotations, target, index);
    put_signature(c, list, SYSTEM(c, set, "Signature", "value", ARRAY));
    for (unsigned wanted = DEX_VISIBILITY_BUILD; wanted <= DEX_VISIBILITY_RUNTIME; wanted++) {
        if (target == DEX_ON_METHOD)
            put_parameter_sets(
                c, list, dex_annotations(c->file, c->cls.annotations, DEX_ON_PARAMETERS, index), wanted);
        if (!has_visibility(c, set, wanted))
            continue;
        size_t start = attribute_begin(c, list,
                                       wanted == DEX_VISIBILITY_RUNTIME ? "RuntimeVisibleAnnotations"
                                                                        : "RuntimeInvisibleAnnotations");
        put_set(c, set, wanted);
        attribute_end(c, start);
    }
    if (target == DEX_ON_CLASS) {
        put_nesting(c, list, set);
    } else if (target == DEX_ON_METHOD) {
        put_exceptions(c, list, SYSTEM(c, set, "Throws", "value", ARRAY));
        put_parameters(c, list, set);
        put_default(c, list, index);
    }
}
