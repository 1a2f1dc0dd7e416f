/* Unloading (JLS 12.7): freeing the loaders that a collector has not marked `alive`, with their classes. */
#ifndef LOADER_UNLOAD_H
#define LOADER_UNLOAD_H

#include "model/loader.h"

bool loaders_are_unloading(const VM *vm);
void loaders_unload(Thread *thread);

#endif
