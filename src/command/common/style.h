/* How a summary is to look. */
#ifndef CUDALOG_COMMON_STYLE_H
#define CUDALOG_COMMON_STYLE_H

#include <stdbool.h>
#include <stddef.h>

/* How much a paragraph leaves out to stay short. Each step includes those before it. */
typedef enum cudalog_brevity {
    CUDALOG_WHOLE,
    CUDALOG_ONE_CALLER,
    CUDALOG_NO_CALLERS,
    CUDALOG_NO_ASIDES, /* such as the call that only noticed a fault */
    CUDALOG_BAREST     /* a long quote and a list of holders are cut, but no list of suspects */
} cudalog_brevity;

/* All zero is the default. */
typedef struct cudalog_style {
    bool all_frames; /* every frame, with names and paths in full */
    bool colour;
    cudalog_brevity brevity;
    size_t width; /* of a line, in columns; 0 if it is not known */
} cudalog_style;

#endif
