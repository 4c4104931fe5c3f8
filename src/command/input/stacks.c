#include "command/input/stacks.h"

#include "command/input/text_parts.h"
#include "library/base/scan.h"

#include <string.h>

static bool read_native_frame(char *text, cudalog_frame *out) {
    char *const plus = strrchr(text, '+');
    const char *digits = plus;
    if (plus == NULL || !cudalog_scan_literal(&digits, "+0x") ||
        !cudalog_scan_hex(&digits, &out->offset)) {
        return false;
    }
    *plus = '\0';
    out->module = cudalog_unescape(text);
    return true;
}

static bool read_python_frame(char *text, cudalog_python_frame *out) {
    for (char *colon = text; (colon = strchr(colon, ':')) != NULL; colon++) {
        const char *function = colon + 1;
        if (cudalog_scan_int32(&function, &out->line) && cudalog_scan_literal(&function, " in ")) {
            *colon = '\0';
            out->function = cudalog_unescape(text + (function - text));
            out->file = cudalog_unescape(text);
            return true;
        }
    }
    return false;
}

cudalog_caller cudalog_read_text_stacks(char *native, char *python, cudalog_stacks *room) {
    cudalog_caller caller = {.call_site = room->native, .python_frames = room->python};
    while (native != NULL && caller.call_site_depth < CUDALOG_MAX_FRAMES) {
        char *const next = cudalog_split_at(native, " < ");
        const bool whole = read_native_frame(native, &room->native[caller.call_site_depth]);
        caller.call_site_depth += whole;
        native = whole ? next : NULL;
    }
    while (python != NULL && caller.python_depth < CUDALOG_MAX_PYTHON_FRAMES) {
        char *const next = cudalog_split_at(python, " < ");
        const bool whole = read_python_frame(python, &room->python[caller.python_depth]);
        caller.python_depth += whole;
        python = whole ? next : NULL;
    }
    return caller;
}
