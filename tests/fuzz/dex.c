/* Opens a DEX file, then converts, defines, verifies and links each of its classes. */
#include <libdeflate.h>

#include "dex/items.h"
#include "harness.h"
#include "loader/dex_path.h"

enum { AT_CHECKSUM = 8, AT_SIGNATURE = 12, AT_FILE_SIZE = 32, HEADER_SIZE = 0x70 };
enum { AT_UNITS = 12, CODE_HEADER_SIZE = 16 };

/* In a block of the exact size, so that ASan sees a read of one byte too many. */
static char *repaired(Text input)
{
    char *bytes = memcpy(malloc(input.length), input.data, input.length);
    uint32_t size = (uint32_t)input.length;
    memcpy(bytes + AT_FILE_SIZE, &size, sizeof size);
    uint32_t checksum = libdeflate_adler32(1, bytes + AT_SIGNATURE, size - AT_SIGNATURE);
    memcpy(bytes + AT_CHECKSUM, &checksum, sizeof checksum);
    return bytes;
}

static void release_all(DexFiles *files)
{
    for (size_t i = 0; i < files->count; i++)
        dex_release(files->items[i]);
    free(files->items);
}

static void try_class(Thread *thread, Loader *loader, const DexFile *file, uint32_t number)
{
    Class *cls = loader_for_name(thread, loader, dex_class_name(file, number));
    if (settle(thread, cls) && cls->loader == loader)
        settle(thread, link_class(thread, cls, NULL));
}

static void try_file(Thread *thread, Loader *loader, Text input)
{
    DexElements elements = {.role = DEX_PARENT_FIRST, .description = TEXT("fuzz")};
    DexFiles *files = &elements.files;
    if (settle(thread, dex_adopt(repaired(input), input.length, "fuzz.dex", 0, files, &thread->error)) &&
        settle(thread, dex_path_replace(loader, &elements, &thread->error)))
        for (uint32_t i = 0; i < files->items[0]->classes.count; i++)
            try_class(thread, loader, files->items[0], i);
    release_all(files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= HEADER_SIZE)
        with_new_loader(try_file, (Text){(const char *)data, size});
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* The offset of some method's code_item, or 0. */
static uint32_t choose_code(Text input, unsigned *seed)
{
    DexFiles files = {};
    Error *error = NULL;
    uint32_t chosen = 0, seen = 0;
    dex_adopt(repaired(input), input.length, "fuzz.dex", 0, &files, &error);
    for (uint32_t i = 0; files.count && i < files.items[0]->classes.count; i++)
        for (DexMembers m = dex_members(files.items[0], dex_class(files.items[0], i).data);
             dex_next_member(&m);)
            if (m.code && rand_r(seed) % ++seen == 0)
                chosen = m.code;
    release_all(&files);
    error_clear(&error);
    return chosen;
}

/* Moving a byte breaks every later offset, and such a file does not open. So most changes are made in place,
 * and half of them in a method's code. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    int choice = rand_r(&seed) % 8;
    if (!choice || size < HEADER_SIZE)
        return LLVMFuzzerMutate(data, size, max_size);
    size_t code = choice >= 4 ? choose_code((Text){(const char *)data, size}, &seed) : 0;
    size_t span = code ? CODE_HEADER_SIZE + 2 * (size_t)dex_u4(data + code + AT_UNITS) : size;
    size_t at = code + rand_r(&seed) % span, length = 1 + rand_r(&seed) % 8;
    length = length < size - at ? length : size - at;
    LLVMFuzzerMutate(data + at, length, length);
    return size;
}
