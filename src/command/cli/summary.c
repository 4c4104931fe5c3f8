#include "command/cli/summary.h"

#include "command/cli/cli.h"
#include "command/common/guard.h"
#include "command/common/terminal.h"
#include "command/dump/dump.h"
#include "command/findings/judge.h"
#include "command/input/dumps.h"
#include "command/input/reader.h"
#include "command/job/settle.h"
#include "command/print/print.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

cudalog_summary *cudalog_summary_create(const cudalog_rule_set *rules) {
    cudalog_summary *const summary = cudalog_must(calloc(1, sizeof *summary));
    if (rules != NULL) {
        cudalog_rule_set_copy(&summary->rules.environment, rules);
    }
    summary->facts.rules = &summary->rules;
    summary->facts.make_room = cudalog_make_room;
    summary->facts.thin_out = cudalog_thin_out;
    return summary;
}

void cudalog_summary_free(cudalog_summary *summary) {
    cudalog_facts_free(&summary->facts);
    cudalog_map_free(&summary->files);
    free(summary);
}

static void read_dump(cudalog_summary *summary, gzFile input, int fd, const char *path) {
    cudalog_pool of_dump = {.bytes = 0};
    cudalog_pool *const before = cudalog_use_pool(&of_dump);
    const cudalog_dump *const dump = cudalog_read_dump(input, fd, path);
    if (dump->problem[0] != '\0') {
        cudalog_say(path, dump->problem);
    }
    cudalog_append_dump(&summary->facts, dump, 0);
    summary->facts.lines.records += dump->faults.count;
    if (summary->on_dump != NULL && dump->faults.count != 0) {
        summary->on_dump(summary->context, dump);
    }
    cudalog_pool_free(cudalog_use_pool(before));
}

/* zlib passes through what is not gzip. */
static cudalog_read_result read_descriptor(cudalog_summary *summary, int fd, const char *path,
                                           const char *label) {
    gzFile input = cudalog_must(gzdopen(dup(fd), "r"));
    const uint64_t before = summary->facts.lines.records;
    const char *problem = NULL;
    const bool is_dump = cudalog_looks_like_dump(input);
    if (is_dump) {
        read_dump(summary, input, fd, path);
    } else if ((problem = cudalog_read_log(&summary->facts, input, label))) {
        cudalog_say(path, problem);
    }
    gzclose(input);
    if (summary->facts.lines.records == before) {
        return is_dump || problem != NULL ? CUDALOG_READ_REFUSED : CUDALOG_READ_NOTHING;
    }
    return problem != NULL ? CUDALOG_READ_PART : CUDALOG_READ_RECORDS;
}

typedef struct {
    uint64_t key[4];
    bool was_read;
    cudalog_read_result result;
} known_file;

/* A file may be named twice: by itself and in its folder, or through a link. The time of its last
 * change tells it from one that was made after it was removed, and has its inode. NULL for a pipe.
 */
static known_file *find_file(cudalog_summary *summary, int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
        return NULL;
    }
    const uint64_t key[] = {status.st_dev, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
                            (uint64_t)status.st_ctim.tv_nsec};
    return cudalog_map_get(&summary->files, key, sizeof key, sizeof(known_file));
}

cudalog_read_result cudalog_summary_read(cudalog_summary *summary, const char *path,
                                         const char *label) {
    const bool is_input = strcmp(path, "-") == 0;
    const int fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return CUDALOG_READ_FAILED;
    }
    known_file unknown = {.was_read = false};
    known_file *file = find_file(summary, fd);
    file = file != NULL ? file : &unknown;
    if (!file->was_read) {
        file->was_read = true;
        file->result = read_descriptor(summary, fd, is_input ? "standard input" : path,
                                       label != NULL ? label : "");
    }
    close(fd);
    return file->result;
}

typedef struct {
    cudalog_job job;
    const cudalog_report_options *options;
    int (*use)(cudalog_result *result, const void *context);
    const void *context;
} finishing;

static int judge_and_use(const void *context) {
    const finishing *const task = context;
    cudalog_result *const result = cudalog_judge(&task->job, task->options);
    cudalog_end_retries();
    return task->use(result, task->context);
}

int cudalog_summary_finish(cudalog_summary *summary, const cudalog_report_options *options,
                           int (*use)(cudalog_result *result, const void *context),
                           const void *context) {
    finishing task = {.options = options, .use = use, .context = context};
    cudalog_make_job(&summary->facts, &task.job);
    const int wait_status = cudalog_run_guarded(judge_and_use, &task);
    cudalog_job_free(&task.job);
    return wait_status;
}

typedef struct {
    FILE *stream;
    const char *lead;
    bool is_stall;
    const cudalog_report_options *options;
} printing;

static int print(cudalog_result *result, const void *context) {
    const printing *const task = context;
    bool stands = !task->is_stall;
    CUDALOG_EACH(run, result->runs) {
        stands |= run->inspection != NULL;
    }
    if (!stands) {
        return CUDALOG_NO_STALL;
    }
    if (task->stream != NULL) {
        cudalog_print_result(task->stream, result, task->lead, task->options);
    }
    return cudalog_flush_output() ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cudalog_print_inspection_lines(const char *lines, FILE *stream, const char *lead, bool is_stall,
                                   const cudalog_report_options *options) {
    const int log = memfd_create("inspection", MFD_CLOEXEC);
    if (log < 0 || dprintf(log, "%s", lines) < 0) {
        cudalog_say("the inspection cannot be shown", strerror(errno));
        return W_EXITCODE(EXIT_FAILURE, 0);
    }
    cudalog_summary *const summary = cudalog_summary_create(NULL);
    cudalog_summary_read(summary, cudalog_sprint("/proc/self/fd/%d", log), NULL);
    close(log);
    const int wait_status = cudalog_summary_finish(
        summary, options, print, &(const printing){stream, lead, is_stall, options});
    cudalog_summary_free(summary);
    return wait_status;
}
