#include "command/common/terminal.h"
#include "command/watch/watchers.h"
#include "inject/protocol.h"
#include "library/os/path_pattern.h"
#include "library/os/process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

/* By edge, since a descriptor that we close stays in the set while some errand has a copy. */
void cudalog_wake_for(const cudalog_watch *watch, int fd) {
    epoll_ctl(watch->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

const char *cudalog_path_of(const cudalog_watch *watch, const cudalog_watched *process,
                            const char *pattern) {
    char name[PATH_MAX];
    cudalog_buffer out = cudalog_buffer_over(name, sizeof name);
    cudalog_put_path(&out, pattern, &process->origin, process->own_pid);
    cudalog_buffer_end(&out);
    return cudalog_sprint("%s/%s", watch->folder, name);
}

/* A pipe or a terminal is left alone: its reader may be gone. */
static void append(const char *path, const char *line) {
    const int fd =
        open(path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        write(fd, line, strlen(line)) != (ssize_t)strlen(line)) {
        cudalog_say(path, "a line could not be added to this log");
    }
    if (fd >= 0) {
        close(fd);
    }
}

static void append_to_users_log(const cudalog_watched *process, const char *lines) {
    char path[PATH_MAX];
    cudalog_buffer out = cudalog_buffer_over(path, sizeof path);
    if (cudalog_is_set("CUDALOG_JSON") &&
        cudalog_put_path(&out, getenv("CUDALOG_JSON"), &process->origin, process->own_pid) &&
        cudalog_buffer_fits(&out)) {
        cudalog_buffer_end(&out);
        append(path, lines);
    }
}

void cudalog_log_lines(const cudalog_watch *watch, const cudalog_watched *process,
                       const char *lines) {
    append(cudalog_sprint("%s/" CUDALOG_OBSERVED_LOG, watch->folder), lines);
    append_to_users_log(process, lines);
}

const char *cudalog_line_of(const cudalog_watched *process, cudalog_observation seen) {
    return cudalog_observation_line(seen, &process->origin, process->own_pid,
                                    cudalog_clock(CUDALOG_WALL_CLOCK));
}

void cudalog_observe(const cudalog_watch *watch, const cudalog_watched *process,
                     cudalog_observation seen) {
    cudalog_log_lines(watch, process, cudalog_line_of(process, seen));
}

cudalog_watched cudalog_writer_for_job(const cudalog_watch *watch) {
    if (watch->last.own_pid != 0) {
        return watch->last;
    }
    cudalog_origin_refresh();
    return (cudalog_watched){.own_pid = getpid(), .origin = *cudalog_origin_now()};
}

void cudalog_observe_job(const cudalog_watch *watch, cudalog_observation seen) {
    const cudalog_watched writer = cudalog_writer_for_job(watch);
    append_to_users_log(&writer, cudalog_line_of(&writer, seen));
}
