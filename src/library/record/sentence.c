#include "library/record/sentence.h"

#include "library/base/escape.h"
#include "library/base/scan.h"
#include "library/record/tracked.h"

static void put_failure(cudalog_buffer *out, const cudalog_record *incident) {
    cudalog_put(out, incident->api[0] != '\0' ? incident->api
                     : incident->source == CUDALOG_SOURCE_DRIVER
                         ? (incident->code != 0 ? CUDALOG_SENTENCE_NO_API : "A CUDA library")
                         : cudalog_names_of_source(incident->source)->title);
    const bool has_status = incident->code != 0 || incident->code_name[0] != '\0';
    cudalog_put(out, has_status ? CUDALOG_SENTENCE_VERB : CUDALOG_SENTENCE_BARE_VERB);
    cudalog_put(out, incident->code_name);
    if (incident->source == CUDALOG_SOURCE_DRIVER && incident->code != 0) {
        cudalog_put_bytes(out, " (", 2);
        cudalog_put_signed(out, incident->code);
        cudalog_put_char(out, ')');
    }
    if (incident->cause[0] != '\0') {
        cudalog_put_bytes(out, ": ", 2);
    }
}

size_t cudalog_put_sentence(cudalog_buffer *out, const cudalog_record *incident,
                            const uint16_t *line_ends) {
    if (incident->code != 0 || incident->api[0] != '\0' || incident->code_name[0] != '\0') {
        put_failure(out, incident);
    }
    const size_t cause_start = out->length;
    const char *const cause = incident->cause;
    for (const char *at = cause;; cudalog_put(out, "; ")) {
        const char *const end =
            line_ends != NULL ? cause + *line_ends++ : cudalog_next_or_end(at, '\n');
        cudalog_put_bytes(out, at, (size_t)(end - at));
        if (*end == '\0') {
            return cause_start;
        }
        at = end + 1;
    }
}

size_t cudalog_copy_sentences(char *copy, size_t size, const cudalog_record *incident) {
    cudalog_buffer out = cudalog_buffer_over(copy, size);
    cudalog_put_bytes(&out, incident->text, incident->length);
    cudalog_put_tracked(&out, incident->tracked, CUDALOG_AS_SENTENCES);
    return cudalog_buffer_end(&out);
}

void cudalog_put_hint(cudalog_buffer *out, const char *hint) {
    if (hint[0] != '\0') {
        cudalog_put(out, ". Hint: ");
        cudalog_put_text(out, hint);
    }
}
