/* Readers for what a ClassDef keeps undecoded. They allocate nothing and are safe on any parsed class. */
#ifndef CLASSFILE_ATTRIBUTES_H
#define CLASSFILE_ATTRIBUTES_H

#include "base/cursor.h"
#include "model/classdef.h"

typedef struct AttributeWalk {
    const Pool *pool;
    Cursor in;
    uint32_t left;
    const Symbol *name; /* of the current attribute */
    Text contents;
} AttributeWalk;

/* `offset` is the `attributes` of the class, or of one of its fields, methods or Codes. */
AttributeWalk attributes_at(const ClassDef *def, uint32_t offset);
/* Steps to the next attribute; false at the end. */
bool attribute_next(AttributeWalk *walk);
/* Steps to the next attribute of this name. */
bool attribute_find(AttributeWalk *walk, Text name);

/* The source line of the instruction at `offset`, or -1. Of tables that have far more rows than the code has
 * bytes, it reads only the first. */
int32_t method_line(const ClassDef *def, const MethodDef *method, uint32_t offset);

/* An entry of BootstrapMethods (JVMS 4.7.23). The parser has checked all its indexes. */
typedef struct Bootstrap {
    uint32_t handle; /* the pool index of a method handle */
    uint32_t argument_count;
    const uint8_t *arguments;
} Bootstrap;

static inline Bootstrap bootstrap_at(const ClassDef *def, uint32_t index)
{
    const uint8_t *entry = def->bytes + def->bootstraps[index];
    return (Bootstrap){load_u2(entry), load_u2(entry + 2), entry + 4};
}

/* The pool index of a loadable constant. */
static inline uint32_t bootstrap_argument(Bootstrap bootstrap, uint32_t index)
{
    return load_u2(bootstrap.arguments + (size_t)index * 2);
}

#endif
