/* Words results for people. It judges nothing. */
#ifndef CUDALOG_PRINT_PRINT_H
#define CUDALOG_PRINT_PRINT_H

#include "command/findings/result.h"

/* Give it the options that the result was made with. `lead` begins each of the opening lines. */
void cudalog_print_result(FILE *stream, const cudalog_result *result, const char *lead,
                          const cudalog_report_options *options);

/* Its notes, which follow. */
void cudalog_print_notes(FILE *stream, const cudalog_result *result, const char *lead,
                         const cudalog_style *style);

#endif
