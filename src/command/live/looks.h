/* The ways in which a thread of another process is looked at. */
#ifndef CUDALOG_LIVE_LOOKS_H
#define CUDALOG_LIVE_LOOKS_H

#include "command/facts/inspection.h"
#include "command/live/sample.h"
#include "command/live/space.h"
#include "command/machine/task.h"
#include "library/os/clock.h"
#include "library/os/linux/python_copies.h"

/* profile.c: samples a running thread as a profiler does. Linux copies its registers and stack from
 * a timer's interrupt, so the thread is not stopped, and none of its process's calls can tell. */

/* Many systems refuse it: containers by default, and Debian and Ubuntu for all but root. Some
 * sandboxes kill whoever tries, so a child does. */
bool cudalog_can_profile(void);

/* For an errand. Returns whether the thread ran within that time, and the sample is filled in. */
bool cudalog_profile_thread(cudalog_sample *sample, int patience_ms);

/* native_stack.c: from a sample to the frames of a thread's native stack. */

/* Innermost first, and folded as a call site is. The names last as long as the space. */
typedef struct cudalog_native_stack {
    size_t depth;
    cudalog_frame frames[CUDALOG_MAX_FRAMES];
    bool whole; /* it goes out to where the thread began */
} cudalog_native_stack;

/* It ends at a frame whose caller is not certain, and never guesses. One space for a process. */
void cudalog_unwind_sample(const cudalog_space *space, const cudalog_sample *sample,
                           cudalog_native_stack *out);

/* python.c: the Python interpreter of another process, and its threads. */

typedef struct cudalog_remote_python {
    const cudalog_space *space;
    bool is_there;
    uint64_t runtime;             /* the address of _PyRuntime */
    cudalog_python_memory memory; /* its layout is NULL unless we know the version and build */
} cudalog_remote_python;

cudalog_remote_python cudalog_find_remote_python(const cudalog_space *space);

typedef struct cudalog_python_thread {
    pid_t tid; /* as the process itself knows it, which differs in a container */
    uint64_t state;
} cudalog_python_thread;

typedef CUDALOG_LIST_OF(cudalog_python_thread) cudalog_python_threads;

/* In the pool. A thread is in it once for each interpreter that it has entered. */
cudalog_python_threads cudalog_list_python_threads(const cudalog_remote_python *python);

/* Innermost first, and returns how many. Of a running thread it gives the outer frames that held
 * still while they were read. Equal names share one copy, which lasts as long as the process. */
size_t cudalog_read_remote_frames(const cudalog_remote_python *python, uint64_t thread_state,
                                  cudalog_python_frame out[CUDALOG_MAX_PYTHON_FRAMES]);

/* thread.c: looks at one thread again and again, and tells where it stood most often. */

/* What the looks at a process's threads share. */
typedef struct cudalog_looker {
    pid_t pid;
    const cudalog_space *space;
    cudalog_remote_python python;
    cudalog_python_threads python_threads; /* as of this look */
    size_t look;                           /* counts from 0 */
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
    uint64_t ticks;         /* of a processor's time, since then */
    uint64_t times_blocked; /* in its life, as of the last look */
    uint64_t wakings;       /* since the first look */
    size_t next_stop;       /* the look at which it may be stopped again */
    CUDALOG_LIST_OF(struct cudalog_stand *) stands;
    struct cudalog_stand *latest; /* NULL if the last look showed nothing */
} cudalog_live_thread;

void cudalog_look_at_thread(const cudalog_looker *looker, cudalog_live_thread *thread);

/* With its whole stack. NULL for an idle one, unless `even_if_idle`. */
cudalog_seen_thread *cudalog_describe_thread(const cudalog_looker *looker,
                                             const cudalog_live_thread *thread, bool is_main,
                                             bool even_if_idle);

#endif
