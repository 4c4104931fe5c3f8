#include "command/cli/run/output.h"

#include "command/cli/run/relay.h"
#include "command/machine/task.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TAIL_BYTES = 4 << 20,
    LEAST_ROOM = 256 << 10, /* in our pipe, so that the program goes on while we pass on */
    GATHER_NS = 20000,
    MOST_MS_TO_DRAIN = 10000
};

typedef struct {
    int input;
    int channel; /* -1 once the command has had its answer, or has gone */
    int tail;
    bool has_ended;
    uint64_t total;
    char *ring; /* the last TAIL_BYTES of those */
} forwarder;

/* tee hands on whole pages, so a line that was written at once is never cut into by another writer
 * of that pipe. It gives 0 at the end, but also when such a writer has just filled the pipe.
 * Returns how many bytes went on. */
static size_t pass_on(forwarder *self) {
    const ssize_t count = tee(self->input, STDERR_FILENO, TAIL_BYTES, SPLICE_F_NONBLOCK);
    struct pollfd input = {.fd = self->input, .events = POLLIN};
    self->has_ended = count < 0 ? errno != EAGAIN
                                : count == 0 && poll(&input, 1, 0) == 1 && input.revents == POLLHUP;
    for (ssize_t left = count, got = 1; left > 0 && got > 0; left -= got) {
        const size_t at = self->total % TAIL_BYTES;
        got = read(self->input, self->ring + at,
                   (size_t)left < TAIL_BYTES - at ? (size_t)left : TAIL_BYTES - at);
        self->total += got > 0 ? (uint64_t)got : 0;
    }
    return count > 0 ? (size_t)count : 0;
}

static int bytes_waiting(const forwarder *self) {
    int bytes = 0;
    ioctl(self->input, FIONREAD, &bytes);
    return bytes;
}

/* A reader may wait for the program's end before it reads. So what is left, which the program alone
 * might have fitted into that pipe, must not wait for room there. */
static void drain(forwarder *self) {
    const uint64_t goal = self->total + (uint64_t)bytes_waiting(self);
    bool has_room = false;
    while (!self->has_ended && self->total < goal) {
        if (pass_on(self) != 0 || self->has_ended) {
            continue;
        }
        if (!has_room) {
            has_room =
                fcntl(STDERR_FILENO, F_SETPIPE_SZ,
                      fcntl(STDERR_FILENO, F_GETPIPE_SZ) + fcntl(self->input, F_GETPIPE_SZ)) > 0;
        }
        if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1,
                 has_room ? MOST_MS_TO_DRAIN : MOST_MS_TO_DRAIN / 10) == 0) {
            return;
        }
    }
    if (!self->has_ended) {
        pass_on(self); /* which shows whether any writer is left */
    }
}

/* The request says whether the tail is wanted, and the answer whether this process now ends. */
static void answer(forwarder *self) {
    bool wanted = false;
    if (recv(self->channel, &wanted, sizeof wanted, 0) == sizeof wanted) {
        drain(self);
        const size_t at = self->total % TAIL_BYTES;
        if (wanted) {
            (void)!write(self->tail, self->ring + at,
                         self->total >= TAIL_BYTES ? TAIL_BYTES - at : 0);
            (void)!write(self->tail, self->ring, at);
        }
        send(self->channel, &self->has_ended, sizeof self->has_ended, MSG_NOSIGNAL);
    }
    close(self->channel);
    close(self->tail);
    self->channel = -1;
}

/* It is in a session of its own, so that what ends or stops the job loses none of its words. When
 * the reader goes away, so does our end of the program's pipe. */
static _Noreturn void forward(forwarder *self) {
    for (bool is_full = false; !self->has_ended;) {
        struct pollfd sources[] = {{.fd = is_full ? -1 : self->input, .events = POLLIN},
                                   {.fd = STDERR_FILENO, .events = is_full ? POLLOUT : 0},
                                   {.fd = self->channel, .events = POLLIN}};
        poll(sources, CUDALOG_COUNT_OF(sources), -1);
        self->has_ended = (sources[1].revents & (POLLERR | POLLNVAL)) != 0;
        if (sources[2].revents != 0) {
            answer(self);
        } else if (!self->has_ended) {
            const size_t count = pass_on(self);
            is_full = count == 0 && !is_full;
            if (count != 0 &&
                count < PIPE_BUF) { /* lets short writes gather, so that each need not wake us */
                nanosleep(&(const struct timespec){.tv_nsec = GATHER_NS}, NULL);
            }
        }
    }
    close(self->input);
    close(STDERR_FILENO);
    if (self->channel >= 0) {
        answer(self);
    }
    _exit(0);
}

