/* From a call site to the functions, files and lines of the program's own code. */
#ifndef CUDALOG_REPORT_SYMBOLS_H
#define CUDALOG_REPORT_SYMBOLS_H

#include "report/table.h"

#include <cudalog/cudalog.h>

enum {
    CUDALOG_SHOWN_CALLS = 3,
    CUDALOG_MOST_MODULES = 64
};

typedef struct cudalog_call {
    const char *function; /* "" if unknown, as is `file` */
    const char *file;
    int line;
    const char *module;
    uint64_t offset;
} cudalog_call;

/* The failing call, and the calls that led to it. The CUDA runtime's frames are left out. */
typedef struct cudalog_site {
    size_t depth;
    cudalog_call calls[CUDALOG_SHOWN_CALLS];
} cudalog_site;

/* All zero is empty. */
typedef struct cudalog_symbols {
    size_t sites;
    size_t open_modules;
    struct Dwfl *sessions[CUDALOG_MOST_MODULES];
} cudalog_symbols;

/* NULL if the incident has no call site, or there are too many. The result lives in `table`. */
const cudalog_site *cudalog_resolve(cudalog_symbols *symbols, cudalog_table *table,
                                    const cudalog_record *incident);

void cudalog_symbols_free(cudalog_symbols *symbols);

#endif
