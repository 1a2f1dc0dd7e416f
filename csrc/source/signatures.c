#include "source/signatures.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <pthread.h>

#include "base/table.h"
#include "source/signature_block.h"
#include "source/spelling.h"

constexpr int SIGNATURE_MAX_BLOCKS = 16;

/* The first release that ignores signature files in the folders below META-INF. */
enum { ONLY_TOP_LEVEL = 21 };

/* The certificates of all who signed something, sorted and each once. */
typedef struct Signers {
    size_t count, blocks;
    bool allows_sha1;
    Fingerprint certificates[];
} Signers;

typedef struct SignedName {
    Text name;
    const Signers *signers;
} SignedName;

struct Signatures {
    const Archive *archive;
    const Manifest *manifest;
    int feature;
    pthread_mutex_t lock; /* guards preparing; what follows does not change afterwards */
    bool prepared, over_limit;
    Error *failure; /* copied for each reader, since an Error belongs to one thread */
    Arena arena;
    NameIndex names;       /* the last record of a name has all its signers */
    const Signers *of_all; /* every block's, which are those of the manifest itself */
    Table unions;          /* while a block is applied: signers to the same with that block's */
};

static bool is_block(Text name)
{
    return caseless_ends_with(name, TEXT(".RSA")) || caseless_ends_with(name, TEXT(".DSA")) ||
           caseless_ends_with(name, TEXT(".EC"));
}

bool is_signature_file(Text name, int feature)
{
    return caseless_starts_with(name, META_INF) &&
           (is_block(name) || caseless_ends_with(name, TEXT(".SF"))) &&
           (feature < ONLY_TOP_LEVEL || !text_contains(text_after(name, META_INF.length), '/'));
}

Signatures *signatures_new(const Archive *archive, const Manifest *manifest, int feature)
{
    Signatures *signatures = malloc(sizeof *signatures);
    if (!signatures)
        return NULL;
    *signatures = (Signatures){.archive = archive, .manifest = manifest, .feature = feature};
    if (pthread_mutex_init(&signatures->lock, NULL) == 0)
        return signatures;
    free(signatures);
    return NULL;
}

void signatures_free(Signatures *signatures)
{
    if (!signatures)
        return;
    pthread_mutex_destroy(&signatures->lock);
    error_clear(&signatures->failure);
    names_free(&signatures->names);
    arena_free(&signatures->arena);
    free(signatures);
}

bool signers_equal(const void *a, const void *b)
{
    const Signers *left = a, *right = b;
    return left == right ||
           (left && right && left->count == right->count &&
            !memcmp(left->certificates, right->certificates, left->count * FINGERPRINT_SIZE));
}

static int compare_fingerprints(const void *a, const void *b)
{
    return memcmp(a, b, FINGERPRINT_SIZE);
}

/* `before` may be NULL. NULL when memory runs out. */
static const Signers *with_block(Signatures *signatures, const Signers *before, const Block *block)
{
    const void *key = before ? (const void *)before : block;
    Signers *signers = table_get(&signatures->unions, key);
    if (signers)
        return signers;
    size_t old = before ? before->count : 0, count = old + block->count;
    signers = arena_alloc(&signatures->arena, sizeof *signers + count * FINGERPRINT_SIZE);
    if (!signers || !table_put(&signatures->unions, key, signers))
        return NULL;
    signers->blocks = before ? before->blocks + 1 : 1;
    signers->allows_sha1 = block->allows_sha1 && (!before || before->allows_sha1);
    Fingerprint *all = signers->certificates;
    if (before)
        memcpy(all, before->certificates, old * FINGERPRINT_SIZE);
    memcpy(all + old, block->certificates, block->count * FINGERPRINT_SIZE);
    qsort(all, count, FINGERPRINT_SIZE, compare_fingerprints);
    for (size_t i = 0; i < count; i++) {
        if (!i || compare_fingerprints(&all[i], &all[signers->count - 1]) != 0)
            all[signers->count++] = all[i];
    }
    return signers;
}

