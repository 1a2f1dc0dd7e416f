/* Lists, finds and reads the files of a module image. ASan does not guard the end of a mapped file, so the
 * reader is included here and given the input where it lies. */
#include "source/image.c"

enum { MOST_TRIED = 8 };

static void try_module(const Image *image, const char *name)
{
    ImageSource source = {{"jrt:/fuzz", SOURCE_MODULE}, image, text_of(name)};
    Arena arena = {};
    Reader reader = {};
    FileList files;
    bool listed = image_files(&source, &arena, &files);
    for (size_t i = 0; listed && i < files.count && i < MOST_TRIED; i++) {
        Entry entry;
        Text bytes;
        Error *error = NULL;
        image_find(&source, files.items[i].name, &entry);
        image_package_module(image, text_before_last(files.items[i].name, '/'));
        if (image_read(&files.items[i].entry, &reader, &bytes, &error))
            free(text_copy(bytes));
        error_clear(&error);
    }
    reader_free(&reader);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Image image = {.start = data, .end = data + size};
    Error *error = NULL;
    if (read_header(&image, &error))
        for (size_t i = 0; i < image_module_count(&image) && i < MOST_TRIED; i++)
            try_module(&image, image_module_name(&image, i));
    error_clear(&error);
    return 0;
}
