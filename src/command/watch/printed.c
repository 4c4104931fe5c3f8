/* Logs what a job that failed has printed of its failure, under the process that printed it. */
#include "command/common/pattern.h"
#include "command/common/terminal.h"
#include "command/facts/assertion.h"
#include "command/input/reader.h"
#include "command/machine/history.h"
#include "command/watch/watchers.h"

#include <zlib.h>

enum {
    MOST_SPEAKERS = 8192,
    MOST_ERRORS = 256 /* the last are kept */
};

/* A key for the process that is the only one, beside those of ranks and of pids. */
#define ONLY_ONE INT64_MAX
#define OF_PID(pid) (-(int64_t)(pid)-1)

typedef struct {
    int64_t key;
    cudalog_watched process;
    bool failed;
    size_t count;
} speaker;

static void note(cudalog_watch *watch, int64_t key, const cudalog_watched *process, bool failed) {
    speaker *const known = cudalog_map_get(&watch->speakers, &key, sizeof key, sizeof *known);
    if (failed || !known->failed) {
        *known = (speaker){key, *process, failed, known->count};
    }
    known->count++;
}

void cudalog_note_speaker(cudalog_watch *watch, const cudalog_watched *process, bool failed) {
    note(watch, ONLY_ONE, process, failed);
    if (process->origin.rank != CUDALOG_UNKNOWN) {
        note(watch, process->origin.rank, process, failed);
    }
    if (failed && watch->speakers.count < MOST_SPEAKERS) {
        note(watch, OF_PID(process->own_pid), process, failed);
    }
}

static const speaker *find(const cudalog_watch *watch, int64_t key) {
    return cudalog_map_find(&watch->speakers, &key, sizeof key);
}

/* NULL if it is not known. */
static const cudalog_watched *find_speaker(const cudalog_watch *watch, const cudalog_speaker *named,
                                           uint32_t pid) {
    cudalog_match found;
    if (pid == 0 && cudalog_search("pid=(?<pid>\\d{1,9})", named->label, &found)) {
        pid = (uint32_t)cudalog_group_number(&found, "pid");
    }
    const bool has_rank = named->rank != CUDALOG_UNKNOWN;
    const speaker *const known = find(watch, pid != 0   ? OF_PID(pid)
                                             : has_rank ? named->rank
                                                        : ONLY_ONE);
    return known != NULL && known->failed && (pid != 0 || has_rank || known->count == 1)
               ? &known->process
               : NULL;
}

typedef struct {
    const cudalog_watched *process; /* whose log gets it */
    const char *line;
    bool is_error;
} heard_line;

/* Of the job's last run. */
typedef struct {
    const cudalog_watch *watch;
    cudalog_watched any; /* whose log gets the strays */
    cudalog_pool pool;
    int32_t run;
    CUDALOG_LIST_OF(heard_line) lines;
    size_t errors;
    const cudalog_watched *last_asserter;
} hearing;

/* Of several streams, in a graph or in a span, an assert's message may tell which kernel it was. */
static void hear_assertion(hearing *self, const cudalog_watched *process, const char *line) {
    const cudalog_assertion *const assertion = cudalog_describe_assertion(line);
    if (assertion == NULL || process->faulted == NULL || process == self->last_asserter) {
        return;
    }
    self->last_asserter = process;
    const cudalog_seen_work work =
        cudalog_describe_asserting(process->faulted, cudalog_asserting_function(assertion));
    if (work.launch_count != 0) {
        *CUDALOG_PUSH(self->lines) = (heard_line){
            process, cudalog_line_of(process, CUDALOG_OBSERVED(DUMPED_KERNEL, .work = &work)),
            false};
    }
}

/* We know better than a launcher how the job ended, but for a scheduler's reason. */
static void hear(void *context, const cudalog_printed *printed, const cudalog_block *from,
                 int32_t run) {
    hearing *const self = context;
    const cudalog_origin *const origin = &self->any.origin;
    const cudalog_watched *const process =
        printed->job_end != NULL ? NULL
                                 : find_speaker(self->watch, &from->speaker,
                                                printed->end != NULL ? printed->end->pid : 0);
    const bool is_of_watched =
        find(self->watch, from->speaker.rank) != NULL && from->speaker.rank != CUDALOG_UNKNOWN;
    if (run != self->run) {
        self->run = run;
        self->lines.count = self->errors = 0;
    }
    if ((printed->job_end != NULL && printed->job_end->how.reason == CUDALOG_REASON_NONE) ||
        (printed->end != NULL && process == NULL &&
         (is_of_watched || from->speaker.rank == CUDALOG_UNKNOWN))) {
        return;
    }
    const cudalog_membership of = {origin->job, "", origin->attempt, origin->requeue,
                                   CUDALOG_UNKNOWN};
    cudalog_printed logged = *printed;
    logged.stray_of = process == NULL ? &of : NULL;
    logged.strays_rank =
        process == NULL && !from->speaker.is_weak ? from->speaker.rank : CUDALOG_UNKNOWN;
    const cudalog_watched *const writer = process != NULL ? process : &self->any;
    cudalog_pool *const before = cudalog_use_pool(&self->pool);
    *CUDALOG_PUSH(self->lines) =
        (heard_line){writer, cudalog_line_of(writer, CUDALOG_OBSERVED(PRINTED, .printed = &logged)),
                     printed->error != NULL};
    if (process != NULL && printed->error != NULL) {
        hear_assertion(self, process, printed->error->quoted_line);
    }
    cudalog_use_pool(before);
    self->errors += printed->error != NULL;
}

/* A program in which nothing started CUDA is our business only if it printed a CUDA error. */
void cudalog_log_printed(const cudalog_watch *watch, int fd) {
    hearing self = {.watch = watch, .any = cudalog_writer_for_job(watch)};
    gzFile input = cudalog_must(gzdopen(fd, "r"));
    cudalog_read_failed_output(input, hear, &self);
    gzclose(input);
    const bool matters = self.errors != 0 || watch->speakers.count != 0;
    for (size_t i = 0; matters && i < self.lines.count; i++) {
        const heard_line *const each = &self.lines.items[i];
        if (!each->is_error || self.errors-- <= MOST_ERRORS) {
            cudalog_log_lines(watch, each->process, each->line);
        }
    }
    cudalog_pool_free(&self.pool);
}
