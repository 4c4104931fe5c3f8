/* What tracking adds to an incident, in words. They are part of the text format, and the command
 * reads them back. */
#ifndef CUDALOG_RECORD_TRACKED_H
#define CUDALOG_RECORD_TRACKED_H

#include "library/base/buffer.h"
#include "library/record/record.h"

enum {
    CUDALOG_MAX_LAUNCHES = 16,
    CUDALOG_MAX_ARGUMENTS = 32,
    CUDALOG_MAX_HOLDERS = 8
};

/* For the facts of one incident. Its arguments last for ever, and need no room. The launches must
 * come second: public.c tells by that whether a cudalog_tracked is ours. */
typedef struct cudalog_tracked_room {
    cudalog_tracked tracked;
    cudalog_launch launches[CUDALOG_MAX_LAUNCHES];
    cudalog_holder holders[CUDALOG_MAX_HOLDERS];
} cudalog_tracked_room;

#define CUDALOG_TRACKED_RUNNING "Running: "
#define CUDALOG_TRACKED_CANDIDATE "Running, among others: "
#define CUDALOG_TRACKED_REFUSED "Not launched: "
#define CUDALOG_TRACKED_CAPTURED "Suspect in that graph: "
#define CUDALOG_TRACKED_GIVEN "Given: "
#define CUDALOG_TRACKED_STRUCT "{}"
#define CUDALOG_TRACKED_ARGUMENT "Argument "
#define CUDALOG_TRACKED_IN_HOST " is host memory"
#define CUDALOG_TRACKED_WAS_ALLOCATED " was allocated"
#define CUDALOG_TRACKED_WAS_FREED " had been freed"
#define CUDALOG_TRACKED_WAS_DESTROYED " had gone with its context"
#define CUDALOG_TRACKED_UNKNOWN "The launch is unknown: "
#define CUDALOG_TRACKED_SPAN \
    "no poll shows where the GPU stopped, so it is any from the first of these to the last"
#define CUDALOG_TRACKED_REQUEST "Asked for: "
#define CUDALOG_TRACKED_HOLDER "Reserved: "
#define CUDALOG_TRACKED_TENSORS "Live tensors: "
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

/* With no type to go by: in decimal if it is small, and else in hexadecimal. */
void cudalog_put_argument(cudalog_buffer *out, uint64_t value, uint32_t size);

/* The words of JSON, as "stream-value" and "tensor". */
const char *cudalog_work_name(cudalog_work_kind work);
const char *cudalog_target_name(cudalog_target_kind target);
const char *cudalog_release_name(cudalog_release_kind release);

/* Whether such work has a kernel's name and shape. */
static inline bool cudalog_work_has_shape(cudalog_work_kind work) {
    return work == CUDALOG_WORK_KERNEL || work >= CUDALOG_WORK_REFUSED;
}

#endif
