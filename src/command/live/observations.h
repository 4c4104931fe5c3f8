/* From what an inspector has seen to lines of a log: see facts/inspection.h. */
#ifndef CUDALOG_LIVE_OBSERVATIONS_H
#define CUDALOG_LIVE_OBSERVATIONS_H

#include "command/common/map.h"
#include "command/live/selection.h"

/* Set all but the last, which starts as zero. */
typedef struct cudalog_inspection_writer {
    FILE *stream;
    const cudalog_selection *selection;
    uint64_t time_ns;
    cudalog_occasion occasion;
    cudalog_map pieces; /* of stacks, that have been written; free it at the end */
} cudalog_inspection_writer;

/* This host, and the rank and job that its variables give. */
cudalog_origin cudalog_origin_of_member(const cudalog_inspected *member);

/* The lines name the member by `origin` and `pid`. */
void cudalog_write_member(cudalog_inspection_writer *writer, const cudalog_inspected *member,
                          const cudalog_origin *origin, int32_t pid);

#endif
