/* Finding a method in the tables. */
#include "runtime/natives/natives.h"

#include "source/source.h"

/* One class's entries in one table. */
typedef struct Section {
    const Native *entries;
    const struct Section *next;
} Section;

Value native_zero(Thread *thread, const Value *args)
{
    (void)thread;
    (void)args;
    return NO_VALUE;
}

Value native_true(Thread *thread, const Value *args)
{
    (void)thread;
    (void)args;
    return int_value(true);
}

static bool index_tables(Runtime *runtime)
{
    static const Native *const tables[] = {
#define NATIVE_TABLE(name) name##_natives,
#include "runtime/natives/tables.def"
#undef NATIVE_TABLE
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Native *entry = tables[i]; entry->name; entry++) {
            if (entry->function || entry->shortcut)
                continue;
            Symbol *name = symbol_intern(runtime->vm->symbols, text_of(entry->name));
            Section *section = name ? arena_alloc(&runtime->arena, sizeof *section) : NULL;
            if (section)
                *section = (Section){entry + 1, table_get(&runtime->natives, name)};
            if (!section || !table_put(&runtime->natives, name, section)) {
                table_free(&runtime->natives);
                return false;
            }
        }
    }
    return true;
}

const Native *native_find(Thread *thread, const Method *method)
{
    Runtime *runtime = runtime_of(thread);
    const Class *cls = method->owner;
    const Symbol *name = method->def->name, *descriptor = method->def->descriptor;
    if (!cls->source || cls->source->kind != SOURCE_MODULE)
        return NULL;
    if (!runtime->natives.count && !index_tables(runtime)) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    bool is_native = method->def->flags & ACC_NATIVE;
    for (const Section *section = table_get(&runtime->natives, cls->name); section; section = section->next)
        for (const Native *entry = section->entries; entry->function || entry->shortcut; entry++)
            if ((is_native || entry->replaces) && entry->name[0] == name->text[0] &&
                !strncmp(entry->name, name->text, name->length) &&
                !strcmp(entry->name + name->length, descriptor->text))
                return entry;
    static const Native set_up = BIND("", native_zero);
    bool is_set_up = SYMBOL_IS(name, "registerNatives") || SYMBOL_IS(name, "initIDs");
    return is_native && is_set_up && descriptor == thread->vm->known.no_arguments ? &set_up : NULL;
}
