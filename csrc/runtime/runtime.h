/* What a VM needs to run code, and the rules that all of this layer follows.
 *
 * Failure is `thread->error`. A Java exception is an Error that holds its throwable. Errors are sticky: the
 * functions of java.h, throw.h and heap.h that take a Thread do nothing and give zero once it is set, so a
 * run of them needs one check at its end. The loader's and linker's functions are not like that.
 *
 * Any allocation, call or wait can collect. What C allocates, or gets as the result of a call, is a *local
 * root* until the native method returns or the Scope ends. So only an object that was read from a field, and
 * might lose that holder, needs `keep_local`. */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "runtime/object.h"

/* The parts that keep state of their own. Each defines `struct NAME`, makes it when it first needs it, and
 * has `void name_free(Runtime *)`, called in this order whether or not the state exists. */
// clang-format off
#define RUNTIME_PARTS(X) \
    X(Scheduler, scheduler) X(Boot, boot) X(Linkers, linkers) X(Files, files) X(OffHeap, off_heap) \
    X(ClassSpace, class_space) X(FieldCache, field_cache) X(Strings, strings) X(Heap, heap)
// clang-format on

typedef struct RuntimeOptions {
    size_t max_heap, max_stack; /* bytes */
    uint64_t timeout;           /* nanoseconds for each call from the host, or 0 */
    const char *java_home;
    /* Lists that end in NULL. The first holds each name, then its value, in modified UTF-8. */
    const char *const *properties, *const *allow_read;
    const char *const *add_modules, *const *add_exports, *const *add_opens;
    uint32_t collect_every; /* for tests: collect at every so many safepoints and allocations; else 0 */
    bool jdk_linkers;       /* for tests: leave lambdas and concatenation to the JDK's bootstrap methods */
} RuntimeOptions;

typedef enum BootPhase { NOT_BOOTED, BOOTING, BOOTED, BOOT_FAILED } BootPhase;

/* A system thread's Java side. It outlasts the calls that a host's thread makes. */
typedef struct JavaThread {
    /* The interpreter's. */
    struct Frame *frame; /* the innermost, while C runs */
    char *stack, *stack_limit;
    int32_t fuel;                  /* counts down to the next safepoint */
    uint32_t lock_id;              /* its mark in an object's lock word */
    VECTOR(Object *) locals, held; /* local roots; each entry to a monitor that it has yet to leave */

    struct JavaThread *next;
    Object *object;        /* its java.lang.Thread */
    Object *scoped_values; /* the cache that Thread's natives keep */
    bool may_overdraw;     /* it is making the error that says that memory or stack has run out */
    uint64_t deadline;     /* on os_now's clock, or 0 */
    /* The scheduler's records begin with a JavaThread, and hold the rest. */
} JavaThread;

typedef struct Runtime {
    VM *vm;
    RuntimeOptions options; /* its texts are in `arena` */
    Arena arena;
    uint64_t created;   /* on os_now's clock */
    int64_t created_at; /* in milliseconds since 1970 */
    BootPhase phase;
    bool shutting_down; /* the shutdown hooks have been started, and have not finished */
    JavaThread *threads;
    const char *near;    /* an address in the heap, for ref_target */
    Table known;         /* see java.h */
    const char *lacking; /* the latest of those literals that this JDK does not have */
    Table natives;       /* a class's name to its first entry */
    Table initializers;  /* a class being initialized to the JavaThread that does it */
    Table failures;      /* an erroneous class to a description of what its initializer threw */
    Table adapters;      /* a functional interface to the class that implements it for the host */
    struct CallCache *calls;
    Table
        foreign_calls; /* each call that may have cached a class of a loader that can go, to its own loader */
    const struct Offsets *offsets; /* what the shortcuts need */
    Class *string_class, *class_class, *arrays[8];
    Class *host_class;          /* the caller that caller-sensitive methods see when the host calls them */
    Object *pending_references; /* cleared by the collector and not yet enqueued, linked by `discovered` */
#define X(type, name) struct type *name;
    RUNTIME_PARTS(X)
#undef X
} Runtime;

#define X(type, name) void name##_free(Runtime *runtime);
RUNTIME_PARTS(X)
#undef X

/* Since 1970. */
int64_t wall_clock_milliseconds();

/* Gives a new VM its runtime, which is only a copy of the options until code first runs. */
bool runtime_new(VM *vm, const RuntimeOptions *options, Error **error);
/* Due before vm_free. Ends Java's threads and waits for them, so the caller holds no lock that they need. */
void runtime_free(VM *vm);

static inline Runtime *runtime_of(const Thread *thread)
{
    return thread->vm->runtime;
}

/* Work in C counts towards the next safepoint, in proportion to the memory that it touches. */
static inline void spend_fuel(JavaThread *java, size_t bytes)
{
    size_t fuel = bytes / 64;
    java->fuel = java->fuel > 0 && fuel < (size_t)java->fuel ? java->fuel - (int32_t)fuel : 0;
}

/* One call from the host into Java. Scopes nest. */
typedef struct Scope {
    JavaThread *outer;
    size_t locals;
    uint64_t deadline;
} Scope;

/* Sets `thread->java`, boots the class library if need be, and starts the clock of the timeout. Java's own
 * threads run only while some scope is open. Only a scope that was entered is left. */
bool scope_enter(Thread *thread, Scope *scope);
void scope_leave(Thread *thread, const Scope *scope);

/* Makes a local root. Gives `object`, or NULL when memory runs out. */
Object *keep_local(Thread *thread, Object *object);

#endif
