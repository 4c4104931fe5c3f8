#include "sinks/file_name.h"

#include "os/path_pattern.h"
#include "os/process.h"
#include "os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

cudalog_status cudalog_io_status(int error) {
    if (error == 0) {
        return CUDALOG_OK;
    }
    errno = error;
    return error == ENOMEM ? CUDALOG_ERR_NO_MEMORY : CUDALOG_ERR_IO;
}

cudalog_status cudalog_pattern_create(const char *pattern, char **out) {
    cudalog_buffer trial = cudalog_buffer_over(NULL, 0);
    if (pattern == NULL || pattern[0] == '\0' ||
        !cudalog_put_path(&trial, pattern, cudalog_origin_now(), cudalog_pid())) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    char text[PATH_MAX];
    cudalog_buffer absolute = cudalog_buffer_over(text, sizeof text);
    if (!cudalog_put_absolute_pattern(&absolute, pattern)) {
        return CUDALOG_ERR_IO;
    }
    if (!cudalog_buffer_fits(&absolute)) {
        return cudalog_io_status(ENAMETOOLONG);
    }
    cudalog_buffer_end(&absolute);
    *out = strdup(text);
    return *out != NULL ? CUDALOG_OK : CUDALOG_ERR_NO_MEMORY;
}

int cudalog_pattern_expand(const char *pattern, char path[PATH_MAX]) {
    cudalog_buffer out = cudalog_buffer_over(path, PATH_MAX - CUDALOG_SUFFIX_ROOM);
    cudalog_put_path(&out, pattern, cudalog_origin_now(), cudalog_pid());
    cudalog_buffer_end(&out);
    return cudalog_buffer_fits(&out) ? 0 : ENAMETOOLONG;
}

void cudalog_numbered_name(const char *path, uint32_t number, char out[PATH_MAX]) {
    cudalog_buffer name = cudalog_buffer_over(out, PATH_MAX);
    cudalog_put(&name, path);
    cudalog_put_char(&name, '.');
    cudalog_put_unsigned(&name, number);
    cudalog_buffer_end(&name);
}

/* The name must not end as the path does: the node exporter reads every *.prom, dot files too. */
int cudalog_create_beside(const char *path, char temporary[PATH_MAX]) {
    cudalog_buffer name = cudalog_buffer_over(temporary, PATH_MAX);
    cudalog_put(&name, path);
    cudalog_put(&name, ".tmp");
    cudalog_put_signed(&name, cudalog_tid());
    cudalog_buffer_end(&name);
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    const int fd = open(temporary, flags, 0666);
    if (fd < 0 && errno == EEXIST && unlink(temporary) == 0) { /* a killed process left it */
        return open(temporary, flags, 0666);
    }
    return fd;
}
