#include "os/path_pattern.h"

#include <limits.h>
#include <unistd.h>

static void put_component(cudalog_buffer *out, const char *value) {
    for (const char *at = value; *at != '\0'; at++) {
        const bool plain = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z') ||
                           (*at >= '0' && *at <= '9') || *at == '-' || (*at == '.' && at != value);
        cudalog_put_bytes(out, plain ? at : "_", 1);
    }
}

bool cudalog_put_path(cudalog_buffer *out, const char *pattern, const cudalog_origin *origin,
                      int32_t pid) {
    for (const char *at = pattern; *at != '\0'; at++) {
        if (*at != '%') {
            cudalog_put_char(out, *at);
            continue;
        }
        switch (*++at) {
        case 'h':
            put_component(out, origin->host);
            break;
        case 'p':
            cudalog_put_signed(out, pid);
            break;
        case 'r':
            cudalog_put_signed(out, origin->rank == CUDALOG_UNKNOWN ? 0 : origin->rank);
            break;
        case 'j':
            put_component(out, origin->job[0] == '\0' ? "none" : origin->job);
            break;
        case '%':
            cudalog_put_char(out, '%');
            break;
        default:
            return false;
        }
    }
    return true;
}

void cudalog_put_path_literal(cudalog_buffer *out, const char *text) {
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '%') {
            cudalog_put_char(out, '%');
        }
        cudalog_put_char(out, *at);
    }
}

bool cudalog_put_absolute_pattern(cudalog_buffer *out, const char *pattern) {
    if (pattern[0] != '/') {
        char directory[PATH_MAX];
        if (getcwd(directory, sizeof directory) == NULL) {
            return false;
        }
        cudalog_put_path_literal(out, directory);
        cudalog_put_char(out, '/');
    }
    cudalog_put(out, pattern);
    return true;
}
