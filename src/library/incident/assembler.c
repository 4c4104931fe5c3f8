#include "library/incident/assembler.h"

#include "library/incident/advice.h"
#include "library/record/sentence.h"

/* One call's lines have come 1.7 milliseconds apart, and the next call's 10 microseconds after a
 * line that stood alone. So time cannot separate calls, and only rules out what is far too old. */
#define LONGEST_WAIT_NS UINT64_C(1000000000)

_Static_assert((int)CUDALOG_LINE_SIZE <= (int)CUDALOG_CAUSE_SIZE, "one line always fits");

void cudalog_assembler_restart(cudalog_assembler *assembler) {
    assembler->sequence = 0;
    cudalog_roots_forget(&assembler->roots);
}

/* Completes and emits an incident. `line_ends` is as cudalog_put_sentence takes it. */
static void emit(cudalog_assembler *assembler, cudalog_record *incident, const uint16_t *line_ends,
                 bool late) {
    char sentence[CUDALOG_SENTENCE_SIZE];
    cudalog_buffer out = cudalog_buffer_over(sentence, sizeof sentence);
    cudalog_put_sentence(&out, incident, line_ends);
    incident->kind = CUDALOG_KIND_INCIDENT;
    if (incident->role == CUDALOG_ROLE_NONE) {
        incident->role = cudalog_is_routine(assembler->rules, incident) ? CUDALOG_ROLE_ROUTINE
                                                                        : CUDALOG_ROLE_PRIMARY;
    }
    if (!late && assembler->stamp != NULL) {
        assembler->stamp(assembler->context, incident, &out);
    }
    incident->length = cudalog_buffer_end(&out);
    incident->text = sentence;
    cudalog_assembler_number(assembler, incident);

    cudalog_emitted emitted = {incident, NULL, late};
    cudalog_advise(incident);
    if (incident->role == CUDALOG_ROLE_PRIMARY) {
        emitted.root = cudalog_roots_link(&assembler->roots, incident);
    }
    if (incident->role == CUDALOG_ROLE_FOLLOW_ON) {
        cudalog_advise(incident);
    } else if (incident->role == CUDALOG_ROLE_PRIMARY) {
        if (!late && assembler->amend != NULL) {
            assembler->amend(assembler->context, incident);
        }
        cudalog_roots_note(&assembler->roots, incident);
    }
    assembler->emit(assembler->context, &emitted);
    incident->text = "";
}

static void emit_alone(cudalog_assembler *assembler, cudalog_record *incident) {
    incident->cause = incident->text;
    emit(assembler, incident, &(const uint16_t){(uint16_t)incident->length}, false);
}

/* Emits the first `count` waiting lines as an incident of their own. The others go on waiting. */
static void emit_waiting(cudalog_assembler *assembler, cudalog_pending *pending, size_t count) {
    const size_t taken = pending->ends[count - 1] + (size_t)1;
    pending->cause[taken - 1] = '\0';
    cudalog_record incident = cudalog_blank_record(CUDALOG_KIND_INCIDENT);
    incident.severity = CUDALOG_SEVERITY_ERROR; /* a warning never waits */
    incident.driver_level = pending->driver_level;
    incident.time_ns = pending->time_ns;
    incident.pid = pending->pid;
    incident.tid = pending->tid;
    incident.scope = pending->scope;
    incident.cause = pending->cause;
    emit(assembler, &incident, pending->ends, true);

    memmove(pending->cause, pending->cause + taken, pending->ends[pending->lines - 1] + 1 - taken);
    pending->lines -= count;
    for (size_t i = 0; i < pending->lines; i++) {
        pending->ends[i] = (uint16_t)(pending->ends[i + count] - taken);
    }
}

void cudalog_assemble_rest(cudalog_assembler *assembler, cudalog_pending *pending) {
    if (pending->lines != 0) {
        emit_waiting(assembler, pending, pending->lines);
    }
}

