/* An open DEX file. It has passed the checks that ART makes on opening, so whatever its tables point to can
 * be read without further checks; instructions, and the indexes in them, are not among those. It is
 * immutable, belongs to no VM, and may be read on any thread. */
#ifndef DEX_FILE_H
#define DEX_FILE_H

#include <stdatomic.h>

#include "base/error.h"

enum { DEX_NO_INDEX = UINT32_MAX };
enum { DEX_MAX_CONTAINED = 256 }; /* files in one container */

/* A section of items of one size, at an offset from `base`. */
typedef struct DexTable {
    uint32_t count, offset;
} DexTable;

typedef struct DexFile {
    const uint8_t *base; /* what offsets count from: the start of the file, or of its container */
    size_t size;         /* from there */
    char *location;      /* "/app.apk!classes2.dex" */
    int version;
    DexTable strings, types, protos, fields, methods, classes, call_sites, method_handles;
    uint16_t *class_of_type; /* one more than the number of the class_def, or 0 */
    atomic_uint references;
    struct DexStorage *storage;
} DexFile;

typedef VECTOR(DexFile *) DexFiles;

/* Appends the DEX files in a .dex, a container or an archive, in ART's order, with a reference to each. They
 * keep no pointer into `bytes`. The error is ERROR_IO, or ERROR_LIMIT. When a later file of an archive is
 * corrupt the earlier ones are appended, and the result is false. */
bool dex_open_path(const char *path, DexFiles *files, Error **error);
bool dex_open_bytes(Text bytes, const char *location, DexFiles *files, Error **error);
/* The same for one .dex or container in a block of the C heap, which is taken over even on failure. NULL
 * stands for a failed allocation. `place` counts the files of `path` before it. */
bool dex_adopt(char *bytes, size_t size, const char *path, size_t place, DexFiles *files, Error **error);
/* For the caller to free, or NULL. */
char *dex_location(const char *path, size_t place);
DexFile *dex_retain(DexFile *file);
void dex_release(DexFile *file);

/* Modified UTF-8. The indexes must be in range. */
Text dex_string(const DexFile *file, uint32_t index);
/* A descriptor. */
Text dex_type(const DexFile *file, uint32_t index);
/* The number of the class_def of a name in internal form ("a/B"), or DEX_NO_INDEX. */
uint32_t dex_find_class(const DexFile *file, Text name);
/* In internal form. */
Text dex_class_name(const DexFile *file, uint32_t number);

#endif
