/* Lambdas and method references: a hidden nestmate like the one that LambdaMetafactory makes, which for a
 * lambda that captures values also has a static factory to serve as the site's adapter. */
#include <stdio.h>

#include "link/reference.h"
#include "link/resolve.h"
#include "runtime/boot.h"
#include "runtime/invoke/linkers.h"
#include "runtime/invoke/shape.h"
#include "runtime/java.h"

/* The flags of altMetafactory. */
enum { FLAG_SERIALIZABLE = 1, FLAG_MARKERS = 2, FLAG_BRIDGES = 4 };
/* A site with more interfaces, or more descriptors for its method, is left to the JDK. */
enum { MAX_ALTERNATIVES = 8 };

#define FACTORY_NAME "get$Lambda"

typedef struct Lambda {
    const Site *site;
    Thread *thread;
    Class *from;
    Shape factory;        /* from the captured values to the interface */
    Shape dynamic;        /* of the interface's method, as this use instantiates it */
    Shape implementation; /* with its receiver, if it has one */
    HandleKind kind;
    Target target;
    bool serializable;
    unsigned interface_count, descriptor_count;
    Class *interfaces[MAX_ALTERNATIVES + 1];
    Symbol *descriptors[MAX_ALTERNATIVES]; /* of the interface's method, then of its bridges */
    Buffer name, constructor;              /* the class's name, and its constructor's descriptor */
    Writer writer;
} Lambda;

static bool has_receiver(const Lambda *lambda)
{
    return lambda->kind != HANDLE_INVOKE_STATIC && lambda->kind != HANDLE_NEW_INVOKE_SPECIAL;
}

/* False too for a method that a nestmate cannot call with an instruction. */
static bool read_implementation(Lambda *lambda, uint32_t index)
{
    Class *from = lambda->from;
    lambda->kind = (HandleKind)pool_first(lambda->site->pool, index);
    if (lambda->kind < HANDLE_INVOKE_VIRTUAL ||
        !link_reference(lambda->thread, lambda->site->user, OP_LDC, index, &lambda->target))
        return false;
    const Method *method = lambda->target.method;
    Class *named = lambda->target.cls;
    unsigned flags = method->def->flags;
    Shape *shape = &lambda->implementation;
    if (named->kind != CLASS_ORDINARY || method_is_polymorphic(lambda->thread->vm, method) ||
        ((flags & ACC_PROTECTED) && method->owner->package != from->package) ||
        (lambda->kind == HANDLE_INVOKE_SPECIAL &&
         (named != from || method->owner != from || !(flags & ACC_PRIVATE))) ||
        !shape_resolve(lambda->thread, from, method->def->descriptor, shape))
        return false;
    if (lambda->kind == HANDLE_NEW_INVOKE_SPECIAL)
        shape->result = named;
    if (has_receiver(lambda)) {
        for (unsigned i = shape->count++; i; i--)
            shape->parameters[i] = shape->parameters[i - 1];
        shape->parameters[0] = named;
    }
    return true;
}

static bool add_interface(Lambda *lambda, Class *interface)
{
    if (!interface || !class_is_interface(interface) || lambda->interface_count == MAX_ALTERNATIVES)
        return false;
    for (unsigned i = 0; i < lambda->interface_count; i++)
        if (lambda->interfaces[i] == interface)
            return true;
    lambda->interfaces[lambda->interface_count++] = interface;
    return true;
}

static bool add_descriptor(Lambda *lambda, uint32_t position)
{
    uint32_t index = site_argument(lambda->site, position, TAG_METHOD_TYPE);
    if (!index || lambda->descriptor_count == MAX_ALTERNATIVES)
        return false;
    Symbol *descriptor = pool_symbol(lambda->site->pool, index);
    for (unsigned i = 0; i < lambda->descriptor_count; i++)
        if (lambda->descriptors[i] == descriptor)
            return false;
    lambda->descriptors[lambda->descriptor_count++] = descriptor;
    return resolve_descriptor(lambda->thread, lambda->from, descriptor);
}

static bool read_integer(const Site *site, uint32_t position, uint32_t *value)
{
    uint32_t index = site_argument(site, position, TAG_INTEGER);
    *value = index ? pool_bits32(site->pool, index) : 0;
    return index;
}

