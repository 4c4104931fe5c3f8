#ifndef CUDALOG_INPUT_PRINTED_MATCH_H
#define CUDALOG_INPUT_PRINTED_MATCH_H

#include "command/input/entry.h"

/* What the readers of printed forms are given: a line, and what was printed before it. */
/* Set the first two; the rest starts as zero. */
typedef struct cudalog_printed_lines {
    void (*handle)(void *context, cudalog_entry *entry);
    void *context;
    cudalog_map speakers;
    cudalog_map texts;
    /* The GPU's asserts come with no rank's prefix, so they belong to the whole file. */
    struct cudalog_printed_assert {
        const char *text; /* the first since one was last claimed, or NULL */
        bool claimed;     /* by an error that followed */
        size_t line;
        cudalog_speaker speaker;
    } assertion;
    bool has_time_out;
} cudalog_printed_lines;

typedef struct cudalog_printed_frame {
    const struct cudalog_printed_frame *caller;
    const char *file;
    const char *function;
    int64_t line;
} cudalog_printed_frame;

/* What one speaker has printed lately. */
typedef struct cudalog_said {
    cudalog_speaker speaker;
    const cudalog_printed_frame *traceback; /* its innermost frame so far */
    bool is_chained;                        /* to the exception before it */
    const char *last_error;                 /* its name, or NULL */
    struct cudalog_summary_entry {          /* of torchrun's */
        bool is_open;
        bool is_root_cause;
        int32_t rank;
        uint64_t time_ns;
    } entry;
} cudalog_said;

/* A line in which a form's mark was found. */
typedef struct cudalog_match {
    cudalog_printed_lines *lines;
    const char *line;
    size_t number;
    uint64_t phrases; /* see word_filter.h */
    const char *mark;
    const char *rest; /* after the mark */
    int32_t value;    /* from the form's row */
} cudalog_match;

/* Of the speaker whose prefix comes before `end`. */
cudalog_said *cudalog_said_by(const cudalog_match *match, const char *end);

void cudalog_tell_printed(const cudalog_match *match, const cudalog_speaker *speaker,
                          cudalog_observation seen);

/* The readers of the forms in printed.c's table. */

/* Returns false if the line is not of its form after all. */
typedef bool cudalog_form_reader(const cudalog_match *match);

/* tracebacks.c */
cudalog_form_reader cudalog_read_traceback_heading, cudalog_read_frame, cudalog_read_notebook_frame,
    cudalog_read_chaining, cudalog_read_other_exception;
/* Ends the speaker's traceback, and returns its frames. */
cudalog_caller cudalog_take_traceback(cudalog_said *from, cudalog_stacks *room);

/* printed_errors.c. `value` is a code, or for a library its source. */
cudalog_form_reader cudalog_read_out_of_memory, cudalog_read_frameworks_error,
    cudalog_read_failed_call, cudalog_read_librarys_error, cudalog_read_cudas_error,
    cudalog_read_assert, cudalog_read_xid;
void cudalog_tell_unclaimed_assert(cudalog_printed_lines *lines);

/* launcher_lines.c. `value` is a cudalog_end_reason, or says which part of a form it is. */
cudalog_form_reader cudalog_read_summary_heading, cudalog_read_summary_time,
    cudalog_read_summary_rank, cudalog_read_summary_exit, cudalog_read_slurms,
    cudalog_read_time_out, cudalog_read_progress;

#endif
