/* What type checking and type inference share: one run over one class, its limits and its errors.
 *
 * A run is *live* when it has a thread and a class; otherwise it is a precheck, which loads nothing and
 * reports no error. */
#ifndef VERIFY_VERIFIER_H
#define VERIFY_VERIFIER_H

#include "classfile/code.h"
#include "model/descriptor.h"
#include "verify/type.h"
#include "verify/verify.h"

/* JVMS 4.10: stack maps came with version 50, and are required from 51. */
enum { STACK_MAP_VERSION = 50 };

typedef struct KnownNames {
    SymbolId object, string, class_, throwable, cloneable, serializable, method_handle, method_type;
} KnownNames;

/* A frame of a StackMapTable. */
typedef struct MapFrame {
    uint32_t offset;
    uint32_t locals, stack; /* where they start in `map_locals` and `map_stacks` */
    uint32_t local_count, stack_count;
    bool this_uninitialized;
} MapFrame;

typedef VECTOR(VType) Types;

/* Its vectors keep their memory from method to method and from class to class. */
typedef struct Workspace {
    KnownNames known;
    VECTOR(struct Question) questions;
    VECTOR(uint32_t) question_index; /* a hash set of places in `questions`, plus one */
    VECTOR(uint32_t) marks;          /* for each offset of the code; 0 inside an instruction */
    VECTOR(MapFrame) frames;
    Types map_locals, map_stacks, slots;
    Buffer text;
} Workspace;

typedef struct Verifier {
    const VM *vm;
    const ClassDef *def;
    Pool pool;
    Thread *thread; /* NULL in a precheck */
    Class *cls;     /* likewise */
    Workspace *space;
    SymbolId this_name, super_name; /* the latter is 0 for java.lang.Object */
    const MethodDef *method;
    Code code;
    uint32_t offset;                 /* of the instruction at hand */
    int64_t steps_left, steps_later; /* until the next poll, and after it */
    SymbolId missing;                /* the class that did not load */
    bool judged;                     /* the error is the verifier's own, about the code */
    /* The run ended without a verdict on the code: a class did not load, or a limit was met. The error
     * stands, so whatever would reject the class afterwards does nothing. */
    bool stopped;
} Verifier;

/* All of these return false. */
bool verifier_no_memory(Verifier *v);
bool verifier_over_limit(Verifier *v);
/* Fails with `message`, which it frees, and with the class, the method and `offset` as details. */
bool verifier_fail(Verifier *v, ErrorKind kind, uint32_t offset, Buffer *message);
/* Adds to that error the class that was `found` and the one `wanted`. Either may be NULL. */
bool verifier_blame(Verifier *v, const Symbol *found, const Symbol *wanted);

/* Whether anyone will read the message of a rejection. */
static inline bool verifier_reports(const Verifier *v)
{
    return v->thread && !v->stopped;
}

/* Polls, and goes on with more of the class's steps. A precheck cannot poll, and so gives up. */
bool verifier_take_steps(Verifier *v);

static inline bool verifier_spend(Verifier *v, size_t steps)
{
    v->steps_left -= (int64_t)steps;
    return LIKELY(v->steps_left >= 0) || verifier_take_steps(v);
}

/* VECTOR_RESERVE within the limit, and with an error. */
#define VERIFIER_RESERVE(v, vector, wanted)                \
    ((wanted) * sizeof *(vector)->items > MAX_VERIFY_BYTES \
         ? verifier_over_limit(v)                          \
         : VECTOR_RESERVE(vector, wanted) || verifier_no_memory(v))

static inline Symbol *verifier_symbol(const Verifier *v, SymbolId id)
{
    return symbol_at(v->pool.symbols, id);
}

/* 0 when memory runs out, which stops the run. */
SymbolId verifier_intern(Verifier *v, Text text);

/* NULL when memory runs out, which stops the run. */
static inline const Signature *verifier_signature(Verifier *v, Symbol *descriptor)
{
    const Signature *signature = signature_of(v->pool.symbols, descriptor);
    if (UNLIKELY(!signature))
        verifier_no_memory(v);
    return signature;
}

/* HotSpot orders methods by the addresses of their names. It makes those of the initializers at startup, and
 * most others as it parses. The `step`th of twice `method_count` steps in that order gives a method with
 * code, or NULL. */
static inline const MethodDef *verifier_method_at(const Verifier *v, uint32_t step)
{
    bool early = step < v->def->method_count;
    const MethodDef *method = &v->def->methods[early ? step : step - v->def->method_count];
    bool is_initializer = method->name->text[0] == '<';
    return method->code && is_initializer == early ? method : NULL;
}

/* Makes `method` the one at hand, with all of its `marks` 0. */
bool verifier_begin_method(Verifier *v, const MethodDef *method);

/* Whether an instruction starts at `offset`, once `marks` are set. */
static inline bool verifier_is_start(const Verifier *v, int64_t offset)
{
    return (uint64_t)offset < v->code.length && v->space->marks.items[offset];
}

/* Whether a range of instructions may end at `offset`. */
static inline bool verifier_is_end(const Verifier *v, uint32_t offset)
{
    return offset == v->code.length || verifier_is_start(v, offset);
}

/* Whether the field reference `index` names the class itself and a field that it declares: a constructor
 * may set those before it calls super(). */
bool verifier_owns_field(Verifier *v, uint32_t index);

/* The primitive type, or the name of the class, that a constant with this tag has; 0 for other tags. */
VType verifier_constant_type(const Verifier *v, Tag tag);

/* The static constraints on the switch at hand (JVMS 4.9.1). */
bool switch_is_well_padded(const Verifier *v);
bool switch_is_sorted(const Switch *choice);

/* The descriptor of the elements that an array load or store moves: A for references, B for booleans too. */
static inline char array_access_kind(unsigned opcode)
{
    return "IJFDABCS"[opcode - (opcode >= OP_IASTORE ? OP_IASTORE : OP_IALOAD)];
}

/* For pop, dup, swap and their like: whether taking only the top `taken` slots must leave longs and doubles
 * whole. Where it need not, two slots go together. */
static inline bool shuffle_cuts_at(unsigned opcode, size_t taken)
{
    bool pair_on_top = opcode == OP_POP2 || (opcode >= OP_DUP2 && opcode <= OP_DUP2_X2);
    return taken == (pair_on_top ? 2 : 1) || !opcode_info[opcode].pops[taken];
}

/* The two verifiers. Each goes over every method. */
bool check_types(Verifier *v);
bool infer_types(Verifier *v);

#endif
