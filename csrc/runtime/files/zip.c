#include "runtime/files/zip.h"

#include <zlib.h>

#include "runtime/files/arguments.h"
#include "runtime/off_heap.h"
#include "runtime/threads.h"

/* What zlib says that it allocates for the largest window, with the default memory level. */
enum { INFLATER_SIZE = 40 << 10, DEFLATER_SIZE = 262 << 10, MEMORY_LEVEL = 8 };
/* Inflater and Deflater take a step's outcome as two counts and two flags, packed in a long. */
enum { WRITTEN_SHIFT = 31, FINISHED_SHIFT = 62, AGAIN_SHIFT = 63 };
/* Compressing a byte takes about as long as reading this many. */
enum { ZLIB_EFFORT = 64 };
/* The most bytes of input, and of an inflater's output, between two safepoints. */
enum { SLICE = 32 << 10 };

/* It is also attached to its Inflater or Deflater, so that the collection which finds that dead gives the
 * memory back, without waiting for the cleaner's thread. */
typedef struct ZipStream {
    Foreign attachment;
    Runtime *runtime;
    z_stream z;
    bool only_stores; /* that is quick, and its blocks depend on how the input is cut */
    bool deflates, is_open, is_listed, is_attached;
} ZipStream;

/* The input or the output of one step. */
typedef struct Span {
    Bytef *bytes;
    uInt length;
} Span;

static size_t stream_size(bool deflates)
{
    return deflates ? DEFLATER_SIZE : INFLATER_SIZE;
}

/* Due whenever the table or the object lets go. */
static void stream_drop(ZipStream *stream)
{
    if (stream->is_open) {
        (stream->deflates ? deflateEnd : inflateEnd)(&stream->z);
        heap_refund(stream->runtime, stream_size(stream->deflates));
    }
    stream->is_open = false;
    if (!stream->is_listed && !stream->is_attached)
        free(stream);
}

static void stream_detach(Foreign *attachment)
{
    ZipStream *stream = (ZipStream *)attachment;
    stream->is_attached = false;
    stream_drop(stream);
}

static void stream_unlist(ZipStreams *streams, size_t place)
{
    ZipStream *stream = streams->places.items[place];
    streams->places.items[place] = NULL;
    if (place < streams->first_free)
        streams->first_free = place;
    if (stream) {
        stream->is_listed = false;
        stream_drop(stream);
    }
}

void zip_streams_free(ZipStreams *streams)
{
    for (size_t i = 0; i < streams->places.count; i++)
        stream_unlist(streams, i);
    free((void *)streams->places.items);
}

static Value throw_status(Thread *thread, const ZipStream *stream, int status)
{
    if (status == Z_MEM_ERROR)
        return throw_new(thread, "java/lang/OutOfMemoryError", NULL);
    return throw_new(thread, "java/lang/InternalError", "%s", stream->z.msg ? stream->z.msg : zError(status));
}

static Value stream_new(Thread *thread, bool deflates, int level, int strategy, bool raw)
{
    ZipStreams *streams = files_zip_streams(thread);
    heap_await_cleaners(thread, stream_size(deflates));
    if (!streams || !heap_charge(thread, stream_size(deflates)))
        return NO_VALUE;
    ZipStream *stream = malloc(sizeof *stream);
    if (!stream || !VECTOR_RESERVE(&streams->places, streams->places.count + 1)) {
        free(stream);
        heap_refund(runtime_of(thread), stream_size(deflates));
        return throw_new(thread, "java/lang/OutOfMemoryError", NULL);
    }
    *stream = (ZipStream){{stream_detach},
                          runtime_of(thread),
                          .only_stores = deflates && !level,
                          .deflates = deflates,
                          .is_open = true};
    int window = raw ? -MAX_WBITS : MAX_WBITS;
    int status = deflates ? deflateInit2(&stream->z, level, Z_DEFLATED, window, MEMORY_LEVEL, strategy)
                          : inflateInit2(&stream->z, window);
    if (status != Z_OK) {
        free(stream);
        heap_refund(runtime_of(thread), stream_size(deflates));
        return throw_new(thread,
                         status == Z_MEM_ERROR ? "java/lang/OutOfMemoryError"
                                               : "java/lang/IllegalArgumentException",
                         NULL);
    }
    size_t place = streams->first_free;
    while (place < streams->places.count && streams->places.items[place])
        place++;
    streams->places.count += place == streams->places.count;
    streams->places.items[place] = stream;
    streams->first_free = place + 1;
    stream->is_listed = true;
    return long_value((int64_t)place + 1);
}

NATIVE(new_inflater)
{
    return stream_new(thread, false, 0, 0, args[0].i);
}

NATIVE(new_deflater)
{
    return stream_new(thread, true, args[0].i, args[1].i, args[2].i);
}

NATIVE(end)
{
    ZipStreams *streams = files_zip_streams(thread);
    if (streams && (uint64_t)args[0].j - 1 < streams->places.count)
        stream_unlist(streams, (size_t)args[0].j - 1);
    return NO_VALUE;
}

