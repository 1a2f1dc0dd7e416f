/* The usual cases of the class library's hottest methods. Each leaves any other case to the method's code. */
#include "runtime/heap/space.h"
#include "runtime/natives/natives.h"

enum { LONGEST = 1 << 16 };

typedef struct Offsets {
    uint32_t value, coder, hash;          /* in a String */
    uint32_t buffer, buffer_coder, count; /* in an AbstractStringBuilder */
    uint32_t integer, long_;
    Class *integer_class, *long_class, *bytes_class;
} Offsets;

#define SHORTCUT(name)                                                                     \
    static bool name([[maybe_unused]] Runtime *runtime, [[maybe_unused]] JavaThread *java, \
                     const Value *args, [[maybe_unused]] Value *result)
#define FIELD(type, object, offset) (*(type *)object_at(object, runtime->offsets->offset))

bool shortcuts_prepare(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (runtime->offsets)
        return true;
    const Field *fields[] = {known_field(thread, "java/lang/String.value"),
                             known_field(thread, "java/lang/String.coder"),
                             known_field(thread, "java/lang/String.hash"),
                             known_field(thread, "java/lang/AbstractStringBuilder.value"),
                             known_field(thread, "java/lang/AbstractStringBuilder.coder"),
                             known_field(thread, "java/lang/AbstractStringBuilder.count"),
                             known_field(thread, "java/lang/Integer.value"),
                             known_field(thread, "java/lang/Long.value")};
    Class *bytes = known_class(thread, "[B");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!fields[i])
            return false;
    Offsets offsets = {fields[0]->offset,
                       fields[1]->offset,
                       fields[2]->offset,
                       fields[3]->offset,
                       fields[4]->offset,
                       fields[5]->offset,
                       fields[6]->offset,
                       fields[7]->offset,
                       fields[6]->owner,
                       fields[7]->owner,
                       bytes};
    return bytes && (runtime->offsets = arena_copy(&runtime->arena, &offsets, sizeof offsets));
}

static inline bool give(Value *result, Value value)
{
    *result = value;
    return true;
}

/* Whether the array is not null, and has `count` elements from `start`. Long work is left to the code, which
 * can be stopped. */
static inline bool spans(const Object *array, int64_t start, int64_t count)
{
    return array && (start | count) >= 0 && start + count <= array->length && count <= LONGEST;
}

static inline uint8_t *bytes_of(const Object *array)
{
    return array_data(array);
}

static inline Object *quick_object(Runtime *runtime, Class *cls)
{
    Object *object = bump_take(&runtime->heap->bumps[cls->instance_size / 8]);
    if (object)
        object->cls = cls;
    return object;
}

static inline Object *quick_array(Runtime *runtime, Class *cls, int64_t length)
{
    unsigned size_class =
        length < 0 ? 0 : size_class_of(sizeof(Object) + ((size_t)length << cls->element_shift));
    Object *array = size_class ? bump_take(&runtime->heap->bumps[size_class]) : NULL;
    if (array)
        *array = (Object){cls, 0, (int32_t)length};
    return array;
}

/* The bytes of a Latin-1 string; NULL for any other, and for null. */
static inline const Object *latin1_of(const Runtime *runtime, const Object *string)
{
    return string && !FIELD(uint8_t, string, coder) ? ref_target(string, FIELD(Ref, string, value)) : NULL;
}

static inline bool give_string(Runtime *runtime, Value *result, const uint8_t *characters, int64_t length)
{
    Object *value = quick_array(runtime, runtime->offsets->bytes_class, length);
    Object *string = value ? quick_object(runtime, runtime->string_class) : NULL;
    if (!string)
        return false;
    memcpy(bytes_of(value), characters, (size_t)length);
    FIELD(Ref, string, value) = ref_of(value);
    return give(result, object_value(string));
}

