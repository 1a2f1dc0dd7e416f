/* Field.get and Field.set on the JDKs that do them with method handles, whose first use loads some two
 * hundred classes. Here the JDK's accessors are made without handles, and the two methods of each that would
 * use one are replaced. Conversions and messages remain the JDK's. */
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"

#define BASE "jdk/internal/reflect/FieldAccessorImpl"
#define HANDLE_BASE "jdk/internal/reflect/MethodHandleFieldAccessorImpl"
#define ACCESSOR(type) "jdk/internal/reflect/MethodHandle" type "FieldAccessorImpl"
#define MAKES_EXCEPTION "IllegalArgumentException(Ljava/lang/Object;)Ljava/lang/IllegalArgumentException;"

/* The word in the accessor's name, that in its methods' names, and the descriptor of what they take. */
#define ACCESSORS(X)             \
    X("Boolean", "Boolean", "Z") \
    X("Byte", "Byte", "B")       \
    X("Character", "Char", "C")  \
    X("Short", "Short", "S")     \
    X("Integer", "Int", "I")     \
    X("Long", "Long", "J")       \
    X("Float", "Float", "F")     \
    X("Double", "Double", "D")   \
    X("Object", "", "Ljava/lang/Object;")

typedef struct Accessor {
    const char *descriptor, *constructor, *refuse_final;
} Accessor;

static const Accessor accessors[] = {
#define X(type, word, descriptor)                                                      \
    {descriptor,                                                                       \
     ACCESSOR(type) ".<init>(Ljava/lang/reflect/Field;Ljava/lang/invoke/MethodHandle;" \
                    "Ljava/lang/invoke/MethodHandle;ZZ)V",                             \
     BASE ".throwFinalFieldIllegalAccessException(" descriptor ")V"},
    ACCESSORS(X)
#undef X
};

static char field_kind(const Field *field)
{
    char kind = field->def->descriptor->text[0];
    return (char)(kind_is_reference(kind) ? 'L' : kind);
}

static const Accessor *accessor_for(const Field *field)
{
    const Accessor *accessor = accessors;
    while (accessor->descriptor[0] != field_kind(field))
        accessor++;
    return accessor;
}

NATIVE(new_accessor)
{
    const Field *field = reflected_field(thread, args[0].o);
    if (!field || !initialize_class(thread, field->owner))
        return NO_VALUE;
    Value arguments[] = {args[0], NO_VALUE, NO_VALUE, args[1],
                         int_value((field->def->flags & ACC_STATIC) != 0)};
    return object_value(
        call_constructor(thread, known_method(thread, accessor_for(field)->constructor), arguments));
}

static bool has_field(const Object *object, const Field *field)
{
    return (field->def->flags & ACC_STATIC) || object_is(object, field->owner);
}

NATIVE(get)
{
    const Field *field = reflected_field(thread, GET(thread, args[0].o, BASE ".field").o);
    if (field && has_field(args[1].o, field))
        return field_get(thread, args[1].o, field);
    if (!args[1].o)
        return throw_null_pointer(thread);
    return throw_object(thread, CALL(thread, HANDLE_BASE ".newGet" MAKES_EXCEPTION, args[0], args[1]).o);
}

NATIVE(set)
{
    const Field *field = reflected_field(thread, GET(thread, args[0].o, BASE ".field").o);
    if (!field)
        return NO_VALUE;
    bool reference = field_kind(field) == 'L';
    bool read_only = CALL(thread, HANDLE_BASE ".isReadOnly()Z", args[0]).i;
    if (!has_field(args[1].o, field)) {
        if (reference || read_only)
            CALL(thread, HANDLE_BASE ".ensureObj(Ljava/lang/Object;)V", args[0], args[1]);
        if (!args[1].o)
            return throw_null_pointer(thread);
        return throw_object(thread, CALL(thread, HANDLE_BASE ".newSet" MAKES_EXCEPTION, args[0], args[1]).o);
    }
    if (read_only)
        return call_method(thread, known_method(thread, accessor_for(field)->refuse_final),
                           (Value[]){args[0], args[2]});
    if (reference && args[2].o) {
        const Object *type = result_mirror(thread, field->owner, field->def->descriptor);
        if (!type || !object_is(args[2].o, mirror_class(type)))
            return CALL(thread, BASE ".throwSetIllegalArgumentException(Ljava/lang/Object;)V", args[0],
                        args[2]);
    }
    if (!thread->error)
        field_set(args[1].o, field, args[2]);
    return NO_VALUE;
}

const Native field_access_natives[] = {
    OF_CLASS("jdk/internal/reflect/MethodHandleAccessorFactory"),
    REPLACE("newFieldAccessor(Ljava/lang/reflect/Field;Z)L" BASE ";", new_accessor),
#define X(type, word, descriptor)                                                         \
    OF_CLASS(ACCESSOR(type)), REPLACE("get" word "(Ljava/lang/Object;)" descriptor, get), \
        REPLACE("set" word "(Ljava/lang/Object;" descriptor ")V", set),
    ACCESSORS(X)
#undef X
        {},
};
