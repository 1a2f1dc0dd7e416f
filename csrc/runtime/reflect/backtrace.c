/* A backtrace is an Object[]: an int[], then the Class of each frame, which that keeps alive. The int[] says
 * whether the innermost frame was hidden, then has each frame's method number and offset in two halves.
 * Java code can replace any of it, so it is checked when read. */
#include "runtime/frames.h"
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"
#include "runtime/reflect/sites.h"

enum { MAX_DEPTH = 1024, NO_OFFSET = 0xFFFF, NATIVE_LINE = -2 };

typedef VECTOR(Site) Sites;

bool method_is_hidden(const Method *method)
{
    return method->owner->kind == CLASS_HIDDEN ||
           method_has_vm_annotation(method, TEXT("Ljdk/internal/vm/annotation/Hidden;"));
}

/* Copies the frames, which allocating might give another thread the time to change. */
static void collect_sites(Thread *thread, const Frame *frame, bool hidden_too, Sites *sites)
{
    for (; frame && sites->count < MAX_DEPTH && !thread->error; frame = frame_caller(frame)) {
        Method *method = frame_method(frame);
        if ((hidden_too || !method_is_hidden(method)) &&
            !VECTOR_PUSH(sites, (Site){method, frame_offset(frame)}))
            fail_no_memory(&thread->error);
    }
}

/* Steps over the frames of the methods of this name that the throwable's class declares or inherits. */
static const Frame *skip_own(const Frame *frame, const Object *throwable, Text name)
{
    while (frame && text_equal(symbol_text(frame_method(frame)->def->name), name) &&
           class_is_subclass(throwable->cls, frame_method(frame)->owner))
        frame = frame_caller(frame);
    return frame;
}

void backtrace_fill(Thread *thread, Object *throwable)
{
    const Frame *top = skip_own(frame_top(thread->java), throwable, TEXT("fillInStackTrace"));
    top = skip_own(top, throwable, TEXT("<init>"));
    Sites sites = {};
    collect_sites(thread, top, false, &sites);
    int64_t length = (int64_t)sites.count + 1;
    Object *numbers = primitive_array_new(thread, 'I', length);
    Object *backtrace = array_new(thread, known_class(thread, "[Ljava/lang/Object;"), length);
    if (backtrace) {
        uint32_t *words = array_data(numbers);
        words[0] = top && method_is_hidden(frame_method(top));
        array_set(backtrace, 0, numbers);
        for (size_t i = 0; i < sites.count; i++) {
            Site site = sites.items[i];
            Class *owner = site.method->owner;
            words[i + 1] = (uint32_t)(site.method->def - owner->def->methods) << 16 | (uint16_t)site.offset;
            array_set(backtrace, i + 1, owner->mirror ? owner->mirror : class_mirror(thread, owner));
        }
    }
    SET(thread, throwable, "java/lang/Throwable.backtrace", object_value(backtrace));
    SET(thread, throwable, "java/lang/Throwable.depth", int_value((int32_t)sites.count));
    free(sites.items);
}

/* The words of what has the shape of a backtrace, or NULL. */
static const uint32_t *backtrace_words(const Object *backtrace)
{
    if (!backtrace || !backtrace->cls->component || array_kind(backtrace) != 'L' || !backtrace->length)
        return NULL;
    const Object *numbers = array_get(backtrace, 0);
    return numbers && numbers->cls->component && array_kind(numbers) == 'I' &&
                   numbers->length == backtrace->length
               ? array_data(numbers)
               : NULL;
}

static bool backtrace_site(const Thread *thread, const Object *backtrace, int32_t index, Site *site)
{
    const uint32_t *words = backtrace_words(backtrace);
    if (!words || index >= backtrace->length - 1)
        return false;
    const Object *mirror = array_get(backtrace, (size_t)index + 1);
    Class *cls = object_is(mirror, runtime_of(thread)->class_class) ? mirror_class(mirror) : NULL;
    uint32_t number = words[index + 1] >> 16, offset = words[index + 1] & NO_OFFSET;
    if (!cls || number >= cls->def->method_count)
        return false;
    *site = (Site){&cls->methods[number], offset == NO_OFFSET ? -1 : (int32_t)offset};
    return true;
}

bool backtrace_origin(Thread *thread, const Object *throwable, Site *site)
{
    const Object *backtrace = GET(thread, throwable, "java/lang/Throwable.backtrace").o;
    return backtrace_site(thread, backtrace, 0, site) && !backtrace_words(backtrace)[0] && site->offset >= 0;
}

