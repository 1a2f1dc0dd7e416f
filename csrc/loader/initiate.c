/* Loading as the JVM itself asks for it (JVMS 5.3), and the classes that no loader is asked for. */
#include "loader/constraints.h"
#include "loader/delegate.h"
#include "loader/describe.h"
#include "loader/dex_path.h"
#include "loader/loader.h"
#include "loader/misses.h"
#include "loader/supertypes.h"
#include "loader/thread.h"
#include "model/descriptor.h"

constexpr size_t MAX_NAME_LENGTH = 65535;

static const ClassDef no_members;

static Class *new_type(Thread *thread, Loader *loader, Text name, ClassKind kind)
{
    Symbol *symbol = symbol_intern(thread->vm->symbols, name);
    Class *cls = symbol ? arena_alloc(&loader->arena, sizeof *cls) : NULL;
    if (!cls) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    *cls = (Class){.name = symbol,
                   .def = &no_members,
                   .loader = loader,
                   .flags = ACC_PUBLIC | ACC_FINAL | ACC_ABSTRACT,
                   .kind = kind,
                   .state = STATE_INITIALIZED,
                   .type_checked = true};
    return cls;
}

Class *vm_primitive(Thread *thread, char kind)
{
    static const char kinds[] = PRIMITIVE_KINDS;
    VM *vm = thread->vm;
    Class **place = &vm->primitives[strchr(kinds, kind) - kinds];
    if (*place)
        return *place;
    Package *package = loader_package_of(vm->boot, symbol_text(vm->known.object), &thread->error);
    *place = package ? new_type(thread, vm->boot, text_of(primitive_name(kind)), CLASS_PRIMITIVE) : NULL;
    if (*place) {
        (*place)->package = package;
        (*place)->primitive = kind;
    }
    return *place;
}

Class *class_array_of(Thread *thread, Class *component)
{
    if (component->array)
        return component->array;
    VM *vm = thread->vm;
    if (thread->java && component->component && !vm->admit_array(thread, component))
        return NULL;
    Symbol *names[] = {vm->known.cloneable, vm->known.serializable, vm->known.object};
    Class *supertypes[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!(supertypes[i] = loader_load_class(thread, vm->boot, names[i])))
            return NULL;
    Buffer name = {};
    if (component->primitive)
        buffer_format(&name, "[%c", component->primitive);
    else
        buffer_format(&name, component->component ? "[%s" : "[L%s;", component->name->text);
    Class **interfaces =
        (Class **)arena_copy(&component->loader->arena, (void *)supertypes, 2 * sizeof(Class *));
    bool room = (interfaces && !name.failed) || fail_no_memory(&thread->error);
    Class *array = room ? new_type(thread, component->loader, buffer_text(&name), CLASS_ARRAY) : NULL;
    buffer_free(&name);
    if (!array)
        return NULL;
    array->package = component->package;
    array->flags = (component->flags & ACC_PUBLIC) | ACC_FINAL | ACC_ABSTRACT;
    array->super = supertypes[2];
    array->interfaces = array->all_interfaces = interfaces;
    array->interface_count = array->all_interface_count = 2;
    array->depth = 1;
    array->component = component;
    array->element_shift =
        (uint8_t)__builtin_ctz(kind_size(component->primitive ? component->primitive : 'L'));
    component->array = array;
    return array;
}

/* Asks `loader`, and records it as an initiating loader. A miss is as in loader/delegate.h. */
static Class *initiate(Thread *thread, Loader *loader, Text request)
{
    Class *cls = loader_ask(thread, loader, request);
    if (!cls || loader_recorded(loader, cls->name) == cls)
        return cls && text_equal(symbol_text(cls->name), request) ? cls : NULL;
    if (!text_equal(symbol_text(cls->name), request) || cls->kind != CLASS_ORDINARY ||
        !check_recordable(thread, loader, cls))
        return NULL;
    return record_class(loader, cls) || fail_no_memory(&thread->error) ? cls : NULL;
}

