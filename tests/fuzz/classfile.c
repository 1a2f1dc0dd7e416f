/* Defines, verifies and links a class. One of odd length is prechecked, as in load_all. */
#include "harness.h"
#include "loader/define.h"

static Precheck *precheck_now(Prechecks *prechecks, const Class *cls)
{
    VerifyScratch scratch = {};
    Precheck *precheck = verify_precheck(cls->loader->vm, cls->def, &scratch);
    verify_scratch_free(&scratch);
    return precheck;
}

static void try_class(Thread *thread, Loader *loader, Text input)
{
    Class *cls = define_from_bytes(thread, loader, NULL, input, NULL);
    if (settle(thread, cls))
        settle(thread, link_class(thread, cls, input.length % 2 ? &(Prechecks){precheck_now} : NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    with_new_loader(try_class, (Text){(const char *)data, size});
    return 0;
}
