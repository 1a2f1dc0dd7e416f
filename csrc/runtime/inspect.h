/* Snapshots of a running VM. Each is text, so that it outlasts the VM's lock and keeps nothing alive: rows of
 * cells, in which a NUL ends a cell and ROW_END, which no UTF-8 has, ends a row.
 * These need the lock and no scope. They run no Java code, and give no rows before the JDK has booted. */
#ifndef RUNTIME_INSPECT_H
#define RUNTIME_INSPECT_H

#include "runtime/runtime.h"

#define ROW_END '\xFF'

/* Collects, then gives for each class with instances: name, module, loader, instances, bytes. */
void inspect_heap(Thread *thread, Buffer *out);

/* Gives for each thread, with its frames innermost first and each frame's locks after it:
 *     "thread", name, id, daemon, priority, status
 *     "frame", class, module, method, file, line, native
 *     "lock", what the thread does with it, address, class, the class that it mirrors, its owner's id or 0 */
void inspect_threads(Thread *thread, Buffer *out);

static inline void cell_end(Buffer *out)
{
    buffer_append(out, (Text){"", 1});
}

/* NULL is an empty cell. */
static inline void cell_text(Buffer *out, const char *text)
{
    buffer_format(out, "%s", text ? text : "");
    cell_end(out);
}

static inline void cell_number(Buffer *out, int64_t number)
{
    buffer_format(out, "%lld", (long long)number);
    cell_end(out);
}

/* Two cells: a class's internal name, and its module with the version. */
static inline void cells_of_class(Buffer *out, const Class *cls)
{
    cell_text(out, cls->name->text);
    while (cls->component)
        cls = cls->component;
    const Module *module = cls->package ? cls->package->module : NULL;
    if (module && module->version)
        buffer_format(out, "%s@", module->name);
    cell_text(out, !module ? NULL : module->version ? module->version : module->name);
}

static inline void row_end(Buffer *out)
{
    buffer_append(out, (Text){&(char){ROW_END}, 1});
}

#endif
