/* The walk over a class file's method. Only code that is reached is translated, in order where possible. */
#include "runtime/translate/translator.h"

enum { SPARE_REGISTERS = 2, MAX_HANDLER_WORK = 1 << 28 };

uint32_t reach(Translator *t, uint32_t offset, uint32_t depth, uint16_t subroutine)
{
    Mark *mark = &t->marks[offset];
    if (!mark->queued && !mark->translated) {
        *mark = (Mark){(uint16_t)depth, subroutine, true, true, false};
        t->out.failed |= !VECTOR_PUSH(&t->queue, offset);
    }
    return offset;
}

static void mark_target(Translator *t, uint32_t offset)
{
    if (offset < t->code.length)
        t->marks[offset].is_target = true;
}

/* Returns the number of jsr instructions. */
static uint32_t mark_targets(Translator *t)
{
    const Code *code = &t->code;
    uint32_t calls = 0;
    for (uint32_t offset = 0, length; offset < code->length && (length = instruction_length(code, offset));
         offset += length) {
        Flow flow = opcode_info[code->bytes[offset]].flow;
        if (flow == FLOW_SWITCH) {
            Switch choice = switch_at(code, offset);
            mark_target(t, offset + choice.default_distance);
            for (uint32_t i = 0; i < choice.count; i++)
                mark_target(t, offset + switch_distance(&choice, i));
        } else if (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_JSR) {
            mark_target(t, offset + instruction_distance(code->bytes + offset));
        }
        if (flow == FLOW_JSR)
            mark_target(t, offset + length);
        calls += flow == FLOW_JSR;
    }
    for (uint32_t i = 0; i < code->handler_count; i++)
        mark_target(t, code_handler(code, i).target);
    return calls;
}

static void begin_block(Translator *t, uint32_t offset)
{
    t->depth = t->settled = t->marks[offset].depth;
    t->subroutine = t->marks[offset].subroutine;
    t->result_end = 0;
    builder_bind(&t->out, offset);
}

/* Goes on for as long as the next instruction has been reached and not translated. */
static void translate_from(Translator *t, uint32_t offset)
{
    begin_block(t, offset);
    while (!t->out.failed) {
        t->offset = t->out.here.offset = offset;
        t->next = offset + instruction_length(&t->code, offset);
        t->out.here.top = (uint16_t)next_home(t);
        t->marks[offset].translated = true;
        t->marks[offset].subroutine = t->subroutine;
        bool goes_on = translate_instruction(t);
        offset = t->next;
        const Mark *next = &t->marks[offset];
        if (goes_on && !next->is_target)
            continue;
        if (goes_on) {
            settle_from(t, 0);
            reach(t, offset, t->depth, t->subroutine);
        }
        if (goes_on && next->translated)
            emit_jump(&t->out, offset);
        if (!next->queued || next->translated)
            return;
        begin_block(t, offset);
    }
}

/* Reaches each handler whose range has been reached. False when there is no new one. */
static bool reach_handlers(Translator *t, size_t *work)
{
    for (uint32_t i = 0; i < t->code.handler_count; i++) {
        Handler handler = code_handler(&t->code, i);
        uint32_t offset = t->marks[handler.target].queued ? handler.end : handler.start;
        for (; offset < handler.end && !t->marks[offset].translated; offset++)
            ++*work;
        if (offset < handler.end)
            reach(t, handler.target, 1, t->marks[offset].subroutine);
    }
    *work += t->code.handler_count;
    return t->queue.count;
}

static void translate_all(Translator *t)
{
    size_t work = 0;
    reach(t, 0, 0, 0);
    do {
        while (t->queue.count && !t->out.failed) {
            uint32_t offset = t->queue.items[--t->queue.count];
            if (!t->marks[offset].translated)
                translate_from(t, offset);
        }
        if (work > MAX_HANDLER_WORK)
            t->out.failed =
                !fail(&t->out.thread->error, ERROR_LIMIT, "~%s.%s has too many handlers to be run",
                      t->out.method->owner->name->text, t->out.method->def->name->text);
    } while (!t->out.failed && reach_handlers(t, &work));
    for (uint32_t i = 0; i < t->code.handler_count; i++) {
        Handler handler = code_handler(&t->code, i);
        if (t->marks[handler.target].translated)
            t->out.failed |= !VECTOR_PUSH(
                &t->out.catches, (Catch){handler.start, handler.end, handler.target, handler.catch_type});
    }
}

Routine *translate_bytecode(Thread *thread, Method *method)
{
    const ClassDef *def = method->owner->def;
    Translator t = {.out = {thread, method}, .pool = def->pool, .code = code_of(def, method->def)};
    /* After the offsets' labels come one for the monitor's handler and one for each subroutine. */
    size_t length = t.code.length, label_count = length + length / 3 + 2,
           slots = t.code.max_stack + SPARE_REGISTERS;
    t.stack =
        calloc(1, slots * sizeof(Operand) + label_count * sizeof(uint32_t) + (length + 1) * sizeof(Mark));
    if (!t.stack || !VECTOR_RESERVE(&t.out.code, length / 2 + 4) ||
        !VECTOR_RESERVE(&t.out.places, length / 2 + 4)) {
        free(t.stack);
        t.out.failed = true;
        return builder_finish(&t.out);
    }
    t.out.labels = (uint32_t *)(t.stack + slots);
    t.marks = (Mark *)(t.out.labels + label_count);
    bool synchronized = method->def->flags & ACC_SYNCHRONIZED;
    t.references = mark_targets(&t) ? t.code.max_locals : 0;
    t.lock = t.code.max_locals + t.references;
    t.base = t.out.caught = t.lock + synchronized;
    t.out.register_count = t.base + (uint32_t)slots;
    if (synchronized)
        emit_lock(&t.out, t.lock);
    if (t.references)
        separate_references(&t);
    translate_all(&t);
    finish_subroutines(&t);
    if (synchronized)
        emit_unlock_handler(&t.out, t.lock, t.code.length);
    Routine *routine = builder_finish(&t.out);
    free(t.stack);
    free(t.queue.items);
    return routine;
}
