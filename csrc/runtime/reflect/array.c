/* java.lang.reflect.Array. */
#include "loader/loader.h"
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"

static bool check_array(Thread *thread, const Object *array, bool primitive)
{
    if (!array)
        throw_null_pointer(thread);
    else if (!array->cls->component)
        throw_new(thread, ILLEGAL_ARGUMENT, "Argument is not an array");
    else if (primitive && array_kind(array) == 'L')
        throw_new(thread, ILLEGAL_ARGUMENT, "Argument is not an array of primitive type");
    return !thread->error;
}

/* The address of the element that the first two arguments name, or NULL with an exception. */
static void *element_at(Thread *thread, const Value *args, bool primitive)
{
    const Object *array = args[0].o;
    if (!check_array(thread, array, primitive))
        return NULL;
    if (args[1].i >= 0 && args[1].i < array->length)
        return (char *)array_data(array) + ((size_t)args[1].i << array->cls->element_shift);
    throw_new(thread, "java/lang/ArrayIndexOutOfBoundsException", NULL);
    return NULL;
}

static Value mismatch(Thread *thread)
{
    return throw_new(thread, ILLEGAL_ARGUMENT, "argument type mismatch");
}

NATIVE(get_length)
{
    return int_value(check_array(thread, args[0].o, false) ? args[0].o->length : 0);
}

NATIVE(get)
{
    const void *element = element_at(thread, args, false);
    if (!element)
        return NO_VALUE;
    char kind = array_kind(args[0].o);
    return object_value(box(thread, kind, value_load(args[0].o, element, kind)));
}

static Value get_primitive(Thread *thread, const Value *args, char kind)
{
    const void *element = element_at(thread, args, true);
    if (!element)
        return NO_VALUE;
    char stored = array_kind(args[0].o);
    Value value = value_load(args[0].o, element, stored);
    return widen(&value, stored, kind) ? value : mismatch(thread);
}

static Value set_primitive(Thread *thread, const Value *args, char kind, Value value)
{
    void *element = element_at(thread, args, true);
    if (!element || !widen(&value, kind, array_kind(args[0].o)))
        return mismatch(thread);
    value_store(element, array_kind(args[0].o), value);
    return NO_VALUE;
}

NATIVE(set)
{
    Object *array = args[0].o, *given = args[2].o;
    if (!check_array(thread, array, false))
        return NO_VALUE;
    if (array_kind(array) != 'L') {
        Value value = NO_VALUE;
        char kind = unbox(thread, given, &value);
        if (!given)
            return throw_new(thread, ILLEGAL_ARGUMENT, NULL);
        return kind || !element_at(thread, args, true) ? set_primitive(thread, args, kind, value)
                                                       : mismatch(thread);
    }
    if (!element_at(thread, args, false))
        return NO_VALUE;
    if (given && !object_is(given, array->cls->component))
        return throw_new(thread, ILLEGAL_ARGUMENT, "array element type mismatch");
    array_set(array, (size_t)args[1].i, given);
    return NO_VALUE;
}

static Value negative_size(Thread *thread, int32_t length)
{
    return throw_new(thread, "java/lang/NegativeArraySizeException", "%d", length);
}

/* The class of arrays that have `dimensions` more than `component`. */
static Class *array_class(Thread *thread, Class *component, int32_t dimensions)
{
    int32_t total = dimensions;
    for (const Class *c = component; c->component; c = c->component)
        total++;
    if (component->primitive == 'V' || total > MAX_DIMENSIONS) {
        throw_new(thread, ILLEGAL_ARGUMENT, NULL);
        return NULL;
    }
    for (; component && dimensions; dimensions--)
        component = class_array_of(thread, component);
    return component;
}

NATIVE(new_array)
{
    Class *component = class_argument(thread, args[0]);
    if (!component || args[1].i < 0)
        return negative_size(thread, args[1].i);
    return object_value(array_new(thread, array_class(thread, component, 1), args[1].i));
}

NATIVE(multi_new_array)
{
    Class *component = check_array(thread, args[1].o, true) ? class_argument(thread, args[0]) : NULL;
    if (!component)
        return NO_VALUE;
    int32_t dimensions = args[1].o->length;
    if (dimensions < 1 || dimensions > MAX_DIMENSIONS)
        return throw_new(thread, ILLEGAL_ARGUMENT, NULL);
    Value lengths[MAX_DIMENSIONS];
    for (int32_t i = 0; i < dimensions; i++) {
        lengths[i] = int_value(((const int32_t *)array_data(args[1].o))[i]);
        if (lengths[i].i < 0)
            return negative_size(thread, lengths[i].i);
    }
    return object_value(
        nested_arrays_new(thread, array_class(thread, component, dimensions), lengths, (unsigned)dimensions));
}

#define X(name, kind)                                           \
    NATIVE(get_##name)                                          \
    {                                                           \
        return get_primitive(thread, args, (kind)[0]);          \
    }                                                           \
    NATIVE(set_##name)                                          \
    {                                                           \
        return set_primitive(thread, args, (kind)[0], args[2]); \
    }
PRIMITIVE_TYPES(X)
#undef X

const Native reflect_array_natives[] = {
    OF_CLASS("java/lang/reflect/Array"),
    BIND("getLength(Ljava/lang/Object;)I", get_length),
    BIND("get(Ljava/lang/Object;I)Ljava/lang/Object;", get),
    BIND("set(Ljava/lang/Object;ILjava/lang/Object;)V", set),
    BIND("newArray(Ljava/lang/Class;I)Ljava/lang/Object;", new_array),
    BIND("multiNewArray(Ljava/lang/Class;[I)Ljava/lang/Object;", multi_new_array),
#define X(name, kind)                                           \
    BIND("get" #name "(Ljava/lang/Object;I)" kind, get_##name), \
        BIND("set" #name "(Ljava/lang/Object;I" kind ")V", set_##name),
    PRIMITIVE_TYPES(X)
#undef X
        {},
};
