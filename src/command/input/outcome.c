#include "command/common/array.h"
#include "command/common/pattern.h"
#include "command/facts/assertion.h"
#include "command/input/printed.h"
#include "command/input/shapes.h"
#include "library/base/unconst.h"
#include "library/incident/advice.h"
#include "library/incident/codes.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* In lines of output. After its death, a process's buffered output still comes. */
enum {
    FOLLOWED = 8, /* after a block, so many are asked who printed them */
    NEAR = 40,
    MOST_BUFFERED = 300,
    MOST_RANKS_IN_LINE = 100000
};

/* What a process prints as it goes, and what stands around a pasted log. */
#define IS_NO_SIGN_OF_LIFE                                         \
    "(?i)^\\W*$|^\\S+@\\S+.*[$#]$|0x[0-9a-f]{4}|[[:xdigit:]]{12}|" \
    "^\\s*(?:#|\\[ ?\\d+\\]|\\d+:|at )|^\\[\\S+:\\d+\\] "          \
    "|^(?:srun|wandb|make|please|click|view)\\b|"                  \
    "warn|shut|exit|quit|clos|terminat|clean|stop|signal|trace|failed!?$|kernel \\S+ restarted"
#define IS_MARKED_MILD "^(?:\\S++ )?(?:\\w*Warning|WARNING|warning|WARN)\\b|^\\[W|^" IS_HARMLESS
#define IS_CONSEQUENCE                                                                            \
    "^[\\w.]*(?:CalledProcessError|SignalException|KeyboardInterrupt|RendezvousConnectionError)|" \
    "(?:stack trace|root cause) \\(?above"
#define WATCHDOG_THREW "watchdog thread terminated with exception"

/* What one speaker has printed in this run. */
typedef struct {
    cudalog_speaker speaker;
    cudalog_block fatal;  /* either's words may be NULL */
    cudalog_block latest; /* an exception or a CUDA error, if it is not that one */
    bool went_on;         /* after the latest */
    const char *last_cause;
    uint32_t ended_pid;
} memory;

static memory *memory_of(cudalog_printed_reader *self, const cudalog_speaker *speaker) {
    return cudalog_map_get(&self->run.speakers, speaker, sizeof *speaker, sizeof(memory));
}

static void tell(const cudalog_printed_reader *self, const cudalog_block *block,
                 cudalog_printed printed) {
    printed.line = block->line;
    printed.strays_rank = CUDALOG_UNKNOWN;
    self->handle(self->context, &printed, block, self->run.number);
}

static cudalog_caller caller_of(const cudalog_block *block, const cudalog_passage *passage) {
    size_t count = 0;
    for (const cudalog_printed_frame *each = passage->frames; each != NULL; each = each->before) {
        count++;
    }
    const size_t depth = count < CUDALOG_MAX_PYTHON_FRAMES ? count : CUDALOG_MAX_PYTHON_FRAMES;
    cudalog_python_frame *const frames =
        depth != 0 ? cudalog_allocate(depth * sizeof *frames) : NULL;
    size_t from_last = 0;
    for (const cudalog_printed_frame *each = passage->frames; each != NULL; each = each->before) {
        const size_t at = block->innermost_first ? count - ++from_last : from_last++;
        if (at < depth) {
            frames[at] = (cudalog_python_frame){each->file, each->function, (int32_t)each->line};
        }
    }
    return (cudalog_caller){.python_frames = frames, .python_depth = depth};
}

static cudalog_printed_error *error_in(const cudalog_block *block, const cudalog_passage *passage) {
    cudalog_printed_error *const error =
        passage->words != NULL ? cudalog_find_error(passage->words, block->is_exception) : NULL;
    if (error == NULL) {
        return NULL;
    }
    error->caller = caller_of(block, passage);
    error->is_warning |= block->level == CUDALOG_LEVEL_MILD && error->quoted_line[0] == '\0' &&
                         !cudalog_code_is_sticky((int32_t)error->kind.code);
    bool is_in_worker = strstr(passage->words, "forked") != NULL;
    for (const cudalog_printed_frame *each = passage->frames; each != NULL; each = each->before) {
        is_in_worker |=
            cudalog_has("/_utils/worker|/multiprocessing/p|/futures/process", each->file);
    }
    if (error->kind.code == CUDALOG_CUDA_ERROR_NOT_INITIALIZED && is_in_worker) {
        error->cause = "initialization error" CUDALOG_IN_WORKER;
    }
    return error;
}

