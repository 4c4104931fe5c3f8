/* Turns the tallies into the JSON of `cudalog report --json`: runs, and the causes in each. */
#include "base/escape.h"
#include "os/clock.h"
#include "record/record.h"
#include "report/summary.h"
#include "report/terminal.h"

#include <stdlib.h>

/* The clocks of two hosts can differ by this much, even with NTP. */
#define CLOCK_DOUBT (100 * CUDALOG_MS)

/* They bound the result's memory. What they leave out is counted, or marked "truncated". */
enum {
    MOST_RUNS = 500,
    MOST_FINDINGS = 2500,
    MOST_RANKS = 200000
};

typedef const cudalog_tally_row *row;
typedef const cudalog_process *process;

/* One cause in one run: a slice of the run's rows. */
typedef struct {
    const row *rows;
    size_t length;
    row first;
} finding;

/* The processes of one attempt at one job: a slice of all processes, in order of rank. */
typedef struct {
    const process *processes;
    size_t length;
} run;

typedef struct {
    size_t findings_left;
    size_t ranks_left;
    bool truncated;
    uint64_t errors;
    uint64_t warnings;
    uint64_t follow_ons;
    uint64_t routine;
} totals;

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* Jansson refuses invalid UTF-8, so our own JSON writer mends it. */
static json_t *string(const char *text) {
    char quoted[6 * PATH_MAX + 3];
    cudalog_buffer out = cudalog_buffer_over(quoted, sizeof quoted);
    cudalog_put_json_string(&out, text, strnlen(text, PATH_MAX));
    return cudalog_must(json_loadb(quoted, out.length, JSON_DECODE_ANY, NULL));
}

static void set_string(json_t *object, const char *key, const char *text) {
    if (text[0] != '\0') {
        json_object_set_new(object, key, string(text));
    }
}

static void set_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)(count & INT64_MAX)));
}

static void set_known(json_t *object, const char *key, int32_t number) {
    if (number != CUDALOG_UNKNOWN) {
        set_count(object, key, (uint64_t)number);
    }
}

/* Ranks come in order, and may repeat. */
static void add_rank(json_t *list, int32_t rank, totals *sum) {
    const json_t *const last = json_array_get(list, json_array_size(list) - 1);
    if (rank == CUDALOG_UNKNOWN || (last != NULL && json_integer_value(last) == rank)) {
        return;
    }
    sum->truncated = sum->truncated || sum->ranks_left == 0;
    if (sum->ranks_left != 0) {
        sum->ranks_left--;
        json_array_append_new(list, json_integer(rank));
    }
}

static json_t *new_list(json_t *object, const char *key) {
    json_t *const list = cudalog_must(json_array());
    json_object_set_new(object, key, list);
    return list;
}

static json_t *describe_moment(row first) {
    json_t *const moment = json_object();
    char time[40];
    cudalog_buffer out = cudalog_buffer_over(time, sizeof time);
    cudalog_put_time(&out, first->first_ns, first->process->dated ? 6 : 3);
    cudalog_buffer_end(&out);
    set_known(moment, "rank", first->process->rank);
    if (first->process->dated) {
        set_string(moment, "host", first->process->host);
        set_known(moment, "pid", first->process->pid);
        set_string(moment, "time", time);
    } else {
        *strchr(time, 'Z') = '\0';
        set_string(moment, "file", first->process->label);
        set_string(moment, "time", strchr(time, 'T') + 1);
    }
    set_string(moment, "scope", first->scope);
    return moment;
}

static void describe_site(json_t *object, const cudalog_site *site) {
    json_t *const calls = new_list(object, "call_site");
    for (const cudalog_call *call = site->calls; call < site->calls + site->depth; call++) {
        json_t *const frame = json_object();
        set_string(frame, "function", call->function);
        set_string(frame, "file", call->file);
        set_known(frame, "line", call->line > 0 ? call->line : CUDALOG_UNKNOWN);
        set_string(frame, "module", call->module);
        json_object_set_new(frame, "offset",
                            json_sprintf("0x%llx", (unsigned long long)call->offset));
        json_array_append_new(calls, frame);
    }
}

static json_t *describe_finding(const finding *found, totals *sum) {
    const cudalog_cause *const cause = found->first->cause;
    json_t *const object = json_object();
    set_string(object, "text", cause->sentence);
    set_string(object, "severity", cudalog_severity_name(cause->severity));
    set_string(object, "role", cause->root_unseen ? "follow-on" : "primary");
    set_known(object, "code", cause->code != 0 ? cause->code : CUDALOG_UNKNOWN);
    set_string(object, "code_name", cause->code_name);
    set_string(object, "api", cause->api);
    set_string(object, "cause", cause->sentence + cause->cause_start);
    set_string(object, "hint", cause->hint);
    uint64_t count = 0;
    uint64_t follow_ons = 0;
    json_t *const ranks = new_list(object, "ranks");
    for (size_t i = 0; i < found->length; i++) {
        count += found->rows[i]->count;
        follow_ons += found->rows[i]->follow_ons;
        add_rank(ranks, found->rows[i]->process->rank, sum);
    }
    set_count(object, "count", count);
    set_count(object, "follow_ons", follow_ons);
    set_count(object, "processes", found->length);
    json_object_set_new(object, "first", describe_moment(found->first));
    if (cause->site != NULL) {
        describe_site(object, cause->site);
    }
    return object;
}

