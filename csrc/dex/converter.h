/* What the files that write a DEX class in the shape of a class file share. Failure is sticky, so a writer
 * checks once at the end. */
#ifndef DEX_CONVERTER_H
#define DEX_CONVERTER_H

#include "base/table.h"
#include "dex/instruction.h"
#include "dex/items.h"
#include "model/classdef.h"

typedef struct Converter {
    const DexFile *file;
    DexClass cls;
    Buffer pool, body, bootstraps;
    Buffer text;   /* scratch */
    Table entries; /* the pool index of each item that has one */
    uint32_t pool_count, bootstrap_count;
    uint64_t salt;    /* odd and random: the file chooses the keys of `entries` */
    size_t skimmed;   /* bytes of the file that were read without a like output */
    size_t allowance; /* for those and the output */
    bool too_large, no_memory;
} Converter;

/* A count in `body` that is known only after what it counts. */
typedef struct Tally {
    size_t position;
    uint32_t count;
} Tally;

static inline size_t converter_work(const Converter *c)
{
    return c->body.length + c->pool.length + c->bootstraps.length + c->skimmed;
}

static inline bool is_converting(Converter *c)
{
    c->no_memory |= c->body.failed || c->pool.failed || c->bootstraps.failed || c->text.failed;
    return !c->too_large && !c->no_memory && converter_work(c) <= c->allowance;
}

/* convert_pool.c. Each gives a pool index, or 0 for what is out of range or has no such form. */
uint32_t entry_of_text(Converter *c, Text text);
/* `word` is a literal. */
uint32_t entry_of_word(Converter *c, const char *word);
/* The Utf8 of a string, of a type's descriptor, and of a proto's. */
uint32_t entry_of_name(Converter *c, uint32_t string);
uint32_t entry_of_descriptor(Converter *c, uint32_t type);
uint32_t entry_of_signature(Converter *c, uint32_t proto);
uint32_t entry_of_class(Converter *c, uint32_t type);
uint32_t entry_of_name_and_type(Converter *c, DexMemberId id, bool of_method);
/* A value that ldc could load. */
uint32_t entry_of_value(Converter *c, DexValue value);
uint32_t entry_of_operand(Converter *c, const DexInstruction *instruction);

/* convert_output.c. These append to `body`. */
void put_u2(Converter *c, uint32_t value);
Tally tally_begin(Converter *c);
void tally_end(Converter *c, Tally tally);
/* Counts an attribute in `list`, and gives what attribute_end needs. */
size_t attribute_begin(Converter *c, Tally *list, const char *name);
void attribute_end(Converter *c, size_t start);
/* An attribute that holds one pool index. */
void put_index_attribute(Converter *c, Tally *list, const char *name, uint32_t index);

/* convert_annotations.c: the attributes that the annotations of the class, or of one member, stand for. */
void put_annotations(Converter *c, Tally *list, DexAnnotated target, uint32_t index);

#endif
