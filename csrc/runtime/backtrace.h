/* Stack traces, and which frames they and caller-sensitive methods pass over. */
#ifndef RUNTIME_BACKTRACE_H
#define RUNTIME_BACKTRACE_H

#include "runtime/runtime.h"

/* Records the thread's stack in a throwable, as fillInStackTrace does. Runs no Java code. Sticky. */
void backtrace_fill(Thread *thread, Object *throwable);
/* As Reflection.getCallerClass: the class that called the caller of the running native method, past
 * reflection and method handles. NULL when the host called it. */
Class *backtrace_caller(Thread *thread);

#endif
