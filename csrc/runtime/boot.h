/* Starting the JDK's class library, and tying its loaders and modules to ours. */
#ifndef RUNTIME_BOOT_H
#define RUNTIME_BOOT_H

#include "runtime/runtime.h"

/* Makes the heap and runs the JDK's three phases, on a thread that has its `java` and no Thread object yet.
 * Sets `phase`. It never gives up the VM's lock. After a failure, and on JDK 8, each call fails clearly. */
bool runtime_boot(Thread *thread);

/* Runs the shutdown hooks, as the end of a program does. The VM stays usable. Sticky. */
bool runtime_run_shutdown_hooks(Thread *thread);

/* Lets hooks be added and run again after a shutdown that was cut short. Sticky. */
bool runtime_mend_shutdown(Thread *thread);

/* Fills in what a new java.lang.Class says of its class: loader, module, component type and so on. */
bool mirror_fill(Thread *thread, Class *cls, Object *mirror);

/* For the collector, before it unloads: forgets the modules and protection domains that it has not marked. */
void boot_forget_unloading(Runtime *runtime);

/* Its java.lang.ClassLoader, made if need be; NULL for the boot loader. Sticky. */
Object *loader_object(Thread *thread, Loader *loader);
/* The reverse; the boot loader for null. */
Loader *loader_of_object(Thread *thread, Object *object);

/* Defines a hidden class in the loader and package of `lookup`, and links it. The bytes are the VM's own, and
 * are not verified. A `nestmate` joins the nest of `lookup`. Sticky. */
Class *define_hidden_class(Thread *thread, Class *lookup, Text bytes, bool nestmate);

#endif
