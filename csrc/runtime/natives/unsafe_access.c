/* Unsafe's reads and writes. Each must hit a declared field of its size, elements of an array or a block
 * outside the heap, and store only references that the field's type allows. The VM's lock makes every one
 * atomic and ordered, so all the modes of an operation share one function.
 *
 * Any code can obtain sun.misc.Unsafe, so its methods are also kept from the fields of the JDK's classes, on
 * which the VM relies. */
#include "runtime/natives/natives.h"
#include "runtime/off_heap.h"

/* What an offset means in a class. */
typedef struct Slot {
    const Class *cls;
    int64_t offset;
    const Field *field;
    const Class *accepted; /* the class of a reference that has passed the check for this field */
    unsigned width;        /* see width_of */
    bool of_jdk;
} Slot;

typedef struct FieldCache {
    Slot slots[256];
} FieldCache;

void field_cache_free(Runtime *runtime)
{
    free(runtime->field_cache);
    runtime->field_cache = NULL;
}

/* The size of a primitive; 0 for a reference. */
INLINE unsigned width_of(char kind)
{
    return kind == 'J' || kind == 'D'   ? 8
           : kind == 'I' || kind == 'F' ? 4
           : kind == 'S' || kind == 'C' ? 2
                                        : kind == 'B' || kind == 'Z';
}

static void *refuse(Thread *thread, const Object *base, int64_t offset)
{
    throw_new(thread, "java/lang/InternalError",
              "an unsafe memory access matches no field or element: offset %lld of ~%s", (long long)offset,
              base ? base->cls->name->text : "null");
    return NULL;
}

INLINE Slot *slot_for(FieldCache *cache, const Class *cls, int64_t offset)
{
    return &cache->slots[((uintptr_t)cls / 16 + (uint64_t)offset / 4) % COUNT_OF(cache->slots)];
}

static const Field *field_at(const Class *cls, int64_t offset)
{
    for (; cls && cls->layout; cls = offset & STATIC_OFFSET ? NULL : cls->super)
        for (uint32_t i = 0; i < cls->def->field_count; i++)
            if (unsafe_field_offset(&cls->fields[i]) == offset)
                return &cls->fields[i];
    return NULL;
}

static Slot *fill_slot(Thread *thread, const Class *cls, int64_t offset)
{
    Runtime *runtime = runtime_of(thread);
    if (!runtime->field_cache && !(runtime->field_cache = calloc(1, sizeof(FieldCache)))) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    const Field *field = field_at(cls, offset);
    if (!field)
        return NULL;
    const Loader *loader = field->owner->loader;
    Slot *slot = slot_for(runtime->field_cache, cls, offset);
    *slot = (Slot){.cls = cls,
                   .offset = offset,
                   .field = field,
                   .width = width_of(field->def->descriptor->text[0]),
                   .of_jdk = loader == thread->vm->boot || loader == thread->vm->platform};
    return slot;
}

/* Finding the field's type can run Java code, which can reuse the slot. */
static bool accept(Thread *thread, Slot *slot, const Object *value)
{
    const Field *field = slot->field;
    const Signature *signature = checked_signature(thread, field->def->descriptor);
    const Class *type = signature ? type_class(thread, field->owner, signature->result) : NULL;
    if (!type)
        return false;
    if (!class_is_interface(type) && !object_is(value, type))
        return fail(&thread->error, ERROR_CLASS_CAST, "Unsafe cannot store a ~%s in the field ~%s.%s",
                    value->cls->name->text, field->owner->name->text, field->def->name->text);
    if (slot->field == field)
        slot->accepted = value->cls;
    return true;
}

static void *refuse_jdk_field(Thread *thread, const Field *field)
{
    throw_new(thread, "java/lang/UnsupportedOperationException",
              "sun.misc.Unsafe may not reach ~%s.%s, a field of the JDK", field->owner->name->text,
              field->def->name->text);
    return NULL;
}

INLINE void *locate_field(Thread *thread, const Value *args, char kind, const Object *stored, bool for_user)
{
    const Object *base = args[1].o;
    int64_t offset = args[2].j;
    bool is_static = offset & STATIC_OFFSET;
    if (is_static && base->cls->role != OBJECT_MIRROR)
        return refuse(thread, base, offset);
    const Class *cls = is_static ? mirror_class(base) : base->cls;
    FieldCache *cache = runtime_of(thread)->field_cache;
    Slot *slot = cache ? slot_for(cache, cls, offset) : NULL;
    if (!slot || slot->cls != cls || slot->offset != offset)
        slot = fill_slot(thread, cls, offset);
    if (!slot || slot->width != width_of(kind))
        return refuse(thread, base, offset);
    if (for_user && slot->of_jdk)
        return refuse_jdk_field(thread, slot->field);
    if (stored && stored->cls != slot->accepted && !accept(thread, slot, stored))
        return NULL;
    return is_static ? cls->statics + (offset - STATIC_OFFSET) : object_at(base, (size_t)offset);
}