/* What the attributes such as "SHA-256-Digest" say about some bytes. */
typedef struct Digests {
    Text suffix, bytes; /* with NULL bytes, they are only counted */
    bool allows_sha1;
    unsigned stated, disabled, unknown, matching;
    Text mismatch; /* the first algorithm whose digest differs, as it is spelled */
    bool failed;   /* libcrypto could not work one out, which is no proof of a change */
} Digests;

static const EVP_MD *digest_algorithm(Text name)
{
    static const struct {
        const char *name;
        const EVP_MD *(*get)(void);
    } known[] = {
        {"SHA-256", EVP_sha256},    {"SHA256", EVP_sha256},     {"SHA-384", EVP_sha384},
        {"SHA384", EVP_sha384},     {"SHA-512", EVP_sha512},    {"SHA512", EVP_sha512},
        {"SHA-224", EVP_sha224},    {"SHA224", EVP_sha224},     {"SHA3-224", EVP_sha3_224},
        {"SHA3-256", EVP_sha3_256}, {"SHA3-384", EVP_sha3_384}, {"SHA3-512", EVP_sha3_512},
        {"SHA-1", EVP_sha1},        {"SHA1", EVP_sha1},         {"SHA", EVP_sha1},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (caseless_equal(name, text_of(known[i].name)))
            return known[i].get();
    }
    return NULL;
}

static bool digest_matches(Digests *digests, const EVP_MD *algorithm, Text stated)
{
    Text bytes = digests->bytes;
    unsigned char digest[EVP_MAX_MD_SIZE], base64[2 * EVP_MAX_MD_SIZE];
    unsigned size;
    /* The host may share this thread's libcrypto error queue. */
    ERR_set_mark();
    bool computed = EVP_Digest(bytes.data, bytes.length, digest, &size, algorithm, NULL);
    ERR_pop_to_mark();
    digests->failed |= !computed;
    if (!computed)
        return false;
    Text actual = {(char *)base64, (size_t)EVP_EncodeBlock(base64, digest, (int)size)};
    return text_equal(text_take_until(&actual, '='), text_take_until(&stated, '='));
}

static void compare_digests(Digests *digests, const Manifest *manifest, const Section *section)
{
    for (size_t i = 0; i < section->count; i++) {
        const Attribute *attribute = &manifest->attributes.items[section->first + i];
        if (!caseless_ends_with(attribute->name, digests->suffix))
            continue;
        Text name = text_slice(attribute->name, 0, attribute->name.length - digests->suffix.length);
        const EVP_MD *algorithm = digest_algorithm(name);
        digests->stated++;
        if (caseless_equal(name, TEXT("MD5")) || caseless_equal(name, TEXT("MD2")) ||
            (algorithm && EVP_MD_get_type(algorithm) == NID_sha1 && !digests->allows_sha1))
            digests->disabled++;
        else if (!algorithm)
            digests->unknown++;
        /* The bound keeps a file of repeated attributes from costing its size times the data's. */
        else if (!digests->bytes.data || digests->mismatch.data || digests->matching > SIGNATURE_MAX_BLOCKS)
            continue;
        else if (digest_matches(digests, algorithm, attribute->value))
            digests->matching++;
        else
            digests->mismatch = name;
    }
}

static void compare_named_digests(Digests *digests, const Manifest *manifest, Text name)
{
    const NameIndex *names = &manifest->names;
    for (const NameNode *node = names_find(names, name); node; node = names_next(names, node))
        compare_digests(digests, manifest, node->record);
}

static bool all_disabled(const Digests *digests)
{
    return digests->stated && digests->disabled == digests->stated;
}

static const Signers *signers_of(const Signatures *signatures, Text name)
{
    const SignedName *record = names_last(&signatures->names, name);
    return record ? record->signers : NULL;
}

static bool add_signer(Signatures *signatures, Text name, const Block *block, Error **error)
{
    SignedName record = {{arena_string(&signatures->arena, name), name.length},
                         with_block(signatures, signers_of(signatures, name), block)};
    const SignedName *copy =
        record.name.data && record.signers ? arena_copy(&signatures->arena, &record, sizeof record) : NULL;
    return (copy && names_add(&signatures->names, copy)) || fail_no_memory(error);
}

