/* Resolution of method handle constants (JVMS 5.4.3.5). HotSpot leaves part of it to MethodHandles.Lookup,
 * whose rules and messages differ from those of the instructions. */
#ifndef LINK_HANDLE_H
#define LINK_HANDLE_H

#include "link/reference.h"

/* Links the class that the handle names, and initializes none. Remembers no failure of the handle itself. */
bool resolve_handle(Thread *thread, Class *from, uint32_t index, Target *target);

#endif
