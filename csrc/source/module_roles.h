/* Which built-in loader defines each module of the JDK. The JDK's build fixes this and records it only in
 * Java code, so it is a table here, which the tests compare with each JDK. */
#ifndef SOURCE_MODULE_ROLES_H
#define SOURCE_MODULE_ROLES_H

#include "model/module.h"

LoaderRole module_role(const char *name, int feature);

#endif
