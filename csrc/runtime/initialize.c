/* Initialization (JVMS 5.5). The VM's lock stands for each class's initialization lock. */
#include "link/link.h"
#include "link/resolve.h"
#include "loader/describe.h"
#include "loader/thread.h"
#include "loader/trace.h"
#include "runtime/frames.h"
#include "runtime/java.h"
#include "runtime/threads.h"

/* Strings, and in a DEX class classes too. */
static void store_object_constants(Thread *thread, Class *cls)
{
    const Pool *pool = cls->def->pool;
    for (uint32_t i = 0; i < cls->def->field_count && !thread->error; i++) {
        uint32_t index = cls->def->fields[i].constant;
        Class *named = pool_tag(pool, index) == TAG_CLASS ? resolve_class(thread, cls, index) : NULL;
        if (named || pool_tag(pool, index) == TAG_STRING)
            field_set(NULL, &cls->fields[i],
                      object_value(named ? class_mirror(thread, named)
                                         : string_literal(thread, symbol_text(pool_symbol(pool, index)))));
    }
}

static bool declares_default_method(const Class *interface)
{
    for (uint32_t i = 0; interface->has_defaults && i < interface->def->method_count; i++)
        if (!(interface->def->methods[i].flags & (ACC_ABSTRACT | ACC_STATIC)))
            return true;
    return false;
}

static bool initialize_defaults(Thread *thread, Class *interface)
{
    for (uint32_t i = 0; interface->has_defaults && i <= interface->all_interface_count; i++) {
        Class *next = i < interface->all_interface_count ? interface->all_interfaces[i] : interface;
        if (declares_default_method(next) && !initialize_class(thread, next))
            return false;
    }
    return true;
}

static bool initialize_supertypes(Thread *thread, Class *cls)
{
    if (class_is_interface(cls) || !cls->super)
        return true;
    Trigger outer = trigger_push(thread, "supertype of", cls->name);
    bool ok = thread_check_stack(thread) && initialize_class(thread, cls->super);
    /* Those that the superclass has too are not skipped: it may still be on its way to them. */
    for (uint32_t i = 0; ok && i < cls->interface_count; i++)
        ok = initialize_defaults(thread, cls->interfaces[i]);
    thread->trigger = outer;
    return ok;
}

/* Keeps a stand-in for the exception, which later uses of the class give as their cause. */
static void remember_failure(Thread *thread, Class *cls, Object *thrown)
{
    Runtime *runtime = runtime_of(thread);
    const Object *message = GET(thread, thrown, "java/lang/Throwable.detailMessage").o;
    Buffer text = {};
    buffer_format(&text, "Exception ~%s%s", thrown->cls->name->text, message ? ": " : "");
    string_append(&text, runtime, message);
    buffer_append(&text, TEXT(" [in thread \""));
    string_append(&text, runtime, GET(thread, thread->java->object, "java/lang/Thread.name").o);
    buffer_append(&text, TEXT("\"]"));
    Object *record = NEW(thread, "java/lang/ExceptionInInitializerError.<init>(Ljava/lang/String;)V",
                         object_value(string_of_buffer(thread, &text)));
    SET(thread, record, "java/lang/Throwable.backtrace",
        GET(thread, thrown, "java/lang/Throwable.backtrace"));
    SET(thread, record, "java/lang/Throwable.depth", GET(thread, thrown, "java/lang/Throwable.depth"));
    if (keep_with_loader(thread, cls->loader, record))
        table_put(&runtime->failures, cls, record);
    if (thread->error && error_is_catchable(thread->error))
        error_clear(&thread->error);
}

static void fail_initialization(Thread *thread, Class *cls)
{
    /* The host's own exception goes back to it as it is. */
    Object *thrown = thread->error->foreign ? NULL : catch_error(thread);
    if (!thrown)
        return;
    remember_failure(thread, cls, thrown);
    if (!object_is(thrown, known_class(thread, "java/lang/Error")))
        thrown = NEW(thread, "java/lang/ExceptionInInitializerError.<init>(Ljava/lang/Throwable;)V",
                     object_value(thrown));
    throw_object(thread, thrown);
    error_in_class(thread->error, cls);
}

static bool fail_erroneous(Thread *thread, Class *cls)
{
    throw_new(thread, "java/lang/NoClassDefFoundError", "Could not initialize class ~%s", cls->name->text);
    Error *error = error_take(&thread->error);
    Object *record = table_get(&runtime_of(thread)->failures, cls);
    if (record)
        SET(thread, error_throwable(error), "java/lang/Throwable.cause", object_value(record));
    error_in_class(error, cls);
    error_clear(&thread->error);
    thread->error = error;
    return false;
}

/* An instruction names itself as the trigger. A native method is taken for reflection by the nearest
 * caller outside the JDK. */
static void trace_initialization(Thread *thread, const Class *cls)
{
    Trigger outer = thread->trigger;
    const Frame *frame = frame_top(thread->java);
    if (frame && frame_offset(frame) < 0 && (!outer.reason || !strcmp(outer.reason, "initializer of"))) {
        while (frame_caller(frame) && frame_method(frame)->owner->loader->role == ROLE_BOOT)
            frame = frame_caller(frame);
        trigger_push(thread, "reflection in", frame_method(frame)->owner->name);
    }
    trace_event(thread, "initialize", symbol_text(cls->name), cls->loader);
    thread->trigger = outer;
}

static bool run_initializer(Thread *thread, Class *cls)
{
    const KnownSymbols *known = &thread->vm->known;
    store_object_constants(thread, cls);
    if (thread->error || !initialize_supertypes(thread, cls))
        return false;
    if (thread->vm->traces.count)
        trace_initialization(thread, cls);
    Method *initializer = class_declared_method(cls, known->clinit, known->no_arguments);
    Trigger outer = trigger_push(thread, "initializer of", cls->name);
    if (initializer)
        call_exact(thread, initializer, NULL);
    thread->trigger = outer;
    return !thread->error;
}

bool initialize_class(Thread *thread, Class *cls)
{
    if (thread->error || !cls || cls->state == STATE_INITIALIZED)
        return !thread->error;
    Runtime *runtime = runtime_of(thread);
    if (!link_class(thread, cls, NULL))
        return false;
    while (cls->state == STATE_INITIALIZING) {
        if (table_get(&runtime->initializers, cls) == thread->java)
            return true;
        if (!thread_sleep_on(thread, cls, 0))
            return false;
    }
    if (cls->state != STATE_LINKED)
        return cls->state == STATE_INITIALIZED || fail_erroneous(thread, cls);
    if (!table_put(&runtime->initializers, cls, thread->java))
        return fail_no_memory(&thread->error);
    cls->state = STATE_INITIALIZING;
    size_t locals = thread->java->locals.count;
    bool ok = run_initializer(thread, cls);
    if (!ok)
        fail_initialization(thread, cls);
    thread->java->locals.count = locals;
    cls->state = ok ? STATE_INITIALIZED : STATE_ERRONEOUS;
    table_remove(&runtime->initializers, cls);
    threads_wake(runtime, cls);
    return ok;
}
