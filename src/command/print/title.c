/* A cause's first line: what happened, and in brackets how often and with what outcome. */
#include "command/print/parts.h"
#include "library/base/scan.h"
#include "library/record/sentence.h"

#include <stdio.h>
#include <string.h>

bool cudalog_has_meaning(const cudalog_cause *cause) {
    return cause->assertion != NULL && cause->assertion->meaning[0] != '\0';
}

bool cudalog_explains_shortage(const cudalog_cause *cause) {
    return cause->memory.verdict != CUDALOG_NO_VERDICT || cause->memory.full_of_tensors;
}

static const char *word_what(const cudalog_cause *cause) {
    static const char *const VERDICTS[] = {
        [CUDALOG_NO_VERDICT] = "Out of memory: the process's own tensors leave too little",
        [CUDALOG_VERDICT_LEAK] = "Out of memory: one line's tensors grow with each step",
        [CUDALOG_VERDICT_FRAGMENTATION] = "Out of memory: enough is unused, but it is fragmented",
        [CUDALOG_VERDICT_TOO_LARGE] = "Out of memory: one request is larger than the whole GPU",
        [CUDALOG_VERDICT_OTHERS] = "Out of memory: other processes hold much of the GPU"};
    if (cudalog_has_meaning(cause)) { /* without its full stop */
        return cudalog_sprint("%.*s", (int)strlen(cause->assertion->meaning) - 1,
                              cause->assertion->meaning);
    }
    if (cause->deed[0] != '\0') {
        const bool is_quoted = cause->words[0] != '\0'; /* else its text follows, with the code */
        const bool is_kernel =
            cudalog_count_kernels(&cause->suspects) == cause->suspects.launches.count;
        return cudalog_sprint("%s %s%s%s",
                              !is_kernel           ? "Earlier work on the GPU"
                              : cause->launched_it ? "A kernel"
                                                   : "An earlier kernel",
                              cause->deed, is_quoted ? ": " : "",
                              is_quoted ? cause->code_name : "");
    }
    const char *const overrun = cudalog_word_overrun(cause);
    const char *text = cause->text;
    /* A job's own words do not tell the runtime's calls from the driver's. */
    if (cause->words[0] != '\0' && cudalog_scan_literal(&text, CUDALOG_SENTENCE_NO_API)) {
        text = cudalog_sprint("A CUDA call%s", text);
    }
    return cudalog_explains_shortage(cause) ? VERDICTS[cause->memory.verdict]
           : overrun != NULL                ? overrun
           : cause->culprit[0] != '\0'      ? cause->culprit
                                            : text;
}

static void put_what(FILE *stream, const cudalog_cause *cause) {
    CUDALOG_PRINT("%s", cause->severity == CUDALOG_SEVERITY_WARNING ? "Warning: " : "");
    if (cause->source > CUDALOG_SOURCE_DRIVER) {
        CUDALOG_PRINT("[%s] ", cudalog_names_of_source(cause->source)->title);
    }
    cudalog_print_text(stream, "", word_what(cause), "");
}

/* As "3 times on ranks 1-2", or "". `named` is a rank that the line names already. */
static const char *word_count(const cudalog_cause *cause, int64_t named) {
    cudalog_texts parts = {0};
    if (cause->count > 1 || cause->at_least) {
        const char *const times = cudalog_sprint("%s%zu time%s", cause->at_least ? "at least " : "",
                                                 cause->count, cause->count == 1 ? "" : "s");
        *CUDALOG_PUSH(parts) = times;
    }
    const bool has_ranks =
        cause->ranks.count > 1 || (cause->ranks.count == 1 && cause->ranks.items[0] != named);
    if (has_ranks || (cause->ranks.count == 0 && cause->processes > 1)) {
        const char *const who = has_ranks
                                    ? cudalog_sprint("on %s", cudalog_word_ranks(cause->ranks))
                                    : cudalog_sprint("in %zu processes", cause->processes);
        *CUDALOG_PUSH(parts) = who;
    }
    return cudalog_join(parts, SIZE_MAX, " ");
}

static const char *word_outcome(const cudalog_cause *cause) {
    if (cause->survived && (cause->severity == CUDALOG_SEVERITY_ERROR ||
                            cause->source > CUDALOG_SOURCE_DRIVER || cause->excused)) {
        return "the program survived it";
    }
    return cause->ran_on_seconds < 0 ? ""
           : cause->ran_on_seconds < 0.1
               ? "its process ran on for less than 0.1 s"
               : cudalog_sprint("its process ran on for %.1f s", cause->ran_on_seconds);
}

static const char *in_brackets(const char *one, const char *other) {
    return one[0] == '\0' && other[0] == '\0'
               ? ""
               : cudalog_sprint(" (%s%s%s)", one, one[0] != '\0' && other[0] != '\0' ? "; " : "",
                                other);
}

void cudalog_print_title(FILE *stream, const cudalog_cause *cause, const cudalog_setting *setting,
                         const cudalog_style *style) {
    const cudalog_going *const ending = setting->ending;
    const bool is_mild = cause->severity == CUDALOG_SEVERITY_WARNING || cause->survived;
    CUDALOG_PRINT("%s%s", setting->lead,
                  cudalog_colour(style, is_mild ? CUDALOG_YELLOW : CUDALOG_RED));
    put_what(stream, cause);
    CUDALOG_PRINT("%s%s\n",
                  in_brackets(word_count(cause, ending != NULL ? ending->at.rank : CUDALOG_UNKNOWN),
                              ending != NULL ? cudalog_word_ending(ending) : word_outcome(cause)),
                  cudalog_colour(style, CUDALOG_PLAIN));
}

void cudalog_print_warning(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    put_what(stream, cause);
    CUDALOG_PRINT("%s", cause->where.place != NULL ? "," : "");
    cudalog_print_mention(stream, &cause->where, style);
    CUDALOG_PRINT("%s\n", in_brackets(word_count(cause, CUDALOG_UNKNOWN), ""));
}
