#include "source/source.h"

#include <libdeflate.h>
#include <zlib.h>

#include "source/directory.h"
#include "source/image.h"
#include "source/jar.h"

void *path_source_new(size_t size, SourceKind kind, Text name, Error **error)
{
    PathSource *source = calloc(1, size);
    const char *copy = source ? arena_string(&source->arena, name) : NULL;
    if (!copy) {
        free(source);
        fail_no_memory(error);
        return NULL;
    }
    source->source = (Source){copy, kind};
    return source;
}

void path_source_free(PathSource *source)
{
    if (source->source.kind == SOURCE_ARCHIVE)
        jar_release((Jar *)source);
    else if (source->source.kind == SOURCE_DIRECTORY)
        directory_release((Directory *)source);
    arena_free(&source->arena);
    free(source);
}

void reader_free(Reader *reader)
{
    buffer_free(&reader->window.bytes);
    buffer_free(&reader->packed);
    buffer_free(&reader->plain);
    libdeflate_free_decompressor(reader->inflater);
    *reader = (Reader){};
}

bool fail_too_large(Error **error, size_t limit)
{
    return fail(error, ERROR_LIMIT, "it is larger than the limit of %zu MiB", limit >> 20);
}

bool fail_with_context(Error **error, ErrorKind kind, const char *format, ...)
{
    Buffer message = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    buffer_format(&message, ": %s", (*error)->message);
    if (message.failed)
        fail_no_memory(error);
    else
        fail(error, kind, "%s", buffer_string(&message));
    buffer_free(&message);
    return false;
}

bool take_recorded_size(Text *bytes, uint64_t size, Error **error)
{
    if (bytes->length < size)
        return fail(error, ERROR_IO, "its data ends before the size that is recorded for it");
    bytes->length = size;
    return true;
}

/* Fills `plain` and looks no further, which libdeflate cannot do. Says how many bytes there were. */
static bool inflate_start(Packing packing, Text packed, char *plain, size_t *size, Error **error)
{
    z_stream stream = {.next_in = (Bytef *)packed.data,
                       .avail_in = (uInt)packed.length,
                       .next_out = (Bytef *)plain,
                       .avail_out = (uInt)*size};
    if (inflateInit2(&stream, packing == PACKING_ZLIB ? MAX_WBITS : -MAX_WBITS) != Z_OK)
        return fail_no_memory(error);
    int status = inflate(&stream, Z_FINISH);
    *size -= stream.avail_out;
    bool whole = status == Z_STREAM_END || (status == Z_BUF_ERROR && !stream.avail_out);
    inflateEnd(&stream);
    if (status == Z_MEM_ERROR)
        return fail_no_memory(error);
    return whole || fail(error, ERROR_IO, "its compressed data is corrupt");
}

bool reader_inflate(Reader *reader, Packing packing, uint64_t size, Text *bytes, Error **error)
{
    /* libdeflate decodes slowly once it is within a few hundred bytes of the end of its room. */
    constexpr size_t SLACK = 512;
    if (!reader->inflater)
        reader->inflater = libdeflate_alloc_decompressor();
    buffer_clear(&reader->plain);
    char *plain = buffer_extend(&reader->plain, size + SLACK);
    if (!reader->inflater || !plain)
        return fail_no_memory(error);
    size_t actual = 0;
    enum libdeflate_result result =
        (packing == PACKING_ZLIB ? libdeflate_zlib_decompress : libdeflate_deflate_decompress)(
            reader->inflater, bytes->data, bytes->length, plain, size + SLACK, &actual);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
        actual = size;
        if (!inflate_start(packing, *bytes, plain, &actual, error))
            return false;
    } else if (result != LIBDEFLATE_SUCCESS) {
        return fail(error, ERROR_IO, "its compressed data is corrupt");
    }
    *bytes = (Text){plain, actual};
    return take_recorded_size(bytes, size, error);
}

void entry_append_name(const Entry *entry, Buffer *name)
{
    if (entry->source->kind == SOURCE_MODULE)
        image_append_name(entry, name);
    else if (entry->source->kind == SOURCE_ARCHIVE)
        buffer_append(name, jar_entry_name(entry));
    else
        buffer_append(name, *(const Text *)entry->file);
}

static bool read_by_kind(const Entry *entry, Reader *reader, Text *bytes, Error **error)
{
    switch (entry->source->kind) {
    case SOURCE_ARCHIVE:
        return jar_read(entry, reader, bytes, error);
    case SOURCE_MODULE:
        return image_read(entry, reader, bytes, error);
    case SOURCE_DIRECTORY:
        return directory_read(entry, reader, bytes, error);
    case SOURCE_DEX:
        return fail(error, ERROR_IO, "a class of a DEX file is not a class file");
    default:
        *bytes = ((const MemoryFile *)entry->file)->bytes;
        return true;
    }
}

bool entry_read(const Entry *entry, Reader *reader, Text *bytes, Error **error)
{
    if (LIKELY(read_by_kind(entry, reader, bytes, error)))
        return true;
    Buffer name = {};
    entry_append_name(entry, &name);
    if ((*error)->kind == ERROR_IO || (*error)->kind == ERROR_LIMIT)
        fail_with_context(error, (*error)->kind, "cannot read %s in %s", buffer_string(&name),
                          entry->source->name);
    error_detail(*error, DETAIL_SOURCE, "%s", entry->source->name);
    error_detail(*error, DETAIL_ENTRY, "%s", buffer_string(&name));
    buffer_free(&name);
    return false;
}

bool source_is_copy(const Source *source)
{
    return source->kind == SOURCE_ARCHIVE && ((const Jar *)source)->is_copy;
}

const void *entry_signers(const Entry *entry)
{
    return entry->source && entry->source->kind == SOURCE_ARCHIVE ? jar_signers(entry) : NULL;
}

bool source_seals(const Source *source, Text package, bool *sealed, Error **error)
{
    *sealed = false;
    return source->kind != SOURCE_ARCHIVE || jar_seals((const Jar *)source, package, sealed, error);
}
