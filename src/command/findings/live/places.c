#include "command/common/array.h"
#include "command/findings/live/parts.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_GROUPS = 100,
    MOST_UNDER_A_GROUP = 16,
    MOST_PIDS = 16
};

typedef struct group {
    struct group_key {
        const struct group *above; /* NULL for one of members */
        cudalog_relation role;
        cudalog_wait wait;
        cudalog_problem problem;
        cudalog_relation meanwhile;
        cudalog_live_place place;
    } key;
    cudalog_waiting *told;
    size_t number; /* in the order of their first members */
    size_t size;
    size_t still; /* how many of those did not move */
} group;

typedef struct {
    cudalog_live_stacks *stacks;
    bool shows_all;
    cudalog_inspection *inspection;
    cudalog_map groups;
    CUDALOG_LIST_OF(group *) of_members;
} grouper;

typedef struct {
    const cudalog_member *member;
    const cudalog_seen_thread *seen;
    const cudalog_live_stack *stack;
    cudalog_relation meanwhile;
} thread;

static cudalog_waiting *describe_group(const group *first, const thread *one) {
    cudalog_waiting *const told = CUDALOG_NEW(cudalog_waiting);
    told->waits_for = first->key.wait;
    told->role = first->key.role;
    told->meanwhile = first->key.meanwhile;
    told->first = *cudalog_moment_at(one->member->process, one->member->facts->time_ns);
    told->traits = one->seen->traits;
    told->unknown_python = one->seen->python == CUDALOG_PYTHON_UNKNOWN;
    told->where = one->stack->where;
    return told;
}

static void keep_if_shared(const char **groups, const char *threads) {
    if (strcmp(*groups, threads) != 0) {
        *groups = "";
    }
}

static void add_to(group *found, const thread *one, bool is_still) {
    cudalog_waiting *const told = found->told;
    const cudalog_seen_thread *const seen = one->seen;
    const int32_t pid = seen->pid != 0                         ? (int32_t)seen->pid
                        : one->member->rank == CUDALOG_UNKNOWN ? one->member->process->pid
                                                               : 0;
    found->size += seen->count > 1 ? seen->count : 1;
    found->still += is_still;
    *(found->key.role == CUDALOG_IS_THREAD ? &told->threads : &told->processes) = found->size;
    told->moved += !is_still && seen->looks != 0;
    cudalog_add_rank(&told->ranks, one->member->rank);
    if (pid != 0 && told->pids.count < MOST_PIDS) {
        cudalog_add_rank(&told->pids, pid);
    }
    keep_if_shared(&told->traits.name, seen->traits.name);
    keep_if_shared(&told->traits.on, seen->traits.on);
    keep_if_shared(&told->traits.kernel_function, seen->traits.kernel_function);
    told->traits.lack = told->traits.lack == seen->traits.lack ? seen->traits.lack : 0;
}

static group *join(grouper *self, const group *above, cudalog_relation role, const thread *one,
                   bool is_still) {
    const cudalog_wait wait = cudalog_wait_of(one->seen, one->stack);
    const struct group_key key = {above,
                                  role,
                                  wait,
                                  one->seen->traits.problem,
                                  one->meanwhile,
                                  wait == CUDALOG_WAIT_MOVING    ? (cudalog_live_place){0}
                                  : wait == CUDALOG_WAIT_RUNNING ? one->stack->place_if_running
                                                                 : one->stack->place};
    group *const found = cudalog_map_get(&self->groups, &key, sizeof key, sizeof *found);
    if (found->told == NULL) {
        found->told = describe_group(found, one);
        found->number = self->groups.count;
        if (above == NULL) {
            *CUDALOG_PUSH(self->of_members) = found;
        } else if (self->shows_all || above->told->others.count < MOST_UNDER_A_GROUP) {
            *CUDALOG_PUSH(above->told->others) = found->told;
        } else {
            above->told->others_left_out++;
        }
    }
    add_to(found, one, is_still);
    return found;
}

/* Of a process other than the member. It matters when the member waits for it, when something holds
 * it, or when it stands still in the user's code. */
static bool is_telling_process(const group *above, const thread *one, bool is_awaited) {
    const cudalog_seen_thread *const seen = one->seen;
    if (seen->traits.problem == CUDALOG_PROBLEM_GONE) {
        return is_awaited;
    }
    if (seen->traits.problem != CUDALOG_PROBLEM_NONE) { /* told once if the member has one too */
        return above->key.problem == CUDALOG_PROBLEM_NONE;
    }
    const bool is_held = *seen->state == 'T' || *seen->state == 't' ||
                         (*seen->state == 'D' && cudalog_stood_still(seen));
    const bool is_stuck_helper =
        !seen->aside && cudalog_stood_still(seen) && one->stack->outline.has_own_python;
    return (is_awaited && !cudalog_is_idle_worker(one->stack)) || is_held || is_stuck_helper;
}

static bool waits_for_helpers(cudalog_wait wait) {
    return wait == CUDALOG_WAIT_CHILD || wait == CUDALOG_WAIT_DATA_LOADER;
}

static bool is_worth_showing(const group *above, const thread *one) {
    const bool is_members = one->seen->pid == 0;
    const bool is_awaited = !one->seen->aside && waits_for_helpers(above->key.wait);
    if (!is_members && one->seen->main) {
        return is_telling_process(above, one, is_awaited);
    }
    return (is_members || is_awaited) && !cudalog_is_idle(one->seen, &one->stack->outline);
}

