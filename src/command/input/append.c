#include "command/input/dumps.h"
#include "command/input/parts.h"
#include "command/input/prefix.h"
#include "library/base/scan.h"
#include "library/incident/line.h"

#include <string.h>

static const cudalog_attempt_name *keep_attempt(cudalog_facts *facts, cudalog_attempt_name name) {
    name.job = cudalog_map_string(&facts->names, name.job, CUDALOG_LONGEST_NAME);
    return cudalog_map_bytes(&facts->names, &name, sizeof name);
}

static cudalog_writer *writer_of(cudalog_appender *self, const cudalog_entry *entry) {
    const cudalog_speaker *const speaker = &entry->speaker;
    const struct cudalog_writer_key key = {
        .host = entry->host,
        .label = speaker->label,
        .file = cudalog_is_logged(entry->form) ? NULL : self->file,
        .attempt = entry->is_stray ? keep_attempt(self->facts, entry->attempt) : NULL,
        .run = entry->run,
        .pid = entry->record.pid,
        .rank = speaker->rank,
        .local_rank = speaker->local_rank,
        .prefix_is_weak = speaker->is_weak};
    const struct cudalog_writer_key *const last = self->writer != NULL ? &self->writer->key : NULL;
    if (last == NULL || last->pid != key.pid || last->rank != key.rank || last->file != key.file ||
        last->attempt != key.attempt || last->run != key.run ||
        last->local_rank != key.local_rank || last->prefix_is_weak != key.prefix_is_weak ||
        strcmp(last->host, key.host) != 0 || strcmp(last->label, key.label) != 0) {
        self->writer = cudalog_find_writer(self->facts, key);
        self->file->writers += self->writer->file != self->file;
    }
    return self->writer;
}

static const cudalog_attempt_name *attempt_of(cudalog_facts *facts, const cudalog_writer *writer,
                                              const cudalog_entry *entry) {
    const cudalog_attempt_name *const last = writer->attempt;
    const cudalog_attempt_name name = entry->attempt;
    if (entry->kind != CUDALOG_FACT_START && entry->form != CUDALOG_FORM_TEXT) {
        return NULL;
    }
    if (last != NULL && last->number == name.number && last->requeue == name.requeue &&
        strcmp(last->job, name.job) == 0) {
        return last;
    }
    return keep_attempt(facts, name);
}

/* Sets what only the order of a file shows, since sorting will lose it. */
static void note_order(cudalog_writer *writer, const cudalog_input_file *file, cudalog_fact *fact) {
    const bool is_json = cudalog_is_json(fact->form);
    const uint64_t sequence = fact->kind != CUDALOG_FACT_NOTICE ? fact->sequence : 0;
    const bool goes_on = writer->file == file && writer->is_json == is_json &&
                         (sequence == 0 || sequence >= writer->sequence) &&
                         (is_json || fact->attempt == writer->attempt);
    if (!goes_on || fact->kind == CUDALOG_FACT_START) {
        writer->sequence = writer->time_ns = 0;
    }
    writer->stretches += !goes_on;
    fact->stretches = 1U << writer->stretches % CUDALOG_STRETCH_BITS;
    writer->file = file;
    writer->is_json = is_json;
    writer->attempt = fact->attempt;
    fact->backdated = (sequence != 0 || fact->kind == CUDALOG_FACT_END) &&
                      cudalog_is_logged(fact->form) && fact->time_ns < writer->time_ns;
    writer->sequence = sequence != 0 ? sequence : writer->sequence;
    writer->time_ns = fact->time_ns > writer->time_ns ? fact->time_ns : writer->time_ns;
}

/* Text has no numbers for messages. Those of one microsecond keep their order in its nanoseconds,
 * where a line that was written twice over gets one place. */
static void keep_order(cudalog_writer *writer, const cudalog_record *message, cudalog_fact *fact) {
    const uint64_t hash = (uintptr_t)fact->message + (uint64_t)message->tid;
    if (fact->time_ns == writer->message_ns / 1000 * 1000) {
        fact->time_ns = writer->message_ns + (hash != writer->message_hash);
    }
    writer->message_ns = fact->time_ns;
    writer->message_hash = hash;
}

