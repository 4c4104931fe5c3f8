/* The driver's lines where nothing marks them: quoted in an exception, or amid other output. A
 * result line is known by its form. A line before it is its cause only if something vouches for
 * that: a quote's heading above it, "what():" before it, or words that we know. */
#ifndef CUDALOG_INPUT_BARE_LINES_H
#define CUDALOG_INPUT_BARE_LINES_H

#include "command/input/entry.h"

/* Set the first two; the rest starts as zero. */
typedef struct cudalog_bare_lines {
    void (*handle)(void *context, cudalog_entry *entry);
    void *context;
    cudalog_map speakers;
    cudalog_map texts;
    size_t waiting;   /* how many speakers are in a quote, or have printed what may be a cause */
    bool lost_causes; /* too many waited at once */
} cudalog_bare_lines;

/* Takes each line in which no other reader found a record, and may change it. */
void cudalog_read_bare_line(cudalog_bare_lines *lines, char *line);

void cudalog_bare_lines_finish(cudalog_bare_lines *lines);

#endif
