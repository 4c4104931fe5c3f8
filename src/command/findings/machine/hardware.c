#include "command/common/array.h"
#include "command/facts/xid_kinds.h"
#include "command/findings/machine/checks.h"
#include "library/incident/codes.h"

#include <strings.h>

typedef struct {
    const cudalog_view *view;
    cudalog_found_xid list[CUDALOG_MOST_XIDS];
    size_t count;
} heard;

static void read_xids(const cudalog_view *view, heard *out) {
    out->view = view;
    out->count = 0;
    CUDALOG_EACH(each, view->survey->xids) {
        cudalog_found_xid *const one = &out->list[out->count++];
        *one = (cudalog_found_xid){.heard = each};
        if (!cudalog_parse_xid(each->line, &one->xid)) {
            one->xid = (cudalog_xid){.number = (int32_t)each->number};
            cudalog_copy_string(one->xid.pci, sizeof one->xid.pci, each->gpu.pci);
        }
        one->kind = cudalog_kind_of_xid(&one->xid);
        CUDALOG_EACH(gpu, view->reachable) {
            if (one->xid.pci[0] != '\0' && strcasecmp(gpu->pci, one->xid.pci) == 0 &&
                (one->gpu == NULL || cudalog_surely_used(view, gpu))) {
                one->gpu = gpu;
            }
        }
    }
}

static bool is_event(const cudalog_found_xid *one) {
    return one->heard->line[0] == '\0';
}

static bool are_alike(const cudalog_found_xid *one, const cudalog_found_xid *other) {
    return one->xid.number == other->xid.number && strcasecmp(one->xid.pci, other->xid.pci) == 0;
}

/* NVML may know nothing of a GPU that is lost, not even its place on the bus. */
static bool is_on_own_gpu(const heard *all, const cudalog_found_xid *one) {
    const cudalog_gpu_list used = all->view->in_use;
    return cudalog_lists_process(&one->heard->gpu) ||
           (one->gpu != NULL
                ? cudalog_surely_used(all->view, one->gpu)
                : used.count == 1 && used.items[0]->lost && used.items[0]->pci[0] == '\0');
}

/* In a container, NVML may list the job's one process by a pid that cannot be told from others'. */
static bool job_was_alone(const cudalog_gpu *event) {
    CUDALOG_EACH(holder, event->holders) {
        if (!holder->this_job && !(holder->outside_pid && event->holders.count == 1)) {
            return false;
        }
    }
    return event->holders.count != 0 && cudalog_knows_all_holders(event);
}

/* An event names no process. It is ours if nobody else was there, no line of the kernel's says that
 * it is another's, and no event of another kind may be ours in its place. */
static bool is_own_event(const heard *all, const cudalog_found_xid *event) {
    bool is_own = is_event(event) && is_on_own_gpu(all, event) && job_was_alone(&event->heard->gpu);
    for (const cudalog_found_xid *one = all->list; one != all->list + all->count; one++) {
        is_own &= !(are_alike(one, event) && one->heard->process == CUDALOG_WHOSE_OTHER);
        is_own &= !(is_event(one) && one->kind.remedy == CUDALOG_REMEDY_RESTART &&
                    one->kind.blame != event->kind.blame && is_on_own_gpu(all, one) &&
                    one->heard->gpu.holders.count > 1);
    }
    return is_own;
}

static bool is_slow_switch(const cudalog_xid *xid) {
    return xid->number == CUDALOG_XID_SLOW_SWITCH && !xid->of_switch;
}

/* Neither an NVSwitch's error nor a slow context switch shows as an assert or a bad address. */
static bool failed_by_itself(const cudalog_survey *survey) {
    return survey->code != 0 && cudalog_code_row(survey->code)->blame == CUDALOG_BLAME_PROGRAM;
}

static bool is_pinned(const heard *all, const cudalog_found_xid *one, bool had_fault) {
    const cudalog_xid_kind kind = one->kind;
    const bool names_it = one->heard->process == CUDALOG_WHOSE_THIS;
    const bool is_slow = is_slow_switch(&one->xid);
    if ((kind.remedy == CUDALOG_REMEDY_NONE && kind.meaning[0] != '\0') ||
        ((is_slow || one->xid.of_switch) && failed_by_itself(all->view->survey))) {
        return false;
    }
    if ((kind.remedy >= CUDALOG_REMEDY_RESET && !is_slow) || one->xid.recovery != 0) {
        return names_it || one->xid.of_switch || is_on_own_gpu(all, one);
    }
    if (!had_fault && !is_slow) {
        return false;
    }
    for (size_t i = 0; i < all->count && !names_it; i++) {
        if (are_alike(one, &all->list[i]) && is_own_event(all, &all->list[i])) {
            return kind.meaning[0] != '\0';
        }
    }
    return names_it;
}

/* A change of the recovery action only follows from another Xid, and a slow switch may. */
static int precedence_of(const cudalog_found_xid *one) {
    return is_slow_switch(&one->xid)                   ? 0
           : one->xid.recovery != 0                    ? 2
           : one->kind.blame == CUDALOG_BLAME_HARDWARE ? 4
           : one->kind.remedy >= CUDALOG_REMEDY_RESET  ? 3
                                                       : 1;
}

/* Of two that are as grave, the one with most detail counts. */
static int compare_weights(const cudalog_found_xid *one, const cudalog_found_xid *other) {
    CUDALOG_DECIDE(precedence_of(one), precedence_of(other));
    CUDALOG_DECIDE(one->kind.remedy, other->kind.remedy);
    CUDALOG_DECIDE(one->xid.access != NULL, other->xid.access != NULL);
    return CUDALOG_ORDER(!is_event(one), !is_event(other));
}

