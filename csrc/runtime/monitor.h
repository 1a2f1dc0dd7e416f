/* Monitors (JVMS 2.11.10). The VM's lock makes an object's lock word a plain integer: its owner's `lock_id`,
 * a bit for threads that wait to enter, and a count. */
#ifndef RUNTIME_MONITOR_H
#define RUNTIME_MONITOR_H

#include "runtime/runtime.h"

enum {
    LOCK_OWNER_SHIFT = 20, /* a lock_id is a number from 1 to 4095, shifted by this */
    LOCK_CONTENDED = 1 << 19,
    LOCK_COUNT = LOCK_CONTENDED - 1,
};

/* The general cases. Each keeps `held` up to date. The second is not sticky. */
bool monitor_enter_slowly(Thread *thread, Object *object);
bool monitor_exit_slowly(Thread *thread, Object *object);
/* Leaves monitors until the thread holds `count` entries: for an error that no handler sees. */
void monitors_abandon(Thread *thread, size_t count);

/* These are false when the general case is needed. */
static inline bool monitor_enter_quickly(JavaThread *java, Object *object)
{
    if (object->lock || java->held.count == java->held.capacity)
        return false;
    object->lock = java->lock_id + 1;
    java->held.items[java->held.count++] = object;
    return true;
}

static inline bool monitor_exit_quickly(JavaThread *java, Object *object)
{
    if (object->lock != java->lock_id + 1 || java->held.items[java->held.count - 1] != object)
        return false;
    object->lock = 0;
    java->held.count--;
    return true;
}

#endif
