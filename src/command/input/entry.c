#include "command/input/entry.h"

#include "library/base/scan.h"
#include "library/record/text.h"

void cudalog_read_notice_words(cudalog_entry *notice) {
    const char *at = notice->record.text;
    uint64_t count;
    if (!cudalog_scan_literal(&at, CUDALOG_NOTICE_HELD) || !cudalog_scan_number(&at, &count)) {
        return;
    }
    notice->notice.other_causes = cudalog_scan_literal(&at, CUDALOG_NOTICE_ALIKE);
    if ((notice->notice.other_causes || cudalog_scan_literal(&at, CUDALOG_NOTICE_REPEATS)) &&
        cudalog_scan_number(&at, &notice->notice.sequence) && cudalog_scan_literal(&at, ": ")) {
        notice->record.cause = at;
    }
}

void cudalog_entry_reset(cudalog_entry *entry, cudalog_form form) {
    entry->kind = CUDALOG_FACT_MESSAGE;
    entry->form = form;
    entry->record = cudalog_blank;
    entry->record.severity = CUDALOG_SEVERITY_ERROR;
    entry->host = "";
    entry->speaker.rank = entry->speaker.local_rank = CUDALOG_UNKNOWN;
    entry->speaker.is_weak = false;
    entry->speaker.label[0] = '\0';
    entry->attempt = (cudalog_attempt_name){.job = ""};
    entry->notice.sequence = 0;
    entry->notice.of_messages = entry->notice.other_causes = false;
    entry->printed = NULL;
    entry->run = 0;
    entry->is_stray = false;
    entry->unended = false;
}

static void set_error(cudalog_entry *entry, const cudalog_printed_error *error) {
    cudalog_record *const incident = &entry->record;
    cudalog_tracked *const tracked = cudalog_empty_tracked(&entry->room);
    tracked->requested_bytes = error->requested_bytes;
    tracked->launch_count = error->kernel[0] != '\0';
    entry->room.launches[0] =
        (cudalog_launch){.work = CUDALOG_WORK_KERNEL, .kernel = error->kernel};
    entry->kind = CUDALOG_FACT_FAILURE;
    entry->printed = error;
    incident->role = CUDALOG_ROLE_PRIMARY;
    incident->severity = error->is_warning ? CUDALOG_SEVERITY_WARNING : CUDALOG_SEVERITY_ERROR;
    incident->code = (int32_t)error->kind.code;
    incident->code_name = error->kind.code_name;
    incident->source = error->kind.source;
    incident->api = error->api;
    incident->cause = error->cause;
    incident->tracked = cudalog_unless_empty(tracked);
    cudalog_set_caller(incident, error->caller);
}

bool cudalog_set_printed(cudalog_entry *entry, const cudalog_printed *printed) {
    const cudalog_observation seen[] = {
        CUDALOG_OBSERVED(LAST_WORDS, .last_words = printed->last_words),
        CUDALOG_OBSERVED(UNFINISHED, .watchdog = printed->unfinished),
        CUDALOG_OBSERVED(PROGRESS, .watchdog = printed->progress),
        CUDALOG_OBSERVED(COLLECTIVES_CALLER, .watchdog = printed->collectives_caller),
        CUDALOG_OBSERVED(END, .end = printed->end),
        CUDALOG_OBSERVED(JOB_END, .end = printed->job_end)};
    entry->form = CUDALOG_FORM_PRINTED;
    entry->record.time_ns = CUDALOG_NO_TIME | printed->line;
    if (printed->stray_of != NULL) {
        const cudalog_membership *const of = printed->stray_of;
        entry->attempt = (cudalog_attempt_name){of->job, of->requeue > 0 ? of->requeue : 0,
                                                of->attempt > 0 ? of->attempt : 0, NULL};
        entry->is_stray = true;
        entry->host = "";
        entry->record.pid = 0;
        entry->speaker.rank = printed->strays_rank;
    }
    if (printed->error != NULL) {
        set_error(entry, printed->error);
        return true;
    }
    entry->kind = CUDALOG_FACT_OBSERVATION;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(seen); i++) {
        if (seen[i].any != NULL) {
            entry->observation = seen[i];
            return true;
        }
    }
    return false;
}
