#include "command/facts/failure.h"

#include "command/facts/budget.h"
#include "command/facts/printed.h"
#include "command/facts/xid_kinds.h"
#include "command/frames/owners.h"
#include "library/base/hash.h"
#include "library/base/scan.h"
#include "library/incident/advice.h"
#include "library/incident/codes.h"
#include "library/incident/fitted_hint.h"
#include "library/record/sentence.h"

#include <ctype.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* The length of the address that begins here, or 0. "1280x720" and "0x16x16" are sizes. */
static size_t address_length(const char *sentence, const char *at) {
    if (at[1] != 'x' || (at != sentence && isalnum((unsigned char)at[-1]))) {
        return 0;
    }
    const size_t digits = strspn(at + 2, HEX_DIGITS);
    return digits != 0 && !isalnum((unsigned char)at[2 + digits]) ? 2 + digits : 0;
}

/* Copies a sentence without what differs from rank to rank and so makes no other failure:
 * addresses, and the ranks, ports and devices that NCCL names. Returns the length of the copy. */
static size_t drop_particulars(const char *sentence, cudalog_source source, char *out) {
    if (source != CUDALOG_SOURCE_NCCL && strstr(sentence, "0x") == NULL) { /* as in most */
        return (size_t)(stpcpy(out, sentence) - out);
    }
    size_t length = 0;
    for (const char *at = sentence; *at != '\0';) {
        size_t dropped = *at == '0' ? address_length(sentence, at) : 0;
        if (source == CUDALOG_SOURCE_NCCL && dropped == 0 && cudalog_is_digit(*at)) {
            dropped = strspn(at, "0123456789abcdef");
        }
        if (dropped == 0) {
            out[length++] = *at++;
        }
        at += dropped;
    }
    return length;
}

#define TOO_MANY "(too many different causes to list)"

static size_t bytes_without_scopes(const cudalog_failures *failures) {
    return cudalog_bytes_of_map(&failures->map) + failures->map.count * CUDALOG_BYTES_PER_FAILURE +
           cudalog_bytes_of_map(&failures->parts) + cudalog_bytes_of_map(&failures->codes);
}

size_t cudalog_bytes_of_failures(const cudalog_failures *failures) {
    return bytes_without_scopes(failures) + cudalog_bytes_of_map(&failures->scopes);
}

static const char *keep_string(cudalog_failures *failures, const char *text) {
    return cudalog_map_string(&failures->parts, text, CUDALOG_SENTENCE_SIZE);
}

static void take_sample(cudalog_failures *failures, cudalog_failure *failure,
                        const cudalog_record *incident, const char *sentence, size_t cause_start) {
    cudalog_record *const sample = &failure->sample;
    *sample = cudalog_blank_record(CUDALOG_KIND_INCIDENT);
    sample->time_ns = incident->time_ns;
    sample->severity = incident->severity;
    sample->role = CUDALOG_ROLE_PRIMARY;
    sample->source = incident->source;
    sample->code = incident->code;
    sample->code_name = keep_string(failures, incident->code_name);
    sample->api = keep_string(failures, incident->api);
    sample->text = keep_string(failures, sentence);
    sample->cause = sample->text + strnlen(sample->text, cause_start);
}

static uint32_t libraries_in_stack(const cudalog_record *incident) {
    uint32_t mask = 0;
    for (size_t i = 0; i < incident->call_site_depth; i++) {
        const char *const module = incident->call_site[i].module;
        if (!cudalog_starts_with(basename(module), "lib") ||
            (i != 0 && strcmp(module, incident->call_site[i - 1].module) == 0)) {
            continue;
        }
        cudalog_call call = cudalog_call_at(module, 0);
        cudalog_judge_module(&call);
        for (size_t n = 0; n < CUDALOG_SOURCES; n++) { /* cuBLASLt is part of cuBLAS */
            mask |= cudalog_starts_with(call.owner, cudalog_sources[n].title)
                        ? cudalog_sources[n].source
                        : 0;
        }
    }
    return mask;
}

/* `name` decides between equal times, so that the order of the files does not. */
static bool comes_before(const cudalog_record *incident, const char *name,
                         const cudalog_record *sample, const char *samples_name) {
    return sample->text == NULL || incident->time_ns < sample->time_ns ||
           (incident->time_ns == sample->time_ns && strcmp(name, samples_name) < 0);
}

/* Anew, so that old logs get today's hints. */
static void advise(cudalog_failures *failures, cudalog_failure *failure,
                   const cudalog_tracked *tracked) {
    cudalog_advise(&failure->sample);
    failure->sample.circumstances = (uint32_t)failure->key.circumstances;
    cudalog_record advised = failure->sample;
    advised.tracked = tracked;
    char hint[CUDALOG_SENTENCE_SIZE];
    cudalog_buffer out = cudalog_buffer_over(hint, sizeof hint);
    if (cudalog_put_fitted_hint(&out, &advised)) {
        cudalog_buffer_end(&out);
        failure->sample.hint = keep_string(failures, hint);
    }
}