static inline bool same_bytes(JavaThread *java, const uint8_t *a, const uint8_t *b, int32_t length)
{
    if (UNLIKELY(length > LONGEST))
        spend_fuel(java, (size_t)length);
    return !memcmp(a, b, (size_t)length);
}

SHORTCUT(string_length)
{
    const Object *value = ref_target(args[0].o, FIELD(Ref, args[0].o, value));
    return value && give(result, int_value(value->length >> (FIELD(uint8_t, args[0].o, coder) & 1)));
}

SHORTCUT(string_char_at)
{
    const Object *value = ref_target(args[0].o, FIELD(Ref, args[0].o, value));
    bool wide = FIELD(uint8_t, args[0].o, coder);
    return value && (uint32_t)args[1].i < (uint32_t)value->length >> wide &&
           give(result,
                int_value(wide ? ((uint16_t *)bytes_of(value))[args[1].j] : bytes_of(value)[args[1].j]));
}

SHORTCUT(string_equals)
{
    const Object *string = args[0].o, *other = args[1].o;
    if (string == other || !other || other->cls != string->cls)
        return give(result, int_value(string == other));
    const Object *mine = latin1_of(runtime, string), *theirs = latin1_of(runtime, other);
    return mine && theirs &&
           give(result, int_value(mine->length == theirs->length &&
                                  same_bytes(java, bytes_of(mine), bytes_of(theirs), mine->length)));
}

SHORTCUT(string_hash)
{
    uint32_t hash = FIELD(uint32_t, args[0].o, hash);
    const Object *value = hash ? NULL : latin1_of(runtime, args[0].o);
    for (int32_t i = 0, length = value && spans(value, 0, value->length) ? value->length : 0; i < length; i++)
        hash = 31 * hash + bytes_of(value)[i];
    FIELD(uint32_t, args[0].o, hash) = hash;
    return hash && give(result, int_value((int32_t)hash));
}

SHORTCUT(string_compare)
{
    const Object *mine = latin1_of(runtime, args[0].o), *theirs = latin1_of(runtime, args[1].o);
    if (!mine || !theirs || !spans(mine, 0, mine->length))
        return false;
    for (int32_t i = 0; i < mine->length && i < theirs->length; i++)
        if (bytes_of(mine)[i] != bytes_of(theirs)[i])
            return give(result, int_value(bytes_of(mine)[i] - bytes_of(theirs)[i]));
    return give(result, int_value(mine->length - theirs->length));
}

static inline bool find_character(Runtime *runtime, const Value *args, int64_t from, Value *result)
{
    const Object *value = latin1_of(runtime, args[0].o);
    if (!value || !spans(value, from, value->length - from) || (uint32_t)args[1].i > UINT8_MAX)
        return false;
    const uint8_t *found = memchr(bytes_of(value) + from, args[1].i, (size_t)(value->length - from));
    return give(result, long_value(found ? found - bytes_of(value) : -1));
}

SHORTCUT(string_index_of)
{
    return find_character(runtime, args, 0, result);
}

SHORTCUT(string_index_from)
{
    return find_character(runtime, args, args[2].j, result);
}

SHORTCUT(string_last_index_of)
{
    const Object *value = latin1_of(runtime, args[0].o);
    if (!value || !spans(value, 0, value->length))
        return false;
    int32_t index = value->length - 1;
    while (index >= 0 && bytes_of(value)[index] != args[1].i)
        index--;
    return give(result, int_value(index));
}

SHORTCUT(string_find)
{
    const Object *value = latin1_of(runtime, args[0].o), *wanted = latin1_of(runtime, args[1].o);
    if (!value || !wanted || !spans(value, 0, value->length))
        return false;
    const uint8_t *found =
        memmem(bytes_of(value), (size_t)value->length, bytes_of(wanted), (size_t)wanted->length);
    return give(result, long_value(found ? found - bytes_of(value) : -1));
}

