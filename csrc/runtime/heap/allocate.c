/* Objects and arrays, for C. */
#include "loader/loader.h"
#include "runtime/heap/space.h"
#include "runtime/java.h"
#include "runtime/threads.h"

/* As HotSpot's. */
enum { MAX_ARRAY_LENGTH = INT32_MAX - 2 };

static Object *allocate(Thread *thread, Class *cls, size_t size)
{
    Object *object = heap_allocate(thread, size);
    if (object)
        object->cls = cls;
    return keep_local(thread, object);
}

static bool has_class(Thread *thread, const Class *cls)
{
    return !thread->error &&
           (cls || fail(&thread->error, ERROR_NO_CLASS_DEF_FOUND, "this JDK lacks ~%s, which the VM needs",
                        runtime_of(thread)->lacking));
}

Object *object_new(Thread *thread, Class *cls)
{
    return has_class(thread, cls) ? allocate(thread, cls, cls->instance_size) : NULL;
}

Object *array_new(Thread *thread, Class *array_class, int64_t length)
{
    if (!has_class(thread, array_class) || !array_class)
        return NULL;
    if (length < 0)
        return throw_new(thread, "java/lang/NegativeArraySizeException", "%lld", (long long)length).o;
    if (length > MAX_ARRAY_LENGTH) {
        fail(&thread->error, ERROR_OUT_OF_MEMORY, "Requested array size exceeds VM limit");
        return NULL;
    }
    Object *array =
        allocate(thread, array_class, sizeof(Object) + ((size_t)length << array_class->element_shift));
    if (array)
        array->length = (int32_t)length;
    return array;
}

static Object *fill_nested(Thread *thread, Class *array_class, const Value *lengths, unsigned count)
{
    Object *array = array_new(thread, array_class, lengths[0].i);
    size_t locals = thread->java->locals.count;
    for (int32_t i = 0; count > 1 && !thread->error && i < lengths[0].i; i++) {
        array_set(array, (size_t)i, fill_nested(thread, array_class->component, lengths + 1, count - 1));
        thread->java->locals.count = locals;
        thread_step(thread);
    }
    return thread->error ? NULL : array;
}

Object *nested_arrays_new(Thread *thread, Class *array_class, const Value *lengths, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (lengths[i].i < 0)
            return array_new(thread, array_class, lengths[i].i);
    return fill_nested(thread, array_class, lengths, count);
}

Object *string_array_new(Thread *thread, int64_t length)
{
    return array_new(thread, known_class(thread, "[Ljava/lang/String;"), length);
}

Object *primitive_array_new(Thread *thread, char kind, int64_t length)
{
    static const char kinds[] = "BCDFIJSZ";
    Class **known = &runtime_of(thread)->arrays[strchr(kinds, kind) - kinds];
    Class *element = *known || thread->error ? NULL : vm_primitive(thread, kind);
    if (element)
        *known = class_array_of(thread, element);
    return array_new(thread, *known, length);
}

Object *bytes_new(Thread *thread, Text bytes)
{
    Object *array = primitive_array_new(thread, 'B', (int64_t)bytes.length);
    if (array && bytes.length)
        memcpy(array_data(array), bytes.data, bytes.length);
    return array;
}

Object *object_clone(Thread *thread, const Object *object)
{
    Object *copy = thread->error ? NULL : allocate(thread, object->cls, object_size(object));
    if (!copy)
        return NULL;
    memcpy(object_at(copy, OBJECT_HEADER_SIZE), object_at(object, OBJECT_HEADER_SIZE),
           object_size(object) - OBJECT_HEADER_SIZE);
    if (object->cls->role >= OBJECT_MIRROR && object->cls->role != OBJECT_MEMBER_NAME)
        *object_link(copy) = NULL;
    return copy;
}
