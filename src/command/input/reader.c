#include "command/input/reader.h"

#include "command/input/last_lines.h"
#include "command/input/parts.h"
#include "library/base/scan.h"
#include "library/incident/line.h"
#include "library/record/sentence.h"

#include <jansson.h>
#include <string.h>

/* Whether the text is only the beginning of a message or a sentence that the file has had. */
static bool begins_a_known_one(const cudalog_appender *file, const char *text) {
    const cudalog_facts *const facts = file->facts;
    bool begins_another = false;
    for (size_t i = file->entries < facts->count ? facts->count - file->entries : 0;
         i < facts->count; i++) {
        const cudalog_fact *const fact = &facts->list[i];
        const char *const known = fact->kind == CUDALOG_FACT_MESSAGE   ? fact->message->text
                                  : fact->kind == CUDALOG_FACT_FAILURE ? fact->failure->sample.text
                                                                       : "";
        if (strcmp(known, text) == 0) {
            return false;
        }
        begins_another = begins_another || cudalog_starts_with(known, text);
    }
    return begins_another;
}

static bool is_cut_message(const cudalog_appender *file, const cudalog_record *message) {
    cudalog_line line;
    cudalog_line_parse(message->text, message->length, message->severity, &line);
    if (line.shape == CUDALOG_SHAPE_RESULT) {
        return begins_a_known_one(file, message->text);
    }
    const bool stands_alone = line.shape == CUDALOG_SHAPE_REFUSAL ||
                              line.shape == CUDALOG_SHAPE_REMARK || message->api[0] != '\0';
    return cudalog_starts_with("Returning ", message->text) ||
           cudalog_starts_with(message->text, "Returning ") ||
           (!stands_alone && file->entries != 0);
}

/* For a last line with no line ending, which may be whole or not. A line is taken as whole if it
 * reads as a whole failure, or is the only record of its file. */
static bool looks_cut_short(const cudalog_appender *file, const cudalog_entry *entry) {
    const cudalog_record *const record = &entry->record;
    if (entry->kind == CUDALOG_FACT_NOTICE) {
        return strchr(record->text, ':') == NULL;
    }
    if (entry->kind == CUDALOG_FACT_MESSAGE) {
        return is_cut_message(file, record);
    }
    char sentence[CUDALOG_SENTENCE_SIZE];
    cudalog_buffer out = cudalog_buffer_over(sentence, sizeof sentence);
    cudalog_put_sentence(&out, record, NULL);
    cudalog_buffer_end(&out);
    const bool reads_whole = record->code != 0 || record->source != CUDALOG_SOURCE_DRIVER ||
                             record->severity == CUDALOG_SEVERITY_WARNING || file->entries == 0;
    return !reads_whole || begins_a_known_one(file, sentence);
}

enum {
    MOST_TRIES = 8,    /* each may read the whole line, so a bound keeps the time linear */
    MOST_ENVELOPES = 4 /* one within another */
};

typedef struct {
    cudalog_appender file;
    cudalog_line_counts *counts;
    cudalog_joiner joiner;
    cudalog_bare_lines bare;
    cudalog_printed_reader printed;
    cudalog_last_lines last_lines;
    cudalog_envelope_reader envelopes;
    size_t envelopes_open;
    cudalog_text_line line; /* the file's own, whatever it wraps */
    uint64_t repeats;       /* of the line in hand */
    uint64_t latest_driver_ns;
    bool is_in_own_words;
    int32_t first_label; /* of those that look like srun's */
} reader;

static void deliver(void *context, cudalog_entry *entry) {
    reader *const self = context;
    if (self->file.facts == NULL) {
        return;
    }
    if (entry->form == CUDALOG_FORM_BARE ||
        (entry->form == CUDALOG_FORM_LIBRARY && entry->record.time_ns == 0)) {
        entry->record.time_ns = CUDALOG_NO_TIME + self->line.number;
    }
    if (!entry->unended || !looks_cut_short(&self->file, entry)) {
        entry->repeats = self->repeats;
        entry->run = self->printed.run.number;
        self->counts->records += entry->kind != CUDALOG_FACT_MESSAGE || entry->record.length != 0;
        cudalog_append_entry(&self->file, entry);
    }
}

