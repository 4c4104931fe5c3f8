/* From saved logs to a summary: lines.c cuts a file into lines, the read_*.c files make entries of
 * them, summary.c and tally.c count those, result.c turns the tallies into the JSON that
 * docs/command.md describes, and print.c words that for people. */
#ifndef CUDALOG_REPORT_REPORT_H
#define CUDALOG_REPORT_REPORT_H

#include "incident/rules.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct cudalog_summary cudalog_summary;

/* `rules`, unless NULL, help to judge logs of raw messages. Incidents keep the role that they have.
 */
cudalog_summary *cudalog_summary_create(const cudalog_rule_set *rules);

typedef enum cudalog_read_result {
    CUDALOG_READ_RECORDS,
    CUDALOG_READ_NOTHING,
    CUDALOG_READ_FAILED /* errno says why */
} cudalog_read_result;

/* "-" is standard input. `label`, unless NULL, stands for a process that the log does not name. */
cudalog_read_result cudalog_read_log(cudalog_summary *summary, const char *path, const char *label);
cudalog_read_result cudalog_read_descriptor(cudalog_summary *summary, int fd, const char *label);

/* Frees the summary. */
json_t *cudalog_summary_finish(cudalog_summary *summary);

/* `whole_job` says that the logs should cover every rank, so that one without a log is missing. */
void cudalog_print_result(FILE *stream, const json_t *result, size_t most_causes, bool whole_job);

#endif
