/* What the targets that take DEX files share: repairing one, opening it, and finding its code. */
#ifndef FUZZ_DEX_INPUT_H
#define FUZZ_DEX_INPUT_H

#include <libdeflate.h>

#include "dex/items.h"
#include "harness.h"
#include "loader/dex_path.h"

enum { AT_CHECKSUM = 8, AT_SIGNATURE = 12, AT_FILE_SIZE = 32, HEADER_SIZE = 0x70 };
enum { AT_UNITS = 12, CODE_HEADER_SIZE = 16 };

typedef struct Span {
    size_t start, length;
} Span;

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

/* Gives the file to `loader`, and visits each of its classes that links. */
static void each_dex_class(Thread *thread, Loader *loader, Text input, void (*visit)(Thread *, Class *))
{
    DexElements elements = {.role = DEX_PARENT_FIRST, .description = TEXT("fuzz")};
    DexFiles *files = &elements.files;
    bool opened =
        settle(thread, dex_adopt(repaired(input), input.length, "fuzz.dex", 0, files, &thread->error)) &&
        settle(thread, dex_path_replace(loader, &elements, &thread->error));
    for (uint32_t i = 0; opened && i < files->items[0]->classes.count; i++) {
        Class *cls = loader_for_name(thread, loader, dex_class_name(files->items[0], i));
        if (settle(thread, cls) && cls->loader == loader && settle(thread, link_class(thread, cls, NULL)))
            visit(thread, cls);
    }
    release_all(files);
}

/* Some method's code_item; the whole input if it has none. */
static Span choose_dex_code(Text input, unsigned *seed)
{
    DexFiles files = {};
    Error *error = NULL;
    Span chosen = {0, input.length};
    unsigned seen = 0;
    dex_adopt(repaired(input), input.length, "fuzz.dex", 0, &files, &error);
    for (uint32_t i = 0; files.count && i < files.items[0]->classes.count; i++)
        for (DexMembers m = dex_members(files.items[0], dex_class(files.items[0], i).data);
             dex_next_member(&m);)
            if (m.code && rand_r(seed) % ++seen == 0)
                chosen = (Span){m.code, CODE_HEADER_SIZE + 2 * (size_t)dex_u4((const uint8_t *)input.data +
                                                                              m.code + AT_UNITS)};
    release_all(&files);
    error_clear(&error);
    return chosen;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Changes a few bytes that start within `span`, and moves none. */
static void mutate_in_place(uint8_t *data, size_t size, Span span, unsigned *seed)
{
    size_t at = span.start + rand_r(seed) % span.length, length = 1 + rand_r(seed) % 8;
    length = length < size - at ? length : size - at;
    LLVMFuzzerMutate(data + at, length, length);
}

#endif
