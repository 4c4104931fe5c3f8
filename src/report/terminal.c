#include "report/terminal.h"

#include <cudalog/cudalog.h>

#include <stdlib.h>
#include <string.h>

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
