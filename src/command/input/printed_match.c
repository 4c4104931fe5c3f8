#include "command/input/printed_match.h"

#include "command/input/prefix.h"

cudalog_said *cudalog_said_by(const cudalog_match *match, const char *end) {
    cudalog_speaker speaker;
    cudalog_read_prefix(match->line, end, &speaker);
    return cudalog_map_get(&match->lines->speakers, &speaker, sizeof speaker, sizeof(cudalog_said));
}

void cudalog_tell_printed(const cudalog_match *match, const cudalog_speaker *speaker,
                          cudalog_observation seen) {
    cudalog_entry entry;
    cudalog_entry_reset(&entry, CUDALOG_FORM_PRINTED);
    entry.kind = CUDALOG_FACT_OBSERVATION;
    entry.record.time_ns = CUDALOG_NO_TIME + match->number;
    entry.speaker = *speaker;
    entry.observation = seen;
    match->lines->handle(match->lines->context, &entry);
}
