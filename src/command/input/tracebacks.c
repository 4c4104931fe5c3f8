/* The frames that Python prints before an exception. */
#include "command/input/printed_match.h"
#include "library/base/scan.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

bool cudalog_read_traceback_heading(const cudalog_match *match) {
    cudalog_said *const from = cudalog_said_by(match, match->mark);
    from->traceback = NULL;
    from->entry.is_open &= strstr(match->line, "traceback : ") != NULL;
    return true;
}

bool cudalog_read_chaining(const cudalog_match *match) {
    cudalog_said_by(match, match->mark)->is_chained = true;
    return true;
}

static void add_frame(const cudalog_match *match, const char *start, const char *file,
                      size_t file_length, int32_t line, const char *function) {
    cudalog_map *const texts = &match->lines->texts;
    cudalog_said *const from = cudalog_said_by(match, start);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s", (int)file_length, file);
    for (char *at = path; (at = strchr(at, '\\')) != NULL;) { /* to know Windows's packages too */
        *at = '/';
    }
    const cudalog_printed_frame frame = {
        from->traceback, cudalog_map_string(texts, path, sizeof path),
        cudalog_map_string(texts, function, strcspn(function, " (")), line};
    from->traceback = cudalog_map_bytes(texts, &frame, sizeof frame);
}

/* File "job.py", line 9, in step */
bool cudalog_read_frame(const cudalog_match *match) {
    static const char OPENING[] = "File \"";
    const char *const start = strstr(match->line, OPENING);
    const char *at = match->rest;
    int32_t line;
    if (start == NULL || start + strlen(OPENING) > match->mark || !cudalog_scan_int32(&at, &line) ||
        !cudalog_scan_literal(&at, ", in ")) {
        return false;
    }
    const char *const file = start + strlen(OPENING);
    add_frame(match, start, file, (size_t)(match->mark - file), line, at);
    return true;
}

/* Cell In[3], line 2, in step(batch) */
bool cudalog_read_notebook_frame(const cudalog_match *match) {
    const char *at = match->rest;
    int32_t line;
    if (!cudalog_scan_int32(&at, &line) || !cudalog_scan_literal(&at, "]")) {
        return false;
    }
    const size_t length = (size_t)(at - match->mark);
    if (!cudalog_scan_literal(&at, ", line ") || !cudalog_scan_int32(&at, &line)) {
        return false;
    }
    add_frame(match, match->mark, match->mark, length, line,
              cudalog_scan_literal(&at, ", in ") ? at : "<module>");
    return true;
}

cudalog_caller cudalog_take_traceback(cudalog_said *from, cudalog_stacks *room) {
    cudalog_caller caller = {.python_frames = room->python};
    for (const cudalog_printed_frame *frame = from->traceback;
         frame != NULL && caller.python_depth < CUDALOG_MAX_PYTHON_FRAMES; frame = frame->caller) {
        room->python[caller.python_depth++] =
            (cudalog_python_frame){frame->file, frame->function, (int32_t)frame->line};
    }
    from->traceback = NULL;
    from->is_chained = false;
    return caller;
}

/* It shows that an earlier CUDA error was not the process's last word, unless it was raised for
 * that one. The source lines of a traceback have these words only as "except KeyError: ". */
bool cudalog_read_other_exception(const cudalog_match *match) {
    if (match->lines->speakers.count == 0 || strstr(match->line, "except ") != NULL) {
        return false;
    }
    cudalog_said *const from = cudalog_said_by(match, match->mark);
    if (from->traceback != NULL && from->last_error != NULL && !from->is_chained) {
        from->last_error = NULL;
        cudalog_tell_printed(match, &from->speaker, CUDALOG_OBSERVED(EXCEPTION, .any = NULL));
    }
    from->traceback = NULL;
    from->is_chained = false;
    return true;
}
