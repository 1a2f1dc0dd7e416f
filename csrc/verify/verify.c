#include "verify/verify.h"

#include "verify/dex.h"
#include "verify/question.h"

struct Precheck {
    size_t count;
    Question questions[];
};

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
    v->steps_left = MAX_VERIFY_STEPS;
    if (!find_names(v) || !questions_reset(v))
        return false;
    if (v->def->major < STACK_MAP_VERSION)
        return infer_types(v);
    return check_types(v) || (v->def->major == STACK_MAP_VERSION && !v->stopped && fall_back_on_inference(v));
}

bool verify_class(Thread *thread, Class *cls, const Precheck *precheck)
{
    Verifier v = {.vm = thread->vm, .def = cls->def, .thread = thread, .cls = cls};
    if (cls->def->format == FORMAT_DEX)
        return verify_dex_class(thread, cls);
    if (!cls->def->method_count)
        return true;
    v.pool = *cls->def->pool;
    if (precheck && questions_replay(&v, precheck->questions, precheck->count))
        return true;
    if (v.stopped)
        return false;
    Workspace space = {};
    v.space = &space;
    bool ok = run(&v);
    workspace_release(&space);
    return ok;
}

Precheck *verify_precheck(const VM *vm, const ClassDef *def, VerifyScratch *scratch)
{
    if (def->format == FORMAT_DEX)
        return NULL;
    if (!scratch->workspace)
        scratch->workspace = calloc(1, sizeof *scratch->workspace);
    Workspace *space = scratch->workspace;
    Verifier v = {.vm = vm, .def = def, .pool = *def->pool, .space = space};
    if (!space || !run(&v))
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
