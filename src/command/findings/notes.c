#include "command/findings/notes.h"

#include "command/findings/machine/checkup.h"
#include "library/incident/codes.h"

#include <signal.h>

enum {
    MOST_NOTES = 100 /* of all hosts */
};

bool cudalog_misses_a_watch(const cudalog_run_facts *run) {
    return run->logs + run->dump_count == 0 &&
           ((run->checks && !run->may_lack_cuda) || cudalog_program_failed(run));
}

bool cudalog_misses_a_dump(const cudalog_run_facts *run, const cudalog_result *result) {
    return run->dump_count == 0 && run->dumps_on && run->logs != 0 &&
           (result->sticky || cudalog_is_failed_end(run->end));
}

bool cudalog_run_passes(const cudalog_run_facts *run, const cudalog_result *result) {
    const bool has_gap =
        run->checks && (run->loss[0] != '\0' || run->has_unread_log || cudalog_misses_a_watch(run));
    return !has_gap && !cudalog_has_primary_errors(result) && !result->no_gpu;
}

/* An allocator that was refused is no news of a job that succeeded. */
static bool has_excuse_to_tell(const cudalog_run_facts *run, const cudalog_result *result) {
    bool tells = result->excused && cudalog_is_failed_end(run->end);
    CUDALOG_EACH(attempt, result->runs) {
        CUDALOG_EACH(cause, attempt->causes) {
            tells |= cause->excused && cause->code != CUDALOG_CUDA_ERROR_OUT_OF_MEMORY;
        }
    }
    return tells;
}

/* With no CUDA error, a lone process that exits with a status is no news, since it has printed its
 * own error. Nor is one that someone asked to stop. */
bool cudalog_has_news(const cudalog_run_facts *run, const cudalog_result *result) {
    if (result->errors + result->library_warnings != 0 || has_excuse_to_tell(run, result)) {
        return true;
    }
    if (!cudalog_is_failed_end(run->end) || result->runs.count == 0) {
        return false;
    }
    const cudalog_told_run *const last = result->runs.items[result->runs.count - 1];
    const cudalog_going *const ending = last->ending;
    const bool has_peers = result->cuda_processes > 1 || last->stopped_ranks.count != 0;
    return last->unfinished.count + last->gpu_errors.count != 0 || last->inspection != NULL ||
           (ending != NULL && !ending->stopped &&
            (has_peers || (result->cuda_processes != 0 &&
                           (!ending->how.exited || ending->how.reason != CUDALOG_REASON_NONE))));
}

static void add_all(cudalog_texts *notes, cudalog_texts more) {
    CUDALOG_EACH(text, more) {
        cudalog_add_once(notes, text);
    }
}

#define ABORTS "With --kernel-faults, a fault aborts the process instead of returning an error."

static void explain_dumps_found(const cudalog_run_facts *run, cudalog_texts *notes) {
    if (run->kernel_faults) {
        cudalog_add_once(notes, run->dumps_discarded ? ABORTS
                                    " To keep the dump, use --kernel-faults=DIR."
                                                     : ABORTS);
    }
    if (run->dumps_discarded) {
        return;
    }
    CUDALOG_EACH(path, run->dumps) {
        cudalog_add_once(notes, cudalog_sprint("The dump is kept as %s", path));
    }
    if (run->dump_count > run->dumps.count) {
        cudalog_add_once(notes, cudalog_sprint("%zu more dumps are kept too.",
                                               run->dump_count - run->dumps.count));
    }
}

/* A crash with work unfinished may be that of the driver's dump writer. */
static bool has_other_explanation(const cudalog_result *result) {
    const cudalog_told_run *const run = result->runs.count == 1 ? result->runs.items[0] : NULL;
    return run != NULL && run->ending != NULL && run->unfinished.count == 0 &&
           (run->ending->cause >= 0 || run->ending->crash != NULL);
}

/* With no sign of a fault, the program may have failed for any reason. Only a known obstacle is
 * then worth a word. */
