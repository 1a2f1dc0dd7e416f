#include "link/dispatch.h"

#include "link/overrides.h"

/* From this class-file version on, a method overrides what the methods above it override. */
enum { TRANSITIVE_OVERRIDE_VERSION = 51 };

/* A name and descriptor that the class declares, or that an interface new to it does. */
typedef struct Selector {
    const Symbol *name, *descriptor;
    Method *own;      /* the class's declaration */
    Method *hidden;   /* the nearest inherited declaration whose slot is not open */
    uint32_t open;    /* its open slot, or NO_SLOT */
    uint32_t package; /* the slot that is open to this class's package alone, or NO_SLOT */
} Selector;

typedef struct Builder {
    Thread *thread;
    Class *cls;
    uint32_t inherited_interfaces;
    Selector *selectors;
    uint32_t mask;
    Method **vtable; /* with room for every selector twice */
    uint32_t length;
    Effort effort;
} Builder;

static Selector *find_selector(const Builder *builder, const MethodDef *def)
{
    uint32_t i = hash_pointers(def->name, def->descriptor);
    Selector *selector;
    while ((selector = &builder->selectors[i++ & builder->mask])->name &&
           (selector->name != def->name || selector->descriptor != def->descriptor)) {
    }
    return selector;
}

static void add_selectors(Builder *builder, Class *declarer)
{
    for (uint32_t i = 0; i < declarer->def->method_count; i++) {
        Method *method = &declarer->methods[i];
        if (!method_is_virtual(method))
            continue;
        Selector *selector = find_selector(builder, method->def);
        if (!selector->name)
            *selector = (Selector){method->def->name,
                                   method->def->descriptor,
                                   declarer == builder->cls ? method : NULL,
                                   NULL,
                                   NO_SLOT,
                                   NO_SLOT};
    }
}

/* Matches the inherited slots with the selectors, and puts the class's own methods where they override. */
static void inherit_slots(Builder *builder)
{
    for (uint32_t slot = 0; slot < builder->length; slot++) {
        Method *inherited = builder->vtable[slot];
        Selector *selector = find_selector(builder, inherited->def);
        if (!selector->name)
            continue;
        if (selector->own && builder->cls->def->major < TRANSITIVE_OVERRIDE_VERSION &&
            !overrides_directly(builder->cls, inherited))
            continue;
        if (!is_package_private(inherited) || inherited->slot != slot) {
            selector->open = slot;
        } else {
            if (!selector->hidden || selector->hidden->owner->depth < inherited->owner->depth)
                selector->hidden = inherited;
            if (inherited->owner->package != builder->cls->package)
                continue;
            selector->package = slot;
        }
        if (selector->own)
            builder->vtable[slot] = selector->own;
    }
}

static uint32_t add_slot(Builder *builder, Method *method)
{
    builder->vtable[builder->length] = method;
    return builder->length++;
}

static void place_own_methods(Builder *builder)
{
    for (uint32_t i = 0; i < builder->cls->def->method_count; i++) {
        Method *method = &builder->cls->methods[i];
        if (!method_is_virtual(method))
            continue;
        Selector *selector = find_selector(builder, method->def);
        if (!is_package_private(method) && selector->open != NO_SLOT)
            method->slot = selector->open;
        else
            method->slot = selector->package != NO_SLOT ? selector->package : add_slot(builder, method);
        if (!is_package_private(method))
            selector->open = method->slot;
    }
}

/* Chooses between an interface's method that holds a slot and `rival`, from an interface new to the class. */
static Method *reselect(Builder *builder, Method *holder, Method *rival)
{
    builder->thread->vm->steps += rival->owner->all_interface_count + holder->owner->all_interface_count;
    if (!charge_effort(builder->thread, builder->cls, &builder->effort))
        return NULL;
    if (!holder->conflict) {
        if (class_implements(rival->owner, holder->owner))
            return rival;
        if (holder == rival || (holder->def->flags & rival->def->flags & ACC_ABSTRACT) ||
            class_implements(holder->owner, rival->owner))
            return holder;
    }
    InterfaceMethods found =
        class_find_interface_methods(builder->cls, rival->def->name, rival->def->descriptor);
    if (!found.other)
        return found.first ? found.first : found.any;
    if (holder->conflict)
        return holder;
    Method conflict = *found.first;
    conflict.conflict = true;
    Method *kept = arena_copy(&builder->cls->loader->arena, &conflict, sizeof conflict);
    if (!kept)
        fail_no_memory(&builder->thread->error);
    return kept;
}

/* The open slot for an interface's method, or NO_SLOT with an error. */
static uint32_t place_interface_method(Builder *builder, Method *method)
{
    Selector *selector = find_selector(builder, method->def);
    if (selector->open == NO_SLOT) {
        Method *declared = selector->own ? selector->own : selector->hidden;
        selector->open = add_slot(builder, declared ? declared : method);
        return selector->open;
    }
    Method **holder = &builder->vtable[selector->open];
    if (class_is_interface((*holder)->owner)) {
        Method *chosen = reselect(builder, *holder, method);
        if (!chosen)
            return NO_SLOT;
        *holder = chosen;
    }
    return selector->open;
}

