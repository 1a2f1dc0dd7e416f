#include "source/image.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"
#include "source/kinds.h"
#include "source/names.h"
#include "source/spelling.h"
#include "source/storage.h"

#define IMAGE_MAGIC 0xCAFEDADAU
#define PACKED_MAGIC 0xCAFEFAFAU

/* The header's words, which like the tables are in the platform's byte order. */
enum { WORD_MAGIC, WORD_VERSION, WORD_LENGTH = 4, WORD_LOCATIONS_SIZE, WORD_STRINGS_SIZE, HEADER_WORDS };
enum { IMAGE_VERSION = 0x10000, HASH_PRIME = 0x01000193, LONGEST_PACKAGE = 512 };
/* What precedes a compressed file. */
enum { PACKED_PLAIN_SIZE = 12, PACKED_METHOD = 20, PACKED_HEADER_SIZE = 29 };

/* A location's attributes. The first four are offsets of strings: "/MODULE/PARENT/BASE.EXTENSION". */
enum { AT_MODULE = 1, AT_PARENT, AT_BASE, AT_EXTENSION, AT_OFFSET, AT_PACKED_SIZE, AT_SIZE, AT_COUNT };

typedef struct Location {
    uint64_t at[AT_COUNT];
} Location;

static uint32_t word_at(const void *words, size_t index)
{
    uint32_t word;
    memcpy(&word, (const char *)words + index * sizeof word, sizeof word);
    return word;
}

static bool read_header(Image *image, Error **error)
{
    Cursor in = {image->start, image->end, false};
    const uint8_t *header = cursor_take(&in, HEADER_WORDS * sizeof(uint32_t));
    if (!header || word_at(header, WORD_MAGIC) != IMAGE_MAGIC)
        return fail(error, ERROR_IO, "it is not a module image for this platform");
    uint32_t version = word_at(header, WORD_VERSION);
    if (version != IMAGE_VERSION)
        return fail(error, ERROR_IO, "its format, version %u.%u, is unknown", version >> 16,
                    version & 0xFFFF);
    image->length = word_at(header, WORD_LENGTH);
    image->redirects = cursor_take(&in, image->length * sizeof(uint32_t));
    image->offsets = cursor_take(&in, image->length * sizeof(uint32_t));
    image->locations = cursor_take(&in, word_at(header, WORD_LOCATIONS_SIZE));
    image->strings = cursor_take(&in, word_at(header, WORD_STRINGS_SIZE));
    image->data = in.at;
    /* A final NUL makes every offset into the strings safe to read from. */
    if (in.overrun || !image->length || image->data == image->strings || image->data[-1])
        return fail(error, ERROR_IO, "it is cut short or corrupt");
    return true;
}

bool image_open(Image *image, const char *path, Error **error)
{
    struct stat status;
    int descriptor = file_open(path, &status, error);
    if (descriptor < 0)
        return false;
    void *start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    int code = errno;
    close(descriptor);
    if (start == MAP_FAILED && code == ENOMEM)
        return fail_no_memory(error);
    if (start == MAP_FAILED)
        return fail(error, ERROR_IO, "%s", status.st_size ? strerror(code) : "it is empty");
    *image = (Image){.start = start, .end = (uint8_t *)start + status.st_size};
    return read_header(image, error);
}

void image_close(Image *image)
{
    if (image->start)
        munmap((void *)image->start, (size_t)(image->end - image->start));
}

static const char *string_at(const Image *image, uint64_t offset)
{
    return offset < (uint64_t)(image->data - image->strings) ? (const char *)image->strings + offset : "";
}

/* An offset out of range gives a location with no attributes. */
static const uint8_t *location_at(const Image *image, uint32_t offset)
{
    return offset < (size_t)(image->strings - image->locations) ? image->locations + offset : image->strings;
}

