/* Where the loader would find a library, and whether that has the symbols which are needed. */
#ifndef CUDALOG_MACHINE_SEARCH_H
#define CUDALOG_MACHINE_SEARCH_H

#include "command/machine/binary.h"

/* A binary, and how the loader came to it. */
typedef struct cudalog_needer {
    const cudalog_linkage *binary;
    const struct cudalog_needer *needer; /* NULL for the first */
} cudalog_needer;

/* Gives each path that the loader would try for `name`, in its order, until `visit` returns true.
 * `name` may be a pattern of the shell's, with `is_pattern`. */
void cudalog_search_like_loader(const cudalog_needer *needer, const char *name, bool is_pattern,
                                bool (*visit)(const char *path, void *context), void *context);

/* Whether the search came by that path through LD_LIBRARY_PATH. */
bool cudalog_is_on_library_path(const char *path);

/* The symbols that the binary must find in the library with that soname. Two releases of one of
 * NVIDIA's libraries may share a soname, and the older then loads in the newer's place. */
cudalog_texts cudalog_list_imports(const char *path, const char *soname);

/* Takes out those that the library defines. */
void cudalog_drop_defined(const char *path, cudalog_texts *imports);

#endif