/* The arguments that altMetafactory has after the first three. */
static bool read_alternatives(Lambda *lambda)
{
    const Site *site = lambda->site;
    uint32_t position = 3, flags, count = 0;
    if (!read_integer(site, position++, &flags) ||
        ((flags & FLAG_MARKERS) && !read_integer(site, position++, &count)))
        return false;
    for (; count; count--) {
        uint32_t index = site_argument(site, position++, TAG_CLASS);
        if (!index || !add_interface(lambda, resolve_class(lambda->thread, lambda->from, index)))
            return false;
    }
    if ((flags & FLAG_BRIDGES) && !read_integer(site, position++, &count))
        return false;
    for (; count; count--)
        if (!add_descriptor(lambda, position++))
            return false;
    lambda->serializable = flags & FLAG_SERIALIZABLE;
    return position == site->bootstrap.argument_count;
}

/* False for a lambda that is Serializable without asking to be, which has to refuse serialization. */
static bool settle_serializable(Lambda *lambda)
{
    Class *serializable = known_class(lambda->thread, "java/io/Serializable");
    if (!serializable)
        return false;
    for (unsigned i = 0; i < lambda->interface_count; i++)
        if (class_is_subtype(lambda->interfaces[i], serializable))
            return lambda->serializable;
    if (lambda->serializable)
        lambda->interfaces[lambda->interface_count++] = serializable;
    return true;
}

/* Resolves in the order that the JVM would for the bootstrap method. */
static bool read_site(Lambda *lambda, bool alternative)
{
    const Site *site = lambda->site;
    uint32_t handle = site_argument(site, 1, TAG_METHOD_HANDLE),
             dynamic = site_argument(site, 2, TAG_METHOD_TYPE);
    return handle && dynamic && lambda->from->kind == CLASS_ORDINARY &&
           !strpbrk(site->ref.name->text, "<>") && !SYMBOL_IS(site->ref.name, FACTORY_NAME) &&
           !SYMBOL_IS(site->ref.name, "writeReplace") &&
           shape_resolve(lambda->thread, lambda->from, site->ref.descriptor, &lambda->factory) &&
           lambda->factory.slots < UINT8_MAX - 1 && add_interface(lambda, lambda->factory.result) &&
           add_descriptor(lambda, 0) && read_implementation(lambda, handle) &&
           shape_resolve(lambda->thread, lambda->from, pool_symbol(site->pool, dynamic), &lambda->dynamic) &&
           (alternative ? read_alternatives(lambda) : site->bootstrap.argument_count == 3) &&
           settle_serializable(lambda);
}

/* The class is not verified: this check and the next are what make its code safe. */
static bool fits_implementation(const Lambda *lambda)
{
    const Shape *implementation = &lambda->implementation, *dynamic = &lambda->dynamic;
    unsigned captured = lambda->factory.count;
    if (implementation->count != captured + dynamic->count)
        return false;
    for (unsigned i = 0; i < implementation->count; i++) {
        const Class *given = i < captured ? lambda->factory.parameters[i] : dynamic->parameters[i - captured];
        const Class *wanted = implementation->parameters[i];
        if (!(i == 0 && has_receiver(lambda) ? !given->primitive && class_is_subtype(given, wanted)
              : i < captured                 ? given == wanted
                                             : type_adapts(lambda->thread, given, wanted, false)))
            return false;
    }
    return dynamic->result->primitive == 'V' ||
           type_adapts(lambda->thread, implementation->result, dynamic->result, true);
}

static bool fits_method(const Lambda *lambda, const Shape *method)
{
    const Shape *dynamic = &lambda->dynamic;
    if (method->count != dynamic->count || method->slots == UINT8_MAX)
        return false;
    for (unsigned i = 0; i < method->count; i++) {
        const Class *declared = method->parameters[i], *actual = dynamic->parameters[i];
        if (declared != actual &&
            (declared->primitive || actual->primitive || !class_is_subtype(actual, declared)))
            return false;
    }
    return type_adapts(lambda->thread, dynamic->result, method->result, false) &&
           (method->result->primitive == 'V' ||
            type_adapts(lambda->thread, lambda->implementation.result, method->result, true));
}

/* Steps through the fields that hold the captured values. */
typedef struct Capture {
    Text rest, name, descriptor;
    const Class *type;
    unsigned number; /* from 1 */
    char spelling[16];
} Capture;

static bool next_capture(const Lambda *lambda, Capture *capture)
{
    if (capture->number == lambda->factory.count)
        return false;
    if (!capture->number)
        capture->rest = text_of(lambda->factory.descriptor->text + 1);
    capture->type = lambda->factory.parameters[capture->number++];
    capture->descriptor = descriptor_next(&capture->rest);
    (void)snprintf(capture->spelling, sizeof capture->spelling, "arg$%u", capture->number);
    capture->name = text_of(capture->spelling);
    return true;
}

