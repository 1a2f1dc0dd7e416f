/* A Class is a ClassDef as one loader defined it, or an array or primitive type. It lives in its defining
 * loader's arena. Nothing here loads a class. */
#ifndef MODEL_CLASS_H
#define MODEL_CLASS_H

#include "base/error.h"
#include "model/classdef.h"

typedef struct Class Class;
typedef struct Loader Loader;
typedef struct Module Module;
typedef struct Object Object;
typedef struct Source Source;

/* What is known of all uses of a name, in Symbol.marks. */
typedef enum SymbolMark {
    MARK_FINAL_METHOD = 1, /* some class has a final method of this name */
} SymbolMark;

/* A list of modules that running code has added to those that read or are exported to. Each is a Module, or a
 * Loader for its unnamed module. */
typedef struct Grantee {
    struct Grantee *next;
    const void *module;
    struct Grantee **list;
    const Loader *owner, *loader; /* of the list, and of the module */
} Grantee;

/* A runtime package (JVMS 5.3): a name and a defining loader. */
typedef struct Package {
    Symbol *name;
    const Module *module; /* NULL for the loader's unnamed module */
    const Source *sealed_by;
    const void *signers; /* of its first class; see source/source.h */
    bool sealing_settled, signers_settled;
    Object *module_object; /* the named java.lang.Module that holds it, once Java has defined that */
    bool exported;         /* its module is known to export it to unnamed modules */
    bool exported_to_all;  /* by running code */
    bool shown_to_java;    /* its loader's Java object lists it */
    Grantee *exports;
    const Class *first; /* of its classes; NULL while it has none */
} Package;

typedef struct Field {
    Class *owner;
    const FieldDef *def;
    uint32_t offset; /* in an instance, or in the owner's statics; set by preparation */
} Field;

enum { NO_SLOT = UINT32_MAX };

typedef struct Method {
    Class *owner;
    const MethodDef *def;
    struct Routine *routine; /* from its first call */
    uint32_t slot; /* in the vtable; NO_SLOT for a method that is never selected. Set by preparation */
    bool conflict; /* it stands in a vtable for several default methods, none more specific */
} Method;

typedef enum ClassKind { CLASS_ORDINARY, CLASS_HIDDEN, CLASS_ARRAY, CLASS_PRIMITIVE } ClassKind;

typedef enum ClassState {
    STATE_LOADED,
    STATE_VERIFIED,
    STATE_LINKED,
    STATE_INITIALIZING,
    STATE_INITIALIZED,
    STATE_ERRONEOUS,
} ClassState;

/* Instances that the VM treats specially. Those from OBJECT_MIRROR on have a hidden pointer. */
typedef enum ObjectRole {
    OBJECT_PLAIN,
    OBJECT_SOFT_REFERENCE,
    OBJECT_WEAK_REFERENCE,
    OBJECT_PHANTOM_REFERENCE,
    OBJECT_MIRROR,      /* to a Class */
    OBJECT_LOADER,      /* to a Loader */
    OBJECT_THREAD,      /* to a JavaThread */
    OBJECT_MEMBER_NAME, /* to a Method or a Field */
} ObjectRole;

struct Class {
    Symbol *name;
    const ClassDef *def; /* empty for an array or primitive type */
    Loader *loader;
    Package *package;
    Class *super; /* java.lang.Object for an interface; NULL for itself and primitive types */
    Class **interfaces;
    /* Every superinterface, once: the superclass's first, and each after its own superinterfaces. */
    Class **all_interfaces;
    Field *fields;   /* parallel to the def's */
    Method *methods; /* parallel to the def's */
    uint32_t interface_count, all_interface_count;
    uint32_t depth;  /* the number of its superclasses */
    uint32_t height; /* the longest chain of its supertypes */
    uint64_t visit;  /* the last walk over interfaces that reached it */
    uint16_t flags;
    uint8_t kind, state;
    bool has_final_methods;
    bool has_defaults;     /* it is or implements an interface with an instance method that has code */
    bool type_checked;     /* the verifier has passed it; the boot loader's classes link without that */
    uint8_t role;          /* an ObjectRole, inherited; set with the layout */
    uint8_t element_shift; /* an array's elements take 1 << this bytes */
    char primitive;        /* a primitive type's descriptor */

    const Source *source;    /* NULL when it came from nowhere that has a name */
    Class *component;        /* an array's */
    Class *array;            /* of this class, once made */
    Class *nest_host;        /* once determined */
    const char *nest_error;  /* why the host that it names was refused */
    struct Setback *setback; /* how its verification last failed */
    struct MemberIndex *field_index, *method_index;
    void *host; /* the object that stands for it in the host language, once made */

    /* Set by preparation. */
    Method **vtable;
    /* For each of `all_interfaces`, the vtable slot of each of its methods. */
    const uint32_t **itable;
    const uint32_t *reference_offsets; /* of the reference fields of an instance, inherited ones too */
    const struct Layout *layout;       /* where a subclass can put its fields */
    uint8_t *statics;
    uint32_t vtable_length, reference_count, instance_size, statics_size;

    Object *mirror;         /* its java.lang.Class, once made */
    Object *domain;         /* the ProtectionDomain that Java defined it with; its loader keeps that */
    uintptr_t *resolutions; /* parallel to the pool, once something is resolved */
};

/* Such a class links by ART's rules. */
static inline bool class_is_dex(const Class *cls)
{
    return cls->def->format == FORMAT_DEX;
}

static inline bool class_is_interface(const Class *cls)
{
    return cls->flags & ACC_INTERFACE;
}

/* Whether `cls` is `ancestor` or has it as a superclass. */
static inline bool class_is_subclass(const Class *cls, const Class *ancestor)
{
    while (cls->depth > ancestor->depth)
        cls = cls->super;
    return cls == ancestor;
}

/* Neither is a primitive type. */
Class *class_common_superclass(Class *a, Class *b);
bool class_implements(const Class *cls, const Class *interface);
/* Whether a value of type `from` may stand where `to` is wanted (JVMS 6.5, checkcast). */
bool class_is_subtype(const Class *from, const Class *to);
/* The type that an array's innermost elements have; `cls` itself for any other. */
Class *class_element(Class *cls);

Field *class_declared_field(Class *cls, const Symbol *name, const Symbol *descriptor);
Method *class_declared_method(Class *cls, const Symbol *name, const Symbol *descriptor);
/* Field lookup (JVMS 5.4.3.2): the class, then its superinterfaces, then its superclass. */
Field *class_find_field(Class *cls, const Symbol *name, const Symbol *descriptor);
/* The first declaration in `cls` and its superclasses, whatever its flags. */
Method *class_find_method(Class *cls, const Symbol *name, const Symbol *descriptor);

/* Whether the interfaces that `cls` itself lists declare or inherit such an instance method. */
bool class_interfaces_bring(Class *cls, const Symbol *name, const Symbol *descriptor);

/* The maximally specific superinterface methods (JVMS 5.4.3.3). */
typedef struct InterfaceMethods {
    Method *any;           /* one of them; NULL when there is none */
    Method *first, *other; /* the first two that are not abstract */
} InterfaceMethods;

InterfaceMethods class_find_interface_methods(Class *cls, const Symbol *name, const Symbol *descriptor);

static inline bool method_is_initializer(const Method *method)
{
    return method->def->name->text[0] == '<';
}

/* Whether it can override and be overridden. */
static inline bool method_is_virtual(const Method *method)
{
    return !(method->def->flags & (ACC_STATIC | ACC_PRIVATE)) && !method_is_initializer(method);
}

#endif
