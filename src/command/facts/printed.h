/* What a job printed of its failure. A *block* is lines that tell of one failure: a traceback with
 * its exception and chain, `terminate` and `what()`, a launcher's exit line, or a message with the
 * lines that continue it. */
#ifndef CUDALOG_FACTS_PRINTED_H
#define CUDALOG_FACTS_PRINTED_H

#include "command/facts/end.h"
#include "command/facts/inspection.h"

#include <stdlib.h>

/* Matches the words of a bad access that compute-sanitizer reports. */
#define CUDALOG_SANITIZERS_FAULT "\\nby thread \\("

/* "" for the driver. */
static inline const char *cudalog_library_word(unsigned source) {
    return source > CUDALOG_SOURCE_DRIVER ? cudalog_names_of_source(source)->name : "";
}

/* Which error of CUDA's, or of its libraries, a block tells of. */
typedef struct cudalog_error_kind {
    uint32_t code;
    const char *code_name;
    cudalog_source source;
} cudalog_error_kind;
CUDALOG_SHAPE(cudalog_error_kind, FIELD(code), FIELD(code_name),
              WORD(source, cudalog_library_word));

typedef struct cudalog_printed_error {
    cudalog_error_kind kind;
    const char *api;
    const char *cause;
    const char *words;       /* the block's own */
    const char *quoted_line; /* an assert or an Xid that goes with it */
    const char *kernel;
    uint64_t requested_bytes;
    bool is_warning;
    cudalog_caller caller;
} cudalog_printed_error;
CUDALOG_SHAPE(cudalog_printed_error, WITHIN(kind, cudalog_error_kind), FIELD(api), FIELD(cause),
              FIELD(words), FIELD(quoted_line), FIELD(kernel), FIELD(requested_bytes),
              FIELD(is_warning), WITHIN(caller, cudalog_caller));

/* A block that its process may have died of, whether or not it is about CUDA. */
typedef struct cudalog_last_words {
    const char *words;
    const char *raised_from;         /* the words of its chain's first exception */
    const cudalog_error_kind *error; /* NULL if it is no CUDA error that we know */
    bool is_fatal;                   /* by its shape, as an exception that nothing caught is */
    bool is_consequence;             /* it only tells that another process went, or stopped this */
    bool ran_on;                     /* much output followed */
    cudalog_caller caller;
} cudalog_last_words;
CUDALOG_SHAPE(cudalog_last_words, FIELD(words), FIELD(raised_from),
              OBJECT(error, cudalog_error_kind), FIELD(is_fatal), FIELD(is_consequence),
              FIELD(ran_on), WITHIN(caller, cudalog_caller));

/* What PyTorch's watchdog printed of a collective that did not finish: it `timed_out` after
 * `seconds`, or else failed. Or, as progress, the process had `enqueued` that many in a `group`,
 * which is the one that `failed` or not. Or it gives only the `caller` of the collective. */
typedef struct cudalog_watchdog {
    const char *collective;
    int32_t sequence;
    int64_t elements;
    bool timed_out;
    int32_t seconds;
    int32_t group;
    int32_t enqueued;
    bool failed;
    cudalog_caller caller;
} cudalog_watchdog;
CUDALOG_SHAPE(cudalog_watchdog, FIELD(collective), FIELD(sequence), FIELD(elements),
              FIELD(timed_out), FIELD(seconds), FIELD(group), FIELD(enqueued), FIELD(failed),
              WITHIN(caller, cudalog_caller));

/* One thing that a block says. Just one of the pointers is set. `cudalog run` logs these. */
typedef struct cudalog_printed {
    const cudalog_printed_error *error;
    const cudalog_last_words *last_words;
    const cudalog_watchdog *unfinished;
    const cudalog_watchdog *progress;
    const cudalog_watchdog *collectives_caller;
    const cudalog_seen_end *end;
    const cudalog_seen_end *job_end;
    uint64_t line;
    /* In a log: that the line's process did not print it, or is not known to have. It is then of
     * this attempt, and of this rank if any. */
    const cudalog_membership *stray_of;
    int32_t strays_rank;
} cudalog_printed;
CUDALOG_SHAPE(cudalog_printed, OBJECT(error, cudalog_printed_error),
              OBJECT(last_words, cudalog_last_words), OBJECT(unfinished, cudalog_watchdog),
              OBJECT(progress, cudalog_watchdog), OBJECT(collectives_caller, cudalog_watchdog),
              OBJECT(end, cudalog_seen_end), OBJECT(job_end, cudalog_seen_end), FIELD(line),
              OBJECT(stray_of, cudalog_membership), FIELD(strays_rank));

/* Whether the words only say that a peer has gone. */
bool cudalog_tells_of_lost_peer(const char *words);

/* Why the GPU's memory ran out. */
typedef enum cudalog_memory_verdict {
    CUDALOG_NO_VERDICT,
    CUDALOG_VERDICT_LEAK,
    CUDALOG_VERDICT_FRAGMENTATION,
    CUDALOG_VERDICT_TOO_LARGE,
    CUDALOG_VERDICT_OTHERS
} cudalog_memory_verdict;
CUDALOG_WORDS(cudalog_verdict_name, "leak", "fragmentation", "too large", "others");

/* The figures in an allocator's refusal, in bytes. Any may be CUDALOG_UNKNOWN. */
typedef struct cudalog_memory_figures {
    int64_t requested;
    int64_t total;
    int64_t free;
    int64_t in_use; /* by tensors */
    int64_t cached; /* reserved by the allocator, and not in use */
    int64_t of_process;
} cudalog_memory_figures;

cudalog_memory_figures cudalog_read_memory_figures(const char *words);

/* Gives an error the blame and the next step that its printed words show, if they show any. */
void cudalog_advise_on_words(const char *words, cudalog_record *error);

#endif
