/* Reads the two stacks of a call site, as our text logs write them. */
#ifndef CUDALOG_INPUT_STACKS_H
#define CUDALOG_INPUT_STACKS_H

#include "library/record/record.h"

/* The strings stay where they were read. */
typedef struct cudalog_stacks {
    cudalog_frame native[CUDALOG_MAX_FRAMES];
    cudalog_python_frame python[CUDALOG_MAX_PYTHON_FRAMES];
} cudalog_stacks;

/* From "MODULE+0xOFFSET < ..." and "FILE:LINE in FUNCTION < ...", which it changes. Either may be
 * NULL. */
cudalog_caller cudalog_read_text_stacks(char *native, char *python, cudalog_stacks *room);

static inline void cudalog_set_caller(cudalog_record *incident, cudalog_caller caller) {
    incident->call_site = caller.call_site;
    incident->call_site_depth = caller.call_site_depth;
    incident->python_frames = caller.python_frames;
    incident->python_depth = caller.python_depth;
}

#endif
