#include "command/facts/inspection.h"

#include "library/base/scan.h"
#include "library/os/linux/proc.h"
#include "library/os/linux/python_frames.h"

#include <string.h>

bool cudalog_stood_still(const cudalog_seen_thread *thread) {
    return thread->looks != 0 && thread->stayed >= thread->looks;
}

bool cudalog_runs_unseen(const cudalog_seen_thread *thread) {
    return thread->busy && thread->stayed == 0;
}

static bool is_backward_thread(const cudalog_seen_thread *thread) {
    return cudalog_starts_with(thread->traits.name, CUDALOG_BACKWARD_THREAD);
}

static bool runs_own_code(const cudalog_seen_thread *thread, const cudalog_outline *outline) {
    return (outline->has_own_python || outline->has_own_native) &&
           strcmp(thread->traits.name, CUDALOG_WORKER_NAME) != 0;
}

bool cudalog_is_working(const cudalog_seen_thread *thread, const cudalog_outline *outline) {
    const bool is_programs = outline->has_python || runs_own_code(thread, outline) ||
                             is_backward_thread(thread) || thread->main;
    const bool roams = thread->stayed < thread->looks - thread->looks / 4;
    /* With no frame of the program's to go by, each pause of a spin looks like another place. */
    const bool spins =
        *thread->state == 'R' && (outline->place == 0 || cudalog_stood_still(thread));
    return is_programs && thread->looks != 0 && (roams || (thread->busy && !spins));
}

bool cudalog_is_idle(const cudalog_seen_thread *thread, const cudalog_outline *outline) {
    const bool is_stuck =
        cudalog_stood_still(thread) && (*thread->state == 'D' || outline->called_driver);
    const bool runs_backward =
        is_backward_thread(thread) &&
        (outline->has_python || outline->in_collective || *thread->state == 'R');
    return !thread->main && !is_stuck && !runs_backward && !runs_own_code(thread, outline) &&
           !cudalog_is_working(thread, outline) && !cudalog_runs_unseen(thread);
}