static void deliver_printed(void *context, const cudalog_printed *printed,
                            const cudalog_block *from, int32_t run) {
    reader *const self = context;
    cudalog_entry entry;
    cudalog_entry_reset(&entry, CUDALOG_FORM_PRINTED);
    cudalog_set_printed(&entry, printed);
    entry.speaker = from->speaker;
    entry.repeats = from->repeats;
    self->file.file->last_run = entry.run = run;
    self->counts->records++;
    self->file.facts->has_printed = true;
    cudalog_append_entry(&self->file, &entry);
}

static void note_label(reader *self, const char *line) {
    int32_t label;
    if (cudalog_read_sruns_label(line, &label)) {
        self->first_label = self->first_label != CUDALOG_UNKNOWN ? self->first_label : label;
        self->file.file->labels_lines |= label != self->first_label;
    }
}

static void on_json_record(void *context, const json_t *object) {
    reader *const self = context;
    cudalog_entry entry;
    if (cudalog_is_newer_record(object)) {
        self->counts->of_newer_format++;
    } else if (cudalog_read_json_record(object, &entry)) {
        deliver(self, &entry);
    }
}

static char *find_object(char *from) {
    char *brace = strchr(from, '{');
    while (brace != NULL && brace[1 + strspn(brace + 1, " \t\n")] != '"') {
        brace = strchr(brace + 1, '{');
    }
    return brace;
}

static char *earlier(char *one, char *other) {
    return one == NULL || (other != NULL && other < one) ? other : one;
}

/* Reads the objects that follow one another at `brace`. Returns where they end, or NULL. */
static char *read_objects(const reader *self, char *brace) {
    char *end = NULL;
    for (size_t length;
         *brace == '{' && (length = cudalog_open_envelope(brace, &self->envelopes));) {
        end = brace + length;
        brace = end + strspn(end, ", \t");
    }
    return end;
}

/* What `run` said of a job is none of the job's own failures. */
static bool is_own_words(reader *self, const char *line) {
    self->is_in_own_words = cudalog_starts_with(line, "cudalog: ") ||
                            (self->is_in_own_words && cudalog_starts_with(line, "   "));
    if (self->is_in_own_words && self->file.facts != NULL &&
        self->file.facts->own_words_line == 0) {
        self->file.facts->own_words_line = self->line.number;
    }
    return self->is_in_own_words;
}

/* The mark that comes first decides, so a record's own text cannot pose as another record. */
static void read_line(reader *self, char *line) {
    if (cudalog_open_fragment(line, &self->envelopes)) {
        return;
    }
    self->repeats = cudalog_cut_note_of_repeats(line);
    note_label(self, line);
    cudalog_entry entry;
    char *from = line;
    char *unread = line; /* what no JSON has claimed */
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        char *const json = find_object(from);
        char *const text = json != from ? cudalog_find_text_mark(from) : NULL;
        char *const driver = json != from ? cudalog_find_driver_mark(from) : NULL;
        char *const mark = earlier(json, earlier(text, driver));
        if (mark == NULL) {
            break;
        }
        if (mark != json && (mark == text ? cudalog_read_text_record(line, mark, &entry)
                                          : cudalog_read_driver_line(
                                                line, mark, &self->latest_driver_ns, &entry))) {
            entry.unended = !self->line.ended && self->envelopes_open == 0;
            deliver(self, &entry);
            return;
        }
        char *const end = mark == json ? read_objects(self, mark) : NULL;
        from = end != NULL ? end : mark + 1;
        unread = end != NULL ? end : unread;
    }
    const bool is_cut_record = strstr(unread, "{\"v\":") != NULL;
    if (is_cut_record || unread[0] == '\0' || is_own_words(self, unread)) {
        return;
    }
    if (cudalog_read_library_line(unread, &entry)) {
        deliver(self, &entry);
    } else {
        if (!cudalog_read_printed_line(&self->printed, unread, self->line.number, self->repeats)) {
            cudalog_note_last_line(&self->last_lines, unread);
        }
        cudalog_read_bare_line(&self->bare, unread);
    }
}

