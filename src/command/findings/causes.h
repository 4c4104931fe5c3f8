/* A *cause* is the failures of one attempt that count as the same. This *tallies* them, and puts
 * first what ended the job. Failures are the same when their words, apart from addresses, and their
 * call sites agree. One sticky fault is one cause, whichever call noticed it on each rank. Within a
 * process, sequence numbers decide the order. */
#ifndef CUDALOG_FINDINGS_CAUSES_H
#define CUDALOG_FINDINGS_CAUSES_H

#include "command/findings/moments.h"
#include "command/frames/sites.h"
#include "command/job/job.h"

/* The order of the list, before times count. */
typedef enum cudalog_weight {
    CUDALOG_WEIGHT_KERNEL_FAULT,
    CUDALOG_WEIGHT_ERROR,
    CUDALOG_WEIGHT_SURVIVED,
    CUDALOG_WEIGHT_WARNING
} cudalog_weight;

/* When a process first had a cause. */
typedef struct cudalog_onset {
    cudalog_instant moment;
    const cudalog_fact *fact;
    size_t place; /* of the process in its attempt */
    cudalog_weight weight;
    uint64_t order_us;  /* its time, but never before that of its process's earlier records */
    uint64_t listed_us; /* later than that if a fatal error is to be listed before it */
} cudalog_onset;

typedef struct cudalog_gathered {
    struct cudalog_cause_key {
        const char *words; /* NULL for a sticky fault, whichever call noticed it */
        const void *site;
        const void *launch; /* of a fault that has only one candidate */
        int32_t code;
        uint8_t role;
        uint8_t severity;
        uint8_t source;
        uint8_t is_error;
    } key;
    cudalog_onset first;
    cudalog_onset most_serious;          /* which gives it its place in the list */
    const cudalog_process *last_process; /* these three are of the last fact that was gathered */
    const char *last_words;
    const void *last_site;
    cudalog_numbers ranks;
    uint64_t count;
    uint64_t follow_ons;
    uint64_t retries; /* of an allocator, which count as no failures of their own */
    uint64_t processes;
    uint64_t survivors; /* these two are among its processes */
    uint64_t failures;
    uint64_t ran_on_ns; /* the least time from it to the end of a process that had it, */
    bool is_timed;      /* if that is known of any */
    bool excused;
    bool at_least;
    bool several_calls;
    bool gave_up; /* an allocator, whose later tries have other stacks than its first */
    const cudalog_fact *last_try; /* of the process that failed first, or NULL */
} cudalog_gathered;

/* The errors of one process that may be behind its end. */
typedef struct cudalog_errors {
    const cudalog_gathered *fatal;
    const cudalog_fact *fatal_fact;
    const cudalog_gathered *last; /* the driver's before a library's */
    const cudalog_fact *last_fact;
    bool any;
} cudalog_errors;

typedef struct cudalog_causes {
    cudalog_map map;
    cudalog_map launches;
    cudalog_gathered **list;          /* in order, and as long as the map */
    const cudalog_gathered *earliest; /* of the errors; NULL if there is none */
    cudalog_onset rival;              /* an error that may have come before that one */
    cudalog_errors *errors;           /* for each process of the attempt */
    uint64_t routine;
    bool has_culprit;    /* some process failed otherwise than by losing a peer, */
    uint64_t lost_peers; /* so that these are follow-ons */
} cudalog_causes;

void cudalog_gather_causes(const cudalog_job *job, const cudalog_attempt *attempt,
                           cudalog_sites *sites, cudalog_causes *out);
void cudalog_causes_free(cudalog_causes *causes);

/* Equal for two launches of one kernel from one line. It lasts as `store` does. NULL for NULL. */
const void *cudalog_launch_identity(cudalog_map *store, cudalog_sites *sites,
                                    const cudalog_clue *launch);

static inline size_t cudalog_index_of(const cudalog_causes *causes, const cudalog_gathered *cause) {
    size_t index = 0;
    while (causes->list[index] != cause) {
        index++;
    }
    return index;
}

static inline bool cudalog_was_survived(const cudalog_gathered *cause) {
    return cause->survivors == cause->processes;
}

#endif
