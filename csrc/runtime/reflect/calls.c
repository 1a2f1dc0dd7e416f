/* Method.invoke and Constructor.newInstance. The JDK has checked access; types are checked here. */
#include "link/resolve.h"
#include "runtime/frames.h"
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"

#define NATIVE_ACCESSOR "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor"
#define FOR_SERIALIZATION                                                                                 \
    "newConstructorForSerialization(Ljava/lang/Class;Ljava/lang/reflect/Constructor;)Ljava/lang/reflect/" \
    "Constructor;"

enum {
    MAX_ARGUMENTS = 256,
    /* Marks a Constructor that makes an instance of its own class and runs its `root` on that. */
    BORROWED_SLOT = -1,
    DETAILED_COUNT_FEATURE = 18,
    DETAILED_RECEIVER_FEATURE = 22,
};

static void convert_argument(Thread *thread, Class *from, Type type, Object *given, Value *value)
{
    bool fits;
    if (kind_is_reference(type.kind)) {
        /* Other code may change the array that holds it. */
        *value = object_value(given ? keep_local(thread, given) : NULL);
        fits = !given || object_is(given, type_class(thread, from, type));
    } else if (given) {
        char kind = unbox(thread, given, value);
        fits = kind && widen(value, kind, type.kind);
    } else {
        throw_new(thread, ILLEGAL_ARGUMENT, NULL);
        return;
    }
    if (!fits)
        throw_new(thread, ILLEGAL_ARGUMENT, "argument type mismatch");
}

static void check_count(Thread *thread, int32_t count, int32_t wanted)
{
    if (count != wanted && thread->vm->feature < DETAILED_COUNT_FEATURE)
        throw_new(thread, ILLEGAL_ARGUMENT, "wrong number of arguments");
    else if (count != wanted)
        throw_new(thread, ILLEGAL_ARGUMENT, "wrong number of arguments: %d expected: %d", count, wanted);
}

static void check_receiver(Thread *thread, const Class *owner, const Object *receiver)
{
    if (object_is(receiver, owner))
        return;
    if (!receiver)
        throw_null_pointer(thread);
    else if (thread->vm->feature < DETAILED_RECEIVER_FEATURE)
        throw_new(thread, ILLEGAL_ARGUMENT, "object is not an instance of declaring class");
    else
        throw_new(thread, ILLEGAL_ARGUMENT, "object of type ~%s is not an instance of ~%s",
                  receiver->cls->name->text, owner->name->text);
}

/* Calls a method of an initialized class, and gives its result boxed. `last` is NULL, or an argument to add.
 */
static Object *call_reflectively(Thread *thread, Method *method, Object *receiver, const Object *given,
                                 const Value *last)
{
    const Signature *signature = checked_signature(thread, method->def->descriptor);
    if (!signature)
        return NULL;
    Value values[MAX_ARGUMENTS], result = NO_VALUE;
    bool has_receiver = !(method->def->flags & ACC_STATIC);
    values[0] = object_value(receiver);
    if (has_receiver)
        check_receiver(thread, method->owner, receiver);
    int32_t wanted = signature->count - (last != NULL);
    check_count(thread, given ? given->length : 0, wanted);
    for (size_t i = 0; given && i < (size_t)wanted && !thread->error; i++)
        convert_argument(thread, method->owner, signature->parameters[i], array_get(given, i),
                         &values[has_receiver + i]);
    if (last && !thread->error)
        convert_argument(thread, method->owner, signature->parameters[wanted], last->o,
                         &values[has_receiver + wanted]);
    if (thread->error)
        return NULL;
    if (method_is_polymorphic(thread->vm, method))
        throw_new(thread, "java/lang/UnsupportedOperationException", "%s.%s cannot be invoked reflectively",
                  method->owner->name->text + strlen("java/lang/invoke/"), method->def->name->text);
    else
        result = (method_is_virtual(method) ? call_method : call_exact)(thread, method, values);
    if (!thread->error)
        return box(thread, signature->result.kind, result);
    Object *thrown = catch_error(thread);
    if (thrown)
        throw_object(thread,
                     NEW(thread, "java/lang/reflect/InvocationTargetException.<init>(Ljava/lang/Throwable;)V",
                         object_value(thrown)));
    return NULL;
}

NATIVE(invoke)
{
    Method *method = reflected_method(thread, args[0].o);
    if (!method || !initialize_class(thread, method->owner))
        return NO_VALUE;
    return object_value(call_reflectively(thread, method, args[1].o, args[2].o, NULL));
}

/* A caller-sensitive method, with the caller as a further argument. Where the method has an adapter, which
 * takes the caller last, the JDK's own native accessor passes it first. */
NATIVE(invoke_for_caller)
{
    Object *adapter = GET(thread, args[0].o, NATIVE_ACCESSOR ".csmAdapter").o;
    if (!adapter) {
        Value handle =
            CALL(thread, NATIVE_ACCESSOR ".methodAccessorInvoker()Ljava/lang/invoke/MethodHandle;", args[0]);
        return CALL(thread,
                    NATIVE_ACCESSOR
                    "$ReflectiveInvoker.invoke(Ljava/lang/invoke/MethodHandle;Ljava/lang/Class;"
                    "Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;",
                    handle, args[3], args[1], args[2]);
    }
    Method *method = reflected_method(thread, adapter);
    return method && initialize_class(thread, method->owner)
               ? object_value(call_reflectively(thread, method, args[1].o, args[2].o, &args[3]))
               : NO_VALUE;
}