/* NULL with an error. */
static ZipStream *stream_of(Thread *thread, int64_t token)
{
    ZipStreams *streams = thread->error ? NULL : files_zip_streams(thread);
    uint64_t place = (uint64_t)token - 1;
    ZipStream *stream = streams && place < streams->places.count ? streams->places.items[place] : NULL;
    if (stream && stream->is_open)
        return stream;
    throw_new(thread, "java/lang/InternalError", "the zlib stream is closed");
    return NULL;
}

NATIVE(reset)
{
    ZipStream *stream = stream_of(thread, args[0].j);
    int status = stream ? (stream->deflates ? deflateReset : inflateReset)(&stream->z) : Z_OK;
    return status == Z_OK ? NO_VALUE : throw_status(thread, stream, status);
}

NATIVE(get_adler)
{
    const ZipStream *stream = stream_of(thread, args[0].j);
    return int_value(stream ? (int32_t)stream->z.adler : 0);
}

/* Takes an array, an offset and a length, or else an address and a length, off the front of the arguments. */
static Span take_span(Thread *thread, const Value **args, bool in_array)
{
    const Value *at = *args;
    *args += in_array ? 3 : 2;
    if (in_array)
        return (Span){(Bytef *)byte_range(thread, at[0].o, at[1].i, at[2].i), (uInt)at[2].i};
    return (Span){off_heap_at(thread, at[0].j, at[1].i), (uInt)at[1].i};
}

static Value set_dictionary(Thread *thread, const Value *args, bool in_array)
{
    const Value *rest = args + 1;
    Span words = take_span(thread, &rest, in_array);
    ZipStream *stream = stream_of(thread, args[0].j);
    if (!stream || (stream->deflates ? deflateSetDictionary : inflateSetDictionary)(&stream->z, words.bytes,
                                                                                    words.length) == Z_OK)
        return NO_VALUE;
    return throw_new(thread, "java/lang/IllegalArgumentException", stream->z.msg ? "%s" : NULL,
                     stream->z.msg);
}

NATIVE(set_dictionary_array)
{
    return set_dictionary(thread, args, true);
}

NATIVE(set_dictionary_buffer)
{
    return set_dictionary(thread, args, false);
}

/* `parameters` is a flag that they have changed, two bits of strategy, then the level. */
static int deflate_step(ZipStream *stream, int flush, int parameters)
{
    if (!(parameters & 1))
        return deflate(&stream->z, flush);
    int level = parameters >> 3, status = deflateParams(&stream->z, level, parameters >> 1 & 3);
    if (status == Z_OK)
        stream->only_stores = !level;
    return status;
}

/* One call of inflate or deflate from Java. */
typedef struct Step {
    const Value
        *args; /* the object, the token, the input, the output, then a deflater's flush and parameters */
    bool deflates, from_array, to_array;
    uint64_t read, written;
    int status;
    bool changes_parameters, is_done;
} Step;

static bool attach_stream(Thread *thread, ZipStream *stream, const Object *object)
{
    if (stream->is_attached || heap_attached(stream->runtime, object))
        return true;
    stream->is_attached = true;
    return heap_attach(thread, object, &stream->attachment);
}

/* Other threads run between slices, so each checks the stream and the memory anew. NULL with an error. */
static ZipStream *run_slice(Thread *thread, Step *step)
{
    const Value *rest = step->args + 2;
    Span in = take_span(thread, &rest, step->from_array), out = take_span(thread, &rest, step->to_array);
    ZipStream *stream = stream_of(thread, step->args[1].j);
    if (stream && stream->deflates != step->deflates)
        throw_status(thread, stream, Z_STREAM_ERROR);
    if (!stream || thread->error || !attach_stream(thread, stream, step->args[0].o))
        return NULL;
    uInt input = in.length - (uInt)step->read, room = out.length - (uInt)step->written;
    /* A deflater's output is not cut, since a flush that runs out of room may be written twice. */
    uInt given = stream->only_stores || input < SLICE ? input : SLICE;
    uInt offered = step->deflates || room < SLICE ? room : SLICE;
    z_stream *z = &stream->z;
    z->next_in = in.bytes + step->read;
    z->avail_in = given;
    z->next_out = out.bytes + step->written;
    z->avail_out = offered;
    step->changes_parameters = step->deflates && rest[1].i & 1;
    step->status = step->deflates ? deflate_step(stream, given == input ? rest[0].i : Z_NO_FLUSH, rest[1].i)
                                  : inflate(z, Z_SYNC_FLUSH);
    step->read += given - z->avail_in;
    step->written += offered - z->avail_out;
    spend_fuel(thread->java, ((size_t)(given - z->avail_in) + (offered - z->avail_out)) * ZLIB_EFFORT);
    step->is_done = step->status != Z_OK || !(z->avail_out ? given < input && !z->avail_in : offered < room);
    return stream;
}

