/* Descriptors (JVMS 4.3), parsed once per symbol. Everything here takes descriptors that a parser has
 * checked, and is thread-safe. */
#ifndef MODEL_DESCRIPTOR_H
#define MODEL_DESCRIPTOR_H

#include "base/buffer.h"
#include "base/symbol.h"

constexpr int MAX_DIMENSIONS = 255;

typedef struct Type {
    SymbolId name; /* a class's name, or an array's descriptor; 0 for a primitive type */
    char kind;     /* the descriptor's first character: one of BCDFIJSZV, L or [ */
} Type;

/* A field's descriptor has no parameters, and its type as the result. */
typedef struct Signature {
    Type result;
    uint16_t count; /* of parameters */
    uint16_t slots; /* that they take, without a receiver */
    bool only_java; /* every class that it names is in java.*, and so the same for all loaders */
    Type parameters[];
} Signature;

const Signature *signature_parse(SymbolTable *symbols, Symbol *descriptor);

/* NULL when memory runs out. */
static inline const Signature *signature_of(SymbolTable *symbols, Symbol *descriptor)
{
    SymbolId id = atomic_load_explicit(&descriptor->detail, memory_order_acquire);
    return LIKELY(id) ? symbols_address(symbols, id) : signature_parse(symbols, descriptor);
}

static inline bool kind_is_reference(char kind)
{
    return kind == 'L' || kind == '[';
}

static inline unsigned kind_slots(char kind)
{
    return kind == 'J' || kind == 'D' ? 2 : kind != 'V';
}

/* Turns a character of a binary name into that of the internal name, and back. */
static inline char exchange_separator(char c)
{
    return (char)(c == '.' ? '/' : c == '/' ? '.' : c);
}

#define PRIMITIVE_KINDS "BCDFIJSZV"

/* "int" for I; NULL for a character that is no primitive type's. */
const char *primitive_name(char kind);
/* The bytes that a field or an array element of this kind takes. */
unsigned kind_size(char kind);

/* Takes one type off the front of a descriptor. */
Text descriptor_next(Text *descriptor);
/* Of an array's name or descriptor; 0 for any other. Safe on any text. */
size_t name_dimensions(Text name);
/* The class that a class's or array's name ends in; empty for an array of a primitive type. */
Text name_element(Text name);

/* As Java source spells them, with dots: "java.lang.String[]"; "int a.B.f(long, a.C)". */
void describe_type(Buffer *out, Text descriptor);
/* `owner` may be NULL. */
void describe_method(Buffer *out, const Symbol *owner, const Symbol *name, const Symbol *descriptor);

#endif
