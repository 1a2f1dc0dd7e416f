/* java.lang.management: the VM's own counts. It has no compiler, memory pools or flags to report, and claims
 * none of the optional features. */
#include <time.h>
#include <unistd.h>

#include "base/os.h"
#include "runtime/natives/natives.h"

enum { MILLISECOND = 1000000 };

NATIVE(specification_version)
{
    return object_value(string_literal(thread, TEXT("4.0")));
}

NATIVE(classes_loaded)
{
    return long_value((int64_t)thread->vm->stats.classes_loaded);
}

NATIVE(classes_unloaded)
{
    return long_value((int64_t)thread->vm->stats.classes_unloaded);
}

NATIVE(process_id)
{
    return int_value(getpid());
}

NATIVE(uptime)
{
    return long_value((int64_t)((os_now() - runtime_of(thread)->created) / MILLISECOND));
}

NATIVE(start_time)
{
    return long_value(runtime_of(thread)->created_at);
}

NATIVE(processors)
{
    return CALL(thread, "java/lang/Runtime.availableProcessors()I",
                CALL(thread, "java/lang/Runtime.getRuntime()Ljava/lang/Runtime;", NO_VALUE));
}

NATIVE(all_threads)
{
    Method *newer = known_method(thread, "java/lang/Thread.getAllThreads()[Ljava/lang/Thread;");
    return call_method(
        thread, newer ? newer : known_method(thread, "java/lang/Thread.getThreads()[Ljava/lang/Thread;"),
        NULL);
}

static Value count_threads(Thread *thread, bool only_daemons)
{
    const Object *threads = all_threads(thread, NULL).o;
    int32_t count = 0;
    for (int32_t i = 0; threads && i < threads->length; i++)
        count += !only_daemons ||
                 CALL(thread, "java/lang/Thread.isDaemon()Z", object_value(array_get(threads, (size_t)i))).i;
    return int_value(count);
}

NATIVE(live_threads)
{
    return count_threads(thread, false);
}

NATIVE(daemon_threads)
{
    return count_threads(thread, true);
}

NATIVE(memory_usage)
{
    HeapStats heap = heap_stats(runtime_of(thread));
    int64_t classes = 0;
    for (size_t i = 0; i < thread->vm->loaders.count; i++)
        classes += (int64_t)thread->vm->loaders.items[i]->arena.size;
    bool of_heap = args[1].i;
    return object_value(NEW(thread, "java/lang/management/MemoryUsage.<init>(JJJJ)V", long_value(0),
                            long_value(of_heap ? (int64_t)heap.used : classes),
                            long_value(of_heap ? (int64_t)heap.committed : classes),
                            long_value(of_heap ? (int64_t)heap.limit : -1)));
}

#define EMPTY_ARRAY(name, type)                                                        \
    NATIVE(name)                                                                       \
    {                                                                                  \
        return object_value(array_new(thread, known_class(thread, "[L" type ";"), 0)); \
    }
EMPTY_ARRAY(no_pools, "java/lang/management/MemoryPoolMXBean")
EMPTY_ARRAY(no_managers, "java/lang/management/MemoryManagerMXBean")

NATIVE(process_time)
{
    struct timespec time;
    return long_value(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
                          ? -1
                          : time.tv_sec * 1000 * MILLISECOND + time.tv_nsec);
}

const Native management_natives[] = {
    OF_CLASS("sun/management/VMManagementImpl"),
    BIND("getVersion0()Ljava/lang/String;", specification_version),
    BIND("initOptionalSupportFields()V", native_zero),
    BIND("isThreadContentionMonitoringEnabled()Z", native_zero),
    BIND("isThreadCpuTimeEnabled()Z", native_zero),
    BIND("isThreadAllocatedMemoryEnabled()Z", native_zero),
    BIND("getVerboseClass()Z", native_zero),
    BIND("getVerboseGC()Z", native_zero),
    BIND("getTotalClassCount()J", classes_loaded),
    BIND("getUnloadedClassCount()J", classes_unloaded),
    BIND("getProcessId()I", process_id),
    BIND("getVmArguments0()[Ljava/lang/String;", native_no_strings),
    BIND("getStartupTime()J", start_time),
    BIND("getUptime0()J", uptime),
    BIND("getAvailableProcessors()I", processors),
    BIND("getLiveThreadCount()I", live_threads),
    BIND("getDaemonThreadCount()I", daemon_threads),
    OF_CLASS("sun/management/MemoryImpl"),
    BIND("getMemoryPools0()[Ljava/lang/management/MemoryPoolMXBean;", no_pools),
    BIND("getMemoryManagers0()[Ljava/lang/management/MemoryManagerMXBean;", no_managers),
    BIND("getMemoryUsage0(Z)Ljava/lang/management/MemoryUsage;", memory_usage),
    OF_CLASS("sun/management/ThreadImpl"),
    BIND("getThreads()[Ljava/lang/Thread;", all_threads),
    OF_CLASS("com/sun/management/internal/OperatingSystemImpl"),
    BIND("initialize0()V", native_zero),
    BIND("getProcessCpuTime0()J", process_time),
    OF_CLASS("com/sun/management/internal/Flag"),
    BIND("initialize()V", native_zero),
    BIND("getAllFlagNames()[Ljava/lang/String;", native_no_strings),
    BIND("getInternalFlagCount()I", native_zero),
    BIND("getFlags([Ljava/lang/String;[Lcom/sun/management/internal/Flag;I)I", native_zero),
    /* Container limits are read from /proc. */
    OF_CLASS("jdk/internal/platform/CgroupMetrics"),
    BIND("isUseContainerSupport()Z", native_zero),
    {},
};
