/* Counts incidents by cause, and folds follow-ons and repeats into them. */
#include "base/hash.h"
#include "incident/advice.h"
#include "record/sentence.h"
#include "record/text.h"
#include "report/scan.h"
#include "report/summary.h"

/* Past the first limit, new causes are told apart by API and code alone. */
enum {
    MOST_EXACT_CAUSES = 2000,
    MOST_CAUSES = 3000,
    MOST_ROOTS_SEARCHED = 64
};

size_t cudalog_word_incident(const cudalog_record *incident, char out[CUDALOG_SENTENCE_SIZE]) {
    cudalog_buffer sentence = cudalog_buffer_over(out, CUDALOG_SENTENCE_SIZE);
    const size_t cause_start = cudalog_put_sentence(&sentence, incident, NULL);
    const size_t length = cudalog_buffer_end(&sentence);
    return cause_start < length ? cause_start : length;
}

/* Addresses differ from rank to rank, and do not make another cause. */
static uint64_t hash_without_addresses(uint64_t hash, const char *text) {
    for (const char *address; (address = strstr(text, "0x")) != NULL;) {
        hash = cudalog_hash_bytes(hash, text, (size_t)(address - text));
        text = address + 2 + strspn(address + 2, "0123456789abcdefABCDEF");
    }
    return cudalog_hash_string(hash, text);
}

static const cudalog_cause *find_or_add_cause(cudalog_summary *summary,
                                              const cudalog_record *incident, size_t most) {
    cudalog_table *const table = &summary->table;
    char sentence[CUDALOG_SENTENCE_SIZE];
    const size_t cause_start = cudalog_word_incident(incident, sentence);
    const cudalog_site *const site = cudalog_resolve(&summary->symbols, table, incident);
    uint64_t key = cudalog_hash_word(CUDALOG_KEY_CAUSE, incident->severity);
    key = hash_without_addresses(cudalog_hash_word(key, incident->role), sentence);
    if (site != NULL) {
        key = cudalog_hash_word(cudalog_hash_string(key, site->calls[0].module),
                                site->calls[0].offset);
    }
    cudalog_cause *cause = cudalog_table_find(table, key);
    if (cause != NULL || summary->causes >= most) {
        return cause;
    }
    const char *const kept = cudalog_table_string(table, sentence, sizeof sentence);
    cause = kept[0] == sentence[0] ? cudalog_table_get(table, key, sizeof *cause) : NULL;
    if (cause != NULL) {
        cudalog_record advised = *incident;
        cudalog_advise(&advised);
        summary->causes++;
        *cause = (cudalog_cause){
            .sentence = kept,
            .cause_start = cause_start,
            .api = cudalog_table_string(table, incident->api, CUDALOG_NAME_SIZE),
            .code_name = cudalog_table_string(table, incident->code_name, CUDALOG_NAME_SIZE),
            .hint = advised.hint,
            .code = incident->code,
            .severity = incident->severity,
            .root_unseen = incident->role == CUDALOG_ROLE_FOLLOW_ON,
            .site = site};
    }
    return cause;
}

static const cudalog_cause *cause_of(cudalog_summary *summary, const cudalog_record *incident) {
    const cudalog_cause *const exact = find_or_add_cause(summary, incident, MOST_EXACT_CAUSES);
    if (exact != NULL) {
        return exact;
    }
    cudalog_record folded = *incident;
    folded.cause = "(too many different causes to list)";
    folded.call_site_depth = 0;
    return find_or_add_cause(summary, &folded, MOST_CAUSES);
}

