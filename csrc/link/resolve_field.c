/* Field resolution (JVMS 5.4.3.2). */
#include "link/resolve.h"
#include "loader/access.h"
#include "loader/constraints.h"
#include "loader/describe.h"
#include "model/descriptor.h"

/* From this class-file version on, only an initializer may assign a final field. */
enum { STRICT_FINAL_VERSION = 53 };

static void fail_no_such_field(Thread *thread, const Class *from, const Class *named, MemberRef ref,
                               const char *scope)
{
    Buffer message = {};
    if (class_is_dex(from)) {
        buffer_format(&message, "No %sfield %s of type %s ", scope, ref.name->text, ref.descriptor->text);
        describe_dex_search(&message, named, "superclasses");
    } else if (thread->vm->feature < 21) {
        buffer_append(&message, symbol_text(ref.name));
    } else {
        buffer_format(&message, "Class ~%s does not have member field '", named->name->text);
        describe_type(&message, symbol_text(ref.descriptor));
        buffer_format(&message, " %s'", ref.name->text);
    }
    fail_with(thread, ERROR_NO_SUCH_FIELD, &message);
    error_about(thread->error, named);
}

static bool check_field_access(Thread *thread, Class *from, const Class *named, const Field *field)
{
    unsigned flags = field->def->flags;
    bool allowed;
    if (!member_access(thread, from, named, field->owner, flags, &allowed))
        return false;
    if (allowed)
        return true;
    Buffer message = {};
    if (thread->vm->feature <= 8) {
        buffer_format(&message, "tried to access field ~%s.%s from class ~%s", field->owner->name->text,
                      field->def->name->text, from->name->text);
    } else {
        buffer_format(&message, "class ~%s tried to access %sfield ~%s.%s ", from->name->text,
                      access_word(flags), field->owner->name->text, field->def->name->text);
        describe_places(&message, from, field->owner);
        describe_nest_errors(&message, from, field->owner, flags);
    }
    fail_with(thread, ERROR_ILLEGAL_ACCESS, &message);
    error_about(thread->error, field->owner);
    return false;
}

static bool check_field_use(Thread *thread, const Class *from, const Class *named, const Field *field,
                            Opcode opcode, const Method *user)
{
    const KnownSymbols *known = &thread->vm->known;
    bool wants_static = opcode == OP_GETSTATIC || opcode == OP_PUTSTATIC;
    bool assigns_final = (opcode == OP_PUTSTATIC || opcode == OP_PUTFIELD) && (field->def->flags & ACC_FINAL);
    const char *kind = wants_static ? "static" : "non-static", *name = field->def->name->text;
    const Symbol *initializer = wants_static ? known->clinit : known->init;
    if (wants_static != !!(field->def->flags & ACC_STATIC))
        fail(&thread->error, ERROR_INCOMPATIBLE_CLASS_CHANGE, "Expected %s field ~%s.%s", kind,
             named->name->text, name);
    else if (assigns_final && field->owner != from)
        fail(&thread->error, ERROR_ILLEGAL_ACCESS,
             "Update to %s final field ~%s.%s attempted from a different class (~%s) than the field's "
             "declaring class",
             kind, named->name->text, name, from->name->text);
    else if (assigns_final && from->def->major >= STRICT_FINAL_VERSION && user->def->name != initializer)
        fail(&thread->error, ERROR_ILLEGAL_ACCESS,
             "Update to %s final field ~%s.%s attempted from a different method (%s) than the initializer "
             "method %s ",
             kind, named->name->text, name, user->def->name->text, initializer->text);
    else
        return true;
    error_about(thread->error, field->owner);
    return false;
}

static bool constrain_field(Thread *thread, const Class *from, const Field *field)
{
    const Class *owner = field->owner;
    const Symbol *type;
    if (!constrain_descriptor(thread, field->def->descriptor, from->loader, owner->loader, &type))
        return false;
    if (!type)
        return true;
    Buffer message = {};
    buffer_format(
        &message,
        "loader constraint violation: when resolving field \"%s\" of type ~%s, the class loader %s of "
        "the current class, ~%s, and the class loader %s for the field's defining %s, ~%s, have "
        "different Class objects for type ~%s (",
        field->def->name->text, type->text, from->loader->label, from->name->text, owner->loader->label,
        class_kind_word(owner), owner->name->text, type->text);
    return fail_constraint(thread, &message, from, owner, type);
}

Field *resolve_field_of_handle(Thread *thread, Class *from, Class *named, MemberRef ref)
{
    Field *field = class_find_field(named, ref.name, ref.descriptor);
    if (!field)
        fail_no_such_field(thread, from, named, ref, "");
    return field && constrain_field(thread, from, field) ? field : NULL;
}

Field *resolve_field(Thread *thread, Class *from, uint32_t index, Opcode opcode, const Method *user)
{
    MemberRef ref = pool_member(from->def->pool, index);
    Class *named = resolve_class(thread, from, ref.owner);
    if (!named)
        return NULL;
    uintptr_t known = resolution_of(from, index);
    Field *field =
        known ? resolution_recall(thread, known) : class_find_field(named, ref.name, ref.descriptor);
    if (!field) {
        fail_no_such_field(thread, from, named, ref,
                           opcode == OP_GETSTATIC || opcode == OP_PUTSTATIC ? "static " : "instance ");
        return NULL;
    }
    if (!(known || check_field_access(thread, from, named, field)) ||
        !check_field_use(thread, from, named, field, opcode, user))
        return NULL;
    return known                                  ? field
           : constrain_field(thread, from, field) ? resolution_settle(thread, from, index, field)
                                                  : NULL;
}
