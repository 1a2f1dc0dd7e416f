/* What java.lang.Class asks about a type itself. */
#include "loader/loader.h"
#include "runtime/natives/natives.h"
#include "runtime/reflect/metadata.h"

enum { WRITTEN_FLAGS = 0x7FFF, NEWEST_VERSION_BASE = 44 };

NATIVE(is_instance)
{
    return int_value(object_is(args[1].o, mirror_class(args[0].o)));
}

NATIVE(is_assignable_from)
{
    const Class *to = mirror_class(args[0].o), *from = class_argument(thread, args[1]);
    return int_value(from &&
                     (from == to || (!from->primitive && !to->primitive && class_is_subtype(from, to))));
}

NATIVE(is_interface)
{
    return int_value(class_is_interface(mirror_class(args[0].o)));
}

NATIVE(is_array)
{
    return int_value(mirror_class(args[0].o)->kind == CLASS_ARRAY);
}

NATIVE(is_primitive)
{
    return int_value(mirror_class(args[0].o)->kind == CLASS_PRIMITIVE);
}

NATIVE(is_hidden)
{
    return int_value(mirror_class(args[0].o)->kind == CLASS_HIDDEN);
}

NATIVE(is_record)
{
    return int_value(record_attribute(mirror_class(args[0].o)).at != NULL);
}

NATIVE(init_class_name)
{
    Object *name = string_of_class_name(thread, mirror_class(args[0].o));
    SET(thread, args[0].o, "java/lang/Class.name", object_value(name));
    return object_value(name);
}

NATIVE(get_superclass)
{
    const Class *cls = mirror_class(args[0].o);
    return object_value(class_is_interface(cls) ? NULL : class_mirror(thread, cls->super));
}

NATIVE(get_interfaces)
{
    const Class *cls = mirror_class(args[0].o);
    return object_value(class_array_from(thread, cls->interfaces, cls->interface_count));
}

NATIVE(get_modifiers)
{
    return int_value(class_modifiers(mirror_class(args[0].o)));
}

NATIVE(get_access_flags)
{
    const Class *cls = class_argument(thread, args[0]);
    return int_value(cls && !cls->component ? cls->flags & WRITTEN_FLAGS : 0);
}

NATIVE(get_class_file_version)
{
    const Class *cls = class_element(mirror_class(args[0].o));
    if (cls->primitive)
        return int_value(NEWEST_VERSION_BASE + thread->vm->feature);
    return int_value((int32_t)((uint32_t)cls->def->minor << 16 | cls->def->major));
}

NATIVE(get_primitive_class)
{
    Buffer name = {};
    string_read(thread, args[0].o, &name);
    const char *kind = "ZBCSIJFDV";
    while (*kind && strcmp(primitive_name(*kind), buffer_string(&name)) != 0)
        kind++;
    if (!*kind)
        throw_new(thread, "java/lang/ClassNotFoundException", "%s", buffer_string(&name));
    buffer_free(&name);
    return object_value(*kind ? class_mirror(thread, vm_primitive(thread, *kind)) : NULL);
}

NATIVE(get_generic_signature)
{
    const Class *cls = mirror_class(args[0].o);
    return object_value(generic_signature(thread, cls, cls->def->attributes));
}

NATIVE(get_annotations)
{
    const Class *cls = mirror_class(args[0].o);
    return object_value(annotation_bytes(thread, cls, cls->def->attributes, ANNOTATIONS));
}

NATIVE(get_type_annotations)
{
    const Class *cls = mirror_class(args[0].o);
    return object_value(annotation_bytes(thread, cls, cls->def->attributes, TYPE_ANNOTATIONS));
}

/* Where Class has no field for them, a class's signers are attached to its mirror. */
typedef struct Signers {
    Foreign foreign;
    size_t place; /* of the array, among what the class's loader keeps */
} Signers;

static void signers_release(Foreign *signers)
{
    free(signers);
}

static Signers *signers_of(const Thread *thread, const Object *mirror)
{
    Foreign *attached = heap_attached(runtime_of(thread), mirror);
    return attached && attached->release == signers_release ? (Signers *)attached : NULL;
}

NATIVE(get_signers)
{
    const Signers *signers = signers_of(thread, args[0].o);
    const Object *array = signers ? mirror_class(args[0].o)->loader->kept.items[signers->place] : NULL;
    return object_value(array ? object_clone(thread, array) : NULL);
}

NATIVE(set_signers)
{
    const Class *cls = mirror_class(args[0].o);
    Signers *signers = signers_of(thread, args[0].o);
    if (signers)
        cls->loader->kept.items[signers->place] = args[1].o;
    if (signers || cls->primitive || cls->component || !args[1].o ||
        !keep_with_loader(thread, cls->loader, args[1].o))
        return NO_VALUE;
    signers = malloc(sizeof *signers);
    if (signers) {
        *signers = (Signers){{signers_release}, cls->loader->kept.count - 1};
        heap_attach(thread, args[0].o, &signers->foreign);
    } else {
        fail_no_memory(&thread->error);
    }
    return NO_VALUE;
}

NATIVE(has_static_initializer)
{
    Class *cls = class_argument(thread, args[0]);
    const KnownSymbols *known = &thread->vm->known;
    /* The JDK asks through JNI, which initializes the class. */
    return int_value(cls && initialize_class(thread, cls) &&
                     class_declared_method(cls, known->clinit, known->no_arguments));
}

const Native class_natives[] = {
    OF_CLASS("java/lang/Class"),
    BIND("isInstance(Ljava/lang/Object;)Z", is_instance),
    BIND("isAssignableFrom(Ljava/lang/Class;)Z", is_assignable_from),
    BIND("isInterface()Z", is_interface),
    BIND("isArray()Z", is_array),
    BIND("isPrimitive()Z", is_primitive),
    BIND("isHidden()Z", is_hidden),
    BIND("isRecord0()Z", is_record),
    BIND("initClassName()Ljava/lang/String;", init_class_name),
    BIND("getSuperclass()Ljava/lang/Class;", get_superclass),
    BIND("getInterfaces0()[Ljava/lang/Class;", get_interfaces),
    BIND("getModifiers()I", get_modifiers),
    BIND("getClassAccessFlagsRaw0()I", get_access_flags),
    BIND("getClassFileVersion0()I", get_class_file_version),
    BIND("getPrimitiveClass(Ljava/lang/String;)Ljava/lang/Class;", get_primitive_class),
    BIND("getGenericSignature0()Ljava/lang/String;", get_generic_signature),
    BIND("getRawAnnotations()[B", get_annotations),
    BIND("getRawTypeAnnotations()[B", get_type_annotations),
    BIND("getSigners()[Ljava/lang/Object;", get_signers),
    BIND("setSigners([Ljava/lang/Object;)V", set_signers),
    BIND("desiredAssertionStatus0(Ljava/lang/Class;)Z", native_zero),
    OF_CLASS("jdk/internal/reflect/Reflection"),
    BIND("getClassAccessFlags(Ljava/lang/Class;)I", get_access_flags),
    OF_CLASS("java/io/ObjectStreamClass"),
    BIND("initNative()V", native_zero),
    BIND("hasStaticInitializer(Ljava/lang/Class;)Z", has_static_initializer),
    {},
};
