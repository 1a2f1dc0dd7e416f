/* Using Java from C: classes, fields and methods by name, calls, strings and mirrors.
 * Each function here is sticky, and each object that it gives is a local root or permanent: see runtime.h. */
#ifndef RUNTIME_JAVA_H
#define RUNTIME_JAVA_H

#include "model/descriptor.h"
#include "runtime/heap/heap.h"
#include "runtime/throw.h"

/* Parts of the boot loader's classes, by a string literal whose address is the key of a cache:
 *     "java/lang/Thread", "[Ljava/lang/String;", "java/lang/Thread.name", "java/lang/Thread.exit()V"
 * The class is linked and not initialized. What this JDK does not have is NULL, without an error. */
Class *known_class(Thread *thread, const char *literal);
Field *known_field(Thread *thread, const char *literal);
Method *known_method(Thread *thread, const char *literal);

/* `object` is ignored for a static. With no field, or no object for an instance field, these do nothing.
 * They initialize no class. */
Value field_get(const Thread *thread, const Object *object, const Field *field);
void field_set(Object *object, const Field *field, Value value);

#define GET(thread, object, field) field_get(thread, object, known_field(thread, "" field))
#define SET(thread, object, field, value) field_set(object, known_field(thread, "" field), value)

/* Calls take one Value for each parameter, after the receiver; their types are not checked. */

/* Runs exactly this method, whose class is linked. Initializes nothing. */
Value call_exact(Thread *thread, Method *method, const Value *arguments);
/* As the instruction would: initializes a static method's class, or checks the receiver for null and
 * selects. With no method it fails with a NoSuchMethodError. */
Value call_method(Thread *thread, Method *method, const Value *arguments);
/* What a virtual call of `method` runs on an instance or array of this class. */
Method *select_for(Thread *thread, Class *receiver, Method *method);
/* Initializes the class, makes an instance and runs the constructor. */
Object *call_constructor(Thread *thread, Method *constructor, const Value *arguments);

/* Give NO_VALUE where there is no argument. */
#define CALL(thread, method, ...) call_method(thread, known_method(thread, "" method), (Value[]){__VA_ARGS__})
#define NEW(thread, constructor, ...) \
    call_constructor(thread, known_method(thread, "" constructor), (Value[]){__VA_ARGS__})

/* Links and initializes (JVMS 5.5). True too while this thread is initializing the class. */
bool initialize_class(Thread *thread, Class *cls);

/* Its java.lang.Class; NULL for NULL. */
Object *class_mirror(Thread *thread, Class *cls);
/* The parsed form of a descriptor. */
const Signature *checked_signature(Thread *thread, Symbol *descriptor);
/* What a type in a descriptor means to the classes of `from`'s loader. Checks no access. */
Class *type_class(Thread *thread, Class *from, Type type);
/* The Class of a field's type, or of a method's result, as `from` means it. */
Object *result_mirror(Thread *thread, Class *from, Symbol *descriptor);

/* Fails if memory ran out while the buffer was written. */
static inline bool check_buffer(Thread *thread, const Buffer *buffer)
{
    return !thread->error && (!buffer->failed || fail_no_memory(&thread->error));
}

/* From modified or standard UTF-8. */
Object *string_new(Thread *thread, Text text);
/* Frees the buffer. */
Object *string_of_buffer(Thread *thread, Buffer *buffer);
Object *string_from_latin1(Thread *thread, const uint8_t *characters, size_t length);
Object *string_from_utf16(Thread *thread, const uint16_t *units, size_t length);
/* The interned string of this text, as ldc gives it. */
Object *string_literal(Thread *thread, Text text);
Object *string_intern(Thread *thread, Object *string);

static inline Value name_value(Thread *thread, const Symbol *name)
{
    return object_value(string_literal(thread, symbol_text(name)));
}

/* A class's name as Class.getName gives it. */
Object *string_of_class_name(Thread *thread, const Class *cls);

/* The contents of a string that is not null. */
typedef struct Characters {
    const uint8_t *latin1; /* exactly one of these two is set */
    const uint16_t *utf16;
    size_t length;
} Characters;

Characters string_characters(const Runtime *runtime, const Object *string);
/* Appends modified UTF-8; nothing for null. */
void string_append(Buffer *out, const Runtime *runtime, const Object *string);
/* The same, and then check_buffer. */
bool string_read(Thread *thread, const Object *string, Buffer *out);
/* Appends standard UTF-8, as file names have it. */
void string_append_standard(Buffer *out, const Runtime *runtime, const Object *string);

/* Writes a number's Latin-1 text backwards from `end`, and gives its start. It takes at most 20 bytes. */
static inline uint8_t *write_decimal(uint8_t *end, int64_t number)
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--end = (uint8_t)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--end = '-';
    return end;
}

/* As valueOf does. For a reference or void, `value` itself or null. */
Object *box(Thread *thread, char kind, Value value);
/* The kind of primitive that `object` boxes, with its value; 0 for any other object, and for null. */
char unbox(Thread *thread, const Object *object, Value *value);
/* A widening primitive conversion (JLS 5.1.2), or none. False when neither leads from `from` to `to`. */
bool widen(Value *value, char from, char to);

/* Keeps an object for as long as the loader lives. */
bool keep_with_loader(Thread *thread, Loader *loader, Object *object);

#endif
