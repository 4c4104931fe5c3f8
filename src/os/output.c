#include "os/output.h"

#include "os/clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum {
    MOST_INTERRUPTIONS = 1000
};

static int wait_for_room(cudalog_output *output) {
    const cudalog_deadline deadline = cudalog_deadline_in(output->stalled ? 0 : CUDALOG_SECOND);
    struct pollfd room = {.fd = output->fd, .events = POLLOUT};
    int ready;
    do {
        ready = poll(&room, 1, (int)(cudalog_time_left(deadline) / CUDALOG_MS));
    } while (ready < 0 && errno == EINTR);
    output->stalled = ready == 0;
    return output->stalled ? EAGAIN : 0; /* any other trouble shows in the write */
}

static int write_all(cudalog_output *output, const char *text, size_t length) {
    int interruptions = 0;
    for (size_t done = 0; done < length;) {
        size_t part = length - done;
        if (output->may_block) {
            if (wait_for_room(output) != 0) {
                return EAGAIN;
            }
            part = part < PIPE_BUF ? part : PIPE_BUF; /* poll promises no more room than this */
        }
        const ssize_t written = write(output->fd, text + done, part);
        if (written > 0) {
            done += (size_t)written;
            output->torn = done == length ? 0 : output->torn + (size_t)written;
        } else if (written == 0) {
            return EIO;
        } else if ((errno != EINTR && errno != EAGAIN) || ++interruptions == MOST_INTERRUPTIONS) {
            return errno;
        }
    }
    return 0;
}

static int write_lines(cudalog_output *output, const char *text, size_t length) {
    const int error = output->torn != 0 ? write_all(output, "\n", 1) : 0;
    return error != 0 ? error : write_all(output, text, length);
}

int cudalog_output_write(cudalog_output *output, const char *text, size_t length) {
    if (!output->may_signal) {
        return write_lines(output, text, length);
    }
    sigset_t masked;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&masked);
    sigaddset(&masked, SIGPIPE);
    sigaddset(&masked, SIGXFSZ);
    sigaddset(&masked, SIGTTOU); /* with which a terminal would stop a background job */
    sigemptyset(&pending);
    pthread_sigmask(SIG_BLOCK, &masked, &before);
    if (sigismember(&before, SIGPIPE) == 1 || sigismember(&before, SIGXFSZ) == 1) {
        sigpending(&pending); /* one that the host is keeping is not ours to take */
    }
    const int error = write_lines(output, text, length);
    const int raised = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
    if (raised != 0 && sigismember(&pending, raised) != 1) {
        const struct timespec no_wait = {0, 0};
        sigemptyset(&masked);
        sigaddset(&masked, raised);
        sigtimedwait(&masked, NULL, &no_wait);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
