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

/* The text of its line, if that is known. */
void cudalog_print_source(FILE *stream, const cudalog_call *call);

/* As "2 times". */
void cudalog_print_count(FILE *stream, const char *before, uint64_t count, const char *one,
                         const char *many);

/* As "0-3, 7", with "and 5 more" after `most` ranges. */
const char *cudalog_word_ranges(cudalog_numbers ranks, size_t most);

/* As "ranks 0-3, 7". */
const char *cudalog_word_ranks(cudalog_numbers ranks);

/* Prints nothing for an empty list. */
void cudalog_print_ranks(FILE *stream, const char *before, cudalog_numbers ranks,
                         const char *after);

/* As "rank 3, node1:4100, at TIME, in SCOPE". Nothing, and false, if none is known. */
bool cudalog_print_moment(FILE *stream, const char *before, const cudalog_moment *moment);

/* site.c */

/* As "src/app.cu:4" or "libcublasLt.so.13+0x1f0"; "" if the frame has neither. Unless `in_full`, a
 * path that is not the user's is shortened. */
const char *cudalog_word_place(const cudalog_call *frame, bool in_full);

/* Cut to what a line has left, when `taken` of its columns hold other things. */
void cudalog_print_function(FILE *stream, const char *name, size_t taken, cudalog_emphasis emphasis,
                            const cudalog_style *style);

typedef struct cudalog_site_form {
    const char *opening; /* of the first line, */
    const char *closing; /* and its end */
    const char *before_caller;
    size_t most_callers;
    bool quotes; /* the user's line */
} cudalog_site_form;

/* A call site as whole lines. Nothing, and false, if it has no frames. */
bool cudalog_print_frames(FILE *stream, const cudalog_where *where, cudalog_site_form form,
                          const cudalog_style *style);

/* A cause's own call site, in the usual form. */
void cudalog_print_site(FILE *stream, const cudalog_where *where, const char *opening,
                        const cudalog_style *style);

/* Goes on with " at FRAME, through OWNERS" if there is a site, and ends the line with `closing`.
 * The main site of a paragraph is quoted too, with its nearest callers. */
void cudalog_print_caller(FILE *stream, const cudalog_where *where, const char *closing,
                          bool is_main, const cudalog_style *style);

/* Only " at FRAME" within a line, or nothing. */
void cudalog_print_mention(FILE *stream, const cudalog_where *where, const cudalog_style *style);

/* Each of the rest prints whole lines, or nothing. */

/* kernel.c: where a dump's kernel faulted, and in which threads. */
void cudalog_print_kernel(FILE *stream, const cudalog_kernel *kernel, const cudalog_style *style);

/* tracking.c */

/* A cause's launches. With a culprit, also the call that noticed its fault: then it is true. */
bool cudalog_print_fault(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

/* The lines that hold the memory, or what became of a pointer. */
void cudalog_print_holdings(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

void cudalog_print_unfinished(FILE *stream, const cudalog_unfinished *group, bool has_ended,
                              const cudalog_style *style);

/* addresses.c */

/* As "a tensor of 2.0 MiB". */
const char *cudalog_word_allocation(const cudalog_told_allocation *allocation);

/* Ends a line with where it was made, and where it went. */
void cudalog_print_steps(FILE *stream, const cudalog_told_allocation *allocation,
                         const cudalog_style *style);

/* What a bad address is in or near. */
void cudalog_print_near(FILE *stream, cudalog_told_allocations near, const cudalog_style *style);

/* What lies at a kernel's bad address, by its dump or else by its Xid. */
cudalog_told_allocations cudalog_near_fault(const cudalog_cause *cause);

/* As "Kernel k read 2.0 MiB before the start of its argument 1", or NULL if that is not known. */
const char *cudalog_word_overrun(const cudalog_cause *cause);

/* What a dump's kernel read or wrote, and where. */
void cudalog_print_access(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

/* `lead` and `ending` are as for a headline. */
void cudalog_print_crash(FILE *stream, const cudalog_crash *crash, const char *lead,
                         const cudalog_going *ending, const cudalog_style *style);

/* arguments.c: what a kernel was given, and where any of that went but the one `told_apart`. */
void cudalog_print_arguments(FILE *stream, const cudalog_told_launch *launch, const char *indent,
                             uint32_t told_apart, const cudalog_style *style);

/* machine.c */

/* The GPUs or the host, and who held their memory. */
void cudalog_print_shortage(FILE *stream, const cudalog_shortage *memory,
                            const cudalog_style *style);

/* A cause's Xid, with what lay at its address. */
void cudalog_print_xid(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

/* title.c */

/* How a cause stands among the rest of a summary. */
typedef struct cudalog_setting {
    const char *lead;            /* before its title */
    const cudalog_going *ending; /* that it is behind, to be told in the title; or NULL */
    bool is_alone;               /* there is no other process to tell its own from */
    bool on_several_hosts;
    bool has_others;  /* errors */
    bool is_earliest; /* of those */
} cudalog_setting;

/* Whether its title says what an assert means. */
bool cudalog_has_meaning(const cudalog_cause *cause);

/* Whether its title says why memory ran out. */
bool cudalog_explains_shortage(const cudalog_cause *cause);

void cudalog_print_title(FILE *stream, const cudalog_cause *cause, const cudalog_setting *setting,
                         const cudalog_style *style);

/* One line, for a warning beside something graver. */
void cudalog_print_warning(FILE *stream, const cudalog_cause *cause, const cudalog_style *style);

/* cause.c: its paragraph, which leaves out what tells least until it has eight lines. */
void cudalog_print_cause(FILE *stream, const cudalog_cause *cause, const cudalog_setting *setting,
                         const cudalog_style *style);

/* ending.c */

/* As "exit status 1", or "rank 2 ended the job"; "" if nothing is known. */
const char *cudalog_word_ending(const cudalog_going *ending);

/* A first line that is no cause's, with that in brackets. `ending` may be NULL. */
void cudalog_print_headline(FILE *stream, const char *lead, const char *words,
                            const cudalog_going *ending, const cudalog_style *style);

/* The ending as a sentence, with all that is known. */
void cudalog_print_ending(FILE *stream, const cudalog_told_run *run, const char *lead,
                          bool is_alone, const cudalog_style *style);

/* Its time-outs. False if it has none. */
bool cudalog_print_hang(FILE *stream, const cudalog_told_run *run, const char *lead,
                        const cudalog_style *style);

/* exception.c */

/* Whether it ended with an exception that no cause quotes. */
bool cudalog_has_last_words(const cudalog_told_run *run);

/* That exception, as the opening of a summary. */
void cudalog_print_last_words(FILE *stream, const cudalog_going *ending, const char *lead,
                              const cudalog_style *style);

void cudalog_print_exceptions(FILE *stream, const cudalog_told_run *run, bool with_last,
                              const cudalog_style *style);

/* ranks.c */

void cudalog_print_order(FILE *stream, const cudalog_told_run *run);
void cudalog_print_fates(FILE *stream, const cudalog_told_run *run, bool is_whole_job);

/* inspection.c: `lead` begins the first line. */
void cudalog_print_inspection(FILE *stream, const cudalog_told_run *run, const char *lead,
                              const cudalog_report_options *options);

#endif
