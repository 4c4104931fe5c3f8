/* The rule on what the GPU was doing for the tracked processes that did not exit. */
#ifndef CUDALOG_FINDINGS_UNFINISHED_H
#define CUDALOG_FINDINGS_UNFINISHED_H

#include "command/findings/rule.h"

/* `unfinished` */
cudalog_finding_rule cudalog_find_unfinished;

/* Makes that list in `object`. Set the first two; the rest starts as zero. */
typedef struct cudalog_work_groups {
    const cudalog_subject *subject;
    json_t *object;
    cudalog_map groups;
    cudalog_map launches;
} cudalog_work_groups;

/* `fields` are those of an observation of work. Give the processes in order of rank. */
void cudalog_group_work(cudalog_work_groups *groups, const cudalog_process *process,
                        uint64_t time_ns, const json_t *fields);
void cudalog_work_groups_free(cudalog_work_groups *groups);

#endif
