#include "command/live/inspector.h"

#include "command/live/looks.h"
#include "command/live/members.h"
#include "command/live/nccl.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_SILENT_MS = CUDALOG_NCCL_LIMIT_MS + 500,
    LONGEST_TURN_MS = 50,
    RANKS_THAT_ASK_NCCL = 16,
    SPARE_DESCRIPTORS = 5 /* to start an errand, and for it and for us to work with */
};

typedef struct cudalog_inspector_errand running;

/* This and each start_on_ returns false, with errno set, if we lack the means for an errand. */
static bool start(cudalog_inspector *self, cudalog_inspected *process, cudalog_sample *sample,
                  void (*work)(const void *order), const void *order) {
    const cudalog_errand errand = cudalog_start_errand(work, order);
    if (errand.fd < 0) {
        return false;
    }
    epoll_ctl(self->epoll, EPOLL_CTL_ADD, errand.fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    self->errands[self->busy++] =
        (running){process, errand, sample, cudalog_deadline_in(MOST_SILENT_MS * CUDALOG_MS)};
    return true;
}

/* 0 if none is left. */
static pid_t oldest_live_thread(pid_t pid) {
    size_t count;
    pid_t *const tids = cudalog_list_numbers(&count, "/proc/%d/task", pid);
    pid_t found = 0;
    for (size_t i = 0; i < count && found == 0; i++) {
        cudalog_task task;
        found = cudalog_read_thread(pid, tids[i], &task) && !cudalog_has_ended(&task) ? tids[i] : 0;
    }
    free(tids);
    return found;
}

/* We open its memory ourselves, since an errand is no ancestor of the process. */
static bool start_on_process(cudalog_inspector *self, cudalog_inspected *process) {
    const pid_t tid = oldest_live_thread(process->task.id);
    if (tid == 0) {
        return true;
    }
    cudalog_sample *const sample =
        mmap(NULL, sizeof *sample, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sample == MAP_FAILED) {
        return false;
    }
    const int memory = open(cudalog_sprint("/proc/%d/mem", tid), O_RDONLY | O_CLOEXEC);
    process->seen.denied = memory < 0 && (errno == EACCES || errno == EPERM);
    const cudalog_process_order order = {.pid = process->task.id,
                                         .main_thread = tid,
                                         .memory = memory,
                                         .only_if_ranked = process->only_if_ranked,
                                         .idle_threads_too = self->idle_threads_too,
                                         .can_profile = self->can_profile,
                                         .may_stop = self->intrusive,
                                         .sample = sample};
    const bool started = start(self, process, sample, cudalog_inspect_process, &order);
    if (!started) {
        munmap(sample, sizeof *sample);
    }
    if (memory >= 0) {
        close(memory);
    }
    return started;
}

static bool start_on_nccl(cudalog_inspector *self, cudalog_inspected *process) {
    const cudalog_selection *const selection = &self->selection;
    if (self->leaves_nccl_alone || !cudalog_is_first_of_job(selection, process)) {
        return true;
    }
    cudalog_nccl_order order = {.port = (uint16_t)process->seen.standing.nccl_port};
    cudalog_texts versions = {0};
    bool is_due = !self->among_many;
    CUDALOG_EACH_INSPECTED(each, selection) {
        if (each->member == NULL || !cudalog_in_one_job(each->member, process)) {
            continue;
        }
        *CUDALOG_PUSH(order.pids) = each->task.id;
        CUDALOG_EACH(version, each->seen.nccl_versions) {
            cudalog_add_once(&versions, version);
        }
        is_due |= each->member->seen.standing.rank < RANKS_THAT_ASK_NCCL;
    }
    order.risky_version = self->intrusive ? NULL : cudalog_find_risky_nccl(versions);
    return !is_due || start(self, process, NULL, cudalog_ask_nccl, &order);
}

static bool has_spare_descriptors(void) {
    int spare[SPARE_DESCRIPTORS];
    size_t count = 0;
    while (count < SPARE_DESCRIPTORS && (spare[count] = open("/", O_PATH | O_CLOEXEC)) >= 0) {
        count++;
    }
    for (size_t i = 0; i < count; i++) {
        close(spare[i]);
    }
    return count == SPARE_DESCRIPTORS;
}

/* Returns false if the next has to wait for what a running errand holds. */
static bool start_next(cudalog_inspector *self) {
    cudalog_inspected *const process = &self->selection.list[self->next];
    if (!has_spare_descriptors() ||
        !(self->is_asking_nccl ? start_on_nccl : start_on_process)(self, process)) {
        if (self->busy != 0) {
            return false;
        }
        process->seen.lack = errno;
    }
    self->next++;
    return true;
}

/* Returns whether there was an answer. */
static bool take_answer(running *one) {
    cudalog_sighting *const seen = &one->process->seen;
    seen->wants_sample = false;
    if (!cudalog_take_answer(&one->errand, 0, CUDALOG_AS(cudalog_sighting, seen))) {
        return false;
    }
    if (seen->wants_sample && cudalog_take_sample(one->sample)) {
        cudalog_let_errand_go_on(&one->errand);
    } else if (seen->wants_sample) {
        one->sample = NULL;
        cudalog_end_errand(&one->errand);
    }
    one->deadline = cudalog_deadline_in(MOST_SILENT_MS * CUDALOG_MS);
    return true;
}

static void retire(cudalog_inspector *self, running *one) {
    cudalog_end_errand(&one->errand);
    if (one->sample != NULL) {
        munmap(one->sample, sizeof *one->sample);
    }
    *one = self->errands[--self->busy];
}

/* Returns whether any answered or ended. Each has its turn, over several calls if need be. */
static bool serve_errands(cudalog_inspector *self) {
    const cudalog_deadline end = cudalog_deadline_in(LONGEST_TURN_MS * CUDALOG_MS);
    bool has_news = false;
    for (size_t left = self->busy; left != 0 && (!has_news || cudalog_time_left(end) != 0);
         left--) {
        running *const one = &self->errands[self->turn++ % self->busy];
        has_news |= take_answer(one);
        if (one->errand.fd < 0 || cudalog_time_left(one->deadline) == 0) {
            retire(self, one);
            has_news = true;
        }
    }
    return has_news;
}

static int serve(cudalog_inspector *inspector) {
    if (inspector->next == 0 && !inspector->is_asking_nccl) {
        inspector->can_profile = cudalog_can_profile();
    }
    const cudalog_deadline end = cudalog_deadline_in(LONGEST_TURN_MS * CUDALOG_MS);
    while (inspector->next < inspector->selection.count && inspector->busy < CUDALOG_MOST_ERRANDS) {
        if (cudalog_time_left(end) == 0) {
            return 0;
        }
        if (!start_next(inspector)) {
            break;
        }
    }
    if (inspector->busy != 0) {
        return serve_errands(inspector) ? 0 : LONGEST_TURN_MS;
    }
    if (inspector->is_asking_nccl) {
        return -1;
    }
    cudalog_find_members(&inspector->selection);
    inspector->is_asking_nccl = true;
    inspector->next = 0;
    return 0;
}

int cudalog_serve_inspector(cudalog_inspector *inspector) {
    cudalog_pool *const before = cudalog_use_pool(&inspector->selection.pool);
    const int patience_ms = serve(inspector);
    cudalog_use_pool(before);
    return patience_ms;
}

void cudalog_finish_inspector(cudalog_inspector *inspector) {
    for (int patience_ms; (patience_ms = cudalog_serve_inspector(inspector)) >= 0;) {
        struct epoll_event events[CUDALOG_MOST_ERRANDS];
        epoll_wait(inspector->epoll, events, CUDALOG_MOST_ERRANDS, patience_ms);
    }
}

void cudalog_drop_inspector(cudalog_inspector *inspector) {
    while (inspector->busy != 0) {
        retire(inspector, inspector->errands);
    }
}
