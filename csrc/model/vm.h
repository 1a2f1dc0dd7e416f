/* A VM owns its symbols, loaders and classes. A Thread is one system thread's activity in it.
 * Unless a function says otherwise, one that takes a Thread needs the VM's lock, and reports failure in
 * `thread->error`. */
#ifndef MODEL_VM_H
#define MODEL_VM_H

#include "base/table.h"
#include "model/class.h"

typedef struct Thread Thread;

/* The names that the core compares with. */
#define KNOWN_SYMBOLS(X)                              \
    X(object, "java/lang/Object")                     \
    X(string, "java/lang/String")                     \
    X(class_, "java/lang/Class")                      \
    X(throwable, "java/lang/Throwable")               \
    X(cloneable, "java/lang/Cloneable")               \
    X(serializable, "java/io/Serializable")           \
    X(method_handle, "java/lang/invoke/MethodHandle") \
    X(method_type, "java/lang/invoke/MethodType")     \
    X(var_handle, "java/lang/invoke/VarHandle")       \
    X(init, "<init>")                                 \
    X(clinit, "<clinit>")                             \
    X(clone, "clone")                                 \
    X(no_arguments, "()V")

typedef struct KnownSymbols {
#define X(field, text) Symbol *field;
    KNOWN_SYMBOLS(X)
#undef X
} KnownSymbols;

/* A resource that the host's code gave. */
typedef struct Served {
    Buffer source, bytes;
} Served;

typedef VECTOR(Served) ServedList;

/* How the core reaches the language that embeds it. */
typedef struct Host {
    /* Called before long work or a wait, so that the host's other threads may run. */
    void (*detach)(Thread *thread);
    /* Called without the VM's lock. False, with an error, when the host wants the work to end. */
    bool (*poll)(Thread *thread);
    /* Called without the lock, with what Java writes to descriptor 1 or 2. False with an error. */
    bool (*write)(Thread *thread, int descriptor, Text bytes);
    /* Called without the lock, first and last on each system thread that Java starts. */
    void (*thread_begin)(Thread *thread);
    void (*thread_end)(Thread *thread);
    /* Called without the lock. Calls a loader's "getResource" or "findResource", or with `all` their plurals,
     * and appends what it gives. False, without an error, when that method is not overridden. */
    bool (*serve)(Thread *thread, Loader *loader, const char *method, bool all, Text name, ServedList *list);
} Host;

typedef struct Stats {
    uint64_t classes_loaded, classes_linked, bytes_loaded;
    uint64_t classes_unloaded, loaders_made, loaders_unloaded;
    uint64_t delegations, find_class_calls;
    uint64_t delegation_time, find_class_time; /* nanoseconds */
} Stats;

/* Who has the VM's lock next: see loader/thread.h. */
typedef struct Turns {
    pthread_mutex_t lock; /* guards the lists; the VM's lock guards what follows `waiting` */
    struct Waiter *first, *last, *sleepers[64];
    atomic_uint waiting; /* the length of the queue from `first` to `last` */
    unsigned open;       /* the host's calls that let background threads run */
    unsigned held_back;  /* background threads that wait for such a call */
    uint64_t began;      /* when the lock last went to a thread that had queued */
    /* A higher layer's reasons to end a thread's work: false with an error. May be NULL. */
    bool (*check)(Thread *thread);
} Turns;

typedef struct VM {
    /* Fixed once the VM is made, so workers may read them. */
    SymbolTable *symbols;
    KnownSymbols known;
    int feature, quarter; /* of the JDK: see base/release.h */
    bool enable_preview;
    struct Jdk *jdk;
    const Host *host;
    Loader *boot, *platform, *app;

    pthread_mutex_t lock;
    atomic_bool closed;
    Turns turns;

    VECTOR(Loader *) loaders;
    Thread *threads;
    struct Claim *claims;
    Table constraints;
    VECTOR(Grantee *) grantees;
    VECTOR(struct Trace *) traces;
    Buffer warnings; /* not yet shown; each ends in NUL */
    Class *primitives[9];
    uint64_t path_changes;       /* goes up whenever a loader's class path may have changed */
    uint64_t visit;              /* numbers the walks over interfaces */
    uint64_t steps, paced_steps; /* of work that input can make long, so far and at the last poll for them */
    uint64_t hidden_classes;     /* how many have been named */
    struct Workbench *workbench;
    Stats stats;
    /* Asked before running code adds a dimension to an array class; false with an error. */
    bool (*admit_array)(Thread *thread, const Class *component);
    struct Runtime *runtime; /* what running code needs: see runtime/runtime.h */
} VM;

typedef struct Trigger {
    const char *reason;
    const Symbol *name;
} Trigger;

struct Thread {
    VM *vm;
    Error *error;
    struct JavaThread *java; /* while it may run Java code */
    Thread *next;
    pthread_t id;
    struct Load *loads; /* in progress, innermost first */
    Table too_deep;     /* a name to the id of a loader in which it has too long a chain of supertypes */
    Table misses;       /* see loader/misses.h */
    size_t miss_bytes;
    unsigned upsets; /* counts what makes a load's outcome depend on when, or how deep, it was asked for */
    const struct Claim *awaiting; /* the claim that it waits to take */
    Trigger trigger;
    struct Prefetch *prefetch; /* where classes parsed ahead of time are, during load_all */
    void *host;                /* what the host saved when this thread detached from it */
    void *watcher;             /* what the host wants told of progress, when it is polled */
    uintptr_t stack_start, stack_end;
    uint64_t next_poll;
    unsigned throwing;            /* how deeply it is making throwables, for which stack is kept back */
    bool background;              /* the VM started it */
    unsigned nested;              /* the host's calls that it is in, besides the one that made it */
    unsigned delegating, finding; /* depths, so that nested times count once */
};

#endif
