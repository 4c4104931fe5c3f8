/* Turns each thread's lines into incidents. Pure logic: the caller owns all state and any lock. */
#ifndef CUDALOG_INCIDENT_ASSEMBLER_H
#define CUDALOG_INCIDENT_ASSEMBLER_H

#include "base/buffer.h"
#include "incident/roots.h"
#include "incident/rules.h"

/* Known drivers give at most four lines of 255 bytes. Lines that would pass these limits are not
 * lost: the ones before them become an incident of their own. */
enum {
    CUDALOG_MAX_CAUSE_LINES = 8,
    CUDALOG_CAUSE_SIZE = 1536,
    CUDALOG_SENTENCE_SIZE = CUDALOG_CAUSE_SIZE + 256,
};

/* One thread's lines that wait for their result line. `lines` == 0 is empty. */
typedef struct cudalog_pending {
    size_t lines;
    uint16_t ends[CUDALOG_MAX_CAUSE_LINES]; /* a line may hold newlines of its own */
    uint64_t time_ns;                       /* this and what follows: of the first line */
    int32_t pid;
    int32_t tid;
    int32_t driver_level;
    char scope[CUDALOG_MAX_SCOPE_LENGTH + 1];
    char cause[CUDALOG_CAUSE_SIZE];
} cudalog_pending;

typedef struct cudalog_emitted {
    cudalog_record *incident;
    int root_slot; /* as cudalog_roots_link returns it */
    bool late;     /* its lines were left over, so its call has returned */
} cudalog_emitted;

typedef struct cudalog_assembler {
    const cudalog_rules *rules;
    void (*emit)(void *context, const cudalog_emitted *emitted);
    void *context;
    uint64_t sequence; /* the last one given out */
    cudalog_roots roots;
} cudalog_assembler;

/* Takes a message shorter than CUDALOG_LINE_SIZE, and emits up to two incidents. With no `pending`,
 * each line is an incident. */
void cudalog_assemble(cudalog_assembler *assembler, cudalog_pending *pending,
                      const cudalog_record *message);

/* Emits any waiting lines as an incident with no code. */
void cudalog_assemble_rest(cudalog_assembler *assembler, cudalog_pending *pending);

/* A sentence reads "API failed with NAME (CODE): CAUSE". This writes what comes before CAUSE. */
#define CUDALOG_SENTENCE_VERB " failed with "
#define CUDALOG_SENTENCE_NO_API "A CUDA runtime call"
void cudalog_put_sentence_opening(cudalog_buffer *out, const cudalog_record *incident);

extern const cudalog_record cudalog_blank; /* copying it is quicker than clearing and filling */

/* A record of the given kind whose other fields do not apply. */
static inline cudalog_record cudalog_blank_record(cudalog_kind kind) {
    cudalog_record record = cudalog_blank;
    record.kind = kind;
    return record;
}

#endif
