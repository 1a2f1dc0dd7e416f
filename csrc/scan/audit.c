/* An audit from start to end: load, link, resolve, follow the entries, and place what is missing. */
#include "scan/audit.h"

#include "classfile/attributes.h"
#include "loader/delegate.h"
#include "loader/dex_path.h"
#include "loader/loader.h"
#include "loader/thread.h"
#include "scan/workers.h"
#include "source/jdk.h"

enum { POLL_EVERY = 16 };

NodeId audit_add_fault(Audit *audit, Fault fault)
{
    Error **error = &audit->thread->error;
    if (!error_is_verdict(*error) || !error_collect(&audit->error_bytes, *error, error))
        return 0;
    fault.error = *error;
    fault.node = graph_fault_node(&audit->graph);
    if (!fault.node || !VECTOR_PUSH(&audit->faults, fault))
        return fail_no_memory(error);
    *error = NULL;
    return fault.node;
}

static bool is_listed(const Audit *audit, const Table *names, Text name)
{
    const Symbol *symbol = names->count ? symbol_find(audit->thread->vm->symbols, name) : NULL;
    return symbol && table_get(names, symbol);
}

bool audit_is_own(const Audit *audit, Text name, const Source *source)
{
    return is_listed(audit, &audit->own_classes, name) ||
           (source && is_listed(audit, &audit->own_sources, text_of(source->name)));
}

NodeId audit_load_fault(const Audit *audit, const Loader *loader, Text name)
{
    const Symbol *symbol = symbol_find(audit->thread->vm->symbols, name);
    for (size_t i = audit->tiers.count; symbol && !loader_recorded(loader, symbol) && i-- > 0;) {
        const Tier *tier = &audit->tiers.items[i];
        uintptr_t place =
            tier->loader->depth <= loader->depth ? (uintptr_t)table_get(&tier->failed, symbol) : 0;
        if (place)
            return audit->faults.items[place - 1].node;
    }
    return 0;
}

static bool add_load_fault(Audit *audit, Tier *tier, Text name, const Source *source)
{
    Symbol *symbol = symbol_intern(audit->thread->vm->symbols, name);
    Fault fault = {.phase = "load",
                   .name = name,
                   .source = source,
                   .loader = tier->loader,
                   .own = audit_is_own(audit, name, source)};
    return audit_add_fault(audit, fault) &&
           // NOLINTNEXTLINE(performance-no-int-to-ptr)
           ((symbol && table_put(&tier->failed, symbol, (void *)(uintptr_t)audit->faults.count)) ||
            fail_no_memory(&audit->thread->error));
}

static bool load_tier(Audit *audit, Tier *tier)
{
    Thread *thread = audit->thread;
    Survey *survey = &tier->survey;
    if (!survey_load(thread, tier->loader, survey))
        return false;
    Text previous = {};
    for (size_t i = 0; i < survey->outcomes.count; i++) {
        Outcome *outcome = &survey->outcomes.items[i];
        Text package = text_before_last(outcome->request, '/');
        if (!i || !text_equal(package, previous)) {
            Symbol *name = symbol_intern(thread->vm->symbols, previous = package);
            if (!name || (!table_get(&tier->packages, name) &&
                          !table_put(&tier->packages, name, (void *)outcome->entry.source)))
                return fail_no_memory(&thread->error);
        }
        if (outcome->error && !fail_again(&thread->error, dex_path_reason(outcome->error)) &&
            !add_load_fault(audit, tier, outcome->request, outcome->entry.source))
            return false;
    }
    return true;
}

static bool load_everything(Audit *audit)
{
    Thread *thread = audit->thread;
    size_t count = audit->loader->role < ROLE_APP ? 0 : 1;
    for (Loader *loader = audit->loader; count && loader->parent->role >= ROLE_APP; loader = loader->parent)
        count++;
    if (!VECTOR_RESERVE(&audit->tiers, count))
        return fail_no_memory(&thread->error);
    audit->tiers.count = count;
    Loader *loader = audit->loader;
    for (size_t i = count; i-- > 0; loader = loader->parent)
        audit->tiers.items[i] =
            (Tier){loader, .survey = {.threads = audit->threads, .progress = &audit->progress}};
    for (size_t i = 0; i < count; i++)
        if (!load_tier(audit, &audit->tiers.items[i]))
            return false;
    /* A loader written in the host language has classes that no source lists. */
    for (size_t i = 0; count && i < audit->named.count; i++) {
        Text name = symbol_text(audit->named.items[i]);
        if (audit_load_fault(audit, audit->loader, name) || loader_ask(thread, audit->loader, name))
            continue;
        fail_not_found(thread, audit->loader, name);
        if (!add_load_fault(audit, &audit->tiers.items[count - 1], name, NULL))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!survey_link(thread, &audit->tiers.items[i].survey) ||
            !audit_providers(audit, &audit->tiers.items[i]))
            return false;
    return true;
}

