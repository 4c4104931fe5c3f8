/* Makes surveys (facts/survey.h). What may block is an errand, which answers with parts of one. */
#ifndef CUDALOG_MACHINE_SURVEY_H
#define CUDALOG_MACHINE_SURVEY_H

#include "command/facts/survey.h"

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

/* An errand, for such an order: all that is not about one process. */
void cudalog_survey_machine(const void *order);

#endif
