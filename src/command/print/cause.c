#include "command/common/terminal.h"
#include "command/print/parts.h"
#include "library/base/path.h"

#include <stdio.h>
#include <string.h>

static bool has_meaning(const cudalog_cause *cause) {
    return cause->assertion != NULL && cause->assertion->meaning[0] != '\0';
}

static void put_what(FILE *stream, const cudalog_cause *cause) {
    CUDALOG_PRINT("%s", cause->severity == CUDALOG_SEVERITY_WARNING ? "Warning: " : "");
    if (cause->source > CUDALOG_SOURCE_DRIVER) {
        CUDALOG_PRINT("[%s] ", cudalog_names_of_source(cause->source)->title);
    }
    if (has_meaning(cause)) { /* without its full stop */
        CUDALOG_PRINT("%.*s", (int)strlen(cause->assertion->meaning) - 1,
                      cause->assertion->meaning);
    } else {
        cudalog_print_text(stream, "", cause->culprit[0] != '\0' ? cause->culprit : cause->text,
                           "");
    }
}

static void put_title(FILE *stream, const cudalog_cause *cause, const char *opening,
                      const char *closing, const cudalog_style *style) {
    const bool is_mild = cause->severity == CUDALOG_SEVERITY_WARNING || cause->survived;
    CUDALOG_PRINT("%s%s", cudalog_colour(style, is_mild ? CUDALOG_YELLOW : CUDALOG_RED), opening);
    put_what(stream, cause);
    CUDALOG_PRINT("%s%s\n", closing, cudalog_colour(style, CUDALOG_PLAIN));
}

/* Where the title says what it means, this names the kernel instead. PyTorch's folders are noise.
 */
static void put_assertion(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    const cudalog_assertion *const assertion = cause->assertion;
    const cudalog_told_launch *const guilty = cudalog_guilty_kernel(&cause->suspects);
    const char *const kernel = !has_meaning(cause)     ? ""
                               : cause->kernel != NULL ? cause->kernel->name
                               : guilty != NULL        ? guilty->kernel
                                                       : "";
    const char *const function = kernel[0] != '\0' ? kernel : assertion->function;
    cudalog_print_text(stream, "   The assert `", assertion->condition, "`");
    CUDALOG_PRINT(" failed%s", kernel[0] != '\0'     ? " in kernel "
                               : function[0] != '\0' ? " in "
                                                     : "");
    cudalog_print_function(stream, function, 0, CUDALOG_PLAIN, style);
    cudalog_print_text(stream, has_meaning(cause) ? ", at " : "\n      at ",
                       has_meaning(cause) ? cudalog_file_part(assertion->file) : assertion->file,
                       ":");
    CUDALOG_PRINT("%d\n", assertion->line);
}

/* Of a process that is alone, only a scope or a line of its log tells one moment from another. */
static void put_counts(FILE *stream, const cudalog_cause *cause, bool is_alone) {
    cudalog_moment first = cause->first;
    if (is_alone) {
        first.pid = -1;
        first.file = first.line >= 0 ? first.file : "";
        first.time = "";
    }
    if (cause->count == 1 && !cause->at_least &&
        (is_alone || cause->follow_ons + cause->retries == 0)) {
        if (!is_alone || first.rank >= 0 || first.line >= 0 || first.scope[0] != '\0') {
            cudalog_print_moment(stream, "   logged: ", &first);
            CUDALOG_PRINT("\n");
        }
        return;
    }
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
    cudalog_print_moment(stream, "; first: ", &first);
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

/* The job's own words for a fault only say that a call noticed it. */
static void put_details(FILE *stream, const cudalog_cause *cause, bool is_alone,
                        const cudalog_style *style) {
    if (cause->culprit[0] == '\0' && !has_meaning(cause)) {
        cudalog_print_quote(stream, cause->words, style);
    }
    if (cause->kernel != NULL) {
        cudalog_print_kernel(stream, cause->kernel, style);
    }
    if (cause->assertion != NULL) {
        put_assertion(stream, cause, style);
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
    put_counts(stream, cause, is_alone);
    put_remarks(stream, cause, style);
    put_advice(stream, cause, style);
}

void cudalog_print_cause(FILE *stream, const cudalog_cause *cause, size_t number,
                         const cudalog_style *style) {
    CUDALOG_PRINT("\n");
    put_title(stream, cause, cudalog_sprint("%zu. ", number), "", style);
    put_details(stream, cause, false, style);
}

void cudalog_print_answer(FILE *stream, const cudalog_cause *cause, const char *lead,
                          const char *closing, bool is_alone, const cudalog_style *style) {
    CUDALOG_PRINT("%s", lead);
    put_title(stream, cause, "", closing, style);
    put_details(stream, cause, is_alone, style);
}

void cudalog_print_aside(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    put_what(stream, cause);
    cudalog_print_caller(stream, &cause->where,
                         cause->count > 1 ? cudalog_sprint(" (%zu times)", cause->count) : "", 0,
                         style);
}