static void explain_no_dump(const cudalog_run_facts *run, cudalog_result *result) {
    cudalog_texts *const notes = &result->notes;
    const bool fault_seen = result->sticky;
    if (!fault_seen && has_other_explanation(result)) {
        return;
    }
    const bool has_obstacle = run->dump_obstacle[0] != '\0';
    if (run->of_profilers.count != 0) {
        add_all(notes, run->of_profilers);
        return;
    }
    if (has_obstacle || fault_seen || run->end.signal == SIGABRT) {
        cudalog_add_once(
            notes,
            cudalog_sprint(
                "No GPU core dump was found, so no kernel can be named. %s",
                has_obstacle ? run->dump_obstacle
                : fault_seen
                    ? "The reason is not known. Dumps from other hosts need a folder that all of "
                      "them share: --kernel-faults=DIR."
                    : "With dumps on, a kernel fault aborts the process, but so do other things."));
    }
    if (!has_obstacle && (run->end.status == 128 + SIGSEGV || run->end.signal == SIGSEGV)) {
        cudalog_add_once(notes,
                         "The program ended by a segmentation fault, and left no GPU core dump. "
                         "That may be its own bug. But the driver's dump writer can also crash so, "
                         "when a kernel faults while more are being launched. Unfinished work is "
                         "then the suspect. To tell, run with --track alone.");
    }
    if (fault_seen && !run->preloaded) {
        cudalog_add_once(
            notes,
            "Try --attach preload too: a driver may turn dumps off for an injected library.");
    }
}

/* Where CUDA starts, only what is wrong with the program's own libraries can be the reason. The
 * driver says nothing of a library that it may not read. */
static const char *explain_unwatched(const cudalog_run_facts *run) {
    const cudalog_checkup *const checkup =
        run->trial != NULL ? cudalog_judge_checkup(run->trial) : NULL;
    if (checkup != NULL && !checkup->starts) {
        const char *const first = cudalog_or_empty(CUDALOG_FIRST(checkup->problems));
        const bool has_more = checkup->obstacle[0] != '\0' && checkup->obstacle != first;
        return cudalog_sprint(". %s\nFound: %s%s%s", checkup->verdict, first,
                              has_more ? "\nAlso found: " : "", has_more ? checkup->obstacle : "");
    }
    if (checkup != NULL && checkup->obstacle[0] != '\0') {
        return cudalog_sprint(". %s", checkup->obstacle);
    }
    if (run->driver_problem[0] != '\0') {
        return cudalog_sprint(": %s", run->driver_problem);
    }
    return cudalog_sprint(
        ": no process %s.%s",
        run->preloaded ? "took the preloaded library" : "was seen to start CUDA",
        run->private_library[0] != '\0'
            ? cudalog_sprint(" A process that changes user may not read %s.", run->private_library)
            : "");
}

void cudalog_add_notes(const cudalog_run_facts *run, cudalog_result *result) {
    cudalog_texts *const notes = &result->notes;
    const bool has_errors = cudalog_has_primary_errors(result);
    if (notes->count >= MOST_NOTES) {
        return;
    }
    if (run->dump_count != 0) {
        explain_dumps_found(run, notes);
    } else if (cudalog_misses_a_dump(run, result)) {
        explain_no_dump(run, result);
    } else if (result->sticky && run->dump_switch_mistake[0] != '\0') {
        cudalog_add_once(notes, run->dump_switch_mistake);
    }
    add_all(notes, run->of_modules);
    add_all(notes, run->of_tracking);
    if (has_errors || cudalog_program_failed(run)) {
        add_all(notes, run->of_unheard);
    }
    CUDALOG_EACH(need, run->unmet) {
        if (cudalog_is_sure_lack(need)) {
            cudalog_add_once(notes, cudalog_sprint("the job may have failed to load a library. %s",
                                                   cudalog_word_lack(need)));
            break;
        }
    }
    const char *const flag = run->checks ? "--error-exitcode: " : "";
    if (run->loss[0] != '\0') {
        cudalog_add_once(notes, cudalog_sprint("%s%s", flag, run->loss));
    } else if (cudalog_misses_a_watch(run)) {
        cudalog_add_once(notes,
                         cudalog_sprint("%snothing was watched%s", flag, explain_unwatched(run)));
    }
    if (run->checks && (has_errors || result->no_gpu)) {
        cudalog_add_once(
            notes,
            cudalog_sprint(
                "%s%s", flag,
                has_errors ? "the program had a primary CUDA error"
                           : "no process got a GPU, so the job may have fallen back to the CPU"));
    }
}