static bool is_consequence(const cudalog_block *block) {
    return cudalog_has(IS_CONSEQUENCE, block->last.words) ||
           cudalog_tells_of_lost_peer(block->last.words);
}

static void tell_last_words(const cudalog_printed_reader *self, const cudalog_block *block,
                            bool ran_on) {
    const cudalog_printed_error *error = error_in(block, &block->first);
    error = error != NULL ? error : error_in(block, &block->last);
    const cudalog_last_words words = {.words = block->last.words,
                                      .raised_from = cudalog_or_empty(block->first.words),
                                      .error = error != NULL ? &error->kind : NULL,
                                      .is_fatal = block->is_fatal && !ran_on,
                                      .is_consequence = is_consequence(block),
                                      .ran_on = ran_on,
                                      .caller = caller_of(block, &block->last)};
    if (error == NULL || !ran_on) { /* a CUDA error has been told already */
        tell(self, block, (cudalog_printed){.last_words = &words});
    }
}

static void tell_end(cudalog_printed_reader *self, cudalog_block block, cudalog_told_end end) {
    if (end.local_rank != CUDALOG_UNKNOWN) {
        const cudalog_speaker rank = cudalog_with_rank(block.speaker, end.local_rank);
        const bool has_spoken = cudalog_map_find(&self->run.speakers, &rank, sizeof rank) != NULL;
        block.speaker.local_rank = end.local_rank;
        block.speaker = has_spoken ? rank : block.speaker;
        tell(self, &block, (cudalog_printed){.end = &end.seen});
    } else if (end.ranks[0] == '\0') {
        tell(self, &block, (cudalog_printed){.job_end = &end.seen});
    }
    const cudalog_speaker launcher = block.speaker;
    long count = 0;
    for (char *at = cudalog_unconst(end.ranks); *at != '\0'; at += *at != '\0') {
        long rank = strtol(at, &at, 10);
        const long last = *at == '-' ? strtol(at + 1, &at, 10) : rank;
        for (; rank >= 0 && rank <= last && last < INT32_MAX && count++ < MOST_RANKS_IN_LINE;
             rank++) {
            block.speaker = cudalog_with_rank(launcher, (int32_t)rank);
            tell(self, &block, (cudalog_printed){.end = &end.seen});
        }
    }
}

static uint64_t output_before_end(const cudalog_printed_reader *self) {
    return self->run.output_at_end != 0 ? self->run.output_at_end - 1 : self->output;
}

static void tell_memory(const cudalog_printed_reader *self, const memory *said) {
    const bool has_failed = self->run.has_failed || self->job_failed;
    const uint64_t ended = output_before_end(self);
    if (said->fatal.last.words != NULL) {
        const uint64_t next = said->latest.is_fatal ? said->latest.output_before : ended;
        tell_last_words(self, &said->fatal,
                        cudalog_is_anonymous(&said->speaker) &&
                            next > said->fatal.output_before + MOST_BUFFERED);
    }
    if (said->latest.last.words != NULL &&
        (said->latest.is_fatal ||
         (has_failed ? ended <= said->latest.output_before + NEAR
                     : !said->went_on && self->output == said->latest.output_before))) {
        tell_last_words(self, &said->latest, said->went_on && !said->latest.is_fatal);
    }
}

static int by_line(const void *one, const void *other) {
    const memory *const both[] = {*(memory *const *)one, *(memory *const *)other};
    return CUDALOG_ORDER(both[0]->fatal.line + both[0]->latest.line,
                         both[1]->fatal.line + both[1]->latest.line);
}

bool cudalog_awaits_progress(const cudalog_printed_run *run, uint64_t output) {
    return run->message.last.words != NULL && !run->made_progress &&
           output <= run->message.output_before + NEAR;
}

/* Whether the complaint still tells what became of the job, after so much output. */
static bool is_unanswered(const cudalog_printed_run *run, uint64_t output) {
    return cudalog_awaits_progress(run, output) && cudalog_has(IS_GRAVE, run->message.last.words);
}