typedef struct SketchJob {
    Job job;
    Class *cls;
} SketchJob;

static void *sketch_ahead(const void *context, Job *job, Tools *tools)
{
    (void)context;
    return sketch_class(((SketchJob *)job)->cls->def, &tools->sketcher);
}

/* Audits the classes that the loader has defined since the last time. */
static bool resolve_batch(Audit *audit, Tier *tier)
{
    size_t count = tier->loader->defined.count - tier->scanned;
    SketchJob *jobs = arena_alloc(&audit->arena, count * sizeof *jobs);
    Workers *workers = jobs ? workers_new(audit->threads, sketch_ahead, NULL) : NULL;
    for (size_t i = 0; workers && i < count; i++) {
        jobs[i].cls = tier->loader->defined.items[tier->scanned++];
        jobs[i].job.weight = jobs[i].cls->def->size;
    }
    bool ok = (workers && workers_add(workers, &jobs->job, count, sizeof *jobs)) ||
              fail_no_memory(&audit->thread->error);
    for (size_t i = 0; ok && jobs && i < count; i++) {
        Sketch *sketch = workers_take(workers, &jobs[i].job, true);
        audit->progress.done += audit->progress.done < audit->progress.total;
        ok = (class_is_jdks(jobs[i].cls) || jobs[i].cls->kind == CLASS_HIDDEN ||
              audit_class(audit, jobs[i].cls, sketch)) &&
             (i % POLL_EVERY || thread_poll(audit->thread));
        sketch_free(sketch);
    }
    workers_free(workers, sketch_free);
    return ok;
}

static bool resolve_everything(Audit *audit)
{
    audit->progress = (Progress){"resolving", 0, 0};
    for (size_t i = 0; i < audit->tiers.count; i++)
        audit->progress.total += audit->tiers.items[i].loader->defined.count;
    /* Innermost first, since resolving can make a loader or its ancestors define more. */
    for (size_t i = audit->tiers.count; i-- > 0;)
        for (Tier *tier = &audit->tiers.items[i]; tier->scanned < tier->loader->defined.count;)
            if (!resolve_batch(audit, tier))
                return false;
    return true;
}

/* What other code, or a framework that looks for annotations, could call. */
static bool is_way_in(const Class *cls, const MethodDef *method)
{
    AttributeWalk walk = attributes_at(cls->def, method->attributes);
    return !(method->flags & (ACC_PRIVATE | ACC_SYNTHETIC)) ||
           attribute_find(&walk, TEXT("RuntimeVisibleAnnotations"));
}

static void enter_class(Graph *graph, const ClassNodes *nodes, uint32_t state)
{
    const Class *cls = nodes->cls;
    graph_enter(graph, nodes->first + NODE_INITIALIZED, state);
    graph_enter(graph, nodes->first + NODE_INSTANTIATED, state);
    for (uint32_t i = 0; i < cls->def->method_count; i++)
        if (is_way_in(cls, &cls->def->methods[i]))
            graph_enter(graph, nodes->first + CLASS_NODES + 2 * i, state);
}

/* A class that other packages cannot name is an entry only when no other leads to it. It may be a helper
 * that is always used under a guard. */
static void enter_every_class(Audit *audit)
{
    Graph *graph = &audit->graph;
    graph->open_world = true;
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; !graph->failed && i < audit->classes.count; i++) {
            const ClassNodes *nodes = graph_class(graph, audit->classes.items[i]);
            if (round ? !graph->nodes.items[nodes->first].state : nodes->cls->flags & ACC_PUBLIC)
                enter_class(graph, nodes, POSSIBLY);
            if (round)
                graph_propagate(graph);
        }
        graph_propagate(graph);
    }
    for (size_t i = 0; !graph->failed && i < audit->faults.count; i++) {
        const Fault *fault = &audit->faults.items[i];
        if (!fault->method && !graph->nodes.items[fault->node].state)
            graph_enter(graph, fault->node, POSSIBLY);
    }
}

