/* A cause's paragraph: what happened, where, why, and what to do. */
#include "command/common/pattern.h"
#include "command/common/terminal.h"
#include "command/print/parts.h"
#include "library/base/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINES = 8
};

/* Where the title says what it means, this names the kernel, and PyTorch's folders are noise. */
static void put_assertion(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    const cudalog_assertion *const assertion = cause->assertion;
    const cudalog_told_launch *const guilty = cudalog_guilty_kernel(&cause->suspects);
    const bool has_meaning = cudalog_has_meaning(cause);
    const char *const kernel = !has_meaning            ? ""
                               : cause->kernel != NULL ? cause->kernel->name
                               : guilty != NULL        ? guilty->kernel
                                                       : "";
    const bool is_nameless = cudalog_has("^(?:unknown|operator\\(\\))$", assertion->function);
    const char *const function = kernel[0] != '\0' ? kernel
                                 : is_nameless     ? ""
                                                   : assertion->function;
    cudalog_print_text(stream, "   The assert `", assertion->condition, "`");
    CUDALOG_PRINT(" failed%s", kernel[0] != '\0'     ? " in kernel "
                               : function[0] != '\0' ? " in "
                                                     : "");
    cudalog_print_function(stream, function, 0, CUDALOG_PLAIN, style);
    cudalog_print_text(stream, ", at ",
                       has_meaning ? cudalog_file_part(assertion->file) : assertion->file, ":");
    CUDALOG_PRINT("%d\n", assertion->line);
}

/* Only what tells this moment from others. The title has named a lone rank. The machine matters
 * wherever it may be at fault. */
static void put_moment(FILE *stream, const cudalog_cause *cause, const cudalog_setting *setting,
                       const cudalog_style *style) {
    cudalog_moment first = cause->first;
    const bool is_aside = setting->is_alone && style->brevity >= CUDALOG_NO_ASIDES;
    const bool needs_host = setting->on_several_hosts || cause->blame == CUDALOG_BLAME_HARDWARE;
    if (!needs_host && (setting->is_alone || first.rank >= 0)) {
        first.pid = CUDALOG_UNKNOWN;
    }
    if (cause->ranks.count == 1 && !setting->is_earliest) {
        first.rank = CUDALOG_UNKNOWN;
    }
    if (!setting->has_others && cause->processes <= 1) {
        first.time = "";
    }
    first.line = is_aside ? CUDALOG_UNKNOWN : first.line;
    first.file = setting->is_alone && first.line < 0 ? "" : first.file;
    if (cudalog_print_moment(stream,
                             setting->is_earliest ? "   the job's first error: "
                             : cause->count > 1   ? "   first: "
                                                  : "   logged: ",
                             &first)) {
        CUDALOG_PRINT("\n");
    }
}

/* The hint for running out of memory says to look up who holds it. It is left out once the summary
 * has said so. */
static const char *word_advice(const cudalog_cause *cause) {
    if (cause->diagnosis[0] != '\0') {
        return cudalog_sprint("Found%s: %s", cause->processes > 1 ? " for the first" : "",
                              cause->diagnosis);
    }
    return cause->memory.gpus.count == 0 || cudalog_explains_shortage(cause) ? cause->hint : "";
}

static void put_advice(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    static const char *const BLAMES[] = {
        [CUDALOG_BLAME_UNKNOWN] = "",
        [CUDALOG_BLAME_PROGRAM] = "Blame: the program",
        [CUDALOG_BLAME_SETUP] = "Blame: the setup (driver, build, container or daemons)",
        [CUDALOG_BLAME_HARDWARE] = "Blame: the hardware; drain the node and check it"};
    const char *const advice = word_advice(cause);
    const char *const blame = BLAMES[cause->blame];
    if (advice[0] != '\0' || blame[0] != '\0') {
        cudalog_print_wrapped(stream, CUDALOG_INDENT,
                              cudalog_sprint("%s%s%s", advice,
                                             advice[0] != '\0' && blame[0] != '\0' ? " " : "",
                                             blame),
                              style);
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

/* PyTorch advises against fragmentation whatever the cause, and tracking has its figures too. */
static const char *without_boilerplate(const cudalog_cause *cause) {
    cudalog_match found;
    const bool has_figures = cause->memory.tensor_bytes != 0 && cause->memory.gpus.count != 0;
    return (has_figures && cudalog_search(" GPU \\d+ has a total capac", cause->words, &found)) ||
                   cudalog_search(" If reserved (?:but unallocated )?memory is", cause->words,
                                  &found)
               ? cudalog_sprint("%.*s", (int)(found.start - cause->words), cause->words)
               : cause->words;
}

/* Once a kernel is named, the job's own words only say that a call noticed its fault. Nor do they
 * add to what tracking knew of the memory. */
static void put_words(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    if (cause->culprit[0] != '\0' || cudalog_has_meaning(cause) ||
        (cudalog_explains_shortage(cause) && cause->memory.requested_bytes != 0 &&
         style->brevity == CUDALOG_BAREST)) {
        return;
    }
    if (cause->deed[0] != '\0' && cause->words[0] == '\0' && style->brevity != CUDALOG_BAREST) {
        cudalog_print_wrapped(stream, CUDALOG_INDENT, cause->text, style);
    }
    cudalog_print_quote(stream, without_boilerplate(cause), style);
}

static void put_paragraph(FILE *stream, const cudalog_cause *cause, const cudalog_setting *setting,
                          const cudalog_style *style) {
    cudalog_print_title(stream, cause, setting, style);
    put_words(stream, cause, style);
    const bool has_message = cause->assertion != NULL && cause->assertion->condition[0] != '\0';
    if (cause->assertion != NULL && !has_message) {
        cudalog_print_wrapped(stream, CUDALOG_INDENT, cause->text, style);
    }
    if (cause->kernel != NULL) {
        cudalog_print_kernel(stream, cause->kernel, style);
    }
    if (has_message) {
        put_assertion(stream, cause, style);
    }
    const bool is_aside =
        cause->sticky && !cause->launched_it && cause->suspects.launches.count != 0;
    if (!cudalog_print_fault(stream, cause, style) &&
        !(is_aside && style->brevity >= CUDALOG_NO_ASIDES)) {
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
    put_moment(stream, cause, setting, style);
    if (cause->role == CUDALOG_ROLE_FOLLOW_ON) {
        CUDALOG_PRINT("   It follows from an earlier failure that these logs do not hold.\n");
    }
    put_advice(stream, cause, style);
}

/* A terminal's width does not change what is said. */
static size_t count_lines(const cudalog_cause *cause, const cudalog_setting *setting,
                          cudalog_brevity brevity) {
    char *text = NULL;
    size_t length = 0;
    FILE *const trial = cudalog_must(open_memstream(&text, &length));
    put_paragraph(trial, cause, setting, &(const cudalog_style){.brevity = brevity});
    (void)fclose(trial);
    size_t lines = 0;
    for (size_t i = 0; i < length; i++) {
        lines += text[i] == '\n';
    }
    free(text);
    return lines;
}

void cudalog_print_cause(FILE *stream, const cudalog_cause *cause, const cudalog_setting *setting,
                         const cudalog_style *style) {
    cudalog_style fitted = *style;
    while (!style->all_frames && fitted.brevity < CUDALOG_BAREST &&
           count_lines(cause, setting, fitted.brevity) > MOST_LINES) {
        fitted.brevity++;
    }
    put_paragraph(stream, cause, setting, &fitted);
}
