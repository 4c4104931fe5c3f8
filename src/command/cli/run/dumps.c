#include "command/cli/prerequisites.h"
#include "command/cli/run/parts.h"
#include "command/common/terminal.h"
#include "command/common/text.h"
#include "command/watch/folder.h"
#include "inject/dump_glob.h"
#include "inject/protocol.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *cudalog_make_kept_folder(const char *name) {
    char *const part = cudalog_must(strdup(name));
    for (char *slash = part; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(part, 0777); /* if this fails, so does the last mkdir, which is checked */
    }
    free(part);

    struct stat status;
    const bool exists = (mkdir(name, 0777) == 0 || errno == EEXIST) && stat(name, &status) == 0;
    if (exists && !S_ISDIR(status.st_mode)) {
        cudalog_say(name, strerror(ENOTDIR));
        return NULL;
    }
    char path[PATH_MAX];
    if (!exists || access(name, W_OK | X_OK) != 0 || realpath(name, path) == NULL) {
        cudalog_say(name, strerror(errno));
        return NULL;
    }
    return cudalog_keep(path);
}

#define DISCARDED_DUMP "%s/core.%%h.%%p" /* in our private folder */

/* Never skip_abort: with it, the program is not told of the fault, and carries on. */
#define LIGHT_DUMP                                                                          \
    "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory," \
    "skip_constbank_memory"

enum {
    LONGEST_FOLDER = 880,      /* the driver has 1 KB for the path, with the host's name in it */
    SMALLEST_DUMP = 256 * 1024 /* of a program with one small kernel */
};

/* The name has the start time and our process id, so that runs which share the folder, on one host
 * or several, neither overwrite nor claim each other's dumps. */
static bool send_to_kept_folder(const char *name, cudalog_dumps *out) {
    const char *const folder = cudalog_make_kept_folder(name);
    if (folder == NULL) {
        return false;
    }
    if (strchr(folder, '%') != NULL || strlen(folder) > LONGEST_FOLDER) {
        cudalog_say(folder, "the driver cannot write dumps to a path with '%', or this long");
        return false;
    }
    out->kept_pattern = cudalog_sprint("%s/core-%llx-%d.%%h.%%p", folder[1] != '\0' ? folder : "",
                                       (long long)(out->since_ns / CUDALOG_SECOND), getpid());
    setenv(CUDALOG_DUMP_FILE, out->kept_pattern, 1);
    return true;
}

static void warn_of_settings(const cudalog_run_options *options) {
    const char *const flags = getenv(CUDALOG_DUMP_FLAGS);
    if (flags != NULL && strstr(flags, "skip_abort") != NULL) {
        cudalog_say("--kernel-faults", "your " CUDALOG_DUMP_FLAGS " has skip_abort, with which the "
                                       "program may never learn of a fault");
    }
    if (options->dump_folder != NULL && cudalog_is_set(CUDALOG_DUMP_FILE)) {
        cudalog_say("--kernel-faults",
                    "dumps go where your " CUDALOG_DUMP_FILE " says; unset it to use the folder");
    }
    const char *const mps = cudalog_mps_obstacle();
    if (mps != NULL) {
        cudalog_say("--kernel-faults", mps);
    }
}

bool cudalog_dumps_prepare(const cudalog_run_options *options, const char *folder,
                           cudalog_dumps *out) {
    *out = (cudalog_dumps){.since_ns = cudalog_clock(CUDALOG_WALL_CLOCK)};
    if (!options->kernel_faults) {
        return true;
    }
    if (cudalog_dumps_are_refused()) {
        cudalog_say("--kernel-faults",
                    "dumps stay off, since you turned them off with " CUDALOG_DUMPS_ON_FAULT
                    "; unset it");
        return true;
    }
    warn_of_settings(options);
    /* Someone who had dumps on expects to find them, and as full as they asked for. */
    const bool expected = cudalog_dumps_are_on();
    setenv(CUDALOG_DUMPS_ON_FAULT, "1", 1);
    if (!expected && !cudalog_is_set(CUDALOG_DUMP_FLAGS)) {
        setenv(CUDALOG_DUMP_FLAGS, LIGHT_DUMP, 1);
    }
    if (cudalog_is_set(CUDALOG_DUMP_FILE)) {
        return true;
    }
    if (options->dump_folder != NULL) {
        return send_to_kept_folder(options->dump_folder, out);
    }
    if (!expected) {
        setenv(CUDALOG_DUMP_FILE, cudalog_sprint(DISCARDED_DUMP, folder), 1);
        out->discarded = true;
    }
    return true;
}

/* With gzip_compress among its flags, the driver adds to the name. */
static void add_matches(const char *pattern, uint64_t since_ns, cudalog_texts *found) {
    for (size_t packed = 0; packed < 2; packed++) {
        const cudalog_texts paths =
            cudalog_find_paths(cudalog_sprint("%s%s", pattern, packed ? ".gz" : ""));
        CUDALOG_EACH(path, paths) {
            struct stat status;
            if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size != 0 &&
                (uint64_t)status.st_mtim.tv_sec * CUDALOG_SECOND +
                        (uint64_t)status.st_mtim.tv_nsec >=
                    since_ns) {
                cudalog_add_once(found, path);
            }
        }
    }
}

/* Those with our own names count whatever their time, since a file server's clock may lag. The
 * notes have the private folder's name from before it was closed. */
cudalog_texts cudalog_find_dumps(const cudalog_dumps *dumps, const char *folder) {
    const cudalog_texts patterns = cudalog_folder_notes(folder, CUDALOG_NOTE_DUMP);
    cudalog_texts found = {0};
    CUDALOG_EACH(pattern, patterns) {
        add_matches(pattern, dumps->since_ns, &found);
    }
    const char *const own =
        dumps->discarded ? cudalog_sprint(DISCARDED_DUMP, folder) : dumps->kept_pattern;
    if (own != NULL) {
        char glob[PATH_MAX];
        cudalog_buffer out = cudalog_buffer_over(glob, sizeof glob);
        cudalog_put_dump_glob(&out, own, "", 0); /* from any host */
        cudalog_buffer_end(&out);
        add_matches(glob, 0, &found);
    }
    return found;
}

const char *cudalog_dumps_why_none(const cudalog_dumps *dumps, const char *folder) {
    const char *const obstacle = cudalog_dump_obstacle();
    char pattern[PATH_MAX];
    cudalog_copy_string(pattern, sizeof pattern, cudalog_or_empty(getenv(CUDALOG_DUMP_FILE)));
    const char *const place = dumps->discarded ? folder : dirname(pattern);
    if (obstacle != NULL || strpbrk(place, "%|") != NULL) {
        return cudalog_or_empty(obstacle);
    }
    if (access(place, W_OK) != 0) {
        return cudalog_sprint("%s cannot be written to: %s.", place, strerror(errno));
    }
    struct statvfs disk;
    return statvfs(place, &disk) == 0 && disk.f_blocks != 0 &&
                   disk.f_bavail * disk.f_frsize < SMALLEST_DUMP
               ? cudalog_sprint("There is no room in %s.", place)
               : "";
}
