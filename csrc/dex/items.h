/* The items of an open DEX file, under the names of the DEX specification. Nothing here checks an index or an
 * offset that the file itself holds, since dex/check.h has; debug information is the exception. */
#ifndef DEX_ITEMS_H
#define DEX_ITEMS_H

#include "base/cursor.h"
#include "dex/file.h"

static inline uint16_t dex_u2(const uint8_t *p)
{
    return (uint16_t)(p[0] | p[1] << 8);
}

static inline uint32_t dex_u4(const uint8_t *p)
{
    return dex_u2(p) | (uint32_t)dex_u2(p + 2) << 16;
}

static inline Cursor dex_cursor(const DexFile *file, uint32_t offset)
{
    return (Cursor){file->base + (offset < file->size ? offset : file->size), file->base + file->size, false};
}

/* As in ART, a fifth byte is the last whatever its top bit. */
static inline uint32_t dex_uleb(Cursor *cursor)
{
    uint32_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 35; shift += 7) {
        byte = cursor_u1(cursor);
        value |= (byte & 0x7F) << shift;
    }
    return value;
}

static inline int32_t dex_sleb(Cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint32_t value = dex_uleb(cursor);
    size_t length = (size_t)(cursor->at - start);
    unsigned spare = length && length < 5 ? 32 - 7 * (unsigned)length : 0;
    return (int32_t)(value << spare) >> spare;
}

static inline const uint8_t *dex_row(const DexFile *file, DexTable table, uint32_t index, size_t size)
{
    return file->base + table.offset + index * size;
}

/* A count and that many entries: a type_list or an annotation_set_item, for example. */
typedef struct DexList {
    uint32_t count;
    const uint8_t *entries;
} DexList;

/* Empty for offset 0. */
static inline DexList dex_list(const DexFile *file, uint32_t offset)
{
    return (DexList){offset ? dex_u4(file->base + offset) : 0, file->base + offset + 4};
}

static inline uint32_t dex_list_type(DexList list, uint32_t place)
{
    return dex_u2(list.entries + 2 * (size_t)place);
}

/* In an annotation set, of an annotation; in a list of parameters' sets, of a set or 0. */
static inline uint32_t dex_list_offset(DexList list, uint32_t place)
{
    return dex_u4(list.entries + 4 * (size_t)place);
}

typedef struct DexProto {
    uint32_t shorty, return_type;
    uint32_t parameters; /* the offset of a list of types */
} DexProto;

static inline DexProto dex_proto(const DexFile *file, uint32_t index)
{
    const uint8_t *p = dex_row(file, file->protos, index, 12);
    return (DexProto){dex_u4(p), dex_u2(p + 4), dex_u4(p + 8)};
}

/* Appends "(I)V". */
void dex_append_proto(const DexFile *file, uint32_t index, Buffer *out);

typedef struct DexMemberId {
    uint32_t owner, type, name; /* a method's `type` is a proto */
} DexMemberId;

static inline DexMemberId dex_member_id(const DexFile *file, DexTable table, uint32_t index)
{
    const uint8_t *p = dex_row(file, table, index, 8);
    return (DexMemberId){dex_u2(p), dex_u2(p + 2), dex_u4(p + 4)};
}

static inline DexMemberId dex_field_id(const DexFile *file, uint32_t index)
{
    return dex_member_id(file, file->fields, index);
}

static inline DexMemberId dex_method_id(const DexFile *file, uint32_t index)
{
    return dex_member_id(file, file->methods, index);
}

enum { DEX_ACC_CONSTRUCTOR = 0x10000, DEX_ACC_DECLARED_SYNCHRONIZED = 0x20000 };

/* A class_def_item. */
typedef struct DexClass {
    uint32_t type, flags;
    uint32_t superclass, source_file;                      /* or DEX_NO_INDEX */
    uint32_t interfaces, annotations, data, static_values; /* offsets, or 0 */
} DexClass;

