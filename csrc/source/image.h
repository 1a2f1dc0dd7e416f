/* The JDK's lib/modules file (the jimage format). It is mapped, since a JDK is replaced and not rewritten.
 * An open image does not change, so everything here is thread-safe. */
#ifndef SOURCE_IMAGE_H
#define SOURCE_IMAGE_H

#include "base/arena.h"
#include "source/source.h"

typedef struct Image {
    const uint8_t *start, *end;
    const uint8_t *redirects, *offsets; /* `length` words each */
    const uint8_t *locations, *strings, *data;
    uint32_t length;
} Image;

/* One module's files. The `file` of each of its entries is a location in the image. */
typedef struct ImageSource {
    Source source;
    const Image *image;
    Text module;
} ImageSource;

/* An ERROR_IO holds only the reason. */
bool image_open(Image *image, const char *path, Error **error);
void image_close(Image *image);

/* How many modules it holds, and the name of each; "" where the image is corrupt. */
size_t image_module_count(const Image *image);
const char *image_module_name(const Image *image, size_t index);
/* The name of the module that has files in `package` ("java/lang"), or NULL. */
const char *image_package_module(const Image *image, Text package);

bool image_find(const ImageSource *source, Text name, Entry *entry);
/* Sorted by name, in `arena`. False when memory runs out. */
bool image_files(const ImageSource *source, Arena *arena, FileList *files);
void image_append_name(const Entry *entry, Buffer *name);
bool image_read(const Entry *entry, Reader *reader, Text *bytes, Error **error);

#endif
