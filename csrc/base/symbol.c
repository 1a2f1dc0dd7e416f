#include "base/symbol.h"

#include <stdlib.h>

#include "base/os.h"

enum { FIRST_CHUNK_BITS = 13, LAST_CHUNK_BITS = SYMBOL_OFFSET_BITS + 3, BATCH = 128 };

/* Open addressing over (hash << 32 | id). A reader may still be probing an index that has been outgrown,
 * so old ones stay mapped, and a miss counts only in the current one. */
typedef struct SymbolIndex {
    struct SymbolIndex *outgrown;
    _Atomic uint64_t *slots;
    size_t mask;
} SymbolIndex;

static size_t index_size(const SymbolIndex *index)
{
    return (index->mask + 1) * sizeof *index->slots;
}

static size_t chunk_size(uint32_t chunk)
{
    return (size_t)1 << (chunk < LAST_CHUNK_BITS - FIRST_CHUNK_BITS ? FIRST_CHUNK_BITS + chunk
                                                                    : LAST_CHUNK_BITS);
}

static SymbolIndex *current_index(SymbolTable *table)
{
    return atomic_load_explicit(&table->index, memory_order_acquire);
}

static void place(SymbolIndex *index, uint64_t slot)
{
    size_t i = (slot >> 32) & index->mask;
    while (atomic_load_explicit(&index->slots[i], memory_order_relaxed))
        i = (i + 1) & index->mask;
    atomic_store_explicit(&index->slots[i], slot, memory_order_release);
}

/* Makes room for `count` symbols. Needs the lock. */
static bool reserve(SymbolTable *table, size_t count)
{
    SymbolIndex *old = current_index(table);
    size_t capacity = old ? old->mask + 1 : 64;
    if (old && count <= capacity / 8 * 5)
        return true;
    while (count > capacity / 8 * 5)
        capacity *= 2;
    SymbolIndex *index = malloc(sizeof *index);
    if (!index)
        return false;
    *index = (SymbolIndex){old, os_allocate(capacity * sizeof *index->slots), capacity - 1};
    if (!index->slots) {
        free(index);
        return false;
    }
    for (size_t i = 0; old && i <= old->mask; i++) {
        uint64_t slot = atomic_load_explicit(&old->slots[i], memory_order_relaxed);
        if (slot)
            place(index, slot);
    }
    atomic_store_explicit(&table->index, index, memory_order_release);
    if (old)
        os_discard((void *)old->slots, index_size(old));
    return true;
}

/* Zeroed memory, or 0. Needs the lock. */
static SymbolId allocate(SymbolTable *table, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!table->chunk_count || table->chunk_used + size > chunk_size(table->chunk_count - 1)) {
        uint32_t chunk = table->chunk_count;
        while (chunk < SYMBOL_CHUNKS && chunk_size(chunk) < size + 8)
            chunk++;
        if (chunk >= SYMBOL_CHUNKS)
            return 0;
        table->chunks[chunk] = os_allocate(chunk_size(chunk));
        if (!table->chunks[chunk])
            return 0;
        table->chunk_count = chunk + 1;
        table->chunk_used = 8; /* so that no id is 0 */
    }
    table->chunk_used += size;
    return (table->chunk_count - 1) << SYMBOL_OFFSET_BITS | (SymbolId)((table->chunk_used - size) / 8);
}

static inline SymbolId probe(const SymbolTable *table, const SymbolIndex *index, Text text, uint32_t hash)
{
    for (size_t i = hash & index->mask;; i = (i + 1) & index->mask) {
        uint64_t slot = atomic_load_explicit(&index->slots[i], memory_order_acquire);
        if (!slot || (slot >> 32 == hash && text_equal(symbol_text(symbol_at(table, (SymbolId)slot)), text)))
            return (SymbolId)slot;
    }
}

