#include "verify/verify.h"

#include "loader/loader.h"
#include "loader/thread.h"
#include "verify/dex.h"
#include "verify/question.h"

struct Precheck {
    size_t count;
    Question questions[];
};

/* Each subclass makes a class that failed be verified again. That would ask its loader for nothing before the
 * class that was missing, and would come to the same verdict, so the way there is not gone twice. */
typedef struct Setback {
    const Error *verdict; /* the loader's; NULL when a class was missing */
    SymbolId missing;
    const MethodDef *method;
    uint32_t offset;
} Setback;

static void workspace_release(Workspace *space)
{
    free(space->questions.items);
    free(space->question_index.items);
    free(space->marks.items);
    free(space->frames.items);
    free(space->map_locals.items);
    free(space->map_stacks.items);
    free(space->slots.items);
    buffer_free(&space->text);
}

static bool find_names(Verifier *v)
{
    KnownNames *known = &v->space->known;
    if (!known->object) {
        known->string = verifier_intern(v, symbol_text(v->vm->known.string));
        known->class_ = verifier_intern(v, symbol_text(v->vm->known.class_));
        known->throwable = verifier_intern(v, symbol_text(v->vm->known.throwable));
        known->cloneable = verifier_intern(v, symbol_text(v->vm->known.cloneable));
        known->serializable = verifier_intern(v, symbol_text(v->vm->known.serializable));
        known->method_handle = verifier_intern(v, symbol_text(v->vm->known.method_handle));
        known->method_type = verifier_intern(v, symbol_text(v->vm->known.method_type));
        known->object = v->stopped ? 0 : verifier_intern(v, symbol_text(v->vm->known.object));
    }
    v->this_name = verifier_intern(v, symbol_text(v->def->name));
    v->super_name = v->def->super_name ? verifier_intern(v, symbol_text(v->def->super_name)) : 0;
    return !v->stopped;
}

/* When type inference rejects the class too, HotSpot gives its error the type checker's message. */
static bool fall_back_on_inference(Verifier *v)
{
    if (!v->thread)
        return infer_types(v);
    Error *first = error_take(&v->thread->error);
    bool ok = infer_types(v);
    if (!ok && !v->stopped) {
        first->kind = v->thread->error->kind;
        error_note(first, "The verifier for older classes rejects it too: %s", v->thread->error->message);
        fail_again(&v->thread->error, first);
    }
    error_clear(&first);
    return ok;
}

static bool run(Verifier *v)
{
    v->method = NULL;
    if (!find_names(v) || !questions_reset(v))
        return false;
    if (v->def->major < STACK_MAP_VERSION)
        return infer_types(v);
    return check_types(v) || (v->def->major == STACK_MAP_VERSION && !v->stopped && fall_back_on_inference(v));
}

static void allow_steps(Verifier *v)
{
    v->steps_left = VERIFY_FREE_STEPS;
    v->steps_later = verify_allowance(v->def) - VERIFY_FREE_STEPS;
}

static bool verify_afresh(Verifier *v, const Precheck *precheck)
{
    if (precheck && questions_replay(v, precheck->questions, precheck->count))
        return true;
    if (v->stopped)
        return false;
    Workspace space = {};
    v->space = &space;
    allow_steps(v);
    bool ok = run(v);
    v->space = NULL;
    workspace_release(&space);
    return ok;
}

/* False with the error that verifying would end in. */
static bool is_past_setback(Verifier *v, Setback setback)
{
    if (setback.verdict)
        return fail_with_copy(&v->thread->error, setback.verdict);
    v->method = setback.method;
    v->offset = setback.offset;
    return verifier_load(v, setback.missing);
}

/* It only saves time, so one that memory cannot hold is left out. */
static void note_setback(const Verifier *v)
{
    Loader *loader = v->cls->loader;
    Setback *setback = v->cls->setback ? v->cls->setback : arena_alloc(&loader->arena, sizeof *setback);
    Error *ignored = NULL;
    const Error *verdict =
        setback && !v->missing ? loader_keep_failure(loader, v->thread->error, &ignored) : NULL;
    error_clear(&ignored);
    if (setback && (verdict || v->missing)) {
        *setback = (Setback){verdict, v->missing, v->method, v->offset};
        v->cls->setback = setback;
    }
}

bool verify_class(Thread *thread, Class *cls, const Precheck *precheck)
{
    if (!cls->def->method_count)
        return true;
    Verifier v = {.vm = thread->vm, .def = cls->def, .pool = *cls->def->pool, .thread = thread, .cls = cls};
    if (cls->setback && !is_past_setback(&v, *cls->setback))
        return false;
    allow_steps(&v);
    if (class_is_dex(cls) ? verify_dex_class(thread, cls, &v.judged) : verify_afresh(&v, precheck))
        return thread_pace(thread, (uint64_t)(VERIFY_FREE_STEPS - v.steps_left));
    if (v.missing || v.judged)
        note_setback(&v);
    return false;
}

Precheck *verify_precheck(const VM *vm, const ClassDef *def, VerifyScratch *scratch)
{
    if (def->format == FORMAT_DEX)
        return NULL;
    if (!scratch->workspace)
        scratch->workspace = calloc(1, sizeof *scratch->workspace);
    Workspace *space = scratch->workspace;
    Verifier v = {.vm = vm, .def = def, .pool = *def->pool, .space = space};
    allow_steps(&v);
    /* Prechecks pile up, so none may be much larger than its class. */
    if (!space || !run(&v) || space->questions.count > def->file_size)
        return NULL;
    size_t size = space->questions.count * sizeof(Question);
    Precheck *precheck = malloc(sizeof *precheck + size);
    if (precheck) {
        precheck->count = space->questions.count;
        memcpy(precheck->questions, space->questions.items, size);
    }
    return precheck;
}

void precheck_free(Precheck *precheck)
{
    free(precheck);
}

void verify_scratch_free(VerifyScratch *scratch)
{
    if (scratch->workspace)
        workspace_release(scratch->workspace);
    free(scratch->workspace);
    scratch->workspace = NULL;
}
