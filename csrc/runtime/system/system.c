/* What the class library asks about the VM itself: streams, clocks, counters and who is calling. */
#include <time.h>
#include <unistd.h>

#include "runtime/frames.h"
#include "runtime/system/system.h"

#include "base/os.h"
#include "model/loader.h"

enum { NANOSECONDS = 1000000000 };

NATIVE(set_in)
{
    SET(thread, NULL, "java/lang/System.in", args[0]);
    return NO_VALUE;
}

NATIVE(set_out)
{
    SET(thread, NULL, "java/lang/System.out", args[0]);
    return NO_VALUE;
}

NATIVE(set_err)
{
    SET(thread, NULL, "java/lang/System.err", args[0]);
    return NO_VALUE;
}

NATIVE(current_time_millis)
{
    return long_value(wall_clock_milliseconds());
}

/* Nanoseconds since the given second, or -1 when that is 2^32 seconds away or more. */
NATIVE(nano_time_adjustment)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t seconds, limit = INT64_C(1) << 32;
    if (ckd_sub(&seconds, (int64_t)now.tv_sec, args[0].j) || seconds >= limit || seconds <= -limit)
        return long_value(-1);
    return long_value(seconds * NANOSECONDS + now.tv_nsec);
}

NATIVE(nano_time)
{
    return long_value((int64_t)os_now());
}

NATIVE(counter_frequency)
{
    return long_value(NANOSECONDS);
}

/* Nobody outside reads the counters, so any buffer will do. */
NATIVE(create_counter)
{
    Object *bytes = bytes_new(thread, (Text){(const char *)&args[4].j, sizeof(int64_t)});
    return CALL(thread, "java/nio/ByteBuffer.wrap([B)Ljava/nio/ByteBuffer;", object_value(bytes));
}

NATIVE(available_processors)
{
    return int_value((int32_t)os_processors());
}

NATIVE(assertion_directives)
{
    Object *directives = NEW(thread, "java/lang/AssertionStatusDirectives.<init>()V", NO_VALUE);
    Value names = native_no_strings(thread, args), flags = object_value(primitive_array_new(thread, 'Z', 0));
    SET(thread, directives, "java/lang/AssertionStatusDirectives.classes", names);
    SET(thread, directives, "java/lang/AssertionStatusDirectives.packages", names);
    SET(thread, directives, "java/lang/AssertionStatusDirectives.classEnabled", flags);
    SET(thread, directives, "java/lang/AssertionStatusDirectives.packageEnabled", flags);
    return object_value(directives);
}

NATIVE(preview_enabled)
{
    return int_value(thread->vm->enable_preview);
}

/* Any seed but zero fixes the order of Set.of and Map.of, which is otherwise taken from the clock. */
NATIVE(collection_seed)
{
    return long_value(0x5EED);
}

NATIVE(user_id)
{
    return long_value(getuid());
}

NATIVE(effective_user_id)
{
    return long_value(geteuid());
}

NATIVE(group_id)
{
    return long_value(getgid());
}

NATIVE(effective_group_id)
{
    return long_value(getegid());
}

NATIVE(latest_user_defined_loader)
{
    for (const Frame *frame = frame_top(thread->java); frame; frame = frame_caller(frame)) {
        Loader *loader = frame_method(frame)->owner->loader;
        if (loader->role > ROLE_PLATFORM && !loader->reflective)
            return object_value(loader_object(thread, loader));
    }
    return NO_VALUE;
}

const Native system_natives[] = {
    OF_CLASS("java/lang/System"),
    BIND("setIn0(Ljava/io/InputStream;)V", set_in),
    BIND("setOut0(Ljava/io/PrintStream;)V", set_out),
    BIND("setErr0(Ljava/io/PrintStream;)V", set_err),
    BIND("currentTimeMillis()J", current_time_millis),
    BIND("nanoTime()J", nano_time),
    OF_CLASS("java/lang/Runtime"),
    BIND("availableProcessors()I", available_processors),
    OF_CLASS("java/lang/ClassLoader"),
    BIND("retrieveDirectives()Ljava/lang/AssertionStatusDirectives;", assertion_directives),
    OF_CLASS("jdk/internal/misc/VM"),
    BIND("initialize()V", native_zero),
    BIND("getNanoTimeAdjustment(J)J", nano_time_adjustment),
    BIND("getRuntimeArguments()[Ljava/lang/String;", native_no_strings),
    BIND("getuid()J", user_id),
    BIND("geteuid()J", effective_user_id),
    BIND("getgid()J", group_id),
    BIND("getegid()J", effective_group_id),
    BIND("latestUserDefinedLoader0()Ljava/lang/ClassLoader;", latest_user_defined_loader),
    OF_CLASS("jdk/internal/misc/PreviewFeatures"),
    BIND("isPreviewEnabled()Z", preview_enabled),
    /* There is no archive of shared classes. */
    OF_CLASS("jdk/internal/misc/CDS"),
    BIND("getCDSConfigStatus()I", native_zero),
    BIND("isDumpingArchive0()Z", native_zero),
    BIND("isDumpingClassList0()Z", native_zero),
    BIND("isSharingEnabled0()Z", native_zero),
    BIND("needsClassInitBarrier0(Ljava/lang/Class;)Z", native_zero),
    BIND("initializeFromArchive(Ljava/lang/Class;)V", native_zero),
    BIND("getRandomSeedForDumping()J", collection_seed),
    OF_CLASS("jdk/internal/perf/Perf"),
    BIND("createLong(Ljava/lang/String;IIJ)Ljava/nio/ByteBuffer;", create_counter),
    BIND("highResCounter()J", nano_time),
    BIND("highResFrequency()J", counter_frequency),
    /* The stack is not inspected for permissions: confinement is the VM's, and the same for all code. */
    OF_CLASS("java/security/AccessController"),
    BIND("getStackAccessControlContext()Ljava/security/AccessControlContext;", native_zero),
    BIND("getInheritedAccessControlContext()Ljava/security/AccessControlContext;", native_zero),
    BIND("ensureMaterializedForStackWalk(Ljava/lang/Object;)V", native_zero),
    {},
};
