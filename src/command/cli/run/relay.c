#include "command/cli/run/relay.h"

#include "command/cli/run/signals.h"
#include "library/os/linux/proc.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A request is one of these, or the number of a signal to ask about. */
enum {
    REST = -1,
    WAKE_WITH_PROGRAM = -2
};

enum {
    LOOK_EVERY_MS = 50,
    HOLD_MS = 100,
    MOST_ECHOES = 8
};

void cudalog_drop_name(char **arguments, const char *name) {
    while (arguments[1] != NULL) {
        arguments++;
    }
    memset(program_invocation_name, 0,
           (size_t)(*arguments + strlen(*arguments) - program_invocation_name));
    prctl(PR_SET_NAME, name);
}

/* Until the next request. Linux tells only a parent that its child goes on, so we have to look.
 * Where we cannot see the program, the command is woken too: that is better than never. */
static void wake_with_program(int channel, pid_t command, pid_t program) {
    struct pollfd request = {.fd = channel, .events = POLLIN};
    while (poll(&request, 1, LOOK_EVERY_MS) == 0) {
        if (!cudalog_is_stopped(program)) {
            kill(command, SIGCONT);
        }
    }
}

static _Noreturn void be_witness(int channel, pid_t command, pid_t program) {
    for (int request; recv(channel, &request, sizeof request, 0) == sizeof request;) {
        siginfo_t caught;
        const bool seen =
            request > 0 && cudalog_take_signal(request, &caught) && caught.si_pid != command;
        send(channel, &seen, sizeof seen, MSG_NOSIGNAL);
        if (request == WAKE_WITH_PROGRAM) {
            wake_with_program(channel, command, program);
        }
    }
    _exit(0);
}

/* Signals must be blocked. `arguments` is any tail of main's argv. A witness that could not start
 * never saw a signal. */
static cudalog_witness witness_start(pid_t program, char **arguments) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return (cudalog_witness){-1, -1};
    }
    const pid_t command = getpid();
    const pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        cudalog_drop_name(arguments, "signal-witness");
        be_witness(ends[1], command, program);
    }
    close(ends[1]);
    return (cudalog_witness){pid, ends[0]};
}

/* SIGSTOP can go to the group, and SIGCONT to us alone. */
static void continue_if_stopped(cudalog_witness witness) {
    siginfo_t state = {0};
    if (waitid(P_PID, (id_t)witness.pid, &state, WSTOPPED | WNOHANG) == 0 && state.si_pid != 0) {
        kill(witness.pid, SIGCONT);
    }
}

/* For a signal: takes the witness's copy of it, and returns whether it had one by now. */
static bool ask(cudalog_witness witness, int request) {
    if (send(witness.channel, &request, sizeof request, MSG_NOSIGNAL) != sizeof request) {
        return false;
    }
    struct pollfd answer = {.fd = witness.channel, .events = POLLIN};
    while (poll(&answer, 1, LOOK_EVERY_MS) == 0) {
        continue_if_stopped(witness);
    }
    bool seen = false;
    return recv(witness.channel, &seen, sizeof seen, 0) == sizeof seen && seen;
}

typedef struct cudalog_held_signal held_signal;

void cudalog_relay_start(cudalog_relay *relay, pid_t program, char **arguments) {
    sigset_t all;
    sigfillset(&all);
    relay->program = program;
    relay->held_count = 0;
    relay->witness = witness_start(program, arguments);
    relay->fd = signalfd(-1, &all, SFD_CLOEXEC);
}

void cudalog_relay_end(cudalog_relay *relay) {
    const cudalog_witness witness = relay->witness;
    close(relay->fd);
    close(witness.channel);
    if (witness.pid > 0 && waitpid(witness.pid, NULL, WNOHANG) == 0) { /* else it is long gone */
        kill(witness.pid, SIGKILL);
        waitpid(witness.pid, NULL, 0);
    }
}

static bool asks_to_stop(int number) {
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_pending(int number) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, number) == 1;
}

/* Whether a signal that the program has had makes an earlier one needless: the kernel merges those
 * of one number, unless they are real-time, and lets stopping and continuing cancel each other. */
static bool supersedes(int had, int earlier) {
    return (had == earlier && had < SIGRTMIN) || (had == SIGCONT && asks_to_stop(earlier)) ||
           (earlier == SIGCONT && asks_to_stop(had));
}

