/* The loads that have failed during one call of the host.
 *
 * A failed load is tried again (JVMS 5.3), and many classes can need one that is costly to try: it may be
 * huge, or far above them. While neither Java code nor the host's has run, another try could only end the
 * same way, so its outcome is recalled. */
#ifndef LOADER_MISSES_H
#define LOADER_MISSES_H

#include "model/loader.h"

/* Whether the load is known to fail. If so, the thread has its error, or none for a plain miss. */
bool miss_recall(Thread *thread, const Loader *loader, const Symbol *name);
/* Notes a load that has just failed, and that began when the thread's `upsets` were as given. */
void miss_remember(Thread *thread, const Loader *loader, const Symbol *name, unsigned upsets);
/* Due before a loader's hook is called, and when any call of the host begins or ends. */
void misses_forget(Thread *thread);

#endif
