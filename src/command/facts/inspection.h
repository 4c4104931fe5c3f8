/* An *inspection* is a look at a running job, for two seconds. It makes several observations of
 * each *member*: a rank, or else a process that uses a GPU. They all have one time, and also tell
 * of the member's *helpers*, such as a data loader's workers.
 *
 * srun cuts lines at 1,024 bytes and mixes the parts from different hosts. So each observation is
 * short, and a stack is a chain of pieces, which threads share. */
#ifndef CUDALOG_FACTS_INSPECTION_H
#define CUDALOG_FACTS_INSPECTION_H

#include "command/facts/tracked.h"
#include "command/frames/outline.h"
#include "library/os/origin.h"

/* What a member's variables say of its job. */
typedef struct cudalog_membership {
    const char *job;
    const char *launch;
    int32_t attempt;
    int32_t requeue;
    int32_t world_size;
} cudalog_membership;
CUDALOG_SHAPE(cudalog_membership, FIELD(job), FIELD(launch), FIELD(attempt), FIELD(requeue),
              FIELD(world_size));

/* Why `run` inspected the job. */
typedef enum cudalog_occasion_kind {
    CUDALOG_ON_REQUEST,
    CUDALOG_ON_STALL,
    CUDALOG_ON_INTERRUPT,
    CUDALOG_ON_STANDSTILL /* a *quiet look*, which is logged only if the job fails */
} cudalog_occasion_kind;
CUDALOG_WORDS(cudalog_occasion_name, "stall", "interrupt", "standstill");

typedef struct cudalog_occasion {
    cudalog_occasion_kind kind;
    double after_seconds;
} cudalog_occasion;
CUDALOG_SHAPE(cudalog_occasion, WORD(kind, cudalog_occasion_name, .key = "occasion"),
              FIELD(after_seconds));

/* The member itself. */
typedef struct cudalog_seen_member {
    uint32_t seconds;
    cudalog_occasion occasion;
    cudalog_membership of;
    uint32_t idle_threads;
    bool progress; /* its launches kept finishing */
    const char *launch_unknown;
    bool gpu; /* it has one open */
} cudalog_seen_member;
CUDALOG_SHAPE(cudalog_seen_member, FIELD(seconds), WITHIN(occasion, cudalog_occasion),
              WITHIN(of, cudalog_membership), FIELD(idle_threads), FIELD(progress),
              FIELD(launch_unknown), FIELD(gpu));

/* Some native or Python frames. Its id is a hash of the rest, and so the same on every host. */
typedef struct cudalog_piece {
    const char *id;
    const char *caller;
    cudalog_caller frames;
} cudalog_piece;
CUDALOG_SHAPE(cudalog_piece, FIELD(caller),
              ARRAY(frames.call_site, cudalog_frame, .key = "frames", .most = CUDALOG_MAX_FRAMES),
              ARRAY(frames.python_frames, cudalog_python_frame, .key = "frames",
                    .most = CUDALOG_MAX_PYTHON_FRAMES),
              FIELD(id));

/* The innermost piece of each stack, which a log has in place of the frames. */
typedef struct cudalog_stack_ids {
    const char *native_stack;
    const char *python_stack;
} cudalog_stack_ids;
CUDALOG_SHAPE(cudalog_stack_ids, FIELD(native_stack), FIELD(python_stack));

typedef struct cudalog_seen_launch {
    cudalog_launch launch;
    cudalog_stack_ids ids;
    bool finished;
} cudalog_seen_launch;
CUDALOG_SHAPE(cudalog_seen_launch, WITHIN(launch, cudalog_launch), WITHIN(ids, cudalog_stack_ids),
              FIELD(finished));

typedef enum cudalog_problem {
    CUDALOG_PROBLEM_NONE,
    CUDALOG_PROBLEM_GONE,
    CUDALOG_PROBLEM_DENIED,
    CUDALOG_PROBLEM_UNREAD
} cudalog_problem;
CUDALOG_WORDS(cudalog_problem_name, "gone", "denied", "unread");

typedef enum cudalog_want {
    CUDALOG_WANT_DESCRIPTORS = 1,
    CUDALOG_WANT_PROCESSES,
    CUDALOG_WANT_MEMORY
} cudalog_want;
CUDALOG_WORDS(cudalog_want_name, "descriptors", "processes", "memory");

