/* Where fields go (JVMS 5.4.2). Instances are laid out as HotSpot lays them out with compressed pointers:
 * a 12-byte header, primitive fields from the largest down, then 4-byte references, each in the smallest gap
 * that holds it, a superclass's gaps included. From JDK 25 on, references come first in a class whose
 * superclass ends in one. */
#ifndef LINK_LAYOUT_H
#define LINK_LAYOUT_H

#include "model/loader.h"

enum { OBJECT_HEADER_SIZE = 12, OBJECT_ALIGNMENT = 8, OBJECT_LINK_OFFSET = 16 };

/* Sets the offsets of a class's fields, its reference map, and its statics, which hold zero or their
 * ConstantValue. A String constant stays in the pool until there is a heap. It needs no
 * verification, so a class's layout can be asked for before it is linked. */
bool prepare_fields(Thread *thread, Class *cls);

#endif
