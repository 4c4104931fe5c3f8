/* The list of all facts, in the order of reading until job/ sorts it. */
#ifndef CUDALOG_FACTS_FACTS_H
#define CUDALOG_FACTS_FACTS_H

#include "command/facts/fact.h"
#include "library/incident/rules.h"

typedef struct cudalog_input_file {
    const char *name;
    size_t writers;
    int64_t last_run;  /* the number of its last cudalog_printed_run */
    bool labels_lines; /* as srun does: it has lines that begin with different numbers */
} cudalog_input_file;

/* A *writer* is what a line says of its origin. It may be several processes in turn, as when a
 * container restarts, and one process may be several writers. */
typedef struct cudalog_writer {
    struct cudalog_writer_key {
        const char *host;                    /* "" if it is not known, and then `pid` is 0 */
        const char *label;                   /* from the line's prefix */
        const cudalog_input_file *file;      /* NULL for one of our own logs */
        const cudalog_attempt_name *attempt; /* where `cudalog run` heard it; else NULL */
        int64_t run;                         /* in its file */
        int32_t pid;
        int32_t rank; /* either may be CUDALOG_UNKNOWN */
        int32_t local_rank;
        int32_t prefix_is_weak; /* it could be anything, unless its file has others */
    } key;
    uint32_t number;

    /* A *stretch* is lines of one format that are in order in one file. It tells the notices of two
     * logs apart. The fields after the count are of the latest stretch. */
    uint32_t stretches;
    const cudalog_input_file *file;
    const cudalog_attempt_name *attempt;
    bool is_json;
    uint64_t sequence;
    uint64_t time_ns;
    uint64_t message_ns; /* of its last text message, as is the hash */
    uint64_t message_hash;
} cudalog_writer;

typedef struct cudalog_line_counts {
    uint64_t records;
    uint64_t passed_over;
    uint64_t too_long; /* these two are among those passed over */
    uint64_t of_newer_format;
} cudalog_line_counts;
CUDALOG_SHAPE(cudalog_line_counts, ALWAYS(records), ALWAYS(passed_over, .key = "lines_passed_over"),
              ALWAYS(too_long, .key = "lines_too_long"),
              ALWAYS(of_newer_format, .key = "lines_of_newer_format"));

/* Set the first three; the rest starts as zero. */
typedef struct cudalog_facts {
    const cudalog_rules *rules;                     /* of what is routine */
    void (*make_room)(struct cudalog_facts *facts); /* shortens the list; NULL once it cannot */
    /* Drops copies, while the list is still quick to sort. NULL once that has not paid. */
    void (*thin_out)(struct cudalog_facts *facts);
    size_t count_when_thinned;

    cudalog_fact *list;
    size_t count;
    cudalog_writer **writers; /* by number */
    size_t writer_count;

    cudalog_failures failures;
    cudalog_map writer_map;
    cudalog_map observations;
    cudalog_map dumps;    /* that have been read, or that logs tell of */
    cudalog_map names;    /* strings, files, attempts and starts */
    cudalog_map quoted;   /* the lines of source in tracebacks: see frames/source.h */
    cudalog_map messages; /* all that those point to, which is freed once they are assembled */

    CUDALOG_LIST_OF(const cudalog_run_facts *) runs; /* which are among the observations */
    cudalog_line_counts lines;
    const char *doubtful_end; /* of the first file with one: see input/last_lines.h */
    uint64_t own_words_line;  /* where cudalog first speaks in a saved output, or 0 */
    bool has_printed; /* some input is a job's own output, of which most lines are no records */
    uint64_t not_compared;  /* records that were merged, and so not checked for copies */
    uint64_t beyond_limits; /* records that there was no room for */
} cudalog_facts;

enum {
    CUDALOG_LONGEST_NAME = 255 /* of a host or a job */
};

/* What the facts take, with what sorting and judging them will. */
size_t cudalog_bytes_of_facts(const cudalog_facts *facts);

/* Comes before anything is kept for a new fact. After false, the record is counted as lost. */
bool cudalog_find_room(cudalog_facts *facts);

cudalog_input_file *cudalog_add_file(cudalog_facts *facts, const char *name);

/* The key's strings need not last. */
cudalog_writer *cudalog_find_writer(cudalog_facts *facts, struct cudalog_writer_key key);

/* Appends a fact with a count of 1. The pointer lasts until the next. */
cudalog_fact *cudalog_add_fact(cudalog_facts *facts, const cudalog_writer *writer,
                               cudalog_fact_kind kind, cudalog_form form, uint64_t time_ns);

/* Sets what a fact has of an incident: its failure, wording, role and scope. */
void cudalog_set_incident(cudalog_facts *facts, cudalog_fact *fact, const cudalog_record *incident);

/* Sets a fact's message and scope to copies in `store`. */
void cudalog_set_message(cudalog_map *store, cudalog_fact *fact, cudalog_message message,
                         const char *scope);

/* Whether its prefix, if it has one, can be believed. */
static inline bool cudalog_prefix_counts(const cudalog_writer *writer) {
    return !writer->key.prefix_is_weak || writer->key.file->writers > 1 ||
           writer->key.file->labels_lines;
}

static inline int32_t cudalog_rank_of_writer(const cudalog_writer *writer) {
    return cudalog_prefix_counts(writer) ? writer->key.rank : CUDALOG_UNKNOWN;
}

void cudalog_facts_free(cudalog_facts *facts);

#endif
