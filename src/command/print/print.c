#include "command/print/print.h"

#include "command/common/terminal.h"
#include "command/print/parts.h"

#include <stdio.h>
#include <string.h>

/* Preloading also logs every shell and helper of a job, which would only mislead. 0 if unknown. */
static uint64_t count_processes(const cudalog_result *result) {
    return result->writers_unknown       ? 0
           : result->cuda_processes != 0 ? result->cuda_processes
                                         : result->processes;
}

static void put_totals(FILE *stream, const cudalog_result *result, const cudalog_style *style) {
    CUDALOG_PRINT("%s", cudalog_colour(style, CUDALOG_BOLD));
    if (result->errors == 0) {
        CUDALOG_PRINT("No CUDA errors");
    } else {
        cudalog_print_count(stream, result->at_least ? "At least " : "", result->errors,
                            "CUDA error", "CUDA errors");
    }
    if (result->follow_ons != 0) {
        cudalog_print_count(stream, " and ", result->follow_ons, "follow-on", "follow-ons");
    }
    const uint64_t processes = count_processes(result);
    if (processes != 0) {
        cudalog_print_count(stream, " in ", processes, "process", "processes");
    }
    if (result->routine != 0) {
        cudalog_print_count(stream, ", apart from ", result->routine, "routine probe",
                            "routine probes");
    }
    if (result->library_warnings != 0) {
        cudalog_print_count(stream, "; ", result->library_warnings,
                            "warning from NVIDIA's libraries", "warnings from NVIDIA's libraries");
    }
    CUDALOG_PRINT("%s\n", cudalog_colour(style, CUDALOG_PLAIN));
}

static void put_moment_line(FILE *stream, const char *opening, const cudalog_moment *moment) {
    CUDALOG_PRINT("%s", opening);
    cudalog_print_moment(stream, "", moment);
    CUDALOG_PRINT("\n");
}

static void put_closeness(FILE *stream, const cudalog_told_run *run) {
    if (run->too_close_to_order != NULL && run->decisive == NULL) {
        put_moment_line(stream,
                        run->times_are_incomplete
                            ? "The order is unsure, since these logs name no day or host. Next: "
                            : "Too close to order, since the clocks of hosts differ: ",
                        run->too_close_to_order);
    }
}

static void put_first(FILE *stream, const cudalog_told_run *run) {
    if (run->decisive != NULL && run->cause_may_have_ended_it && run->ending == NULL) {
        put_moment_line(stream, "Most likely ended the job, with cause 1: ", run->decisive);
    }
    const cudalog_moment *const first = run->first;
    if (first == NULL ||
        (first->rank < 0 && first->pid < 0 && first->line >= 0 && first->prefix[0] == '\0' &&
         first->file[0] == '\0' && first->local_rank < 0)) {
        return; /* it names nobody */
    }
    if (run->decisive != NULL || run->processes > 1) {
        CUDALOG_PRINT("%s, with cause %ld",
                      run->decisive == NULL && run->cause_may_have_ended_it ? "First to fail"
                                                                            : "Earliest error",
                      run->first_cause + 1);
        put_moment_line(stream, ": ", run->first);
    }
    put_closeness(stream, run);
}

/* As "ranks 1, 5", "2 processes", or "rank 1, and 2 processes with no rank". False for none. */
static bool put_who(FILE *stream, const char *opening, cudalog_numbers ranks, uint64_t unranked) {
    cudalog_print_ranks(stream, opening, ranks, "");
    if (unranked != 0 && ranks.count != 0) {
        cudalog_print_count(stream, ", and ", unranked, "process with no rank",
                            "processes with no rank");
    } else if (unranked != 0) {
        cudalog_print_count(stream, opening, unranked, "process", "processes");
    }
    return unranked + ranks.count != 0;
}

/* Both are in order. */
static cudalog_numbers without(cudalog_numbers ranks, cudalog_numbers unwanted) {
    cudalog_numbers rest = {0};
    size_t at = 0;
    CUDALOG_EACH(rank, ranks) {
        while (at < unwanted.count && unwanted.items[at] < rank) {
            at++;
        }
        if (at == unwanted.count || unwanted.items[at] != rank) {
            *CUDALOG_PUSH(rest) = rank;
        }
    }
    return rest;
}

