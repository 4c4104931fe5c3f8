#include "library/os/output.h"

#include "library/base/buffer.h"
#include "library/os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_INTERRUPTIONS = 1000
};

/* One line's way out. Poll does not say how much room there is, and another writer may take it. So
 * a write to something with a reader must not be able to block. */
typedef struct {
    int fd;
    bool is_socket;
    size_t most; /* in one write */
    cudalog_deadline deadline;
} channel;

/* The host shares the descriptor's flags, so we open its pipe or terminal again, with our own.
 * Where that is not allowed, we write only as much as poll is sure to mean. Opening a terminal's
 * master side again would make a new terminal. */
static void reopen_without_blocking(channel *way, bool is_pipe) {
    char path[48];
    cudalog_buffer name = cudalog_buffer_over(path, sizeof path);
    cudalog_put(&name, "/proc/thread-self/fd/");
    cudalog_put_signed(&name, way->fd);
    cudalog_buffer_end(&name);
    const bool is_master = !is_pipe && ioctl(way->fd, TIOCGPTN, &(unsigned){0}) == 0;
    const int fd = is_master ? -1 : open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0) {
        way->fd = fd;
    } else {
        way->most = is_pipe ? PIPE_BUF : 1;
    }
}

static channel open_channel(const cudalog_output *output) {
    channel way = {.fd = output->fd, .most = SIZE_MAX};
    struct stat status;
    if (output->may_block && fstat(way.fd, &status) == 0) {
        way.deadline = cudalog_deadline_in(output->stalled ? 0 : CUDALOG_SECOND);
        way.is_socket = S_ISSOCK(status.st_mode);
        const int flags = fcntl(way.fd, F_GETFL);
        if ((flags & O_ACCMODE) != O_RDONLY && (flags & O_NONBLOCK) == 0 &&
            (S_ISFIFO(status.st_mode) || isatty(way.fd))) {
            reopen_without_blocking(&way, S_ISFIFO(status.st_mode));
        }
    }
    return way;
}

/* Any other trouble than a lack of room shows in the write. */
static bool wait_for_room(const channel *way) {
    struct pollfd room = {.fd = way->fd, .events = POLLOUT};
    int ready;
    do {
        ready = poll(&room, 1, (int)(cudalog_time_left(way->deadline) / CUDALOG_MS));
    } while (ready < 0 && errno == EINTR);
    return ready != 0;
}

static int write_all(cudalog_output *output, const channel *way, const char *text, size_t length) {
    int interruptions = 0;
    for (size_t done = 0; done < length;) {
        const size_t part = length - done < way->most ? length - done : way->most;
        if (output->may_block && !wait_for_room(way)) {
            return EAGAIN;
        }
        const ssize_t written = way->is_socket ? send(way->fd, text + done, part, MSG_DONTWAIT)
                                               : write(way->fd, text + done, part);
        if (written > 0) {
            done += (size_t)written;
            output->torn = done == length ? 0 : output->torn + (size_t)written;
        } else if (written == 0) {
            return EIO;
        } else if (errno == EAGAIN && cudalog_time_left(way->deadline) != 0) {
            poll(NULL, 0, 1); /* poll saw room, but too little */
        } else if (errno != EINTR || ++interruptions == MOST_INTERRUPTIONS) {
            return errno;
        }
    }
    return 0;
}

static int write_lines(cudalog_output *output, const char *text, size_t length) {
    const channel way = open_channel(output);
    int error = output->torn != 0 ? write_all(output, &way, "\n", 1) : 0;
    error = error != 0 ? error : write_all(output, &way, text, length);
    output->stalled = error == EAGAIN;
    if (way.fd != output->fd) {
        close(way.fd);
    }
    return error;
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

/* Once stderr is closed, the next file that the host opens gets its number. A real one is open, and
 * survives exec. */
bool cudalog_has_stderr(void) {
    return fcntl(STDERR_FILENO, F_GETFD) == 0;
}

bool cudalog_stderr_is_terminal(void) {
    return isatty(STDERR_FILENO);
}
