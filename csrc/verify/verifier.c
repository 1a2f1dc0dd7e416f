#include "verify/verifier.h"

#include "loader/thread.h"

bool verifier_no_memory(Verifier *v)
{
    if (verifier_reports(v)) {
        fail_no_memory(&v->thread->error);
        v->judged = false;
    }
    v->stopped = true;
    return false;
}

void describe_verify_limit(Buffer *out, const ClassDef *def)
{
    buffer_format(out, "class ~%s is too complex to verify: it needs over %lld steps or %d MiB",
                  def->name->text, (long long)verify_allowance(def), MAX_VERIFY_BYTES >> 20);
}

bool verifier_over_limit(Verifier *v)
{
    if (verifier_reports(v)) {
        Buffer message = {};
        describe_verify_limit(&message, v->def);
        verifier_fail(v, ERROR_LIMIT, v->offset, &message);
    }
    v->stopped = true;
    return false;
}

bool verifier_take_steps(Verifier *v)
{
    int64_t left = v->steps_left + v->steps_later;
    if (left < 0 || !verifier_reports(v))
        return verifier_over_limit(v);
    v->steps_left = left < VERIFY_FREE_STEPS ? left : VERIFY_FREE_STEPS;
    v->steps_later = left - v->steps_left;
    v->stopped = !thread_poll(v->thread);
    v->judged &= !v->stopped;
    return !v->stopped;
}

bool verifier_fail(Verifier *v, ErrorKind kind, uint32_t offset, Buffer *message)
{
    if (message->failed)
        verifier_no_memory(v);
    if (verifier_reports(v)) {
        fail(&v->thread->error, kind, "%s", buffer_string(message));
        Error *error = v->thread->error;
        error_detail(error, DETAIL_CLASS, "%s", v->def->name->text);
        if (v->method) {
            error_detail(error, DETAIL_METHOD, "%s%s", v->method->name->text, v->method->descriptor->text);
            error_offset(error, offset);
        }
        v->judged = error->kind == kind;
        v->stopped = !v->judged;
    }
    buffer_free(message);
    return false;
}

bool verifier_blame(Verifier *v, const Symbol *found, const Symbol *wanted)
{
    if (verifier_reports(v) && found) {
        error_detail(v->thread->error, DETAIL_TARGET, "%s", found->text);
        if (wanted)
            error_note(v->thread->error, "~%s is used where ~%s is expected", found->text, wanted->text);
    }
    return false;
}

SymbolId verifier_intern(Verifier *v, Text text)
{
    SymbolId id;
    return symbols_intern_all(v->pool.symbols, &text, 1, &id) ? id : verifier_no_memory(v);
}

bool verifier_begin_method(Verifier *v, const MethodDef *method)
{
    v->method = method;
    v->code = code_of(v->def, method);
    v->offset = 0;
    if (!VERIFIER_RESERVE(v, &v->space->marks, (size_t)v->code.length + 1))
        return false;
    memset(v->space->marks.items, 0, v->code.length * sizeof(uint32_t));
    return true;
}

bool verifier_owns_field(Verifier *v, uint32_t index)
{
    MemberRef field = pool_member(&v->pool, index);
    if (pool_symbol(&v->pool, field.owner) != v->def->name || !verifier_spend(v, v->def->field_count / 4))
        return false;
    for (uint32_t i = 0; i < v->def->field_count; i++)
        if (v->def->fields[i].name == field.name && v->def->fields[i].descriptor == field.descriptor)
            return true;
    return false;
}

VType verifier_constant_type(const Verifier *v, Tag tag)
{
    const KnownNames *known = &v->space->known;
    if (tag >= TAG_INTEGER && tag <= TAG_DOUBLE)
        return type_of_primitive("IFJD"[tag - TAG_INTEGER]);
    return tag == TAG_STRING          ? known->string
           : tag == TAG_CLASS         ? known->class_
           : tag == TAG_METHOD_HANDLE ? known->method_handle
           : tag == TAG_METHOD_TYPE   ? known->method_type
                                      : 0;
}

bool switch_is_well_padded(const Verifier *v)
{
    enum { FREE_PADDING_VERSION = 51 };
    for (uint32_t at = v->offset + 1; at < switch_operands(v->offset); at++)
        if (v->code.bytes[at] && v->def->major < FREE_PADDING_VERSION)
            return false;
    return true;
}

bool switch_is_sorted(const Switch *choice)
{
    for (uint32_t i = 1; i < choice->count; i++)
        if (switch_key(choice, i - 1) >= switch_key(choice, i))
            return false;
    return true;
}
