/* Signed jars, checked as java.util.jar.JarFile checks them. A block signs a signature file (.SF), which
 * holds digests of the manifest, which holds digests of the entries. Thread-safe. */
#ifndef SOURCE_SIGNATURES_H
#define SOURCE_SIGNATURES_H

#include "source/archive.h"
#include "source/manifest.h"

#define META_INF TEXT("META-INF/")

/* The default of jdk.jar.maxSignatureFileSize, which covers manifests too. */
constexpr int SIGNATURE_MAX_FILE_SIZE = 16'000'000;

typedef struct Signatures Signatures;

/* Whether JDK `feature` takes a name under META-INF for a signature file or a block. */
bool is_signature_file(Text name, int feature);

/* Reads nothing yet. The archive and the manifest must outlive it. NULL when memory runs out. */
Signatures *signatures_new(const Archive *archive, const Manifest *manifest, int feature);
/* Takes NULL. */
void signatures_free(Signatures *signatures);

/* Checks the blocks, the signature files and the manifest, once. It must have succeeded before any function
 * below is called. */
bool signatures_prepare(Signatures *signatures, Error **error);
/* Checks an entry's bytes, if it is signed. */
bool signatures_check(const Signatures *signatures, Text name, Text bytes, Error **error);
/* Fails if the manifest has a section of that name which was added after signing. */
bool signatures_trust(const Signatures *signatures, Text section, Error **error);
const void *signatures_signers(const Signatures *signatures, Text name);

#endif
