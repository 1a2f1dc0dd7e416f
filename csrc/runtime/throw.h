/* Errors as Java throwables, and back. A native method throws by leaving an error in its thread: one made
 * here, or by `fail` with any kind. */
#ifndef RUNTIME_THROW_H
#define RUNTIME_THROW_H

#include "runtime/runtime.h"

/* These all give NO_VALUE, for `return throw_new(...)`, and keep an error that is there already. */

/* `name` is a literal as for known_class. `format` is as for buffer_format; NULL for no message. */
Value throw_new(Thread *thread, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);
Value throw_null_pointer(Thread *thread);
/* Null throws a NullPointerException. */
Value throw_object(Thread *thread, Object *throwable);

/* Whether Java code can catch it. Cancellation, closing and exit unwind every frame instead: they are of
 * kind TIMEOUT, CLOSED, EXIT or NO_MEMORY, or FOREIGN with an empty message. */
bool error_is_catchable(const Error *error);
/* The throwable that an error holds, or NULL. */
Object *error_throwable(const Error *error);
/* Takes the thread's error as a throwable. NULL, with the error left or another in its place, when it cannot
 * be caught. An error of the host becomes a RuntimeException, which turns back into it when thrown again. */
Object *catch_error(Thread *thread);

#endif
