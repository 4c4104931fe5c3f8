#include "command/findings/ending.h"

#include "command/findings/fates.h"

#include <signal.h>

/* With no words to go by, a process that went this soon after an error did nothing more. */
#define AT_ONCE CUDALOG_SECOND
/* Python takes seconds to shut down. */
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
        found.failed |= cudalog_is_nameless_writer(process) && cudalog_printed_own_death(process);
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

/* Of those that failed, the lowest go first, whatever their times. */
static int innocence_of(const cudalog_process *process) {
    const bool follows = process->last_words != NULL && process->last_words->is_consequence;
    return follows && cudalog_is_nameless_writer(process)     ? 4
           : cudalog_fate_of(process) == CUDALOG_FATE_STOPPED ? 3
           : follows || cudalog_lost_peer(process)            ? 2
                                                              : cudalog_is_nameless_writer(process);
}

static size_t place_of_first(const cudalog_attempt *attempt, const overview *whole) {
    size_t first = attempt->count;
    int least = INT_MAX;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        const int innocence = may_have_ended_it(process, whole) ? innocence_of(process) : INT_MAX;
        if (innocence < least || (innocence == least && first < i &&
                                  cudalog_went_before(process, attempt->processes[first]))) {
            first = i;
            least = innocence;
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

/* Words that name no process, or none that we know, may be those of any. A kill comes from outside,
 * and so has no words but those of a death. */
static size_t place_of_speaker(const cudalog_attempt *attempt, size_t first, cudalog_end how) {
    const cudalog_process *const ended = first < attempt->count ? attempt->processes[first] : NULL;
    const bool was_killed = how.signal == SIGKILL || cudalog_was_stopped(how);
    size_t found = attempt->count;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        const cudalog_last_words *const words = process->last_words;
        if (words == NULL || (was_killed && (i != first || !words->is_fatal))) {
            continue;
        }
        if (i == first) {
            return i;
        }
        const bool may_be_its = ended == NULL || process->rank == ended->rank ||
                                (process->rank == CUDALOG_UNKNOWN && !cudalog_has_own_log(process));
        if (may_be_its && !words->is_consequence &&
            cudalog_fate_of(process) != CUDALOG_FATE_SUCCEEDED &&
            (found == attempt->count ||
             process->last_words_line < attempt->processes[found]->last_words_line)) {
            found = i;
        }
    }
    return found;
}

/* The printed error may have yielded to a logged one, or follow from one. */
static const cudalog_gathered *cause_of_words(const cudalog_causes *causes,
                                              const cudalog_errors *own,
                                              const cudalog_error_kind *kind) {
    const cudalog_gathered *found = own->last;
    if (found != NULL &&
        (own->last_fact->form == CUDALOG_FORM_PRINTED || found->key.code == (int32_t)kind->code)) {
        return found;
    }
    for (size_t i = 0; i < causes->map.count; i++) {
        const cudalog_gathered *const cause = causes->list[i];
        if (cause->key.is_error && !cudalog_was_survived(cause) &&
            cause->key.code == (int32_t)kind->code &&
            cause->first.fact->failure->key.source == kind->source) {
            found = cause;
        }
    }
    return found;
}

/* A kill comes from outside, and an allocator may have got its memory at the next try. */
static bool did_nothing_more(const cudalog_process *process, const cudalog_errors *errors) {
    const cudalog_fact *const error = errors->last_fact;
    return process->end.signal != SIGKILL && !cudalog_was_stopped(process->end) &&
           cudalog_is_logged(error->form) &&
           (!cudalog_is_allocators(error->failure) || errors->last->gave_up) &&
           process->end_is_timed && process->end_ns <= error->time_ns + AT_ONCE &&
           process->launched_ns <= error->time_ns;
}

/* Sets the speaker, and the cause unless a fault is that. */
static void find_reason(const cudalog_attempt *attempt, const cudalog_causes *causes, size_t first,
                        cudalog_ending *ending) {
    const size_t speaker = place_of_speaker(attempt, first, ending->how);
    const cudalog_errors *const errors = first < attempt->count ? &causes->errors[first] : NULL;
    const cudalog_last_words *words = NULL;
    if (speaker < attempt->count) {
        ending->speaker = attempt->processes[speaker];
        words = ending->speaker->last_words;
    }
    if (ending->cause != NULL) {
        return;
    }
    if (words != NULL && words->error != NULL) {
        const bool is_its_own =
            errors != NULL && errors->last != NULL && causes->errors[speaker].last == NULL;
        ending->cause =
            cause_of_words(causes, is_its_own ? errors : &causes->errors[speaker], words->error);
    } else if ((words == NULL || !words->is_fatal) && errors != NULL && errors->last != NULL &&
               did_nothing_more(attempt->processes[first], errors)) {
        ending->cause = errors->last;
    }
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

/* With dumps on, a query tells a program of its kernel's fault, and the driver logs nothing. */
static bool may_have_learnt_of_fault(const cudalog_process *ended) {
    const cudalog_fact *const seen = cudalog_last_observation(ended, CUDALOG_OF_WORK);
    return seen != NULL && !seen->observation->work->finished &&
           seen->observation->work->launch_count != 0 &&
           (ended->end.exited || ended->end.signal == SIGABRT);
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
static bool is_schedulers(cudalog_end job, const cudalog_process *process) {
    const cudalog_end own = process->end;
    if (cudalog_printed_own_death(process)) {
        return false;
    }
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
        find_reason(attempt, causes, first, &ending);
        return ending.failed ? ending : (cudalog_ending){0};
    }
    const cudalog_process *const process = attempt->processes[first];
    ending.how = process->end;
    if (is_schedulers(job, process)) {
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
    if (cudalog_was_stopped(process->end)) { /* while it was dying */
        ending.how = (cudalog_end){0};
    }
    if (cudalog_is_nameless_writer(process) && !process->ended) {
        ending.how = cudalog_was_stopped(job) ? ending.how : job;
        find_reason(attempt, causes, first, &ending);
        return ending;
    }
    ending.process = process;
    ending.unsure = whole.has_unknown_end;
    find_reason(attempt, causes, first, &ending);
    ending.without_error = is_without_error(attempt, causes, process) &&
                           !cudalog_lost_peer(process) && !may_have_learnt_of_fault(process) &&
                           (ending.speaker == NULL || ending.speaker->last_words->error == NULL);
    ending.timed_out = cudalog_timed_out(process);
    return ending;
}
