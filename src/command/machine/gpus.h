#ifndef CUDALOG_MACHINE_GPUS_H
#define CUDALOG_MACHINE_GPUS_H

#include <stdbool.h>
#include <sys/types.h>

/* For errands: asks NVML about the GPUs. The descendants of `job` are the job. */
typedef enum cudalog_listening {
    CUDALOG_NO_EVENTS,
    CUDALOG_EVENTS_FOR_EVER
} cudalog_listening;

/* Answers with a survey's GPUs, one at a time, and then with an Xid for each event. False if NVML
 * lists none, or cannot be used. */
bool cudalog_survey_gpus(pid_t job, cudalog_listening listening);

#endif
