#include "command/findings/ending.h"

#include "command/findings/fates.h"

#include <signal.h>

/* Python takes seconds to print an exception and shut down. */
#define LONGEST_DYING (10 * CUDALOG_SECOND)
/* torchrun gives the other ranks 30 seconds before it kills them. */
#define LONGEST_STOPPING (40 * CUDALOG_SECOND)

/* What is known of the attempt as a whole. */
typedef struct {
    bool failed;
    bool has_unknown_end;
    uint64_t last_begin_ns; /* of a process that decides an end */
    uint64_t last_end_ns;
} overview;

static overview overview_of(const cudalog_attempt *attempt) {
    overview found = {.last_end_ns = attempt->end.time_ns};
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        if (!process->decides_end) {
            continue;
        }
        if (process->has_start && process->begin_ns > found.last_begin_ns) {
            found.last_begin_ns = process->begin_ns;
        }
        const cudalog_fate fate = cudalog_fate_of(process);
        found.has_unknown_end |= fate == CUDALOG_FATE_UNKNOWN;
        if (fate >= CUDALOG_FATE_GONE) {
            found.failed = true;
            found.last_end_ns =
                process->end_ns > found.last_end_ns ? process->end_ns : found.last_end_ns;
        }
    }
    const cudalog_end job = attempt->end.how;
    found.failed = cudalog_is_failed_end(job) || (found.failed && !job.exited);
    return found;
}

/* The other ranks cannot go on without one, however long they wait. Any other process may have
 * failed while the job went on, as one test of many does. */
static bool may_have_ended_it(const cudalog_process *process, const overview *whole) {
    if (cudalog_fate_of(process) < CUDALOG_FATE_GONE ||
        (!process->decides_end && (process->start.without_cuda || process->launched != NULL))) {
        return false;
    }
    return (process->decides_end && process->rank != CUDALOG_UNKNOWN) || !process->end_is_timed ||
           (process->end_ns >= whole->last_begin_ns &&
            process->end_ns + LONGEST_STOPPING >= whole->last_end_ns);
}

/* One that was stopped counts only if all were. */
static size_t place_of_first(const cudalog_attempt *attempt, const overview *whole) {
    size_t first = attempt->count;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        if (!may_have_ended_it(process, whole)) {
            continue;
        }
        const cudalog_process *const best = attempt->processes[first < i ? first : i];
        const bool stopped = cudalog_was_stopped(process->end);
        if (best == process ||
            (stopped == cudalog_was_stopped(best->end) ? cudalog_went_before(process, best)
                                                       : !stopped)) {
            first = i;
        }
    }
    return first;
}

bool cudalog_has_stray_error(const cudalog_attempt *attempt, const cudalog_causes *causes) {
    for (size_t i = 0; i < attempt->count && attempt->processes[i]->rank == CUDALOG_UNKNOWN; i++) {
        if (causes->errors[i].any && !cudalog_has_own_log(attempt->processes[i])) {
            return true;
        }
    }
    return false;
}

/* A kill comes from outside. A printed error has no time, so it counts only if no other exception
 * was printed after it. */
static bool died_of(const cudalog_process *process, const cudalog_fact *error) {
    if (process->end.signal == SIGKILL || cudalog_was_stopped(process->end)) {
        return false;
    }
    if (cudalog_is_logged(error->form)) {
        return process->end_is_timed && process->end_ns <= error->time_ns + LONGEST_DYING;
    }
    const cudalog_fact *const exception = cudalog_last_observation(process, CUDALOG_OF_EXCEPTION);
    return error->failure->key.site != NULL &&
           (exception == NULL || exception->time_ns < error->time_ns);
}

/* The process's own sticky fault, or else an earlier one of another process that also failed. */
static const cudalog_gathered *find_fault(const cudalog_attempt *attempt,
                                          const cudalog_causes *causes, size_t first) {
    const cudalog_process *const ended = first < attempt->count ? attempt->processes[first] : NULL;
    const cudalog_errors *earliest = NULL;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_errors *const errors = &causes->errors[i];
        const cudalog_process *const process = attempt->processes[i];
        if (errors->fatal == NULL || cudalog_fate_of(process) == CUDALOG_FATE_SUCCEEDED) {
            continue;
        }
        if (i == first) {
            return errors->fatal;
        }
        const bool in_time = ended == NULL || !ended->end_is_timed ||
                             !cudalog_is_logged(errors->fatal_fact->form) ||
                             errors->fatal_fact->time_ns <= ended->end_ns;
        const bool of_the_job =
            process->rank != CUDALOG_UNKNOWN || !process->ended || process->inside_cuda_process;
        if (in_time && of_the_job &&
            (earliest == NULL || errors->fatal_fact->time_ns < earliest->fatal_fact->time_ns)) {
            earliest = errors;
        }
    }
    return earliest != NULL ? earliest->fatal : NULL;
}

static bool is_without_error(const cudalog_attempt *attempt, const cudalog_causes *causes,
                             const cudalog_process *ended) {
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        const bool is_kin = process->rank == ended->rank &&
                            (ended->rank != CUDALOG_UNKNOWN || process->inside_cuda_process);
        if (causes->errors[i].any && (process == ended || is_kin)) {
            return false;
        }
    }
    return cudalog_has_own_log(ended) || !cudalog_has_stray_error(attempt, causes);
}

/* A scheduler's reason explains the kills that it made. It also cancels a job whose rank failed. */
static bool is_schedulers(cudalog_end job, cudalog_end own) {
    const bool killed = own.signal == SIGKILL || !cudalog_tells_how(own);
    return cudalog_was_stopped(own) || (killed && job.reason > CUDALOG_REASON_CANCELLED &&
                                        job.reason != CUDALOG_REASON_HOST_MEMORY);
}

cudalog_ending cudalog_find_ending(const cudalog_attempt *attempt, const cudalog_causes *causes) {
    const overview whole = overview_of(attempt);
    if (!whole.failed) {
        return (cudalog_ending){0};
    }
    const cudalog_end job = attempt->end.how;
    const size_t first = place_of_first(attempt, &whole);
    cudalog_ending ending = {
        .failed = true, .how = job, .cause = find_fault(attempt, causes, first)};
    if (first == attempt->count) {
        ending.failed = cudalog_is_failed_end(job);
        return ending.failed ? ending : (cudalog_ending){0};
    }
    const cudalog_process *const process = attempt->processes[first];
    ending.how = process->end;
    if (is_schedulers(job, process->end)) {
        ending.how.reason = job.reason;
        return ending;
    }
    /* Ranks that catch the signal which stops their job exit with a status. */
    if (job.signal != 0 && cudalog_was_stopped(job) && process->end.signal == 0 &&
        process->end_ns + LONGEST_DYING >= attempt->end.time_ns) {
        ending.how = job;
        return ending;
    }
    if (job.reason == CUDALOG_REASON_HOST_MEMORY) {
        ending.how.reason = job.reason;
    }
    ending.process = process;
    ending.unsure = whole.has_unknown_end;
    const cudalog_errors *const errors = &causes->errors[first];
    if (errors->fatal == NULL && ending.cause == NULL && errors->last != NULL &&
        died_of(process, errors->last_fact)) {
        ending.cause = errors->last;
    }
    ending.without_error = is_without_error(attempt, causes, process);
    ending.timed_out = cudalog_last_observation(process, CUDALOG_OF_TIME_OUT) != NULL;
    return ending;
}
