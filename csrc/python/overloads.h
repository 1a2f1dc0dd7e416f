/* The methods of one name, and the choice among them (JLS 15.12.2). */
#ifndef PYTHON_OVERLOADS_H
#define PYTHON_OVERLOADS_H

#include "python/values.h"

typedef struct Candidate {
    Method *method;
    const Signature *signature;
    Class **types;  /* of what the caller passes, as far as they have been loaded */
    unsigned count; /* of those: one more than the parameters where the receiver is passed as one */
    bool internal;  /* it is the JDK's and not public, so that no program could call it */
} Candidate;

enum { REMEMBERED_CHOICES = 4, REMEMBERED_ARGUMENTS = 6 };

typedef struct Choice {
    const Candidate *candidate; /* NULL for none */
    bool variable;              /* the last arguments go into an array */
} Choice;

/* Zero is empty. Once it is filled, it changes only under the VM's lock. */
typedef struct Overloads {
    VECTOR(Candidate) candidates;
    struct Remembered {
        Choice choice;
        size_t count;
        uintptr_t shapes[REMEMBERED_ARGUMENTS];
    } remembered[REMEMBERED_CHOICES];
    unsigned next;
    uint64_t unloaded; /* the VM's count of loaders when these were good: a shape is a class's address */
} Overloads;

/* These need no lock, and are false when memory runs out. */
bool overloads_add(Overloads *overloads, Method *method, bool passes_receiver);
/* Adds the methods that `cls` declares or inherits; of constructors, those that it declares. */
bool overloads_gather(Overloads *overloads, Class *cls, const Symbol *name, bool only_static);
void overloads_free(Overloads *overloads);

/* With no candidate there is an error, or else the reason is in `refusal`. */
Choice overloads_choose(Thread *thread, Overloads *overloads, const Argument *arguments, size_t count,
                        Buffer *refusal);

/* The class, then its superclasses, then its superinterfaces from the most specific; NULL after the last. */
static inline Class *supertype_at(Class *cls, uint32_t index)
{
    if (index > cls->depth)
        return index - cls->depth > cls->all_interface_count
                   ? NULL
                   : cls->all_interfaces[cls->all_interface_count - (index - cls->depth)];
    while (index--)
        cls = cls->super;
    return cls;
}

static inline bool member_is_internal(const Class *owner, unsigned flags)
{
    return !(flags & ACC_PUBLIC) && owner->package->module && owner->package->module->role != ROLE_CUSTOM;
}

/* A Java method as Python calls it: all those of one name, perhaps bound to an object. */
typedef struct Callable {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    ClassObject *cls;
    struct Callable *unbound; /* whose overloads a bound one shares */
    JavaObject *receiver;
    Overloads *overloads;
} Callable;

/* One without candidates yet. */
Callable *callable_new(ClassObject *cls);
PyObject *callable_bind(Callable *unbound, JavaObject *receiver);

#endif