static bool build_itable(Builder *builder)
{
    Class *cls = builder->cls;
    Arena *arena = &cls->loader->arena;
    cls->itable = cls->super ? cls->super->itable : NULL;
    if (builder->inherited_interfaces == cls->all_interface_count)
        return true;
    const uint32_t **itable =
        (const uint32_t **)arena_alloc(arena, cls->all_interface_count * sizeof *itable);
    if (!itable)
        return fail_no_memory(&builder->thread->error);
    for (uint32_t i = 0; cls->itable && i < builder->inherited_interfaces; i++)
        itable[i] = cls->itable[i];
    for (uint32_t i = builder->inherited_interfaces; i < cls->all_interface_count; i++) {
        Class *interface = cls->all_interfaces[i];
        uint32_t *slots = arena_alloc(arena, interface->def->method_count * sizeof *slots);
        if (!slots)
            return fail_no_memory(&builder->thread->error);
        for (uint32_t j = 0; j < interface->def->method_count; j++) {
            bool is_virtual = method_is_virtual(&interface->methods[j]);
            slots[j] = is_virtual ? place_interface_method(builder, &interface->methods[j]) : NO_SLOT;
            if (is_virtual && slots[j] == NO_SLOT)
                return false;
        }
        itable[i] = slots;
    }
    cls->itable = itable;
    return true;
}

static bool build(Builder *builder)
{
    Class *cls = builder->cls;
    if (builder->length)
        memcpy((void *)builder->vtable, (void *)cls->vtable, builder->length * sizeof(Method *));
    add_selectors(builder, cls);
    for (uint32_t i = builder->inherited_interfaces; i < cls->all_interface_count; i++)
        add_selectors(builder, cls->all_interfaces[i]);
    inherit_slots(builder);
    place_own_methods(builder);
    if (!build_itable(builder) ||
        !constrain_overrides(builder->thread, cls, builder->vtable, &builder->effort))
        return false;
    cls->vtable = (Method **)arena_copy(&cls->loader->arena, (void *)builder->vtable,
                                        builder->length * sizeof(Method *));
    cls->vtable_length = builder->length;
    return cls->vtable || fail_no_memory(&builder->thread->error);
}

bool prepare_dispatch(Thread *thread, Class *cls)
{
    const Class *super = cls->super;
    cls->vtable = super ? super->vtable : NULL;
    cls->vtable_length = super ? super->vtable_length : 0;
    if (class_is_interface(cls))
        return true;
    Builder builder = {.thread = thread,
                       .cls = cls,
                       .inherited_interfaces = super ? super->all_interface_count : 0,
                       .length = cls->vtable_length,
                       .effort = effort_begin(thread->vm)};
    size_t most = 0, capacity = 8;
    for (uint32_t i = 0; i < cls->def->method_count; i++)
        most += method_is_virtual(&cls->methods[i]);
    if (!most && builder.inherited_interfaces == cls->all_interface_count) {
        cls->itable = super ? super->itable : NULL;
        return thread->vm->feature > 8 || constrain_overrides(thread, cls, cls->vtable, &builder.effort);
    }
    for (uint32_t i = builder.inherited_interfaces; i < cls->all_interface_count; i++)
        most += cls->all_interfaces[i]->def->method_count;
    if (most + builder.length > MAX_VTABLE_LENGTH)
        return fail(&thread->error, ERROR_LIMIT, "~%s has more than %d virtual methods", cls->name->text,
                    MAX_VTABLE_LENGTH);
    size_t bytes = (most + builder.length + cls->all_interface_count) * sizeof(Method *);
    if (!charge_table_bytes(thread, cls, bytes))
        return false;
    thread->vm->steps += most + builder.length;
    while (capacity < 2 * most)
        capacity *= 2;
    builder.mask = (uint32_t)capacity - 1;
    builder.selectors = malloc(capacity * sizeof(Selector) + (builder.length + 2 * most) * sizeof(Method *));
    if (!builder.selectors)
        return fail_no_memory(&thread->error);
    memset(builder.selectors, 0, capacity * sizeof(Selector));
    builder.vtable = (Method **)(builder.selectors + capacity);
    bool ok = build(&builder);
    free(builder.selectors);
    /* It may be tried any number of times. */
    if (!ok && thread->error->kind != ERROR_LIMIT) {
        cls->loader->table_bytes -= bytes;
        cls->loader->table_steps -= builder.effort.charged - builder.effort.start;
    }
    return ok;
}

Method *select_for_interface(Class *cls, Method *holder)
{
    /* An old class leaves a package-private method in its slot, but its own still answers the interface. */
    for (; is_package_private(holder) && cls != holder->owner; cls = cls->super) {
        cls->loader->vm->steps++;
        Method *nearer = class_declared_method(cls, holder->def->name, holder->def->descriptor);
        if (nearer && method_is_virtual(nearer))
            return nearer;
    }
    return holder;
}

Method *select_method(Class *receiver, Method *resolved)
{
    const Class *owner = resolved->owner;
    if (!method_is_virtual(resolved))
        return resolved;
    if (receiver->kind == CLASS_ARRAY)
        receiver = receiver->super;
    if (!class_is_interface(owner))
        return receiver->vtable[resolved->slot];
    for (uint32_t i = 0; i < receiver->all_interface_count; i++)
        if (receiver->all_interfaces[i] == owner)
            return select_for_interface(
                receiver, receiver->vtable[receiver->itable[i][resolved->def - owner->def->methods]]);
    return NULL;
}
