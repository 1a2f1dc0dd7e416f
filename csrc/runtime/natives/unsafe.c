/* Unsafe's offsets, classes and blocks of memory. Single reads and writes are in unsafe_access.c. */
#include "runtime/natives/natives.h"
#include "runtime/off_heap.h"
#include "runtime/reflection.h"

/* The Field behind a java.lang.reflect.Field, laid out. */
static const Field *field_argument(Thread *thread, const Object *reflected, bool is_static)
{
    Field *field = reflected_field(thread, reflected);
    if (!field || !prepare_fields(thread, field->owner))
        return NULL;
    if (!(field->def->flags & ACC_STATIC) == !is_static)
        return field;
    throw_new(thread, "java/lang/IllegalArgumentException", NULL);
    return NULL;
}

NATIVE(instance_field_offset)
{
    const Field *field = field_argument(thread, args[1].o, false);
    return long_value(field ? unsafe_field_offset(field) : 0);
}

NATIVE(static_field_offset)
{
    const Field *field = field_argument(thread, args[1].o, true);
    return long_value(field ? unsafe_field_offset(field) : 0);
}

NATIVE(static_field_base)
{
    const Field *field = field_argument(thread, args[1].o, true);
    return object_value(field ? class_mirror(thread, field->owner) : NULL);
}

NATIVE(named_field_offset)
{
    Class *cls = class_argument(thread, args[1]);
    if (!cls || (cls->def->field_count && !prepare_fields(thread, cls)))
        return NO_VALUE;
    Buffer name = {};
    string_read(thread, args[2].o, &name);
    const Field *field = NULL;
    for (uint32_t i = 0; !field && i < cls->def->field_count; i++)
        if (!strcmp(cls->fields[i].def->name->text, buffer_string(&name)))
            field = &cls->fields[i];
    buffer_free(&name);
    return field ? long_value(unsafe_field_offset(field))
                 : throw_new(thread, "java/lang/InternalError", NULL);
}

static const Class *array_class_argument(Thread *thread, Value mirror)
{
    const Class *cls = class_argument(thread, mirror);
    /* HotSpot means to throw an InvalidClassException, and looks for it in the wrong package. */
    if (cls && !cls->component)
        fail(&thread->error, ERROR_NO_CLASS_DEF_FOUND, "java/lang/InvalidClassException");
    return thread->error ? NULL : cls;
}

NATIVE(array_base_offset)
{
    return int_value(array_class_argument(thread, args[1]) ? sizeof(Object) : 0);
}

NATIVE(array_index_scale)
{
    const Class *cls = array_class_argument(thread, args[1]);
    return int_value(cls ? 1 << cls->element_shift : 0);
}

static bool has_initializer_state(const Class *cls)
{
    return cls && !cls->component && !cls->primitive;
}

NATIVE(should_be_initialized)
{
    const Class *cls = class_argument(thread, args[1]);
    return int_value(has_initializer_state(cls) && cls->state != STATE_INITIALIZED);
}

NATIVE(ensure_initialized)
{
    Class *cls = class_argument(thread, args[1]);
    if (has_initializer_state(cls))
        initialize_class(thread, cls);
    return NO_VALUE;
}

NATIVE(allocate_instance)
{
    Class *cls = class_argument(thread, args[1]);
    if (!cls)
        return NO_VALUE;
    if (!has_initializer_state(cls))
        return throw_new(thread, "java/lang/InstantiationException", NULL);
    if (cls->flags & (ACC_ABSTRACT | ACC_INTERFACE))
        return throw_new(thread, "java/lang/InstantiationException", "~%s", cls->name->text);
    if (cls == runtime_of(thread)->class_class)
        return throw_new(thread, "java/lang/IllegalAccessException", "~%s", cls->name->text);
    return object_value(initialize_class(thread, cls) ? object_new(thread, cls) : NULL);
}

