#include "scan/graph.h"

#include "link/dispatch.h"
#include "loader/thread.h"

typedef struct Edge {
    NodeId to;
    uint32_t next, passes, offset;
} Edge;

typedef struct Instance {
    const ClassNodes *nodes;
    struct Instance *next;
} Instance;

static NodeId add_nodes(Graph *graph, size_t count, ClassNodes *owner)
{
    size_t first = graph->nodes.count ? graph->nodes.count : 1;
    graph->failed |= first + count > UINT32_MAX || !VECTOR_RESERVE(&graph->nodes, first + count);
    if (graph->failed)
        return 0;
    while (graph->nodes.count < first + count)
        graph->nodes.items[graph->nodes.count++] = (Node){.owner = owner};
    return (NodeId)first;
}

ClassNodes *graph_class(Graph *graph, Class *cls)
{
    ClassNodes *nodes = table_get(&graph->classes, cls);
    if (nodes)
        return nodes;
    nodes = arena_alloc(&graph->arena, sizeof *nodes);
    if (nodes)
        *nodes = (ClassNodes){
            .cls = cls, .first = add_nodes(graph, CLASS_NODES + 2 * (size_t)cls->def->method_count, nodes)};
    graph->failed |= !nodes || !nodes->first || !table_put(&graph->classes, cls, nodes);
    return graph->failed ? NULL : nodes;
}

NodeId graph_class_node(Graph *graph, Class *cls, unsigned which)
{
    const ClassNodes *nodes = graph_class(graph, cls);
    return nodes ? nodes->first + which : 0;
}

NodeId graph_method_node(Graph *graph, const Method *method)
{
    return graph_class_node(graph, method->owner,
                            CLASS_NODES + 2 * (unsigned)(method->def - method->owner->def->methods));
}

NodeId graph_fault_node(Graph *graph)
{
    return add_nodes(graph, 1, NULL);
}

void graph_connect(Graph *graph, NodeId from, NodeId to, uint32_t passes, uint32_t offset)
{
    if (graph->failed || from == to)
        return;
    Node *node = &graph->nodes.items[from];
    graph->failed = !VECTOR_PUSH(&graph->edges, (Edge){to, node->edges, passes, offset});
    node->edges = (uint32_t)graph->edges.count;
}

static void flow(Graph *graph, NodeId from, NodeId to, uint32_t state, uint32_t offset)
{
    if (graph->failed)
        return;
    Node *node = &graph->nodes.items[to];
    uint32_t gained = state & ~node->state;
    if (!gained)
        return;
    /* Each of these is gained once, from a node that had it earlier, so the links form no cycle. */
    if (gained & (STATE_REACHED | STATE_CERTAIN)) {
        node->via = from;
        node->via_offset = (uint16_t)offset;
    }
    node->state |= state;
    if (!node->queued)
        graph->failed = !VECTOR_PUSH(&graph->queue, to);
    node->queued = true;
}

void graph_enter(Graph *graph, NodeId node, uint32_t state)
{
    flow(graph, 0, node, state, 0);
}

/* A virtual call of `resolved` meets an instance. Without a `call`, the JDK makes it. */
static void dispatch(Graph *graph, NodeId call, Method *resolved, const ClassNodes *instance)
{
    graph->thread->vm->steps += 1 + instance->cls->all_interface_count;
    const Method *selected = select_method(instance->cls, resolved);
    if (!selected || selected->conflict || class_is_jdks(selected->owner))
        return;
    NodeId made = instance->first + NODE_INSTANTIATED, target = graph_method_node(graph, selected);
    uint32_t state = graph->nodes.items[made].state;
    flow(graph, call ? call : made, target,
         call ? graph->nodes.items[call].state & (state | POSSIBLY) : state & POSSIBLY, 0);
}

static void meet_supertype(Graph *graph, const ClassNodes *instance, Class *supertype)
{
    ClassNodes *nodes = graph_class(graph, supertype);
    Instance *link = instance->listed ? NULL : arena_alloc(&graph->arena, sizeof *link);
    graph->failed |= !instance->listed && !link;
    if (!nodes || graph->failed)
        return;
    graph->thread->vm->steps += 1 + supertype->def->method_count;
    bool jdks = class_is_jdks(supertype);
    if (link && !jdks) {
        *link = (Instance){instance, nodes->instances};
        nodes->instances = link;
    }
    for (uint32_t i = 0; i < supertype->def->method_count; i++) {
        NodeId call = nodes->first + CLASS_NODES + 2 * i + 1;
        if ((jdks || graph->nodes.items[call].state) && method_is_virtual(&supertype->methods[i]))
            dispatch(graph, jdks ? 0 : call, &supertype->methods[i], instance);
    }
}

static void instantiate(Graph *graph, ClassNodes *instance)
{
    Class *cls = instance->cls;
    if (cls->state < STATE_LINKED || (cls->flags & (ACC_ABSTRACT | ACC_INTERFACE)))
        return;
    for (Class *super = cls; super; super = super->super)
        meet_supertype(graph, instance, super);
    for (uint32_t i = 0; i < cls->all_interface_count; i++)
        meet_supertype(graph, instance, cls->all_interfaces[i]);
    instance->listed = true;
}

/* The edges that are not stored, since they depend on what else is reached. */
static void follow_dispatch(Graph *graph, NodeId id, ClassNodes *owner)
{
    Class *cls = owner->cls;
    unsigned which = id - owner->first;
    if (graph->open_world) {
        for (uint32_t i = 0; which == NODE_INITIALIZED && i < cls->def->method_count; i++)
            if (method_is_virtual(&cls->methods[i]))
                flow(graph, id, owner->first + CLASS_NODES + 2 * i, graph->nodes.items[id].state & POSSIBLY,
                     0);
    } else if (which == NODE_INSTANTIATED) {
        instantiate(graph, owner);
    } else if (which >= CLASS_NODES && (which - CLASS_NODES) % 2) {
        for (const Instance *instance = owner->instances; instance; instance = instance->next)
            dispatch(graph, id, &cls->methods[(which - CLASS_NODES) / 2], instance->nodes);
    }
}

void graph_propagate(Graph *graph)
{
    /* Breadth first, so that paths are short. */
    for (size_t next = 0; !graph->failed && next < graph->queue.count; next++) {
        NodeId id = graph->queue.items[next];
        graph->nodes.items[id].queued = false;
        Node node = graph->nodes.items[id];
        for (uint32_t place = node.edges; place;) {
            const Edge *edge = &graph->edges.items[place - 1];
            flow(graph, id, edge->to, node.state & edge->passes, edge->offset);
            place = edge->next;
        }
        if (node.owner && !class_is_jdks(node.owner->cls))
            follow_dispatch(graph, id, node.owner);
        graph->failed |= !thread_pace(graph->thread, 1);
    }
    graph->queue.count = 0;
}

const Method *graph_method_at(const Graph *graph, NodeId node)
{
    const ClassNodes *owner = graph->nodes.items[node].owner;
    unsigned which = owner ? node - owner->first : 0;
    return which >= CLASS_NODES && (which - CLASS_NODES) % 2 == 0
               ? &owner->cls->methods[(which - CLASS_NODES) / 2]
               : NULL;
}

void graph_free(Graph *graph)
{
    free(graph->nodes.items);
    free(graph->edges.items);
    free(graph->queue.items);
    table_free(&graph->classes);
    arena_free(&graph->arena);
}
