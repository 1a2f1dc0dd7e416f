#include "runtime/reflect/metadata.h"

#include "link/resolve.h"

enum {
    JAVA_5_VERSION = 49,
    JAVA_6_VERSION = 50,
    JAVA_16_VERSION = 60,
    CLASS_MODIFIERS = 0x761F,
    MAX_ANNOTATION_DEPTH = 16,
};

Cursor attribute_contents(const Class *cls, uint32_t offset, Text name)
{
    if (cls->component || cls->primitive)
        return (Cursor){};
    AttributeWalk walk = attributes_at(cls->def, offset);
    return attribute_find(&walk, name) ? cursor_over(walk.contents.data, walk.contents.length) : (Cursor){};
}

Cursor java_5_attribute(const Class *cls, uint32_t offset, Text name)
{
    return cls->def->major >= JAVA_5_VERSION ? attribute_contents(cls, offset, name) : (Cursor){};
}

Cursor record_attribute(const Class *cls)
{
    return cls->def->major >= JAVA_16_VERSION ? attribute_contents(cls, cls->def->attributes, TEXT("Record"))
                                              : (Cursor){};
}

Object *annotation_bytes(Thread *thread, const Class *cls, uint32_t offset, Text name)
{
    Cursor in = java_5_attribute(cls, offset, name);
    return in.at ? bytes_new(thread, (Text){(const char *)in.at, cursor_left(&in)}) : NULL;
}

Object *generic_signature(Thread *thread, const Class *cls, uint32_t offset)
{
    Cursor in = java_5_attribute(cls, offset, TEXT("Signature"));
    uint32_t index = cursor_u2(&in);
    const Pool *pool = cls->def->pool;
    return index && pool_tag(pool, index) == TAG_UTF8
               ? string_new(thread, symbol_text(pool_utf8(pool, index)))
               : NULL;
}

Cursor inner_classes(const Class *cls)
{
    Cursor in = attribute_contents(cls, cls->def->attributes, TEXT("InnerClasses"));
    size_t size = (size_t)cursor_u2(&in) * 8;
    if (size < cursor_left(&in))
        in.end = in.at + size;
    return in;
}

bool inner_class_next(Cursor *rows, InnerClass *row)
{
    const uint8_t *p = cursor_take(rows, 8);
    if (p)
        *row = (InnerClass){load_u2(p), load_u2(p + 2), load_u2(p + 4), load_u2(p + 6)};
    return p != NULL;
}

bool pool_names_class(const Class *cls, uint32_t index, const Class *named)
{
    const Pool *pool = cls->def->pool;
    return pool_tag(pool, index) == TAG_CLASS && pool_symbol(pool, index) == named->def->name;
}

Class *pool_class(Thread *thread, Class *cls, uint32_t index)
{
    return !thread->error && pool_tag(cls->def->pool, index) == TAG_CLASS ? resolve_class(thread, cls, index)
                                                                          : NULL;
}

Object *pool_string(Thread *thread, const Class *cls, uint32_t index)
{
    const Pool *pool = cls->def->pool;
    return pool_tag(pool, index) == TAG_UTF8 ? string_literal(thread, symbol_text(pool_utf8(pool, index)))
                                             : NULL;
}

Object *class_array_new(Thread *thread, size_t length)
{
    return array_new(thread, known_class(thread, "[Ljava/lang/Class;"), (int64_t)length);
}

Object *class_array_from(Thread *thread, Class *const *classes, size_t count)
{
    Object *array = class_array_new(thread, count);
    for (size_t i = 0; i < count; i++)
        array_set(array, i, class_mirror(thread, classes[i]));
    return array;
}

static int declared_modifiers(const Class *cls)
{
    unsigned flags = cls->flags;
    InnerClass row;
    for (Cursor rows = inner_classes(cls); inner_class_next(&rows, &row);) {
        if (pool_names_class(cls, row.inner, cls)) {
            bool implied = (row.flags & ACC_INTERFACE) && cls->def->major < JAVA_6_VERSION;
            flags = row.flags | (implied ? ACC_ABSTRACT : 0);
            break;
        }
    }
    return (int)(flags & CLASS_MODIFIERS);
}

int class_modifiers(const Class *cls)
{
    const Class *element = class_element((Class *)cls);
    int flags = declared_modifiers(element);
    return cls == element ? flags
                          : (flags & (ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED)) | ACC_ABSTRACT | ACC_FINAL;
}

bool field_is_trusted_final(const Field *field)
{
    const Class *owner = field->owner;
    unsigned flags = field->def->flags;
    if (!(flags & ACC_FINAL))
        return false;
    return (flags & ACC_STATIC) || owner->kind == CLASS_HIDDEN ||
           ((owner->flags & ACC_FINAL) && owner->super && SYMBOL_IS(owner->super->name, "java/lang/Record") &&
            record_attribute(owner).at);
}

/* Steps over a count and that many element values (JVMS 4.7.16.1), each after its name if they are `named`.
 */
static void skip_element_values(Cursor *in, bool named, unsigned depth)
{
    in->overrun |= depth > MAX_ANNOTATION_DEPTH;
    for (uint32_t left = cursor_u2(in); left && !in->overrun; left--) {
        cursor_take(in, named ? 2 : 0);
        uint8_t tag = cursor_u1(in);
        cursor_take(in, tag == 'e' ? 4 : tag == '[' ? 0 : 2);
        if (tag == '@' || tag == '[')
            skip_element_values(in, tag == '@', depth + 1);
    }
}

bool method_has_vm_annotation(const Method *method, Text descriptor)
{
    const Class *owner = method->owner;
    if (owner->loader->role > ROLE_PLATFORM)
        return false;
    const Pool *pool = owner->def->pool;
    Cursor in = java_5_attribute(owner, method->def->attributes, ANNOTATIONS);
    for (uint32_t left = cursor_u2(&in); left && !in.overrun; left--) {
        uint32_t type = cursor_u2(&in);
        if (pool_tag(pool, type) == TAG_UTF8 && text_equal(symbol_text(pool_utf8(pool, type)), descriptor))
            return true;
        skip_element_values(&in, true, 0);
    }
    return false;
}

bool method_is_caller_sensitive(const Method *method)
{
    return method_has_vm_annotation(method, TEXT("Ljdk/internal/reflect/CallerSensitive;"));
}
