/* Places in code, as stack traces hold and show them. */
#ifndef RUNTIME_REFLECT_SITES_H
#define RUNTIME_REFLECT_SITES_H

#include "runtime/backtrace.h"

typedef struct Site {
    Method *method;
    int32_t offset; /* -1 in a method that C implements */
} Site;

/* Whether stack traces leave its frames out. */
bool method_is_hidden(const Method *method);
/* Fills in a StackTraceElement. Sticky. */
void site_describe(Thread *thread, Site site, Object *element);
/* The instruction that made a throwable. False when that is unknown, or in a hidden frame. */
bool backtrace_origin(Thread *thread, const Object *throwable, Site *site);

#endif
