/* The URLs of a manifest's Class-Path, resolved as java.net.URL resolves them against a jar's file: URL. */
#ifndef SOURCE_MANIFEST_URL_H
#define SOURCE_MANIFEST_URL_H

#include "base/buffer.h"

typedef enum UrlKind {
    URL_JAR,
    URL_DIRECTORY,        /* it ends in a slash */
    URL_REMOTE,           /* it names no local file */
    URL_BAD_ESCAPE,       /* a % that does not start an escape of UTF-8 */
    URL_UNKNOWN_PROTOCOL, /* such as "C:/lib/a.jar" */
} UrlKind;

/* Takes the next URL off the front of a Class-Path value. It is empty at the end. */
Text url_take(Text *list);
/* For a jar or a directory, appends its absolute path. */
UrlKind url_resolve(Text jar, Text url, Buffer *path);

#endif