NATIVE(new_instance)
{
    const Object *constructor = args[0].o;
    const Object *mirror = GET(thread, constructor, "java/lang/reflect/Constructor.clazz").o;
    if (GET(thread, constructor, "java/lang/reflect/Constructor.slot").i == BORROWED_SLOT)
        constructor = GET(thread, constructor, "java/lang/reflect/Constructor.root").o;
    Method *method = reflected_method(thread, constructor);
    Class *cls = class_argument(thread, object_value(mirror));
    if (!method || !cls || !initialize_class(thread, cls))
        return NO_VALUE;
    if ((cls->flags & (ACC_ABSTRACT | ACC_INTERFACE)) || cls->role == OBJECT_MIRROR)
        return throw_new(thread, "java/lang/InstantiationException", "~%s", cls->name->text);
    Object *object = object_new(thread, cls);
    call_reflectively(thread, method, object, args[1].o, NULL);
    return object_value(object);
}

/* Whether the running native works for anyone but the JDK's own serialization. */
static bool is_for_user(const Thread *thread)
{
    const Frame *frame = frame_top(thread->java);
    const Class *factory = frame_method(frame)->owner;
    while (frame && frame_method(frame)->owner == factory)
        frame = frame_caller(frame);
    return !frame || !SYMBOL_IS(frame_method(frame)->owner->name, "java/io/ObjectStreamClass");
}

/* Serialization makes an instance of one class with a superclass's constructor. For that the JDK would
 * generate a class that cannot be verified, or a method handle. */
NATIVE(generate_constructor)
{
    Method *method = reflected_method(thread, args[2].o);
    if (!method || !class_argument(thread, args[1]))
        return NO_VALUE;
    for (const Class *c = mirror_class(args[1].o); c && c != method->owner; c = c->super)
        if (needs_constructor(thread, c) && is_for_user(thread))
            return throw_new(thread, "java/lang/UnsupportedOperationException",
                             "ReflectionFactory may not make a ~%s without its constructor", c->name->text);
    Object *result = reflect_method(thread, method), *borrower = reflect_method(thread, method);
    SET(thread, borrower, "java/lang/reflect/Constructor.clazz", args[1]);
    SET(thread, borrower, "java/lang/reflect/Constructor.slot", int_value(BORROWED_SLOT));
    SET(thread, borrower, "java/lang/reflect/Constructor.root", args[2]);
    Method *wrap = known_method(
        thread, "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor.<init>(Ljava/lang/"
                "reflect/Constructor;)V");
    if (!wrap)
        wrap = known_method(
            thread,
            "jdk/internal/reflect/NativeConstructorAccessorImpl.<init>(Ljava/lang/reflect/Constructor;)V");
    Object *accessor = call_constructor(thread, wrap, (Value[]){object_value(borrower)});
    SET(thread, result, "java/lang/reflect/Constructor.constructorAccessor", object_value(accessor));
    SET(thread, result, "java/lang/reflect/AccessibleObject.override", int_value(true));
    return object_value(result);
}

/* Whether any class could call the constructor, or extend its class and then do so. */
static bool is_offered(const Method *constructor)
{
    const Class *owner = constructor->owner;
    return constructor->def->flags & (ACC_PUBLIC | ACC_PROTECTED) && owner->flags & ACC_PUBLIC &&
           text_starts_with(symbol_text(owner->name), TEXT("java/"));
}

/* The JDK's own method opens any constructor to anyone, that of an all-powerful Lookup included. */
NATIVE(open_constructor)
{
    const Method *method = reflected_method(thread, args[2].o);
    if (method && needs_constructor(thread, method->owner) && !is_offered(method))
        return throw_new(thread, "java/lang/UnsupportedOperationException",
                         "ReflectionFactory may not open a constructor that ~%s keeps to the JDK",
                         method->owner->name->text);
    return CALL(thread, "jdk/internal/reflect/ReflectionFactory." FOR_SERIALIZATION,
                GET(thread, NULL, "sun/reflect/ReflectionFactory.delegate"), args[1], args[2]);
}

NATIVE(never_inflate)
{
    return int_value(INT32_MAX);
}

#define INVOKE "invoke0(Ljava/lang/reflect/Method;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;"
#define NEW_INSTANCE "newInstance0(Ljava/lang/reflect/Constructor;[Ljava/lang/Object;)Ljava/lang/Object;"

const Native reflective_call_natives[] = {
    OF_CLASS("jdk/internal/reflect/NativeMethodAccessorImpl"),
    BIND(INVOKE, invoke),
    OF_CLASS(NATIVE_ACCESSOR),
    REPLACE("invoke(Ljava/lang/Object;[Ljava/lang/Object;Ljava/lang/Class;)Ljava/lang/Object;",
            invoke_for_caller),
    BIND(INVOKE, invoke),
    OF_CLASS("jdk/internal/reflect/NativeConstructorAccessorImpl"),
    BIND(NEW_INSTANCE, new_instance),
    OF_CLASS("jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor"),
    BIND(NEW_INSTANCE, new_instance),
    /* Generated accessors only pay where there is a compiler. */
    OF_CLASS("jdk/internal/reflect/ReflectionFactory"),
    REPLACE("inflationThreshold()I", never_inflate),
    REPLACE("useNativeAccessorOnly()Z", native_true),
    REPLACE("generateConstructor(Ljava/lang/Class;Ljava/lang/reflect/Constructor;)Ljava/lang/reflect/"
            "Constructor;",
            generate_constructor),
    OF_CLASS("sun/reflect/ReflectionFactory"),
    REPLACE(FOR_SERIALIZATION, open_constructor),
    {},
};
