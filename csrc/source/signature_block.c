#include "source/signature_block.h"

#include <openssl/err.h>
#include <openssl/pkcs7.h>
#include <openssl/rsa.h>
#include <openssl/ts.h>
#include <openssl/x509.h>

/* From the default of jdk.jar.disabledAlgorithms. The cut-off is 2019-01-01. */
enum { SMALLEST_KEY_BITS = 1024, SHA1_CUT_OFF = 1546300800, SHAKE_SIZE = 64 };
/* The first release that reads jars signed with RSASSA-PSS or EdDSA. */
enum { KNOWS_PSS_AND_EDDSA = 16 };

static bool is_stamped_before_cut_off(PKCS7_SIGNER_INFO *signer)
{
    const ASN1_TYPE *attribute = PKCS7_get_attribute(signer, NID_id_smime_aa_timeStampToken);
    if (!attribute || attribute->type != V_ASN1_SEQUENCE)
        return false;
    const unsigned char *bytes = ASN1_STRING_get0_data(attribute->value.sequence);
    PKCS7 *token = d2i_PKCS7(NULL, &bytes, ASN1_STRING_length(attribute->value.sequence));
    TS_TST_INFO *stamp = token && token->d.ptr ? PKCS7_to_TS_TST_INFO(token) : NULL;
    bool early = stamp && ASN1_TIME_cmp_time_t(TS_TST_INFO_get_time(stamp), SHA1_CUT_OFF) == -1;
    TS_TST_INFO_free(stamp);
    PKCS7_free(token);
    return early;
}

static bool has_digest_of(PKCS7_SIGNER_INFO *signer, const EVP_MD *algorithm, Text content)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = SHAKE_SIZE;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool done = context && EVP_DigestInit_ex(context, algorithm, NULL) &&
                EVP_DigestUpdate(context, content.data, content.length) &&
                (EVP_MD_get_flags(algorithm) & EVP_MD_FLAG_XOF ? EVP_DigestFinalXOF(context, digest, size)
                                                               : EVP_DigestFinal_ex(context, digest, &size));
    EVP_MD_CTX_free(context);
    const ASN1_TYPE *attribute = PKCS7_get_signed_attribute(signer, NID_pkcs9_messageDigest);
    const ASN1_OCTET_STRING *stated =
        attribute && attribute->type == V_ASN1_OCTET_STRING ? attribute->value.octet_string : NULL;
    return done && stated && ASN1_STRING_length(stated) == (int)size &&
           !memcmp(ASN1_STRING_get0_data(stated), digest, size);
}

/* PKCS7_verify knows neither RSASSA-PSS nor EdDSA, which jarsigner writes. */
static bool signs(PKCS7_SIGNER_INFO *signer, EVP_PKEY *key, const EVP_MD *algorithm, Text message)
{
    int type = EVP_PKEY_get_base_id(key);
    bool edwards = type == EVP_PKEY_ED25519 || type == EVP_PKEY_ED448;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_PKEY_CTX *settings;
    bool valid =
        context && EVP_DigestVerifyInit(context, &settings, edwards ? NULL : algorithm, NULL, key) == 1;
    if (valid && OBJ_obj2nid(signer->digest_enc_alg->algorithm) == NID_rsassaPss)
        valid = EVP_PKEY_CTX_set_rsa_padding(settings, RSA_PKCS1_PSS_PADDING) > 0;
    valid = valid && EVP_DigestVerify(context, ASN1_STRING_get0_data(signer->enc_digest),
                                      (size_t)ASN1_STRING_length(signer->enc_digest),
                                      (const unsigned char *)message.data, message.length) == 1;
    EVP_MD_CTX_free(context);
    return valid;
}

/* A signer with signed attributes signs those, and not the content itself (RFC 5652, 5.4). */
static bool signs_content(PKCS7_SIGNER_INFO *signer, EVP_PKEY *key, const EVP_MD *algorithm, Text content)
{
    if (!signer->auth_attr)
        return signs(signer, key, algorithm, content);
    unsigned char *encoded = NULL;
    int size = ASN1_item_i2d((ASN1_VALUE *)signer->auth_attr, &encoded, ASN1_ITEM_rptr(PKCS7_ATTR_VERIFY));
    bool valid = size > 0 && signs(signer, key, algorithm, (Text){(char *)encoded, (size_t)size});
    OPENSSL_free(encoded);
    return valid;
}

