#ifndef CUDALOG_FRAMES_BINARIES_H
#define CUDALOG_FRAMES_BINARIES_H

#include "command/frames/inlining.h"
#include "library/record/builds.h"

#include <elfutils/libdwfl.h>

/* The programs and libraries that call sites name. Each is read only as far as it is asked. */

typedef struct cudalog_symbol_index cudalog_symbol_index;

/* "" if no function covers the address. */
const char *cudalog_function_at(const cudalog_symbol_index *index, uint64_t address);

/* Whether the function is the host's side of a kernel. Its stub may have been inlined. */
bool cudalog_has_stub(const cudalog_symbol_index *index, const char *function);

enum {
    CUDALOG_MOST_BINARIES = 256
};

/* All zero is empty. Equal paths must share one copy, which lasts until this is freed, as does all
 * that the functions below return. */
typedef struct cudalog_binaries {
    cudalog_map paths;
    cudalog_map lines;
    cudalog_map units;
    size_t count;
    struct cudalog_binary {
        Dwfl *session;
        Dwfl_Module *module;
        cudalog_symbol_index *symbols;
        char build[CUDALOG_BUILD_DIGITS + 1];
    } opened[CUDALOG_MOST_BINARIES];
} cudalog_binaries;

/* Whether the file has another build id than the one that ran, of which `build` is the start or
 * NULL. */
bool cudalog_is_rebuilt(cudalog_binaries *binaries, const char *path, const char *build);

/* NULL if the file cannot be read. */
const cudalog_symbol_index *cudalog_symbols_of(cudalog_binaries *binaries, const char *path);

/* calls[0] holds a frame's module, offset and function. Adds its file and line, and puts the calls
 * that were inlined there before it. Returns how many calls that makes. */
size_t cudalog_find_lines(cudalog_binaries *binaries, cudalog_call calls[CUDALOG_MOST_INLINED]);

void cudalog_binaries_free(cudalog_binaries *binaries);

#endif
