/* The classes that a class names as its relatives: inner and outer ones, nestmates, permitted subclasses. */
#include "link/resolve.h"
#include "loader/access.h"
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"

typedef VECTOR(Class *) ClassList;

static void list_add(Thread *thread, ClassList *list, Class *cls)
{
    if (!thread->error && !VECTOR_PUSH(list, cls))
        fail_no_memory(&thread->error);
}

/* Frees the list. */
static Value list_finish(Thread *thread, ClassList *list)
{
    Object *array = class_array_from(thread, list->items, list->count);
    free((void *)list->items);
    return object_value(array);
}

/* Whether a pool entry of `cls` stands for `other`. It is resolved only if it has that name. */
static bool refers_to(Thread *thread, Class *cls, uint32_t index, const Class *other)
{
    return pool_names_class(cls, index, other) && pool_class(thread, cls, index) == other;
}

/* The row of its own InnerClasses that describes a class. */
static bool find_own_row(Thread *thread, Class *cls, InnerClass *row)
{
    for (Cursor rows = inner_classes(cls); inner_class_next(&rows, row);)
        if (refers_to(thread, cls, row->inner, cls))
            return true;
    return false;
}

/* Fails unless `outer` lists `inner`, as a member or else as a local or anonymous class. ART does not ask. */
static void check_agreement(Thread *thread, Class *outer, const Class *inner, bool member)
{
    if (class_is_dex(inner))
        return;
    InnerClass row;
    for (Cursor rows = inner_classes(outer); inner_class_next(&rows, &row);)
        if ((member ? refers_to(thread, outer, row.outer, outer) : !row.outer) &&
            refers_to(thread, outer, row.inner, inner))
            return;
    if (!thread->error)
        fail(&thread->error, ERROR_INCOMPATIBLE_CLASS_CHANGE,
             "~%s and ~%s disagree on InnerClasses attribute", outer->name->text, inner->name->text);
}

static Cursor enclosing_method(const Class *cls)
{
    return java_5_attribute(cls, cls->def->attributes, TEXT("EnclosingMethod"));
}

NATIVE(get_declaring_class)
{
    Class *cls = mirror_class(args[0].o);
    InnerClass row;
    if (!find_own_row(thread, cls, &row))
        return NO_VALUE;
    Cursor enclosing = enclosing_method(cls);
    Class *outer = pool_class(thread, cls, row.outer ? row.outer : cursor_u2(&enclosing));
    if (outer)
        check_agreement(thread, outer, cls, row.outer);
    return object_value(row.outer ? class_mirror(thread, outer) : NULL);
}

NATIVE(get_simple_binary_name)
{
    Class *cls = mirror_class(args[0].o);
    InnerClass row;
    return object_value(find_own_row(thread, cls, &row) ? pool_string(thread, cls, row.name) : NULL);
}

NATIVE(get_declared_classes)
{
    Class *cls = mirror_class(args[0].o);
    ClassList list = {};
    InnerClass row;
    for (Cursor rows = inner_classes(cls); inner_class_next(&rows, &row);) {
        Class *inner = refers_to(thread, cls, row.outer, cls) ? pool_class(thread, cls, row.inner) : NULL;
        if (inner)
            list_add(thread, &list, inner);
    }
    return list_finish(thread, &list);
}

NATIVE(get_enclosing_method)
{
    Class *cls = mirror_class(args[0].o);
    Cursor in = enclosing_method(cls);
    uint32_t owner = cursor_u2(&in), method = cursor_u2(&in);
    if (!owner)
        return NO_VALUE;
    const Pool *pool = cls->def->pool;
    Object *parts = array_new(thread, known_class(thread, "[Ljava/lang/Object;"), 3);
    array_set(parts, 0, class_mirror(thread, pool_class(thread, cls, owner)));
    if (pool_tag(pool, method) == TAG_NAME_AND_TYPE) {
        array_set(parts, 1, pool_string(thread, cls, pool_first(pool, method)));
        array_set(parts, 2, pool_string(thread, cls, pool_second(pool, method)));
    }
    return object_value(parts);
}

static Class *nest_host(Thread *thread, Class *cls)
{
    return cls && !thread->error ? class_nest_host(thread, cls) : NULL;
}

/* A class that `from` lists. One that cannot be had is NULL, with an error only if the VM is in trouble. */
static Class *listed_class(Thread *thread, Class *from, Symbol *name)
{
    if (thread->error)
        return NULL;
    Class *cls = resolve_class_name(thread, from, name);
    if (!cls && error_is_catchable(thread->error) && thread->error->kind != ERROR_STACK_OVERFLOW &&
        thread->error->kind != ERROR_OUT_OF_MEMORY)
        error_clear(&thread->error);
    return cls && !cls->component ? cls : NULL;
}

NATIVE(get_nest_host)
{
    return object_value(class_mirror(thread, nest_host(thread, mirror_class(args[0].o))));
}

NATIVE(get_nest_members)
{
    Class *host = nest_host(thread, mirror_class(args[0].o));
    ClassList list = {};
    list_add(thread, &list, host);
    for (uint32_t i = 0; host && i < host->def->nest_members.count; i++) {
        Class *member = listed_class(thread, host, host->def->nest_members.items[i]);
        if (nest_host(thread, member) == host)
            list_add(thread, &list, member);
    }
    return list_finish(thread, &list);
}

NATIVE(are_nestmates)
{
    const Class *host = nest_host(thread, class_argument(thread, args[0]));
    return int_value(host == nest_host(thread, class_argument(thread, args[1])));
}

NATIVE(get_permitted_subclasses)
{
    Class *cls = mirror_class(args[0].o);
    if (!cls->def->sealed)
        return NO_VALUE;
    ClassList list = {};
    for (uint32_t i = 0; i < cls->def->permitted_subclasses.count; i++) {
        Class *permitted = listed_class(thread, cls, cls->def->permitted_subclasses.items[i]);
        if (permitted)
            list_add(thread, &list, permitted);
    }
    return list_finish(thread, &list);
}

const Native nesting_natives[] = {
    OF_CLASS("java/lang/Class"),
    BIND("getDeclaringClass0()Ljava/lang/Class;", get_declaring_class),
    BIND("getSimpleBinaryName0()Ljava/lang/String;", get_simple_binary_name),
    BIND("getDeclaredClasses0()[Ljava/lang/Class;", get_declared_classes),
    BIND("getEnclosingMethod0()[Ljava/lang/Object;", get_enclosing_method),
    BIND("getNestHost0()Ljava/lang/Class;", get_nest_host),
    BIND("getNestMembers0()[Ljava/lang/Class;", get_nest_members),
    BIND("getPermittedSubclasses0()[Ljava/lang/Class;", get_permitted_subclasses),
    OF_CLASS("jdk/internal/reflect/Reflection"),
    BIND("areNestMates(Ljava/lang/Class;Ljava/lang/Class;)Z", are_nestmates),
    {},
};
