/* Methods that C implements. A native that no table has throws an UnsatisfiedLinkError, but for the JDK's
 * registerNatives()V and initIDs()V, which have nothing to do. */
#ifndef RUNTIME_NATIVES_NATIVES_H
#define RUNTIME_NATIVES_NATIVES_H

#include "runtime/java.h"

/* `args` has one Value for each parameter, after the receiver. They are roots, and are not to be changed.
 * A receiver is never null; any other reference may be. The result is ignored when there is an error. */
typedef Value NativeFunction(Thread *thread, const Value *args);

#define NATIVE(name) static Value name([[maybe_unused]] Thread *thread, [[maybe_unused]] const Value *args)

/* Tries a method's usual case, without running Java code or collecting. `args` are the frame's registers.
 * When it is false it has changed nothing that matters, and the method's own code runs. */
typedef bool Shortcut(Runtime *runtime, JavaThread *java, const Value *args, Value *result);

/* A table is a run of classes of the JDK, each followed by its methods, and ends with {}:
 *     OF_CLASS("java/lang/Object"), {"hashCode()I", hash_code}, REPLACE("toString()...", to_string)
 * A plain entry binds only a method that this JDK declares native. A class may be in several tables. */
typedef struct Native {
    const char *name;
    NativeFunction *function;
    bool replaces; /* it is used even where the method has code */
    bool quick;    /* it is not timed: see tables.def */
    Shortcut *shortcut;
} Native;

#define OF_CLASS(text) {.name = (text)}
#define BIND(text, body) {.name = (text), .function = (body)}
#define REPLACE(text, body) {.name = (text), .function = (body), .replaces = true}
#define HASTEN(text, body) {.name = (text), .shortcut = (body), .replaces = true}

#define NATIVE_TABLE(name, pace) extern const Native name##_natives[];
#include "runtime/natives/tables.def"
#undef NATIVE_TABLE

/* For the many natives whose right answer here is nothing, zero, false or null; true; and an empty String[].
 */
Value native_zero(Thread *thread, const Value *args);
Value native_true(Thread *thread, const Value *args);
Value native_no_strings(Thread *thread, const Value *args);

/* The class of a Class argument; NULL with a NullPointerException. */
Class *class_argument(Thread *thread, Value mirror);

/* What the tables have for a method, or zero; with an error when memory runs out. */
Native native_find(Thread *thread, const Method *method);
/* Due before a shortcut is used. False if none can be, perhaps with an error. */
bool shortcuts_prepare(Thread *thread);
/* Makes the function the body of any method, from its next call on. The class is linked. */
bool native_install(Thread *thread, Method *method, Native native, void *data);

static inline bool native_bind(Thread *thread, Method *method, NativeFunction *function, void *data)
{
    return native_install(thread, method, (Native){.function = function}, data);
}

/* The `data` of the native method that is running. */
void *native_data(const Thread *thread);

#endif
