/* The one block of memory that a class file's ClassDef lives in. The caller frees each result. */
#ifndef CLASSFILE_PACK_H
#define CLASSFILE_PACK_H

#include "base/error.h"
#include "model/classdef.h"

/* Gathers a def and all that it points to, but its symbols, into a block of the exact size. */
ClassDef *classdef_pack(const ClassDef *parts, Slabs *slabs, Error **error);
/* A copy whose symbols are in another table, and so depends on nothing of the original. */
ClassDef *classdef_copy(const ClassDef *def, SymbolTable *symbols, Error **error);

#endif
