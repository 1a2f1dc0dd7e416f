/* A class of a DEX file as a ClassDef, with a pool of its own and the attributes that a class file would
 * have. It keeps no pointer into the file. dex/instruction.h describes its code. */
#ifndef DEX_CONVERT_H
#define DEX_CONVERT_H

#include "classfile/parser.h"
#include "dex/file.h"

/* Classes and members can share their code, strings and annotations, so a small file could make vast classes.
 * Converting all of them may read and write this many bytes, and that many for each of the file's. */
constexpr int DEX_FREE_WORK = 16 << 20;
constexpr int DEX_WORK_PER_BYTE = 32;

static inline size_t dex_allowance(const DexFile *file)
{
    return DEX_FREE_WORK + DEX_WORK_PER_BYTE * file->size;
}

/* Takes its work out of `allowance`, even on failure. Thread-safe, given a scratch of the thread's own. The
 * caller frees the result. */
ClassDef *dex_class_def(const DexFile *file, uint32_t number, SymbolTable *symbols, ParseScratch *scratch,
                        size_t *allowance, Error **error);

#endif
