#include "command/cli/run/dumps.h"

#include "command/cli/prerequisites.h"
#include "command/cli/run/keep.h"
#include "command/common/terminal.h"
#include "command/common/text.h"
#include "inject/dump_glob.h"
#include "inject/protocol.h"
#include "library/base/scan.h"
#include "library/os/clock.h"

#include <errno.h>
#include <glob.h>
#include <jansson.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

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
    char *const folder = cudalog_make_kept_folder(name);
    const bool usable =
        folder != NULL && strchr(folder, '%') == NULL && strlen(folder) <= LONGEST_FOLDER;
    if (usable) {
        char *const file = cudalog_text_of("core-%llx-%d.%%h.%%p",
                                           (long long)(out->since_ns / CUDALOG_SECOND), getpid());
        char *const pattern = cudalog_path_in(folder, file);
        setenv(CUDALOG_DUMP_FILE, pattern, 1);
        out->kept_glob = cudalog_must(malloc(PATH_MAX));
        cudalog_buffer glob = cudalog_buffer_over(out->kept_glob, PATH_MAX);
        cudalog_put_dump_glob(&glob, pattern, "", 0);
        cudalog_buffer_end(&glob);
        free(pattern);
        free(file);
    } else if (folder != NULL) {
        cudalog_say(folder, "the driver cannot write dumps to a path with '%', or this long");
    }
    free(folder);
    return usable;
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
    *out = (cudalog_dumps){.since_ns = cudalog_clock(CLOCK_REALTIME)};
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
        char *const pattern = cudalog_path_in(folder, "core.%h.%p");
        setenv(CUDALOG_DUMP_FILE, pattern, 1);
        free(pattern);
        out->discarded = true;
    }
    return true;
}

typedef struct {
    uint64_t since_ns;
    json_t *seen; /* a set of paths */
    cudalog_text_visitor visit;
    void *context;
} search;

static void offer(void *context, const char *path) {
    const search *const finder = context;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size != 0 &&
        (uint64_t)status.st_mtim.tv_sec * CUDALOG_SECOND + (uint64_t)status.st_mtim.tv_nsec >=
            finder->since_ns &&
        json_object_get(finder->seen, path) == NULL) {
        json_object_set_new_nocheck(finder->seen, path, json_true());
        finder->visit(finder->context, path);
    }
}

static void offer_exact_matches(void *context, const char *pattern) {
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            offer(context, found.gl_pathv[i]);
        }
    }
    globfree(&found);
}

/* With gzip_compress among its flags, the driver adds to the name. */
static void offer_matches(void *context, const char *pattern) {
    char *const packed = cudalog_text_of("%s.gz", pattern);
    offer_exact_matches(context, pattern);
    offer_exact_matches(context, packed);
    free(packed);
}

/* The notes have the folder's name from before it was closed. */
static void offer_if_private_dump(void *context, const char *path) {
    if (cudalog_starts_with(strrchr(path, '/'), "/core.")) {
        offer(context, path);
    }
}

void cudalog_dumps_each(const cudalog_dumps *dumps, const char *folder, cudalog_text_visitor visit,
                        void *context) {
    search finder = {dumps->since_ns, cudalog_must(json_object()), visit, context};
    cudalog_folder_each_note(folder, CUDALOG_NOTE_DUMP, offer_matches, &finder);
    finder.since_ns = 0; /* these have our names, and a file server's clock may lag */
    if (dumps->kept_glob != NULL) {
        offer_matches(&finder, dumps->kept_glob);
    }
    if (dumps->discarded) {
        cudalog_folder_each_file(folder, "", offer_if_private_dump, &finder);
    }
    json_decref(finder.seen);
}

static char *why_unwritable(const char *place) {
    struct statvfs disk;
    if (access(place, W_OK) != 0) {
        return cudalog_text_of("%s cannot be written to: %s.", place, strerror(errno));
    }
    if (statvfs(place, &disk) == 0 && disk.f_blocks != 0 &&
        disk.f_bavail * disk.f_frsize < SMALLEST_DUMP) {
        return cudalog_text_of("There is no room in %s.", place);
    }
    return NULL;
}

char *cudalog_dumps_why_none(const cudalog_dumps *dumps, const char *folder) {
    const char *const obstacle = cudalog_dump_obstacle();
    if (obstacle != NULL) {
        return cudalog_text_of("%s", obstacle);
    }
    if (dumps->discarded) {
        return why_unwritable(folder);
    }
    const char *const pattern = getenv(CUDALOG_DUMP_FILE);
    char *const copy = cudalog_text_of("%s", pattern != NULL ? pattern : "");
    const char *const place = dirname(copy);
    char *const reason = strpbrk(place, "%|") == NULL ? why_unwritable(place) : NULL;
    free(copy);
    return reason;
}
