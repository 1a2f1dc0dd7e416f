/* Which attributes count where (JVMS 4.7), and those that are treated alike in several places. */
#include "classfile/parser_state.h"

enum {
    CLASS = 1 << IN_CLASS,
    FIELD = 1 << IN_FIELD,
    METHOD = 1 << IN_METHOD,
    CODE = 1 << IN_CODE,
    DECLARATIONS = CLASS | FIELD | METHOD | 1 << IN_COMPONENT,
};

static const struct {
    const char *name;
    uint8_t places;
    uint8_t version;   /* before which it is an unknown attribute */
    bool repeats_on_8; /* JDK 8 accepts several */
} kinds[ATTRIBUTE_KIND_COUNT] = {
    [ATTRIBUTE_ANNOTATION_DEFAULT] = {"AnnotationDefault", METHOD, VERSION_JAVA_5, true},
    [ATTRIBUTE_BOOTSTRAP_METHODS] = {"BootstrapMethods", CLASS, VERSION_JAVA_7},
    [ATTRIBUTE_CODE] = {"Code", METHOD},
    [ATTRIBUTE_CONSTANT_VALUE] = {"ConstantValue", FIELD},
    [ATTRIBUTE_DEPRECATED] = {"Deprecated", CLASS | FIELD | METHOD},
    [ATTRIBUTE_ENCLOSING_METHOD] = {"EnclosingMethod", CLASS, VERSION_JAVA_5},
    [ATTRIBUTE_EXCEPTIONS] = {"Exceptions", METHOD},
    [ATTRIBUTE_INNER_CLASSES] = {"InnerClasses", CLASS},
    [ATTRIBUTE_INVISIBLE_ANNOTATIONS] = {"RuntimeInvisibleAnnotations", DECLARATIONS, VERSION_JAVA_5, true},
    [ATTRIBUTE_INVISIBLE_PARAMETER_ANNOTATIONS] = {"RuntimeInvisibleParameterAnnotations", METHOD,
                                                   VERSION_JAVA_5, true},
    [ATTRIBUTE_INVISIBLE_TYPE_ANNOTATIONS] = {"RuntimeInvisibleTypeAnnotations", DECLARATIONS,
                                              VERSION_JAVA_5},
    [ATTRIBUTE_LINE_NUMBERS] = {"LineNumberTable", CODE},
    [ATTRIBUTE_METHOD_PARAMETERS] = {"MethodParameters", METHOD},
    [ATTRIBUTE_NEST_HOST] = {"NestHost", CLASS, VERSION_JAVA_11},
    [ATTRIBUTE_NEST_MEMBERS] = {"NestMembers", CLASS, VERSION_JAVA_11},
    [ATTRIBUTE_PERMITTED_SUBCLASSES] = {"PermittedSubclasses", CLASS, VERSION_JAVA_17},
    [ATTRIBUTE_RECORD] = {"Record", CLASS, VERSION_JAVA_16},
    [ATTRIBUTE_SIGNATURE] = {"Signature", DECLARATIONS, VERSION_JAVA_5, true},
    [ATTRIBUTE_SOURCE_DEBUG_EXTENSION] = {"SourceDebugExtension", CLASS, 0, true},
    [ATTRIBUTE_SOURCE_FILE] = {"SourceFile", CLASS},
    [ATTRIBUTE_STACK_MAP_TABLE] = {"StackMapTable", CODE, VERSION_JAVA_6},
    [ATTRIBUTE_SYNTHETIC] = {"Synthetic", CLASS | FIELD | METHOD},
    [ATTRIBUTE_VARIABLES] = {"LocalVariableTable", CODE},
    [ATTRIBUTE_VARIABLE_TYPES] = {"LocalVariableTypeTable", CODE, VERSION_JAVA_5},
    [ATTRIBUTE_VISIBLE_ANNOTATIONS] = {"RuntimeVisibleAnnotations", DECLARATIONS, VERSION_JAVA_5, true},
    [ATTRIBUTE_VISIBLE_PARAMETER_ANNOTATIONS] = {"RuntimeVisibleParameterAnnotations", METHOD, VERSION_JAVA_5,
                                                 true},
    [ATTRIBUTE_VISIBLE_TYPE_ANNOTATIONS] = {"RuntimeVisibleTypeAnnotations", DECLARATIONS, VERSION_JAVA_5},
};

