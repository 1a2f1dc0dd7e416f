/* A JDK or JRE: its release, its class library, and the modules that `java -cp` resolves in it.
 * Used under its VM's lock. Packages are in internal form ("java/lang"). JDK 8 has no modules: there every
 * search finds nothing, and the class library comes from jdk_add_boot_jars and jdk_add_extensions. */
#ifndef SOURCE_JDK_H
#define SOURCE_JDK_H

#include "model/module.h"
#include "source/classpath.h"

typedef struct Jdk Jdk;

typedef struct StringList {
    const char *const *items;
    size_t count;
} StringList;

/* Each item is the value of one such option of `java`. */
typedef struct JdkOptions {
    StringList add_modules; /* "java.se,jdk.incubator.vector", "ALL-SYSTEM" */
    StringList add_exports; /* "java.base/sun.nio.ch=ALL-UNNAMED" */
    StringList add_opens;
} JdkOptions;

/* Fails with ERROR_NO_JDK, or ERROR_VALUE for an option that `java` refuses. For one that `java` only warns
 * of, appends a message and a NUL to `warnings`. Keeps none of its arguments. */
Jdk *jdk_open(const char *home, const JdkOptions *options, Buffer *warnings, Error **error);
/* Takes NULL. */
void jdk_free(Jdk *jdk);
Release jdk_release(const Jdk *jdk);

/* On JDK 8, adds rt.jar and its companions; on later ones, nothing. */
bool jdk_add_boot_jars(const Jdk *jdk, ClassPath *path, Error **error);
/* On JDK 8, adds the files in `directories`, or in the JDK's own extension directories when that is NULL. */
bool jdk_add_extensions(const Jdk *jdk, const StringList *directories, ClassPath *path, Error **error);

/* Modules are resolved on the first question that java.base alone cannot answer. That, and so each function
 * below that takes an `error`, fails only when memory runs out or the image is corrupt. */

/* The resolved module that owns `package`, or NULL. */
bool jdk_package_module(Jdk *jdk, Text package, const Module **module, Error **error);
/* The module of the image that owns `package`, whether it is resolved or not; else NULL. For advice. */
const Module *jdk_system_module(Jdk *jdk, Text package);
/* The resolved modules, sorted by name. The list lives as long as the Jdk. */
bool jdk_modules(Jdk *jdk, const Module *const **modules, size_t *count, Error **error);

const Source *module_source(const Module *module);
/* Finds "java/lang/Object.class", or any resource. False when the module has no such file. */
bool module_find(const Module *module, Text name, Entry *entry);
/* Sorted by name. The list lives as long as the Jdk. */
bool module_files(Jdk *jdk, const Module *module, FileList *files, Error **error);

/* These take modules from jdk_package_module or jdk_modules; NULL stands for any unnamed module, which
 * exports and opens all its packages and reads every module. `to` may also be one that running code defined.
 */
bool module_exports(const Module *module, Text package, const Module *to);
bool module_opens(const Module *module, Text package, const Module *to);
bool module_reads(const Module *module, const Module *other);

#endif
