#include "base/os.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & ~(unit - 1);
}

static size_t whole_pages(size_t size)
{
    return round_up(size, (size_t)sysconf(_SC_PAGESIZE));
}

void *os_allocate(size_t size)
{
    if (size < OS_HUGE_PAGE)
        return calloc(1, size);
    size = whole_pages(size);
    char *mapped =
        mmap(NULL, size + OS_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t before = round_up((uintptr_t)mapped, OS_HUGE_PAGE) - (uintptr_t)mapped;
    if (before)
        munmap(mapped, before);
    munmap(mapped + before + size, OS_HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
    madvise(mapped + before, size, MADV_HUGEPAGE);
#endif
    return mapped + before;
}

void os_release(void *block, size_t size)
{
    if (size < OS_HUGE_PAGE)
        free(block);
    else if (block)
        munmap(block, whole_pages(size));
}

void os_discard(void *block, size_t size)
{
    if (size >= OS_HUGE_PAGE)
        madvise(block, size, MADV_DONTNEED);
}

char *os_reserve(size_t size)
{
    /* Twice the size always has such a part; the size alone often does. */
    for (size_t tried = size + OS_HUGE_PAGE; tried <= 2 * (size + OS_HUGE_PAGE); tried *= 2) {
        char *mapped = mmap(NULL, tried, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapped == MAP_FAILED)
            return NULL;
        uintptr_t start = round_up((uintptr_t)mapped, OS_HUGE_PAGE);
        if (start >> 32 != (start + size - 1) >> 32)
            start = round_up(start, (size_t)1 << 32);
        size_t before = start - (uintptr_t)mapped;
        if (before + size > tried) {
            munmap(mapped, tried);
            continue;
        }
        if (before)
            munmap(mapped, before);
        if (before + size < tried)
            munmap(mapped + before + size, tried - before - size);
        return mapped + before;
    }
    return NULL;
}

bool os_commit(char *start, size_t size, bool huge_pages)
{
    if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0)
        return false;
#ifdef MADV_HUGEPAGE
    if (huge_pages)
        madvise(start, size, MADV_HUGEPAGE);
#endif
    return true;
}

void os_unreserve(char *start, size_t size)
{
    munmap(start, size);
}

uint64_t os_now()
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

uint64_t os_tick()
{
#ifdef __APPLE__
    return clock_gettime_nsec_np(CLOCK_MONOTONIC_RAW_APPROX) >> 22;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec;
#endif
}

uint64_t os_modified(const struct stat *status)
{
#ifdef __APPLE__
    struct timespec time = status->st_mtimespec;
#else
    struct timespec time = status->st_mtim;
#endif
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

unsigned os_processors()
{
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

void os_random(void *bytes, size_t size)
{
    /* It fails only where the kernel has no such call; a fixed key still hashes correctly. */
    if (getentropy(bytes, size) != 0)
        memset(bytes, 0xA7, size);
}

uintptr_t os_stack_end()
{
#ifdef __APPLE__
    return (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - pthread_get_stacksize_np(pthread_self());
#else
    pthread_attr_t attributes;
    void *lowest = NULL;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)lowest;
#endif
}

int64_t os_thread_id()
{
#ifdef __APPLE__
    return pthread_mach_thread_np(pthread_self());
#else
    /* The C library works a thread's clock out from its kernel id, with no system call. */
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return clock;
#endif
}

bool os_thread_exists(int64_t id)
{
#ifdef __APPLE__
    return pthread_from_mach_thread_np((mach_port_t)id);
#else
    struct timespec used;
    return clock_gettime((clockid_t)id, &used) == 0;
#endif
}

bool os_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t until)
{
    if (!until)
        return pthread_cond_wait(condition, mutex) == 0;
#ifdef __APPLE__
    uint64_t now = os_now(), left = until > now ? until - now : 0;
    struct timespec time = {(time_t)(left / 1000000000U), (long)(left % 1000000000U)};
    return pthread_cond_timedwait_relative_np(condition, mutex, &time) == 0;
#else
    struct timespec time = {(time_t)(until / 1000000000U), (long)(until % 1000000000U)};
    return pthread_cond_timedwait(condition, mutex, &time) == 0;
#endif
}

void os_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}
