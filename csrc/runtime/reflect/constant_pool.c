/* jdk.internal.reflect.ConstantPool, through which annotations are parsed. Its opaque field is a Class. */
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"

#define TAG_BIT(tag) (1U << (tag))
#define METHODS (TAG_BIT(TAG_METHOD) | TAG_BIT(TAG_INTERFACE_METHOD))
#define MEMBERS (TAG_BIT(TAG_FIELD) | METHODS)
#define ANY_TAG UINT32_MAX

NATIVE(get_constant_pool)
{
    const Class *cls = mirror_class(args[0].o);
    if (cls->primitive || cls->component)
        return NO_VALUE;
    Object *pool = NEW(thread, "jdk/internal/reflect/ConstantPool.<init>()V", NO_VALUE);
    SET(thread, pool, "jdk/internal/reflect/ConstantPool.constantPoolOop", args[0]);
    return object_value(pool);
}

static Class *owner_of(Thread *thread, const Value *args)
{
    Class *cls = object_is(args[1].o, runtime_of(thread)->class_class) ? mirror_class(args[1].o) : NULL;
    if (cls && !cls->primitive && !cls->component)
        return cls;
    throw_new(thread, ILLEGAL_ARGUMENT, "not a constant pool");
    return NULL;
}

typedef struct Entry {
    Class *cls;
    const Pool *pool; /* NULL after an exception */
    uint32_t index;
} Entry;

/* The entry that the arguments name, which must have one of `tags`. */
static Entry entry_of(Thread *thread, const Value *args, uint32_t tags)
{
    Class *cls = owner_of(thread, args);
    uint32_t index = (uint32_t)args[2].i;
    if (!cls || !index || index >= cls->def->pool->count)
        throw_new(thread, ILLEGAL_ARGUMENT, "Constant pool index out of bounds");
    else if (!(tags & TAG_BIT(pool_tag(cls->def->pool, index))))
        throw_new(thread, ILLEGAL_ARGUMENT, "Wrong type at constant pool index");
    else
        return (Entry){cls, cls->def->pool, index};
    return (Entry){};
}

NATIVE(get_size)
{
    const Class *cls = owner_of(thread, args);
    return int_value(cls ? (int32_t)cls->def->pool->count : 0);
}

NATIVE(get_tag)
{
    Entry e = entry_of(thread, args, ANY_TAG);
    return int_value(e.pool ? (int32_t)pool_tag(e.pool, e.index) : 0);
}

static Value number(Thread *thread, const Value *args, Tag tag)
{
    Entry e = entry_of(thread, args, TAG_BIT(tag));
    if (!e.pool)
        return NO_VALUE;
    return tag == TAG_LONG || tag == TAG_DOUBLE ? long_value((int64_t)pool_bits64(e.pool, e.index))
                                                : int_value((int32_t)pool_bits32(e.pool, e.index));
}

NATIVE(get_int)
{
    return number(thread, args, TAG_INTEGER);
}

NATIVE(get_long)
{
    return number(thread, args, TAG_LONG);
}

NATIVE(get_float)
{
    return number(thread, args, TAG_FLOAT);
}

NATIVE(get_double)
{
    return number(thread, args, TAG_DOUBLE);
}

NATIVE(get_utf8)
{
    Entry e = entry_of(thread, args, TAG_BIT(TAG_UTF8));
    return object_value(e.pool ? string_new(thread, symbol_text(pool_utf8(e.pool, e.index))) : NULL);
}

NATIVE(get_string)
{
    Entry e = entry_of(thread, args, TAG_BIT(TAG_STRING));
    return object_value(e.pool ? string_literal(thread, symbol_text(pool_symbol(e.pool, e.index))) : NULL);
}

NATIVE(get_class)
{
    Entry e = entry_of(thread, args, TAG_BIT(TAG_CLASS));
    return object_value(e.pool ? class_mirror(thread, pool_class(thread, e.cls, e.index)) : NULL);
}

NATIVE(get_class_index)
{
    Entry e = entry_of(thread, args, MEMBERS);
    return int_value(e.pool ? (int32_t)pool_first(e.pool, e.index) : 0);
}

NATIVE(get_name_and_type_index)
{
    Entry e = entry_of(thread, args, MEMBERS | TAG_BIT(TAG_INVOKE_DYNAMIC));
    return int_value(e.pool ? (int32_t)pool_second(e.pool, e.index) : 0);
}

static Value strings(Thread *thread, const Symbol *const *texts, size_t count)
{
    Object *array = string_array_new(thread, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        array_set(array, i, string_new(thread, symbol_text(texts[i])));
    return object_value(array);
}

NATIVE(get_member_info)
{
    Entry e = entry_of(thread, args, MEMBERS);
    if (!e.pool)
        return NO_VALUE;
    MemberRef ref = pool_member(e.pool, e.index);
    return strings(thread, (const Symbol *[]){pool_symbol(e.pool, ref.owner), ref.name, ref.descriptor}, 3);
}

NATIVE(get_name_and_type_info)
{
    Entry e = entry_of(thread, args, TAG_BIT(TAG_NAME_AND_TYPE));
    if (!e.pool)
        return NO_VALUE;
    const Symbol *texts[] = {pool_utf8(e.pool, pool_first(e.pool, e.index)),
                             pool_utf8(e.pool, pool_second(e.pool, e.index))};
    return strings(thread, texts, COUNT_OF(texts));
}

#define AT "At0(Ljava/lang/Object;I)"

const Native constant_pool_natives[] = {
    OF_CLASS("java/lang/Class"),
    BIND("getConstantPool()Ljdk/internal/reflect/ConstantPool;", get_constant_pool),
    OF_CLASS("jdk/internal/reflect/ConstantPool"),
    BIND("getSize0(Ljava/lang/Object;)I", get_size),
    BIND("getTag" AT "B", get_tag),
    BIND("getInt" AT "I", get_int),
    BIND("getLong" AT "J", get_long),
    BIND("getFloat" AT "F", get_float),
    BIND("getDouble" AT "D", get_double),
    BIND("getUTF8" AT "Ljava/lang/String;", get_utf8),
    BIND("getString" AT "Ljava/lang/String;", get_string),
    BIND("getClass" AT "Ljava/lang/Class;", get_class),
    BIND("getClassRefIndex" AT "I", get_class_index),
    BIND("getNameAndTypeRefIndex" AT "I", get_name_and_type_index),
    BIND("getMemberRefInfo" AT "[Ljava/lang/String;", get_member_info),
    BIND("getNameAndTypeRefInfo" AT "[Ljava/lang/String;", get_name_and_type_info),
    {},
};
