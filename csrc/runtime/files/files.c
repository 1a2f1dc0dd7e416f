#include "runtime/files/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "loader/thread.h"
#include "runtime/java.h"

enum { STANDARD_STREAMS = 3, MAX_DESCRIPTORS = 4096, MAX_ENTROPY = 256, MAX_RANDOM_READ = 32 << 20 };

typedef enum OpenKind { OPEN_NONE, OPEN_INPUT, OPEN_OUTPUT, OPEN_FILE, OPEN_RANDOM, OPEN_LISTING } OpenKind;

typedef struct OpenFile {
    OpenKind kind;
    int system;       /* the process's descriptor, of an OPEN_FILE */
    int64_t position; /* kept here, because a forked process shares the system's */
    Buffer names;     /* of an OPEN_LISTING */
} OpenFile;

typedef struct Files {
    Confinement confinement;
    VECTOR(OpenFile) open;
    Text image;
    ZipStreams zip_streams;
} Files;

static Files *files_of(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (runtime->files)
        return runtime->files;
    Files *files = calloc(1, sizeof *files);
    if (!files || !VECTOR_RESERVE(&files->open, STANDARD_STREAMS)) {
        free(files);
        fail_no_memory(&thread->error);
        return NULL;
    }
    for (size_t i = 0; i < STANDARD_STREAMS; i++)
        files->open.items[files->open.count++] = (OpenFile){.kind = i ? OPEN_OUTPUT : OPEN_INPUT};
    runtime->files = files;
    return files;
}

static void release(OpenFile *file)
{
    if (file->kind == OPEN_FILE)
        close(file->system);
    buffer_free(&file->names);
    *file = (OpenFile){};
}

void files_free(Runtime *runtime)
{
    Files *files = runtime->files;
    if (!files)
        return;
    for (size_t i = 0; i < files->open.count; i++)
        release(&files->open.items[i]);
    if (files->image.data)
        munmap((void *)files->image.data, files->image.length);
    zip_streams_free(&files->zip_streams);
    confine_free(&files->confinement);
    free(files->open.items);
    free(files);
    runtime->files = NULL;
}

int files_find(Thread *thread, const char *path, bool follow, Place *place)
{
    Files *files = files_of(thread);
    return files ? -confine_find(thread, &files->confinement, path, follow, place) : -ENOMEM;
}

static int find_readable(Thread *thread, const char *path, bool follow, Place *place)
{
    int result = files_find(thread, path, follow, place);
    if (result < 0 || place->sight == SIGHT_READABLE)
        return result;
    confine_note_refusal(&files_of(thread)->confinement, place->real);
    return -EACCES;
}

Text files_refused(const Runtime *runtime)
{
    return runtime && runtime->files ? buffer_text(&runtime->files->confinement.refused) : TEXT("");
}

int files_access(Thread *thread, const char *path, int mode)
{
    Place place;
    int result =
        mode & R_OK ? find_readable(thread, path, true, &place) : files_find(thread, path, true, &place);
    if (result < 0)
        return result;
    if (mode & W_OK)
        return -EACCES;
    if (place.is_random)
        return mode & X_OK ? -EACCES : 0;
    return access(place.real, mode) == 0 ? 0 : -errno;
}

int files_list(Thread *thread, const char *path, Buffer *names)
{
    Place place;
    int result = find_readable(thread, path, true, &place);
    if (result < 0)
        return result;
    DIR *directory = opendir(place.real);
    if (!directory)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            buffer_append(names, (Text){entry->d_name, strlen(entry->d_name) + 1});
    }
    closedir(directory);
    return names->failed ? -ENOMEM : 0;
}

const char *files_directory(Thread *thread)
{
    Files *files = files_of(thread);
    return files ? confine_directory(thread, &files->confinement) : NULL;
}

/* A mapping apart from the one that classes come from, and writable: Unsafe may store anywhere in a block. */
static Text map_file(const char *path)
{
    struct stat status;
    int system = open(path, O_RDONLY | O_CLOEXEC);
    if (system < 0)
        return (Text){};
    size_t size = fstat(system, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes =
        size ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, system, 0) : MAP_FAILED;
    close(system);
    return bytes == MAP_FAILED ? (Text){} : (Text){bytes, size};
}

Text files_image(Thread *thread, const char *path)
{
    Buffer own_path = {};
    Place own, asked;
    buffer_format(&own_path, "%s/lib/modules", runtime_of(thread)->options.java_home);
    bool is_own = check_buffer(thread, &own_path) &&
                  files_find(thread, buffer_string(&own_path), true, &own) == 0 &&
                  files_find(thread, path, true, &asked) == 0 && strcmp(own.real, asked.real) == 0;
    buffer_free(&own_path);
    if (!is_own)
        return (Text){};
    Files *files = runtime_of(thread)->files;
    if (!files->image.data)
        files->image = map_file(own.real);
    return files->image;
}

ZipStreams *files_zip_streams(Thread *thread)
{
    Files *files = files_of(thread);
    return files ? &files->zip_streams : NULL;
}

/* Half of the process's, so that Java code cannot starve its host. */
int files_limit()
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur / 2 > MAX_DESCRIPTORS)
        return MAX_DESCRIPTORS;
    return (int)(limit.rlim_cur / 2);
}

