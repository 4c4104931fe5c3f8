/* What one line of the driver's log is. */
#ifndef CUDALOG_INCIDENT_LINE_H
#define CUDALOG_INCIDENT_LINE_H

#include "library/record/record.h"

typedef enum cudalog_line_shape {
    /* Explains a result line that is still to come. */
    CUDALOG_SHAPE_CAUSE,
    /* The same, but only for a failure to load code. Under lazy loading the compiler also logs in
     * calls that succeed. */
    CUDALOG_SHAPE_COMPILER,
    /* Taken for a cause, if the result line comes soon. */
    CUDALOG_SHAPE_UNKNOWN,
    /* The runtime library and the driver both use these words: a refusal if it is the runtime's,
     * and else unknown. Only the stack can tell. */
    CUDALOG_SHAPE_AMBIGUOUS,
    /* "Returning N (NAME) from API", which ends a failed call. */
    CUDALOG_SHAPE_RESULT,
    /* Stands alone, and ends a call that the runtime library refused. */
    CUDALOG_SHAPE_REFUSAL,
    /* Stands alone, and may come in the middle of a call. */
    CUDALOG_SHAPE_REMARK
} cudalog_line_shape;

typedef struct cudalog_line {
    cudalog_line_shape shape;
    cudalog_severity severity; /* the driver logs some of its warnings as errors */
    int32_t code;
    char code_name[CUDALOG_NAME_SIZE];
    char api[CUDALOG_NAME_SIZE];
} cudalog_line;

/* `text` is terminated after `length` bytes. */
void cudalog_line_parse(const char *text, size_t length, cudalog_severity severity,
                        cudalog_line *out);

/* Whether it is a failure that the compiler's lines can explain. */
bool cudalog_is_failure_to_load(const char *api, int32_t code);

#endif
