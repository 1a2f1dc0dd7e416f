/* Linking instructions as they first run. */
#include "link/reference.h"
#include "link/resolve.h"
#include "link/select.h"
#include "loader/describe.h"
#include "loader/loader.h"
#include "loader/thread.h"
#include "runtime/heap/space.h"
#include "runtime/interpret/interpret.h"
#include "runtime/invoke/linkage.h"

typedef struct Site {
    Thread *thread;
    Method *user;
    Instruction linked; /* what the instruction is to become */
    Value second;       /* and the second x of a call */
    Opcode opcode;
    uint32_t index;
    bool provisional;
} Site;

static void initialize_for(Site *site, Class *cls, const char *reason)
{
    Trigger outer = trigger_push(site->thread, reason, site->user->owner->name);
    initialize_class(site->thread, cls);
    site->thread->trigger = outer;
    /* Until a class is initialized, only the thread that does it can be in its static methods. */
    site->provisional = cls->state != STATE_INITIALIZED &&
                        !(cls == site->user->owner && (site->user->def->flags & ACC_STATIC));
}

static Operation link_constant(Site *site)
{
    Thread *thread = site->thread;
    Class *from = site->user->owner;
    const Pool *pool = from->def->pool;
    Tag tag = pool_tag(pool, site->index);
    Value *value = &site->linked.x.value;
    if (tag == TAG_STRING) {
        value->o = string_literal(thread, symbol_text(pool_symbol(pool, site->index)));
        keep_with_loader(thread, from->loader, value->o);
    } else if (tag == TAG_CLASS || !site->index) {
        value->o = class_mirror(thread, site->index ? resolve_class(thread, from, site->index) : from);
    } else {
        *value = resolve_dynamic_constant(thread, site->user, site->index);
    }
    return DO_CONST;
}

static Operation link_field(Site *site, const Field *field)
{
    Width width = width_of(field->def->descriptor->text[0]);
    if (site->opcode == OP_GETFIELD || site->opcode == OP_PUTFIELD) {
        /* The class may not be linked yet, if the only object at hand is null. */
        prepare_fields(site->thread, field->owner);
        site->linked.x.value.j = field->offset;
        return (site->opcode == OP_GETFIELD ? DO_GET_BOOLEAN : DO_PUT_BOOLEAN) + width;
    }
    initialize_for(site, field->owner, site->opcode == OP_GETSTATIC ? "getstatic in" : "putstatic in");
    site->linked.x.address = site->thread->error ? NULL : field->owner->statics + field->offset;
    return (site->opcode == OP_GETSTATIC ? DO_GET_STATIC_BOOLEAN : DO_PUT_STATIC_BOOLEAN) + width;
}

static Operation link_class_use(Site *site, Class *cls)
{
    site->linked.x.cls =
        site->opcode == OP_ANEWARRAY || site->opcode == OP_NEWARRAY ? class_array_of(site->thread, cls) : cls;
    switch (site->opcode) {
    case OP_NEW:
        initialize_for(site, cls, "new in");
        site->linked.b = (uint16_t)size_class_of(cls->instance_size);
        return DO_NEW;
    case OP_CHECKCAST:
        return DO_CAST;
    case OP_INSTANCEOF:
        return DO_INSTANCE_OF;
    default:
        return site->opcode == OP_MULTIANEWARRAY && site->linked.c > 1 ? DO_NEW_ARRAYS : DO_NEW_ARRAY;
    }
}

static Operation call_exactly(Site *site, Method *method, Operation operation)
{
    site->linked.x.routine = method && !site->thread->error ? routine_of(site->thread, method) : NULL;
    return operation;
}

static Operation call_adapter(Site *site, Linkage linkage)
{
    Thread *thread = site->thread;
    Loader *loader = site->user->owner->loader;
    site->second.o = linkage.appendix;
    keep_with_loader(thread, loader, linkage.appendix);
    if (linkage.adapter && linkage.adapter->owner->loader != loader)
        keep_with_loader(thread, loader, linkage.adapter->owner->mirror);
    return call_exactly(site, linkage.adapter, linkage.appendix ? DO_CALL_APPENDED : DO_CALL_STATIC);
}

static Operation link_dynamic_call(Site *site)
{
    Thread *thread = site->thread;
    Linkage linkage = {};
    if (link_call_site(thread, site->user, site->index, &linkage) || !error_is_linkage(thread->error))
        return call_adapter(site, linkage);
    Error *failure = error_plain_copy(thread->error);
    if (failure)
        error_clear(&failure->cause); /* HotSpot remembers none for a call site */
    if (failure && VECTOR_PUSH(&site->user->owner->loader->failures, failure))
        site->linked = (Instruction){.operation = DO_FAIL, .a = site->linked.a, .x.error = failure};
    else
        error_clear(&failure);
    return DO_LINK;
}

