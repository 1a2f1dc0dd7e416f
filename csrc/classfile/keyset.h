/* A set of non-zero 64-bit keys, sized beforehand, that finds duplicates in linear time. Zero is an empty
 * one; it keeps its memory from use to use. */
#ifndef CLASSFILE_KEYSET_H
#define CLASSFILE_KEYSET_H

#include "base/buffer.h"
#include "base/hash.h"

typedef struct KeySet {
    VECTOR(uint64_t) slots;
    uint64_t salt;
    size_t mask;
} KeySet;

/* Empties the set, and makes room for `count` keys. False when memory runs out. */
static inline bool keyset_reset(KeySet *set, size_t count, const HashKey *key)
{
    size_t capacity = 16;
    while (capacity < 3 * count)
        capacity *= 2;
    if (!VECTOR_RESERVE(&set->slots, capacity))
        return false;
    memset(set->slots.items, 0, capacity * sizeof *set->slots.items);
    set->salt = key->words[0];
    set->mask = capacity - 1;
    return true;
}

/* The slot that holds the key, or else the empty one where it belongs. */
static inline uint64_t *keyset_slot(KeySet *set, uint64_t key)
{
    size_t i = hash_fold(key ^ set->salt, UINT64_C(0x9E3779B97F4A7C15)) & set->mask;
    while (set->slots.items[i] && set->slots.items[i] != key)
        i = (i + 1) & set->mask;
    return &set->slots.items[i];
}

/* False if the key was there already. */
static inline bool keyset_add(KeySet *set, uint64_t key)
{
    uint64_t *slot = keyset_slot(set, key);
    bool fresh = !*slot;
    *slot = key;
    return fresh;
}

#endif
