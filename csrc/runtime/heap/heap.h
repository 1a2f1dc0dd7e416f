/* The Java heap: allocation, a precise mark-and-sweep collector, and the ways that C holds on to objects. */
#ifndef RUNTIME_HEAP_HEAP_H
#define RUNTIME_HEAP_HEAP_H

#include "runtime/runtime.h"

/* Offsets in the heap must fit a Ref. */
#define MAX_HEAP_SIZE ((size_t)4000 << 20)

bool heap_create(Thread *thread);

/* Zeroed objects, which are local roots; NULL with an OutOfMemoryError. The class is linked. These are
 * sticky, and take a NULL class after a failure. A negative length throws. */
Object *object_new(Thread *thread, Class *cls);
Object *array_new(Thread *thread, Class *array_class, int64_t length);
/* As multianewarray, with an int for each of `count` dimensions. It has safepoints. */
Object *nested_arrays_new(Thread *thread, Class *array_class, const Value *lengths, unsigned count);
Object *string_array_new(Thread *thread, int64_t length);
Object *primitive_array_new(Thread *thread, char kind, int64_t length);
/* Of a byte[] with these contents. */
Object *bytes_new(Thread *thread, Text bytes);
Object *object_clone(Thread *thread, const Object *object);

/* Also unloads, even where there is no heap. A `thorough` collection clears soft references too. */
void heap_collect(Thread *thread, bool thorough);

/* Counts memory outside the heap against its limit. False with an OutOfMemoryError. */
bool heap_charge(Thread *thread, size_t size);
/* The same for memory that is taken already. It never fails: a later allocation may. */
void heap_count(Runtime *runtime, size_t size);
void heap_refund(Runtime *runtime, size_t size);
/* Due before a charge for memory that a Cleaner frees. When the heap is nearly full it collects and waits for
 * the cleaners, so other threads can run. Sticky. */
void heap_await_cleaners(Thread *thread, size_t size);

typedef struct HeapStats {
    size_t used, committed, limit; /* bytes */
    uint64_t collections, collection_time;
} HeapStats;

/* Zero before the heap exists. */
HeapStats heap_stats(const Runtime *runtime);

/* A root that lasts until `foreign.release` is called on it, which needs no lock. */
typedef struct Handle {
    Foreign foreign;
    _Atomic(Object *) object;
    struct Handle *next;
    struct Heap *heap;
} Handle;

/* NULL when memory runs out; it then sets an error, unless one is there. Not sticky. */
Handle *handle_new(Thread *thread, Object *object);
/* Not after runtime_free. Takes NULL. */
void handle_release(Handle *handle);

/* Ties something to an object that has nothing attached. It is released, under the VM's lock, when the
 * object dies or the VM is freed; at once if this fails. Its `release` function tells what it is. */
bool heap_attach(Thread *thread, const Object *object, Foreign *attachment);
Foreign *heap_attached(const Runtime *runtime, const Object *object);

#endif