static Operation link_polymorphic(Site *site, const Method *method)
{
    Class *from = site->user->owner;
    Symbol *descriptor = pool_member(from->def->pool, site->index).descriptor;
    const Symbol *name = method->def->name;
    if (SYMBOL_IS(name, "invokeBasic"))
        return DO_CALL_HANDLE;
    if (!text_starts_with(symbol_text(name), TEXT("linkTo"))) {
        Linkage linkage = {};
        link_polymorphic_call(site->thread, from, method, descriptor, &linkage);
        return call_adapter(site, linkage);
    }
    if (SYMBOL_IS(name, "linkToNative"))
        fail(&site->thread->error, ERROR_UNSATISFIED_LINK, "native code cannot be called");
    site->linked.x.value.j = signature_of(site->thread->vm->symbols, descriptor)->slots - 1;
    site->second.j = SYMBOL_IS(name, "linkToVirtual") || SYMBOL_IS(name, "linkToInterface");
    return DO_CALL_MEMBER;
}

static Operation link_call(Site *site, Target target)
{
    Thread *thread = site->thread;
    Method *method = target.method;
    if (method_is_polymorphic(thread->vm, method))
        return link_polymorphic(site, method);
    if (site->opcode == OP_INVOKESTATIC) {
        initialize_for(site, method->owner, "invokestatic in");
        return call_exactly(site, method, DO_CALL_STATIC);
    }
    if (site->opcode == OP_INVOKESPECIAL)
        method = select_special(thread, site->user->owner, target.cls,
                                resolve_method(thread, site->user->owner, site->index, OP_INVOKESPECIAL));
    else if (site->opcode == OP_INVOKEINTERFACE ||
             (method_is_virtual(method) && !((method->def->flags | method->owner->flags) & ACC_FINAL)))
        return DO_CALL_VIRTUAL;
    return call_exactly(site, method, DO_CALL_DIRECT);
}

static Operation link_site(Site *site)
{
    Target target = {};
    if (site->opcode == OP_LDC)
        return link_constant(site);
    if (site->opcode == OP_INVOKEDYNAMIC)
        return link_dynamic_call(site);
    if (site->opcode == OP_NEWARRAY)
        target.cls = vm_primitive(site->thread, newarray_kind((uint8_t)site->index));
    else if (!site->index) /* A check that the DEX verifier has left until now, of the class named in x. */
        target.cls = loader_load_class(site->thread, site->user->owner->loader, site->linked.x.address);
    else
        link_reference(site->thread, site->user, site->opcode, site->index, &target);
    return site->thread->error ? DO_LINK
           : target.field      ? link_field(site, target.field)
           : target.method     ? link_call(site, target)
                               : link_class_use(site, target.cls);
}

/* A method can be translated only once its class is linked, which it is if the receiver is not null. */
static bool has_null_receiver(const Frame *frame, Opcode opcode)
{
    return (opcode == OP_INVOKEVIRTUAL || opcode == OP_INVOKESPECIAL) && !call_argument(frame, 0).o;
}

Operation link_instruction(Thread *thread, Frame *frame)
{
    Instruction *pc = frame->pc;
    const Place *place = frame_place(frame);
    Site site = {thread, frame->routine->method, *pc, NO_VALUE, (Opcode)place->opcode, place->index, false};
    if ((site.opcode == OP_CHECKCAST || site.opcode == OP_INSTANCEOF) && !frame->registers[pc->b].o) {
        if (site.opcode == OP_INSTANCEOF)
            frame->registers[pc->a] = NO_VALUE;
        return DO_LINK;
    }
    if (has_null_receiver(frame, site.opcode) &&
        link_reference(thread, site.user, site.opcode, site.index, &(Target){}))
        throw_null_pointer(thread);
    Operation operation = thread->error ? DO_LINK : link_site(&site);
    /* Java code has run meanwhile, and may have been through here. */
    if (pc->operation != DO_LINK)
        return thread->error ? DO_LINK : (Operation)pc->operation;
    if (thread->error) {
        if (site.linked.operation == DO_FAIL)
            *pc = site.linked;
        return DO_LINK;
    }
    site.linked.operation = site.provisional ? DO_LINK : operation;
    *pc = site.linked;
    if (operation >= DO_CALL_STATIC)
        pc[1].x.value = site.second;
    return operation;
}
