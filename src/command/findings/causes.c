#include "command/findings/causes.h"

#include "command/common/array.h"
#include "command/common/terminal.h"
#include "command/findings/fates.h"
#include "command/findings/folding.h"
#include "library/record/kernel_name.h"

#include <stdlib.h>

enum {
    CLOCK_DIFFERENCE_US = 100000, /* between two hosts, even with NTP */
    LONGEST_DYING_US = 60000000   /* a process that goes on for longer was not ended by an error */
};

typedef struct {
    const cudalog_job *job;
    const cudalog_attempt *attempt;
    cudalog_sites *sites;
    cudalog_causes *causes;
    uint64_t *fatal_us; /* when each sticky or hardware failure first struck, in order */
    size_t fatal_count;
} gathering;

/* A time that also sorts by its clock. */
static uint64_t sortable(cudalog_clock_kind clock, uint64_t time_ns) {
    return (uint64_t)clock << 60 |
           (clock == CUDALOG_CLOCK_LINE_NUMBER ? time_ns - CUDALOG_NO_TIME : time_ns / 1000);
}

static int compare_times(const cudalog_onset *one, const cudalog_onset *other) {
    CUDALOG_DECIDE(one->order_us, other->order_us);
    CUDALOG_DECIDE(one->place, other->place);
    return CUDALOG_ORDER(one->fact, other->fact);
}

static int compare_weights(const cudalog_onset *one, const cudalog_onset *other) {
    CUDALOG_DECIDE(one->weight, other->weight);
    CUDALOG_DECIDE(one->listed_us, other->listed_us);
    return compare_times(one, other);
}

static int by_weight(const void *one, const void *other) {
    return compare_weights(&(*(cudalog_gathered *const *)one)->most_serious,
                           &(*(cudalog_gathered *const *)other)->most_serious);
}

static int by_value(const void *one, const void *other) {
    return CUDALOG_ORDER(*(const uint64_t *)one, *(const uint64_t *)other);
}

const void *cudalog_launch_identity(cudalog_map *store, cudalog_sites *sites,
                                    const cudalog_clue *launch) {
    if (launch == NULL) {
        return NULL;
    }
    char name[CUDALOG_KERNEL_NAME_SIZE];
    cudalog_shorten_kernel_name(launch->words, name);
    const void *const parts[] = {cudalog_map_string(store, name, sizeof name),
                                 cudalog_work_name(launch->work),
                                 cudalog_site_identity(sites, launch->site)};
    return cudalog_map_bytes(store, parts, sizeof parts);
}

/* Processes that are not ranks of one job may be unrelated programs, with faults of their own. */
static cudalog_gathered *cause_of(const gathering *self, const cudalog_process *process,
                                  const cudalog_fact *fact) {
    const cudalog_failure *const failure = fact->failure;
    struct cudalog_cause_key key = {.code = failure->sample.code,
                                    .is_error = cudalog_is_error(self->job, process, fact)};
    key.launch = cudalog_launch_identity(&self->causes->launches, self->sites,
                                         cudalog_only_launch(failure->key.clues));
    if (!failure->sticky || (process->rank == CUDALOG_UNKNOWN && cudalog_has_own_log(process))) {
        key.words = failure->key.words;
        key.site = cudalog_site_identity(self->sites, failure->key.site);
        key.role = fact->role;
        key.severity = (uint8_t)failure->key.severity;
        key.source = (uint8_t)failure->key.source;
    }
    return cudalog_map_get(&self->causes->map, &key, sizeof key, sizeof(cudalog_gathered));
}

static cudalog_onset onset_of(const gathering *self, size_t place, const cudalog_fact *fact) {
    const cudalog_process *const process = self->attempt->processes[place];
    const cudalog_weight weight =
        fact->failure->kernel != NULL                        ? CUDALOG_WEIGHT_KERNEL_FAULT
        : !cudalog_is_error(self->job, process, fact)        ? CUDALOG_WEIGHT_WARNING
        : cudalog_fate_of(process) == CUDALOG_FATE_SUCCEEDED ? CUDALOG_WEIGHT_SURVIVED
                                                             : CUDALOG_WEIGHT_ERROR;
    return (cudalog_onset){cudalog_instant_of(process, fact), fact, place, weight, 0, 0};
}

