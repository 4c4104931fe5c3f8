/* A record as a line of JSON, without the newline. docs/formats.md states the format, and
 * the command reads it back: a stored log must open in every later release. */
#ifndef CUDALOG_RECORD_JSON_H
#define CUDALOG_RECORD_JSON_H

#include "library/base/buffer.h"
#include "library/os/origin.h"
#include "library/record/record.h"

enum {
    CUDALOG_JSON_VERSION = 1
};

void cudalog_put_json_record(cudalog_buffer *out, const cudalog_record *record,
                             const cudalog_origin *origin);

/* How every line begins, up to the rank. */
void cudalog_put_json_opening(cudalog_buffer *out, const char *kind, uint64_t time_ns, int32_t pid,
                              const cudalog_origin *origin);

/* The members that belong to the record's kind, each with a comma before it. */
void cudalog_put_json_details(cudalog_buffer *out, const cudalog_record *record);

/* The lines with which this process's log opens and closes. */
void cudalog_put_json_start(cudalog_buffer *out, int32_t driver_version, bool promises_end);
void cudalog_put_json_end(cudalog_buffer *out, int32_t status);

#endif
