/* The JDK's classes and members by name; fields, mirrors and boxes. */
#include "link/link.h"
#include "loader/loader.h"
#include "runtime/boot.h"
#include "runtime/java.h"

typedef void *Finder(Thread *thread, Text literal);

/* A known absence is cached as the runtime's own address. */
static inline void *known(Thread *thread, const char *literal, Finder *find)
{
    Runtime *runtime = runtime_of(thread);
    void *found = table_get(&runtime->known, literal);
    if (UNLIKELY(!found) && !thread->error) {
        found = find(thread, text_of(literal));
        if (!thread->error && !table_put(&runtime->known, literal, found = found ? found : runtime))
            fail_no_memory(&thread->error);
    }
    if (LIKELY(found != runtime))
        return found;
    runtime->lacking = literal;
    return NULL;
}

static void *find_class(Thread *thread, Text name)
{
    Class *cls = loader_for_name(thread, thread->vm->boot, name);
    if (!cls && thread->error->kind == ERROR_CLASS_NOT_FOUND)
        error_clear(&thread->error);
    return cls && link_class(thread, cls, NULL) ? cls : NULL;
}

/* Leaves what follows the dot in `literal`. */
static Class *find_owner(Thread *thread, Text *literal)
{
    Text name = text_before_last(*literal, '.');
    *literal = text_slice(*literal, name.length + 1, literal->length);
    return find_class(thread, name);
}

static void *find_field(Thread *thread, Text literal)
{
    for (Class *cls = find_owner(thread, &literal); cls; cls = cls->super)
        for (uint32_t i = 0; i < cls->def->field_count; i++)
            if (text_equal(symbol_text(cls->def->fields[i].name), literal))
                return &cls->fields[i];
    return NULL;
}

static void *find_method(Thread *thread, Text literal)
{
    Class *cls = find_owner(thread, &literal);
    Text name = text_before_last(literal, '(');
    const Symbol *symbol = symbol_find(thread->vm->symbols, name);
    const Symbol *descriptor =
        symbol_find(thread->vm->symbols, text_slice(literal, name.length, literal.length));
    if (!cls || !symbol || !descriptor)
        return NULL;
    if (symbol == thread->vm->known.init)
        return class_declared_method(cls, symbol, descriptor);
    Method *method = class_find_method(cls, symbol, descriptor);
    return method ? method : class_find_interface_methods(cls, symbol, descriptor).any;
}

Class *known_class(Thread *thread, const char *literal)
{
    return known(thread, literal, find_class);
}

Field *known_field(Thread *thread, const char *literal)
{
    return known(thread, literal, find_field);
}

Method *known_method(Thread *thread, const char *literal)
{
    return known(thread, literal, find_method);
}

static void *field_address(const Object *object, const Field *field)
{
    if (field && (field->def->flags & ACC_STATIC))
        return field->owner->statics + field->offset;
    return field && object ? object_at(object, field->offset) : NULL;
}

Value field_get(const Thread *thread, const Object *object, const Field *field)
{
    const void *address = field_address(object, field);
    return address ? value_load(runtime_of(thread)->near, address, field->def->descriptor->text[0])
                   : NO_VALUE;
}

void field_set(Object *object, const Field *field, Value value)
{
    void *address = field_address(object, field);
    if (address)
        value_store(address, field->def->descriptor->text[0], value);
}

Object *class_mirror(Thread *thread, Class *cls)
{
    if (!cls || cls->mirror)
        return cls ? cls->mirror : NULL;
    /* That can run Java code, during which no thread may see a mirror that is half made. */
    loader_object(thread, cls->loader);
    if (cls->mirror)
        return cls->mirror;
    Runtime *runtime = runtime_of(thread);
    if (!runtime->class_class)
        runtime->class_class = known_class(thread, "java/lang/Class");
    Object *mirror = object_new(thread, runtime->class_class);
    if (!mirror)
        return NULL;
    *object_link(mirror) = cls;
    cls->mirror = mirror;
    if (!mirror_fill(thread, cls, mirror))
        cls->mirror = NULL;
    return cls->mirror;
}

const Signature *checked_signature(Thread *thread, Symbol *descriptor)
{
    if (thread->error)
        return NULL;
    const Signature *signature = signature_of(thread->vm->symbols, descriptor);
    if (!signature)
        fail_no_memory(&thread->error);
    return signature;
}

Class *type_class(Thread *thread, Class *from, Type type)
{
    if (thread->error)
        return NULL;
    if (!type.name)
        return vm_primitive(thread, type.kind);
    Symbol *name = symbol_at(thread->vm->symbols, type.name);
    return loader_load_class(thread, from->loader, name);
}

Object *result_mirror(Thread *thread, Class *from, Symbol *descriptor)
{
    const Signature *signature = checked_signature(thread, descriptor);
    return signature ? class_mirror(thread, type_class(thread, from, signature->result)) : NULL;
}

bool keep_with_loader(Thread *thread, Loader *loader, Object *object)
{
    return !thread->error &&
           (!object || VECTOR_PUSH(&loader->kept, object) || fail_no_memory(&thread->error));
}

static const struct Box {
    char kind;
    const char *name, *value, *value_of;
} boxes[] = {
#define BOX(kind, name)                                       \
    {#kind[0], "java/lang/" name, "java/lang/" name ".value", \
     "java/lang/" name ".valueOf(" #kind ")Ljava/lang/" name ";"}
    BOX(I, "Integer"),   BOX(J, "Long"),  BOX(Z, "Boolean"), BOX(D, "Double"),
    BOX(C, "Character"), BOX(F, "Float"), BOX(S, "Short"),   BOX(B, "Byte"),
#undef BOX
};

Object *box(Thread *thread, char kind, Value value)
{
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        if (boxes[i].kind == kind)
            return call_method(thread, known_method(thread, boxes[i].value_of), &value).o;
    return kind == 'V' ? NULL : value.o;
}

char unbox(Thread *thread, const Object *object, Value *value)
{
    const Class *cls = object ? object->cls : NULL;
    if (!cls || cls->loader->role != ROLE_BOOT || !(cls->flags & ACC_FINAL) || cls->instance_size > 24)
        return 0;
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        if (!strcmp(cls->name->text, boxes[i].name)) {
            *value = field_get(thread, object, known_field(thread, boxes[i].value));
            return boxes[i].kind;
        }
    }
    return 0;
}

bool widen(Value *value, char from, char to)
{
    static const char order[] = "BSIJFD";
    if (from == to)
        return true;
    const char *source = from ? strchr(order, from == 'C' ? 'S' : from) : NULL;
    const char *target = to ? strchr(order, to) : NULL;
    if (!source || !target || target <= source)
        return false;
    if (to == 'F')
        *value = float_value((float)value->j);
    else if (to == 'D')
        *value = double_value(from == 'F' ? (double)value->f : (double)value->j);
    return true;
}
