#include "command/live/selection.h"

#include "command/common/array.h"
#include "command/common/terminal.h"
#include "library/os/process.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ANY_DEVICE "/dev/@(nvidia*|dxg)"
#define CUDAS_DEVICE "/dev/@(nvidia-uvm|dxg)" /* which a desktop or a monitor does not open */
#define WRAPPERS "@(sh|bash|dash|zsh|ksh|csh|tcsh|fish|timeout|time|sudo|uv|cudalog|nsys)"

typedef enum {
    NOT_CHOSEN,
    IF_RANKED,
    CHOSEN
} mark;

typedef struct {
    cudalog_task task;
    mark mark;
} entry;

/* Every process on the machine, in order of pid. */
typedef struct {
    entry *entries;
    size_t count;
} table;

static int by_pid(const void *one, const void *other) {
    return CUDALOG_ORDER(((const entry *)one)->task.id, ((const entry *)other)->task.id);
}

static table read_table(void) {
    size_t count;
    pid_t *const pids = cudalog_list_numbers(&count, "/proc");
    table all = {.entries = cudalog_must(calloc(count + 1, sizeof(entry)))};
    for (size_t i = 0; i < count; i++) {
        cudalog_task task;
        if (pids[i] != getpid() && cudalog_read_process(pids[i], &task)) {
            all.entries[all.count++] = (entry){task, NOT_CHOSEN};
        }
    }
    free(pids);
    cudalog_sort(all.entries, all.count, sizeof *all.entries, by_pid);
    return all;
}

static entry *find(const table *all, pid_t pid) {
    return bsearch(&(const entry){.task.id = pid}, all->entries, all->count, sizeof(entry), by_pid);
}

/* The bound is for a table in which a pid was used again while it was being read. */
static bool has_marked_ancestor(const table *all, const entry *each) {
    for (size_t i = 0; i < all->count && (each = find(all, each->task.parent)) != NULL; i++) {
        if (each->mark != NOT_CHOSEN) {
            return true;
        }
    }
    return false;
}

/* One of a cudalog command's own children, such as the errand that listens for Xids. It is no part
 * of any job. */
static bool is_cudalogs_fork(const cudalog_task *task) {
    return task->only_forked && strcmp(basename(cudalog_program_of(task->id)), "cudalog") == 0;
}

static void add(cudalog_selection *selection, const entry *each, cudalog_inspected *parent) {
    if (selection->count == CUDALOG_MOST_INSPECTED) {
        selection->was_cut = true;
        return;
    }
    const pid_t pid = each->task.id;
    /* A fork has its parent's descriptors, and cannot use them. */
    const bool inherited =
        each->task.only_forked && cudalog_has_open(each->task.parent, ANY_DEVICE);
    const cudalog_sighting nothing = CUDALOG_BLANK(cudalog_sighting);
    selection->list[selection->count++] = (cudalog_inspected){
        .task = each->task,
        .parent = parent,
        .uses_gpu = !inherited && cudalog_has_open(pid, ANY_DEVICE),
        .is_wrapper = fnmatch(WRAPPERS, basename(cudalog_program_of(pid)), FNM_EXTMATCH) == 0,
        .only_if_ranked = each->mark != CHOSEN && (parent == NULL || parent->only_if_ranked),
        .seen = nothing};
}

static cudalog_selection choose_marked(table *all) {
    cudalog_origin_refresh(); /* for the name of this host */
    cudalog_selection selection = {
        .list = cudalog_must(calloc(CUDALOG_MOST_INSPECTED, sizeof(cudalog_inspected)))};
    for (const entry *each = all->entries; each < all->entries + all->count; each++) {
        if (each->mark != NOT_CHOSEN && !has_marked_ancestor(all, each)) {
            add(&selection, each, NULL);
        }
    }
    for (size_t i = 0; i < selection.count; i++) {
        for (const entry *each = all->entries; each < all->entries + all->count; each++) {
            if (each->task.parent == selection.list[i].task.id && !is_cudalogs_fork(&each->task)) {
                add(&selection, each, &selection.list[i]);
            }
        }
    }
    free(all->entries);
    return selection;
}

cudalog_selection cudalog_choose_families(const pid_t *pids, size_t count) {
    table all = read_table();
    for (size_t i = 0; i < count; i++) {
        entry *const found = find(&all, pids[i]);
        if (found != NULL) {
            found->mark = CHOSEN;
        }
    }
    return choose_marked(&all);
}

/* The rank that the others wait for may not have started CUDA yet. */
static void mark_siblings(const table *all, const entry *chosen) {
    const char *const program = cudalog_program_of(chosen->task.id);
    for (entry *each = all->entries; each < all->entries + all->count; each++) {
        if (each->mark == NOT_CHOSEN && each->task.parent == chosen->task.parent &&
            strcmp(program, cudalog_program_of(each->task.id)) == 0) {
            each->mark = IF_RANKED;
        }
    }
}

static bool mark_holders(const table *all, const char *device) {
    bool found = false;
    for (entry *each = all->entries; each < all->entries + all->count; each++) {
        if (cudalog_has_open(each->task.id, device) && !is_cudalogs_fork(&each->task)) {
            each->mark = CHOSEN;
            mark_siblings(all, each);
            found = true;
        }
    }
    return found;
}

/* One that hangs while CUDA starts may have only the other devices. */
cudalog_selection cudalog_choose_by_gpu(void) {
    table all = read_table();
    if (!mark_holders(&all, CUDAS_DEVICE)) {
        mark_holders(&all, ANY_DEVICE);
    }
    cudalog_selection selection = choose_marked(&all);
    selection.by_gpu = true;
    return selection;
}

void cudalog_selection_free(cudalog_selection *selection) {
    cudalog_pool_free(&selection->pool);
    free(selection->list);
    *selection = (cudalog_selection){0};
}
