/* Whose code a call is, by its names alone. Each function sets `owner`, or leaves it as it is. */
#ifndef CUDALOG_FRAMES_OWNERS_H
#define CUDALOG_FRAMES_OWNERS_H

#include "command/frames/call.h"
#include "library/record/python_owners.h"

/* Owners that other files treat specially. */
#define CUDALOG_OWNER_RUNTIME "the CUDA runtime"
#define CUDALOG_OWNER_DRIVER "the driver"
#define CUDALOG_OWNER_LIBC "libc"
#define CUDALOG_OWNER_CXX "the C++ library"

void cudalog_set_owner(cudalog_call *call, const char *owner);
bool cudalog_is_owned_by(const cudalog_call *call, const char *owner);

static inline bool cudalog_is_own(const cudalog_call *call) {
    return call->owner[0] == '\0';
}

/* Whether the owner's code is under nearly every program, so that its name tells nothing. */
bool cudalog_is_commonplace(const char *owner);

/* That name as a lasting string, or "" if it is no framework's. */
const char *cudalog_framework_named(const char *owner);

/* Whether a line in its owner's code would be the same for any model, as in a framework or in a
 * package of one file. */
bool cudalog_is_plumbing(const cudalog_call *call);

void cudalog_judge_module(cudalog_call *call);

/* By its function and file, once cudalog_judge_module has seen it. */
void cudalog_judge_host_call(cudalog_call *call);

void cudalog_judge_device_call(cudalog_call *call);

/* False for one that a framework or one of NVIDIA's libraries was shipped with. */
bool cudalog_may_be_own_kernel(const char *symbol);

/* Makes the calls of a whole stack of at most CUDALOG_MAX_PYTHON_FRAMES, innermost first. */
void cudalog_judge_python_frames(const cudalog_python_frame *frames, size_t count,
                                 cudalog_call *out);

#endif
