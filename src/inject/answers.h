/* What a watched process leaves in the folders of the runs around it (inject/protocol.h). */
#ifndef CUDALOG_INJECT_ANSWERS_H
#define CUDALOG_INJECT_ANSWERS_H

#include <cudalog/cudalog.h>

/* Starts a log in each folder. Needs a hold, and comes before any note, and before the default
 * outputs start, since the runs are told if a log loses a line. */
void cudalog_answers_start(void);

/* For an error. If this process's user may not enter a run's folder, says so on stderr, once. */
void cudalog_say_if_shut_out(void);

void cudalog_each_run_folder(void (*visit)(const char *folder, void *context), void *context);

/* Leaves a note of the kind that `ending` names. Returns whether any run has it. A forked child may
 * call it at once. */
bool cudalog_leave_note(const char *ending, const char *text);

/* The same, under a name that the command can know. It replaces the last of that number. */
bool cudalog_leave_numbered_note(uint32_t number, const char *ending, const char *text);

/* Leaves a note, or where no run can have it, says it at once. */
void cudalog_note_or_say(const char *ending, const char *text);

/* Adds a sink with no state, for the life of the process. */
void cudalog_add_own_sink(int (*use)(void *state, const cudalog_record *record),
                          const cudalog_route *route);

/* Prints "cudalog: " and each line of the text, escaped, on stderr. */
void cudalog_say_live(const char *text);

#endif
