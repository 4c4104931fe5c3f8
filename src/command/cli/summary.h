/* From saved logs and core dumps to a summary, for both `report` and `run`:
 *
 *     input, dump → facts → job → findings → print */
#ifndef CUDALOG_CLI_SUMMARY_H
#define CUDALOG_CLI_SUMMARY_H

#include "command/findings/result.h"

typedef struct cudalog_summary {
    cudalog_rules rules;
    cudalog_facts facts;

    cudalog_map files;                                              /* that have been read */
    void (*on_dump)(const void *context, const cudalog_dump *dump); /* or NULL */
    const void *context;
} cudalog_summary;

/* `rules`, unless NULL, make more incidents routine. */
cudalog_summary *cudalog_summary_create(const cudalog_rule_set *rules);
void cudalog_summary_free(cudalog_summary *summary);

typedef enum cudalog_read_result {
    CUDALOG_READ_RECORDS,
    CUDALOG_READ_NOTHING,
    CUDALOG_READ_FAILED,  /* errno says why */
    CUDALOG_READ_REFUSED, /* standard error has been told why, */
    CUDALOG_READ_PART     /* or why it stopped after some records */
} cudalog_read_result;

/* Reads a log or a core dump, which it knows by its content. A file that it has read before only
 * gives the same result again. "-" is standard input. `label`, unless NULL, stands for a process
 * that the file does not name. */
cudalog_read_result cudalog_summary_read(cudalog_summary *summary, const char *path,
                                         const char *label);

/* Makes the result, and hands it to `use` in a process of its own (common/guard.h). Returns how
 * that ended, as waitpid gives it. Nothing may be read afterwards. */
int cudalog_summary_finish(cudalog_summary *summary, const cudalog_report_options *options,
                           int (*use)(cudalog_result *result, const void *context),
                           const void *context);

enum {
    CUDALOG_MOST_SHOWN_BY_RUN = 10, /* causes, and groups of unfinished work */
    CUDALOG_NO_STALL = 3 /* an exit status: what was inspected as a stall proved to be moving */
};

/* An inspection is printed from its lines, as `report` would print it later. Returns how that
 * ended, as waitpid gives it. With no `stream`, it only judges. */
int cudalog_print_inspection_lines(const char *lines, FILE *stream, const char *lead, bool is_stall,
                                   const cudalog_report_options *options);

#endif
