#include "library/sinks/log_file.h"

#include "library/os/clock.h"

/* A check takes three system calls, more than the write. So only the first few records of each
 * window get one: that is every record unless calls fail in a flood, and costs a flood nothing. The
 * window is a little under a second, since the coarse clock lags.
 *
 * For the rest of a window in a flood, lines may go to a file that was moved or deleted, or to the
 * host's own file if it closed our descriptor and reused that very number. And a limit on file
 * sizes that was just set, below the file's size, raises SIGXFSZ. */
#define WINDOW (900 * CUDALOG_MS)
enum {
    CHECKS_PER_WINDOW = 8
};

void cudalog_log_file_init(cudalog_log_file *file) {
    file->output = (cudalog_output){.fd = CUDALOG_NO_FILE};
    file->window_start = 0;
    file->checks_left = 0;
}

static bool is_open(const cudalog_log_file *file) {
    return file->output.fd != CUDALOG_NO_FILE;
}

static bool is_same(const cudalog_log_file *file, const cudalog_file_facts *facts) {
    return facts->device == file->device && facts->number == file->number;
}

/* Forgets a descriptor that the host has closed, and may have reused. */
static bool still_ours(cudalog_log_file *file, cudalog_file_facts *facts) {
    if (is_open(file) && (!cudalog_examine_file(file->output.fd, facts) || !is_same(file, facts))) {
        file->output.fd = CUDALOG_NO_FILE;
    }
    return is_open(file);
}

void cudalog_log_file_close(cudalog_log_file *file) {
    if (still_ours(file, &(cudalog_file_facts){0})) {
        cudalog_close(file->output.fd);
    }
    file->output.fd = CUDALOG_NO_FILE;
}

/* Keeps the old descriptor if the path cannot be opened. */
static int reopen(cudalog_log_file *file, cudalog_file_facts *facts) {
    cudalog_file fd;
    const int error = cudalog_open_to_append(file->path, true, &fd);
    if (error != 0) {
        return error;
    }
    if (!cudalog_examine_file(fd, facts)) {
        cudalog_close(fd);
        return CUDALOG_ERROR_BAD_FILE;
    }
    const size_t torn = file->output.torn != 0 && is_same(file, facts) ? file->output.torn : 0;
    if (is_open(file)) {
        cudalog_close(file->output.fd);
    }
    file->output = (cudalog_output){.fd = fd, .torn = torn};
    file->device = facts->device;
    file->number = facts->number;
    file->regular = facts->is_regular;
    file->fresh = true;
    return 0;
}

/* On Windows, a deleted file may keep its name for as long as it is open. */
static int check(cudalog_log_file *file) {
    cudalog_file_facts ours = {0};
    cudalog_file_facts named;
    if (still_ours(file, &ours) && ours.is_deleted) {
        cudalog_log_file_close(file);
    }
    if (!is_open(file) || !cudalog_examine_path(file->path, true, &named) ||
        !is_same(file, &named)) {
        const int error = reopen(file, &ours);
        if (!is_open(file)) { /* else the old file still serves */
            return error;
        }
    }
    file->size = ours.size;
    file->fresh = file->fresh || (file->regular && file->size == 0);
    file->output.may_block = !file->regular;
    file->output.may_signal = !file->regular || cudalog_files_have_limit();
    return 0;
}

int cudalog_log_file_ready(cudalog_log_file *file) {
    const uint64_t now = cudalog_clock(CUDALOG_COARSE_CLOCK);
    if (now - file->window_start >= WINDOW) {
        file->window_start = now;
        file->checks_left = CHECKS_PER_WINDOW;
    }
    if (file->checks_left != 0) {
        file->checks_left--;
    } else if (is_open(file)) {
        return 0;
    }
    return check(file);
}

void cudalog_log_file_check_next(cudalog_log_file *file) {
    file->checks_left = CHECKS_PER_WINDOW;
}

int cudalog_log_file_probe(const cudalog_log_file *file) {
    cudalog_file fd;
    int error = cudalog_open_to_append(file->path, false, &fd);
    if (error != CUDALOG_ERROR_NOT_FOUND) {
        return error != 0 ? error : cudalog_close(fd);
    }
    /* Under its own name, another process could open the trial file before it is removed. */
    char temporary[CUDALOG_PATH_SIZE];
    error = cudalog_create_beside(file->path, temporary, &fd);
    if (error == 0) {
        cudalog_remove(temporary);
    }
    return error != 0 ? error : cudalog_close(fd);
}

/* Takes back the part of a line that fitted. */
static void remove_torn_line(cudalog_log_file *file) {
    cudalog_file_facts facts = {0};
    const size_t torn = file->output.torn;
    if (torn != 0 && file->regular && still_ours(file, &facts) && facts.size >= torn &&
        cudalog_take_back(file->output.fd, facts.size, torn)) {
        file->output.torn = 0;
    }
}

int cudalog_log_file_append(cudalog_log_file *file, const char *text, size_t length) {
    const int error = cudalog_output_write(&file->output, text, length);
    if (error == 0) {
        file->size += length;
    } else {
        remove_torn_line(file);
        cudalog_log_file_check_next(file);
    }
    return error;
}

/* Only those before the first gap move. If one cannot, as on Windows while some readers have it
 * open, the file grows until it can. So no line is lost, however often that is tried. */
static void move_along(const char *path, uint32_t keep) {
    char older[CUDALOG_PATH_SIZE];
    char newer[CUDALOG_PATH_SIZE];
    uint32_t number = 0;
    do {
        cudalog_numbered_name(path, ++number, older);
    } while (number < keep && cudalog_examine_path(older, false, &(cudalog_file_facts){0}));
    for (int error = 0; number != 0 && (error == 0 || error == CUDALOG_ERROR_NOT_FOUND); number--) {
        cudalog_numbered_name(path, number, older);
        cudalog_numbered_name(path, number - 1, newer);
        error = cudalog_rename(number > 1 ? newer : path, older, false);
    }
}

int cudalog_log_file_rotate(cudalog_log_file *file, uint32_t keep) {
    cudalog_file_facts named;
    char path[CUDALOG_PATH_SIZE];
    if (cudalog_follow_links(file->path, path, sizeof path - CUDALOG_SUFFIX_ROOM) &&
        cudalog_examine_path(path, false, &named) && named.is_regular &&
        cudalog_examine_path(path, true, &named) && is_same(file, &named)) {
        move_along(path, keep);
    }
    return check(file);
}
