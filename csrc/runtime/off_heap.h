/* Memory outside the heap, and the numbers by which Unsafe names memory. An address that Java sees is a
 * token: a block's number in its high half and an offset in its low half. Blocks count against the heap's
 * limit. */
#ifndef RUNTIME_OFF_HEAP_H
#define RUNTIME_OFF_HEAP_H

#include "runtime/runtime.h"

/* These are sticky. */

/* The address of a zeroed block; 0 with an OutOfMemoryError. It can collect. */
int64_t off_heap_allocate(Thread *thread, int64_t size);
/* As off_heap_allocate, for writable memory that stays the caller's, outlives all Java code and cannot be
 * released. */
int64_t off_heap_borrow(Thread *thread, void *bytes, int64_t size);
/* Takes 0. False, with an InternalError, for anything else that is not the start of a live block. */
bool off_heap_release(Thread *thread, int64_t address);
/* NULL, with an InternalError, unless one live block has all of these bytes; any address will do for none.
 * The pointer is good until Java code runs or the VM's lock is given up. */
void *off_heap_at(Thread *thread, int64_t address, int64_t length);
/* How many bytes a live block has from `address` on; else 0, with no error. */
int64_t off_heap_room(const Runtime *runtime, int64_t address);

/* Marks the offset of a static field, whose base is its class's mirror. */
enum { STATIC_OFFSET = 1 << 30 };

/* What Unsafe calls the offset of a field whose class is laid out. An array's elements start at
 * sizeof(Object). */
static inline int64_t unsafe_field_offset(const Field *field)
{
    return field->offset + (field->def->flags & ACC_STATIC ? STATIC_OFFSET : 0);
}

#endif
