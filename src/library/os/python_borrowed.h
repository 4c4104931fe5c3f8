/* The code of frames that were borrowed from a thread that waits for a backward pass. If the pass
 * fails, that thread runs on and may free the code at any moment. So only the kernel reads it, and
 * what comes back may be garbage. */
#ifndef CUDALOG_OS_PYTHON_BORROWED_H
#define CUDALOG_OS_PYTHON_BORROWED_H

#include "library/os/python_frames.h"

/* Copies a string object, to a place that the next call reuses. NULL if it cannot be read, or is of
 * a subclass. Needs the dispatch lock. */
const char *cudalog_copy_borrowed_string(const cudalog_python_layout *layout, const char *field);

/* Both need the dispatch lock. A line that is unknown is 0. */
bool cudalog_borrowed_frame_has_begun(const cudalog_python_layout *layout,
                                      const cudalog_raw_frame *frame);
int32_t cudalog_borrowed_line(const cudalog_python_layout *layout, const cudalog_raw_frame *frame);

/* Copies `size` bytes from `start` on of each frame's code, one after the other, in one system
 * call. `count` is at most CUDALOG_CODES_AT_ONCE. */
enum {
    CUDALOG_CODES_AT_ONCE = 16
};
bool cudalog_copy_borrowed_codes(const cudalog_raw_frame *frames, size_t count, size_t start,
                                 size_t size, void *copies);

#endif
