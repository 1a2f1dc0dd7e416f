/* Where the JVM and libzip disagree about a ZIP file. The JVM reads archives that libzip refuses (a script
 * in front, bytes behind, a wrong entry count, odd extra fields) and refuses some that libzip reads. So the
 * central directory is first judged by the JVM's rules, and libzip is shown a copy without the oddities. */
#ifndef SOURCE_ZIP_RULES_H
#define SOURCE_ZIP_RULES_H

#include "source/storage.h"

enum { ZIP_MAX_DIRECTORY_SIZE = 256 << 20 };

typedef struct ZipOutline {
    uint64_t start;           /* in the storage: what the archive's own offsets count from */
    uint64_t tail_offset;     /* from `start` */
    Buffer tail;              /* the central directory and the end records, fit for libzip */
    VECTOR(uint32_t) headers; /* each entry's local header, from `start`; UINT32_MAX when it is further */
} ZipOutline;

/* Outlines the archive in `size` bytes at `offset` of the storage, by the rules of JDK `feature`. An
 * ERROR_IO is the reason why the JVM would skip it. Free the outline whatever the result. */
bool zip_outline(Storage *storage, uint64_t offset, uint64_t size, int feature, ZipOutline *outline,
                 Error **error);
void zip_outline_free(ZipOutline *outline);

#endif
