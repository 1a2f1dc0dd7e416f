#include "verify/question.h"

#include "loader/loader.h"
#include "loader/thread.h"

constexpr int USUAL_INDEX_SIZE = 256;
constexpr int MEMBER_LOOKUP_STEPS = 2;

/* Says what the missing class was needed for, unless others share the error. */
static void note_need(const Verifier *v, const Symbol *name)
{
    Error *error = v->thread->error;
    if (!error_is_linkage(error) || error->references != 1 || !v->method)
        return;
    error_note(error, "~%s was needed to verify ~%s.%s%s, at offset %u", name->text, v->def->name->text,
               v->method->name->text, v->method->descriptor->text, v->offset);
    if (error->details[DETAIL_CLASS])
        return;
    error_detail(error, DETAIL_CLASS, "%s", v->def->name->text);
    error_detail(error, DETAIL_METHOD, "%s%s", v->method->name->text, v->method->descriptor->text);
    error_offset(error, v->offset);
}

static Class *load_unrecorded(Verifier *v, SymbolId id)
{
    Symbol *name = verifier_symbol(v, id);
    if (v->stopped)
        return NULL;
    Trigger outer = trigger_push(v->thread, "verification of", v->def->name);
    Class *cls = loader_load_class(v->thread, v->cls->loader, name);
    v->thread->trigger = outer;
    if (!cls) {
        note_need(v, name);
        v->missing = id;
        v->stopped = true;
    }
    return cls;
}

Class *verifier_load(Verifier *v, SymbolId name)
{
    Symbol *symbol = verifier_symbol(v, name);
    /* No loader knows a hidden class by name. */
    Class *cls = symbol == v->def->name ? v->cls : loader_recorded(v->cls->loader, symbol);
    return LIKELY(cls) ? cls : load_unrecorded(v, name);
}

static bool names_superclass(const Verifier *v, SymbolId name)
{
    const Symbol *symbol = verifier_symbol(v, name);
    const Class *super = v->cls->super;
    while (super && super->name != symbol)
        super = super->super;
    return super;
}

static bool is_superclass(const Verifier *v, const Class *cls)
{
    return cls && cls != v->cls && class_is_subclass(v->cls, cls);
}

/* An interface takes any object, since calls through it are checked when they run. */
static bool accepts(Verifier *v, const Class *wanted, SymbolId value)
{
    const Symbol *name = verifier_symbol(v, value);
    if (class_is_interface(wanted))
        return wanted->name == v->vm->known.cloneable || wanted->name == v->vm->known.serializable ||
               v->vm->feature <= 8 || name->text[0] != '[';
    const Class *cls = loader_recorded(v->cls->loader, name);
    if (!cls && name->text[0] != '[')
        cls = verifier_load(v, value);
    return cls && verifier_spend(v, cls->depth) && class_is_subclass(cls, wanted);
}

static bool is_guarded_by(const Verifier *v, const Class *holder, unsigned flags)
{
    return flags & ACC_PROTECTED && holder->package != v->cls->package;
}

/* Whether `owner` is a superclass through which `member` is a protected one of another runtime package.
 * Type inference does not look for fields in interfaces. */
static bool member_is_guarded(const Verifier *v, Class *owner, uint32_t member, bool through_interfaces)
{
    MemberRef ref = pool_member(&v->pool, member);
    if (ref.name != v->vm->known.init && !class_is_subclass(v->cls, owner))
        return false;
    if (pool_tag(&v->pool, member) != TAG_FIELD) {
        const Method *method = class_find_method(owner, ref.name, ref.descriptor);
        return method && is_guarded_by(v, method->owner, method->def->flags);
    }
    const Field *field = through_interfaces ? class_find_field(owner, ref.name, ref.descriptor) : NULL;
    for (Class *c = owner; c && !field && !through_interfaces; c = c->super)
        field = class_declared_field(c, ref.name, ref.descriptor);
    return field && is_guarded_by(v, field->owner, field->def->flags);
}

static bool may_use_member(Verifier *v, Class *owner, const Question *question)
{
    SymbolId value = question->value;
    if (value == VT_NULL || !member_is_guarded(v, owner, question->member, true))
        return true;
    const Symbol *name = verifier_symbol(v, value);
    /* Arrays have a public clone(). */
    if (name->text[0] == '[' && !owner->super &&
        pool_member(&v->pool, question->member).name == v->vm->known.clone)
        return true;
    /* Here alone, an interface does not take a plain Object. */
    return name != v->vm->known.object && accepts(v, v->cls, value);
}

