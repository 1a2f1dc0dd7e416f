/* Method, Constructor, Field, Parameter and RecordComponent objects. A member's `slot` is its place in its
 * class. Members come in the order of the class file: HotSpot's order of methods depends on addresses. */
#include "link/link.h"
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"

enum { METHOD_MODIFIERS = 0x1DFF, FIELD_MODIFIERS = 0x50DF };

static Object *parameter_types(Thread *thread, const Method *method)
{
    const Signature *signature = checked_signature(thread, method->def->descriptor);
    Object *types = signature ? class_array_new(thread, signature->count) : NULL;
    for (size_t i = 0; types && i < signature->count; i++)
        array_set(types, i,
                  class_mirror(thread, type_class(thread, method->owner, signature->parameters[i])));
    return types;
}

static Object *exception_types(Thread *thread, const Method *method)
{
    Cursor in = attribute_contents(method->owner, method->def->attributes, TEXT("Exceptions"));
    uint32_t count = cursor_u2(&in);
    Object *types = class_array_new(thread, count);
    for (uint32_t i = 0; i < count; i++)
        array_set(types, i, class_mirror(thread, pool_class(thread, method->owner, cursor_u2(&in))));
    return types;
}

Object *reflect_method(Thread *thread, Method *method)
{
    Class *owner = method->owner;
    const MethodDef *def = method->def;
    Value mirror = object_value(class_mirror(thread, owner));
    Value parameters = object_value(parameter_types(thread, method));
    Value result = object_value(result_mirror(thread, owner, def->descriptor));
    Value exceptions = object_value(exception_types(thread, method));
    Value modifiers = int_value(def->flags & METHOD_MODIFIERS);
    Value slot = int_value((int32_t)(def - owner->def->methods));
    Value signature = object_value(generic_signature(thread, owner, def->attributes));
    Value annotations = object_value(annotation_bytes(thread, owner, def->attributes, ANNOTATIONS));
    Value of_parameters = object_value(
        annotation_bytes(thread, owner, def->attributes, TEXT("RuntimeVisibleParameterAnnotations")));
    if (def->name == thread->vm->known.init)
        return NEW(
            thread,
            "java/lang/reflect/Constructor.<init>(Ljava/lang/Class;[Ljava/lang/Class;[Ljava/lang/Class;II"
            "Ljava/lang/String;[B[B)V",
            mirror, parameters, exceptions, modifiers, slot, signature, annotations, of_parameters);
    Value name = name_value(thread, def->name);
    Value fallback =
        object_value(annotation_bytes(thread, owner, def->attributes, TEXT("AnnotationDefault")));
    return NEW(thread,
               "java/lang/reflect/Method.<init>(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Class;"
               "Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B[B)V",
               mirror, name, parameters, result, exceptions, modifiers, slot, signature, annotations,
               of_parameters, fallback);
}

Object *reflect_field(Thread *thread, Field *field)
{
    Class *owner = field->owner;
    const FieldDef *def = field->def;
    Value mirror = object_value(class_mirror(thread, owner));
    Value name = name_value(thread, def->name);
    Value type = object_value(result_mirror(thread, owner, def->descriptor));
    Value signature = object_value(generic_signature(thread, owner, def->attributes));
    Value annotations = object_value(annotation_bytes(thread, owner, def->attributes, ANNOTATIONS));
    return NEW(thread,
               "java/lang/reflect/Field.<init>(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/Class;IZI"
               "Ljava/lang/String;[B)V",
               mirror, name, type, int_value(def->flags & FIELD_MODIFIERS),
               int_value(field_is_trusted_final(field)), int_value((int32_t)(field - owner->fields)),
               signature, annotations);
}

static void *refuse_member(Thread *thread, const Object *member)
{
    if (member)
        throw_new(thread, ILLEGAL_ARGUMENT, "this ~%s stands for no member", member->cls->name->text);
    else
        throw_null_pointer(thread);
    return NULL;
}

