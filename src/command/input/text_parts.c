#include "command/input/parts.h"
#include "library/base/scan.h"

#include <string.h>

char *cudalog_unescape(char *text) {
    static const char LETTERS[] = "nrt\\";
    static const char MEANINGS[] = "\n\r\t\\";
    char *out = strchrnul(text, '\\');
    for (const char *at = out; *at != '\0'; at++) {
        const char *const letter = at[0] == '\\' && at[1] != '\0' ? strchr(LETTERS, at[1]) : NULL;
        uint64_t byte = 0;
        if (letter != NULL) {
            *out++ = MEANINGS[letter - LETTERS];
            at++;
        } else if (at[0] == '\\' && at[1] == 'x' && strspn(at + 2, "0123456789abcdefABCDEF") >= 2) {
            const char *digits = (const char[]){at[2], at[3], '\0'};
            cudalog_scan_hex(&digits, &byte);
            *out++ = (char)(byte != 0 ? byte : ' ');
            at += 3;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
    return text;
}

char *cudalog_split_at(char *text, const char *separator) {
    char *const found = strstr(text, separator);
    if (found == NULL) {
        return NULL;
    }
    *found = '\0';
    return found + strlen(separator);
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

cudalog_caller cudalog_read_text_stacks(char *native, char *python) {
    CUDALOG_LIST_OF(cudalog_frame) natives = {0};
    CUDALOG_LIST_OF(cudalog_python_frame) pythons = {0};
    for (char *next; native != NULL && natives.count < CUDALOG_MAX_FRAMES; native = next) {
        next = cudalog_split_at(native, " < ");
        if (!read_native_frame(native, CUDALOG_PUSH(natives))) {
            natives.count--;
            break;
        }
    }
    for (char *next; python != NULL && pythons.count < CUDALOG_MAX_PYTHON_FRAMES; python = next) {
        next = cudalog_split_at(python, " < ");
        if (!read_python_frame(python, CUDALOG_PUSH(pythons))) {
            pythons.count--;
            break;
        }
    }
    return (cudalog_caller){natives.items, natives.count, pythons.items, pythons.count};
}
