#include "command/common/terminal.h"

#include <cudalog/cudalog.h>

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80,
    NARROWEST = 40
};

void *cudalog_must(void *memory) {
    if (memory == NULL) {
        (void)fputs("cudalog: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void cudalog_print_escaped(FILE *stream, const char *text, size_t length) {
    const size_t size = cudalog_escape(text, length, NULL, 0) + 1;
    char *const escaped = cudalog_must(malloc(size));
    cudalog_escape(text, length, escaped, size);
    (void)fputs(escaped, stream);
    free(escaped);
}

void cudalog_say(const char *subject, const char *message) {
    (void)fputs("cudalog: ", stderr);
    if (subject != NULL) {
        cudalog_print_escaped(stderr, subject, strlen(subject));
        (void)fputs(": ", stderr);
    }
    (void)fprintf(stderr, "%s\n", message);
}

cudalog_style cudalog_style_for(FILE *stream, bool all_frames) {
    cudalog_style style = {.all_frames = all_frames};
    if (isatty(fileno(stream))) {
        const char *const no_colour = getenv("NO_COLOR");
        const char *const terminal = getenv("TERM");
        struct winsize size = {0};
        (void)ioctl(fileno(stream), TIOCGWINSZ, &size);
        style.width = size.ws_col == 0          ? USUAL_WIDTH
                      : size.ws_col < NARROWEST ? NARROWEST
                                                : size.ws_col;
        style.colour = (no_colour == NULL || no_colour[0] == '\0') &&
                       (terminal == NULL || strcmp(terminal, "dumb") != 0);
    }
    return style;
}

void cudalog_print_wrapped(FILE *stream, const char *label, const char *text,
                           const cudalog_style *style) {
    const size_t indent = strlen(label);
    size_t column = indent;
    (void)fputs(label, stream);
    for (const char *word = text; *word != '\0';) {
        const size_t length = strcspn(word, " ");
        if (word != text && style->width != 0 && column + 1 + length > style->width) {
            (void)fprintf(stream, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word != text) {
            (void)fputc(' ', stream);
            column++;
        }
        cudalog_print_escaped(stream, word, length);
        column += length;
        word += length + (word[length] == ' ');
    }
    (void)fputc('\n', stream);
}

void cudalog_print_quote(FILE *stream, const char *words, const cudalog_style *style) {
    enum {
        LONGEST_LINE = 600
    };
    const int most = style->brevity == CUDALOG_BAREST ? 3 : 6;
    for (int lines = 0; *words != '\0' && lines < most; lines++) {
        const size_t length = strcspn(words, "\n");
        const bool is_cut = length > LONGEST_LINE || (lines + 1 == most && words[length] != '\0');
        char line[LONGEST_LINE + sizeof " ..."];
        (void)snprintf(line, sizeof line, "%.*s%s",
                       length < LONGEST_LINE ? (int)length : LONGEST_LINE, words,
                       is_cut ? " ..." : "");
        cudalog_print_wrapped(stream, "      | ", line, style);
        words += length + (words[length] == '\n');
    }
}
