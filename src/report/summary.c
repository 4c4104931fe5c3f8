/* Finds the process that each entry belongs to, and assembles messages into incidents. */
#include "report/summary.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "os/clock.h"
#include "report/terminal.h"

#include <stdlib.h>

enum {
    LONGEST_NAME = 255
};
#define DAY (86400 * CUDALOG_SECOND)

cudalog_summary *cudalog_summary_create(const cudalog_rule_set *rules) {
    cudalog_summary *const summary = cudalog_must(calloc(1, sizeof *summary));
    for (size_t i = 0; i < CUDALOG_MOST_WAITING; i++) {
        summary->waiting[i].pending = &summary->pendings[i];
    }
    if (rules != NULL) {
        cudalog_rule_set_copy(&summary->rules.environment, rules);
    }
    return summary;
}

void cudalog_summary_begin_file(cudalog_summary *summary, const char *label) {
    summary->file++;
    summary->label = cudalog_table_string(&summary->table, label != NULL ? label : "", PATH_MAX);
}

/* The time of its first entry tells apart the processes that had the same place. */
static cudalog_process *process_at(cudalog_summary *summary, const cudalog_entry *entry,
                                   uint64_t place) {
    const uint64_t key =
        cudalog_hash_word(cudalog_hash_word(CUDALOG_KEY_PROCESS, place), entry->record.time_ns);
    cudalog_process *const process = cudalog_table_get(&summary->table, key, sizeof *process);
    if (process != NULL && process->host == NULL) {
        *process = (cudalog_process){
            .next = summary->processes,
            .host = cudalog_table_string(&summary->table, entry->host, LONGEST_NAME),
            .job = "",
            .label = summary->label,
            .pid = entry->record.pid,
            .rank = entry->rank,
            .attempt = entry->attempt,
            .world_size = CUDALOG_UNKNOWN,
            .file = summary->file,
            .dated = entry->format != CUDALOG_LOG_DRIVER};
        summary->processes = process;
    }
    return process;
}

static cudalog_view view_of(const cudalog_entry *entry) {
    const bool json = entry->format == CUDALOG_LOG_JSON;
    if (entry->record.kind == CUDALOG_KIND_MESSAGE) {
        return json ? CUDALOG_JSON_MESSAGES : CUDALOG_TEXT_MESSAGES;
    }
    return json ? CUDALOG_JSON_INCIDENTS : CUDALOG_TEXT_INCIDENTS;
}

/* A restarted container has the same host name and process id as before. It shows in a start line
 * with another time, in another attempt, or in a sequence that begins again as time goes on. */
static bool is_another_process(const cudalog_process *process, const cudalog_entry *entry) {
    const cudalog_record *const record = &entry->record;
    if (entry->is_start) {
        const bool in_json = process->streams[CUDALOG_JSON_INCIDENTS] != NULL ||
                             process->streams[CUDALOG_JSON_MESSAGES] != NULL;
        return process->start_ns != 0 ? process->start_ns != record->time_ns
                                      : in_json || (process->attempt > 0) != (entry->attempt > 0);
    }
    const cudalog_stream *const stream = process->streams[view_of(entry)];
    const int32_t attempt = process->attempt > 0 ? process->attempt : CUDALOG_UNKNOWN;
    return (entry->format == CUDALOG_LOG_TEXT && entry->attempt != attempt) ||
           (stream != NULL && record->sequence != 0 && record->sequence <= stream->last_sequence &&
            record->time_ns > stream->last_ns);
}

static cudalog_process *process_of(cudalog_summary *summary, const cudalog_entry *entry) {
    const bool named = entry->format != CUDALOG_LOG_DRIVER;
    uint64_t place = cudalog_hash_string(CUDALOG_KEY_PLACE, entry->host);
    place = cudalog_hash_word(place, named ? (uint64_t)entry->record.pid : ~summary->file);
    place = cudalog_hash_word(place, (uint64_t)entry->rank);
    struct {
        cudalog_process *process;
    } *const latest = cudalog_table_get(&summary->table, place, sizeof *latest);
    if (latest == NULL) {
        return NULL;
    }
    if (latest->process == NULL || is_another_process(latest->process, entry)) {
        latest->process = process_at(summary, entry, place);
    }
    return latest->process;
}

static void on_incident(void *context, const cudalog_emitted *emitted) {
    cudalog_summary *const summary = context;
    cudalog_tally_incident(summary, summary->assembling, emitted->incident);
}

static cudalog_stream *stream_of(cudalog_summary *summary, cudalog_process *process,
                                 cudalog_view view) {
    if (process->streams[view] == NULL) {
        const bool of_messages = view >= CUDALOG_JSON_MESSAGES;
        const uint64_t key =
            cudalog_hash_word(cudalog_hash_word(CUDALOG_KEY_STREAM, (uintptr_t)process), view);
        cudalog_stream *const stream = cudalog_table_get(
            &summary->table, key, sizeof *stream + (of_messages ? sizeof(cudalog_assembler) : 0));
        if (stream != NULL) {
            stream->process = process;
        }
        if (stream != NULL && of_messages) {
            stream->assembler[0] = (cudalog_assembler){
                .rules = &summary->rules, .emit = on_incident, .context = summary};
        }
        process->streams[view] = stream;
    }
    return process->streams[view];
}

