/* A hash table from one pointer to another, neither NULL. Zero is an empty table. Its order depends on
 * addresses, so whatever is shown to users comes from a list kept beside it. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/hash.h"

typedef struct TableSlot {
    const void *key;
    void *value;
} TableSlot;

typedef struct Table {
    TableSlot *slots;
    uint32_t count, capacity;
} Table;

static inline TableSlot *table_probe(const Table *table, const void *key)
{
    uint32_t mask = table->capacity - 1, i = hash_pointer(key) & mask;
    while (table->slots[i].key && table->slots[i].key != key)
        i = (i + 1) & mask;
    return &table->slots[i];
}

static inline void *table_get(const Table *table, const void *key)
{
    return table->count ? table_probe(table, key)->value : NULL;
}

/* Both are false when memory runs out. After reserving room for `count` keys, putting them cannot fail. */
bool table_reserve(Table *table, size_t count);
bool table_put(Table *table, const void *key, void *value);
void table_remove(Table *table, const void *key);
/* Removes each entry for which `test` is true. An entry that stays may be tested twice. */
void table_remove_where(Table *table, bool (*test)(const void *key, void *value, void *context),
                        void *context);
void table_free(Table *table);

#endif
