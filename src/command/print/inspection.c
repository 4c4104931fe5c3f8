#include "command/common/terminal.h"
#include "command/print/parts.h"

#include <stdio.h>

enum {
    MOST_RANGES = 32,
    MOST_NAMED = 8
};

/* Of one, of many, and the rest. */
static const char *const WAITS[][3] = {
    [CUDALOG_WAIT_GPU] = {"waits", "wait", " for the GPU"},
    [CUDALOG_WAIT_COLLECTIVE] = {"waits", "wait", " for a collective"},
    [CUDALOG_WAIT_BACKWARD] = {"waits", "wait", " for a backward pass"},
    [CUDALOG_WAIT_LOCK] = {"waits", "wait", " for a lock or another thread"},
    [CUDALOG_WAIT_DATA_LOADER] = {"waits", "wait", " for a data loader"},
    [CUDALOG_WAIT_CHILD] = {"waits", "wait", " for a child process"},
    [CUDALOG_WAIT_IO] = {"waits", "wait", " for a file or socket"},
    [CUDALOG_WAIT_SIGNAL] = {"waits", "wait", " for a signal"},
    [CUDALOG_WAIT_SLEEP] = {"sleeps", "sleep", ""},
    [CUDALOG_WAIT_RUNNING] = {"is", "are", " running"},
    [CUDALOG_WAIT_MOVING] = {"is", "are", " running, from line to line"},
    [CUDALOG_WAIT_STOPPED] = {"is", "are", " stopped by a signal; kill -CONT resumes it"},
    [CUDALOG_WAIT_DEBUGGER] = {"is", "are", " stopped by a debugger"},
    [CUDALOG_WAIT_KERNEL] = {"is", "are", " stuck in the kernel"},
    [CUDALOG_WAIT_UNKNOWN] = {"waits", "wait", ""},
};

static uint64_t size_of(const cudalog_waiting *group) {
    return group->processes + group->threads;
}

static void put_pids(FILE *stream, const cudalog_waiting *group, uint64_t count) {
    for (size_t i = 0; i < group->pids.count; i++) {
        CUDALOG_PRINT("%s%ld", i != 0 ? ", " : " ", group->pids.items[i]);
    }
    if (count > group->pids.count) {
        CUDALOG_PRINT(" and %zu more", count - group->pids.count);
    }
    cudalog_print_text(stream, " (", group->traits.name, ")");
}

/* As "ranks 0, 2" or "process 4100 (python)". */
static void put_members(FILE *stream, const cudalog_waiting *group, bool opens_sentence) {
    const size_t ranked = group->ranks.count;
    if (ranked != 0) {
        CUDALOG_PRINT("%sank%s %s", opens_sentence ? "R" : "r", ranked != 1 ? "s" : "",
                      cudalog_word_ranges(group->ranks, MOST_RANGES));
    }
    if (size_of(group) > ranked) {
        CUDALOG_PRINT("%srocess%s",
                      ranked != 0      ? " and p"
                      : opens_sentence ? "P"
                                       : "p",
                      size_of(group) - ranked != 1 ? "es" : "");
        put_pids(stream, group, size_of(group) - ranked);
    }
}

/* Its ranks are among those of the group above. */
static void put_other(FILE *stream, const cudalog_waiting *group, const cudalog_waiting *above) {
    const uint64_t size = size_of(group);
    if (group->role == CUDALOG_IS_THREAD) {
        CUDALOG_PRINT("   %s", size != 1 ? cudalog_sprint("%zu threads", size) : "a thread");
        cudalog_print_text(stream, " (", group->traits.name, ")");
    } else {
        CUDALOG_PRINT("   %s",
                      group->role == CUDALOG_IS_ASIDE
                          ? (size != 1 ? "beside the job, processes" : "beside the job, process")
                      : size != 1 ? "children"
                                  : "child");
        put_pids(stream, group, size);
    }
    if (group->role != CUDALOG_IS_ASIDE && group->ranks.count != above->ranks.count) {
        cudalog_print_ranks(stream, " of ", group->ranks, "");
    }
}