Method *reflected_method(Thread *thread, const Object *executable)
{
    const Object *mirror = NULL;
    uint32_t slot = 0;
    if (object_is(executable, known_class(thread, "java/lang/reflect/Method"))) {
        mirror = GET(thread, executable, "java/lang/reflect/Method.clazz").o;
        slot = (uint32_t)GET(thread, executable, "java/lang/reflect/Method.slot").i;
    } else if (object_is(executable, known_class(thread, "java/lang/reflect/Constructor"))) {
        mirror = GET(thread, executable, "java/lang/reflect/Constructor.clazz").o;
        slot = (uint32_t)GET(thread, executable, "java/lang/reflect/Constructor.slot").i;
    }
    Class *cls = mirror ? mirror_class(mirror) : NULL;
    return cls && slot < cls->def->method_count ? &cls->methods[slot] : refuse_member(thread, executable);
}

Field *reflected_field(Thread *thread, const Object *field)
{
    if (!object_is(field, known_class(thread, "java/lang/reflect/Field")))
        return refuse_member(thread, field);
    const Object *mirror = GET(thread, field, "java/lang/reflect/Field.clazz").o;
    uint32_t slot = (uint32_t)GET(thread, field, "java/lang/reflect/Field.slot").i;
    Class *cls = mirror ? mirror_class(mirror) : NULL;
    return cls && slot < cls->def->field_count ? &cls->fields[slot] : refuse_member(thread, field);
}

/* Asking for a class's members links it. */
static Class *linked_class(Thread *thread, const Object *mirror)
{
    Class *cls = mirror_class(mirror);
    return cls->state >= STATE_LINKED || link_class(thread, cls, NULL) ? cls : NULL;
}

static bool is_wanted(const Thread *thread, const Method *method, bool constructors, bool only_public)
{
    return (constructors ? method->def->name == thread->vm->known.init : !method_is_initializer(method)) &&
           (!only_public || (method->def->flags & ACC_PUBLIC));
}

static Value declared_executables(Thread *thread, const Value *args, Class *array_class, bool constructors)
{
    Class *cls = array_class ? linked_class(thread, args[0].o) : NULL;
    if (!cls)
        return NO_VALUE;
    uint32_t count = 0;
    for (uint32_t i = 0; i < cls->def->method_count; i++)
        count += is_wanted(thread, &cls->methods[i], constructors, args[1].i);
    Object *array = array_new(thread, array_class, count);
    for (uint32_t i = 0, at = 0; at < count && !thread->error; i++)
        if (is_wanted(thread, &cls->methods[i], constructors, args[1].i))
            array_set(array, at++, reflect_method(thread, &cls->methods[i]));
    return object_value(array);
}

NATIVE(get_declared_methods)
{
    return declared_executables(thread, args, known_class(thread, "[Ljava/lang/reflect/Method;"), false);
}

NATIVE(get_declared_constructors)
{
    return declared_executables(thread, args, known_class(thread, "[Ljava/lang/reflect/Constructor;"), true);
}

NATIVE(get_declared_fields)
{
    Class *cls = linked_class(thread, args[0].o);
    if (!cls)
        return NO_VALUE;
    uint32_t count = 0, required = args[1].i ? ACC_PUBLIC : 0;
    for (uint32_t i = 0; i < cls->def->field_count; i++)
        count += (cls->fields[i].def->flags & required) == required;
    Object *array = array_new(thread, known_class(thread, "[Ljava/lang/reflect/Field;"), count);
    for (uint32_t i = 0, at = 0; at < count && !thread->error; i++)
        if ((cls->fields[i].def->flags & required) == required)
            array_set(array, at++, reflect_field(thread, &cls->fields[i]));
    return object_value(array);
}

