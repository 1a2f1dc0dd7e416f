/* The keyed hash for text that comes from input. The key is random, so colliding names cannot be
 * prepared, and no output may depend on a hash. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/text.h"

/* Fill one with os_random. */
typedef struct HashKey {
    uint64_t words[3];
} HashKey;

static inline uint64_t hash_fold(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_read(const char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static inline uint32_t hash_text(const HashKey *key, Text text)
{
    const char *p = text.data, *end = p + text.length;
    uint64_t state = key->words[0], a = 0, b = 0;
    if (text.length > 16) {
        for (; end - p > 16; p += 16)
            state = hash_fold(hash_read(p, 8) ^ key->words[1], hash_read(p + 8, 8) ^ state);
        p = end - 16;
    }
    if (text.length >= 8) {
        a = hash_read(p, 8);
        b = hash_read(end - 8, 8);
    } else if (text.length >= 4) {
        a = hash_read(p, 4);
        b = hash_read(end - 4, 4);
    } else if (text.length) {
        a = hash_read(p, 1) << 16 | hash_read(p + text.length / 2, 1) << 8 | hash_read(end - 1, 1);
    }
    return (uint32_t)hash_fold(hash_fold(a ^ key->words[1], b ^ state), key->words[2] ^ text.length);
}

/* For addresses, which input does not choose. */
static inline uint32_t hash_pointer(const void *pointer)
{
    return (uint32_t)(((uintptr_t)pointer * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
}

static inline uint32_t hash_pointers(const void *a, const void *b)
{
    return (uint32_t)hash_fold((uintptr_t)a ^ UINT64_C(0x9E3779B97F4A7C15),
                               (uintptr_t)b ^ UINT64_C(0xC2B2AE3D27D4EB4F));
}

#endif