/* A dump is written some time after the call that noticed its fault. */
static void date_from(cudalog_instant *fault, const cudalog_fact *noticed) {
    if (noticed != NULL) {
        fault->clock = CUDALOG_CLOCK_UTC;
        fault->time_ns = noticed->time_ns < fault->time_ns ? noticed->time_ns : fault->time_ns;
        fault->scope = noticed->scope;
    }
}

typedef struct {
    void (*on_onset)(gathering *self, cudalog_gathered *cause, cudalog_onset *onset);
    bool counts;
} walk;

static void count(gathering *self, cudalog_gathered *cause, const cudalog_process *process,
                  const cudalog_fact *fact, const cudalog_fact *root) {
    const bool follows = root != fact;
    const bool retries = follows && !fact->failure->sticky && cudalog_is_allocators(fact->failure);
    *(retries ? &cause->retries : follows ? &cause->follow_ons : &cause->count) += fact->count;
    cause->gave_up = retries && fact->failure->key.site != root->failure->key.site;
    if (retries && process == cause->first.moment.process) {
        cause->last_try = fact;
    }
    /* The last count is told at exit. Only an end line shows that the process got that far. */
    cause->at_least |= fact->held_back && process->start.promises_end && !process->wrote_end;
    if (!follows) {
        const void *const site = cudalog_site_identity(self->sites, fact->failure->key.site);
        cause->several_calls |=
            cause->last_words != NULL &&
            (cause->last_words != fact->failure->key.words || cause->last_site != site);
        cause->last_words = fact->failure->key.words;
        cause->last_site = site;
    }
}

/* When the failures that were held back happened is not known. */
static void note_time(const cudalog_process *process, cudalog_gathered *cause,
                      const cudalog_fact *fact) {
    if (process->end_is_timed && cudalog_is_logged(fact->form)) {
        const uint64_t ran_on_ns = fact->held_back || fact->time_ns > process->end_ns
                                       ? 0
                                       : process->end_ns - fact->time_ns;
        cause->ran_on_ns =
            cause->is_timed && cause->ran_on_ns < ran_on_ns ? cause->ran_on_ns : ran_on_ns;
        cause->is_timed = true;
    }
}

static void note_error(cudalog_errors *errors, const cudalog_gathered *cause,
                       const cudalog_fact *root, const cudalog_fact *fact) {
    if (errors->fatal == NULL && (root->failure->sticky || root->failure->kernel != NULL)) {
        errors->fatal = cause;
        errors->fatal_fact = root;
    }
    const bool is_drivers_own = errors->last != NULL &&
                                errors->last->key.source == CUDALOG_SOURCE_DRIVER &&
                                cudalog_is_from_library(root->failure) &&
                                (!cudalog_is_logged(fact->form) ||
                                 fact->time_ns < errors->last_fact->time_ns + CUDALOG_SECOND);
    if (!is_drivers_own && !fact->held_back) {
        errors->last = cause;
        errors->last_fact = fact;
    }
}

/* Ranks that are stopped together miss each other for a moment. */
static bool was_being_stopped(const cudalog_process *process, const cudalog_fact *fact) {
    return cudalog_fate_of(process) == CUDALOG_FATE_STOPPED && process->end_is_timed &&
           cudalog_is_logged(fact->form) && process->end_ns < fact->time_ns + 5 * CUDALOG_SECOND;
}

