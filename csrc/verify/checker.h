/* The type checker (JVMS 4.10.1): one pass over each method, guided by its StackMapTable.
 *
 * It makes its checks in HotSpot's order, which decides the error of a class with several faults and the
 * classes that get loaded. */
#ifndef VERIFY_CHECKER_H
#define VERIFY_CHECKER_H

#include "verify/question.h"

/* In `marks`: an instruction starts here; it has the frame that is this much past MARK_FRAME. */
enum { MARK_START = 1, MARK_FRAME };

/* The quarters (base/release.h) whose updates began to refuse a jump by its distance alone, and dropped the
 * rule of check_handlers_throw. */
constexpr int BOUNDS_JUMPS = 17;
constexpr int DROPS_RETHROW_RULE = 18;

typedef struct Checker {
    Verifier *v;
    /* The current frame. Locals from `local_count` on are top; VT_NOTHING lies below the stack. */
    VType *locals, *stack, *top, *limit;
    VType *top_before; /* as the instruction began */
    size_t local_count;
    bool this_uninitialized;
    VType this_type, result;
    /* The first offset whose handlers may not have seen the current locals. */
    size_t handlers_due;
} Checker;

/* A view of any frame. */
typedef struct Frame {
    const VType *locals, *stack;
    size_t local_count, stack_count;
    uint32_t offset;
    bool this_uninitialized;
} Frame;

/* ---- check_report.c. Each `reject` returns false. ---- */

typedef enum Origin { FROM_NOWHERE, FROM_RULE, FROM_LOCAL, FROM_STACK, FROM_POOL, FROM_SIGNATURE } Origin;

/* A type, and where it comes from. */
typedef struct Evidence {
    VType type;
    Origin origin;
    size_t index; /* from a signature: the first character of the type's descriptor */
} Evidence;

typedef struct Fault {
    uint32_t offset;
    const char *reason; /* NULL when it is the type `found` */
    Evidence found, wanted;
    const Frame *current, *declared; /* to show, or NULL */
} Fault;

[[gnu::cold]] bool check_fail(Checker *c, const Fault *fault, const char *format, ...) PRINTF_LIKE(3, 4);
/* For a fault in the instruction at hand: in its bytes; in its types; in an index. */
[[gnu::cold]] bool reject_code(Checker *c, const char *format, ...) PRINTF_LIKE(2, 3);
[[gnu::cold]] bool reject_type(Checker *c, Evidence found, Evidence wanted, const char *format, ...)
    PRINTF_LIKE(4, 5);
[[gnu::cold]] bool reject_constant(Checker *c, uint32_t index);
[[gnu::cold]] bool reject_local(Checker *c, uint32_t index, const char *message);
[[gnu::cold]] bool reject_stack_size(Checker *c, bool overflow);
/* A ClassFormatError. */
[[gnu::cold]] bool reject_format(Checker *c, const char *format, ...) PRINTF_LIKE(2, 3);

#define NO_EVIDENCE ((Evidence){VT_NOTHING, FROM_NOWHERE, 0})

static inline Evidence by_rule(VType type)
{
    return (Evidence){type, FROM_RULE, 0};
}

static inline Evidence in_pool(VType type, uint32_t index)
{
    return (Evidence){type, FROM_POOL, index};
}

static inline Evidence last_popped(const Checker *c)
{
    return (Evidence){*c->top, FROM_STACK, (size_t)(c->top - c->stack)};
}

/* ---- check_tables.c and check_stackmap.c: what is checked before the first instruction. ---- */

/* HotSpot's private opcodes run from OPCODE_COUNT to this one. */
static inline unsigned last_private_opcode(const Verifier *v)
{
    return v->vm->feature <= 8 ? 234 : 238;
}

bool mark_instructions(Checker *c);
bool check_handler_table(Checker *c);
bool check_variable_ranges(Checker *c);
/* Fills the workspace's `frames`, and ends them with one that no offset reaches. */
bool read_stack_map(Checker *c);

/* ---- check_frame.c ---- */

Frame current_frame(const Checker *c);
Frame declared_frame(const Checker *c, const MapFrame *frame);
/* Sets up the frame that the method starts with. */
bool enter_method(Checker *c);
/* Takes `frame` as the current one, having checked that it may follow it when control `falls_through`. */
bool enter_frame(Checker *c, const MapFrame *frame, bool falls_through);
bool check_jump(Checker *c, int32_t distance);
/* Checks the current locals against each handler of the instruction at hand. */
bool check_handlers(Checker *c, bool this_uninitialized);
/* Changes every `from` in the current frame. */
bool replace_type(Checker *c, VType from, VType to);

/* The class or array whose descriptor is `text`; 0 for a primitive type, and when the run stops. */
VType type_named_by(Verifier *v, Text text);
bool differing_is_assignable(Verifier *v, VType from, VType to);
bool pop_differing(Checker *c, VType wanted);

static inline bool is_assignable(Verifier *v, VType from, VType to)
{
    return from == to || to == VT_TOP || differing_is_assignable(v, from, to);
}

static inline bool type_is_array(const Verifier *v, VType type)
{
    return type != VT_NULL && type_is_initialized(type) && verifier_symbol(v, type)->text[0] == '[';
}

static inline VType type_of(Type type)
{
    return type.name ? type.name : type_of_primitive(type.kind);
}

static inline bool check_due_handlers(Checker *c)
{
    return LIKELY(c->v->offset < c->handlers_due) || check_handlers(c, c->this_uninitialized);
}

static inline void locals_changed(Checker *c)
{
    if (c->v->code.handler_count)
        c->handlers_due = 0;
}

static inline bool push(Checker *c, VType type)
{
    if (UNLIKELY(c->top == c->limit))
        return reject_stack_size(c, true);
    *c->top++ = type;
    return true;
}

/* Each `pop` leaves what it took at `*c->top`. */
static inline bool pop(Checker *c, VType wanted)
{
    if (c->top[-1] != wanted)
        return pop_differing(c, wanted);
    c->top--;
    return true;
}

static inline bool pop_reference(Checker *c)
{
    if (UNLIKELY(!type_is_reference(c->top[-1])))
        return pop_differing(c, VT_ANY_REFERENCE);
    c->top--;
    return true;
}

static inline bool pop_any(Checker *c)
{
    return pop(c, c->top == c->stack ? VT_TOP : c->top[-1]);
}

/* A value takes one slot or two. */
static inline bool push_value(Checker *c, VType type)
{
    return push(c, type) && (!type_is_wide(type) || push(c, type_end(type)));
}

static inline bool pop_value(Checker *c, VType type)
{
    return (!type_is_wide(type) || pop(c, type_end(type))) && pop(c, type);
}

/* ---- check_rethrow.c ---- */

/* The older rule for a call of super() or this(): no handler that covers it may lead to a return. */
bool check_handlers_throw(Checker *c);

/* ---- check_members.c: the instructions that name a field or a method, which start at `at`. ---- */

bool check_field_access(Checker *c, const uint8_t *at);
bool check_invoke(Checker *c, const uint8_t *at);

#endif
