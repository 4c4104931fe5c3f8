/* What torchrun, Slurm and PyTorch's watchdog print of how a job ended. */
#include "command/common/times.h"
#include "command/input/mentions.h"
#include "command/input/prefix.h"
#include "command/input/printed_match.h"
#include "library/base/scan.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

/* The number after the next `words`, or CUDALOG_UNKNOWN. */
static int32_t number_after(const char *text, const char *words) {
    const char *const found = strstr(text, words);
    int32_t number = CUDALOG_UNKNOWN;
    if (found != NULL) {
        cudalog_scan_int32(&(const char *){found + strlen(words)}, &number);
    }
    return number;
}

bool cudalog_read_summary_heading(const cudalog_match *match) {
    cudalog_said_by(match, match->mark)->entry =
        (struct cudalog_summary_entry){.is_root_cause = match->value};
    return true;
}

/* "2026-12-25_18:16:11" */
bool cudalog_read_summary_time(const cudalog_match *match) {
    char time[sizeof "2026-12-25 18:16:11"];
    (void)snprintf(time, sizeof time, "%s", match->rest);
    time[strcspn(time, "_")] = strchr(time, '_') != NULL ? ' ' : '\0';
    return cudalog_scan_local_time(&(const char *){time},
                                   &cudalog_said_by(match, match->mark)->entry.time_ns);
}

/* "2 (local_rank: 2)" */
bool cudalog_read_summary_rank(const cudalog_match *match) {
    const char *at = match->rest;
    int32_t rank;
    if (!cudalog_scan_int32(&at, &rank) || !cudalog_starts_with(at, " (local_rank: ")) {
        return false;
    }
    struct cudalog_summary_entry *const entry = &cudalog_said_by(match, match->mark)->entry;
    entry->is_open = true;
    entry->rank = rank;
    return true;
}

/* "-9 (pid: 934)". Times are in whole seconds, so the root cause gets the earlier turn. */
bool cudalog_read_summary_exit(const cudalog_match *match) {
    const cudalog_said *const from = cudalog_said_by(match, match->mark);
    const char *at = match->rest;
    const bool by_signal = cudalog_scan_literal(&at, "-");
    int32_t number;
    if (!from->entry.is_open ||
        !cudalog_scan_up_to(&at, by_signal ? NSIG - 1 : UINT8_MAX, &number)) {
        return false;
    }
    const cudalog_end end = by_signal ? (cudalog_end){.signal = (uint8_t)number}
                                      : (cudalog_end){.status = (uint8_t)number, .exited = true};
    const int32_t pid = number_after(at, "(pid: ");
    const cudalog_seen_end seen = {end, pid > 0 ? (uint32_t)pid : 0,
                                   from->entry.time_ns / CUDALOG_SECOND * 2 +
                                       (from->entry.is_root_cause ? 1 : 2)};
    const cudalog_speaker rank = cudalog_with_rank(from->speaker, from->entry.rank);
    cudalog_tell_printed(match, &rank, CUDALOG_OBSERVED(END, .end = &seen));
    return true;
}

/* "slurmstepd: error: *** JOB 47 ON n1 CANCELLED AT TIME DUE TO TIME LIMIT ***". From Slurm 24, a
 * time in brackets may stand for the daemon's name. It speaks of the job, under any prefix. */
bool cudalog_read_slurms(const cudalog_match *match) {
    const char *const error = strstr(match->line, "error: ");
    const bool is_slurms =
        strstr(match->line, "slurmstepd") != NULL || strstr(match->line, "srun: ") != NULL ||
        strstr(match->line, "StepId=") != NULL || strstr(match->line, "error: *** ") != NULL;
    if (error == NULL || error > match->mark || !is_slurms ||
        !cudalog_leads_to_report(match->line, error)) {
        return false;
    }
    cudalog_tell_printed(match, &cudalog_said_by(match, match->line)->speaker,
                         CUDALOG_OBSERVED(JOB_END, .end = &(const cudalog_seen_end){
                                                       .how.reason = (uint8_t)match->value}));
    return true;
}

/* Without PyTorch's prefix, the rank in the process group is the best that there is. */
static cudalog_speaker watchdogs_rank(const cudalog_match *match) {
    const char *const heading = strstr(match->line, "[E");
    const cudalog_speaker speaker =
        cudalog_said_by(match, heading != NULL && heading < match->mark ? heading : match->mark)
            ->speaker;
    const int32_t rank = number_after(match->line, "Rank ");
    return (speaker.rank != CUDALOG_UNKNOWN && !speaker.is_weak) || rank == CUDALOG_UNKNOWN
               ? speaker
               : cudalog_with_rank(speaker, rank);
}

/* "SeqNum=4, OpType=ALLREDUCE, NumelIn=1024, NumelOut=1024, Timeout(ms)=8000)". It is said again
 * when the watchdog ends the process, and there with no prefix. */
bool cudalog_read_time_out(const cudalog_match *match) {
    const char *const operation = strstr(match->rest, "OpType=");
    const int32_t sequence = number_after(match->rest, "SeqNum=");
    if (operation == NULL || sequence == CUDALOG_UNKNOWN ||
        !cudalog_leads_to_report(match->line, match->mark)) {
        return false;
    }
    if (strstr(match->line, "what():") != NULL && strstr(match->line, "[rank") == NULL &&
        match->lines->has_time_out) {
        return true;
    }
    char name[32];
    const char *const start = operation + strlen("OpType=");
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(start, ",) "), start);
    const cudalog_watchdog seen = {.sequence = (uint32_t)sequence,
                                   .seconds = (uint32_t)(number_after(match->rest, "(ms)=") / 1000),
                                   .collective = name};
    const cudalog_speaker rank = watchdogs_rank(match);
    match->lines->has_time_out = true;
    cudalog_tell_printed(match, &rank, CUDALOG_OBSERVED(TIME_OUT, .watchdog = &seen));
    return true;
}

/* "[PG ID 0 PG GUID 0 Rank 1] ... Last enqueued NCCL work: 3, last completed NCCL work: 3" */
bool cudalog_read_progress(const cudalog_match *match) {
    const int32_t enqueued = number_after(match->rest, "work: ");
    const int32_t group =
        number_after(match->line, strstr(match->line, "[PG ID ") ? "[PG ID " : "[PG ");
    if (enqueued == CUDALOG_UNKNOWN || group == CUDALOG_UNKNOWN) {
        return false;
    }
    const cudalog_watchdog seen = {.collective = "",
                                   .group = (uint32_t)group,
                                   .enqueued = (uint32_t)enqueued,
                                   .failed = strstr(match->line, "by watchdog") != NULL ||
                                             strstr(match->line, "Timeout at NCCL work") != NULL};
    const cudalog_speaker rank = watchdogs_rank(match);
    cudalog_tell_printed(match, &rank, CUDALOG_OBSERVED(PROGRESS, .watchdog = &seen));
    return true;
}
