/* The bytes under an archive: a file, or memory. A file is read with pread and never mapped, so it survives
 * a fork and a build that truncates it. Thread-safe. */
#ifndef SOURCE_STORAGE_H
#define SOURCE_STORAGE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "source/source.h"

typedef struct Storage {
    char *path;   /* NULL for memory */
    char *memory; /* NULL for a file */
    uint64_t size;
    uint64_t id;          /* tells a Window whose bytes it holds */
    struct stat original; /* of the file when it was opened */
    atomic_bool changed;  /* the file has been seen to differ from `original` */
    atomic_bool closed;
    pthread_mutex_t lock; /* guards the descriptor */
    int descriptor;       /* -1 when the file is opened for each read, to leave the process some */
} Storage;

/* Opens a regular file and describes it. -1 on failure: ERROR_LIMIT when descriptors ran out, else ERROR_IO
 * with only the reason as its message, as everywhere in this file. */
int file_open(const char *path, struct stat *status, Error **error);
/* Fills `buffer` with up to `size` bytes; fewer only at the end of the file. */
bool file_read(int descriptor, uint64_t offset, size_t size, Buffer *buffer, Error **error);

Storage *storage_open(const char *path, Error **error);
/* Takes over a block of the C heap, even on failure. */
Storage *storage_adopt(char *memory, size_t size, Error **error);
void storage_close(Storage *storage);
void storage_free(Storage *storage);

/* The `size` bytes at `offset`, valid until the window's next use; NULL on failure. `expected` is how many
 * the caller will soon want from there on. */
const uint8_t *storage_view(Storage *storage, Window *window, uint64_t offset, size_t size, size_t expected,
                            Error **error);

#endif
