/* A thread's Java stack, as C sees it. Nothing here allocates. */
#ifndef RUNTIME_FRAMES_H
#define RUNTIME_FRAMES_H

#include "runtime/runtime.h"

typedef struct Frame Frame;

/* The innermost frame, which for a native method is its own; then each caller. NULL at the end. */
Frame *frame_top(const JavaThread *thread);
Frame *frame_caller(const Frame *frame);
Method *frame_method(const Frame *frame);
/* Where it is in its method's own code; -1 in a method that C implements. */
int32_t frame_offset(const Frame *frame);

#endif