static void add_chain(Block *block, X509 *certificate, STACK_OF(X509) * all)
{
    for (int left = sk_X509_num(all); certificate && left && block->count < BLOCK_MAX_CERTIFICATES; left--) {
        if (X509_digest(certificate, EVP_sha256(), block->certificates[block->count].bytes, NULL))
            block->count++;
        X509 *issuer = X509_find_by_subject(all, X509_get_issuer_name(certificate));
        certificate = issuer == certificate ? NULL : issuer;
    }
}

static BlockVerdict verify_signer(PKCS7 *signed_data, PKCS7_SIGNER_INFO *signer, Text content, int feature,
                                  Block *block)
{
    int digest = OBJ_obj2nid(signer->digest_alg->algorithm);
    int scheme = OBJ_obj2nid(signer->digest_enc_alg->algorithm);
    /* Ed448 names SHAKE256 by an identifier that libcrypto does not know (RFC 8419). */
    const EVP_MD *algorithm = scheme == NID_ED448 ? EVP_shake256() : EVP_get_digestbynid(digest);
    if (!algorithm || (scheme == NID_ED448 && feature < KNOWS_PSS_AND_EDDSA))
        return BLOCK_IGNORED;
    /* The JVM compares the digest in the signed attributes before it looks at the scheme. */
    if (signer->auth_attr && !has_digest_of(signer, algorithm, content))
        return BLOCK_FORGED;
    if ((scheme == NID_rsassaPss || scheme == NID_ED25519) && feature < KNOWS_PSS_AND_EDDSA)
        return BLOCK_IGNORED;
    X509 *certificate = PKCS7_cert_from_signer_info(signed_data, signer);
    EVP_PKEY *key = certificate ? X509_get0_pubkey(certificate) : NULL;
    if (certificate && !key)
        return BLOCK_IGNORED;
    if (!key || !signs_content(signer, key, algorithm, content))
        return BLOCK_FORGED;
    block->allows_sha1 = is_stamped_before_cut_off(signer);
    int type = EVP_PKEY_get_base_id(key);
    if (digest == NID_md5 || (digest == NID_sha1 && !block->allows_sha1) ||
        ((type == EVP_PKEY_RSA || type == EVP_PKEY_DSA) && EVP_PKEY_get_bits(key) < SMALLEST_KEY_BITS))
        return BLOCK_IGNORED;
    add_chain(block, certificate, signed_data->d.sign->cert);
    return BLOCK_VALID;
}

BlockVerdict block_verify(Text bytes, Text signature_file, int feature, Block *block)
{
    *block = (Block){};
    if (bytes.length > BLOCK_MAX_SIZE)
        return BLOCK_TOO_LARGE;
    /* The host may share this thread's libcrypto error queue. */
    ERR_set_mark();
    const unsigned char *start = (const unsigned char *)bytes.data;
    PKCS7 *signed_data = d2i_PKCS7(NULL, &start, (long)bytes.length);
    BlockVerdict verdict = BLOCK_IGNORED;
    if (signed_data && PKCS7_type_is_signed(signed_data) && signed_data->d.sign) {
        STACK_OF(PKCS7_SIGNER_INFO) *signers = PKCS7_get_signer_info(signed_data);
        /* One good signer is enough, unless another is ignored. */
        int count = sk_PKCS7_SIGNER_INFO_num(signers);
        verdict = count > BLOCK_MAX_SIGNERS ? BLOCK_TOO_LARGE : BLOCK_FORGED;
        for (int i = 0; (verdict == BLOCK_FORGED || verdict == BLOCK_VALID) && i < count; i++) {
            BlockVerdict own = verify_signer(signed_data, sk_PKCS7_SIGNER_INFO_value(signers, i),
                                             signature_file, feature, block);
            verdict = own == BLOCK_FORGED ? verdict : own;
        }
    }
    PKCS7_free(signed_data);
    ERR_pop_to_mark();
    return verdict;
}