/* Needs the lock, and room in the index. */
static SymbolId insert(SymbolTable *table, Text text, uint32_t hash)
{
    SymbolIndex *index = current_index(table);
    SymbolId id = probe(table, index, text, hash);
    if (id || text.length > SYMBOL_MAX_LENGTH)
        return id;
    id = allocate(table, offsetof(Symbol, text) + text.length + 1);
    if (!id)
        return 0;
    Symbol *symbol = symbol_at(table, id);
    symbol->length = (uint32_t)text.length;
    if (text.length)
        memcpy(symbol->text, text.data, text.length);
    place(index, (uint64_t)hash << 32 | id);
    table->count++;
    return id;
}

/* The lock is held for well under a microsecond, so a short spin is far cheaper than a sleep. */
static void lock(SymbolTable *table)
{
    for (int i = 0; i < 200; i++)
        if (pthread_mutex_trylock(&table->lock) == 0)
            return;
    pthread_mutex_lock(&table->lock);
}

static bool intern_batch(SymbolTable *table, const Text *texts, size_t count, SymbolId *ids)
{
    const SymbolIndex *index = current_index(table);
    uint32_t hashes[BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_text(&table->key, texts[i]);
        __builtin_prefetch((const void *)&index->slots[hashes[i] & index->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = atomic_load_explicit(&index->slots[hashes[i] & index->mask], memory_order_acquire);
        if (slot >> 32 == hashes[i] && slot)
            __builtin_prefetch(symbol_at(table, (SymbolId)slot));
    }
    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        ids[i] = probe(table, index, texts[i], hashes[i]);
        missing += !ids[i];
    }
    if (!missing)
        return true;
    lock(table);
    bool ok = reserve(table, table->count + missing);
    for (size_t i = 0; ok && i < count; i++) {
        if (!ids[i])
            ids[i] = insert(table, texts[i], hashes[i]);
        ok = ids[i] != 0;
    }
    pthread_mutex_unlock(&table->lock);
    return ok;
}

bool symbols_intern_all(SymbolTable *table, const Text *texts, size_t count, SymbolId *ids)
{
    for (size_t done = 0; done < count; done += BATCH)
        if (!intern_batch(table, texts + done, count - done < BATCH ? count - done : BATCH, ids + done))
            return false;
    return true;
}

Symbol *symbol_intern(SymbolTable *table, Text text)
{
    SymbolId id;
    return intern_batch(table, &text, 1, &id) ? symbol_at(table, id) : NULL;
}

Symbol *symbol_find(SymbolTable *table, Text text)
{
    uint32_t hash = hash_text(&table->key, text);
    for (;;) {
        const SymbolIndex *index = current_index(table);
        SymbolId id = probe(table, index, text, hash);
        if (id)
            return symbol_at(table, id);
        if (index == current_index(table))
            return NULL;
    }
}

SymbolId symbols_keep(SymbolTable *table, const void *bytes, size_t size)
{
    lock(table);
    SymbolId id = allocate(table, size);
    pthread_mutex_unlock(&table->lock);
    if (id)
        memcpy(symbols_address(table, id), bytes, size);
    return id;
}

size_t symbols_size(SymbolTable *table)
{
    lock(table);
    size_t size = table->chunk_used;
    for (uint32_t i = 0; i + 1 < table->chunk_count; i++)
        size += chunk_size(i);
    pthread_mutex_unlock(&table->lock);
    return size;
}

size_t symbols_count(SymbolTable *table)
{
    lock(table);
    size_t count = table->count;
    pthread_mutex_unlock(&table->lock);
    return count;
}

SymbolTable *symbols_new(size_t expected)
{
    SymbolTable *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    os_random(&table->key, sizeof table->key);
    if (!reserve(table, expected)) {
        free(table);
        return NULL;
    }
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

void symbols_free(SymbolTable *table)
{
    if (!table)
        return;
    for (SymbolIndex *index = current_index(table), *outgrown; index; index = outgrown) {
        outgrown = index->outgrown;
        os_release((void *)index->slots, index_size(index));
        free(index);
    }
    for (uint32_t i = 0; i < table->chunk_count; i++)
        os_release(table->chunks[i], chunk_size(i));
    pthread_mutex_destroy(&table->lock);
    free(table);
}
