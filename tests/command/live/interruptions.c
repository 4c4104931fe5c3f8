/* What a thread sees if it enters a call in the instant before it is stopped. */
#include "harness.h"

#include "command/live/registers.h"
#include "command/machine/task.h"

#include <sys/epoll.h>
#include <sys/ptrace.h>

static int wake[2];

static void take_signal(int number) {
    (void)number;
}

static _Noreturn void wait_in_epoll(void) {
    const int epoll = epoll_create1(0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = take_signal}, NULL);
    epoll_ctl(epoll, EPOLL_CTL_ADD, wake[0], &(struct epoll_event){.events = EPOLLIN});
    _exit(epoll_wait(epoll, &(struct epoll_event){0}, 1, -1) == 1 ? 0 : errno);
}

/* The child's status: 0, or the error of its call. */
static int after_a_stop(bool undone, int signal_sent) {
#ifndef __x86_64__
    skip_because("only on x86-64 can a call be made again");
#endif
    assert_int_equal(pipe(wake), 0);
    const pid_t child = fork();
    if (child == 0) {
        wait_in_epoll();
    }
    cudalog_task task;
    int status;
    WAIT_UNTIL(cudalog_read_thread(child, child, &task) && task.state == 'S' &&
               cudalog_has_open(child, "*eventpoll*"));
    assert_int_equal(ptrace(PTRACE_SEIZE, child, NULL, NULL), 0);
    assert_int_equal(ptrace(PTRACE_INTERRUPT, child, NULL, NULL), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    if (undone) {
        cudalog_undo_interruption(child);
    }
    kill(child, signal_sent);
    assert_int_equal(write(wake[1], "", 1), 1);
    assert_int_equal(ptrace(PTRACE_DETACH, child, NULL, NULL), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    return WEXITSTATUS(status);
}

TEST(none, a_call_that_a_stop_has_failed_is_made_again) {
    assert_int_equal(after_a_stop(false, 0), EINTR);
    assert_int_equal(after_a_stop(true, 0), 0);
}

TEST(none, a_signal_still_interrupts_it) {
    assert_int_equal(after_a_stop(true, SIGUSR1), EINTR);
}