static void put_ends(FILE *stream, const cudalog_told_run *run) {
    const cudalog_going *const first = run->first_without_cuda_error;
    if (first != NULL && (run->ending == NULL || run->ending->victim == NULL)) {
        put_who(stream, "Failed with no CUDA error: ",
                without(run->failed_without_cuda_error, run->lost_peer_ranks),
                run->unranked_failed_without_cuda_error);
        cudalog_print_moment(stream, "; first: ", &first->at);
        if (cudalog_tells_how(first->how)) {
            CUDALOG_PRINT(", with %s %d", first->how.signal != 0 ? "signal" : "status",
                          first->how.signal != 0 ? first->how.signal : first->how.status);
        }
        CUDALOG_PRINT("\n");
    }
    cudalog_print_ranks(stream, "Only lost a peer: ", run->lost_peer_ranks, "\n");
    cudalog_print_ranks(stream, "Stopped from outside: ", run->stopped_ranks, "\n");
    cudalog_print_ranks(stream, "Went without exiting: ", run->gone_ranks, "\n");
    if (put_who(stream, "End unknown (killed, or still running): ", run->ended_unknown,
                run->unranked_ended_unknown)) {
        CUDALOG_PRINT("\n");
    }
}

static void put_heading(FILE *stream, const cudalog_told_run *run, const cudalog_style *style) {
    CUDALOG_PRINT("\n%s== ", cudalog_colour(style, CUDALOG_BOLD));
    cudalog_print_text(stream, "job ", run->of.job, ", ");
    cudalog_print_text(stream, "launch ", run->of.launch, ", ");
    if (run->of.requeue > 0) {
        CUDALOG_PRINT("requeue %d, ", run->of.requeue);
    }
    CUDALOG_PRINT("attempt %d%s ==%s\n", run->of.attempt, run->no_failure ? ": no failure" : "",
                  cudalog_colour(style, CUDALOG_PLAIN));
}

static void put_rest(FILE *stream, size_t count, const cudalog_report_options *options) {
    if (count > options->most_causes) {
        CUDALOG_PRINT("\nAnd %zu more. To see all, add --json PATH and use cudalog report.\n",
                      count - options->most_causes);
    }
}

static void put_others(FILE *stream, const cudalog_told_run *run,
                       const cudalog_report_options *options) {
    put_ends(stream, run);
    cudalog_print_ranks(stream, "No error on ", run->healthy_ranks, "\n");
    if (options->whole_job) {
        cudalog_print_ranks(stream, "Missing, with no log: ", run->missing_ranks, "\n");
    }
}

static void put_run(FILE *stream, const cudalog_result *result, const cudalog_told_run *run,
                    const cudalog_report_options *options) {
    if (result->runs.count > 1 || run->of.attempt > 0 || run->of.requeue > 0) {
        put_heading(stream, run, &options->style);
    }
    if (result->runs.count > 1) {
        cudalog_print_ending(stream, run, "", &options->style);
    }
    CUDALOG_EACH(error, run->gpu_errors) {
        cudalog_print_text(stream, "On ", error->host, ": ");
        cudalog_print_text(stream, "", error->text, "\n");
    }
    put_first(stream, run);
    if (run->causes.count > options->most_causes || result->truncated) {
        cudalog_print_ranks(stream, "CUDA errors on ", run->failed_ranks, "\n");
    }
    put_others(stream, run, options);
    const size_t decisive =
        run->ending != NULL && run->ending->cause > 0 ? (size_t)run->ending->cause : 0;
    for (size_t i = 0; i < run->causes.count; i++) {
        if (i < options->most_causes || i == decisive) {
            cudalog_print_cause(stream, run->causes.items[i], i + 1, &options->style);
        }
    }
    put_rest(stream, run->causes.count - (decisive >= options->most_causes), options);
    cudalog_print_inspection(stream, run, "\n", options);
    for (size_t i = 0; i < run->unfinished.count && i < options->most_causes; i++) {
        cudalog_print_unfinished(stream, run->unfinished.items[i], "before the end",
                                 &options->style);
    }
    put_rest(stream, run->unfinished.count, options);
}

static void put_limit(FILE *stream, const char *opening, uint64_t count, const char *rest) {
    if (count != 0) {
        CUDALOG_PRINT("\n%s: %zu records %s.\n", opening, count, rest);
    }
}

