/* Finds the record in each line of a file, among whatever else the line holds. */
#include "record/text.h"
#include "report/lines.h"
#include "report/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Each try may read the whole line, so their number is bounded to keep the time linear. */
enum {
    MOST_TRIES = 8
};

void cudalog_entry_reset(cudalog_entry *entry, cudalog_log_format format) {
    entry->format = format;
    entry->is_start = false;
    entry->record = cudalog_blank_record(CUDALOG_KIND_MESSAGE);
    entry->record.call_site = entry->frames;
    entry->host = entry->job = "";
    entry->rank = entry->attempt = entry->world_size = CUDALOG_UNKNOWN;
}

/* Removes the colours of a saved terminal, the no-break spaces of a copy from a web page, and the
 * spaces that padded the line. */
static void tidy(char *line) {
    char *out = line + strcspn(line, "\033\xc2");
    for (const char *at = out; *at != '\0';) {
        const size_t digits = at[0] == '\033' && at[1] == '[' ? strspn(at + 2, "0123456789;") : 0;
        if (at[0] == '\033' && at[1] == '[' && at[2 + digits] == 'm') {
            at += digits + 3;
        } else if (at[0] == '\xc2' && at[1] == '\xa0') {
            *out++ = ' ';
            at += 2;
        } else {
            *out++ = *at++;
        }
    }
    while (out != line && (out[-1] == ' ' || out[-1] == '\t')) {
        out--;
    }
    *out = '\0';
}

static char *find_object(char *from) {
    char *brace = strchr(from, '{');
    while (brace != NULL && brace[1 + strspn(brace + 1, " \t")] != '"') {
        brace = strchr(brace + 1, '{');
    }
    return brace;
}

static char *earlier(char *one, char *other) {
    return one == NULL || (other != NULL && other < one) ? other : one;
}

/* The mark that comes first decides, so a record's own text cannot pose as another record. */
static cudalog_parsed parse(char *line, cudalog_entry *out) {
    char *from = line;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        char *const json = find_object(from);
        char *const text = json != from ? strstr(from, CUDALOG_TEXT_MARK) : NULL;
        char *const driver = json != from ? strstr(from, CUDALOG_DRIVER_MARK) : NULL;
        char *const mark = earlier(json, earlier(text, driver));
        if (mark == NULL) {
            break;
        }
        const cudalog_parsed parsed = mark == json   ? cudalog_read_json(line, mark, out)
                                      : mark == text ? cudalog_read_text(line, mark, out)
                                                     : cudalog_read_driver(line, mark, out);
        if (parsed == CUDALOG_PARSED_ENTRY || parsed == CUDALOG_PARSED_NEWER) {
            return parsed;
        }
        if (parsed == CUDALOG_PARSED_WRAPPED) {
            tidy(line);
        }
        from = parsed == CUDALOG_PARSED_WRAPPED ? line : mark + 1;
    }
    return CUDALOG_PARSED_NOTHING;
}

static void on_line(void *context, char *line, bool ended) {
    cudalog_summary *const summary = context;
    if (line == NULL) {
        summary->lines_too_long++;
        summary->lines_passed_over++;
        return;
    }
    tidy(line);
    if (line[0] == '\0' || strcmp(line, "\xef\xbb\xbf") == 0) {
        return;
    }
    cudalog_entry entry;
    const cudalog_parsed parsed = parse(line, &entry);
    if (parsed != CUDALOG_PARSED_ENTRY || (!ended && cudalog_looks_cut_short(summary, &entry))) {
        summary->lines_of_newer_format += parsed == CUDALOG_PARSED_NEWER;
        summary->lines_passed_over++;
        return;
    }
    if (!ended && entry.format == CUDALOG_LOG_TEXT && entry.record.call_site_depth != 0) {
        entry.record.call_site_depth--; /* its offset may have lost digits */
    }
    cudalog_summary_add(summary, &entry);
}

cudalog_read_result cudalog_read_descriptor(cudalog_summary *summary, int fd, const char *label) {
    const uint64_t before = summary->records;
    cudalog_summary_begin_file(summary, label);
    if (!cudalog_each_line(fd, on_line, summary)) {
        return CUDALOG_READ_FAILED;
    }
    return summary->records != before ? CUDALOG_READ_RECORDS : CUDALOG_READ_NOTHING;
}

cudalog_read_result cudalog_read_log(cudalog_summary *summary, const char *path,
                                     const char *label) {
    const int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return CUDALOG_READ_FAILED;
    }
    const cudalog_read_result result = cudalog_read_descriptor(summary, fd, label);
    const int error = errno;
    close(fd);
    errno = error;
    return result;
}
