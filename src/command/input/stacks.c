#include "command/input/stacks.h"

#include "command/common/fields.h"
#include "command/common/terminal.h"
#include "command/input/json_numbers.h"
#include "command/input/text_parts.h"
#include "library/base/scan.h"

cudalog_caller cudalog_read_json_stacks(const json_t *object, cudalog_stacks *room) {
    cudalog_caller caller = {.call_site = room->native, .python_frames = room->python};
    const json_t *const native = json_object_get(object, "call_site");
    for (size_t i = 0; i < json_array_size(native) && i < CUDALOG_MAX_FRAMES; i++) {
        const json_t *const frame = json_array_get(native, i);
        const char *digits = cudalog_string_of(frame, "offset");
        uint64_t offset = 0;
        cudalog_scan_literal(&digits, "0x");
        cudalog_scan_hex(&digits, &offset);
        room->native[caller.call_site_depth++] =
            (cudalog_frame){cudalog_string_of(frame, "module"), offset};
    }
    const json_t *const python = json_object_get(object, "python_frames");
    for (size_t i = 0; i < json_array_size(python) && i < CUDALOG_MAX_PYTHON_FRAMES; i++) {
        const json_t *const frame = json_array_get(python, i);
        room->python[caller.python_depth++] =
            (cudalog_python_frame){.file = cudalog_string_of(frame, "file"),
                                   .function = cudalog_string_of(frame, "function"),
                                   .line = cudalog_int32_at(frame, "line", 0)};
    }
    return caller;
}

json_t *cudalog_describe_stacks(cudalog_caller caller, json_t *object) {
    for (size_t i = 0; i < caller.call_site_depth; i++) {
        json_t *const frame = cudalog_must(json_object());
        cudalog_set_string(frame, "module", caller.call_site[i].module);
        cudalog_set_hex(frame, "offset", caller.call_site[i].offset);
        json_array_append_new(cudalog_list_in(object, "call_site"), frame);
    }
    for (size_t i = 0; i < caller.python_depth; i++) {
        json_t *const frame = cudalog_must(json_object());
        cudalog_set_string(frame, "file", caller.python_frames[i].file);
        cudalog_set_known(frame, "line", caller.python_frames[i].line);
        cudalog_set_string(frame, "function", caller.python_frames[i].function);
        json_array_append_new(cudalog_list_in(object, "python_frames"), frame);
    }
    return object;
}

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
