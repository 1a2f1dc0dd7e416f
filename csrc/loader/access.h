/* Access control (JVMS 5.4.4). */
#ifndef LOADER_ACCESS_H
#define LOADER_ACCESS_H

#include "model/loader.h"

typedef enum Access { ACCESS_ALLOWED, ACCESS_NOT_PUBLIC, ACCESS_NOT_READ, ACCESS_NOT_EXPORTED } Access;

/* Whether `from` may use the class `to`, which is no array. Loads nothing. */
Access class_access(const Class *from, const Class *to);
/* HotSpot's sentence for the last two kinds of refusal. */
void describe_module_refusal(Buffer *out, Access access, const Class *from, const Class *to);

/* HotSpot waives access checks in code for two classes older than Java 5 that a built-in loader took from
 * one place: compilers of that time relied on it. */
bool access_is_waived(const Class *from, const Class *to);

/* Fails unless code in `from` may use the class `to`, which is no array. */
bool check_class_access(Thread *thread, const Class *from, const Class *to);

/* Loads the host if need be. A class whose claim to a nest is invalid is its own host. */
Class *class_nest_host(Thread *thread, Class *cls);

/* Ends the refusal of a private member with why either class is not in the nest that it names. */
void describe_nest_errors(Buffer *out, const Class *from, const Class *owner, unsigned flags);

/* Sets `allowed` to whether `from` may use a member of `owner` with these flags, named through the class
 * `named`. May load nest hosts. */
bool member_access(Thread *thread, Class *from, const Class *named, Class *owner, unsigned flags,
                   bool *allowed);

#endif