static void put_wait(FILE *stream, const cudalog_waiting *group) {
    static const char *const PROBLEMS[] = {[CUDALOG_PROBLEM_GONE] =
                                               "exited before the inspection was over",
                                           [CUDALOG_PROBLEM_DENIED] = "may not be traced",
                                           [CUDALOG_PROBLEM_UNREAD] = "could not be read"};
    if (group->traits.problem != CUDALOG_PROBLEM_NONE && group->waits_for == CUDALOG_WAIT_UNKNOWN) {
        CUDALOG_PRINT(" %s", PROBLEMS[group->traits.problem]);
        return;
    }
    CUDALOG_PRINT(" %s%s", WAITS[group->waits_for][size_of(group) != 1],
                  WAITS[group->waits_for][2]);
    if (group->waits_for == CUDALOG_WAIT_MOVING) {
        return;
    }
    cudalog_print_text(stream, ", in ", group->traits.kernel_function, "");
    cudalog_print_text(stream, " (", group->traits.on, ")");
    CUDALOG_PRINT("%s", group->progress                         ? ", and launches keep finishing"
                        : group->meanwhile == CUDALOG_IS_THREAD ? ", while another thread works"
                        : group->meanwhile == CUDALOG_IS_HELPER ? ", while a child works"
                        : group->moved >= size_of(group)        ? " most of the time"
                                                                : "");
}

static const char *advise_on_denial(const cudalog_thread_traits *traits) {
    const uint32_t scope = traits->ptrace_scope;
    return scope >= 3           ? "Nobody may read it, since kernel.yama.ptrace_scope is 3."
           : traits->other_user ? "It is another user's. Inspect it as that user, or with sudo."
           : scope == 2 ? "Only root may read it, since kernel.yama.ptrace_scope is 2. Use sudo."
           : scope == 1 ? "Only its ancestors may read it, since kernel.yama.ptrace_scope is 1. "
                          "Use sudo, or start the job under cudalog run --stall DURATION."
                        : "Use sudo. In a container, that needs the capability SYS_PTRACE.";
}

static void put_remarks(FILE *stream, const cudalog_waiting *group, const char *indent,
                        const cudalog_style *style) {
    static const char *const WHY_UNREAD[] = {
        ("Its memory or its binaries did not answer in time. Try again, or see /proc/PID/stack as "
         "root."),
        [CUDALOG_WANT_DESCRIPTORS] =
            "cudalog had too few file descriptors for that. Raise ulimit -n.",
        [CUDALOG_WANT_PROCESSES] =
            "cudalog could not start the process that reads it. Raise ulimit -u.",
        [CUDALOG_WANT_MEMORY] = "cudalog had too little memory for that."};
    const cudalog_thread_traits *const traits = &group->traits;
    const bool lacks_frames = traits->partial && traits->problem == CUDALOG_PROBLEM_NONE &&
                              group->waits_for != CUDALOG_WAIT_MOVING &&
                              (style->all_frames || group->where.python_frames.count == 0);
    const bool may_spin =
        traits->needs_stop && group->moved == 0 && group->waits_for == CUDALOG_WAIT_RUNNING;
    const struct {
        bool holds;
        const char *text;
    } remarks[] = {
        {lacks_frames && !traits->needs_stop,
         "The stack is shown in part: the rest could not be read for certain, and without harm."},
        {may_spin, "It may be waiting for the GPU, which looks the same without its native stack."},
        {may_spin || (lacks_frames && traits->needs_stop),
         "To show its whole stack, cudalog inspect --intrusive would stop it for a moment. That "
         "can cut short a call that the job is making."},
        {group->unknown_python, "Its Python is of a version or build that cudalog cannot read, so "
                                "these are native frames."},
        {group->waits_for == CUDALOG_WAIT_KERNEL && group->moved == 0,
         "That sleep is uninterruptible. dmesg may name a disk, a file server or a GPU that has "
         "stopped answering."},
        {traits->problem == CUDALOG_PROBLEM_DENIED, advise_on_denial(traits)},
        {traits->problem == CUDALOG_PROBLEM_UNREAD, WHY_UNREAD[traits->lack]},
    };
    for (size_t i = 0; i < CUDALOG_COUNT_OF(remarks); i++) {
        if (remarks[i].holds) {
            cudalog_print_wrapped(stream, indent, remarks[i].text, style);
        }
    }
}