SHORTCUT(string_starts_with)
{
    const Object *value = latin1_of(runtime, args[0].o), *prefix = latin1_of(runtime, args[1].o);
    return value && prefix &&
           give(result,
                int_value(args[2].j >= 0 && args[2].j + prefix->length <= value->length &&
                          same_bytes(java, bytes_of(value) + args[2].j, bytes_of(prefix), prefix->length)));
}

SHORTCUT(string_substring)
{
    const Object *value = latin1_of(runtime, args[0].o);
    int64_t length = args[2].j - args[1].j;
    /* An empty part, or the whole, is a string that exists already. */
    return spans(value, args[1].j, length) && length && length < value->length &&
           give_string(runtime, result, bytes_of(value) + args[1].j, length);
}

/* Room for `count` more characters in a builder that holds Latin-1, or NULL. */
static inline uint8_t *extend_builder(Runtime *runtime, Object *builder, int64_t count)
{
    const Object *buffer = ref_target(builder, FIELD(Ref, builder, buffer));
    int32_t start = FIELD(int32_t, builder, count);
    if (FIELD(uint8_t, builder, buffer_coder) || !spans(buffer, start, count))
        return NULL;
    FIELD(int32_t, builder, count) += (int32_t)count;
    return bytes_of(buffer) + start;
}

SHORTCUT(append_character)
{
    uint8_t *room = (uint32_t)args[1].i <= UINT8_MAX ? extend_builder(runtime, args[0].o, 1) : NULL;
    if (room)
        *room = (uint8_t)args[1].i;
    return room && give(result, args[0]);
}

SHORTCUT(append_string)
{
    const Object *value = latin1_of(runtime, args[1].o);
    uint8_t *room = value ? extend_builder(runtime, args[0].o, value->length) : NULL;
    if (room)
        memmove(room, bytes_of(value), (size_t)value->length);
    return room && give(result, args[0]);
}

SHORTCUT(append_number)
{
    uint8_t digits[20], *end = digits + sizeof digits, *start = write_decimal(end, args[1].j);
    uint8_t *room = extend_builder(runtime, args[0].o, end - start);
    if (room)
        memcpy(room, start, (size_t)(end - start));
    return room && give(result, args[0]);
}

SHORTCUT(number_to_string)
{
    uint8_t digits[20], *end = digits + sizeof digits, *start = write_decimal(end, args[0].j);
    return give_string(runtime, result, start, end - start);
}

SHORTCUT(builder_to_string)
{
    const Object *buffer = ref_target(args[0].o, FIELD(Ref, args[0].o, buffer));
    int32_t count = FIELD(int32_t, args[0].o, count);
    return !FIELD(uint8_t, args[0].o, buffer_coder) && count && spans(buffer, 0, count) &&
           give_string(runtime, result, bytes_of(buffer), count);
}

/* From bytes to chars, or to the bytes of UTF-16: source, index, target, index, count. */
SHORTCUT(inflate)
{
    int64_t scale = args[2].o && !args[2].o->cls->element_shift ? 2 : 1;
    if (!spans(args[0].o, args[1].j, args[4].j) || !spans(args[2].o, args[3].j * scale, args[4].j * scale))
        return false;
    for (int64_t i = 0; i < args[4].j; i++)
        ((uint16_t *)bytes_of(args[2].o))[args[3].j + i] = bytes_of(args[0].o)[args[1].j + i];
    return true;
}

SHORTCUT(compress)
{
    if (!spans(args[0].o, args[1].j, args[4].j) || !spans(args[2].o, args[3].j, args[4].j))
        return false;
    for (int64_t i = 0; i < args[4].j; i++) {
        uint16_t character = ((uint16_t *)bytes_of(args[0].o))[args[1].j + i];
        if (character > UINT8_MAX)
            return false;
        bytes_of(args[2].o)[args[3].j + i] = (uint8_t)character;
    }
    return give(result, args[4]);
}

