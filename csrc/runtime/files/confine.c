#include "runtime/files/confine.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "model/loader.h"
#include "runtime/java.h"
#include "source/classpath.h"

enum { MAX_LINKS = 40, MAX_REFUSALS = 20 };

/* One path being followed, a name at a time. realpath would not do: "/secret/../granted" would tell whether
 * /secret exists. */
typedef struct Walk {
    Thread *thread;
    Confinement *confinement;
    Place *place; /* its `real` is the part walked so far; empty at the root */
    char rest[PATH_MAX];
    size_t next;       /* in `rest` */
    size_t from_links; /* `rest` up to here is the text of links, which Java code did not choose */
    unsigned links;
} Walk;

static void grant_free(Grant *grant)
{
    free(grant->named);
    free(grant->real);
    *grant = (Grant){};
}

static void grants_truncate(GrantList *grants, size_t count)
{
    while (grants->count > count)
        grant_free(&grants->items[--grants->count]);
}

static bool grant_set(Thread *thread, Grant *grant, Text path)
{
    grant->named = text_copy(path);
    grant->real = grant->named ? realpath(grant->named, NULL) : NULL;
    return grant->named || fail_no_memory(&thread->error);
}

static const char *grant_real(Grant *grant)
{
    if (!grant->real)
        grant->real = realpath(grant->named, NULL);
    return grant->real;
}

static bool grants_add(Thread *thread, GrantList *grants, Text path)
{
    if (!VECTOR_RESERVE(grants, grants->count + 1))
        return fail_no_memory(&thread->error);
    return grant_set(thread, &grants->items[grants->count], path) && ++grants->count;
}

void confine_free(Confinement *confinement)
{
    grant_free(&confinement->home);
    grant_free(&confinement->directory);
    grants_truncate(&confinement->allowed, 0);
    grants_truncate(&confinement->class_paths, 0);
    table_free(&confinement->sights);
    buffer_free(&confinement->refused);
    free(confinement->allowed.items);
    free(confinement->class_paths.items);
}

const char *confine_directory(Thread *thread, Confinement *confinement)
{
    if (!confinement->directory.named) {
        Buffer path = {};
        string_append_standard(&path, runtime_of(thread),
                               GET(thread, NULL, "jdk/internal/util/StaticProperty.USER_DIR").o);
        if (check_buffer(thread, &path))
            grant_set(thread, &confinement->directory, path.length ? buffer_text(&path) : TEXT("/"));
        buffer_free(&path);
    }
    return confinement->directory.named;
}

static bool grant_options(Thread *thread, Confinement *confinement)
{
    if (confinement->home.named)
        return true;
    const RuntimeOptions *options = &runtime_of(thread)->options;
    for (const char *const *path = options->allow_read; path && *path; path++) {
        if (!grants_add(thread, &confinement->allowed, text_of(*path)))
            return false;
    }
    return grant_set(thread, &confinement->home, text_of(options->java_home));
}

/* The file or directory on disk that holds a source. */
static Text source_file(const Source *source)
{
    const char *inner = source->kind == SOURCE_ARCHIVE ? strstr(source->name, "!/") : NULL;
    for (; inner; inner = strstr(inner + 1, "!/")) {
        Text outer = {source->name, (size_t)(inner - source->name)};
        char *path = text_copy(outer);
        struct stat status;
        bool is_file = path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
        free(path);
        if (is_file)
            return outer;
    }
    return text_of(source->name);
}

/* A manifest's Class-Path can name any directory, "/" included, so only those that the host named count. */
static bool is_granted(const ClassPath *path, const Source *source)
{
    return source->kind == SOURCE_DIRECTORY ? classpath_was_added(path, source->name)
                                            : source->kind == SOURCE_ARCHIVE && !source_is_copy(source);
}

/* Brings the list up to date, keeping the grants at its start that have not changed. Loaders that Java code
 * made have no ClassPath, so they grant nothing. */
static void grant_class_paths(Thread *thread, GrantList *grants)
{
    size_t count = 0;
    for (size_t i = 0; i < thread->vm->loaders.count && !thread->error; i++) {
        const Loader *loader = thread->vm->loaders.items[i];
        const Source *source;
        for (size_t position = 0; loader->path; position++) {
            if (!classpath_source(loader->path, position, &source, &thread->error) || !source)
                break;
            if (!is_granted(loader->path, source))
                continue;
            Text file = source_file(source);
            if (count == grants->count || !text_equal(text_of(grants->items[count].named), file)) {
                grants_truncate(grants, count);
                if (!grants_add(thread, grants, file))
                    break;
            }
            count++;
        }
    }
    grants_truncate(grants, count);
}