static void on_wrapped_text(void *context, char *text) {
    reader *const self = context;
    self->envelopes_open++;
    for (char *line; self->envelopes_open <= MOST_ENVELOPES && (line = strsep(&text, "\r\n"));) {
        cudalog_tidy_line(line);
        read_line(self, line);
    }
    self->envelopes_open--;
}

static void on_joined_line(void *context, cudalog_text_line line) {
    reader *const self = context;
    const uint64_t before = self->counts->records;
    self->line = line;
    self->repeats = 1;
    cudalog_pool of_line = {.bytes = 0};
    cudalog_pool *const pool = cudalog_use_pool(&of_line);
    read_line(self, line.text);
    cudalog_pool_free(cudalog_use_pool(pool));
    self->counts->passed_over += self->counts->records == before;
}

static void on_line(void *context, cudalog_text_line line) {
    reader *const self = context;
    if (line.text == NULL) {
        self->counts->too_long++;
        self->counts->passed_over++;
        return;
    }
    cudalog_tidy_line(line.text);
    if (line.text[0] != '\0') {
        cudalog_join_line(&self->joiner, line);
    }
}

static void keep_doubtful_end(const reader *self) {
    cudalog_facts *const facts = self->file.facts;
    if (facts != NULL && facts->doubtful_end == NULL) {
        const char *const end = cudalog_find_doubtful_end(&self->last_lines);
        facts->doubtful_end = end != NULL ? cudalog_map_string(&facts->names, end, SIZE_MAX) : NULL;
    }
}

static const char *read_all(reader *self, gzFile input) {
    self->joiner = (cudalog_joiner){.handle = on_joined_line, .context = self};
    self->bare = (cudalog_bare_lines){.handle = deliver, .context = self};
    self->envelopes = (cudalog_envelope_reader){on_json_record, on_wrapped_text, self};
    self->first_label = CUDALOG_UNKNOWN;
    const char *const problem = cudalog_each_line(input, on_line, self);
    cudalog_joiner_finish(&self->joiner);
    cudalog_pool of_end = {.bytes = 0};
    cudalog_pool *const pool = cudalog_use_pool(&of_end);
    cudalog_finish_printed(&self->printed);
    keep_doubtful_end(self);
    cudalog_pool_free(cudalog_use_pool(pool));
    cudalog_bare_lines_finish(&self->bare);
    return problem;
}

const char *cudalog_read_log(cudalog_facts *facts, gzFile input, const char *name) {
    cudalog_rules rules; /* the built-in ones have had their say on a saved incident */
    cudalog_rule_set_copy(&rules.program, &facts->rules->program);
    cudalog_rule_set_copy(&rules.environment, &facts->rules->environment);
    rules.environment.builtin_off = true;
    reader self = {
        .file = {.facts = facts, .file = cudalog_add_file(facts, name), .rules = &rules},
        .counts = &facts->lines,
        .printed = {.handle = deliver_printed, .context = &self, .quoted = &facts->quoted}};
    const char *const problem = read_all(&self, input);
    facts->failures.blurred |= self.bare.lost_causes;
    return problem;
}

void cudalog_read_failed_output(gzFile input, cudalog_printed_handler *handle, void *context) {
    read_all(&(reader){.file = {.file = &(cudalog_input_file){.name = ""}},
                       .counts = &(cudalog_line_counts){0},
                       .printed = {.handle = handle, .context = context, .job_failed = true}},
             input);
}
