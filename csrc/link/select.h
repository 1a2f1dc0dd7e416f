/* The errors that arise between resolving a method and running one (JVMS 5.4.6 and 6.5). */
#ifndef LINK_SELECT_H
#define LINK_SELECT_H

#include "model/loader.h"

/* What invokespecial runs, for a method that `from` resolved through the class `named`. */
Method *select_special(Thread *thread, Class *from, Class *named, Method *resolved);
/* The same when the instruction is linked. Where the call would reach a stub (link/stub.h), it gives
 * `resolved`, and the error waits for select_special. */
Method *link_special(Thread *thread, Class *from, Class *named, Method *resolved);
/* What a virtual or interface call runs on an instance of the prepared class `receiver`. */
Method *select_virtual(Thread *thread, Class *receiver, Method *resolved);

#endif
