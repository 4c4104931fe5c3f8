/* What the commands share: their help, and the reading of their options. */
#ifndef CUDALOG_CLI_CLI_H
#define CUDALOG_CLI_CLI_H

#include <stdbool.h>

/* Prints the help of that command, or for any other word the list of commands. Returns 0. */
int cudalog_help(const char *command);

/* As cudalog_say, with a pointer to the help. Returns the exit status for that, 2. */
int cudalog_usage_error(const char *subject, const char *message);

/* For what getopt_long returned '?' or ':' on. */
int cudalog_option_error(int result, char **argv);

typedef struct cudalog_summary_flags {
    bool as_json;
    bool all_frames;
    bool intrusive; /* which only `inspect` takes */
} cudalog_summary_flags;

/* Leaves optind at the rest. Returns -1 to go on, or else the exit status. */
int cudalog_read_summary_flags(int argc, char **argv, cudalog_summary_flags *out);

/* Returns whether all that was printed on stdout was written, and else says why not. */
bool cudalog_flush_output(void);

/* Each takes its own name as argv[0], and returns the exit status. */
int cudalog_run_command(int argc, char **argv);
int cudalog_inspect_command(int argc, char **argv);
int cudalog_report_command(int argc, char **argv);
int cudalog_doctor_command(int argc, char **argv);

#endif