/* Each attribute is a byte with its kind and length, then a big-endian value. Kind 0 ends them. */
static Location decode(const Image *image, const uint8_t *bytes)
{
    Location location = {};
    Cursor in = {bytes, image->strings, false};
    for (uint8_t tag; (tag = cursor_u1(&in)) >> 3 && tag >> 3 < AT_COUNT;) {
        uint64_t value = 0;
        for (int i = 0; i <= (tag & 7); i++)
            value = value << 8 | cursor_u1(&in);
        location.at[tag >> 3] = value;
    }
    return location;
}

static uint32_t hash_more(uint32_t hash, Text text)
{
    for (size_t i = 0; i < text.length; i++)
        hash = (hash * HASH_PRIME) ^ (uint8_t)text.data[i];
    return hash;
}

static uint32_t slot_of(const Image *image, uint32_t seed, Text module, Text name)
{
    if (module.length)
        seed = hash_more(hash_more(hash_more(seed, TEXT("/")), module), TEXT("/"));
    return (hash_more(seed, name) & INT32_MAX) % image->length;
}

static bool take_prefix(Text *text, Text prefix)
{
    if (!text_starts_with(*text, prefix))
        return false;
    *text = text_after(*text, prefix.length);
    return true;
}

static bool has_name(const Image *image, const Location *location, Text module, Text name)
{
    Text parent = text_of(string_at(image, location->at[AT_PARENT]));
    Text extension = text_of(string_at(image, location->at[AT_EXTENSION]));
    return (!parent.length || (take_prefix(&name, parent) && take_prefix(&name, TEXT("/")))) &&
           take_prefix(&name, text_of(string_at(image, location->at[AT_BASE]))) &&
           (!extension.length || take_prefix(&name, TEXT("."))) && text_equal(name, extension) &&
           text_equal(module, text_of(string_at(image, location->at[AT_MODULE])));
}

/* Looks "/MODULE/NAME" up in the perfect hash table, where an absent key also lands on some entry. */
static const uint8_t *look_up(const Image *image, Text module, Text name, Location *location)
{
    int32_t redirect = (int32_t)word_at(image->redirects, slot_of(image, HASH_PRIME, module, name));
    if (!redirect)
        return NULL;
    uint32_t slot = redirect < 0 ? ~(uint32_t)redirect : slot_of(image, (uint32_t)redirect, module, name);
    if (slot >= image->length)
        return NULL;
    const uint8_t *bytes = location_at(image, word_at(image->offsets, slot));
    *location = decode(image, bytes);
    return has_name(image, location, module, name) ? bytes : NULL;
}

/* Its `data` is NULL when it lies outside the file. */
static Text stored_bytes(const Image *image, const Location *location)
{
    uint64_t room = (uint64_t)(image->end - image->data), offset = location->at[AT_OFFSET];
    uint64_t size = location->at[AT_PACKED_SIZE] ? location->at[AT_PACKED_SIZE] : location->at[AT_SIZE];
    if (offset > room || size > room - offset)
        return (Text){};
    return (Text){(const char *)image->data + offset, size};
}

/* The contents of one of the image's own folders, which are never compressed; empty when there is none. */
static Text folder_words(const Image *image, Text module, Text name)
{
    Location location;
    return look_up(image, module, name, &location) ? stored_bytes(image, &location) : (Text){};
}

size_t image_module_count(const Image *image)
{
    return folder_words(image, TEXT(""), TEXT("/modules")).length / sizeof(uint32_t);
}

const char *image_module_name(const Image *image, size_t index)
{
    Text children = folder_words(image, TEXT(""), TEXT("/modules"));
    if (index >= children.length / sizeof(uint32_t))
        return "";
    return string_at(image, decode(image, location_at(image, word_at(children.data, index))).at[AT_BASE]);
}

