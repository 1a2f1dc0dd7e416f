#include "runtime/runtime.h"

#include <time.h>

#include "base/os.h"
#include "runtime/class_space.h"
#include "runtime/heap/heap.h"

static bool copy_list(Arena *arena, const char *const **list)
{
    size_t count = 0;
    while (*list && (*list)[count])
        count++;
    const char **copy = (const char **)arena_alloc(arena, (count + 1) * sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        if (!(copy[i] = arena_string(arena, text_of((*list)[i]))))
            return false;
    *list = copy;
    return copy;
}

int64_t wall_clock_milliseconds()
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool runtime_new(VM *vm, const RuntimeOptions *options, Error **error)
{
    if (options->max_heap > MAX_HEAP_SIZE)
        return fail(error, ERROR_VALUE, "max_heap can be at most %zu MB", MAX_HEAP_SIZE >> 20);
    Runtime *runtime = vm->runtime = calloc(1, sizeof *runtime);
    if (!runtime)
        return fail_no_memory(error);
    runtime->created = os_now();
    runtime->created_at = wall_clock_milliseconds();
    runtime->vm = vm;
    vm->admit_array = class_space_admit_array;
    runtime->lacking = "something";
    RuntimeOptions *kept = &runtime->options;
    *kept = *options;
    Arena *arena = &runtime->arena;
    return ((kept->java_home = arena_string(arena, text_of(options->java_home))) &&
            copy_list(arena, &kept->properties) && copy_list(arena, &kept->allow_read) &&
            copy_list(arena, &kept->add_modules) && copy_list(arena, &kept->add_exports) &&
            copy_list(arena, &kept->add_opens)) ||
           fail_no_memory(error);
}

void runtime_free(VM *vm)
{
    Runtime *runtime = vm->runtime;
    if (!runtime)
        return;
#define X(type, name) name##_free(runtime);
    RUNTIME_PARTS(X)
#undef X
    table_free(&runtime->known);
    table_free(&runtime->natives);
    table_free(&runtime->initializers);
    table_free(&runtime->failures);
    table_free(&runtime->adapters);
    table_free(&runtime->foreign_calls);
    free(runtime->calls);
    arena_free(&runtime->arena);
    free(runtime);
    vm->runtime = NULL;
}

Object *keep_local(Thread *thread, Object *object)
{
    if (!object || VECTOR_PUSH(&thread->java->locals, object))
        return object;
    fail_no_memory(&thread->error);
    return NULL;
}
