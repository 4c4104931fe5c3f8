#include "library/os/linux/proc.h"

#include "library/base/scan.h"
#include "library/os/loader.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define TASKS "/proc/self/task/"

enum {
    START_SIZE = 64
};

typedef struct {
    bool is_worker;
    char state; /* 'Z' for one that has ended */
    int32_t parent;
} task;

/* Gives the start of the file FOLDER ID NAME, or "" if it cannot be read. */
static void read_start(const char *folder, int32_t id, const char *name, char text[START_SIZE]) {
    cudalog_buffer path = cudalog_buffer_over(text, START_SIZE);
    cudalog_put(&path, folder);
    cudalog_put_signed(&path, id);
    cudalog_put(&path, name);
    cudalog_buffer_end(&path);

    const int fd = open(text, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd >= 0 ? read(fd, text, START_SIZE - 1) : 0;
    text[length > 0 ? length : 0] = '\0';
    if (fd >= 0) {
        close(fd);
    }
}

cudalog_thread_name cudalog_name_of_thread(int32_t tid) {
    const int saved_errno = errno;
    cudalog_thread_name name = {""};
    if (tid == cudalog_tid()) {
        prctl(PR_GET_NAME, name.text);
    } else {
        char text[START_SIZE];
        const int cancel_state = cudalog_hold_cancel();
        read_start(TASKS, tid, "/comm", text);
        cudalog_restore_cancel(cancel_state);
        /* A size that leaves out the newline. */
        cudalog_copy_string(name.text, strnlen(text, sizeof name.text), text);
    }
    errno = saved_errno;
    return name;
}

/* The file opens with "ID (NAME) STATE PARENT". A name has up to 15 bytes, of any kind. */
static bool read_task(const char *folder, int32_t id, task *out) {
    char text[START_SIZE];
    read_start(folder, id, "/stat", text);
    const char *at = strrchr(text, ')');
    if (at == NULL || !cudalog_scan_literal(&at, ") ") || *at == '\0') {
        return false;
    }
    out->is_worker = strstr(text, " (" CUDALOG_WORKER_NAME ") ") != NULL;
    out->state = *at++;
    return cudalog_scan_literal(&at, " ") && cudalog_scan_int32(&at, &out->parent);
}

int32_t cudalog_parent_of(int32_t pid) {
    task process;
    return read_task("/proc/", pid, &process) ? process.parent : 0;
}

static uint64_t namespace_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint64_t cudalog_pid_namespace(void) {
    return namespace_at("/proc/self/ns/pid");
}

uint64_t cudalog_network_namespace(void) {
    return namespace_at("/proc/self/ns/net");
}

bool cudalog_is_stopped(int32_t pid) {
    task process;
    return read_task("/proc/", pid, &process) && (process.state == 'T' || process.state == 't');
}

/* The workers may be of any copy of ours. Main has then ended in pthread_exit. */
bool cudalog_only_workers_remain(void) {
    task thread;
    DIR *const listing =
        read_task(TASKS, getpid(), &thread) && thread.state == 'Z' ? opendir(TASKS) : NULL;
    if (listing == NULL) {
        return false;
    }
    bool only_workers = true;
    for (const struct dirent *entry; only_workers && (entry = readdir(listing)) != NULL;) {
        int32_t tid;
        only_workers = !cudalog_scan_int32(&(const char *){entry->d_name}, &tid) ||
                       !read_task(TASKS, tid, &thread) || thread.is_worker || thread.state == 'Z';
    }
    closedir(listing);
    return only_workers;
}

/* A line reads "START-END FLAGS OFFSET DEVICE INODE PATH". */
static const char *path_if_mapped_at(const char *line, uintptr_t address) {
    uint64_t start;
    uint64_t end;
    const bool holds = cudalog_scan_hex(&line, &start) && cudalog_scan_literal(&line, "-") &&
                       cudalog_scan_hex(&line, &end) && start <= address && address < end;
    return holds ? strchr(line, '/') : NULL;
}

bool cudalog_put_mapped_path(cudalog_buffer *out, uintptr_t address) {
    static char text[2 * PATH_MAX];
    const int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return false;
    }
    const char *path = NULL;
    size_t held = 0;
    for (ssize_t got; path == NULL && (got = read(fd, text + held, sizeof text - held)) > 0;) {
        held += (size_t)got;
        char *line = text;
        for (char *end; path == NULL && (end = memchr(line, '\n', held)) != NULL; line = end + 1) {
            *end = '\0';
            held -= (size_t)(end + 1 - line);
            path = path_if_mapped_at(line, address);
        }
        memmove(text, line, path == NULL ? held : 0);
    }
    close(fd);
    cudalog_put(out, path != NULL ? path : "");
    return path != NULL;
}
