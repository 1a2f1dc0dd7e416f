/* Choosing a method's body: a function in C, or its own code. */
#include "classfile/code.h"
#include "link/link.h"
#include "loader/describe.h"
#include "runtime/class_space.h"
#include "runtime/translate/builder.h"
#include "source/source.h"

/* Closes the gaps after longs and doubles, since C takes one Value for each parameter. */
static Routine *wrap_native(Thread *thread, Method *method, Native native, void *data)
{
    uint32_t labels[1];
    Builder builder = {thread, method, .labels = labels, .here = {.top = UINT16_MAX}};
    const Signature *signature = signature_of(thread->vm->symbols, method->def->descriptor);
    builder.failed = !signature;
    uint32_t receiver = !(method->def->flags & ACC_STATIC),
             lock = receiver + (signature ? signature->slots : 0);
    bool synchronized = method->def->flags & ACC_SYNCHRONIZED;
    builder.caught = lock + synchronized;
    builder.register_count = builder.caught + 1;
    if (synchronized)
        emit_lock(&builder, lock);
    for (uint32_t i = 0, slot = receiver; signature && i < signature->count;
         slot += kind_slots(signature->parameters[i++].kind))
        emit_move(&builder, receiver + i, slot, WRITES_COPY);
    bool goes_on = synchronized && signature;
    Writes writes = goes_on && signature->result.name ? WRITES_REFERENCE : WRITES_PRIMITIVE;
    Instruction *call = goes_on ? emit_operation(&builder, DO_NATIVE, writes, builder.caught, true, 0)
                                : emit_end(&builder, DO_NATIVE, 0);
    call->x.function = native.function;
    call->c = !native.quick;
    if (goes_on) {
        emit_operation(&builder, DO_UNLOCK, WRITES_NOTHING, lock, 0, 0);
        emit_end(&builder, DO_RETURN, builder.caught);
        emit_unlock_handler(&builder, lock, 0);
    }
    Routine *routine = builder_finish(&builder);
    if (routine) {
        routine->is_native = true;
        routine->data = data;
    }
    return routine;
}

static bool set_entry(Thread *thread, Routine *routine, Instruction instruction)
{
    Instruction *entry = arena_copy(&routine->method->owner->loader->arena, &instruction, sizeof instruction);
    if (!entry)
        return fail_no_memory(&thread->error);
    routine->entry = entry;
    routine->getter = 0;
    return true;
}

bool native_install(Thread *thread, Method *method, Native native, void *data)
{
    Routine *old = method->routine,
            *routine = thread->error ? NULL : wrap_native(thread, method, native, data);
    if (!routine)
        return false;
    if (!old) {
        method->routine = routine;
        return true;
    }
    /* Call sites hold the old routine, and frames may be running it, so only its entry changes. */
    return set_entry(thread, old, (Instruction){.operation = DO_FORWARD, .x.routine = routine});
}

void *native_data(const Thread *thread)
{
    return thread->java->frame->routine->data;
}

static void note_getter(Routine *routine)
{
    Class *cls = routine->method->owner;
    const Instruction *code = routine->code;
    if (routine->length != 2 || routine->places[0].opcode != OP_GETFIELD || code[0].b ||
        routine->catch_count || code[1].operation != DO_RETURN || code[1].a != code[0].a ||
        (routine->method->def->flags & ACC_STATIC))
        return;
    MemberRef ref = pool_member(cls->def->pool, routine->places[0].index);
    const Field *field = pool_symbol(cls->def->pool, ref.owner) == cls->def->name
                             ? class_declared_field(cls, ref.name, ref.descriptor)
                             : NULL;
    if (field && !(field->def->flags & ACC_STATIC)) {
        routine->getter = ref.descriptor->text[0];
        routine->getter_offset = field->offset;
    }
}

NATIVE(unsatisfied)
{
    const Method *method = frame_method(frame_top(thread->java));
    Buffer message = {};
    describe_member(&message, thread->vm, method->owner, method->def->name, method->def->descriptor);
    fail_with(thread, method->def->flags & ACC_NATIVE ? ERROR_UNSATISFIED_LINK : ERROR_ABSTRACT_METHOD,
              &message);
    return NO_VALUE;
}

/* Linking takes all of the boot loader's classes on trust, but running takes only the JDK's own. */
static bool is_trusted(const Class *cls)
{
    return cls->loader->role != ROLE_BOOT || (cls->source && cls->source->kind == SOURCE_MODULE);
}

static Routine *translate_code(Thread *thread, Method *method)
{
    const Class *cls = method->owner;
    Routine *(*translate)(Thread *, Method *) = class_is_dex(cls) ? translate_dalvik : translate_bytecode;
    /* There is only so much of the JDK's own code, and an error may need it. */
    if (cls->loader->role == ROLE_BOOT && cls->kind == CLASS_ORDINARY && is_trusted(cls))
        return translate(thread, method);
    if (!class_space_admit(thread, SPENDER_VM))
        return NULL;
    size_t before = cls->loader->arena.size;
    Routine *routine = translate(thread, method);
    if (routine && !frame_maps_are_feasible(routine))
        routine = refuse_method(thread, method);
    size_t maps = routine && !routine->maps ? routine->length * map_words(routine) * sizeof(uint64_t) : 0;
    class_space_charge(thread, cls->loader, cls->loader->arena.size - before + maps);
    return routine;
}

Routine *routine_translate(Thread *thread, Method *method)
{
    Class *cls = method->owner;
    if (!is_trusted(cls) && !link_verify_only(thread, cls))
        return NULL;
    Native native = native_find(thread, method);
    Shortcut *shortcut = native.shortcut && shortcuts_prepare(thread) ? native.shortcut : NULL;
    if (thread->error || method->routine)
        return thread->error ? NULL : method->routine;
    if (!native.function && !method->def->code)
        native.function = unsatisfied;
    Routine *routine =
        native.function ? wrap_native(thread, method, native, NULL) : translate_code(thread, method);
    if (!routine || method->routine)
        return routine ? method->routine : NULL;
    method->routine = routine;
    note_getter(routine);
    if (shortcut)
        set_entry(thread, method->routine, (Instruction){.operation = DO_SHORTCUT, .x.shortcut = shortcut});
    return thread->error ? NULL : method->routine;
}
