/* Parses a manifest by the oldest and the newest rules, and resolves its Class-Path. */
#include "source/manifest.h"

#include "source/manifest_url.h"

static void try_manifest(Text input, int feature)
{
    Manifest manifest = {};
    Buffer path = {};
    if (!manifest_parse(&manifest, input, feature))
        abort();
    for (size_t i = 0; i < manifest.sections.count; i++)
        manifest_value(&manifest, manifest.sections.items[i].name, TEXT("Sealed"));
    Text urls = manifest_main_value(&manifest, TEXT("Class-Path"));
    for (Text url; urls.length && (url = url_take(&urls)).length; buffer_clear(&path))
        url_resolve(TEXT("/lib/app.jar"), url, &path);
    buffer_free(&path);
    manifest_free(&manifest);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_manifest((Text){(const char *)data, size}, 8);
    try_manifest((Text){(const char *)data, size}, 25);
    return 0;
}
