#include "scan/load_all.h"

#include "base/unicode.h"
#include "link/link.h"
#include "loader/define.h"
#include "loader/delegate.h"
#include "loader/search.h"
#include "loader/thread.h"
#include "scan/workers.h"

static const Text class_suffix = {".class", 6};

bool is_class_file(Text name)
{
    return text_ends_with(name, class_suffix) && name.length > class_suffix.length &&
           !text_contains(text_slice(name, 0, name.length - class_suffix.length), '.') &&
           !text_starts_with(name, TEXT("META-INF/")) && !text_equal(name, TEXT("module-info.class")) &&
           !text_ends_with(name, TEXT("/module-info.class"));
}

/* Keeps a verdict in its outcome, and counts the step. */
static bool conclude(Thread *thread, Survey *survey, Outcome *outcome)
{
    if (thread->error && (!error_is_verdict(thread->error) ||
                          !error_collect(&survey->error_bytes, thread->error, &thread->error)))
        return false;
    if (thread->error)
        outcome->error = error_take(&thread->error);
    survey->progress->done++;
    return thread_poll(thread);
}

typedef struct ParseJob {
    Job job;
    Text request;
    Entry entry;
} ParseJob;

typedef struct Loading {
    Prefetch prefetch;
    Loader *loader;
    Workers *workers;
    Table by_file;           /* Entry.file to ParseJob */
    ParseJob *current;       /* the one for the name that the loop is at */
    VECTOR(ParseJob *) jobs; /* parallel to the outcomes */
} Loading;

static void *parse_ahead(const void *context, Job *job, Tools *tools)
{
    const ParseJob *parse = (ParseJob *)job;
    tools->workbench.parse.bulk = true;
    return parse_entry(context, parse->request, &parse->entry, &tools->workbench);
}

static void discard_def(void *def)
{
    classdef_free(def);
}

static ClassDef *take_parsed(Prefetch *prefetch, const Entry *entry)
{
    Loading *loading = (Loading *)prefetch;
    ParseJob *job = loading->current->entry.file == entry->file ? loading->current
                                                                : table_get(&loading->by_file, entry->file);
    return job && job->entry.source == entry->source ? workers_take(loading->workers, &job->job, true) : NULL;
}

Text class_file_request(Arena *arena, Text file)
{
    Text name = text_slice(file, 0, file.length - class_suffix.length);
    if (text_is_ascii(name) && !text_contains(name, '\0'))
        return name;
    Buffer modified = {};
    while (name.length)
        unicode_append_modified(&modified, unicode_next(&name));
    Text request = {modified.failed ? NULL : arena_string(arena, buffer_text(&modified)), modified.length};
    buffer_free(&modified);
    return request;
}

/* Lists the classes of one source, and sets the workers on them. False when memory runs out. */
static bool list_source(Loading *loading, Survey *survey, FileList files)
{
    size_t count = 0, total = survey->outcomes.count + files.count;
    ParseJob *jobs = arena_alloc(&survey->arena, files.count * sizeof *jobs);
    if (!jobs || !VECTOR_RESERVE(&survey->outcomes, total) || !VECTOR_RESERVE(&loading->jobs, total) ||
        !table_reserve(&loading->by_file, total))
        return false;
    for (const File *file = files.items; file < files.items + files.count; file++) {
        if (!is_class_file(file->name) || !loader_prefers(loading->loader, file))
            continue;
        ParseJob *job = &jobs[count++];
        job->job.weight = file->entry.size;
        job->request = class_file_request(&survey->arena, file->name);
        job->entry = file->entry;
        if (!job->request.data)
            return false;
        table_put(&loading->by_file, file->entry.file, job);
        loading->jobs.items[loading->jobs.count++] = job;
        survey->outcomes.items[survey->outcomes.count++] = (Outcome){job->request, file->entry, NULL, NULL};
    }
    return workers_add(loading->workers, &jobs->job, count, sizeof *jobs);
}

static bool list_classes(Thread *thread, Loading *loading, Survey *survey)
{
    *survey->progress = (Progress){"opening", 0, 0};
    for (size_t position = 0;; position++) {
        const Source *source;
        FileList files;
        if (!thread_poll(thread) || !loader_source(thread, loading->loader, position, &source, &files))
            return false;
        if (!source)
            return true;
        if (loader_takes_classes(loading->loader, source) && !list_source(loading, survey, files))
            return fail_no_memory(&thread->error);
        survey->progress->total = survey->outcomes.count;
    }
}