static inline DexClass dex_class(const DexFile *file, uint32_t number)
{
    const uint8_t *p = dex_row(file, file->classes, number, 32);
    return (DexClass){.type = dex_u2(p),
                      .flags = dex_u4(p + 4),
                      .superclass = dex_u2(p + 8) == UINT16_MAX ? DEX_NO_INDEX : dex_u2(p + 8),
                      .interfaces = dex_u4(p + 12),
                      .source_file = dex_u4(p + 16),
                      .annotations = dex_u4(p + 20),
                      .data = dex_u4(p + 24),
                      .static_values = dex_u4(p + 28)};
}

typedef enum DexGroup {
    DEX_STATIC_FIELDS,
    DEX_INSTANCE_FIELDS,
    DEX_DIRECT_METHODS,
    DEX_VIRTUAL_METHODS,
    DEX_GROUP_COUNT
} DexGroup;

/* A walk over a class_data_item:  for (DexMembers m = dex_members(file, c.data); dex_next_member(&m);)
 * ART lets a member be repeated; the repeat comes next, with the same index. */
typedef struct DexMembers {
    Cursor cursor;
    uint32_t counts[DEX_GROUP_COUNT];
    DexGroup group;
    uint32_t taken;              /* from this group, the current member included */
    uint32_t index, flags, code; /* the last is an offset, or 0 */
} DexMembers;

static inline DexMembers dex_members(const DexFile *file, uint32_t offset)
{
    DexMembers members = {.cursor = dex_cursor(file, offset)};
    for (int i = 0; offset && i < DEX_GROUP_COUNT; i++)
        members.counts[i] = dex_uleb(&members.cursor);
    return members;
}

static inline bool dex_next_member(DexMembers *members)
{
    while (members->taken == members->counts[members->group]) {
        if (members->group == DEX_VIRTUAL_METHODS)
            return false;
        members->group++;
        members->taken = members->index = 0;
    }
    members->taken++;
    members->index += dex_uleb(&members->cursor);
    members->flags = dex_uleb(&members->cursor);
    members->code = members->group >= DEX_DIRECT_METHODS ? dex_uleb(&members->cursor) : 0;
    return true;
}

typedef struct DexCode {
    uint32_t registers, ins, outs, try_count;
    uint32_t debug_info; /* an offset, or 0 */
    uint32_t units;
    const uint8_t *instructions;
} DexCode;

static inline DexCode dex_code(const DexFile *file, uint32_t offset)
{
    const uint8_t *p = file->base + offset;
    return (DexCode){dex_u2(p),     dex_u2(p + 2),  dex_u2(p + 4), dex_u2(p + 6),
                     dex_u4(p + 8), dex_u4(p + 12), p + 16};
}

/* A try_item, and a walk over its handlers:  for (DexTry t = dex_try(file, &code, i); dex_next_handler(&t);)
 */
typedef struct DexTry {
    uint32_t start, end;    /* in units */
    uint32_t type, address; /* of the current handler; DEX_NO_INDEX catches everything */
    Cursor cursor;
    uint32_t typed; /* handlers left that have a type */
    bool catch_all;
} DexTry;

/* Starts on the encoded_catch_handler at the cursor. */
static inline DexTry dex_handlers(Cursor cursor)
{
    int32_t size = dex_sleb(&cursor);
    return (DexTry){
        .cursor = cursor, .typed = size < 0 ? -(uint32_t)size : (uint32_t)size, .catch_all = size <= 0};
}

static inline DexTry dex_try(const DexFile *file, const DexCode *code, uint32_t place)
{
    const uint8_t *tries = code->instructions + ((size_t)code->units + 1) / 2 * 4;
    const uint8_t *p = tries + 8 * (size_t)place;
    DexTry item =
        dex_handlers(dex_cursor(file, (uint32_t)(tries - file->base) + 8 * code->try_count + dex_u2(p + 6)));
    item.start = dex_u4(p);
    item.end = item.start + dex_u2(p + 4);
    return item;
}

static inline bool dex_next_handler(DexTry *item)
{
    if (!item->typed && !item->catch_all)
        return false;
    item->type = item->typed ? dex_uleb(&item->cursor) : DEX_NO_INDEX;
    item->address = dex_uleb(&item->cursor);
    if (item->typed)
        item->typed--;
    else
        item->catch_all = false;
    return true;
}