SHORTCUT(count_positives)
{
    if (!spans(args[0].o, args[1].j, args[2].j))
        return false;
    int64_t count = 0;
    while (count < args[2].j && bytes_of(args[0].o)[args[1].j + count] < 0x80)
        count++;
    return give(result, long_value(count));
}

SHORTCUT(has_negatives)
{
    return count_positives(runtime, java, args, result) && give(result, int_value(result->j < args[2].j));
}

static inline bool copy_part(Runtime *runtime, const Object *array, int64_t from, int64_t length,
                             Value *result)
{
    int64_t count = array && array->length - from < length ? array->length - from : length;
    Object *copy = spans(array, from, count) ? quick_array(runtime, array->cls, length) : NULL;
    if (copy)
        memcpy(bytes_of(copy), bytes_of(array) + (from << array->cls->element_shift),
               (size_t)count << array->cls->element_shift);
    return copy && give(result, object_value(copy));
}

SHORTCUT(copy_of)
{
    return copy_part(runtime, args[0].o, 0, args[1].j, result);
}

SHORTCUT(copy_of_range)
{
    return copy_part(runtime, args[0].o, args[1].j, args[2].j - args[1].j, result);
}

static inline bool fill_part(const Object *array, int64_t from, int64_t count, Value value)
{
    if (!spans(array, from, count) || (array_kind(array) == 'L' && value.o))
        return false;
    unsigned shift = array->cls->element_shift;
    if (!value.j || !shift)
        memset(bytes_of(array) + (from << shift), value.i, (size_t)count << shift);
    else
        for (int64_t i = from; i < from + count; i++)
            value_store(bytes_of(array) + (i << shift), "BSIJ"[shift], value);
    return true;
}

SHORTCUT(fill)
{
    return args[0].o && fill_part(args[0].o, 0, args[0].o->length, args[1]);
}

SHORTCUT(fill_range)
{
    return fill_part(args[0].o, args[1].j, args[2].j - args[1].j, args[3]);
}

/* The boxes of small numbers are shared, and their cache may have been enlarged only by an option of `java`.
 */
static inline Object *quick_box(Runtime *runtime, Class *cls, Value number, Value *result)
{
    return result->o = number.j < INT8_MIN || number.j > INT8_MAX ? quick_object(runtime, cls) : NULL;
}

SHORTCUT(box_integer)
{
    Object *box = quick_box(runtime, runtime->offsets->integer_class, args[0], result);
    if (box)
        FIELD(int32_t, box, integer) = args[0].i;
    return box;
}

SHORTCUT(box_long)
{
    Object *box = quick_box(runtime, runtime->offsets->long_class, args[0], result);
    if (box)
        FIELD(int64_t, box, long_) = args[0].j;
    return box;
}

SHORTCUT(check_index)
{
    return args[0].j >= 0 && args[0].j < args[1].j && give(result, args[0]);
}

SHORTCUT(check_range)
{
    return args[0].j >= 0 && args[0].j <= args[1].j && args[1].j <= args[2].j && give(result, args[0]);
}

SHORTCUT(check_size)
{
    return (args[0].j | args[1].j) >= 0 && args[0].j + args[1].j <= args[2].j && give(result, args[0]);
}

SHORTCUT(cast)
{
    return (!args[1].o || object_is(args[1].o, mirror_class(args[0].o))) && give(result, args[1]);
}

#define NUMERIC(name, expression)                   \
    SHORTCUT(name)                                  \
    {                                               \
        uint64_t bits = (uint64_t)args[0].j;        \
        return give(result, int_value(expression)); \
    }
NUMERIC(int_leading_zeros, bits ? __builtin_clz((uint32_t)bits) : 32)
NUMERIC(int_trailing_zeros, bits ? __builtin_ctzll(bits) : 32)
NUMERIC(int_bit_count, __builtin_popcount((uint32_t)bits))
NUMERIC(long_leading_zeros, bits ? __builtin_clzll(bits) : 64)
NUMERIC(long_trailing_zeros, bits ? __builtin_ctzll(bits) : 64)
NUMERIC(long_bit_count, __builtin_popcountll(bits))

