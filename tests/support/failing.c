/* A library to preload, which fails one chosen allocation and counts what is not freed. See failing.py. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define FUNCTIONS(X) X(free) X(malloc) X(calloc) X(realloc) X(mmap) X(munmap) X(mprotect)

enum { SLOT_BITS = 20, SLOTS = 1 << SLOT_BITS, MOST_RANGES = 32, OWN_FRAMES = 4, FRAMES = 8 };

atomic_long countdown; /* the allocation that finds it 1 fails */
int context;           /* unless it is 0, an allocation counts only if that many callers are a new sequence */
atomic_long live_blocks, live_pages;
void *failed_stack[FRAMES];

static struct Range {
    uintptr_t start, end;
    bool is_program; /* CPython keeps blocks in caches, so its own are not counted */
} ranges[MOST_RANGES];
static int range_count;
static void *blocks[SLOTS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#define X(function) static typeof(function) *next_##function;
FUNCTIONS(X)
#undef X

/* All at once, `free` first: after an error, dlsym itself frees. */
static void find_next()
{
#define X(function) next_##function = next_##function ? next_##function : dlsym(RTLD_NEXT, #function);
    FUNCTIONS(X)
#undef X
}

static int add_ranges(struct dl_phdr_info *library, size_t, void *context)
{
    const char *part = context;
    if (*part ? !strstr(library->dlpi_name, part) : *library->dlpi_name)
        return 0;
    for (const ElfW(Phdr) *at = library->dlpi_phdr; at < library->dlpi_phdr + library->dlpi_phnum; at++) {
        uintptr_t start = library->dlpi_addr + at->p_vaddr;
        if (at->p_type == PT_LOAD && at->p_flags & PF_X)
            ranges[range_count++] =
                (struct Range){start, start + at->p_memsz, !*part || strstr(part, "python")};
    }
    return 1;
}

/* Watches the calls from the library whose path has this part, or for "" from the program. 0 if there is
 * none. */
int watch(char *part)
{
    backtrace(failed_stack, FRAMES); /* Its first use allocates. */
    return dl_iterate_phdr(add_ranges, part);
}

static const struct Range *range_of(uintptr_t caller)
{
    for (int i = 0; i < range_count; i++)
        if (caller >= ranges[i].start && caller < ranges[i].end)
            return &ranges[i];
    return NULL;
}

static uint64_t mix(uint64_t value)
{
    return value * UINT64_C(0x9E3779B97F4A7C15);
}

static bool is_new_sequence(void *const *stack, int count)
{
    static _Atomic uint64_t seen[SLOTS];
    uint64_t hash = 0;
    for (int i = 0; i < count; i++)
        hash = mix(hash ^ hash >> 32 ^ (uintptr_t)stack[i]);
    size_t slot = hash >> (64 - SLOT_BITS);
    while (seen[slot] && seen[slot] != hash)
        slot = (slot + 1) % SLOTS;
    return atomic_exchange(&seen[slot], hash) != hash;
}

/* Fills `stack` with up to `count` frames from `caller` outwards. */
static void trace_from(uintptr_t caller, void **stack, int count)
{
    void *all[OWN_FRAMES + FRAMES];
    int first = 0, length = backtrace(all, OWN_FRAMES + count);
    while (first < length && (uintptr_t)all[first] != caller)
        first++;
    for (int i = 0; i < count; i++)
        stack[i] = first + i < length ? all[first + i] : NULL;
}

static bool must_fail(uintptr_t caller)
{
    if (countdown <= 0 || !range_of(caller))
        return false;
    void *stack[FRAMES];
    if (context)
        trace_from(caller, stack, context);
    if ((context && !is_new_sequence(stack, context)) || countdown-- != 1)
        return false;
    trace_from(caller, failed_stack, FRAMES);
    errno = ENOMEM;
    return true;
}

static size_t slot_of(const void *block)
{
    size_t slot = mix((uintptr_t)block) >> (64 - SLOT_BITS);
    while (blocks[slot] && blocks[slot] != block)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void *note(void *block, uintptr_t caller)
{
    const struct Range *range = range_of(caller);
    if (block && range && !range->is_program) {
        pthread_mutex_lock(&lock);
        blocks[slot_of(block)] = block;
        live_blocks++;
        pthread_mutex_unlock(&lock);
    }
    return block;
}

static void forget(const void *block)
{
    if (!live_blocks)
        return;
    pthread_mutex_lock(&lock);
    size_t slot = slot_of(block);
    live_blocks -= blocks[slot] != NULL;
    blocks[slot] = NULL;
    for (void *moved; (moved = blocks[slot = (slot + 1) % SLOTS]);) {
        blocks[slot] = NULL;
        blocks[slot_of(moved)] = moved;
    }
    pthread_mutex_unlock(&lock);
}

static void note_pages(long sign, size_t size, uintptr_t caller)
{
    const struct Range *range = range_of(caller);
    if (range && !range->is_program)
        live_pages += sign * (long)((size + 4095) / 4096);
}

void *malloc(size_t size)
{
    find_next();
    return must_fail(CALLER) ? NULL : note(next_malloc(size), CALLER);
}

void *calloc(size_t count, size_t size)
{
    find_next();
    return must_fail(CALLER) ? NULL : note(next_calloc(count, size), CALLER);
}

void *realloc(void *block, size_t size)
{
    find_next();
    if (must_fail(CALLER))
        return NULL;
    forget(block);
    return note(next_realloc(block, size), CALLER);
}

void free(void *block)
{
    if (!block)
        return;
    find_next();
    forget(block);
    next_free(block);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    find_next();
    void *mapped = must_fail(CALLER) ? MAP_FAILED : next_mmap(address, size, protection, flags, file, offset);
    note_pages(mapped != MAP_FAILED, size, CALLER);
    return mapped;
}

[[gnu::alias("mmap")]] void *mmap64(void *, size_t, int, int, int, off64_t);

int munmap(void *address, size_t size)
{
    find_next();
    note_pages(-1, size, CALLER);
    return next_munmap(address, size);
}

int mprotect(void *address, size_t size, int protection)
{
    find_next();
    return must_fail(CALLER) ? -1 : next_mprotect(address, size, protection);
}
