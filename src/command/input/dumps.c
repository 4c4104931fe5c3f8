#include "command/input/dumps.h"

#include "command/common/terminal.h"
#include "library/base/scan.h"

#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#define SECONDS "[0-9]{10}"
#define PID "([0-9]{1,7})"
#define END "(\\.gz)?$"

/* Each has the host and then the process id. The first that matches counts. */
static const char *const PATHS[] = {
    "/core_" SECONDS "_([^/]+)_" PID "\\.nvcudmp" END,       /* the driver's default */
    "/cuda_coredump_([^/]+)\\." PID "(\\." SECONDS ")?" END, /* as vLLM and SGLang advise */
    "/([^/.][^/]*)/core\\.cuda\\." SECONDS "\\." PID END,    /* SGLang's own */
    "/core\\.cuda\\." SECONDS "\\.()" PID END,               /* the same, without its folder */
    "/[^/.]+\\.([^/]+)\\." SECONDS "\\." PID END,            /* any PREFIX.%h.%t.%p */
    "/[^/.]+\\." SECONDS "\\.()" PID END,                    /* PREFIX.%t.%p */
    "/[^/.]+\\.([^/]+)\\." PID "(\\." SECONDS ")?" END,      /* ours, and any PREFIX.%h.%p */
};

/* A dump does not say whose it is, but its path often does: both the host and the pid, or neither.
 */
static struct cudalog_writer_key writer_in(const char *path) {
    struct cudalog_writer_key writer = {
        .host = "", .label = "", .rank = CUDALOG_UNKNOWN, .local_rank = CUDALOG_UNKNOWN};
    char rooted[PATH_MAX + 1];
    (void)snprintf(rooted, sizeof rooted, "/%s", path);
    regmatch_t parts[3];
    bool found = false;
    static regex_t patterns[CUDALOG_COUNT_OF(PATHS)];
    for (size_t i = 0; !found && i < CUDALOG_COUNT_OF(PATHS); i++) {
        if (patterns[i].re_nsub == 0) {
            cudalog_must(regcomp(&patterns[i], PATHS[i], REG_EXTENDED) == 0 ? patterns : NULL);
        }
        found = regexec(&patterns[i], rooted, CUDALOG_COUNT_OF(parts), parts, 0) == 0;
    }
    if (found && parts[1].rm_eo != parts[1].rm_so) {
        writer.host =
            cudalog_sprint("%.*s", (int)(parts[1].rm_eo - parts[1].rm_so), rooted + parts[1].rm_so);
        cudalog_scan_int32(&(const char *){rooted + parts[2].rm_so}, &writer.pid);
    }
    return writer;
}

/* A dump may have been moved since it was logged, and several may look alike. So each line of a log
 * is paired with at most one file. */
static bool is_new(cudalog_facts *facts, const cudalog_dump *dump, uint64_t logged_ns) {
    const char *const looks =
        cudalog_sprint("%u %lx %s", dump->time, dump->faults.items[0]->key, basename(dump->path));
    const bool is_logged = logged_ns != 0;
    uint64_t *const copies = cudalog_map_at(
        &facts->dumps, cudalog_sprint("at %lu: %s", logged_ns, looks), sizeof *copies);
    uint64_t *const counts = cudalog_map_at(&facts->dumps, looks, 2 * sizeof *counts);
    return !(is_logged && ++*copies > 1) && ++counts[is_logged] > counts[!is_logged];
}

void cudalog_append_dump(cudalog_facts *facts, const cudalog_dump *dump, uint64_t logged_ns) {
    if (dump->faults.count == 0 || !is_new(facts, dump, logged_ns)) {
        return;
    }
    const uint64_t time_ns = dump->time != 0 ? dump->time * CUDALOG_SECOND : CUDALOG_NO_TIME;
    struct cudalog_writer_key writer = writer_in(dump->path);
    for (size_t i = 0; i < dump->faults.count && cudalog_find_room(facts); i++) {
        writer.file = i == 0 ? cudalog_add_file(facts, dump->path) : writer.file;
        cudalog_fact *const fact =
            cudalog_add_fact(facts, cudalog_find_writer(facts, writer), CUDALOG_FACT_FAILURE,
                             CUDALOG_FORM_DUMP, time_ns);
        fact->sequence = i + 1;
        fact->role = CUDALOG_ROLE_PRIMARY;
        fact->scope = "";
        fact->failure =
            cudalog_keep_fault(&facts->failures, dump->faults.items[i], time_ns, dump->path);
    }
}
