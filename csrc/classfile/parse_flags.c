/* The access flags that go together (JVMS 4.1, 4.5 and 4.6), by class-file version. */
#include "classfile/parser_state.h"

enum {
    VISIBILITY = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED,
    CLASS_FLAGS = ACC_PUBLIC | ACC_FINAL | ACC_SUPER | ACC_INTERFACE | ACC_ABSTRACT | ACC_SYNTHETIC |
        ACC_ANNOTATION | ACC_ENUM,
    INNER_CLASS_FLAGS = CLASS_FLAGS | VISIBILITY | ACC_STATIC,
    FIELD_FLAGS = VISIBILITY | ACC_STATIC | ACC_FINAL | ACC_VOLATILE | ACC_TRANSIENT | ACC_SYNTHETIC |
        ACC_ENUM,
    METHOD_FLAGS = VISIBILITY | ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_BRIDGE | ACC_VARARGS |
        ACC_NATIVE | ACC_ABSTRACT | ACC_STRICT | ACC_SYNTHETIC,
};

static bool has_all(unsigned flags, unsigned wanted)
{
    return (flags & wanted) == wanted;
}

static bool has_several(unsigned flags)
{
    return flags & (flags - 1);
}

/* `flags` from the given version on, and none before it. */
static unsigned since(const Parser *p, unsigned version, unsigned flags)
{
    return p->def.major >= version ? flags : 0;
}

bool check_class_flags(Parser *p, uint16_t *flags, bool inner)
{
    *flags &= (inner ? INNER_CLASS_FLAGS : CLASS_FLAGS) | since(p, VERSION_JAVA_9, ACC_MODULE);
    if (*flags & ACC_INTERFACE && p->def.major < VERSION_JAVA_6)
        *flags |= ACC_ABSTRACT;
    if (*flags & ACC_MODULE && p->options->feature)
        return fail(p->error, ERROR_NO_CLASS_DEF_FOUND,
                    "%.*s is not a class because access_flag ACC_MODULE is set", TEXT_ARGS(p->name));
    bool interface = *flags & ACC_INTERFACE;
    unsigned forbidden = since(p, VERSION_JAVA_5, interface ? ACC_SUPER | ACC_ENUM : ACC_ANNOTATION);
    bool legal = !(*flags & forbidden) && (*flags & ACC_ABSTRACT ? !(*flags & ACC_FINAL) : !interface);
    return legal || !p->strict ||
           fail(p->error, ERROR_CLASS_FORMAT, "Illegal class modifiers in class %.*s: 0x%X",
                TEXT_ARGS(p->name), *flags);
}

bool check_field_flags(Parser *p, uint16_t *flags)
{
    *flags &= FIELD_FLAGS;
    bool legal = !has_several(*flags & VISIBILITY) && !has_all(*flags, ACC_FINAL | ACC_VOLATILE);
    if (p->def.flags & ACC_INTERFACE)
        legal = legal && has_all(*flags, ACC_PUBLIC | ACC_STATIC | ACC_FINAL) &&
                !(*flags & (ACC_TRANSIENT | since(p, VERSION_JAVA_5, ACC_ENUM)));
    return legal || !p->strict ||
           fail(p->error, ERROR_CLASS_FORMAT, "Illegal field modifiers in class %.*s: 0x%X",
                TEXT_ARGS(p->name), *flags);
}

/* What an abstract method cannot be. ACC_STRICT lost its meaning in version 61. */
static unsigned not_abstract(const Parser *p)
{
    unsigned strict = p->def.major < VERSION_JAVA_17 ? ACC_STRICT : 0;
    return ACC_STATIC | ACC_FINAL | ACC_NATIVE | since(p, VERSION_JAVA_5, ACC_SYNCHRONIZED | strict);
}

static bool suit_interface_method(const Parser *p, unsigned flags)
{
    if (p->def.major < VERSION_JAVA_8) {
        unsigned hidden = is_jdk_8(p) ? 0 : since(p, VERSION_JAVA_5, ACC_PRIVATE | ACC_PROTECTED);
        return has_all(flags, ACC_PUBLIC | ACC_ABSTRACT) && !(flags & (not_abstract(p) | hidden));
    }
    unsigned visibility = flags & VISIBILITY;
    if (flags & ACC_ABSTRACT)
        return visibility == ACC_PUBLIC && !(flags & not_abstract(p));
    return (visibility == ACC_PUBLIC || visibility == ACC_PRIVATE) &&
           !(flags & (ACC_FINAL | ACC_NATIVE | ACC_SYNCHRONIZED));
}

static bool suit_class_method(const Parser *p, unsigned flags, bool constructor)
{
    if (has_several(flags & VISIBILITY) && !(constructor && is_jdk_8(p)))
        return false;
    if (constructor)
        return !(flags & (ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_NATIVE | ACC_ABSTRACT |
                          since(p, VERSION_JAVA_5, ACC_BRIDGE)));
    return !(flags & ACC_ABSTRACT) || !(flags & (ACC_PRIVATE | not_abstract(p)));
}

/* JDK 8 takes a <clinit> that is not static for an ordinary method, with any flags. */
static bool check_initializer_flags(Parser *p, uint16_t *flags)
{
    if (p->def.major < VERSION_JAVA_7)
        *flags = ACC_STATIC;
    else if (*flags & ACC_STATIC)
        *flags &= ACC_STATIC | (p->def.major < VERSION_JAVA_17 ? ACC_STRICT : 0);
    else if (!is_jdk_8(p))
        return reject(p, "Method <clinit> is not static");
    *flags &= METHOD_FLAGS;
    return true;
}

bool check_method_flags(Parser *p, uint16_t *flags, const Symbol *name)
{
    bool special = name->text[0] == '<', interface = p->def.flags & ACC_INTERFACE;
    if (special && SYMBOL_IS(name, "<clinit>"))
        return check_initializer_flags(p, flags);
    bool constructor = special && SYMBOL_IS(name, "<init>");
    if (p->strict &&
        !(interface ? suit_interface_method(p, *flags) : suit_class_method(p, *flags, constructor)))
        return fail(p->error, ERROR_CLASS_FORMAT, "Method %s in class %.*s has illegal modifiers: 0x%X",
                    name->text, TEXT_ARGS(p->name), *flags);
    if (constructor && interface && !is_jdk_8(p))
        return fail(p->error, ERROR_CLASS_FORMAT,
                    "Interface cannot have a method named <init>, class file %.*s", TEXT_ARGS(p->name));
    *flags &= METHOD_FLAGS;
    return true;
}
