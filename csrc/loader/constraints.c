#include "loader/constraints.h"

#include "loader/describe.h"
#include "loader/loader.h"
#include "model/descriptor.h"

/* One set of loaders. The sets of one name are disjoint: vm->constraints maps the name to a Table, and that
 * maps each loader to its set. */
typedef struct Constraint {
    Class *cls;    /* once any of the loaders has recorded it */
    Table loaders; /* each maps to itself */
} Constraint;

static Constraint *find_constraint(const VM *vm, const Symbol *name, const Loader *loader)
{
    const Table *sets = table_get(&vm->constraints, name);
    return sets ? table_get(sets, loader) : NULL;
}

static void constraint_free(Constraint *set)
{
    table_free(&set->loaders);
    free(set);
}

/* The name's sets, with room for two more loaders. */
static Table *sets_for(VM *vm, const Symbol *name)
{
    Table *sets = table_get(&vm->constraints, name);
    if (!sets) {
        sets = calloc(1, sizeof *sets);
        if (!sets || !table_put(&vm->constraints, name, sets)) {
            free(sets);
            return NULL;
        }
    }
    return table_reserve(sets, (size_t)sets->count + 2) ? sets : NULL;
}

/* Both tables must have room. */
static void enrol(Table *sets, Constraint *set, Loader *loader)
{
    table_put(&set->loaders, loader, loader);
    table_put(sets, loader, set);
}

/* Makes one set of two loaders and the sets that they are in, if any. NULL when memory runs out. */
static Constraint *unite(Table *sets, Loader *a, Loader *b)
{
    Constraint *into = table_get(sets, a), *from = table_get(sets, b);
    if (!into || (from && from->loaders.count > into->loaders.count)) {
        Constraint *smaller = into;
        into = from;
        from = smaller;
    }
    if (!into && !(into = calloc(1, sizeof *into)))
        return NULL;
    if (!table_reserve(&into->loaders, (size_t)into->loaders.count + (from ? from->loaders.count : 0) + 2)) {
        if (!into->loaders.count)
            constraint_free(into);
        return NULL;
    }
    for (uint32_t i = 0; from && i < from->loaders.capacity; i++)
        if (from->loaders.slots[i].key)
            enrol(sets, into, from->loaders.slots[i].value);
    if (from)
        constraint_free(from);
    enrol(sets, into, a);
    enrol(sets, into, b);
    return into;
}

static Class *class_meant(const Loader *loader, const Symbol *name, const Constraint *constraint)
{
    Class *cls = loader_recorded(loader, name);
    return cls || !constraint ? cls : constraint->cls;
}

/* False when memory runs out. */
static bool constrain(VM *vm, const Symbol *name, Loader *a, Loader *b, bool *agree)
{
    Class *recorded = loader_recorded(a, name);
    *agree = true;
    if (recorded && recorded == loader_recorded(b, name))
        return true;
    Constraint *set = find_constraint(vm, name, a), *other = find_constraint(vm, name, b);
    Class *to_a = class_meant(a, name, set), *to_b = class_meant(b, name, other);
    *agree = !to_a || !to_b || to_a == to_b;
    if (!*agree || (set && set == other))
        return true;
    Table *sets = sets_for(vm, name);
    set = sets ? unite(sets, a, b) : NULL;
    if (set)
        set->cls = to_a ? to_a : to_b;
    return set;
}

bool constrain_descriptor(Thread *thread, Symbol *descriptor, Loader *a, Loader *b, const Symbol **conflict)
{
    VM *vm = thread->vm;
    *conflict = NULL;
    if (a == b)
        return true;
    const Signature *signature = signature_of(vm->symbols, descriptor);
    if (!signature)
        return fail_no_memory(&thread->error);
    for (unsigned i = 0; !signature->only_java && !*conflict && i <= signature->count; i++) {
        Type type = i < signature->count ? signature->parameters[i] : signature->result;
        Text element = type.name ? name_element(symbol_text(symbol_at(vm->symbols, type.name))) : TEXT("");
        if (!element.length || text_starts_with(element, TEXT("java/")))
            continue;
        const Symbol *name =
            type.kind == '[' ? symbol_intern(vm->symbols, element) : symbol_at(vm->symbols, type.name);
        bool agree;
        if (!name || !constrain(vm, name, a, b, &agree))
            return fail_no_memory(&thread->error);
        *conflict = agree ? NULL : symbol_at(vm->symbols, type.name);
    }
    return true;
}

