#include "command/frames/source.h"

#include "library/base/buffer.h"
#include "library/base/hash.h"
#include "library/os/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 16 << 20,
    LONGEST_LINE = 400,
    MOST_QUOTED = 2000
};

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * CUDALOG_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t cudalog_written_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? nanoseconds(status.st_mtim) : 0;
}

/* The path comes from a log: opening a pipe or a device could hang, or worse. Unlike the time of
 * writing, that of change is not kept by a copy. */
static FILE *open_unchanged(const char *path, uint64_t size, uint64_t since_ns) {
    struct stat status;
    const bool fits = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size != 0 &&
                      status.st_size <= LARGEST_FILE &&
                      (size == 0 || (uint64_t)status.st_size == size) &&
                      (since_ns == 0 || nanoseconds(status.st_ctim) <= since_ns);
    return fits ? fopen(path, "re") : NULL;
}

static const char *trim(const char *text) {
    const char *const start = text + strspn(text, " \t");
    const size_t length = strcspn(start, "\r\n");
    return cudalog_sprint("%.*s", length < LONGEST_LINE ? (int)length : LONGEST_LINE, start);
}

const char *cudalog_read_source(const char *path, int line, uint64_t size, uint64_t since_ns) {
    FILE *const file = line > 0 ? open_unchanged(path, size, since_ns) : NULL;
    if (file == NULL) {
        return "";
    }
    char *text = NULL;
    size_t room = 0;
    while (line > 0 && getline(&text, &room, file) > 0) {
        line--;
    }
    const char *const found = line == 0 ? trim(text) : "";
    free(text);
    (void)fclose(file);
    return found;
}

typedef struct {
    uint64_t key;
    char text[LONGEST_LINE + 1];
} quoted_line;

static uint64_t key_of(const char *path, int64_t line) {
    return cudalog_hash_bytes((uint64_t)line, path, strlen(path));
}

void cudalog_keep_quoted(cudalog_map *quoted, const char *path, int64_t line, const char *text) {
    const uint64_t key = key_of(path, line);
    quoted_line *known = cudalog_map_find(quoted, &key, sizeof key);
    if (known == NULL && quoted->count < MOST_QUOTED) {
        known = cudalog_map_get(quoted, &key, sizeof key, sizeof *known);
        cudalog_copy_string(known->text, sizeof known->text, trim(text));
    } else if (known != NULL && strcmp(known->text, trim(text)) != 0) {
        known->text[0] = '\0';
    }
}

const char *cudalog_find_quoted(const cudalog_map *quoted, const char *path, int64_t line) {
    const uint64_t key = key_of(path, line);
    const quoted_line *const known = cudalog_map_find(quoted, &key, sizeof key);
    return known != NULL ? cudalog_keep(known->text) : "";
}
