#include "library/sources/backlog.h"

#include "library/base/scan.h"
#include "library/os/clock.h"
#include "library/sources/driver.h"

#define DAY (86400 * CUDALOG_SECOND)

typedef struct cudalog_backlog_line backlog_line;

/* The numbers of the lines that we missed. Guarded by the control lock. */
static uint32_t missed_from;
static uint32_t missed_until;

void cudalog_backlog_listening_begins(void) {
    if (!cudalog_driver_next_line(&missed_until)) {
        missed_until = missed_from;
    }
}

void cudalog_backlog_listening_ends(void) {
    if (cudalog_driver_next_line(&missed_from)) {
        missed_until = missed_from;
    }
}

/* The driver gives the local time of day. This is the last moment that had it. */
static uint64_t latest_moment_at(uint64_t time_of_day) {
    const uint64_t now = cudalog_clock(CUDALOG_WALL_CLOCK);
    return now - (now + (uint64_t)cudalog_utc_offset() * CUDALOG_SECOND - time_of_day) % DAY;
}

/* "[06:02:04.214][139799515092800][CUDA][E] text" */
static bool scan_line(const char *at, backlog_line *out) {
    uint64_t time_of_day;
    if (!cudalog_scan_literal(&at, "[") || !cudalog_scan_clock_time(&at, &time_of_day) ||
        !cudalog_scan_literal(&at, "][") || !cudalog_scan_number(&at, &out->thread) ||
        !cudalog_scan_literal(&at, "][CUDA][") || *at == '\0') {
        return false;
    }
    out->severity = *at++ == 'W' ? CUDALOG_SEVERITY_WARNING : CUDALOG_SEVERITY_ERROR;
    out->time_ns = latest_moment_at(time_of_day);
    const bool whole = cudalog_scan_literal(&at, "] ");
    out->text = at;
    return whole;
}

/* A line's text can hold newlines, so only one before a heading, or the last, ends it. */
static void split(cudalog_backlog *backlog) {
    for (char *at = backlog->text, *end; (end = strchr(at, '\n')) != NULL; at = end + 1) {
        if (backlog->count < CUDALOG_BACKLOG_LINES &&
            scan_line(at, &backlog->lines[backlog->count])) {
            backlog->count++;
        }
        if (end[1] == '\0' || scan_line(end + 1, &(backlog_line){0})) {
            end[end != at && end[-1] == '\r' ? -1 : 0] = '\0';
        }
    }
}

void cudalog_backlog_read(cudalog_backlog *out) {
    const uint32_t missed = missed_until - missed_from;
    uint32_t end = missed_from;
    out->lost = 0;
    out->count = 0;
    if (missed == 0 || !cudalog_driver_dump(&end, out->text, sizeof out->text)) {
        return;
    }
    split(out);
    const uint32_t heard = end - missed_until; /* these stand last */
    out->count = out->count > heard ? out->count - heard : 0;
    out->lost = missed > out->count ? missed - (uint32_t)out->count : 0;
}

void cudalog_backlog_forget(void) {
    missed_from = missed_until;
}