static const Sight readable = SIGHT_READABLE, on_the_way = SIGHT_ON_THE_WAY;

/* Notes an absolute path, and that the directories above it are on the way. The root is the empty path. */
static void note_sight(Thread *thread, Table *sights, const char *name, const Sight *sight)
{
    Text path = strcmp(name, "/") == 0 ? TEXT("") : text_of(name);
    for (; !thread->error; path = text_before_last(path, '/'), sight = &on_the_way) {
        const Symbol *key = symbol_intern(thread->vm->symbols, path);
        if (key && sight == &on_the_way && table_get(sights, key))
            return;
        if (!key || !table_put(sights, key, (void *)sight))
            fail_no_memory(&thread->error);
    }
}

static void follow_class_paths(Thread *thread, Confinement *confinement)
{
    uint64_t version = 1 + thread->vm->path_changes + thread->vm->stats.loaders_unloaded;
    if (confinement->version == version)
        return;
    grant_class_paths(thread, &confinement->class_paths);
    table_free(&confinement->sights);
    for (size_t i = 0; i < confinement->class_paths.count; i++) {
        Grant *grant = &confinement->class_paths.items[i];
        if (grant_real(grant))
            note_sight(thread, &confinement->sights, grant->real, &readable);
        else
            version = 0; /* it may come back */
        note_sight(thread, &confinement->sights, grant->named, &on_the_way);
    }
    confinement->version = thread->error ? 0 : version;
}

static Sight noted_sight(const Walk *walk, Text path)
{
    const Symbol *key = symbol_find(walk->thread->vm->symbols, path);
    const Sight *sight = key ? table_get(&walk->confinement->sights, key) : NULL;
    return sight ? *sight : SIGHT_HIDDEN;
}

static Sight class_path_sight(const Walk *walk)
{
    Text real = text_of(walk->place->real);
    for (Text above = real; above.length;) {
        above = text_before_last(above, '/');
        if (noted_sight(walk, above) == SIGHT_READABLE)
            return SIGHT_READABLE;
    }
    return noted_sight(walk, real);
}

