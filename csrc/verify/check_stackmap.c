/* Reads a StackMapTable (JVMS 4.7.4). A frame shares its locals with the one before it where it can. */
#include "verify/checker.h"

enum { ITEM_UNINITIALIZED_THIS = 6, ITEM_OBJECT, ITEM_UNINITIALIZED };

/* The first frame type of each kind. */
enum { ONE_ITEM = 64, RESERVED = 128, ONE_ITEM_EXTENDED = 247, SAME_EXTENDED = 251, FULL = 255 };

typedef struct MapReader {
    Checker *c;
    Verifier *v;
    Cursor in;
    MapFrame frame; /* the last one, as it turns into the next */
} MapReader;

/* HotSpot does not fall back on type inference after these, so they stop the run. */
static bool malformed(const MapReader *r, const char *problem)
{
    Buffer message = {};
    buffer_format(&message, "StackMapTable format error: %s",
                  r->in.overrun ? "access beyond the end of attribute" : problem);
    verifier_fail(r->v, ERROR_CLASS_FORMAT, 0, &message);
    r->v->stopped = true;
    return false;
}

static bool read_type(MapReader *r, VType *type)
{
    static const VType plain[] = {
        VT_TOP, VT_INT, VT_FLOAT, VT_DOUBLE, VT_LONG, VT_NULL, VT_UNINITIALIZED_THIS};
    const Verifier *v = r->v;
    unsigned tag = cursor_u1(&r->in);
    uint32_t operand = tag == ITEM_OBJECT || tag == ITEM_UNINITIALIZED ? cursor_u2(&r->in) : 0;
    if (r->in.overrun || tag > ITEM_UNINITIALIZED)
        return malformed(r, "bad verification type");
    if (tag == ITEM_OBJECT) {
        if (pool_tag(&v->pool, operand) != TAG_CLASS)
            return malformed(r, "bad class index");
        *type = pool_symbol_id(&v->pool, operand);
    } else if (tag == ITEM_UNINITIALIZED) {
        if (!verifier_is_start(v, operand) || v->code.bytes[operand] != OP_NEW)
            return reject_format(r->c, "StackMapTable format error: bad offset for Uninitialized");
        *type = VT_UNINITIALIZED + operand;
    } else {
        *type = plain[tag];
    }
    return true;
}

static bool bad_size(const MapReader *r)
{
    return reject_format(r->c, "StackMapTable format error: bad type array size");
}

/* Adds `count` types to the frame's locals or stack, which lie at the end of their vector. */
static bool read_types(MapReader *r, size_t count, bool locals)
{
    Verifier *v = r->v;
    Types *types = locals ? &v->space->map_locals : &v->space->map_stacks;
    if (!VERIFIER_RESERVE(v, types, types->count + count * 2))
        return false;
    bool ok = true;
    while (count-- && !v->stopped) {
        VType type = VT_TOP;
        ok &= read_type(r, &type);
        types->items[types->count++] = type;
        if (type_is_wide(type))
            types->items[types->count++] = type_end(type);
        r->frame.this_uninitialized |= locals && type == VT_UNINITIALIZED_THIS;
    }
    uint32_t *size = locals ? &r->frame.local_count : &r->frame.stack_count;
    *size = (uint32_t)types->count - (locals ? r->frame.locals : r->frame.stack);
    return ok && (*size <= (locals ? v->code.max_locals : v->code.max_stack) || bad_size(r));
}

/* Puts a copy of the frame's locals at the end of `map_locals`, unless they are there already. */
static bool move_locals_to_end(MapReader *r)
{
    Types *types = &r->v->space->map_locals;
    MapFrame *frame = &r->frame;
    if (frame->locals + frame->local_count == types->count)
        return true;
    if (!verifier_spend(r->v, frame->local_count) ||
        !VERIFIER_RESERVE(r->v, types, types->count + frame->local_count))
        return false;
    memcpy(types->items + types->count, types->items + frame->locals, frame->local_count * sizeof(VType));
    frame->locals = (uint32_t)types->count;
    types->count += frame->local_count;
    return true;
}

