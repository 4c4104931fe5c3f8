/* One process of a job, and the list of them. */
#ifndef CUDALOG_JOB_PROCESS_H
#define CUDALOG_JOB_PROCESS_H

#include "command/facts/facts.h"
#include "command/job/order.h"

typedef struct cudalog_process {
    const cudalog_writer *writer; /* which names it */
    cudalog_attempt_name attempt;
    int32_t rank;
    uint32_t number; /* the `owner` of its facts */

    bool in_named_attempt; /* else in the one for lines that name no process */
    bool reports_errors;   /* it has a log of ours or the driver's, so having no error says so */
    bool is_copy;          /* it only shows the rank of a failure that another process logged */
    bool has_start;
    bool wrote_end;
    bool ended;        /* also known from outside, */
    bool end_is_timed; /* but not when from what a launcher printed */
    bool dumped;
    bool decides_end;         /* of its rank, or of its program */
    bool inside_another;      /* an ancestor of it has the same rank, */
    bool inside_cuda_process; /* and started CUDA */
    /* Of a launcher or one of its helpers, which is no rank: the first rank that was launched. */
    const struct cudalog_process *launched;

    cudalog_start start;
    cudalog_end end;
    int32_t pid;       /* which a launcher may tell, where its writer does not */
    uint64_t begin_ns; /* its earliest time */
    uint64_t end_ns;
    uint64_t gone_ns;     /* when the command saw it go, or 0 */
    uint64_t launched_ns; /* when it last gave the GPU work, or 0 */
    uint64_t turn;        /* see facts/end.h; 0 if it has none */

    const cudalog_fact *facts; /* sorted by sequence */
    size_t count;
    const cudalog_fact *first_survey;     /* or NULL */
    const cudalog_last_words *last_words; /* or NULL */
    uint64_t last_words_line;
} cudalog_process;

/* All zero is empty. */
typedef struct cudalog_processes {
    cudalog_process **list; /* by number, until it is sorted into attempts */
    size_t count;
    cudalog_process **by_pid; /* those that have logs of ours, by host, pid and time */
    size_t logged_count;
    cudalog_map memory;
} cudalog_processes;

cudalog_process *cudalog_add_process(cudalog_processes *processes, const cudalog_writer *writer);

/* Adds the process of one life, and makes it the owner of those facts. */
void cudalog_add_logged_process(cudalog_processes *processes, const cudalog_writer *writer,
                                cudalog_span life);

/* Once the logged processes have been added, and before any other is. */
void cudalog_index_by_pid(cudalog_processes *processes);

/* Of the logged processes with that host and pid, the last that had begun by then, or else the
 * first, or else NULL. A host's domain does not count, since NCCL leaves it out. */
cudalog_process *cudalog_find_by_pid(const cudalog_processes *processes, const char *host,
                                     int32_t pid, uint64_t time_ns);

/* A dump or one of NCCL's lines names no sandbox. This gives the logged process with that pid in
 * any of the host's, if there is just one. */
cudalog_process *cudalog_find_in_sandbox(const cudalog_processes *processes, const char *host,
                                         int32_t pid);

/* Its latest observation of that, or NULL. */
const cudalog_fact *cudalog_last_observation(const cudalog_process *process, cudalog_topic of);

/* Whether its lines give a date, a host and a pid. */
static inline bool cudalog_has_own_log(const cudalog_process *process) {
    return process->writer->key.file == NULL;
}

/* Whether it stands for printed lines that name no process, and so may be several. */
static inline bool cudalog_is_nameless_writer(const cudalog_process *process) {
    const struct cudalog_writer_key *const key = &process->writer->key;
    return key->file != NULL && key->pid == 0 && !process->reports_errors &&
           process->rank == CUDALOG_UNKNOWN && key->local_rank == CUDALOG_UNKNOWN &&
           (key->label[0] == '\0' || key->prefix_is_weak);
}

/* Whether it is the outermost process of its rank, or of its program, to have started CUDA. */
static inline bool cudalog_leads_with_cuda(const cudalog_process *process) {
    return process->reports_errors && !process->start.without_cuda &&
           !process->inside_cuda_process && process->launched == NULL;
}

#endif
