#include "command/findings/moments.h"

#include <string.h>

cudalog_instant cudalog_instant_of(const cudalog_process *process, const cudalog_fact *fact) {
    const cudalog_clock_kind clock = fact->time_ns >= CUDALOG_NO_TIME    ? CUDALOG_CLOCK_LINE_NUMBER
                                     : fact->form == CUDALOG_FORM_DRIVER ? CUDALOG_CLOCK_TIME_OF_DAY
                                     : fact->form == CUDALOG_FORM_LIBRARY
                                         ? CUDALOG_CLOCK_UNKNOWN_ZONE
                                         : CUDALOG_CLOCK_UTC;
    return (cudalog_instant){process, clock, fact->time_ns, fact->scope};
}

static void set_time(cudalog_moment *moment, cudalog_instant instant) {
    if (instant.clock == CUDALOG_CLOCK_LINE_NUMBER) {
        const int64_t line = (int64_t)(instant.time_ns - CUDALOG_NO_TIME);
        moment->line = line != 0 ? line : CUDALOG_UNKNOWN;
        return;
    }
    const bool dated = instant.clock != CUDALOG_CLOCK_TIME_OF_DAY;
    char time[40];
    cudalog_buffer out = cudalog_buffer_over(time, sizeof time);
    cudalog_put_time(&out, instant.time_ns, dated ? 6 : 3);
    time[cudalog_buffer_end(&out) - !dated] = '\0'; /* a time of day has no zone */
    moment->time = cudalog_keep(dated ? time : strchr(time, 'T') + 1);
}

cudalog_moment *cudalog_describe_instant(cudalog_instant instant) {
    const cudalog_writer *const writer = instant.process->writer;
    cudalog_moment *const moment = CUDALOG_NEW(cudalog_moment);
    moment->rank = instant.process->rank;
    if (writer->key.file == NULL || writer->key.pid != 0) {
        moment->host = writer->key.host;
        moment->pid = writer->key.pid;
    } else {
        moment->file = writer->key.file->name;
        moment->prefix = cudalog_prefix_counts(writer) ? writer->key.label : "";
        moment->local_rank = writer->key.local_rank;
    }
    /* Under `run`, nobody has the printed lines in a file to count them in. */
    if (instant.clock != CUDALOG_CLOCK_LINE_NUMBER || !instant.process->has_start) {
        set_time(moment, instant);
    }
    moment->scope = cudalog_or_empty(instant.scope);
    return moment;
}

cudalog_moment *cudalog_moment_at(const cudalog_process *process, uint64_t time_ns) {
    return cudalog_describe_instant((cudalog_instant){
        process, time_ns < CUDALOG_NO_TIME ? CUDALOG_CLOCK_UTC : CUDALOG_CLOCK_LINE_NUMBER, time_ns,
        ""});
}

cudalog_going *cudalog_describe_going(const cudalog_process *process) {
    cudalog_going *const going = CUDALOG_NEW(cudalog_going);
    going->at =
        *cudalog_moment_at(process, process->end_is_timed ? process->end_ns : CUDALOG_NO_TIME);
    going->at.pid = process->pid != 0 ? process->pid : going->at.pid;
    going->how = process->end;
    return going;
}

void cudalog_add_rank(cudalog_numbers *ranks, int32_t rank) {
    if (rank != CUDALOG_UNKNOWN && (ranks->count == 0 || ranks->items[ranks->count - 1] != rank)) {
        *CUDALOG_PUSH(*ranks) = rank;
    }
}
