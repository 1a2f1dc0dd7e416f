#include "python/overloads.h"

bool overloads_add(Overloads *overloads, Method *method, bool passes_receiver)
{
    const Signature *signature = signature_of(method->owner->loader->vm->symbols, method->def->descriptor);
    unsigned count = signature ? signature->count + passes_receiver : 0;
    Class **types = signature ? (Class **)calloc(count + 1, sizeof *types) : NULL;
    if (types && passes_receiver)
        types[0] = method->owner;
    if (types && VECTOR_PUSH(&overloads->candidates,
                             (Candidate){method, signature, types, count,
                                         member_is_internal(method->owner, method->def->flags)}))
        return true;
    free((void *)types);
    return false;
}

static bool is_overridden(const Overloads *overloads, const Method *method)
{
    Text parameters = text_before_last(symbol_text(method->def->descriptor), ')');
    for (size_t i = 0; i < overloads->candidates.count; i++)
        if (text_equal(
                parameters,
                text_before_last(symbol_text(overloads->candidates.items[i].method->def->descriptor), ')')))
            return true;
    return false;
}

/* A bridge is left out: a call to the method that it overrides reaches it. */
bool overloads_gather(Overloads *overloads, Class *cls, const Symbol *name, bool only_static)
{
    Class *type = cls;
    for (uint32_t next = 1; type; type = name->text[0] == '<' ? NULL : supertype_at(cls, next++)) {
        for (uint32_t i = 0; i < type->def->method_count; i++) {
            Method *method = &type->methods[i];
            unsigned flags = method->def->flags;
            bool wanted = flags & ACC_STATIC ? type == cls || !class_is_interface(type) : !only_static;
            if (method->def->name == name && wanted && !(flags & ACC_BRIDGE) &&
                !is_overridden(overloads, method) && !overloads_add(overloads, method, false))
                return false;
        }
    }
    return true;
}

void overloads_free(Overloads *overloads)
{
    for (size_t i = 0; i < overloads->candidates.count; i++)
        free((void *)overloads->candidates.items[i].types);
    free(overloads->candidates.items);
}

/* One of the rounds in which candidates are tried. The first three are javac's. */
typedef struct Phase {
    Fit fit;
    bool variable;
} Phase;

static const Phase phases[] = {{FIT_STRICT, false},
                               {FIT_BOXING, false},
                               {FIT_BOXING, true},
                               {FIT_NARROWING, false},
                               {FIT_NARROWING, true}};

typedef struct Search {
    Thread *thread;
    const Argument *arguments;
    size_t count;
    Phase phase;
    bool met_missing_class;
} Search;

static bool is_variable(const Candidate *candidate)
{
    const Signature *signature = candidate->signature;
    return candidate->method->def->flags & ACC_VARARGS && signature->count &&
           signature->parameters[signature->count - 1].kind == '[';
}

static Class *type_at(const Candidate *candidate, size_t index, bool variable)
{
    if (!variable || index + 1 < candidate->count)
        return candidate->types[index];
    const Class *array = candidate->types[candidate->count - 1];
    return array->component;
}

static bool is_applicable(Search *search, const Candidate *candidate)
{
    bool variable = search->phase.variable;
    if (variable ? !is_variable(candidate) || search->count + 1 < candidate->count
                 : search->count != candidate->count)
        return false;
    Class **types = candidate->types + (candidate->count - candidate->signature->count);
    for (unsigned i = 0; i < candidate->signature->count; i++)
        if (!types[i] && !(types[i] = type_or_missing(search->thread, candidate->method->owner,
                                                      candidate->signature->parameters[i])))
            search->met_missing_class = true;
    if (variable && !candidate->types[candidate->count - 1])
        return false;
    for (size_t i = 0; i < search->count; i++)
        if (argument_fit(search->thread, &search->arguments[i], type_at(candidate, i, variable)) >
            search->phase.fit)
            return false;
    return true;
}

static bool returns_value(Thread *thread, Class *type)
{
    return !text_ends_with(symbol_text(functional_method(thread, type)->def->descriptor), TEXT(")V"));
}

/* Whether `a` is at least as specific as `b` (JLS 15.12.2.5) for an argument, which may be NULL. */
static bool is_as_specific(Thread *thread, Class *a, Class *b, const Argument *argument)
{
    Value unused = NO_VALUE;
    if (!a || !b)
        return !b;
    /* One phase has a primitive type and a reference only where Java would have needed a cast. */
    if (a->primitive || b->primitive)
        return a->primitive && (!b->primitive || widen(&unused, a->primitive, b->primitive));
    if (class_is_subtype(a, b) || !argument || class_is_subtype(b, a))
        return class_is_subtype(a, b);
    if (argument->kind == ARGUMENT_CALLABLE)
        return returns_value(thread, a) && !returns_value(thread, b);
    if (argument->kind != ARGUMENT_SEQUENCE && argument->kind != ARGUMENT_SET)
        return false;
    return a->component && (!b->component || is_as_specific(thread, a->component, b->component,
                                                            argument->length ? argument->items : NULL));
}

