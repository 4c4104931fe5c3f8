#include "command/print/print.h"

#include "command/common/terminal.h"
#include "command/print/parts.h"

#include <stdio.h>
#include <string.h>

enum {
    FEW_ERRORS = 2 /* which need no totals */
};

/* Preloading also logs every shell and helper of a job, which would only mislead. 0 if unknown. */
static uint64_t count_processes(const cudalog_result *result) {
    return result->writers_unknown       ? 0
           : result->cuda_processes != 0 ? result->cuda_processes
                                         : result->processes;
}

static void put_totals(FILE *stream, const cudalog_result *result, const char *lead,
                       const cudalog_style *style) {
    CUDALOG_PRINT("%s%s", lead, cudalog_colour(style, CUDALOG_BOLD));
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

static void put_attempt(FILE *stream, const cudalog_told_run *run) {
    cudalog_print_text(stream, "job ", run->of.job, ", ");
    cudalog_print_text(stream, "launch ", run->of.launch, ", ");
    if (run->of.requeue > 0) {
        CUDALOG_PRINT("requeue %d, ", run->of.requeue);
    }
    CUDALOG_PRINT("attempt %d", run->of.attempt);
}

static void put_rest(FILE *stream, size_t count, const cudalog_report_options *options) {
    if (count > options->most_causes) {
        CUDALOG_PRINT("\nAnd %zu more. To see all, add --json PATH and use cudalog report.\n",
                      count - options->most_causes);
    }
}

typedef struct {
    FILE *stream;
    const cudalog_told_run *run;
    const cudalog_style *style;
    const char *lead; /* of the first line, and NULL once that is out */
    bool is_alone;
    size_t errors; /* among the causes */
} page;

static const char *take_lead(page *self) {
    const char *const lead = self->lead;
    self->lead = NULL;
    return lead != NULL ? lead : "";
}

static void put_cause(page *self, size_t index, const char *lead, const cudalog_going *ending) {
    const cudalog_setting setting = {.lead = lead,
                                     .ending = ending,
                                     .is_alone = self->is_alone,
                                     .on_several_hosts = self->run->on_several_hosts,
                                     .has_others = self->errors > 1,
                                     .is_earliest = self->errors > 1 && !self->is_alone &&
                                                    self->run->first != NULL &&
                                                    (int64_t)index == self->run->first_cause};
    cudalog_print_cause(self->stream, self->run->causes.items[index], &setting, self->style);
}

/* Whether a few words in brackets say all that is known of it. */
static bool is_plain(const cudalog_going *ending) {
    return ending != NULL && !ending->unsure && !ending->stopped && ending->victim == NULL &&
           ending->how.reason == 0;
}

/* The index of the cause that is behind the ending, or with none of the gravest error. Else -1. */
static int64_t find_answer(const page *self) {
    const cudalog_told_run *const run = self->run;
    const int64_t index = run->ending != NULL ? run->ending->cause : self->errors != 0 ? 0 : -1;
    return index < (int64_t)run->causes.count ? index : -1;
}

/* What ended the job. Ranks also time out waiting for one that has died, which then comes first. */
static void put_answer(page *self, int64_t answer) {
    FILE *const stream = self->stream;
    const cudalog_told_run *const run = self->run;
    const cudalog_going *const ending = run->ending;
    const cudalog_going *const plain = is_plain(ending) ? ending : NULL;
    const bool has_crash = ending != NULL && ending->crash != NULL;
    const bool hang_leads = run->hint[0] != '\0' || (ending != NULL && ending->victim != NULL);
    const bool words_lead =
        plain != NULL && !has_crash && answer < 0 && cudalog_has_last_words(run);
    if (hang_leads && cudalog_print_hang(stream, run, self->lead, self->style)) {
        take_lead(self);
    }
    if (has_crash) {
        cudalog_print_crash(stream, ending->crash, take_lead(self), plain, self->style);
    }
    if (answer >= 0) {
        put_cause(self, (size_t)answer, take_lead(self), has_crash ? NULL : plain);
    }
    if (words_lead) {
        cudalog_print_last_words(stream, ending, take_lead(self), self->style);
    } else if (ending != NULL && (plain == NULL || (!has_crash && answer < 0))) {
        cudalog_print_ending(stream, run, take_lead(self), self->is_alone, self->style);
    }
    if (!words_lead && run->other_exceptions.count != 0) {
        CUDALOG_PRINT("%s", take_lead(self));
    }
    cudalog_print_exceptions(stream, run, !words_lead, self->style);
    if (!hang_leads && cudalog_print_hang(stream, run, self->lead ? self->lead : "", self->style)) {
        take_lead(self);
    }
}

/* Where there is nothing graver to tell, a warning has a paragraph too. */
static void put_other_causes(page *self, int64_t answer, size_t most) {
    const cudalog_told_run *const run = self->run;
    const bool are_asides = run->ending != NULL || self->errors != 0;
    for (size_t i = 0; i < run->causes.count && i < most; i++) {
        if ((int64_t)i != answer &&
            (!are_asides || run->causes.items[i]->severity == CUDALOG_SEVERITY_ERROR)) {
            put_cause(self, i, are_asides ? "\nAlso: " : "\n", NULL);
        }
    }
    for (size_t i = 0; are_asides && i < run->causes.count && i < most; i++) {
        if ((int64_t)i != answer && run->causes.items[i]->severity != CUDALOG_SEVERITY_ERROR) {
            cudalog_print_warning(self->stream, run->causes.items[i], self->style);
        }
    }
}

static void put_run(FILE *stream, const cudalog_result *result, const cudalog_told_run *run,
                    const char *lead, const cudalog_report_options *options) {
    page self = {stream, run, &options->style, lead, count_processes(result) <= 1, 0};
    CUDALOG_EACH(cause, run->causes) {
        self.errors += cause->severity == CUDALOG_SEVERITY_ERROR;
    }
    const int64_t answer = find_answer(&self);
    const size_t most = options->most_causes;
    const bool is_cut = run->causes.count > most || result->truncated;
    put_answer(&self, answer);
    if (result->runs.count == 1 && (self.lead != NULL || is_cut || self.errors > FEW_ERRORS)) {
        put_totals(stream, result, take_lead(&self), self.style);
    }
    if (result->runs.count == 1 && (run->of.attempt > 0 || run->of.requeue > 0)) {
        CUDALOG_PRINT("This was ");
        put_attempt(stream, run);
        CUDALOG_PRINT(".\n");
    }
    CUDALOG_EACH(error, run->gpu_errors) {
        cudalog_print_text(stream, "On ", error->host, ": ");
        cudalog_print_text(stream, "", error->text, "\n");
    }
    cudalog_print_order(stream, run);
    if (is_cut) {
        cudalog_print_ranks(stream, "CUDA errors on ", run->failed_ranks, "\n");
    }
    cudalog_print_fates(stream, run, options->whole_job);
    put_other_causes(&self, answer, most);
    put_rest(stream, run->causes.count - (answer >= 0 && (size_t)answer >= most), options);
    cudalog_print_inspection(stream, run, "\n", options);
    for (size_t i = 0; i < run->unfinished.count && i < most; i++) {
        cudalog_print_unfinished(stream, run->unfinished.items[i], true, self.style);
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

/* An inspection says nothing of CUDA's errors. */
void cudalog_print_result(FILE *stream, const cudalog_result *result, const char *lead,
                          const cudalog_report_options *options) {
    const cudalog_style *const style = &options->style;
    const bool has_several = result->runs.count != 1;
    if (has_several && !result->only_inspected) {
        put_totals(stream, result,
                   result->runs.count != 0
                       ? cudalog_sprint("%s%zu attempts. ", lead, result->runs.count)
                       : lead,
                   style);
    }
    CUDALOG_EACH(host, result->suspect_hosts) {
        CUDALOG_PRINT("%s", cudalog_colour(style, CUDALOG_RED));
        cudalog_print_text(stream, "Host ", host->host, "");
        CUDALOG_PRINT(" had hardware errors in %zu attempts.%s\n", host->attempts,
                      cudalog_colour(style, CUDALOG_PLAIN));
    }
    CUDALOG_EACH(run, result->runs) {
        if (has_several) {
            CUDALOG_PRINT("\n%s== ", cudalog_colour(style, CUDALOG_BOLD));
            put_attempt(stream, run);
            CUDALOG_PRINT("%s ==%s\n", run->no_failure ? ": no failure" : "",
                          cudalog_colour(style, CUDALOG_PLAIN));
        }
        if (result->only_inspected) {
            cudalog_print_inspection(stream, run, lead, options);
        } else {
            put_run(stream, result, run, has_several ? "" : lead, options);
        }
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
