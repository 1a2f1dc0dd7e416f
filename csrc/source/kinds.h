/* What the kinds of source share, inside this folder. Where a function here fails, the message is only the
 * reason: entry_read adds the file's name. */
#ifndef SOURCE_KINDS_H
#define SOURCE_KINDS_H

#include "base/arena.h"
#include "source/classpath.h"

/* The start of every source that a ClassPath owns. */
typedef struct PathSource {
    Source source;
    Arena arena;
    size_t position; /* in search order */
    size_t directories_before;
    /* What the path's index holds for it; nothing for a directory. Only the first `listed` are shown by
     * classpath_files: the rest are folders and the like, which can still be looked up. */
    File *files;
    size_t count, listed;
} PathSource;

/* Allocates a struct of `size` bytes that starts with a PathSource. */
void *path_source_new(size_t size, SourceKind kind, Text name, Error **error);
void path_source_free(PathSource *source);

static inline Entry entry_of(const Source *source, const void *file, uint64_t size)
{
    return (Entry){source, file, size < UINT32_MAX ? (uint32_t)size : UINT32_MAX};
}

typedef enum Packing { PACKING_DEFLATE, PACKING_ZLIB } Packing;

/* Like the JVM, these take as many bytes as are recorded for a file, and ignore any more. */
bool take_recorded_size(Text *bytes, uint64_t size, Error **error);
/* Replaces `bytes` with what they inflate to, in `reader->plain`. */
bool reader_inflate(Reader *reader, Packing packing, uint64_t size, Text *bytes, Error **error);

bool fail_too_large(Error **error, size_t limit);
/* Replaces the error in `error` with one of `kind` whose message is this one, a colon, and the old one. */
bool fail_with_context(Error **error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* The `file` of each of its entries is a MemoryFile. */
PathSource *memory_new(const char *name, const MemoryFile *files, size_t count, Error **error);

#endif
