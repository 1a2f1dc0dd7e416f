/* What the core asks of the operating system beyond POSIX files and threads. */
#ifndef BASE_OS_H
#define BASE_OS_H

#include <pthread.h>
#include <sys/stat.h>

#include "base/text.h"

enum { OS_HUGE_PAGE = 2 << 20 };

/* Zeroed memory, or NULL. Blocks of a huge page or more ask for huge pages, which saves most of the page
 * faults of a large load. */
void *os_allocate(size_t size);
void os_release(void *block, size_t size);
/* Lets the system take back the pages of a block that stays readable; what it then holds is its old
 * contents or zeroes. */
void os_discard(void *block, size_t size);

/* Addresses that cannot be used yet and cross no multiple of 4 GB, or NULL. `size` is in whole huge pages. */
char *os_reserve(size_t size);
/* Makes a part of them zeroed memory. */
bool os_commit(char *start, size_t size, bool huge_pages);
void os_unreserve(char *start, size_t size);

/* Nanoseconds on a monotonic clock. */
uint64_t os_now(void);
/* Changes every few milliseconds, and is several times quicker to read than os_now. */
uint64_t os_tick();
/* When a file was last written, in nanoseconds. */
uint64_t os_modified(const struct stat *status);
/* The processors that this process may use. */
unsigned os_processors(void);
void os_random(void *bytes, size_t size);
/* The lowest address of the calling thread's stack; 0 when unknown. Slow on the main thread. */
uintptr_t os_stack_end(void);
/* A number for the calling thread that, unlike a pthread_t, is not soon given to another. Fast. */
int64_t os_thread_id(void);
bool os_thread_exists(int64_t id);
/* Makes a condition for os_wait. */
void os_condition_init(pthread_cond_t *condition);
/* As pthread_cond_timedwait, until a time on os_now's clock, or for good if that is 0. False once it is up.
 */
bool os_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t until);

#endif
