/* The rules that list an attempt's causes, and say which came first and what ended it. */
#include "command/findings/rules.h"
#include "library/incident/codes.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_OTHER_EXCEPTIONS = 3
};

static cudalog_moment *describe_onset(const cudalog_subject *subject, const cudalog_onset *onset) {
    subject->allowance->was_short |= onset->moment.scope == NULL;
    return cudalog_describe_instant(onset->moment);
}

static void describe_failure(cudalog_cause *cause, const cudalog_fact *fact) {
    const cudalog_record *const sample = &fact->failure->sample;
    cause->text = sample->text;
    cause->role = fact->role;
    cause->source = sample->source;
    cause->code = sample->code > 0 ? (uint32_t)sample->code : 0;
    cause->code_name = sample->code_name;
    cause->api = sample->api;
    cause->cause = sample->cause;
    cause->hint = fact->role == CUDALOG_ROLE_PRIMARY ? sample->hint : "";
    cause->blame = sample->blame;
    cause->sticky = fact->failure->sticky;
    cause->kernel = fact->failure->kernel;
    cause->words = cudalog_or_empty(fact->failure->key.printed);
    const char *const quoted = fact->failure->key.quoted_line;
    cudalog_xid xid;
    if (quoted != NULL && cudalog_parse_xid(quoted, &xid)) {
        cause->xid = cudalog_describe_xid(&xid);
    } else if (quoted != NULL) {
        cause->assertion = cudalog_describe_assertion(quoted);
    } else if (cause->kernel != NULL && cause->code == CUDALOG_CUDA_ERROR_ASSERT) {
        cause->assertion = cudalog_assertion_of_kernel(cause->kernel->symbol);
    }
}

static cudalog_cause *describe_cause(const cudalog_subject *subject, const cudalog_gathered *tally,
                                     bool printed) {
    cudalog_sites *const sites = printed ? subject->sites : NULL;
    cudalog_cause *const cause = CUDALOG_NEW(cudalog_cause);
    describe_failure(cause, tally->first.fact);
    const cudalog_process *const speaker = subject->ending->speaker;
    if (tally == subject->ending->cause && speaker != NULL && speaker->last_words->error != NULL &&
        cause->words[0] == '\0') {
        const cudalog_last_words *const last = speaker->last_words;
        cause->words = last->raised_from[0] != '\0' ? last->raised_from : last->words;
    }
    cause->severity = tally->key.is_error ? CUDALOG_SEVERITY_ERROR : CUDALOG_SEVERITY_WARNING;
    cause->noticed_by_several_calls = tally->several_calls;
    cause->survived = cudalog_was_survived(tally);
    cause->has_outcome = cause->survived || tally->failures != 0;
    cause->ranks = tally->ranks;
    cause->count = tally->count;
    cause->follow_ons = tally->follow_ons;
    cause->retries = tally->retries;
    cause->excused = tally->excused;
    cause->at_least = tally->at_least;
    cause->processes = tally->processes;
    if (subject->ending->failed && tally != subject->ending->cause && tally->is_timed &&
        tally->ran_on_ns != 0 && !tally->at_least) {
        cause->ran_on_seconds = cudalog_seconds_between(0, tally->ran_on_ns);
    }
    cause->first = *describe_onset(subject, &tally->first);
    cause->where = cudalog_describe_site(sites, tally->first.fact->failure->key.site);
    cudalog_add_clues(subject, tally, sites, cause);
    cudalog_diagnose_cause(&tally->first, sites, cause);
    cudalog_add_address(tally->first.moment.process, sites, cause);
    if (cause->code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY) {
        cudalog_judge_memory(cause, tally->gave_up);
    }
    cudalog_fit_hint(cause);
    return cause;
}

void cudalog_list_causes(const cudalog_subject *subject, cudalog_told_run *run) {
    const cudalog_causes *const causes = subject->causes;
    cudalog_allowance *const allowance = subject->allowance;
    for (size_t i = 0; i < causes->map.count; i++) {
        if (i != 0 && allowance->causes == 0) {
            allowance->was_short = true;
            break;
        }
        allowance->causes -= allowance->causes != 0;
        const bool printed =
            i < subject->options->most_causes || causes->list[i] == subject->ending->cause;
        *CUDALOG_PUSH(run->causes) = describe_cause(subject, causes->list[i], printed);
    }
    cudalog_defer_to_sanitizer(causes, run);
}