/* Whether `path` is `directory` or lies below it. */
static bool is_within(const char *path, const char *directory)
{
    if (!path || !directory)
        return false;
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

void confine_note_refusal(Confinement *confinement, const char *real)
{
    Buffer *refused = &confinement->refused;
    size_t count = 0;
    for (size_t at = 0; at < refused->length; at += strlen(refused->data + at) + 1) {
        if (++count == MAX_REFUSALS || strcmp(real, refused->data + at) == 0)
            return;
    }
    buffer_append(refused, (Text){real, strlen(real) + 1});
}

static Sight grant_sight(Grant *grant, const char *real)
{
    if (is_within(real, grant_real(grant)))
        return SIGHT_READABLE;
    return is_within(grant->real, real) || is_within(grant->named, real) ? SIGHT_ON_THE_WAY : SIGHT_HIDDEN;
}

static Sight widest_sight(Sight sight, const GrantList *grants, const char *real)
{
    for (size_t i = 0; i < grants->count && sight != SIGHT_READABLE; i++) {
        Sight other = grant_sight(&grants->items[i], real);
        sight = other > sight ? other : sight;
    }
    return sight;
}

/* Class paths come last, because listing one opens all its jars. */
static Sight judge(Walk *walk)
{
    Confinement *confinement = walk->confinement;
    const char *real = walk->place->real;
    Sight sight = widest_sight(grant_sight(&confinement->home, real), &confinement->allowed, real);
    if (sight == SIGHT_READABLE)
        return sight;
    follow_class_paths(walk->thread, confinement);
    if (is_within(confinement->directory.real, real))
        sight = SIGHT_ON_THE_WAY;
    Sight other = class_path_sight(walk);
    return other > sight ? other : sight;
}

/* The true reason for a failure is told only where Java code may look. */
static int refuse(Walk *walk, int code)
{
    return judge(walk) == SIGHT_READABLE ? code : ENOENT;
}

static void go_up(Place *place)
{
    place->real[text_before_last(text_of(place->real), '/').length] = '\0';
}

/* Distributions move parts of a JDK elsewhere, such as its configuration to /etc, and leave links. */
static bool grant_jdk_link(Walk *walk)
{
    GrantList *allowed = &walk->confinement->allowed;
    const char *link = walk->place->real;
    if (!is_within(link, walk->confinement->home.real))
        return true;
    for (size_t i = 0; i < allowed->count; i++) {
        if (strcmp(allowed->items[i].named, link) == 0)
            return true;
    }
    return grants_add(walk->thread, allowed, text_of(link));
}

/* Puts the text of the link that the walk stands on before what is left. */
static int follow_link(Walk *walk)
{
    char target[PATH_MAX];
    if (++walk->links > MAX_LINKS)
        return refuse(walk, ELOOP);
    ssize_t length = readlink(walk->place->real, target, sizeof target);
    if (length <= 0)
        return refuse(walk, length ? errno : ENOENT);
    size_t left = strlen(walk->rest + walk->next) + 1;
    if ((size_t)length + left > sizeof walk->rest)
        return refuse(walk, ENAMETOOLONG);
    if (!grant_jdk_link(walk))
        return ENOMEM;
    memmove(walk->rest + length, walk->rest + walk->next, left);
    memcpy(walk->rest, target, (size_t)length);
    walk->from_links = (size_t)length + (walk->from_links > walk->next ? walk->from_links - walk->next : 0);
    walk->next = 0;
    go_up(walk->place);
    if (target[0] == '/')
        walk->place->real[0] = '\0';
    return 0;
}

static int step(Walk *walk, Text name, bool follow)
{
    Place *place = walk->place;
    if (text_equal(name, TEXT(".")))
        return 0;
    if (text_equal(name, TEXT(".."))) {
        if (walk->next > walk->from_links && judge(walk) == SIGHT_HIDDEN)
            return ENOENT;
        go_up(place);
        return 0;
    }
    size_t length = strlen(place->real);
    if (length + name.length + 2 > sizeof place->real)
        return refuse(walk, ENAMETOOLONG);
    (void)snprintf(place->real + length, sizeof place->real - length, "/%.*s", TEXT_ARGS(name));
    /* It holds the host's memory, environment and descriptors, so not even a grant of "/" covers it. */
    if (strcmp(place->real, "/proc") == 0)
        return ENOENT;
    if (lstat(place->real, &place->status) != 0)
        return refuse(walk, errno);
    bool is_last = walk->next == strlen(walk->rest);
    if (S_ISLNK(place->status.st_mode) && (follow || !is_last))
        return follow_link(walk);
    return is_last || S_ISDIR(place->status.st_mode) ? 0 : refuse(walk, ENOTDIR);
}

static int walk_all(Walk *walk, bool follow)
{
    Place *place = walk->place;
    for (;;) {
        walk->next += strspn(walk->rest + walk->next, "/");
        Text name = {walk->rest + walk->next, strcspn(walk->rest + walk->next, "/")};
        if (!name.length)
            break;
        walk->next += name.length;
        int code = step(walk, name, follow);
        if (code)
            return code;
    }
    place->sight = judge(walk);
    if (place->sight == SIGHT_HIDDEN)
        confine_note_refusal(walk->confinement, place->real);
    if (place->sight == SIGHT_HIDDEN || walk->thread->error)
        return ENOENT;
    if (!place->real[0])
        memcpy(place->real, "/", 2);
    return lstat(place->real, &place->status) == 0 ? 0 : errno;
}

int confine_find(Thread *thread, Confinement *confinement, const char *path, bool follow, Place *place)
{
    if (strcmp(path, "/dev/random") == 0 || strcmp(path, "/dev/urandom") == 0) {
        *place = (Place){.status = {.st_mode = S_IFCHR | 0444}, .sight = SIGHT_READABLE, .is_random = true};
        memcpy(place->real, path, strlen(path));
        return 0;
    }
    if (thread->error || !grant_options(thread, confinement) || !confine_directory(thread, confinement))
        return ENOMEM;
    if (!path[0])
        return ENOENT;
    Walk walk = {.thread = thread, .confinement = confinement, .place = place};
    const char *start = path[0] == '/' ? "" : confinement->directory.named;
    size_t length = strlen(start);
    if (length + strlen(path) + 2 > sizeof walk.rest)
        return ENAMETOOLONG;
    memcpy(walk.rest, start, length);
    walk.rest[length] = '/';
    memcpy(walk.rest + length + 1, path, strlen(path));
    place->real[0] = '\0';
    place->is_random = false;
    return walk_all(&walk, follow);
}
