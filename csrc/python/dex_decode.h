/* A DEX file's values and code as the records of classloader.classfile. Each result is a new reference, or
 * NULL with an exception. */
#ifndef PYTHON_DEX_DECODE_H
#define PYTHON_DEX_DECODE_H

#include "python/dex.h"

#include "dex/items.h"

typedef struct DexDecoder {
    ModuleState *state;
    const DexFile *file;
    bool invisible; /* within an annotation that reflection does not show */
} DexDecoder;

/* A binary name; None for DEX_NO_INDEX. */
PyObject *py_dex_type(const DexFile *file, uint32_t index);
PyObject *py_dex_proto(const DexFile *file, uint32_t index);
PyObject *py_dex_value(DexDecoder decoder, Cursor *cursor);
PyObject *py_dex_annotations(DexDecoder decoder, DexList set);
PyObject *py_dex_instructions(DexDecoder decoder, DexCode code);
PyObject *py_dex_handlers(DexDecoder decoder, DexCode code);
PyObject *py_dex_lines(DexDecoder decoder, DexCode code);

#endif
