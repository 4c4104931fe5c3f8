#include "command/watch/folder.h"

#include "command/common/terminal.h"
#include "command/common/text.h"
#include "inject/protocol.h"
#include "library/base/unconst.h"
#include "library/os/linux/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* So that the paths of the files inside fit too, also in the driver's 1 KB for a dump's. */
enum {
    LONGEST_PLACE = 800
};

static bool make_file(const char *folder, const char *name) {
    const int fd =
        open(cudalog_sprint("%s/%s", folder, name), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 && close(fd) == 0;
}

/* systemd-tmpfiles cleans no folder that is locked, however long the job. The lock lasts until we
 * exit, so it keeps off the standard descriptors, which we give up sooner. */
static void keep_cleaners_out(const char *folder) {
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), LOCK_SH | LOCK_NB);
    close(fd);
}

/* ':' parts the folders in our variable, and the driver would expand '%' in a dump's path. */
static bool is_usable(const char *place) {
    return place != NULL && place[0] == '/' && strpbrk(place, ":%") == NULL &&
           strlen(place) <= LONGEST_PLACE;
}

/* Only the job knows the inner folder's name, from its environment: nobody else may list the outer
 * one. So the inner can be open to all, as a process that changes user needs. */
static const char *create_in(const char *place) {
    char *const outer = cudalog_path_in(place, "cudalog-XXXXXX");
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret || mkdtemp(outer) == NULL) {
        free(outer);
        return NULL;
    }
    const char *folder = cudalog_sprint("%s/%016" PRIx64 "%016" PRIx64 "-%" PRIu64, outer,
                                        secret[0], secret[1], cudalog_pid_namespace());
    /* Our own files come first, so that no other user can put links in their places. */
    if (mkdir(folder, 0700) == 0 && make_file(folder, CUDALOG_INTACT_FILE) &&
        make_file(folder, CUDALOG_OBSERVED_LOG)) {
        chmod(folder, S_ISVTX | 0733);
        chmod(outer, 0711);
        keep_cleaners_out(outer);
        keep_cleaners_out(folder);
    } else {
        const int error = errno;
        cudalog_folder_remove(folder);
        folder = NULL;
        errno = error;
    }
    free(outer);
    return folder;
}

const char *cudalog_folder_create(void) {
    const char *const places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(places); i++) {
        const char *const folder = is_usable(places[i]) ? create_in(places[i]) : NULL;
        if (folder != NULL) {
            cudalog_set_list(CUDALOG_RUN_FOLDERS, getenv(CUDALOG_RUN_FOLDERS), folder);
            return folder;
        }
    }
    cudalog_say("no folder for the summary; set TMPDIR or use --exec", strerror(errno));
    return NULL;
}

static const char *parent_of(const char *path) {
    return dirname(cudalog_unconst(cudalog_keep(path)));
}

const char *cudalog_folder_close(const char *folder) {
    const char *const outer = parent_of(folder);
    const char *const moved = cudalog_sprint("%s.done", outer);
    chmod(folder, 0700);
    return rename(outer, moved) == 0 ? cudalog_sprint("%s%s", moved, strrchr(folder, '/')) : folder;
}

void cudalog_folder_remove(const char *folder) {
    const cudalog_texts paths = cudalog_folder_files(folder, "");
    CUDALOG_EACH(path, paths) {
        unlink(path);
    }
    rmdir(folder);
    rmdir(parent_of(folder));
}

cudalog_texts cudalog_folder_files(const char *folder, const char *ending) {
    cudalog_texts paths = {0};
    struct dirent **files = NULL;
    const int count = scandir(folder, &files, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *const name = files[i]->d_name;
        const size_t length = strlen(name);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && length >= strlen(ending) &&
            strcmp(name + length - strlen(ending), ending) == 0) {
            *CUDALOG_PUSH(paths) = cudalog_sprint("%s/%s", folder, name);
        }
        free(files[i]);
    }
    free(files);
    return paths;
}

cudalog_texts cudalog_folder_notes(const char *folder, const char *ending) {
    const cudalog_texts paths = cudalog_folder_files(folder, ending);
    cudalog_texts notes = {0};
    CUDALOG_EACH(path, paths) {
        const char *const text = cudalog_read_link("%s", path);
        if (text[0] != '\0') {
            *CUDALOG_PUSH(notes) = text;
        }
    }
    return notes;
}

/* The pid of the process that has told of such a loss, or 0. */
static long find_loss(const char *folder, const char *ending, const char **why) {
    const cudalog_texts paths = cudalog_folder_files(folder, ending);
    if (paths.count == 0) {
        return 0;
    }
    char *rest;
    const long pid = strtol(strrchr(paths.items[0], '/') + 1, &rest, 10);
    *why = strerror((int)strtol(rest + 1, NULL, 10));
    return pid;
}

const char *cudalog_folder_loss(const char *folder) {
    static const char *const USERS_LOGS[][2] = {{CUDALOG_LOST_JSON_LOG, "--json"},
                                                {CUDALOG_LOST_TEXT_LOG, "--file"}};
    const char *why;
    long pid;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(USERS_LOGS); i++) {
        if ((pid = find_loss(folder, USERS_LOGS[i][0], &why)) != 0) {
            return cudalog_sprint(
                "process %ld could not write its %s log (%s), so errors may be missing from it",
                pid, USERS_LOGS[i][1], why);
        }
    }
    const char *const place = parent_of(parent_of(folder));
    if ((pid = find_loss(folder, CUDALOG_LOST_OWN_LOG, &why)) != 0) {
        return cudalog_sprint("process %ld could not write its log in %s (%s), so errors may be "
                              "missing; TMPDIR chooses the place",
                              pid, place, why);
    }
    return access(cudalog_sprint("%s/" CUDALOG_INTACT_FILE, folder), F_OK) == 0
               ? ""
               : cudalog_sprint(
                     "our folder in %s was removed or emptied while the program ran, or its disk "
                     "failed, so errors may be missing; set TMPDIR to another place",
                     place);
}
