/* defineClass (JVMS 5.3.5). Loads the supertypes, so it can run the host's code. */
#ifndef LOADER_DEFINE_H
#define LOADER_DEFINE_H

#include "loader/machine.h"
#include "model/loader.h"

/* Classes that other threads have parsed ahead of time. */
typedef struct Prefetch {
    /* Hands over what parse_entry gave for `entry`; NULL when it was not parsed ahead, or failed. */
    ClassDef *(*take)(struct Prefetch *prefetch, const Entry *entry);
} Prefetch;

/* `request` may be NULL, for whatever name the bytes give, and so may `source`. The bytes are not read
 * once any other code has run. */
Class *define_from_bytes(Thread *thread, Loader *loader, const Text *request, Text bytes,
                         const Source *source);
/* The same without the checks that java.lang.ClassLoader has made itself. `request` may be empty. */
Class *define_for_java(Thread *thread, Loader *loader, Text request, Text bytes, const Source *source);
/* A class that no name finds, in the runtime package of `lookup`. It is called
 * `name`, or what its bytes say if that is empty, and then ".0x" and a number: Java shows that dot as a
 * slash. */
Class *define_hidden(Thread *thread, const Class *lookup, Text name, Text bytes);
/* As a URLClassLoader defines what it finds, with the checks of sealing and signers. An entry that cannot
 * be read gives a ClassNotFoundException, with the reason as its cause. */
Class *define_from_entry(Thread *thread, Loader *loader, Text request, const Entry *entry);

/* The part of define_from_entry that needs no lock. NULL on any failure, which that function will meet
 * again and report. */
ClassDef *parse_entry(const Loader *loader, Text request, const Entry *entry, Workbench *workbench);

#endif
