/* The cgroups that count a process's host memory. */
#ifndef CUDALOG_MACHINE_CGROUP_H
#define CUDALOG_MACHINE_CGROUP_H

#include "command/facts/survey.h"

/* Gives the folder of each, from the process's own outwards, until `visit` returns true. The two
 * versions of cgroups name their files differently. */
void cudalog_each_memory_cgroup(pid_t pid,
                                bool (*visit)(const char *folder, bool is_version_1, void *context),
                                void *context);

const cudalog_host_memory *cudalog_describe_host_memory(pid_t pid);

#endif
