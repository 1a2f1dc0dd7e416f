/* jsr and ret.
 *
 * A return address is the jsr's offset. A ret jumps to a chain of tests, one for each jsr to its subroutine.
 * Callers may disagree on the type of a local that the subroutine leaves alone, which would hide a reference
 * from the collector. So in such a method each local has a second register for references. */
#include "runtime/translate/translator.h"

typedef struct Subroutine {
    uint32_t start;
    int32_t local;          /* where it stores its return address; -1 if it does not begin with that */
    uint16_t parent, depth; /* the latter at its ret */
    bool returns;
} Subroutine;

typedef struct Return {
    uint32_t from, to;
    uint16_t subroutine, caller;
} Return;

static uint32_t dispatch_label(const Translator *t, uint16_t subroutine)
{
    return t->code.length + subroutine;
}

static uint32_t address_register(const Translator *t)
{
    return t->out.register_count - 1;
}

void separate_references(Translator *t)
{
    const MethodDef *def = t->out.method->def;
    const Signature *signature = signature_of(t->pool->symbols, def->descriptor);
    t->out.failed |= !signature;
    for (uint32_t local = 0; local < t->references; local++)
        emit_constant(&t->out, t->references + local, 0, WRITES_REFERENCE);
    uint32_t local = !(def->flags & ACC_STATIC);
    if (local)
        emit_move(&t->out, t->references, 0, WRITES_COPY);
    for (unsigned i = 0; signature && i < signature->count;
         local += kind_slots(signature->parameters[i++].kind))
        if (signature->parameters[i].name)
            emit_move(&t->out, t->references + local, local, WRITES_COPY);
}

static uint16_t subroutine_at(Translator *t, uint32_t start)
{
    for (size_t i = 0; i < t->subroutines.count; i++)
        if (t->subroutines.items[i].start == start)
            return (uint16_t)(i + 1);
    const uint8_t *at = t->code.bytes + start;
    Opcode opcode = (Opcode)at[*at == OP_WIDE];
    bool stores = opcode == OP_ASTORE || (opcode >= OP_ASTORE_0 && opcode <= OP_ASTORE_3);
    Subroutine subroutine = {start, stores ? (int32_t)instruction_local(at) : -1, t->subroutine, 0, false};
    t->out.failed |= !VECTOR_PUSH(&t->subroutines, subroutine);
    return (uint16_t)t->subroutines.count;
}

void translate_jsr(Translator *t, uint32_t target)
{
    uint16_t number = subroutine_at(t, target);
    settle_from(t, 0);
    t->out.failed |= !VECTOR_PUSH(&t->returns, (Return){t->offset, t->next, number, t->subroutine});
    if (t->out.failed)
        return;
    /* It passes for a reference, as it is stored like one, and is too small to be taken for an object. */
    emit_constant(&t->out, next_home(t), t->offset, WRITES_REFERENCE);
    emit_jump(&t->out, reach(t, target, t->depth + 1, number));
    if (t->subroutines.items[number - 1].returns)
        reach(t, t->next, t->subroutines.items[number - 1].depth, t->subroutine);
}

void translate_ret(Translator *t, uint32_t local)
{
    /* A ret may leave several nested subroutines at once. */
    uint16_t number = t->subroutine;
    while (number && t->subroutines.items[number - 1].local != (int32_t)local)
        number = t->subroutines.items[number - 1].parent;
    number = number ? number : t->subroutine;
    settle_from(t, 0);
    Subroutine *subroutine = number ? &t->subroutines.items[number - 1] : NULL;
    if (!subroutine || (subroutine->returns && subroutine->depth != t->depth)) {
        emit_end(&t->out, DO_FAIL, 0);
        return;
    }
    emit_move(&t->out, address_register(t), t->references + local, WRITES_PRIMITIVE);
    emit_jump(&t->out, dispatch_label(t, number));
    for (size_t i = 0; !subroutine->returns && i < t->returns.count; i++)
        if (t->returns.items[i].subroutine == number)
            reach(t, t->returns.items[i].to, t->depth, t->returns.items[i].caller);
    subroutine->returns = true;
    subroutine->depth = (uint16_t)t->depth;
}

void finish_subroutines(Translator *t)
{
    t->out.here.unguarded = true;
    for (size_t number = 1; number <= t->subroutines.count; number++) {
        builder_bind(&t->out, dispatch_label(t, (uint16_t)number));
        for (size_t i = 0; t->subroutines.items[number - 1].returns && i < t->returns.count; i++)
            if (t->returns.items[i].subroutine == number)
                emit_branch(&t->out, DO_IF_EQ_K, address_register(t), (int32_t)t->returns.items[i].from,
                            t->returns.items[i].to);
        emit_end(&t->out, DO_FAIL, 0);
    }
    free(t->subroutines.items);
    free(t->returns.items);
}
