/* The java.lang.ClassLoader protocol. For a class that is not found these return NULL, either without an
 * error, which makes a miss cheap, or with a ClassNotFoundException that has more to say. */
#ifndef LOADER_DELEGATE_H
#define LOADER_DELEGATE_H

#include "dex/file.h"
#include "model/loader.h"

/* loadClass, as overridden. */
Class *loader_ask(Thread *thread, Loader *loader, Text request);
/* loadClass as ClassLoader has it: the cache, the parent and findClass, in the loader's own order. */
Class *loader_delegate(Thread *thread, Loader *loader, Text request);
/* findClass as URLClassLoader has it. */
Class *loader_find_own(Thread *thread, Loader *loader, Text request);
/* DexFile.loadClassBinaryName. */
Class *loader_find_in_dex(Thread *thread, Loader *loader, DexFile *dex, Text request);

/* After one of those gave NULL, makes sure that there is an error. */
void fail_not_found(Thread *thread, const Loader *loader, Text request);

static inline bool is_miss(const Thread *thread)
{
    return !thread->error || thread->error->kind == ERROR_CLASS_NOT_FOUND;
}

#endif
