#include "command/machine/task.h"

#include "command/common/array.h"
#include "command/common/text.h"
#include "library/base/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The places of fields in `stat`, as proc(5) numbers them. */
enum {
    STATE = 3,
    PARENT = 4,
    FLAGS = 9,
    USER_TICKS = 14,
    KERNEL_TICKS = 15,
    THREADS = 20,
    WAIT_STATUS = 52,
    FORKED_WITHOUT_EXEC = 0x40 /* among the flags */
};

/* The file opens with "ID (NAME) STATE". A name has bytes of any kind. Frees the text. */
static bool read_stat(pid_t id, char *text, cudalog_task *out) {
    const char *const name = strchr(text, '(');
    const char *at = strrchr(text, ')');
    const bool found = name != NULL && at != NULL && cudalog_scan_literal(&at, ") ");
    if (found) {
        uint64_t fields[WAIT_STATUS + 1] = {[WAIT_STATUS] = UINT64_MAX};
        *out = (cudalog_task){.id = id, .state = *at};
        (void)snprintf(out->name, sizeof out->name, "%.*s", (int)(at - name - 3), name + 1);
        for (size_t i = STATE + 1; i <= WAIT_STATUS && (at = strchr(at, ' ')) != NULL; i++) {
            fields[i] = strtoull(++at, NULL, 10);
        }
        out->parent = (pid_t)fields[PARENT];
        out->only_forked = (fields[FLAGS] & FORKED_WITHOUT_EXEC) != 0;
        out->threads = fields[THREADS];
        out->wait_status = (int)fields[WAIT_STATUS];
        out->user_ticks = fields[USER_TICKS];
        out->kernel_ticks = fields[KERNEL_TICKS];
    }
    free(text);
    return found;
}

bool cudalog_read_process(pid_t pid, cudalog_task *out) {
    return read_stat(pid, cudalog_read_text("/proc/%d/stat", pid), out);
}

bool cudalog_read_thread(pid_t pid, pid_t tid, cudalog_task *out) {
    return read_stat(tid, cudalog_read_text("/proc/%d/task/%d/stat", pid, tid), out);
}

int64_t cudalog_user_of(pid_t pid) {
    struct stat status;
    return stat(cudalog_sprint("/proc/%d", pid), &status) == 0 ? (int64_t)status.st_uid : -1;
}

bool cudalog_has_gone(pid_t pid) {
    cudalog_task process;
    return (cudalog_read_process(pid, &process) && cudalog_is_zombie(&process)) ||
           (kill(pid, 0) != 0 && errno == ESRCH);
}

uint64_t cudalog_status_number(pid_t pid, pid_t tid, const char *label) {
    char *const text = cudalog_read_text("/proc/%d/task/%d/status", pid, tid);
    char *const opening = cudalog_text_of("\n%s:", label);
    const char *at = cudalog_text_after(text, opening);
    uint64_t number = 0;
    while (at != NULL && cudalog_scan_number(&at, &number)) {
        at += strspn(at, "\t");
    }
    free(opening);
    free(text);
    return number;
}

const char *cudalog_kernel_function_of(pid_t pid, pid_t tid) {
    char *const name = cudalog_read_text("/proc/%d/task/%d/wchan", pid, tid);
    name[cudalog_is_digit(name[0]) ? 0 : strcspn(name, ".")] = '\0'; /* as in ".constprop.0" */
    const char *const kept = cudalog_keep(name);
    free(name);
    return kept;
}

pid_t *cudalog_list_numbers(size_t *count, const char *path_format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    (void)vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    pid_t *numbers = NULL;
    *count = 0;
    DIR *const listing = opendir(path);
    if (listing == NULL) {
        return NULL;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        int32_t number;
        if (cudalog_scan_int32(&(const char *){entry->d_name}, &number)) {
            *CUDALOG_APPEND(numbers, *count) = number;
        }
    }
    closedir(listing);
    return numbers;
}

const char *cudalog_program_of(pid_t pid) {
    return cudalog_read_link("/proc/%d/exe", pid);
}

const char *cudalog_target_of_descriptor(pid_t pid, int fd) {
    return cudalog_read_link("/proc/%d/fd/%d", pid, fd);
}

bool cudalog_has_open(pid_t pid, const char *pattern) {
    size_t count;
    int *const descriptors = cudalog_list_numbers(&count, "/proc/%d/fd", pid);
    cudalog_pool targets = {.bytes = 0}; /* a host may have millions */
    cudalog_pool *const before = cudalog_use_pool(&targets);
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        found =
            fnmatch(pattern, cudalog_target_of_descriptor(pid, descriptors[i]), FNM_EXTMATCH) == 0;
    }
    cudalog_pool_free(cudalog_use_pool(before));
    free(descriptors);
    return found;
}
