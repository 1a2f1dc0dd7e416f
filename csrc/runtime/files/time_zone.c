/* The host's time zone, which is Java's default unless the property user.timezone names another. */
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "runtime/natives/natives.h"

static Text without_prefix(Text text, Text prefix)
{
    return text_starts_with(text, prefix) ? text_slice(text, prefix.length, text.length) : text;
}

NATIVE(zone_name)
{
    char target[PATH_MAX] = {};
    const char *name = getenv("TZ"); // NOLINT(concurrency-mt-unsafe): localtime reads it likewise
    if (!name || !*name) {
        name = readlink("/etc/localtime", target, sizeof target - 1) > 0 ? strstr(target, "zoneinfo/") : NULL;
        if (!name)
            return NO_VALUE;
        name += strlen("zoneinfo/");
    }
    return object_value(
        string_new(thread, without_prefix(without_prefix(text_of(name), TEXT(":")), TEXT("posix/"))));
}

/* For a name that Java does not know. */
NATIVE(zone_offset)
{
    struct tm local;
    time_t now = time(NULL);
    tzset();
    int minutes = localtime_r(&now, &local) ? (int)(local.tm_gmtoff / 60) : 0;
    Buffer name = {};
    buffer_append(&name, TEXT("GMT"));
    if (minutes)
        buffer_format(&name, "%c%02d:%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
    return object_value(string_of_buffer(thread, &name));
}

const Native time_zone_natives[] = {
    OF_CLASS("java/util/TimeZone"),
    BIND("getSystemTimeZoneID(Ljava/lang/String;)Ljava/lang/String;", zone_name),
    BIND("getSystemGMTOffsetID()Ljava/lang/String;", zone_offset),
    {},
};