/* A main thread that waits for the GPU or for other ranks is stuck, whatever goes on beside it. */
static bool may_wait_for(cudalog_wait wait, const cudalog_seen_thread *other) {
    return other->pid != 0 ? waits_for_helpers(wait) && !other->aside
                           : wait == CUDALOG_WAIT_LOCK || wait == CUDALOG_WAIT_SLEEP ||
                                 wait == CUDALOG_WAIT_IO || wait == CUDALOG_WAIT_SIGNAL ||
                                 wait == CUDALOG_WAIT_BACKWARD;
}

static group *join_members(grouper *self, thread *main_one, const thread *others, size_t count) {
    const cudalog_seen_thread *const seen = main_one->seen;
    const cudalog_wait wait = cudalog_wait_of(seen, main_one->stack);
    const bool has_progress = main_one->member->seen->progress;
    bool is_any_unseen = false;
    for (size_t i = 0; i < count; i++) {
        const thread *const other = &others[i];
        const bool counts = may_wait_for(wait, other->seen);
        is_any_unseen |= counts && cudalog_runs_unseen(other->seen);
        if (counts && cudalog_is_working(other->seen, &other->stack->outline)) {
            main_one->meanwhile = other->seen->pid != 0 ? CUDALOG_IS_HELPER : CUDALOG_IS_THREAD;
        }
    }
    /* A loop of one line that works and naps in turn is always found in the same place. */
    const bool works_between_naps =
        wait == CUDALOG_WAIT_SLEEP && seen->busy && main_one->stack->outline.has_own_python;
    const bool has_moved = !cudalog_stood_still(seen) || has_progress || works_between_naps ||
                           main_one->meanwhile != CUDALOG_IS_MEMBER;
    const bool is_unread = seen->traits.problem != CUDALOG_PROBLEM_NONE || seen->looks == 0 ||
                           (is_any_unseen && !has_moved);
    group *const found = join(self, NULL, CUDALOG_IS_MEMBER, main_one, !has_moved);
    found->told->progress |= has_progress;
    self->inspection->unread += is_unread;
    self->inspection->moved += !is_unread && has_moved;
    return found;
}

static void add_member(grouper *self, const cudalog_member *member) {
    thread *threads = NULL;
    size_t count = 0;
    thread main_one = {0};
    for (const cudalog_fact *fact = member->facts; fact != member->facts + member->count; fact++) {
        if (cudalog_observes(fact, CUDALOG_OF_THREAD)) {
            const cudalog_seen_thread *const seen = fact->observation->thread;
            const bool is_main = main_one.seen == NULL && seen->main && seen->pid == 0;
            *(is_main ? &main_one : CUDALOG_APPEND(threads, count)) =
                (thread){.member = member,
                         .seen = seen,
                         .stack = cudalog_live_stack_of(self->stacks, seen->ids)};
        }
    }
    const group *const above =
        main_one.seen != NULL ? join_members(self, &main_one, threads, count) : NULL;
    self->inspection->unread += above == NULL;
    self->inspection->idle_threads += member->seen->idle_threads;
    for (size_t i = 0; i < count && above != NULL; i++) {
        const cudalog_seen_thread *const seen = threads[i].seen;
        if (self->shows_all || is_worth_showing(above, &threads[i])) {
            join(self, above,
                 !seen->main   ? CUDALOG_IS_THREAD
                 : seen->aside ? CUDALOG_IS_ASIDE
                               : CUDALOG_IS_HELPER,
                 &threads[i], cudalog_stood_still(seen));
        }
    }
    free(threads);
}

static bool is_unread(const group *each) {
    return each->key.problem != CUDALOG_PROBLEM_NONE && each->key.wait == CUDALOG_WAIT_UNKNOWN;
}

static bool waits_for_others(const group *each) {
    return each->key.wait == CUDALOG_WAIT_GPU || each->key.wait == CUDALOG_WAIT_COLLECTIVE;
}

static int odd_ones_first(const void *left, const void *right) {
    const group *const one = *(group *const *)left;
    const group *const other = *(group *const *)right;
    CUDALOG_DECIDE(is_unread(one), is_unread(other));
    CUDALOG_DECIDE(one->size, other->size);
    CUDALOG_DECIDE(waits_for_others(one), waits_for_others(other));
    return CUDALOG_ORDER(one->number, other->number);
}

void cudalog_group_members(cudalog_live_stacks *stacks, const cudalog_member *members, size_t count,
                           cudalog_waiting_list *waiting, cudalog_inspection *inspection) {
    grouper self = {.stacks = stacks,
                    .shows_all = stacks->subject->options->style.all_frames,
                    .inspection = inspection};
    for (size_t i = 0; i < count; i++) {
        add_member(&self, &members[i]);
    }
    cudalog_sort(self.of_members.items, self.of_members.count, sizeof(group *), odd_ones_first);
    /* Some are odd only beside more than half of all, which stood still at one place. */
    const group *majority = NULL;
    CUDALOG_EACH(each, self.of_members) {
        majority = each->still > count / 2 && !is_unread(each) ? each : majority;
    }
    for (size_t i = 0; i < self.of_members.count; i++) {
        const group *const each = self.of_members.items[i];
        each->told->odd = majority != NULL && each != majority && !is_unread(each);
        inspection->odd += each->told->odd ? each->size : 0;
        if (i < MOST_GROUPS / 2 || i + MOST_GROUPS / 2 >= self.of_members.count ||
            each == majority) {
            *CUDALOG_PUSH(*waiting) = each->told;
        } else {
            inspection->left_out += each->size;
        }
    }
    cudalog_map_free(&self.groups);
}
