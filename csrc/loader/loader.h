/* Class loaders (JVMS 5.3): what each has recorded, and how it is asked for more.
 *
 * A *request* is the argument of loadClass with its dots and slashes exchanged: the internal form of any
 * legal name, and reversible for the others. Every function that takes a Thread can run the host's code. */
#ifndef LOADER_LOADER_H
#define LOADER_LOADER_H

#include "base/arena.h"
#include "model/module.h"
#include "model/vm.h"

/* The longest chain of supertypes, the most superinterfaces, and the longest chain of parents. */
enum { MAX_HIERARCHY_HEIGHT = 2000, MAX_SUPERINTERFACES = 10000, MAX_LOADER_DEPTH = 1000 };

/* An override written in another language. It is called with the VM's lock, and gives it up meanwhile.
 * NULL without an error means not found. */
typedef Class *LoaderHook(Thread *thread, Loader *loader, Text request);

struct Loader {
    VM *vm;
    Loader *parent; /* NULL for the boot loader alone */
    LoaderRole role;
    uint32_t id; /* one more than its place in vm->loaders */
    uint32_t depth;
    char *name;
    char *label;                         /* as HotSpot's messages name it */
    LoaderHook *load_class, *find_class; /* NULL where not overridden */
    void *host;

    struct ClassPath *path; /* NULL until it has an entry */
    bool child_first;
    VECTOR(Text) parent_first; /* packages that a child-first loader leaves to its parent */

    Arena arena;
    Table recorded;          /* name to Class, for which it is the defining or an initiating loader */
    VECTOR(Class *) defined; /* in order; arrays are left out */
    Table packages;          /* name to Package */
    Table labels;            /* name to the Source that stands for a `source` given to defineClass */
};

/* `type` is the name of the loader's class, and `name` may be NULL. The VM owns the result. */
Loader *loader_new(VM *vm, Loader *parent, const char *type, const char *name, Error **error);
bool loader_rename(Loader *loader, const char *type, const char *name, Error **error);
void loader_free(Loader *loader);
/* Its class path, made if need be. */
struct ClassPath *loader_path(Loader *loader, Error **error);
/* A Source that only carries `name`. */
const Source *loader_label_source(Loader *loader, Text name, Error **error);
/* The runtime package of `loader` that holds the class `name`. */
Package *loader_package_of(Loader *loader, Text name, Error **error);

static inline Class *loader_recorded(const Loader *loader, const Symbol *name)
{
    return table_get(&loader->recorded, name);
}

/* findLoadedClass. */
static inline Class *loader_find_loaded(const Loader *loader, Text request)
{
    const Symbol *name = symbol_find(loader->vm->symbols, request);
    return name ? loader_recorded(loader, name) : NULL;
}

/* The class or array that `name` means to the classes of `loader`, as the JVM itself asks for it: `loader`
 * is recorded as an initiating loader, and a missing class is a NoClassDefFoundError. */
Class *loader_load_class(Thread *thread, Loader *loader, Symbol *name);
/* Class.forName, without initialization: the same, but a missing class is a ClassNotFoundException. */
Class *loader_for_name(Thread *thread, Loader *loader, Text request);

/* The primitive type whose descriptor is `kind`. */
Class *vm_primitive(Thread *thread, char kind);
/* The array class whose components are of type `component`. */
Class *class_array_of(Thread *thread, Class *component);

#endif
