#include "command/common/errand.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int way_back = -1; /* in the child; each packet is one answer */

static _Noreturn void be_the_child(void (*work)(const void *context), const void *context) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(const struct rlimit){0, 0});
    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        dup2(nothing, fd);
    }
    work(context);
    exit(EXIT_SUCCESS);
}

cudalog_errand cudalog_start_errand(void (*work)(const void *context), const void *context) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return (cudalog_errand){0, -1};
    }
    const pid_t child = fork();
    if (child == 0) {
        way_back = fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(ends[0]);
        be_the_child(work, context);
    }
    const int error = errno;
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        errno = error;
        return (cudalog_errand){0, -1};
    }
    return (cudalog_errand){child, ends[0]};
}

void cudalog_answer(cudalog_shape_of *shape, void *part) {
    const char *const text = cudalog_spell(shape, part);
    (void)send(way_back, text, strlen(text), MSG_NOSIGNAL);
    cudalog_make_blank(shape, part);
}

void cudalog_await_parent(void) {
    (void)recv(way_back, &(char){0}, 1, 0);
}

void cudalog_let_errand_go_on(const cudalog_errand *errand) {
    (void)send(errand->fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool cudalog_take_answer(cudalog_errand *errand, cudalog_deadline deadline, cudalog_shape_of *shape,
                         void *whole) {
    static char text[1 << 18]; /* more than Linux lets a packet have */
    const struct timespec patience = cudalog_timespec(cudalog_time_left(deadline));
    if (errand->fd < 0 ||
        ppoll(&(struct pollfd){.fd = errand->fd, .events = POLLIN}, 1, &patience, NULL) <= 0) {
        return false;
    }
    const ssize_t length = recv(errand->fd, text, sizeof text, MSG_DONTWAIT);
    if (length <= 0) {
        cudalog_end_errand(errand);
        return false;
    }
    return cudalog_read_fields(text, (size_t)length, shape, whole);
}

void cudalog_collect_answers(cudalog_errand *errand, cudalog_deadline deadline,
                             cudalog_shape_of *shape, void *whole) {
    while (cudalog_take_answer(errand, deadline, shape, whole)) {
    }
}

void cudalog_end_errand(cudalog_errand *errand) {
    if (errand->fd < 0) {
        return;
    }
    /* `run` collects all its children, and the pid of one that it has may be another's by now. */
    if (errand->pid > 0 && waitpid(errand->pid, NULL, WNOHANG) == 0) {
        kill(errand->pid, SIGKILL);
    }
    close(errand->fd);
    errand->fd = -1;
}

bool cudalog_run_errand(void (*work)(const void *context), const void *context, uint64_t limit_ns,
                        cudalog_shape_of *shape, void *whole) {
    cudalog_errand errand = cudalog_start_errand(work, context);
    cudalog_collect_answers(&errand, cudalog_deadline_in(limit_ns), shape, whole);
    const bool ended = errand.fd < 0;
    cudalog_end_errand(&errand);
    return ended;
}
