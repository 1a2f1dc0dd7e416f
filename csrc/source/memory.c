/* Files that were handed over as bytes. */
#include "source/kinds.h"

static bool copy_files(PathSource *memory, const MemoryFile *files, size_t count)
{
    MemoryFile *copies = arena_alloc(&memory->arena, count * sizeof *copies);
    memory->files = arena_alloc(&memory->arena, count * sizeof *memory->files);
    if (!copies || !memory->files)
        return false;
    for (size_t i = 0; i < count; i++) {
        MemoryFile *copy = &copies[i];
        copy->name = (Text){arena_string(&memory->arena, files[i].name), files[i].name.length};
        copy->bytes = (Text){arena_string(&memory->arena, files[i].bytes), files[i].bytes.length};
        if (!copy->name.data || !copy->bytes.data)
            return false;
        memory->files[i] = (File){copy->name, entry_of(&memory->source, copy, copy->bytes.length)};
    }
    memory->count = memory->listed = count;
    return true;
}

PathSource *memory_new(const char *name, const MemoryFile *files, size_t count, Error **error)
{
    PathSource *memory = path_source_new(sizeof *memory, SOURCE_MEMORY, text_of(name), error);
    if (!memory || copy_files(memory, files, count))
        return memory;
    path_source_free(memory);
    fail_no_memory(error);
    return NULL;
}