static void keep_waiting(cudalog_assembler *assembler, cudalog_pending *pending,
                         const cudalog_record *message, cudalog_line_shape shape,
                         uint64_t clock_ns) {
    size_t start = pending->lines != 0 ? pending->ends[pending->lines - 1] + (size_t)1 : 0;
    if (pending->lines == CUDALOG_MAX_CAUSE_LINES ||
        start + message->length >= CUDALOG_CAUSE_SIZE) {
        cudalog_assemble_rest(assembler, pending);
        start = 0;
    }
    if (start == 0) {
        pending->time_ns = message->time_ns;
        pending->expiry = shape == CUDALOG_SHAPE_UNKNOWN ? clock_ns + LONGEST_WAIT_NS : UINT64_MAX;
        pending->of_compiler = 0;
        pending->pid = message->pid;
        pending->tid = message->tid;
        pending->driver_level = message->driver_level;
        pending->scope[0] = '\0';
        if (message->scope[0] != '\0') {
            cudalog_copy_string(pending->scope, sizeof pending->scope, message->scope);
        }
    } else {
        pending->cause[start - 1] = '\n';
    }
    memcpy(pending->cause + start, message->text, message->length + 1);
    pending->of_compiler +=
        shape == CUDALOG_SHAPE_COMPILER && pending->of_compiler == pending->lines;
    pending->ends[pending->lines++] = (uint16_t)(start + message->length);
}

static void emit_with_waiting(cudalog_assembler *assembler, cudalog_pending *pending,
                              cudalog_record *incident) {
    if (pending->lines != 0 && pending->of_compiler != 0 &&
        !cudalog_is_failure_to_load(incident->api, incident->code)) {
        emit_waiting(assembler, pending, pending->of_compiler);
    }
    incident->cause = pending->lines != 0 ? pending->cause : "";
    emit(assembler, incident, pending->lines != 0 ? pending->ends : NULL, false);
    pending->lines = 0;
}

void cudalog_assemble_result(cudalog_assembler *assembler, cudalog_pending *pending,
                             cudalog_record *failure, uint64_t clock_ns) {
    if (clock_ns > pending->expiry || failure->cause[0] != '\0') {
        cudalog_assemble_rest(assembler, pending);
    }
    if (pending->lines != 0) {
        emit_with_waiting(assembler, pending, failure);
    } else {
        emit(assembler, failure, NULL, false);
    }
}

static void assemble_driver_line(cudalog_assembler *assembler, cudalog_pending *pending,
                                 cudalog_record *message, const cudalog_line_facts *facts) {
    cudalog_line line;
    cudalog_line_parse(message->text, message->length, message->severity, &line);
    if (line.shape == CUDALOG_SHAPE_AMBIGUOUS) {
        const bool refused = facts->is_from_runtime != NULL && facts->is_from_runtime();
        line.shape = refused ? CUDALOG_SHAPE_REFUSAL : CUDALOG_SHAPE_UNKNOWN;
    }
    if (line.shape == CUDALOG_SHAPE_REFUSAL || facts->clock_ns > pending->expiry) {
        cudalog_assemble_rest(assembler, pending); /* what waits is from an earlier call */
    }
    if (line.shape == CUDALOG_SHAPE_CAUSE || line.shape == CUDALOG_SHAPE_COMPILER ||
        line.shape == CUDALOG_SHAPE_UNKNOWN) {
        keep_waiting(assembler, pending, message, line.shape, facts->clock_ns);
        return;
    }
    message->severity = line.severity;
    message->code = line.code;
    message->code_name = line.code_name;
    message->api = line.api;
    if (line.shape != CUDALOG_SHAPE_RESULT) {
        emit_alone(assembler, message);
    } else {
        emit_with_waiting(assembler, pending, message);
    }
    message->code_name = message->api = "";
}

static void assemble_library_line(cudalog_assembler *assembler, const cudalog_record *message,
                                  const cudalog_line_facts *facts) {
    char api[CUDALOG_NAME_SIZE];
    char status[CUDALOG_NAME_SIZE];
    cudalog_copy_string(api, sizeof api, cudalog_or_empty(facts->api));
    cudalog_copy_string(status, sizeof status, cudalog_or_empty(facts->status));
    cudalog_record incident = *message;
    incident.api = api;
    incident.code_name = status;
    incident.cause = message->text;
    emit(assembler, &incident, NULL, false);
}

void cudalog_assemble(cudalog_assembler *assembler, cudalog_pending *pending,
                      cudalog_record *message, const cudalog_line_facts *facts) {
    if (message->source == CUDALOG_SOURCE_DRIVER) {
        assemble_driver_line(assembler, pending, message, facts);
    } else {
        assemble_library_line(assembler, message, facts);
    }
}
