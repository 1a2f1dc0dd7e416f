/* Finding everything that would fail to link in a chain of loaders, and how surely the entries get there.
 * It loads, links and resolves for real, so it is meant for a VM made for the purpose. */
#ifndef SCAN_AUDIT_H
#define SCAN_AUDIT_H

#include "scan/graph.h"
#include "scan/load_all.h"
#include "scan/sketch.h"

typedef enum Reach { REACH_NONE, REACH_GUARDED, REACH_POSSIBLE, REACH_CERTAIN } Reach;

/* One thing that would throw. Names are in internal form. */
typedef struct Fault {
    const char *phase;      /* "load", "link", "reference", "selection" or "provider" */
    const char *error_name; /* NULL for that of the error's kind */
    Error *error;
    Text name; /* of the class that would fail, or whose code would */
    const Source *source;
    Loader *loader;
    const Method *method; /* the one that holds a reference */
    uint32_t offset;
    ErrorSet caught; /* by that method, there */
    UseNames target;
    NodeId node;
    bool own;
    /* Filled in at the end. */
    Reach reach;
    const Source *target_source;
    /* For a missing class, the first that has others of its package. For a member that a class of the
     * fault's own source lacks, the other source that it inherits from. */
    const Source *package_source;
} Fault;

/* A copy of a class other than the one that the audited loader gives. */
typedef struct Copy {
    Text name;
    const Source *source, *winner;
    const Loader *loader, *winner_loader;
    bool identical;
    bool defined; /* by its own loader, so that the name stands for two types */
} Copy;

/* One loader of the chain. */
typedef struct Tier {
    Loader *loader;
    Survey survey;
    Table packages; /* name to the first Source that has it */
    Table failed;   /* the name of a class that does not load, to one more than its fault's place */
    size_t scanned; /* how many of the classes that it has defined */
} Tier;

/* Zero but for the first group of fields to begin with. */
typedef struct Audit {
    Loader *loader;
    Table own_classes, own_sources; /* sets of names, as symbols: the application's */
    VECTOR(Symbol *) named;         /* the own classes, in order */
    bool every_class;               /* the other classes are entries too */
    unsigned threads;

    Thread *thread;
    Progress progress;
    VECTOR(Tier) tiers; /* the outermost first */
    VECTOR(Class *) classes;
    Graph graph;
    VECTOR(NodeId) jdk_services;
    size_t providers, service_bytes; /* read so far */
    Arena arena;

    VECTOR(Fault) faults;
    size_t error_bytes;
    VECTOR(Copy) copies;
} Audit;

/* False only when the work must end. */
bool audit_run(Thread *thread, Audit *audit);
void audit_free(Audit *audit);

/* The rest is shared by the audit's own files. Each is false, or 0, only when the work must end. */

/* Adds `fault`, with the thread's error if that is a verdict. */
NodeId audit_add_fault(Audit *audit, Fault fault);
/* The fault of the class `name`, if `loader` meets a copy of it that does not load; else 0. */
NodeId audit_load_fault(const Audit *audit, const Loader *loader, Text name);
bool audit_is_own(const Audit *audit, Text name, const Source *source);
/* Adds the faults and the edges of one class. */
bool audit_class(Audit *audit, Class *cls, const Sketch *sketch);
/* Adds the faults of calls on instances of the class. The entries have been followed. */
bool audit_selection(Audit *audit, Class *cls);
bool audit_providers(Audit *audit, const Tier *tier);
bool audit_copies(Audit *audit, const Tier *tier);

#endif
