/* Where records come from: the facts about a process that outputs print beside each record. */
#ifndef CUDALOG_OS_ORIGIN_H
#define CUDALOG_OS_ORIGIN_H

#include <stdint.h>

enum {
    CUDALOG_UNKNOWN = -1
};

typedef struct cudalog_origin {
    char host[72];
    char program[64];
    char job[64]; /* "" if unknown */
    int32_t rank; /* these three may be CUDALOG_UNKNOWN */
    int32_t attempt;
    int32_t world_size;
} cudalog_origin;

#endif
