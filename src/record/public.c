/* The public formatters, which add this process's host and rank to a record. */
#include "os/process.h"
#include "record/format.h"

static bool is_record(const cudalog_record *record) {
    return record != NULL && record->size >= offsetof(cudalog_record, count) + sizeof record->count;
}

size_t cudalog_record_to_text(const cudalog_record *record, char *buffer, size_t size) {
    cudalog_buffer out = cudalog_buffer_over(buffer, size);
    if (is_record(record)) {
        cudalog_put_text_record(&out, record, cudalog_origin_now(), false, NULL);
    }
    cudalog_buffer_end(&out);
    return out.length;
}

size_t cudalog_record_to_json(const cudalog_record *record, char *buffer, size_t size) {
    cudalog_buffer out = cudalog_buffer_over(buffer, size);
    if (is_record(record)) {
        cudalog_put_json_record(&out, record, cudalog_origin_now());
    }
    cudalog_buffer_end(&out);
    return out.length;
}
