/* Opens a DEX file, then converts, defines, verifies and links each of its classes. */
#include "dex_input.h"

static void leave_alone(Thread *, Class *)
{
}

static void try_file(Thread *thread, Loader *loader, Text input)
{
    each_dex_class(thread, loader, input, leave_alone);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= HEADER_SIZE)
        with_new_loader(try_file, (Text){(const char *)data, size});
    return 0;
}

/* Moving a byte breaks every later offset, and such a file does not open. So most changes are made in place,
 * and half of them in a method's code. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    int choice = rand_r(&seed) % 8;
    if (!choice || size < HEADER_SIZE)
        return LLVMFuzzerMutate(data, size, max_size);
    Span span = choice >= 4 ? choose_dex_code((Text){(const char *)data, size}, &seed) : (Span){0, size};
    mutate_in_place(data, size, span, &seed);
    return size;
}