static void follow_entries(Audit *audit)
{
    Graph *graph = &audit->graph;
    for (size_t i = 0; !graph->failed && i < audit->classes.count; i++) {
        const ClassNodes *nodes = graph_class(graph, audit->classes.items[i]);
        if (nodes->own)
            enter_class(graph, nodes, CERTAINLY);
    }
    for (size_t i = 0; i < audit->faults.count; i++)
        if (audit->faults.items[i].own && !strcmp(audit->faults.items[i].phase, "load"))
            graph_enter(graph, audit->faults.items[i].node, CERTAINLY);
    graph_propagate(graph);
    graph->open_world = audit->every_class;
    for (size_t i = 0; i < audit->jdk_services.count; i++)
        graph_enter(graph, audit->jdk_services.items[i], POSSIBLY);
    graph_propagate(graph);
    if (audit->every_class)
        enter_every_class(audit);
}

static bool find_package(Audit *audit, Fault *fault, Text name)
{
    VM *vm = audit->thread->vm;
    Text package = text_before_last(name, '/');
    const Symbol *symbol = symbol_find(vm->symbols, package);
    for (size_t i = 0; symbol && !fault->package_source && i < audit->tiers.count; i++)
        if (audit->tiers.items[i].loader->depth <= fault->loader->depth)
            fault->package_source = table_get(&audit->tiers.items[i].packages, symbol);
    const Module *module = NULL;
    if (!fault->package_source && !jdk_package_module(vm->jdk, package, &module, &audit->thread->error))
        return false;
    const Class *object = loader_recorded(vm->boot, vm->known.object);
    if (module)
        fault->package_source = module_source(module);
    else if (!fault->package_source && object && text_starts_with(name, TEXT("java/")))
        fault->package_source = object->source;
    return true;
}

/* The source of the nearest supertype that comes from neither the JDK nor the source of `cls`. */
static const Source *inherited_source(const Class *cls)
{
    const Class *super = cls->super;
    for (uint32_t i = 0; super || i < cls->all_interface_count;) {
        const Class *type = super ? super : cls->all_interfaces[i++];
        super = super ? super->super : NULL;
        if (type->source != cls->source && !class_is_jdks(type))
            return type->source;
    }
    return NULL;
}

static bool conclude_fault(Audit *audit, Fault *fault)
{
    uint32_t state = audit->graph.nodes.items[fault->node].state;
    fault->reach = !state                                        ? REACH_NONE
                   : !(state & error_set_of(fault->error->kind)) ? REACH_GUARDED
                   : (state & STATE_CERTAIN) || fault->own       ? REACH_CERTAIN
                                                                 : REACH_POSSIBLE;
    const char *target = fault->error->details[DETAIL_TARGET];
    if (target && fault->error->missed_in)
        return find_package(audit, fault, text_of(target));
    for (const Loader *loader = fault->loader; target && loader && !fault->target_source;
         loader = loader->parent) {
        const Class *cls = loader_find_loaded(loader, text_of(target));
        fault->target_source = cls ? cls->source : NULL;
        bool lacks_member =
            fault->error->kind == ERROR_NO_SUCH_METHOD || fault->error->kind == ERROR_NO_SUCH_FIELD;
        if (cls && cls->source == fault->source && lacks_member && fault->target.name &&
            fault->target.name->text[0] != '<')
            fault->package_source = inherited_source(cls);
    }
    return true;
}

bool audit_run(Thread *thread, Audit *audit)
{
    audit->thread = audit->graph.thread = thread;
    if (!load_everything(audit) || !resolve_everything(audit))
        return false;
    follow_entries(audit);
    if (thread->error)
        return false;
    for (size_t i = 0; i < audit->classes.count; i++)
        if (!audit_selection(audit, audit->classes.items[i]) || (i % POLL_EVERY == 0 && !thread_poll(thread)))
            return false;
    if (audit->graph.failed)
        return fail_no_memory(&thread->error);
    for (size_t i = 0; i < audit->faults.count; i++)
        if (!conclude_fault(audit, &audit->faults.items[i]))
            return false;
    for (size_t i = 0; i < audit->tiers.count; i++)
        if (!audit_copies(audit, &audit->tiers.items[i]))
            return false;
    return true;
}

void audit_free(Audit *audit)
{
    for (size_t i = 0; i < audit->tiers.count; i++) {
        survey_free(&audit->tiers.items[i].survey);
        table_free(&audit->tiers.items[i].packages);
        table_free(&audit->tiers.items[i].failed);
    }
    for (size_t i = 0; i < audit->faults.count; i++)
        error_clear(&audit->faults.items[i].error);
    table_free(&audit->own_classes);
    table_free(&audit->own_sources);
    graph_free(&audit->graph);
    arena_free(&audit->arena);
    free((void *)audit->named.items);
    free(audit->tiers.items);
    free((void *)audit->classes.items);
    free(audit->jdk_services.items);
    free(audit->faults.items);
    free(audit->copies.items);
}