static void put_limits(FILE *stream, const cudalog_result *result) {
    put_limit(stream, "Not counted", result->records_not_logged,
              "that were dropped or held back before they were logged");
    put_limit(stream, "Not counted", result->records_beyond_limits,
              "beyond the report's memory; give it fewer logs at once");
    put_limit(stream, "Not checked for copies", result->records_not_compared,
              "beyond the report's memory, which count twice if two logs hold them");
    if (result->merged) {
        CUDALOG_PRINT("\nDetail was cut: memory ran short, so some failures lost their line or "
                      "their words, and are counted with others like them.\n");
    } else if (result->truncated) {
        CUDALOG_PRINT("\nDetail was cut: there are more runs, causes or missing ranks than one "
                      "report lists.\n");
    }
}

/* Its one error, if that is the whole story: beside it are only warnings, and the job did not hang
 * or end for another reason. Else NULL. */
static const cudalog_cause *find_answer(const cudalog_result *result,
                                        const cudalog_report_options *options) {
    const cudalog_told_run *const run = result->runs.count == 1 ? result->runs.items[0] : NULL;
    if (run == NULL || result->truncated || run->of.attempt > 0 || run->of.requeue > 0 ||
        run->causes.count > options->most_causes ||
        run->waiting.count + run->unfinished.count + run->gpu_errors.count != 0 ||
        run->inspection != NULL) {
        return NULL;
    }
    const cudalog_cause *answer = NULL;
    size_t errors = 0;
    CUDALOG_EACH(cause, run->causes) {
        errors += cause->severity == CUDALOG_SEVERITY_ERROR;
        answer = cause->severity == CUDALOG_SEVERITY_ERROR ? cause : answer;
    }
    const cudalog_going *const ending = run->ending;
    const bool explains_ending =
        ending == NULL ||
        (ending->cause >= 0 && (size_t)ending->cause < run->causes.count &&
         run->causes.items[ending->cause] == answer && !ending->unsure && !ending->stopped &&
         ending->victim == NULL && ending->crash == NULL && ending->how.reason == 0);
    return errors == 1 && explains_ending ? answer : NULL;
}

static void put_answer(FILE *stream, const cudalog_result *result, const cudalog_cause *answer,
                       const char *lead, const cudalog_report_options *options) {
    const cudalog_told_run *const run = result->runs.items[0];
    const bool is_alone = count_processes(result) <= 1;
    cudalog_print_answer(stream, answer, lead, cudalog_word_ending(run->ending), is_alone,
                         &options->style);
    cudalog_print_exceptions(stream, run, &options->style);
    put_closeness(stream, run);
    put_others(stream, run, options);
    CUDALOG_EACH(cause, run->causes) {
        if (cause != answer) {
            cudalog_print_aside(stream, cause, &options->style);
        }
    }
}

/* An inspection says nothing of CUDA's errors. */
void cudalog_print_result(FILE *stream, const cudalog_result *result, const char *lead,
                          const cudalog_report_options *options) {
    const cudalog_style *const style = &options->style;
    const cudalog_cause *const answer = find_answer(result, options);
    if (answer != NULL) {
        put_answer(stream, result, answer, lead, options);
        put_limits(stream, result);
        return;
    }
    if (!result->only_inspected) {
        if (result->runs.count == 1) {
            cudalog_print_ending(stream, result->runs.items[0], lead, style);
        }
        CUDALOG_PRINT("%s", lead);
        put_totals(stream, result, style);
    }
    CUDALOG_EACH(host, result->suspect_hosts) {
        CUDALOG_PRINT("%s", cudalog_colour(style, CUDALOG_RED));
        cudalog_print_text(stream, "Host ", host->host, "");
        CUDALOG_PRINT(" had hardware errors in %zu attempts.%s\n", host->attempts,
                      cudalog_colour(style, CUDALOG_PLAIN));
    }
    CUDALOG_EACH(run, result->runs) {
        if (!result->only_inspected) {
            put_run(stream, result, run, options);
            continue;
        }
        if (result->runs.count > 1) {
            put_heading(stream, run, style);
        }
        cudalog_print_inspection(stream, run, lead, options);
    }
    put_limits(stream, result);
}

void cudalog_print_notes(FILE *stream, const cudalog_result *result, const char *lead,
                         const cudalog_style *style) {
    CUDALOG_EACH(note, result->notes) {
        const char *label = lead;
        for (const char *line = note; *line != '\0'; line += *line == '\n') {
            const int length = (int)strcspn(line, "\n");
            cudalog_print_wrapped(stream, label, cudalog_sprint("%.*s", length, line), style);
            label = cudalog_sprint("%*s", (int)strlen(lead), "");
            line += length;
        }
    }
}
