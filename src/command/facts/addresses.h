/* What a history showed of a bad address. */
#ifndef CUDALOG_FACTS_ADDRESSES_H
#define CUDALOG_FACTS_ADDRESSES_H

#include "command/facts/survey.h"

enum {
    CUDALOG_GPU_PAGE = 4096, /* the kernel's log gives no more of an address */
    /* CUDA maps whole blocks, so an overrun faults only at the end of one. */
    CUDALOG_GPU_BLOCK = 2 << 20
};

/* The one of a core dump's suspects that was bad. */
typedef struct cudalog_seen_address {
    uint64_t address;
    cudalog_near_allocations allocations;
} cudalog_seen_address;
CUDALOG_SHAPE(cudalog_seen_address, HEX(address, .always = true),
              LIST(allocations, cudalog_near_allocation, .most = CUDALOG_MOST_NEAR));

/* Of host code. */
typedef struct cudalog_seen_crash {
    cudalog_caller caller;
    uint64_t address;
    bool has_address;
    const cudalog_near_allocation *allocation; /* live GPU memory that holds it, or any that did */
} cudalog_seen_crash;
CUDALOG_SHAPE(cudalog_seen_crash, WITHIN(caller, cudalog_caller), HEX(address, IF(has_address)),
              OBJECT(allocation, cudalog_near_allocation));

#endif