static void walk_process(gathering *self, size_t place, walk how) {
    const cudalog_process *const process = self->attempt->processes[place];
    uint32_t *const roots = cudalog_find_roots(process);
    const cudalog_fact *noticed = NULL;
    uint64_t latest_us = 0;
    const cudalog_fact *last_root = NULL; /* in a flood, the next is like it */
    cudalog_gathered *cause = NULL;
    for (size_t i = 0; i < process->count; i++) {
        const cudalog_fact *const fact = &process->facts[i];
        const cudalog_fact *const root = &process->facts[roots[i]];
        if (fact->kind != CUDALOG_FACT_FAILURE || root->role == CUDALOG_ROLE_ROUTINE) {
            self->causes->routine +=
                how.counts && fact->kind == CUDALOG_FACT_FAILURE ? fact->count : 0;
            continue;
        }
        if (root->failure->lost_peer &&
            (self->causes->has_culprit || was_being_stopped(process, root))) {
            self->causes->lost_peers += how.counts ? fact->count : 0;
            continue;
        }
        self->causes->errors[place].any |= cudalog_is_error(self->job, process, root);
        if (fact->count == 0) {
            continue;
        }
        if (noticed == NULL && root->form == CUDALOG_FORM_DUMP && cudalog_is_logged(fact->form)) {
            noticed = fact;
        }
        if (last_root == NULL || root->failure != last_root->failure ||
            root->role != last_root->role || root->form != last_root->form) {
            cause = cause_of(self, process, root);
        }
        last_root = root;
        if (root == fact && cause->last_process != process) {
            cudalog_onset onset = onset_of(self, place, fact);
            date_from(&onset.moment, fact->form == CUDALOG_FORM_DUMP ? noticed : NULL);
            onset.order_us = sortable(onset.moment.clock, onset.moment.time_ns);
            if (fact->form != CUDALOG_FORM_DUMP && fact->form != CUDALOG_FORM_LIBRARY) {
                onset.order_us = latest_us =
                    onset.order_us > latest_us ? onset.order_us : latest_us;
            }
            onset.listed_us = onset.order_us;
            how.on_onset(self, cause, &onset);
            cause->last_process = process;
        }
        if (how.counts) {
            count(self, cause, process, fact, root);
            note_time(process, cause, fact);
        }
        if (how.counts && cause->key.is_error) {
            note_error(&self->causes->errors[place], cause, root, fact);
        }
    }
    free(roots);
}

static void walk_attempt(gathering *self, walk how) {
    for (size_t place = 0; place < self->attempt->count; place++) {
        walk_process(self, place, how);
    }
}

static void add_process(gathering *self, cudalog_gathered *cause, cudalog_onset *onset) {
    const cudalog_process *const process = onset->moment.process;
    if (cause->processes == 0) {
        cause->first = cause->most_serious = *onset;
    }
    cause->first = compare_times(onset, &cause->first) < 0 ? *onset : cause->first;
    cause->most_serious =
        compare_weights(onset, &cause->most_serious) < 0 ? *onset : cause->most_serious;
    cudalog_add_rank(&cause->ranks, process->rank);
    cause->processes++;
    cause->excused |= cudalog_is_excused(self->job, process, onset->fact->failure);
    cause->survivors += cudalog_fate_of(process) == CUDALOG_FATE_SUCCEEDED;
    cause->failures += cudalog_fate_of(process) == CUDALOG_FATE_FAILED;
}

typedef struct {
    const uint64_t *fatal_us;
    uint64_t until_us;
} search;

static bool struck_by_then(const void *context, size_t index) {
    const search *const wanted = context;
    return wanted->fatal_us[index] <= wanted->until_us;
}

/* An ordinary error that a job outlived by over a minute is unlikely to have ended it. So it is
 * listed after a fatal one that came that much later, unless its own process is known to have ended
 * in between. */
static void put_after_fatal(const gathering *self, cudalog_onset *onset) {
    const cudalog_process *const process = onset->moment.process;
    const cudalog_clock_kind clock = onset->moment.clock;
    const search life = {self->fatal_us, process->end_is_timed && clock == CUDALOG_CLOCK_UTC
                                             ? sortable(clock, process->end_ns)
                                             : sortable(clock, CUDALOG_NO_TIME - 1)};
    const size_t before = cudalog_count_leading(self->fatal_count, struck_by_then, &life);
    if (self->fatal_us != NULL && before != 0 &&
        self->fatal_us[before - 1] > onset->order_us + LONGEST_DYING_US) {
        onset->listed_us = self->fatal_us[before - 1] + 1;
    }
}

