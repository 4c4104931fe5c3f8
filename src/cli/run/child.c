/* The program stays in our process group, so the terminal and job control treat it as they would
 * without us. That makes a signal ambiguous. One sent to the group (Ctrl-C, mpirun) or to every
 * process of the job (Slurm) has reached the program already; one sent to us alone has not; and
 * nothing in the signal says which. So an idle second child, the witness, is asked whether it got
 * the signal too. */
#include "cli/run/child.h"

#include "base/buffer.h"
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_RUN = 126,
    NOT_FOUND = 127,
    WITNESS_WAIT_NS = 100 * 1000 * 1000
};

int cudalog_exec(char **program) {
    execvp(program[0], program);
    const int error = errno;
    cudalog_say(program[0], strerror(error));
    return error == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

static bool take_signal(int number, long wait_ns) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, NULL, &(const struct timespec){0, wait_ns}) == number;
}

/* It drops our name and arguments, so that `pkill cudalog` counts as meant for us alone. */
static _Noreturn void be_witness(int channel, char **program) {
    while (program[1] != NULL) {
        program++;
    }
    memset(program_invocation_name, 0,
           (size_t)(*program + strlen(*program) - program_invocation_name));
    prctl(PR_SET_NAME, "signal-witness");
    for (int number; recv(channel, &number, sizeof number, 0) == sizeof number;) {
        const bool seen = take_signal(number, WITNESS_WAIT_NS);
        send(channel, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool witness_saw(int channel, int number) {
    bool seen = false;
    return send(channel, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           recv(channel, &seen, sizeof seen, 0) == sizeof seen && seen;
}

/* Returns the channel to it, or -1: every signal is then passed on. */
static int start_witness(char **program, pid_t *witness) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return -1;
    }
    *witness = fork();
    if (*witness == 0) {
        close(ends[0]);
        be_witness(ends[1], program);
    }
    close(ends[1]);
    return ends[0];
}

/* Our copies would keep the other end of a pipe from seeing that the program closed it. */
static void let_go_of_streams(void) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (nothing > STDERR_FILENO) {
        close(nothing);
    }
}

/* A pipe that closes with no byte in it says that exec succeeded. */
static pid_t start_program(char **program, const sigset_t *mask, bool *started) {
    const pid_t parent = getpid();
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* if ignored, it hides the status */
    int ends[2];
    const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        cudalog_say(program[0], strerror(errno));
        return child;
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that we cannot pass on */
        (void)signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        const int status = getppid() == parent ? cudalog_exec(program) : CANNOT_RUN;
        (void)!write(ends[1], "", 1);
        _exit(status);
    }
    char byte;
    close(ends[1]);
    *started = read(ends[0], &byte, 1) == 0;
    close(ends[0]);
    return child;
}

bool cudalog_supervise(char **program, int *wait_status) {
    static const int AWAITED[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    for (size_t i = 0; i < CUDALOG_COUNT_OF(AWAITED); i++) {
        sigaddset(&awaited, AWAITED[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited, &before);

    bool started = false;
    *wait_status = W_EXITCODE(CANNOT_RUN, 0);
    const pid_t child = start_program(program, &before, &started);
    if (child < 0) {
        return false;
    }
    (void)signal(SIGPIPE, SIG_IGN); /* a summary that nobody reads must not change the status */
    let_go_of_streams();
    pid_t witness = -1;
    const int channel = start_witness(program, &witness);
    while (waitpid(child, wait_status, WNOHANG) == 0) {
        const int number = sigwaitinfo(&awaited, NULL);
        if (number < 0 || number == SIGCHLD) {
            continue;
        }
        if (witness_saw(channel, number) && getpgid(child) == getpgrp()) {
            take_signal(number, 0); /* timeout(1) signals us, and then the group */
        } else {
            kill(child, number);
        }
    }
    close(channel);
    if (witness > 0) {
        waitpid(witness, NULL, 0);
    }
    return started;
}

int cudalog_end_like(int wait_status) {
    if (!WIFSIGNALED(wait_status)) {
        return WEXITSTATUS(wait_status);
    }
    const int number = WTERMSIG(wait_status);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the program's */
    (void)signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    (void)raise(number);
    return 128 + number; /* as a container's first process, we are immune */
}
