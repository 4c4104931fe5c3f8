/* The shapes of the library's own structs, as a log has them: see library/record/json.c. */
#ifndef CUDALOG_FACTS_TRACKED_H
#define CUDALOG_FACTS_TRACKED_H

#include "command/common/fields.h"
#include "library/record/tracked.h"

CUDALOG_SHAPE(cudalog_frame, FIELD(module), HEX(offset, .always = true));
CUDALOG_SHAPE(cudalog_python_frame, FIELD(file), FIELD(line, .from_one = true, .always = true),
              FIELD(function));
CUDALOG_SHAPE(cudalog_caller, ARRAY(call_site, cudalog_frame, .most = CUDALOG_MAX_FRAMES),
              ARRAY(python_frames, cudalog_python_frame, .most = CUDALOG_MAX_PYTHON_FRAMES));
CUDALOG_SHAPE(cudalog_launch, WORD(work, cudalog_work_name), FIELD(kernel), FIELD(grid_dim),
              FIELD(block_dim), TIME(time_ns, .key = "time"), ALWAYS(launches_since),
              WITHIN(caller, cudalog_caller));
CUDALOG_SHAPE(cudalog_argument, ALWAYS(launch), ALWAYS(position), ALWAYS(size),
              HEX(value, .always = true), WORD(points_into, cudalog_target_name), FIELD(offset),
              FIELD(bytes), WORD(released, cudalog_release_name),
              INNER(released_by, cudalog_caller), WITHIN(allocated_by, cudalog_caller));
CUDALOG_SHAPE(cudalog_holder, ALWAYS(bytes), ALWAYS(count), WITHIN(caller, cudalog_caller));
CUDALOG_SHAPE(cudalog_build, FIELD(module), FIELD(id));

/* What became of a pointer's memory. */
typedef enum cudalog_step_kind {
    CUDALOG_STEP_ALLOCATED = 1,
    CUDALOG_STEP_FREED,
    CUDALOG_STEP_DESTROYED
} cudalog_step_kind;
CUDALOG_WORDS(cudalog_step_name, "allocated", "freed", "destroyed");

/* What a history showed of the GPU's work. */
typedef struct cudalog_seen_work {
    cudalog_launch *launches;
    size_t launch_count;
    const char *launch_unknown;
    bool finished;      /* all had, and the one launch was only the last */
    const char *symbol; /* a dump's kernel or an assert's function, if they are launches of it */
    const cudalog_argument *arguments;
    size_t argument_count;
} cudalog_seen_work;
CUDALOG_SHAPE(cudalog_seen_work, ARRAY(launches, cudalog_launch, .most = CUDALOG_MAX_LAUNCHES),
              FIELD(launch_unknown), FIELD(finished), FIELD(symbol),
              ARRAY(arguments, cudalog_argument, .most = CUDALOG_MAX_ARGUMENTS));

static inline cudalog_tracked cudalog_tracked_of(const cudalog_seen_work *work) {
    return (cudalog_tracked){.launches = work->launches,
                             .launch_count = work->launch_count,
                             .launch_unknown = work->launch_unknown,
                             .arguments = work->arguments,
                             .argument_count = work->argument_count};
}

#endif
