#include "command/input/dumps.h"

#include "command/common/pattern.h"
#include "library/os/clock.h"

#include <string.h>

#define HOST "(?<host>[^/]+)"
#define SECONDS "\\d{10}"
#define PID "(?<pid>\\d{1,7})"
#define END "(?:\\.gz)?\\z"

/* The first that matches counts. */
static const char *const PATHS[] = {
    "/core_" SECONDS "_" HOST "_" PID "\\.nvcudmp" END,         /* the driver's default */
    "/cuda_coredump_" HOST "\\." PID "(?:\\." SECONDS ")?" END, /* as vLLM and SGLang advise */
    "/(?!\\.)" HOST "/core\\.cuda\\." SECONDS "\\." PID END,    /* SGLang's own */
    "/core\\.cuda\\." SECONDS "\\." PID END,                    /* the same, without its folder */
    "/[^/.]+\\." HOST "\\." SECONDS "\\." PID END,              /* any PREFIX.%h.%t.%p */
    "/[^/.]+\\." SECONDS "\\." PID END,                         /* PREFIX.%t.%p */
    "/[^/.]+\\." HOST "\\." PID "(?:\\." SECONDS ")?" END,      /* ours, and any PREFIX.%h.%p */
};

/* A dump does not say whose it is, but its path often does: both host and pid, or neither. */
static struct cudalog_writer_key writer_in(const char *path) {
    struct cudalog_writer_key writer = {
        .host = "", .label = "", .rank = CUDALOG_UNKNOWN, .local_rank = CUDALOG_UNKNOWN};
    const char *const rooted = cudalog_sprint("/%s", path);
    cudalog_match found;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(PATHS); i++) {
        if (cudalog_search(PATHS[i], rooted, &found)) {
            writer.host = cudalog_group(&found, "host");
            writer.pid = writer.host[0] != '\0' ? cudalog_group_number(&found, "pid") : 0;
            break;
        }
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
    writer.file = cudalog_add_file(facts, dump->path);
    for (size_t i = 0; i < dump->faults.count && cudalog_find_room(facts); i++) {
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
