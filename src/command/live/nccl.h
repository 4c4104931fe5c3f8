/* The errand that asks NCCL how many collectives each rank has launched. From 2.24, every process
 * that uses NCCL listens on a status port. All jobs on a host share the same one by default. */
#ifndef CUDALOG_LIVE_NCCL_H
#define CUDALOG_LIVE_NCCL_H

#include "command/common/pool.h"

#include <sys/types.h>

/* The first that has a known fault; "" if one is unknown, or there are none, as where NCCL was
 * linked statically. NULL if all may be asked. */
const char *cudalog_find_risky_nccl(cudalog_texts versions);

enum {
    CUDALOG_NCCL_LIMIT_MS = 3000
};

typedef struct cudalog_nccl_order {
    CUDALOG_LIST_OF(pid_t) pids; /* of one job */
    uint16_t port;
    /* NULL to ask. Else the version that must not be asked, or "" for one that is not known. */
    const char *risky_version;
} cudalog_nccl_order;

/* Takes a cudalog_nccl_order. It connects only if one of the processes listens on that port, and
 * asks only one of them. It answers with a sighting's collectives. For a risky version it connects
 * to none, and only tells that it was not asked. */
void cudalog_ask_nccl(const void *order);

#endif