/* The address that a base and an offset name, where `stored` may be put; NULL with an error. */
INLINE void *locate(Thread *thread, const Value *args, char kind, Value stored, bool for_user)
{
    const Object *base = args[1].o, *reference = kind == 'L' ? stored.o : NULL;
    int64_t offset = args[2].j, width = width_of(kind);
    if (!base)
        return width ? off_heap_at(thread, offset, width) : refuse(thread, base, offset);
    const Class *component = base->cls->component;
    if (!component)
        return locate_field(thread, args, kind, reference, for_user);
    int64_t last = (int64_t)object_size(base) - (width ? width : (int64_t)sizeof(Ref));
    if (offset < (int64_t)sizeof(Object) || offset > last || !component->primitive != !width ||
        (!width && offset % (int64_t)sizeof(Ref)))
        return refuse(thread, base, offset);
    if (reference && !object_is(reference, component)) {
        throw_new(thread, "java/lang/ArrayStoreException", "~%s", reference->cls->name->text);
        return NULL;
    }
    return object_at(base, (size_t)offset);
}

/* These two go through a copy, since the address need not be aligned. */
INLINE Value load(const Value *args, const void *address, char kind)
{
    union {
        int8_t b;
        uint16_t c;
        int16_t s;
        int32_t i;
        int64_t j;
    } copy;
    memcpy(&copy, address, kind == 'L' ? sizeof(Ref) : width_of(kind));
    return kind == 'Z' ? int_value(copy.b != 0) : value_load(args[1].o, &copy, kind);
}

INLINE void store(void *address, char kind, Value value)
{
    union {
        int8_t b;
        int16_t s;
        int32_t i;
        int64_t j;
    } copy;
    value_store(&copy, kind, value);
    memcpy(address, &copy, kind == 'L' ? sizeof(Ref) : width_of(kind));
}

INLINE Value get(Thread *thread, const Value *args, char kind, bool for_user)
{
    /* A number gives no power, and libraries read a direct buffer's address this way. */
    const void *address = locate(thread, args, kind, NO_VALUE, for_user && kind == 'L');
    return address ? load(args, address, kind) : NO_VALUE;
}

/* Serves for a plain store too, whose caller ignores the result. */
INLINE Value swap(Thread *thread, const Value *args, char kind, bool for_user)
{
    void *address = locate(thread, args, kind, args[3], for_user);
    if (!address)
        return NO_VALUE;
    Value old = load(args, address, kind);
    store(address, kind, args[3]);
    return old;
}

INLINE bool same(Value a, Value b, char kind)
{
    return kind == 'L' || kind == 'J' ? a.j == b.j : a.i == b.i;
}

INLINE Value exchange(Thread *thread, const Value *args, char kind, bool for_user)
{
    void *address = locate(thread, args, kind, args[4], for_user);
    if (!address)
        return NO_VALUE;
    Value old = load(args, address, kind);
    if (same(old, args[3], kind))
        store(address, kind, args[4]);
    return old;
}

INLINE Value compare_and_set(Thread *thread, const Value *args, char kind, bool for_user)
{
    return int_value(same(exchange(thread, args, kind, for_user), args[3], kind));
}

INLINE Value add(Thread *thread, const Value *args, char kind, bool for_user)
{
    void *address = locate(thread, args, kind, NO_VALUE, for_user);
    if (!address)
        return NO_VALUE;
    Value old = load(args, address, kind);
    store(address, kind, long_value((int64_t)((uint64_t)old.j + (uint64_t)args[3].j)));
    return old;
}

// clang-format off
/* Name in methods, kind and descriptor. */
#define WORD_TYPES(X) X(Int, 'I', "I") X(Long, 'J', "J")
#define SMALL_TYPES(X) X(Byte, 'B', "B") X(Short, 'S', "S")
#define PRIMITIVE_TYPES(X) \
    WORD_TYPES(X) SMALL_TYPES(X) X(Boolean, 'Z', "Z") X(Char, 'C', "C") X(Float, 'F', "F") X(Double, 'D', "D")
#define OBJECT "Ljava/lang/Object;"
#define REFERENCE_TYPE(X) X(Reference, 'L', OBJECT)

