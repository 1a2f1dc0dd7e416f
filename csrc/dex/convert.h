/* A class of a DEX file as a ClassDef, with a pool of its own and the attributes that a class file would
 * have. It keeps no pointer into the file. dex/instruction.h describes its code. */
#ifndef DEX_CONVERT_H
#define DEX_CONVERT_H

#include "classfile/parser.h"
#include "dex/file.h"

/* Thread-safe, given a scratch of the thread's own. The caller frees the result. */
ClassDef *dex_class_def(const DexFile *file, uint32_t number, SymbolTable *symbols, ParseScratch *scratch,
                        Error **error);

#endif