/* Calls `use` with each open descriptor. */
static void each_descriptor(void (*use)(int fd, const void *context), const void *context) {
    size_t count;
    int *const listed = cudalog_list_numbers(&count, "/proc/self/fd");
    for (size_t i = 0; i < count; i++) {
        use(listed[i], context);
    }
    free(listed);
}

static void close_unless_own(int fd, const void *context) {
    const forwarder *const self = context;
    if (fd != STDERR_FILENO && fd != self->input && fd != self->channel && fd != self->tail) {
        close(fd);
    }
}

static cudalog_output_tap tap_pipe(char **arguments) {
    static char ring[TAIL_BYTES];
    cudalog_output_tap tap = {.start = -1, .tail = memfd_create("output", MFD_CLOEXEC)};
    int ends[2] = {-1, -1};
    int channel[2] = {-1, -1};
    /* With nothing to read, a tee that is allowed here says to try again. */
    const bool is_ready = tap.tail >= 0 && pipe2(ends, O_CLOEXEC) == 0 &&
                          tee(ends[0], STDERR_FILENO, 1, SPLICE_F_NONBLOCK) < 0 &&
                          errno == EAGAIN &&
                          socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) == 0;
    const pid_t pid = is_ready ? fork() : -1;
    if (pid == 0) {
        forwarder self = {.input = ends[0], .channel = channel[1], .tail = tap.tail, .ring = ring};
        setsid();
        (void)!chdir("/");
        cudalog_drop_name(arguments, "output-tap");
        each_descriptor(close_unless_own, &self);
        forward(&self);
    }
    close(ends[0]);
    close(channel[1]);
    if (pid < 0) {
        close(ends[1]);
        close(channel[0]);
        close(tap.tail);
        return tap;
    }
    const int room = fcntl(STDERR_FILENO, F_GETPIPE_SZ);
    fcntl(ends[1], F_SETPIPE_SZ, room > LEAST_ROOM ? room : LEAST_ROOM);
    fcntl(ends[1], F_SETFL, fcntl(STDERR_FILENO, F_GETFL) & O_NONBLOCK);
    fchmod(ends[1], 0666); /* a process that has changed user may open /dev/stderr */
    tap.forwarder = pid;
    tap.programs_end = ends[1];
    tap.channel = channel[0];
    return tap;
}

cudalog_output_tap cudalog_tap_output(char **arguments) {
    struct stat status;
    if (stat("/proc/self/fd/2", &status) != 0) {
        return (cudalog_output_tap){.start = -1};
    }
    if (S_ISFIFO(status.st_mode)) {
        return tap_pipe(arguments);
    }
    const bool appends = (fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) != 0;
    return (cudalog_output_tap){.start = !S_ISREG(status.st_mode) ? -1
                                         : appends                ? status.st_size
                                                   : lseek(STDERR_FILENO, 0, SEEK_CUR)};
}

typedef struct {
    struct stat pipe;
    int ours;
} replacing;

static void replace_if_same(int fd, const void *context) {
    const replacing *const task = context;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_ino == task->pipe.st_ino &&
        status.st_dev == task->pipe.st_dev && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY &&
        fcntl(fd, F_GETFD) == 0) {
        dup2(task->ours, fd);
    }
}

/* Whatever else writes to that pipe, as stdout does after 2>&1, stays in order with stderr. */
void cudalog_enter_tap(const cudalog_output_tap *tap) {
    replacing task = {.ours = tap->programs_end};
    if (tap->forwarder != 0 && fstat(STDERR_FILENO, &task.pipe) == 0) {
        each_descriptor(replace_if_same, &task);
    }
}

void cudalog_leave_tap(const cudalog_output_tap *tap) {
    if (tap->forwarder != 0) {
        close(tap->programs_end);
    }
}

/* It may have been cut short meanwhile, as by logrotate. */
static int read_back(off_t start) {
    const int fd = open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC);
    const off_t size = lseek(fd, 0, SEEK_END);
    start = start <= size ? start : 0;
    lseek(fd, size - start > TAIL_BYTES ? size - TAIL_BYTES : start, SEEK_SET);
    return fd;
}

int cudalog_close_tap(const cudalog_output_tap *tap, bool wanted) {
    if (tap->forwarder == 0) {
        return wanted && tap->start >= 0 ? read_back(tap->start) : -1;
    }
    bool ends = false;
    send(tap->channel, &wanted, sizeof wanted, MSG_NOSIGNAL);
    if (poll(&(struct pollfd){.fd = tap->channel, .events = POLLIN}, 1, 2 * MOST_MS_TO_DRAIN) ==
            1 &&
        recv(tap->channel, &ends, sizeof ends, 0) == sizeof ends && ends) {
        waitpid(tap->forwarder, NULL, 0);
    }
    close(tap->channel);
    if (!wanted) {
        close(tap->tail);
        return -1;
    }
    lseek(tap->tail, 0, SEEK_SET);
    return tap->tail;
}
