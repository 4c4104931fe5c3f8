/* What is seen of the end of a process, or of a whole job: from what Linux tells, or from what a
 * launcher printed. */
#ifndef CUDALOG_FACTS_END_H
#define CUDALOG_FACTS_END_H

#include "command/common/fields.h"

#include <signal.h>
#include <sys/wait.h>

/* Why it was ended from outside. Of two that are told of one end, the later in this list counts. */
typedef enum cudalog_end_reason {
    CUDALOG_REASON_NONE,
    CUDALOG_REASON_LAUNCHER, /* which stopped it, as it does when another has failed */
    CUDALOG_REASON_TASK_FAILURE,
    CUDALOG_REASON_CANCELLED,
    CUDALOG_REASON_REQUEUED,
    CUDALOG_REASON_PREEMPTED,
    CUDALOG_REASON_TIME_LIMIT,
    CUDALOG_REASON_NODE_FAILURE,
    CUDALOG_REASON_HOST_MEMORY
} cudalog_end_reason;
CUDALOG_WORDS(cudalog_reason_name, "launcher", "task_failure", "cancelled", "requeued", "preempted",
              "time_limit", "node_failure", "host_memory");

/* All zero says only that it has gone. */
typedef struct cudalog_end {
    uint8_t status;
    uint8_t signal; /* or 0 */
    bool exited;    /* with `status` */
    uint8_t reason; /* a cudalog_end_reason */
} cudalog_end;
CUDALOG_SHAPE(cudalog_end, FIELD(status, IF(exited)), FIELD(signal, .most = NSIG - 1),
              WORD(reason, cudalog_reason_name));

typedef struct cudalog_seen_end {
    cudalog_end how;
    uint32_t pid;         /* of a job's program, or of a process that a launcher tells of */
    uint64_t turn;        /* a launcher's number that is lower for those that went sooner, or 0 */
    uint64_t launched_ns; /* of a tracked process: its last launch, or 0 */
} cudalog_seen_end;
CUDALOG_SHAPE(cudalog_seen_end, WITHIN(how, cudalog_end), FIELD(pid), FIELD(turn),
              TIME(launched_ns, .key = "last_launch"));

static inline cudalog_end cudalog_end_from_wait_status(int wait_status) {
    return WIFSIGNALED(wait_status)
               ? (cudalog_end){.signal = (uint8_t)WTERMSIG(wait_status)}
               : (cudalog_end){.status = (uint8_t)WEXITSTATUS(wait_status), .exited = true};
}

static inline bool cudalog_tells_how(cudalog_end end) {
    return end.exited || end.signal != 0;
}

static inline bool cudalog_is_failed_end(cudalog_end end) {
    return end.status != 0 || end.signal != 0 ||
           (!end.exited && end.reason > CUDALOG_REASON_LAUNCHER);
}

/* Whether someone asked it to end, which is no failure of its own. */
static inline bool cudalog_was_stopped(cudalog_end end) {
    return end.signal == SIGINT || end.signal == SIGTERM || end.signal == SIGHUP ||
           end.signal == SIGPIPE ||
           (end.signal != SIGABRT && end.signal != SIGSEGV && end.reason != CUDALOG_REASON_NONE &&
            end.reason != CUDALOG_REASON_HOST_MEMORY);
}

#endif
