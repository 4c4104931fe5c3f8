#include "command/input/last_lines.h"

#include "command/common/pattern.h"
#include "command/input/printed.h"
#include "command/input/shapes.h"
#include "library/base/buffer.h"

#include <string.h>

/* Neither a count of none, nor a measured error. */
#define WORD_OF_FAILURE                                                                      \
    "(?i)(?<!\\bno |\\b0 |without )(?:error(?= *[]:!=(]| (?:in|at|on|while|\\w+ed)\\b)|"     \
    "fail(?:ed|ure)\\b|fatal|abort|crash|not found|out of memory|timed out|"                 \
    "(?:cannot|could not|unable to) (?:alloc|connect|create|find|init|load|open|run|start))" \
    "(?!\\W+(?:no error|none|\\w*success|0\\b|\\d+[.%e]))"

void cudalog_note_last_line(cudalog_last_lines *self, const char *line) {
    cudalog_copy_string(self->ring[self->count++ % CUDALOG_LAST_LINES], sizeof self->ring[0], line);
}

static bool tells_of_failure(const char *line) {
    const cudalog_prefix prefix = cudalog_read_prefix(line, NULL);
    const char *const body = prefix.body + strspn(prefix.body, "#* ");
    cudalog_match found;
    return prefix.level != CUDALOG_LEVEL_MILD && !cudalog_has("(?i)warn|" IS_HARMLESS, line) &&
           cudalog_search(WORD_OF_FAILURE, body, &found) &&
           cudalog_is_report(body, found.start, found.end);
}

const char *cudalog_find_doubtful_end(const cudalog_last_lines *self) {
    const char *end = NULL;
    for (size_t i = self->count > CUDALOG_LAST_LINES ? self->count - CUDALOG_LAST_LINES : 0;
         i < self->count; i++) {
        const char *const line = self->ring[i % CUDALOG_LAST_LINES];
        if (tells_of_failure(line) || (end != NULL && !cudalog_has(SHOWS_PROGRESS, line))) {
            end = end != NULL ? cudalog_sprint("%s\n%s", end, line) : line;
        } else {
            end = NULL;
        }
    }
    return end;
}