static void set_start(cudalog_facts *facts, cudalog_fact *fact, cudalog_start start) {
    size_t count = 0;
    while (start.parents[count] != 0) {
        count++;
    }
    start.parents = cudalog_map_bytes(&facts->names, start.parents, (count + 1) * sizeof(int32_t));
    fact->start = cudalog_map_bytes(&facts->names, &start, sizeof start);
}

#define NOTICED "This call only noticed it, and the context is lost."

/* Up to 1.2, only the hint told of an incident's circumstances. These sentences are those of stored
 * logs, so they stay when today's are reworded. */
static uint32_t circumstances_in(const char *hint) {
    if (cudalog_starts_with(hint, "CUDA_VISIBLE_DEVICES is empty or -1, which hides every GPU")) {
        return CUDALOG_GPUS_HIDDEN;
    }
    const bool launched_it = cudalog_starts_with(hint, "A kernel that this call launched ");
    const char *const noticed =
        cudalog_starts_with(hint, "An earlier kernel ") ? strstr(hint, NOTICED) : NULL;
    const bool dumps_on =
        strstr(hint, "--kernel-faults") == NULL &&
        (launched_it || (noticed != NULL && (strcmp(noticed, NOTICED) == 0 ||
                                             strstr(noticed, "cudalog run --track") != NULL)));
    return (launched_it ? CUDALOG_LAUNCHED_IT : 0U) | (dumps_on ? CUDALOG_DUMPS_ON : 0U);
}

static void set_failure(const cudalog_appender *self, cudalog_fact *fact, cudalog_entry *entry) {
    cudalog_record *const incident = &entry->record;
    if (incident->circumstances == 0) {
        incident->circumstances = circumstances_in(incident->hint);
    }
    if (self->rules->environment.count != 0 && cudalog_is_routine(self->rules, incident)) {
        incident->role = CUDALOG_ROLE_ROUTINE;
    }
    if (incident->role == CUDALOG_ROLE_ROUTINE) { /* it is only counted */
        incident->call_site_depth = incident->python_depth = 0;
        incident->tracked = NULL;
    } else if (entry->unended && incident->call_site_depth != 0) {
        incident->call_site_depth--; /* its offset may have lost digits */
    }
    cudalog_set_incident(self->facts, fact, incident);
    if (entry->printed != NULL) {
        const cudalog_printed_error *const error = entry->printed;
        fact->failure = cudalog_add_to_failure(
            &self->facts->failures, fact->failure,
            (struct cudalog_failure_key){
                .quoted_line = error->quoted_line[0] != '\0' ? error->quoted_line : NULL,
                .printed = error->words[0] != '\0' ? error->words : NULL});
    }
    fact->assembled = entry->form == CUDALOG_FORM_PRINTED;
    const uint64_t distance = incident->sequence - incident->root;
    if (incident->role == CUDALOG_ROLE_FOLLOW_ON && cudalog_is_logged(entry->form)) {
        fact->root_distance = distance < UINT32_MAX ? (uint32_t)distance : 0;
    }
}

static cudalog_form form_of_messages(cudalog_form form) {
    return form == CUDALOG_FORM_JSON   ? CUDALOG_FORM_JSON_MESSAGES
           : form == CUDALOG_FORM_TEXT ? CUDALOG_FORM_TEXT_MESSAGES
                                       : form;
}

/* Of the messages that were held back, only the result lines count failures. */
static void set_notice(cudalog_facts *facts, cudalog_fact *fact, const cudalog_entry *entry) {
    fact->count = entry->record.count;
    fact->sequence = entry->notice.sequence;
    fact->other_causes = entry->notice.other_causes;
    fact->until_ns = fact->time_ns;
    cudalog_line line;
    cudalog_line_parse(entry->record.cause, strlen(entry->record.cause), CUDALOG_SEVERITY_ERROR,
                       &line);
    if (line.shape == CUDALOG_SHAPE_RESULT) {
        cudalog_record call = cudalog_blank;
        call.time_ns = fact->time_ns;
        call.api = line.api;
        call.code = line.code;
        fact->failure = cudalog_keep_failure(&facts->failures, &call, &fact->wording);
        fact->sequence = 0;
    } else if (entry->notice.of_messages) {
        fact->sequence++; /* that of the incident which follows a result line */
    } else {
        return;
    }
    fact->form = (uint8_t)form_of_messages(entry->form);
    fact->other_causes = false;
}

