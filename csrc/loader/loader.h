/* Class loaders (JVMS 5.3): what each has recorded, and how it is asked for more.
 *
 * A *request* is the argument of loadClass with its dots and slashes exchanged: the internal form of any
 * legal name, and reversible for the others. Every function that takes a Thread can run the host's code. */
#ifndef LOADER_LOADER_H
#define LOADER_LOADER_H

#include "model/loader.h"

/* The longest chain of supertypes, the most superinterfaces, and the longest chain of parents. */
enum { MAX_HIERARCHY_HEIGHT = 2000, MAX_SUPERINTERFACES = 10000, MAX_LOADER_DEPTH = 1000 };

/* `type` is the name of the loader's class, and `name` may be NULL. The VM owns the result. */
Loader *loader_new(VM *vm, Loader *parent, const char *type, const char *name, Error **error);
bool loader_rename(Loader *loader, const char *type, const char *name, Error **error);
void loader_free(Loader *loader);
/* Its class path, made if need be, for a caller that is about to change it. */
struct ClassPath *loader_path(Loader *loader, Error **error);
/* Has a child-first loader leave a package, in internal form, and its subpackages to its parent. */
bool loader_add_parent_first(Loader *loader, Text package, Error **error);
/* A Source that only carries `name`. */
const Source *loader_label_source(Loader *loader, Text name, Error **error);
/* The runtime package of `loader` that holds the class `name`. */
Package *loader_package_of(Loader *loader, Text name, Error **error);

/* An error_plain_copy of `error` that lives as long as the loader. NULL, with `problem` set, when memory runs
 * out or the loader has kept too many. The second may be the slot that holds the first. */
Error *loader_keep_failure(Loader *loader, const Error *error, Error **problem);

/* The built-in loader that defines the classes of a module. */
static inline Loader *module_loader(const VM *vm, const Module *module)
{
    return module->role == ROLE_BOOT ? vm->boot : module->role == ROLE_PLATFORM ? vm->platform : vm->app;
}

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
/* The same through the loader of `from`. A miss is worded as suits that class's format. */
Class *loader_load_for(Thread *thread, const Class *from, Symbol *name);
/* Whether Class.forName would ask a loader for it at all. */
bool is_plausible_name(Text name);
/* Class.forName, without initialization: the same, but a missing class is a ClassNotFoundException. */
Class *loader_for_name(Thread *thread, Loader *loader, Text request);

/* The primitive type whose descriptor is `kind`. */
Class *vm_primitive(Thread *thread, char kind);
/* The array class whose components are of type `component`. */
Class *class_array_of(Thread *thread, Class *component);

#endif