bool cudalog_find_xid(const cudalog_view *view, bool had_fault, cudalog_found_xid *out) {
    heard all;
    const cudalog_found_xid *best = NULL;
    read_xids(view, &all);
    for (const cudalog_found_xid *one = all.list; one != all.list + all.count; one++) {
        if (is_pinned(&all, one, had_fault) && (best == NULL || compare_weights(one, best) > 0)) {
            best = one;
        }
    }
    if (best != NULL) {
        *out = *best;
    }
    return best != NULL;
}

static cudalog_xid_kind recovery_of(const cudalog_gpu *gpu) {
    return cudalog_kind_of_recovery(gpu->recovery_action > 0 ? gpu->recovery_action : 0);
}

const char *cudalog_word_xid(const cudalog_found_xid *found) {
    const cudalog_xid_kind kind = found->kind;
    const cudalog_xid_kind asked = found->gpu != NULL ? recovery_of(found->gpu) : kind;
    const char *const advice = cudalog_advise_on(asked.remedy > kind.remedy ? asked : kind);
    return cudalog_sprint("%s%s%s had %s%s%s.%s%s",
                          found->gpu != NULL     ? cudalog_name_gpu(found->gpu)
                          : found->xid.of_switch ? "The switch"
                                                 : "The GPU",
                          found->xid.pci[0] != '\0' ? " at " : "", found->xid.pci,
                          cudalog_name_xid(&found->xid), kind.meaning[0] != '\0' ? ": " : "",
                          kind.meaning, advice[0] != '\0' ? " " : "", advice);
}

const char *cudalog_word_sickness(const cudalog_gpu *gpu, bool since_boot, cudalog_blame *blame) {
    const int64_t errors = since_boot ? gpu->ecc_errors : gpu->new_ecc_errors;
    const char *const name = cudalog_name_gpu(gpu);
    const cudalog_xid_kind asked = recovery_of(gpu);
    const bool asks_for_reset = asked.remedy >= CUDALOG_REMEDY_RESET;
    const char *const advice =
        cudalog_advise_on(gpu->lost        ? (cudalog_xid_kind){.remedy = CUDALOG_REMEDY_REBOOT}
                          : asks_for_reset ? asked
                                           : (cudalog_xid_kind){.remedy = CUDALOG_REMEDY_RESET});
    *blame = CUDALOG_BLAME_HARDWARE;
    if (since_boot && gpu->remapping_failed) {
        return cudalog_sprint(
            "%s has bad memory that it could not replace. Take it out of use, and have it checked.",
            name);
    }
    if (errors > 0 && !gpu->lost) {
        return cudalog_sprint(
            "%s has had %ld memory error%s that ECC could not correct, since %s. %s", name, errors,
            errors == 1 ? "" : "s", since_boot ? "the driver was loaded" : "the job began", advice);
    }
    const char *const what = gpu->lost        ? "does not answer: it has fallen off the bus"
                             : asks_for_reset ? "cannot go on as it is, the driver says"
                             : since_boot && gpu->remapping_pending
                                 ? "has bad memory that its next reset will replace"
                                 : NULL;
    if (what != NULL) {
        return cudalog_sprint("%s %s. %s", name, what, advice);
    }
    *blame = asked.blame;
    return asked.remedy != CUDALOG_REMEDY_NONE
               ? cudalog_sprint("For %s, %s. %s", name, asked.meaning, cudalog_advise_on(asked))
               : NULL;
}

static void diagnose(cudalog_cause *cause, const char *text, cudalog_blame blame) {
    cause->diagnosis = text;
    cause->blame = blame != CUDALOG_BLAME_UNKNOWN ? blame : cause->blame;
}

/* Such an error harms only the process whose memory had it. */
static bool has_others_ecc_error(const cudalog_view *view) {
    heard all;
    read_xids(view, &all);
    for (size_t i = 0; i < all.count; i++) {
        if (all.list[i].xid.number == CUDALOG_XID_CONTAINED_ECC_ERROR &&
            (all.list[i].heard->process == CUDALOG_WHOSE_OTHER ||
             all.list[i].heard->process == CUDALOG_WHOSE_UNKNOWN)) {
            return true;
        }
    }
    return false;
}

/* Where the code already blames the program, only an Xid or a lost GPU says otherwise. */
void cudalog_check_hardware(const cudalog_case *failure, const cudalog_found_xid *xid,
                            cudalog_cause *cause) {
    const cudalog_blame blame = xid != NULL ? xid->kind.blame : CUDALOG_BLAME_UNKNOWN;
    if (blame == CUDALOG_BLAME_PROGRAM && cause->blame == CUDALOG_BLAME_UNKNOWN) {
        cause->blame = blame;
    } else if (xid != NULL && blame != CUDALOG_BLAME_PROGRAM && xid->kind.meaning[0] != '\0') {
        diagnose(cause, cudalog_word_xid(xid), blame);
        return;
    }
    CUDALOG_EACH(gpu, failure->gpus) {
        cudalog_blame its_blame;
        const char *const text = cudalog_word_sickness(gpu, false, &its_blame);
        const bool is_open =
            cause->blame != CUDALOG_BLAME_PROGRAM && !has_others_ecc_error(failure->view);
        const bool is_own = failure->knows_gpu || cudalog_surely_used(failure->view, gpu);
        if (text != NULL && is_own && (is_open || gpu->lost) && cause->diagnosis[0] == '\0') {
            diagnose(cause, text, its_blame);
        } else if (text != NULL) {
            *CUDALOG_PUSH(cause->also_found) = text;
        }
    }
}
