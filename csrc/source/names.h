/* An index of records by name. A record is any struct that starts with its name as a Text, and must outlive
 * the index. Records of one name stay in the order they were added. Zero is an empty index. */
#ifndef SOURCE_NAMES_H
#define SOURCE_NAMES_H

#include "base/buffer.h"
#include "base/hash.h"

typedef struct NameNode {
    const void *record;
    uint32_t next, last; /* node numbers, from 1; only the first of a name keeps `last` */
} NameNode;

typedef struct NameIndex {
    HashKey key;
    struct NameSlot *slots;
    size_t capacity;
    VECTOR(NameNode) nodes;
} NameIndex;

/* Both are false when memory runs out. After reserving room for `more` records, adding them cannot fail. */
bool names_reserve(NameIndex *index, size_t more);
bool names_add(NameIndex *index, const void *record);
/* NULL when no record has the name. A node lasts until the next addition. */
const NameNode *names_find(const NameIndex *index, Text name);
void names_free(NameIndex *index);

static inline const NameNode *names_next(const NameIndex *index, const NameNode *node)
{
    return node->next ? &index->nodes.items[node->next - 1] : NULL;
}

/* The last record of that name, or NULL. */
static inline const void *names_last(const NameIndex *index, Text name)
{
    const NameNode *node = names_find(index, name);
    return node ? index->nodes.items[node->last - 1].record : NULL;
}

/* For qsort, over an array of records. */
int names_compare(const void *a, const void *b);

#endif
