/* An ordered list of sources, searched as the JVM's URLClassPath searches. A path is opened when a lookup
 * first gets to it, and a manifest's Class-Path slots in right after its jar. One index then answers for all
 * archives and mappings; directories are probed at each lookup, but see classpath_trust_listings.
 * A ClassPath is used under its VM's lock. Names are file names in standard UTF-8: "a/B.class". */
#ifndef SOURCE_CLASSPATH_H
#define SOURCE_CLASSPATH_H

#include "source/source.h"

typedef struct ClassPath ClassPath;
typedef VECTOR(Entry) EntryList;

/* Called between the steps of long work, during which other threads may use the ClassPath. False, with the
 * caller's error set, to end the work. */
typedef struct Pacer {
    bool (*pace)(void *context);
    void *context;
} Pacer;

/* A `boot` path is read as HotSpot itself reads one: it ignores manifests
 * and signatures. Each path that is skipped appends its reason, and a NUL, to `warnings`.
 * NULL when memory runs out. */
ClassPath *classpath_new(Release release, bool boot, Buffer *warnings);
/* Makes it an application's class path. There a jar that is a symbolic link has its manifest's Class-Path
 * resolved beside the link's target, where a URLClassLoader looks beside the link. */
void classpath_follow_links(ClassPath *path);
/* Releases the open files. Searches then find nothing and reads fail, those under way on other threads
 * aside; sources and entries stay valid. */
void classpath_close(ClassPath *path);
/* No read may be under way. Takes NULL. */
void classpath_free(ClassPath *path);

/* Adds an absolute path to a directory, an archive, or an archive or folder inside an archive
 * ("/app.jar!/BOOT-INF/lib/a.jar", "/app.war!/WEB-INF/classes"). Opens nothing. */
bool classpath_add(ClassPath *path, const char *file, Error **error);

/* Appends the paths that were added, between colons, as java.class.path has them. */
void classpath_describe(const ClassPath *path, Buffer *out);

/* Whether `file` is one of the paths that were added, and not only named by a manifest. */
bool classpath_was_added(const ClassPath *path, const char *file);

typedef struct MemoryFile {
    Text name, bytes;
} MemoryFile;

/* Adds a copy of `files` as a source called `name`. */
bool classpath_add_memory(ClassPath *path, const char *name, const MemoryFile *files, size_t count,
                          Error **error);

/* Adds the source that `name` would be if the file that its first `file_length` bytes name held `bytes`,
 * which are copied. Its Class-Path is ignored. It is opened at once: an ERROR_IO is why it cannot be. */
bool classpath_add_copy(ClassPath *path, const char *name, size_t file_length, Text bytes, Error **error);

/* The functions below open sources as needed. A bad source is no error, only a warning: they fail when
 * memory or descriptors run out, or where the JVM's own search throws (ERROR_ILLEGAL_ARGUMENT). */

/* Finds the first copy. On a miss `entry->source` is NULL. */
bool classpath_find(ClassPath *path, Text name, Entry *entry, Error **error);
/* The same, with a pause after each path that it opens. `name` need last only until the first. */
bool classpath_find_paced(ClassPath *path, Text name, Pacer pacer, Entry *entry, Error **error);
/* Appends every copy, in order. */
bool classpath_find_all(ClassPath *path, Text name, EntryList *entries, Error **error);
/* The source at `position` in search order, opening no more than it takes; NULL past the last. */
bool classpath_source(ClassPath *path, size_t position, const Source **source, Error **error);
/* The files of one of this path's sources, without folders: an archive's in entry order, multi-release
 * entries resolved and duplicates once; a directory's as they are now, sorted. The list does not change,
 * and lives as long as the ClassPath. */
bool classpath_files(ClassPath *path, const Source *source, Pacer pacer, FileList *files, Error **error);
/* Until a matching call with `trust` false, a search for a class file that some source is known to have
 * passes over the directories before it, if they lacked it when they were last listed. */
void classpath_trust_listings(ClassPath *path, bool trust);
/* Whether `file`, from classpath_files, is the copy that classpath_find gives, by the latest listings. Opens
 * nothing. */
bool classpath_wins(ClassPath *path, const File *file);

/* The paths that were skipped so far, in order. */
typedef struct Skipped {
    const char *path, *reason;
    bool missing;  /* there is no such file */
    bool implicit; /* a manifest named it, and the user did not */
} Skipped;

size_t classpath_skipped(const ClassPath *path, const Skipped **skipped);

#endif
