/* What the command says to people, apart from a summary. */
#ifndef CUDALOG_REPORT_TERMINAL_H
#define CUDALOG_REPORT_TERMINAL_H

#include <stdio.h>

/* Prints "cudalog: SUBJECT: MESSAGE" on stderr. The subject is escaped, and may be NULL. */
void cudalog_say(const char *subject, const char *message);

void cudalog_print_escaped(FILE *stream, const char *text, size_t length);

/* Says so and exits if `memory` is NULL. */
void *cudalog_must(void *memory);

#endif
