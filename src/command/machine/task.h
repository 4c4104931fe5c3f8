/* What /proc tells anyone of a process or a thread, with no right to trace it. Linux calls either a
 * task. None of this waits for the task's memory, which a stuck process may hold locked. */
#ifndef CUDALOG_MACHINE_TASK_H
#define CUDALOG_MACHINE_TASK_H

#include "library/os/linux/proc.h"

#include <sys/types.h>

typedef struct cudalog_task {
    pid_t id;
    pid_t parent;
    char state; /* as ps shows it: 'R', 'S', 'D', 'T', 't' or 'Z' */
    char name[16];
    bool only_forked; /* it has not called exec since */
    uint64_t threads; /* of its process */
    int wait_status;  /* once it has ended; -1 if Linux does not tell */
    uint64_t user_ticks;
    uint64_t kernel_ticks;
} cudalog_task;

/* False if there is none. */
bool cudalog_read_process(pid_t pid, cudalog_task *out);
bool cudalog_read_thread(pid_t pid, pid_t tid, cudalog_task *out);

static inline bool cudalog_has_ended(const cudalog_task *task) {
    return task->state == 'Z' || task->state == 'X';
}

/* The main thread alone can have ended too, after pthread_exit. */
static inline bool cudalog_is_zombie(const cudalog_task *process) {
    return cudalog_has_ended(process) && process->threads <= 1;
}

/* The user that it runs as; -1 if there is no such process. */
int64_t cudalog_user_of(pid_t pid);

/* Whether the whole process has ended, collected or not. */
bool cudalog_has_gone(pid_t pid);

/* The last number of a line of its `status`, such as "NSpid"; 0 if it has no such line. */
uint64_t cudalog_status_number(pid_t pid, pid_t tid, const char *label);

/* Where in the kernel a blocked thread waits, or "". It is in the pool. */
const char *cudalog_kernel_function_of(pid_t pid, pid_t tid);

/* The numbers that name entries of a folder of /proc. The caller frees them. */
__attribute__((format(printf, 2, 3))) pid_t *cudalog_list_numbers(size_t *count,
                                                                  const char *path_format, ...);

/* These two are in the pool, and are "" if they are not known. */
const char *cudalog_program_of(pid_t pid);
const char *cudalog_target_of_descriptor(pid_t pid, int fd);

/* Whether it has a descriptor whose target fits a pattern of the shell's. */
bool cudalog_has_open(pid_t pid, const char *pattern);

/* Whether our pids are the kernel's own, which the driver uses. In a container they are not. The
 * first namespace has a fixed number, which is part of Linux's ABI. */
static inline bool cudalog_has_kernels_pids(void) {
    return cudalog_pid_namespace() == 0xEFFFFFFC;
}

#endif
