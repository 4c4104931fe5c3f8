/* What the command says to people, apart from a summary. */
#ifndef CUDALOG_COMMON_TERMINAL_H
#define CUDALOG_COMMON_TERMINAL_H

#include "command/common/style.h"

#include <stdio.h>

/* Prints "cudalog: SUBJECT: MESSAGE" on stderr. The subject is escaped, and may be NULL. */
void cudalog_say(const char *subject, const char *message);

void cudalog_print_escaped(FILE *stream, const char *text, size_t length);

/* A terminal gets colour, unless NO_COLOR is set, and has a width. */
cudalog_style cudalog_style_for(FILE *stream, bool all_frames);

/* Prints whole lines of escaped text, broken between words if the style has a width. Those
 * after the first are indented by the length of the label. */
void cudalog_print_wrapped(FILE *stream, const char *label, const char *text,
                           const cudalog_style *style);

/* A job's own words, each line behind a bar. */
void cudalog_print_quote(FILE *stream, const char *words, const cudalog_style *style);

/* Says so and exits if `memory` is NULL. */
void *cudalog_must(void *memory);

#endif
