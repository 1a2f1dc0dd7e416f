#include "link/overrides.h"

#include "link/dispatch.h"
#include "link/stub.h"
#include "loader/constraints.h"
#include "loader/describe.h"
#include "model/descriptor.h"

typedef struct Preparation {
    Thread *thread;
    Class *cls;
    Method *const *vtable;
    Effort *effort;
    bool binds_stubs; /* only JDK 8 constrains a stub that overrides */
} Preparation;

/* A method of `mine` takes the place of one of `theirs`. */
typedef struct Override {
    const MethodDef *def;
    const Class *mine, *theirs;
    bool in_itable;
} Override;

static bool spend(const Preparation *preparation, uint64_t steps)
{
    preparation->thread->vm->steps += steps;
    return charge_effort(preparation->thread, preparation->cls, preparation->effort);
}

static bool fail_override(const Preparation *preparation, Override override, const Symbol *type)
{
    Thread *thread = preparation->thread;
    const Class *cls = preparation->cls, *mine = override.mine, *theirs = override.theirs;
    const MethodDef *def = override.def;
    bool in_itable = override.in_itable;
    Buffer message = {};
    if (in_itable) {
        buffer_format(&message,
                      "loader constraint violation in interface itable initialization for class ~%s: when "
                      "selecting method '",
                      cls->name->text);
        describe_method(&message, theirs->name, def->name, def->descriptor);
        buffer_format(
            &message,
            "' the class loader %s for super interface ~%s, and the class loader %s of the selected "
            "method's %s, ~%s",
            theirs->loader->label, theirs->name->text, mine->loader->label, class_kind_word(mine),
            mine->name->text);
    } else {
        buffer_format(&message,
                      "loader constraint violation for class ~%s: when selecting overriding method '",
                      cls->name->text);
        describe_method(&message, mine->name, def->name, def->descriptor);
        buffer_format(
            &message,
            "' the class loader %s of the selected method's type ~%s, and the class loader %s for its "
            "super type ~%s",
            mine->loader->label, mine->name->text, theirs->loader->label, theirs->name->text);
    }
    buffer_format(&message, " have different Class objects for the type ~%s used in the signature (",
                  type->text);
    fail_constraint(thread, &message, in_itable ? theirs : mine, in_itable ? mine : theirs, type);
    error_detail(thread->error, DETAIL_METHOD, "%s%s", def->name->text, def->descriptor->text);
    return false;
}

static bool constrain_override(const Preparation *preparation, Override override)
{
    const Symbol *type;
    return spend(preparation, override.def->descriptor->length) &&
           constrain_descriptor(preparation->thread, override.def->descriptor, override.mine->loader,
                                override.theirs->loader, &type) &&
           (!type || fail_override(preparation, override, type));
}

/* The class whose loader is constrained when `cls` takes over an inherited slot. Past a method of another
 * package, that is the nearest class whose superclass holds one within reach. NULL if there is none: a
 * package-private method can hold an interface's slot, and is not overridden by losing it. */
static const Class *overridden_class(const Class *cls, uint32_t slot)
{
    const Method *overridden = cls->super->vtable[slot];
    if (overrides_directly(cls, overridden))
        return is_stub_in(cls->super, overridden) ? cls->super : overridden->owner;
    for (const Class *c = overridden->owner; c->super && slot < c->super->vtable_length; c = c->super)
        if (overrides_directly(cls, c->super->vtable[slot]))
            return c;
    return NULL;
}

static bool constrain_vtable(const Preparation *preparation)
{
    const Class *cls = preparation->cls, *super = cls->super;
    for (uint32_t slot = 0; slot < super->vtable_length; slot++) {
        const Method *selected = preparation->vtable[slot], *overridden = super->vtable[slot];
        if (selected == overridden && !preparation->binds_stubs)
            continue;
        if (!spend(preparation, cls->depth))
            return false;
        bool stub = is_stub_in(cls, selected);
        bool only_promised = class_is_interface(selected->owner) && (selected->def->flags & ACC_ABSTRACT);
        if (stub ? !preparation->binds_stubs : selected == overridden || only_promised)
            continue;
        if (stub && !jdk8_considers_stub(preparation->cls, selected->def->name, selected->def->descriptor))
            continue;
        Override override = {selected->def, stub ? cls : selected->owner, overridden_class(cls, slot), false};
        if (override.theirs && !constrain_override(preparation, override))
            return false;
    }
    return true;
}

/* JDK 8 has entries for an interface's private methods too, and lets a class's private methods, or its static
 * ones in the place of a stub, leave an entry empty. */