bool fail_constraint(Thread *thread, Buffer *message, const Class *a, const Class *b, const Symbol *conflict)
{
    describe_place(message, a, true);
    buffer_append(message, TEXT("; "));
    describe_place(message, b, true);
    buffer_append(message, TEXT(")"));
    fail_with(thread, ERROR_LINKAGE, message);
    const Loader *loaders[] = {a->loader, b->loader};
    const Symbol *name = symbol_find(thread->vm->symbols, name_element(symbol_text(conflict)));
    for (size_t i = 0; i < COUNT_OF(loaders); i++)
        error_about(thread->error,
                    class_meant(loaders[i], name, find_constraint(thread->vm, name, loaders[i])));
    return false;
}

static bool fail_constrained_load(Thread *thread, const Loader *loader, const Class *cls,
                                  const Class *earlier)
{
    Buffer message = {};
    buffer_format(&message,
                  "loader constraint violation: loader %s wants to load %s ~%s. A different %s with the same "
                  "name was previously loaded by %s. (",
                  loader->label, class_kind_word(cls), cls->name->text, class_kind_word(earlier),
                  earlier->loader->label);
    describe_place(&message, earlier, true);
    buffer_append(&message, TEXT(")"));
    fail_with(thread, ERROR_LINKAGE, &message);
    error_about(thread->error, earlier);
    return false;
}

static bool fail_duplicate(Thread *thread, const Loader *loader, const Class *cls, const Class *earlier)
{
    Buffer message = {};
    buffer_format(&message, "loader %s attempted duplicate %s definition for ~%s. (", loader->label,
                  class_kind_word(cls), cls->name->text);
    describe_place(&message, cls, true);
    buffer_append(&message, TEXT(")"));
    fail_with(thread, ERROR_LINKAGE, &message);
    error_about(thread->error, earlier);
    return false;
}

bool check_recordable(Thread *thread, const Loader *loader, const Class *cls)
{
    const Class *earlier = loader_recorded(loader, cls->name);
    if (earlier)
        return earlier == cls || fail_duplicate(thread, loader, cls, earlier);
    const Constraint *constraint = find_constraint(thread->vm, cls->name, loader);
    return !constraint || !constraint->cls || constraint->cls == cls ||
           fail_constrained_load(thread, loader, cls, constraint->cls);
}

bool record_class(Loader *loader, Class *cls)
{
    if (!table_put(&loader->recorded, cls->name, cls))
        return false;
    Constraint *constraint = find_constraint(loader->vm, cls->name, loader);
    if (constraint)
        constraint->cls = cls;
    return true;
}

/* A set is freed with its last loader. */
static void leave_set(Constraint *set, const void *loader)
{
    table_remove(&set->loaders, loader);
    if (!set->loaders.count)
        constraint_free(set);
}

static bool leave_if_unloading(const void *loader, void *set, void *context)
{
    (void)context;
    if (((const Loader *)loader)->alive)
        return false;
    leave_set(set, loader);
    return true;
}

static bool leave_if_alone(const void *loader, void *value, void *context)
{
    (void)loader;
    (void)context;
    Constraint *set = value;
    if (set->cls && !set->cls->loader->alive)
        set->cls = NULL;
    if (set->loaders.count >= 2)
        return false;
    constraint_free(set);
    return true;
}

/* True when no set is left for the name. */
static bool prune_sets(const void *name, void *value, void *context)
{
    (void)name;
    Table *sets = value;
    table_remove_where(sets, leave_if_unloading, context);
    table_remove_where(sets, leave_if_alone, context);
    if (sets->count)
        return false;
    table_free(sets);
    free(sets);
    return true;
}

void constraints_forget_unloading(VM *vm)
{
    table_remove_where(&vm->constraints, prune_sets, NULL);
}

void constraints_free(VM *vm)
{
    for (uint32_t i = 0; i < vm->constraints.capacity; i++) {
        Table *sets = vm->constraints.slots[i].value;
        if (!sets)
            continue;
        for (uint32_t j = 0; j < sets->capacity; j++)
            if (sets->slots[j].key)
                leave_set(sets->slots[j].value, sets->slots[j].key);
        table_free(sets);
        free(sets);
    }
    table_free(&vm->constraints);
}