/* HotSpot's words for each place. A number goes between the two halves of `signature_length`. */
static const struct {
    const char *bad_name, *owner, *noun, *signature_length[2];
} wording[PLACE_COUNT] = {
    [IN_CLASS] = {"Attribute name has bad constant pool index",
                  "",
                  "classfile",
                  {"Wrong Signature attribute length", ""}},
    [IN_FIELD] = {"Invalid field attribute index",
                  " for field",
                  "field",
                  {"Wrong size", " for field's Signature attribute"}},
    [IN_METHOD] = {"Invalid method attribute name index",
                   " for method",
                   "method",
                   {"Invalid Signature attribute length", ""}},
    [IN_CODE] = {"Invalid code attribute name index", ""},
    [IN_COMPONENT] = {"Invalid Record attribute name index",
                      " for Record component",
                      "",
                      {"Invalid Signature attribute length", " in Record component"}},
};

static AttributeKind classify(Symbol *name)
{
    unsigned kind = ATTRIBUTE_KIND_COUNT - 1;
    while (kind > ATTRIBUTE_OTHER && (name->text[0] != kinds[kind].name[0] ||
                                      !text_equal(symbol_text(name), text_of(kinds[kind].name))))
        kind--;
    symbol_add_facts(name, kind << FACT_ATTRIBUTE_SHIFT);
    return (AttributeKind)kind;
}

bool parse_attribute_header(Parser *p, Attributes *list)
{
    const uint8_t *header = take(p, 6);
    if (!header)
        return false;
    Symbol *name = utf8_at(p, load_u2(header));
    if (!name)
        return reject(p, "%s %u", wording[list->place].bad_name, load_u2(header));
    AttributeKind kind = (AttributeKind)(symbol_facts(name) >> FACT_ATTRIBUTE_SHIFT);
    if (UNLIKELY(kind == ATTRIBUTE_UNCLASSIFIED))
        kind = classify(name);
    bool counts = kinds[kind].places >> list->place & 1 && p->def.major >= kinds[kind].version;
    list->seen |= 1U << list->kind;
    list->kind = counts ? kind : ATTRIBUTE_OTHER;
    list->length = load_u4(header + 2);
    return true;
}

bool check_attribute_once(Parser *p, const Attributes *list)
{
    if (LIKELY(!attribute_seen(list, list->kind)) || (is_jdk_8(p) && kinds[list->kind].repeats_on_8))
        return true;
    bool names_owner = kinds[list->kind].version >= VERSION_JAVA_5;
    return reject(p, "Multiple %s attributes%s", kinds[list->kind].name,
                  names_owner ? wording[list->place].owner : "");
}

static bool parse_signature(Parser *p, const Attributes *list)
{
    const char *const *halves = wording[list->place].signature_length;
    uint32_t index;
    if (list->length != 2)
        return reject(p, "%s %u%s", halves[0], list->length, halves[1]);
    if (!take_u2(p, &index))
        return false;
    if (has_tag(p, index, TAG_UTF8))
        return true;
    return list->place == IN_CLASS
               ? reject(p, "Invalid constant pool index %u in Signature attribute", index)
               : reject(p, "Invalid Signature attribute at constant pool index %u", index);
}

bool parse_common_attribute(Parser *p, const Attributes *list, uint16_t *flags)
{
    switch (list->kind) {
    case ATTRIBUTE_OTHER:
        return take(p, list->length) != NULL;
    case ATTRIBUTE_SYNTHETIC:
    case ATTRIBUTE_DEPRECATED:
        if (list->kind == ATTRIBUTE_SYNTHETIC)
            *flags |= ACC_SYNTHETIC;
        return !list->length || reject(p, "Invalid %s %s attribute length %u", kinds[list->kind].name,
                                       wording[list->place].noun, list->length);
    case ATTRIBUTE_SIGNATURE:
        return check_attribute_once(p, list) && parse_signature(p, list);
    default: /* HotSpot leaves the contents of annotations to reflection */
        return check_attribute_once(p, list) && take(p, list->length);
    }
}
