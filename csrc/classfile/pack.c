#include "classfile/pack.h"

/* Copies an array to `*next`, and moves that past it. */
static void *place(char **next, const void *items, size_t count, size_t item_size)
{
    char *start = *next;
    if (count)
        memcpy(start, items, count * item_size);
    *next += count * item_size;
    return start;
}

static void place_list(char **next, SymbolList *list)
{
    list->items = place(next, list->items, list->count, sizeof(Symbol *));
}

ClassDef *classdef_pack(const ClassDef *parts, Slabs *slabs, Error **error)
{
    size_t names =
        (size_t)parts->interfaces.count + parts->nest_members.count + parts->permitted_subclasses.count;
    size_t size = sizeof(ClassDef) + sizeof(Pool) + names * sizeof(Symbol *) +
                  parts->field_count * sizeof(FieldDef) + parts->method_count * sizeof(MethodDef) +
                  parts->bootstrap_count * sizeof(uint32_t) + parts->pool->count * (sizeof(uint32_t) + 1) +
                  parts->size;
    char *next = slab_alloc(slabs, size);
    if (!next) {
        fail_no_memory(error);
        return NULL;
    }
    /* In order of alignment, so that there is no padding. */
    ClassDef *def = place(&next, parts, 1, sizeof *def);
    Pool *pool = place(&next, parts->pool, 1, sizeof *pool);
    def->pool = pool;
    place_list(&next, &def->interfaces);
    place_list(&next, &def->nest_members);
    place_list(&next, &def->permitted_subclasses);
    def->fields = place(&next, def->fields, def->field_count, sizeof(FieldDef));
    def->methods = place(&next, def->methods, def->method_count, sizeof(MethodDef));
    def->bootstraps = place(&next, def->bootstraps, def->bootstrap_count, sizeof(uint32_t));
    pool->values = place(&next, pool->values, pool->count, sizeof(uint32_t));
    pool->tags = place(&next, pool->tags, pool->count, 1);
    def->bytes = place(&next, def->bytes, def->size, 1);
    return def;
}

/* Replaces each symbol that is not NULL with its like in `symbols`. */
static bool move_symbols(SymbolTable *symbols, Symbol **items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!items[i])
            continue;
        items[i] = symbol_intern(symbols, symbol_text(items[i]));
        if (!items[i])
            return false;
    }
    return true;
}

static bool move_pool(SymbolTable *symbols, Pool *pool)
{
    for (uint32_t i = 1; i < pool->count; i++) {
        if (pool->tags[i] != TAG_UTF8)
            continue;
        Text text = symbol_text(pool_utf8(pool, i));
        if (!symbols_intern_all(symbols, &text, 1, (SymbolId *)&pool->values[i]))
            return false;
    }
    pool->symbols = symbols;
    return true;
}

ClassDef *classdef_copy(const ClassDef *def, SymbolTable *symbols, Error **error)
{
    ClassDef *copy = classdef_pack(def, NULL, error);
    if (!copy)
        return NULL;
    Symbol **names[] = {&copy->name, &copy->super_name, &copy->nest_host, &copy->source_file};
    const SymbolList lists[] = {copy->interfaces, copy->nest_members, copy->permitted_subclasses};
    FieldDef *fields = (FieldDef *)copy->fields;
    MethodDef *methods = (MethodDef *)copy->methods;
    bool ok = move_pool(symbols, (Pool *)copy->pool);
    for (size_t i = 0; ok && i < COUNT_OF(names); i++)
        ok = move_symbols(symbols, names[i], 1);
    for (size_t i = 0; ok && i < COUNT_OF(lists); i++)
        ok = move_symbols(symbols, lists[i].items, lists[i].count);
    for (uint32_t i = 0; ok && i < copy->field_count; i++)
        ok = move_symbols(symbols, &fields[i].name, 1) && move_symbols(symbols, &fields[i].descriptor, 1);
    for (uint32_t i = 0; ok && i < copy->method_count; i++)
        ok = move_symbols(symbols, &methods[i].name, 1) && move_symbols(symbols, &methods[i].descriptor, 1);
    if (ok)
        return copy;
    classdef_free(copy);
    fail_no_memory(error);
    return NULL;
}