void cudalog_end_run(cudalog_printed_reader *self) {
    cudalog_printed_run *const run = &self->run;
    cudalog_told_end end;
    if (run->assert.last.words != NULL && !run->assert_is_claimed) {
        cudalog_printed_error *const error = cudalog_error_with_code(CUDALOG_CUDA_ERROR_ASSERT);
        error->quoted_line = run->assert.last.words;
        tell(self, &run->assert, (cudalog_printed){.error = error});
    }
    if (!run->has_rank_ends && run->first_exit.last.words != NULL &&
        cudalog_read_end(run->first_exit.last.words, &end)) {
        tell_end(self, run->first_exit, end);
    }
    const uint64_t ended = output_before_end(self);
    if (!run->is_explained && run->message.last.words != NULL &&
        (run->message.output_before >= ended || is_unanswered(run, ended))) {
        tell_last_words(self, &run->message, false);
    }
    memory **const all = (memory **)cudalog_map_list(&run->speakers);
    cudalog_sort((void *)all, run->speakers.count, sizeof(memory *), by_line);
    for (size_t i = 0; i < run->speakers.count; i++) {
        tell_memory(self, all[i]);
    }
    free((void *)all);
    cudalog_map_free(&run->speakers);
    *run = (cudalog_printed_run){.number = run->number};
}

static void keep_passage(cudalog_map *texts, cudalog_passage *passage) {
    CUDALOG_LIST_OF(const cudalog_printed_frame *) frames = {0};
    for (; passage->frames != NULL; passage->frames = passage->frames->before) {
        *CUDALOG_PUSH(frames) = passage->frames;
    }
    while (frames.count != 0) {
        const cudalog_printed_frame *const old = frames.items[--frames.count];
        const cudalog_printed_frame frame = {
            passage->frames, cudalog_map_string(texts, old->file, SIZE_MAX),
            cudalog_map_string(texts, old->function, SIZE_MAX), old->line};
        passage->frames = cudalog_map_bytes(texts, &frame, sizeof frame);
    }
    passage->words =
        passage->words != NULL ? cudalog_map_string(texts, passage->words, SIZE_MAX) : NULL;
}

static void keep_block(cudalog_map *texts, cudalog_block *block) {
    keep_passage(texts, &block->first);
    keep_passage(texts, &block->last);
}

void cudalog_keep_run(cudalog_printed_reader *self) {
    cudalog_printed_run *const run = &self->run;
    keep_block(&self->texts, &run->message);
    keep_block(&self->texts, &run->assert);
    keep_block(&self->texts, &run->first_exit);
    memory **const all = (memory **)cudalog_map_list(&run->speakers);
    for (size_t i = 0; i < run->speakers.count; i++) {
        keep_block(&self->texts, &all[i]->fatal);
        keep_block(&self->texts, &all[i]->latest);
        all[i]->last_cause = NULL;
    }
    free((void *)all);
}

static void begin_run(cudalog_printed_reader *self) {
    cudalog_end_run(self);
    self->run.number++;
}

static bool has_moved_on(const cudalog_printed_reader *self, const cudalog_block *block) {
    const cudalog_printed_run *const run = &self->run;
    return run->output_at_end != 0 &&
           block->output_before >=
               run->output_at_end + (run->was_stopped || run->was_summed_up ? NEAR : MOST_BUFFERED);
}

