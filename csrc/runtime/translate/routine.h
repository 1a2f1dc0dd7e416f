/* The register form: what a method is translated to at its first call, whatever its file format.
 *
 * A frame has 8-byte registers, the arguments first. A long or double has two numbers and lives in the lower.
 * Translation resolves nothing: an instruction that needs a reference starts as LINK, and is rewritten when
 * it first runs. An instruction that throws has not written its result. */
#ifndef RUNTIME_TRANSLATE_ROUTINE_H
#define RUNTIME_TRANSLATE_ROUTINE_H

#include "runtime/frames.h"
#include "runtime/natives/natives.h"

typedef enum Operation {
#define OPERATION(name) DO_##name,
#include "runtime/translate/operations.def"
#undef OPERATION
} Operation;

typedef enum Width {
    WIDTH_BOOLEAN,
    WIDTH_BYTE,
    WIDTH_CHAR,
    WIDTH_SHORT,
    WIDTH_32,
    WIDTH_64,
    WIDTH_REFERENCE
} Width;

Width width_of(char kind);

typedef struct Routine Routine;

/* A switch's targets are numbers of instructions, and its keys ascend. */
typedef struct Cases {
    uint32_t count, otherwise;
    struct Case {
        int32_t key;
        uint32_t target;
    } items[];
} Cases;

enum { NAMED_ARGUMENTS = 4, CALL_LENGTH = 2 };

typedef struct Instruction {
    union {
        struct {
            uint16_t operation, a;
            union {
                struct {
                    uint16_t b, c;
                };
                int32_t constant;
            };
        };
        uint16_t arguments[NAMED_ARGUMENTS];
    };
    union {
        Value value;
        struct Instruction *target;
        Cases *cases;
        Routine *routine;
        Class *cls;
        void *address;
        Error *error;
        NativeFunction *function;
        Shortcut *shortcut;
    } x;
} Instruction;

/* What an instruction leaves in register `a`. */
typedef enum Writes { WRITES_NOTHING, WRITES_PRIMITIVE, WRITES_WIDE, WRITES_REFERENCE, WRITES_COPY } Writes;
/* Where control can go from it: on, to x, or to its Cases. */
typedef enum Leads { LEADS_ON = 1, LEADS_TO_TARGET = 2, LEADS_TO_CASES = 4 } Leads;

/* What is known of an instruction and seldom needed. */
typedef struct Place {
    uint32_t offset;     /* in the method's own code */
    uint32_t index : 24; /* of its pool entry */
    uint32_t opcode : 8; /* the JVM instruction that links the same way */
    uint16_t top;        /* the registers from here up are dead before it */
    uint8_t writes;
    uint8_t leads : 3;
    uint8_t unguarded : 1; /* no handler applies, or it cannot throw */
} Place;

typedef struct Catch {
    uint32_t start, end; /* offsets */
    uint32_t target;     /* an instruction's number */
    uint32_t type;       /* a pool index; 0 for any */
} Catch;

struct Routine {
    Instruction *entry;
    uint32_t frame_size; /* bytes */
    uint16_t argument_slots;
    char getter; /* if all it does is return a field of its receiver, that field's kind */
    uint32_t getter_offset;
    Method *method; /* NULL for the frame from which C calls Java */
    Instruction *code;
    const Place *places;
    const Catch *catches;
    uint32_t length, catch_count;
    uint16_t register_count;
    uint16_t caught; /* the register that a handler finds its exception in; those below it survive a throw */
    bool is_native;
    void *data;
    uint64_t *maps; /* once a collection has met it */
};

struct Frame {
    Routine *routine;
    Instruction *pc; /* while it calls, or C runs */
    Frame *caller;
    Value registers[];
};

enum { FRAME_HEADER_SLOTS = sizeof(Frame) / sizeof(Value) };

Routine *routine_translate(Thread *thread, Method *method);

/* The method's class is linked. NULL with an error, as for a method that has no body. */
static inline Routine *routine_of(Thread *thread, Method *method)
{
    return LIKELY(method->routine) ? method->routine : routine_translate(thread, method);
}

static inline const Place *frame_place(const Frame *frame)
{
    return &frame->routine->places[frame->pc - frame->routine->code];
}

static inline size_t map_words(const Routine *routine)
{
    return (size_t)routine->register_count / 64 + 1;
}

/* False if a collection, which cannot be interrupted, would take too long over its maps. When that is in
 * doubt they are made now. */
bool frame_maps_are_feasible(Routine *routine);
/* A bit for each register that holds a reference where the frame is. NULL when memory runs out. */
const uint64_t *frame_map(const Frame *frame);

#endif
