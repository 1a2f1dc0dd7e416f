/* One class's part in an audit: what its code refers to, and what calls on its instances select. */
#include "link/link.h"
#include "link/select.h"
#include "loader/thread.h"
#include "model/descriptor.h"
#include "scan/audit.h"

/* How many of a method's latest faults a new one is compared with. */
enum { FAULTS_COMPARED = 64 };

/* One method, while its uses are followed. */
typedef struct Site {
    Audit *audit;
    const Method *method;
    NodeId node;
    bool own;
    size_t first_fault;
    const Stroke *stroke;
    Use use;
} Site;

static uint32_t passes_at(Site *site, bool in_callee)
{
    ErrorSet caught = in_callee ? site->stroke->caught_in_callee : site->stroke->caught;
    bool certain =
        !(caught & error_set_of(ERROR_NO_CLASS_DEF_FOUND)) && (site->own || site->stroke->unconditional);
    return (certain ? CERTAINLY : POSSIBLY) & ~caught;
}

static void lead_to(Site *site, NodeId node, bool in_callee)
{
    graph_connect(&site->audit->graph, site->node, node, passes_at(site, in_callee), site->use.offset);
}

static void follow_target(Site *site, Target target)
{
    Graph *graph = &site->audit->graph;
    const Pool *pool = site->method->owner->def->pool;
    bool is_handle = pool_tag(pool, site->use.index) == TAG_METHOD_HANDLE;
    Opcode opcode =
        is_handle ? handle_opcode((HandleKind)pool_first(pool, site->use.index)) : site->use.opcode;
    Class *cls = target.method ? target.method->owner : target.field ? target.field->owner : target.cls;
    if (!cls || cls->kind != CLASS_ORDINARY)
        return;
    if (opcode == OP_LDC || opcode == OP_LDC_W) {
        if (site->use.kind != USE_CATCH)
            lead_to(site, graph_class_node(graph, cls, NODE_NAMED), true);
        return;
    }
    /* Of the JDK's methods, only one without a body can fail by being called. */
    if (class_is_jdks(cls) && !(target.method && (target.method->def->flags & ACC_ABSTRACT)))
        return;
    if (opcode == OP_NEW || (is_handle && target.method && method_is_initializer(target.method)))
        lead_to(site, graph_class_node(graph, cls, NODE_INSTANTIATED), false);
    else if ((opcode == OP_GETSTATIC || opcode == OP_PUTSTATIC || opcode == OP_INVOKESTATIC) &&
             cls != site->method->owner)
        lead_to(site, graph_class_node(graph, cls, NODE_INITIALIZED), false);
    if (target.method) {
        bool is_virtual = opcode != OP_INVOKESPECIAL && method_is_virtual(target.method);
        NodeId callee = graph_method_node(graph, target.method) + is_virtual;
        if (!graph->failed && opcode == OP_INVOKEVIRTUAL)
            graph->nodes.items[callee].by_class = true;
        /* A handle, such as a lambda's body, may be called after the handlers around it are left. */
        if (is_handle)
            graph_connect(graph, site->node, callee, passes_at(site, true) | POSSIBLY, site->use.offset);
        else
            lead_to(site, callee, true);
    }
}

/* An earlier fault of the method that stops the same runs as this one would. */
static NodeId find_same_fault(const Site *site, const Error *error, UseNames names)
{
    const Audit *audit = site->audit;
    for (size_t i = audit->faults.count; i > site->first_fault && audit->faults.count - i < FAULTS_COMPARED;
         i--) {
        const Fault *fault = &audit->faults.items[i - 1];
        bool same = !fault->target.name || fault->error->kind == ERROR_NO_CLASS_DEF_FOUND
                        ? fault->error->kind == error->kind || (names.name && names.name->text[0] == '<')
                        : fault->target.name == names.name && fault->target.descriptor == names.descriptor &&
                              fault->error->kind == error->kind;
        if (same && names.cls && fault->target.cls == names.cls && fault->caught == site->stroke->caught)
            return fault->node;
    }
    return 0;
}

static bool note_failure(Site *site)
{
    Audit *audit = site->audit;
    Error **error = &audit->thread->error;
    Class *from = site->method->owner;
    UseNames names = use_names(from->def->pool, site->use);
    NodeId node = 0;
    if (error_is_verdict(*error) && names.cls)
        node = audit_load_fault(audit, from->loader, name_element(symbol_text(names.cls)));
    if (error_is_verdict(*error) && !node)
        node = find_same_fault(site, *error, names);
    if (node)
        error_clear(error);
    else
        node = audit_add_fault(audit, (Fault){.phase = "reference",
                                              .name = symbol_text(from->name),
                                              .source = from->source,
                                              .loader = from->loader,
                                              .method = site->method,
                                              .offset = site->use.offset,
                                              .caught = site->stroke->caught,
                                              .target = names,
                                              .own = site->own});
    if (node)
        lead_to(site, node, false);
    return node;
}

static bool audit_code(Audit *audit, const ClassNodes *nodes, const Sketch *sketch)
{
    Class *cls = nodes->cls;
    Site site = {.audit = audit, .own = nodes->own};
    for (size_t i = 0; i < sketch->count; i++) {
        const Stroke *stroke = site.stroke = &sketch->items[i];
        site.use = stroke->use;
        if (site.method != &cls->methods[stroke->method]) {
            site.method = &cls->methods[stroke->method];
            site.first_fault = audit->faults.count;
            /* The code of a class that does not link never runs. */
            site.node = cls->state < STATE_LINKED ? graph_fault_node(&audit->graph)
                                                  : nodes->first + CLASS_NODES + 2 * stroke->method;
        }
        Target target;
        if (link_reference(audit->thread, site.method, (Opcode)site.use.opcode, site.use.index, &target))
            follow_target(&site, target);
        else if (!note_failure(&site))
            return false;
    }
    return true;
}

