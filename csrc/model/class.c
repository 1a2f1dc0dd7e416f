#include "model/class.h"

#include "model/loader.h"

/* A class with more members than this gets an index at its first lookup. */
enum { FEW_MEMBERS = 12 };
/* What looking in one class adds to the VM's `steps`. */
constexpr uint64_t LOOKUP_STEPS = 8;

typedef struct MemberIndex {
    uint32_t mask;
    uint32_t slots[]; /* one more than a member's position, or 0 */
} MemberIndex;

/* A class's fields or its methods: both kinds of def begin with a name and a descriptor. */
typedef struct Members {
    const void *defs;
    size_t stride;
    uint32_t count;
} Members;

static_assert(offsetof(FieldDef, name) == 0 && offsetof(MethodDef, name) == 0 &&
                  offsetof(FieldDef, descriptor) == sizeof(Symbol *) &&
                  offsetof(MethodDef, descriptor) == sizeof(Symbol *),
              "a member's key is its first two fields");

static inline Symbol *const *member_key(Members members, uint32_t position)
{
    return (Symbol *const *)((const char *)members.defs + position * members.stride);
}

static MemberIndex *index_members(Arena *arena, Members members)
{
    uint32_t capacity = 32;
    while (capacity < members.count + members.count / 2)
        capacity *= 2;
    MemberIndex *index = arena_alloc(arena, sizeof *index + capacity * sizeof index->slots[0]);
    if (!index)
        return NULL;
    index->mask = capacity - 1;
    for (uint32_t position = 0; position < members.count; position++) {
        Symbol *const *key = member_key(members, position);
        uint32_t i = hash_pointers(key[0], key[1]) & index->mask;
        while (index->slots[i])
            i = (i + 1) & index->mask;
        index->slots[i] = position + 1;
    }
    return index;
}

/* One more than the member's position, or 0. */
static inline uint32_t find_member(Class *cls, Members members, MemberIndex **index, const Symbol *name,
                                   const Symbol *descriptor)
{
    if (members.count > FEW_MEMBERS && !*index)
        *index = index_members(&cls->loader->arena, members);
    if (!*index) {
        for (uint32_t position = 0; position < members.count; position++)
            if (member_key(members, position)[0] == name && member_key(members, position)[1] == descriptor)
                return position + 1;
        return 0;
    }
    for (uint32_t i = hash_pointers(name, descriptor);; i++) {
        uint32_t found = (*index)->slots[i & (*index)->mask];
        if (!found ||
            (member_key(members, found - 1)[0] == name && member_key(members, found - 1)[1] == descriptor))
            return found;
    }
}

Field *class_declared_field(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    Members fields = {cls->def->fields, sizeof(FieldDef), cls->def->field_count};
    uint32_t found = find_member(cls, fields, &cls->field_index, name, descriptor);
    return found ? &cls->fields[found - 1] : NULL;
}

Method *class_declared_method(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    Members methods = {cls->def->methods, sizeof(MethodDef), cls->def->method_count};
    uint32_t found = find_member(cls, methods, &cls->method_index, name, descriptor);
    return found ? &cls->methods[found - 1] : NULL;
}

typedef void *MemberFinder(Class *cls, const Symbol *name, const Symbol *descriptor);

/* Searches the superinterfaces of `cls`, depth first, each once however many paths lead to it. A hierarchy
 * can be too high for the C stack of a small thread, were this to recurse. */
static void *search_interfaces(const Class *cls, MemberFinder *find, const Symbol *name,
                               const Symbol *descriptor, uint64_t visit)
{
    struct {
        Class **next, **end;
    } path[cls->height + 2];
    size_t depth = 0;
    path[0].next = cls->interfaces;
    path[0].end = cls->interfaces + cls->interface_count;
    for (;;) {
        while (depth && path[depth].next == path[depth].end)
            depth--;
        if (path[depth].next == path[depth].end)
            return NULL;
        Class *interface = *path[depth].next++;
        cls->loader->vm->steps += LOOKUP_STEPS;
        if (interface->visit == visit)
            continue;
        interface->visit = visit;
        void *member = find(interface, name, descriptor);
        if (member)
            return member;
        path[++depth].next = interface->interfaces;
        path[depth].end = interface->interfaces + interface->interface_count;
    }
}

static void *find_field(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    return class_declared_field(cls, name, descriptor);
}

static void *find_virtual_method(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    Method *method = class_declared_method(cls, name, descriptor);
    return method && method_is_virtual(method) ? method : NULL;
}

Field *class_find_field(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    uint64_t visit = ++cls->loader->vm->visit;
    Field *field = NULL;
    for (; cls && !field; cls = cls->super) {
        cls->loader->vm->steps += LOOKUP_STEPS;
        field = class_declared_field(cls, name, descriptor);
        if (!field && cls->interface_count)
            field = search_interfaces(cls, find_field, name, descriptor, visit);
    }
    return field;
}

Method *class_find_method(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    Method *method = NULL;
    for (; cls && !method; cls = cls->super) {
        cls->loader->vm->steps += LOOKUP_STEPS;
        method = class_declared_method(cls, name, descriptor);
    }
    return method;
}

bool class_interfaces_bring(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    return cls->interface_count &&
           search_interfaces(cls, find_virtual_method, name, descriptor, ++cls->loader->vm->visit);
}

InterfaceMethods class_find_interface_methods(Class *cls, const Symbol *name, const Symbol *descriptor)
{
    InterfaceMethods found = {};
    uint64_t visit = ++cls->loader->vm->visit;
    uint64_t *steps = &cls->loader->vm->steps;
    *steps += LOOKUP_STEPS * cls->all_interface_count;
    /* Backwards, an interface comes before those that it extends, and so can rule them out. */
    for (uint32_t i = cls->all_interface_count; i-- > 0;) {
        Class *interface = cls->all_interfaces[i];
        Method *method =
            interface->visit == visit ? NULL : class_declared_method(interface, name, descriptor);
        if (!method || !method_is_virtual(method))
            continue;
        for (uint32_t j = 0; j < interface->all_interface_count; j++)
            interface->all_interfaces[j]->visit = visit;
        *steps += interface->all_interface_count;
        found.any = method;
        if (!(method->def->flags & ACC_ABSTRACT)) {
            found.other = found.first;
            found.first = method;
        }
    }
    return found;
}

Class *class_common_superclass(Class *a, Class *b)
{
    while (a != b) {
        if (a->depth > b->depth)
            a = a->super;
        else
            b = b->super;
    }
    return a;
}

bool class_implements(const Class *cls, const Class *interface)
{
    for (uint32_t i = 0; i < cls->all_interface_count; i++)
        if (cls->all_interfaces[i] == interface)
            return true;
    return false;
}

bool class_is_subtype(const Class *from, const Class *to)
{
    while (from->component && to->component) {
        from = from->component;
        to = to->component;
    }
    return class_is_interface(to) ? from == to || class_implements(from, to) : class_is_subclass(from, to);
}

Class *class_element(Class *cls)
{
    while (cls->component)
        cls = cls->component;
    return cls;
}
