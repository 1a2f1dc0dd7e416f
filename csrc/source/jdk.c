#include "source/jdk.h"

#include <dirent.h>
#include <sys/stat.h>

#include "source/kinds.h"
#include "source/modules.h"
#include "source/spelling.h"

struct Jdk {
    char *jre; /* JDK 8's folder that holds lib/rt.jar; NULL for a later JDK, which has `modules` */
    Modules modules;
};

static bool exists(Buffer *path, const char *folder, const char *name)
{
    struct stat status;
    path->length = 0; /* A failure stays, for the caller to see. */
    buffer_format(path, "%s/%s", folder, name);
    return !path->failed && stat(buffer_string(path), &status) == 0;
}

static bool open_library(Jdk *jdk, const char *home, Error **error)
{
    Buffer path = {};
    bool done;
    if (exists(&path, home, "lib/modules")) {
        done = modules_open(&jdk->modules, buffer_string(&path), error);
        if (!done && (*error)->kind == ERROR_IO)
            fail_with_context(error, ERROR_NO_JDK, "cannot use %s", buffer_string(&path));
    } else if (exists(&path, home, "jre/lib/rt.jar") || exists(&path, home, "lib/rt.jar")) {
        jdk->jre = text_copy(text_slice(buffer_text(&path), 0, path.length - strlen("/lib/rt.jar")));
        done = jdk->jre || fail_no_memory(error);
    } else if (path.failed) {
        done = fail_no_memory(error);
    } else {
        done =
            fail(error, ERROR_NO_JDK, "%s is not a JDK or JRE: it has neither lib/modules nor rt.jar", home);
    }
    buffer_free(&path);
    return done;
}

static void warn(Buffer *warnings, const char *format, ...) PRINTF_LIKE(2, 3);

static void warn(Buffer *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(warnings, format, arguments);
    va_end(arguments);
    buffer_append(warnings, (Text){"", 1});
}

/* NULL, with a warning, when no such module is resolved. */
static SystemModule *named_in_option(const Jdk *jdk, Text name, const char *option, Buffer *warnings)
{
    SystemModule *module = modules_find(&jdk->modules, name);
    if (module && module->resolved)
        return module;
    warn(warnings, "Unknown module: %.*s specified to %s", TEXT_ARGS(name), option);
    return NULL;
}

/* Applies "module/package=target,target". */
static bool add_grants(Jdk *jdk, const char *value, bool opens, Buffer *warnings, Error **error)
{
    const char *option = opens ? "--add-opens" : "--add-exports";
    Text targets = text_of(value), dotted = text_take_until(&targets, '='),
         name = text_take_until(&dotted, '/');
    if (!name.length || !dotted.length || !targets.length || text_contains(dotted, '/'))
        return fail(error, ERROR_VALUE, "Unable to parse %s <module>/<package>=<target>: %s", option, value);
    SystemModule *module = named_in_option(jdk, name, option, warnings);
    if (!module)
        return true;
    char *package = arena_string(&jdk->modules.describer.arena, dotted);
    if (!package)
        return fail_no_memory(error);
    for (char *dot = package; (dot = strchr(dot, '.'));)
        *dot = '/';
    if (jdk_system_module(jdk, text_of(package)) != &module->module) {
        warn(warnings, "package %.*s not in %s", TEXT_ARGS(dotted), module->module.name);
        return true;
    }
    while (targets.length) {
        Text target = text_take_until(&targets, ',');
        bool unnamed = text_equal(target, ALL_UNNAMED);
        const SystemModule *to =
            unnamed || !target.length ? NULL : named_in_option(jdk, target, option, warnings);
        Grant grant = {text_of(package), to ? to->source.module : ALL_UNNAMED, opens};
        if ((to || unnamed) && !module_grant(&jdk->modules.describer, module, grant))
            return fail_no_memory(error);
    }
    return true;
}

static bool apply_options(Jdk *jdk, const JdkOptions *options, Buffer *warnings, Error **error)
{
    if (!options || (!options->add_modules.count && !options->add_exports.count && !options->add_opens.count))
        return true;
    if (jdk->jre)
        return fail(error, ERROR_VALUE, "JDK 8 has no modules to add, export or open");
    bool done = modules_resolve(&jdk->modules, options->add_modules, error);
    for (size_t i = 0; done && i < options->add_exports.count; i++)
        done = add_grants(jdk, options->add_exports.items[i], false, warnings, error);
    for (size_t i = 0; done && i < options->add_opens.count; i++)
        done = add_grants(jdk, options->add_opens.items[i], true, warnings, error);
    return done;
}

Jdk *jdk_open(const char *home, const JdkOptions *options, Buffer *warnings, Error **error)
{
    Jdk *jdk = calloc(1, sizeof *jdk);
    if (!jdk) {
        fail_no_memory(error);
        return NULL;
    }
    if (open_library(jdk, home, error) && apply_options(jdk, options, warnings, error))
        return jdk;
    jdk_free(jdk);
    return NULL;
}

void jdk_free(Jdk *jdk)
{
    if (!jdk)
        return;
    modules_free(&jdk->modules);
    free(jdk->jre);
    free(jdk);
}

Release jdk_release(const Jdk *jdk)
{
    return jdk->jre ? RELEASE_8 : jdk->modules.release;
}

