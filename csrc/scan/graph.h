/* What running one part of a program can lead to, and how far the entries get (rapid type analysis).
 *
 * A node is an event: a method runs, a class is initialized, a fault is met. Its state says how it can come
 * about. The JDK's code is not followed: it is taken to call every method that overrides one of its own. */
#ifndef SCAN_GRAPH_H
#define SCAN_GRAPH_H

#include "model/loader.h"
#include "scan/guards.h"

/* Below these two bits, a state is the set of errors that some path lets escape. */
enum {
    STATE_REACHED = 1 << ERROR_SET_BITS,
    STATE_CERTAIN = 2 << ERROR_SET_BITS, /* no library takes a decision on the way from the application */
    POSSIBLY = STATE_REACHED | ALL_ERRORS,
    CERTAINLY = STATE_CERTAIN | POSSIBLY,
};

/* A node's number; never 0. */
typedef uint32_t NodeId;

/* A class's nodes are consecutive: these three, then two for each method. */
enum { NODE_INITIALIZED, NODE_INSTANTIATED, NODE_NAMED /* by a class literal */, CLASS_NODES };

typedef struct Node {
    uint32_t state;
    uint32_t edges; /* one more than the place of its latest edge, or 0 */
    NodeId via;     /* what first led to it; 0 for an entry */
    uint16_t via_offset;
    bool queued;
    bool by_class;            /* a virtual call that some invokevirtual makes */
    struct ClassNodes *owner; /* NULL for a fault */
} Node;

typedef struct ClassNodes {
    Class *cls;
    NodeId first;
    bool own;
    struct Instance *instances; /* its subtypes that are instantiated */
    bool listed;                /* among the instances of its supertypes */
} ClassNodes;

/* Zero but for its thread is an empty graph. Once memory has run out, or a poll has set the thread's error,
 * `failed` stays set and nothing more is added. */
typedef struct Graph {
    Thread *thread;
    VECTOR(Node) nodes;
    VECTOR(struct Edge) edges;
    VECTOR(NodeId) queue;
    Table classes; /* Class to ClassNodes */
    Arena arena;
    bool failed;
    /* Any method that can be overridden counts as called once its class is initialized. */
    bool open_world;
} Graph;

static inline bool class_is_jdks(const Class *cls)
{
    return (cls->package->module && cls->package->module->role != ROLE_CUSTOM) ||
           cls->loader->role < ROLE_APP;
}

/* These give NULL or 0 when memory runs out, which the functions below take too. */
ClassNodes *graph_class(Graph *graph, Class *cls);
NodeId graph_class_node(Graph *graph, Class *cls, unsigned which);
/* The method runs. The next node is a virtual call that resolves to it. */
NodeId graph_method_node(Graph *graph, const Method *method);
NodeId graph_fault_node(Graph *graph);

/* `to` gets the part of the state of `from` that is in `passes`. Every edge is added before any entry. */
void graph_connect(Graph *graph, NodeId from, NodeId to, uint32_t passes, uint32_t offset);
void graph_enter(Graph *graph, NodeId node, uint32_t state);
/* Follows the entries so far to the end. */
void graph_propagate(Graph *graph);

/* The method that runs at a node, or NULL. */
const Method *graph_method_at(const Graph *graph, NodeId node);
void graph_free(Graph *graph);

#endif
