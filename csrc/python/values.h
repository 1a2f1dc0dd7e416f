/* Values between Python and Java. Each way has two steps, because Python needs the GIL and the Java heap
 * needs the VM's lock: a plain C record is made under the one and read under the other. */
#ifndef PYTHON_VALUES_H
#define PYTHON_VALUES_H

#include "python/running.h"

typedef enum ArgumentKind {
    ARGUMENT_NULL = 1,
    ARGUMENT_BOOLEAN,
    ARGUMENT_INTEGER,
    ARGUMENT_BIG_INTEGER, /* `data` is its hexadecimal digits */
    ARGUMENT_FLOAT,
    ARGUMENT_STRING,
    ARGUMENT_BYTES,
    ARGUMENT_OBJECT,
    ARGUMENT_CLASS,
    ARGUMENT_LOADER,
    ARGUMENT_CALLABLE,
    ARGUMENT_SEQUENCE,
    ARGUMENT_SET,
    ARGUMENT_MAP, /* `items` has each key, then its value */
} ArgumentKind;

/* The narrower types that hold an integer, or a string of one character. */
enum { HOLDS_BYTE = 1, HOLDS_SHORT = 2, HOLDS_CHAR = 4, HOLDS_INT = 8 };

/* A Python value, readable without the GIL for as long as the value lives. */
typedef struct Argument {
    uint8_t kind, holds;
    uint8_t width;        /* the bytes of each of a string's characters */
    uint8_t fewest, most; /* the arguments that a callable takes */
    bool writable;        /* bytes that take back what a method writes to its array */
    size_t length;        /* of `data` or `items` */
    union {
        Value value;
        Class *cls;
        Loader *loader;
        const void *data;
        struct Argument *items;
        struct Function *function;
    };
} Argument;

/* A callable, until a Java object takes it. */
typedef struct Function {
    Carried *carried;
    struct Function *next;
} Function;

/* What Arguments point to. Start it as {owner}. */
typedef struct Reading {
    VmObject *owner;
    Arena arena;
    Carried *kept; /* a list */
    Function *functions;
} Reading;

/* Needs the GIL and the VM pinned, and can run Python. False with an exception. */
bool argument_read(Reading *reading, PyObject *given, Argument *argument);
/* Keeps a new reference, or passes on a failure, until reading_free. Gives it back borrowed. */
PyObject *reading_keep(Reading *reading, PyObject *object);
/* Needs no lock. */
void reading_free(Reading *reading);

/* How far a value is from a type. The first two are JLS 5.3's strict and loose invocation contexts. The third
 * is for what Python has no way to write: a byte, short, char or float, or a Long that is small. */
typedef enum Fit { FIT_STRICT, FIT_BOXING, FIT_NARROWING, FIT_NONE } Fit;

/* These need the VM's lock and a scope. A NULL `type` is a missing class, which takes only null. */
Fit argument_fit(Thread *thread, const Argument *argument, Class *type);
/* The argument fits. Sticky. */
Value argument_convert(Thread *thread, const Argument *argument, Class *type);
/* "int", "java.lang.String", "list". */
void argument_describe(Buffer *out, const Argument *argument);
/* As Java source spells it. */
void describe_class(Buffer *out, const Class *cls);
/* Converts, or else explains in `refusal`, which becomes a TypeError. */
Value argument_assign(Thread *thread, const Argument *argument, Class *type, Buffer *refusal);
/* Frees the buffer. False, with a TypeError, unless it is empty or `ok` is false already. */
bool check_refusal(bool ok, Buffer *refusal);
/* What a descriptor's type is to `from`; NULL, without an error, when that class is missing. */
Class *type_or_missing(Thread *thread, Class *from, Type type);
/* The class whose valueOf boxes a primitive kind. */
Class *box_class(Thread *thread, char kind);

/* The abstract method of a functional interface (JLS 9.8); NULL for any other type. */
Method *functional_method(Thread *thread, Class *type);
/* An instance of that interface, which takes the callable. Sticky. */
Object *function_object(Thread *thread, Function *function, Class *type);

/* A Java value, readable without the VM's lock. */
typedef struct Exported {
    char kind; /* a primitive's descriptor; V for null and void; L for any other object */
    union {
        Value value;
        Handle *handle;
    };
} Exported;

/* Unboxes. Gives null when the thread has an error. */
Exported export_value(Thread *thread, char kind, Value value);
void exported_release(Exported exported);
/* Consumes it. Needs the GIL, and the VM pinned. */
PyObject *py_exported(VmObject *owner, Exported exported);
/* Consumes them all, and gives a tuple if `ok`. */
PyObject *py_exported_tuple(VmObject *owner, const Exported *items, size_t count, bool ok);
/* Ends a run that run_begin began, and gives its result. `refusal` may be NULL. */
PyObject *run_return(Run *run, char kind, Value value, Buffer *refusal);

#endif
