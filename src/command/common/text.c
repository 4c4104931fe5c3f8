#include "command/common/text.h"

#include "command/common/terminal.h"
#include "library/base/path.h"

#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *cudalog_text_of(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return cudalog_must(length >= 0 ? text : NULL);
}

char *cudalog_path_in(const char *folder, const char *name) {
    const size_t size = strlen(folder) + strlen(name) + sizeof "/";
    cudalog_buffer out = cudalog_buffer_over(cudalog_must(malloc(size)), size);
    cudalog_put_joined_path(&out, folder, name);
    cudalog_buffer_end(&out);
    return out.data;
}

char *cudalog_read_text(const char *path_format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    (void)vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    FILE *const file = fopen(path, "re");
    char *text = NULL;
    const bool was_read = file != NULL && getdelim(&text, &(size_t){0}, '\0', file) >= 0;
    if (file != NULL) {
        (void)fclose(file);
    }
    if (!was_read) {
        free(text);
    }
    return was_read ? text : cudalog_must(strdup(""));
}

const char *cudalog_read_link(const char *path_format, ...) {
    char path[PATH_MAX];
    char target[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    (void)vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    const ssize_t length = readlink(path, target, sizeof target - 1);
    return length > 0 ? cudalog_keep_part(target, target + length) : "";
}

cudalog_texts cudalog_find_paths(const char *pattern) {
    glob_t found = {0};
    cudalog_texts paths = {0};
    const size_t count =
        glob(pattern, GLOB_BRACE | GLOB_TILDE, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        *CUDALOG_PUSH(paths) = cudalog_keep(found.gl_pathv[i]);
    }
    globfree(&found);
    return paths;
}

const char *cudalog_text_after(const char *text, const char *label) {
    const char *const found = strstr(text, label);
    return found != NULL ? found + strlen(label) + strspn(found + strlen(label), " \t") : NULL;
}

const char *cudalog_name_bytes(int64_t bytes) {
    if (bytes < 1024) {
        return cudalog_sprint("%ld byte%s", bytes > 0 ? bytes : 0, bytes == 1 ? "" : "s");
    }
    const char *unit = "KMGTPE";
    double amount = (double)bytes / 1024;
    for (; amount >= 1024; unit++) {
        amount /= 1024;
    }
    return cudalog_sprint("%.1f %ciB", amount, *unit);
}

const char *cudalog_name_version(int64_t version) {
    return cudalog_sprint("%ld.%ld", version / 1000, version % 1000 / 10);
}

void cudalog_set_list(const char *variable, const char *first, const char *second) {
    first = first != NULL ? first : "";
    second = second != NULL ? second : "";
    char *const list =
        cudalog_text_of("%s%s%s", first, first[0] != '\0' && second[0] != '\0' ? ":" : "", second);
    setenv(variable, list, 1);
    free(list);
}
