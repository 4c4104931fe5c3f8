#include "command/common/times.h"

#include "library/base/scan.h"
#include "library/os/clock.h"

#include <string.h>

/* "hh:mm", or "hhmm" as strftime writes it, in minutes. */
static bool scan_offset(const char **at, int32_t *out) {
    const bool has_colon = strspn(*at, "0123456789") != 4;
    int32_t first = 0;
    int32_t minutes = 0;
    const bool whole = has_colon
                           ? cudalog_scan_up_to(at, 23, &first) && cudalog_scan_literal(at, ":") &&
                                 cudalog_scan_up_to(at, 59, &minutes)
                           : cudalog_scan_up_to(at, 2359, &first);
    *out = has_colon ? first * 60 + minutes : first / 100 * 60 + first % 100;
    return whole;
}

static bool scan_date_and_time(const char **at, struct tm *midnight, uint64_t *of_day) {
    int32_t year;
    int32_t month;
    int32_t day;
    if (!cudalog_scan_up_to(at, 2200, &year) || year < 1970 || !cudalog_scan_literal(at, "-") ||
        !cudalog_scan_up_to(at, 12, &month) || !cudalog_scan_literal(at, "-") ||
        !cudalog_scan_up_to(at, 31, &day)) {
        return false;
    }
    *midnight = (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    return (cudalog_scan_literal(at, "T") || cudalog_scan_literal(at, " ")) &&
           cudalog_scan_clock_time(at, of_day);
}

/* Most lines have the date of the one before, and timegm is slow. */
static uint64_t seconds_of(struct tm midnight) {
    static struct tm last = {.tm_year = -1};
    static time_t seconds;
    if (midnight.tm_mday != last.tm_mday || midnight.tm_mon != last.tm_mon ||
        midnight.tm_year != last.tm_year || midnight.tm_min != last.tm_min) {
        last = midnight;
        seconds = timegm(&midnight);
    }
    return (uint64_t)seconds;
}

bool cudalog_scan_time(const char **at, uint64_t *out) {
    const char *end = *at;
    struct tm midnight;
    uint64_t of_day;
    int32_t minutes_ahead = 0;
    if (!scan_date_and_time(&end, &midnight, &of_day)) {
        return false;
    }
    const char zone = *end++;
    if (zone != 'Z' && ((zone != '+' && zone != '-') || !scan_offset(&end, &minutes_ahead))) {
        return false;
    }
    midnight.tm_min = zone == '-' ? minutes_ahead : -minutes_ahead;
    *out = seconds_of(midnight) * CUDALOG_SECOND + of_day;
    *at = end;
    return true;
}

bool cudalog_scan_local_time(const char **at, uint64_t *out) {
    const char *end = *at;
    struct tm moment;
    uint64_t of_day;
    if (!scan_date_and_time(&end, &moment, &of_day)) {
        return false;
    }
    moment.tm_min = (int)(of_day / CUDALOG_SECOND / 60);
    moment.tm_isdst = -1;
    *out = (uint64_t)mktime(&moment) * CUDALOG_SECOND + of_day % (60 * CUDALOG_SECOND);
    *at = end;
    return true;
}