static bool chop(MapReader *r, unsigned count)
{
    MapFrame *frame = &r->frame;
    const VType *locals = r->v->space->map_locals.items + frame->locals;
    for (; count; count--) {
        if (!frame->local_count)
            return bad_size(r);
        frame->local_count -= type_is_wide_end(locals[frame->local_count - 1]) ? 2 : 1;
    }
    if (!frame->this_uninitialized)
        return true;
    frame->this_uninitialized = false;
    for (uint32_t i = 0; i < frame->local_count; i++)
        frame->this_uninitialized |= locals[i] == VT_UNINITIALIZED_THIS;
    return verifier_spend(r->v, frame->local_count);
}

static bool read_counted_types(MapReader *r, bool locals)
{
    size_t count = cursor_u2(&r->in);
    return r->in.overrun ? malformed(r, "") : read_types(r, count, locals);
}

static bool read_frame(MapReader *r)
{
    MapFrame *frame = &r->frame;
    unsigned type = cursor_u1(&r->in);
    frame->offset += 1 + (type < RESERVED ? type % ONE_ITEM : cursor_u2(&r->in));
    frame->stack = (uint32_t)r->v->space->map_stacks.count;
    frame->stack_count = 0;
    if (r->in.overrun || (type >= RESERVED && type < ONE_ITEM_EXTENDED))
        return malformed(r, "reserved frame type");
    if (type < ONE_ITEM || type == SAME_EXTENDED)
        return true;
    if (type <= ONE_ITEM_EXTENDED)
        return read_types(r, 1, false);
    if (type < SAME_EXTENDED)
        return chop(r, SAME_EXTENDED - type);
    if (type < FULL)
        return move_locals_to_end(r) && read_types(r, type - SAME_EXTENDED, true);
    frame->locals = (uint32_t)r->v->space->map_locals.count;
    frame->this_uninitialized = false;
    return read_counted_types(r, true) && read_counted_types(r, false);
}

static bool read_frames(MapReader *r)
{
    Verifier *v = r->v;
    Workspace *space = v->space;
    size_t count = cursor_u2(&r->in), local_count = r->frame.local_count;
    if (r->in.overrun)
        return malformed(r, "");
    /* From JDK 25 on, the attribute's end bounds the frames, and an empty table's is not looked at. */
    bool bounded = v->vm->feature >= 25;
    if (!count && bounded)
        return true;
    if (!VERIFIER_RESERVE(v, &space->frames, count + 1) ||
        !VERIFIER_RESERVE(v, &space->map_stacks, (size_t)1) ||
        !VERIFIER_RESERVE(v, &space->map_locals, local_count + 1))
        return false;
    memcpy(space->map_locals.items, r->c->locals, local_count * sizeof(VType));
    space->map_locals.count = local_count;
    space->map_stacks.count = 0;
    for (; count && (!bounded || cursor_left(&r->in)); count--) {
        if (!read_frame(r))
            return false;
        if (!verifier_is_start(v, r->frame.offset)) {
            Frame frame = declared_frame(r->c, &r->frame);
            return check_fail(r->c, &(Fault){.reason = "Invalid stackmap specification.", .current = &frame},
                              "StackMapTable error: bad offset");
        }
        space->marks.items[r->frame.offset] = MARK_FRAME + (uint32_t)space->frames.count;
        space->frames.items[space->frames.count++] = r->frame;
    }
    return (!count && !cursor_left(&r->in)) || malformed(r, "wrong attribute size");
}

bool read_stack_map(Checker *c)
{
    Verifier *v = c->v;
    Workspace *space = v->space;
    const uint8_t *attribute = v->def->bytes + v->method->stack_map;
    space->frames.count = 0;
    if (v->method->stack_map && load_u4(attribute)) {
        MapReader r = {c,
                       v,
                       cursor_over(attribute + 4, load_u4(attribute)),
                       {.offset = UINT32_MAX, /* so that the first frame's is its delta */
                        .local_count = (uint32_t)c->local_count,
                        .this_uninitialized = c->this_uninitialized}};
        if (!read_frames(&r))
            return false;
    }
    if (!VERIFIER_RESERVE(v, &space->frames, space->frames.count + 1))
        return false;
    space->frames.items[space->frames.count].offset = UINT32_MAX;
    return true;
}