/* A walk over the positions of a debug_info_item. ART does not check where a method's is, so this is safe on
 * any bytes, and an address may be past the code. */
typedef struct DexLines {
    Cursor cursor;
    uint32_t address, line;
} DexLines;

/* The operands of each opcode below the special ones: a number, a register, a string or a type. */
enum { DEX_DEBUG_SPECIAL = 10 };
extern const char dex_debug_operands[DEX_DEBUG_SPECIAL][5];

DexLines dex_lines(const DexFile *file, uint32_t offset);
bool dex_next_line(DexLines *lines);

typedef enum DexValueKind {
    DEX_VALUE_BYTE = 0x00,
    DEX_VALUE_SHORT = 0x02,
    DEX_VALUE_CHAR,
    DEX_VALUE_INT,
    DEX_VALUE_LONG = 0x06,
    DEX_VALUE_FLOAT = 0x10,
    DEX_VALUE_DOUBLE,
    DEX_VALUE_METHOD_TYPE = 0x15,
    DEX_VALUE_METHOD_HANDLE,
    DEX_VALUE_STRING,
    DEX_VALUE_TYPE,
    DEX_VALUE_FIELD,
    DEX_VALUE_METHOD,
    DEX_VALUE_ENUM,
    DEX_VALUE_ARRAY,
    DEX_VALUE_ANNOTATION,
    DEX_VALUE_NULL,
    DEX_VALUE_BOOLEAN,
} DexValueKind;

/* Values nest no deeper than this. */
enum { DEX_MAX_VALUE_DEPTH = 64 };

typedef struct DexValue {
    DexValueKind kind;
    uint64_t
        bits; /* an extended integer, a float's 32 bits or a double's 64, an index, an annotation's type */
    uint32_t count; /* of the elements that follow. In an annotation each is a dex_uleb name and a value */
} DexValue;

/* Reads an encoded_value, up to its elements if it has any. An encoded_array_item is a dex_uleb count and
 * that many values; an annotation_item is a byte of visibility and what dex_annotation reads. */
DexValue dex_value(Cursor *cursor);
DexValue dex_annotation(Cursor *cursor);
/* Steps over the elements of the value that was just read. */
void dex_skip_elements(Cursor *cursor, DexValue value);

enum { DEX_VISIBILITY_BUILD, DEX_VISIBILITY_RUNTIME, DEX_VISIBILITY_SYSTEM };

typedef enum DexAnnotated { DEX_ON_CLASS, DEX_ON_FIELD, DEX_ON_METHOD, DEX_ON_PARAMETERS } DexAnnotated;

/* The annotation set of a class, or of the member with that index, from a class's `annotations`; for
 * parameters, the list of their sets. Empty when there is none. */
DexList dex_annotations(const DexFile *file, uint32_t directory, DexAnnotated target, uint32_t index);

/* The offset of an encoded array: a method handle, a name, a method type, then any further arguments. */
static inline uint32_t dex_call_site(const DexFile *file, uint32_t index)
{
    return dex_u4(dex_row(file, file->call_sites, index, 4));
}

typedef enum DexHandleKind {
    DEX_HANDLE_STATIC_PUT,
    DEX_HANDLE_STATIC_GET,
    DEX_HANDLE_INSTANCE_PUT,
    DEX_HANDLE_INSTANCE_GET,
    DEX_HANDLE_INVOKE_STATIC,
    DEX_HANDLE_INVOKE_INSTANCE,
    DEX_HANDLE_INVOKE_CONSTRUCTOR,
    DEX_HANDLE_INVOKE_DIRECT,
    DEX_HANDLE_INVOKE_INTERFACE,
} DexHandleKind;

typedef struct DexHandle {
    DexHandleKind kind;
    uint32_t member; /* a field up to DEX_HANDLE_INSTANCE_GET, then a method */
} DexHandle;

static inline DexHandle dex_method_handle(const DexFile *file, uint32_t index)
{
    const uint8_t *p = dex_row(file, file->method_handles, index, 8);
    return (DexHandle){(DexHandleKind)dex_u2(p), dex_u2(p + 4)};
}

#endif
