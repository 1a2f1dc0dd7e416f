/* The types of type inference, and how they merge (JVMS 4.10.2.2). An interface counts as Object. */
#include "verify/inference.h"

static VType get_type(const Table *table, const void *key)
{
    return (VType)(uintptr_t)table_get(table, key);
}

static VType put_type(Inference *n, Table *table, const void *key, VType type)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds a number */
    if (type != VT_TOP && !table_put(table, key, (void *)(uintptr_t)type))
        verifier_no_memory(n->v);
    return n->v->stopped ? VT_TOP : type;
}

static VType add_element(Inference *n, SymbolId name, Class *cls)
{
    if (n->elements.count == DIMENSION - FIRST_CLASS_ELEMENT)
        verifier_over_limit(n->v);
    else if (VERIFIER_RESERVE(n->v, &n->elements, n->elements.count + 1))
        n->elements.items[n->elements.count++] = (Element){name, cls};
    return n->v->stopped ? VT_TOP : FIRST_CLASS_ELEMENT + (VType)n->elements.count - 1;
}

/* Only in a live run. NULL stops it. */
static Class *class_of(Inference *n, VType type)
{
    Element *element = &n->elements.items[type - FIRST_CLASS_ELEMENT];
    if (!element->cls)
        element->cls = verifier_load(n->v, element->name);
    return element->cls;
}

/* The type of a class that was reached as a superclass. If its name is in use, that must be loaded to see
 * whether the two are one. */
static VType type_of_class(Inference *n, Class *cls)
{
    VType type = get_type(&n->named, cls->name);
    if (type && class_of(n, type) == cls)
        return type;
    type = get_type(&n->unnamed, cls);
    if (type)
        return type;
    type = add_element(n, verifier_intern(n->v, symbol_text(cls->name)), cls);
    return put_type(n, &n->unnamed, cls, put_type(n, &n->unnamed, cls->name, type));
}

static VType first_use_of_class(Inference *n, SymbolId name)
{
    Verifier *v = n->v;
    if (!v->thread && n->super_type && may_name_superclass(v, name) &&
        !ask(v, ASK_UNAMBIGUOUS, name, VT_NULL, 0))
        return VT_TOP;
    Class *cls = get_type(&n->unnamed, verifier_symbol(v, name)) ? verifier_load(v, name) : NULL;
    VType type = cls ? get_type(&n->unnamed, cls) : 0;
    return type ? type : add_element(n, name, cls);
}

static VType first_use_of_array(Inference *n, const Symbol *name)
{
    size_t dimensions = strspn(name->text, "[");
    if (dimensions > MAX_DIMENSIONS) {
        infer_reject(n, "Array with too many dimensions");
        n->v->stopped = true;
        return VT_TOP;
    }
    VType element = lattice_primitive(n, name->text[dimensions]) % FIRST_CLASS_ELEMENT;
    if (element == 'L') {
        SymbolId element_name = verifier_intern(n->v, name_element(symbol_text(name)));
        element = element_name ? lattice_named(n, element_name) : VT_TOP;
    }
    return n->v->stopped ? VT_TOP : (VType)dimensions * DIMENSION + element;
}

VType lattice_named(Inference *n, SymbolId name)
{
    const Symbol *symbol = verifier_symbol(n->v, name);
    VType type = get_type(&n->named, symbol);
    if (LIKELY(type))
        return type;
    return put_type(n, &n->named, symbol,
                    symbol->text[0] == '[' ? first_use_of_array(n, symbol) : first_use_of_class(n, name));
}

bool lattice_open(Inference *n)
{
    Verifier *v = n->v;
    const KnownNames *known = &v->space->known;
    if (!table_reserve(&n->named, 32))
        return verifier_no_memory(v);
    n->object = lattice_named(n, known->object);
    n->throwable = lattice_named(n, known->throwable);
    n->cloneable = lattice_named(n, known->cloneable);
    n->serializable = lattice_named(n, known->serializable);
    n->this_type = lattice_named(n, v->this_name);
    n->super_type = v->super_name ? lattice_named(n, v->super_name) : VT_NULL;
    if (!v->thread)
        return ask(v, ASK_UNAMBIGUOUS, known->throwable, VT_NULL, 0) &&
               ask(v, ASK_UNAMBIGUOUS, known->object, VT_NULL, 0);
    for (Class *super = v->cls->super; super && !v->stopped; super = super->super)
        type_of_class(n, super);
    return !v->stopped;
}

void lattice_close(Inference *n)
{
    free(n->elements.items);
    table_free(&n->named);
    table_free(&n->unnamed);
}

/* For two different classes, of which `target` is not Object. */
static VType join_classes(Inference *n, VType value, VType target, bool assigning)
{
    Verifier *v = n->v;
    if (value == n->object && !assigning)
        return value;
    if (!v->thread) {
        /* A precheck cannot guess a common superclass. */
        v->stopped |= !assigning;
        bool plain = value == n->object;
        return ask(v, plain ? ASK_INTERFACE : ASK_ASSIGNABLE, lattice_name(n, target), lattice_name(n, value),
                   0)
                   ? target
                   : VT_TOP;
    }
    Class *to = class_of(n, target);
    if (to && (class_is_interface(to) || value == n->object))
        return assigning && class_is_interface(to) ? target : n->object;
    Class *from = to ? class_of(n, value) : NULL;
    if (!from || !verifier_spend(v, from->depth + to->depth))
        return VT_TOP;
    if (class_is_subclass(from, to))
        return target;
    return assigning || class_is_interface(from) ? n->object
                                                 : type_of_class(n, class_common_superclass(from, to));
}

static VType join_elements(Inference *n, VType value, VType target, bool assigning)
{
    return value == target || target == n->object ? target : join_classes(n, value, target, assigning);
}

static bool takes_any_array(const Inference *n, VType type)
{
    return type == n->cloneable || type == n->serializable;
}

/* An array of a primitive type, seen as the Object that it is. */
static VType promoted(const Inference *n, VType type)
{
    return type % DIMENSION < FIRST_CLASS_ELEMENT ? (dimensions_of(type) - 1) * DIMENSION + n->object : type;
}

/* The nearest type that both fit. When `assigning`, all that counts is whether that is `target`. */
static VType join(Inference *n, VType value, VType target, bool assigning)
{
    if (value == target)
        return target;
    if (!type_is_initialized(value | target))
        return VT_TOP;
    if (value == VT_NULL || target == n->object)
        return target;
    if (target == VT_NULL)
        return value;
    if ((value | target) < DIMENSION)
        return join_classes(n, value, target, assigning);
    if (takes_any_array(n, target))
        return target;
    if (takes_any_array(n, value) || value == n->object)
        return value;
    value = promoted(n, value);
    target = promoted(n, target);
    VType shallower = value < target ? value : target, element = shallower % DIMENSION;
    if (dimensions_of(value) == dimensions_of(target))
        element = join_elements(n, value % DIMENSION, target % DIMENSION, assigning);
    else if (!takes_any_array(n, element))
        element = n->object;
    return element == VT_TOP ? VT_TOP : dimensions_of(shallower) * DIMENSION + element;
}

VType lattice_merge(Inference *n, VType a, VType b)
{
    return join(n, a, b, false);
}

bool lattice_is_assignable(Inference *n, VType from, VType to)
{
    return join(n, from, to, true) == to && !n->v->stopped;
}