/* Of several that move, no one stack tells anything. */
static void put_body(FILE *stream, const cudalog_waiting *group, bool is_nested,
                     const cudalog_style *style) {
    put_wait(stream, group);
    CUDALOG_PRINT("%s\n", is_nested ? "" : cudalog_colour(style, CUDALOG_PLAIN));
    if (size_of(group) == 1 || group->waits_for != CUDALOG_WAIT_MOVING || style->all_frames) {
        const size_t skipped = is_nested ? 0 : strlen(CUDALOG_INDENT);
        cudalog_print_frames(stream, &group->where,
                             (cudalog_site_form){&"      at "[skipped], "",
                                                 &"      called from "[skipped], SIZE_MAX,
                                                 !is_nested},
                             style);
    }
    put_remarks(stream, group, is_nested ? "      " : "   ", style);
}

static void put_group(FILE *stream, const cudalog_waiting *group, const cudalog_style *style) {
    CUDALOG_PRINT("%s", cudalog_colour(style, group->odd ? CUDALOG_YELLOW : CUDALOG_BOLD));
    put_members(stream, group, false);
    put_body(stream, group, false, style);
    CUDALOG_EACH(other, group->others) {
        put_other(stream, other, group);
        put_body(stream, other, true, style);
    }
    if (group->others_left_out != 0) {
        CUDALOG_PRINT("   and others at %zu more places, which --frames all shows\n",
                      group->others_left_out);
    }
}

/* A smaller communicator numbers its ranks anew, so there a rank's process is named too. */
static void put_part(FILE *stream, const cudalog_collective *difference, size_t index) {
    const cudalog_rank_part *const part = difference->parts.items[index];
    const char *const have = part->count == 1 ? "has" : "have";
    if (part->ranks.count != 0) {
        cudalog_print_ranks(stream, "", part->ranks, "");
    } else {
        cudalog_print_count(stream, "", part->count, "rank", "ranks");
    }
    if (!difference->whole_job && part->pid >= 0) {
        CUDALOG_PRINT(" (process %d", part->pid);
        cudalog_print_text(stream, " on ", part->node, "");
        CUDALOG_PRINT(")");
    }
    if (part->status[0] != '\0') {
        cudalog_print_text(stream, cudalog_sprint(" %s status ", have), part->status, "");
    } else if (part->launched < 0) {
        CUDALOG_PRINT(" did not answer");
    } else if (index == 0) {
        CUDALOG_PRINT(" %s launched ", have);
        cudalog_print_text(stream, "", difference->differ_in, " ");
        CUDALOG_PRINT("%ld", part->launched);
    } else {
        CUDALOG_PRINT(" %s",
                      part->launched != 0 ? cudalog_sprint("only %ld", part->launched) : "none");
    }
}

static void put_collectives(FILE *stream, const cudalog_inspection *inspection) {
    if (inspection->collectives_agree) {
        CUDALOG_PRINT("NCCL: no rank is behind in its count of collectives.\n");
    }
    if (inspection->collectives_unsound) {
        CUDALOG_PRINT("NCCL: its answer cannot be true, and is left out.\n");
    }
    if (inspection->nccl_not_asked) {
        cudalog_print_text(stream, "NCCL ", inspection->nccl_version, "");
        CUDALOG_PRINT("%s was not asked which rank is behind: that can crash a rank that is making "
                      "a communicator.\ncudalog inspect --intrusive asks all the same.\n",
                      inspection->nccl_version[0] != '\0' ? "" : "NCCL, of an unknown version,");
    }
    CUDALOG_EACH(difference, inspection->collectives) {
        CUDALOG_PRINT("NCCL");
        if (!difference->whole_job) {
            cudalog_print_text(stream, ", by the ranks of its communicator ",
                               difference->communicator, "");
        }
        for (size_t i = 0; i < difference->parts.count; i++) {
            CUDALOG_PRINT("%s", i == 0 ? ": " : "; ");
            put_part(stream, difference, i);
        }
        CUDALOG_PRINT(".\n");
    }
}

