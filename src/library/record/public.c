/* The public formatters, which add this process's host and rank to a record. */
#include "library/base/escape.h"
#include "library/os/process.h"
#include "library/record/json.h"
#include "library/record/sentence.h"
#include "library/record/text.h"
#include "library/record/tracked.h"

typedef void (*formatter)(cudalog_buffer *out, const cudalog_record *record);

/* A program that copies a record gets our `size` in a struct of its own, which may be shorter. So
 * no more is read than every program's has, and later fields are not printed. */
#define FORMATTED_SIZE offsetof(cudalog_record, file)

/* The same goes for what was tracked. But a struct of ours is whole, and is known by its launches
 * lying right behind it: cudalog_tracked_room and copy.c both lay them out so. */
static size_t known_size(const cudalog_tracked *tracked) {
    return (uintptr_t)tracked->launches == (uintptr_t)tracked + sizeof *tracked
               ? sizeof *tracked
               : offsetof(cudalog_tracked, arguments);
}

static void mend(const char **text) {
    *text = cudalog_or_empty(*text);
}

/* A test makes records by hand, and leaves out what it does not need. */
static size_t format(formatter put, const cudalog_record *record, char *buffer, size_t size) {
    cudalog_buffer out = cudalog_buffer_over(buffer, size);
    if (record != NULL && record->size >= offsetof(cudalog_record, blame)) {
        cudalog_record whole = {0};
        memcpy(&whole, record,
               record->size < FORMATTED_SIZE ? record->size / sizeof(void *) * sizeof(void *)
                                             : FORMATTED_SIZE);
        whole.length = whole.text != NULL ? whole.length : 0;
        whole.call_site_depth = whole.call_site != NULL ? whole.call_site_depth : 0;
        whole.python_depth = whole.python_frames != NULL ? whole.python_depth : 0;
        mend(&whole.text);
        mend(&whole.scope);
        mend(&whole.code_name);
        mend(&whole.api);
        mend(&whole.cause);
        mend(&whole.hint);
        cudalog_tracked tracked = {0};
        if (whole.tracked != NULL) {
            memcpy(&tracked, whole.tracked, known_size(whole.tracked));
            mend(&tracked.launch_unknown);
            whole.tracked = &tracked;
        }
        put(&out, &whole);
    }
    cudalog_buffer_end(&out);
    return out.length;
}

static void put_text(cudalog_buffer *out, const cudalog_record *record) {
    cudalog_put_text_record(out, record, cudalog_origin_now(), false);
}

static void put_json(cudalog_buffer *out, const cudalog_record *record) {
    cudalog_put_json_record(out, record, cudalog_origin_now());
}

static void put_description(cudalog_buffer *out, const cudalog_record *record) {
    cudalog_put_escaped(out, record->text, record->length, 0);
    cudalog_put_tracked(out, record->tracked, CUDALOG_AS_ESCAPED_SENTENCES);
    cudalog_put_hint(out, record->hint);
}

size_t cudalog_record_to_text(const cudalog_record *record, char *buffer, size_t size) {
    return format(put_text, record, buffer, size);
}

size_t cudalog_record_to_json(const cudalog_record *record, char *buffer, size_t size) {
    return format(put_json, record, buffer, size);
}

size_t cudalog_record_describe(const cudalog_record *record, char *buffer, size_t size) {
    return format(put_description, record, buffer, size);
}
