/* Where the JVM and libzip disagree about a ZIP file. The JVM reads archives that libzip refuses (a script
 * in front, bytes behind, a wrong entry count, odd extra fields) and refuses some that libzip reads. So the
 * central directory is first judged by the JVM's rules, and libzip is shown a copy without the oddities.
 * The copy has numbers for names: libzip alters some names, and takes quadratic time over colliding ones. */
#ifndef SOURCE_ZIP_RULES_H
#define SOURCE_ZIP_RULES_H

#include "base/arena.h"
#include "source/storage.h"

constexpr int ZIP_MAX_DIRECTORY_SIZE = 256 << 20;
constexpr int ZIP_MAX_ENTRIES = 2'000'000;

typedef struct Member {
    Text name;
    uint64_t size, packed_size; /* an outline leaves these two to libzip */
    uint32_t header; /* where its local header is, from ZipOutline.start; UINT32_MAX when it is further */
    uint32_t crc;
    bool deflated;
} Member;

typedef struct ZipOutline {
    uint64_t start;       /* in the storage: what the archive's own offsets count from */
    uint64_t tail_offset; /* from `start` */
    Buffer tail;          /* the central directory and the end records, fit for libzip */
    VECTOR(Member) members;
    Arena names;
} ZipOutline;

/* Outlines the archive in `size` bytes at `offset` of the storage, by the rules of `release`. An
 * ERROR_IO is the reason why the JVM would skip it. Free the outline whatever the result. */
bool zip_outline(Storage *storage, uint64_t offset, uint64_t size, Release release, ZipOutline *outline,
                 Error **error);
void zip_outline_free(ZipOutline *outline);

constexpr size_t ZIP_LOCAL_HEADER_SIZE = 30;
/* How far a member's data is from its local header; 0 when these bytes are no such header. */
size_t zip_data_distance(const uint8_t header[static ZIP_LOCAL_HEADER_SIZE]);

#endif
