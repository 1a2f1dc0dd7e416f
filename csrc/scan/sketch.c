#include "scan/sketch.h"

static bool repeats(const Stroke *stroke, const Stroke *earlier)
{
    return earlier->method == stroke->method && earlier->use.index == stroke->use.index &&
           earlier->use.opcode == stroke->use.opcode && earlier->use.kind == stroke->use.kind &&
           earlier->unconditional >= stroke->unconditional && earlier->caught == stroke->caught &&
           earlier->caught_in_callee == stroke->caught_in_callee;
}

static bool sketch_method(Sketcher *sketcher, const ClassDef *def, uint32_t place)
{
    Code code = code_of(def, &def->methods[place]);
    if (!method_uses(def, &def->methods[place], &sketcher->uses) ||
        !guards_find(&sketcher->guards, def, &code) ||
        !VECTOR_RESERVE(&sketcher->strokes, sketcher->strokes.count + sketcher->uses.count))
        return false;
    Certainty certainty = {};
    for (size_t i = 0; i < sketcher->uses.count; i++) {
        Use use = sketcher->uses.items[i];
        Stroke stroke = {use, (uint16_t)place,
                         use.kind == USE_INSTRUCTION && is_unconditional(&certainty, &code, use.offset),
                         guards_at(&sketcher->guards, use.offset, false),
                         guards_at(&sketcher->guards, use.offset, true)};
        uint32_t *recent = &sketcher->recent[use.index % COUNT_OF(sketcher->recent)];
        if (*recent && repeats(&stroke, &sketcher->strokes.items[*recent - 1]))
            continue;
        sketcher->strokes.items[sketcher->strokes.count++] = stroke;
        *recent = (uint32_t)sketcher->strokes.count;
    }
    return true;
}

Sketch *sketch_class(const ClassDef *def, Sketcher *sketcher)
{
    sketcher->strokes.count = 0;
    memset(sketcher->recent, 0, sizeof sketcher->recent);
    sketcher->uses.arguments = 0;
    bool ok = true;
    for (uint32_t i = 0; ok && i < def->method_count; i++)
        ok = !def->methods[i].code || sketch_method(sketcher, def, i);
    if (!ok && !uses_are_excessive(def, &sketcher->uses))
        return NULL;
    size_t count = ok ? sketcher->strokes.count : 0;
    Sketch *sketch = slab_alloc(&sketcher->slabs, sizeof *sketch + count * sizeof(Stroke));
    if (sketch)
        *sketch = (Sketch){!ok, count};
    if (sketch && count)
        memcpy(sketch->items, sketcher->strokes.items, count * sizeof(Stroke));
    return sketch;
}

void sketch_free(void *sketch)
{
    slab_free(sketch);
}

void sketcher_free(Sketcher *sketcher)
{
    free(sketcher->strokes.items);
    free(sketcher->uses.items);
    guards_free(&sketcher->guards);
    slabs_end(&sketcher->slabs);
}
