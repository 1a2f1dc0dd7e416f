/* What Java code may see of the file system: the JDK, the class paths that the host made, and `allow_read`.
 * Paths are judged by where they really lead, and what is not granted looks absent. */
#ifndef RUNTIME_FILES_CONFINE_H
#define RUNTIME_FILES_CONFINE_H

#include <limits.h>
#include <sys/stat.h>

#include "runtime/runtime.h"

typedef enum Sight {
    SIGHT_HIDDEN,
    SIGHT_ON_THE_WAY, /* it leads to something granted: it exists, and cannot be opened or listed */
    SIGHT_READABLE,
} Sight;

typedef struct Grant {
    char *named; /* as the host spelled it */
    char *real;  /* NULL while there is no such file */
} Grant;

typedef VECTOR(Grant) GrantList;

/* Zero is ready for use. */
typedef struct Confinement {
    Grant home, directory; /* the JDK; the working directory, which is only on the way */
    GrantList allowed;     /* `allow_read`, and the targets of the JDK's links */
    GrantList class_paths; /* as last seen */
    Table sights;          /* the symbol of each of those, and of each directory above one, to its Sight */
    uint64_t version;      /* of the class paths then; 0 if they are still to be seen */
    Buffer refused;        /* the first few files that exist and were withheld; each ends in NUL */
} Confinement;

typedef struct Place {
    char real[PATH_MAX];
    struct stat status;
    Sight sight;
    bool is_random; /* /dev/random or /dev/urandom, which the VM serves itself */
} Place;

/* Finds a file that is not hidden. A link at the end is followed if `follow` is set. Gives 0 or an errno,
 * and may set the thread's error besides. */
int confine_find(Thread *thread, Confinement *confinement, const char *path, bool follow, Place *place);
/* What relative paths start from: `user.dir` as it was at boot. NULL with an error. */
const char *confine_directory(Thread *thread, Confinement *confinement);
/* Remembers, for the host alone, that a file which exists was withheld. */
void confine_note_refusal(Confinement *confinement, const char *real);
void confine_free(Confinement *confinement);

#endif
