/* The parts of a summary. Text from a log goes out only through cudalog_print_text,
 * cudalog_print_marked and cudalog_print_wrapped, which escape it. */
#ifndef CUDALOG_PRINT_PARTS_H
#define CUDALOG_PRINT_PARTS_H

#include "command/findings/result.h"

#define CUDALOG_PRINT(...) ((void)fprintf(stream, __VA_ARGS__))
#define CUDALOG_INDENT "   "

/* words.c */

typedef enum cudalog_emphasis {
    CUDALOG_PLAIN,
    CUDALOG_FAINT,
    CUDALOG_BOLD,
    CUDALOG_STRONG, /* for the user's own line */
    CUDALOG_YELLOW,
    CUDALOG_RED
} cudalog_emphasis;

/* The terminal's code that switches to it, or "" for a style without colour. */
const char *cudalog_colour(const cudalog_style *style, cudalog_emphasis emphasis);

void cudalog_print_marked(FILE *stream, const char *text, cudalog_emphasis emphasis,
                          const cudalog_style *style);

/* Prints nothing if the text is empty. */
void cudalog_print_text(FILE *stream, const char *before, const char *text, const char *after);

/* A job's own words, each line behind a bar. */
void cudalog_print_quote(FILE *stream, const char *words, const cudalog_style *style);

/* As "2 times". */
void cudalog_print_count(FILE *stream, const char *before, uint64_t count, const char *one,
                         const char *many);

/* As "0-3, 7", with "and 5 more" after `most` ranges. */
void cudalog_print_ranges(FILE *stream, cudalog_numbers ranks, size_t most);

/* As "ranks 0-3, 7". Prints nothing for an empty list. */
void cudalog_print_ranks(FILE *stream, const char *before, cudalog_numbers ranks,
                         const char *after);

/* As "rank 3, node1:4100, at TIME, in SCOPE". */
void cudalog_print_moment(FILE *stream, const char *before, const cudalog_moment *moment);

/* site.c */

/* As "src/app.cu:4" or "libcublasLt.so.13+0x1f0"; "" if the frame has neither. Unless `in_full`, a
 * path that is not the user's is shortened. */
const char *cudalog_word_place(const cudalog_call *frame, bool in_full);

/* Cut to what a line has left, when `taken` of its columns hold other things. */
void cudalog_print_function(FILE *stream, const char *name, size_t taken, cudalog_emphasis emphasis,
                            const cudalog_style *style);

/* A cause's call site as whole lines, or nothing. `opening` begins the first. */
void cudalog_print_site(FILE *stream, const cudalog_where *where, const char *opening,
                        const cudalog_style *style);

/* The short form, for the other call sites of a cause. It goes on a line that has been begun, with
 * " at FRAME, through OWNERS" if there is a site, and ends that with `closing`. Up to `callers`
 * lines follow. */
void cudalog_print_caller(FILE *stream, const cudalog_where *where, const char *closing,
                          size_t callers, const cudalog_style *style);

/* Where a thread stands, as whole lines under a heading; or nothing. */
void cudalog_print_stack(FILE *stream, const cudalog_where *where, bool is_nested,
                         const cudalog_style *style);

/* Each of the rest prints whole lines, or nothing. */

/* kernel.c: where a dump's kernel faulted, and in which threads. */
void cudalog_print_kernel(FILE *stream, const cudalog_kernel *kernel, const cudalog_style *style);

/* tracking.c */

/* A cause's launches. With a culprit, also the call that noticed its fault: then it is true. */
bool cudalog_print_fault(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

/* The lines that hold the memory, or what became of a pointer. */
void cudalog_print_holdings(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

/* `when` follows its seconds: "before the end". */
void cudalog_print_unfinished(FILE *stream, const cudalog_unfinished *group, const char *when,
                              const cudalog_style *style);

/* addresses.c */

/* As "a tensor of 2.0 MiB". */
const char *cudalog_word_allocation(const cudalog_told_allocation *allocation);

/* Where it was made, and where it went: further in than `indent`. */
void cudalog_print_steps(FILE *stream, const cudalog_told_allocation *allocation,
                         const char *indent, const cudalog_style *style);

/* What a bad address is in or near. */
void cudalog_print_allocation(FILE *stream, const cudalog_told_allocation *allocation,
                              bool is_first, const cudalog_style *style);

/* What a dump's kernel read or wrote, and where. */
void cudalog_print_access(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

void cudalog_print_crash(FILE *stream, const cudalog_crash *crash, const cudalog_style *style);

/* arguments.c: what a kernel was given, and where any of that went but the one `told_apart`. */
void cudalog_print_arguments(FILE *stream, const cudalog_told_launch *launch, const char *indent,
                             uint32_t told_apart, const cudalog_style *style);

/* machine.c */

/* The GPUs or the host, and who held their memory. */
void cudalog_print_shortage(FILE *stream, const cudalog_shortage *memory,
                            const cudalog_style *style);

/* A cause's Xid, with what lay at its address. */
void cudalog_print_xid(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

/* cause.c: one numbered paragraph, with an empty line before it. */
void cudalog_print_cause(FILE *stream, const cudalog_cause *cause, size_t number,
                         const cudalog_style *style);

/* The same as the opening of a summary, with no number. `closing` ends its first line. With
 * `is_alone`, there is no other process to tell its own from. */
void cudalog_print_answer(FILE *stream, const cudalog_cause *cause, const char *lead,
                          const char *closing, bool is_alone, const cudalog_style *style);

/* One line, for a warning beside an error. */
void cudalog_print_aside(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

/* ending.c: as " (exit status 1)", or " (rank 2 ended the job)"; "" if nothing is known. */
const char *cudalog_word_ending(const cudalog_going *ending);

/* The job's last words, and its other exceptions, where no cause quotes them. */
void cudalog_print_exceptions(FILE *stream, const cudalog_told_run *run,
                              const cudalog_style *style);

/* A line for what ended a run and one for its time-outs, each after `lead`. */
void cudalog_print_ending(FILE *stream, const cudalog_told_run *run, const char *lead,
                          const cudalog_style *style);

/* inspection.c: `lead` begins the first line. */
void cudalog_print_inspection(FILE *stream, const cudalog_told_run *run, const char *lead,
                              const cudalog_report_options *options);

#endif
