/* What the files of the parser share. A `parse_` or `check_` function is false after storing an error. */
#ifndef CLASSFILE_PARSER_STATE_H
#define CLASSFILE_PARSER_STATE_H

#include "base/cursor.h"
#include "classfile/keyset.h"
#include "classfile/parser.h"
#include "classfile/syntax.h"

/* The major versions at which a rule changes. */
enum {
    VERSION_OLDEST = 45,
    VERSION_SHORTEST_UTF8 = 48,
    VERSION_JAVA_5 = 49,
    VERSION_JAVA_6 = 50,
    VERSION_JAVA_7 = 51,
    VERSION_JAVA_8 = 52,
    VERSION_JAVA_9 = 53,
    VERSION_JAVA_11 = 55,
    VERSION_JAVA_12 = 56,
    VERSION_JAVA_16 = 60,
    VERSION_JAVA_17 = 61,
};

/* Symbol.facts: a bit for each Syntax, the same again for the dialect of identifiers, a bit for UTF-8, and
 * the AttributeKind that the symbol names. */
enum { FACT_UTF8 = 1 << 2 * SYNTAX_COUNT, FACT_ATTRIBUTE_SHIFT = 2 * SYNTAX_COUNT + 1 };

/* Where an attribute stands. */
typedef enum Place { IN_CLASS, IN_FIELD, IN_METHOD, IN_CODE, IN_COMPONENT, PLACE_COUNT } Place;

/* The attributes that HotSpot looks at. */
typedef enum AttributeKind {
    ATTRIBUTE_UNCLASSIFIED,
    ATTRIBUTE_OTHER,
    ATTRIBUTE_ANNOTATION_DEFAULT,
    ATTRIBUTE_BOOTSTRAP_METHODS,
    ATTRIBUTE_CODE,
    ATTRIBUTE_CONSTANT_VALUE,
    ATTRIBUTE_DEPRECATED,
    ATTRIBUTE_ENCLOSING_METHOD,
    ATTRIBUTE_EXCEPTIONS,
    ATTRIBUTE_INNER_CLASSES,
    ATTRIBUTE_INVISIBLE_ANNOTATIONS,
    ATTRIBUTE_INVISIBLE_PARAMETER_ANNOTATIONS,
    ATTRIBUTE_INVISIBLE_TYPE_ANNOTATIONS,
    ATTRIBUTE_LINE_NUMBERS,
    ATTRIBUTE_METHOD_PARAMETERS,
    ATTRIBUTE_NEST_HOST,
    ATTRIBUTE_NEST_MEMBERS,
    ATTRIBUTE_PERMITTED_SUBCLASSES,
    ATTRIBUTE_RECORD,
    ATTRIBUTE_SIGNATURE,
    ATTRIBUTE_SOURCE_DEBUG_EXTENSION,
    ATTRIBUTE_SOURCE_FILE,
    ATTRIBUTE_STACK_MAP_TABLE,
    ATTRIBUTE_SYNTHETIC,
    ATTRIBUTE_VARIABLES,
    ATTRIBUTE_VARIABLE_TYPES,
    ATTRIBUTE_VISIBLE_ANNOTATIONS,
    ATTRIBUTE_VISIBLE_PARAMETER_ANNOTATIONS,
    ATTRIBUTE_VISIBLE_TYPE_ANNOTATIONS,
    ATTRIBUTE_KIND_COUNT
} AttributeKind;

static_assert(ATTRIBUTE_KIND_COUNT <= 1 << (16 - FACT_ATTRIBUTE_SHIFT), "a kind must fit in Symbol.facts");

/* One list of attributes, and the one in it that is being read. */
typedef struct Attributes {
    Place place;
    uint32_t seen;      /* a bit for each kind before this one */
    AttributeKind kind; /* ATTRIBUTE_OTHER for one that means nothing in this place or version */
    uint32_t length;
} Attributes;

typedef VECTOR(Symbol *) SymbolVector;

/* The rows of one LocalVariableTable or LocalVariableTypeTable. */
typedef struct VariableTable {
    const uint8_t *rows;
    uint32_t count;
    bool generic;
} VariableTable;

typedef struct ParseMemory {
    VECTOR(uint32_t) values, string_indexes, string_ids, bootstraps;
    VECTOR(uint16_t) previous_of_kind; /* for each pool entry, the index of the one before with its tag */
    VECTOR(uint8_t) tags;
    VECTOR(Text) strings;
    VECTOR(FieldDef) fields;
    VECTOR(MethodDef) methods;
    VECTOR(VariableTable) variable_tables;
    SymbolVector interfaces, nest_members, permitted_subclasses;
    KeySet keys, variables, generic_variables;
} ParseMemory;

