#include "library/sinks/file_name.h"

#include "library/base/glob.h"
#include "library/base/hash.h"
#include "library/base/path.h"
#include "library/base/scan.h"
#include "library/os/clock.h"
#include "library/os/host.h"
#include "library/os/path_pattern.h"
#include "library/os/process.h"
#include "library/os/thread.h"
#include "library/record/status.h"

#include <stdlib.h>

#define TEMPORARY_SUFFIX ".tmp"

cudalog_status cudalog_io_status(int error) {
    if (error == 0) {
        return CUDALOG_OK;
    }
    cudalog_set_last_error(error);
    return error == CUDALOG_ERROR_NO_MEMORY ? CUDALOG_ERR_NO_MEMORY : CUDALOG_ERR_IO;
}

cudalog_status cudalog_pattern_create(const char *pattern, char **out) {
    cudalog_buffer trial = cudalog_buffer_over(NULL, 0);
    if (cudalog_is_wrong(pattern == NULL || pattern[0] == '\0', "The path is NULL or empty.") ||
        cudalog_is_wrong(!cudalog_put_path(&trial, pattern, cudalog_origin_now(), cudalog_pid()),
                         "A path may hold only the patterns %h, %p, %r, %j and %%.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    char text[CUDALOG_PATH_SIZE];
    cudalog_buffer absolute = cudalog_buffer_over(text, sizeof text);
    if (!cudalog_put_absolute_pattern(&absolute, pattern)) {
        return CUDALOG_ERR_IO;
    }
    if (!cudalog_buffer_fits(&absolute)) {
        return cudalog_io_status(CUDALOG_ERROR_NAME_TOO_LONG);
    }
    *out = malloc(cudalog_buffer_end(&absolute) + 1);
    if (*out == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    memcpy(*out, text, absolute.length + 1);
    return CUDALOG_OK;
}

int cudalog_pattern_expand(const char *pattern, char path[CUDALOG_PATH_SIZE]) {
    cudalog_buffer out = cudalog_buffer_over(path, CUDALOG_PATH_SIZE - CUDALOG_SUFFIX_ROOM);
    cudalog_put_path(&out, pattern, cudalog_origin_now(), cudalog_pid());
    cudalog_buffer_end(&out);
    return cudalog_buffer_fits(&out) ? 0 : CUDALOG_ERROR_NAME_TOO_LONG;
}

void cudalog_numbered_name(const char *path, uint32_t number, char out[CUDALOG_PATH_SIZE]) {
    cudalog_buffer name = cudalog_buffer_over(out, CUDALOG_PATH_SIZE);
    cudalog_put(&name, path);
    cudalog_put_char(&name, '.');
    cudalog_put_unsigned(&name, number);
    cudalog_buffer_end(&name);
}

/* The name must not end as the path does: the node exporter reads every *.prom, dot files too.
 * Threads in other containers, and on other hosts, may have this one's id and folder. */
int cudalog_create_beside(const char *path, char temporary[CUDALOG_PATH_SIZE], cudalog_file *out) {
    const char *const host = cudalog_origin_now()->host;
    cudalog_buffer name = cudalog_buffer_over(temporary, CUDALOG_PATH_SIZE);
    cudalog_put(&name, path);
    cudalog_put(&name, TEMPORARY_SUFFIX);
    cudalog_put_signed(&name, cudalog_tid());
    cudalog_put_char(&name, '-');
    cudalog_put_hex(&name,
                    cudalog_hash_bytes(cudalog_clock(CUDALOG_WALL_CLOCK), host, strlen(host)), 1);
    cudalog_buffer_end(&name);
    return cudalog_create_new(temporary, out);
}

/* The pattern's last part as a glob that fits every process, and a forked child's NAME.PID.EXT. */
static void put_glob_of(cudalog_buffer *out, const char *pattern) {
    const char *const extension = strrchr(pattern, '.');
    for (const char *at = cudalog_file_part(pattern); *at != '\0'; at++) {
        cudalog_put(out, at == extension ? "*" : "");
        if (*at == '%' && *++at != '%') {
            cudalog_put_char(out, '*');
        } else {
            cudalog_put_char(out, '\\');
            cudalog_put_char(out, *at);
        }
    }
}

typedef struct {
    char folder[CUDALOG_PATH_SIZE];
    char glob[CUDALOG_PATH_SIZE];
} leftovers;

static void remove_if_left_over(void *context, const char *name) {
    const leftovers *const wanted = context;
    const char *const suffix = strrchr(name, '.');
    const char *at = suffix;
    int32_t writer;
    if (suffix != NULL && cudalog_scan_literal(&at, TEMPORARY_SUFFIX) &&
        cudalog_scan_int32(&at, &writer) && cudalog_scan_literal(&at, "-") &&
        cudalog_scan_hex(&at, &(uint64_t){0}) && *at == '\0' &&
        cudalog_glob(wanted->glob, name, (size_t)(suffix - name)) &&
        cudalog_is_unused_tid(writer)) {
        char path[CUDALOG_PATH_SIZE];
        cudalog_buffer out = cudalog_buffer_over(path, sizeof path);
        cudalog_put(&out, wanted->folder);
        cudalog_put(&out, name);
        cudalog_buffer_end(&out);
        cudalog_remove(cudalog_buffer_fits(&out) ? path : "");
    }
}

void cudalog_remove_leftovers(const char *pattern, const char *path) {
    leftovers wanted;
    cudalog_copy_string(wanted.folder, (size_t)(cudalog_file_part(path) - path) + 1, path);
    cudalog_buffer glob = cudalog_buffer_over(wanted.glob, sizeof wanted.glob);
    put_glob_of(&glob, pattern);
    cudalog_buffer_end(&glob);
    cudalog_list_folder(wanted.folder, remove_if_left_over, &wanted);
}