void site_describe(Thread *thread, Site site, Object *element)
{
    Class *cls = site.method->owner;
    const MethodDef *def = site.method->def;
    const Object *mirror = class_mirror(thread, cls);
    const Object *module = GET(thread, mirror, "java/lang/Class.module").o;
    const Object *descriptor = GET(thread, module, "java/lang/Module.descriptor").o;
    const Object *version = GET(thread, descriptor, "java/lang/module/ModuleDescriptor.version").o;
    const Symbol *file = cls->def->source_file;
    int32_t line = def->flags & ACC_NATIVE
                       ? NATIVE_LINE
                       : method_line(cls->def, def, site.offset < 0 ? 0 : (uint32_t)site.offset);
#define PUT(field, value) SET(thread, element, "java/lang/StackTraceElement." field, value)
    PUT("declaringClassObject", object_value(mirror));
    if (!class_is_dex(cls)) /* Android's traces name no loader. */
        PUT("classLoaderName", GET(thread, cls->loader->object, "java/lang/ClassLoader.name"));
    PUT("moduleName", GET(thread, module, "java/lang/Module.name"));
    PUT("moduleVersion", GET(thread, version, "java/lang/module/ModuleDescriptor$Version.version"));
    PUT("declaringClass", CALL(thread, "java/lang/Class.getName()Ljava/lang/String;", object_value(mirror)));
    PUT("methodName", name_value(thread, def->name));
    PUT("fileName", object_value(file ? string_literal(thread, symbol_text(file)) : NULL));
    PUT("lineNumber", int_value(line));
#undef PUT
}

NATIVE(fill_in_stack_trace)
{
    backtrace_fill(thread, args[0].o);
    /* A throwable without a stack trace is better than none. */
    if (thread->error && thread->error->kind == ERROR_OUT_OF_MEMORY) {
        error_clear(&thread->error);
        SET(thread, args[0].o, "java/lang/Throwable.backtrace", NO_VALUE);
        SET(thread, args[0].o, "java/lang/Throwable.depth", NO_VALUE);
    }
    return args[0];
}

static Value describe_backtrace(Thread *thread, const Object *elements, const Object *backtrace)
{
    if (!elements)
        return throw_null_pointer(thread);
    for (int32_t i = 0; i < elements->length && !thread->error; i++) {
        Site site;
        if (!backtrace_site(thread, backtrace, i, &site))
            return throw_new(thread, "java/lang/IndexOutOfBoundsException", NULL);
        site_describe(thread, site, keep_local(thread, array_get(elements, (size_t)i)));
    }
    return NO_VALUE;
}

NATIVE(init_elements_from_throwable)
{
    Object *backtrace = GET(thread, args[1].o, "java/lang/Throwable.backtrace").o;
    return describe_backtrace(thread, args[0].o, keep_local(thread, backtrace));
}

NATIVE(init_elements)
{
    return describe_backtrace(thread, args[0].o, args[1].o);
}

/* Roots the class of each site, since its thread may leave that frame at any call. False if a mirror had to
 * be made first, after which the sites are stale. */
static bool hold_classes(Thread *thread, const Sites *sites)
{
    for (size_t i = 0; i < sites->count && !thread->error; i++) {
        Class *owner = sites->items[i].method->owner;
        if (!owner->mirror)
            return !class_mirror(thread, owner);
        keep_local(thread, owner->mirror);
    }
    return true;
}

static const JavaThread *thread_of_object(const Thread *thread, const Object *object)
{
    const JavaThread *java = runtime_of(thread)->threads;
    while (java && java->object != object)
        java = java->next;
    return java;
}

/* The StackTraceElement[] of a Thread; NULL when that is not alive. */
static Object *thread_trace(Thread *thread, const Object *object, bool hidden_too)
{
    Sites sites = {};
    const JavaThread *java;
    do {
        sites.count = 0;
        java = thread_of_object(thread, object);
        collect_sites(thread, java ? frame_top(java) : NULL, hidden_too, &sites);
    } while (!hold_classes(thread, &sites));
    Object *elements =
        java ? array_new(thread, known_class(thread, "[Ljava/lang/StackTraceElement;"), (int64_t)sites.count)
             : NULL;
    for (size_t i = 0; i < sites.count && !thread->error; i++) {
        Object *element = NEW(thread, "java/lang/StackTraceElement.<init>()V", NO_VALUE);
        site_describe(thread, sites.items[i], element);
        array_set(elements, i, element);
    }
    free(sites.items);
    return elements;
}

NATIVE(get_stack_trace)
{
    return object_value(thread_trace(thread, args[0].o, false));
}

NATIVE(dump_threads)
{
    const Object *threads = args[0].o;
    if (!threads)
        return throw_null_pointer(thread);
    Object *traces =
        array_new(thread, known_class(thread, "[[Ljava/lang/StackTraceElement;"), threads->length);
    for (size_t i = 0; i < (size_t)threads->length; i++)
        array_set(traces, i, thread_trace(thread, array_get(threads, i), true));
    return object_value(traces);
}

const Native backtrace_natives[] = {
    OF_CLASS("java/lang/Throwable"),
    BIND("fillInStackTrace(I)Ljava/lang/Throwable;", fill_in_stack_trace),
    OF_CLASS("java/lang/StackTraceElement"),
    BIND("initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V",
         init_elements_from_throwable),
    BIND("initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Object;I)V", init_elements),
    OF_CLASS("java/lang/Thread"),
    BIND("getStackTrace0()Ljava/lang/Object;", get_stack_trace),
    BIND("dumpThreads([Ljava/lang/Thread;)[[Ljava/lang/StackTraceElement;", dump_threads),
    {},
};
