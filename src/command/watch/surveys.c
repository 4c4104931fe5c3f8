/* Surveys the machine as soon as a process tells of a failure, and when one goes in whose life a
 * GPU had an Xid. */
#include "command/common/text.h"
#include "command/machine/history.h"
#include "command/machine/surveying.h"
#include "command/watch/watchers.h"
#include "inject/protocol.h"
#include "library/incident/codes.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_AT_ONCE = 32,
    TIME_LIMIT_MS = 3000, /* a healthy NVML takes 20 */
    XID_DELAY_MS = 100    /* the process may hear of its fault before we do */
};

/* A survey that is being made. The process may go meanwhile. */
typedef struct {
    cudalog_watched process;
    char *maps;
    cudalog_pool pool;
    cudalog_survey *survey;
    cudalog_errand errand;
    cudalog_deadline earliest_end;
    cudalog_deadline latest_end;
} pending;

static pending list[MOST_AT_ONCE];
static size_t count;

static bool is_about_gpu_code(int32_t code) {
    return code == CUDALOG_cudaErrorInsufficientDriver ||
           code == CUDALOG_CUDA_ERROR_NO_BINARY_FOR_GPU ||
           code == CUDALOG_CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
}

static cudalog_survey *describe_process(const cudalog_watched *process, const cudalog_news *news,
                                        const char *maps) {
    cudalog_survey *const survey = CUDALOG_NEW(cudalog_survey);
    survey->code = news->code;
    survey->has_code = true;
    survey->cuda_version = (uint32_t)news->driver_version;
    cudalog_describe_circumstances(&news->circumstances, survey);
    /* CUDA reads its variables once, when it starts. */
    const cudalog_variables *const at_start =
        cudalog_describe_variables(&process->start.circumstances.variables);
    if (process->start.topic == CUDALOG_NEWS_CUDA_STARTS &&
        strcmp(cudalog_spell(CUDALOG_AS(cudalog_variables, at_start)),
               cudalog_spell(CUDALOG_AS(cudalog_variables, survey->variables))) != 0) {
        survey->later_variables = survey->variables;
        survey->variables = at_start;
    }
    if (news->topic != CUDALOG_NEWS_FAILURE) { /* cuInit had yet to make them */
        survey->devices.items = NULL;
        survey->devices.count = 0;
    }
    cudalog_list_libraries(maps, &survey->libraries);
    if (news->code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY) {
        survey->host_memory = cudalog_describe_host_memory(process->pid);
    }
    return survey;
}

static void start_survey(const cudalog_watch *watch, const cudalog_watched *process,
                         const cudalog_news *news, int maps_fd) {
    if (count == MOST_AT_ONCE) {
        return;
    }
    pending *const one = &list[count++];
    one->maps = cudalog_read_text("/proc/self/fd/%d", maps_fd);
    const cudalog_survey_order order = {getpid(), one->maps,
                                        news->code == CUDALOG_CUDA_ERROR_SYSTEM_NOT_READY ||
                                            news->code == CUDALOG_CUDA_ERROR_FABRIC_NOT_READY,
                                        is_about_gpu_code(news->code)};
    one->errand = cudalog_start_errand(cudalog_survey_machine, &order);
    cudalog_wake_for(watch, one->errand.fd);
    one->process = *process;
    one->process.history = cudalog_map_history_again(process->history);
    one->pool = (cudalog_pool){.bytes = 0};
    cudalog_pool *const before = cudalog_use_pool(&one->pool);
    one->survey = describe_process(process, news, one->maps);
    cudalog_use_pool(before);
    one->earliest_end = cudalog_deadline_in(
        news->is_sticky && cudalog_can_hear_xids() ? XID_DELAY_MS * CUDALOG_MS : 0);
    one->latest_end = cudalog_deadline_in(TIME_LIMIT_MS * CUDALOG_MS);
}

static const cudalog_watched *find_watched(const cudalog_watch *watch, pid_t pid) {
    for (size_t i = 0; i < watch->count; i++) {
        if (watch->processes[i]->pid == pid) {
            return watch->processes[i];
        }
    }
    return NULL;
}

