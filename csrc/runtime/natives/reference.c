/* java.lang.ref, and Runtime.gc. */
#include "runtime/natives/natives.h"
#include "runtime/threads.h"

NATIVE(take_pending)
{
    Runtime *runtime = runtime_of(thread);
    Object *list = runtime->pending_references;
    runtime->pending_references = NULL;
    return object_value(list);
}

NATIVE(has_pending)
{
    return int_value(runtime_of(thread)->pending_references != NULL);
}

NATIVE(refers_to)
{
    return int_value(GET(thread, args[0].o, "java/lang/ref/Reference.referent").o == args[1].o);
}

NATIVE(clear)
{
    SET(thread, args[0].o, "java/lang/ref/Reference.referent", NO_VALUE);
    return NO_VALUE;
}

NATIVE(collect)
{
    threads_collect(thread, false);
    return NO_VALUE;
}

const Native reference_natives[] = {
    OF_CLASS("java/lang/ref/Reference"),
    BIND("getAndClearReferencePendingList()Ljava/lang/ref/Reference;", take_pending),
    BIND("hasReferencePendingList()Z", has_pending),
    /* The reference handler runs only when there is a list. */
    BIND("waitForReferencePendingList()V", native_zero),
    BIND("refersTo0(Ljava/lang/Object;)Z", refers_to),
    BIND("clear0()V", clear),

    OF_CLASS("java/lang/ref/PhantomReference"),
    BIND("refersTo0(Ljava/lang/Object;)Z", refers_to),
    BIND("clear0()V", clear),

    OF_CLASS("java/lang/ref/Finalizer"),
    BIND("isFinalizationEnabled()Z", native_zero),

    OF_CLASS("java/lang/Runtime"),
    BIND("gc()V", collect),
    {},
};