/* Takes over `file`, even on failure. The numbers of the standard streams are never used again. */
static int install(Files *files, OpenFile file)
{
    size_t place = STANDARD_STREAMS;
    while (place < files->open.count && files->open.items[place].kind != OPEN_NONE)
        place++;
    if (place == files->open.count && (place >= (size_t)files_limit() || !VECTOR_PUSH(&files->open, file))) {
        release(&file);
        return -EMFILE;
    }
    files->open.items[place] = file;
    return (int)place;
}

/* NULL when it is not open. The pointer lasts until something is opened. */
static OpenFile *open_file(Thread *thread, int descriptor)
{
    Files *files = files_of(thread);
    if (!files || descriptor < 0 || (size_t)descriptor >= files->open.count)
        return NULL;
    return files->open.items[descriptor].kind == OPEN_NONE ? NULL : &files->open.items[descriptor];
}

int files_open(Thread *thread, const char *path, bool follow)
{
    Place place;
    int result = find_readable(thread, path, follow, &place);
    if (result < 0)
        return result;
    if (place.is_random)
        return install(runtime_of(thread)->files, (OpenFile){.kind = OPEN_RANDOM});
    /* A pipe or a device could block for ever with the VM's lock held. */
    if (!S_ISREG(place.status.st_mode) && !S_ISDIR(place.status.st_mode))
        return S_ISLNK(place.status.st_mode) ? -ELOOP : -EACCES;
    int system = open(place.real, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (system < 0)
        return -errno;
    return install(runtime_of(thread)->files, (OpenFile){.kind = OPEN_FILE, .system = system});
}

int files_close(Thread *thread, int descriptor)
{
    OpenFile *file = open_file(thread, descriptor);
    if (!file)
        return -EBADF;
    release(file);
    return 0;
}

int files_status(Thread *thread, int descriptor, struct stat *status)
{
    const OpenFile *file = open_file(thread, descriptor);
    if (!file)
        return -EBADF;
    if (file->kind == OPEN_FILE)
        return fstat(file->system, status) == 0 ? 0 : -errno;
    *status = (struct stat){.st_mode = S_IFCHR | (file->kind == OPEN_OUTPUT ? 0222 : 0444)};
    return 0;
}

/* A short read leaves room for a safepoint. */
static int64_t read_random(char *bytes, size_t size)
{
    size = size < MAX_RANDOM_READ ? size : MAX_RANDOM_READ;
    for (size_t done = 0; done < size; done += MAX_ENTROPY) {
        if (getentropy(bytes + done, size - done < MAX_ENTROPY ? size - done : MAX_ENTROPY) != 0)
            return -errno;
    }
    return (int64_t)size;
}

int64_t files_read(Thread *thread, int descriptor, void *bytes, size_t size, int64_t offset)
{
    OpenFile *file = open_file(thread, descriptor);
    if (!file || file->kind == OPEN_OUTPUT || file->kind == OPEN_LISTING)
        return -EBADF;
    spend_fuel(thread->java, size);
    if (file->kind != OPEN_FILE)
        return file->kind == OPEN_RANDOM ? read_random(bytes, size) : 0;
    ssize_t count;
    do
        count = pread(file->system, bytes, size, offset == AT_POSITION ? file->position : offset);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return -errno;
    if (offset == AT_POSITION)
        file->position += count;
    return count;
}

int64_t files_write(Thread *thread, int descriptor, Text bytes)
{
    const OpenFile *file = open_file(thread, descriptor);
    if (!file || file->kind != OPEN_OUTPUT)
        return -EBADF;
    /* Another thread may free or change the original once the lock is gone. */
    char *copy = text_copy(bytes);
    if (!copy)
        return -ENOMEM;
    spend_fuel(thread->java, bytes.length);
    thread_unlock(thread);
    bool written = thread->vm->host->write(thread, descriptor, (Text){copy, bytes.length});
    thread_lock(thread);
    free(copy);
    return written && thread_check_open(thread) ? (int64_t)bytes.length : -EIO;
}

int64_t files_seek(Thread *thread, int descriptor, int64_t offset, int whence)
{
    OpenFile *file = open_file(thread, descriptor);
    if (!file || file->kind == OPEN_LISTING)
        return -EBADF;
    if (file->kind != OPEN_FILE)
        return 0; /* as a character device answers */
    if (ckd_add(&offset, whence == SEEK_CUR ? file->position : 0, offset) || offset < 0)
        return -EINVAL;
    file->position = offset;
    return offset;
}

int64_t files_size(Thread *thread, int descriptor)
{
    struct stat status;
    int result = files_status(thread, descriptor, &status);
    return result < 0 ? result : status.st_size;
}

int64_t files_available(Thread *thread, int descriptor)
{
    int64_t size = files_size(thread, descriptor), position = files_seek(thread, descriptor, 0, SEEK_CUR);
    if (size < 0 || position < 0)
        return -EBADF;
    if (position > size)
        return 0;
    return size - position > INT32_MAX ? INT32_MAX : size - position;
}

int files_open_listing(Thread *thread, const char *path)
{
    OpenFile file = {.kind = OPEN_LISTING};
    int result = files_list(thread, path, &file.names);
    if (result == 0)
        return install(runtime_of(thread)->files, file);
    release(&file);
    return result;
}

int files_next_name(Thread *thread, int descriptor, Text *name)
{
    OpenFile *file = open_file(thread, descriptor);
    if (!file || file->kind != OPEN_LISTING)
        return -EBADF;
    *name =
        (size_t)file->position < file->names.length ? text_of(file->names.data + file->position) : TEXT("");
    file->position += (int64_t)name->length + 1;
    return 0;
}
