/* Memory that is handed out piece by piece and freed all at once. Zero is an empty arena. Not thread-safe. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/text.h"

typedef struct Arena {
    struct ArenaChunk *chunks;
    char *next, *end;
    size_t size; /* of all chunks */
} Arena;

void *arena_alloc_chunk(Arena *arena, size_t size);

/* Zeroed and 8-aligned; NULL only when memory runs out. */
static inline void *arena_alloc(Arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (UNLIKELY(!arena->next || size > (size_t)(arena->end - arena->next)))
        return arena_alloc_chunk(arena, size);
    arena->next += size;
    return arena->next - size;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size);
/* A NUL-terminated copy. */
char *arena_string(Arena *arena, Text text);
void arena_free(Arena *arena);

#endif
