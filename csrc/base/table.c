#include "base/table.h"

#include <stdlib.h>

bool table_reserve(Table *table, size_t count)
{
    if (count <= table->capacity / 2)
        return true;
    if (count > UINT32_MAX / 4)
        return false;
    Table grown = {.count = table->count, .capacity = 8};
    while (grown.capacity / 2 < count)
        grown.capacity *= 2;
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (uint32_t i = 0; i < table->capacity; i++)
        if (table->slots[i].key)
            *table_probe(&grown, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = grown;
    return true;
}

bool table_put(Table *table, const void *key, void *value)
{
    if (!table_reserve(table, (size_t)table->count + 1))
        return false;
    TableSlot *slot = table_probe(table, key);
    table->count += !slot->key;
    *slot = (TableSlot){key, value};
    return true;
}

void table_remove(Table *table, const void *key)
{
    if (!table_get(table, key))
        return;
    TableSlot *slot = table_probe(table, key);
    *slot = (TableSlot){};
    table->count--;
    /* The rest of the run may have probed past this slot, so each is placed again. */
    uint32_t mask = table->capacity - 1;
    for (uint32_t i = (uint32_t)(slot - table->slots + 1) & mask; table->slots[i].key; i = (i + 1) & mask) {
        TableSlot moved = table->slots[i];
        table->slots[i] = (TableSlot){};
        *table_probe(table, moved.key) = moved;
    }
}

void table_remove_where(Table *table, bool (*test)(const void *key, void *value, void *context),
                        void *context)
{
    /* A removal can move a later entry here. */
    for (uint32_t i = 0; i < table->capacity; i++)
        while (table->slots[i].key && test(table->slots[i].key, table->slots[i].value, context))
            table_remove(table, table->slots[i].key);
}

void table_free(Table *table)
{
    free(table->slots);
    *table = (Table){};
}
