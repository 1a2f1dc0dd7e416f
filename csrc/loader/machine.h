/* Making and freeing a VM, with its three built-in loaders. */
#ifndef LOADER_MACHINE_H
#define LOADER_MACHINE_H

#include "classfile/parser.h"
#include "model/vm.h"
#include "source/jdk.h"

typedef struct VmOptions {
    const char *java_home;
    JdkOptions jdk;
    const StringList *ext_dirs; /* NULL for the JDK's own */
    bool enable_preview;
    const Host *host;
} VmOptions;

/* Scratch space for reading and parsing. The VM's own is for the thread that holds its lock, and keeps
 * nothing across a call that can load a class. */
typedef struct Workbench {
    Reader reader;
    ParseScratch parse;
    Buffer file;
} Workbench;

void workbench_free(Workbench *workbench);

/* Loads no class. */
VM *vm_new(const VmOptions *options, Error **error);
/* No thread may be in it. */
void vm_free(VM *vm);

#endif