/* Under torchrun, Slurm's tasks are nodes. Once it stops a step, its kills are no failures. */
static void read_launchers(cudalog_printed_reader *self, cudalog_block block,
                           cudalog_told_end end) {
    cudalog_printed_run *const run = &self->run;
    const int32_t rank = end.is_torchruns && end.ranks[0] != '\0'
                             ? (int32_t)strtol(end.ranks, NULL, 10)
                             : CUDALOG_UNKNOWN;
    const cudalog_speaker named = cudalog_with_rank(block.speaker, rank);
    const uint32_t known_pid = rank != CUDALOG_UNKNOWN ? memory_of(self, &named)->ended_pid : 0;
    if (has_moved_on(self, &block) || (known_pid != 0 && known_pid != end.seen.pid)) {
        begin_run(self);
    }
    if (end.is_slurms && run->was_stopped && end.seen.how.signal == SIGKILL) {
        end.seen.how.reason = CUDALOG_REASON_LAUNCHER;
    }
    run->has_failed = true;
    run->was_stopped |= end.is_slurms && end.ranks[0] == '\0';
    run->was_summed_up |= end.is_torchruns;
    run->output_at_end = block.output_before + 1;
    if (rank != CUDALOG_UNKNOWN) {
        run->has_rank_ends = true;
        run->quoted_rank = rank;
        memory_of(self, &named)->ended_pid = end.seen.pid;
    }
    if (end.local_rank != CUDALOG_UNKNOWN) {
        run->first_exit = run->first_exit.last.words != NULL ? run->first_exit : block;
    } else if (end.ranks[0] != '\0' ? !end.is_slurms || !run->was_summed_up
                                    : cudalog_is_failed_end(end.seen.how)) {
        tell_end(self, block, end);
    }
}

/* Each thread that fails prints a line. The first stands for them all. */
static bool read_assert(cudalog_printed_reader *self, cudalog_block block) {
    cudalog_printed_run *const run = &self->run;
    const char *const start = block.is_exception ? NULL : cudalog_find_assertion(block.last.words);
    if (start == NULL || !cudalog_is_report(block.last.words, start, "")) {
        return false;
    }
    if (run->assert.last.words == NULL ||
        (run->assert_is_claimed && !cudalog_same_assertion(run->assert.last.words, start))) {
        block.last.words = cudalog_map_string(&self->texts, start, strcspn(start, "\n"));
        run->assert = block;
        run->assert_is_claimed = false;
    }
    return run->is_explained = true;
}

static void tell_error(cudalog_printed_reader *self, const cudalog_block *block,
                       cudalog_printed_error *error) {
    memory *const said = memory_of(self, &block->speaker);
    const char *const cause = cudalog_map_string(&self->texts, error->cause, SIZE_MAX);
    if (error->kind.code == CUDALOG_CUDA_ERROR_ASSERT) {
        error->quoted_line = cudalog_or_empty(self->run.assert.last.words);
        self->run.assert_is_claimed = true;
    }
    if (cause != said->last_cause || !cudalog_has(WATCHDOG_THREW, error->words)) {
        tell(self, block, (cudalog_printed){.error = error});
    }
    said->last_cause = cause;
    self->run.is_explained |= !error->is_warning;
}

/* A process dies once. So under a name, the earlier of two tracebacks was caught after all. With no
 * name, they may be of two processes. */
static void remember(cudalog_printed_reader *self, const cudalog_block *block) {
    memory *const said = memory_of(self, &block->speaker);
    const bool replaces =
        said->fatal.last.words == NULL || (!cudalog_is_anonymous(&block->speaker) &&
                                           block->last.frames != NULL && !is_consequence(block));
    if (block->is_fatal && replaces) {
        said->fatal = *block;
        said->went_on = true;
    } else if (block->is_fatal || said->fatal.last.words == NULL) {
        said->latest = *block;
        said->went_on = block->went_on;
    }
    self->run.has_failed |= block->is_fatal;
    self->run.is_explained |= block->is_exception && !is_consequence(block);
    self->follows_until = self->output + FOLLOWED;
}

/* Without PyTorch's prefix, the rank in the process group is the best that there is. */
static void find_speaker(const cudalog_printed_reader *self, cudalog_block *block) {
    cudalog_match found;
    if (block->is_quoted) {
        block->speaker = cudalog_with_rank(block->speaker, self->run.quoted_rank);
    } else if ((block->speaker.rank == CUDALOG_UNKNOWN || block->speaker.is_weak) &&
               cudalog_search("\\[(?:(?:PG [^][]*)?Rank |rank=)(?<rank>\\d{1,9})\\]",
                              block->last.words, &found)) {
        block->speaker = cudalog_with_rank(block->speaker, cudalog_group_number(&found, "rank"));
    }
}