static void emit_capture(Lambda *lambda, const Capture *capture)
{
    emit(&lambda->writer, OP_ALOAD_0);
    emit_member(&lambda->writer, OP_GETFIELD, buffer_text(&lambda->name), capture->name, capture->descriptor);
}

static void write_construction(Lambda *lambda)
{
    Writer *writer = &lambda->writer;
    Text name = buffer_text(&lambda->name), constructor = buffer_text(&lambda->constructor);
    writer_method(writer, ACC_PRIVATE, TEXT("<init>"), constructor);
    emit(writer, OP_ALOAD_0);
    emit_member(writer, OP_INVOKESPECIAL, TEXT("java/lang/Object"), TEXT("<init>"), TEXT("()V"));
    unsigned local = 1;
    for (Capture capture = {}; next_capture(lambda, &capture);) {
        writer_field(writer, ACC_PRIVATE | ACC_FINAL, capture.name, capture.descriptor);
        emit(writer, OP_ALOAD_0);
        emit_load(writer, class_kind(capture.type), local);
        emit_member(writer, OP_PUTFIELD, name, capture.name, capture.descriptor);
        local += kind_slots(class_kind(capture.type));
    }
    emit_return(writer, 'V');
    if (!lambda->factory.count)
        return;
    writer_method(writer, ACC_PRIVATE | ACC_STATIC | ACC_SYNTHETIC, TEXT(FACTORY_NAME),
                  symbol_text(lambda->factory.descriptor));
    emit_class(writer, OP_NEW, name);
    emit(writer, OP_DUP);
    emit_parameters(writer, constructor, 0);
    emit_member(writer, OP_INVOKESPECIAL, name, TEXT("<init>"), constructor);
    emit_return(writer, 'L');
}

static void emit_implementation_call(Lambda *lambda)
{
    const Class *named = lambda->target.cls;
    const MethodDef *def = lambda->target.method->def;
    bool interface = class_is_interface(named);
    Opcode opcode = !has_receiver(lambda) ? handle_opcode(lambda->kind)
                    : interface           ? OP_INVOKEINTERFACE
                                          : OP_INVOKEVIRTUAL;
    (interface ? emit_interface_call : emit_member)(&lambda->writer, opcode, symbol_text(named->name),
                                                    symbol_text(def->name), symbol_text(def->descriptor));
}

static void write_forwarder(Lambda *lambda, const Shape *method, uint16_t flags)
{
    Writer *writer = &lambda->writer;
    writer_method(writer, flags, symbol_text(lambda->site->ref.name), symbol_text(method->descriptor));
    if (lambda->kind == HANDLE_NEW_INVOKE_SPECIAL) {
        emit_class(writer, OP_NEW, symbol_text(lambda->target.cls->name));
        emit(writer, OP_DUP);
    }
    for (Capture capture = {}; next_capture(lambda, &capture);)
        emit_capture(lambda, &capture);
    for (unsigned i = 0, local = 1; i < method->count; i++) {
        const Class *declared = method->parameters[i], *actual = lambda->dynamic.parameters[i];
        emit_load(writer, class_kind(declared), local);
        emit_conversion(writer, declared, actual);
        emit_conversion(writer, actual, lambda->implementation.parameters[lambda->factory.count + i]);
        local += kind_slots(class_kind(declared));
    }
    emit_implementation_call(lambda);
    emit_conversion(writer, lambda->implementation.result, method->result);
    emit_return(writer, class_kind(method->result));
}

