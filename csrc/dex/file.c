#include "dex/check.h"

typedef struct DexStorage {
    atomic_uint references;
    char *bytes;
} DexStorage;

static void storage_release(DexStorage *storage)
{
    if (atomic_fetch_sub(&storage->references, 1) == 1) {
        free(storage->bytes);
        free(storage);
    }
}

DexFile *dex_retain(DexFile *file)
{
    atomic_fetch_add(&file->references, 1);
    return file;
}

void dex_release(DexFile *file)
{
    if (!file || atomic_fetch_sub(&file->references, 1) != 1)
        return;
    storage_release(file->storage);
    free(file->class_of_type);
    free(file->location);
    free(file);
}

char *dex_location(const char *path, size_t place)
{
    Buffer location = {};
    buffer_append(&location, text_of(path));
    if (place)
        buffer_format(&location, "!classes%zu.dex", place + 1);
    return buffer_detach(&location);
}

static bool add_file(DexStorage *storage, size_t size, char *location, size_t *start, DexFiles *files,
                     Error **error)
{
    DexFile *file = location ? malloc(sizeof *file) : NULL;
    if (!file) {
        free(location);
        return fail_no_memory(error);
    }
    *file = (DexFile){.base = (uint8_t *)storage->bytes,
                      .size = size,
                      .location = location,
                      .references = 1,
                      .storage = storage};
    atomic_fetch_add(&storage->references, 1);
    if (dex_check(file, *start, start, error) && (VECTOR_PUSH(files, file) || fail_no_memory(error)))
        return true;
    dex_release(file);
    return false;
}

bool dex_adopt(char *bytes, size_t size, const char *path, size_t place, DexFiles *files, Error **error)
{
    DexStorage *storage = bytes ? malloc(sizeof *storage) : NULL;
    if (!storage) {
        free(bytes);
        return fail_no_memory(error);
    }
    *storage = (DexStorage){1, bytes};
    size_t start = 0, count = 0;
    bool opened;
    do {
        opened = count < DEX_MAX_CONTAINED
                     ? add_file(storage, size, dex_location(path, place + count++), &start, files, error)
                     : fail(error, ERROR_LIMIT, "'%s' has a container of more than %d DEX files", path,
                            DEX_MAX_CONTAINED);
    } while (opened && start < size);
    storage_release(storage);
    return opened;
}

/* A descriptor against that of the class `name`. No descriptor holds a NUL, so bytes give the file's order.
 */
static int compare_descriptor(Text descriptor, Text name)
{
    if (*descriptor.data != 'L')
        return *descriptor.data - 'L';
    Text rest = text_slice(descriptor, 1, descriptor.length);
    int order = memcmp(rest.data, name.data, rest.length < name.length ? rest.length : name.length);
    return order ? order : rest.length <= name.length ? -1 : (uint8_t)rest.data[name.length] - ';';
}

uint32_t dex_find_class(const DexFile *file, Text name)
{
    for (uint32_t low = 0, high = name.length ? file->types.count : 0; low < high;) {
        uint32_t middle = (low + high) / 2;
        int order = compare_descriptor(dex_type(file, middle), name);
        if (!order)
            return file->class_of_type[middle] - 1U;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return DEX_NO_INDEX;
}
