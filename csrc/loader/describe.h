/* The phrases that HotSpot's messages are made of. */
#ifndef LOADER_DESCRIBE_H
#define LOADER_DESCRIBE_H

#include "model/loader.h"

/* A request as the caller of loadClass spelled it. */
void describe_request(Buffer *out, Text request);
/* "module java.base", "unnamed module @3". */
void describe_module(Buffer *out, const Class *cls);
/* "a.B is in unnamed module of loader 'app'", perhaps followed by a custom loader's parent. */
void describe_place(Buffer *out, const Class *cls, bool with_parent);
/* "(a.B and a.C are in unnamed module of loader 'app')", or the place of each. */
void describe_places(Buffer *out, const Class *a, const Class *b);

/* A method as this JDK's messages spell it: "'void a.B.f(int)'", or "a.B.f(I)V". `owner` may be NULL. */
void describe_member(Buffer *out, const VM *vm, const Class *owner, const Symbol *name,
                     const Symbol *descriptor);
/* ART's end of a message about a missing member: "in class La/B; or its SUPERS (declaration of ...)". */
void describe_dex_search(Buffer *out, const Class *cls, const char *supers);

static inline const char *access_word(unsigned flags)
{
    return flags & ACC_PROTECTED ? "protected " : flags & ACC_PRIVATE ? "private " : "";
}

static inline const char *class_kind_word(const Class *cls)
{
    return class_is_interface(cls) ? "interface" : cls->flags & ACC_ABSTRACT ? "abstract class" : "class";
}

/* Fails with the contents of `message`, which it frees. */
bool fail_with(Thread *thread, ErrorKind kind, Buffer *message);
/* Says which class is at fault and where it came from, unless the error knows already. */
void error_in_class(Error *error, const Class *cls);
/* Names the other class involved, and notes where that came from. */
void error_about(Error *error, const Class *target);
/* Names the class that a loader could not find, so that the host can look for near misses. */
void error_missing(Error *error, const Loader *loader, Text name);

#endif
