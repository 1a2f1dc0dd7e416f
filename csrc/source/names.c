#include "source/names.h"

#include "base/os.h"

typedef struct NameSlot {
    uint32_t hash, node;
} NameSlot;

static NameSlot *probe(const NameIndex *index, Text name, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        NameSlot *slot = &index->slots[i & (index->capacity - 1)];
        if (!slot->node || (slot->hash == hash &&
                            text_equal(*(const Text *)index->nodes.items[slot->node - 1].record, name)))
            return slot;
    }
}

bool names_reserve(NameIndex *index, size_t more)
{
    size_t wanted = index->nodes.count + more, capacity = index->capacity ? index->capacity : 16;
    if (wanted > UINT32_MAX / 2 || !VECTOR_RESERVE(&index->nodes, wanted))
        return false;
    while (wanted > capacity / 2)
        capacity *= 2;
    if (capacity == index->capacity)
        return true;
    NameSlot *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    if (!index->capacity)
        os_random(&index->key, sizeof index->key);
    for (size_t i = 0; i < index->capacity; i++) {
        if (!index->slots[i].node)
            continue;
        size_t at = index->slots[i].hash;
        while (slots[at & (capacity - 1)].node)
            at++;
        slots[at & (capacity - 1)] = index->slots[i];
    }
    free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
    return true;
}

bool names_add(NameIndex *index, const void *record)
{
    if (!names_reserve(index, 1))
        return false;
    Text name = *(const Text *)record;
    uint32_t hash = hash_text(&index->key, name), number = (uint32_t)++index->nodes.count;
    NameNode *nodes = index->nodes.items;
    nodes[number - 1] = (NameNode){record, 0, number};
    NameSlot *slot = probe(index, name, hash);
    if (slot->node) {
        NameNode *first = &nodes[slot->node - 1];
        nodes[first->last - 1].next = number;
        first->last = number;
    } else {
        *slot = (NameSlot){hash, number};
    }
    return true;
}

const NameNode *names_find(const NameIndex *index, Text name)
{
    uint32_t number = index->nodes.count ? probe(index, name, hash_text(&index->key, name))->node : 0;
    return number ? &index->nodes.items[number - 1] : NULL;
}

void names_free(NameIndex *index)
{
    free(index->slots);
    free(index->nodes.items);
    *index = (NameIndex){};
}

int names_compare(const void *a, const void *b)
{
    const Text *left = a, *right = b;
    int order = memcmp(left->data, right->data, left->length < right->length ? left->length : right->length);
    return order ? order : (left->length > right->length) - (left->length < right->length);
}
