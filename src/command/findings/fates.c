#include "command/findings/fates.h"

#include "command/frames/sites.h"
#include "library/base/scan.h"
#include "library/incident/codes.h"

cudalog_fate cudalog_fate_of(const cudalog_process *process) {
    if (cudalog_is_failed_end(process->end)) {
        return cudalog_was_stopped(process->end) && !cudalog_printed_own_death(process)
                   ? CUDALOG_FATE_STOPPED
                   : CUDALOG_FATE_FAILED;
    }
    if (process->end.exited) {
        return CUDALOG_FATE_SUCCEEDED;
    }
    if (process->dumped ||
        (process->last_words != NULL && process->last_words->is_fatal)) { /* a dump aborts it */
        return CUDALOG_FATE_FAILED;
    }
    return process->ended                ? CUDALOG_FATE_GONE
           : process->start.promises_end ? CUDALOG_FATE_UNKNOWN
                                         : CUDALOG_FATE_UNTOLD;
}

/* A process takes a while to go after its `end` line or its kill, as the driver frees its memory.
 * Meanwhile a peer that misses it can write an `end` line. So like is compared with like. */
bool cudalog_went_before(const cudalog_process *one, const cudalog_process *other) {
    if (one->gone_ns != 0 && other->gone_ns != 0 && !(one->wrote_end && other->wrote_end)) {
        return one->gone_ns < other->gone_ns;
    }
    if (one->end_is_timed && other->end_is_timed) {
        return one->end_ns < other->end_ns;
    }
    if (one->turn != other->turn) {
        return other->turn == 0 || (one->turn != 0 && one->turn < other->turn);
    }
    if (one->end_is_timed == other->end_is_timed && one->last_words != NULL) {
        return other->last_words == NULL || one->last_words_line < other->last_words_line;
    }
    return one->end_is_timed;
}

bool cudalog_timed_out(const cudalog_process *process) {
    const cudalog_fact *const seen = cudalog_last_observation(process, CUDALOG_OF_UNFINISHED);
    return seen != NULL && seen->observation->watchdog->timed_out;
}

bool cudalog_lost_peer(const cudalog_process *process) {
    if (process->last_words != NULL) {
        return cudalog_tells_of_lost_peer(process->last_words->words);
    }
    bool lost = false;
    for (const cudalog_fact *fact = process->facts; fact != process->facts + process->count;
         fact++) {
        if (fact->kind == CUDALOG_FACT_FAILURE && cudalog_is_fatal(fact->failure)) {
            return false;
        }
        lost |= fact->kind == CUDALOG_FACT_FAILURE && fact->failure->lost_peer;
    }
    return lost;
}

bool cudalog_had_fault(const cudalog_process *process) {
    for (size_t i = 0; i < process->count; i++) {
        const cudalog_fact *const fact = &process->facts[i];
        if (fact->kind == CUDALOG_FACT_FAILURE &&
            (fact->failure->sticky || fact->failure->kernel != NULL)) {
            return true;
        }
    }
    return false;
}

bool cudalog_is_allocators(const cudalog_failure *failure) {
    return failure->sample.code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY &&
           cudalog_starts_with(failure->sample.api, "cuMem") &&
           cudalog_framework_of(failure->key.site)[0] != '\0';
}

/* A healthy job may stop its workers. */
bool cudalog_is_excused(const cudalog_job *job, const cudalog_process *process,
                        const cudalog_failure *failure) {
    const cudalog_fate fate = cudalog_fate_of(process);
    const bool succeeded =
        fate == CUDALOG_FATE_SUCCEEDED ||
        (job->succeeded && (fate == CUDALOG_FATE_STOPPED || fate == CUDALOG_FATE_GONE));
    const cudalog_last_words *const words = process->last_words;
    const bool died_of_other =
        cudalog_printed_own_death(process) &&
        (words->error == NULL || words->error->code != CUDALOG_CUDA_ERROR_OUT_OF_MEMORY);
    return (succeeded && (failure->key.circumstances & CUDALOG_GPUS_HIDDEN) != 0) ||
           ((succeeded || died_of_other) && cudalog_is_allocators(failure));
}

bool cudalog_is_error(const cudalog_job *job, const cudalog_process *process,
                      const cudalog_fact *fact) {
    const cudalog_failure *const failure = fact->failure;
    const cudalog_fate fate = cudalog_fate_of(process);
    if (failure->key.severity != CUDALOG_SEVERITY_ERROR) {
        return false;
    }
    if (!cudalog_is_from_library(failure) || fact->form == CUDALOG_FORM_PRINTED) {
        return !cudalog_is_excused(job, process, failure);
    }
    return fate == CUDALOG_FATE_FAILED || (fate >= CUDALOG_FATE_UNKNOWN && job->failed);
}