#define DEFINE(operation, Type, kind) \
    NATIVE(operation##_##Type) { return operation(thread, args, kind, false); }
#define DEFINE_BOTH(operation, Type, kind) \
    DEFINE(operation, Type, kind) \
    NATIVE(user_##operation##_##Type) { return operation(thread, args, kind, true); }
#define DEFINE_PLAIN(Type, kind, D) DEFINE_BOTH(get, Type, kind) DEFINE_BOTH(swap, Type, kind)
#define DEFINE_EXCHANGE(Type, kind, D) DEFINE(exchange, Type, kind)
#define DEFINE_ATOMIC(Type, kind, D) DEFINE(exchange, Type, kind) DEFINE_BOTH(compare_and_set, Type, kind)
#define DEFINE_ADD(Type, kind, D) DEFINE_BOTH(add, Type, kind)

PRIMITIVE_TYPES(DEFINE_PLAIN) REFERENCE_TYPE(DEFINE_PLAIN)
WORD_TYPES(DEFINE_ATOMIC) REFERENCE_TYPE(DEFINE_ATOMIC)
SMALL_TYPES(DEFINE_EXCHANGE)
WORD_TYPES(DEFINE_ADD)

#define ENTRY(name, parameters, result, function) REPLACE(name "(" OBJECT "J" parameters ")" result, function),
#define GET_AND_PUT(get, put, D, getter, putter) ENTRY(get, "", D, getter) ENTRY(put, D, "V", putter)
#define PLAIN(Type, kind, D) \
    GET_AND_PUT("get" #Type, "put" #Type, D, get_##Type, swap_##Type) \
    GET_AND_PUT("get" #Type "Volatile", "put" #Type "Volatile", D, get_##Type, swap_##Type) \
    GET_AND_PUT("get" #Type "Acquire", "put" #Type "Release", D, get_##Type, swap_##Type) \
    GET_AND_PUT("get" #Type "Opaque", "put" #Type "Opaque", D, get_##Type, swap_##Type)
#define UNALIGNED(Type, kind, D) \
    GET_AND_PUT("get" #Type "Unaligned", "put" #Type "Unaligned", D, get_##Type, swap_##Type)
#define EXCHANGE(Type, kind, D) ENTRY("compareAndExchange" #Type, D D, D, exchange_##Type)
#define ATOMIC(Type, kind, D) \
    EXCHANGE(Type, kind, D) \
    ENTRY("compareAndSet" #Type, D D, "Z", compare_and_set_##Type) \
    ENTRY("weakCompareAndSet" #Type, D D, "Z", compare_and_set_##Type) \
    ENTRY("getAndSet" #Type, D, D, swap_##Type)
#define ADD(Type, kind, D) ENTRY("getAndAdd" #Type, D, D, add_##Type)

#define USER_PLAIN_AS(name, Type, D) \
    GET_AND_PUT("get" name, "put" name, D, user_get_##Type, user_swap_##Type) \
    GET_AND_PUT("get" name "Volatile", "put" name "Volatile", D, user_get_##Type, user_swap_##Type)
#define USER_ATOMIC_AS(name, Type, D) \
    ENTRY("putOrdered" name, D, "V", user_swap_##Type) \
    ENTRY("compareAndSwap" name, D D, "Z", user_compare_and_set_##Type) \
    ENTRY("getAndSet" name, D, D, user_swap_##Type)
#define USER_PLAIN(Type, kind, D) USER_PLAIN_AS(#Type, Type, D)
#define USER_WORD(Type, kind, D) USER_ATOMIC_AS(#Type, Type, D) ENTRY("getAndAdd" #Type, D, D, user_add_##Type)

const Native unsafe_access_natives[] = {
    OF_CLASS("jdk/internal/misc/Unsafe"),
    REFERENCE_TYPE(PLAIN) REFERENCE_TYPE(ATOMIC)
    PRIMITIVE_TYPES(PLAIN) WORD_TYPES(ATOMIC) WORD_TYPES(ADD)
    WORD_TYPES(UNALIGNED) UNALIGNED(Short, 'S', "S") UNALIGNED(Char, 'C', "C")
    /* The JDK's own code for these swaps the whole word around the field. */
    SMALL_TYPES(EXCHANGE)

    OF_CLASS("sun/misc/Unsafe"),
    PRIMITIVE_TYPES(USER_PLAIN) WORD_TYPES(USER_WORD)
    USER_PLAIN_AS("Object", Reference, OBJECT) USER_ATOMIC_AS("Object", Reference, OBJECT)
    {},
};
// clang-format on