static void mark_own_holders(const cudalog_watch *watch, const cudalog_watched *surveyed,
                             const cudalog_gpu *gpu) {
    CUDALOG_EACH(holder, gpu->holders) {
        const cudalog_watched *const own =
            holder->pid == surveyed->pid ? surveyed : find_watched(watch, (pid_t)holder->pid);
        holder->this_process = own == surveyed;
        holder->this_job |= own != NULL;
        holder->rank = own != NULL ? own->origin.rank : CUDALOG_UNKNOWN;
    }
}

static void complete(const cudalog_watch *watch, pending *one) {
    cudalog_survey *const survey = one->survey;
    survey->timed_out = one->errand.fd >= 0;
    cudalog_end_errand(&one->errand);
    survey->process_had_gone = find_watched(watch, one->process.pid) == NULL;
    cudalog_add_xids(&one->process, one->maps, survey);
    CUDALOG_EACH(gpu, survey->gpus) {
        mark_own_holders(watch, &one->process, gpu);
    }
    CUDALOG_EACH(xid, survey->xids) {
        mark_own_holders(watch, &one->process, &xid->gpu);
    }
    cudalog_observe(watch, &one->process, CUDALOG_OBSERVED(MACHINE, .survey = survey));
    cudalog_pool_free(&one->pool);
    cudalog_unmap_history(one->process.history);
    free(one->maps);
}

static int serve(cudalog_watch *watch) {
    int patience_ms = -1;
    cudalog_serve_xids(watch);
    for (size_t i = count; i-- > 0;) {
        pending *const one = &list[i];
        cudalog_pool *const before = cudalog_use_pool(&one->pool);
        cudalog_collect_answers(&one->errand, 0, CUDALOG_AS(cudalog_survey, one->survey));
        cudalog_use_pool(before);
        const uint64_t left =
            cudalog_time_left(one->errand.fd >= 0 ? one->latest_end : one->earliest_end);
        if (left == 0) {
            complete(watch, one);
            *one = list[--count];
        } else {
            patience_ms = cudalog_sooner(patience_ms, (int)(left / CUDALOG_MS) + 1);
        }
    }
    return patience_ms;
}

static void hear(cudalog_watch *watch, cudalog_watched *process, const cudalog_news *news, int fd) {
    if (news->topic == CUDALOG_NEWS_FAILURE) {
        process->fault_surveyed |= news->is_sticky;
        start_survey(watch, process, news, fd);
    } else if (news->topic != CUDALOG_NEWS_HISTORY) {
        process->start = *news;
    }
    if (news->topic == CUDALOG_NEWS_CUDA_STARTS) {
        static cudalog_pool lasting;
        char *const maps = cudalog_read_text("/proc/%d/maps", process->pid);
        cudalog_pool *const before = cudalog_use_pool(&lasting);
        cudalog_list_libraries(maps, &watch->libraries);
        cudalog_use_pool(before);
        free(maps);
    }
}

/* A fault that ends in a core dump, or a GPU that is lost during a hang, fails no call. */
static void see_go(cudalog_watch *watch, cudalog_watched *process) {
    cudalog_news news = process->start;
    const char *const note =
        cudalog_path_of(watch, process, CUDALOG_NOTE_PATTERN "0" CUDALOG_NOTE_NO_DESCRIPTOR);
    cudalog_serve_xids(watch);
    const char *const code = cudalog_read_link("%s", note);
    if (code[0] != '\0') {
        unlink(note);
        news.code = (int32_t)strtol(code, NULL, 10);
        news.circumstances.lowest_free_descriptor = news.circumstances.open_files;
        start_survey(watch, process, &news, -1);
    } else if (!process->fault_surveyed && cudalog_had_xid_in_life(process)) {
        start_survey(watch, process, &news, -1);
    }
}

static void finish(cudalog_watch *watch) {
    for (size_t i = 0; i < watch->count; i++) {
        see_go(watch, watch->processes[i]);
    }
    for (int patience_ms; (patience_ms = serve(watch)) >= 0;) {
        poll(&(struct pollfd){.fd = list->errand.fd, .events = POLLIN}, 1, patience_ms);
    }
    cudalog_close_xids();
}

const cudalog_watcher cudalog_survey_watcher = {
    .begin = cudalog_open_xids, .hear = hear, .see_go = see_go, .serve = serve, .finish = finish};