bool needs_constructor(Thread *thread, const Class *cls)
{
    static const char *const coupled[] = {"java/lang/", "java/nio/", "jdk/", "sun/"};
    static const char *const harmless[] = {"java/lang/Object", "java/lang/Number", "java/lang/Record"};
    if (cls->loader != thread->vm->boot)
        return false;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (!strcmp(cls->name->text, harmless[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(coupled); i++)
        if (!strncmp(cls->name->text, coupled[i], strlen(coupled[i])))
            return !class_is_subclass(cls, known_class(thread, "java/lang/Throwable"));
    return false;
}

NATIVE(allocate_instance_for_user)
{
    const Class *cls = class_argument(thread, args[1]);
    bool instantiable = has_initializer_state(cls) && !(cls->flags & (ACC_ABSTRACT | ACC_INTERFACE)) &&
                        cls != runtime_of(thread)->class_class;
    for (const Class *c = cls; instantiable && c; c = c->super)
        if (needs_constructor(thread, c))
            return throw_new(thread, "java/lang/UnsupportedOperationException",
                             "sun.misc.Unsafe may not make a ~%s without its constructor", c->name->text);
    return allocate_instance(thread, args);
}

NATIVE(define_class)
{
    return CALL(thread,
                "java/lang/ClassLoader.defineClass1(Ljava/lang/ClassLoader;Ljava/lang/String;[BII"
                "Ljava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;",
                args[5], args[1], args[2], args[3], args[4], args[6], NO_VALUE);
}

NATIVE(throw_exception)
{
    return throw_object(thread, args[1].o);
}

NATIVE(allocate_memory)
{
    heap_await_cleaners(thread, (size_t)args[1].j);
    return long_value(off_heap_allocate(thread, args[1].j));
}

NATIVE(free_memory)
{
    off_heap_release(thread, args[1].j);
    return NO_VALUE;
}

NATIVE(reallocate_memory)
{
    int64_t old = args[1].j, size = args[2].j, address = off_heap_allocate(thread, size);
    int64_t room = off_heap_room(runtime_of(thread), old), kept = room < size ? room : size;
    const void *from = off_heap_at(thread, old, kept);
    void *to = off_heap_at(thread, address, kept);
    if (from && to)
        memmove(to, from, (size_t)kept);
    if (address && !off_heap_release(thread, old)) {
        Error *error = error_take(&thread->error);
        off_heap_release(thread, address);
        thread->error = error;
    }
    return long_value(address);
}

/* A range of a primitive array, or of a block, given as a base and an offset. */
static char *range_argument(Thread *thread, const Value *place, int64_t length)
{
    const Object *base = place[0].o;
    uint64_t offset = (uint64_t)place[1].j;
    spend_fuel(thread->java, (size_t)length);
    if (!base)
        return off_heap_at(thread, place[1].j, length);
    uint64_t size = object_size(base);
    if (base->cls->component && base->cls->component->primitive && offset >= sizeof(Object) &&
        offset <= size && (uint64_t)length <= size - offset)
        return object_at(base, offset);
    throw_new(thread, "java/lang/InternalError", "an unsafe memory access is outside its array");
    return NULL;
}

NATIVE(set_memory)
{
    char *to = range_argument(thread, args + 1, args[3].j);
    if (to)
        memset(to, args[4].i, (size_t)args[3].j);
    return NO_VALUE;
}

static char *copy_range(Thread *thread, const Value *args)
{
    const char *from = range_argument(thread, args + 1, args[5].j);
    char *to = from ? range_argument(thread, args + 3, args[5].j) : NULL;
    return to ? memmove(to, from, (size_t)args[5].j) : NULL;
}

NATIVE(copy_memory)
{
    copy_range(thread, args);
    return NO_VALUE;
}

NATIVE(copy_swap_memory)
{
    char *element = copy_range(thread, args);
    int64_t size = args[6].j;
    for (int64_t left = args[5].j; element && size > 0 && left >= size; left -= size, element += size) {
        for (char *low = element, *high = element + size - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high;
            *high = byte;
        }
    }
    return NO_VALUE;
}

NATIVE(load_average)
{
    return int_value(-1); /* "unobtainable": it is the machine's, which Java code is not shown */
}

const Native unsafe_natives[] = {
    OF_CLASS("jdk/internal/misc/Unsafe"),
    BIND("objectFieldOffset0(Ljava/lang/reflect/Field;)J", instance_field_offset),
    BIND("objectFieldOffset1(Ljava/lang/Class;Ljava/lang/String;)J", named_field_offset),
    BIND("staticFieldOffset0(Ljava/lang/reflect/Field;)J", static_field_offset),
    BIND("staticFieldBase0(Ljava/lang/reflect/Field;)Ljava/lang/Object;", static_field_base),
    BIND("arrayBaseOffset0(Ljava/lang/Class;)I", array_base_offset),
    BIND("arrayIndexScale0(Ljava/lang/Class;)I", array_index_scale),
    BIND("shouldBeInitialized0(Ljava/lang/Class;)Z", should_be_initialized),
    BIND("ensureClassInitialized0(Ljava/lang/Class;)V", ensure_initialized),
    BIND("allocateInstance(Ljava/lang/Class;)Ljava/lang/Object;", allocate_instance),
    BIND("defineClass0(Ljava/lang/String;[BIILjava/lang/ClassLoader;Ljava/security/ProtectionDomain;)"
         "Ljava/lang/Class;",
         define_class),
    BIND("throwException(Ljava/lang/Throwable;)V", throw_exception),
    BIND("allocateMemory0(J)J", allocate_memory),
    BIND("reallocateMemory0(JJ)J", reallocate_memory),
    BIND("freeMemory0(J)V", free_memory),
    BIND("setMemory0(Ljava/lang/Object;JJB)V", set_memory),
    BIND("copyMemory0(Ljava/lang/Object;JLjava/lang/Object;JJ)V", copy_memory),
    BIND("copySwapMemory0(Ljava/lang/Object;JLjava/lang/Object;JJJ)V", copy_swap_memory),
    BIND("getLoadAverage0([DI)I", load_average),
    /* The VM's lock orders every access already. */
    REPLACE("loadFence()V", native_zero),
    REPLACE("storeFence()V", native_zero),
    REPLACE("fullFence()V", native_zero),

    OF_CLASS("sun/misc/Unsafe"),
    REPLACE("allocateInstance(Ljava/lang/Class;)Ljava/lang/Object;", allocate_instance_for_user),

    /* Each access checks its block, so one that races with the closing fails on its own. */
    OF_CLASS("jdk/internal/misc/ScopedMemoryAccess"),
    BIND("closeScope0(Ljdk/internal/misc/ScopedMemoryAccess$Scope;"
         "Ljdk/internal/misc/ScopedMemoryAccess$Scope$ScopedAccessError;)Z",
         native_true),
    BIND("closeScope0(Ljdk/internal/foreign/MemorySessionImpl;)Z", native_true),
    BIND("closeScope0(Ljdk/internal/foreign/MemorySessionImpl;"
         "Ljdk/internal/misc/ScopedMemoryAccess$ScopedAccessError;)V",
         native_zero),

    OF_CLASS("java/util/concurrent/atomic/AtomicLong"),
    BIND("VMSupportsCS8()Z", native_true),
    {},
};