static void put_movement(FILE *stream, const cudalog_inspection *inspection) {
    const uint64_t all = inspection->processes;
    const uint64_t unread = inspection->unread;
    const uint64_t moved = inspection->moved;
    const bool are_ranks = inspection->unranked == 0;
    cudalog_print_count(stream, "", all, are_ranks ? "rank" : "process",
                        are_ranks ? "ranks" : "processes");
    if (unread == all) {
        CUDALOG_PRINT(", which could not be followed.");
        return;
    }
    if (unread != 0) {
        CUDALOG_PRINT(", of which %zu could not be followed", unread);
    }
    if (all == 1) {
        CUDALOG_PRINT("; it %s", moved != 0 ? "moved" : "did not move");
    } else if (moved == 0 || moved == all) {
        CUDALOG_PRINT("; %s moved", moved != 0 ? "all" : unread != 0 ? "no other" : "none");
    } else {
        CUDALOG_PRINT("; %zu moved", moved);
    }
    CUDALOG_PRINT(" in %zu s.", inspection->seconds);
}

static void put_odd_ones(FILE *stream, cudalog_waiting_list groups, uint64_t count) {
    const cudalog_waiting *all = NULL; /* if one group has them all */
    CUDALOG_EACH(group, groups) {
        all = group->odd && group->processes == count ? group : all;
    }
    CUDALOG_PRINT(" ");
    if (all != NULL && count <= MOST_NAMED) {
        put_members(stream, all, true);
    } else {
        CUDALOG_PRINT("%zu of them", count);
    }
    CUDALOG_PRINT(" %s not where the others are.", count == 1 ? "is" : "are");
}

void cudalog_print_inspection(FILE *stream, const cudalog_told_run *run, const char *lead,
                              const cudalog_report_options *options) {
    const cudalog_inspection *const inspection = run->inspection;
    const cudalog_style *const style = &options->style;
    if (inspection == NULL) {
        return;
    }
    const cudalog_occasion occasion = inspection->occasion;
    CUDALOG_PRINT("%s%s", lead, cudalog_colour(style, CUDALOG_BOLD));
    if (occasion.kind == CUDALOG_ON_STALL || occasion.kind == CUDALOG_ON_STANDSTILL) {
        CUDALOG_PRINT("At %s, no launch had finished for %g s.\n", inspection->time,
                      occasion.after_seconds);
    } else if (occasion.kind == CUDALOG_ON_INTERRUPT) {
        CUDALOG_PRINT("At %s, the job did not end on Ctrl-C.\n", inspection->time);
    }
    put_movement(stream, inspection);
    if (inspection->odd != 0) {
        put_odd_ones(stream, run->waiting, inspection->odd);
    }
    CUDALOG_PRINT("%s\n\n", cudalog_colour(style, CUDALOG_PLAIN));
    CUDALOG_EACH(group, run->waiting) {
        if (group->waits_for != 0) {
            put_group(stream, group, style);
        }
    }
    if (inspection->left_out != 0) {
        CUDALOG_PRINT("%zu more are at other places.\n", inspection->left_out);
    }
    if (options->whole_job && occasion.kind == CUDALOG_ON_REQUEST) {
        cudalog_print_ranks(stream, "Not seen, being on other hosts or gone: ", run->missing_ranks,
                            "\n");
    }
    put_collectives(stream, inspection);
    for (size_t i = 0; i < inspection->unfinished.count && i < options->most_causes; i++) {
        cudalog_print_unfinished(stream, inspection->unfinished.items[i], false, style);
    }
    if (occasion.kind == CUDALOG_ON_REQUEST &&
        inspection->moved + inspection->unread < inspection->processes) {
        CUDALOG_PRINT("\nStanding still for %zu s is not yet a hang: inspect again to be sure.\n",
                      inspection->seconds);
    }
}
