/* A ClassDef is a parsed class: immutable, free of any loader, and the same whatever file format it came
 * from. Its parser has checked every index in it, so the accessors here check nothing. */
#ifndef MODEL_CLASSDEF_H
#define MODEL_CLASSDEF_H

#include "base/slab.h"
#include "base/symbol.h"

/* JVMS 4.1, 4.5 and 4.6. */
enum {
    ACC_PUBLIC = 0x0001,
    ACC_PRIVATE = 0x0002,
    ACC_PROTECTED = 0x0004,
    ACC_STATIC = 0x0008,
    ACC_FINAL = 0x0010,
    ACC_SUPER = 0x0020,
    ACC_SYNCHRONIZED = 0x0020,
    ACC_VOLATILE = 0x0040,
    ACC_BRIDGE = 0x0040,
    ACC_TRANSIENT = 0x0080,
    ACC_VARARGS = 0x0080,
    ACC_NATIVE = 0x0100,
    ACC_INTERFACE = 0x0200,
    ACC_ABSTRACT = 0x0400,
    ACC_STRICT = 0x0800,
    ACC_SYNTHETIC = 0x1000,
    ACC_ANNOTATION = 0x2000,
    ACC_ENUM = 0x4000,
    ACC_MODULE = 0x8000,
};

/* JVMS 4.4, and what each keeps in its value. */
typedef enum Tag {
    TAG_NONE = 0,              /* entry 0, and the one after a long or double: that one's low half */
    TAG_UTF8 = 1,              /* a SymbolId */
    TAG_INTEGER = 3,           /* its bits */
    TAG_FLOAT = 4,             /* its bits */
    TAG_LONG = 5,              /* its high half */
    TAG_DOUBLE = 6,            /* its high half */
    TAG_CLASS = 7,             /* the index of a Utf8 */
    TAG_STRING = 8,            /* the index of a Utf8 */
    TAG_FIELD = 9,             /* class << 16 | name and type */
    TAG_METHOD = 10,           /* class << 16 | name and type */
    TAG_INTERFACE_METHOD = 11, /* class << 16 | name and type */
    TAG_NAME_AND_TYPE = 12,    /* name << 16 | descriptor */
    TAG_METHOD_HANDLE = 15,    /* HandleKind << 16 | member */
    TAG_METHOD_TYPE = 16,      /* the index of a Utf8 */
    TAG_DYNAMIC = 17,          /* bootstrap method << 16 | name and type */
    TAG_INVOKE_DYNAMIC = 18,   /* bootstrap method << 16 | name and type */
    TAG_MODULE = 19,           /* the index of a Utf8 */
    TAG_PACKAGE = 20,          /* the index of a Utf8 */
} Tag;

/* JVMS 5.4.3.5. */
typedef enum HandleKind {
    HANDLE_GET_FIELD = 1,
    HANDLE_GET_STATIC,
    HANDLE_PUT_FIELD,
    HANDLE_PUT_STATIC,
    HANDLE_INVOKE_VIRTUAL,
    HANDLE_INVOKE_STATIC,
    HANDLE_INVOKE_SPECIAL,
    HANDLE_NEW_INVOKE_SPECIAL,
    HANDLE_INVOKE_INTERFACE,
} HandleKind;

/* Read it through the accessors below, which hide how a format packs its entries. */
typedef struct Pool {
    SymbolTable *symbols;
    const uint32_t *values;
    const uint8_t *tags;
    uint32_t count;
} Pool;

typedef struct FieldDef {
    Symbol *name, *descriptor;
    uint32_t attributes; /* where its attribute count is in ClassDef.bytes */
    uint32_t constant;   /* the pool index of a static's ConstantValue, or 0 */
    uint16_t flags;
} FieldDef;

typedef struct MethodDef {
    Symbol *name, *descriptor;
    uint32_t attributes; /* where its attribute count is in ClassDef.bytes */
    uint32_t code;       /* where its code's header is in ClassDef.bytes; 0 when it has none */
    uint32_t stack_map;  /* where its StackMapTable's attribute_length is; 0 when it has none */
    uint16_t flags;      /* as the JVM takes them: a class initializer is only static */
} MethodDef;

typedef struct SymbolList {
    Symbol **items;
    uint32_t count;
} SymbolList;

typedef enum Format { FORMAT_CLASSFILE, FORMAT_DEX } Format;

/* One block of memory, with all that it points to but its symbols. Names are in internal form. */
typedef struct ClassDef {
    Symbol *name;
    Symbol *super_name;  /* NULL for java.lang.Object and modules */
    Symbol *nest_host;   /* or NULL */
    Symbol *source_file; /* or NULL */
    SymbolList interfaces, nest_members, permitted_subclasses;
    const Pool *pool;
    const FieldDef *fields;
    const MethodDef *methods;
    const uint32_t *bootstraps; /* where each entry of BootstrapMethods is in `bytes` */
    const uint8_t *bytes;       /* the file after its pool, decoded on demand by the format's own layer */
    uint32_t size;              /* of `bytes` */
    uint32_t file_size;
    uint32_t attributes; /* where the class's attribute count is in `bytes` */
    uint32_t field_count, method_count, bootstrap_count;
    uint16_t flags, major, minor;
    uint8_t format;
    bool sealed;      /* it has PermittedSubclasses, which may be empty */
    bool narrow_code; /* its Code attributes have the short header that JDKs before 14 read below 45.3 */
} ClassDef;

/* Takes NULL. */
static inline void classdef_free(const ClassDef *def)
{
    slab_free(def);
}

typedef struct MemberRef {
    uint32_t owner; /* the index of its class; for a dynamic entry, of its bootstrap method */
    Symbol *name, *descriptor;
} MemberRef;

/* TAG_NONE for an index that is out of range. */
static inline Tag pool_tag(const Pool *pool, uint32_t index)
{
    return index < pool->count ? (Tag)pool->tags[index] : TAG_NONE;
}

static inline Symbol *pool_utf8(const Pool *pool, uint32_t index)
{
    return symbol_at(pool->symbols, pool->values[index]);
}

/* The text of a class, string, method type, module or package. */
static inline Symbol *pool_symbol(const Pool *pool, uint32_t index)
{
    return pool_utf8(pool, pool->values[index]);
}

static inline SymbolId pool_symbol_id(const Pool *pool, uint32_t index)
{
    return pool->values[pool->values[index]];
}

/* The two halves of an entry that has two indexes. */
static inline uint32_t pool_first(const Pool *pool, uint32_t index)
{
    return pool->values[index] >> 16;
}

static inline uint32_t pool_second(const Pool *pool, uint32_t index)
{
    return pool->values[index] & 0xFFFF;
}

/* A field, method, interface method or dynamic entry. */
static inline MemberRef pool_member(const Pool *pool, uint32_t index)
{
    uint32_t pair = pool_second(pool, index);
    return (MemberRef){pool_first(pool, index), pool_utf8(pool, pool_first(pool, pair)),
                       pool_utf8(pool, pool_second(pool, pair))};
}

static inline uint32_t pool_bits32(const Pool *pool, uint32_t index)
{
    return pool->values[index];
}

static inline uint64_t pool_bits64(const Pool *pool, uint32_t index)
{
    return (uint64_t)pool->values[index] << 32 | pool->values[index + 1];
}

#endif