static void read_words(cudalog_failure *failure, const char *words) {
    if (failure->key.severity == CUDALOG_SEVERITY_ERROR) {
        cudalog_advise_on_words(words, &failure->sample);
    }
    failure->lost_peer |=
        failure->key.source == CUDALOG_SOURCE_NCCL && cudalog_tells_of_lost_peer(words);
}

/* With `may_add` false, a new failure is still added if it has only words, and those are known. */
static const cudalog_failure *find(cudalog_failures *failures, const cudalog_record *incident,
                                   bool may_add, uint32_t *wording) {
    char sentence[CUDALOG_SENTENCE_SIZE];
    char words[CUDALOG_SENTENCE_SIZE];
    cudalog_buffer out = cudalog_buffer_over(sentence, sizeof sentence);
    const size_t cause_start = cudalog_put_sentence(&out, incident, NULL);
    *wording = (uint32_t)cudalog_hash_bytes(0, sentence, cudalog_buffer_end(&out));
    const size_t length = drop_particulars(sentence, incident->source, words);
    const struct cudalog_failure_key key = {
        .words = may_add ? cudalog_map_bytes(&failures->parts, words, length)
                         : cudalog_map_find(&failures->parts, words, length),
        .site = cudalog_keep_site(&failures->parts, cudalog_caller_of(incident), incident, may_add),
        .clues = may_add ? cudalog_keep_clues(&failures->parts, incident->tracked, incident) : NULL,
        .severity = incident->severity,
        .source = incident->source,
        .circumstances = incident->circumstances != 0
                             ? incident->circumstances & cudalog_circumstances_that_matter(incident)
                             : 0};
    if (key.words == NULL || (!may_add && incident->tracked != NULL) ||
        (key.site == NULL && incident->call_site_depth + incident->python_depth != 0)) {
        return NULL;
    }
    cudalog_failure *const failure =
        may_add || key.site == NULL
            ? cudalog_map_get(&failures->map, &key, sizeof key, sizeof *failure)
            : cudalog_map_find(&failures->map, &key, sizeof key);
    if (failure != NULL && (may_add || failure->sample.text == NULL) &&
        comes_before(incident, sentence, &failure->sample, failure->sample.text)) {
        take_sample(failures, failure, incident, sentence, cause_start);
        advise(failures, failure, incident->tracked);
        failure->libraries = libraries_in_stack(incident);
        failure->sticky = cudalog_is_sticky(incident);
        if (cudalog_is_from_library(failure)) {
            read_words(failure, failure->sample.text);
        }
    }
    return failure;
}

static cudalog_record blurred(cudalog_record incident, cudalog_likeness likeness) {
    const cudalog_code *const code = cudalog_code_row(incident.code);
    const bool fatal =
        code->aftermath == CUDALOG_LEAVES_LOST_CONTEXT || code->blame == CUDALOG_BLAME_HARDWARE;
    incident.call_site_depth = incident.python_depth = 0;
    incident.tracked = NULL;
    if (likeness >= CUDALOG_SAME_CALL) {
        incident.cause = TOO_MANY;
    }
    if (likeness >= CUDALOG_SAME_IF_FATAL) {
        incident.api = "";
        incident.code = fatal ? code->number : 0;
        incident.code_name = fatal ? code->name : "";
    }
    return incident;
}

static bool has_room_for(cudalog_failures *failures, const cudalog_record *incident) {
    const size_t bytes = bytes_without_scopes(failures);
    if (bytes < CUDALOG_ROOM_FOR_FAILURES ||
        bytes >= CUDALOG_ROOM_FOR_FAILURES + 2 * CUDALOG_RESERVE_FOR_FAILURES) {
        return bytes < CUDALOG_ROOM_FOR_FAILURES;
    }
    const int32_t key[4] = {incident->code, (int32_t)incident->source, (int32_t)incident->severity};
    struct {
        int32_t key[4];
        uint64_t earliest_ns;
    } *const code = cudalog_map_get(&failures->codes, key, sizeof key, sizeof *code);
    const bool leads = code->earliest_ns == 0 ||
                       (incident->time_ns < code->earliest_ns &&
                        bytes < CUDALOG_ROOM_FOR_FAILURES + CUDALOG_RESERVE_FOR_FAILURES);
    code->earliest_ns = leads ? incident->time_ns : code->earliest_ns;
    return leads;
}

/* Blurs the incident at least as far as `likeness`, and further until there is room for it. */
static const cudalog_failure *keep_blurred(cudalog_failures *failures,
                                           const cudalog_record *incident,
                                           cudalog_likeness likeness) {
    const cudalog_failure *failure = NULL;
    for (uint32_t wording; failure == NULL; likeness++) {
        const cudalog_record vague = blurred(*incident, likeness);
        const bool may_add = likeness == CUDALOG_SAME_IF_FATAL ||
                             (likeness == CUDALOG_SAME_CALL &&
                              bytes_without_scopes(failures) <
                                  CUDALOG_ROOM_FOR_FAILURES + CUDALOG_RESERVE_FOR_FAILURES);
        failure = find(failures, &vague, may_add, &wording);
    }
    return failure;
}

