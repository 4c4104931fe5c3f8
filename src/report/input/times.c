#include "report/input/times.h"

#include "base/scan.h"
#include "os/clock.h"

static bool scan_minutes(const char **at, int32_t *out) {
    int32_t hours;
    int32_t minutes;
    if (!cudalog_scan_up_to(at, 23, &hours) || !cudalog_scan_literal(at, ":") ||
        !cudalog_scan_up_to(at, 59, &minutes)) {
        return false;
    }
    *out = 60 * hours + minutes;
    return true;
}

bool cudalog_scan_time_of_day(const char **at, uint64_t *out) {
    const char *end = *at;
    int32_t minutes;
    int32_t seconds;
    if (!scan_minutes(&end, &minutes) || !cudalog_scan_literal(&end, ":") ||
        !cudalog_scan_up_to(&end, 60, &seconds)) {
        return false;
    }
    *out = (uint64_t)(60 * minutes + seconds) * CUDALOG_SECOND;
    if (cudalog_scan_literal(&end, ".")) {
        for (uint64_t unit = CUDALOG_SECOND / 10; cudalog_is_digit(*end); end++, unit /= 10) {
            *out += (uint64_t)(*end - '0') * unit;
        }
    }
    *at = end;
    return true;
}

/* "hh:mm", or "hhmm" as strftime writes it. */
static bool scan_offset(const char **at, int32_t *out) {
    if (strspn(*at, "0123456789") != 4) {
        return scan_minutes(at, out);
    }
    int32_t digits = 0;
    const bool in_range = cudalog_scan_up_to(at, 2359, &digits);
    *out = digits / 100 * 60 + digits % 100;
    return in_range;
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
           cudalog_scan_time_of_day(at, of_day);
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
    *out = (uint64_t)timegm(&midnight) * CUDALOG_SECOND + of_day;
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
