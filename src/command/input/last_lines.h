/* No list of shapes is whole. So before a file is called healthy, its last lines are searched for
 * any word of failure. Those are only quoted, and are no finding. */
#ifndef CUDALOG_INPUT_LAST_LINES_H
#define CUDALOG_INPUT_LAST_LINES_H

#include <stddef.h>

enum {
    CUDALOG_LAST_LINES = 8
};

/* Starts as zero. */
typedef struct cudalog_last_lines {
    char ring[CUDALOG_LAST_LINES][400];
    size_t count;
} cudalog_last_lines;

void cudalog_note_last_line(cudalog_last_lines *self, const char *line);

/* Those from the first word of failure that no progress follows, in the pool; or NULL. */
const char *cudalog_find_doubtful_end(const cudalog_last_lines *self);

#endif