/* Equal ones share one copy. */
static const cudalog_observation *keep_observation(cudalog_facts *facts, cudalog_observation seen) {
    cudalog_shape_of *const shape = cudalog_shape_of_topic(seen.of);
    const char *const spelling = cudalog_map_string(
        &facts->names, shape != NULL ? cudalog_spell(shape, seen.any) : "", SIZE_MAX);
    const uint64_t key[] = {seen.of, (uintptr_t)spelling};
    struct {
        uint64_t key[2];
        cudalog_observation kept;
    } *const known = cudalog_map_get(&facts->observations, key, sizeof key, sizeof *known);
    if (known->kept.spelling == NULL) {
        cudalog_pool *const before = cudalog_use_pool(&facts->observations.pool);
        known->kept = (cudalog_observation){
            seen.of, {shape != NULL ? cudalog_from_spelling(shape, spelling) : NULL}, spelling};
        if (seen.of == CUDALOG_OF_RUN) {
            *CUDALOG_PUSH(facts->runs) = known->kept.run;
        }
        cudalog_use_pool(before);
    }
    return &known->kept;
}

void cudalog_append_entry(cudalog_appender *self, cudalog_entry *entry) {
    cudalog_facts *const facts = self->facts;
    if (!cudalog_find_room(facts)) {
        return;
    }
    if (entry->kind == CUDALOG_FACT_OBSERVATION && entry->observation.of == CUDALOG_OF_DUMP) {
        cudalog_append_dump(facts, entry->observation.dump, entry->record.time_ns);
        return;
    }
    if (entry->kind == CUDALOG_FACT_OBSERVATION && entry->observation.of == CUDALOG_OF_RUN) {
        keep_observation(facts, entry->observation);
        return;
    }
    const cudalog_record *const record = &entry->record;
    cudalog_writer *const writer = writer_of(self, entry);
    cudalog_fact *const fact =
        cudalog_add_fact(facts, writer, entry->kind, entry->form, record->time_ns);
    self->entries++;
    fact->sequence = cudalog_is_logged(entry->form) ? record->sequence : self->entries;
    fact->attempt = attempt_of(facts, writer, entry);
    fact->count = entry->repeats;
    fact->unended = entry->unended;
    note_order(writer, self->file, fact);
    switch (entry->kind) {
    case CUDALOG_FACT_START:
        set_start(facts, fact, entry->start);
        break;
    case CUDALOG_FACT_FAILURE:
        set_failure(self, fact, entry);
        break;
    case CUDALOG_FACT_NOTICE:
        set_notice(facts, fact, entry);
        break;
    case CUDALOG_FACT_END:
        fact->exit_status = entry->exit_status;
        break;
    case CUDALOG_FACT_OBSERVATION:
        fact->observation = keep_observation(facts, entry->observation);
        /* These two show no process. */
        fact->count = entry->observation.of != CUDALOG_OF_JOB_END &&
                      (entry->observation.of != CUDALOG_OF_LAST_WORDS ||
                       !cudalog_is_anonymous(&entry->speaker));
        fact->sequence = 0; /* its time and words tell a copy, wherever it stands in a file */
        break;
    case CUDALOG_FACT_MESSAGE:
        fact->form = (uint8_t)form_of_messages(entry->form);
        fact->tid = record->tid;
        cudalog_set_message(
            &facts->messages, fact,
            (cudalog_message){record->text, record->api, record->severity, record->source},
            record->scope);
        if (fact->form == CUDALOG_FORM_TEXT_MESSAGES) {
            keep_order(writer, record, fact);
        }
        break;
    }
}
