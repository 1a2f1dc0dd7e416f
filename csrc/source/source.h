/* Where bytes come from. A Source belongs to its ClassPath or Jdk and stays valid, with its entries, until
 * that is freed, even after a close. Functions that take an Entry are thread-safe and need no VM lock. */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "base/error.h"
#include "base/release.h"

/* The largest file that is read, and the largest archive that is inflated out of another. */
enum { SOURCE_MAX_ENTRY_SIZE = 256 << 20, SOURCE_MAX_NESTED_SIZE = 1 << 30 };

typedef enum SourceKind {
    SOURCE_LABEL, /* only a name, as in `(Source){.name = "..."}`; it has no entries and seals nothing */
    SOURCE_DIRECTORY,
    SOURCE_ARCHIVE, /* or a folder inside one */
    SOURCE_MEMORY,
    SOURCE_MODULE,
    SOURCE_DEX, /* its entries are classes, which have no bytes of their own: see loader/dex_path.h */
} SourceKind;

typedef struct Source {
    const char *name; /* "/lib/a.jar", "jrt:/java.base", "/app.jar!/BOOT-INF/lib/a.jar" */
    SourceKind kind;
} Source;

/* One file of a source. Copy it freely. */
typedef struct Entry {
    const Source *source; /* NULL when a search found nothing */
    const void *file;     /* the source's own record of it */
    uint32_t size;        /* uncompressed, as last seen, and at most UINT32_MAX: a hint */
} Entry;

/* A file's name in standard UTF-8, as a lookup would spell it, and its entry. */
typedef struct File {
    Text name;
    Entry entry;
} File;

typedef struct FileList {
    const File *items;
    size_t count;
} FileList;

/* The part of an archive's file that was read last. */
typedef struct Window {
    Buffer bytes;
    uint64_t storage, offset;
} Window;

/* One thread's scratch space for reading. Zero is ready for use, with any source. */
typedef struct Reader {
    Window window;
    Buffer packed, plain;
    struct libdeflate_decompressor *inflater;
} Reader;

void reader_free(Reader *reader);

/* Reads a whole file. The bytes last until the reader's next use. Fails with ERROR_IO (unreadable, corrupt,
 * changed on disk, closed), ERROR_LIMIT, or ERROR_SECURITY when a signature does not match, and sets the
 * error's DETAIL_SOURCE and DETAIL_ENTRY. */
bool entry_read(const Entry *entry, Reader *reader, Text *bytes, Error **error);
/* Appends the name that the file is stored under, such as "META-INF/versions/11/a/B.class". */
void entry_append_name(const Entry *entry, Buffer *name);

/* Whether it is an archive that was handed over as bytes. The file that its name gives may hold others. */
bool source_is_copy(const Source *source);

/* Who signed an entry that has been read; NULL when nobody did. Lives as long as the entry's source. */
const void *entry_signers(const Entry *entry);
/* Whether two results of entry_signers, from any sources, hold the same certificates. */
bool signers_equal(const void *a, const void *b);

/* Whether the source's manifest seals `package` ("a/b", in standard UTF-8). Cheap. Fails with ERROR_IO when
 * the manifest is malformed, which on the JVM is the cause of a ClassNotFoundException. Not to be asked of
 * the unnamed package: the JVM defines such a class without reading the manifest. */
bool source_seals(const Source *source, Text package, bool *sealed, Error **error);

#endif
