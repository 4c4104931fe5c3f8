/* Facts about this process, cached because asking for them takes system calls. */
#ifndef CUDALOG_OS_PROCESS_H
#define CUDALOG_OS_PROCESS_H

#include "os/origin.h"

/* Reads the host name and the launcher's variables again. Not for the trampoline. */
void cudalog_origin_refresh(void);

/* What it points to never changes and is never freed. */
const cudalog_origin *cudalog_origin_now(void);

int32_t cudalog_pid(void);

/* When cudalog was loaded, or the process forked. With host and pid, it names the process. */
uint64_t cudalog_start_time(void);

/* At load, and again in a forked child. */
void cudalog_process_begin(void);

#endif