static bool is_error(row tally) {
    return tally->cause->severity == CUDALOG_SEVERITY_ERROR;
}

/* Errors before warnings, and then the earliest first. */
static int compare_urgency(row one, row other) {
    int order = ORDER(is_error(other), is_error(one));
    order = order != 0 ? order : ORDER(one->first_ns, other->first_ns);
    order = order != 0 ? order : ORDER(one->process->rank, other->process->rank);
    return order != 0 ? order : ORDER(one->first_sequence, other->first_sequence);
}

static int by_urgency(const void *one, const void *other) {
    return compare_urgency(((const finding *)one)->first, ((const finding *)other)->first);
}

static int by_cause_and_rank(const void *one, const void *other) {
    const row left = *(const row *)one;
    const row right = *(const row *)other;
    const int order = ORDER((uintptr_t)left->cause, (uintptr_t)right->cause);
    return order != 0 ? order : ORDER(left->process->rank, right->process->rank);
}

static const cudalog_stream *best_stream(process owner) {
    for (size_t view = 0; view < CUDALOG_VIEWS; view++) {
        if (owner->streams[view] != NULL) {
            return owner->streams[view];
        }
    }
    return NULL;
}

static row first_row(process owner) {
    const cudalog_stream *const stream = best_stream(owner);
    return stream != NULL ? stream->tallies : NULL;
}

static bool has_error(process owner) {
    row tally = first_row(owner);
    while (tally != NULL && !is_error(tally)) {
        tally = tally->next;
    }
    return tally != NULL;
}

/* Adds them to the totals too. The caller frees the array. */
static row *rows_of(const run *attempt, totals *sum, size_t *count) {
    size_t room = 1;
    for (size_t i = 0; i < attempt->length; i++) {
        for (row tally = first_row(attempt->processes[i]); tally != NULL; tally = tally->next) {
            room++;
        }
    }
    row *const rows = cudalog_must(calloc(room, sizeof(row)));
    *count = 0;
    for (size_t i = 0; i < attempt->length; i++) {
        const cudalog_stream *const stream = best_stream(attempt->processes[i]);
        sum->routine += stream != NULL ? stream->routine : 0;
        for (row tally = first_row(attempt->processes[i]); tally != NULL; tally = tally->next) {
            *(is_error(tally) ? &sum->errors : &sum->warnings) += tally->count;
            sum->follow_ons += tally->follow_ons;
            rows[*count] = tally;
            *count += tally->count != 0;
        }
    }
    return rows;
}

/* The earliest error on another clock than the first one's, if it is too near to be sure of the
 * order. The driver's own logs name no host and no day, so between those there is always doubt. */
static row find_rival(const row *rows, size_t count, row first) {
    row rival = NULL;
    for (size_t i = 0; i < count; i++) {
        const process other = rows[i]->process;
        const bool in_doubt = other->dated ? other->host != first->process->host &&
                                                 rows[i]->first_ns - first->first_ns <= CLOCK_DOUBT
                                           : other != first->process;
        if (is_error(rows[i]) && in_doubt &&
            (rival == NULL || compare_urgency(rows[i], rival) < 0)) {
            rival = rows[i];
        }
    }
    return rival;
}

static void describe_causes(json_t *object, const run *attempt, totals *sum) {
    size_t count;
    row *const rows = rows_of(attempt, sum, &count);
    finding *const findings = cudalog_must(calloc(count + 1, sizeof *findings));
    size_t found = 0;
    qsort(rows, count, sizeof(row), by_cause_and_rank);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || rows[i]->cause != rows[i - 1]->cause) {
            findings[found++] = (finding){&rows[i], 0, rows[i]};
        }
        finding *const last = &findings[found - 1];
        last->length++;
        last->first = compare_urgency(rows[i], last->first) < 0 ? rows[i] : last->first;
    }
    qsort(findings, found, sizeof *findings, by_urgency);

    if (found != 0 && is_error(findings[0].first)) {
        const row rival = find_rival(rows, count, findings[0].first);
        json_object_set_new(object, "first", describe_moment(findings[0].first));
        if (rival != NULL) {
            json_object_set_new(object, "too_close_to_order", describe_moment(rival));
        }
    }
    json_t *const causes = new_list(object, "causes");
    for (size_t i = 0; i < found && (i == 0 || sum->findings_left != 0); i++) {
        json_array_append_new(causes, describe_finding(&findings[i], sum));
        sum->findings_left -= sum->findings_left != 0;
    }
    sum->truncated = sum->truncated || json_array_size(causes) != found;
    free(findings);
    free(rows);
}

