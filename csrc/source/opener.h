/* Turns a path into a source. It owns the archives, so that the many sources inside one share it. */
#ifndef SOURCE_OPENER_H
#define SOURCE_OPENER_H

#include "source/kinds.h"
#include "source/names.h"

/* Zero but for its first two fields is a fresh one. */
typedef struct Opener {
    Release release;
    bool boot; /* as in classpath_new */
    Arena arena;
    NameIndex archives;
    NameIndex aliases; /* the files and folders that manifests have named */
} Opener;

/* What a path must name. A manifest says which it means by a final slash. */
typedef enum Expected { EXPECT_ANY, EXPECT_JAR, EXPECT_DIRECTORY } Expected;

/* An ERROR_IO holds only the reason to skip the path; `missing` says whether that is its absence. A path that
 * a manifest names must outlive the opener. */
PathSource *opener_open(Opener *opener, const char *path, Expected expected, bool *missing, Error **error);
/* As opener_open, with a copy of `bytes` in place of the file that the first `file_length` bytes of the path
 * name. */
PathSource *opener_open_copy(Opener *opener, Text path, size_t file_length, Text bytes, Error **error);
void opener_close(Opener *opener);
/* Its sources must have been freed. */
void opener_free(Opener *opener);

#endif
