/* A directory on a class path. Nothing about its contents is cached: files may come and go. */
#ifndef SOURCE_DIRECTORY_H
#define SOURCE_DIRECTORY_H

#include <stdatomic.h>

#include "source/kinds.h"
#include "source/names.h"

enum { DIRECTORY_MAX_DEPTH = 256, DIRECTORY_MAX_FILES = 4000000 };

/* The `file` of each of its entries is the Text of its name. */
typedef struct Directory {
    PathSource base;
    NameIndex names; /* every name that an entry was made for, once */
    Buffer path;     /* scratch */
    FileList last_listing;
    bool listing_is_whole; /* a probe finds no class file that the listing lacks */
    atomic_bool closed;
} Directory;

PathSource *directory_new(Text path, Error **error);
/* Frees what path_source_free does not. */
void directory_release(Directory *directory);

/* A name that would reach outside the directory is not found. */
bool directory_has(Directory *directory, Text name);
bool directory_find(Directory *directory, Text name, Entry *entry, Error **error);
/* Follows symbolic links, except into a folder that the walk is already inside. */
bool directory_files(Directory *directory, Pacer pacer, FileList *files, Error **error);
bool directory_read(const Entry *entry, Reader *reader, Text *bytes, Error **error);

#endif
