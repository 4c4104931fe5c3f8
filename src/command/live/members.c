#include "command/live/members.h"

#include "library/os/process.h"

#include <string.h>

static bool is_ranked(const cudalog_inspected *process) {
    return process->seen.standing.rank >= 0;
}

/* The nearest member among its ancestors, or NULL. */
static cudalog_inspected *member_above(const cudalog_inspected *process) {
    cudalog_inspected *above = process->parent;
    while (above != NULL && !cudalog_is_member(above)) {
        above = above->parent;
    }
    return above;
}

static bool share_rank(const cudalog_inspected *one, const cudalog_inspected *other) {
    return one->seen.standing.rank == other->seen.standing.rank;
}

bool cudalog_in_one_job(const cudalog_inspected *one, const cudalog_inspected *other) {
    const cudalog_membership *const ones = &one->seen.standing.of;
    const cudalog_membership *const others = &other->seen.standing.of;
    return strcmp(ones->job, others->job) == 0 && strcmp(ones->launch, others->launch) == 0 &&
           ones->attempt == others->attempt;
}

bool cudalog_is_first_of_job(const cudalog_selection *selection, const cudalog_inspected *process) {
    const cudalog_inspected *first = cudalog_is_member(process) ? selection->list : NULL;
    while (first != NULL && !(cudalog_is_member(first) && cudalog_in_one_job(first, process))) {
        first++;
    }
    return first == process;
}

static void set_launch(cudalog_inspected *member, pid_t starter) {
    member->seen.standing.of.launch = cudalog_sprint("%s:%d", cudalog_origin_now()->host, starter);
}

/* Members with no rank are one job if one of them, or one parent, started the others. Those that
 * the user named together are one job in any case, and do not come here. */
static void name_unranked_launch(cudalog_inspected *member) {
    const cudalog_inspected *const above = member_above(member);
    if (above != NULL) {
        member->seen.standing.of.launch = above->seen.standing.of.launch;
    } else {
        const bool is_worker = member->task.only_forked || member->seen.standing.spawned;
        set_launch(member, is_worker ? member->task.parent : member->task.id);
    }
}

static pid_t launcher_of(const cudalog_inspected *member) {
    while (member->parent != NULL && is_ranked(member->parent)) {
        member = member->parent;
    }
    return member->task.parent;
}

/* Two launches whose variables do not tell them apart have the same ranks. */
static bool has_twin(const cudalog_selection *selection, const cudalog_inspected *member) {
    CUDALOG_EACH_INSPECTED(other, selection) {
        if (cudalog_is_member(other) && share_rank(member, other) &&
            cudalog_in_one_job(member, other) && launcher_of(other) != launcher_of(member)) {
            return true;
        }
    }
    return false;
}

static void split_launches(const cudalog_selection *selection) {
    CUDALOG_EACH_INSPECTED(member, selection) {
        if (!cudalog_is_member(member) || !is_ranked(member) || !has_twin(selection, member)) {
            continue;
        }
        CUDALOG_EACH_INSPECTED(other, selection) {
            if (other != member && cudalog_is_member(other) && cudalog_in_one_job(member, other)) {
                set_launch(other, launcher_of(other));
            }
        }
        set_launch(member, launcher_of(member));
    }
}

static bool has_chosen_peer(const cudalog_selection *selection, const cudalog_inspected *member) {
    CUDALOG_EACH_INSPECTED(other, selection) {
        if (cudalog_is_member(other) && !other->only_if_ranked &&
            cudalog_in_one_job(member, other)) {
            return true;
        }
    }
    return false;
}

static void sort_into_jobs(const cudalog_selection *selection) {
    CUDALOG_EACH_INSPECTED(process, selection) {
        if (selection->by_gpu && cudalog_is_member(process) && !is_ranked(process) &&
            process->seen.standing.of.world_size < 0) {
            name_unranked_launch(process);
        }
    }
    split_launches(selection);
    CUDALOG_EACH_INSPECTED(process, selection) {
        if (process->member != NULL && !has_chosen_peer(selection, process->member)) {
            process->member = NULL;
        }
    }
}

static const cudalog_inspected *root_of(const cudalog_inspected *process) {
    while (process->parent != NULL) {
        process = process->parent;
    }
    return process;
}

static bool launched(const cudalog_inspected *ancestor, const cudalog_inspected *process) {
    const bool is_outside =
        is_ranked(process) &&
        cudalog_is_launcher(ancestor->seen.standing.rank, ancestor->seen.standing.of.world_size,
                            process->seen.standing.of.world_size);
    return ancestor->is_wrapper || is_outside ||
           (process->uses_gpu && !ancestor->uses_gpu && share_rank(ancestor, process));
}

static bool stands_out(const cudalog_inspected *process) {
    return !process->is_aside && (is_ranked(process) || process->uses_gpu);
}

static bool has_kin_that_stands_out(const cudalog_selection *selection,
                                    const cudalog_inspected *process) {
    CUDALOG_EACH_INSPECTED(other, selection) {
        if (stands_out(other) && root_of(other) == root_of(process)) {
            return true;
        }
    }
    return false;
}

static void find_member(const cudalog_selection *selection, cudalog_inspected *process) {
    cudalog_inspected *const above = member_above(process);
    const bool is_its_own =
        above == NULL        ? stands_out(process) || !has_kin_that_stands_out(selection, process)
        : is_ranked(process) ? !share_rank(process, above)
                             : process->uses_gpu;
    if (process->only_if_ranked && !is_ranked(process)) {
        return;
    }
    process->member = is_its_own && !process->is_aside ? process : above;
    process->is_aside = process->member == NULL;
}

static cudalog_inspected *first_member_beside(const cudalog_selection *selection,
                                              const cudalog_inspected *process) {
    CUDALOG_EACH_INSPECTED(other, selection) {
        if (cudalog_is_member(other) && root_of(other) == root_of(process)) {
            return other;
        }
    }
    return NULL;
}

void cudalog_find_members(const cudalog_selection *selection) {
    CUDALOG_EACH_INSPECTED(process, selection) {
        for (cudalog_inspected *above = process->parent; above != NULL; above = above->parent) {
            above->is_aside |= launched(above, process);
        }
    }
    CUDALOG_EACH_INSPECTED(process, selection) {
        find_member(selection, process);
    }
    sort_into_jobs(selection);
    CUDALOG_EACH_INSPECTED(process, selection) {
        if (process->is_aside) {
            process->member = first_member_beside(selection, process);
        }
    }
}