static const Method *itable_entry(const Preparation *preparation, uint32_t position, uint32_t index)
{
    Class *cls = preparation->cls;
    uint32_t slot = cls->itable[position][index];
    const Method *selected = slot == NO_SLOT ? NULL : select_for_interface(cls, preparation->vtable[slot]);
    const MethodDef *def = &cls->all_interfaces[position]->def->methods[index];
    if (preparation->thread->vm->feature > 8 || (def->flags & ACC_STATIC))
        return selected;
    const Method *declared = first_instance_method(cls, def);
    if (declared)
        return method_is_virtual(declared) ? declared : NULL;
    if (!selected) {
        InterfaceMethods found = class_find_interface_methods(cls, def->name, def->descriptor);
        if (found.other && class_find_method(cls, def->name, def->descriptor))
            return class_has_stub(cls, def->name, def->descriptor) ? found.first : NULL;
        selected = found.first ? found.first : found.any;
    }
    return selected && is_stub_in(cls, selected) && !class_has_stub(cls, def->name, def->descriptor)
               ? NULL
               : selected;
}

/* For the methods of the interface at `position`: as `heir` declares them, or has stubs for them. */
static bool constrain_itable(const Preparation *preparation, uint32_t position, Class *heir)
{
    const Class *cls = preparation->cls, *interface = cls->all_interfaces[position];
    for (uint32_t i = 0; i < interface->def->method_count; i++) {
        if (!spend(preparation, 1))
            return false;
        const Method *selected = itable_entry(preparation, position, i);
        if (!selected)
            continue;
        const MethodDef *def = selected->def;
        bool stub = is_stub_in(cls, selected);
        Override override = {def, stub ? cls : selected->owner, heir, true};
        if (override.mine->loader == heir->loader ||
            !(stub ? preparation->binds_stubs : (def->flags & (ACC_PUBLIC | ACC_ABSTRACT)) == ACC_PUBLIC) ||
            (heir != interface && !class_has_stub(heir, def->name, def->descriptor)))
            continue;
        if (!constrain_override(preparation, override))
            return false;
    }
    return true;
}

/* A stub adds a constraint only when its interface has another loader than the one that it inherits from. */
static bool constrain_interface_stubs(const Preparation *preparation, uint32_t position)
{
    Class *const *interfaces = preparation->cls->all_interfaces;
    Class *heir = interfaces[position];
    if (!heir->has_defaults || !heir->all_interface_count)
        return true;
    for (uint32_t i = 0; i < position; i++) {
        if (interfaces[i]->loader == heir->loader || interfaces[i]->loader->role == ROLE_BOOT)
            continue;
        if (!spend(preparation, heir->all_interface_count) ||
            (class_implements(heir, interfaces[i]) && !constrain_itable(preparation, i, heir)))
            return false;
    }
    return spend(preparation, position);
}

/* Whether all its supertypes but Object have its loader. */
static bool has_one_loader(const Class *cls)
{
    for (const Class *super = cls->super; super->super; super = super->super)
        if (super->loader != cls->loader)
            return false;
    for (uint32_t i = 0; i < cls->all_interface_count; i++)
        if (cls->all_interfaces[i]->loader != cls->loader)
            return false;
    return true;
}

static bool constrain_interface(const Preparation *preparation, uint32_t position)
{
    return constrain_itable(preparation, position, preparation->cls->all_interfaces[position]) &&
           constrain_interface_stubs(preparation, position);
}

/* Constrains those that `lister` lists itself and that are still `waiting`, which maps each to its place. */
static bool constrain_listed(const Preparation *preparation, const Class *lister, Table *waiting)
{
    for (uint32_t i = 0; i < lister->interface_count; i++) {
        Class **place = (Class **)table_get(waiting, lister->interfaces[i]);
        table_remove(waiting, lister->interfaces[i]);
        if (place && !constrain_interface(preparation, (uint32_t)(place - preparation->cls->all_interfaces)))
            return false;
    }
    return spend(preparation, lister->interface_count + preparation->cls->depth);
}

/* Of several violations, finds the one that HotSpot meets first. It takes the superclass's interfaces, then
 * those of each interface that the class lists, and only then the listed ones. */
static void find_first_violation(const Preparation *preparation)
{
    const Class *cls = preparation->cls;
    Table waiting = {};
    bool ok = table_reserve(&waiting, cls->all_interface_count);
    for (uint32_t i = 0; ok && i < cls->all_interface_count; i++)
        table_put(&waiting, cls->all_interfaces[i], (void *)&cls->all_interfaces[i]);
    for (uint32_t depth = 0, position = 0; ok && depth <= cls->depth; depth++) {
        const Class *ancestor = cls;
        while (ancestor->depth > depth)
            ancestor = ancestor->super;
        while (ok && position < ancestor->all_interface_count)
            ok = constrain_listed(preparation, cls->all_interfaces[position++], &waiting);
        ok = ok && constrain_listed(preparation, ancestor, &waiting);
    }
    table_free(&waiting);
}

bool constrain_overrides(Thread *thread, Class *cls, Method *const *vtable, Effort *effort)
{
    if (!cls->super || has_one_loader(cls))
        return true;
    Preparation preparation = {thread, cls, vtable, effort, thread->vm->feature <= 8 && cls->has_defaults};
    if (!constrain_vtable(&preparation))
        return false;
    for (uint32_t i = 0; i < cls->all_interface_count; i++) {
        if (constrain_interface(&preparation, i))
            continue;
        if (thread->error->kind == ERROR_LINKAGE)
            find_first_violation(&preparation);
        return false;
    }
    return true;
}