static bool beats(const Search *search, const Candidate *a, const Candidate *b)
{
    bool variable = search->phase.variable;
    size_t count = variable && b->count > search->count ? b->count : search->count;
    for (size_t i = 0; i < count; i++)
        if (!is_as_specific(search->thread, type_at(a, i, variable), type_at(b, i, variable),
                            i < search->count ? &search->arguments[i] : NULL))
            return false;
    return true;
}

static void refuse(const Search *search, const char *verdict, const Candidate *const *candidates,
                   size_t count, Buffer *out)
{
    const Method *first = candidates[0]->method;
    buffer_format(out, "~%s.%s %s (", first->owner->name->text, first->def->name->text, verdict);
    for (size_t i = 0; i < search->count; i++) {
        buffer_format(out, "%s", i ? ", " : "");
        argument_describe(out, &search->arguments[i]);
    }
    buffer_format(out, "). Candidates:");
    for (size_t i = 0; i < count; i++) {
        const MethodDef *def = candidates[i]->method->def;
        buffer_format(out, "\n  ");
        describe_method(out, NULL, def->name, def->descriptor);
        if (candidates[i]->count > candidates[i]->signature->count)
            buffer_format(out, ", with the object first");
    }
}

static const Candidate *most_specific(const Search *search, const Candidate *const *applicable, size_t count,
                                      Buffer *refusal)
{
    for (size_t i = 0; i < count; i++) {
        size_t beaten = 0;
        while (beaten < count && (beaten == i || beats(search, applicable[i], applicable[beaten])))
            beaten++;
        if (beaten == count)
            return applicable[i];
    }
    refuse(search, "is ambiguous for", applicable, count, refusal);
    buffer_format(refusal, "\nClass.method(name, descriptor) picks one.");
    return NULL;
}

/* `found` has room for every candidate. */
static Choice search_phases(Search *search, const Overloads *overloads, const Candidate **found,
                            Buffer *refusal)
{
    const Candidate *all = overloads->candidates.items;
    size_t count = 0;
    for (size_t round = 0; round < 2 * COUNT_OF(phases); round++) {
        search->phase = phases[round % COUNT_OF(phases)];
        for (size_t i = 0; i < overloads->candidates.count; i++)
            if (all[i].internal == (round >= COUNT_OF(phases)) && is_applicable(search, &all[i]))
                found[count++] = &all[i];
        if (search->thread->error)
            return (Choice){};
        if (count)
            return (Choice){most_specific(search, found, count, refusal), search->phase.variable};
    }
    for (int internal = 0; !count && internal < 2; internal++)
        for (size_t i = 0; i < overloads->candidates.count; i++)
            if (all[i].internal == internal)
                found[count++] = &all[i];
    if (count)
        refuse(search, "does not take", found, count, refusal);
    if (search->met_missing_class)
        buffer_format(refusal, "\nSome of their parameters' classes cannot be loaded.");
    return (Choice){};
}

/* Arguments of one shape fit the same types. 0 for those whose contents matter. */
static uintptr_t shape_of(const Argument *argument)
{
    if (argument->kind == ARGUMENT_OBJECT)
        return (uintptr_t)argument->value.o->cls;
    if (argument->kind >= ARGUMENT_SEQUENCE || argument->kind == ARGUMENT_LOADER)
        return 0;
    /* Odd, unlike an address. */
    return 1 | (unsigned)argument->kind << 1 | (unsigned)argument->holds << 8 |
           (unsigned)argument->fewest << 16 | (unsigned)argument->most << 24;
}

Choice overloads_choose(Thread *thread, Overloads *overloads, const Argument *arguments, size_t count,
                        Buffer *refusal)
{
    if (overloads->unloaded != thread->vm->stats.loaders_unloaded) {
        overloads->unloaded = thread->vm->stats.loaders_unloaded;
        memset(overloads->remembered, 0, sizeof overloads->remembered);
    }
    for (size_t i = 0; i < REMEMBERED_CHOICES; i++) {
        const struct Remembered *entry = &overloads->remembered[i];
        size_t same = 0;
        while (entry->count == count && same < count && entry->shapes[same] == shape_of(&arguments[same]))
            same++;
        if (same == count && entry->count == count && entry->choice.candidate)
            return entry->choice;
    }
    const Candidate **found = (const Candidate **)malloc(overloads->candidates.count * sizeof *found);
    if (!found) {
        fail_no_memory(&thread->error);
        return (Choice){};
    }
    Search search = {.thread = thread, .arguments = arguments, .count = count};
    struct Remembered entry = {.choice = search_phases(&search, overloads, found, refusal), .count = count};
    free((void *)found);
    bool keep = entry.choice.candidate && count <= REMEMBERED_ARGUMENTS && !search.met_missing_class;
    for (size_t i = 0; keep && i < count; i++)
        keep = (entry.shapes[i] = shape_of(&arguments[i]));
    if (keep)
        overloads->remembered[overloads->next++ % REMEMBERED_CHOICES] = entry;
    return entry.choice;
}
