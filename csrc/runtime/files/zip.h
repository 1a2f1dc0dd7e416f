/* The zlib streams of java.util.zip. Java knows one by its place in a table, plus one. */
#ifndef RUNTIME_FILES_ZIP_H
#define RUNTIME_FILES_ZIP_H

#include "base/buffer.h"

typedef struct ZipStreams {
    VECTOR(struct ZipStream *) places; /* NULL where free */
    size_t first_free;                 /* no place before it is free */
} ZipStreams;

void zip_streams_free(ZipStreams *streams);

#endif
