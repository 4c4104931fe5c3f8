/* What is asked of the machine, for a survey (facts/survey.h). */
#ifndef CUDALOG_MACHINE_SURVEYING_H
#define CUDALOG_MACHINE_SURVEYING_H

#include "command/facts/survey.h"

/* survey.c: a process's circumstances and libraries, and what Linux says of the driver. */

/* A copy in the pool. */
const cudalog_variables *cudalog_describe_variables(const cudalog_variables *variables);

/* Adds the variables, limits and devices, and the interfaces if the process names some for NCCL. */
void cudalog_describe_circumstances(const cudalog_circumstances *circumstances,
                                    cudalog_survey *survey);

/* Adds those of NVIDIA's libraries that are mapped. */
void cudalog_list_libraries(const char *maps, cudalog_texts *libraries);

/* Of the first libcuda that is mapped, or "". It may block. */
const char *cudalog_find_libcuda_release(const char *maps);

typedef struct cudalog_survey_order {
    pid_t job;        /* whose descendants are the job, or 0 */
    const char *maps; /* of the process that failed, or NULL */
    bool with_fabric; /* these two take longer, and few failures need them */
    bool with_gpu_code;
} cudalog_survey_order;

/* An errand, for such an order. It answers with all of a survey that is not of one process. */
void cudalog_survey_machine(const void *order);

/* gpus.c: for errands, asks NVML about the GPUs. The descendants of `job` are the job. */
typedef enum cudalog_listening {
    CUDALOG_NO_EVENTS,
    CUDALOG_EVENTS_FOR_EVER
} cudalog_listening;

/* Answers with a survey's GPUs, one at a time, and then with an Xid for each event. False if NVML
 * lists none, or cannot be used. */
bool cudalog_survey_gpus(pid_t job, cudalog_listening listening);

/* cgroup.c: the cgroups that count a process's host memory. */

/* Gives the folder of each, from the process's own outwards, until `visit` returns true. The two
 * versions of cgroups name their files differently. */
void cudalog_each_memory_cgroup(pid_t pid,
                                bool (*visit)(const char *folder, bool is_version_1, void *context),
                                void *context);

const cudalog_host_memory *cudalog_describe_host_memory(pid_t pid);

/* needs.c: which of NVIDIA's libraries some binaries need, and what the loader would find. */

/* An errand, for a list of files and folders that ends with NULL. It answers with a survey's
 * `needs` and `built_for`, and last with the count of `binaries`. */
void cudalog_survey_needs(const void *paths);

/* trial.c: surveys a machine on which no program is being watched, with trials in its place. */

/* In the pool. Call it before this process has started CUDA. `files` ends with NULL, and may be
 * empty. Without `thorough`, it takes no GPU memory, and waits less. */
cudalog_survey *cudalog_examine_machine(char *const *files, bool thorough);

/* packages.c: a job that cannot load one of NVIDIA's libraries fails with no word from the driver.
 * This looks for the cause in its program, and in the Python packages that go with that. */

/* The path of the program that the command line runs, in the pool; or NULL. It looks past env, and
 * takes over the search paths that this sets. */
const char *cudalog_find_program(char *const *words);

/* The needs whose library lacks a symbol, and is of no family that the job had `loaded`. */
cudalog_needs cudalog_find_unmet_needs(char *const *words, cudalog_texts loaded);

#endif
