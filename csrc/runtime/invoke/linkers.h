/* Call sites that are linked in C, without their bootstrap methods, so that they load none of
 * java.lang.invoke. A linker takes only a site that is plainly valid. When it gives false without an error,
 * the JDK links the site, or says what is wrong with it. */
#ifndef RUNTIME_INVOKE_LINKERS_H
#define RUNTIME_INVOKE_LINKERS_H

#include "classfile/attributes.h"
#include "runtime/invoke/linkage.h"

typedef struct Linkers {
    Table concatenators;                 /* an erased descriptor to its adapter */
    uint32_t lambda_count;               /* JDK 17 numbers their classes */
    uint32_t string_value, string_coder; /* the offsets of these fields */
} Linkers;

/* An invokedynamic instruction, or a dynamic constant. */
typedef struct Site {
    Thread *thread;
    const Method *user;
    const Pool *pool;
    MemberRef ref;
    Bootstrap bootstrap;
} Site;

/* These two need `runtime->linkers`. The first is for metafactory, or with `alternative` for altMetafactory.
 */
bool link_lambda(const Site *site, bool alternative, Linkage *linkage);
bool link_concatenation(const Site *site, Linkage *linkage);

/* The pool index of a static argument; 0 unless there is one, with this tag. */
static inline uint32_t site_argument(const Site *site, uint32_t position, Tag tag)
{
    uint32_t index =
        position < site->bootstrap.argument_count ? bootstrap_argument(site->bootstrap, position) : 0;
    return pool_tag(site->pool, index) == tag ? index : 0;
}

#endif
