#include "loader/machine.h"

#include "loader/constraints.h"
#include "loader/loader.h"
#include "loader/trace.h"

enum { FIRST_SYMBOLS = 1024 };

void workbench_free(Workbench *workbench)
{
    reader_free(&workbench->reader);
    parse_scratch_free(&workbench->parse);
    buffer_free(&workbench->file);
}

static bool intern_known_symbols(VM *vm)
{
    bool ok = true;
#define X(field, text) ok = ok && (vm->known.field = symbol_intern(vm->symbols, TEXT(text)));
    KNOWN_SYMBOLS(X)
#undef X
    return ok;
}

static bool open_jdk(VM *vm, const VmOptions *options, Error **error)
{
    vm->jdk = jdk_open(options->java_home, &options->jdk, &vm->warnings, error);
    if (!vm->jdk)
        return false;
    vm->feature = jdk_release(vm->jdk).feature;
    vm->quarter = jdk_release(vm->jdk).quarter;
    vm->boot = loader_new(vm, NULL, NULL, "boot", error);
    vm->platform = vm->boot ? loader_new(vm, vm->boot, NULL, "platform", error) : NULL;
    vm->app = vm->platform ? loader_new(vm, vm->platform, NULL, "app", error) : NULL;
    if (!vm->app || !loader_path(vm->app, error))
        return false;
    classpath_follow_links(vm->app->path);
    if (vm->feature > 8)
        return !options->ext_dirs ||
               fail(error, ERROR_VALUE, "ext_dirs needs JDK 8, and this is JDK %d: use the class path",
                    vm->feature);
    return loader_path(vm->boot, error) && jdk_add_boot_jars(vm->jdk, vm->boot->path, error) &&
           loader_path(vm->platform, error) &&
           jdk_add_extensions(vm->jdk, options->ext_dirs, vm->platform->path, error);
}

VM *vm_new(const VmOptions *options, Error **error)
{
    VM *vm = calloc(1, sizeof *vm);
    if (!vm) {
        fail_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&vm->lock, NULL);
    pthread_mutex_init(&vm->turns.lock, NULL);
    vm->host = options->host;
    vm->enable_preview = options->enable_preview;
    vm->symbols = symbols_new(FIRST_SYMBOLS);
    vm->workbench = calloc(1, sizeof *vm->workbench);
    bool ok = (vm->symbols && vm->workbench && intern_known_symbols(vm)) || fail_no_memory(error);
    if (ok && open_jdk(vm, options, error))
        return vm;
    vm_free(vm);
    return NULL;
}

void vm_free(VM *vm)
{
    traces_free(vm);
    constraints_free(vm);
    for (size_t i = 0; i < vm->grantees.count; i++)
        free(vm->grantees.items[i]);
    free((void *)vm->grantees.items);
    for (size_t i = 0; i < vm->loaders.count; i++)
        loader_free(vm->loaders.items[i]);
    free((void *)vm->loaders.items);
    if (vm->workbench)
        workbench_free(vm->workbench);
    free(vm->workbench);
    jdk_free(vm->jdk);
    symbols_free(vm->symbols);
    buffer_free(&vm->warnings);
    pthread_mutex_destroy(&vm->turns.lock);
    pthread_mutex_destroy(&vm->lock);
    free(vm);
}
