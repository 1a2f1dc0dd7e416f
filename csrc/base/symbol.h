/* Symbols: interned modified UTF-8, compared by pointer and alive as long as their table.
 * Every function here is thread-safe; finding a symbol takes no lock. */
#ifndef BASE_SYMBOL_H
#define BASE_SYMBOL_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/hash.h"

/* Names a symbol, or other memory of its table, in four bytes. Never 0. */
typedef uint32_t SymbolId;

typedef struct Symbol {
    uint32_t length;
    _Atomic SymbolId detail; /* a descriptor's parsed form: see model/descriptor.h */
    _Atomic uint16_t facts;  /* checks that the text has passed; a cache, in which a bit may be lost */
    uint8_t marks;           /* SymbolMark bits, under the VM's lock */
    uint8_t
        deriving; /* the classes of this name that await a supertype, under that lock; sticks at its most */
    char text[];  /* NUL-terminated */
} Symbol;

enum { SYMBOL_OFFSET_BITS = 19, SYMBOL_CHUNKS = 512, SYMBOL_MAX_LENGTH = 1 << 21 };

typedef struct SymbolTable {
    HashKey key;
    _Atomic(struct SymbolIndex *) index;
    char *chunks[SYMBOL_CHUNKS];
    pthread_mutex_t lock; /* guards what follows, and every insertion */
    uint32_t count, chunk_count;
    size_t chunk_used;
} SymbolTable;

/* `expected` sizes the table. NULL when memory runs out. */
SymbolTable *symbols_new(size_t expected);
void symbols_free(SymbolTable *table);
size_t symbols_count(SymbolTable *table);
/* The bytes that its symbols take. */
size_t symbols_size(SymbolTable *table);

/* NULL when memory runs out or the text is longer than SYMBOL_MAX_LENGTH. */
Symbol *symbol_intern(SymbolTable *table, Text text);
/* Interns many at once, which overlaps their cache misses and locks at most a few times. */
bool symbols_intern_all(SymbolTable *table, const Text *texts, size_t count, SymbolId *ids);
/* NULL when the text was never interned. */
Symbol *symbol_find(SymbolTable *table, Text text);
/* Copies `size` bytes into memory that lives as long as the table. 0 when memory runs out. */
SymbolId symbols_keep(SymbolTable *table, const void *bytes, size_t size);

static inline void *symbols_address(const SymbolTable *table, SymbolId id)
{
    return table->chunks[id >> SYMBOL_OFFSET_BITS] + (size_t)(id & ((1U << SYMBOL_OFFSET_BITS) - 1)) * 8;
}

static inline Symbol *symbol_at(const SymbolTable *table, SymbolId id)
{
    return symbols_address(table, id);
}

static inline Text symbol_text(const Symbol *symbol)
{
    return (Text){symbol->text, symbol->length};
}

#define SYMBOL_IS(symbol, literal) text_equal(symbol_text(symbol), TEXT(literal))

static inline unsigned symbol_facts(const Symbol *symbol)
{
    return atomic_load_explicit(&symbol->facts, memory_order_relaxed);
}

static inline void symbol_add_facts(Symbol *symbol, unsigned facts)
{
    atomic_store_explicit(&symbol->facts, (uint16_t)(symbol_facts(symbol) | facts), memory_order_relaxed);
}

#endif