static bool add_if_present(ClassPath *path, const char *folder, const char *name, Error **error)
{
    Buffer file = {};
    bool done = exists(&file, folder, name) ? classpath_add(path, buffer_string(&file), error)
                                            : !file.failed || fail_no_memory(error);
    buffer_free(&file);
    return done;
}

bool jdk_add_boot_jars(const Jdk *jdk, ClassPath *path, Error **error)
{
    /* HotSpot's default sun.boot.class.path. Azul's builds add cat.jar. */
    static const char *const names[] = {"lib/resources.jar", "lib/rt.jar",  "lib/sunrsasign.jar",
                                        "lib/jsse.jar",      "lib/jce.jar", "lib/charsets.jar",
                                        "lib/jfr.jar",       "lib/cat.jar", "classes"};
    for (size_t i = 0; jdk->jre && i < COUNT_OF(names); i++) {
        if (!add_if_present(path, jdk->jre, names[i], error))
            return false;
    }
    return true;
}

static int is_extension(const struct dirent *file)
{
    return strcmp(file->d_name, ".") != 0 && strcmp(file->d_name, "..") != 0 &&
           strcmp(file->d_name, "meta-index") != 0;
}

static int compare_file_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Every file counts, whatever its suffix. The JVM takes them in the file system's order. */
static bool add_extension_directory(ClassPath *path, const char *directory, Error **error)
{
    struct dirent **files = NULL;
    int count = scandir(directory, &files, is_extension, compare_file_names);
    bool done = true;
    for (int i = 0; i < count; i++) {
        done = done && add_if_present(path, directory, files[i]->d_name, error);
        free(files[i]);
    }
    free((void *)files);
    return done;
}

bool jdk_add_extensions(const Jdk *jdk, const StringList *directories, ClassPath *path, Error **error)
{
    if (!jdk->jre)
        return true;
    Buffer own = {};
    buffer_format(&own, "%s/lib/ext", jdk->jre);
    const char *defaults[] = {buffer_string(&own), "/usr/java/packages/lib/ext"};
    StringList list = directories ? *directories : (StringList){defaults, COUNT_OF(defaults)};
    bool done = !own.failed || fail_no_memory(error);
    for (size_t i = 0; done && i < list.count; i++)
        done = add_extension_directory(path, list.items[i], error);
    buffer_free(&own);
    return done;
}

/* The name of the module that owns a package, or NULL. */
static const char *owner_name(const Jdk *jdk, Text package)
{
    return jdk->jre ? NULL : image_package_module(&jdk->modules.image, package);
}

bool jdk_package_module(Jdk *jdk, Text package, const Module **module, Error **error)
{
    *module = NULL;
    const char *name = owner_name(jdk, package);
    if (!name)
        return true;
    if (strcmp(name, jdk->modules.base->module.name) != 0 &&
        !modules_resolve(&jdk->modules, (StringList){}, error))
        return false;
    const SystemModule *owner = modules_find(&jdk->modules, text_of(name));
    if (owner && owner->resolved)
        *module = &owner->module;
    return true;
}

const Module *jdk_system_module(Jdk *jdk, Text package)
{
    Error *ignored = NULL;
    const char *name = owner_name(jdk, package);
    const SystemModule *owner =
        name && modules_list(&jdk->modules, &ignored) ? modules_find(&jdk->modules, text_of(name)) : NULL;
    error_clear(&ignored);
    return owner ? &owner->module : NULL;
}

bool jdk_modules(Jdk *jdk, const Module *const **modules, size_t *count, Error **error)
{
    bool done = jdk->jre || modules_resolve(&jdk->modules, (StringList){}, error);
    *modules = jdk->modules.resolved.items;
    *count = jdk->modules.resolved.count;
    return done;
}

static const SystemModule *system_module(const Module *module)
{
    return (const SystemModule *)module;
}

const Source *module_source(const Module *module)
{
    return &system_module(module)->source.source;
}

bool module_find(const Module *module, Text name, Entry *entry)
{
    return image_find(&system_module(module)->source, name, entry);
}

bool module_files(Jdk *jdk, const Module *module, FileList *files, Error **error)
{
    SystemModule *own = modules_find(&jdk->modules, text_of(module->name));
    if (!own->files.items && !image_files(&own->source, &jdk->modules.describer.arena, &own->files))
        return fail_no_memory(error);
    *files = own->files;
    return true;
}

/* At run time an open package counts as exported too. */
static bool grants(const Module *module, Text package, const Module *to, bool opens)
{
    if (!module || module == to || system_module(module)->open)
        return true;
    const NameIndex *index = &system_module(module)->grants;
    Text target = !to ? ALL_UNNAMED : to->role == ROLE_CUSTOM ? TEXT("") : system_module(to)->source.module;
    for (const NameNode *node = names_find(index, package); node; node = names_next(index, node)) {
        const Grant *grant = node->record;
        if ((grant->opens || !opens) && (!grant->target.length || text_equal(grant->target, target)))
            return true;
    }
    return false;
}

bool module_exports(const Module *module, Text package, const Module *to)
{
    return grants(module, package, to, false);
}

bool module_opens(const Module *module, Text package, const Module *to)
{
    return grants(module, package, to, true);
}

bool module_reads(const Module *module, const Module *other)
{
    if (!module || module == other)
        return true;
    const bool *reads = system_module(module)->reads;
    return other && reads && reads[system_module(other)->number];
}
