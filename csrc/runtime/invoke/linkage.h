/* What the interpreter needs of java.lang.invoke. Each of these can run Java code. */
#ifndef RUNTIME_INVOKE_LINKAGE_H
#define RUNTIME_INVOKE_LINKAGE_H

#include "runtime/runtime.h"

/* A call becomes one of the static method `adapter`, whose class is initialized, with `appendix` as a further
 * argument unless that is NULL. The interpreter keeps both alive, and remembers a call site's failure. */
typedef struct Linkage {
    Method *adapter;
    Object *appendix;
} Linkage;

bool link_call_site(Thread *thread, const Method *user, uint32_t index, Linkage *linkage);
/* For a signature-polymorphic method other than invokeBasic and the linkTo family. Those the interpreter
 * runs itself: a resolved MemberName's hidden pointer is then its Method, and the method of a MethodHandle is
 * that of `form.vmentry`. */
bool link_polymorphic_call(Thread *thread, Class *from, const Method *resolved, Symbol *descriptor,
                           Linkage *linkage);
/* A method type, a method handle or a dynamic constant; each gives one result or error for good. */
Value resolve_dynamic_constant(Thread *thread, const Method *user, uint32_t index);

#endif
