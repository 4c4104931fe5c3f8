#include "command/machine/history.h"
#include "command/machine/kernel_log.h"
#include "command/machine/surveying.h"
#include "command/machine/task.h"
#include "command/watch/watchers.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_KEPT = 32,
    LONGEST_PROGRAM_NAME = 15 /* that the kernel keeps */
};

typedef struct {
    uint64_t heard_ns;
    cudalog_xid xid;
    cudalog_pool pool;
    const cudalog_heard_xid *told;
} heard_xid;

static struct {
    cudalog_kernel_log log;
    cudalog_errand listener;
    bool is_listening;
    cudalog_pool pool;
    CUDALOG_LIST_OF(const cudalog_gpu *) at_start; /* as the listener found them, in that pool */
    bool is_without_nvml;
    heard_xid latest[MOST_KEPT];
    size_t count; /* of all so far */
} heard;

void cudalog_open_xids(const cudalog_watch *watch) {
    heard.listener.fd = -1;
    cudalog_open_kernel_log(&heard.log, true);
    cudalog_wake_for(watch, heard.log.fd);
}

void cudalog_close_xids(void) {
    cudalog_end_errand(&heard.listener);
    cudalog_close_kernel_log(&heard.log);
    cudalog_pool_free(&heard.pool);
    for (size_t i = 0; i < MOST_KEPT; i++) {
        cudalog_pool_free(&heard.latest[i].pool);
    }
}

/* One fault can bring a line for each multiprocessor. */
static void keep(const cudalog_xid *xid, const cudalog_heard_xid *told) {
    const uint64_t now = cudalog_clock(CUDALOG_STEADY_CLOCK);
    const heard_xid *const last = &heard.latest[(heard.count - 1) % MOST_KEPT];
    if (heard.count != 0 && now - last->heard_ns < CUDALOG_SECOND && last->told->line[0] != '\0' &&
        told->line[0] != '\0' && last->xid.number == xid->number && last->xid.pid == xid->pid &&
        last->xid.recovery == xid->recovery && last->xid.is_fatal == xid->is_fatal &&
        strcmp(last->xid.pci, xid->pci) == 0) {
        return;
    }
    heard_xid *const place = &heard.latest[heard.count++ % MOST_KEPT];
    cudalog_pool_free(&place->pool);
    cudalog_pool *const before = cudalog_use_pool(&place->pool);
    place->heard_ns = now;
    place->xid = *xid;
    place->told = cudalog_copy(CUDALOG_AS(cudalog_heard_xid, told));
    cudalog_use_pool(before);
}

static void listen_to_gpus(const void *job) {
    cudalog_survey_gpus(*(const pid_t *)job, CUDALOG_EVENTS_FOR_EVER);
}

static void hear_listener(void) {
    cudalog_survey *const news = CUDALOG_NEW(cudalog_survey);
    while (cudalog_take_answer(&heard.listener, 0, CUDALOG_AS(cudalog_survey, news))) {
        if (news->xids.count != 0) {
            keep(&(const cudalog_xid){0}, news->xids.items[--news->xids.count]);
        }
    }
    cudalog_pool *const before = cudalog_use_pool(&heard.pool);
    CUDALOG_EACH(gpu, news->gpus) {
        *CUDALOG_PUSH(heard.at_start) = cudalog_copy(CUDALOG_AS(cudalog_gpu, gpu));
    }
    cudalog_use_pool(before);
    heard.is_without_nvml |= news->nvml_error[0] != '\0';
}

void cudalog_serve_xids(const cudalog_watch *watch) {
    for (cudalog_logged_xid logged; cudalog_next_logged_xid(&heard.log, &logged);) {
        cudalog_heard_xid told = CUDALOG_BLANK(cudalog_heard_xid);
        told.line = logged.line;
        keep(&logged.xid, &told);
    }
    hear_listener();
    if (watch->count == 0) {
        cudalog_end_errand(&heard.listener);
        heard.is_listening = false;
    } else if (!heard.is_listening && !heard.is_without_nvml) {
        cudalog_pool_free(&heard.pool);
        heard.at_start.count = 0;
        heard.listener = cudalog_start_errand(listen_to_gpus, &(const pid_t){getpid()});
        heard.is_listening = true;
        cudalog_wake_for(watch, heard.listener.fd);
    }
}

bool cudalog_can_hear_xids(void) {
    return heard.log.fd >= 0 || heard.listener.fd >= 0;
}

bool cudalog_had_xid_in_life(const cudalog_watched *process) {
    return heard.count != 0 &&
           heard.latest[(heard.count - 1) % MOST_KEPT].heard_ns >= process->heard_ns;
}

/* In a container the kernel has another pid for the process. The name is that of one of its
 * threads, which may have been renamed, so another name proves nothing. */
static cudalog_xid_owner whose(const cudalog_xid *xid, const cudalog_watched *process) {
    return xid->pid == 0                ? 0
           : xid->pid == process->pid   ? CUDALOG_WHOSE_THIS
           : cudalog_has_kernels_pids() ? CUDALOG_WHOSE_OTHER
           : strncmp(xid->program, process->origin.program, LONGEST_PROGRAM_NAME) == 0
               ? CUDALOG_WHOSE_NAMESAKE
               : CUDALOG_WHOSE_UNKNOWN;
}

void cudalog_add_xids(const cudalog_watched *process, const char *maps, cudalog_survey *survey) {
    for (size_t i = heard.count > MOST_KEPT ? heard.count - MOST_KEPT : 0; i < heard.count; i++) {
        const heard_xid *const one = &heard.latest[i % MOST_KEPT];
        if (one->heard_ns < process->heard_ns) {
            continue;
        }
        cudalog_heard_xid *const told = cudalog_copy(CUDALOG_AS(cudalog_heard_xid, one->told));
        told->process = whose(&one->xid, process);
        if (one->xid.access != NULL && told->process != CUDALOG_WHOSE_OTHER) {
            cudalog_describe_address(one->xid.address, maps, process->history, told);
        }
        *CUDALOG_PUSH(survey->xids) = told;
    }
    CUDALOG_EACH(gpu, survey->gpus) {
        CUDALOG_EACH(before, heard.at_start) {
            if (before->ecc_errors >= 0 && gpu->ecc_errors > before->ecc_errors &&
                strcmp(before->uuid, gpu->uuid) == 0) {
                gpu->new_ecc_errors = gpu->ecc_errors - before->ecc_errors;
            }
        }
    }
}
