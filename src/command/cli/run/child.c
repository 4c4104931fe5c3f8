#include "command/cli/run/child.h"

#include "command/cli/run/output.h"
#include "command/cli/run/relay.h"
#include "command/cli/run/signals.h"
#include "command/common/terminal.h"
#include "command/machine/task.h"
#include "command/watch/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_TRIED_BLINDLY = 65536 /* with no /proc to list them; a container's limit can be 2^30 */
};

/* One that exec closes is our own. */
static void close_if_inherited(int fd) {
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0) {
        close(fd);
    }
}

/* Closes every descriptor that the program inherited, apart from stderr, where the summary goes.
 * Our copies would keep a pipe from ending, a port from being freed and a lock from being let go
 * when the program closes its own. */
static void let_go_of_inherited(void) {
    size_t count;
    int *const listed = cudalog_list_numbers(&count, "/proc/self/fd");
    for (size_t i = 0; i < (count != 0 ? count : MOST_TRIED_BLINDLY); i++) {
        close_if_inherited(count != 0 ? listed[i] : (int)i);
    }
    free(listed);
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (nothing > STDERR_FILENO) {
        close(nothing);
    }
}

enum {
    CANNOT_RUN = 126,
    NOT_FOUND = 127
};

int cudalog_exec(char **program) {
    execvp(program[0], program);
    const int error = errno;
    cudalog_say(program[0], strerror(error));
    return error == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

/* The child waits for a byte on `channel`, and sends one back if exec fails. */
static pid_t fork_program(char **program, const sigset_t *mask, const cudalog_output_tap *tap,
                          int *channel) {
    const pid_t parent = getpid();
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* if ignored, it hides the status */
    int ends[2];
    const pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        cudalog_say(program[0], strerror(errno));
        return child;
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that we cannot pass on */
        close(ends[0]);
        cudalog_enter_tap(tap);
        (void)!read(ends[1], &(char){0}, 1);
        (void)signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        const int status = getppid() == parent ? cudalog_exec(program) : CANNOT_RUN;
        send(ends[1], "", 1, MSG_NOSIGNAL);
        _exit(status);
    }
    close(ends[1]);
    *channel = ends[0];
    return child;
}

/* Returns false if exec failed. */
static bool let_program_start(int channel) {
    send(channel, "", 1, MSG_NOSIGNAL);
    const bool started = read(channel, &(char){0}, 1) != 1;
    close(channel);
    return started;
}

/* Every child is collected: a container's first process is given all orphans. A stop is told of
 * only while we trace the program. */
static bool has_ended(pid_t program, int *wait_status) {
    bool ended = false;
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == program && !WIFSTOPPED(status)) {
            *wait_status = status;
            ended = true;
        }
    }
    return ended;
}

static int wait_for_program(cudalog_relay *relay, cudalog_watch *watch) {
    watch->program = relay->program;
    int wait_status = 0;
    int patience_ms = -1;
    while (!has_ended(relay->program, &wait_status)) {
        struct pollfd sources[] = {{.fd = relay->fd, .events = POLLIN},
                                   {.fd = watch->epoll, .events = POLLIN}};
        poll(sources, CUDALOG_COUNT_OF(sources),
             cudalog_sooner(patience_ms, cudalog_relay_patience_ms(relay)));
        const sigset_t came = cudalog_relay_serve(relay);
        watch->interrupted = sigismember(&came, SIGINT) == 1;
        watch->terminated = sigismember(&came, SIGTERM) == 1;
        patience_ms = cudalog_watch_serve(watch);
    }
    return wait_status;
}

cudalog_child cudalog_supervise(char **program, cudalog_watch *watch) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);

    cudalog_child child = {.wait_status = W_EXITCODE(CANNOT_RUN, 0)};
    const cudalog_output_tap tap = cudalog_tap_output(program);
    int channel = -1;
    const pid_t pid = fork_program(program, &before, &tap, &channel);
    cudalog_leave_tap(&tap);
    if (pid > 0) {
        let_go_of_inherited();
        /* The relay comes first, or a signal to the group could reach the program twice. */
        cudalog_relay relay;
        cudalog_relay_start(&relay, pid, program);
        child.started = let_program_start(channel);
        child.wait_status = wait_for_program(&relay, watch);
        cudalog_relay_end(&relay);
    }
    child.output = cudalog_close_tap(&tap, child.started && child.wait_status != 0);
    return child;
}

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int cudalog_run_interruptibly(int (*work)(const void *context), const void *context) {
    sigset_t awaited = cudalog_only_signal(SIGCHLD);
    if (!is_ignored(SIGINT)) {
        sigaddset(&awaited, SIGINT);
    }
    cudalog_take_signal(SIGINT, NULL); /* that one was for the program */
    const pid_t worker = fork();
    if (worker < 0) {
        return W_EXITCODE(work(context), 0);
    }
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        exit(work(context));
    }
    int wait_status = 0;
    while (waitpid(worker, &wait_status, WNOHANG) == 0) {
        if (sigwaitinfo(&awaited, NULL) == SIGINT) {
            kill(worker, SIGKILL);
            waitpid(worker, NULL, 0);
            return W_EXITCODE(0, SIGINT);
        }
    }
    return wait_status;
}

int cudalog_end_like(int wait_status) {
    if (!WIFSIGNALED(wait_status)) {
        return WEXITSTATUS(wait_status);
    }
    const int number = WTERMSIG(wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the program's */
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    cudalog_admit_signal(number);
    return 128 + number; /* as a container's first process, we are immune */
}