void cudalog_find_first(const cudalog_subject *subject, cudalog_told_run *run) {
    const cudalog_causes *const causes = subject->causes;
    if (causes->earliest == NULL) {
        return;
    }
    run->first = describe_onset(subject, &causes->earliest->first);
    run->first_cause = (int64_t)cudalog_index_of(causes, causes->earliest);
    if (causes->rival.fact != NULL) {
        run->too_close_to_order = describe_onset(subject, &causes->rival);
        run->times_are_incomplete = causes->rival.fact->form >= CUDALOG_FORM_DRIVER ||
                                    causes->rival.moment.process->writer->key.host[0] == '\0';
    }
    const cudalog_gathered *const gravest = causes->list[0];
    if (gravest->most_serious.fact != causes->earliest->first.fact) {
        run->decisive = describe_onset(subject, &gravest->most_serious);
    }
    /* With no known ending, any error that was not survived may have ended the job. */
    run->cause_may_have_ended_it = subject->ending->failed ? gravest == subject->ending->cause
                                                           : !cudalog_was_survived(gravest);
}

static cudalog_exception *describe_words(const cudalog_subject *subject,
                                         const cudalog_process *process,
                                         const cudalog_last_words *words, uint64_t line) {
    cudalog_exception *const told = CUDALOG_NEW(cudalog_exception);
    told->words = words->words;
    told->raised_from = words->raised_from;
    told->where = cudalog_describe_stacks(subject->sites, words->caller);
    told->is_cuda_error = words->error != NULL;
    told->ran_on = words->ran_on;
    told->first = *cudalog_moment_at(process, line);
    return told;
}

static bool is_listed(const cudalog_told_run *run, const char *words) {
    bool listed = run->ending != NULL && run->ending->exception != NULL &&
                  strcmp(run->ending->exception->words, words) == 0;
    CUDALOG_EACH(other, run->other_exceptions) {
        listed |= strcmp(other->words, words) == 0;
    }
    return listed;
}

/* Those that are CUDA's are among the causes. */
void cudalog_list_other_exceptions(const cudalog_subject *subject, cudalog_told_run *run) {
    const bool has_failed =
        subject->ending->failed ||
        (subject->causes->earliest != NULL && !cudalog_was_survived(subject->causes->list[0]));
    for (size_t i = 0; i < subject->attempt->count; i++) {
        const cudalog_process *const process = subject->attempt->processes[i];
        for (const cudalog_fact *fact = process->facts; fact != process->facts + process->count;
             fact++) {
            const cudalog_last_words *const words = cudalog_observes(fact, CUDALOG_OF_LAST_WORDS)
                                                        ? fact->observation->last_words
                                                        : NULL;
            if (words != NULL && words->error == NULL && !(words->is_consequence && has_failed) &&
                run->other_exceptions.count < MOST_OTHER_EXCEPTIONS &&
                !is_listed(run, words->words)) {
                *CUDALOG_PUSH(run->other_exceptions) =
                    describe_words(subject, process, words, fact->time_ns);
            }
        }
    }
}

/* A rank that timed out is not named as the one that ended it, which would blame a victim. */
void cudalog_say_ending(const cudalog_subject *subject, cudalog_told_run *run) {
    const cudalog_ending *const ending = subject->ending;
    if (!ending->failed) {
        return;
    }
    cudalog_going *const said = ending->process != NULL && !ending->timed_out
                                    ? cudalog_describe_going(ending->process)
                                    : CUDALOG_NEW(cudalog_going);
    said->how = ending->how;
    said->whole_job = ending->process == NULL;
    said->stopped = said->whole_job && cudalog_was_stopped(ending->how);
    said->unsure = ending->unsure;
    said->no_cuda_error = ending->without_error;
    if (said->whole_job && !said->stopped && subject->attempt->end.pid != 0) {
        said->at.pid = subject->attempt->end.pid;
    }
    if (ending->timed_out) {
        said->victim = &cudalog_describe_going(ending->process)->at;
    }
    if (ending->cause != NULL) {
        said->cause = (int64_t)cudalog_index_of(subject->causes, ending->cause);
    }
    if (ending->speaker != NULL) {
        said->exception = describe_words(subject, ending->speaker, ending->speaker->last_words,
                                         ending->speaker->last_words_line);
    }
    if (ending->process != NULL) {
        said->crash = cudalog_find_crash(ending->process, subject->sites);
    }
    run->ending = said;
}
