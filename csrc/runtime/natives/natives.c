/* Finding a method in the tables. */
#include "runtime/natives/natives.h"

#include "source/source.h"

/* One class's entries in one table. */
typedef struct Section {
    const Native *entries;
    bool quick;
    const struct Section *next;
} Section;

Value native_zero(Thread *, const Value *)
{
    return NO_VALUE;
}

Value native_true(Thread *, const Value *)
{
    return int_value(true);
}

Value native_no_strings(Thread *thread, const Value *)
{
    return object_value(string_array_new(thread, 0));
}

Class *class_argument(Thread *thread, Value mirror)
{
    if (!mirror.o)
        throw_null_pointer(thread);
    return mirror.o ? mirror_class(mirror.o) : NULL;
}

static bool index_tables(Runtime *runtime)
{
    enum { TIMED, QUICK };
    static const Section tables[] = {
#define NATIVE_TABLE(name, pace) {.entries = name##_natives, .quick = (pace)},
#include "runtime/natives/tables.def"
#undef NATIVE_TABLE
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Native *entry = tables[i].entries; entry->name; entry++) {
            if (entry->function || entry->shortcut)
                continue;
            Symbol *name = symbol_intern(runtime->vm->symbols, text_of(entry->name));
            Section *section = name ? arena_alloc(&runtime->arena, sizeof *section) : NULL;
            if (section)
                *section = (Section){entry + 1, tables[i].quick, table_get(&runtime->natives, name)};
            if (!section || !table_put(&runtime->natives, name, section)) {
                table_free(&runtime->natives);
                return false;
            }
        }
    }
    return true;
}

Native native_find(Thread *thread, const Method *method)
{
    Runtime *runtime = runtime_of(thread);
    const Class *cls = method->owner;
    const Symbol *name = method->def->name, *descriptor = method->def->descriptor;
    if (!cls->source || cls->source->kind != SOURCE_MODULE)
        return (Native){};
    if (!runtime->natives.count && !index_tables(runtime)) {
        fail_no_memory(&thread->error);
        return (Native){};
    }
    bool is_native = method->def->flags & ACC_NATIVE;
    for (const Section *section = table_get(&runtime->natives, cls->name); section; section = section->next)
        for (const Native *entry = section->entries; entry->function || entry->shortcut; entry++)
            if ((is_native || entry->replaces) && entry->name[0] == name->text[0] &&
                !strncmp(entry->name, name->text, name->length) &&
                !strcmp(entry->name + name->length, descriptor->text))
                return (Native){
                    .function = entry->function, .shortcut = entry->shortcut, .quick = section->quick};
    bool is_set_up = SYMBOL_IS(name, "registerNatives") || SYMBOL_IS(name, "initIDs");
    return (Native){.function = is_native && is_set_up && descriptor == thread->vm->known.no_arguments
                                    ? native_zero
                                    : NULL};
}
