#include "command/watch/watch.h"

#include "command/common/array.h"
#include "command/common/terminal.h"
#include "command/machine/task.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* on every architecture; glibc 2.28's headers lack it */
#endif

enum {
    LOOK_AGAIN_MS = 50 /* at a process that has no pidfd */
};

static const cudalog_watcher *const WATCHERS[] = {
    &cudalog_survey_watcher, /* these two before a history is let go */
    &cudalog_stall_watcher,
    &cudalog_history_watcher,
    &cudalog_end_watcher,
};

#define TELL_WATCHERS(what, ...)                                 \
    for (size_t i_ = 0; i_ < CUDALOG_COUNT_OF(WATCHERS); i_++) { \
        if (WATCHERS[i_]->what != NULL) {                        \
            WATCHERS[i_]->what(__VA_ARGS__);                     \
        }                                                        \
    }

static void wake_for(const cudalog_watch *watch, int fd, cudalog_watched *process) {
    epoll_ctl(watch->epoll, EPOLL_CTL_ADD, fd,
              &(struct epoll_event){.events = EPOLLIN, .data.ptr = process});
}

void cudalog_watch_open(cudalog_watch *watch) {
    watch->epoll = epoll_create1(EPOLL_CLOEXEC);
    watch->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const mode_t mask = umask(0); /* a process may have changed user */
    if (cudalog_at_news_socket(watch->folder, watch->listener, true) &&
        listen(watch->listener, SOMAXCONN) == 0) {
        wake_for(watch, watch->listener, NULL);
    }
    umask(mask);
    TELL_WATCHERS(begin, watch)
}

static void forget(cudalog_watch *watch, size_t index) {
    cudalog_watched *const process = watch->processes[index];
    if (process->pidfd >= 0) {
        epoll_ctl(watch->epoll, EPOLL_CTL_DEL, process->pidfd, NULL); /* a fork may have it too */
        close(process->pidfd);
    }
    free(process);
    watch->processes[index] = watch->processes[--watch->count];
}

static void see_go(cudalog_watch *watch, cudalog_watched *process) {
    TELL_WATCHERS(see_go, watch, process)
    size_t index = 0;
    while (watch->processes[index] != process) {
        index++;
    }
    forget(watch, index);
}

static cudalog_watched *find_or_add(cudalog_watch *watch, pid_t pid, int32_t own_pid) {
    for (size_t i = 0; i < watch->count; i++) {
        if (watch->processes[i]->pid == pid && watch->processes[i]->own_pid == own_pid) {
            return watch->processes[i];
        }
    }
    cudalog_watched *const process = cudalog_must(calloc(1, sizeof *process));
    *process = (cudalog_watched){.pid = pid,
                                 .own_pid = own_pid,
                                 .heard_ns = cudalog_clock(CUDALOG_STEADY_CLOCK),
                                 .pidfd = (int)syscall(SYS_pidfd_open, pid, 0)};
    wake_for(watch, process->pidfd, process);
    return *CUDALOG_APPEND(watch->processes, watch->count) = process;
}

/* The sender writes just after it has connected. */
static void receive_from(cudalog_watch *watch, int sender) {
    cudalog_news news;
    cudalog_news_message message;
    cudalog_news_message_init(&message, &news, -1);
    setsockopt(sender, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    const ssize_t length = recvmsg(sender, &message.header, MSG_CMSG_CLOEXEC);
    int fd;
    memcpy(&fd, CMSG_DATA((struct cmsghdr *)(void *)message.control), sizeof fd);
    struct ucred peer;
    if (length == sizeof news &&
        getsockopt(sender, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0) {
        cudalog_watched *const process = find_or_add(watch, peer.pid, news.pid);
        process->uses_cuda |= news.topic != CUDALOG_NEWS_PRELOADED;
        process->origin = news.origin;
        process->origin.host[sizeof news.origin.host - 1] = '\0';
        process->origin.program[sizeof news.origin.program - 1] = '\0';
        process->origin.job[sizeof news.origin.job - 1] = '\0';
        TELL_WATCHERS(hear, watch, process, &news, fd)
    }
    if (fd >= 0) {
        close(fd);
    }
}

static void receive_news(cudalog_watch *watch) {
    for (int sender; (sender = accept4(watch->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        receive_from(watch, sender);
        close(sender);
    }
}

/* A process has no pidfd before Linux 5.3, under some sandboxes, or if it had gone before its news
 * was read. Returns when to look again. */
static int look_at_the_rest(cudalog_watch *watch) {
    int patience_ms = -1;
    for (size_t i = watch->count; i-- > 0;) {
        cudalog_watched *const process = watch->processes[i];
        if (process->pidfd >= 0 || process->pid == 0) {
            continue;
        }
        if (cudalog_has_gone(process->pid)) {
            see_go(watch, process);
        } else {
            patience_ms = LOOK_AGAIN_MS;
        }
    }
    return patience_ms;
}

int cudalog_watch_serve(cudalog_watch *watch) {
    cudalog_pool scratch = {.bytes = 0};
    cudalog_pool *const before = cudalog_use_pool(&scratch);
    struct epoll_event events[256];
    const int count = epoll_wait(watch->epoll, events, CUDALOG_COUNT_OF(events), 0);
    receive_news(watch); /* a process's last news comes before its going */
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr != NULL) {
            see_go(watch, events[i].data.ptr);
        }
    }
    int patience_ms = count == CUDALOG_COUNT_OF(events) ? 0 : -1;
    patience_ms = cudalog_sooner(patience_ms, look_at_the_rest(watch));
    for (size_t i = 0; i < CUDALOG_COUNT_OF(WATCHERS); i++) {
        if (WATCHERS[i]->serve != NULL) {
            patience_ms = cudalog_sooner(patience_ms, WATCHERS[i]->serve(watch));
        }
    }
    cudalog_pool_free(cudalog_use_pool(before));
    return patience_ms;
}

void cudalog_watch_close(cudalog_watch *watch, int wait_status) {
    watch->has_ended = true;
    watch->wait_status = wait_status;
    cudalog_watch_serve(watch);
    cudalog_watch_serve(watch); /* for the ends of processes that it has only just heard of */
    TELL_WATCHERS(finish, watch)
    while (watch->count != 0) {
        forget(watch, 0);
    }
    free(watch->processes);
    close(watch->listener);
    close(watch->epoll);
}
