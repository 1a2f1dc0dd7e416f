/* Which Java types an Argument fits, and its value as one of them. No Python runs here. */
#include "python/values.h"
#include "base/unicode.h"
#include "loader/loader.h"
#include "loader/thread.h"
#include "runtime/boot.h"

Class *box_class(Thread *thread, char kind)
{
    static const char kinds[] = "ZBSCIJFD";
    static const char *const names[] = {"java/lang/Boolean",   "java/lang/Byte",    "java/lang/Short",
                                        "java/lang/Character", "java/lang/Integer", "java/lang/Long",
                                        "java/lang/Float",     "java/lang/Double"};
    return known_class(thread, names[strchr(kinds, kind) - kinds]);
}

/* The primitive type that a box class holds, or 0. */
static char boxed_kind(Thread *thread, const Class *type)
{
    if (type->loader->parent || !(type->flags & ACC_FINAL) || type->name->text[0] != 'j')
        return 0;
    const char *kind = "IJDZBSCF";
    while (*kind && box_class(thread, *kind) != type)
        kind++;
    return *kind;
}

Class *type_or_missing(Thread *thread, Class *from, Type type)
{
    if (thread->error)
        return NULL;
    Class *cls =
        kind_is_reference(type.kind) ? type_class(thread, from, type) : vm_primitive(thread, type.kind);
    if (thread->error && error_is_linkage(thread->error))
        error_clear(&thread->error);
    return cls;
}

/* The primitive type of the literal that Java would write for it, or 0. */
static char literal_kind(const Argument *argument)
{
    if (argument->kind == ARGUMENT_INTEGER)
        return argument->holds & HOLDS_INT ? 'I' : 'J';
    return (char)(argument->kind == ARGUMENT_BOOLEAN ? 'Z' : argument->kind == ARGUMENT_FLOAT ? 'D' : 0);
}

/* The class of the object that it becomes where any would do. */
static Class *natural_class(Thread *thread, const Argument *argument)
{
    switch (argument->kind) {
    case ARGUMENT_OBJECT:
        return argument->value.o->cls;
    case ARGUMENT_BIG_INTEGER:
        return known_class(thread, "java/math/BigInteger");
    case ARGUMENT_STRING:
        return runtime_of(thread)->string_class;
    case ARGUMENT_BYTES:
        return known_class(thread, "[B");
    case ARGUMENT_CLASS:
        return runtime_of(thread)->class_class;
    case ARGUMENT_LOADER: {
        const Object *loader = loader_object(thread, argument->loader);
        return loader ? loader->cls : NULL;
    }
    case ARGUMENT_SEQUENCE:
        return known_class(thread, "java/util/ArrayList");
    case ARGUMENT_SET:
        return known_class(thread, "java/util/LinkedHashSet");
    case ARGUMENT_MAP:
        return known_class(thread, "java/util/LinkedHashMap");
    default:
        return literal_kind(argument) ? box_class(thread, literal_kind(argument)) : NULL;
    }
}

static Fit fit_primitive(const Argument *argument, char kind)
{
    Value unused = NO_VALUE;
    if (literal_kind(argument) && widen(&unused, literal_kind(argument), kind))
        return FIT_STRICT;
    unsigned needed = kind == 'B' ? HOLDS_BYTE : kind == 'S' ? HOLDS_SHORT : kind == 'C' ? HOLDS_CHAR : 0;
    bool narrows = argument->kind == ARGUMENT_FLOAT ? kind == 'F' : argument->holds & needed;
    return narrows ? FIT_NARROWING : FIT_NONE;
}

static Fit fit_items(Thread *thread, const Argument *argument, Class *type, Fit fit)
{
    if (thread->error || !thread_check_stack(thread))
        return FIT_NONE;
    for (size_t i = 0; fit < FIT_NONE && i < argument->length; i++) {
        Fit item = argument_fit(thread, &argument->items[i], type);
        fit = item > fit ? item : fit;
    }
    return fit;
}

