/* For errands: asks NVML about the GPUs. The descendants of `job` are the job. */
#ifndef CUDALOG_MACHINE_GPUS_H
#define CUDALOG_MACHINE_GPUS_H

#include <stdbool.h>
#include <sys/types.h>

/* Answers with a survey's `gpus`, one at a time, and then `gpus_listed`. False if NVML lists none,
 * or has answered with `nvml_error`. */
bool cudalog_survey_gpus(pid_t job);

/* Answers with the same, and then with an `xid` for each event, until it is killed. */
void cudalog_listen_to_gpus(pid_t job);

#endif
