/* The types in registers: reading, writing and joining them. */
#include "loader/loader.h"
#include "verify/dex_inference.h"

constexpr uint32_t FAILED_LOAD_STEPS = 512;

Content content_of_type(const DexInference *d, Type type)
{
    return type.name          ? content_named(symbol_at(d->pool->symbols, type.name))
           : type.kind == 'V' ? SORT_NOTHING
           : type.kind == 'F' ? SORT_FLOAT
           : type.kind == 'J' ? SORT_LONG
           : type.kind == 'D' ? SORT_DOUBLE
                              : SORT_INT;
}

Symbol *content_name(Content content)
{
    return sort_of(content) == SORT_NAMED    ? content_detail(content)
           : sort_of(content) == SORT_LOADED ? ((Class *)content_detail(content))->name
                                             : NULL;
}

/* What it takes to compare the class with another. */
static uint32_t search_steps(const Class *cls)
{
    uint32_t dimensions = 0;
    for (; cls->component; cls = cls->component)
        dimensions++;
    return dimensions * dimensions + cls->depth + cls->all_interface_count;
}

Class *load_quietly(DexInference *d, Symbol *name)
{
    Thread *thread = d->thread;
    Class *from = d->method->owner;
    Class *cls = thread->error             ? NULL
                 : name == from->def->name ? from
                                           : loader_load_class(thread, from->loader, name);
    if (thread->error && (error_is_linkage(thread->error) || thread->error->kind == ERROR_SECURITY))
        error_clear(&thread->error);
    d->work_left -= cls ? search_steps(cls) : FAILED_LOAD_STEPS + name->length;
    return cls;
}

static Class *class_in(DexInference *d, Content content)
{
    if (sort_of(content) != SORT_LOADED)
        return sort_of(content) == SORT_NAMED ? load_quietly(d, content_detail(content)) : NULL;
    Class *cls = content_detail(content);
    d->work_left -= search_steps(cls);
    return cls;
}

/* Interfaces count as Object, since a call through one checks its receiver. */
static Class *common_supertype(Thread *thread, Class *a, Class *b)
{
    if (class_is_subtype(a, b) || class_is_subtype(b, a))
        return class_is_subtype(a, b) ? b : a;
    if (a->component && b->component && !a->component->primitive && !b->component->primitive) {
        Class *component = common_supertype(thread, a->component, b->component);
        return component ? class_array_of(thread, component) : NULL;
    }
    return class_common_superclass(a, b);
}

static Content join_references(DexInference *d, Content a, Content b)
{
    Content object = content_named(d->thread->vm->known.object);
    if (a == object || b == object)
        return a == SORT_UNRESOLVED || b == SORT_UNRESOLVED ? SORT_UNRESOLVED : object;
    Class *first = class_in(d, a), *second = first ? class_in(d, b) : NULL;
    Class *joined = second ? common_supertype(d->thread, first, second) : NULL;
    return !joined ? SORT_UNRESOLVED : joined == first ? a : content_of(SORT_LOADED, (uintptr_t)joined);
}

static bool fits(Content content, Sort sort)
{
    return content == sort || (sort >= SORT_WIDE_CONSTANT ? content == SORT_WIDE_CONSTANT
                                                          : content == SORT_ZERO || content == SORT_CONSTANT);
}

bool join_contents(DexInference *d, Content *into, Content other)
{
    Content present = *into, lower = present < other ? present : other,
            higher = present < other ? other : present;
    if (holds_reference(present) && holds_reference(other))
        *into = lower == SORT_ZERO ? higher : join_references(d, present, other);
    else
        *into = higher <= SORT_DOUBLE && higher != SORT_WIDE_CONSTANT && fits(lower, (Sort)higher)
                    ? higher
                    : SORT_NOTHING;
    return !d->thread->error;
}

static bool refuse_content(DexInference *d, uint32_t reg, const char *expected)
{
    static const char *const words[] = {
        "nothing usable",        "zero",   "a constant", "an int",         "a float",
        "a wide constant",       "a long", "a double",   "half of a pair", "an uninitialized object",
        "an uninitialized this", "",       "",           "a reference"};
    const Symbol *name = content_name(d->registers[reg]);
    return dex_refuse(d, "register v%u has ~%s but expected ~%s", reg,
                      name ? name->text : words[sort_of(d->registers[reg])], expected);
}

static bool is_wide(Content content)
{
    return content >= SORT_WIDE_CONSTANT && content <= SORT_DOUBLE;
}

/* A `kind` of 1 or 2 stands for any primitive of that many registers. */
bool read_primitive(DexInference *d, uint32_t reg, char kind)
{
    Content content = d->registers[reg];
    bool ok = kind == 1   ? content >= SORT_ZERO && content <= SORT_FLOAT
              : kind == 2 ? is_wide(content)
                          : fits(content, sort_of(content_of_type(d, (Type){0, kind})));
    /* A pair whose upper half has been overwritten is no longer one. */
    if (ok && is_wide(content))
        ok = d->registers[reg + 1] == SORT_UPPER_HALF;
    return ok || refuse_content(d, reg,
                                kind == 1   ? "an int or a float"
                                : kind == 2 ? "a long or a double"
                                            : primitive_name(kind));
}

bool read_reference(DexInference *d, uint32_t reg, Symbol *type)
{
    Content content = d->registers[reg];
    if (!holds_reference(content))
        return refuse_content(d, reg, type->text);
    if (content == SORT_ZERO || content == content_named(type) || type == d->thread->vm->known.object)
        return true;
    Class *wanted = load_quietly(d, type);
    if (wanted && class_is_interface(wanted))
        return true;
    const Class *found = wanted ? class_in(d, content) : NULL;
    if (d->thread->error || (found && class_is_subtype(found, wanted)))
        return !d->thread->error;
    /* A join loses interfaces, and what an instance-of has shown is not followed. */
    if (found && !d->tests_types && !class_is_interface(class_element(wanted)))
        return refuse_content(d, reg, type->text);
    return VECTOR_PUSH(&d->facts->checks, (LateCheck){d->offset, reg, type}) ||
           fail_no_memory(&d->thread->error);
}

bool read_typed(DexInference *d, uint32_t reg, Type type)
{
    return type.name ? read_reference(d, reg, symbol_at(d->pool->symbols, type.name))
                     : read_primitive(d, reg, type.kind);
}

bool write_register(DexInference *d, uint32_t reg, Content content)
{
    if (is_wide(content) && reg + 1 >= d->register_count)
        return dex_refuse(d, "wide register index out of range (%u+1 >= %u)", reg, d->register_count);
    d->registers[reg] = content;
    if (is_wide(content))
        d->registers[reg + 1] = SORT_UPPER_HALF;
    return true;
}
