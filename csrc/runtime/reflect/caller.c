/* Who called a caller-sensitive method. */
#include "loader/loader.h"
#include "runtime/backtrace.h"
#include "runtime/boot.h"
#include "runtime/frames.h"
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"
#include "runtime/writer.h"

/* Whether it only passes on a call made by reflection or through a method handle. */
static bool is_go_between(const Method *method)
{
    const Class *owner = method->owner;
    if (owner->loader->role != ROLE_BOOT)
        return false;
    if (SYMBOL_IS(owner->name, "java/lang/reflect/Method"))
        return SYMBOL_IS(method->def->name, "invoke");
    for (const Class *c = owner->super; c; c = c->super)
        if (SYMBOL_IS(c->name, "jdk/internal/reflect/MethodAccessorImpl"))
            return true;
    return method_has_vm_annotation(method, TEXT("Ljava/lang/invoke/LambdaForm$Compiled;"));
}

/* The next frame out that is no go-between's. */
static const Frame *real_caller(const Frame *frame)
{
    do
        frame = frame ? frame_caller(frame) : NULL;
    while (frame && is_go_between(frame_method(frame)));
    return frame;
}

Class *backtrace_caller(Thread *thread)
{
    const Frame *native = frame_top(thread->java);
    const Frame *frame = real_caller(native ? frame_caller(native) : NULL);
    return frame ? frame_method(frame)->owner : NULL;
}

/* The class that stands for the host, which so has the rights of code on the class path. */
static Class *host_class(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (runtime->host_class || runtime->phase != BOOTED)
        return runtime->host_class;
    Loader *app = thread->vm->app;
    Class lookup = {.loader = app, .package = loader_package_of(app, TEXT("Python"), &thread->error)};
    Writer writer;
    Buffer bytes = {};
    writer_begin(&writer, ACC_FINAL | ACC_SUPER | ACC_SYNTHETIC, TEXT("Python"), TEXT("java/lang/Object"));
    if (writer_finish(&writer, &bytes, &thread->error))
        runtime->host_class = define_hidden_class(thread, &lookup, buffer_text(&bytes), false);
    buffer_free(&bytes);
    return runtime->host_class;
}

NATIVE(get_caller_class)
{
    Class *caller = backtrace_caller(thread);
    return object_value(class_mirror(thread, caller ? caller : host_class(thread)));
}

static const Frame *next_in_context(const Frame *frame)
{
    do
        frame = real_caller(frame);
    while (frame && (frame_method(frame)->def->flags & ACC_NATIVE));
    return frame;
}

NATIVE(get_class_context)
{
    const Frame *first = next_in_context(frame_top(thread->java));
    size_t count = 0;
    for (const Frame *frame = first; frame; frame = next_in_context(frame))
        count++;
    Object *classes = class_array_new(thread, count);
    count = 0;
    for (const Frame *frame = first; frame; frame = next_in_context(frame))
        array_set(classes, count++, class_mirror(thread, frame_method(frame)->owner));
    return object_value(classes);
}

const Native caller_natives[] = {
    OF_CLASS("jdk/internal/reflect/Reflection"),
    BIND("getCallerClass()Ljava/lang/Class;", get_caller_class),
    OF_CLASS("java/lang/SecurityManager"),
    BIND("getClassContext()[Ljava/lang/Class;", get_class_context),
    {},
};
