/* Reads what a job prints by itself, by shape and then by vocabulary:
 *
 *     blocks.c      gathers each speaker's lines into blocks (facts/printed.h)
 *     launchers.c   reads those that tell how a process ended, or which collective did not
 *     vocabulary.c  finds the CUDA error in any other
 *     outcome.c     tells them, and by what followed them, which may have ended the job */
#ifndef CUDALOG_INPUT_PRINTED_H
#define CUDALOG_INPUT_PRINTED_H

#include "command/input/prefix.h"

typedef struct cudalog_printed_frame {
    const struct cudalog_printed_frame *before; /* in the text */
    const char *file;
    const char *function;
    int64_t line;
} cudalog_printed_frame;

/* Its lines are joined by newlines. */
typedef struct cudalog_passage {
    const char *words;
    const cudalog_printed_frame *frames; /* the last that was printed */
} cudalog_passage;

typedef struct cudalog_block {
    cudalog_speaker speaker;
    cudalog_passage last;
    cudalog_passage first; /* of a chain of exceptions; else its words are NULL */
    cudalog_level level;
    bool is_exception; /* else a message, which may only mention an error */
    bool is_fatal;
    bool innermost_first;
    bool is_quoted; /* by torchrun's summary */
    bool went_on;   /* its speaker did, before it was closed */
    size_t line;
    uint64_t repeats;
    uint64_t output_before; /* see `output` below */
} cudalog_block;

/* A *run* is what a file has up to a launcher's last word, or between two such. */
typedef struct cudalog_printed_run {
    int32_t number;
    bool has_failed;
    bool is_explained;   /* by an exception, a CUDA error or a time-out */
    bool has_rank_ends;  /* from torchrun's summary, so Slurm's tasks are no ranks */
    bool was_stopped;    /* by the scheduler, or by srun */
    bool was_summed_up;  /* by torchrun */
    bool watchdog_threw; /* which `terminate` says again */
    int32_t quoted_rank;
    uint64_t output_at_end; /* when a launcher last told of an end, plus one; or 0 */
    cudalog_block message;  /* a complaint, which is no more than marked as an error */
    bool made_progress;     /* since that */
    cudalog_block assert;   /* the first since an error last claimed one. They have no prefix */
    bool assert_is_claimed;
    cudalog_block first_exit; /* torchrun's line, for want of its summary */
    cudalog_map speakers;
} cudalog_printed_run;

/* What its arguments point to lasts only for the call. */
typedef void cudalog_printed_handler(void *context, const cudalog_printed *printed,
                                     const cudalog_block *from, int32_t run);

/* Set the first four; the rest starts as zero. */
typedef struct cudalog_printed_reader {
    cudalog_printed_handler *handle;
    void *context;
    bool job_failed;     /* which is known otherwise */
    cudalog_map *quoted; /* for the source lines of the user's frames, or NULL */

    cudalog_map texts;
    cudalog_map voices;
    CUDALOG_LIST_OF(struct cudalog_opening) openings;
    size_t first_open;
    size_t open_count;
    struct cudalog_voice *latest; /* which took the line before */
    size_t idle_lines;            /* since any did */

    uint64_t output; /* counts the lines that are of no failure */
    uint64_t follows_until;
    cudalog_printed_run run;
} cudalog_printed_reader;

/* blocks.c */

/* Takes each line in which no other reader found a record. Returns whether it is of an exception.
 */
bool cudalog_read_printed_line(cudalog_printed_reader *self, const char *text, size_t number,
                               uint64_t repeats);

void cudalog_finish_printed(cudalog_printed_reader *self);

/* launchers.c */

/* What a launcher, a scheduler or a shell says. */
typedef struct cudalog_told_end {
    cudalog_seen_end seen;
    const char *ranks; /* as "0-3,7"; "" if it is of the job, or has only a local rank */
    int32_t local_rank;
    bool is_torchruns;
    bool is_slurms;
} cudalog_told_end;

/* `out` may be NULL. */
bool cudalog_read_end(const char *words, cudalog_told_end *out);

/* Sets one of the three that a watchdog gives, or returns false. */
bool cudalog_read_watchdog(const char *words, cudalog_caller caller, cudalog_printed *out);

/* vocabulary.c: each is in the pool, or NULL. */

cudalog_printed_error *cudalog_find_error(const char *words, bool is_exception);
cudalog_printed_error *cudalog_error_with_code(int32_t code);

/* Whether a message reports what begins at `start`, and is no code, advice or prose. */
bool cudalog_is_report(const char *words, const char *start, const char *end);

/* outcome.c */

void cudalog_tell_block(cudalog_printed_reader *self, cudalog_block block);

/* Whether, after so much output, a line may yet show that the job got over its complaint. */
bool cudalog_awaits_progress(const cudalog_printed_run *run, uint64_t output);

/* For a line of no block, which came soon after one. Returns whether it shows that its speaker went
 * on. */
bool cudalog_note_output(cudalog_printed_reader *self, const cudalog_speaker *speaker,
                         const char *body);

/* Copies all that the run points to into `texts`. */
void cudalog_keep_run(cudalog_printed_reader *self);

void cudalog_end_run(cudalog_printed_reader *self);

#endif
