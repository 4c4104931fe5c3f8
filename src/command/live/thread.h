/* Looks at one thread again and again, and tells where it stood most often. */
#ifndef CUDALOG_LIVE_THREAD_H
#define CUDALOG_LIVE_THREAD_H

#include "command/facts/inspection.h"
#include "command/live/python.h"
#include "command/live/sample.h"
#include "command/machine/task.h"
#include "library/os/clock.h"

/* What the looks at a process's threads share. */
typedef struct cudalog_looker {
    pid_t pid;
    const cudalog_space *space;
    cudalog_remote_python python;
    cudalog_python_thread *python_threads; /* as of this look */
    size_t python_thread_count;
    size_t look; /* counts from 0 */
    cudalog_deadline next_look;
    bool is_fork;
    bool can_profile;
    bool may_stop;
    cudalog_sample *sample;
    void (*take_sample)(void); /* fills that in */
} cudalog_looker;

/* Set `tid`; the rest starts as zero. */
typedef struct cudalog_live_thread {
    pid_t tid;
    pid_t own_tid; /* which differs in a container */
    bool has_gone;
    cudalog_task first;
    uint64_t ticks;               /* of a processor's time, since then */
    uint64_t times_blocked;       /* in its life, as of the last look */
    uint64_t wakings;             /* since the first look */
    size_t next_stop;             /* the look at which it may be stopped again */
    struct cudalog_stand *stands; /* free them at the end */
    size_t stand_count;
    size_t latest; /* of the stands, counted from 1; 0 if the last look showed nothing */
} cudalog_live_thread;

void cudalog_look_at_thread(const cudalog_looker *looker, cudalog_live_thread *thread);

/* With its whole stack. NULL for an idle one, unless `even_if_idle`. */
cudalog_seen_thread *cudalog_describe_thread(const cudalog_looker *looker,
                                             const cudalog_live_thread *thread, bool is_main,
                                             bool even_if_idle);

#endif
