/* The memory outside the heap that running code makes the VM spend on classes: those that it defines, their
 * names and constants, and translated code. Its limit is `max_heap`, and at least MIN_CLASS_SPACE. */
#ifndef RUNTIME_CLASS_SPACE_H
#define RUNTIME_CLASS_SPACE_H

#include "runtime/runtime.h"

enum { MIN_CLASS_SPACE = 256 << 20 };

/* The VM's own classes and translations may go a quarter past the limit, so that code still runs once
 * definitions have used it up. */
typedef enum Spender { SPENDER_PROGRAM, SPENDER_VM } Spender;

/* Due before spending. It can collect. False with an OutOfMemoryError. Sticky. */
bool class_space_admit(Thread *thread, Spender spender);
/* Counts the bytes until `loader` is unloaded. Only after an admission, and not sticky. */
void class_space_charge(Thread *thread, const Loader *loader, size_t size);

/* Admits and counts an array class, without collecting. Not sticky. */
bool class_space_admit_array(Thread *thread, const Class *component);

/* These enclose the definition of a class or module, and may nest. The first admits it. The second is due if
 * the first was true, and counts the class, which may be NULL, and the symbols that were made meanwhile. */
bool class_space_begin(Thread *thread, Spender spender);
void class_space_end(Thread *thread, const Class *cls);

/* For the collector, before it unloads. */
void class_space_forget_unloading(Runtime *runtime);

#endif
