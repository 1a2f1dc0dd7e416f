/* An archive as a source, with what its manifest makes of it, or a folder inside one. */
#ifndef SOURCE_JAR_H
#define SOURCE_JAR_H

#include "source/archive.h"
#include "source/kinds.h"
#include "source/manifest.h"

/* The `file` of each of its entries is a Member. */
typedef struct Jar {
    PathSource base;
    const Archive *archive;
    size_t folder_length; /* of the prefix that its members' names have */
    int feature;
    Manifest manifest;
    Text class_path; /* URLs between blanks: the paths to search after this one */
    bool is_copy;
    bool sealed;                   /* what the main section says of all packages */
    NameIndex seals;               /* the sections that say otherwise, or the same */
    struct Signatures *signatures; /* NULL when it has no signature files */
} Jar;

/* The archive must outlive the source. An ERROR_IO is the reason why the JVM would skip the jar. */
PathSource *jar_new(Text name, const Archive *archive, int feature, Error **error);
/* The members under `folder`, which is empty or ends in a slash, with no regard to a manifest. */
PathSource *jar_new_folder(Text name, const Archive *archive, Text folder, Error **error);
/* Frees what path_source_free does not. */
void jar_release(Jar *jar);

Text jar_entry_name(const Entry *entry);
bool jar_read(const Entry *entry, Reader *reader, Text *bytes, Error **error);
const void *jar_signers(const Entry *entry);
bool jar_seals(const Jar *jar, Text package, bool *sealed, Error **error);

#endif
