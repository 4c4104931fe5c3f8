#include "command/common/terminal.h"
#include "command/print/parts.h"

#include <stdio.h>
#include <string.h>

const char *cudalog_colour(const cudalog_style *style, cudalog_emphasis emphasis) {
    static const char *const CODES[] = {
        [CUDALOG_PLAIN] = "\033[0m",     [CUDALOG_FAINT] = "\033[2m",
        [CUDALOG_BOLD] = "\033[1m",      [CUDALOG_STRONG] = "\033[1;36m",
        [CUDALOG_YELLOW] = "\033[1;33m", [CUDALOG_RED] = "\033[1;31m"};
    return style->colour ? CODES[emphasis] : "";
}

void cudalog_print_marked(FILE *stream, const char *text, cudalog_emphasis emphasis,
                          const cudalog_style *style) {
    const bool marked = emphasis != CUDALOG_PLAIN;
    CUDALOG_PRINT("%s", marked ? cudalog_colour(style, emphasis) : "");
    cudalog_print_escaped(stream, text, strlen(text));
    CUDALOG_PRINT("%s", marked ? cudalog_colour(style, CUDALOG_PLAIN) : "");
}

void cudalog_print_text(FILE *stream, const char *before, const char *text, const char *after) {
    if (text[0] != '\0') {
        CUDALOG_PRINT("%s", before);
        cudalog_print_escaped(stream, text, strlen(text));
        CUDALOG_PRINT("%s", after);
    }
}

void cudalog_print_count(FILE *stream, const char *before, uint64_t count, const char *one,
                         const char *many) {
    CUDALOG_PRINT("%s%zu %s", before, count, count == 1 ? one : many);
}

const char *cudalog_word_ranges(cudalog_numbers ranks, size_t most) {
    cudalog_texts ranges = {0};
    size_t start = 0;
    for (size_t end = 0; start < ranks.count && ranges.count < most; start = end) {
        while (++end < ranks.count && ranks.items[end] - 1 == ranks.items[end - 1]) {
        }
        const char *const range =
            end - 1 != start ? cudalog_sprint("%ld-%ld", ranks.items[start], ranks.items[end - 1])
                             : cudalog_sprint("%ld", ranks.items[start]);
        *CUDALOG_PUSH(ranges) = range;
    }
    const char *const told = cudalog_join(ranges, SIZE_MAX, ", ");
    return start < ranks.count ? cudalog_sprint("%s and %zu more", told, ranks.count - start)
                               : told;
}

const char *cudalog_word_ranks(cudalog_numbers ranks) {
    return cudalog_sprint("%s %s", ranks.count == 1 ? "rank" : "ranks",
                          cudalog_word_ranges(ranks, SIZE_MAX));
}

void cudalog_print_ranks(FILE *stream, const char *before, cudalog_numbers ranks,
                         const char *after) {
    if (ranks.count != 0) {
        CUDALOG_PRINT("%s%s%s", before, cudalog_word_ranks(ranks), after);
    }
}

static const char *word_known(int64_t number) {
    return number >= 0 ? cudalog_sprint("%ld", number) : "";
}

bool cudalog_print_moment(FILE *stream, const char *before, const cudalog_moment *moment) {
    const char *const parts[][2] = {
        {"rank ", word_known(moment->rank)},
        {"local rank ", word_known(moment->local_rank)},
        {"", moment->pid < 0 ? ""
                             : cudalog_sprint("%s%s%d", moment->host,
                                              moment->host[0] != '\0' ? ":" : "pid ", moment->pid)},
        {"", moment->file},
        {"", moment->prefix},
        {"at ", moment->time},
        {"line ", word_known(moment->line)},
        {"in ", moment->scope}};
    bool any = false;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(parts); i++) {
        if (parts[i][1][0] != '\0') {
            CUDALOG_PRINT("%s", any ? ", " : before);
            cudalog_print_text(stream, parts[i][0], parts[i][1], "");
            any = true;
        }
    }
    return any;
}

void cudalog_print_source(FILE *stream, const cudalog_call *call) {
    cudalog_print_text(stream, "      | ", call->source, "\n");
}
