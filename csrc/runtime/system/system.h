/* What the files of this folder share. Each function that takes a Thread is sticky. */
#ifndef RUNTIME_SYSTEM_SYSTEM_H
#define RUNTIME_SYSTEM_SYSTEM_H

#include "runtime/boot.h"
#include "runtime/natives/natives.h"
#include "source/source.h"

typedef struct Boot {
    Error *failure;   /* why the class library did not start */
    bool layer_ready; /* the boot layer is defined, so what Java now says of modules is news */
    Table modules;    /* a named java.lang.Module to its Module */
    Table domains;    /* a Source to the ProtectionDomain of its classes */
} Boot;

/* It exists from the start of the boot. */
static inline Boot *boot_of(const Thread *thread)
{
    return runtime_of(thread)->boot;
}

/* Makes a class's or package's name, which may be null, a request (loader/loader.h) in the empty `out`. */
bool request_of_string(Thread *thread, const Object *name, Buffer *out);
/* The reverse. */
Object *string_of_request(Thread *thread, Text request);

/* The java.lang.Module of a class; NULL while the boot has yet to define it. */
Object *class_module_object(Thread *thread, const Class *cls);

/* A member of a class that the VM adds to the boot loader. A list of them ends with {}. */
typedef struct InjectedMember {
    uint16_t flags;
    const char *name, *descriptor;
    NativeFunction *function; /* NULL for a field */
} InjectedMember;

/* Gives the class, which is defined and initialized at the first call. It has no constructor. */
Class *inject_class(Thread *thread, const char *name, const char *super_name, const InjectedMember *members);

/* A new ClassLoader that stands for a loader that the host made. */
Object *host_loader_new(Thread *thread, Loader *loader);

/* The contents of a file, as a byte[]. */
Object *entry_bytes(Thread *thread, const Entry *entry);
/* An InputStream over a byte[]. */
Value stream_of(Thread *thread, const Object *bytes);
/* The URL of one of a loader's sources, and that of the file that it found there under `name`. */
Object *source_url(Thread *thread, Loader *loader, const Source *source);
Object *entry_url(Thread *thread, Loader *loader, const Entry *entry, Text name);
/* A URL that gives these bytes, for a file that the JDK's own protocols cannot reach. */
Object *bytes_url(Thread *thread, Loader *loader, Text source, Text name, Text bytes);

/* An ArrayList of URLs, and what a resource method makes of it: an Enumeration of `all`, or else the first.
 */
Value list_new(Thread *thread);
void list_add(Thread *thread, Value list, const Object *url);
Value list_as_answer(Thread *thread, Value list, bool all);

/* ClassLoader.findResource and findResources, over a loader's own sources. */
Value find_own_resource(Thread *thread, const Value *args);
Value find_own_resources(Thread *thread, const Value *args);
/* Makes a resource's name a file name in the empty `out`. Null throws. */
bool resource_name(Thread *thread, const Object *name, Buffer *out);

#endif
