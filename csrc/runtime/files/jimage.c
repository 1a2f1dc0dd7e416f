/* The JDK's image as a buffer, from which the library reads jrt: resources. */
#include "runtime/files/arguments.h"
#include "runtime/off_heap.h"

NATIVE(map_image)
{
    char path[PATH_MAX];
    Text image = path_of_string(thread, args[0].o, path) ? files_image(thread, path) : (Text){};
    if (!image.length || image.length > INT32_MAX)
        return NO_VALUE;
    Value address = long_value(off_heap_borrow(thread, (void *)image.data, (int64_t)image.length));
    Method *constructor = known_method(thread, "java/nio/DirectByteBuffer.<init>(JJ)V");
    if (!constructor)
        constructor = known_method(thread, "java/nio/DirectByteBuffer.<init>(JI)V");
    return object_value(
        call_constructor(thread, constructor, (Value[]){address, int_value((int32_t)image.length)}));
}

const Native jimage_natives[] = {
    OF_CLASS("jdk/internal/jimage/NativeImageBuffer"),
    BIND("getNativeMap(Ljava/lang/String;)Ljava/nio/ByteBuffer;", map_image),
    {},
};
