#include "command/common/terminal.h"
#include "command/print/parts.h"

#include <stdio.h>

static void put_title(FILE *stream, const cudalog_cause *cause, size_t number,
                      const cudalog_style *style) {
    const bool warning = cause->severity == CUDALOG_SEVERITY_WARNING;
    CUDALOG_PRINT("\n%s%zu. %s",
                  cudalog_colour(style, warning || cause->survived ? CUDALOG_YELLOW : CUDALOG_RED),
                  number, warning ? "Warning: " : "");
    if (cause->source > CUDALOG_SOURCE_DRIVER) {
        CUDALOG_PRINT("[%s] ", cudalog_names_of_source(cause->source)->title);
    }
    cudalog_print_text(stream, "", cause->culprit[0] != '\0' ? cause->culprit : cause->text, "");
    CUDALOG_PRINT("%s\n", cudalog_colour(style, CUDALOG_PLAIN));
}

static void put_assertion(FILE *stream, const cudalog_assertion *assertion,
                          const cudalog_style *style) {
    cudalog_print_text(stream, "   The assert `", assertion->condition, "`");
    CUDALOG_PRINT(" failed%s", assertion->function[0] != '\0' ? " in " : "");
    cudalog_print_function(stream, assertion->function, 0, CUDALOG_PLAIN, style);
    cudalog_print_text(stream, "\n      at ", assertion->file, ":");
    CUDALOG_PRINT("%d\n", assertion->line);
    if (assertion->meaning[0] != '\0') {
        cudalog_print_wrapped(stream, CUDALOG_INDENT, assertion->meaning, style);
    }
}

static void put_counts(FILE *stream, const cudalog_cause *cause) {
    cudalog_print_count(stream, cause->at_least ? "   at least " : CUDALOG_INDENT, cause->count,
                        "time", "times");
    cudalog_print_ranks(stream, " on ", cause->ranks, "");
    if (cause->ranks.count == 0 && cause->processes > 1) {
        CUDALOG_PRINT(" in %zu processes", cause->processes);
    }
    if (cause->follow_ons != 0) {
        cudalog_print_count(stream, cause->at_least ? ", with at least " : ", with ",
                            cause->follow_ons, "follow-on", "follow-ons");
    }
    if (cause->retries != 0) {
        cudalog_print_count(stream, ", not counting ", cause->retries, "retry by the allocator",
                            "retries by the allocator");
    }
    cudalog_print_moment(stream, "; first: ", &cause->first);
    CUDALOG_PRINT("\n");
}

static void put_remarks(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    if (cause->noticed_by_several_calls) {
        CUDALOG_PRINT("   Other calls noticed it too; this one was the first.\n");
    }
    if (cause->role == CUDALOG_ROLE_FOLLOW_ON) {
        CUDALOG_PRINT("   It follows from an earlier failure that these logs do not hold.\n");
    }
    if (cause->survived && (cause->severity == CUDALOG_SEVERITY_ERROR ||
                            cause->source > CUDALOG_SOURCE_DRIVER || cause->excused)) {
        cudalog_print_wrapped(
            stream, CUDALOG_INDENT,
            "The program survived it, and exited with 0: it handled the error, or ignored it.",
            style);
    } else if (cause->ran_on_seconds >= 0) {
        const bool is_short = cause->ran_on_seconds < 0.1;
        CUDALOG_PRINT("   Its process ran on for %s%.1f s.\n", is_short ? "less than " : "",
                      is_short ? 0.1 : cause->ran_on_seconds);
    }
}

/* The hint for running out of memory says to look up who holds it. It is left out once the summary
 * has said so. */
static void put_advice(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    static const char *const BLAMES[] = {
        [CUDALOG_BLAME_PROGRAM] = "the program",
        [CUDALOG_BLAME_SETUP] = "the setup (driver, build, container or daemons)",
        [CUDALOG_BLAME_HARDWARE] = "the hardware; drain the node and check it"};
    if (cause->blame != CUDALOG_BLAME_UNKNOWN) {
        cudalog_print_wrapped(stream, "   Blame: ", BLAMES[cause->blame], style);
    }
    if (cause->diagnosis[0] != '\0') {
        cudalog_print_wrapped(stream,
                              cause->processes > 1 ? "   Found for the first: " : "   Found: ",
                              cause->diagnosis, style);
    } else if (cause->hint[0] != '\0' &&
               (cause->memory.gpus.count == 0 || cause->memory.verdict != CUDALOG_NO_VERDICT)) {
        cudalog_print_wrapped(stream, "   Hint: ", cause->hint, style);
    }
    CUDALOG_EACH(other, cause->also_found) {
        cudalog_print_wrapped(stream, "   Also found: ", other, style);
    }
    if (cause->checked.count != 0 && cause->diagnosis[0] == '\0') {
        cudalog_print_wrapped(stream, "   In order: ", cudalog_join(cause->checked, SIZE_MAX, "; "),
                              style);
    }
    if (cause->nvml_timed_out) {
        cudalog_print_wrapped(
            stream, CUDALOG_INDENT,
            "NVML did not answer in time, so less is known of the GPUs. One may be sick.", style);
    }
}

void cudalog_print_cause(FILE *stream, const cudalog_cause *cause, size_t number,
                         const cudalog_style *style) {
    put_title(stream, cause, number, style);
    cudalog_print_quote(stream, cause->words, style);
    if (cause->kernel != NULL) {
        cudalog_print_kernel(stream, cause->kernel, style);
    }
    if (cause->assertion != NULL) {
        put_assertion(stream, cause->assertion, style);
    }
    if (!cudalog_print_fault(stream, cause, style)) {
        cudalog_print_site(stream, &cause->where,
                           cause->launched_it ? "   launched at "
                           : cause->sticky    ? "   noticed at "
                                              : "   at ",
                           style);
    }
    if (cause->kernel != NULL) {
        cudalog_print_access(stream, cause, style);
    }
    cudalog_print_xid(stream, cause, style);
    cudalog_print_holdings(stream, cause, style);
    cudalog_print_shortage(stream, &cause->memory, style);
    put_counts(stream, cause);
    put_remarks(stream, cause, style);
    put_advice(stream, cause, style);
}