static Fit fit_callable(Thread *thread, const Argument *argument, Class *type)
{
    Method *method = functional_method(thread, type);
    const Signature *signature = method ? signature_of(thread->vm->symbols, method->def->descriptor) : NULL;
    return signature && signature->count >= argument->fewest && signature->count <= argument->most
               ? FIT_STRICT
               : FIT_NONE;
}

static bool is_collection(const Argument *argument)
{
    return argument->kind == ARGUMENT_SEQUENCE || argument->kind == ARGUMENT_SET;
}

Fit argument_fit(Thread *thread, const Argument *argument, Class *type)
{
    if (type && type->primitive)
        return fit_primitive(argument, type->primitive);
    if (!type || argument->kind == ARGUMENT_NULL)
        return argument->kind == ARGUMENT_NULL ? FIT_STRICT : FIT_NONE;
    if (argument->kind == ARGUMENT_CALLABLE)
        return fit_callable(thread, argument, type);
    if (is_collection(argument) && type->component)
        return fit_items(thread, argument, type->component, FIT_STRICT);
    const Class *natural = natural_class(thread, argument);
    if (natural && class_is_subtype(natural, type)) {
        if (argument->kind >= ARGUMENT_SEQUENCE)
            return fit_items(thread, argument, known_class(thread, "java/lang/Object"), FIT_BOXING);
        return literal_kind(argument) ? FIT_BOXING : FIT_STRICT;
    }
    if (argument->kind == ARGUMENT_INTEGER &&
        text_equal(symbol_text(type->name), TEXT("java/math/BigInteger")))
        return FIT_NARROWING;
    char boxed = boxed_kind(thread, type);
    return boxed && fit_primitive(argument, boxed) != FIT_NONE ? FIT_NARROWING : FIT_NONE;
}

static Value convert_primitive(const Argument *argument, char kind)
{
    if (argument->kind == ARGUMENT_STRING)
        return int_value((int32_t)PyUnicode_READ(argument->width, argument->data, 0));
    if (kind == 'F')
        return float_value(argument->kind == ARGUMENT_FLOAT ? (float)argument->value.d
                                                            : (float)argument->value.j);
    return kind == 'D' && argument->kind == ARGUMENT_INTEGER ? double_value((double)argument->value.j)
                                                             : argument->value;
}

static Object *convert_string(Thread *thread, const Argument *argument)
{
    if (argument->width == 1)
        return string_from_latin1(thread, argument->data, argument->length);
    if (argument->width == 2)
        return string_from_utf16(thread, argument->data, argument->length);
    uint16_t *units = malloc(2 * argument->length * sizeof *units);
    if (!units) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    size_t count = 0;
    for (size_t i = 0; i < argument->length; i++)
        count += unicode_to_utf16(((const uint32_t *)argument->data)[i], units + count);
    Object *string = string_from_utf16(thread, units, count);
    free(units);
    return string;
}

static Object *convert_array(Thread *thread, const Argument *argument, Class *type)
{
    Object *array = array_new(thread, type, (int64_t)argument->length);
    for (size_t i = 0; !thread->error && i < argument->length; i++)
        value_store((char *)array_data(array) + (i << type->element_shift), array_kind(array),
                    argument_convert(thread, &argument->items[i], type->component));
    return array;
}

static Object *convert_collection(Thread *thread, const Argument *argument)
{
    Class *any = known_class(thread, "java/lang/Object");
    Value whole = object_value(
        argument->kind == ARGUMENT_MAP   ? NEW(thread, "java/util/LinkedHashMap.<init>()V", NO_VALUE)
        : argument->kind == ARGUMENT_SET ? NEW(thread, "java/util/LinkedHashSet.<init>()V", NO_VALUE)
                                         : NEW(thread, "java/util/ArrayList.<init>()V", NO_VALUE));
    for (size_t i = 0; !thread->error && i < argument->length; i++) {
        Value item = argument_convert(thread, &argument->items[i], any);
        if (argument->kind == ARGUMENT_MAP)
            CALL(thread, "java/util/HashMap.put(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
                 whole, item, argument_convert(thread, &argument->items[++i], any));
        else
            CALL(thread, "java/util/AbstractCollection.add(Ljava/lang/Object;)Z", whole, item);
    }
    return whole.o;
}

