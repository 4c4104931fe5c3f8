#include "command/job/steps.h"
#include "library/base/scan.h"
#include "library/incident/assembler.h"
#include "library/incident/codes.h"

#include <string.h>

typedef struct {
    cudalog_facts *facts;
    cudalog_span done; /* it grows over the messages that have been read */
    cudalog_assembler assembler;
    cudalog_pending pending;
    cudalog_fact line;  /* the latest, */
    cudalog_fact first; /* and the first of those that wait */
    const char *tag;    /* the API that the waiting lines name, if any */
} assembly;

/* `grep Returning` leaves a result line without its cause. This call has only the routine one. */
static bool is_context_probe(const assembly *self, const cudalog_record *incident) {
    return !cudalog_is_logged(self->line.form) && !self->facts->rules->environment.builtin_off &&
           incident->code == CUDALOG_CUDA_ERROR_INVALID_CONTEXT && incident->cause[0] == '\0' &&
           cudalog_starts_with(incident->api, "cuCtxGetDevice");
}

/* The assembler sees one thread at a time, so findings/ works out which are follow-ons. */
static void on_incident(void *context, const cudalog_emitted *emitted) {
    assembly *const self = context;
    cudalog_record incident = *emitted->incident;
    incident.api = incident.api[0] == '\0' && emitted->late ? self->tag : incident.api;
    incident.role = incident.role == CUDALOG_ROLE_ROUTINE || is_context_probe(self, &incident)
                        ? CUDALOG_ROLE_ROUTINE
                        : CUDALOG_ROLE_PRIMARY;
    cudalog_fact *const fact = &self->done.facts[self->done.count++];
    *fact = emitted->late ? self->first : self->line;
    fact->kind = CUDALOG_FACT_FAILURE;
    fact->assembled = true;
    fact->time_ns = incident.time_ns;
    fact->sequence += fact->form == CUDALOG_FORM_JSON_MESSAGES; /* as the library numbers it */
    cudalog_set_incident(self->facts, fact, &incident);
}

/* A line with a tag is a whole failure, unless that API's own result line comes next. */
static bool ends_the_wait(const assembly *self, const cudalog_fact *next) {
    const cudalog_message *const message = next->message;
    if (self->tag[0] == '\0') {
        return message->text[0] == '\0';
    }
    cudalog_line line;
    cudalog_line_parse(message->text, strlen(message->text), message->severity, &line);
    return line.shape != CUDALOG_SHAPE_RESULT || !cudalog_starts_with(line.api, self->tag);
}

static void assemble_line(assembly *self, const cudalog_fact *line) {
    if (self->pending.lines != 0 && ends_the_wait(self, line)) {
        cudalog_assemble_rest(&self->assembler, &self->pending);
    }
    self->line = *line;
    const cudalog_message *const said = line->message;
    cudalog_record message = cudalog_blank_record(CUDALOG_KIND_MESSAGE);
    message.severity = said->severity;
    message.source = said->source;
    message.text = said->text;
    message.length = strlen(said->text);
    message.time_ns = line->time_ns;
    message.scope = line->scope;
    if (message.length != 0) {
        const cudalog_line_facts known = {.clock_ns = message.time_ns};
        cudalog_assemble(&self->assembler, &self->pending, &message, &known);
    }
    if (self->pending.lines == 1 && self->pending.time_ns == message.time_ns) {
        self->first = self->line;
    }
    self->tag = said->api;
}

static bool is_same_thread(const cudalog_fact *line, const cudalog_fact *next) {
    return next->tid == line->tid && cudalog_attempts_agree(line->attempt, next->attempt) &&
           (cudalog_is_logged(line->form) || next->form == line->form);
}

/* Makes messages again of the lines that wait. */
static void keep_waiting(assembly *self, cudalog_map *waiting) {
    cudalog_pending *const pending = &self->pending;
    for (size_t i = 0; i < pending->lines; i++) {
        pending->cause[pending->ends[i]] = '\0';
        const cudalog_message message = {pending->cause + (i != 0 ? pending->ends[i - 1] + 1 : 0),
                                         self->tag, CUDALOG_SEVERITY_ERROR, CUDALOG_SOURCE_DRIVER};
        cudalog_fact *const fact = &self->done.facts[self->done.count++];
        *fact = self->first;
        fact->sequence += fact->sequence != 0 ? i : 0;
        fact->time_ns += i;
        cudalog_set_message(waiting, fact, message, pending->scope);
    }
    pending->lines = 0;
}

cudalog_span cudalog_assemble_messages(cudalog_facts *facts, cudalog_span messages,
                                       cudalog_map *waiting) {
    assembly self = {.facts = facts,
                     .done = {messages.facts, 0},
                     .assembler = {.rules = facts->rules, .emit = on_incident, .context = &self},
                     .tag = ""};
    for (size_t i = 0; i < messages.count; i++) {
        const cudalog_fact line = messages.facts[i];
        assemble_line(&self, &line);
        if (i + 1 < messages.count && is_same_thread(&line, &messages.facts[i + 1])) {
            continue;
        }
        if (waiting != NULL) {
            keep_waiting(&self, waiting);
        }
        cudalog_assemble_rest(&self.assembler, &self.pending);
    }
    return self.done;
}
