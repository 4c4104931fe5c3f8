/* What attaching and core dumps need of this machine and this install, for doctor and run. */
#ifndef CUDALOG_CLI_PREREQUISITES_H
#define CUDALOG_CLI_PREREQUISITES_H

#include <stdbool.h>

/* The injected library's path, in the pool: beside the command, or where an install puts it. NULL
 * if it is missing. */
const char *cudalog_find_injection_library(void);

/* Whether the driver's injection variable names some other tool's library. */
bool cudalog_profiler_holds_injection(void);

/* A sentence on why the Multi-Process Service and dumps go badly together, if it is in use. */
const char *cudalog_mps_obstacle(void);

/* Whether the user's own setting says no to core dumps, as 0 and "off" do. */
bool cudalog_dumps_are_refused(void);

/* A sentence, if that setting is no refusal and yet is off to the driver, as "true" is. */
const char *cudalog_dump_switch_mistake(void);

/* A sentence on what is known to keep the driver from writing a core dump here, or NULL. */
const char *cudalog_dump_obstacle(void);

#endif
