/* The start of the class library, in the order that it expects of a VM, and its end. */
#include <unistd.h>

#include "runtime/reflection.h"
#include "runtime/system/system.h"
#include "runtime/threads.h"

#include "model/loader.h"

enum { OLDEST_RUNNABLE_JDK = 17 };

static void initialize(Thread *thread, const char *literal)
{
    Class *cls = known_class(thread, literal);
    if (cls)
        initialize_class(thread, cls);
}

/* The class's initializer zeroes these, so it goes first. */
static void describe_hardware(Thread *thread)
{
    initialize(thread, "jdk/internal/misc/UnsafeConstants");
    SET(thread, NULL, "jdk/internal/misc/UnsafeConstants.ADDRESS_SIZE0", int_value(sizeof(int64_t)));
    SET(thread, NULL, "jdk/internal/misc/UnsafeConstants.PAGE_SIZE",
        int_value((int32_t)sysconf(_SC_PAGESIZE)));
    SET(thread, NULL, "jdk/internal/misc/UnsafeConstants.BIG_ENDIAN",
        int_value(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__));
    SET(thread, NULL, "jdk/internal/misc/UnsafeConstants.UNALIGNED_ACCESS", int_value(true));
}

static bool start_core(Thread *thread)
{
    initialize(thread, "java/lang/String");
    describe_hardware(thread);
    initialize(thread, "java/lang/System");
    initialize(thread, "java/lang/Class");
    if (thread->error || !threads_create_main(thread))
        return false;
    initialize(thread, "java/lang/Module");
    /* These hand the rest of the library their shared secrets. */
    initialize(thread, "java/lang/reflect/Method");
    initialize(thread, "java/lang/ref/Reference");
    CALL(thread, "java/lang/System.initPhase1()V", NO_VALUE);
    initialize(thread, "java/lang/invoke/MethodHandleNatives");
    return !thread->error;
}

static bool start_modules_and_loaders(Thread *thread)
{
    Value status = CALL(thread, "java/lang/System.initPhase2(ZZ)I", int_value(true), int_value(false));
    if (status.i && !thread->error)
        return fail(&thread->error, ERROR_VALUE, "the JDK could not set up its modules, and has printed why");
    boot_of(thread)->layer_ready = true;
    CALL(thread, "java/lang/System.initPhase3()V", NO_VALUE);
    return !thread->error;
}

static bool fail_as_before(Thread *thread)
{
    const Boot *boot = boot_of(thread);
    return boot && boot->failure ? fail_with_copy(&thread->error, boot->failure)
                                 : fail_no_memory(&thread->error);
}

bool runtime_boot(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (thread->vm->feature < OLDEST_RUNNABLE_JDK)
        return fail(
            &thread->error, ERROR_NO_JDK,
            "running Java code needs JDK %d or later, and this VM has JDK %d, which can only load and link",
            OLDEST_RUNNABLE_JDK, thread->vm->feature);
    if (runtime->phase != NOT_BOOTED)
        return runtime->phase != BOOT_FAILED || fail_as_before(thread);
    runtime->boot = calloc(1, sizeof(Boot));
    if (!runtime->boot)
        return fail_no_memory(&thread->error);
    runtime->phase = BOOTING;
    bool ok = heap_create(thread) && start_core(thread) && start_modules_and_loaders(thread);
    runtime->phase = ok ? BOOTED : BOOT_FAILED;
    if (ok)
        return true;
    /* No code can run now, so the error must stand without its throwable. */
    error_note(thread->error, "The JDK's class library could not start, so this VM cannot run code");
    runtime->boot->failure = error_plain_copy(thread->error);
    return fail_as_before(thread);
}

void boot_free(Runtime *runtime)
{
    Boot *boot = runtime->boot;
    if (!boot)
        return;
    error_clear(&boot->failure);
    table_free(&boot->modules);
    table_free(&boot->domains);
    free(boot);
    runtime->boot = NULL;
}

bool mirror_fill(Thread *thread, Class *cls, Object *mirror)
{
    SET(thread, mirror, "java/lang/Class.modifiers", int_value(class_modifiers(cls)));
    SET(thread, mirror, "java/lang/Class.primitive", int_value(cls->kind == CLASS_PRIMITIVE));
    SET(thread, mirror, "java/lang/Class.classLoader", object_value(loader_object(thread, cls->loader)));
    SET(thread, mirror, "java/lang/Class.module", object_value(class_module_object(thread, cls)));
    SET(thread, mirror, "java/lang/Class.componentType", object_value(class_mirror(thread, cls->component)));
    return !thread->error;
}
