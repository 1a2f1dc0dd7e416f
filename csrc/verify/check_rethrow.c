/* Whether the handlers of an instruction can lead to a return. The code that they reach may not have been
 * checked yet. */
#include "verify/checker.h"

typedef struct Search {
    Verifier *v;
    uint32_t *pending; /* offsets; each comes once, so the code's length bounds them */
    size_t pending_count;
    bool *seen;
} Search;

static void reach(Search *s, int64_t offset)
{
    if (verifier_is_start(s->v, offset) && !s->seen[offset]) {
        s->seen[offset] = true;
        s->pending[s->pending_count++] = (uint32_t)offset;
    }
}

static void reach_handlers(Search *s, uint32_t offset)
{
    for (uint32_t i = 0; i < s->v->code.handler_count; i++) {
        Handler handler = code_handler(&s->v->code, i);
        if (handler.start <= offset && offset < handler.end)
            reach(s, handler.target);
    }
}

static void reach_successors(Search *s, uint32_t offset)
{
    const Code *code = &s->v->code;
    uint32_t length = instruction_length(code, offset);
    if (!length)
        return;
    Flow flow = opcode_info[code->bytes[offset]].flow;
    if (flow <= FLOW_BRANCH)
        reach(s, offset + length);
    if (flow >= FLOW_BRANCH && flow <= FLOW_JUMP)
        reach(s, (int64_t)offset + instruction_distance(code->bytes + offset));
    if (flow == FLOW_SWITCH) {
        Switch choice = switch_at(code, offset);
        reach(s, (int64_t)offset + choice.default_distance);
        for (uint32_t i = 0; i < choice.count; i++)
            reach(s, (int64_t)offset + switch_distance(&choice, i));
    }
}

static bool search(Checker *c, Search *s)
{
    const Code *code = &s->v->code;
    reach_handlers(s, s->v->offset);
    while (s->pending_count && verifier_spend(s->v, code->handler_count)) {
        uint32_t offset = s->pending[--s->pending_count];
        if (code->bytes[offset] >= OP_IRETURN && code->bytes[offset] <= OP_RETURN)
            return reject_code(c, "Bad <init> method call from after the start of a try block");
        reach_handlers(s, offset);
        reach_successors(s, offset);
    }
    return verifier_spend(s->v, code->length);
}

bool check_handlers_throw(Checker *c)
{
    Verifier *v = c->v;
    if (!v->code.handler_count)
        return true;
    Search s = {v, calloc(v->code.length, sizeof *s.pending), 0, calloc(v->code.length, sizeof *s.seen)};
    bool ok = s.pending && s.seen ? search(c, &s) : verifier_no_memory(v);
    free(s.pending);
    free(s.seen);
    return ok;
}