/* A SerializedLambda describes the implementation as Lookup.revealDirect does. */
static void write_replacement(Lambda *lambda, const Class *object)
{
    Writer *writer = &lambda->writer;
    const Method *method = lambda->target.method;
    const Class *declarer = method->owner;
    HandleKind kind = lambda->kind;
    if (kind == HANDLE_INVOKE_VIRTUAL && class_is_interface(declarer))
        declarer = lambda->target.cls;
    else if (kind == HANDLE_INVOKE_INTERFACE && !class_is_interface(declarer))
        kind = HANDLE_INVOKE_VIRTUAL;

    Text serialized = TEXT("java/lang/invoke/SerializedLambda");
    writer_method(writer, ACC_PRIVATE | ACC_FINAL, TEXT("writeReplace"), TEXT("()Ljava/lang/Object;"));
    emit_class(writer, OP_NEW, serialized);
    emit(writer, OP_DUP);
    emit_class(writer, OP_LDC_W, symbol_text(lambda->from->name));
    emit_string(writer, symbol_text(lambda->factory.result->name));
    emit_string(writer, symbol_text(lambda->site->ref.name));
    emit_string(writer, symbol_text(lambda->descriptors[0]));
    emit_short(writer, (int16_t)kind);
    emit_string(writer, symbol_text(declarer->name));
    emit_string(writer, symbol_text(method->def->name));
    emit_string(writer, symbol_text(method->def->descriptor));
    emit_string(writer, symbol_text(lambda->dynamic.descriptor));
    emit_short(writer, (int16_t)lambda->factory.count);
    emit_class(writer, OP_ANEWARRAY, symbol_text(object->name));
    for (Capture capture = {}; next_capture(lambda, &capture);) {
        emit(writer, OP_DUP);
        emit_short(writer, (int16_t)(capture.number - 1));
        emit_capture(lambda, &capture);
        emit_conversion(writer, capture.type, object);
        emit(writer, OP_AASTORE);
    }
    emit_member(
        writer, OP_INVOKESPECIAL, serialized, TEXT("<init>"),
        TEXT("(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ILjava/lang/String;"
             "Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V"));
    emit_return(writer, 'L');
}

static bool choose_names(Lambda *lambda)
{
    Thread *thread = lambda->thread;
    buffer_format(&lambda->name, "%s$$Lambda", lambda->from->name->text);
    if (thread->vm->feature < 21)
        buffer_format(&lambda->name, "$%u", ++runtime_of(thread)->linkers->lambda_count);
    Text factory = symbol_text(lambda->factory.descriptor);
    size_t result = lambda->factory.result->name->length + strlen("L;");
    buffer_append(&lambda->constructor, text_slice(factory, 0, factory.length - result));
    buffer_append(&lambda->constructor, TEXT("V"));
    return !(lambda->name.failed || lambda->constructor.failed) || fail_no_memory(&thread->error);
}

static Class *spin_class(Lambda *lambda)
{
    Thread *thread = lambda->thread;
    Writer *writer = &lambda->writer;
    const Class *object = lambda->factory.result->super;
    writer_begin(writer, ACC_FINAL | ACC_SYNTHETIC, buffer_text(&lambda->name), symbol_text(object->name));
    for (unsigned i = 0; i < lambda->interface_count; i++)
        writer_interface(writer, symbol_text(lambda->interfaces[i]->name));
    write_construction(lambda);
    bool fits = true;
    for (unsigned i = 0; fits && i < lambda->descriptor_count; i++) {
        Shape method;
        fits = shape_resolve(thread, lambda->from, lambda->descriptors[i], &method) &&
               fits_method(lambda, &method);
        if (fits)
            write_forwarder(lambda, &method, i ? ACC_PUBLIC | ACC_BRIDGE : ACC_PUBLIC);
    }
    if (lambda->serializable)
        write_replacement(lambda, object);
    Buffer bytes = {};
    bool written = writer_finish(writer, &bytes, &thread->error);
    Class *cls =
        written && fits ? define_hidden_class(thread, lambda->from, buffer_text(&bytes), true) : NULL;
    buffer_free(&bytes);
    return cls;
}

bool link_lambda(const Site *site, bool alternative, Linkage *linkage)
{
    Thread *thread = site->thread;
    Lambda lambda = {.site = site, .thread = thread, .from = site->user->owner, .kind = HANDLE_INVOKE_STATIC};
    bool regular = read_site(&lambda, alternative) && fits_implementation(&lambda);
    Class *cls = regular && choose_names(&lambda) ? spin_class(&lambda) : NULL;
    buffer_free(&lambda.name);
    buffer_free(&lambda.constructor);
    if (!cls || !initialize_class(thread, cls))
        return false;
    /* The constructor is the first method, and the factory the second. */
    if (lambda.factory.count) {
        *linkage = (Linkage){&cls->methods[1], NULL};
        return true;
    }
    /* With nothing to capture there is one instance, and any method that returns its argument can give it. */
    linkage->appendix = call_constructor(thread, &cls->methods[0], &NO_VALUE);
    linkage->adapter =
        known_method(thread, "java/util/Objects.requireNonNull(Ljava/lang/Object;)Ljava/lang/Object;");
    return linkage->adapter && initialize_class(thread, linkage->adapter->owner);
}