static bool is_about_superclass(unsigned kind)
{
    return kind == ASK_PROTECTED || kind >= ASK_UNAMBIGUOUS;
}

static bool answer(Verifier *v, const Question *question)
{
    if (is_about_superclass(question->kind) || question->kind == ASK_SUPERCLASS) {
        if (!verifier_spend(v, v->cls->depth))
            return false;
        if (!names_superclass(v, question->subject))
            return question->kind != ASK_SUPERCLASS;
        if (!verifier_spend(v, (size_t)MEMBER_LOOKUP_STEPS * (v->cls->depth + v->cls->all_interface_count)))
            return false;
    }
    Class *subject = verifier_load(v, question->subject);
    if (!subject)
        return false;
    switch ((QuestionKind)question->kind) {
    case ASK_ASSIGNABLE:
        return accepts(v, subject, question->value);
    case ASK_PROTECTED:
        return may_use_member(v, subject, question);
    case ASK_INTERFACE:
        return class_is_interface(subject);
    case ASK_NOT_INTERFACE:
        return !class_is_interface(subject);
    case ASK_SUPERCLASS:
    case ASK_UNAMBIGUOUS:
        return is_superclass(v, subject);
    case ASK_UNGUARDED:
        return !member_is_guarded(v, subject, question->member, false);
    case ASK_UNGUARDED_OR_OWN:
        return !member_is_guarded(v, subject, question->member, false) || accepts(v, v->cls, question->value);
    }
    return false;
}

static uint64_t name_bit(const Symbol *name)
{
    return UINT64_C(1) << (hash_pointer(name) >> 26);
}

bool questions_replay(Verifier *v, const Question *questions, size_t count)
{
    /* Most questions are about a class that is no superclass, which one bit tells. */
    uint64_t superclasses = 0;
    for (const Class *super = v->cls->super; super; super = super->super)
        superclasses |= name_bit(super->name);
    for (const Question *question = questions; question < questions + count; question++) {
        if (is_about_superclass(question->kind) &&
            !(superclasses & name_bit(verifier_symbol(v, question->subject))))
            continue;
        v->method = &v->def->methods[question->method];
        v->offset = question->offset;
        if (!answer(v, question))
            return false;
    }
    return true;
}

/* The slot of the index that holds `question`, or the empty one where it belongs. */
static uint32_t *find_slot(Verifier *v, const Question *question)
{
    const Workspace *space = v->space;
    uint64_t names = (uint64_t)question->subject << 32 | question->value;
    size_t mask = space->question_index.count - 1;
    for (size_t i = hash_fold(names + question->member, UINT64_C(0x9E3779B97F4A7C15));;
         i++, v->steps_left--) {
        uint32_t *slot = &space->question_index.items[i & mask];
        if (!*slot)
            return slot;
        const Question *other = &space->questions.items[*slot - 1];
        if (other->subject == question->subject && other->value == question->value &&
            other->member == question->member && other->kind == question->kind)
            return slot;
    }
}

/* The index stays at most half full, and `questions` has room for that many. */
static bool resize_index(Verifier *v, size_t size)
{
    Workspace *space = v->space;
    if (!VERIFIER_RESERVE(v, &space->question_index, size) ||
        !VERIFIER_RESERVE(v, &space->questions, size / 2))
        return false;
    space->question_index.count = size;
    memset(space->question_index.items, 0, size * sizeof(uint32_t));
    for (size_t i = 0; i < space->questions.count; i++)
        *find_slot(v, &space->questions.items[i]) = (uint32_t)i + 1;
    return true;
}

bool questions_reset(Verifier *v)
{
    v->space->questions.count = 0;
    return resize_index(v, USUAL_INDEX_SIZE);
}

bool ask(Verifier *v, QuestionKind kind, SymbolId subject, VType value, uint32_t member)
{
    enum { STEPS = 4 };
    Workspace *space = v->space;
    Question question = {subject, value, (uint16_t)member, (uint16_t)kind, 0, (uint16_t)v->offset};
    uint32_t *slot = find_slot(v, &question);
    if (!verifier_spend(v, STEPS) || v->stopped)
        return false;
    if (*slot)
        return true;
    if (v->thread && !answer(v, &question))
        return false;
    question.method = (uint16_t)(v->method ? v->method - v->def->methods : 0);
    space->questions.items[space->questions.count++] = question;
    *slot = (uint32_t)space->questions.count;
    return space->questions.count < space->question_index.count / 2 ||
           resize_index(v, space->question_index.count * 2);
}
