/* A jar's signature block (META-INF/X.RSA, .DSA or .EC): PKCS #7, checked with libcrypto. As in the JVM's
 * class loading, it proves who signed, and nothing here asks whether that signer is to be trusted. */
#ifndef SOURCE_SIGNATURE_BLOCK_H
#define SOURCE_SIGNATURE_BLOCK_H

#include "base/buffer.h"

enum {
    FINGERPRINT_SIZE = 32,
    BLOCK_MAX_CERTIFICATES = 64,
    BLOCK_MAX_SIGNERS = 8,
    BLOCK_MAX_SIZE = 256 << 10
};

typedef struct Fingerprint {
    uint8_t bytes[FINGERPRINT_SIZE];
} Fingerprint;

typedef enum BlockVerdict {
    BLOCK_IGNORED, /* unreadable, or by an algorithm that the JDK lacks or disables: the jar is unsigned */
    BLOCK_FORGED,  /* it does not sign the signature file */
    BLOCK_VALID,
    BLOCK_TOO_LARGE, /* in bytes or in signers */
} BlockVerdict;

typedef struct Block {
    Fingerprint certificates[BLOCK_MAX_CERTIFICATES]; /* of each signer's chain */
    size_t count;
    bool allows_sha1; /* it was timestamped before the JDK's cut-off for SHA-1 */
} Block;

/* `feature` is the JDK's release. */
BlockVerdict block_verify(Text bytes, Text signature_file, int feature, Block *block);

#endif
