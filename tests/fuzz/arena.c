/* The core's arena, but with a block of its own for each piece, so that ASan sees an overrun of one. */
#include "base/arena.h"

#define arena_alloc_chunk arena_alloc_shared_chunk
#include "base/arena.c"
#undef arena_alloc_chunk

void *arena_alloc_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = os_allocate(sizeof *chunk + size);
    if (!chunk)
        return NULL;
    *chunk = (ArenaChunk){arena->chunks, sizeof *chunk + size};
    arena->chunks = chunk;
    arena->size += chunk->size;
    return chunk + 1;
}
