#include "library/os/path_pattern.h"

#include "library/os/files.h"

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

bool cudalog_pattern_has_pid(const char *pattern) {
    const char *mark = strchr(pattern, '%');
    while (mark != NULL && mark[1] != 'p' && mark[1] != '\0') {
        mark = strchr(mark + 2, '%');
    }
    return mark != NULL && mark[1] == 'p';
}

bool cudalog_put_absolute_pattern(cudalog_buffer *out, const char *pattern) {
    char text[CUDALOG_PATH_SIZE];
    cudalog_buffer folder = cudalog_buffer_over(text, sizeof text);
    const char *const rest = cudalog_put_start_of_path(&folder, pattern);
    if (rest == NULL) {
        return false;
    }
    cudalog_buffer_end(&folder);
    cudalog_put_path_literal(out, text);
    cudalog_put(out, rest);
    cudalog_set_last_error(CUDALOG_ERROR_NAME_TOO_LONG);
    return cudalog_buffer_fits(&folder);
}
