/* The JDK's named modules. Class-path code is in its loader's unnamed module, for which NULL stands. */
#ifndef MODEL_MODULE_H
#define MODEL_MODULE_H

#include "model/class.h"

typedef enum LoaderRole { ROLE_BOOT, ROLE_PLATFORM, ROLE_APP, ROLE_CUSTOM } LoaderRole;

/* Owned by the VM's Jdk, which also knows what each exports and reads. One that running code has defined, as
 * Proxy does, has the custom role and lives in its loader's arena. */
struct Module {
    const char *name;
    const char *version; /* or NULL */
    LoaderRole role;     /* the built-in loader that defines its classes */
    bool reads_unnamed;  /* running code has made it read every unnamed module */
    Grantee *reads;
};

#endif
