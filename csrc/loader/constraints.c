#include "loader/constraints.h"

#include "loader/describe.h"
#include "loader/loader.h"
#include "model/descriptor.h"

/* One set of loaders. The sets of one name are disjoint, and vm->constraints holds the first. */
typedef struct Constraint {
    struct Constraint *next;
    Class *cls;    /* once any of the loaders has recorded it */
    Table loaders; /* each maps to itself */
} Constraint;

static Constraint *find_constraint(const VM *vm, const Symbol *name, const Loader *loader)
{
    Constraint *constraint = table_get(&vm->constraints, name);
    while (constraint && !table_get(&constraint->loaders, loader))
        constraint = constraint->next;
    return constraint;
}

static Constraint *add_constraint(VM *vm, const Symbol *name)
{
    Constraint *constraint = calloc(1, sizeof *constraint);
    if (!constraint)
        return NULL;
    constraint->next = table_get(&vm->constraints, name);
    if (table_put(&vm->constraints, name, constraint))
        return constraint;
    free(constraint);
    return NULL;
}

/* Moves every loader of `from` to `into`. The emptied set matches no loader. */
static bool merge(Constraint *into, Constraint *from)
{
    if (!table_reserve(&into->loaders, (size_t)into->loaders.count + from->loaders.count))
        return false;
    for (uint32_t i = 0; i < from->loaders.capacity; i++)
        if (from->loaders.slots[i].key)
            table_put(&into->loaders, from->loaders.slots[i].key, from->loaders.slots[i].value);
    table_free(&from->loaders);
    return true;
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
    if (set && other && !merge(set, other))
        return false;
    if (!set)
        set = other ? other : add_constraint(vm, name);
    if (!set)
        return false;
    set->cls = to_a ? to_a : to_b;
    return table_put(&set->loaders, a, a) && table_put(&set->loaders, b, b);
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
    Buffer message = {0};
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
    Buffer message = {0};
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

static bool is_unloading(const void *loader, void *value, void *context)
{
    (void)value;
    (void)context;
    return !((const Loader *)loader)->alive;
}

/* True when no set is left for the name. */
static bool prune_sets(const void *name, void *first, void *vm)
{
    Constraint *sets = first;
    for (Constraint **link = &sets, *set; (set = *link);) {
        table_remove_where(&set->loaders, is_unloading, NULL);
        if (set->cls && (set->loaders.count < 2 || !set->cls->loader->alive))
            set->cls = NULL;
        if (set->loaders.count >= 2) {
            link = &set->next;
            continue;
        }
        *link = set->next;
        table_free(&set->loaders);
        free(set);
    }
    if (sets)
        table_probe(&((VM *)vm)->constraints, name)->value = sets;
    return !sets;
}

void constraints_forget_unloading(VM *vm)
{
    table_remove_where(&vm->constraints, prune_sets, vm);
}

void constraints_free(VM *vm)
{
    for (uint32_t i = 0; i < vm->constraints.capacity; i++) {
        for (Constraint *constraint = vm->constraints.slots[i].value, *next; constraint; constraint = next) {
            next = constraint->next;
            table_free(&constraint->loaders);
            free(constraint);
        }
    }
    table_free(&vm->constraints);
}