static void describe_ranks(json_t *object, const run *attempt, totals *sum) {
    int32_t world_size = CUDALOG_UNKNOWN;
    for (size_t i = 0; i < attempt->length; i++) {
        const int32_t claimed = attempt->processes[i]->world_size;
        world_size = claimed > world_size ? claimed : world_size;
    }
    set_known(object, "world_size", world_size);
    json_t *const failed = new_list(object, "failed_ranks");
    json_t *const healthy = new_list(object, "healthy_ranks");
    json_t *const missing = new_list(object, "missing_ranks");
    int64_t expected = 0;
    for (size_t i = 0; i <= attempt->length;) {
        const int32_t rank = i < attempt->length ? attempt->processes[i]->rank : INT32_MAX;
        for (; expected < rank && expected < world_size && !sum->truncated; expected++) {
            add_rank(missing, (int32_t)expected, sum);
        }
        if (i == attempt->length) {
            break;
        }
        bool any_error = false;
        for (; i < attempt->length && attempt->processes[i]->rank == rank; i++) {
            any_error = any_error || has_error(attempt->processes[i]);
        }
        add_rank(any_error ? failed : healthy, rank, sum);
        expected = (int64_t)rank + 1;
    }
}

static json_t *describe_run(const run *attempt, totals *sum) {
    json_t *const object = json_object();
    const process any = attempt->processes[0];
    set_string(object, "job", any->job);
    set_known(object, "attempt", any->attempt > 0 ? any->attempt : 0);
    set_count(object, "processes", attempt->length);
    describe_causes(object, attempt, sum);
    describe_ranks(object, attempt, sum);
    return object;
}

static int compare_runs(process one, process other) {
    int order = ORDER(other->dated, one->dated);
    order = order != 0 ? order : strcmp(one->job, other->job);
    return order != 0 ? order
                      : ORDER(one->attempt > 0 ? one->attempt : 0,
                              other->attempt > 0 ? other->attempt : 0);
}

static int by_run_and_rank(const void *one, const void *other) {
    const process left = *(const process *)one;
    const process right = *(const process *)other;
    const int order = compare_runs(left, right);
    return order != 0 ? order : ORDER(left->rank, right->rank);
}

/* Text logs name no job, so they join the job of the others if there is only one. And a launcher's
 * prefix names a rank only in a file that has several. */
static void fill_in_processes(cudalog_summary *summary) {
    const char *job = "";
    bool one_job = true;
    size_t *const undated_in_file = cudalog_must(calloc(summary->file + 1, sizeof(size_t)));
    for (process each = summary->processes; each != NULL; each = each->next) {
        one_job = one_job && (job[0] == '\0' || each->job[0] == '\0' || each->job == job);
        job = each->job[0] != '\0' ? each->job : job;
        undated_in_file[each->file] += !each->dated;
    }
    for (cudalog_process *each = summary->processes; each != NULL; each = each->next) {
        if (each->dated && each->start_ns == 0 && one_job) {
            each->job = job;
        } else if (!each->dated && undated_in_file[each->file] == 1) {
            each->rank = CUDALOG_UNKNOWN;
        }
    }
    free(undated_in_file);
}

static void describe_runs(json_t *result, const cudalog_summary *summary, totals *sum) {
    size_t count = 0;
    for (process each = summary->processes; each != NULL; each = each->next) {
        count++;
    }
    process *const all = cudalog_must(calloc(count + 1, sizeof(process)));
    count = 0;
    for (process each = summary->processes; each != NULL; each = each->next) {
        all[count++] = each;
    }
    qsort(all, count, sizeof(process), by_run_and_rank);
    json_t *const runs = new_list(result, "runs");
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_runs(all[start], all[end]) == 0) {
            end++;
        }
        json_array_append_new(runs, describe_run(&(run){all + start, end - start}, sum));
        if (json_array_size(runs) > MOST_RUNS) { /* it still counts in the totals */
            json_array_remove(runs, MOST_RUNS);
            sum->truncated = true;
        }
    }
    set_count(result, "processes", count);
    free(all);
}

json_t *cudalog_summary_finish(cudalog_summary *summary) {
    cudalog_summary_settle(summary);
    cudalog_symbols_free(&summary->symbols);
    fill_in_processes(summary);
    totals sum = {.findings_left = MOST_FINDINGS, .ranks_left = MOST_RANKS};
    json_t *const result = cudalog_must(json_pack("{s:i}", "v", 1));
    describe_runs(result, summary, &sum);
    set_count(result, "errors", sum.errors);
    set_count(result, "warnings", sum.warnings);
    set_count(result, "follow_ons", sum.follow_ons);
    set_count(result, "routine", sum.routine);
    set_count(result, "records", summary->records);
    set_count(result, "records_not_logged", summary->records_not_logged);
    set_count(result, "records_beyond_limits", summary->records_beyond_limits);
    set_count(result, "lines_passed_over", summary->lines_passed_over);
    set_count(result, "lines_too_long", summary->lines_too_long);
    set_count(result, "lines_of_newer_format", summary->lines_of_newer_format);
    json_object_set_new(result, "truncated", json_boolean(sum.truncated));
    cudalog_table_free(&summary->table);
    free(summary);
    return result;
}
