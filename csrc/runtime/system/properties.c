/* The system properties: the VM's own, the user's, and those that describe the host. */
#include <locale.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "runtime/system/system.h"

#include "model/loader.h"
#include "source/classpath.h"

typedef struct Property {
    const char *name, *value;
} Property;

static const Property fixed_properties[] = {
    {"java.vm.specification.name", "Java Virtual Machine Specification"},
    {"java.vm.specification.vendor", "Oracle Corporation"},
    {"java.vm.name", "classloader 64-Bit VM"},
    {"java.vm.vendor", "classloader"},
    {"java.vm.info", "interpreted mode"},
    {"java.library.path", ""},
    {"jdk.debug", "release"},
    {"sun.misc.unsafe.memory.access", "allow"},
};

/* Names and values in turn, each ending in NUL. */
typedef struct Pairs {
    Buffer text;
    size_t count;
} Pairs;

static void end_item(Pairs *pairs)
{
    buffer_append(&pairs->text, (Text){"", 1});
    pairs->count++;
}

PRINTF_LIKE(2, 3) static void add_item(Pairs *pairs, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&pairs->text, format, arguments);
    va_end(arguments);
    end_item(pairs);
}

static void add_pair(Pairs *pairs, const char *name, const char *value)
{
    add_item(pairs, "%s", name);
    add_item(pairs, "%s", value);
}

static void add_module_option(Pairs *pairs, const char *option, const char *const *values)
{
    for (size_t i = 0; values && values[i]; i++) {
        add_item(pairs, "jdk.module.%s.%zu", option, i);
        add_item(pairs, "%s", values[i]);
    }
}

static void add_versions(Thread *thread, Pairs *pairs)
{
    add_item(pairs, "java.vm.specification.version");
    add_item(pairs, "%d", thread->vm->feature);
    initialize_class(thread, known_class(thread, "java/lang/VersionProps"));
    add_item(pairs, "java.vm.version");
    string_append(&pairs->text, runtime_of(thread),
                  GET(thread, NULL, "java/lang/VersionProps.java_runtime_version").o);
    end_item(pairs);
}

/* A later pair overrides an earlier one. */
static void gather_vm_properties(Thread *thread, Pairs *pairs)
{
    const RuntimeOptions *options = &runtime_of(thread)->options;
    for (size_t i = 0; i < COUNT_OF(fixed_properties); i++)
        add_pair(pairs, fixed_properties[i].name, fixed_properties[i].value);
    add_versions(thread, pairs);
    add_item(pairs, "sun.boot.library.path");
    add_item(pairs, "%s/lib", options->java_home);
    add_item(pairs, "java.class.path");
    classpath_describe(thread->vm->app->path, &pairs->text);
    end_item(pairs);
    /* The loaders have settled which JDK and modules there are, and Java must agree with them. */
    for (const char *const *pair = options->properties; pair && *pair; pair += 2)
        if (!text_starts_with(text_of(*pair), TEXT("jdk.module.")))
            add_pair(pairs, pair[0], pair[1]);
    add_pair(pairs, "java.home", options->java_home);
    add_module_option(pairs, "addmods", options->add_modules);
    add_module_option(pairs, "addexports", options->add_exports);
    add_module_option(pairs, "addopens", options->add_opens);
}

NATIVE(vm_properties)
{
    Pairs pairs = {};
    gather_vm_properties(thread, &pairs);
    check_buffer(thread, &pairs.text);
    Object *array = string_array_new(thread, (int64_t)pairs.count);
    const char *item = pairs.text.data;
    for (size_t i = 0; array && i < pairs.count; i++, item += strlen(item) + 1)
        array_set(array, i, string_new(thread, text_of(item)));
    buffer_free(&pairs.text);
    return object_value(array);
}

/* `index` is the literal of the constant that says where this JDK wants the value, if it does. */
static void place(Thread *thread, Object *array, const char *index, Text value)
{
    const Field *field = known_field(thread, index);
    if (field && value.length)
        array_set(array, (size_t)field_get(thread, NULL, field).i, string_new(thread, value));
}

#define INDEX(name) "jdk/internal/util/SystemProps$Raw._" name "_NDX"

static const Property fixed_platform_properties[] = {
    {INDEX("file_separator"), "/"},
    {INDEX("path_separator"), ":"},
    {INDEX("line_separator"), "\n"},
    {INDEX("java_io_tmpdir"), "/tmp"},
    {INDEX("file_encoding"), "UTF-8"},
    {INDEX("native_encoding"), "UTF-8"},
    {INDEX("sun_jnu_encoding"), "UTF-8"},
    {INDEX("sun_arch_data_model"), "64"},
    {INDEX("sun_cpu_endian"), __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "big" : "little"},
    {INDEX("sun_io_unicode_encoding"),
     __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "UnicodeBig" : "UnicodeLittle"},
};

/* The name that the environment gives a category's locale, such as "de_CH.UTF-8"; "C" unless it is installed.
 */
static const char *locale_name(const char *category)
{
    locale_t installed = newlocale(LC_ALL_MASK, "", (locale_t)0);
    if (!installed)
        return "C";
    freelocale(installed);
    const char *variables[] = {"LC_ALL", category, "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = getenv(variables[i]);
        if (name && *name)
            return name;
    }
    return "C";
}

static void place_locale(Thread *thread, Object *array, const char *category, const char *language_index,
                         const char *country_index)
{
    const char *name = locale_name(category);
    Text language = {name, strcspn(name, "_.@")};
    bool plain = text_equal(language, TEXT("C")) || text_equal(language, TEXT("POSIX"));
    place(thread, array, language_index, plain ? TEXT("en") : language);
    const char *rest = strpbrk(name, "_.@");
    if (rest && *rest == '_')
        place(thread, array, country_index, (Text){rest + 1, strcspn(rest + 1, ".@")});
}

static void place_user(Thread *thread, Object *array)
{
    char room[4096];
    struct passwd record, *user = NULL;
    getpwuid_r(getuid(), &record, room, sizeof room, &user);
    place(thread, array, INDEX("user_name"), text_of(user ? user->pw_name : "?"));
    place(thread, array, INDEX("user_home"), text_of(user && *user->pw_dir ? user->pw_dir : "?"));
    /* The library insists on one, even when the process's own has been deleted. */
    place(thread, array, INDEX("user_dir"), text_of(getcwd(room, sizeof room) ? room : "/"));
}

NATIVE(platform_properties)
{
    Object *array =
        string_array_new(thread, GET(thread, NULL, "jdk/internal/util/SystemProps$Raw.FIXED_LENGTH").i);
    for (size_t i = 0; i < COUNT_OF(fixed_platform_properties); i++)
        place(thread, array, fixed_platform_properties[i].name, text_of(fixed_platform_properties[i].value));
    struct utsname system = {};
    uname(&system);
    place(thread, array, INDEX("os_name"), text_of(system.sysname));
    place(thread, array, INDEX("os_version"), text_of(system.release));
    place(thread, array, INDEX("os_arch"),
          text_of(strcmp(system.machine, "x86_64") ? system.machine : "amd64"));
    place_locale(thread, array, "LC_MESSAGES", INDEX("display_language"), INDEX("display_country"));
    place_locale(thread, array, "LC_CTYPE", INDEX("format_language"), INDEX("format_country"));
    place_user(thread, array);
    return object_value(array);
}

const Native properties_natives[] = {
    OF_CLASS("jdk/internal/util/SystemProps$Raw"),
    BIND("vmProperties()[Ljava/lang/String;", vm_properties),
    BIND("platformProperties()[Ljava/lang/String;", platform_properties),
    {},
};
