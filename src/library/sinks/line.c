#include "library/sinks/line.h"

#include "library/os/clock.h"
#include "library/os/process.h"
#include "library/record/json.h"
#include "library/record/text.h"
#include "library/sources/driver.h"

void cudalog_line_buffer_init(cudalog_line_buffer *line, cudalog_format format, bool color) {
    line->format = format;
    line->color = color;
    line->heading.origin = NULL;
}

static void put_heading(cudalog_buffer *out, struct cudalog_heading *last,
                        const cudalog_record *record, const cudalog_origin *origin) {
    const uint64_t second = record->time_ns / CUDALOG_SECOND;
    if (last->origin == origin && last->second == second && last->pid == record->pid &&
        last->tid == record->tid) {
        out->length = CUDALOG_TEXT_SECONDS;
        cudalog_put_padded(out, record->time_ns % CUDALOG_SECOND / 1000, 6);
        out->length = last->length;
    } else {
        cudalog_put_text_heading(out, record, origin);
        *last = (struct cudalog_heading){origin, second, record->pid, record->tid, out->length};
    }
}

static bool put_line(cudalog_buffer *out, cudalog_line_buffer *line, const cudalog_record *record) {
    const cudalog_origin *const origin = cudalog_origin_now();
    out->length = 0;
    if (line->format == CUDALOG_FORMAT_JSON) {
        cudalog_put_json_record(out, record, origin);
    } else {
        put_heading(out, &line->heading, record, origin);
        cudalog_put_text_body(out, record, origin, line->color);
    }
    cudalog_put(out, CUDALOG_LINE_END);
    return cudalog_buffer_fits(out);
}

/* A line that is too long loses its outer frames, then its arguments, and then all that was
 * tracked. */
size_t cudalog_format_line(cudalog_line_buffer *line, const cudalog_record *record) {
    cudalog_buffer out = cudalog_buffer_over(line->text, sizeof line->text);
    cudalog_record shorter;
    while (!put_line(&out, line, record) && record->call_site_depth + record->python_depth != 0) {
        shorter = *record;
        *(shorter.python_depth > shorter.call_site_depth ? &shorter.python_depth
                                                         : &shorter.call_site_depth) /= 2;
        record = &shorter;
    }
    if (!cudalog_buffer_fits(&out) && record->tracked != NULL) {
        cudalog_tracked less = *record->tracked;
        less.argument_count = 0;
        shorter = *record;
        shorter.tracked = &less;
        if (!put_line(&out, line, &shorter)) {
            shorter.tracked = NULL;
            put_line(&out, line, &shorter);
        }
    }
    return cudalog_buffer_end(&out);
}

size_t cudalog_format_start(char text[CUDALOG_START_SIZE], bool promises_end) {
    cudalog_buffer out = cudalog_buffer_over(text, CUDALOG_START_SIZE);
    cudalog_put_json_start(&out, cudalog_driver_version(), promises_end);
    cudalog_put(&out, CUDALOG_LINE_END);
    return cudalog_buffer_end(&out);
}

size_t cudalog_format_end(cudalog_line_buffer *line) {
    cudalog_buffer out = cudalog_buffer_over(line->text, sizeof line->text);
    cudalog_put_json_end(&out, cudalog_process_end_status());
    cudalog_put(&out, CUDALOG_LINE_END);
    return cudalog_buffer_end(&out);
}
