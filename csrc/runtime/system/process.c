/* The process is the host's. Java code cannot end it, see its environment, handle its signals, load native
 * code into it, or start or find another. */
#include <signal.h>
#include <unistd.h>

#include "runtime/system/system.h"

#include "model/loader.h"

enum { BOOTED_LEVEL = 4 };

/* Undoes what the library notes of a shutdown, so that hooks can be added and run again. */
static void forget_shutdown(Thread *thread)
{
    if (thread->error)
        return;
    SET(thread, NULL, "java/lang/Shutdown.currentRunningHook", int_value(-1));
    SET(thread, NULL, "jdk/internal/misc/VM.initLevel", int_value(BOOTED_LEVEL));
    const Class *hooks = known_class(thread, "java/lang/ApplicationShutdownHooks");
    if (hooks && hooks->state == STATE_INITIALIZED &&
        !GET(thread, NULL, "java/lang/ApplicationShutdownHooks.hooks").o)
        SET(thread, NULL, "java/lang/ApplicationShutdownHooks.hooks",
            object_value(NEW(thread, "java/util/IdentityHashMap.<init>()V", NO_VALUE)));
    const Class *doomed = known_class(thread, "java/io/DeleteOnExitHook");
    if (doomed && doomed->state == STATE_INITIALIZED &&
        !GET(thread, NULL, "java/io/DeleteOnExitHook.files").o)
        SET(thread, NULL, "java/io/DeleteOnExitHook.files",
            object_value(NEW(thread, "java/util/LinkedHashSet.<init>()V", NO_VALUE)));
    runtime_of(thread)->shutting_down = thread->error;
}

bool runtime_mend_shutdown(Thread *thread)
{
    /* Its monitor is held for as long as the hooks run. */
    const Object *shutdown = class_mirror(thread, known_class(thread, "java/lang/Shutdown"));
    if (shutdown && !shutdown->lock)
        forget_shutdown(thread);
    return !thread->error;
}

bool runtime_run_shutdown_hooks(Thread *thread)
{
    runtime_of(thread)->shutting_down = true;
    CALL(thread, "java/lang/Shutdown.shutdown()V", NO_VALUE);
    forget_shutdown(thread);
    return !thread->error;
}

NATIVE(begin_exit)
{
    runtime_of(thread)->shutting_down = true;
    return NO_VALUE;
}

NATIVE(halt)
{
    forget_shutdown(thread);
    fail(&thread->error, ERROR_EXIT, "%d", args[0].i);
    return NO_VALUE;
}

NATIVE(empty_environment)
{
    return object_value(array_new(thread, known_class(thread, "[[B"), 0));
}

NATIVE(refuse_process)
{
    return throw_new(thread, "java/io/IOException", "this VM does not let Java code start processes");
}

NATIVE(own_pid)
{
    return long_value(getpid());
}

/* When a process started: 0 for unknown, and -1 when there is none to be seen. */
NATIVE(start_time)
{
    return long_value(args[0].j == getpid() ? 0 : -1);
}

NATIVE(minus_one)
{
    return long_value(-1);
}

NATIVE(find_signal)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {
#define X(name) {#name, SIG##name}
        X(HUP),  X(INT),  X(QUIT), X(ILL),  X(TRAP),   X(ABRT), X(BUS),   X(FPE),  X(KILL), X(USR1),
        X(SEGV), X(USR2), X(PIPE), X(ALRM), X(TERM),   X(CHLD), X(CONT),  X(STOP), X(TSTP), X(TTIN),
        X(TTOU), X(URG),  X(XCPU), X(XFSZ), X(VTALRM), X(PROF), X(WINCH), X(IO),   X(SYS),
#undef X
    };
    Buffer name = {};
    string_read(thread, args[0].o, &name);
    int number = -1;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (!strcmp(buffer_string(&name), signals[i].name))
            number = signals[i].number;
    buffer_free(&name);
    return int_value(number);
}

NATIVE(map_library_name)
{
    if (!args[0].o)
        return throw_null_pointer(thread);
    Buffer name = {};
    buffer_append(&name, TEXT("lib"));
    string_read(thread, args[0].o, &name);
    buffer_append(&name, TEXT(".so"));
    return object_value(string_of_buffer(thread, &name));
}

/* The VM stands in for the JDK's own libraries, so there is nothing to load for those. */
NATIVE(load_library)
{
    const Module *module = args[0].o ? mirror_class(args[0].o)->package->module : NULL;
    if (module && module->role != ROLE_CUSTOM)
        return NO_VALUE;
    Buffer name = {};
    string_read(thread, CALL(thread, "java/lang/Object.toString()Ljava/lang/String;", args[1]).o, &name);
    throw_new(thread, "java/lang/UnsatisfiedLinkError",
              "Can't load library: %s: this VM does not load native code", buffer_string(&name));
    buffer_free(&name);
    return NO_VALUE;
}

const Native process_natives[] = {
    OF_CLASS("java/lang/Shutdown"),
    BIND("beforeHalt()V", begin_exit),
    BIND("halt0(I)V", halt),
    OF_CLASS("java/lang/ProcessEnvironment"),
    BIND("environ()[[B", empty_environment),
    OF_CLASS("java/lang/ProcessImpl"),
    BIND("init()V", native_zero),
    BIND("forkAndExec(I[B[B[BI[BI[B[IZ)I", refuse_process),
    OF_CLASS("java/lang/ProcessHandleImpl"),
    BIND("initNative()V", native_zero),
    BIND("getCurrentPid0()J", own_pid),
    BIND("isAlive0(J)J", start_time),
    BIND("parent0(JJ)J", minus_one),
    BIND("getProcessPids0(J[J[J[J)I", native_zero),
    BIND("destroy0(JJZ)Z", native_zero),
    OF_CLASS("java/lang/ProcessHandleImpl$Info"),
    BIND("info0(J)V", native_zero),
    /* As with `java -Xrs`, every signal is in use already. */
    OF_CLASS("jdk/internal/misc/Signal"),
    BIND("findSignal0(Ljava/lang/String;)I", find_signal),
    BIND("handle0(IJ)J", minus_one),
    OF_CLASS("java/lang/Terminator"),
    REPLACE("setup()V", native_zero),
    OF_CLASS("java/lang/System"),
    BIND("mapLibraryName(Ljava/lang/String;)Ljava/lang/String;", map_library_name),
    OF_CLASS("java/lang/ClassLoader"),
    REPLACE("loadLibrary(Ljava/lang/Class;Ljava/lang/String;)Ljdk/internal/loader/NativeLibrary;",
            load_library),
    REPLACE("loadLibrary(Ljava/lang/Class;Ljava/io/File;)Ljdk/internal/loader/NativeLibrary;", load_library),
    OF_CLASS("jdk/internal/loader/BootLoader"),
    REPLACE("loadLibrary(Ljava/lang/String;)V", native_zero),
    OF_CLASS("jdk/internal/loader/RawNativeLibraries"),
    BIND("load0(Ljdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl;Ljava/lang/String;)Z",
         native_zero),
    OF_CLASS("jdk/internal/vm/ForeignLinkerSupport"),
    BIND("isSupported0()Z", native_zero),
    {},
};