bool survey_load(Thread *thread, Loader *loader, Survey *survey)
{
    Loading loading = {.prefetch = {take_parsed},
                       .loader = loader,
                       .workers = workers_new(survey->threads, parse_ahead, loader)};
    bool ok = (loading.workers || fail_no_memory(&thread->error)) && list_classes(thread, &loading, survey);
    size_t count = survey->outcomes.count;
    ok = ok && (table_reserve(&loader->recorded, count) || fail_no_memory(&thread->error));
    *survey->progress = (Progress){"loading", 0, count};
    ClassPath *path = loader->path;
    if (path)
        classpath_trust_listings(path, true);
    Prefetch *outer = thread->prefetch;
    thread->prefetch = count ? &loading.prefetch : NULL;
    for (size_t i = 0; ok && i < loading.jobs.count; i++) {
        Outcome *outcome = &survey->outcomes.items[i];
        loading.current = loading.jobs.items[i];
        outcome->cls = loader_ask(thread, loader, outcome->request);
        if (!outcome->cls)
            fail_not_found(thread, loader, outcome->request);
        classdef_free(workers_take(loading.workers, &loading.current->job, false));
        ok = conclude(thread, survey, outcome);
    }
    thread->prefetch = outer;
    if (path)
        classpath_trust_listings(path, false);
    workers_free(loading.workers, discard_def);
    table_free(&loading.by_file);
    free((void *)loading.jobs.items);
    return ok;
}

typedef struct CheckJob {
    Job job;
    const ClassDef *def;
} CheckJob;

typedef struct Linking {
    Prechecks prechecks;
    Workers *workers;
    Table by_class; /* Class to CheckJob */
} Linking;

static void *check_ahead(const void *context, Job *job, Tools *tools)
{
    return verify_precheck(context, ((CheckJob *)job)->def, &tools->verify);
}

static void discard_precheck(void *precheck)
{
    precheck_free(precheck);
}

static Precheck *take_precheck(Prechecks *prechecks, const Class *cls)
{
    Linking *linking = (Linking *)prechecks;
    CheckJob *job = table_get(&linking->by_class, cls);
    return job ? workers_take(linking->workers, &job->job, true) : NULL;
}

/* Adds jobs for a class and its supertypes, in the order that linking will want them. */
static bool plan_checks(Thread *thread, Linking *linking, Survey *survey, const Class *cls)
{
    if (!cls || !needs_verification(cls) || table_get(&linking->by_class, cls))
        return true;
    bool ok = thread_check_stack(thread) && plan_checks(thread, linking, survey, cls->super);
    for (uint32_t i = 0; ok && i < cls->interface_count; i++)
        ok = plan_checks(thread, linking, survey, cls->interfaces[i]);
    CheckJob *job = ok ? arena_alloc(&survey->arena, sizeof *job) : NULL;
    if (job)
        job->def = cls->def;
    return ok && ((job && table_put(&linking->by_class, cls, job) &&
                   workers_add(linking->workers, &job->job, 1, 0)) ||
                  fail_no_memory(&thread->error));
}

bool survey_link(Thread *thread, Survey *survey)
{
    size_t count = survey->outcomes.count;
    Linking linking = {{take_precheck}, workers_new(survey->threads, check_ahead, thread->vm), {}};
    bool ok = (linking.workers && table_reserve(&linking.by_class, count)) || fail_no_memory(&thread->error);
    for (size_t i = 0; ok && i < count; i++)
        ok = plan_checks(thread, &linking, survey, survey->outcomes.items[i].cls);
    *survey->progress = (Progress){"linking", 0, count};
    for (size_t i = 0; ok && i < count; i++) {
        Outcome *outcome = &survey->outcomes.items[i];
        if (outcome->cls)
            link_class(thread, outcome->cls, &linking.prechecks);
        ok = conclude(thread, survey, outcome);
    }
    workers_free(linking.workers, discard_precheck);
    table_free(&linking.by_class);
    return ok;
}

void survey_free(Survey *survey)
{
    for (size_t i = 0; i < survey->outcomes.count; i++)
        error_clear(&survey->outcomes.items[i].error);
    free(survey->outcomes.items);
    arena_free(&survey->arena);
}