/* The same, unless the outcome is known. */
static Class *initiate_once(Thread *thread, Loader *loader, Text request)
{
    const Symbol *name = symbol_find(thread->vm->symbols, request);
    if (!name)
        return initiate(thread, loader, request);
    Class *cls = loader_recorded(loader, name);
    if (cls)
        return cls;
    unsigned upsets = thread->upsets;
    if (check_not_circular(thread, loader, name)) {
        if (miss_recall(thread, loader, name))
            return NULL;
        cls = initiate(thread, loader, request);
    }
    if (!cls)
        miss_remember(thread, loader, name, upsets);
    return cls;
}

/* The same for a name that may be an array's, which is then well formed. */
static Class *initiate_type(Thread *thread, Loader *loader, Text name)
{
    size_t dimensions = name_dimensions(name);
    Class *cls = dimensions && name.data[dimensions] != 'L'
                     ? vm_primitive(thread, name.data[dimensions])
                     : initiate_once(thread, loader, name_element(name));
    while (cls && dimensions--)
        cls = class_array_of(thread, cls);
    return cls;
}

static Class *load_class(Thread *thread, Loader *loader, Symbol *name, bool for_dex)
{
    Class *cls = loader_recorded(loader, name);
    if (!cls)
        cls = initiate_type(thread, loader, symbol_text(name));
    if (cls || !is_miss(thread))
        return cls;
    Text element = name_element(symbol_text(name));
    if (loader_is_android(loader))
        fail_not_found(thread, loader, element);
    /* The boot loader has no Java side to throw the usual cause, and a loader made in Java throws its own. */
    if (loader->role != ROLE_BOOT && !loader->made_in_java && !thread->error) {
        Buffer missing = {};
        describe_request(&missing, element);
        fail_with(thread, ERROR_CLASS_NOT_FOUND, &missing);
    }
    /* What an Android loader misses may be a supertype of the class. */
    const Error *reason = dex_path_reason(thread->error);
    const char *absent = reason != thread->error ? reason->details[DETAIL_TARGET] : NULL;
    const char *format = !for_dex               ? "%s"
                         : name->text[0] == '[' ? "Failed resolution of: %s"
                                                : "Failed resolution of: L%s;";
    fail_because(&thread->error, ERROR_NO_CLASS_DEF_FOUND, format, name->text);
    error_missing(thread->error, loader, absent && thread->error->cause ? text_of(absent) : element);
    return NULL;
}

Class *loader_load_class(Thread *thread, Loader *loader, Symbol *name)
{
    return load_class(thread, loader, name, false);
}

Class *loader_load_for(Thread *thread, const Class *from, Symbol *name)
{
    return load_class(thread, from->loader, name, class_is_dex(from));
}

bool is_plausible_name(Text name)
{
    size_t dimensions = name_dimensions(name);
    if (dimensions == name.length || dimensions > MAX_DIMENSIONS || name.length > MAX_NAME_LENGTH ||
        text_contains(name, '.'))
        return false;
    char kind = name.data[dimensions];
    if (dimensions && kind != 'L')
        return name.length == dimensions + 1 && kind != 'V' && primitive_name(kind);
    Text element = name_element(name);
    return element.length && (!dimensions || name.data[name.length - 1] == ';') &&
           !text_contains(element, ';') && !text_contains(element, '[');
}

Class *loader_for_name(Thread *thread, Loader *loader, Text request)
{
    bool plausible = is_plausible_name(request);
    Class *cls = plausible ? initiate_type(thread, loader, request) : NULL;
    if (cls)
        return cls;
    Text missing = plausible ? name_element(request) : request;
    fail_not_found(thread, loader, missing);
    if (loader_is_android(loader) && is_miss(thread) && !thread->error->foreign)
        dex_path_wrap_miss(thread, missing);
    return NULL;
}
