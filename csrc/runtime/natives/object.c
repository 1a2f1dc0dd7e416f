/* The natives of objects, arrays, strings and numbers. */
#include "runtime/natives/natives.h"

NATIVE(get_class)
{
    return object_value(class_mirror(thread, args[0].o->cls));
}

NATIVE(identity_hash)
{
    return int_value(args[0].o ? object_hash(args[0].o) : 0);
}

NATIVE(clone_object)
{
    const Object *object = args[0].o;
    unsigned role = object->cls->role;
    if (!object->cls->component && (!object_is(object, known_class(thread, "java/lang/Cloneable")) ||
                                    (role && role <= OBJECT_PHANTOM_REFERENCE)))
        return throw_new(thread, "java/lang/CloneNotSupportedException", "~%s", object->cls->name->text);
    return object_value(object_clone(thread, object));
}

static const char *element_word(const Object *array)
{
    return array->cls->component->primitive ? array->cls->component->name->text : "object array";
}

static Value refuse_types(Thread *thread, const Object *source, const Object *target)
{
    static const char name[] = "java/lang/ArrayStoreException";
    if (!source->cls->component || !target->cls->component)
        return throw_new(thread, name, "arraycopy: %s type ~%s is not an array",
                         source->cls->component ? "destination" : "source",
                         (source->cls->component ? target : source)->cls->name->text);
    return throw_new(thread, name, "arraycopy: type mismatch: can not copy %s[] into %s[]",
                     element_word(source), element_word(target));
}

static Value refuse_range(Thread *thread, const Value *args)
{
    static const char name[] = "java/lang/ArrayIndexOutOfBoundsException";
    int32_t count = args[4].i;
    bool negative = args[1].i < 0 || args[3].i < 0;
    if (!negative && count < 0)
        return throw_new(thread, name, "arraycopy: length %d is negative", count);
    bool in_source = negative ? args[1].i < 0 : args[1].j + count > args[0].o->length;
    const Object *array = args[in_source ? 0 : 2].o;
    return throw_new(thread, name, "arraycopy: %s%s index %lld out of bounds for %s[%d]",
                     negative ? "" : "last ", in_source ? "source" : "destination",
                     (long long)args[in_source ? 1 : 3].j + (negative ? 0 : count), element_word(array),
                     array->length);
}

static Value copy_checking(Thread *thread, const Value *args)
{
    const Class *from = args[0].o->cls->component, *to = args[2].o->cls->component;
    for (int64_t i = 0; i < args[4].j; i++) {
        const Object *element = array_get(args[0].o, (size_t)(args[1].j + i));
        if (element && !object_is(element, to))
            return throw_new(
                thread, "java/lang/ArrayStoreException",
                class_is_subtype(to, from)
                    ? "arraycopy: element type mismatch: can not cast one of the elements of ~%s[] to "
                      "the type of the destination array, ~%s"
                    : "arraycopy: type mismatch: can not copy ~%s[] into ~%s[]",
                from->name->text, to->name->text);
        array_set(args[2].o, (size_t)(args[3].j + i), element);
    }
    return NO_VALUE;
}

NATIVE(copy_array)
{
    const Object *source = args[0].o, *target = args[2].o;
    int64_t from = args[1].j, to = args[3].j, count = args[4].j;
    if (!source || !target)
        return throw_null_pointer(thread);
    if (!source->cls->component || !target->cls->component ||
        source->cls->component->primitive != target->cls->component->primitive)
        return refuse_types(thread, source, target);
    if ((from | to | count) < 0 || from + count > source->length || to + count > target->length)
        return refuse_range(thread, args);
    unsigned shift = source->cls->element_shift;
    spend_fuel(thread->java, (size_t)count << shift);
    if (source->cls != target->cls && !class_is_subtype(source->cls, target->cls))
        return copy_checking(thread, args);
    memmove((char *)array_data(target) + (to << shift), (char *)array_data(source) + (from << shift),
            (size_t)count << shift);
    return NO_VALUE;
}

NATIVE(intern)
{
    return object_value(string_intern(thread, args[0].o));
}

/* A register holds a float or a double as its bits. */
NATIVE(same_bits)
{
    return args[0];
}

NATIVE(free_memory)
{
    HeapStats stats = heap_stats(runtime_of(thread));
    return long_value((int64_t)(stats.committed - stats.used));
}

NATIVE(total_memory)
{
    return long_value((int64_t)heap_stats(runtime_of(thread)).committed);
}

NATIVE(max_memory)
{
    return long_value((int64_t)heap_stats(runtime_of(thread)).limit);
}

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a Value's members share their low bytes");

const Native object_natives[] = {
    OF_CLASS("java/lang/Object"),
    BIND("getClass()Ljava/lang/Class;", get_class),
    BIND("hashCode()I", identity_hash),
    BIND("clone()Ljava/lang/Object;", clone_object),
    OF_CLASS("java/lang/System"),
    BIND("arraycopy(Ljava/lang/Object;ILjava/lang/Object;II)V", copy_array),
    BIND("identityHashCode(Ljava/lang/Object;)I", identity_hash),
    OF_CLASS("java/lang/String"),
    BIND("intern()Ljava/lang/String;", intern),
    OF_CLASS("java/lang/StringUTF16"),
    BIND("isBigEndian()Z", native_zero),
    OF_CLASS("java/lang/Float"),
    BIND("floatToRawIntBits(F)I", same_bits),
    BIND("intBitsToFloat(I)F", same_bits),
    OF_CLASS("java/lang/Double"),
    BIND("doubleToRawLongBits(D)J", same_bits),
    BIND("longBitsToDouble(J)D", same_bits),
    OF_CLASS("java/lang/Runtime"),
    BIND("freeMemory()J", free_memory),
    BIND("totalMemory()J", total_memory),
    BIND("maxMemory()J", max_memory),
    {},
};