typedef struct Parser {
    Cursor in;
    Pool pool;
    ClassDef def; /* as far as it is known; it points into `memory` and the file */
    const ParseOptions *options;
    ParseMemory *memory;
    Error **error;
    Text name; /* the class, in messages */
    Dialect dialect;
    unsigned first_fact;       /* the bit of SYNTAX_CLASS_NAME in this dialect */
    uint32_t bootstraps_named; /* how many bootstrap methods the pool needs */
    Tag module_tag;            /* the first constant that only a module may have */
    bool strict;               /* make the checks that safety does not need */
    bool strict_names;
} Parser;

/* Stores a ClassFormatError whose message goes on with " in class file NAME". */
[[gnu::cold]] bool reject(Parser *p, const char *format, ...) PRINTF_LIKE(2, 3);
[[gnu::cold]] bool reject_truncated(Parser *p);
/* `what` is "Field" or "Method". */
[[gnu::cold]] bool reject_descriptor(Parser *p, const char *what, const char *name, const Symbol *descriptor);

bool parse_pool(Parser *p);
bool parse_fields(Parser *p);
bool parse_methods(Parser *p);
/* Reads a Code attribute's contents, for a method whose arguments take `slots` locals. */
bool parse_code(Parser *p, MethodDef *method, uint32_t length, unsigned slots);
/* Checks the variable tables of the last Code attribute against each other. */
bool check_variable_tables(Parser *p);
bool parse_class_attributes(Parser *p);

/* `*flags` become the flags as the JVM takes them. */
bool check_class_flags(Parser *p, uint16_t *flags, bool inner);
bool check_field_flags(Parser *p, uint16_t *flags);
bool check_method_flags(Parser *p, uint16_t *flags, const Symbol *name);

/* Reads the next attribute's name and length. */
bool parse_attribute_header(Parser *p, Attributes *list);
/* Refuses a second attribute of the current kind. */
bool check_attribute_once(Parser *p, const Attributes *list);
/* Reads the contents of an attribute that is treated alike in several places, or of one to skip. Synthetic
 * goes into `*flags`. */
bool parse_common_attribute(Parser *p, const Attributes *list, uint16_t *flags);

bool check_new_spelling(Parser *p, Symbol *symbol, Syntax syntax, const char *member);
/* What a method's name asks of its descriptor. */
bool check_initializer_descriptor(Parser *p, const Symbol *name, const Symbol *descriptor);

/* `member` is the name that a descriptor belongs to. */
static inline bool check_spelling(Parser *p, Symbol *symbol, Syntax syntax, const char *member)
{
    return LIKELY(symbol_facts(symbol) & p->first_fact << syntax) ||
           check_new_spelling(p, symbol, syntax, member);
}

static inline bool check_name(Parser *p, Symbol *name, Syntax syntax)
{
    return !p->strict_names || check_spelling(p, name, syntax, NULL);
}

static inline bool check_field_descriptor(Parser *p, const Symbol *name, Symbol *descriptor)
{
    return check_spelling(p, descriptor, SYNTAX_FIELD_DESCRIPTOR, name->text);
}

/* Steps over `size` bytes and returns the first; NULL after storing an error. */
static inline const uint8_t *take(Parser *p, size_t size)
{
    const uint8_t *bytes = cursor_take(&p->in, size);
    if (UNLIKELY(!bytes))
        reject_truncated(p);
    return bytes;
}

static inline bool take_u2(Parser *p, uint32_t *value)
{
    const uint8_t *bytes = take(p, 2);
    *value = bytes ? load_u2(bytes) : 0;
    return bytes != NULL;
}

/* Steps over a count and that many rows, and returns the first row. */
static inline const uint8_t *take_rows(Parser *p, size_t row_size, uint32_t *count)
{
    return take_u2(p, count) ? take(p, *count * row_size) : NULL;
}

/* Where the parser is in ClassDef.bytes. */
static inline uint32_t position(const Parser *p)
{
    return (uint32_t)(p->in.at - p->def.bytes);
}

static inline bool has_tag(const Parser *p, uint32_t index, Tag tag)
{
    return pool_tag(&p->pool, index) == tag;
}

/* NULL unless the entry is a Utf8. */
static inline Symbol *utf8_at(const Parser *p, uint32_t index)
{
    return LIKELY(has_tag(p, index, TAG_UTF8)) ? pool_utf8(&p->pool, index) : NULL;
}

/* NULL unless the entry is a class. */
static inline Symbol *class_at(const Parser *p, uint32_t index)
{
    return LIKELY(has_tag(p, index, TAG_CLASS)) ? pool_symbol(&p->pool, index) : NULL;
}

static inline bool attribute_seen(const Attributes *list, AttributeKind kind)
{
    return list->seen >> kind & 1;
}

/* JDK 8 lacks many of the checks of later releases. */
static inline bool is_jdk_8(const Parser *p)
{
    return p->dialect.feature <= 8;
}

static inline bool reset_keys(Parser *p, KeySet *set, size_t count)
{
    return keyset_reset(set, count, &p->pool.symbols->key) || fail_no_memory(p->error);
}

#endif
