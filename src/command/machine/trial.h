#ifndef CUDALOG_MACHINE_TRIAL_H
#define CUDALOG_MACHINE_TRIAL_H

#include "command/facts/survey.h"

/* Makes the survey of a machine on which no program is being watched, with trials in its place. */
/* In the pool. Call it before this process has started CUDA. `files` ends with NULL, and may be
 * empty. Without `thorough`, it takes no GPU memory, and waits less. */
cudalog_survey *cudalog_examine_machine(char *const *files, bool thorough);

#endif
