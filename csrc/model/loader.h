/* What a class loader holds. Its behaviour is in loader/. */
#ifndef MODEL_LOADER_H
#define MODEL_LOADER_H

#include "base/arena.h"
#include "model/module.h"
#include "model/vm.h"

/* An override written in another language. It is called with the VM's lock, and gives it up meanwhile.
 * NULL without an error means not found. */
typedef Class *LoaderHook(Thread *thread, Loader *loader, Text request);

struct Loader {
    VM *vm;
    Loader *parent; /* NULL for the boot loader alone */
    LoaderRole role;
    uint32_t id; /* they count up, in the order of vm->loaders */
    uint32_t depth;
    char *name;
    char *label;                         /* as HotSpot's messages name it */
    LoaderHook *load_class, *find_class; /* NULL where not overridden */
    _Atomic(void *) host;                /* while it is set, the loader is not unloaded */
    atomic_bool orphaned;                /* it has had a host, and lost it */
    bool alive;                          /* as the collector last found */
    Object *object;    /* its java.lang.ClassLoader, once there is one; never for the boot loader */
    bool made_in_java; /* its object came first, and does its own locking */
    bool reflective;   /* it holds an accessor that core reflection generated, which no check applies to */

    struct ClassPath *path; /* NULL until it has an entry */
    struct DexPath *dex;    /* NULL until it has a DEX file */
    bool child_first;
    VECTOR(Text) parent_first; /* packages that a child-first loader leaves to its parent */

    Arena arena;
    Table recorded;           /* name to Class, for which it is the defining or an initiating loader */
    VECTOR(Class *) defined;  /* in order, with hidden classes and without arrays */
    Table packages;           /* name to Package */
    VECTOR(Error *) failures; /* of its classes, which are remembered */
    size_t failure_bytes;
    uint64_t class_bytes;              /* of the files that it has defined classes from */
    uint64_t table_bytes, table_steps; /* see loader/inheritance.h */
    VECTOR(Object *) kept;             /* the objects that its classes' code and constants point to */
    Table labels; /* name to the Source that stands for a `source` given to defineClass */
};

#endif
