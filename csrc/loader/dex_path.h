/* The DEX files of a loader, in the order of its dexElements, and ART's rules for defining from them.
 *
 * The order can be replaced at any time. A file that has left it stays open, with its Source and entries, for
 * as long as the loader lives, since classes point to them. */
#ifndef LOADER_DEX_PATH_H
#define LOADER_DEX_PATH_H

#include "classfile/parser.h"
#include "dex/file.h"
#include "model/loader.h"
#include "source/classpath.h"

typedef enum DexRole {
    DEX_UNSEARCHED,    /* an ordinary loader, in which DexFile.loadClassBinaryName has defined a class */
    DEX_BOOT,          /* the files come after the JDK's modules and the class path */
    DEX_PARENT_FIRST,  /* from here on, the class path holds resources only */
    DEX_LAST,          /* the boot loader, the files, then the parent */
    DEX_LAST_ISOLATED, /* the same, and the parent is not asked for resources */
} DexRole;

/* The `file` of each of its entries is one of `files`. */
typedef struct DexSource {
    Source source;
    DexFile *dex;
    File *files;           /* by the number of the class_def, named as class files would be */
    bool *paid;            /* likewise: its conversion has been taken out of the allowance */
    size_t allowance;      /* see dex/convert.h */
    atomic_bool exhausted; /* it is 0, for workers to see */
    bool registered;       /* its loader has begun to define a class from it */
} DexSource;

typedef struct DexPath {
    DexRole role;
    VECTOR(DexSource *) order, known;
    const char *description;       /* DexPathList.toString */
    VECTOR(Error *) open_failures; /* suppressed in each ClassNotFoundException */
    Table erroneous;               /* a class's name to why it could not be defined */
    VECTOR(ClassPath *) retired;   /* earlier lists of resources, closed */
} DexPath;

/* All that a DexPathList holds. Each name in `resources` and message in `failures` ends in a NUL. */
typedef struct DexElements {
    DexRole role;
    DexFiles files;
    Text description, resources, failures;
} DexElements;

static inline bool loader_is_android(const Loader *loader)
{
    return loader->dex && loader->dex->role >= DEX_PARENT_FIRST;
}

bool dex_path_replace(Loader *loader, const DexElements *elements, Error **error);
/* Takes NULL. */
void dex_path_free(DexPath *path);

/* The first copy of a class; its `source` is NULL when there is none. `path` may be NULL. */
Entry dex_path_find(const DexPath *path, Text request);
/* Appends each copy of the class that a file of this name would hold. False when memory runs out. */
bool dex_path_find_all(const DexPath *path, Text file, EntryList *entries);
/* Whether `file`, of one of the path's sources, is the first copy. */
bool dex_path_wins(const DexPath *path, const File *file);
/* The class in one file, which need not be among the loader's elements. */
bool dex_path_entry(Loader *loader, DexFile *dex, Text request, Entry *entry, Error **error);
/* Whether the file is this path's, for good. `path` may be NULL. */
bool dex_path_owns(const DexPath *path, const DexFile *dex);

/* Needs no lock. Gives up on a class that is much larger than its entry says, perhaps with no error. */
ClassDef *dex_entry_parse_ahead(const Entry *entry, SymbolTable *symbols, ParseScratch *scratch,
                                Error **error);
/* `ahead` is NULL or the result of that function, which this one takes over. */
ClassDef *dex_entry_parse(Thread *thread, const Entry *entry, ClassDef *ahead);
/* Due before a class is defined. Fails when its file is another loader's, or when it has failed before. */
bool dex_path_begin_define(Thread *thread, Loader *loader, Text request, const Entry *entry);
/* Due when that has failed. A missing supertype is remembered, and reported as a miss of the class itself. */
void dex_path_fail_define(Thread *thread, Loader *loader, Text request);
/* BaseDexClassLoader's ClassNotFoundException. `reason` may be NULL. */
void dex_path_fail_missing(Thread *thread, const Loader *loader, Text request, Error *reason);
/* Class.forName's, which has only the name, and the loader's as its cause. */
void dex_path_wrap_miss(Thread *thread, Text request);
/* The NoClassDefFoundError that such a miss hides; else `error` itself. */
Error *dex_path_reason(Error *error);

#endif
