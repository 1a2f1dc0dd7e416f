/* The modules of an image, and their resolution into the graph that `java -cp` starts with. Only java.base
 * is read at first: the rest are listed, and then resolved, when a question needs them. */
#ifndef SOURCE_MODULES_H
#define SOURCE_MODULES_H

#include "source/jdk.h"
#include "source/module_info.h"

/* It must not move once it is open. */
typedef struct Modules {
    Image image;
    Describer describer;
    Release release;
    SystemModule *base;
    VECTOR(SystemModule *) all;      /* sorted by name, once listed */
    VECTOR(const Module *) resolved; /* sorted by name, once resolved */
} Modules;

/* An ERROR_IO holds only the reason. Free them whatever the result. */
bool modules_open(Modules *modules, const char *image_path, Error **error);
void modules_free(Modules *modules);

bool modules_list(Modules *modules, Error **error);
/* NULL when there is none. Any but java.base needs modules_list. */
SystemModule *modules_find(const Modules *modules, Text name);
/* Resolves the default roots and `added` (as in JdkOptions), unless that was done before. */
bool modules_resolve(Modules *modules, StringList added, Error **error);

#endif
