/* A *fact* is one thing that a log, a job's output, a core dump or the command itself says of a
 * process. It holds what was said and no more: job/ works out whose it is, and findings/ what it
 * means. What it points to lasts as long as the list of facts. */
#ifndef CUDALOG_FACTS_FACT_H
#define CUDALOG_FACTS_FACT_H

#include "command/facts/failure.h"
#include "command/facts/observation.h"

/* A fact with no time has this in its place, plus the number of its line. */
#define CUDALOG_NO_TIME (UINT64_C(1) << 63)

enum {
    CUDALOG_STRETCH_BITS = 32
};

/* Facts of one moment are in this order. */
typedef enum cudalog_fact_kind {
    CUDALOG_FACT_START,
    CUDALOG_FACT_FAILURE,
    CUDALOG_FACT_NOTICE, /* records were held back or dropped */
    CUDALOG_FACT_END,
    CUDALOG_FACT_OBSERVATION,
    CUDALOG_FACT_MESSAGE /* a raw line; job/ assembles these into failures */
} cudalog_fact_kind;

/* Where a fact was found. Of two that tell of one event, that of the earlier form tells more. */
typedef enum cudalog_form {
    /* Our own logs, which name the process and have exact times. */
    CUDALOG_FORM_JSON,
    CUDALOG_FORM_TEXT,
    CUDALOG_FORM_JSON_MESSAGES,
    CUDALOG_FORM_TEXT_MESSAGES,
    /* The rest know a process only from outside. */
    CUDALOG_FORM_OBSERVED, /* by the command: a host, a pid and an exact time */
    CUDALOG_FORM_DUMP,     /* at best a host, a pid and a time in seconds */
    CUDALOG_FORM_LIBRARY,  /* printed by one: the same, and in a zone that it does not name */
    CUDALOG_FORM_DRIVER,   /* its own log: only the time of day */
    CUDALOG_FORM_BARE,     /* its lines amid other output: no time either */
    CUDALOG_FORM_PRINTED   /* the job's own words, or its launcher's: at best a code */
} cudalog_form;

static inline bool cudalog_is_logged(cudalog_form form) {
    return form <= CUDALOG_FORM_TEXT_MESSAGES;
}

static inline bool cudalog_is_json(cudalog_form form) {
    return form == CUDALOG_FORM_JSON || form == CUDALOG_FORM_JSON_MESSAGES;
}

/* Names one try at running a job. Where the log gives no count, it is 0. */
typedef struct cudalog_attempt_name {
    const char *job;
    int32_t requeue;
    int32_t number;
    const char *launch; /* which tells inspected jobs of one name apart; else NULL */
} cudalog_attempt_name;

/* What a start line says. The numbers may be CUDALOG_UNKNOWN. It has no padding, to be a key. */
typedef struct cudalog_start {
    const int32_t *parents; /* the process's ancestors, nearest first, and then a 0 */
    int32_t world_size;
    int32_t local_rank;
    int32_t node_rank;
    uint16_t promises_end;
    uint16_t without_cuda;
} cudalog_start;

/* A message with an empty text only says that no result line will follow the lines so far. */
typedef struct cudalog_message {
    const char *text;
    const char *api; /* of the tag that some lines have */
    cudalog_severity severity;
    cudalog_source source;
} cudalog_message;

typedef struct cudalog_fact {
    uint64_t time_ns;
    /* The record's sequence number, or for a notice that of the record which it names; 0 if there
     * is none. Outside our own logs, the fact's place in its file. */
    uint64_t sequence;
    uint64_t count; /* of the events that it stands for */
    union {
        const cudalog_start *start;
        const cudalog_failure *failure; /* also of a notice that names a call, and no record */
        const cudalog_message *message;
        const cudalog_observation *observation;
        int32_t exit_status;
    };
    union {
        const char *scope; /* NULL if it was lost for want of memory */
        uint64_t until_ns; /* of a notice: when it was written */
    };
    const cudalog_attempt_name *attempt; /* NULL if its line does not tell */
    uint32_t owner;                      /* the number of its writer, and in a job of its process */
    union {
        uint32_t root_distance;   /* of a follow-on: its sequence less its root's */
        uint32_t survey_distance; /* of a survey, in a job: to its process's next, or 0 */
        int32_t tid;              /* of a message, or of a failure that was assembled from some */
    };
    uint32_t stretches; /* a mask of its writer's stretches that have it: see facts.h */
    uint32_t wording;   /* of a failure: a hash of its exact sentence */
    uint8_t kind;       /* these three are a cudalog_fact_kind, a cudalog_form and a cudalog_role */
    uint8_t form;
    uint8_t role;

    /* Reading sets these. */
    bool backdated : 1;    /* its file has it after a line with a later time */
    bool unended : 1;      /* its line had no line ending, and may have lost its last part */
    bool other_causes : 1; /* of a notice: only the API and code were those of the record */

    /* job/ sets these. */
    bool assembled : 1; /* from messages or printed words, which do not say if it is a follow-on */
    bool copied : 1;    /* it was read more than once, */
    bool siteless : 1;  /* and once with no call site */
    bool held_back : 1; /* its count is from a notice */
    bool opens_life : 1;
    bool is_owned : 1; /* for a fact from outside: `owner` has become its process */
} cudalog_fact;

static inline bool cudalog_observes(const cudalog_fact *fact, cudalog_topic of) {
    return fact->kind == CUDALOG_FACT_OBSERVATION && fact->observation->of == of;
}

#endif