/* A number, a boolean or a string, as an object. */
static Object *convert_scalar(Thread *thread, const Argument *argument, const Class *type)
{
    char kind = boxed_kind(thread, type);
    if (!kind && argument->kind == ARGUMENT_STRING)
        return convert_string(thread, argument);
    if (text_equal(symbol_text(type->name), TEXT("java/math/BigInteger")))
        return CALL(thread, "java/math/BigInteger.valueOf(J)Ljava/math/BigInteger;", argument->value).o;
    kind = (char)(kind ? kind : literal_kind(argument));
    return box(thread, kind, convert_primitive(argument, kind));
}

static Object *convert_object(Thread *thread, const Argument *argument, Class *type)
{
    switch (argument->kind) {
    case ARGUMENT_NULL:
        return NULL;
    case ARGUMENT_OBJECT:
        return argument->value.o;
    case ARGUMENT_BIG_INTEGER:
        return NEW(thread, "java/math/BigInteger.<init>(Ljava/lang/String;I)V",
                   object_value(convert_string(thread, argument)), int_value(16));
    case ARGUMENT_BYTES:
        return bytes_new(thread, (Text){argument->data, argument->length});
    case ARGUMENT_CLASS:
        return class_mirror(thread, argument->cls);
    case ARGUMENT_LOADER:
        return loader_object(thread, argument->loader);
    case ARGUMENT_CALLABLE:
        return function_object(thread, argument->function, type);
    case ARGUMENT_SEQUENCE:
    case ARGUMENT_SET:
    case ARGUMENT_MAP:
        if (!thread_check_stack(thread))
            return NULL;
        return type->component ? convert_array(thread, argument, type) : convert_collection(thread, argument);
    default:
        return convert_scalar(thread, argument, type);
    }
}

Value argument_convert(Thread *thread, const Argument *argument, Class *type)
{
    if (thread->error || !type)
        return NO_VALUE;
    return type->primitive ? convert_primitive(argument, type->primitive)
                           : object_value(convert_object(thread, argument, type));
}

void describe_class(Buffer *out, const Class *cls)
{
    if (cls->component)
        describe_type(out, symbol_text(cls->name));
    else
        buffer_format(out, "~%s", cls->primitive ? primitive_name(cls->primitive) : cls->name->text);
}

void argument_describe(Buffer *out, const Argument *argument)
{
    static const char *const names[] = {
        [ARGUMENT_NULL] = "None",          [ARGUMENT_BOOLEAN] = "bool",
        [ARGUMENT_INTEGER] = "int",        [ARGUMENT_BIG_INTEGER] = "int beyond 64 bits",
        [ARGUMENT_FLOAT] = "float",        [ARGUMENT_STRING] = "str",
        [ARGUMENT_BYTES] = "bytes",        [ARGUMENT_CLASS] = "Class",
        [ARGUMENT_LOADER] = "ClassLoader", [ARGUMENT_CALLABLE] = "callable",
        [ARGUMENT_SEQUENCE] = "sequence",  [ARGUMENT_SET] = "set",
        [ARGUMENT_MAP] = "mapping"};
    if (argument->kind == ARGUMENT_OBJECT)
        describe_class(out, argument->value.o->cls);
    else
        buffer_format(out, "%s", names[argument->kind]);
    if (argument->kind == ARGUMENT_INTEGER)
        buffer_format(out, " %lld", (long long)argument->value.j);
    else if (argument->kind == ARGUMENT_OBJECT && argument->value.o->cls->loader->role >= ROLE_APP)
        buffer_format(out, " of loader %s", argument->value.o->cls->loader->label);
}

Value argument_assign(Thread *thread, const Argument *argument, Class *type, Buffer *refusal)
{
    if (argument_fit(thread, argument, type) != FIT_NONE)
        return argument_convert(thread, argument, type);
    buffer_format(refusal, "cannot convert ");
    argument_describe(refusal, argument);
    buffer_format(refusal, type ? " to " : " to a class that cannot be loaded");
    if (type)
        describe_class(refusal, type);
    return NO_VALUE;
}
