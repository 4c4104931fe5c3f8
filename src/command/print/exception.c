/* What a job printed of its own failure, where no cause quotes it. */
#include "command/common/terminal.h"
#include "command/print/parts.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_HEADLINE = 200
};

static void put_origin(FILE *stream, const cudalog_exception *exception,
                       const cudalog_style *style) {
    cudalog_print_site(stream, &exception->where, "   at ", style);
    if (exception->raised_from[0] != '\0' && !exception->is_cuda_error &&
        strcmp(exception->raised_from, exception->words) != 0) {
        CUDALOG_PRINT("   That was raised for this:\n");
        cudalog_print_quote(stream, exception->raised_from, style);
    }
}

void cudalog_print_last_words(FILE *stream, const cudalog_going *ending, const char *lead,
                              const cudalog_style *style) {
    const cudalog_exception *const last = ending->exception;
    const size_t length = strcspn(last->words, "\n");
    const bool fits = length <= LONGEST_HEADLINE;
    const char *const rest =
        fits ? last->words + length + (last->words[length] != '\0') : last->words;
    cudalog_print_headline(stream, lead,
                           fits ? cudalog_sprint("%.*s", (int)length, last->words)
                                : "It ended with this",
                           ending, style);
    cudalog_style brief = *style;
    if (rest[0] != '\0' || last->raised_from[0] != '\0') {
        brief.brevity = CUDALOG_NO_CALLERS;
    }
    cudalog_print_quote(stream, rest, &brief);
    put_origin(stream, last, &brief);
    if (!last->is_cuda_error) {
        CUDALOG_PRINT("   That is no CUDA error that we know.\n");
    }
}

static void put_exception(FILE *stream, const char *opening, const cudalog_exception *exception,
                          const cudalog_style *style) {
    CUDALOG_PRINT("%s%s:\n", opening,
                  exception->is_cuda_error ? "" : ", which is no CUDA error that we know");
    cudalog_print_quote(stream, exception->words, style);
    put_origin(stream, exception, style);
}

bool cudalog_has_last_words(const cudalog_told_run *run) {
    const cudalog_exception *const last = run->ending != NULL ? run->ending->exception : NULL;
    bool is_news = last != NULL &&
                   !(last->is_cuda_error && run->ending->cause >= 0 && last->where.place == NULL);
    CUDALOG_EACH(cause, run->causes) {
        is_news = is_news && strcmp(cause->words, last->words) != 0;
    }
    return is_news;
}

void cudalog_print_exceptions(FILE *stream, const cudalog_told_run *run, bool with_last,
                              const cudalog_style *style) {
    if (with_last && cudalog_has_last_words(run)) {
        put_exception(stream, "It ended with this", run->ending->exception, style);
    }
    CUDALOG_EACH(other, run->other_exceptions) {
        const char *const who =
            other->first.rank >= 0 ? cudalog_sprint("Rank %d", other->first.rank) : "The job";
        put_exception(stream,
                      other->ran_on         ? cudalog_sprint("%s went on after this", who)
                      : run->ending != NULL ? cudalog_sprint("%s also printed this", who)
                                            : "Near its end, the output has this",
                      other, style);
    }
}
