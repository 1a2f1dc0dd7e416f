#include "base/arena.h"

#include "base/os.h"

enum { SMALLEST_CHUNK = 2048, LARGEST_CHUNK = OS_HUGE_PAGE };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    size_t size;
} ArenaChunk;

void *arena_alloc_chunk(Arena *arena, size_t size)
{
    size_t usual = arena->size < SMALLEST_CHUNK  ? SMALLEST_CHUNK
                   : arena->size < LARGEST_CHUNK ? arena->size
                                                 : LARGEST_CHUNK;
    /* With a block for each piece, ASan sees an overrun of one, and a test can fail each. */
    bool alone = __has_feature(address_sanitizer) || size + sizeof(ArenaChunk) > usual / 2;
    size_t chunk_size = alone ? size + sizeof(ArenaChunk) : usual;
    ArenaChunk *chunk = os_allocate(chunk_size);
    if (!chunk)
        return NULL;
    *chunk = (ArenaChunk){arena->chunks, chunk_size};
    arena->chunks = chunk;
    arena->size += chunk_size;
    if (!alone) {
        arena->next = (char *)(chunk + 1) + size;
        arena->end = (char *)chunk + chunk_size;
    }
    return chunk + 1;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(Arena *arena, Text text)
{
    char *copy = arena_alloc(arena, text.length + 1);
    return copy && text.length ? memcpy(copy, text.data, text.length) : copy;
}

void arena_free(Arena *arena)
{
    for (ArenaChunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        os_release(chunk, chunk->size);
    }
    *arena = (Arena){};
}
