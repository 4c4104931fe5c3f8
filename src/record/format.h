/* Records as lines of text and JSON, without the newline. docs/formats.md states both formats, and
 * src/report reads them back: a stored log must open in every later
 * release. */
#ifndef CUDALOG_RECORD_FORMAT_H
#define CUDALOG_RECORD_FORMAT_H

#include "base/buffer.h"
#include "os/origin.h"

#include <cudalog/cudalog.h>

enum {
    CUDALOG_JSON_VERSION = 1
};

#define CUDALOG_TEXT_MARK " [CUDA Driver] "
#define CUDALOG_TEXT_HINT " | hint: "
#define CUDALOG_TEXT_CALL_SITE " | at "

/* A notice of repeats reads "held back COUNT repeats of #SEQUENCE: TEXT". */
#define CUDALOG_NOTICE_HELD "held back "
#define CUDALOG_NOTICE_REPEATS " repeats of #"

/* The "TIME host:pid:tid " that the last text line left at the start of a buffer. Writing it anew
 * is most of a line's cost. All zero is none. */
typedef struct cudalog_heading {
    const cudalog_origin *origin;
    uint64_t second;
    int32_t pid;
    int32_t tid;
    size_t length;
} cudalog_heading;

/* Give `last` only with an empty buffer that has room for a heading, and no other use; else NULL.
 */
void cudalog_put_text_record(cudalog_buffer *out, const cudalog_record *record,
                             const cudalog_origin *origin, bool color, cudalog_heading *last);
void cudalog_put_json_record(cudalog_buffer *out, const cudalog_record *record,
                             const cudalog_origin *origin);
void cudalog_put_json_start(cudalog_buffer *out, uint64_t time_ns, int32_t pid,
                            int32_t driver_version, const cudalog_origin *origin);

/* The members that belong to the record's kind, each with a comma before it. */
void cudalog_put_json_details(cudalog_buffer *out, const cudalog_record *record);

/* The lower-case words of JSON and of metric labels. */
const char *cudalog_kind_name(cudalog_kind kind);
const char *cudalog_severity_name(cudalog_severity severity);
const char *cudalog_role_name(cudalog_role role);

#endif
