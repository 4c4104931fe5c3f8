/* A *failure* is what went wrong, apart from when and to whom: its words and its call site. Each is
 * kept once, however many facts tell of it. */
#ifndef CUDALOG_FACTS_FAILURE_H
#define CUDALOG_FACTS_FAILURE_H

#include "command/facts/clues.h"
#include "command/facts/dump.h"

typedef struct cudalog_failure {
    struct cudalog_failure_key {
        const char *words; /* the sentence, less what differs from rank to rank */
        const cudalog_site *site;
        const cudalog_clue *clues;
        const char *quoted_line; /* an assert or an Xid that was printed for it, or NULL */
        const char *printed;     /* the words of the block that told of it, or NULL */
        cudalog_severity severity;
        cudalog_source source;
        uint64_t circumstances; /* a mask of cudalog_circumstance */
    } key;
    /* The earliest incident, with today's hint and blame, and with no scope or stacks. Its `text`
     * is the sentence. Equal strings share one copy. */
    cudalog_record sample;
    uint32_t libraries; /* a mask of those that the failed call came through */
    bool sticky;
    bool lost_peer;               /* NCCL only tells that another rank has gone */
    const cudalog_kernel *kernel; /* for a fault in a core dump; else NULL */
    const char *dump_path;        /* and the dump that this is from */
} cudalog_failure;

/* All zero is empty. */
typedef struct cudalog_failures {
    cudalog_map map;
    cudalog_map parts; /* strings and sites */
    cudalog_map scopes;
    cudalog_map codes; /* the earliest time of each, once memory is short */
    bool blurred;      /* some failure has lost detail */
} cudalog_failures;

/* When memory is short, failures that are alike are merged. These say how alike, each more loosely
 * than the one before. */
typedef enum cudalog_likeness {
    CUDALOG_SAME_SITE,
    CUDALOG_SAME_WORDS,
    CUDALOG_SAME_CALL,    /* the same API and code */
    CUDALOG_SAME_IF_FATAL /* the same sticky or hardware code, or neither */
} cudalog_likeness;

/* Never NULL. When memory is short, only the earliest failure of each code is sure to be kept in
 * full; any other may come back blurred. `wording` gets a hash of the exact sentence. */
const cudalog_failure *cudalog_keep_failure(cudalog_failures *failures,
                                            const cudalog_record *incident, uint32_t *wording);

/* The same for a kernel's fault, which the dump at `path` showed at that time. */
const cudalog_failure *cudalog_keep_fault(cudalog_failures *failures,
                                          const cudalog_dumped_fault *fault, uint64_t time_ns,
                                          const char *path);

/* The same failure with the `site`, `quoted_line` and `printed` of `more`, where it has none. When
 * memory is short, it comes back as it is. */
const cudalog_failure *cudalog_add_to_failure(cudalog_failures *failures,
                                              const cudalog_failure *failure,
                                              struct cudalog_failure_key more);

/* The failure that stands for all that are so alike to this one. */
const cudalog_failure *cudalog_blur(cudalog_failures *failures, const cudalog_failure *failure,
                                    cudalog_likeness likeness);

/* A lasting copy of the scope of an incident of that failure, or NULL if memory is short. */
const char *cudalog_keep_scope(cudalog_failures *failures, const cudalog_failure *failure,
                               const cudalog_record *incident);

/* What they take, with what judging them will. */
size_t cudalog_bytes_of_failures(const cudalog_failures *failures);

void cudalog_failures_free(cudalog_failures *failures);

static inline bool cudalog_is_from_library(const cudalog_failure *failure) {
    return failure->key.source != CUDALOG_SOURCE_DRIVER;
}

/* Whether no process can go on after it. */
static inline bool cudalog_is_fatal(const cudalog_failure *failure) {
    return failure->sticky || failure->sample.blame == CUDALOG_BLAME_HARDWARE;
}

#endif