/* For a manifest that has changed since it was signed: its section `name` must not have. */
static bool apply_section(Signatures *signatures, const Manifest *file, Text name, const Block *block,
                          Error **error)
{
    const NameIndex *names = &signatures->manifest->names;
    const NameNode *node = names_find(names, name);
    if (!node)
        return fail(error, ERROR_SECURITY, "no manifest section for signature file entry %.*s",
                    TEXT_ARGS(name));
    Buffer bytes = {};
    for (; node; node = names_next(names, node))
        buffer_append(&bytes, ((const Section *)node->record)->bytes);
    Digests digests = {
        .suffix = TEXT("-Digest"), .bytes = buffer_text(&bytes), .allows_sha1 = block->allows_sha1};
    compare_named_digests(&digests, file, name);
    bool complete = !bytes.failed && !digests.failed;
    buffer_free(&bytes);
    if (!complete)
        return fail_no_memory(error);
    if (digests.mismatch.data)
        return fail(error, ERROR_SECURITY, "invalid %.*s signature file digest for %.*s",
                    TEXT_ARGS(digests.mismatch), TEXT_ARGS(name));
    return !digests.matching || add_signer(signatures, name, block, error);
}

static bool apply_signature_file(Signatures *signatures, const Manifest *file, const Block *block,
                                 Error **error)
{
    const Manifest *manifest = signatures->manifest;
    Digests whole = {
        .suffix = TEXT("-Digest-Manifest"), .bytes = manifest->bytes, .allows_sha1 = block->allows_sha1};
    compare_digests(&whole, file, &file->main);
    if (all_disabled(&whole))
        return true;
    if (!whole.matching) {
        Digests main = {.suffix = TEXT("-Digest-Manifest-Main-Attributes"),
                        .bytes = manifest->main.bytes,
                        .allows_sha1 = block->allows_sha1};
        compare_digests(&main, file, &file->main);
        if (whole.failed || main.failed)
            return fail_no_memory(error);
        if (main.mismatch.data)
            return fail(error, ERROR_SECURITY, "Invalid signature file digest for Manifest main attributes");
        if (main.stated && !main.matching)
            return true;
    }
    for (size_t i = 0; i < file->sections.count; i++) {
        const Section *section = &file->sections.items[i];
        if (names_last(&file->names, section->name) == section &&
            !(whole.matching ? add_signer(signatures, section->name, block, error)
                             : apply_section(signatures, file, section->name, block, error)))
            return false;
    }
    signatures->of_all = with_block(signatures, signatures->of_all, block);
    return signatures->of_all || fail_no_memory(error);
}

static const Member *find_signature_file(const Archive *archive, Text stem)
{
    for (size_t i = archive->count; i--;) {
        Text name = archive->members[i].name;
        if (name.length == stem.length + 3 && caseless_starts_with(name, stem) &&
            caseless_ends_with(name, TEXT(".SF")))
            return &archive->members[i];
    }
    return NULL;
}

static bool verify_block(Signatures *signatures, Text stem, Text bytes, const Manifest *file, Error **error)
{
    if (file->fault || !text_equal(manifest_main_value(file, TEXT("Signature-Version")), TEXT("1.0")))
        return true;
    Block block;
    BlockVerdict verdict = block_verify(bytes, file->bytes, signatures->feature, &block);
    signatures->over_limit = verdict == BLOCK_TOO_LARGE;
    if (signatures->over_limit)
        return fail(error, ERROR_LIMIT, "the signature block %.*s has more than %d KiB or %d signers",
                    TEXT_ARGS(stem), BLOCK_MAX_SIZE >> 10, BLOCK_MAX_SIGNERS);
    if (verdict == BLOCK_FORGED)
        return fail(error, ERROR_SECURITY, "cannot verify signature block file %.*s", TEXT_ARGS(stem));
    bool done = verdict == BLOCK_IGNORED || apply_signature_file(signatures, file, &block, error);
    table_free(&signatures->unions);
    return done;
}

