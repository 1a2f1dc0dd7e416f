/* Java objects and values. Objects never move, so C holds plain pointers to them.
 *
 * A reference field is the low half of an address: a heap never crosses a multiple of 4 GB, so any object
 * supplies the high half. Nothing here checks a type or a bound. */
#ifndef RUNTIME_OBJECT_H
#define RUNTIME_OBJECT_H

#include "link/layout.h"

typedef uint32_t Ref;

struct Object {
    Class *cls;
    uint32_t lock;  /* see monitor.h */
    int32_t length; /* of an array; in any other object, room for a field */
};

/* A register, an argument or a result. Make one only with the functions below: a boolean, byte, char, short
 * or int is kept sign-extended from 32 bits, so that `j` is right for it too. */
typedef union Value {
    int64_t j;
    int32_t i;
    float f;
    double d;
    Object *o;
} Value;

#define NO_VALUE ((Value){})

static inline Value int_value(int32_t i)
{
    return (Value){.j = i};
}

static inline Value long_value(int64_t j)
{
    return (Value){.j = j};
}

static inline Value float_value(float f)
{
    return int_value((Value){.f = f}.i);
}

static inline Value double_value(double d)
{
    return (Value){.d = d};
}

static inline Value object_value(const Object *o)
{
    return (Value){.o = (Object *)o};
}

static inline Ref ref_of(const Object *object)
{
    return (Ref)(uintptr_t)object;
}

/* `near` is any address in the same heap. */
static inline Object *ref_target(const void *near, Ref ref)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (Object *)(ref ? ((uintptr_t)near & ~(uintptr_t)UINT32_MAX) | ref : 0);
}

static inline void *object_at(const Object *object, size_t offset)
{
    return (char *)object + offset;
}

/* Reads a field or element whose descriptor starts with `kind`. */
static inline Value value_load(const void *near, const void *address, char kind)
{
    switch (kind) {
    case 'Z':
    case 'B':
        return int_value(*(const int8_t *)address);
    case 'C':
        return int_value(*(const uint16_t *)address);
    case 'S':
        return int_value(*(const int16_t *)address);
    case 'I':
    case 'F':
        return int_value(*(const int32_t *)address);
    case 'J':
    case 'D':
        return long_value(*(const int64_t *)address);
    default:
        return object_value(ref_target(near, *(const Ref *)address));
    }
}

static inline void value_store(void *address, char kind, Value value)
{
    if (kind == 'Z' || kind == 'B')
        *(int8_t *)address = (int8_t)(kind == 'Z' ? value.i & 1 : value.i);
    else if (kind == 'C' || kind == 'S')
        *(int16_t *)address = (int16_t)value.i;
    else if (kind == 'J' || kind == 'D')
        *(int64_t *)address = value.j;
    else
        *(int32_t *)address = value.i;
}

static inline void *array_data(const Object *array)
{
    return (void *)(array + 1);
}

/* The descriptor of an array's elements: L for any reference. */
static inline char array_kind(const Object *array)
{
    return (char)(array->cls->component->primitive ? array->cls->component->primitive : 'L');
}

static inline Object *array_get(const Object *array, size_t index)
{
    return ref_target(array, ((Ref *)array_data(array))[index]);
}

/* Does nothing when `array` is NULL, as after a failed allocation. */
static inline void array_set(Object *array, size_t index, const Object *element)
{
    if (array)
        ((Ref *)array_data(array))[index] = ref_of(element);
}

static inline size_t object_size(const Object *object)
{
    const Class *cls = object->cls;
    return cls->component ? sizeof(Object) + ((size_t)object->length << cls->element_shift)
                          : cls->instance_size;
}

/* The hidden pointer of an object whose role has one; NULL until it is set. */
static inline void **object_link(const Object *object)
{
    return (void **)object_at(object, OBJECT_LINK_OFFSET);
}

static inline Class *mirror_class(const Object *mirror)
{
    return *object_link(mirror);
}

/* Positive, and the same from run to run as far as allocation is. */
static inline int32_t object_hash(const Object *object)
{
    uint32_t hash =
        (uint32_t)hash_fold(ref_of(object) | UINT64_C(1) << 40, UINT64_C(0x9E3779B97F4A7C15)) >> 1;
    return hash ? (int32_t)hash : 1;
}

/* False for null. */
static inline bool object_is(const Object *object, const Class *type)
{
    return object && type && (object->cls == type || class_is_subtype(object->cls, type));
}

#endif
