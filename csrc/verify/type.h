/* Verification types (JVMS 4.10.1.2) in 32 bits: a sort in the top four, and a payload below. A long or
 * double takes two slots, on the stack as in the locals. */
#ifndef VERIFY_TYPE_H
#define VERIFY_TYPE_H

#include "base/text.h"

typedef uint32_t VType;

enum { SORT_SHIFT = 28 };

/* The sorts are ordered so that each test below is one comparison. */
enum {
    /* Anything between this and the next is a class or an array. To the type checker it is the SymbolId of
     * the name; for type inference, see inference.h. */
    VT_NULL = 0,
    VT_UNINITIALIZED = 1 << SORT_SHIFT, /* plus the offset of its `new` */
    VT_UNINITIALIZED_THIS = VT_UNINITIALIZED + 0x10000,
    VT_INT = 2 << SORT_SHIFT,
    VT_FLOAT,
    VT_RETURN_ADDRESS = 3 << SORT_SHIFT, /* plus the offset of its subroutine */
    VT_TOP = 4 << SORT_SHIFT,            /* also stands for void */
    VT_LONG,
    VT_DOUBLE,
    VT_LONG_END, /* the second slots */
    VT_DOUBLE_END,
    /* No value has these. They lie below the stack, and say in messages what was wanted. */
    VT_NOTHING,
    VT_ANY_REFERENCE,
    VT_ANY_NARROW,
};

/* Null, a class or an array. */
static inline bool type_is_initialized(VType type)
{
    return type < VT_UNINITIALIZED;
}

static inline bool type_is_reference(VType type)
{
    return type < VT_INT;
}

static inline bool type_is_uninitialized(VType type)
{
    return type >> SORT_SHIFT == VT_UNINITIALIZED >> SORT_SHIFT;
}

static inline bool type_is_return_address(VType type)
{
    return type >> SORT_SHIFT == VT_RETURN_ADDRESS >> SORT_SHIFT;
}

/* Of category 1. */
static inline bool type_is_narrow(VType type)
{
    return type < VT_TOP;
}

static inline bool type_is_wide(VType type)
{
    return type - VT_LONG < 2;
}

static inline bool type_is_wide_end(VType type)
{
    return type - VT_LONG_END < 2;
}

static inline VType type_end(VType wide)
{
    return wide + (VT_LONG_END - VT_LONG);
}

/* For a primitive type's descriptor, or V. */
static inline VType type_of_primitive(char kind)
{
    return kind == 'V'   ? VT_TOP
           : kind == 'J' ? VT_LONG
           : kind == 'D' ? VT_DOUBLE
           : kind == 'F' ? VT_FLOAT
                         : VT_INT;
}

#endif