static cudalog_tally_row *row_of(cudalog_summary *summary, cudalog_stream *stream,
                                 const cudalog_record *incident) {
    const cudalog_cause *const cause = cause_of(summary, incident);
    const uint64_t key = cudalog_hash_word(cudalog_hash_word(CUDALOG_KEY_TALLY, (uintptr_t)stream),
                                           (uintptr_t)cause);
    cudalog_tally_row *const row =
        cause != NULL ? cudalog_table_get(&summary->table, key, sizeof *row) : NULL;
    if (row == NULL) {
        return NULL;
    }
    if (row->cause == NULL) {
        *row = (cudalog_tally_row){
            .next = stream->tallies, .process = stream->process, .cause = cause};
        stream->tallies = row;
        if (!cause->root_unseen && cudalog_can_be_root(incident)) {
            row->next_root = stream->roots;
            stream->roots = row;
        }
    }
    if (row->scope == NULL || incident->time_ns < row->first_ns) { /* files come in any order */
        row->first_ns = incident->time_ns;
        row->first_sequence = incident->sequence;
        row->scope =
            cudalog_table_string(&summary->table, incident->scope, CUDALOG_MAX_SCOPE_LENGTH);
    }
    row->last_sequence =
        incident->sequence > row->last_sequence ? incident->sequence : row->last_sequence;
    row->root = incident->root;
    return row;
}

/* A row keeps only its first and last sequence, so a root between the two is the second choice. */
static cudalog_tally_row *find_root(const cudalog_stream *stream, uint64_t root) {
    cudalog_tally_row *around = NULL;
    cudalog_tally_row *row = stream->roots;
    for (int i = 0; row != NULL && i < MOST_ROOTS_SEARCHED; i++, row = row->next_root) {
        if (row->first_sequence == root || row->last_sequence == root) {
            return row;
        }
        around = row->first_sequence < root && root < row->last_sequence ? row : around;
    }
    return around;
}

static uint64_t *counter_of(cudalog_summary *summary, cudalog_stream *stream,
                            const cudalog_record *incident) {
    if (incident->role == CUDALOG_ROLE_ROUTINE) {
        return &stream->routine;
    }
    cudalog_tally_row *row =
        incident->role == CUDALOG_ROLE_FOLLOW_ON ? find_root(stream, incident->root) : NULL;
    if (row != NULL) {
        return &row->follow_ons;
    }
    row = row_of(summary, stream, incident);
    return row != NULL ? &row->count : &summary->records_beyond_limits;
}

static struct cudalog_remembered *place_of(cudalog_summary *summary, uint64_t key) {
    return &summary->remembered[key % CUDALOG_REMEMBERED];
}

static uint64_t key_of(const cudalog_stream *stream, uint64_t sequence) {
    return cudalog_hash_word(cudalog_hash_word(0, (uintptr_t)stream), sequence);
}

void cudalog_tally_incident(cudalog_summary *summary, cudalog_stream *stream,
                            const cudalog_record *incident) {
    uint64_t *const count = counter_of(summary, stream, incident);
    const uint64_t key = key_of(stream, incident->sequence);
    ++*count;
    *place_of(summary, key) = (struct cudalog_remembered){key, count};
}

void cudalog_tally_notice(cudalog_summary *summary, const cudalog_stream *stream,
                          const cudalog_record *notice) {
    const char *at = notice->text;
    uint64_t held;
    uint64_t sequence;
    uint64_t *count = &summary->records_not_logged;
    if (cudalog_scan_literal(&at, CUDALOG_NOTICE_HELD) && cudalog_scan_number(&at, &held) &&
        cudalog_scan_literal(&at, CUDALOG_NOTICE_REPEATS) && cudalog_scan_number(&at, &sequence)) {
        const uint64_t key = key_of(stream, sequence);
        const struct cudalog_remembered *const repeated = place_of(summary, key);
        count = repeated->key == key && repeated->count != NULL ? repeated->count : count;
    }
    *count += notice->count;
}

void cudalog_tally_adopt_orphans(cudalog_stream *stream) {
    for (cudalog_tally_row *row = stream->tallies; row != NULL; row = row->next) {
        cudalog_tally_row *const root =
            row->cause->root_unseen ? find_root(stream, row->root) : NULL;
        if (root != NULL) {
            root->follow_ons += row->count;
            row->count = 0;
        }
    }
}
