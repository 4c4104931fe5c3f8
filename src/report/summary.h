/* The tallies of a summary. Their memory does not grow with the length of the logs. */
#ifndef CUDALOG_REPORT_SUMMARY_H
#define CUDALOG_REPORT_SUMMARY_H

#include "incident/assembler.h"
#include "report/entry.h"
#include "report/report.h"
#include "report/symbols.h"

#include <limits.h>

/* The ways in which a process's failures can be logged, best first. Its logs may come in several at
 * once, so each is tallied apart and only the best is counted. */
typedef enum cudalog_view {
    CUDALOG_JSON_INCIDENTS,
    CUDALOG_TEXT_INCIDENTS,
    CUDALOG_JSON_MESSAGES,
    CUDALOG_TEXT_MESSAGES,
    CUDALOG_VIEWS
} cudalog_view;

typedef struct cudalog_process {
    struct cudalog_process *next;
    const char *host;
    const char *job;
    const char *label; /* of its file, for a log that names no process */
    int32_t pid;
    int32_t rank;
    int32_t attempt;
    int32_t world_size;
    size_t file;
    bool dated;
    uint64_t start_ns; /* 0 without a start line */
    struct cudalog_stream *streams[CUDALOG_VIEWS];
} cudalog_process;

/* One process, in one view. */
typedef struct cudalog_stream {
    cudalog_process *process;
    struct cudalog_tally_row *tallies;
    struct cudalog_tally_row *roots; /* those that others can follow from */
    uint64_t routine;
    uint64_t last_sequence;
    uint64_t last_ns;
    cudalog_assembler assembler[]; /* a view of messages has one */
} cudalog_stream;

/* What incidents share when they count as the same failure. */
typedef struct cudalog_cause {
    const char *sentence;
    size_t cause_start; /* in the sentence */
    const char *api;
    const char *code_name;
    const char *hint;
    int32_t code;
    cudalog_severity severity;
    bool root_unseen; /* follow-ons of an incident that the logs do not hold */
    const cudalog_site *site;
} cudalog_cause;

/* One cause, in one stream. */
typedef struct cudalog_tally_row {
    struct cudalog_tally_row *next;
    struct cudalog_tally_row *next_root;
    const cudalog_process *process;
    const cudalog_cause *cause;
    const char *scope; /* of the first */
    uint64_t count;
    uint64_t follow_ons;
    uint64_t first_ns;
    uint64_t first_sequence;
    uint64_t last_sequence;
    uint64_t root; /* with root_unseen: the last root named */
} cudalog_tally_row;

enum {
    CUDALOG_MOST_WAITING = 512,
    CUDALOG_REMEMBERED = 1 << 16
};

struct cudalog_summary {
    cudalog_table table;
    cudalog_symbols symbols;
    cudalog_rules rules;
    cudalog_process *processes;
    size_t causes;
    size_t file; /* counts from 1 */
    const char *label;

    uint64_t records;
    uint64_t records_not_logged; /* notices say so, but not of what */
    uint64_t records_beyond_limits;
    uint64_t lines_passed_over;
    uint64_t lines_too_long;
    uint64_t lines_of_newer_format;

    /* Threads whose messages wait for a result line. */
    cudalog_stream *assembling;
    size_t waiting_count;
    struct cudalog_waiting {
        cudalog_stream *stream;
        int32_t tid;
        cudalog_pending *pending;
    } waiting[CUDALOG_MOST_WAITING];
    cudalog_pending pendings[CUDALOG_MOST_WAITING];

    /* Where recent incidents were counted, for the notices that tell of their repeats. */
    struct cudalog_remembered {
        uint64_t key;
        uint64_t *count;
    } remembered[CUDALOG_REMEMBERED];
};

void cudalog_summary_begin_file(cudalog_summary *summary, const char *label);
void cudalog_summary_add(cudalog_summary *summary, cudalog_entry *entry);

/* For a last line with no line ending, which may be whole or not. */
bool cudalog_looks_cut_short(cudalog_summary *summary, const cudalog_entry *entry);

/* Counts what still waits, and gives follow-ons whose root came in a later file to that root. */
void cudalog_summary_settle(cudalog_summary *summary);

void cudalog_tally_incident(cudalog_summary *summary, cudalog_stream *stream,
                            const cudalog_record *incident);
void cudalog_tally_notice(cudalog_summary *summary, const cudalog_stream *stream,
                          const cudalog_record *notice);
void cudalog_tally_adopt_orphans(cudalog_stream *stream);

/* Words an incident on one line, the same for every format. Returns where its cause starts. */
size_t cudalog_word_incident(const cudalog_record *incident, char out[CUDALOG_SENTENCE_SIZE]);

#endif