/* A block with no signature file, like a signature file with no block, signs nothing. */
static bool apply_block(Signatures *signatures, const Member *block, Reader *reader, Error **error)
{
    Text stem = text_before_last(block->name, '.'), bytes;
    const Member *member = find_signature_file(signatures->archive, stem);
    if (!member || member->size > SIGNATURE_MAX_FILE_SIZE || block->size > SIGNATURE_MAX_FILE_SIZE)
        return true;
    if (!archive_read(signatures->archive, member, reader, &bytes, error))
        return false;
    Manifest file;
    bool done = (manifest_parse(&file, bytes, signatures->feature) || fail_no_memory(error)) &&
                archive_read(signatures->archive, block, reader, &bytes, error) &&
                verify_block(signatures, stem, bytes, &file, error);
    manifest_free(&file);
    return done;
}

static bool apply_blocks(Signatures *signatures, Error **error)
{
    const Archive *archive = signatures->archive;
    Reader reader = {};
    bool done = true;
    for (size_t i = 0, blocks = 0; done && i < archive->count; i++) {
        const Member *member = &archive->members[i];
        if (!is_signature_file(member->name, signatures->feature) || !is_block(member->name))
            continue;
        signatures->over_limit = ++blocks > SIGNATURE_MAX_BLOCKS;
        done = !signatures->over_limit ? apply_block(signatures, member, &reader, error)
                                       : fail(error, ERROR_LIMIT, "the jar has more than %d signature blocks",
                                              SIGNATURE_MAX_BLOCKS);
    }
    reader_free(&reader);
    return done;
}

bool signatures_prepare(Signatures *signatures, Error **error)
{
    pthread_mutex_lock(&signatures->lock);
    if (!signatures->prepared) {
        error_clear(&signatures->failure);
        names_free(&signatures->names);
        signatures->of_all = NULL;
        /* Running out of memory or descriptors is not final. */
        signatures->prepared = apply_blocks(signatures, &signatures->failure) || signatures->over_limit ||
                               signatures->failure->kind == ERROR_SECURITY ||
                               signatures->failure->kind == ERROR_IO;
    }
    const Error *failure = signatures->failure;
    if (failure && failure->kind == ERROR_NO_MEMORY)
        fail_no_memory(error);
    else if (failure)
        fail(error, failure->kind, "%s", failure->message);
    if (failure && failure->kind == ERROR_SECURITY)
        error_note(*error, "The jar's signature files do not match its contents. If it was repackaged, leave "
                           "out META-INF/*.SF, *.RSA, *.DSA and *.EC.");
    pthread_mutex_unlock(&signatures->lock);
    return !failure;
}

/* `signers` is NULL afterwards if the entry is not signed. */
static Digests entry_digests(const Signatures *signatures, Text name, Text bytes, const Signers **signers)
{
    *signers = signers_of(signatures, name);
    Digests digests = {.suffix = TEXT("-Digest"), .bytes = bytes};
    if (*signers) {
        digests.allows_sha1 = (*signers)->allows_sha1;
        compare_named_digests(&digests, signatures->manifest, name);
    }
    return digests;
}

bool signatures_check(const Signatures *signatures, Text name, Text bytes, Error **error)
{
    const Signers *signers;
    Digests digests = entry_digests(signatures, name, bytes, &signers);
    if (!signers || text_ends_with(name, TEXT("/")))
        return true;
    if (digests.failed)
        return fail_no_memory(error);
    if (digests.unknown == digests.stated)
        return fail(error, ERROR_SECURITY, "digest missing for %.*s", TEXT_ARGS(name));
    if (!digests.mismatch.data)
        return true;
    fail(error, ERROR_SECURITY, "%.*s digest error for %.*s", TEXT_ARGS(digests.mismatch), TEXT_ARGS(name));
    error_note(*error, "The entry has changed since the jar was signed.");
    return false;
}

bool signatures_trust(const Signatures *signatures, Text section, Error **error)
{
    const Signers *signers = signers_of(signatures, section);
    return !signatures->of_all || !names_find(&signatures->manifest->names, section) ||
           (signers && signers->blocks == signatures->of_all->blocks) ||
           fail(error, ERROR_SECURITY, "Untrusted manifest entry: %.*s", TEXT_ARGS(section));
}

const void *signatures_signers(const Signatures *signatures, Text name)
{
    const Signers *signers;
    Digests digests = entry_digests(signatures, name, (Text){}, &signers);
    return digests.disabled + digests.unknown < digests.stated ? signers : NULL;
}
