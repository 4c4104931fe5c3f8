/* The verdicts on what only `cudalog run` knows of its program: see facts/observation.h. */
#ifndef CUDALOG_FINDINGS_NOTES_H
#define CUDALOG_FINDINGS_NOTES_H

#include "command/findings/result.h"

/* Of the driver's, or kernel faults: not the libraries'. */
static inline bool cudalog_has_primary_errors(const cudalog_result *result) {
    return result->errors != result->library_errors;
}

/* A signal that asks a program to end is no failure of its own. */
static inline bool cudalog_program_failed(const cudalog_run_facts *run) {
    return cudalog_is_failed_end(run->end) && !cudalog_was_stopped(run->end);
}

/* Whether it is worth a word, or fails --error-exitcode, that nothing was watched. */
bool cudalog_misses_a_watch(const cudalog_run_facts *run);

/* Whether dumps were on, and there is none where one may be due. */
bool cudalog_misses_a_dump(const cudalog_run_facts *run, const cudalog_result *result);

/* Whether it passes --error-exitcode. */
bool cudalog_run_passes(const cudalog_run_facts *run, const cudalog_result *result);

/* Whether the result, apart from its notes, has anything to say to one who saw the job run. */
bool cudalog_has_news(const cudalog_run_facts *run, const cudalog_result *result);

/* Each line of a note is a paragraph. */
void cudalog_add_notes(const cudalog_run_facts *run, cudalog_result *result);

#endif
