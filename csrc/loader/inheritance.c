#include "loader/inheritance.h"

/* A loader may have the first of each pair, and the second for each byte of its classes. */
constexpr int FREE_TABLE_BYTES = 128 << 20;
constexpr int TABLE_BYTES_PER_BYTE = 8;
constexpr int FREE_STEPS = 1 << 26;
constexpr int STEPS_PER_BYTE = 256;

bool charge_table_bytes(Thread *thread, const Class *cls, uint64_t bytes)
{
    Loader *loader = cls->loader;
    if (loader->table_bytes + bytes > FREE_TABLE_BYTES + TABLE_BYTES_PER_BYTE * loader->class_bytes)
        return fail(&thread->error, ERROR_LIMIT,
                    "~%s inherits too much: the tables of its loader's classes take more than %d MiB and %d "
                    "times their size",
                    cls->name->text, FREE_TABLE_BYTES >> 20, TABLE_BYTES_PER_BYTE);
    loader->table_bytes += bytes;
    return true;
}

bool charge_effort(Thread *thread, const Class *cls, Effort *effort)
{
    Loader *loader = cls->loader;
    uint64_t now = thread->vm->steps;
    loader->table_steps += now - effort->charged;
    effort->charged = now;
    /* Nothing can interrupt the preparation of one class. */
    return (now - effort->start <= FREE_STEPS &&
            loader->table_steps <= FREE_STEPS + STEPS_PER_BYTE * loader->class_bytes) ||
           fail(&thread->error, ERROR_LIMIT,
                "~%s inherits too much: choosing among its methods takes too long", cls->name->text);
}