/* The driver's own lines name no host and no day, so beside one of those the order is never sure.
 */
static bool is_rival(const cudalog_onset *first, const cudalog_onset *other) {
    const cudalog_process *const process = other->moment.process;
    if (other->fact->form >= CUDALOG_FORM_DRIVER || process->writer->key.host[0] == '\0') {
        return process != first->moment.process;
    }
    return process->writer->key.host != first->moment.process->writer->key.host &&
           other->order_us - first->order_us <= CLOCK_DIFFERENCE_US;
}

static void place_in_list(gathering *self, cudalog_gathered *cause, cudalog_onset *onset) {
    cudalog_causes *const causes = self->causes;
    if (onset->weight == CUDALOG_WEIGHT_ERROR && !cudalog_is_fatal(onset->fact->failure) &&
        onset->moment.clock <= CUDALOG_CLOCK_TIME_OF_DAY) {
        put_after_fatal(self, onset);
    }
    if (cause->most_serious.fact == NULL || compare_weights(onset, &cause->most_serious) < 0) {
        cause->most_serious = *onset;
    }
    if (cause->key.is_error && is_rival(&causes->earliest->first, onset) &&
        (causes->rival.fact == NULL || compare_times(onset, &causes->rival) < 0)) {
        causes->rival = *onset;
    }
}

static void find_earliest_and_fatal(gathering *self) {
    cudalog_causes *const causes = self->causes;
    for (size_t i = 0; i < causes->map.count; i++) {
        cudalog_gathered *const cause = causes->list[i];
        if (cause->most_serious.weight == CUDALOG_WEIGHT_ERROR &&
            cudalog_is_fatal(cause->most_serious.fact->failure)) {
            *CUDALOG_APPEND(self->fatal_us, self->fatal_count) = cause->most_serious.order_us;
        }
        if (cause->key.is_error && (causes->earliest == NULL ||
                                    compare_times(&cause->first, &causes->earliest->first) < 0)) {
            causes->earliest = cause;
        }
        cause->most_serious.fact = NULL; /* to be found again, now that the fatal ones are known */
        cause->last_process = NULL;
    }
    cudalog_sort(self->fatal_us, self->fatal_count, sizeof *self->fatal_us, by_value);
}

void cudalog_gather_causes(const cudalog_job *job, const cudalog_attempt *attempt,
                           cudalog_sites *sites, cudalog_causes *out) {
    *out = (cudalog_causes){.errors = cudalog_must(calloc(attempt->count, sizeof(cudalog_errors)))};
    gathering self = {.job = job, .attempt = attempt, .sites = sites, .causes = out};
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        const cudalog_fate fate = cudalog_fate_of(process);
        out->has_culprit |= (fate == CUDALOG_FATE_FAILED || fate == CUDALOG_FATE_GONE ||
                             cudalog_had_fault(process)) &&
                            process->launched == NULL && !process->start.without_cuda &&
                            !cudalog_lost_peer(process) &&
                            (process->last_words == NULL || !process->last_words->is_consequence) &&
                            !cudalog_is_nameless_writer(process);
    }
    walk_attempt(&self, (walk){add_process, true});

    out->list = (cudalog_gathered **)cudalog_map_list(&out->map);
    find_earliest_and_fatal(&self);
    walk_attempt(&self, (walk){place_in_list, false});
    free(self.fatal_us);
    cudalog_sort(out->list, out->map.count, sizeof(cudalog_gathered *), by_weight);
}

void cudalog_causes_free(cudalog_causes *causes) {
    free(causes->list);
    free(causes->errors);
    cudalog_map_free(&causes->map);
    cudalog_map_free(&causes->launches);
}
