#include "source/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/os.h"

enum { READ_AHEAD = 64 << 10, NEARBY = 4 << 10, HIGHEST_KEPT_DESCRIPTOR = 512 };

static bool fail_system(Error **error, int code)
{
    if (code == ENOMEM)
        return fail_no_memory(error);
    return fail(error, code == EMFILE || code == ENFILE ? ERROR_LIMIT : ERROR_IO, "%s", strerror(code));
}

int file_open(const char *path, struct stat *status, Error **error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        fail_system(error, errno);
        return -1;
    }
    if (fstat(descriptor, status) != 0)
        fail_system(error, errno);
    else if (!S_ISREG(status->st_mode))
        fail(error, ERROR_IO, S_ISDIR(status->st_mode) ? "it is a directory" : "it is not a regular file");
    else
        return descriptor;
    close(descriptor);
    return -1;
}

bool file_read(int descriptor, uint64_t offset, size_t size, Buffer *buffer, Error **error)
{
    buffer_clear(buffer);
    char *bytes = buffer_extend(buffer, size);
    if (!bytes)
        return fail_no_memory(error);
    buffer->length = 0;
    while (buffer->length < size) {
        size_t done = buffer->length;
        ssize_t count = pread(descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            break;
        if (count > 0)
            buffer->length += (size_t)count;
        else if (errno != EINTR)
            return fail_system(error, errno);
    }
    return true;
}

static Storage *storage_new(Error **error)
{
    Storage *storage = calloc(1, sizeof *storage);
    if (!storage || pthread_mutex_init(&storage->lock, NULL) != 0) {
        free(storage);
        fail_no_memory(error);
        return NULL;
    }
    storage->descriptor = -1;
    os_random(&storage->id, sizeof storage->id);
    storage->id ^= (uintptr_t)storage;
    return storage;
}

/* The system hands out the lowest free descriptor, so its number says how many the process has in use. */
static bool can_keep(int descriptor)
{
    struct rlimit limit;
    return descriptor <= HIGHEST_KEPT_DESCRIPTOR && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)descriptor < limit.rlim_cur / 2;
}

Storage *storage_open(const char *path, Error **error)
{
    Storage *storage = storage_new(error);
    if (!storage)
        return NULL;
    storage->path = text_copy(text_of(path));
    if (storage->path)
        storage->descriptor = file_open(path, &storage->original, error);
    else
        fail_no_memory(error);
    if (storage->descriptor < 0) {
        storage_free(storage);
        return NULL;
    }
    storage->size = (uint64_t)storage->original.st_size;
    if (!can_keep(storage->descriptor)) {
        close(storage->descriptor);
        storage->descriptor = -1;
    }
    return storage;
}

Storage *storage_adopt(char *memory, size_t size, Error **error)
{
    Storage *storage = storage_new(error);
    if (!storage) {
        free(memory);
        return NULL;
    }
    storage->memory = memory;
    storage->size = size;
    return storage;
}

void storage_close(Storage *storage)
{
    pthread_mutex_lock(&storage->lock);
    storage->closed = true;
    if (storage->descriptor >= 0)
        close(storage->descriptor);
    storage->descriptor = -1;
    pthread_mutex_unlock(&storage->lock);
}

void storage_free(Storage *storage)
{
    storage_close(storage);
    pthread_mutex_destroy(&storage->lock);
    free(storage->path);
    free(storage->memory);
    free(storage);
}

static bool is_original(const Storage *storage, const struct stat *now)
{
    return now->st_ino == storage->original.st_ino && now->st_size == storage->original.st_size &&
           os_modified(now) == os_modified(&storage->original);
}

static bool fill(Storage *storage, Window *window, uint64_t offset, size_t size, Error **error)
{
    struct stat now;
    window->storage = storage->id;
    window->offset = offset;
    buffer_clear(&window->bytes);
    pthread_mutex_lock(&storage->lock);
    bool kept = storage->descriptor >= 0;
    int descriptor = kept ? storage->descriptor : file_open(storage->path, &now, error);
    bool done = descriptor >= 0 && file_read(descriptor, offset, size, &window->bytes, error);
    if (descriptor >= 0 && (fstat(descriptor, &now) != 0 || !is_original(storage, &now)))
        storage->changed = true;
    if (descriptor >= 0 && !kept)
        close(descriptor);
    pthread_mutex_unlock(&storage->lock);
    return done;
}

const uint8_t *storage_view(Storage *storage, Window *window, uint64_t offset, size_t size, size_t expected,
                            Error **error)
{
    if (storage->closed) {
        fail(error, ERROR_IO, "its loader is closed");
        return NULL;
    }
    if (offset > storage->size || size > storage->size - offset) {
        fail(error, ERROR_IO, "it reaches past the end of the file");
        return NULL;
    }
    if (storage->memory)
        return (const uint8_t *)storage->memory + offset;
    bool ahead = window->storage == storage->id && offset >= window->offset;
    uint64_t end = window->offset + window->bytes.length;
    if (!ahead || offset + size > end || !window->bytes.data) {
        size_t wanted = expected > size ? expected : size;
        if (ahead && offset <= end + NEARBY && wanted < READ_AHEAD)
            wanted = READ_AHEAD;
        if (wanted > storage->size - offset)
            wanted = storage->size - offset;
        if (!fill(storage, window, offset, wanted, error))
            return NULL;
        if (window->bytes.length < size) {
            fail(error, ERROR_IO, "the file ends early");
            return NULL;
        }
    }
    return (const uint8_t *)window->bytes.data + (offset - window->offset);
}