/* Whether the program got the signal when we did. If so, our other copies of it are dropped. */
static bool reached_program(cudalog_relay *relay, int number) {
    if (!ask(relay->witness, number) || getpgid(relay->program) != getpgrp()) {
        return false;
    }
    /* timeout(1) signals us, and then the group. The witness is left with no copy either. */
    for (int i = 0; number < SIGRTMIN && i < MOST_ECHOES; i++) {
        cudalog_take_signal(number, NULL);
        if (!ask(relay->witness, number)) {
            break;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < relay->held_count; i++) {
        if (!supersedes(number, relay->held[i].number)) {
            relay->held[kept++] = relay->held[i];
        }
    }
    relay->held_count = kept;
    return true;
}

static void pass_on_oldest(cudalog_relay *relay) {
    const held_signal oldest = relay->held[0];
    memmove(relay->held, relay->held + 1, --relay->held_count * sizeof oldest);
    if (reached_program(relay, oldest.number)) {
        return;
    }
    if (oldest.has_value) {
        sigqueue(relay->program, oldest.number, oldest.value);
    } else {
        kill(relay->program, oldest.number);
    }
}

/* Two signals are not passed on: the SIGCHLD that Linux sends about our own children, and the
 * SIGCONT with which the witness wakes us. */
static bool is_for_program(const cudalog_relay *relay, const siginfo_t *caught) {
    return caught->si_signo == SIGCHLD
               ? caught->si_code <= SI_USER
               : caught->si_signo != SIGCONT || caught->si_pid != relay->witness.pid;
}

/* Takes one signal of each number. Otherwise a flood of a low number would starve the others.
 * Returns those that were pending. */
static sigset_t take_pending(cudalog_relay *relay) {
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number <= SIGRTMAX; number++) {
        siginfo_t caught;
        if (sigismember(&pending, number) != 1 || !cudalog_take_signal(number, &caught) ||
            !is_for_program(relay, &caught) || reached_program(relay, number)) {
            continue;
        }
        if (relay->held_count == CUDALOG_MOST_HELD_SIGNALS) {
            pass_on_oldest(relay);
        }
        relay->held[relay->held_count++] =
            (held_signal){number, caught.si_code == SI_QUEUE, caught.si_value,
                          cudalog_deadline_in(HOLD_MS * CUDALOG_MS)};
    }
    return pending;
}

/* The signal that has stopped the program, or 0. With WNOWAIT, the next call tells of it too. */
static int stop_signal_of(pid_t program, int options) {
    siginfo_t state = {0};
    const bool stopped = waitid(P_PID, (id_t)program, &state, WSTOPPED | WNOHANG | options) == 0 &&
                         state.si_pid != 0 && state.si_code == CLD_STOPPED;
    return stopped ? state.si_status : 0;
}

/* Our caller waits for us, so we stop as the program did, whoever stopped it. The program can be
 * continued or killed by its own process id, which we would sleep through. So meanwhile the witness
 * sends us SIGCONT if that happens. */
static void stop_with_program(const cudalog_relay *relay) {
    if (is_pending(SIGCONT)) {
        return; /* it must be passed on first, since stopping would discard it */
    }
    const int number = stop_signal_of(relay->program, 0);
    if (number != 0) {
        ask(relay->witness, SIGCONT); /* an old one: a stop signal has discarded our copy of it */
        ask(relay->witness, WAKE_WITH_PROGRAM);
        (void)signal(number, SIG_DFL);
        if (!is_pending(SIGCONT)) {
            (void)raise(number);
            cudalog_admit_signal(number);
        }
        ask(relay->witness, REST);
    }
}

int cudalog_relay_patience_ms(const cudalog_relay *relay) {
    if (stop_signal_of(relay->program, WNOWAIT) != 0) {
        return 0;
    }
    if (relay->held_count != 0) {
        return (int)((cudalog_time_left(relay->held[0].due) + CUDALOG_MS - 1) / CUDALOG_MS);
    }
    return relay->fd >= 0 ? -1 : HOLD_MS;
}

sigset_t cudalog_relay_serve(cudalog_relay *relay) {
    const bool stopped = stop_signal_of(relay->program, WNOWAIT) != 0;
    const sigset_t came = take_pending(relay);
    while (relay->held_count != 0 && (stopped || cudalog_time_left(relay->held[0].due) == 0)) {
        pass_on_oldest(relay);
    }
    if (stopped) {
        stop_with_program(relay);
    }
    return came;
}
