/* What the files of the DEX verifier share. Each function that gives false has set the thread's error. */
#ifndef VERIFY_DEX_INFERENCE_H
#define VERIFY_DEX_INFERENCE_H

#include "model/descriptor.h"
#include "verify/dex.h"

/* What a register holds. A constant can be taken for a number of either kind, and zero for null too. */
typedef enum Sort {
    SORT_NOTHING,
    SORT_ZERO,
    SORT_CONSTANT,
    SORT_INT,
    SORT_FLOAT,
    SORT_WIDE_CONSTANT,
    SORT_LONG,
    SORT_DOUBLE,
    SORT_UPPER_HALF,
    SORT_UNINITIALIZED, /* with the offset of its new-instance */
    SORT_UNINITIALIZED_THIS,
    SORT_NAMED,      /* a reference, with a Symbol */
    SORT_LOADED,     /* with a Class */
    SORT_UNRESOLVED, /* a reference of which nothing more is known */
} Sort;

/* A Sort in the low four bits, and what goes with it above them. */
typedef uint64_t Content;

static inline Sort sort_of(Content content)
{
    return (Sort)(content & 15);
}

static inline Content content_of(Sort sort, uintptr_t detail)
{
    return (Content)detail << 4 | sort;
}

static inline void *content_detail(Content content)
{
    return (void *)(uintptr_t)(content >> 4); // NOLINT(performance-no-int-to-ptr)
}

static inline bool holds_reference(Content content)
{
    return sort_of(content) >= SORT_NAMED || content == SORT_ZERO;
}

/* After a method's own registers come these. */
enum { EXTRA_RESULT, EXTRA_EXCEPTION, EXTRA_UNCONSTRUCTED, EXTRA_REGISTERS };

typedef struct DexInference {
    Thread *thread;
    const Method *method;
    const Pool *pool;
    Code code;
    uint32_t units, register_count;
    DexFacts *facts;
    Content **states; /* for each unit, the registers at a target that has been reached */
    Arena arena;
    Content *registers; /* before the current instruction; then after it */
    uint32_t offset;
    DexInstruction instruction;
    Content result;
    bool tests_types; /* it has an instance-of, after which ART narrows a type */
    bool again;
    bool judged;       /* the error is the verifier's own */
    int64_t work_left; /* for the class, in registers looked at */
    int64_t paced;     /* what was left when the thread was last told */
} DexInference;

bool dex_refuse(DexInference *d, const char *format, ...) PRINTF_LIKE(2, 3);

/* dex_types.c */
static inline Content content_named(const Symbol *name)
{
    return content_of(SORT_NAMED, (uintptr_t)name);
}

Content content_of_type(const DexInference *d, Type type);
/* The name of a reference's class; NULL for null and for one that is not resolved. */
Symbol *content_name(Content content);
bool join_contents(DexInference *d, Content *into, Content other);
bool read_primitive(DexInference *d, uint32_t reg, char kind);
bool read_reference(DexInference *d, uint32_t reg, Symbol *type);
bool read_typed(DexInference *d, uint32_t reg, Type type);
bool write_register(DexInference *d, uint32_t reg, Content content);
/* NULL, without an error, for a class that does not load. */
Class *load_quietly(DexInference *d, Symbol *name);

/* dex_effects.c: checks the current instruction's operands, and changes the registers as it does. */
bool apply_instruction(DexInference *d);

#endif
