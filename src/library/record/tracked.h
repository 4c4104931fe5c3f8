/* What tracking adds to an incident, in words. docs/formats.md states them, and the command reads
 * them back. */
#ifndef CUDALOG_RECORD_TRACKED_H
#define CUDALOG_RECORD_TRACKED_H

#include "library/base/buffer.h"
#include "library/record/record.h"

enum {
    CUDALOG_MAX_LAUNCHES = 16,
    CUDALOG_MAX_HOLDERS = 8
};

/* For the facts of one incident. */
typedef struct cudalog_tracked_room {
    cudalog_tracked tracked;
    cudalog_launch launches[CUDALOG_MAX_LAUNCHES];
    cudalog_holder holders[CUDALOG_MAX_HOLDERS];
} cudalog_tracked_room;

#define CUDALOG_TRACKED_RUNNING "Running: "
#define CUDALOG_TRACKED_CANDIDATE "Running, among others: "
#define CUDALOG_TRACKED_REFUSED "Not launched: "
#define CUDALOG_TRACKED_UNKNOWN "The launch is unknown: "
#define CUDALOG_TRACKED_SPAN \
    "no poll shows where the GPU stopped, so it is any from the first of these to the last"
#define CUDALOG_TRACKED_REQUEST "Asked for: "
#define CUDALOG_TRACKED_HOLDER "Reserved: "
#define CUDALOG_TRACKED_ALLOCATED "The pointer was allocated"
#define CUDALOG_TRACKED_FREED "It was freed"
#define CUDALOG_TRACKED_DESTROYED "Its context was destroyed"
#define CUDALOG_TRACKED_PYTHON ", from "
#define CUDALOG_TRACKED_NATIVE ", at "

typedef enum cudalog_tracked_form {
    CUDALOG_AS_SENTENCES, /* each after ". " */
    CUDALOG_AS_ESCAPED_SENTENCES,
    CUDALOG_AS_PARTS /* of a text line: each after " | ", and escaped */
} cudalog_tracked_form;

/* Writes nothing for NULL. */
void cudalog_put_tracked(cudalog_buffer *out, const cudalog_tracked *tracked,
                         cudalog_tracked_form form);

/* A grid or a block: "8", or "(8,4,1)". */
void cudalog_put_dimensions(cudalog_buffer *out, const uint32_t size[3]);

/* "kernel", "graph", "copy", "memset", "stream-value", "untracked" or "refused". */
const char *cudalog_work_name(cudalog_work_kind work);

/* Whether such work has a kernel's name and shape. */
static inline bool cudalog_work_has_shape(cudalog_work_kind work) {
    return work == CUDALOG_WORK_KERNEL || work == CUDALOG_WORK_REFUSED;
}

#endif