/* Reads one record_component_info (JVMS 4.7.30), which the parser has checked. */
static Object *record_component(Thread *thread, Class *cls, Cursor *in)
{
    const ClassDef *def = cls->def;
    Symbol *name = pool_utf8(def->pool, cursor_u2(in)), *descriptor = pool_utf8(def->pool, cursor_u2(in));
    uint32_t attributes = (uint32_t)(in->at - def->bytes);
    for (uint32_t left = cursor_u2(in); left; left--) {
        cursor_u2(in);
        cursor_take(in, cursor_u4(in));
    }
    Object *accessor = NULL;
    for (uint32_t i = 0; i < def->method_count && !accessor; i++) {
        Text type = symbol_text(def->methods[i].descriptor);
        if (def->methods[i].name == name && text_starts_with(type, TEXT("()")) &&
            text_equal(text_slice(type, 2, type.length), symbol_text(descriptor)))
            accessor = reflect_method(thread, &cls->methods[i]);
    }
    Object *component = NEW(thread, "java/lang/reflect/RecordComponent.<init>()V", NO_VALUE);
#define PUT(field, object) \
    SET(thread, component, "java/lang/reflect/RecordComponent." field, object_value(object))
    PUT("clazz", cls->mirror);
    PUT("name", string_literal(thread, symbol_text(name)));
    PUT("type", result_mirror(thread, cls, descriptor));
    PUT("accessor", accessor);
    PUT("signature", generic_signature(thread, cls, attributes));
    PUT("annotations", annotation_bytes(thread, cls, attributes, ANNOTATIONS));
    PUT("typeAnnotations", annotation_bytes(thread, cls, attributes, TYPE_ANNOTATIONS));
#undef PUT
    return component;
}

NATIVE(get_record_components)
{
    Class *cls = mirror_class(args[0].o);
    Cursor in = record_attribute(cls);
    if (!in.at)
        return NO_VALUE;
    uint32_t count = cursor_u2(&in);
    Object *array = array_new(thread, known_class(thread, "[Ljava/lang/reflect/RecordComponent;"), count);
    for (uint32_t i = 0; i < count && !thread->error; i++)
        array_set(array, i, record_component(thread, cls, &in));
    return object_value(array);
}

NATIVE(get_parameters)
{
    const Method *method = reflected_method(thread, args[0].o);
    Cursor in = method ? attribute_contents(method->owner, method->def->attributes, TEXT("MethodParameters"))
                       : (Cursor){};
    if (!in.at)
        return NO_VALUE;
    const Pool *pool = method->owner->def->pool;
    uint8_t count = cursor_u1(&in);
    Object *array = array_new(thread, known_class(thread, "[Ljava/lang/reflect/Parameter;"), count);
    for (int32_t i = 0; i < count; i++) {
        uint32_t name = cursor_u2(&in), flags = cursor_u2(&in);
        if (name && pool_tag(pool, name) != TAG_UTF8)
            return throw_new(thread, ILLEGAL_ARGUMENT, "%s",
                             name < pool->count ? "Wrong type at constant pool index"
                                                : "Constant pool index out of bounds");
        Value text = object_value(pool_string(thread, method->owner, name));
        array_set(
            array, (size_t)i,
            NEW(thread,
                "java/lang/reflect/Parameter.<init>(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V",
                text, int_value((int32_t)flags), args[0], int_value(i)));
    }
    return object_value(array);
}

NATIVE(executable_type_annotations)
{
    const Method *method = reflected_method(thread, args[0].o);
    return object_value(
        method ? annotation_bytes(thread, method->owner, method->def->attributes, TYPE_ANNOTATIONS) : NULL);
}

NATIVE(field_type_annotations)
{
    const Field *field = reflected_field(thread, args[0].o);
    return object_value(
        field ? annotation_bytes(thread, field->owner, field->def->attributes, TYPE_ANNOTATIONS) : NULL);
}

const Native member_natives[] = {
    OF_CLASS("java/lang/Class"),
    BIND("getDeclaredFields0(Z)[Ljava/lang/reflect/Field;", get_declared_fields),
    BIND("getDeclaredMethods0(Z)[Ljava/lang/reflect/Method;", get_declared_methods),
    BIND("getDeclaredConstructors0(Z)[Ljava/lang/reflect/Constructor;", get_declared_constructors),
    BIND("getRecordComponents0()[Ljava/lang/reflect/RecordComponent;", get_record_components),
    OF_CLASS("java/lang/reflect/Executable"),
    BIND("getParameters0()[Ljava/lang/reflect/Parameter;", get_parameters),
    BIND("getTypeAnnotationBytes0()[B", executable_type_annotations),
    OF_CLASS("java/lang/reflect/Field"),
    BIND("getTypeAnnotationBytes0()[B", field_type_annotations),
    {},
};
