#include "command/job/steps.h"

/* The processes that a writer may be, by something that it names. */
typedef struct {
    struct candidates_key {
        const void *place; /* a host, a file, or NULL for the only attempt */
        const cudalog_attempt_name *attempt;
        int64_t run;
        const char *label;
        int32_t number; /* a pid or a rank */
        int32_t local_rank;
    } key;
    cudalog_process *process;
    size_t count;
    bool has_sticky;
} candidates;

typedef struct {
    cudalog_facts *facts;
    cudalog_processes *processes;
    const cudalog_attempt_name *only;
    cudalog_map map;
} finder;

static candidates *candidates_of(finder *self, struct candidates_key key) {
    return cudalog_map_get(&self->map, &key, sizeof key, sizeof(candidates));
}

/* With CUDALOG_UNKNOWN, those of any rank. */
static candidates *with_rank(finder *self, int32_t rank) {
    return candidates_of(self, (struct candidates_key){.number = rank});
}

static candidates *with_prefix_of(finder *self, const cudalog_writer *writer) {
    const struct cudalog_writer_key *const key = &writer->key;
    return candidates_of(self, (struct candidates_key){key->file, key->attempt, key->run,
                                                       key->label, key->rank, key->local_rank});
}

static void add_candidate(candidates *list, cudalog_process *process) {
    list->process = process;
    list->count++;
}

static void list_logged_candidates(finder *self) {
    for (size_t i = 0; i < self->processes->logged_count; i++) {
        cudalog_process *const process = self->processes->by_pid[i];
        if (cudalog_leads_with_cuda(process)) {
            add_candidate(with_rank(self, CUDALOG_UNKNOWN), process);
            if (process->rank != CUDALOG_UNKNOWN) {
                add_candidate(with_rank(self, process->rank), process);
            }
        }
    }
    candidates *const any = with_rank(self, CUDALOG_UNKNOWN);
    for (size_t i = 0; i < self->facts->count; i++) {
        const cudalog_fact *const fact = &self->facts->list[i];
        any->has_sticky |= fact->kind == CUDALOG_FACT_FAILURE && cudalog_is_logged(fact->form) &&
                           fact->failure->sticky;
    }
}

static bool is_of_earlier_run(const cudalog_writer *writer) {
    return writer->key.file != NULL && writer->key.run < writer->key.file->last_run;
}

static cudalog_process *find_logged(finder *self, const cudalog_writer *writer,
                                    const cudalog_fact *fact) {
    const int32_t rank = cudalog_rank_of_writer(writer);
    if (writer->key.pid != 0) { /* the time may have whole seconds */
        cudalog_process *const found = cudalog_find_by_pid(
            self->processes, writer->key.host, writer->key.pid, fact->time_ns + CUDALOG_SECOND);
        return found != NULL || fact->form == CUDALOG_FORM_OBSERVED
                   ? found
                   : cudalog_find_in_sandbox(self->processes, writer->key.host, writer->key.pid);
    }
    if (self->only == NULL || is_of_earlier_run(writer) ||
        (rank == CUDALOG_UNKNOWN && fact->form >= CUDALOG_FORM_DRIVER)) {
        return NULL;
    }
    const candidates *const found = with_rank(self, rank);
    return found->count == 1 && (fact->form != CUDALOG_FORM_DUMP || found->has_sticky)
               ? found->process
               : NULL;
}

/* Writers with one host and pid are one process. Under one prefix in one file, so are the lines
 * that name no process and the only process that NCCL names. */
static cudalog_process *find_unlogged(finder *self, const cudalog_writer *writer) {
    candidates *found = with_prefix_of(self, writer);
    if (writer->key.pid != 0 && (found->process == NULL || found->count != 1)) {
        found = candidates_of(
            self, (struct candidates_key){.place = writer->key.host, .number = writer->key.pid});
    }
    if (found->process == NULL) {
        found->process = cudalog_add_process(self->processes, writer);
    }
    return found->process;
}

/* A dump's time is its file's, and NCCL's is in a zone that it does not name. */
static void bring_into_life(cudalog_fact *fact, const cudalog_process *owner) {
    const bool is_rough = fact->form == CUDALOG_FORM_DUMP || fact->form == CUDALOG_FORM_LIBRARY;
    if (is_rough && fact->time_ns < CUDALOG_NO_TIME && owner->has_start) {
        fact->time_ns = fact->time_ns > owner->begin_ns ? fact->time_ns : owner->begin_ns;
        fact->time_ns =
            owner->ended && fact->time_ns > owner->end_ns ? owner->end_ns : fact->time_ns;
    }
}

static void give(finder *self, cudalog_fact *fact, const cudalog_writer *writer) {
    cudalog_process *owner = find_logged(self, writer, fact);
    owner = owner != NULL ? owner : find_unlogged(self, writer);
    fact->owner = owner->number;
    owner->dumped |= fact->form == CUDALOG_FORM_DUMP;
    owner->reports_errors |= fact->form == CUDALOG_FORM_DRIVER || fact->form == CUDALOG_FORM_BARE;
    bring_into_life(fact, owner);
}

void cudalog_find_owners(cudalog_facts *facts, cudalog_processes *processes,
                         const cudalog_attempt_name *only) {
    finder self = {facts, processes, only, {0}};
    bool listed = false;
    for (size_t i = 0; i < facts->writer_count; i++) {
        const cudalog_writer *const writer = facts->writers[i];
        if (writer->key.file != NULL && writer->key.pid != 0) {
            with_prefix_of(&self, writer)->count++;
        } else if (writer->key.file != NULL && !listed) {
            list_logged_candidates(&self);
            listed = true;
        }
    }
    /* Those that name no pid go first, for the others to find. */
    for (int names_pid = 0; names_pid < 2; names_pid++) {
        for (cudalog_fact *fact = facts->list; fact != facts->list + facts->count; fact++) {
            if (!cudalog_is_logged(fact->form) && !fact->is_owned &&
                (facts->writers[fact->owner]->key.pid != 0) == names_pid) {
                give(&self, fact, facts->writers[fact->owner]);
                fact->is_owned = true;
            }
        }
    }
    for (size_t i = processes->logged_count; i < processes->count; i++) {
        cudalog_process *const process = processes->list[i];
        const struct cudalog_writer_key *const key = &process->writer->key;
        const bool joins = only != NULL && !is_of_earlier_run(process->writer) &&
                           (process->rank != CUDALOG_UNKNOWN || !process->reports_errors);
        process->attempt.number = (int32_t)key->run;
        process->in_named_attempt = joins || key->attempt != NULL;
        if (process->in_named_attempt) {
            process->attempt = joins ? *only : *key->attempt;
        }
    }
    cudalog_map_free(&self.map);
}
