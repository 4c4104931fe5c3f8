/* What Linux's /proc tells, beside what other systems can too. Neither of these allocates. */
#ifndef CUDALOG_OS_LINUX_PROC_H
#define CUDALOG_OS_LINUX_PROC_H

#include "library/os/host.h"
#include "library/os/thread.h"

/* Its number; 0 if it is not known. */
uint64_t cudalog_network_namespace(void);

/* Whether a signal or a debugger holds the process. False if it is not known. */
bool cudalog_is_stopped(int32_t pid);

#endif