#define ARRAY_SHORTCUTS(type)                                                                             \
    HASTEN("copyOf([" type "I)[" type, copy_of), HASTEN("copyOfRange([" type "II)[" type, copy_of_range), \
        HASTEN("fill([" type type ")V", fill), HASTEN("fill([" type "II" type ")V", fill_range)
#define BUILDER_SHORTCUTS(name)                                                                     \
    OF_CLASS(name), HASTEN("append(C)L" name ";", append_character),                                \
        HASTEN("append(I)L" name ";", append_number), HASTEN("append(J)L" name ";", append_number), \
        HASTEN("append(Ljava/lang/String;)L" name ";", append_string)

const Native shortcut_natives[] = {
    OF_CLASS("java/lang/String"),
    HASTEN("length()I", string_length),
    HASTEN("charAt(I)C", string_char_at),
    HASTEN("equals(Ljava/lang/Object;)Z", string_equals),
    HASTEN("hashCode()I", string_hash),
    HASTEN("compareTo(Ljava/lang/String;)I", string_compare),
    HASTEN("indexOf(I)I", string_index_of),
    HASTEN("indexOf(II)I", string_index_from),
    HASTEN("lastIndexOf(I)I", string_last_index_of),
    HASTEN("indexOf(Ljava/lang/String;)I", string_find),
    HASTEN("startsWith(Ljava/lang/String;I)Z", string_starts_with),
    HASTEN("substring(II)Ljava/lang/String;", string_substring),
    BUILDER_SHORTCUTS("java/lang/AbstractStringBuilder"),
    BUILDER_SHORTCUTS("java/lang/StringBuilder"),
    HASTEN("toString()Ljava/lang/String;", builder_to_string),
    OF_CLASS("java/lang/StringLatin1"),
    HASTEN("inflate([BI[CII)V", inflate),
    HASTEN("inflate([BI[BII)V", inflate),
    OF_CLASS("java/lang/StringUTF16"),
    HASTEN("compress([CI[BII)I", compress),
    OF_CLASS("java/lang/StringCoding"),
    HASTEN("countPositives([BII)I", count_positives),
    HASTEN("hasNegatives([BII)Z", has_negatives),
    OF_CLASS("java/util/Arrays"),
    ARRAY_SHORTCUTS("B"),
    ARRAY_SHORTCUTS("C"),
    ARRAY_SHORTCUTS("I"),
    ARRAY_SHORTCUTS("J"),
    ARRAY_SHORTCUTS("Z"),
    ARRAY_SHORTCUTS("Ljava/lang/Object;"),
    OF_CLASS("java/lang/Integer"),
    HASTEN("valueOf(I)Ljava/lang/Integer;", box_integer),
    HASTEN("toString(I)Ljava/lang/String;", number_to_string),
    HASTEN("numberOfLeadingZeros(I)I", int_leading_zeros),
    HASTEN("numberOfTrailingZeros(I)I", int_trailing_zeros),
    HASTEN("bitCount(I)I", int_bit_count),
    OF_CLASS("java/lang/Long"),
    HASTEN("valueOf(J)Ljava/lang/Long;", box_long),
    HASTEN("toString(J)Ljava/lang/String;", number_to_string),
    HASTEN("numberOfLeadingZeros(J)I", long_leading_zeros),
    HASTEN("numberOfTrailingZeros(J)I", long_trailing_zeros),
    HASTEN("bitCount(J)I", long_bit_count),
    OF_CLASS("java/util/Objects"),
    HASTEN("checkIndex(II)I", check_index),
    HASTEN("checkFromToIndex(III)I", check_range),
    HASTEN("checkFromIndexSize(III)I", check_size),
    OF_CLASS("java/lang/Class"),
    HASTEN("cast(Ljava/lang/Object;)Ljava/lang/Object;", cast),
    {},
};