const cudalog_failure *cudalog_keep_failure(cudalog_failures *failures,
                                            const cudalog_record *incident, uint32_t *wording) {
    const cudalog_failure *const whole =
        find(failures, incident, has_room_for(failures, incident), wording);
    failures->blurred |= whole == NULL && incident->role != CUDALOG_ROLE_ROUTINE;
    return whole != NULL ? whole : keep_blurred(failures, incident, CUDALOG_SAME_WORDS);
}

const cudalog_failure *cudalog_add_to_failure(cudalog_failures *failures,
                                              const cudalog_failure *failure,
                                              struct cudalog_failure_key more) {
    const char *const quoted_line = more.quoted_line;
    cudalog_xid xid;
    const bool is_xid = quoted_line != NULL && cudalog_parse_xid(quoted_line, &xid);
    const bool is_grave = is_xid && cudalog_kind_of_xid(&xid).blame == CUDALOG_BLAME_HARDWARE;
    if (bytes_without_scopes(failures) >=
            CUDALOG_ROOM_FOR_FAILURES + (is_grave ? CUDALOG_RESERVE_FOR_FAILURES : 0) ||
        failure->kernel != NULL) {
        return failure;
    }
    struct cudalog_failure_key key = failure->key;
    key.site = key.site != NULL ? key.site : more.site;
    if (key.printed == NULL && more.printed != NULL) {
        key.printed = cudalog_map_string(&failures->parts, more.printed, SIZE_MAX);
    }
    if (key.quoted_line == NULL && quoted_line != NULL) {
        key.quoted_line = keep_string(failures, quoted_line);
    }
    cudalog_failure *const fuller =
        cudalog_map_get(&failures->map, &key, sizeof key, sizeof *fuller);
    if (fuller->sample.text == NULL) {
        *fuller = *failure;
        fuller->key = key;
        if (more.printed != NULL) {
            read_words(fuller, more.printed);
        }
    }
    if (is_xid && failure->sample.code == 0) {
        const cudalog_xid_kind kind = cudalog_kind_of_xid(&xid);
        fuller->sample.blame = kind.blame;
        fuller->sample.hint = cudalog_advise_on(kind);
    }
    return fuller;
}

const cudalog_failure *cudalog_blur(cudalog_failures *failures, const cudalog_failure *failure,
                                    cudalog_likeness likeness) {
    return likeness == CUDALOG_SAME_SITE || failure->kernel != NULL
               ? failure
               : keep_blurred(failures, &failure->sample, likeness);
}

const cudalog_failure *cudalog_keep_fault(cudalog_failures *failures,
                                          const cudalog_dumped_fault *fault, uint64_t time_ns,
                                          const char *path) {
    const struct cudalog_failure_key key = {
        .words = cudalog_map_bytes(&failures->parts, &fault->key, sizeof fault->key),
        .severity = CUDALOG_SEVERITY_ERROR};
    cudalog_failure *const failure =
        cudalog_map_get(&failures->map, &key, sizeof key, sizeof *failure);
    cudalog_record record = cudalog_blank;
    record.time_ns = time_ns;
    record.severity = CUDALOG_SEVERITY_ERROR;
    record.code = (int32_t)fault->code;
    record.code_name = record.code != 0 ? cudalog_code_row(record.code)->name : "";
    if (comes_before(&record, path, &failure->sample, failure->dump_path)) {
        take_sample(failures, failure, &record, fault->text, SIZE_MAX);
        failure->sample.hint = keep_string(failures, fault->hint);
        failure->sample.blame = fault->blame;
        failure->dump_path = keep_string(failures, path);
        cudalog_pool *const before = cudalog_use_pool(&failures->parts.pool);
        failure->kernel = cudalog_copy(CUDALOG_AS(cudalog_kernel, &fault->kernel));
        cudalog_use_pool(before);
    }
    return failure;
}

const char *cudalog_keep_scope(cudalog_failures *failures, const cudalog_failure *failure,
                               const cudalog_record *incident) {
    const size_t room = incident->time_ns <= failure->sample.time_ns
                            ? 2 * CUDALOG_RESERVE_FOR_SCOPES
                            : CUDALOG_RESERVE_FOR_SCOPES;
    const size_t length = strnlen(incident->scope, CUDALOG_MAX_SCOPE_LENGTH);
    return length == 0 ? ""
           : cudalog_bytes_of_map(&failures->scopes) < room
               ? cudalog_map_bytes(&failures->scopes, incident->scope, length)
               : cudalog_map_find(&failures->scopes, incident->scope, length);
}

void cudalog_failures_free(cudalog_failures *failures) {
    cudalog_map_free(&failures->map);
    cudalog_map_free(&failures->parts);
    cudalog_map_free(&failures->scopes);
    cudalog_map_free(&failures->codes);
}
