/* Holds the histories of tracked processes, and says what each had not finished when it died. */
#include "command/common/text.h"
#include "command/dump/dump.h"
#include "command/machine/history.h"
#include "command/watch/watchers.h"
#include "inject/protocol.h"
#include "library/track/reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_KEPT = 16 /* until the job's output is read, in which an assert may name its kernel */
};

static void let_go(cudalog_watched *process) {
    cudalog_unmap_history(process->history);
    process->history = NULL;
    process->progress = 0;
}

static void take_history(cudalog_watch *watch, cudalog_watched *process, const cudalog_news *news,
                         int fd) {
    (void)watch;
    if (news->topic == CUDALOG_NEWS_HISTORY) {
        let_go(process); /* that of the program before an exec */
        process->history = cudalog_map_history(fd);
    }
}

/* A process that dumps its core is aborted before any call fails, so it cannot tell of the launch
 * itself. Its note says where to look. */
static void observe_dumped_kernel(cudalog_watch *watch, const cudalog_watched *process) {
    const cudalog_texts notes = cudalog_find_paths(
        cudalog_path_of(watch, process, CUDALOG_NOTE_PATTERN "*" CUDALOG_NOTE_DUMP));
    const cudalog_texts dumps =
        cudalog_find_paths(notes.count != 0 ? cudalog_read_link("%s", notes.items[0]) : "");
    const char *const path = dumps.count != 0 ? dumps.items[dumps.count - 1] : "";
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        return;
    }
    struct stat status;
    const cudalog_dump *const dump = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
                                         ? cudalog_describe_dump_safely(fd, path)
                                         : NULL;
    close(fd);
    if (dump != NULL && dump->faults.count != 0) {
        const cudalog_seen_work work =
            cudalog_describe_launches_of(process->history, &dump->faults.items[0]->kernel);
        cudalog_observe(watch, process, CUDALOG_OBSERVED(DUMPED_KERNEL, .work = &work));
        const cudalog_seen_address *const address =
            cudalog_pick_address(process->history, dump->faults.items[0]->kernel.access);
        if (address != NULL) {
            cudalog_observe(watch, process, CUDALOG_OBSERVED(ADDRESS, .address = address));
        }
    }
}

/* A process that exits need not wait for its last launch, and a crash of host code is none of the
 * GPU's doing. But the driver's dump writer can crash over a kernel that has faulted. */
static void observe_history(cudalog_watch *watch, cudalog_watched *process) {
    const cudalog_track_history *const history = process->history;
    process->crash_signal = history->head.crash.signal % NSIG;
    if (process->crash_signal != 0) {
        const cudalog_seen_crash crash = cudalog_describe_crash(history);
        cudalog_observe(watch, process, CUDALOG_OBSERVED(CRASH, .crash = &crash));
    }
    if (history->head.exited == 0) {
        const cudalog_seen_work work = cudalog_describe_work(history);
        if (process->crash_signal == 0 || (history->head.crash.dumps_on != 0 && !work.finished)) {
            cudalog_observe(watch, process, CUDALOG_OBSERVED(WORK, .work = &work));
        }
        observe_dumped_kernel(watch, process);
    }
    static size_t kept;
    if (history->head.is_frozen && kept++ < MOST_KEPT) {
        process->faulted = cudalog_map_history_again(history);
    }
    const cudalog_operation *const latest = cudalog_track_latest_launch(history);
    process->launched_ns = latest != NULL ? latest->time_ns : 0;
}

static void observe_work(cudalog_watch *watch, cudalog_watched *process) {
    if (process->history != NULL && cudalog_track_is_readable(process->history)) {
        observe_history(watch, process);
    }
    let_go(process);
}

static void observe_the_rest(cudalog_watch *watch) {
    for (size_t i = 0; i < watch->count; i++) {
        observe_work(watch, watch->processes[i]);
    }
}

const cudalog_watcher cudalog_history_watcher = {
    .hear = take_history, .see_go = observe_work, .finish = observe_the_rest};