static void connect_initialization(Audit *audit, Class *cls, NodeId first)
{
    Graph *graph = &audit->graph;
    graph_connect(graph, first + NODE_INSTANTIATED, first + NODE_INITIALIZED, CERTAINLY, 0);
    /* Code that names a class may go on to use it by reflection. */
    graph_connect(graph, first + NODE_NAMED, first + NODE_INSTANTIATED, POSSIBLY, 0);
    if (class_is_interface(cls) || cls->state < STATE_LINKED)
        return;
    if (!class_is_jdks(cls->super))
        graph_connect(graph, first, graph_class_node(graph, cls->super, NODE_INITIALIZED), CERTAINLY, 0);
    for (uint32_t i = cls->super->all_interface_count; i < cls->all_interface_count; i++)
        if (cls->all_interfaces[i]->has_defaults && !class_is_jdks(cls->all_interfaces[i]))
            graph_connect(graph, first, graph_class_node(graph, cls->all_interfaces[i], NODE_INITIALIZED),
                          CERTAINLY, 0);
}

bool audit_class(Audit *audit, Class *cls, const Sketch *sketch)
{
    Thread *thread = audit->thread;
    Graph *graph = &audit->graph;
    ClassNodes *nodes = graph_class(graph, cls);
    if (!nodes || !sketch || !VECTOR_PUSH(&audit->classes, cls))
        return fail_no_memory(&thread->error);
    if (sketch->excessive)
        return fail_uses(&thread->error, cls->def, true);
    nodes->own = audit_is_own(audit, symbol_text(cls->name), cls->source);
    if (!link_class(thread, cls, NULL)) {
        NodeId fault = audit_add_fault(audit, (Fault){.phase = "link",
                                                      .name = symbol_text(cls->name),
                                                      .source = cls->source,
                                                      .loader = cls->loader,
                                                      .own = nodes->own});
        if (!fault)
            return false;
        graph_connect(graph, nodes->first + NODE_INITIALIZED, fault, CERTAINLY, 0);
    }
    connect_initialization(audit, cls, nodes->first);
    for (uint32_t i = 0; i < cls->def->method_count; i++) {
        const Method *method = &cls->methods[i];
        NodeId node = nodes->first + CLASS_NODES + 2 * i;
        if (method->def->name == thread->vm->known.clinit)
            graph_connect(graph, nodes->first + NODE_INITIALIZED, node, CERTAINLY, 0);
        else if (method->def->name == thread->vm->known.init)
            graph_connect(graph, nodes->first + NODE_NAMED, node, POSSIBLY, 0);
    }
    return audit_code(audit, nodes, sketch);
}

/* One fault for all the declarations that lead to a slot, at the one whose call is reached best. */
static bool audit_slot(Audit *audit, Class *cls, const Method *selected)
{
    Graph *graph = &audit->graph;
    Method *resolved = NULL;
    NodeId call = 0;
    Class *super = cls;
    for (uint32_t i = 0; super || i < cls->all_interface_count;) {
        Class *type = super ? super : cls->all_interfaces[i++];
        super = super ? super->super : NULL;
        Method *declared = class_declared_method(type, selected->def->name, selected->def->descriptor);
        NodeId node = declared && method_is_virtual(declared) ? graph_method_node(graph, declared) : 0;
        if (!node || (call && graph->nodes.items[node + 1].state <= graph->nodes.items[call].state) ||
            select_virtual(audit->thread, cls, declared))
            continue;
        error_clear(&audit->thread->error);
        resolved = declared;
        call = node + 1;
    }
    const ClassNodes *nodes = graph_class(graph, cls);
    if (!resolved || !nodes)
        return true;
    /* A call through a class meets the conflict itself, where one through an interface may find no method. */
    bool meets_conflict = selected->conflict && graph->nodes.items[call].by_class;
    if (meets_conflict ? select_special(audit->thread, cls, cls, resolved)
                       : select_virtual(audit->thread, cls, resolved))
        return true;
    NodeId fault = audit_add_fault(
        audit, (Fault){.phase = "selection",
                       .name = symbol_text(cls->name),
                       .source = cls->source,
                       .loader = cls->loader,
                       .target = {resolved->owner->name, resolved->def->name, resolved->def->descriptor},
                       .own = nodes->own});
    if (!fault)
        return false;
    uint32_t made = graph->nodes.items[nodes->first + NODE_INSTANTIATED].state;
    graph->nodes.items[fault].state = made ? graph->nodes.items[call].state & (made | POSSIBLY) : 0;
    graph->nodes.items[fault].via = call;
    return true;
}

bool audit_selection(Audit *audit, Class *cls)
{
    if (cls->state < STATE_LINKED || (cls->flags & (ACC_ABSTRACT | ACC_INTERFACE)))
        return true;
    for (uint32_t slot = 0; slot < cls->vtable_length; slot++) {
        const Method *selected = cls->vtable[slot];
        unsigned flags = selected->def->flags;
        bool suspect =
            selected->conflict || (flags & ACC_ABSTRACT) ||
            (!(flags & ACC_PUBLIC) && selected->owner->super &&
             class_find_interface_methods(cls, selected->def->name, selected->def->descriptor).any);
        if ((suspect && !audit_slot(audit, cls, selected)) ||
            !thread_pace(audit->thread, 1 + (suspect ? cls->depth + cls->all_interface_count : 0)))
            return false;
    }
    return true;
}