/* What is told of a thread, and of a group of threads if all have the same. */
typedef struct cudalog_thread_traits {
    const char *name;
    const char *on; /* the file that it waits for */
    const char *kernel_function;
    bool partial;            /* its stack is not whole, */
    bool needs_stop;         /* and a stop would show more */
    cudalog_problem problem; /* the rest is of its process, and goes with the main thread */
    cudalog_want lack;
    bool other_user;
    uint32_t ptrace_scope;
} cudalog_thread_traits;
CUDALOG_SHAPE(cudalog_thread_traits, FIELD(name), FIELD(on), FIELD(kernel_function), FIELD(partial),
              FIELD(needs_stop), WORD(problem, cudalog_problem_name), WORD(lack, cudalog_want_name),
              FIELD(other_user), FIELD(ptrace_scope));

typedef enum cudalog_python_build {
    CUDALOG_PYTHON_KNOWN = 1,
    CUDALOG_PYTHON_UNKNOWN
} cudalog_python_build;
CUDALOG_WORDS(cudalog_python_build_name, "known", "unknown");

typedef struct cudalog_seen_thread {
    cudalog_thread_traits traits;
    bool main;
    bool aside;       /* its process is no helper, but a launcher or the like */
    bool busy;        /* on a processor */
    char state[2];    /* as ps shows it */
    const char *call; /* the system call that it waits in */
    uint32_t looks;
    uint32_t stayed; /* at how many of those it stood at this place */
    uint32_t pid;    /* 0 if its process is the member */
    uint32_t tid;
    uint32_t count; /* of threads that differ only by their ids */
    cudalog_python_build python;
    cudalog_caller stacks;
    cudalog_stack_ids ids;
} cudalog_seen_thread;
CUDALOG_SHAPE(cudalog_seen_thread, FIELD(main), WITHIN(traits, cudalog_thread_traits), FIELD(aside),
              FIELD(busy), FIELD(state), FIELD(call), ALWAYS(looks), ALWAYS(stayed), FIELD(pid),
              FIELD(tid), FIELD(count), WORD(python, cudalog_python_build_name),
              WITHIN(stacks, cudalog_caller), WITHIN(ids, cudalog_stack_ids));

/* The ranks of a communicator that agree. */
typedef struct cudalog_rank_part {
    uint32_t count;
    cudalog_numbers ranks;
    int64_t launched;
    const char *status;
    int32_t pid; /* these two are of a lone one */
    const char *node;
} cudalog_rank_part;
CUDALOG_SHAPE(cudalog_rank_part, ALWAYS(count), VALUES(ranks), FIELD(launched), FIELD(status),
              FIELD(pid), FIELD(node));

/* What NCCL says: one way in which a communicator's ranks differ, or else one of the last three. */
typedef struct cudalog_collective {
    const char *communicator;
    const char *differ_in;
    int32_t size;
    bool whole_job;
    CUDALOG_LIST_OF(cudalog_rank_part *) parts;
    bool agree;
    bool unsound; /* it tells of a communicator that cannot be */
    bool not_asked;
    const char *version;
} cudalog_collective;
CUDALOG_SHAPE(cudalog_collective, FIELD(communicator), FIELD(differ_in), FIELD(size),
              FIELD(whole_job), LIST(parts, cudalog_rank_part), FIELD(agree), FIELD(unsound),
              FIELD(version, .key = "not_asked", IF(not_asked)));

typedef CUDALOG_LIST_OF(cudalog_collective *) cudalog_collectives;

/* Whether it stood at one place at every look. */
bool cudalog_stood_still(const cudalog_seen_thread *thread);

/* Whether it used a processor, and nothing was seen of where. */
bool cudalog_runs_unseen(const cudalog_seen_thread *thread);

/* Whether it gets on with the program's work. One that only wakes to poll, or spins at one place,
 * does not. */
bool cudalog_is_working(const cudalog_seen_thread *thread, const cudalog_outline *outline);

/* Whether it is one of the threads that libraries keep, and tells nothing. */
bool cudalog_is_idle(const cudalog_seen_thread *thread, const cudalog_outline *outline);

/* Whether a process launched a rank that descends from it. An agent that srun started has a rank
 * too, but in a smaller world than its workers'. A rank's own children are in its world. */
static inline bool cudalog_is_launcher(int32_t rank, int32_t world_size, int32_t inner_world_size) {
    return rank == CUDALOG_UNKNOWN ||
           (inner_world_size != CUDALOG_UNKNOWN && inner_world_size != world_size);
}

#endif
