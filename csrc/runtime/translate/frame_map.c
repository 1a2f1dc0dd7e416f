/* Which registers hold references before each instruction: those that do on every path to it. As in HotSpot's
 * interpreter, a local keeps its object alive until it is overwritten. */
#include "runtime/translate/routine.h"

/* In words merged and handlers looked at: about a second's worth. */
enum { MAX_WORK = 1 << 29 };

typedef struct Mapper {
    const Routine *routine;
    size_t words;
    uint64_t *maps;
    bool *reached, *changed;
    bool again; /* an instruction that has been passed has changed */
    uint32_t at;
    uint64_t work;
} Mapper;

static void set_bit(uint64_t *map, uint32_t bit, bool value)
{
    map[bit / 64] = (map[bit / 64] & ~(UINT64_C(1) << bit % 64)) | (uint64_t)value << bit % 64;
}

/* The bits of word `i` that are below `top`. */
static uint64_t below(size_t i, uint32_t top)
{
    return top / 64 > i ? UINT64_MAX : top / 64 < i ? 0 : (UINT64_C(1) << top % 64) - 1;
}

static void merge(Mapper *mapper, size_t target, const uint64_t *state)
{
    uint64_t *map = mapper->maps + target * mapper->words;
    bool first = !mapper->reached[target], changed = first;
    for (size_t i = 0; i < mapper->words; i++) {
        uint64_t merged = state[i] & (first ? below(i, mapper->routine->places[target].top) : map[i]);
        changed |= merged != map[i];
        map[i] = merged;
    }
    mapper->work += mapper->words;
    mapper->reached[target] = true;
    mapper->changed[target] |= changed;
    mapper->again |= changed && target <= mapper->at;
}

static void follow(Mapper *mapper, uint64_t *state)
{
    const Routine *routine = mapper->routine;
    const Instruction *instruction = &routine->code[mapper->at];
    const Place *place = &routine->places[mapper->at];
    const uint64_t *before = mapper->maps + mapper->at * mapper->words;
    mapper->work += place->unguarded ? 0 : routine->catch_count;
    for (uint32_t i = 0; !place->unguarded && i < routine->catch_count; i++) {
        if (place->offset < routine->catches[i].start || place->offset >= routine->catches[i].end)
            continue;
        for (size_t word = 0; word < mapper->words; word++)
            state[word] = before[word] & below(word, routine->caught);
        set_bit(state, routine->caught, true);
        merge(mapper, routine->catches[i].target, state);
    }
    memcpy(state, before, mapper->words * sizeof *state);
    if (place->writes)
        set_bit(state, instruction->a,
                place->writes == WRITES_REFERENCE ||
                    (place->writes == WRITES_COPY && state[instruction->b / 64] >> instruction->b % 64 & 1));
    if (place->writes == WRITES_WIDE)
        set_bit(state, instruction->a + 1U, false);
    if (place->leads & LEADS_ON)
        merge(mapper, mapper->at + 1, state);
    if (place->leads & LEADS_TO_TARGET)
        merge(mapper, (size_t)(instruction->x.target - routine->code), state);
    if (place->leads & LEADS_TO_CASES) {
        merge(mapper, instruction->x.cases->otherwise, state);
        for (uint32_t i = 0; i < instruction->x.cases->count; i++)
            merge(mapper, instruction->x.cases->items[i].target, state);
    }
}

static void set_arguments(const Method *method, uint64_t *state)
{
    const Signature *signature = signature_of(method->owner->loader->vm->symbols, method->def->descriptor);
    uint32_t slot = !(method->def->flags & ACC_STATIC);
    set_bit(state, 0, slot);
    for (unsigned i = 0; i < signature->count; slot += kind_slots(signature->parameters[i++].kind))
        set_bit(state, slot, signature->parameters[i].name);
}

/* False if it takes more than `allowance` of work. */
static bool settle(Mapper *mapper, uint64_t *state, uint64_t allowance)
{
    set_arguments(mapper->routine->method, state);
    merge(mapper, 0, state);
    while (mapper->again) {
        mapper->again = false;
        mapper->work += mapper->routine->length;
        for (mapper->at = 0; mapper->at < mapper->routine->length; mapper->at++) {
            if (!mapper->changed[mapper->at])
                continue;
            mapper->changed[mapper->at] = false;
            follow(mapper, state);
            if (mapper->work > allowance)
                return false;
        }
    }
    return true;
}

/* False if that is too much work. The maps stay NULL then, and when memory runs out. */
static bool make_maps(Routine *routine, uint64_t allowance)
{
    size_t words = map_words(routine), length = routine->length;
    uint64_t *state = calloc(1, words * sizeof *state + 2 * length);
    uint64_t *maps =
        state ? arena_alloc(&routine->method->owner->loader->arena, length * words * sizeof *maps) : NULL;
    bool *flags = maps ? (bool *)(state + words) : NULL;
    bool settled =
        !maps || settle(&(Mapper){routine, words, maps, flags, .changed = flags + length}, state, allowance);
    routine->maps = settled ? maps : NULL;
    free(state);
    return settled;
}

bool frame_maps_are_feasible(Routine *routine)
{
    uint64_t edges = 0;
    for (uint32_t i = 0; i < routine->length; i++) {
        const Place *place = &routine->places[i];
        edges += 2 + (place->unguarded ? 0 : routine->catch_count) +
                 (place->leads & LEADS_TO_CASES ? routine->code[i].x.cases->count : 0);
    }
    /* A chain of backward jumps takes a pass each, and each register can be lost in a pass of its own. */
    uint64_t most = (edges * map_words(routine) + (uint64_t)routine->length * routine->length) *
                    (routine->register_count + 1U);
    return most <= MAX_WORK || make_maps(routine, MAX_WORK);
}

const uint64_t *frame_map(const Frame *frame)
{
    Routine *routine = frame->routine;
    if (!routine->maps)
        make_maps(routine, UINT64_MAX);
    return routine->maps ? routine->maps + (size_t)(frame->pc - routine->code) * map_words(routine) : NULL;
}