/* Emits the lines that wait there, if any, and frees the place. */
static void stop_waiting(cudalog_summary *summary, size_t index) {
    const struct cudalog_waiting done = summary->waiting[index];
    summary->assembling = done.stream;
    cudalog_assemble_rest(done.stream->assembler, done.pending);
    summary->waiting_count--;
    memmove(&summary->waiting[index], &summary->waiting[index + 1],
            (summary->waiting_count - index) * sizeof done);
    summary->waiting[summary->waiting_count] = done;
}

static void assemble(cudalog_summary *summary, cudalog_stream *stream,
                     const cudalog_record *message) {
    char text[CUDALOG_LINE_SIZE];
    cudalog_copy_string(text, sizeof text, message->text);
    cudalog_record line = *message;
    line.text = text;
    line.length = strlen(text);

    size_t index = 0;
    while (index < summary->waiting_count &&
           (summary->waiting[index].stream != stream || summary->waiting[index].tid != line.tid)) {
        index++;
    }
    if (index == CUDALOG_MOST_WAITING) {
        stop_waiting(summary, 0); /* the one that has waited longest */
        index--;
    }
    struct cudalog_waiting *const waiting = &summary->waiting[index];
    summary->waiting_count += index == summary->waiting_count;
    waiting->stream = summary->assembling = stream;
    waiting->tid = line.tid;
    cudalog_assemble(stream->assembler, waiting->pending, &line,
                     &(const cudalog_line_facts){.clock_ns = line.time_ns});
    if (waiting->pending->lines == 0) {
        stop_waiting(summary, index);
    }
}

void cudalog_summary_add(cudalog_summary *summary, cudalog_entry *entry) {
    cudalog_record *const record = &entry->record;
    cudalog_process *const process = process_of(summary, entry);
    summary->records++;
    if (process != NULL && entry->is_start) {
        process->start_ns = record->time_ns;
        process->job = cudalog_table_string(&summary->table, entry->job, LONGEST_NAME);
        process->attempt = entry->attempt;
        process->world_size = entry->world_size;
        return;
    }
    if (process != NULL && record->kind == CUDALOG_KIND_NOTICE) {
        cudalog_tally_notice(summary, process->streams[view_of(entry)], record);
        return;
    }
    cudalog_stream *const stream =
        process != NULL ? stream_of(summary, process, view_of(entry)) : NULL;
    if (stream == NULL) {
        summary->records_beyond_limits++;
        return;
    }
    if (!process->dated && stream->last_ns > record->time_ns) { /* it may have passed midnight */
        record->time_ns += (stream->last_ns - record->time_ns + DAY / 2) / DAY * DAY;
    }
    stream->last_sequence = record->sequence;
    stream->last_ns = record->time_ns > stream->last_ns ? record->time_ns : stream->last_ns;
    if (record->kind == CUDALOG_KIND_INCIDENT) {
        cudalog_tally_incident(summary, stream, record);
    } else {
        assemble(summary, stream, record);
    }
}

/* A line is taken as whole if it reads as a whole failure, unless it is only the beginning of one
 * that its log has had before. */
bool cudalog_looks_cut_short(cudalog_summary *summary, const cudalog_entry *entry) {
    const cudalog_record *const record = &entry->record;
    if (entry->format == CUDALOG_LOG_JSON || record->kind == CUDALOG_KIND_NOTICE) {
        return entry->format != CUDALOG_LOG_JSON && strchr(record->text, ':') == NULL;
    }
    char sentence[CUDALOG_SENTENCE_SIZE];
    cudalog_line line = {.shape = CUDALOG_SHAPE_CAUSE};
    if (record->kind == CUDALOG_KIND_MESSAGE) {
        cudalog_line_parse(record->text, record->length, record->severity, &line);
    }
    cudalog_word_incident(record, sentence);
    const bool is_result = line.shape == CUDALOG_SHAPE_RESULT;
    const char *const text = is_result ? line.api : sentence;
    bool begins_another = false;
    for (const cudalog_process *process = summary->processes; process; process = process->next) {
        const cudalog_stream *const stream = process->streams[view_of(entry)];
        for (const cudalog_tally_row *row = stream ? stream->tallies : NULL; row; row = row->next) {
            const char *const known = is_result ? row->cause->api : row->cause->sentence;
            if (text[0] != '\0' && strcmp(known, text) == 0) {
                return false;
            }
            begins_another =
                begins_another || (text[0] != '\0' && cudalog_starts_with(known, text));
        }
    }
    const bool reads_whole = record->code != 0 || line.shape >= CUDALOG_SHAPE_RESULT ||
                             record->severity == CUDALOG_SEVERITY_WARNING;
    return begins_another || !reads_whole;
}

void cudalog_summary_settle(cudalog_summary *summary) {
    while (summary->waiting_count != 0) {
        stop_waiting(summary, 0);
    }
    for (const cudalog_process *process = summary->processes; process; process = process->next) {
        for (size_t view = 0; view < CUDALOG_VIEWS; view++) {
            if (process->streams[view] != NULL) {
                cudalog_tally_adopt_orphans(process->streams[view]);
            }
        }
    }
}
