/* A *clue* is one thing that tracking knew of a failure. A failure has a chain of them. */
#ifndef CUDALOG_FACTS_CLUES_H
#define CUDALOG_FACTS_CLUES_H

#include "command/frames/raw_site.h"

typedef enum cudalog_clue_kind {
    CUDALOG_CLUE_LAUNCH,
    CUDALOG_CLUE_ARGUMENT, /* of the launch before it */
    CUDALOG_CLUE_LAUNCH_UNKNOWN,
    CUDALOG_CLUE_REQUEST,
    CUDALOG_CLUE_TENSORS,
    CUDALOG_CLUE_HOLDER,
    CUDALOG_CLUE_ALLOCATED, /* these three are of a refused pointer */
    CUDALOG_CLUE_FREED,
    CUDALOG_CLUE_DESTROYED
} cudalog_clue_kind;

/* Equal chains share one copy. It has no padding, to be a key. */
typedef struct cudalog_clue {
    const struct cudalog_clue *next;
    const cudalog_site *site;
    const char *words; /* a kernel's name, or why the launch is unknown */
    uint64_t bytes;    /* asked for, held, or pointed into */
    /* Later launches; an argument's value; all bytes held, for a request; the steps for which
     * tensors have grown; a holder's allocations. */
    uint64_t count;
    union {
        struct {
            uint32_t grid_dim[3];
            uint32_t block_dim[3];
        };
        struct {
            const cudalog_site *released_at;
            uint64_t offset;
            uint16_t position, size, points_into, released; /* as in a cudalog_argument */
        } argument;
    };
    int32_t device;
    uint16_t kind; /* a cudalog_clue_kind */
    uint16_t work; /* a cudalog_work_kind */
} cudalog_clue;

/* A lasting chain in `store`, in the order of the kinds. NULL for NULL. `incident` has the build
 * ids, or is NULL. */
const cudalog_clue *cudalog_keep_clues(cudalog_map *store, const cudalog_tracked *tracked,
                                       const cudalog_record *incident);

/* The first of that kind from this one on, or NULL. */
const cudalog_clue *cudalog_find_clue(const cudalog_clue *clues, cudalog_clue_kind kind);

/* The launch, if the chain has just one, and is sure of it. A graph's kernels do not count. */
const cudalog_clue *cudalog_only_launch(const cudalog_clue *clues);

#endif
