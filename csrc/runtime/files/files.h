/* The files that a VM has open. Java's descriptors are places in a table of the VM's, never the process's
 * own: 0 is empty, 1 and 2 lead to the host, and the rest can only be read.
 *
 * A function that gives a number gives a negated errno on failure, and may set the thread's error besides. */
#ifndef RUNTIME_FILES_FILES_H
#define RUNTIME_FILES_FILES_H

#include "runtime/files/confine.h"
#include "runtime/files/zip.h"

/* For `offset`: the descriptor's own position, which then moves. */
enum { AT_POSITION = -1 };

int files_find(Thread *thread, const char *path, bool follow, Place *place);
/* Confinement.refused. Takes NULL. */
Text files_refused(const Runtime *runtime);
/* As access(2). */
int files_access(Thread *thread, const char *path, int mode);
/* Appends each name in a directory, and a NUL. */
int files_list(Thread *thread, const char *path, Buffer *names);
/* NULL with an error. */
const char *files_directory(Thread *thread);
/* The JDK's lib/modules, mapped privately until the VM is freed; empty if `path` is anything else. */
Text files_image(Thread *thread, const char *path);
/* NULL with an error. */
ZipStreams *files_zip_streams(Thread *thread);

/* Opens a regular file, a directory or a source of random bytes. */
int files_open(Thread *thread, const char *path, bool follow);
int files_close(Thread *thread, int descriptor);
int files_status(Thread *thread, int descriptor, struct stat *status);
/* Zero at the end. */
int64_t files_read(Thread *thread, int descriptor, void *bytes, size_t size, int64_t offset);
/* Writes all of `bytes`. Gives up the VM's lock meanwhile. */
int64_t files_write(Thread *thread, int descriptor, Text bytes);
/* As lseek(2), from SEEK_SET or SEEK_CUR. */
int64_t files_seek(Thread *thread, int descriptor, int64_t offset, int whence);
int64_t files_size(Thread *thread, int descriptor);
/* The bytes that are left, up to INT32_MAX. */
int64_t files_available(Thread *thread, int descriptor);

/* Opens a directory as a descriptor that only files_next_name reads. */
int files_open_listing(Thread *thread, const char *path);
/* The name lasts until the descriptor is closed, and is empty after the last. */
int files_next_name(Thread *thread, int descriptor, Text *name);

/* How many descriptors one VM may have. */
int files_limit();

#endif
