#include "command/facts/observation.h"

#include "library/record/json.h"

cudalog_shape_of *cudalog_shape_of_topic(cudalog_topic of) {
    static cudalog_shape_of *const SHAPES[] = {[CUDALOG_OF_END] = cudalog_seen_end_shape,
                                               [CUDALOG_OF_JOB_END] = cudalog_seen_end_shape,
                                               [CUDALOG_OF_WORK] = cudalog_seen_work_shape,
                                               [CUDALOG_OF_DUMPED_KERNEL] = cudalog_seen_work_shape,
                                               [CUDALOG_OF_ADDRESS] = cudalog_seen_address_shape,
                                               [CUDALOG_OF_CRASH] = cudalog_seen_crash_shape,
                                               [CUDALOG_OF_MACHINE] = cudalog_survey_shape,
                                               [CUDALOG_OF_INSPECTION] = cudalog_seen_member_shape,
                                               [CUDALOG_OF_THREAD] = cudalog_seen_thread_shape,
                                               [CUDALOG_OF_FRAMES] = cudalog_piece_shape,
                                               [CUDALOG_OF_LAUNCH] = cudalog_seen_launch_shape,
                                               [CUDALOG_OF_COLLECTIVE] = cudalog_collective_shape,
                                               [CUDALOG_OF_PRINTED] = cudalog_printed_shape,
                                               [CUDALOG_OF_UNFINISHED] = cudalog_watchdog_shape,
                                               [CUDALOG_OF_PROGRESS] = cudalog_watchdog_shape,
                                               [CUDALOG_OF_COLLECTIVES_CALLER] =
                                                   cudalog_watchdog_shape,
                                               [CUDALOG_OF_LAST_WORDS] = cudalog_last_words_shape,
                                               [CUDALOG_OF_DUMP] = cudalog_dump_shape,
                                               [CUDALOG_OF_RUN] = cudalog_run_facts_shape};
    return SHAPES[of];
}

const char *cudalog_observation_line(cudalog_observation seen, const cudalog_origin *origin,
                                     int32_t pid, uint64_t time_ns) {
    char opening[1024];
    cudalog_buffer out = cudalog_buffer_over(opening, sizeof opening);
    cudalog_put_json_opening(&out, "observation", time_ns, pid, origin);
    cudalog_buffer_end(&out);
    cudalog_shape_of *const shape = cudalog_shape_of_topic(seen.of);
    return cudalog_sprint("%s,\"of\":\"%s\",\"seen\":%s}\n", opening, cudalog_topic_name(seen.of),
                          shape != NULL ? cudalog_spell(shape, seen.any) : "{}");
}