const char *image_package_module(const Image *image, Text package)
{
    char dotted[LONGEST_PACKAGE];
    if (!package.length || package.length > sizeof dotted || text_contains(package, '.'))
        return NULL;
    for (size_t i = 0; i < package.length; i++)
        dotted[i] = (char)(package.data[i] == '/' ? '.' : package.data[i]);
    /* Pairs of words, for each module with such a folder: whether it holds no file, and the module's name. */
    Text pairs = folder_words(image, TEXT("packages"), (Text){dotted, package.length});
    for (size_t i = 0; i + 1 < pairs.length / sizeof(uint32_t); i += 2) {
        if (!word_at(pairs.data, i))
            return string_at(image, word_at(pairs.data, i + 1));
    }
    return NULL;
}

bool image_find(const ImageSource *source, Text name, Entry *entry)
{
    Location location;
    const uint8_t *bytes = look_up(source->image, source->module, name, &location);
    *entry = bytes ? entry_of(&source->source, bytes, location.at[AT_SIZE]) : (Entry){};
    return bytes;
}

void image_append_name(const Entry *entry, Buffer *name)
{
    const Image *image = ((const ImageSource *)entry->source)->image;
    Location location = decode(image, entry->file);
    const char *parent = string_at(image, location.at[AT_PARENT]);
    const char *extension = string_at(image, location.at[AT_EXTENSION]);
    buffer_format(name, "%s%s%s%s%s", parent, *parent ? "/" : "", string_at(image, location.at[AT_BASE]),
                  *extension ? "." : "", extension);
}

bool image_files(const ImageSource *source, Arena *arena, FileList *files)
{
    const Image *image = source->image;
    VECTOR(File) found = {};
    Buffer name = {};
    bool done = true;
    for (uint32_t slot = 0; done && slot < image->length; slot++) {
        const uint8_t *bytes = location_at(image, word_at(image->offsets, slot));
        Location location = decode(image, bytes);
        if (!text_equal(text_of(string_at(image, location.at[AT_MODULE])), source->module))
            continue;
        File file = {.entry = entry_of(&source->source, bytes, location.at[AT_SIZE])};
        buffer_clear(&name);
        image_append_name(&file.entry, &name);
        file.name = (Text){arena_string(arena, buffer_text(&name)), name.length};
        done = !name.failed && file.name.data && VECTOR_PUSH(&found, file);
    }
    if (found.count)
        qsort(found.items, found.count, sizeof(File), names_compare);
    *files =
        (FileList){done ? arena_copy(arena, found.items, found.count * sizeof(File)) : NULL, found.count};
    free(found.items);
    buffer_free(&name);
    return files->items;
}

static bool is_packed(Text bytes)
{
    return bytes.length >= PACKED_HEADER_SIZE && word_at(bytes.data, 0) == PACKED_MAGIC;
}

bool image_read(const Entry *entry, Reader *reader, Text *bytes, Error **error)
{
    const Image *image = ((const ImageSource *)entry->source)->image;
    Location location = decode(image, entry->file);
    *bytes = stored_bytes(image, &location);
    if (!bytes->data || (location.at[AT_PACKED_SIZE] && !is_packed(*bytes)))
        return fail(error, ERROR_IO, "the image is cut short or corrupt");
    if (!location.at[AT_PACKED_SIZE])
        return true;
    uint64_t size;
    memcpy(&size, bytes->data + PACKED_PLAIN_SIZE, sizeof size);
    if (size > SOURCE_MAX_ENTRY_SIZE)
        return fail_too_large(error, SOURCE_MAX_ENTRY_SIZE);
    if (!strcmp(string_at(image, word_at(bytes->data + PACKED_METHOD, 0)), "zip")) {
        *bytes = text_after(*bytes, PACKED_HEADER_SIZE);
        if (!reader_inflate(reader, PACKING_ZLIB, size, bytes, error))
            return false;
        if (!is_packed(*bytes))
            return true;
    }
    return fail(error, ERROR_IO,
                "the image was linked with string sharing (jlink --compress=1), and only zip "
                "compression can be read");
}