/* Several nodes may share a file, so a rank that has not spoken yet is of the same run. */
static bool opens_run(const cudalog_printed_reader *self, const cudalog_block *block) {
    return has_moved_on(self, block) ||
           (self->run.was_summed_up && !self->run.was_stopped && block->is_fatal &&
            block->last.frames != NULL && !block->is_quoted && !is_consequence(block) &&
            (cudalog_is_anonymous(&block->speaker) ||
             cudalog_map_find(&self->run.speakers, &block->speaker, sizeof block->speaker) !=
                 NULL));
}

/* Returns false if it is of no failure. */
static bool read_failure(cudalog_printed_reader *self, cudalog_block *block) {
    cudalog_printed of_watchdog = {.line = 0};
    const bool is_watchdogs =
        cudalog_read_watchdog(block->last.words, caller_of(block, &block->last), &of_watchdog);
    const bool timed_out = of_watchdog.unfinished != NULL && of_watchdog.unfinished->timed_out;
    const bool may_err = !is_watchdogs || (of_watchdog.unfinished != NULL && !timed_out);
    cudalog_printed_error *const first = may_err ? error_in(block, &block->first) : NULL;
    cudalog_printed_error *const last = may_err ? error_in(block, &block->last) : NULL;
    if (!is_watchdogs && first == NULL && last == NULL && !block->is_exception &&
        !block->is_fatal) {
        return false;
    }
    if (opens_run(self, block)) {
        begin_run(self);
    }
    if (is_watchdogs) {
        tell(self, block, of_watchdog);
        self->run.is_explained = true;
    }
    if (first != NULL) {
        tell_error(self, block, first);
    }
    if (last != NULL && (first == NULL || first->kind.code != last->kind.code)) {
        tell_error(self, block, last);
    }
    if (may_err && block->level != CUDALOG_LEVEL_MILD && !self->run.was_stopped &&
        (last == NULL || last->words[0] != '\0')) {
        remember(self, block);
    }
    return true;
}

/* Those that come soon after a grave one most often follow from it. */
static void note_complaint(cudalog_printed_reader *self, const cudalog_block *block) {
    cudalog_printed_run *const run = &self->run;
    if (run->output_at_end == 0 &&
        (block->line > run->message.line + NEAR || !is_unanswered(run, block->output_before))) {
        run->message = *block;
        run->made_progress = false;
    }
    self->follows_until = self->output + FOLLOWED;
}

void cudalog_tell_block(cudalog_printed_reader *self, cudalog_block block) {
    cudalog_told_end end;
    const char *const words = block.last.words;
    if (!block.is_exception && cudalog_read_end(words, &end)) {
        read_launchers(self, block, end);
        return;
    }
    const bool threw = cudalog_has(WATCHDOG_THREW, words);
    if ((threw && block.is_exception && self->run.watchdog_threw) ||
        (block.is_quoted && self->run.is_explained) || read_assert(self, block)) {
        return;
    }
    self->run.watchdog_threw |= threw && !block.is_exception;
    block.is_fatal |= threw;
    if (!block.is_exception && cudalog_has(IS_MARKED_MILD, words)) {
        block.level = CUDALOG_LEVEL_MILD;
    }
    find_speaker(self, &block);
    if (read_failure(self, &block)) {
        return;
    }
    if (block.level == CUDALOG_LEVEL_ERROR ||
        (block.level == CUDALOG_LEVEL_NONE && cudalog_has(IS_MARKED_ERROR, words) &&
         cudalog_is_report(words, words, ""))) {
        note_complaint(self, &block);
    } else {
        cudalog_note_output(self, &block.speaker, words);
    }
}

bool cudalog_note_output(cudalog_printed_reader *self, const cudalog_speaker *speaker,
                         const char *body) {
    if (cudalog_awaits_progress(&self->run, self->output) && self->run.output_at_end == 0) {
        self->run.made_progress = cudalog_has(SHOWS_PROGRESS, body);
    }
    if ((self->output < self->follows_until || self->open_count != 0) &&
        cudalog_has(IS_NO_SIGN_OF_LIFE, body)) {
        return false;
    }
    memory *const said = cudalog_map_find(&self->run.speakers, speaker, sizeof *speaker);
    if (said != NULL && self->run.output_at_end == 0) {
        said->went_on = true;
    }
    self->output++;
    return true;
}
