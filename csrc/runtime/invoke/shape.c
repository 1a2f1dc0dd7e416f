#include "runtime/invoke/shape.h"

#include "link/resolve.h"
#include "loader/loader.h"
#include "runtime/java.h"

typedef struct Wrapper {
    const char *name, *boxing, *getter, *unboxing;
    char kind;
} Wrapper;

#define WRAPPER(kind, name, primitive) \
    {"java/lang/" name, "(" kind ")Ljava/lang/" name ";", primitive "Value", "()" kind, (kind)[0]}

static const Wrapper wrappers[] = {
    WRAPPER("Z", "Boolean", "boolean"), WRAPPER("C", "Character", "char"), WRAPPER("B", "Byte", "byte"),
    WRAPPER("S", "Short", "short"),     WRAPPER("I", "Integer", "int"),    WRAPPER("J", "Long", "long"),
    WRAPPER("F", "Float", "float"),     WRAPPER("D", "Double", "double"),
};

/* For a primitive type or its wrapper class; else NULL. */
static const Wrapper *wrapper_of(const Class *type)
{
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (type->primitive ? type->primitive == wrappers[i].kind
                            : !strcmp(type->name->text, wrappers[i].name))
            return &wrappers[i];
    return NULL;
}

static Class *resolve_type(Thread *thread, Class *from, Type type)
{
    if (thread->error)
        return NULL;
    return type.name ? resolve_class_name(thread, from, symbol_at(thread->vm->symbols, type.name))
                     : vm_primitive(thread, type.kind);
}

bool shape_resolve(Thread *thread, Class *from, Symbol *descriptor, Shape *shape)
{
    const Signature *signature = checked_signature(thread, descriptor);
    if (!signature)
        return false;
    /* The parser limits a method's parameters, but not those of a constant. */
    if (signature->slots > UINT8_MAX) {
        fail(&thread->error, ERROR_ILLEGAL_ARGUMENT, "bad parameter count %u", (unsigned)signature->slots);
        return false;
    }
    shape->descriptor = descriptor;
    shape->count = signature->count;
    shape->slots = signature->slots;
    for (unsigned i = 0; i < shape->count; i++)
        shape->parameters[i] = resolve_type(thread, from, signature->parameters[i]);
    shape->result = resolve_type(thread, from, signature->result);
    return shape->result;
}

bool type_adapts(Thread *thread, const Class *from, const Class *to, bool may_cast)
{
    if (from == to || from->primitive == 'V' || to->primitive == 'V')
        return from == to;
    if (!from->primitive && !to->primitive)
        return may_cast || class_is_subtype(from, to);
    const Wrapper *source = wrapper_of(from);
    if (to->primitive)
        return source ? widen(&(Value){}, source->kind, to->primitive) : may_cast;
    const Class *boxed = known_class(thread, source->name);
    return boxed && class_is_subtype(boxed, to);
}

static void emit_widening(Writer *writer, char from, char to)
{
    if (from == to)
        return;
    if (to == 'J')
        emit(writer, OP_I2L);
    else if (to == 'F')
        emit(writer, from == 'J' ? OP_L2F : OP_I2F);
    else if (to == 'D')
        emit(writer, from == 'J' ? OP_L2D : from == 'F' ? OP_F2D : OP_I2D);
}

static void emit_unboxing(Writer *writer, const char *owner, const Wrapper *wrapper)
{
    emit_member(writer, OP_INVOKEVIRTUAL, text_of(owner), text_of(wrapper->getter),
                text_of(wrapper->unboxing));
}

void emit_conversion(Writer *writer, const Class *from, const Class *to)
{
    if (from == to || to->primitive == 'V')
        return;
    if (!from->primitive && !to->primitive) {
        if (!class_is_subtype(from, to))
            emit_class(writer, OP_CHECKCAST, symbol_text(to->name));
        return;
    }
    const Wrapper *source = wrapper_of(from);
    if (!source) {
        const Wrapper *target = wrapper_of(to);
        const char *owner = target->kind == 'Z' || target->kind == 'C' ? target->name : "java/lang/Number";
        emit_class(writer, OP_CHECKCAST, text_of(owner));
        emit_unboxing(writer, owner, target);
    } else if (to->primitive) {
        if (!from->primitive)
            emit_unboxing(writer, source->name, source);
        emit_widening(writer, source->kind, to->primitive);
    } else {
        emit_member(writer, OP_INVOKESTATIC, text_of(source->name), TEXT("valueOf"), text_of(source->boxing));
    }
}