static Value take_step(Thread *thread, Step step)
{
    const ZipStream *stream;
    while ((stream = run_slice(thread, &step)) && !step.is_done)
        thread_step(thread);
    if (!stream)
        return NO_VALUE;
    const Value *args = step.args;
    const z_stream *z = &stream->z;
    uint64_t read = step.read, written = step.written;
    int status = step.status;
    if (status == Z_DATA_ERROR) {
        SET(thread, args[0].o, "java/util/zip/Inflater.inputConsumed", int_value((int32_t)read));
        SET(thread, args[0].o, "java/util/zip/Inflater.outputConsumed", int_value((int32_t)written));
        return throw_new(thread, "java/util/zip/DataFormatException", z->msg ? "%s" : NULL, z->msg);
    }
    if (status < 0 && status != Z_BUF_ERROR)
        return throw_status(thread, stream, status);
    /* The parameters have yet to take effect, or a dictionary is wanted. */
    uint64_t again = status == (step.changes_parameters ? Z_BUF_ERROR : Z_NEED_DICT);
    uint64_t finished = status == Z_STREAM_END;
    return long_value(
        (int64_t)(read | written << WRITTEN_SHIFT | finished << FINISHED_SHIFT | again << AGAIN_SHIFT));
}

#define STEP(name, deflating, input_is_array, output_is_array)                                         \
    NATIVE(name)                                                                                       \
    {                                                                                                  \
        return take_step(thread, (Step){args, .deflates = (deflating), .from_array = (input_is_array), \
                                        .to_array = (output_is_array)});                               \
    }

STEP(inflate_array_array, false, true, true)
STEP(inflate_array_buffer, false, true, false)
STEP(inflate_buffer_array, false, false, true)
STEP(inflate_buffer_buffer, false, false, false)
STEP(deflate_array_array, true, true, true)
STEP(deflate_array_buffer, true, true, false)
STEP(deflate_buffer_array, true, false, true)
STEP(deflate_buffer_buffer, true, false, false)

typedef uLong Checksum(uLong sum, const Bytef *bytes, uInt length);

static Value add_up(Thread *thread, Checksum *checksum, Value sum, const void *bytes, int32_t length)
{
    if (!bytes || !length)
        return sum;
    spend_fuel(thread->java, (size_t)length);
    return int_value((int32_t)checksum((uint32_t)sum.i, bytes, (uInt)length));
}

#define CHECKSUM(checksum)                                                                              \
    NATIVE(checksum##_byte)                                                                             \
    {                                                                                                   \
        return add_up(thread, checksum, args[0], &(Bytef){(Bytef)args[1].i}, 1);                        \
    }                                                                                                   \
    NATIVE(checksum##_array)                                                                            \
    {                                                                                                   \
        return add_up(thread, checksum, args[0], byte_range(thread, args[1].o, args[2].i, args[3].i),   \
                      args[3].i);                                                                       \
    }                                                                                                   \
    NATIVE(checksum##_buffer)                                                                           \
    {                                                                                                   \
        return add_up(thread, checksum, args[0], off_heap_at(thread, args[1].j + args[2].i, args[3].i), \
                      args[3].i);                                                                       \
    }

CHECKSUM(crc32)
CHECKSUM(adler32)

#define STREAM_NATIVES                                                               \
    BIND("end(J)V", end), BIND("reset(J)V", reset), BIND("getAdler(J)I", get_adler), \
        BIND("setDictionary(J[BII)V", set_dictionary_array),                         \
        BIND("setDictionaryBuffer(JJI)V", set_dictionary_buffer)

const Native zip_natives[] = {
    OF_CLASS("java/util/zip/Inflater"),
    STREAM_NATIVES,
    BIND("init(Z)J", new_inflater),
    BIND("inflateBytesBytes(J[BII[BII)J", inflate_array_array),
    BIND("inflateBytesBuffer(J[BIIJI)J", inflate_array_buffer),
    BIND("inflateBufferBytes(JJI[BII)J", inflate_buffer_array),
    BIND("inflateBufferBuffer(JJIJI)J", inflate_buffer_buffer),

    OF_CLASS("java/util/zip/Deflater"),
    STREAM_NATIVES,
    BIND("init(IIZ)J", new_deflater),
    BIND("deflateBytesBytes(J[BII[BIIII)J", deflate_array_array),
    BIND("deflateBytesBuffer(J[BIIJIII)J", deflate_array_buffer),
    BIND("deflateBufferBytes(JJI[BIIII)J", deflate_buffer_array),
    BIND("deflateBufferBuffer(JJIJIII)J", deflate_buffer_buffer),

    OF_CLASS("java/util/zip/CRC32"),
    BIND("update(II)I", crc32_byte),
    BIND("updateBytes0(I[BII)I", crc32_array),
    BIND("updateByteBuffer0(IJII)I", crc32_buffer),

    OF_CLASS("java/util/zip/Adler32"),
    BIND("update(II)I", adler32_byte),
    BIND("updateBytes(I[BII)I", adler32_array),
    BIND("updateByteBuffer(IJII)I", adler32_buffer),
    {},
};
