/* A ZIP file, read through libzip. It knows nothing of manifests. Reading is thread-safe. An error's message
 * is only the reason; the caller says what was being read. */
#ifndef SOURCE_ARCHIVE_H
#define SOURCE_ARCHIVE_H

#include "source/names.h"
#include "source/zip_rules.h"

/* What a file's entries may unpack to, those of the archives inside it included: this much, and that many
 * times the file's size. */
constexpr int ARCHIVE_FREE_SIZE = 256 << 20;
constexpr int ARCHIVE_MAX_RATIO = 100;

typedef struct Archive {
    Member *members; /* in entry order, duplicates included */
    size_t count;
    NameIndex names;
    struct ZipInput *input;
} Archive;

/* Both follow the rules of `release`. The outer archive must outlive a nested one, and only one
 * thread at a time may open those of one file. */
Archive *archive_open(const char *path, Release release, Error **error);
Archive *archive_open_nested(const Archive *outer, const Member *member, Release release, Error **error);
/* Copies the bytes. */
Archive *archive_open_bytes(Text bytes, Release release, Error **error);
/* Counts memory that the contents take against the same limit. Not thread-safe. */
bool archive_spend(const Archive *archive, uint64_t size, Error **error);
/* Makes reads fail, in the archives stored in this one too. */
void archive_close(Archive *archive);
void archive_free(Archive *archive);

/* Of duplicates, the JVM takes the last. NULL when there is none. */
static inline const Member *archive_find(const Archive *archive, Text name)
{
    return names_last(&archive->names, name);
}

/* As entry_read; the bytes are in `reader->plain`. Like the JVM, it does not check the CRC, unless the file
 * has changed since it was opened. */
bool archive_read(const Archive *archive, const Member *member, Reader *reader, Text *bytes, Error **error);

#endif
