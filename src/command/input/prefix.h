/* A line's *prefix* is what launchers, collectors and loggers put before it. The rest is its
 * *body*. */
#ifndef CUDALOG_INPUT_PREFIX_H
#define CUDALOG_INPUT_PREFIX_H

#include "command/input/entry.h"

/* How a logger marked a line. */
typedef enum cudalog_level {
    CUDALOG_LEVEL_NONE,
    CUDALOG_LEVEL_MILD,
    CUDALOG_LEVEL_ERROR,
    CUDALOG_LEVEL_FATAL
} cudalog_level;

typedef struct cudalog_prefix {
    cudalog_speaker speaker; /* every byte of it is set */
    cudalog_level level;
    const char *body; /* with its indentation */
} cudalog_prefix;

/* Reads no further than `end`, unless that is NULL. */
cudalog_prefix cudalog_read_prefix(const char *line, const char *end);

/* For a prefix that we do not know, and that a block's first line showed to be one: skips as much
 * of this *margin* as the line has too. Its numbers may differ, as times do. */
const char *cudalog_after_margin(const char *body, const char *margin);

static inline bool cudalog_is_anonymous(const cudalog_speaker *speaker) {
    return speaker->rank == CUDALOG_UNKNOWN && speaker->local_rank == CUDALOG_UNKNOWN &&
           speaker->label[0] == '\0';
}

/* The speaker for what a line says of that rank. Under the same container, it is that rank's. */
static inline cudalog_speaker cudalog_with_rank(cudalog_speaker speaker, int32_t rank) {
    speaker.rank = rank;
    speaker.local_rank = CUDALOG_UNKNOWN;
    speaker.is_weak = false;
    return speaker;
}

/* Whether the line begins as srun labels it: " 3: ". */
bool cudalog_read_sruns_label(const char *line, int32_t *out);

/* Ray prints a line once, and then again for all its repeats, with their count at the end. Cuts
 * that note off, and returns how many lines this one stands for. */
uint64_t cudalog_cut_note_of_repeats(char *line);

#endif
