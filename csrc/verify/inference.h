/* Verification by type inference (JVMS 4.10.2), for classes without stack maps.
 *
 * Its merges are not associative and load classes as they go, so the verdict depends on their order. It
 * therefore keeps a state for every instruction and sweeps over them as the JDK's verifier does. States
 * share their parts, which never change once made. */
#ifndef VERIFY_INFERENCE_H
#define VERIFY_INFERENCE_H

#include "base/arena.h"
#include "verify/question.h"

/* A class or array type is its dimensions, above the number of its element. The first numbers are those of
 * the primitive types; the rest index `elements`. */
enum { DIMENSION = 1 << 20, FIRST_CLASS_ELEMENT = 128 };

/* A merge can yield a class that the loader does not know by that name, so a name alone is not enough. */
typedef struct Element {
    SymbolId name;
    Class *cls; /* once it is loaded */
} Element;

typedef struct StackSlot {
    VType type;
    uint32_t height; /* counting this slot */
    const struct StackSlot *below;
} StackSlot;

enum {
    UNCONSTRUCTED = 1, /* on some path, `this` has not been initialized */
    MUST_THROW = 2,    /* on some path, its initialization failed */
};

typedef struct State {
    const StackSlot *stack; /* its top */
    const VType *locals;    /* those past `local_count` hold nothing */
    /* The subroutines in progress, outermost first. Each takes `call_size` words: its offset, and a bit for
     * each local that it has touched. */
    const uint32_t *calls;
    uint32_t local_count, call_count;
    uint8_t flags;
} State;

typedef struct Instruction {
    State state; /* on entry; it has no stack until it is reached */
    uint32_t offset;
    VType operand; /* the class that it names, or whose member it names */
    /* A subroutine's start has its last jsr, and each jsr the one before it and the ret that answers it. */
    struct Instruction *last_call, *previous_call, *ret;
    bool changed;
} Instruction;

typedef struct Inference {
    Verifier *v;
    VECTOR(Element) elements;
    Table named;   /* a name's Symbol to its type */
    Table unnamed; /* a Class met only as a superclass, and its name's Symbol, to its type */
    VType object, throwable, cloneable, serializable, this_type, super_type;

    /* For the method at hand. `marks` holds one more than each instruction's place. */
    Arena arena;
    Instruction *instructions, *end;
    Instruction *first_changed;
    const StackSlot **caught; /* the stack that each handler starts with */
    size_t call_size;
    VType result;
} Inference;

/* ---- inference.c ---- */

/* Both return false. The second is for a value of the wrong class. */
[[gnu::cold]] bool infer_reject(Inference *n, const char *format, ...) PRINTF_LIKE(2, 3);
[[gnu::cold]] bool infer_mismatch(Inference *n, VType found, VType wanted, const char *message);
/* Zeroed, and lasting as long as the method; NULL stops the run. */
void *infer_allocate(Inference *n, size_t size);
bool infer_push(Inference *n, const StackSlot **stack, VType type);

static inline Instruction *instruction_at(const Inference *n, uint32_t offset)
{
    return &n->instructions[n->v->space->marks.items[offset] - 1];
}

/* ---- infer_lattice.c. When the run stops, each of these gives VT_TOP or false. ---- */

bool lattice_open(Inference *n);
void lattice_close(Inference *n);
/* `name` is a class's or an array's. */
VType lattice_named(Inference *n, SymbolId name);
VType lattice_merge(Inference *n, VType a, VType b);
bool lattice_is_assignable(Inference *n, VType from, VType to);

static inline unsigned dimensions_of(VType type)
{
    return type_is_initialized(type) ? type / DIMENSION : 0;
}

/* The name of a class; 0 for any other type. */
static inline SymbolId lattice_name(const Inference *n, VType type)
{
    return type >= FIRST_CLASS_ELEMENT && type < DIMENSION
               ? n->elements.items[type - FIRST_CLASS_ELEMENT].name
               : 0;
}

/* A primitive type as the element of an array. JDK 8 does not tell booleans from bytes. */
static inline VType lattice_primitive(const Inference *n, char kind)
{
    return (VType)(kind == 'Z' && n->v->vm->feature <= 8 ? 'B' : kind);
}

static inline VType lattice_type(Inference *n, Type type)
{
    return type.name ? lattice_named(n, type.name) : type_of_primitive(type.kind);
}

/* ---- infer_operands.c: the static constraints (JVMS 4.9.1), which hold for unreachable code too. ---- */

bool infer_instructions(Inference *n);

/* ---- infer_effects.c ---- */

/* Turns `state` from the one before `instruction` into the one after it. */
bool infer_effect(Inference *n, const Instruction *instruction, State *state);
/* Changes each local or stack slot whose type is `from` to `to`; VT_NOTHING stands for every object that a
 * `new` has left uninitialized. With `touch`, subroutines in progress count those locals as theirs. */
bool infer_replace(Inference *n, State *state, VType from, VType to, bool touch);

#endif
