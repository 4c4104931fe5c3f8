/* Calls as a result holds them, and the one choice of the user's line among them. A result carries
 * that as `place`, and the text only prints it. */
#ifndef CUDALOG_FRAMES_PLACE_H
#define CUDALOG_FRAMES_PLACE_H

#include "command/frames/call.h"

/* A copy in the pool, with a readable name and a whole path. */
cudalog_call *cudalog_describe_call(const cudalog_call *call);

/* Whether both name the same line, or with no line the same offset. */
bool cudalog_is_same_line(const cudalog_call *one, const cudalog_call *other);

typedef struct cudalog_users_line {
    cudalog_call call;
    size_t index;              /* of that, in the stack */
    cudalog_texts through;     /* whose code it called, in that order */
    const cudalog_call *inner; /* the innermost of those lines that tells something, or NULL */
    cudalog_calls called_from; /* those of its callers that tell as much */
} cudalog_users_line;
CUDALOG_SHAPE(cudalog_users_line, WITHIN(call, cudalog_call), VALUES(through),
              OBJECT(inner, cudalog_call), LIST(called_from, cudalog_call));

/* The innermost of the calls that tell the most. NULL if the stack is only libc's, as on a thread
 * that a library started. */
cudalog_users_line *cudalog_choose_line(cudalog_calls stack);

/* A call site, looked up. Each list is innermost first. */
typedef struct cudalog_where {
    const cudalog_users_line *place;
    cudalog_calls call_site;
    cudalog_calls runtime_frames; /* which come before those */
    cudalog_calls python_frames;
    const char *operator_name; /* PyTorch's, in a backward pass */
} cudalog_where;
CUDALOG_SHAPE(cudalog_where, OBJECT(place, cudalog_users_line), LIST(call_site, cudalog_call),
              LIST(runtime_frames, cudalog_call), LIST(python_frames, cudalog_call),
              FIELD(operator_name, .key = "operator"));

/* One stack, with Python's frames where the native one enters the interpreter. */
cudalog_calls cudalog_merge_stacks(const cudalog_where *where);

#endif
