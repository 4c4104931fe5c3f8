/* A crash of a tracked process's host code. */
#ifndef CUDALOG_FACTS_CRASH_H
#define CUDALOG_FACTS_CRASH_H

#include "command/facts/survey.h"

typedef struct cudalog_seen_crash {
    cudalog_caller caller;
    uint64_t address;
    bool has_address;
    const cudalog_near_allocation *allocation; /* live GPU memory that holds it, or any that did */
} cudalog_seen_crash;
CUDALOG_SHAPE(cudalog_seen_crash, WITHIN(caller, cudalog_caller), HEX(address, IF(has_address)),
              OBJECT(allocation, cudalog_near_allocation));

#endif
