#ifndef CUDALOG_BASE_PATH_H
#define CUDALOG_BASE_PATH_H

#include "library/base/buffer.h"

/* Whether it begins with a drive or a server, as a whole path of Windows does. */
static inline bool cudalog_is_windows_path(const char *path) {
    return path[0] != '\0' &&
           (path[0] == '\\' ? path[1] == '\\'
                            : path[1] == ':' && (path[2] == '\\' || path[2] == '/'));
}

/* What follows its last folder. A backslash ends one only in a path of Windows. */
static inline const char *cudalog_file_part(const char *path) {
    const char *const slash = strrchr(path, '/');
    const char *const name = slash != NULL ? slash + 1 : path;
    const char *const backslash = cudalog_is_windows_path(path) ? strrchr(name, '\\') : NULL;
    return backslash != NULL ? backslash + 1 : name;
}

/* Writes the path that `name` has when seen from `folder`. An absolute name stays as it is. */
static inline void cudalog_put_joined_path(cudalog_buffer *out, const char *folder,
                                           const char *name) {
    if (name[0] != '/' && folder[0] != '\0') {
        cudalog_put(out, folder);
        cudalog_put(out, folder[strlen(folder) - 1] != '/' ? "/" : "");
    }
    cudalog_put(out, name);
}

#endif
