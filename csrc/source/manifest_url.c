#include "source/manifest_url.h"

#include "source/spelling.h"

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

Text url_take(Text *list)
{
    const char *blanks = " \t\n\r\f";
    size_t start = 0;
    while (start < list->length && is_one_of(list->data[start], blanks))
        start++;
    size_t end = start;
    while (end < list->length && !is_one_of(list->data[end], blanks))
        end++;
    Text url = text_slice(*list, start, end);
    *list = text_after(*list, end);
    return url;
}

/* Takes "scheme:" off the front (RFC 3986, 3.1), and gives the scheme; "file" when there is none. */
static Text take_protocol(Text *url)
{
    for (size_t i = 0; i < url->length; i++) {
        char c = url->data[i];
        if (i && c == ':')
            return text_take_until(url, ':');
        if (!((c | 0x20) >= 'a' && (c | 0x20) <= 'z') && !(i && is_one_of(c, "0123456789+-.")))
            break;
    }
    return TEXT("file");
}

static bool is_known_protocol(Text protocol)
{
    static const char *const known[] = {"http", "https", "ftp", "jar", "jrt", "jmod", "mailto"};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (caseless_equal(protocol, text_of(known[i])))
            return true;
    }
    return false;
}

static bool append_decoded(Buffer *buffer, Text url)
{
    size_t start = buffer->length;
    bool escaped = false;
    for (size_t i = 0; i < url.length; i++) {
        char c = url.data[i];
        if (c == '%') {
            const char *hex = "0123456789abcdefABCDEF";
            if (url.length - i < 3 || !is_one_of(url.data[i + 1], hex) || !is_one_of(url.data[i + 2], hex))
                return false;
            c = (char)strtol((char[]){url.data[i + 1], url.data[i + 2], '\0'}, NULL, 16);
            i += 2;
            escaped = true;
        }
        buffer_append(buffer, (Text){&c, 1});
    }
    return !escaped || buffer->failed || is_standard_utf8(text_after(buffer_text(buffer), start));
}

UrlKind url_resolve(Text jar, Text url, Buffer *path)
{
    url = text_take_until(&url, '#');
    Text protocol = take_protocol(&url);
    if (!caseless_equal(protocol, TEXT("file")))
        return is_known_protocol(protocol) ? URL_REMOTE : URL_UNKNOWN_PROTOCOL;
    Buffer joined = {};
    if (text_starts_with(url, TEXT("//"))) {
        url = text_after(url, 2);
        Text host = text_take_until(&url, '/');
        if (host.length && !caseless_equal(host, TEXT("localhost")))
            return URL_REMOTE;
    } else if (!text_starts_with(url, TEXT("/"))) {
        buffer_append(&joined, url.length ? text_before_last(jar, '/') : jar);
    }
    if (url.length)
        buffer_append(&joined, TEXT("/"));
    UrlKind kind = append_decoded(&joined, url) ? URL_JAR : URL_BAD_ESCAPE;
    Text whole = buffer_text(&joined);
    if (kind == URL_JAR && text_contains(whole, '\0'))
        kind = URL_REMOTE;
    if (kind == URL_JAR && (text_ends_with(whole, TEXT("/")) || text_ends_with(whole, TEXT("/.")) ||
                            text_ends_with(whole, TEXT("/.."))))
        kind = URL_DIRECTORY;
    append_normal_path(path, whole);
    if (!path->length)
        buffer_append(path, TEXT("/"));
    path->failed |= joined.failed;
    buffer_free(&joined);
    return kind;
}
